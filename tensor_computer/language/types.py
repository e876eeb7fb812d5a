"""The types that expression trees compute on. `schema.py` maps a user's decimals, dates and categories onto them."""

from typing import NamedTuple, TypeAlias

Value: TypeAlias = "int | bool | str | list[Value]"


class Type(NamedTuple):
    """An integer, a boolean, text, or a list whose items all have the type `item`."""

    kind: str
    item: "Type | None" = None

    @property
    def is_sequence(self) -> bool:
        """Whether it is text or a list."""
        return self.kind in ("text", "list")

    @property
    def depth(self) -> int:
        """How many lists deep its innermost items lie."""
        return 0 if self.item is None else 1 + self.item.depth

    def __str__(self) -> str:
        return self.kind if self.item is None else f"list[{self.item}]"


INT, BOOL, TEXT = Type("int"), Type("bool"), Type("text")
SMALLEST, LARGEST = -(2**63) + 1, 2**63 - 1  # integers that do not wrap are exact in this range, and undefined outside


def list_of(item: Type) -> Type:
    """The type of lists of `item`."""
    return Type("list", item)


def item_of(sequence: Type) -> Type:
    """The type of a list's items."""
    if sequence.item is None:
        raise TypeError(f"{sequence} is not a list")
    return sequence.item
