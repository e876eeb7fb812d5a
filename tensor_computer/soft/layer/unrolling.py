"""Every run of a program on uncertain words, as a decision diagram.

A word's value is chosen when it is first read. A level of the diagram takes each state from one choice to the next, and
then merges the states that have the same future. For that a state drops its dead registers, and the chosen words that
no later level reads. So the sum of n digits takes about 45 n² edges, where a table would have 10ⁿ rows.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import NamedTuple, TypeAlias

import numpy as np

from tensor_computer.isa import dataflow
from tensor_computer.isa.memory_map import Layout
from tensor_computer.isa.opcodes import IMMEDIATE, JUMPS, REGISTERS, SP, Instruction, Op
from tensor_computer.isa.program import Program
from tensor_computer.isa.semantics import CLEAR_CARRY, CLEAR_EXACT
from tensor_computer.native.flow import FLAGS, RESULT, reads, writes
from tensor_computer.soft.layer.execution import Choices, DivergenceError, Executor, FaultError, UndecidedError
from tensor_computer.soft.layer.groups import CARRY, CASE, EXACT, Group, Word, Words, for_each, joined
from train_harness.errors import UserError

MAX_EDGES = 1 << 23

Waiting: TypeAlias = tuple[
    int, Group
]  # a location whose value must be chosen, and the states that are about to read it


class Level(NamedTuple):
    """Where the edges from the level before lead. The nodes are those that wait, those that halted, and one more.

    The last node takes the runs that fault or go on too long. A waiting node has an edge for each value that its
    location may hold, and a block's edges are numbered by value and then by node.
    """

    targets: Words  # (edges,)
    waiting: list[tuple[int, int]]  # for each block of nodes: the location that it must choose, and its size
    halted: int


class Runs(NamedTuple):
    """The first level has an edge for each case."""

    levels: list[Level]
    cases: Words  # (halted nodes,): the case that each came from
    outputs: Words  # (outputs, halted nodes)
    unfinished: bool  # whether any run went on too long


def unroll(
    program: Program,
    layout: Layout,
    start: Mapping[int, Word],
    choices: Choices,
    outputs: Sequence[int],
    max_turns: int,
) -> Runs:
    """Run from the words in `start`, where arrays give one case each entry, and read the locations in `outputs`.

    A run is given up after `max_turns` backward jumps with no choice between them.
    """
    cases = max((len(word) for word in start.values() if isinstance(word, np.ndarray)), default=1)
    words: dict[int, Word] = dict.fromkeys(range(REGISTERS), 0)
    words |= {SP: layout.stack.start, EXACT: CLEAR_EXACT, CARRY: CLEAR_CARRY, CASE: np.arange(cases), **start}
    unroller = _Unroller(Executor(program, layout, choices), outputs, max_turns)
    while True:  # a pass that drops a word too soon notes so for the next
        runs = unroller.unrolled(Group(0, np.arange(cases), dict(words), frozenset(choices)))
        if runs is not None:
            return runs


class _Unroller:
    def __init__(self, executor: Executor, outputs: Sequence[int], max_turns: int) -> None:
        self.executor, self.outputs, self.max_turns = executor, outputs, max_turns
        self.following = _control_flow(executor.code)
        self.live = _live_registers(executor.code, self.following)
        ways_in = Counter(target for targets in self.following.values() for target in targets)
        self.joins = {pc for pc, ways in ways_in.items() if ways > 1} | {len(executor.code)}
        self.last_read: dict[int, int] = {}  # the last level known to read each uncertain word of memory
        self.unfinished = False

    def unrolled(self, first: Group) -> Runs | None:
        groups, edges, total = [first], len(first), 0
        levels, ends, dropped = list[Level](), [np.zeros((1 + len(self.outputs), 0), np.int64)], set[int]()
        exact, self.unfinished, choices = True, False, self.executor.choices
        while groups:
            self.executor.read_choices.clear()
            waiting, halted = self._advance(groups)
            exact = exact and dropped.isdisjoint(self.executor.read_choices)
            self._note(self.executor.read_choices, len(levels))
            self._note((location for location, _ in waiting if location >= REGISTERS), len(levels) + 1)
            dropped |= {location for location, level in self.last_read.items() if level <= len(levels)}

            by_location = defaultdict(list)
            for location, group in waiting:
                by_location[location].append(self._trimmed(group, dropped))
            blocks = [(at, group) for at, alike in by_location.items() for group in self._gathered(alike)]
            targets, nodes = _numbered([*(group for _, group in blocks), *self._gathered(halted)], edges)
            waiting, halted = [(at, group) for (at, _), group in zip(blocks, nodes, strict=False)], nodes[len(blocks) :]
            levels.append(Level(targets, [(at, len(group)) for at, group in waiting], sum(map(len, halted))))
            ends += (np.stack([for_each(end.words[at], end) for at in (CASE, *self.outputs)]) for end in halted)

            edges = sum(len(group) * len(choices[at]) for at, group in waiting)
            if (total := total + edges) > MAX_EDGES:
                raise UserError(
                    f"The program's runs take more than the limit of {MAX_EDGES:,} edges to tell apart. "
                    "Give it fewer values, shorter arrays, fewer holes or fewer operations."
                )
            groups = _chosen(waiting, choices)
        cases, *outputs = np.hstack(ends)
        return Runs(levels, cases, np.stack(outputs), self.unfinished) if exact else None

    def _note(self, locations: Iterable[int], level: int) -> None:
        for location in locations:
            self.last_read[location] = max(level, self.last_read.get(location, 0))

    def _advance(self, groups: list[Group]) -> tuple[list[Waiting], list[Group]]:
        """Run on to the next choice, or to the end. The group furthest behind goes first, to join the others."""
        waiting, halted = list[Waiting](), list[Group]()
        for _ in range(self.max_turns + 1):
            ahead, behind = defaultdict[int, list[Group]](list), list[Group]()
            while groups or ahead:
                groups = groups or self._gathered(ahead.pop(min(ahead)))
                group = groups.pop()
                try:
                    if group.pc == len(self.executor.code):
                        words = {at: self.executor.read(group, at) for at in (CASE, *self.outputs)}
                        halted.append(Group(group.pc, group.edges, words, frozenset()))
                    elif self._run_block(group):
                        behind.append(self._trimmed(group))
                    else:
                        ahead[group.pc].append(self._trimmed(group))
                except DivergenceError as divergence:
                    groups += group.split(divergence.word)
                except UndecidedError as undecided:
                    waiting.append((undecided.location, group))
                except FaultError:
                    pass
            if not (groups := self._gathered(behind)):
                return waiting, halted
        self.unfinished = True
        return waiting, halted

    def _run_block(self, group: Group) -> bool:
        """Run until paths join or the program jumps back, and say whether it did that."""
        while True:
            pc = group.pc
            self.executor.step(group)
            if self.executor.code[pc].op == Op.RET and group.pc not in self.following[pc]:
                raise UserError(f"The RET at {pc} goes to {group.pc}, which follows no CALL. Use JMP for that.")
            if group.pc <= pc or group.pc in self.joins:
                return group.pc <= pc

    def _trimmed(self, group: Group, dropped: Set[int] = frozenset()) -> Group:
        """The group without what its future cannot depend on."""
        live = self.live[group.pc]
        dead = [register for register in range(REGISTERS) if not live >> register & 1]
        group.words.update(dict.fromkeys(dead if live & FLAGS else [*dead, EXACT, CARRY], 0))
        for location in dropped & group.words.keys():
            del group.words[location]
        group.undecided = group.undecided.difference(dropped, dead)
        return group

    def _gathered(self, groups: Iterable[Group]) -> list[Group]:
        alike = defaultdict(list)
        for group in groups:
            alike[group.pc, group.undecided].append(group)
        return [joined(each, self.executor.loaded) for each in alike.values()]


def _numbered(groups: Sequence[Group], edges: int) -> tuple[Words, list[Group]]:
    """The node that each edge leads to, and each group's distinct states, which are those nodes in order."""
    targets, nodes, count = np.full(edges, -1), [], 0
    for group in groups:
        distinct, positions = group.distinct()
        targets[group.edges] = count + positions
        nodes.append(distinct)
        count += len(distinct)
    return np.where(targets < 0, count, targets), nodes


def _chosen(waiting: Iterable[Waiting], choices: Choices) -> list[Group]:
    """Each group with each value of the location that it waits for."""
    groups, edge = [], 0
    for location, group in waiting:
        undecided = group.undecided - {location}
        for value in choices[location]:
            edges = np.arange(edge, edge := edge + len(group))
            groups.append(Group(group.pc, edges, group.words | {location: value}, undecided))
    return groups


def _control_flow(code: Sequence[Instruction]) -> dict[int, list[int]]:
    """Where each instruction may lead. The end, at the length of the code, leads nowhere."""
    end, returns = len(code), [pc + 1 for pc, line in enumerate(code) if line.op == Op.CALL]

    def following(pc: int, line: Instruction) -> list[int]:
        if line.op == Op.RET:
            return returns
        if line.op not in (*JUMPS, Op.CALL):
            return [end if line.op == Op.HALT else pc + 1]
        targets = [line.imm] if line.a == IMMEDIATE else range(end + 1)
        return [at for at in targets if 0 <= at <= end] + ([] if line.op in (Op.JMP, Op.CALL) else [pc + 1])

    return {pc: following(pc, line) for pc, line in enumerate(code)} | {end: []}


def _live_registers(code: Sequence[Instruction], following: Mapping[int, Sequence[int]]) -> list[int]:
    """Before each instruction, and at the end, the mask of the registers that may be read before they are written."""

    def before(pc: int, after: int) -> int:
        return RESULT if pc == len(code) else after & ~writes(code[pc]) | reads(code[pc])

    return [before(pc, after) for pc, after in dataflow.backward(following, before, 0).items()]
