"""Constants solved by linear algebra: sums of multiples of entries, with rates by category, brackets and rounding."""

from collections.abc import Sequence
from itertools import combinations, permutations

import numpy as np

from tensor_computer.language.tree import Tree, call
from tensor_computer.language.types import BOOL, INT
from tensor_computer.learn.trees.bank import Bank
from tensor_computer.learn.trees.building import negated
from tensor_computer.learn.trees.compiled.splines import Floats
from tensor_computer.learn.trees.formulas import LARGEST, offer_terms
from tensor_computer.learn.trees.goal import Goal
from tensor_computer.learn.trees.hinges import with_hinges
from tensor_computer.learn.trees.regression import Factor, Regression

FEWEST_ROWS = 6
RICH_EFFORT = 6_000_000  # from which the bank's own expressions are tried as factors
MOST_WORK = 12_000_000  # for a regression on a few factors, which by then has lost its way
PROJECTION_WORK = 60  # for one entry
MOST_PAIRS = 4
STEPS = (2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 24, 25, 30, 50, 60, 100, 200, 250, 500, 1000, 2000, 2500, 5000, 10000)
DIVISIONS = ("divide", "divide_up", "divide_half_up")


def regress(goal: Goal, bank: Bank, effort: int) -> None:
    """Fit a sparse sum to the leaves; then to whole steps of those that matter; then to the cheapest entries too."""
    if not _is_numeric(goal):
        return
    leaves = [leaf for leaf in goal.context.leaves if leaf.type in (INT, BOOL)]
    used = _regress(goal, leaves, leaves, min(4 * effort, MOST_WORK))
    if effort >= RICH_EFFORT // 3 and not goal.explained:
        steps = [call(name, number, step) for number in used[:3] for step in STEPS for name in DIVISIONS]
        ratios = [call(name, a, b) for a, b in permutations(used[:3], 2) for name in DIVISIONS]
        _regress(goal, [*leaves, *steps, *ratios], leaves, min(effort, MOST_WORK))
    if effort >= RICH_EFFORT and not goal.explained:
        count = int(min(400, 40 * (effort / RICH_EFFORT) ** 0.5))
        numbers, tests = _nonlinear(goal, bank, count), bank.cheapest(BOOL, count // 2)
        products = [call("multiply", a, b) for a, b in combinations(used[:3], 2)]
        _regress(
            goal, [*leaves, *products, *numbers, *tests], [*leaves, *products, *numbers[: count // 6]], effort // 2
        )


def fit_entries(goal: Goal, bank: Bank, effort: int) -> None:
    """Find one or two entries, of any cost, that with the integer leaves have the wanted values in their span.

    Two entries do so if they are parallel once the wanted values and the leaves are projected out. So sorting the
    entries by their direction finds all such pairs at once.
    """
    if not _is_numeric(goal):
        return
    leaves = [factor for factor in _factors(goal, list(goal.context.leaves)) if not factor.is_test]
    leaves = leaves if len(leaves) + 6 <= len(bank.sample) else []
    known = np.array([np.ones(len(bank.sample)), *(leaf.values[bank.sample] for leaf in leaves)]).T
    wanted = np.array(bank.sampled(goal.wanted), float)
    if len(bank.sample) < FEWEST_ROWS or (unexplained := _outside(known, wanted[:, None])[:, 0]).std() < 1e-6:
        return
    probes = _outside(np.column_stack([known, wanted]), goal.context.setting.random.normal(size=(len(wanted), 3)))
    entries = bank.of_type(INT, min(effort // PROJECTION_WORK, 250_000))
    values = bank.matrix(entries).astype(float)
    sizes = np.abs(values).max(axis=1)
    x, y, z = (values @ probes).T
    along = values @ (unexplained / np.linalg.norm(unexplained))
    goal.context.setting.work += PROJECTION_WORK * len(entries) // 2
    small, noise = sizes < 2.0**40, 1e-11 * sizes
    alone = small & (np.abs(x) + np.abs(y) <= noise) & (np.abs(along) > 1e3 * noise)
    groups = [[entry] for entry in entries[alone][:MOST_PAIRS]]
    usable = np.flatnonzero(small & (np.abs(x) > 1e4 * noise))
    usable = usable[np.argsort(y[usable] / x[usable], kind="stable")]
    steps = [np.abs(np.diff(np.arctan(each[usable] / x[usable]))) for each in (y, z, along)]
    pairs = [
        entries[usable[at : at + 2]].tolist()
        for at in np.flatnonzero((steps[0] + steps[1] < 1e-9) & (steps[2] > 1e-5))[:200]
    ]
    groups += sorted(pairs, key=lambda pair: sum(map(bank.cost, pair)))[:MOST_PAIRS]
    for group in groups:
        _offer_span(goal, [*_factors(goal, [bank.tree(entry) for entry in group]), *leaves])


def _is_numeric(goal: Goal) -> bool:
    if goal.type != INT or len(goal.wanted) < FEWEST_ROWS or len(goal.counts) < 2:
        return False
    return max(map(abs, goal.counts)) < LARGEST


def _outside(known: Floats, vectors: Floats) -> Floats:
    """The parts of vectors that are orthogonal to the known columns."""
    directions, sizes, _ = np.linalg.svd(known / np.maximum(np.linalg.norm(known, axis=0), 1e-300), full_matrices=False)
    basis = directions[:, sizes > 1e-11]
    return vectors - basis @ (basis.T @ vectors)


def _nonlinear(goal: Goal, bank: Bank, count: int) -> list[Tree]:
    """The cheapest entries that are not just a multiple of an earlier one plus a constant."""
    entries = bank.of_type(INT, 8 * count)
    values = bank.matrix(entries).astype(float)
    centred = values - values.mean(axis=1, keepdims=True)
    norms = np.linalg.norm(centred, axis=1)
    usable = np.flatnonzero((norms > 0) & (np.abs(values).max(axis=1) < LARGEST))
    directions = np.abs(centred[usable] @ goal.context.setting.random.normal(size=values.shape[1])) / norms[usable]
    firsts = np.sort(np.unique(directions.round(10), return_index=True)[1])
    trees = [bank.tree(entry) for entry in entries[usable[firsts]][:count]]
    return [tree for tree in trees if tree not in goal.context.leaves]


def _factors(goal: Goal, trees: Sequence[Tree]) -> list[Factor]:
    """Those of the trees that can be factors: integers and tests that are defined in every row, and vary."""
    found = []
    for tree in dict.fromkeys(trees):
        if tree.type in (INT, BOOL) and None not in (column := goal.context.column(tree)):
            values = np.array(column, float)
            if values.min() < values.max() and np.abs(values).max() < LARGEST:
                found.append(Factor(tree, values, goal.context.bits_of(tree), tree.type == BOOL))
    return found


def _regress(goal: Goal, trees: Sequence[Tree], compared: Sequence[Tree], work: int) -> list[Tree]:
    """Offer the fit if it is within rounding. Returns the numbers that it uses, in the order that it found them."""
    if not (factors := _factors(goal, trees)):
        return []
    features = [factor for factor in factors if not factor.is_test and factor.tree in compared]
    tests = [(factor.tree, factor) for factor in factors if factor.is_test and factor.tree is not None]
    factors += [Factor(negated(tree), 1 - test.values, test.bits + 1, is_test=True) for tree, test in tests]
    regression = Regression(np.array(goal.wanted, float), factors, features, goal.allowed_wrong, goal.outlier_bits)
    fit = regression.fitted(work)
    if fit.within_rounding:
        offer_terms(goal, fit.terms)
        if (continuous := with_hinges(regression, fit)).terms != fit.terms:
            offer_terms(goal, continuous.terms)
    goal.context.setting.work += regression.work
    used = [factor.tree for term in fit.terms for factor in term]
    return [tree for tree in dict.fromkeys(used) if tree is not None and tree.type == INT]


def _offer_span(goal: Goal, factors: list[Factor]) -> None:
    """Offer the sum of multiples of the factors that gives the wanted values, if there is one."""
    wanted = np.array(goal.wanted, float)
    goal.context.setting.work += 50_000
    for factor in [None, *reversed(factors)]:  # the first turn tries them all
        rest = [each for each in factors if each is not factor]
        columns = np.array([np.ones(len(wanted)), *(each.values for each in rest)]).T
        if np.abs(_outside(columns, wanted[:, None])).max() < 1e-4:
            factors = rest
        elif factor is None:
            return
    offer_terms(goal, [(), *((factor,) for factor in factors)])
