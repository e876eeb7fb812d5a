"""Runs many rules over a text side by side, one in each vector lane.

Shapes: P positions, C kinds of position, G contexts, D features, N rules.
"""

import numpy as np

from train_harness.kernel import kernel
from umrnn.compiled.matrices import Array


@kernel(fastmath=True)
def accumulate(kinds: Array, contexts: Array, features: Array, updates: Array, state: Array, sums: Array) -> None:
    """Add to `sums` (G + D, N) each rule's values in each context, and then its values times each of `features` (P, D).

    `updates` (C, 2, N) holds the factor and the term that each rule applies at each of `kinds` (P,). `state` (3, N)
    holds its limit, its value, and the sum of its squared values.
    """
    limits, values, squares = state[0], state[1], state[2]
    first = len(sums) - features.shape[1]
    for t in range(len(kinds)):
        factors, terms, totals = updates[kinds[t], 0], updates[kinds[t], 1], sums[contexts[t]]
        for n in range(len(values)):
            values[n] = min(max(factors[n] * values[n] + terms[n], np.float32(0)), limits[n])
        for n in range(len(values)):
            totals[n] += values[n]
            squares[n] += values[n] * values[n]
        for d in range(features.shape[1]):
            feature, products = features[t, d], sums[first + d]
            for n in range(len(values)):
                products[n] += feature * values[n]
