"""Two sums side by side in one field: Fletcher's and Adler's checksums, or any two others."""

from collections.abc import Iterator
from typing import NamedTuple

from tensor_computer.algebra import modular
from tensor_computer.algebra.terms import joined, reduced
from tensor_computer.language.tree import Comprehension, Fold, State, Tree, Variable, call, constant
from tensor_computer.language.types import INT
from tensor_computer.learn.checks.congruences import moduli, modulus_cost
from tensor_computer.learn.checks.rule import Message, Rule, Sample, constant_cost, sliced, unless_neutral
from tensor_computer.learn.checks.sums import of_totals, sums
from tensor_computer.learn.checks.totals import LENGTH, plain_sum, ramp

NAMES = {
    (1, 255, 0, 0): "Fletcher-16",
    (1, 256, 0, 0): "the 8-bit Fletcher checksum",
    (1, 65521, 1, 0): "Adler-32",
    (2, 65535, 0, 0): "Fletcher-32",
    (4, 2**32 - 1, 0, 0): "Fletcher-64",
}


class Fletcher(NamedTuple):
    """A running sum, and the sum of the running sums."""

    size: int  # of bytes in a word, of which the low one is first
    modulus: int
    first: int  # the two sums' starting values
    second: int
    half: int  # the bits of each

    def value(self, message: Message) -> int:
        """The check, with the second sum in the high half."""
        first, second = self.first, self.second
        for word in _words(message, self.size):
            first += word
            second += first
        return second % self.modulus << self.half | first % self.modulus

    def tree(self, source: Tree, item: Variable) -> Tree:
        """The usual loop."""
        first, second = Variable("low", INT), Variable("high", INT)
        if self.size > 1:
            padded = call("concatenate", source, constant([0] * (self.size - 1)))
            parts = tuple(Variable(f"byte_{letter}", INT) for letter in "abcd"[: self.size])
            sources = tuple(
                call("every", sliced(padded if at else source, at, 0), self.size) for at in range(self.size)
            )
            word = joined("bit_or", [unless_neutral("shift_left", part, 8 * at) for at, part in enumerate(parts)])
            source, item = Comprehension(parts, sources, word), Variable("word", INT)
        running = call("add", first, item)
        states = (
            State(second, constant(self.second), reduced(call("add", second, running), self.modulus)),
            State(first, constant(self.first), reduced(running, self.modulus)),
        )
        return Fold((item,), (source,), states, call("bit_or", call("shift_left", second, self.half), first))


def pairs(sample: Sample) -> Iterator[Rule]:
    """The pairs of sums that fit."""
    if sample.width not in (8, 16, 32, 64) or sample.digits:
        return
    half = sample.width // 2
    high, low = (
        sample._replace(checks=checks, width=half)
        for checks in zip(*(divmod(check, 1 << half) for check in sample.checks), strict=True)
    )
    sizes = (1, half // 8) if sample.unit == 8 and half > 8 else (1,)
    if fletchers := [rule for size in sizes for rule in _fletchers(high, low, size)]:
        yield from fletchers
    elif (
        min(len(set(part.checks)) for part in (high, low)) > 1
        and (upper := _simplest(high))
        and (lower := _simplest(low))
    ):
        yield Rule(
            f"two checks: in the high half, {upper.description}; in the low half, {lower.description}",
            2 + upper.cost + lower.cost,
            lambda message: upper.value(message) << half | lower.value(message),
            lambda source: call("bit_or", call("shift_left", upper.tree(source), half), lower.tree(source)),
            {"high": upper.parameters, "low": lower.parameters},
            wraps=half == 32,
        )


def _simplest(half: Sample) -> Rule | None:
    running = [ramp(half.item, from_end=True), plain_sum(half.item), LENGTH]
    return min([*sums(half), *of_totals(half, running)], key=lambda rule: rule.cost, default=None)


def _fletchers(high: Sample, low: Sample, size: int) -> Iterator[Rule]:
    running, half = ramp(low.item, from_end=True), low.width

    def equations() -> Iterator[tuple[int, int, int]]:
        for (message, first), second in zip(low.rows, high.checks, strict=True):
            words = _words(message, size)
            yield 1, 0, first - sum(words)
            yield len(words), 1, second - running.value(words)

    def rule(modulus: int, first: int, second: int, caveat: str = "") -> Rule:
        found = Fletcher(size, modulus, first, second, half)
        name, items = NAMES.get(found[:4]), f"{8 * size}-bit word" if size > 1 else low.item.name
        return Rule(
            f"{name or 'a Fletcher checksum'}: the running sum of the {items}s "
            f"from {first}, and above it the sum of those sums from {second}, each modulo {modulus}",
            2.0 if name else 1 + modulus_cost(modulus, half) + sum(constant_cost(each, modulus) for each in found[2:4]),
            found.value,
            lambda source: found.tree(source, low.item),
            {"name": name, "modulus": modulus, "initial": [first, second]},
            wraps=half == 32,
            caveat=caveat,
        )

    for modulus in moduli(equations(), max(*high.checks, *low.checks) + 1, half):
        if (solution := modular.solve(equations(), modulus)) is None:
            continue
        first, second = solution.values
        if modular.largest_modulus(equations()):
            yield rule(modulus, first, second)
        else:
            usual = 65521 if (half, solution.values) == (16, [1, 0]) else modulus - 1
            yield rule(
                usual, first, second, "No sum ever wraps, so the modulus is a guess. A long packet would settle it."
            )


def _words(message: Message, size: int) -> Message:
    if size == 1:
        return message
    return [int.from_bytes(message[at : at + size], "little") for at in range(0, len(message), size)]
