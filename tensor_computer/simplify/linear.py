"""The shortest way to write a linear combination of conjunctions, such as x + y - 2·(x & y), which is x ^ y.

A combination maps each subset of the atoms, as a bit mask, to its coefficient. The empty conjunction has all bits set,
so it is -1. A bitwise function is its truth table, whose bit s is its value where just the atoms of subset s are set.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import TypeAlias

from tensor_computer.algebra.binary import ones
from tensor_computer.algebra.modular import balanced
from tensor_computer.algebra.terms import combination, joined
from tensor_computer.language.tree import Tree, Variable, call, substituted, walk
from tensor_computer.language.types import INT

Terms: TypeAlias = tuple[tuple[int, Tree], ...]

TABULATED, MOST_ATOMS = 3, 6  # atoms of the functions that are all tabulated, and of those that are taken apart
_ATOMS = tuple(Variable(f"atom{at}", INT) for at in range(MOST_ATOMS))


def shortest_linear(coefficients: Mapping[int, int], atoms: Sequence[Tree], bits: int | None) -> Tree:
    """The tree of a combination."""
    return combination(*linear_terms(coefficients, atoms, bits))


def linear_terms(
    coefficients: Mapping[int, int], atoms: Sequence[Tree], bits: int | None
) -> tuple[list[tuple[int, Tree]], int]:
    """A combination's weighted terms and its constant. Atoms that share no conjunction are written apart."""
    coefficients = {subset: value for subset, value in coefficients.items() if value}
    groups: list[int] = []
    for subset in filter(None, coefficients):
        groups = [each for each in groups if not each & subset] + [
            subset | sum(each for each in groups if each & subset)
        ]
    terms, offset = [], -coefficients.get(0, 0)
    for group in sorted(groups, key=lambda each: each & -each):
        members = list(ones(group))
        if len(members) > MOST_ATOMS:
            subsets = [subset for subset in coefficients if subset & group]
            terms += [(coefficients[each], joined("bit_and", [atoms[at] for at in ones(each)])) for each in subsets]
            continue
        subsets = [sum(1 << members[at] for at in ones(each)) for each in range(1, 1 << len(members))]
        found, offset = _shortest((-offset, *(coefficients.get(each, 0) for each in subsets)), bits)
        renaming = {_ATOMS[at]: atoms[member] for at, member in enumerate(members)}
        terms += [(factor, substituted(term, renaming)) for factor, term in found]
    return terms, offset


def _size(tree: Tree) -> int:
    return sum(1 for _ in walk(tree))


@cache
def _shortest(vector: tuple[int, ...], bits: int | None) -> tuple[Terms, int]:
    """A few bitwise functions take the place of the conjunctions, and multiples of single atoms make up the rest."""
    count = len(vector).bit_length() - 1
    best: tuple[int, list[tuple[int, int]], list[int]] | None = None
    for chosen in itertools.chain([[]], _covers(vector, count, bits)):
        rest = list(vector)
        for factor, table in chosen:
            rest = [a - factor * b for a, b in zip(rest, _coefficients(table, count), strict=True)]
        rest = [balanced(each, 1 << bits) for each in rest] if bits else rest
        sizes = [(factor, _function(table, count)[0]) for factor, table in chosen]  # type: ignore[index]
        sizes += [(factor, 2 * subset.bit_count() - 1) for subset, factor in enumerate(rest) if factor and subset]
        size = sum(each + (1 if abs(factor) == 1 else 3) for factor, each in sizes) + (2 if rest[0] else 0)
        size += all(factor < 0 for factor, _ in sizes) and rest[0] >= 0
        if best is None or size < best[0]:
            best = size, chosen, rest
    assert best is not None
    _, chosen, rest = best
    terms = [
        (factor, joined("bit_and", [_ATOMS[at] for at in ones(s)])) for s, factor in enumerate(rest) if factor and s
    ]
    return (*((factor, _function(table, count)[1]) for factor, table in chosen), *terms), -rest[0]  # type: ignore[index]


def _covers(vector: Sequence[int], count: int, bits: int | None) -> Iterator[list[tuple[int, int]]]:
    """Multiples of truth tables that, between them, have the vector's coefficient for every true conjunction."""
    values = [sum(vector[s] for s in range(len(vector)) if s & at == s) for at in range(len(vector))]
    values = [balanced(each, 1 << bits) for each in values] if bits else values
    levels = {level: sum(1 << at for at, each in enumerate(values) if each == level) for level in values}
    if len(levels) <= 4:  # the function's own values, less any one of them
        for base in levels:
            chosen = [(level - base, table) for level, table in levels.items() if level != base]
            if all(_function(table, count) for _, table in chosen):
                yield chosen
    if count > TABULATED:
        return
    wanted = _conjoined(vector)
    factors = {sign * each for each in (1, *wanted, *(each // 2 for each in wanted)) for sign in (1, -1)} - {0}
    multiples: dict[tuple[int, ...], list[tuple[int, int]]] = {}
    for table, factor in itertools.product(_tabulated(count), sorted(factors)):
        if any(part := _conjoined(_coefficients(table, count))):
            multiples.setdefault(tuple(factor * each for each in part), []).append((factor, table))
    yield from ([each] for each in multiples.get(wanted, ()))
    for part, firsts in multiples.items():
        rest = tuple(a - b for a, b in zip(wanted, part, strict=True))
        if part <= rest and rest in multiples:
            yield from map(list, itertools.product(firsts[:6], multiples[rest][:6]))


def _conjoined(vector: Sequence[int]) -> tuple[int, ...]:
    return tuple(each for subset, each in enumerate(vector) if subset.bit_count() > 1)


@cache
def _coefficients(table: int, count: int) -> list[int]:
    """A truth table's combination, by Möbius inversion."""
    values = [table >> at & 1 for at in range(1 << count)]
    for bit in (1 << at for at in range(count)):
        values = [each - values[at ^ bit] if at & bit else each for at, each in enumerate(values)]
    return values


def _table_of(atom: int, count: int) -> int:
    return sum(1 << at for at in range(1 << count) if at >> atom & 1)


@cache
def _tabulated(count: int) -> dict[int, tuple[int, Tree]]:
    """The size and the smallest tree of every function, the smallest first."""
    full = (1 << (1 << count)) - 1
    found: dict[int, tuple[int, Tree]] = {_table_of(at, count): (1, _ATOMS[at]) for at in range(count)}
    by_size = {1: list(found)}
    while len(found) <= full:
        size = len(by_size) + 1
        made: list[tuple[int, str, tuple[int, ...]]] = [
            (table ^ full, "bit_not", (table,)) for table in by_size[size - 1]
        ]
        for left in range(1, (size + 1) // 2):
            for a, b in itertools.product(by_size[left], by_size[size - 1 - left]):
                made += [(a & b, "bit_and", (a, b)), (a | b, "bit_or", (a, b)), (a ^ b, "bit_xor", (a, b))]
        by_size[size] = []
        for table, operation, operands in made:
            if table not in found:
                found[table] = size, call(operation, *(found[each][1] for each in operands))
                by_size[size].append(table)
    return found


@cache
def _function(table: int, count: int) -> tuple[int, Tree] | None:
    """A small tree for a truth table, with its size. Of many atoms, one at a time must come apart from the others."""
    if count <= TABULATED:
        return _tabulated(count)[table]
    full, found = (1 << (1 << count - 1)) - 1, []
    for at, atom in enumerate(_ATOMS[:count]):
        rows = [row for row in range(1 << count) if not row >> at & 1]
        clear, set_ = (sum((table >> (row | bit) & 1) << to for to, row in enumerate(rows)) for bit in (0, 1 << at))
        forms = (
            (clear == set_, clear, None, atom),
            (clear == 0, set_, "bit_and", atom),
            (set_ == full, clear, "bit_or", atom),
            (clear ^ set_ == full, clear, "bit_xor", atom),
            (set_ == 0, clear, "bit_and", call("bit_not", atom)),
            (clear == full, set_, "bit_or", call("bit_not", atom)),
        )
        others = dict(zip(_ATOMS, _ATOMS[:at] + _ATOMS[at + 1 :], strict=False))
        for applies, rest, operation, operand in forms:
            if applies and (inner := _function(rest, count - 1)):
                tree = substituted(inner[1], others)
                found.append(call(operation, operand, tree) if operation else tree)
    return min(((_size(tree), tree) for tree in found), key=lambda each: each[0], default=None)
