"""Checks that are linear over GF(2): CRCs, keyed digests, and tables of keys.

Read as polynomials, a CRC of n bits is M·x^w + I·x^n + X, and a keyed digest is M·K + X, each modulo some P. Either is
a linear system in two unknowns with an unknown modulus. Eliminating the unknowns leaves multiples of P.
"""

import csv
import itertools
from collections.abc import Iterator, Mapping
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from tensor_computer.algebra import polynomials
from tensor_computer.algebra.binary import Span, linear_map, ones, reflected, stacked
from tensor_computer.algebra.polynomials import multiply, remainder
from tensor_computer.language.tree import Let, Tree, Variable, call, constant
from tensor_computer.language.types import INT
from tensor_computer.learn.checks.rule import (
    INDEX,
    Message,
    Rule,
    Sample,
    bit_of,
    constant_cost,
    fold,
    mirrored,
    reflection,
    unless_neutral,
)
from tensor_computer.learn.checks.totals import xor

NARROWEST, WIDEST_EXACT = 3, 61  # a wider register, shifted left, needs integers that wrap
NAMED_COST, KNOWN_POLYNOMIAL_COST = 6.0, 4.0
SPARE_DEGREE = 96  # a multiple of the polynomial that is this much longer has too many divisors to try
MOST_EQUATIONS = 24  # for the two constants, once the polynomial is known
BIT = Variable("shift", INT)
DIGEST_ORDERS = [  # shifts right, from the end, low bit first
    (right, from_end, low_first)
    for from_end, low_first in ((False, False), (True, True), (False, True), (True, False))
    for right in (not from_end, from_end)
]


class Crc(NamedTuple):
    """A CRC, in the parameters of Greg Cook's catalogue."""

    width: int
    polynomial: int
    initial: int
    reflect_in: bool
    reflect_out: bool
    final_xor: int

    def value(self, message: Message, unit: int = 8) -> int:
        """The check of a message."""
        dividend = _polynomial(message, unit, self.reflect_in) << self.width ^ self.initial << unit * len(message)
        return (
            _turned(remainder(dividend, 1 << self.width | self.polynomial), self.width, self.reflect_out)
            ^ self.final_xor
        )

    def equations(self, sample: Sample) -> Iterator[tuple[int, int, int]]:
        """For the final XOR and the initial value, given the width and the reflections."""
        for message, check in sample.rows:
            shifted = _polynomial(message, sample.unit, self.reflect_in) << self.width
            yield 1, 1 << sample.unit * len(message), shifted ^ _turned(check, self.width, self.reflect_out)

    def tree(self, source: Tree, item: Variable, unit: int) -> Tree:
        """The usual bitwise loop. A register narrower than an item is kept in the item's high bits."""
        spare = 0 if self.reflect_in else max(0, unit - self.width)
        width, state, crc = self.width + spare, Variable("state", INT), Variable("crc", INT)
        taps, start = (_turned(each, self.width, self.reflect_in) << spare for each in (self.polynomial, self.initial))
        fed = call("bit_xor", state, item if self.reflect_in else unless_neutral("shift_left", item, width - unit))
        step = _shifted(crc, taps, width, self.reflect_in)
        update = Let(crc, fed, step) if unit == 1 else fold(BIT, call("range", 0, unit), crc, fed, step)
        result = unless_neutral("shift_right", fold(item, source, state, start, update), spare)
        if self.reflect_in != self.reflect_out:
            result = Let(rest := Variable("remainder", INT), result, reflection(rest, self.width))
        return unless_neutral("bit_xor", result, self.final_xor)

    def __str__(self) -> str:
        reflects = ("not reflected", "output reflected", "input reflected", "reflected")
        polynomial, initial, final = (
            _hex(each, self.width) for each in (self.polynomial, self.initial, self.final_xor)
        )
        return (
            f"{catalogue().get(self, f'a CRC-{self.width}')}: polynomial {polynomial}, initial value {initial}, "
            f"{reflects[2 * self.reflect_in + self.reflect_out]}, final XOR {final}"
        )


@cache
def catalogue() -> dict[Crc, str]:
    """The CRCs that have names."""
    _, *rows = csv.reader(Path(__file__).with_name("crcs.csv").read_text(encoding="utf-8").splitlines())
    return {
        Crc(int(width), int(polynomial, 16), int(initial, 16), into == "1", out == "1", int(final, 16)): name
        for name, width, polynomial, initial, into, out, final in rows
    }


@cache
def _known(width: int) -> list[Crc]:
    return [crc for crc in catalogue() if crc.width == width]


def crcs(sample: Sample) -> Iterator[Rule]:
    """The CRCs that fit. One narrower than its field stands in the low bits."""
    for width, into, out in itertools.product(_widths(sample), (False, True), (False, True)):
        if into and sample.unit < 8:
            continue
        shape = Crc(width, 0, 0, into, out, 0)
        if (found := polynomials.modulus_multiple(shape.equations(sample), 2, width)) is None:
            continue
        # With no equation to spare, every polynomial fits; but a named CRC can still be told by its constants.
        message, check = next(sample.rows)
        named = [crc for crc in _known(width) if found[0] or crc.value(message, sample.unit) == check]
        known = {1 << width | crc.polynomial for crc in named}
        for modulus in sorted({each for each in known if not remainder(found[0], each)} | {*_moduli(*found, width)}):
            codewords = {power: codeword for _, power, codeword in shape.equations(sample)}
            yield from _crcs_with(shape._replace(polynomial=modulus ^ 1 << width), codewords, sample)


def _crcs_with(crc: Crc, codewords: Mapping[int, int], sample: Sample) -> Iterator[Rule]:
    """Given all else, the likeliest initial values and final XORs. `codewords` has one for each length's power of x."""
    width, unit, modulus = crc.width, sample.unit, 1 << crc.width | crc.polynomial
    if (solved := _factor_and_offset(codewords, modulus)) is None:
        return
    initial, free = solved
    (power, codeword), full = next(iter(codewords.items())), (1 << width) - 1
    length = (power.bit_length() - 1) // unit
    others = [each for step in range(1, 9) for each in (length + step, length - step) if each > 0]
    settling = [(n, each) for n in others for each in free if remainder(multiply(each, power ^ 1 << unit * n), modulus)]
    by_offset = Span(remainder(multiply(1 << at, power), modulus) for at in range(width))
    guesses = [0, full, *(by_offset.express(remainder(codeword ^ offset, modulus)) for offset in (0, full))]
    guesses += [each.initial for each in _known(width) if each.polynomial == crc.polynomial]
    guesses += [initial, *(initial ^ each for _, each in settling[:1])]
    for guess in dict.fromkeys(guesses):
        if guess is None or Span(free).express(guess ^ initial) is None:
            continue
        offset = remainder(codeword ^ multiply(guess, power), modulus)
        found = crc._replace(initial=guess, final_xor=_turned(offset, width, crc.reflect_out))
        yield Rule(
            str(found),
            _cost(found) + (0 if width == sample.width else 1 if found in catalogue() else 4),
            partial(found.value, unit=unit),
            partial(found.tree, item=sample.item, unit=unit),
            {"name": catalogue().get(found), **found._asdict()},
            wraps=width > WIDEST_EXACT,
            caveat="These lengths cannot tell the initial value from the final XOR." if settling else "",
            settling_length=settling[0][0] if settling else None,
        )


def _cost(crc: Crc) -> float:
    if crc in catalogue():
        return NAMED_COST
    is_known = any(each.polynomial == crc.polynomial for each in _known(crc.width))
    polynomial = KNOWN_POLYNOMIAL_COST if is_known else crc.width + (0 if crc.polynomial & 1 else 4)
    constants = sum(constant_cost(each, 1 << crc.width) for each in (crc.initial, crc.final_xor))
    return (1 if crc.reflect_in == crc.reflect_out else 4) + polynomial + constants


class Digest(NamedTuple):
    """The XOR of a key for each bit that is set. From one bit to the next, the key steps as a Galois shift register."""

    width: int
    generator: int
    key: int
    shifts_right: bool
    from_end: bool  # the key starts at the last item
    low_bit_first: bool
    final_xor: int

    def powers(self, message: Message, unit: int) -> int:
        """The polynomial with x^t for each bit that is set and is the t-th to be taken."""
        return _polynomial(message if self.from_end else message[::-1], unit, not self.low_bit_first)

    def value(self, message: Message, unit: int) -> int:
        """The check of a message."""
        taps, key = (_turned(each, self.width, self.shifts_right) for each in (self.generator, self.key))
        digest = remainder(multiply(self.powers(message, unit), key), 1 << self.width | taps)
        return _turned(digest, self.width, self.shifts_right) ^ self.final_xor

    def equations(self, sample: Sample) -> Iterator[tuple[int, int, int]]:
        """For the final XOR and the key, given the width and the orders."""
        for message, check in sample.rows:
            yield 1, self.powers(message, sample.unit), _turned(check, self.width, self.shifts_right)

    def tree(self, source: Tree, item: Variable, unit: int) -> Tree:
        """By Horner's rule: the bits are taken in the opposite order, and the digest steps in place of the key."""
        state, digest = Variable("state", INT), Variable("digest", INT)
        bit = bit_of(item, call("subtract", unit - 1, BIT) if self.low_bit_first else BIT)
        step = call("bit_xor", _shifted(digest, self.generator, self.width, self.shifts_right), _keyed(bit, self.key))
        update = fold(BIT, call("range", 0, unit), digest, state, step)
        items = source if self.from_end else call("reverse", source)
        return unless_neutral("bit_xor", fold(item, items, state, 0, update), self.final_xor)

    def __str__(self) -> str:
        generator, key, final = (_hex(each, self.width) for each in (self.generator, self.key, self.final_xor))
        return (
            f"a keyed shift-register digest: generator {generator}, key {key}, shifted "
            f"{'right' if self.shifts_right else 'left'}, from the {'end' if self.from_end else 'start'}, "
            f"{'low' if self.low_bit_first else 'high'} bits first, final XOR {final}"
        )


def digests(sample: Sample) -> Iterator[Rule]:
    """The keyed digests that fit, in the first order of bits that has any. At one length, two orders always agree."""
    for order in DIGEST_ORDERS if NARROWEST <= sample.width <= WIDEST_EXACT else ():
        shape = Digest(sample.width, 0, 0, *order, 0)
        found = polynomials.modulus_multiple(shape.equations(sample), 2, sample.width)
        moduli = _moduli(*found, sample.width) if found else []
        if rules := [rule for modulus in moduli if (rule := _digest_with(shape, modulus, sample))]:
            yield from rules
            return


def _digest_with(shape: Digest, modulus: int, sample: Sample) -> Rule | None:
    checks, width = {powers: check for _, powers, check in shape.equations(sample)}, shape.width
    if (solved := _factor_and_offset(checks, modulus)) is None:
        return None
    (powers, check), key = next(iter(checks.items())), solved[0]
    constants = (modulus ^ 1 << width, key, remainder(multiply(powers, key), modulus) ^ check)
    generator, key, final = (_turned(each, width, shape.shifts_right) for each in constants)
    digest = shape._replace(generator=generator, key=key, final_xor=final)
    value, tree = partial(digest.value, unit=sample.unit), partial(digest.tree, item=sample.item, unit=sample.unit)
    return Rule(str(digest), 3 + 2 * width + constant_cost(final, 1 << width), value, tree, digest._asdict())


def key_tables(sample: Sample) -> Iterator[Rule]:
    """The XOR of a key for each bit that is set, where the keys follow no rule: alike for all items, or all apart."""
    for period in dict.fromkeys((1, 2, len(next(sample.rows)[0]))):
        if period <= len(sample.checks) and (rule := _key_table(sample, period)):
            yield rule
            return


def _key_table(sample: Sample, period: int) -> Rule | None:
    unit, item, (first, first_check) = sample.unit, sample.item, next(sample.rows)

    def folded(message: Message) -> int:
        return stacked([xor(message[at::period]) for at in reversed(range(period))], unit)

    base = folded(first)
    if (solved := linear_map((folded(message) ^ base, check ^ first_check) for message, check in sample.rows)) is None:
        return None
    images, rank = solved
    if rank + 1 >= len(sample.checks) or 2 * len(images) <= rank:  # keys that are mostly zero only copy a field
        return None
    keys = [images.get(at, 0) for at in range(period * unit)]
    start = xor([keys[at] for at in ones(base)]) ^ first_check
    state, digest = Variable("state", INT), Variable("digest", INT)
    row = call("multiply", call("modulo", INDEX, period), unit)
    key = call("item", constant(keys), call("add", row, BIT) if period > 1 else BIT)
    step = call("bit_xor", digest, _keyed(bit_of(item, BIT), key))
    update = fold(BIT, call("range", 0, unit), digest, state, step)
    return Rule(
        f"the XOR of a key for each bit that is set, from a table of {len(keys)} keys",
        2 + (rank + 1) * max(sample.checks).bit_length(),
        lambda message: xor([keys[at] for at in ones(folded(message))]) ^ start,
        lambda source: fold(item, source, state, start, update, indexed=period > 1),
        {"keys": keys, "initial": start},
        wraps=sample.width > WIDEST_EXACT,
    )


def _widths(sample: Sample) -> list[int]:
    """The widths, within the field, at which checks would plausibly leave so many top bits always clear."""
    used = max(sample.checks).bit_length()
    return list(range(max(used, NARROWEST), min(sample.width, used + 12 // len(sample.checks)) + 1))


def _moduli(multiple: int, spare_equations: int, width: int) -> list[int]:
    if spare_equations < 2 or polynomials.degree(multiple) > width + SPARE_DEGREE:
        return []
    return polynomials.divisors(multiple, width, limit=16)


def _factor_and_offset(values: Mapping[int, int], modulus: int) -> tuple[int, list[int]] | None:
    """A factor F such that each value is F · its key + one offset, and what may be added to F; or None."""
    width = polynomials.degree(modulus)
    (base, base_value), *others = itertools.islice(values.items(), MOST_EQUATIONS)
    multipliers = [remainder(key ^ base, modulus) for key, _ in others]
    span = Span(stacked([remainder(each << at, modulus) for each in multipliers], width) for at in range(width))
    factor = span.express(stacked([remainder(value ^ base_value, modulus) for _, value in others], width))
    return None if factor is None else (factor, span.null_space)


def _polynomial(message: Message, unit: int, mirror: bool) -> int:
    items = mirrored(message, unit) if mirror else message
    return int.from_bytes(items) if unit == 8 else stacked(items, unit)


def _turned(value: int, width: int, turn: bool) -> int:
    return reflected(value, width) if turn else value


def _shifted(register: Tree, taps: int, width: int, right: bool) -> Tree:
    """One step of a Galois shift register."""
    moved = call("shift_right" if right else "shift_left", register, 1)
    leaves = call("unequal", call("bit_and", register, 1 if right else 1 << width - 1), 0)
    stepped = call("if", leaves, call("bit_xor", moved, taps), moved)
    return stepped if right or width == 64 else call("bit_and", stepped, (1 << width) - 1)


def _keyed(bit: Tree, key: Tree | int) -> Tree:
    return call("if", call("unequal", bit, 0), key, 0)


def _hex(value: int, width: int) -> str:
    return f"0x{value:0{(width + 3) // 4}x}"
