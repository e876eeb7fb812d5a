"""Names that users give to routines."""

from tensor_computer.isa.opcodes import REGISTER_NAMES
from tensor_computer.statements.pseudocode import identifier


def label(name: str) -> str:
    """A user's name as one that a routine can have both in pseudocode and in assembly."""
    word = identifier(name.encode("ascii", "replace").decode())
    return f"{word}_" if word.upper() in REGISTER_NAMES else word
