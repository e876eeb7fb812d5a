"""From a least-squares fit to exact coefficients, and the rounding that makes them give the wanted integers."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from tensor_computer.language.cost import integer_bits, shortest_integer
from tensor_computer.language.evaluation import meaning
from tensor_computer.learn.trees.compiled.splines import Floats

ROUNDINGS = ("divide_half_up", "divide", "divide_half_even", "divide_up")
ROUNDING_NOISE = 0.3  # the standard deviation of an error that is uniform over one unit
STANDARD_ERRORS = 4.0
MOST_PLACES = 9


class Exact(NamedTuple):
    """`rounding(slopes · numbers + offset, denominator) + amounts · tests`, where `rounding` is one of `ROUNDINGS`."""

    slopes: list[int]
    amounts: list[int]
    denominator: int
    rounding: str
    offset: int = 0


def exact_fits(numbers: Floats, tests: Floats, wanted: Floats) -> Iterator[Exact]:
    """Exact forms of a fit. `numbers` are the terms that hold one; `tests` the rest, the constant first. Both are
    (rows, terms), and hold integers.
    """
    tried = []
    for decimal in (False, True):
        if (slopes := _slopes(numbers, tests, wanted, decimal)) not in tried:
            tried.append(slopes)
            yield from _with_rounding(slopes, numbers, tests, wanted)


def _slopes(numbers: Floats, tests: Floats, wanted: Floats, decimal: bool) -> list[Fraction]:
    """Fix each slope in turn at the simplest value that the fit allows, and fit the others again."""
    slopes, rest = {}, wanted.copy()
    order = sorted(range(numbers.shape[1]), key=lambda at: -np.abs(numbers[:, at]).max())
    for done, at in enumerate(order):
        columns = np.column_stack([numbers[:, order[done:]], tests])
        norms = np.linalg.norm(columns, axis=0)
        inverse = np.linalg.pinv(columns / norms) / norms[:, None]
        estimate = inverse @ rest
        noise = ROUNDING_NOISE if np.abs(rest - columns @ estimate).max() > 1e-3 else 1e-5
        doubt = STANDARD_ERRORS * noise * float(np.linalg.norm(inverse[0])) + 1e-13 * abs(estimate[0])
        slopes[at] = _simplest(Fraction(estimate[0] - doubt), Fraction(estimate[0] + doubt), decimal)
        rest -= float(slopes[at]) * numbers[:, at]
    return [slopes[at] for at in range(numbers.shape[1])]


def _simplest(low: Fraction, high: Fraction, decimal: bool) -> Fraction:
    """The number between these with the fewest decimal places or, unless `decimal`, a much shorter fraction."""
    scale = next((10**places for places in range(MOST_PLACES) if math.ceil(low * 10**places) <= high * 10**places), 0)
    fraction = _smallest_denominator(low, high)
    if not scale:
        return fraction
    scaled = round((low + high) / 2 * scale)
    shorter = integer_bits(fraction.numerator) + integer_bits(fraction.denominator) < integer_bits(
        scaled
    ) + integer_bits(scale)
    return fraction if shorter and not decimal else Fraction(scaled, scale)


def _smallest_denominator(low: Fraction, high: Fraction) -> Fraction:
    """By continued fractions."""
    if math.ceil(low) <= high:
        return Fraction(min(max(0, math.ceil(low)), math.floor(high)))
    whole = math.floor(low)
    return whole + 1 / _smallest_denominator(1 / (high - whole), 1 / (low - whole))


def _with_rounding(slopes: Sequence[Fraction], numbers: Floats, tests: Floats, wanted: Floats) -> Iterator[Exact]:
    denominator = math.lcm(*(slope.denominator for slope in slopes))
    if denominator > 12:  # 75 / 1000 reads as a rate, and 3 / 40 does not
        denominator = next((10**n for n in range(MOST_PLACES) if 10**n % denominator == 0), denominator)
    whole = [int(slope * denominator) for slope in slopes]
    if denominator > 10**MOST_PLACES:
        return
    sums = [sum(slope * int(value) for slope, value in zip(whole, row, strict=True)) for row in numbers.tolist()]
    if max(map(abs, sums)) >= 2**61:
        return
    inverse = np.linalg.pinv(tests)
    for rounding in ROUNDINGS if denominator > 1 else ("divide",):
        rest = wanted - [meaning(rounding)(total, denominator) for total in sums]
        if (tests @ (amounts := np.round(inverse @ rest)) == rest).all():
            yield Exact(whole, [*map(int, amounts)], denominator, rounding)
    # Any other offset, such as that of `(minutes + 20) // 60`, or of a rounded amount that is subtracted.
    estimate = inverse @ (wanted - np.array(sums) / denominator)
    amounts = [0, *(round(value) for value in estimate[1:])]
    slack = [int(rest) * denominator - total for rest, total in zip(wanted - tests @ amounts, sums, strict=True)]
    low, high = max(slack), min(slack) + denominator - 1
    if denominator > 1 and low <= high:
        amounts[0] = high // denominator
        offset = shortest_integer(low - amounts[0] * denominator, high - amounts[0] * denominator)
        yield Exact(whole, amounts, denominator, "divide", offset)
