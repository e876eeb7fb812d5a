"""A regression's terms as an exact tree: rates by category, amounts that tests add, and the rounding that fits."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple, TypeAlias

import numpy as np

from tensor_computer.algebra.terms import joined
from tensor_computer.language.cost import shortest_integer
from tensor_computer.language.tree import Call, Constant, Tree, call, constant
from tensor_computer.learn.trees.building import at_least, at_most, linear
from tensor_computer.learn.trees.coefficients import MOST_PLACES, exact_slopes
from tensor_computer.learn.trees.compiled.splines import Floats
from tensor_computer.learn.trees.decision_lists import offer_branches
from tensor_computer.learn.trees.goal import Goal
from tensor_computer.learn.trees.regression import Factor, Term, column_of, is_outlier

Weighted: TypeAlias = list[tuple[int, Term]]

LARGEST = 2.0**50  # floats hold integers below this exactly, with room to add them
ROUNDINGS = ("divide_half_up", "divide", "divide_half_even", "divide_up")
MOST_PIECES, MOST_CASES = 12, 200


class Part(NamedTuple):
    """`sign * rounding(sum of the weighted terms + offset, denominator)`."""

    terms: Weighted
    denominator: int = 1
    rounding: str = "divide"
    sign: int = 1
    offset: int = 0


def offer_terms(goal: Goal, terms: list[Term]) -> None:
    """Offer a fit as one formula, and as a choice among the formulas that its tests leave."""
    count = len(goal.wanted)
    typed = sum((column_of(term, count) for term in terms if is_outlier(term)), np.zeros(count)) == 0
    numbers = [term for term in terms if not all(factor.is_test for factor in term)]
    tests = [term for term in terms if term not in numbers and not is_outlier(term)]
    of_numbers, of_tests = (_matrix(each, count)[typed] for each in (numbers, tests))
    if np.abs(of_numbers).max(initial=0) >= LARGEST:
        return
    wanted, inverse, found = np.array(goal.wanted, float)[typed], np.linalg.pinv(of_tests), []
    goal.context.setting.work += 100_000 + 300 * count * len(terms)
    choices = [exact_slopes(of_numbers, of_tests, wanted, decimal=decimal) for decimal in (False, True)]
    for slopes, denominator in choices[: 1 if choices[0] == choices[1] else 2]:
        if denominator > 10**MOST_PLACES or (np.abs(of_numbers) @ np.abs(np.array(slopes, float))).max() > 2.0**61:
            continue
        weighted = list(zip(slopes, numbers, strict=True))
        exact = wanted - of_numbers @ slopes / denominator
        for parts in [
            *_roundings(weighted, denominator),
            *_with_offset(weighted, denominator, exact, of_tests, inverse),
        ]:
            rest = wanted - np.array(goal.context.column(_formula(goal, parts)), float)[typed]
            if (of_tests @ (amounts := np.round(inverse @ rest)) == rest).all():
                found.append([*parts, Part([(int(amount), term) for amount, term in zip(amounts, tests, strict=True)])])
                goal.offer(_formula(goal, found[-1]))
    gates = list(dict.fromkeys(factor for term in [*numbers, *tests] for factor in term if factor.is_test))
    if found and gates:
        cases = np.unique(np.array([gate.values[typed] for gate in gates]).T, axis=0)[:MOST_CASES]
        pieces = dict.fromkeys(_formula(goal, _where(found[0], dict(zip(gates, case, strict=True)))) for case in cases)
        if len(pieces) <= MOST_PIECES:
            offer_branches(goal, list(pieces), [gate.tree for gate in gates if gate.tree is not None])


def _matrix(terms: list[Term], rows: int) -> Floats:
    return np.array([column_of(term, rows) for term in terms]).reshape(len(terms), rows).T


def _roundings(terms: Weighted, denominator: int) -> Iterator[list[Part]]:
    """The sum rounded once; the whole and a rounded share of it, as with a discount; and each number rounded apart."""
    if denominator == 1:
        yield [Part(terms)]
        return
    groups = [list(group) for _, group in groupby(sorted(terms, key=_numbers_key), _numbers_key)]
    shares = [term for weight, term in terms if 0 < weight < 2 * denominator and not any(f.is_test for f in term)]
    for rounding in ROUNDINGS:
        yield [Part(terms, denominator, rounding)]
        for whole in shares[:1]:
            sign = 1 if any(weight > denominator for weight, term in terms if term == whole) else -1
            share = [(sign * (weight - denominator if term == whole else weight), term) for weight, term in terms]
            yield [Part([(1, whole)]), Part(share, denominator, rounding, sign)]
        if len(groups) > 1:
            yield [Part(group, denominator, rounding) for group in groups]


def _with_offset(terms: Weighted, denominator: int, rest: Floats, tests: Floats, inverse: Floats) -> list[list[Part]]:
    """Rounding down after any offset, as in `(minutes + 20) // 60`. `rest` is what the exact quotient leaves."""
    slack = np.round((rest - tests[:, 1:] @ np.round(inverse @ rest)[1:]) * denominator)
    low, high = int(slack.max()), int(slack.min()) + denominator - 1
    if denominator == 1 or low > high:
        return []
    whole = high // denominator * denominator
    return [[Part(terms, denominator, offset=shortest_integer(low - whole, high - whole))]]


def _where(parts: list[Part], holds: dict[Factor, float]) -> list[Part]:
    """What is left of a formula where each test is known to hold or not."""

    def left(terms: Weighted) -> Weighted:
        kept = [(weight, term) for weight, term in terms if all(holds.get(factor, 1) for factor in term)]
        plain = [(weight, tuple(factor for factor in term if not factor.is_test)) for weight, term in kept]
        groups = [list(group) for _, group in groupby(sorted(plain, key=_numbers_key), _numbers_key)]
        return [(sum(weight for weight, _ in group), group[0][1]) for group in groups]

    return [part._replace(terms=left(part.terms)) for part in parts]


def _formula(goal: Goal, parts: list[Part]) -> Tree:
    rounded, whole = [], []
    for terms, denominator, rounding, sign, offset in parts:
        if all(weight % denominator == 0 for weight, _ in terms) and 0 <= offset < denominator:
            whole += [(sign * weight // denominator, term) for weight, term in terms]
        else:
            rounded.append((sign, call(rounding, linear(_summands(goal, terms), offset), denominator)))
    fixed = sum(weight for weight, term in whole if not term)
    return linear([*rounded, *_summands(goal, [each for each in whole if each[1]])], fixed)


def _numbers_of(weighted: tuple[int, Term]) -> list[Tree]:
    return sorted((each.tree for each in weighted[1] if not each.is_test and each.tree is not None), key=repr)


def _numbers_key(weighted: tuple[int, Term]) -> str:
    return repr(_numbers_of(weighted))


def _summands(goal: Goal, terms: list[tuple[int, Term]]) -> Iterator[tuple[int, Tree]]:
    """Terms as multiples of trees. Those with the same numbers share them: `(35 + (10 if far else 0)) * kg`."""
    for _, same in groupby(sorted(terms, key=_numbers_key), _numbers_key):
        group = list(same)
        numbers = _numbers_of(group[0])
        gated = [(weight, [each for each in term if each.is_test]) for weight, term in group if weight]
        plain = sum(weight for weight, gates in gated if not gates)
        gated = [(weight, gates) for weight, gates in gated if gates]
        if not gated:
            yield from [(plain, joined("multiply", numbers))] if numbers else []
        elif numbers:
            yield 1, joined("multiply", [_rate(goal, plain, gated), *numbers])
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
    return joined("and", tests)
