"""Import this to run `semantics` on NumPy arrays of words, held in int64."""

import numpy as np
from numpy.typing import NDArray

from tensor_computer.isa import semantics

__all__ = ["semantics"]


@semantics.quotient.register(np.ndarray)
def _quotient(a: NDArray[np.int64], b: NDArray[np.int64]) -> NDArray[np.int64]:
    return (a - np.fmod(a, b)) // b
