"""The program that a layer is given: whole, or as a sketch."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from tensor_computer.isa.calling import Argument, Signature, as_word
from tensor_computer.isa.files import load_program
from tensor_computer.isa.opcodes import Op
from tensor_computer.isa.program import Program
from tensor_computer.statements import flow
from tensor_computer.statements.forms import SCRATCH
from tensor_computer.statements.loading import PSEUDOCODE_SUFFIXES, load_callees
from tensor_computer.statements.naming import label
from tensor_computer.statements.parsing.source import read_source
from tensor_computer.statements.routine import Routine
from tensor_computer.statements.sketch import Sketch, parameters_of, self_calls, sketch_of
from tensor_computer.statements.vocabulary import ALL_OPERATIONS, SCRATCH_WORDS, Row, Vocabulary
from train_harness.errors import UserError

NAMES = "abcd"  # of the arguments, where the program gives none


class Pseudocode(NamedTuple):
    """A routine that may have holes."""

    name: str
    vocabulary: Vocabulary
    sketch: Sketch

    def program(self, row: Row) -> Program:
        """What a row with no holes left lowers to. It carries its pseudocode."""
        routine = Routine(self.name, self.vocabulary, row)
        return replace(routine.program, pseudocode=routine.pseudocode)


def read(
    program: Program | str | Path, arrays: Sequence[bool], returns: bool, constants: Sequence[int]
) -> Program | Pseudocode:
    """A program, its file, or pseudocode as a file or a string. `arrays` says which arguments are arrays."""
    if isinstance(program, Program):
        return program
    if not isinstance(program, str | Path):
        raise UserError(f"A layer takes a Program, a file's name or pseudocode, and not a {type(program).__name__}.")
    if "\n" not in str(program) and Path(program).suffix.lower() not in PSEUDOCODE_SUFFIXES:
        return load_program(program)
    source = read_source(program)
    if (main := source.main) is None:
        source.fail(source.body[0], "pseudocode begins with def and its name. For assembly, pass assemble(text).")
    if len(names := parameters_of(source, main)) != len(arrays):
        source.fail(main, f"{main.name} takes {len(names)} arguments, and the layer {len(arrays)}.")
    vocabulary = Vocabulary(
        Signature(tuple(map(Argument, names, arrays)), "result" if returns else None),
        ALL_OPERATIONS,
        tuple(dict.fromkeys(map(as_word, constants))),
        library=tuple(load_callees(program)),
        own_name=label(main.name) if self_calls(main) else None,
        scratch=SCRATCH_WORDS if SCRATCH in {*flow.names(*main.body)} - {*names} else 0,
    )
    sketch = sketch_of(source, main, vocabulary)
    if sketch.holes and vocabulary.own_name:
        source.fail(main, f"{main.name} calls itself, so a layer cannot learn its holes.")
    return Pseudocode(label(main.name), vocabulary, sketch)


def operations_named(names: Sequence[str]) -> list[Op]:
    """Operations from their mnemonics."""
    known = {op.name: op for op in ALL_OPERATIONS}
    if isinstance(names, str) or not all(str(name).upper() in known for name in names):
        raise UserError(f"operations={names}: list some of {', '.join(known)}.")
    return [known[name.upper()] for name in names]


def blank(arrays: Sequence[bool], statements: int, branch: bool) -> str:
    """A sketch in which everything but the shape is open. With arrays, it is the body of a loop over their elements."""
    if not (isinstance(statements, int) and statements >= 1):
        raise UserError(f"statements={statements!r}: give a whole number, from 1.")
    if len(arrays) > len(NAMES):
        raise UserError(f"There are {len(arrays)} arguments, and the machine passes at most {len(NAMES)}.")
    lines = [f"x{number} = ?" for number in range(1, statements)]
    lines += ["if ?:", "    result = ?", "else:", "    result = ?"] if branch else ["result = ?"]
    if looped := [name for name, is_array in zip(NAMES, arrays, strict=False) if is_array]:
        lines = [*(f"{name}_i = {name}[i]" for name in looped), *lines]
        lines = [f"for i in range(len({looped[0]})):", *(f"    {line}" for line in lines)]
    return "\n    ".join([f"def f({', '.join(NAMES[: len(arrays)])}):", *lines, "return result"])
