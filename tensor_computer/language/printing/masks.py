"""Wrapping arithmetic in a language whose integers do not wrap: a mask goes only where a value could be too wide."""

from typing import NamedTuple

from tensor_computer.language.operations import OPERATIONS
from tensor_computer.language.tree import Call, Comprehension, Constant, Fold, Tree, call, rebuilt, substituted
from tensor_computer.language.types import INT

# The low bits of these results depend only on the low bits of the operands, which therefore need no mask.
MODULAR = frozenset({"add", "subtract", "multiply", "negate", "bit_and", "bit_or", "bit_xor", "bit_not"})
NO_WIDER = frozenset(
    {"divide", "modulo", "divide_up", "divide_half_up", "divide_half_even", "abs", "min", "max", "gcd", "isqrt"}
    | {"shift_right", "bit_count", "bit_length", "minimum", "maximum", "indicator", "month", "day", "weekday"}
)
COUNTS = frozenset({"length", "count", "index", "occurrences", "code", "year"})
LARGEST_COUNT = 2**31 - 1


class _Bounded(NamedTuple):
    tree: Tree
    most: int | None  # it lies from 0 to this; None if it may be negative, or of any size


def masked(tree: Tree, bits: int) -> Tree:
    """A tree whose value in unbounded integers is what this one gives when they wrap at `bits`."""
    return _in_range(tree, (1 << bits) - 1).tree


def _in_range(tree: Tree, mask: int) -> _Bounded:
    found = _congruent(tree, mask)
    if tree.type != INT or isinstance(tree, Constant) or (found.most is not None and found.most <= mask):
        return found
    if isinstance(tree, Call) and tree.operation in ("bit_xor", "bit_or"):
        widths = [_congruent(operand, mask).most for operand in tree.operands]
        if not any(isinstance(each, Constant) for each in tree.operands) and any(
            most is not None and most <= mask for most in widths
        ):
            return _Bounded(call(tree.operation, *(_in_range(each, mask).tree for each in tree.operands)), mask)
    return _Bounded(call("bit_and", found.tree, mask), mask)


def _congruent(tree: Tree, mask: int) -> _Bounded:
    """A tree that is right in the bits of the mask."""
    if isinstance(tree, Constant):
        return _Bounded(tree, tree.value if tree.type == INT and tree.value >= 0 else None)
    if not isinstance(tree, Call) or OPERATIONS[tree.operation].result != INT:
        inner = rebuilt(tree, lambda child: _in_range(child, mask).tree)
        if isinstance(inner, Comprehension | Fold) and inner.index and mask < LARGEST_COUNT:
            wrapped = {inner.index: call("bit_and", inner.index, mask)}
            inner = rebuilt(inner, lambda child: substituted(child, wrapped))
        return _Bounded(inner, mask)
    match tree:
        case Call(operation) if operation in MODULAR:
            operands = [_congruent(each, mask) for each in tree.operands]
        case Call("shift_left", (value, distance)):
            operands = [_congruent(value, mask), _in_range(distance, mask)]
        case Call("modulo", (value, Constant(divisor) as right)) if divisor > 0 and (mask + 1) % divisor == 0:
            operands = [_congruent(value, mask), _congruent(right, mask)]
        case _:
            operands = [_in_range(each, mask) for each in tree.operands]
    return _Bounded(Call(tree.operation, tuple(each.tree for each in operands), INT), _most(tree, operands, mask))


def _most(tree: Call, operands: list[_Bounded], mask: int) -> int | None:
    match tree.operation, [each.most for each in operands]:
        case "bit_and", bounds:
            return min((most for most in bounds if most is not None), default=None)
        case "modulo", [_, int(b)]:
            return b
        case "add", [int(a), int(b)]:
            return a + b
        case "multiply", [int(a), int(b)]:
            return a * b
        case "bit_or" | "bit_xor", [int(a), int(b)]:
            return (1 << max(a, b).bit_length()) - 1
        case "shift_left", [int(a), int(b)] if b < 64:
            return a << b
        case "shift_right", [int(a), int(b)] if isinstance(tree.operands[1], Constant):
            return a >> b
        case "indicator", _:
            return 1
        case operation, _ if operation in COUNTS:
            return LARGEST_COUNT
        case operation, bounds if operation in NO_WIDER and all(most is not None and most <= mask for most in bounds):
            return mask
    return None
