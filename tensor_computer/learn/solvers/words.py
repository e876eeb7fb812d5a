"""Maps of words that are linear over GF(2): XORs of shifts, xorshift, a shift register's step, or any matrix."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

from tensor_computer.algebra.binary import Span, linear_map, ones, stacked
from tensor_computer.algebra.terms import joined
from tensor_computer.language.tree import Let, Tree, Variable, call, constant
from tensor_computer.language.types import INT
from tensor_computer.learn.solvers.evidence import CONVINCING
from tensor_computer.learn.solvers.problem import Problem

MOST_VARIABLES, MOST_ROWS, SHIFTED_ROWS = 3, 400, 16
USUAL_WIDTHS = (8, 16, 32, 64)


def linear_maps(problem: Problem) -> Iterator[Tree]:
    """The simplest kind of map that fits."""
    columns = [*problem.integers.values(), problem.results]
    if not 1 < len(columns) <= MOST_VARIABLES + 1 or min(map(min, columns)) < 0 or not problem.determines(8):
        return
    used = max(map(max, columns)).bit_length()
    usual = next(each for each in USUAL_WIDTHS if each >= used)
    for kind in (_Words.register_steps, _Words.shifts, _Words.xorshifts, _Words.matrix):
        for width in dict.fromkeys((usual, used)):
            if tree := next(filter(problem.is_solved_by, kind(_Words(problem, width))), None):
                yield tree
                return


class _Words:
    """A problem's columns as words of one width. A shift is by a signed amount, which is positive to the left."""

    def __init__(self, problem: Problem, width: int) -> None:
        self.problem, self.width, self.mask = problem, width, (1 << width) - 1
        self.columns = {variable: column[:MOST_ROWS] for variable, column in problem.integers.items()}
        self.results = problem.results[:MOST_ROWS]
        self.amounts = sorted(range(1 - width, width), key=abs)
        self.looks_random = width >= 16 and problem.surprise > 0.7 * width * len(problem.results)

    def shifted(self, word: int, amount: int) -> int:
        return word << amount & self.mask if amount > 0 else word >> -amount

    def shift_tree(self, word: Tree, amount: int, mask: int | None = None) -> Tree:
        """With only the bits of `mask` kept."""
        tree = call("shift_left" if amount > 0 else "shift_right", word, abs(amount)) if amount else word
        possible = self.shifted(self.mask, amount)
        if mask not in (None, possible):
            return call("bit_and", tree, mask)
        return call("bit_and", tree, self.mask) if amount > 0 and self.problem.bits != self.width else tree

    def shifts(self) -> Iterator[Tree]:
        """XORs of shifted arguments and a constant, perhaps with one argument that is shifted to and fro."""
        count = min(len(self.results), SHIFTED_ROWS)
        each_row = stacked([1] * count, self.width)
        vectors = {variable: stacked(column[:count], self.width) for variable, column in self.columns.items()}
        masks = {amount: self.shifted(self.mask, amount) * each_row for amount in self.amounts}

        def moved(vector: int, amount: int) -> int:
            return (vector << amount if amount > 0 else vector >> -amount) & masks[amount]

        terms = [(variable, amount) for amount in self.amounts for variable in vectors]
        span = Span([*(each_row << at for at in range(self.width)), *(moved(vectors[x], by) for x, by in terms)])
        wanted = stacked(self.results[:count], self.width)
        extras: list[tuple[Variable, int, int] | None] = [None]
        if len(vectors) == 2 and self.looks_random and self.width <= 32:
            extras += [each for each in itertools.product(vectors, self.amounts, self.amounts) if each[1] * each[2] < 0]
        for extra in extras:
            chosen = span.express(wanted ^ (moved(moved(vectors[extra[0]], extra[1]), extra[2]) if extra else 0))
            if chosen is None:
                continue
            parts = [self.shift_tree(*terms[at]) for at in ones(chosen >> self.width)]
            parts += [self.shift_tree(self.shift_tree(*extra[:2]), extra[2])] if extra else []
            offset = chosen & self.mask
            if parts and self.problem.determines(len(parts) * math.log2(len(terms)) + offset.bit_length()):
                yield joined("bit_xor", [*parts, *([constant(offset)] if offset else [])])

    def xorshifts(self) -> Iterator[Tree]:
        """Two or three steps of x ^= x shifted. The first is tried forward and the last backward, to meet between."""
        if len(self.columns) > 1 or not self.problem.determines(3 * math.log2(2 * self.width)):
            return
        ((variable, column),) = self.columns.items()
        word, result = max(
            zip(column, self.results, strict=True), key=lambda row: min(each.bit_count() for each in row)
        )
        before_last = {self._undone(result, last): last for last in self.amounts[1:]}
        for first in self.amounts:
            start = word ^ self.shifted(word, first) if first else word
            for middle in self.amounts[1:]:
                if last := before_last.get(start ^ self.shifted(start, middle)):
                    yield self._steps(variable, [each for each in (first, middle, last) if each])

    def _undone(self, word: int, amount: int) -> int:
        while abs(amount) < self.width:
            word, amount = word ^ self.shifted(word, amount), 2 * amount
        return word

    def _steps(self, word: Variable, amounts: Sequence[int]) -> Tree:
        step = call("bit_xor", word, self.shift_tree(word, amounts[0]))
        if len(amounts) == 1:
            return step
        following = Variable(("mixed", "stirred")[len(amounts) % 2], INT)
        return Let(following, step, self._steps(following, amounts[1:]))

    def register_steps(self) -> Iterator[Tree]:
        """A shift by one. The bit that leaves flips the taps (Galois), or the taps' parity enters (Fibonacci)."""
        if len(self.columns) > 1:
            return
        ((variable, column),) = self.columns.items()
        for amount, leaving, entering in ((-1, 0, self.width - 1), (1, self.width - 1, 0)):
            rests = [result ^ self.shifted(word, amount) for word, result in zip(column, self.results, strict=True)]
            moved, taps = self.shift_tree(variable, amount), max(rests)
            if not taps or not set(rests) <= {0, taps}:
                continue
            yield call(
                "if", call("unequal", call("bit_and", variable, 1 << leaving), 0), call("bit_xor", moved, taps), moved
            )
            bits = [stacked([word >> at & 1 for word in column], 1) for at in range(self.width)]
            for taps in self._taps(bits, stacked([rest >> entering & 1 for rest in rests], 1)):
                parity = call("bit_and", call("bit_count", call("bit_and", variable, taps)), 1)
                yield call("bit_or", moved, call("shift_left", parity, entering) if entering else parity)

    def _taps(self, bits: Sequence[int], wanted: int) -> Iterator[int]:
        """Sets of bits with a wanted parity. Two or four, as registers mostly have, need fewer rows than any number."""
        spare = len(self.results) - CONVINCING / 2
        pairs = {bits[a] ^ bits[b]: 1 << a | 1 << b for a, b in itertools.combinations(range(self.width), 2)}
        if wanted in pairs and spare > math.log2(len(pairs)):
            yield pairs[wanted]
        if spare > math.log2(math.comb(self.width, 4) + 1):
            yield from (taps ^ pairs[wanted ^ pair] for pair, taps in pairs.items() if wanted ^ pair in pairs)
        if spare > self.width and (taps := Span(bits).express(wanted)):
            yield taps

    def matrix(self) -> Iterator[Tree]:
        """Any affine map that the rows fix, written by its diagonals: masked shifts."""
        rows = [stacked(row[::-1], self.width) for row in zip(*self.columns.values(), strict=True)]
        differences = [
            (row ^ rows[0], result ^ self.results[0]) for row, result in zip(rows, self.results, strict=True)
        ]
        if (solved := linear_map(differences)) is None:
            return
        images, rank = solved
        if not self.problem.determines((rank + 1) * self.problem.surprise / len(self.problem.results)):
            return
        diagonals: dict[tuple[Variable, int], int] = defaultdict(int)
        offset, variables = self.results[0], list(self.columns)
        for position, image in images.items():
            offset ^= image if rows[0] >> position & 1 else 0
            for at in ones(image):
                diagonals[variables[position // self.width], at - position % self.width] |= 1 << at
        parts = [self.shift_tree(variable, amount, mask) for (variable, amount), mask in diagonals.items()]
        yield joined("bit_xor", [*parts, *([constant(offset)] if offset else [])])
