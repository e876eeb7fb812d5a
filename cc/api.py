"""Compiling C from Python.

    program = compile_program("int main(void) { return 6 * 7; }")
    run_program(program).status  # 42
    function = compile_function("int first(int *values, int count) { return values[0]; }")

A source is C text, or a `Path`. Invalid C raises `CompileError`, and warnings go to standard error.
"""

import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeAlias

from cc.bootstrap import installed
from cc.linker import DEFAULT_C_STACK, MAIN, CompileError, Definition, Linker, Unit, lay_end_to_end
from cc.toolchain import run_program
from tensor_computer.isa.assembler import assemble
from tensor_computer.isa.calling import ARGUMENT_REGISTERS, Argument, Signature
from tensor_computer.isa.memory_map import DEFAULT_STACK
from tensor_computer.isa.program import MAX_INSTRUCTIONS, Program
from train_harness.storage import read_bytes

__all__ = [
    "CompileError",
    "Options",
    "Text",
    "compile_function",
    "compile_program",
    "function_names",
    "preprocess",
    "run_program",
    "to_assembly",
]

MAX_SOURCE_BYTES = 8 << 20
FUNCTION_HEAP = 16 << 20  # leaves RAM for array arguments
WORD = r"(?:const )?(?:(?:unsigned )?(?:int|long)|enum \S+)"
NARROW = r"(?:unsigned |signed )?(?:char|short)|_Bool"


class Text(NamedTuple):
    """Source that is in no file, and what diagnostics call it."""

    name: str
    contents: bytes


Source: TypeAlias = str | Path | Text


@dataclass(frozen=True)
class Options:
    """What `-I`, `-D`, `-U` and `--stack` set. Undefining comes after defining."""

    include_folders: Sequence[str | Path] = ()
    defines: Sequence[str] = ()  # NAME or NAME=VALUE
    undefines: Sequence[str] = ()
    stack: int = DEFAULT_C_STACK


DEFAULTS = Options()


def compile_program(*sources: Source, options: Options = DEFAULTS) -> Program:
    """A program that runs `main`, and halts with the exit status in R0."""
    return _assembled(_linker(sources, options).program(options.stack))


def compile_function(source: Source, name: str | None = None, options: Options = DEFAULTS) -> Program:
    """One function, by default the last that is not static, as a program that is called as a task's is.

    A parameter is an int, or a pointer to int followed by an int, which together are an array.
    """
    linker = _linker([source], options)
    public = _public(linker)
    label = f"_{name}" if name else "".join(public[-1:])
    if label not in public:
        raise CompileError(
            f"cc: error: the source defines no function {f'{name!r} ' if name else ''}that is not static"
        )
    reached = linker.reach([label])
    function, start = reached[label], f"    CALL {label}\n    HALT\n"
    if (
        sum(each.references().count(label) for each in reached.values()) == 1
    ):  # nothing calls it, so it can be the start
        reached[label], start = function._replace(text=function.text.replace("    RET\n", "    HALT\n")), ""
    stack = options.stack if re.search(r"\b(CALL|SP)\b", function.text) else DEFAULT_STACK
    program = _assembled(lay_end_to_end(start, reached, stack, FUNCTION_HEAP))
    return replace(program, signature=_signature(label[1:], function))


def function_names(source: Source, options: Options = DEFAULTS) -> list[str]:
    """The functions that `compile_function` can be asked for."""
    return [label[1:] for label in _public(_linker([source], options))]


def to_assembly(*sources: Source, options: Options = DEFAULTS) -> str:
    """The assembly of the whole program. Without a `main`, it is all that the sources define, and no more."""
    linker = _linker(sources, options)
    return linker.program(options.stack) if MAIN in linker.own else "".join(each.text for each in linker.own.values())


def preprocess(*sources: Source, options: Options = DEFAULTS) -> bytes:
    """The sources with their directives obeyed and their macros expanded."""
    return b"".join(_translations(sources, options, "-E"))


def _translations(sources: Sequence[Source], options: Options, *flags: str) -> Iterator[bytes]:
    flags += tuple(f"-I{folder}" for folder in options.include_folders)
    flags += (*(f"-D{macro}" for macro in options.defines), *(f"-U{macro}" for macro in options.undefines))
    for number, (name, contents) in enumerate([_text(source) for source in sources]):
        translation = installed().compiler.translate(name, [*flags, f"-N{number}"], {name: contents})
        print(translation.errors, end="", file=sys.stderr)
        yield translation.output


def _text(source: Source) -> Text:
    if isinstance(source, Path):
        return Text(str(source), read_bytes(source, MAX_SOURCE_BYTES))
    return Text("<source>", source.encode()) if isinstance(source, str) else source


def _linker(sources: Sequence[Source], options: Options) -> Linker:
    return Linker([Unit.parse(each.decode(errors="replace")) for each in _translations(sources, options)], _libc())


def _public(linker: Linker) -> list[str]:
    return [label for label, each in linker.own.items() if each.types and "." not in label]


@cache
def _libc() -> Unit:
    return Unit.parse(installed().libc)


def _assembled(assembly: str) -> Program:
    count = len(re.findall(r"(?m)^    [A-Z]", assembly))
    if count > MAX_INSTRUCTIONS:
        raise CompileError(f"cc: error: the program has {count:,} instructions; the machine holds {MAX_INSTRUCTIONS:,}")
    return assemble(assembly, "the compiled program")


def _signature(name: str, function: Definition) -> Signature:
    result, *parameters = function.types
    arguments, remaining = [], iter(parameters)
    for parameter in remaining:
        is_array = re.fullmatch(rf"{WORD} \*(const)? \S+", parameter) is not None
        if not re.fullmatch(rf"{WORD} [^\s*]+", next(remaining, "") if is_array else parameter):
            raise CompileError(f"cc: error: {name}'s '{parameter}' is neither an int, nor an array before its length")
        arguments.append(Argument(parameter.split()[-1], is_array))
    if len(parameters) > ARGUMENT_REGISTERS or not re.fullmatch(f"void|{WORD}|{NARROW}", result):
        raise CompileError(f"cc: error: {name} must take at most four words, and return one integer word or none")
    return Signature(tuple(arguments), None if result == "void" else "result")
