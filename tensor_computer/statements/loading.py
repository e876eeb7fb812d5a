"""A user's routines, in pseudocode or in assembly, as library subroutines.

A `.txt` or `.py` file gives a routine for each `def`, in which a parameter is an array if it is annotated as a list or
used as one. Any other file gives one routine of assembly, named by its first label or else its file. That may end by
`HALT`, by `RET` or by running off its end, and may use any register: saving and zeroing are added for it.
"""

import ast
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from tensor_computer.isa.calling import Argument, Signature
from tensor_computer.isa.files import load_program
from tensor_computer.language.stored import function_of
from tensor_computer.statements.adapting import adapted
from tensor_computer.statements.forms import SCRATCH
from tensor_computer.statements.generating.pseudocode import to_pseudocode
from tensor_computer.statements.library import Subroutine, with_callees
from tensor_computer.statements.naming import label
from tensor_computer.statements.parsing.source import Source, read_source
from tensor_computer.statements.routine import Routine
from tensor_computer.statements.sketch import parameters_of, self_calls, sketch_of
from tensor_computer.statements.vocabulary import ALL_OPERATIONS, SCRATCH_WORDS, Vocabulary
from train_harness.errors import UserError

PSEUDOCODE_SUFFIXES = (".py", ".txt")


def load_library(paths: Iterable[str | Path], taken: Collection[str] = ()) -> list[Subroutine]:
    """The routines of these files. Each may call those of the files before it, and none may have a `taken` name."""
    library: dict[str, Subroutine] = {}
    for path in [paths] if isinstance(paths, str | Path) else paths:
        known = {routine.name: routine for routine in with_callees(library.values())}
        for routine in load_routines(path, list(library.values())):
            if routine.name in taken or known.get(routine.name, routine).code != routine.code:
                raise UserError(f"{path}: there is another routine named {routine.name}. Rename one of them.")
            library.setdefault(routine.name, routine)
    return list(library.values())


def load_routines(path_or_text: str | Path, library: Sequence[Subroutine] = ()) -> list[Subroutine]:
    """Every routine in pseudocode (a .txt or .py file, or a string of several lines); from any other file, one."""
    if "\n" not in str(path_or_text) and Path(path_or_text).suffix.lower() not in PSEUDOCODE_SUFFIXES:
        program = load_program(path_or_text)
        if (function := function_of(program)) is None:
            return [adapted(program, str(path_or_text))]
        with suppress(UserError):
            if (text := to_pseudocode(function)) is not None:
                return load_routines(text)
        raise UserError(f"{path_or_text}: its tree does not fit statements. Learn it again with learn.trees=false.")
    source = read_source(path_or_text)
    if not source.routines:
        source.fail(source.body[0], "a library routine begins with def and its name.")
    return _compiled(source, source.routines.values(), library)


def load_callees(path_or_text: str | Path, library: Sequence[Subroutine] = ()) -> list[Subroutine]:
    """The routines that a sketch defines for its main one to call. Its vocabulary's library must hold them."""
    source = read_source(path_or_text)
    return _compiled(source, source.callees(source.main) if source.main else [], library)


def _compiled(source: Source, wanted: Iterable[ast.FunctionDef], library: Sequence[Subroutine]) -> list[Subroutine]:
    done: dict[str, Subroutine] = {}

    def visit(routine: ast.FunctionDef, callers: list[ast.FunctionDef]) -> Subroutine:
        if routine in callers:
            source.fail(routine, f"{routine.name} is called by a routine that it calls. Recursion must be direct.")
        if routine.name not in done:
            callees = [visit(callee, [*callers, routine]) for callee in source.callees(routine)]
            callees += [other for other in library if other.name not in source.routines]
            done[routine.name] = _subroutine(source, routine, callees)
        return done[routine.name]

    return [visit(routine, []) for routine in wanted]


def _subroutine(source: Source, routine: ast.FunctionDef, library: list[Subroutine]) -> Subroutine:
    arrays = {node.id for node in _arrays(routine, library) if isinstance(node, ast.Name)}
    arguments = tuple(Argument(name, name in arrays) for name in parameters_of(source, routine))
    returns = any(isinstance(node, ast.Return) and node.value for node in ast.walk(routine))
    try:
        vocabulary = Vocabulary(
            Signature(arguments, "result" if returns else None),
            ALL_OPERATIONS,
            library=tuple(library),
            own_name=label(routine.name) if self_calls(routine) else None,
            scratch=SCRATCH_WORDS * (SCRATCH in arrays - {argument.name for argument in arguments}),
        )
    except UserError as error:
        source.fail(routine, str(error))
    row, holes, _ = sketch_of(source, routine, vocabulary)
    if holes:
        source.fail(routine, f"{routine.name} has a hole, and only a sketch's main routine can.")
    return Routine(label(routine.name), vocabulary, row).subroutine


def _arrays(routine: ast.FunctionDef, library: list[Subroutine]) -> Iterator[ast.expr]:
    """What the routine annotates as a list, indexes, measures, loops over, or passes as an array."""
    signatures = {callee.name: callee.signature for callee in library}
    for node in ast.walk(routine):
        match node:
            case ast.arg(name, ast.Subscript() | ast.Name("list")):
                yield ast.Name(name)
            case (
                ast.Subscript(value) | ast.For(_, value) | ast.Call(ast.Name("len" | "enumerate" | "reversed"), [value])
            ):
                yield value
            case ast.Call(ast.Name(name), values) if name in signatures:
                pairs = zip(values, signatures[name].arguments, strict=False)
                yield from (value for value, argument in pairs if argument.is_array)
