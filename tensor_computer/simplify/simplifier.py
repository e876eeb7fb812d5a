"""Bottom-up simplification of an expression on words. Values on sample inputs suggest each step, and a proof admits it.

A subexpression is replaced by the shortest of: its normal form, written out; or one operation on two expressions met
so far. A step is proved by equal normal forms. A second pass, on what little is then left, may also ask Z3.
"""

import math
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import NamedTuple

from tensor_computer.algebra.modular import balanced
from tensor_computer.algebra.normal_form import Form, Opaque, Words, value_of
from tensor_computer.algebra.terms import combination, joined
from tensor_computer.language.evaluation import meaning
from tensor_computer.language.tree import Call, Constant, Tree, Variable, constant
from tensor_computer.language.types import INT
from tensor_computer.simplify.linear import linear_terms

SAMPLES, POOL, LONGEST_FORM, PASSES, MOST_QUERIES = 24, 240, 64, 4, 16
RECURSION_LIMIT = 20_000


class Simplified(NamedTuple):
    """An expression that is proved equal to the given one, and is no larger."""

    tree: Tree
    size: int  # in operations and operands
    given_size: int
    queries: int  # the steps that Z3 proved, where normal forms differed


@dataclass(eq=False)
class _Term:
    """An expression with its values on the samples. Its normal form is made only if a proof needs it."""

    tree: Tree
    operands: tuple["_Term", ...]
    size: int
    values: tuple[int, ...]
    words: Words

    @cached_property
    def form(self) -> Form:
        match self.tree:
            case Call(operation):
                return self.words.apply(operation, *(each.form for each in self.operands))
            case Constant(value):
                return self.words.constant(value)
        return self.words.unknown(self.tree)


@contextmanager
def deep_recursion() -> Iterator[None]:
    """Room for expressions that are nested a thousand deep, for which the C parser takes a dozen frames a bracket."""
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, RECURSION_LIMIT))
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)


@deep_recursion()
def are_identical(a: Tree, b: Tree, bits: int) -> bool:
    """Whether algebra alone proves two trees equal."""
    steps = _Pass(bits, queries=0)
    first, second = steps.term(a), steps.term(b)
    return first is second or (
        first.values == second.values and steps.simplified(first).form == steps.simplified(second).form
    )


@deep_recursion()
def simplify(tree: Tree, bits: int) -> Simplified:
    """Simplify a tree of constants, variables and calls, on words that wrap at `bits`. Subtrees may be shared."""
    first = _Pass(bits, queries=0)
    given = first.term(tree)
    best, proved = first.simplified(given), 0
    for _ in range(PASSES - 1):
        again = _Pass(bits, MOST_QUERIES)
        shorter = again.simplified(again.term(best.tree))
        if shorter.size >= best.size:
            break
        best, proved = shorter, proved + again.proved
    return Simplified(best.tree, best.size, given.size, proved)


class _Pass:
    def __init__(self, bits: int, queries: int) -> None:
        self._bits, self._mask, self._words = bits, (1 << bits) - 1, Words(bits)
        self._queries, self.proved = queries, 0
        self._terms: dict[object, _Term] = {}
        self._read: dict[int, tuple[Tree, _Term]] = {}  # by identity: a shared subtree is read once, and never hashed
        self._done: dict[_Term, _Term] = {}
        self._by_values: dict[tuple[int, ...], _Term] = {}  # the shortest, and those met last at the end
        self._by_form: dict[Form, _Term] = {}

    def term(self, tree: Tree) -> _Term:
        """The one term that is written like a tree."""
        if id(tree) not in self._read:
            found = (
                self._call(tree.operation, *map(self.term, tree.operands))
                if isinstance(tree, Call)
                else self._leaf(tree)
            )
            self._read[id(tree)] = tree, found
        return self._read[id(tree)][1]

    def simplified(self, term: _Term) -> _Term:
        """The shortest term found that is proved equal."""
        if term not in self._done:
            best = term
            if isinstance(term.tree, Call):
                best = self._call(term.tree.operation, *map(self.simplified, term.operands))
                candidates = [*self._from_form(best.form), *self._from_pool(best)]
                shorter = sorted((each for each in candidates if each.size < best.size), key=lambda each: each.size)
                best = next((each for each in shorter if self._equal(each, best)), best)
            self._remember(best)
            self._done[term] = best
        return self._done[term]

    def _leaf(self, tree: Tree) -> _Term:
        if isinstance(tree, Constant):
            tree = constant(tree.value & self._mask)
        if tree not in self._terms:
            if isinstance(tree, Constant):
                values = (tree.value,) * SAMPLES
            else:
                assert isinstance(tree, Variable)
                random, corners = Random(tree.name), (0, 1, self._mask, 1 << self._bits - 1)
                values = tuple(
                    random.getrandbits(self._bits) if at < SAMPLES - 6 else random.choice(corners)
                    for at in range(SAMPLES)
                )
            self._terms[tree] = _Term(tree, (), 1, values, self._words)
        return self._terms[tree]

    def _call(self, operation: str, *operands: _Term) -> _Term:
        if (key := (operation, *operands)) not in self._terms:
            tree = Call(operation, tuple(each.tree for each in operands), INT)
            values = tuple(map(meaning(operation, self._bits), *(each.values for each in operands)))
            self._terms[key] = _Term(tree, operands, 1 + sum(each.size for each in operands), values, self._words)
        return self._terms[key]

    def _remember(self, term: _Term) -> None:
        for each in (self._call("bit_not", term), self._call("negate", term), term):
            known = self._by_values.pop(each.values, each)
            self._by_values[each.values] = min(known, each, key=lambda t: t.size)
            self._by_form[each.form] = min(self._by_form.get(each.form, each), each, key=lambda t: t.size)

    def _equal(self, a: _Term, b: _Term) -> bool:
        if a.values != b.values:
            return False
        if a.form == b.form:
            return True
        if not self._queries:
            return False
        from tensor_computer.simplify.bit_vectors import are_equal

        self._queries -= 1
        equal = are_equal(a.tree, b.tree, self._bits)
        self.proved += equal
        return equal

    def _from_form(self, form: Form) -> Iterator[_Term]:
        """The form written out, and the complement of its complement."""
        if known := self._by_form.get(form):
            yield known
        if len(form) <= LONGEST_FORM:
            yield self.term(self._written(form))
            yield self._call("bit_not", self.term(self._written(self._words.bit_not(form))))

    def _written(self, form: Form) -> Tree:
        """Products as they are, and the rest as a linear combination of bitwise functions."""
        atoms: dict[Form, int] = {}
        linear, products = defaultdict[int, int](int), []
        for monomial, factor in sorted(form):
            factor = balanced(factor, 1 << self._bits)
            if len(monomial) > 1:
                products.append((factor, joined("multiply", [self._symbol(each) for each in monomial])))
            elif monomial:
                members = sorted(self._atoms(monomial[0]), key=sorted)
                linear[sum(1 << atoms.setdefault(each, len(atoms)) for each in members)] += factor
            else:
                linear[0] -= factor
        terms, offset = linear_terms(linear, [self._atom(each) for each in atoms], self._bits)
        factors = [factor for factor, _ in (*products, *terms)]
        if len(factors) > 1 and (common := math.gcd(*factors)) > 1:
            inner = combination([(factor // common, term) for factor, term in (*products, *terms)])
            return combination([(common, inner)], offset)
        return combination([*products, *terms], offset)

    def _atoms(self, symbol: int) -> Sequence[Form]:
        name = self._words.symbols[symbol]
        return list(name) if isinstance(name, frozenset) else [self._words.unknown(name)]

    def _symbol(self, symbol: int) -> Tree:
        return joined("bit_and", [self._atom(each) for each in sorted(self._atoms(symbol), key=sorted)])

    def _atom(self, form: Form) -> Tree:
        if known := self._by_form.get(form):
            return known.tree
        if len(form) == 1 and len((only := next(iter(form)))[0]) == 1 and only[1] == 1:
            match self._words.symbols[only[0][0]]:
                case Variable() as variable:
                    return variable
                case Opaque(operation, operands):
                    return Call(operation, tuple(map(self._atom, operands)), INT)
        return self._written(form) if value_of(form) is None else constant(value_of(form))

    def _from_pool(self, term: _Term) -> Iterator[_Term]:
        """Terms with the same first value: a constant, or one operation on those met so far, perhaps under ~ or -."""
        yield self._leaf(constant(term.values[0]))
        if known := self._by_values.get(term.values):
            yield known
        pool = [each for each in self._by_values.values() if each.size + 2 < term.size]
        pool = sorted([*(each for each in pool[:-POOL] if each.size == 1), *pool[-POOL:]], key=lambda each: each.size)
        for outer in (None, "bit_not", "negate"):
            wanted = self._call(outer, term) if outer else term
            for operation, a, b in self._pairs(wanted.values, pool, term.size - 2 - bool(outer)):
                if (found := self._call(operation, a, b)).values == wanted.values:
                    yield self._call(outer, found) if outer else found

    def _pairs(self, values: Sequence[int], pool: Sequence[_Term], room: int) -> Iterator[tuple[str, _Term, _Term]]:
        """Operations that give the first two values, on operands whose sizes add up to at most `room`."""
        (x, y), mask = values[:2], self._mask
        starts = [(each.values[0], each.values[1], each) for each in pool]
        by_start = {(p, q): each for p, q, each in reversed(starts)}
        for p, q, a in starts:
            partners = (("add", x - p, y - q), ("subtract", p - x, q - y), ("bit_xor", x ^ p, y ^ q))
            for operation, r, s in partners:
                if (b := by_start.get((r & mask, s & mask))) and a.size + b.size <= room:
                    yield operation, a, b
        supersets = [each for each in starts if each[0] & x == x and each[1] & y == y]
        subsets = [each for each in starts if each[0] | x == x and each[1] | y == y]
        for operation, members in (("bit_and", supersets), ("bit_or", subsets), ("multiply", starts)):
            apply = meaning(operation, self._bits)
            for at, (p, q, a) in enumerate(members):
                for r, s, b in members[at:]:
                    if a.size + b.size > room:
                        break
                    if apply(p, r) == x and apply(q, s) == y:
                        yield operation, a, b
