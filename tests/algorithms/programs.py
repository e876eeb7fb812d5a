"""Written routines for the classical tasks, as whole programs."""

from pathlib import Path

from tensor_computer.isa.opcodes import IMMEDIATE, Instruction, Op
from tensor_computer.statements.library import Subroutine, link
from tensor_computer.statements.loading import load_routines

TEXTBOOK = {routine.name: routine for routine in load_routines(Path(__file__).with_name("textbook.txt"))}


def program_of(routine):
    """A program that calls a routine; given pseudocode, its first routine, which may call the textbook's."""
    if isinstance(routine, str):
        routine = load_routines(routine, list(TEXTBOOK.values()))[0]
    code = Instruction(Op.CALL, a=IMMEDIATE), Instruction(Op.HALT)
    return link([Subroutine("main", routine.signature, code, {0: routine})])
