"""The numbers that sum-like checks are made of: sums and XORs of a message's items, words, nibbles or bits."""

import operator
from collections.abc import Callable, Iterator, Sequence
from functools import cache, reduce
from typing import NamedTuple

from tensor_computer.language.tree import Comprehension, Tree, Variable, call, constant
from tensor_computer.language.types import INT
from tensor_computer.learn.checks.rule import INDEX, Message, fold, mirrored, reflection

LUHN_DOUBLES = (0, 2, 4, 6, 8, 1, 3, 5, 7, 9)


class Total(NamedTuple):
    """A number computed from a message."""

    description: str
    cost: float
    value: Callable[[Message], int]
    tree: Callable[[Tree], Tree]
    bits: int | None = None  # that it fits, however long the message


LENGTH = Total("the length", 0.0, len, lambda source: call("length", source))


def summed(item: Variable, source: Tree, term: Tree, indexed: bool = False) -> Tree:
    """The tree of the sum of a term over a message."""
    return call(
        "sum", source if term == item else Comprehension((item,), (source,), term, None, INDEX if indexed else None)
    )


def place(source: Tree, from_end: bool) -> Tree:
    """The tree of an item's place in a loop over a message, from 0."""
    return call("subtract", call("subtract", call("length", source), 1), INDEX) if from_end else INDEX


def xor(items: Sequence[int]) -> int:
    """The XOR of them all."""
    return reduce(operator.xor, items, 0)


def plain_sum(item: Variable) -> Total:
    """The sum of the items."""
    return Total(f"the sum of the {item.name}s", 1.0, sum, lambda source: call("sum", source))


def ramp(item: Variable, from_end: bool) -> Total:
    """The sum with weights 1, 2, 3 and so on. From the end, it is the sum of the running sums."""

    def tree(source: Tree) -> Tree:
        weight = call("subtract", call("length", source), INDEX) if from_end else call("add", INDEX, 1)
        return summed(item, source, call("multiply", weight, item), indexed=True)

    def value(message: Message) -> int:
        return sum(map(operator.mul, message[::-1] if from_end else message, range(1, len(message) + 1)))

    return Total(
        f"the sum of the {item.name}s times 1, 2, 3… from the {'end' if from_end else 'start'}", 1.0, value, tree
    )


@cache
def totals(item: Variable, unit: int, width: int, mirror: bool = False) -> list[Total]:
    """The totals that a check of this width may be made from. With `mirror`, each item's bits are reversed first."""
    term = reflection(item, unit) if mirror else item
    if item.name == "digit":
        return [plain_sum(item), *_luhn_sums(item)]
    found = [*_of_items(item, term, unit)]
    for count in (2, 4):
        if unit > 1 and count * unit == width:
            found += [each for big in (True, False) for each in _of_words(item, term, unit, count, big)]
    if unit == 8 and width <= 8:
        found += _of_nibbles(item, term)
    if mirror:
        return [
            each._replace(description=f"{each.description}, read from the lowest bit", value=_mirroring(each, unit))
            for each in found
        ]
    if unit > 1 and width <= 8:
        ones = call("bit_count", item)
        found.append(
            Total("the count of set bits", 4.0, lambda m: sum(map(int.bit_count, m)), lambda s: summed(item, s, ones))
        )
    return found


def _mirroring(total: Total, unit: int) -> Callable[[Message], int]:
    return lambda message: total.value(mirrored(message, unit))


def _xored(item: Variable, source: Tree, term: Tree, indexed: bool = False) -> Tree:
    total = Variable("total", INT)
    return fold(item, source, total, 0, call("bit_xor", total, term), indexed)


def _of_items(item: Variable, term: Tree, unit: int) -> Iterator[Total]:
    yield Total(f"the sum of the {item.name}s", 1.0, sum, lambda source: summed(item, source, term))
    yield Total(f"the XOR of the {item.name}s", 1.5, xor, lambda source: _xored(item, source, term), unit)


def _of_words(item: Variable, term: Tree, unit: int, count: int, big: bool) -> Iterator[Total]:
    """A last word that is short is padded with zeros."""
    phase = call("modulo", INDEX, count)
    moved = call("shift_left", term, call("multiply", unit, call("subtract", count - 1, phase) if big else phase))
    shifts = [unit * (count - 1 - at if big else at) for at in range(count)]
    name = f"{count * unit}-bit words ({'high' if big else 'low'} {item.name} first)"

    def over(combine: Callable[[Sequence[int]], int]) -> Callable[[Message], int]:
        return lambda message: combine([combine(message[at::count]) << shift for at, shift in enumerate(shifts)])

    yield Total(f"the sum of the {name}", 2.0, over(sum), lambda source: summed(item, source, moved, indexed=True))
    yield Total(f"the XOR of the {name}", 2.5, over(xor), lambda s: _xored(item, s, moved, indexed=True), count * unit)


def _of_nibbles(item: Variable, term: Tree) -> Iterator[Total]:
    high, low = call("shift_right", term, 4), call("bit_and", term, 15)
    sums = bytes((byte >> 4) + (byte & 15) for byte in range(256))
    yield Total(
        "the sum of the nibbles",
        2.0,
        lambda message: sum(bytes(message).translate(sums)),
        lambda source: summed(item, source, call("add", high, low)),
    )
    yield Total(
        "the XOR of the nibbles",
        2.5,
        lambda message: xor(divmod(xor(message), 16)),
        lambda source: _xored(item, source, call("bit_xor", high, low)),
        4,
    )


def _luhn_sums(item: Variable) -> Iterator[Total]:
    for phase, first in enumerate(("last", "last but one")):

        def value(message: Message, phase: int = phase) -> int:
            backward = message[::-1]
            return sum(LUHN_DOUBLES[digit % 10] for digit in backward[phase::2]) + sum(backward[1 - phase :: 2])

        def tree(source: Tree, phase: int = phase) -> Tree:
            doubles = call("equal", call("modulo", INDEX, 2), phase)
            term = call("if", doubles, call("item", constant(LUHN_DOUBLES), item), item)
            return summed(item, call("reverse", source), term, indexed=True)

        yield Total(f"Luhn's sum, which doubles every other digit from the {first}", 1.0 + 4 * phase, value, tree)
