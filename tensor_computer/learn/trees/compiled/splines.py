"""The forward step of adaptive regression splines (Friedman's MARS): the best threshold for a new term."""

import numpy as np
from numpy.typing import NDArray

from tensor_computer.learn.trees.compiled.heap import Words
from train_harness.kernel import inlined, kernel

Floats = NDArray[np.float64]

INDEPENDENT = 1e-9  # a column with less than this share of its square outside the basis adds nothing


@kernel(fastmath=True)
def best_thresholds(
    basis: Floats, residual: Floats, parents: Floats, features: Floats, orders: Words, sums: Floats, gains: Floats,
    counts: Words,
) -> None:  # fmt: skip
    """For each parent and feature, find how many rows, in the feature's order, a new term should apply to.

    The term is a step, parent × [row is among them], or that together with the step × the feature. `basis` is
    orthonormal: (rows, terms). `gains` gets the fall in squared error, and `counts` the rows: (parents, features, 2).
    """
    for parent in range(len(parents)):
        for feature in range(len(features)):
            _scan(
                basis,
                residual,
                parents[parent],
                features[feature],
                orders[feature],
                sums,
                gains[parent, feature],
                counts[parent, feature],
            )


@inlined
def _scan(
    basis: Floats, residual: Floats, parent: Floats, feature: Floats, order: Words, sums: Floats, gains: Floats,
    counts: Words,
) -> None:  # fmt: skip
    """Running sums give every threshold's inner products in one pass. s is the step's column, and t the slope's."""
    terms = basis.shape[1]
    for term in range(terms):
        sums[0, term] = sums[1, term] = 0.0
    ss = st = tt = sr = tr = 0.0
    for at in range(len(order) - 1):
        row = order[at]
        s, t = parent[row], parent[row] * feature[row]
        if s == 0.0:
            continue
        ss, st, tt, sr, tr = ss + s * s, st + s * t, tt + t * t, sr + s * residual[row], tr + t * residual[row]
        new_ss, new_st, new_tt = ss, st, tt  # of the parts that are orthogonal to the basis
        for term in range(terms):
            a, b = sums[0, term] + s * basis[row, term], sums[1, term] + t * basis[row, term]
            sums[0, term], sums[1, term] = a, b
            new_ss, new_st, new_tt = new_ss - a * a, new_st - a * b, new_tt - b * b
        following = at + 1
        while following < len(order) and parent[order[following]] == 0.0:
            following += 1
        if following == len(order) or feature[order[following]] == feature[row] or new_ss <= INDEPENDENT * ss:
            continue
        step = sr * sr / new_ss
        if step > gains[0]:
            gains[0], counts[0] = step, at + 1
        rest = new_tt - new_st * new_st / new_ss
        if rest > INDEPENDENT * tt and step + (tr - sr * new_st / new_ss) ** 2 / rest > gains[1]:
            gains[1], counts[1] = step + (tr - sr * new_st / new_ss) ** 2 / rest, at + 1
