"""The types of the subset: char, int and their unsigned forms, pointers, arrays, structs and functions."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from pycparser import c_ast

from tensor_computer.isa.semantics import WORD_BYTES


class SubsetError(Exception):
    """The compiler's source uses C that stage 0 does not compile."""

    def __init__(self, node: c_ast.Node, what: str = "") -> None:
        super().__init__(f"{node.coord}: stage 0 does not compile {what or type(node).__name__}")


class Member(NamedTuple):
    """A part of a struct."""

    offset: int
    type: Type


@dataclass(eq=False)
class Type:
    """A type. Qualifiers and parameters are left out, since the source is known to be valid."""

    kind: Literal["integer", "pointer", "array", "struct", "function"]
    size: int = 0
    is_unsigned: bool = False
    base: Type = field(init=False)  # what is pointed to, held or returned
    members: dict[str, Member] = field(default_factory=dict)

    @property
    def is_scalar(self) -> bool:
        """Whether a value fits in a register. Any other stands for its address."""
        return self.kind in ("integer", "pointer")

    @property
    def compares_unsigned(self) -> bool:
        """Whether the type is still unsigned once promoted."""
        return self.is_unsigned and self.size == WORD_BYTES

    def derived(self, kind: Literal["pointer", "array", "function"], size: int = WORD_BYTES) -> Type:
        """A pointer to this type, an array of it, or a function that returns it."""
        result = Type(kind, size, kind == "pointer")
        result.base = self
        return result

    def add_member(self, name: str, member: Type) -> None:
        """Lay out the next member. Each starts a word, which keeps any type aligned."""
        self.members[name] = Member(self.size, member)
        self.size += in_words(member.size)


CHAR, INT, UNSIGNED = Type("integer", 1), Type("integer", WORD_BYTES), Type("integer", WORD_BYTES, True)
BASIC_TYPES = {
    "void": CHAR,
    "char": CHAR,
    "unsigned char": Type("integer", 1, True),
    "int": INT,
    "long": INT,
    "unsigned": UNSIGNED,
}


def in_words(size: int) -> int:
    """A size rounded up to whole words."""
    return -(-size // WORD_BYTES) * WORD_BYTES
