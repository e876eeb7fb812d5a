"""Constants solved by linear algebra: sums of multiples of entries, with rates by category, brackets and rounding."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from tensor_computer.language.tree import Call, Constant, Tree, call, constant
from tensor_computer.language.types import BOOL, INT
from tensor_computer.learn.trees.bank import Bank
from tensor_computer.learn.trees.branches import offer_branches
from tensor_computer.learn.trees.building import combined, linear, negated
from tensor_computer.learn.trees.coefficients import Exact, exact_fits
from tensor_computer.learn.trees.compiled.splines import Floats
from tensor_computer.learn.trees.goal import Goal
from tensor_computer.learn.trees.meeting import at_least, at_most
from tensor_computer.learn.trees.regression import Factor, Regression, Term, column_of, is_outlier

LARGEST = 2.0**50  # floats hold integers below this exactly, with room to add them
FEWEST_ROWS, MOST_PIECES = 6, 12
RICH_EFFORT = 6_000_000  # from which the bank's own expressions are tried as factors
PROJECTION_WORK = 60  # for one entry
MOST_PAIRS = 4


def regress(goal: Goal, bank: Bank, effort: int) -> None:
    """Fit a sparse sum to the leaves and, with more effort, to the cheapest entries too."""
    if not _is_numeric(goal):
        return
    leaves = [leaf for leaf in goal.context.leaves if leaf.type in (INT, BOOL)]
    _regress(goal, leaves, leaves, 4 * effort)
    if effort >= RICH_EFFORT and not (goal.convinced and not goal.solutions[0].wrong):
        count = int(min(400, 40 * (effort / RICH_EFFORT) ** 0.5))
        numbers, tests = _nonlinear(goal, bank, count), bank.cheapest(BOOL, count // 2)
        _regress(goal, [*leaves, *numbers, *tests], [*leaves, *numbers[: count // 6]], effort)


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
    entries = bank.of_type(INT, min(effort // PROJECTION_WORK, 400_000))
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


def _regress(goal: Goal, trees: Sequence[Tree], compared: Sequence[Tree], work: int) -> None:
    if not (factors := _factors(goal, trees)):
        return
    features = [factor for factor in factors if not factor.is_test and factor.tree in compared]
    factors += [
        Factor(negated(each.tree), 1 - each.values, each.bits + 1, True)
        for each in factors
        if each.is_test and each.tree
    ]
    regression = Regression(np.array(goal.wanted, float), factors, features, goal.allowed_wrong, goal.outlier_bits)
    fit = regression.fitted(work)
    goal.context.setting.work += regression.work
    if np.abs(fit.residual).max() < 1:
        _offer_terms(goal, fit.terms)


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
    _offer_terms(goal, [(), *((factor,) for factor in factors)])


def _offer_terms(goal: Goal, terms: list[Term]) -> None:
    """Offer a fit as one formula, and as a choice among the formulas that its tests leave."""
    count = len(goal.wanted)
    typed = sum((column_of(term, count) for term in terms if is_outlier(term)), np.zeros(count)) == 0
    numbers = [term for term in terms if not all(factor.is_test for factor in term)]
    tests = [term for term in terms if term not in numbers and not is_outlier(term)]
    columns = [
        np.array([column_of(term, count)[typed] for term in part]).reshape(len(part), typed.sum()).T
        for part in (numbers, tests)
    ]
    if np.abs(columns[0]).max(initial=0) >= LARGEST:
        return
    goal.context.setting.work += 100_000 + 300 * count * len(terms)
    fits = list(exact_fits(columns[0], columns[1], np.array(goal.wanted, float)[typed]))
    for exact in fits:
        goal.offer(
            _formula(
                goal, exact, list(zip(exact.slopes, numbers, strict=True)), list(zip(exact.amounts, tests, strict=True))
            )
        )
    gates = list(dict.fromkeys(factor for term in [*numbers, *tests] for factor in term if factor.is_test))
    if fits and gates:
        cases = np.unique(np.array([gate.values[typed] for gate in gates]).T, axis=0)
        pieces = dict.fromkeys(
            _piece(goal, fits[0], numbers, tests, dict(zip(gates, case, strict=True))) for case in cases[:200]
        )
        if len(pieces) <= MOST_PIECES:
            offer_branches(goal, list(pieces), [gate.tree for gate in gates if gate.tree is not None])


def _piece(goal: Goal, exact: Exact, numbers: list[Term], tests: list[Term], holds: dict[Factor, float]) -> Tree:
    """The formula that is left where each test is known to hold or not."""

    def left(weights: list[int], terms: list[Term]) -> list[tuple[int, Term]]:
        kept = [
            (weight, term)
            for weight, term in zip(weights, terms, strict=True)
            if all(holds.get(each, 1) for each in term)
        ]
        return [(weight, tuple(each for each in term if not each.is_test)) for weight, term in kept]

    return _formula(goal, exact, left(exact.slopes, numbers), left(exact.amounts, tests))


def _formula(goal: Goal, exact: Exact, slopes: list[tuple[int, Term]], amounts: list[tuple[int, Term]]) -> Tree:
    fixed = sum(weight for weight, term in amounts if not term)
    added = list(_summands(goal, [each for each in amounts if each[1]]))
    totals: dict[frozenset[Factor], int] = {}
    for weight, term in slopes:
        totals[frozenset(term)] = totals.get(frozenset(term), 0) + weight
    if all(total % exact.denominator == 0 for total in totals.values()):
        whole = {frozenset(term): (totals[frozenset(term)] // exact.denominator, term) for _, term in slopes}
        return linear([*_summands(goal, list(whole.values())), *added], fixed)
    quotient = call(exact.rounding, linear(_summands(goal, slopes), exact.offset), exact.denominator)
    return linear([(1, quotient), *added], fixed)


def _summands(goal: Goal, terms: list[tuple[int, Term]]) -> Iterator[tuple[int, Tree]]:
    """Terms as multiples of trees. Those with the same numbers share them: `(35 + (10 if far else 0)) * kg`."""

    def numbers_of(weighted: tuple[int, Term]) -> list[Tree]:
        return sorted((each.tree for each in weighted[1] if not each.is_test and each.tree is not None), key=repr)

    for numbers, group in groupby(sorted(terms, key=lambda each: repr(numbers_of(each))), numbers_of):
        gated = [(weight, [each for each in term if each.is_test]) for weight, term in group if weight]
        plain = sum(weight for weight, gates in gated if not gates)
        gated = [(weight, gates) for weight, gates in gated if gates]
        if not gated:
            yield from [(plain, combined("multiply", numbers))] if numbers else []
        elif numbers:
            yield 1, combined("multiply", [_rate(goal, plain, gated), *numbers])
        else:
            yield from _amounts(goal, gated)


def _rate(goal: Goal, plain: int, gated: list[tuple[int, list[Factor]]]) -> Tree:
    """A number that depends on tests, as one `if`, as a table by category, or as a sum."""
    if len(gated) == 1:
        return call("if", _test(goal, gated[0][1]), plain + gated[0][0], plain)
    total = linear(_amounts(goal, gated), plain)
    return _table(goal, total, [gate for _, gates in gated for gate in gates]) or total


def _amounts(goal: Goal, gated: list[tuple[int, list[Factor]]]) -> Iterator[tuple[int, Tree]]:
    for _, same in groupby(sorted(gated, key=lambda each: repr(_category(each[1]))), lambda each: _category(each[1])):
        group = list(same)
        parts = [(1 if weight > 0 else -1, call("if", _test(goal, gates), abs(weight), 0)) for weight, gates in group]
        table = _table(goal, linear(parts), [gate for _, gates in group for gate in gates]) if len(group) > 1 else None
        yield from parts if table is None else [(1, table)]


def _category(gates: list[Factor]) -> Tree | None:
    """The one category whose labels all these tests are about, if there is one."""
    found = set()
    for gate in gates:
        match gate.tree:
            case Call("equal" | "unequal", (category, Constant(str()))):
                found.add(category)
            case _:
                return None
    return found.pop() if len(found) == 1 else None


def _table(goal: Goal, total: Tree, gates: list[Factor]) -> Tree | None:
    if (category := _category(gates)) is None:
        return None
    table = dict(sorted(zip(goal.context.column(category), goal.context.column(total), strict=True)))
    return call("lookup", category, constant(list(table)), constant(list(table.values())))


def _test(goal: Goal, gates: list[Factor]) -> Tree:
    """The conjunction of a term's tests. A threshold is the roundest that keeps the term in the same rows."""
    tests, rows = [], np.ones(len(goal.wanted), bool)
    for at, gate in enumerate(gates):
        assert gate.tree is not None
        test = gate.tree
        if gate.side:
            matters = rows & (column_of(tuple(gates[at + 1 :]), len(rows)) > 0)
            values = gate.side * np.array(goal.context.column(gate.tree), object)
            true = min(values[matters & (gate.values > 0)], default=0)
            false = max(values[matters & (gate.values == 0)], default=true - 1)
            test = at_least(gate.tree, false, true) if gate.side > 0 else at_most(gate.tree, -true, -false)
        tests.append(test)
        rows &= np.array(goal.context.column(test), bool)
    return combined("and", tests)
