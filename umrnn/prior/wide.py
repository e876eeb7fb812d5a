"""Matrix products in high precision, on GMP.

A column of weights is packed into one long integer, so that a product takes one multiplication a column instead of
one a weight. The weights are held exactly, and a vector is rounded once, relative to its largest entry.
"""

from typing import Any

import gmpy2
import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.object_]
"""gmpy2's floating-point numbers, whose precision is that of its current context."""

SINGLE_BITS = 24


def widened(values: NDArray[Any]) -> Vector:
    """Floats as wide numbers, exactly."""
    return np.array([gmpy2.mpfr(value) for value in values.tolist()], object)


class WideMatrix:
    """A float32 matrix that multiplies vectors of `bits` bits."""

    def __init__(self, weights: NDArray[np.float32], bits: int) -> None:
        exponents = np.frexp(weights)[1]
        self.bits, self.rows, self.shift = bits, len(weights), SINGLE_BITS - int(exponents.min())
        self.width = bits + self.shift + int(exponents.max()) + weights.shape[1].bit_length() + 2  # no sum overflows
        self.columns = [
            self._packed(column.clip(min=0)) - self._packed((-column).clip(min=0))
            for column in np.ldexp(weights.T.astype(float), self.shift)
        ]
        self.middle = gmpy2.mpz(1) << (self.width - 1)  # added to each row, so that none borrows from the next
        self.middles = gmpy2.pack([self.middle] * self.rows, self.width)

    def __matmul__(self, vector: Vector) -> Vector:
        scale = self.bits - gmpy2.get_exp(np.abs(vector).max())
        total = gmpy2.xmpz(self.middles)
        for column, value in zip(self.columns, vector * gmpy2.exp2(scale), strict=True):
            total += column * gmpy2.mpz(value)
        rows = np.array(gmpy2.unpack(gmpy2.mpz(total), self.width), object)
        return (rows - self.middle) * gmpy2.exp2(-scale - self.shift)

    def _packed(self, column: NDArray[np.float64]) -> int:
        return gmpy2.pack([int(weight) for weight in column], self.width)
