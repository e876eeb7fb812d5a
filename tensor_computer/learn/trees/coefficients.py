"""From a least-squares fit to exact coefficients: the simplest numbers that its standard errors allow."""

import math
from fractions import Fraction

import numpy as np

from tensor_computer.language.cost import integer_bits
from tensor_computer.learn.trees.compiled.splines import Floats

ROUNDING_NOISE = 0.3  # the standard deviation of an error that is uniform over one unit
STANDARD_ERRORS = 4.0
MOST_PLACES = 9
PLAIN_DENOMINATOR = 12  # above this a power of ten is preferred: 75 / 1000 reads as a rate, and 3 / 40 does not


def exact_slopes(numbers: Floats, others: Floats, wanted: Floats, *, decimal: bool) -> tuple[list[int], int]:
    """The coefficients of the columns `numbers`, as numerators and one denominator. Both matrices are (rows, terms).

    Each is fixed in turn, and the rest are fitted again. With `decimal`, fractions such as a third are not considered.
    """
    slopes, rest = {}, wanted.copy()
    order = sorted(range(numbers.shape[1]), key=lambda at: -np.abs(numbers[:, at]).max())
    for done, at in enumerate(order):
        columns = np.column_stack([numbers[:, order[done:]], others])
        norms = np.maximum(np.linalg.norm(columns, axis=0), 1e-300)
        inverse = np.linalg.pinv(columns / norms) / norms[:, None]
        estimate = inverse @ rest
        noise = ROUNDING_NOISE if np.abs(rest - columns @ estimate).max() > 1e-3 else 1e-5
        doubt = STANDARD_ERRORS * noise * float(np.linalg.norm(inverse[0])) + 1e-13 * abs(estimate[0])
        slopes[at] = _simplest(Fraction(estimate[0] - doubt), Fraction(estimate[0] + doubt), decimal)
        rest -= float(slopes[at]) * numbers[:, at]
    denominator = math.lcm(*(slope.denominator for slope in slopes.values()))
    if denominator > PLAIN_DENOMINATOR:
        denominator = next((10**n for n in range(MOST_PLACES) if 10**n % denominator == 0), denominator)
    return [int(slopes[at] * denominator) for at in range(len(order))], denominator


def _simplest(low: Fraction, high: Fraction, decimal: bool) -> Fraction:
    """The number between these with the fewest decimal places or, unless `decimal`, a shorter fraction."""
    scales = (10**places for places in range(MOST_PLACES))
    scale = next((scale for scale in scales if math.ceil(low * scale) <= high * scale), None)
    fraction = _smallest_denominator(low, high)
    if scale is None:
        return fraction
    scaled = round((low + high) / 2 * scale)
    fraction_bits = integer_bits(fraction.numerator) + integer_bits(fraction.denominator)
    shorter = fraction_bits < integer_bits(scaled) + integer_bits(scale)
    return fraction if shorter and not decimal else Fraction(scaled, scale)


def _smallest_denominator(low: Fraction, high: Fraction) -> Fraction:
    """By continued fractions."""
    if math.ceil(low) <= high:
        return Fraction(min(max(0, math.ceil(low)), math.floor(high)))
    whole = math.floor(low)
    return whole + 1 / _smallest_denominator(1 / (high - whole), 1 / (low - whole))
