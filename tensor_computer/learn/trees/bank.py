"""A bank of expressions: the cheapest for each distinct vector of values on a sample of a goal's rows."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from tensor_computer.language.operations import COMMUTATIVE
from tensor_computer.language.tree import Comprehension, Constant, Fold, State, Tree, Variable, call, constant, walk
from tensor_computer.language.types import INT, Type
from tensor_computer.learn.odds.table import Odds, prior
from tensor_computer.learn.trees.compiled import enumeration, heap, interpreter, scans, store
from tensor_computer.learn.trees.compiled.codes import Op
from tensor_computer.learn.trees.compiled.heap import Words
from tensor_computer.learn.trees.context import Context, size_of
from tensor_computer.learn.trees.goal import Goal
from tensor_computer.learn.trees.grammar import MISSING, Rules, Sort, grammar
from tensor_computer.learn.trees.leaves import closed_leaves, loop_variables, routine_leaves, types_for

LEVELS = 64  # of cost, which is in whole bits
MOST_ENTRIES, MOST_VALUES, MOST_CELLS = 3_500_000, 40_000_000, 32_000_000
MOST_HITS = 12
BODY_VALUES = 40  # at least this many tell one loop body from another
SHORTEST_LIMIT, LONGEST_RANGE, LONGEST_LIMIT = 48, 300, 20_000  # on the sequences that a bank makes
KERNEL_WORK = 3  # the kernels count this many for one unit of `learn.method`
SETUP_WORK = 300_000


class Bank:
    """Holds what `effort` can enumerate. Entries are numbered, and `of_type` lists them from the cheapest."""

    def __init__(self, goal: Goal, sample: Sequence[int], effort: int, odds: Odds | None = None) -> None:
        self.context, self.sample, self._goal = goal.context, list(sample), goal
        self._columns = {leaf: self.sampled(self.context.column(leaf)) for leaf in self.context.leaves}
        self._wanted = self.sampled(goal.wanted)
        self._settings = math.ceil(BODY_VALUES / len(sample))
        self._trees: dict[int, Tree] = {}
        types, items = types_for(goal)
        setting, odds = self.context.setting, odds or prior(self.context.setting.bits is not None)
        leaves = list(closed_leaves(goal, self._columns, self._wanted, types, odds))
        leaves += routine_leaves(goal, sample, types, odds)
        for item in items:
            leaves += loop_variables(item, self._columns, len(sample), self._settings, setting.random)
        parts = Rules([rule for rule, _, _ in leaves]), grammar(types, items, setting.allowed)
        # Loop bodies come first, since a level's loops use them. The wanted type comes last, since it can use the rest.
        order = sorted(dict.fromkeys(sort for part in parts for sort in part.made), key=self._priority)
        self._sorts = {sort: number for number, sort in enumerate(order)}
        rules = np.concatenate([part.table(self._sorts, odds) for part in parts])
        usable = np.flatnonzero((rules != MISSING).all(axis=1))
        self._rules, self._leaves = [*parts[0].rules, *parts[1].rules], leaves
        self._order = usable[np.argsort(rules[usable, 1], kind="stable")]  # the kernels' rules, as places in `_rules`
        self.store, free = self._allocated(rules[self._order], effort * KERNEL_WORK)
        self._cursor = np.zeros(enumeration.CURSOR_FIELDS, np.int64)
        self._cursor[enumeration.FREE], self._cursor[enumeration.STORING] = free, 1
        self._steps = np.zeros((interpreter.MOST_STEPS, interpreter.STEP_FIELDS), np.int64)
        self._hits = np.zeros((MOST_HITS, store.ENTRY_FIELDS), np.int64)
        self._sought = self.keys(self.words(self._wanted), goal.type)
        self._seen, self._level_ends = 0, np.zeros(LEVELS, np.int64)
        setting.work += SETUP_WORK + 60 * sum(size_of(value) for column in self._columns.values() for value in column)

    @classmethod
    def filled(cls, context: Context, effort: int, last_level: float = LEVELS) -> Self:
        """A bank on all the rows of a context, grown with no goal."""
        bank = cls(Goal(context, INT, [None] * len(context)), range(len(context)), effort)
        bank.grow(effort, last_level)
        return bank

    @property
    def level(self) -> int:
        """Every expression that costs less than this has been tried."""
        return int(self._cursor[enumeration.LEVEL])

    @property
    def storing(self) -> bool:
        """Whether new expressions are still kept."""
        return bool(self._cursor[enumeration.STORING])

    def stop_storing(self) -> None:
        """From now on only check candidates against the goal, which is much faster."""
        self._cursor[enumeration.STORING] = 0

    def grow(self, work: int, last_level: float) -> Iterator[Tree]:
        """Enumerate for about so much work. Gives the new trees that have the wanted values on the sample."""
        cells, cursor, setting = self.store.cells, self._cursor, self.context.setting
        before, tried = int(cells[heap.WORK]), int(cursor[enumeration.TRIED])
        kind, last = self._sorts.get(Sort(self._goal.type), store.NONE), int(min(last_level, LEVELS - 1))
        until = before + work * KERNEL_WORK
        enumeration.enumerate_bank(self.store, cursor, self._steps, self._hits, kind, self._sought, last, until)
        setting.work += (int(cells[heap.WORK]) - before) // KERNEL_WORK + 1000
        setting.tried += int(cursor[enumeration.TRIED]) - tried
        closed = self.store.spans[[number for sort, number in self._sorts.items() if sort.item is None], :, 1]
        self._level_ends = np.maximum.accumulate(closed.max(axis=0))
        hits, self._seen = self._hits[self._seen : cursor[enumeration.HITS]], int(cursor[enumeration.HITS])
        return (self._built(hit.tolist(), f"{self.context.depth}_{MOST_ENTRIES}", {}) for hit in hits)

    def find(self, goal: Goal) -> list[Tree]:
        """The entry with the values that another goal on the same context wants, if there is one."""
        wanted = self.words(self.sampled(goal.wanted))
        entry = scans.find(self.store, self.number_of(goal.type), wanted)
        return [] if entry == store.NONE else [self.tree(entry)]

    def sampled(self, column: Sequence[Any]) -> list[Any]:
        """A column's values in the sampled rows."""
        return [column[row] for row in self.sample]

    def words(self, values: list[Any]) -> Words:
        """Values as the kernels hold them."""
        return heap.stored(self.store.cells, values)

    def keys(self, words: Words, kind: Type) -> Words:
        """Words that are equal for equal values."""
        return self.field(words, heap.HASH) if kind.is_sequence else words

    def field(self, sequences: Words, field: int) -> Words:
        """One field of each sequence's header, or `UNDEFINED`."""
        defined = sequences != heap.UNDEFINED
        return np.where(defined, self.store.cells[np.where(defined, sequences, 0) + field], heap.UNDEFINED)

    def number_of(self, kind: Type) -> int:
        """The number that kernels know a type by."""
        return self._sorts.get(Sort(kind), store.NONE)

    @cached_property
    def types(self) -> list[Type]:
        """The types that it holds."""
        return [sort.type for sort in self._sorts if sort.item is None]

    def of_type(self, kind: Type, most: int) -> Words:
        """The `most` cheapest entries of a type."""
        found, left = [np.zeros(0, np.int64)], most
        for first, end in self.store.spans[self.number_of(kind)].tolist() if kind in self.types else ():
            if end > first and left > 0:
                found.append(np.arange(first, min(end, first + left)))
                left -= end - first
        return np.concatenate(found)

    def cost(self, entries: Any) -> Any:
        """The cost of an entry, or of each of an array of them."""
        return np.searchsorted(self._level_ends, entries, side="right")

    def places(self, entries: Words) -> Words:
        """Where the entries' values begin."""
        return self.store.entries[entries, store.PLACE]

    def matrix(self, entries: Words) -> Words:
        """The entries' values: (entries, sampled rows)."""
        self.context.setting.work += len(entries) * len(self.sample)
        return np.lib.stride_tricks.sliding_window_view(self.store.values, len(self.sample))[self.places(entries)]

    def cheapest(self, kind: Type, most: int) -> list[Tree]:
        """Up to `most` of the cheapest trees of a type, but for those that are constant or undefined in the sample."""
        entries = self.of_type(kind, 2 * most + 64)
        keys = self.keys(self.matrix(entries), kind)
        return [
            self.tree(entry)
            for entry in entries[(keys != keys[:, :1]).any(axis=1) & (keys != heap.UNDEFINED).all(axis=1)][:most]
        ]

    def tree(self, entry: int) -> Tree:
        """An entry's expression."""
        if (entry := int(entry)) not in self._trees:
            self._trees[entry] = self._built(self.store.entries[entry].tolist(), f"{self.context.depth}_{entry}", {})
        return self._trees[entry]

    def _built(self, fields: list[int], suffix: str, bound: dict[str, Variable]) -> Tree:
        rule = self._rules[place := self._order[fields[store.RULE]]]
        if not rule.takes:
            return bound[rule.name] if (leaf := self._leaves[place][1]) is None else leaf
        if rule.takes[0].item is not None and rule.gives.item is None:
            kinds = {"item": rule.takes[0].item, "other": INT, "index": INT}
            bound = {f"loop_{name}": Variable(f"loop_{name}{suffix}", kind) for name, kind in kinds.items()}
        operands = [
            self.tree(entry) if sort.item is None else self._built(self.store.entries[entry].tolist(), suffix, bound)
            for sort, entry in zip(rule.takes, fields[store.FIRST :], strict=False)
        ]
        if rule.name in COMMUTATIVE and isinstance(operands[0], Constant):
            operands.reverse()
        return _loop(rule.name, operands, bound) if Op[rule.name.upper()] >= Op.MAP else call(rule.name, *operands)

    def _priority(self, sort: Sort) -> tuple[bool, bool]:
        return sort.item is None, sort.type == self._goal.type

    def _allocated(self, rules: Words, work: int) -> tuple[store.Store, int]:
        """The arrays, and where the free values begin. Pages that are never written cost nothing."""
        rows = len(self.sample)
        known = [value for column in (self._wanted, *self._columns.values()) for value in column]
        ranges = [value for value in known if isinstance(value, int) and value < LONGEST_RANGE]
        longest = max(SHORTEST_LIMIT, *(2 * size_of(value) + 8 for value in known), *(value + 2 for value in ranges))
        longest = min(longest, LONGEST_LIMIT)
        share = self.context.setting.memory / (1 if self._goal.margin else 2 + len(self._goal.steps))
        given = [values for _, _, values in self._leaves if values]
        needed = 6 * sum(size_of(value) + 2 for values in given for value in values) + 64 * (longest + 64)
        cells = heap.new_heap(
            min(work, int(share * MOST_CELLS)) + 2 * needed + 100_000, longest, self.context.setting.bits or 0
        )
        capacity = min(work // enumeration.STORED_WORK + 1000, int(share * MOST_ENTRIES))
        values = np.empty(min(capacity * rows * self._settings, int(share * MOST_VALUES)), np.int64)
        values[:rows], free = 0, rows
        leaves = np.zeros((len(rules), 2), np.int64)
        for at in np.flatnonzero(self._order < len(self._leaves)).tolist():
            _, leaf, column = self._leaves[self._order[at]]
            literal = isinstance(leaf, Constant)
            values[free : free + len(column)] = heap.stored(cells, column[:1] if literal else column)
            leaves[at], free = (free, literal), free + len(column)
        entries = np.empty((capacity, store.ENTRY_FIELDS), np.int64)
        table = np.zeros(2 << capacity.bit_length(), np.int32)
        spans = np.zeros((len(self._sorts), LEVELS, 2), np.int64)
        types = np.array([[sort.type.is_sequence, sort.item is not None] for sort in self._sorts], np.int64)
        arrays = cells, values, entries, table, spans, rules, leaves, types
        return store.Store(*arrays, rows, self._settings), free


def _loop(name: str, operands: list[Tree], bound: dict[str, Variable]) -> Tree:
    (body, source, *rest), (item, other, index) = operands, bound.values()
    if name == "scan":
        body = call("if", call("equal", index, 0), item, body)
    read = set(walk(body))
    position = index if index in read else None
    match name:
        case "filter":
            return Comprehension((item,), (source,), item, body, position)
        case "zip":
            return Comprehension((item, other), (source, *rest), body, None, position)
        case "fold":
            return Fold((item,), (source,), (State(other, rest[0], body),), other, position)
    return Comprehension(
        (item,), (source,), body, None, position, (State(other, constant(0), body),) if other in read else ()
    )
