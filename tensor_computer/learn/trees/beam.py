"""Long formulas, a few operations at a time: beam search over straight-line programs.

Each step enumerates a new bank whose leaves are the latest values of a program, so that reusing one is as cheap as
reading a variable. Programs are ranked by their bits, plus the bits that would correct their results.

It is greedy: each step must bring the results nearer, which no step toward a parity does.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import product
from typing import NamedTuple, TypeAlias

import numpy as np

from tensor_computer.language.evaluation import UNDEFINED, meaning
from tensor_computer.language.printing.binding import shared
from tensor_computer.language.tree import Call, Constant, Tree, Variable, call, substituted, walk
from tensor_computer.language.types import INT
from tensor_computer.learn.trees.bank import Bank
from tensor_computer.learn.trees.building import shifted
from tensor_computer.learn.trees.compiled.heap import Words
from tensor_computer.learn.trees.context import Context
from tensor_computer.learn.trees.fields import solve_field
from tensor_computer.learn.trees.goal import Goal, Steps
from tensor_computer.learn.trees.meeting import meet

Distance: TypeAlias = Callable[[Words, Words, int], Words]

WIDEST = 32  # bits of a word, and of the exact integers that are handled as such
FEWEST_RESULTS = 12  # distinct ones, below which a distance says little
SCREENING_ROWS, SCREENED = 10, 1500
MOST_STEPS, WIDEST_BEAM, MEMORY, MOST_NODES = 10, 8, 3, 1200
STEP_SHARE, LEAST_STEP_EFFORT = 1 / 24, 250_000
EFFORT_PER_PROGRAM = 16_000_000  # that the beam holds beyond its first
SHIFT_BITS, MOST_SHIFTED = 14.0, 3  # the latest value and the first arguments are also leaves at every distance
MOST_REPLACEMENTS = 12
SCREENING_WORK = 8  # for one entry and one way of joining it
OPERATIONS = frozenset(
    {"add", "subtract", "multiply", "divide", "negate", "bit_and", "bit_or", "bit_xor", "bit_not"}
    | {"shift_left", "shift_right"}
)
JOINS: dict[str, Callable[[Words, Words], Words]] = {
    "add": np.add, "subtract": np.subtract,
    "bit_xor": np.bitwise_xor, "bit_or": np.bitwise_or, "bit_and": np.bitwise_and,
}  # fmt: skip


class Program(NamedTuple):
    """A tree with its repeated parts written out, its bits if each were named, and its score."""

    score: float
    bits: float
    tree: Tree


class Stride(NamedTuple):
    """Long steps see further, and short ones are less often led astray by what helps only for the moment."""

    rows: int
    effort: int  # for each step's bank
    is_long: bool  # or else the bank holds only its leaves
    width: int


def _wrong_bits(values: Words, wanted: Words, mask: int) -> Words:
    """It takes about three bits to point out each."""
    return 3 * np.bitwise_count((values ^ wanted) & mask).sum(axis=-1, dtype=int)


def _wrong_digits(values: Words, wanted: Words, mask: int) -> Words:
    """The differences' logarithms."""
    difference = (values - wanted) & mask
    return np.asarray(np.log2(np.minimum(difference, mask + 1 - difference) + 1, dtype=np.float32).sum(axis=-1))


def extend_nearest(goal: Goal, bank: Bank, effort: int) -> Steps:
    """Search once by each measure of distance. Exact integers have other ways to long formulas, and get less."""
    context, setting = goal.context, goal.context.setting
    numbers = [leaf for leaf in context.leaves if leaf.type == INT and None not in context.column(leaf)]
    if goal.type != INT or goal.steps or not numbers or len(goal.counts) < FEWEST_RESULTS:
        return
    if (setting.bits or 0) > WIDEST or max(map(abs, goal.counts)) >> WIDEST:
        return
    effort = effort if setting.bits else effort // 8
    if effort * STEP_SHARE * 4 < LEAST_STEP_EFFORT:
        return
    long = Stride(48, max(LEAST_STEP_EFFORT, int(effort * STEP_SHARE)), True, 1 + effort // EFFORT_PER_PROGRAM)
    for distance in (_wrong_digits, _wrong_bits):
        yield from _Search(goal, numbers, distance, long).steps()
    if setting.bits is None:
        return
    short = Stride(256, LEAST_STEP_EFFORT, False, min(WIDEST_BEAM, 2 * long.width))
    for offset in (0, 1, -1):  # adding one can change every bit, and so hide all progress before it
        if not goal.explained:
            inner = goal.smaller("offset", INT, [(each - offset) % (1 << setting.bits) for each in goal.wanted], 0)
            yield from _Search(inner, numbers, _wrong_bits, short).steps()
            if inner.best is not None:
                goal.offer(shifted(inner.best, offset))


class _Search:
    """The steps of one search, on a sample of a goal's rows."""

    def __init__(self, goal: Goal, numbers: list[Tree], distance: Distance, stride: Stride) -> None:
        self.goal, self.numbers, self.distance, self.setting = goal, numbers, distance, goal.context.setting
        self.stride, self.effort = stride, stride.effort
        rows = self.setting.random.permutation(len(goal.wanted))[: stride.rows].tolist()
        self.context, self.wanted = goal.context.restricted(rows), [goal.wanted[row] for row in rows]
        self.target, self.mask = np.array(self.wanted), (1 << (self.setting.bits or 2 * WIDEST - 2)) - 1

    def steps(self) -> Steps:
        """Extend the best programs for as long as that improves on them."""
        beam = [min(map(self.scored, self.numbers), key=lambda each: each.score)]
        for _ in range(MOST_STEPS):
            found: list[Program] = []
            for program in beam:
                if self.goal.explained:
                    return
                found += [each for each in self.extended(program) if each.score < program.score]
                yield None
            distinct: dict[tuple[int, ...], Program] = {}
            for each in sorted(found, key=lambda each: each.score):
                distinct.setdefault(tuple(self.context.column(each.tree)), each)
            beam = list(distinct.values())[: self.stride.width]

    def scored(self, tree: Tree) -> Program:
        """A tree with its score. It is offered to the goal if it is right in every row of the sample."""
        values, parts = self.context.column(tree), _parts(tree)
        if values == self.wanted:
            self.goal.offer(shared(tree, overflows=False))
        bits = sum(self.context.bits_of(_outermost(part)) for part in parts)
        if None in values:
            return Program(np.inf, bits, tree)
        return Program(bits + float(self.distance(np.array(values), self.target, self.mask)), bits, tree)

    def extended(self, program: Program) -> list[Program]:
        """The best programs that are a few operations longer, at the end or at the start."""
        if sum(1 for _ in walk(program.tree)) > MOST_NODES:
            return []
        parts = list(dict.fromkeys([program.tree, *_parts(program.tree)[::-1][:MEMORY], *self.numbers]))
        names: dict[Tree, Tree] = {Variable(f"part{at}", INT): part for at, part in enumerate(parts)}
        latest, bank = next(iter(names)), self._bank(names)
        trees = [*(self._completed(latest, bank) if self.stride.is_long else ()), *self._nearest(latest, bank)]
        return [*map(self.scored, [*(substituted(tree, names) for tree in trees), *self._prefixed(program.tree)])]

    def _bank(self, names: dict[Tree, Tree]) -> Bank:
        allowed = self.setting.allowed & OPERATIONS
        setting = replace(
            self.setting, allowed=allowed if self.stride.is_long else frozenset(), library=(), work=0, tried=0
        )
        variables = {name: self.context.column(part) for name, part in names.items() if isinstance(name, Variable)}
        free = -self.context.bits_of(next(iter(names))) - np.log2(len(names))  # a leaf still costs one bit
        leaves: dict[Tree, float] = dict.fromkeys(names, free)
        words = [name for at, (name, part) in enumerate(names.items()) if not at or part in self.numbers]
        shifts = product(
            sorted({"shift_left", "shift_right"} & allowed), words[:MOST_SHIFTED], range(1, setting.bits or 0)
        )
        leaves |= {call(*shift): free + SHIFT_BITS for shift in shifts}
        bank = Bank.filled(Context(setting, variables, leaves, depth=1), self.effort)
        self.setting.work += setting.work
        self.setting.tried += setting.tried
        return bank

    def _completed(self, latest: Tree, bank: Bank) -> Iterator[Tree]:
        """Exact solutions: two entries that meet, or the latest value and a field of an entry."""
        self.setting.work += self.effort // 2
        whole = Goal(bank.context, INT, self.wanted)
        meet(whole, bank, self.effort)
        solve_field(whole, bank, self.effort)
        yield from (solution.tree for solution in whole.solutions[:2])
        for join, undo in (("add", "subtract"), ("bit_xor", "bit_xor")):
            try:
                rest = [*map(meaning(undo, self.setting.bits), self.wanted, bank.context.column(latest))]
            except UNDEFINED:
                continue
            solve_field(part := Goal(bank.context, INT, rest), bank, 4 * self.effort)
            yield from (call(join, latest, solution.tree) for solution in part.solutions[:1])

    def _nearest(self, latest: Tree, bank: Bank) -> Iterator[Tree]:
        """The nearest entries, alone or joined to the latest value. A few wrong rows first screen out most of them."""
        entries, current = bank.of_type(INT, self.effort), np.array(bank.context.column(latest))
        rows = np.argsort(current == self.target, kind="stable")[:SCREENING_ROWS]
        few = bank.store.values[bank.places(entries)[:, None] + rows]
        for name in (None, *(each for each in JOINS if each in self.setting.allowed)):
            join = JOINS[name] if name else lambda _, values: values
            self.setting.work += SCREENING_WORK * len(entries) + 100 * SCREENED
            rough = self.distance(join(current[rows], few), self.target[rows], self.mask)
            kept = entries[np.argsort(rough, kind="stable")[:SCREENED]]
            kept = np.union1d(kept, entries[: SCREENED // 4])
            values = bank.matrix(kept)
            scores = self.distance(join(current, values), self.target, self.mask) + bank.cost(kept)
            for at in np.argsort(scores, kind="stable")[:2]:
                yield call(name, latest, bank.tree(kept[at])) if name else bank.tree(kept[at])

    def _prefixed(self, tree: Tree) -> Iterator[Tree]:
        """The program on a slightly changed argument, a first step whose use shows only once the rest is there."""
        for number in self.numbers[:MOST_REPLACEMENTS] if isinstance(tree, Call) else ():
            changed = (
                call("add", number, 1),
                call("subtract", number, 1),
                call("negate", number),
                call("bit_not", number),
            )
            yield from (substituted(tree, {number: each}) for each in changed if self.setting.permits(each))


def _parts(tree: Tree) -> list[Call]:
    """The distinct operations in a tree, each after its operands."""
    return [node for node in dict.fromkeys(reversed(list(walk(tree)))) if isinstance(node, Call)]


def _outermost(part: Call) -> Call:
    """An operation with variables in place of all but its constants."""
    named = (each if isinstance(each, Constant) else Variable("part", each.type) for each in part.operands)
    return Call(part.operation, tuple(named), part.type)
