"""What printers of expressions share: text that knows when it needs parentheses, and literals in the right base."""

from enum import IntEnum
from typing import NamedTuple

from tensor_computer.language.tree import Call, Tree

BITWISE = ("bit_and", "bit_or", "bit_xor")
COMPARISONS = {
    "equal": ("==", "=="),
    "unequal": ("!=", "!="),
    "less": ("<", ">"),
    "at_most": ("<=", ">="),
}  # and swapped


class Level(IntEnum):
    """How tightly an expression binds, in Python's order."""

    CONDITIONAL, OR, AND, NOT, COMPARISON, BIT_OR, BIT_XOR, BIT_AND, SHIFT, SUM, PRODUCT, SIGN, POWER, ATOM = range(14)


class Code(NamedTuple):
    """An expression's text."""

    text: str
    level: int = Level.ATOM

    def at(self, level: int) -> str:
        """The text, in parentheses if it binds less tightly than this."""
        return self.text if self.level >= level else f"({self.text})"


INFIX = {
    "add": ("+", Level.SUM), "subtract": ("-", Level.SUM), "multiply": ("*", Level.PRODUCT),
    "divide": ("/", Level.PRODUCT), "modulo": ("%", Level.PRODUCT), "bit_and": ("&", Level.BIT_AND),
    "bit_or": ("|", Level.BIT_OR), "bit_xor": ("^", Level.BIT_XOR), "shift_left": ("<<", Level.SHIFT),
    "shift_right": (">>", Level.SHIFT),
}  # fmt: skip


def infix(left: Code, symbol: str, right: Code, level: int, *, associative: bool = False) -> Code:
    """A binary operation. Parentheses are kept where few readers know the precedence: among bits, and `and` in `or`."""
    if Level.BIT_OR <= level <= Level.SHIFT or level == Level.OR:
        clear = Level.NOT if level == Level.OR else Level.SIGN
        levels = [level if each.level == level != Level.SHIFT else clear for each in (left, right)]
    else:
        levels = [level, level if associative else level + 1]
    return Code(f"{left.at(levels[0])} {symbol} {right.at(levels[1])}", level)


def number(value: int, *, hexadecimal: bool = False, beside: str = "") -> Code:
    """An integer, in hex if the table is or if it is a mask. `beside` is the operation that it is the right side of."""
    if not beside.startswith("shift") and ((hexadecimal and value > 9) or (beside in BITWISE and value > 99)):
        return Code(f"0x{value:02X}")
    return Code(str(value), Level.SIGN if value < 0 else Level.ATOM)


def is_call(tree: Tree, operation: str) -> bool:
    """Whether a tree applies this operation."""
    return isinstance(tree, Call) and tree.operation == operation


def flattened(tree: Tree, operation: str) -> list[Tree]:
    """The operands of a chain of one associative operation."""
    if isinstance(tree, Call) and tree.operation == operation:
        return [part for operand in tree.operands for part in flattened(operand, operation)]
    return [tree]
