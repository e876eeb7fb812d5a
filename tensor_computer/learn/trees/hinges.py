"""Where a fit is continuous at a threshold, its two lines meet there. That gives the threshold exactly."""

import math

import numpy as np

from tensor_computer.language.cost import shortest_integer
from tensor_computer.language.tree import call
from tensor_computer.learn.trees.building import shifted
from tensor_computer.learn.trees.regression import Factor, Fit, Regression, Term


def with_hinges(regression: Regression, fit: Fit) -> Fit:
    """The fit with `max(x - k, 0)` or `min(x, k)` for each threshold on x at which its slope changes and no more."""
    for term in fit.terms:
        for gate in (factor for factor in term if factor.side and term in fit.terms):
            for number in [factor for factor in term if not factor.is_test and factor.tree == gate.tree][:1]:
                fit = _hinged(regression, fit, gate, number, term) or fit
    return fit


def _hinged(regression: Regression, fit: Fit, gate: Factor, number: Factor, term: Term) -> Fit | None:
    assert number.tree is not None
    rest = [factor for factor in term if factor is not gate]
    rest.remove(number)
    above = Factor(gate.tree, gate.values if gate.side > 0 else 1 - gate.values, gate.bits, is_test=True, side=1)

    def is_replaced(other: Term) -> bool:
        same = [each for each in other if each.side and np.ptp(np.abs(each.values - gate.values)) == 0]
        return bool(same) and {*other} - {*same, number} == {*rest} - {number}

    kept = [each for each in fit.terms if not is_replaced(each)] + [(*rest,), (*rest, number)]
    broken = regression.fit([*kept, (*rest, above), (*rest, above, number)])
    if broken.terms[-2:] != [(*rest, above), (*rest, above, number)] or abs(broken.coefficients[-1]) < 1e-9:
        return None
    step, slope = broken.coefficients[-2:]
    doubt = 1e-6 if regression.is_exact(fit) else 1 / abs(slope)
    low, high = math.ceil(-step / slope - doubt), math.floor(-step / slope + doubt)
    if low > high:
        return None
    knot = shortest_integer(low, high)
    cap = Factor(call("min", number.tree, knot), np.minimum(number.values, knot), gate.bits)
    hinge = Factor(call("max", shifted(number.tree, -knot), 0), np.maximum(number.values - knot, 0), gate.bits)
    options = [regression.pruned(regression.fit([*kept, (*rest, factor)])) for factor in (hinge, cap)]
    best = min(options, key=lambda option: len(option.terms))
    return best if best.within_rounding and regression.is_exact(best) == regression.is_exact(fit) else None
