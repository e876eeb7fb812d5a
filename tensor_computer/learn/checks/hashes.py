"""Checks that stir their state before each item: polynomial hashes, FNV, rotations, Damm's and Verhoeff's."""

from collections.abc import Callable, Iterator
from functools import reduce
from itertools import islice, product
from typing import NamedTuple

from tensor_computer.algebra.terms import reduced
from tensor_computer.language.tree import Tree, Variable, call, constant
from tensor_computer.language.types import INT
from tensor_computer.learn.checks.congruences import WIDEST, Congruence, congruences
from tensor_computer.learn.checks.rule import INDEX, Message, Rule, Sample, constant_cost, fold
from tensor_computer.learn.checks.sums import of_total
from tensor_computer.learn.checks.totals import Total

STATE = Variable("state", INT)
LIFTED_ROWS, BEAM = 12, 24
DAMM = "0317598642 7092154863 4206871359 1750983426 6123045978 3674209581 5869720134 8945362017 9438617205 2581436790"
VERHOEFF_PERMUTATION = (1, 5, 7, 6, 2, 8, 3, 0, 9, 4)


class Step(NamedTuple):
    """How a multiplicative hash takes in an item."""

    formula: str
    value: Callable[[int, int, int], int]  # of the state, the multiplier and the item
    tree: Callable[[int, Tree], Tree]


STEPS = (
    Step("state * {} + item", lambda h, k, x: h * k + x, lambda k, x: call("add", call("multiply", STATE, k), x)),
    Step("state * {} ^ item", lambda h, k, x: h * k ^ x, lambda k, x: call("bit_xor", call("multiply", STATE, k), x)),
    Step(
        "(state ^ item) * {}", lambda h, k, x: (h ^ x) * k, lambda k, x: call("multiply", call("bit_xor", STATE, x), k)
    ),
)


def hashes(sample: Sample) -> Iterator[Rule]:
    """The hashes that fit."""
    if sample.digits:
        yield from _as_number(sample, 10)
        yield from (rule for total in _quasigroups(sample.item) for rule in of_total(sample, total))
        return
    if sample.width <= WIDEST:
        for base in (1 << sample.unit, 31):
            yield from _as_number(sample, base)
    if sample.unit <= sample.width <= WIDEST:
        for left, adds in product((True, False), repeat=2):
            yield from of_total(sample, _rotating(sample.item, sample.width, left, adds))
    if sample.width in (8, 16, 32, 64):
        yield from (rule for step in STEPS if (rule := _multiplicative(sample, step)))


def _as_number(sample: Sample, base: int) -> Iterator[Rule]:
    """The message as one number, modulo an unknown other."""

    def features(message: Message) -> list[int]:
        return [reduce(lambda number, item: number * base + item, message, 0)]

    def rule(found: Congruence) -> Rule:
        update = reduced(STEPS[0].tree(base, sample.item), found.modulus)

        def tree(source: Tree) -> Tree:
            rest = fold(sample.item, source, STATE, 0, update)
            return (
                rest
                if (found.offset, found.coefficients, found.lowest) == (0, [1], 0)
                else found.tree([(found.coefficients[0], rest)])
            )

        factor = "" if found.coefficients == [1] else f"{found.coefficients[0]} times "
        return found.rule(features, f"{factor}the {sample.item.name}s as a number in base {base}", 2.0, tree)

    return (rule(found) for found in congruences(sample, features) if base % found.modulus)


def _multiplicative(sample: Sample, step: Step) -> Rule | None:
    """Low bits of these steps depend only on low bits, so the multiplier and the start are found bit by bit."""
    rows = list(islice(sample.rows, LIFTED_ROWS))

    def value(message: Message, multiplier: int, state: int, mask: int) -> int:
        for item in message:
            state = step.value(state, multiplier, item) & mask
        return state

    beam = [(0, 0)]
    for bit in (1 << at for at in range(sample.width)):
        mask = 2 * bit - 1
        wider = [(multiplier | a, start | b) for multiplier, start in beam for a in (0, bit) for b in (0, bit)]
        beam = sorted(each for each in wider if all(value(m, *each, mask) == check & mask for m, check in rows))[:BEAM]
        if not beam:
            return None
    multiplier, start = min(beam, key=lambda each: each[0].bit_length() + constant_cost(each[1], mask + 1))
    if multiplier < 2:
        return None
    update = step.tree(multiplier, sample.item)
    return Rule(
        f"a hash that starts at {start} and becomes {step.formula.format(multiplier)} for each {sample.item.name}, "
        f"in {sample.width} bits",
        3 + min(sample.width, 2 * multiplier.bit_length()) + constant_cost(start, mask + 1),
        lambda message: value(message, multiplier, start, mask),
        lambda source: fold(
            sample.item, source, STATE, start, reduced(update, mask + 1) if mask >> 63 == 0 else update
        ),
        {"multiplier": multiplier, "initial": start},
        wraps=sample.width + multiplier.bit_length() > 62,
    )


def _rotating(item: Variable, width: int, left: bool, adds: bool) -> Total:
    by, mask = 1 if left else width - 1, (1 << width) - 1

    def value(message: Message) -> int:
        state = 0
        for each in message:
            state = state << by | state >> width - by
            state = (state + each if adds else state ^ each) & mask
        return state

    rotated = call("bit_or", call("shift_left", STATE, by), call("shift_right", STATE, width - by))
    update = call("bit_and", call("add" if adds else "bit_xor", rotated, item), mask)
    words = f"the {'sum' if adds else 'XOR'} of the {item.name}s, rotated {'left' if left else 'right'} before each"
    return Total(words, 3.0, value, lambda source: fold(item, source, STATE, 0, update), width)


def _quasigroups(item: Variable) -> Iterator[Total]:
    damm = [int(digit) for digit in DAMM.replace(" ", "")]
    update = call("item", constant(damm), call("add", call("multiply", STATE, 10), item))
    yield Total(
        "Damm's digit",
        1.0,
        lambda message: reduce(lambda state, digit: damm[10 * state + digit % 10], message, 0),
        lambda source: fold(item, source, STATE, 0, update),
        4,
    )
    # Verhoeff's digit is the inverse of a product in the dihedral group of order 10.
    times = [(a + (b if a < 5 else -b)) % 5 + 5 * ((a < 5) != (b < 5)) for a in range(10) for b in range(10)]
    inverses, moves = [times[10 * a : 10 * a + 10].index(0) for a in range(10)], list(VERHOEFF_PERMUTATION)
    for at in range(70):
        moves.append(VERHOEFF_PERMUTATION[moves[at]])

    def value(message: Message) -> int:
        state = 0
        for at, digit in enumerate(reversed(message)):
            state = times[10 * state + moves[at % 8 * 10 + digit % 10]]
        return inverses[state]

    moved = call("item", constant(moves), call("add", call("multiply", call("modulo", INDEX, 8), 10), item))
    step = call("item", constant(times), call("add", call("multiply", STATE, 10), moved))

    def tree(source: Tree) -> Tree:
        return call("item", constant(inverses), fold(item, call("reverse", source), STATE, 0, step, indexed=True))

    yield Total("Verhoeff's digit", 1.0, value, tree, 4)
