"""Every short step of a loop that counts up to an argument or takes its digits, from every simple start.

A step reads the state, the state before that, the round's counter or digit, arguments and constants. Such a loop is
wrong everywhere until it is right, so a chain finds it only by luck. Each is tried on sixteen cases at once.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tensor_computer.discrete import lanes
from tensor_computer.discrete.lanes import LANES, lane_array
from tensor_computer.discrete.words import semantics
from tensor_computer.isa.opcodes import Op
from tensor_computer.learn.enumeration.evaluation import Words
from tensor_computer.learn.enumeration.problem import Effort, Problem
from tensor_computer.statements.vocabulary import Row
from train_harness.kernel import inlined, kernel

# Registers. The start values and the other leaves follow these.
STATE, PREVIOUS, ITEM, FIRST, SECOND, NEXT, ZERO, ONE = range(8)
ARITHMETIC, BITWISE = (Op.ADD, Op.SUB, Op.MUL, Op.DIV, Op.REM), (Op.XOR, Op.AND, Op.OR)
COMMUTATIVE = (Op.ADD, Op.MUL, *BITWISE)
BASES = (10, 2, 8, 16, 3, 4, 5, 6, 7, 9)
# The operations in a step, which ones, the usual constants that it may hold, and the bases tried.
PASSES = (
    (1, ARITHMETIC + BITWISE, range(2, 17), BASES),
    (2, ARITHMETIC, (2, 3, 10), BASES),
    (2, ARITHMETIC + BITWISE, (*range(2, 13), 16, 100), BASES[:2]),
    (3, ARITHMETIC, (2, 3, 10), BASES[:2]),
    (3, ARITHMETIC, (2, 3, 4, 5, 7), ()),
)
SUGGESTED_CONSTANTS, MOST_ROUNDS, DISTINCT_RESULTS, STEPS_PER_CALL = 2, 64, 4, 20_000
HEAD_START = 3_000_000  # work that formulas get first, so that no loop stands in for a product


class LoopRange(NamedTuple):
    """A loop over an argument: through its digits, or for base 1 by counting from `first`."""

    variable: int
    base: int
    first: int = 0


class Trial(NamedTuple):
    """Sixteen cases, ready for any step."""

    registers: Words  # (registers, LANES)
    items: Words  # (rounds, LANES)
    active: Words  # for each round, the lanes that are still in the loop
    target: Words  # (1, LANES)
    mask: int
    starts: int  # how many registers, from ZERO on, a state may start as


@inlined
def _execute(registers: Words, line: Words, target: int) -> None:
    a, b = lanes.load(registers, line[1]), lanes.load(registers, line[2])
    if semantics.divides(line[0]):
        b = lanes.where(lanes.differ(b, 0), b, 1)
    lanes.store(registers, target, semantics.execute(line[0], a, b, a, a)[0])


@inlined
def _run(trial: Trial, head: Words, tail: Words, start: int, before: int) -> int:
    """Which of STATE and PREVIOUS ends as the target in every lane, or -1."""
    registers = trial.registers
    state, previous = lanes.load(registers, start), lanes.load(registers, before)
    for turn in range(len(trial.active)):
        lanes.store(registers, STATE, state)
        lanes.store(registers, PREVIOUS, previous)
        lanes.store(registers, ITEM, lanes.load(trial.items, turn))
        for line in range(len(head) + 1):
            _execute(registers, head[line] if line < len(head) else tail, FIRST + line if line < len(head) else NEXT)
        previous = lanes.where(trial.active[turn], state, previous)
        state = lanes.where(trial.active[turn], lanes.load(registers, NEXT), state)
    if not lanes.differ(state & trial.mask, lanes.load(trial.target, 0)):
        return STATE
    return -1 if lanes.differ(previous & trial.mask, lanes.load(trial.target, 0)) else PREVIOUS


@kernel
def _sweep(trial: Trial, heads: Words, tails: Words, needed: int, found: Words) -> tuple[int, int]:
    """Try each head with each tail, if they read a state and the registers `needed`. Returns the runs and the finds."""
    runs = finds = 0
    for head in range(len(heads)):
        head_reads = 0
        for line in heads[head]:
            head_reads |= 1 << line[1] | 1 << line[2]
        for tail in range(len(tails)):
            reads = head_reads | 1 << tails[tail, 1] | 1 << tails[tail, 2]
            if reads & needed != needed or not reads & (1 << STATE | 1 << PREVIOUS):
                continue
            for start in range(ZERO, ZERO + trial.starts):
                for before in range(ZERO, ZERO + (trial.starts if reads & 1 << PREVIOUS else 1)):
                    returned, runs = _run(trial, heads[head], tails[tail], start, before), runs + 1
                    if returned >= 0 and finds < len(found):
                        for at, value in enumerate((head, tail, start, before, returned)):
                            found[finds, at] = value
                        finds += 1
    return runs, finds


def iterations(problem: Problem) -> Iterator[Row | Effort]:
    """Rows that are right on sixteen cases, the shortest steps first."""
    if problem.arrays:
        return
    yield Effort(0, delay=HEAD_START)
    variables, kinds = [leaf.variable for leaf in problem.leaves], problem.vocabulary.kinds  # type: ignore[union-attr]
    suggested = [constant for constant in problem.vocabulary.constants if constant > 2][:SUGGESTED_CONSTANTS]
    for size, operations, usual, bases in PASSES:
        loop_ranges = [LoopRange(variable, 1, first) for variable in variables for first in (0, 1) if "for_up" in kinds]
        if {"while_unequal", "DIV", "REM"} <= {*kinds}:
            loop_ranges += [LoopRange(variable, base) for base in bases for variable in variables]
        for loop_range in loop_ranges:
            arguments = [variable for variable in variables if loop_range.base == 1 or variable != loop_range.variable]
            base = [loop_range.base] if loop_range.base > 1 else []
            leaves = [0, 1, *arguments, *dict.fromkeys((*usual, *suggested, *base))]
            if (trial := _trial(problem, loop_range, leaves, len(arguments))) is not None:
                yield from _rows(
                    problem, loop_range, leaves, trial, _steps(size, problem.allowed(operations), len(leaves))
                )


def _trial(problem: Problem, loop_range: LoopRange, leaves: list[int], arguments: int) -> Trial | None:
    """The cases that take the fewest rounds, but at least two, and have different results."""
    columns = {leaf.variable: column for leaf, column in problem.leaves.items()}  # type: ignore[union-attr]
    words, turns = columns[loop_range.variable], np.arange(MOST_ROUNDS + 1)[:, None]
    if loop_range.base == 1:
        items, active = turns + loop_range.first + 0 * words, turns < words
    else:
        rests = np.fix(words / float(loop_range.base) ** turns).astype(np.int64)
        items, active = np.fmod(rests, loop_range.base), rests != 0
    counts = active.sum(axis=0)
    usable = [case for case in np.argsort(counts, kind="stable") if 2 <= counts[case] <= MOST_ROUNDS]
    distinct = np.sort(np.unique(problem.target[usable], return_index=True)[1])
    if len(distinct) < DISTINCT_RESULTS:
        return None
    chosen = np.resize([*dict.fromkeys([*np.array(usable)[distinct[: LANES // 2]], *usable])], LANES)
    rounds = counts[chosen].max()
    registers, table, target = lane_array(ZERO + len(leaves)), lane_array(rounds), lane_array(1)
    for register, leaf in enumerate(leaves, ZERO):
        registers[register] = columns[leaf][chosen] if leaf in columns else leaf
    table[:], target[0] = items[:rounds, chosen], problem.target[chosen]
    return Trial(
        registers, table, active[:rounds, chosen] @ (1 << np.arange(LANES)), target, problem.mask, 2 + arguments
    )


def _steps(size: int, operations: Sequence[Op], leaves: int) -> list[tuple[Words, Words]]:
    """Sets of steps, as heads (heads, size - 1, 3) and last lines (tails, 3). A line is an op and two registers."""
    inputs = [STATE, PREVIOUS, ITEM, *range(ONE, ZERO + leaves)]

    def lines(pairs: Any) -> Words:
        offered = {(op, *order) for op in operations for pair in pairs for order in (pair, pair[::-1])}
        useful = [(op, a, b) for op, a, b in offered if (a <= b if op in COMMUTATIVE else a != b)]
        idle = {
            (op, *pair)
            for op in (Op.MUL, Op.DIV, Op.REM)
            for r in range(ZERO + leaves)
            for pair in ((r, ONE), (ONE, r))
        }
        return np.array(sorted({*useful} - idle), np.int64).reshape(-1, 3)

    first = lines([*product(inputs, inputs)])
    second = lines([(FIRST, other) for other in (FIRST, *inputs)])
    if size < 3:
        return [(np.zeros((1, 0, 3), np.int64), first) if size == 1 else (first[:, None], second)]
    chains = np.stack([first.repeat(len(second), axis=0), np.tile(second, (len(first), 1))], axis=1)
    forks = first[np.array([*combinations(range(len(first)), 2)], np.int64).reshape(-1, 2)]
    return [(chains, lines([(SECOND, other) for other in (FIRST, *inputs)])), (forks, lines([(FIRST, SECOND)]))]


def _rows(
    problem: Problem, loop_range: LoopRange, leaves: list[int], trial: Trial, steps: list[tuple[Words, Words]]
) -> Iterator[Row | Effort]:
    found: NDArray[np.int64] = np.zeros((4, 5), np.int64)
    needed = (loop_range.first or loop_range.base > 1) << ITEM  # a step that ignores its counter has been tried from 0
    for heads, tails in steps:
        count = STEPS_PER_CALL // max(1, len(tails)) + 1
        for some in (np.ascontiguousarray(heads[at : at + count]) for at in range(0, len(heads), count)):
            runs, finds = _sweep(trial, some, tails, needed, found)
            yield Effort(runs * len(trial.active) * (1 + some.shape[1]) * 3 // 4, runs)
            for head, tail, *ends in found[:finds].tolist():
                if (
                    row := _row(problem, loop_range, leaves, [*some[head].tolist(), tails[tail].tolist()], *ends)
                ) is not None:
                    yield row


def _row(
    problem: Problem,
    loop_range: LoopRange,
    leaves: list[int],
    step: list[list[int]],
    start: int,
    before: int,
    returned: int,
) -> Row | None:
    """The loop as statements, unless it needs more variables than there are."""
    vocabulary, reads = problem.vocabulary, {register for _, *operands in step for register in operands}
    remembers = PREVIOUS in reads or returned == PREVIOUS
    remembered = [PREVIOUS, FIRST] if remembers else []
    wanted = dict.fromkeys([returned, STATE, ITEM, *remembered, *(FIRST, SECOND)[: len(step) - 1]])
    if len(wanted) > len(vocabulary.locals):
        return None
    names = dict(zip(wanted, vocabulary.locals, strict=False)) | dict(enumerate(leaves, ZERO))
    targets = [*(FIRST, SECOND)[: len(step) - 1], FIRST if remembers else STATE]
    body: list[Any] = [(Op(op).name, names[d], names[a], names[b]) for d, (op, a, b) in zip(targets, step, strict=True)]
    starts = [("MOV", names[STATE], names[start])]
    if remembers:
        starts.append(("MOV", names[PREVIOUS], names[before]))
        body += ("MOV", names[PREVIOUS], names[STATE]), ("MOV", names[STATE], names[FIRST])
    variable, base, first = loop_range
    if base == 1:
        return vocabulary.row(
            *starts, ("for_through" if first else "for_up", names[ITEM], first, variable), *body, ("end",)
        )
    digit = ("while_unequal", variable, 0), ("REM", names[ITEM], variable, base), ("DIV", variable, variable, base)
    return vocabulary.row(*starts, *digit, *body, ("end",))
