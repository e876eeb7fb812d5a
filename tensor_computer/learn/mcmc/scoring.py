"""The evaluator: a candidate's shaped loss on the training cases, sixteen cases at a time."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tensor_computer.discrete import lanes
from tensor_computer.discrete.lane_machine import (
    AREAS,
    FIRST_ARRAY_AREA,
    SCRATCH_AREA,
    STACK_AREA,
    UNMAPPED,
    LaneMachine,
    area_start,
    run_lanes,
)
from tensor_computer.discrete.lanes import LANES, lane_array
from tensor_computer.isa.calling import CALLEE_SAVED
from tensor_computer.isa.opcodes import SP
from tensor_computer.isa.semantics import MASK, WORD_BYTES
from tensor_computer.learn.mcmc.chain_state import ChainState
from tensor_computer.statements.vocabulary import VARIABLE, Vocabulary
from tensor_computer.tasks.task import Case
from train_harness.kernel import inlined

FIRST_VARIABLE, VARIABLES = CALLEE_SAVED.start, len(CALLEE_SAVED)
STACK_WORDS = 64
ROOMY_WORDS = 256  # of the stack and of scratch, for a routine that recurs or has scratch
CASE_WEIGHT = 64  # an average case's weight, which its outputs share
CHANGED_CELL_WEIGHT = 3  # against 1 for a cell that stays, or doing nothing would score well
PROVEN_BUDGET_FACTOR = 32  # more steps for a candidate that has been right on every case so far
MOST_FAULTS = 4
COUNTABLE = 4096

# A block's rows in `Cases.table`, after one for each variable.
RESULT, RESULT_WEIGHT, CASE_WEIGHTS, BUDGET, SCALE, MAGNITUDE, TABLE_ROWS = range(VARIABLES, VARIABLES + 7)

BLOCK = np.dtype([(name, "i8") for name in ("lanes", "first_cell", "last_cell")], align=True)
TALLY = np.dtype([(name, "i8") for name in ("loss", "passed", "steps", "executed")], align=True)


class Rewards(NamedTuple):
    """The shaped rewards, as costs for one case. A wrong output costs `miss`, and more the further off it is."""

    miss: int = 64  # partial correctness: charged for each wrong output, by its weight
    distance: int = 8  # for each doubling of the arithmetic difference
    bits: int = 0  # for each wrong bit
    trend: int = 0  # for each doubling of what is left after the best scaling and offset of the results
    fault: int = 8  # memory safety: for each bad access or division by zero
    endless: int = 16  # for running out of steps


WRONG_CASE = CASE_WEIGHT * Rewards().miss  # the unit of temperatures


class Cases(NamedTuple):
    """Training cases in blocks of one to a lane. A chain has its own, since a run writes to `memory`."""

    blocks: NDArray[Any]  # BLOCK records
    table: NDArray[np.int64]  # (blocks * TABLE_ROWS, LANES)
    memory: NDArray[np.int64]  # (blocks, rows, LANES)
    cell_rows: NDArray[np.int64]  # for each array cell that is scored, its row in its block's memory
    cells: NDArray[np.int64]  # (3 * cells, LANES): before, after, weight
    result: int  # the register returned
    mask: int
    scratch: int  # the words of it that are mapped


def compile_cases(
    cases: Sequence[Case],
    vocabulary: Vocabulary,
    mask: int | None,
    step_budget: Callable[[Case], int],
    size: Callable[[Case], int] = attrgetter("size"),
) -> Cases:
    """Lay cases out for `score`, in their order."""
    groups = [cases[first : first + LANES] for first in range(0, len(cases), LANES)]
    least = ROOMY_WORDS if vocabulary.needs_room else STACK_WORDS
    rows = 1 << (max(least, *(len(array) for case in cases for array in case.inputs), 0) - 1).bit_length()
    table, memory = lane_array(len(groups), TABLE_ROWS), lane_array(len(groups), AREAS * rows, fill=UNMAPPED)
    memory[:, STACK_AREA * rows : (STACK_AREA + 1) * rows] = 0
    scratch = min(rows, max(vocabulary.scratch, vocabulary.linked.scratch // WORD_BYTES))
    wanted, weights = memory.copy(), np.zeros_like(memory)
    for number, (case, weight) in enumerate(zip(cases, _case_weights(cases), strict=True)):
        block, lane = divmod(number, LANES)
        words, changed = [], [np.not_equal(*pair) for pair in zip(case.inputs, case.arrays, strict=True)]
        areas = iter(range(len(case.arrays)))
        shares = [1 + (CHANGED_CELL_WEIGHT - 1) * cells for cells in changed] if vocabulary.writes_arrays else []
        cell_total = sum(int(share.sum()) for share in shares)
        half = weight // 2 if cell_total and case.result is not None else weight
        for argument in case.arguments:
            if isinstance(argument, int):
                words.append(argument)
                continue
            array = next(areas)
            place = (
                block,
                slice((FIRST_ARRAY_AREA + array) * rows, (FIRST_ARRAY_AREA + array) * rows + len(argument)),
                lane,
            )
            words += area_start(FIRST_ARRAY_AREA + array), len(argument)
            memory[place], wanted[place] = argument, case.arrays[array]
            weights[place] = -(-half * shares[array] // cell_total) if cell_total else 0
        table[block, : len(words), lane] = words
        result = (case.result or 0, half * (case.result is not None))
        table[block, RESULT:, lane] = *result, weight, step_budget(case), max(4, size(case) + 2), _magnitude(case)
    scored_blocks, cell_rows = np.nonzero(weights.any(axis=2))
    cells = lane_array(len(cell_rows), 3)
    cells[:] = np.stack([part[scored_blocks, cell_rows] for part in (memory, wanted, weights)], axis=1)
    bounds = np.searchsorted(scored_blocks, np.arange(len(groups) + 1))
    blocks = [((1 << len(group)) - 1, bounds[k], bounds[k + 1]) for k, group in enumerate(groups)]
    parts = table.reshape(-1, LANES), memory, np.ascontiguousarray(cell_rows), cells.reshape(-1, LANES)
    return Cases(np.array(blocks, BLOCK), *parts, vocabulary.result - VARIABLE, mask or -1, scratch)


def own_copy(cases: Cases) -> Cases:
    """The same cases, for another chain."""
    memory = lane_array(*cases.memory.shape[:2])
    memory[:] = cases.memory
    return cases._replace(memory=memory)


def _magnitude(case: Case) -> int:
    """The largest argument that a loop might count up to."""
    return max((abs(a) for a in case.arguments if isinstance(a, int) and abs(a) <= COUNTABLE), default=0)


def _case_weights(cases: Sequence[Case]) -> list[int]:
    """Weights that favour rare results, so that always giving the usual one scores badly."""
    counts = Counter(case.result for case in cases)
    rarity = np.array([counts[case.result] ** -0.5 for case in cases])
    return [max(2, round(weight)) for weight in CASE_WEIGHT * rarity / rarity.mean()]


@inlined
def output_loss(got: Any, wanted: Any, rewards: Rewards) -> Any:
    """Each lane's cost for one output."""
    wrong = lanes.differ(got, wanted)
    distance = (lanes.log_magnitude(lanes.where(wrong, got - wanted, 1)) * rewards.distance) >> 3
    return lanes.where(wrong, distance + lanes.popcount((got ^ wanted) & MASK) * rewards.bits + rewards.miss, 0)


@inlined
def trend_loss(got: Any, wanted: Any, scored: int) -> float:
    """In bits, the scatter of the wanted results about their line of best fit to those got."""
    count = lanes.total(lanes.where(scored, 1, 0))
    x, y = lanes.where(scored, got - lanes.first(got, scored), 0), lanes.where(scored, wanted, 0)
    sum_x, sum_y = float(lanes.total(x)), float(lanes.total(y))
    spread, together = lanes.dot(x, x) - sum_x * sum_x / count, lanes.dot(x, y) - sum_x * sum_y / count
    left = lanes.dot(y, y) - sum_y * sum_y / count - together * together / (spread + 1e-9)
    return count * math.log2(1 + 16 * max(0.0, left) / count) / 2


@inlined
def run_block(
    machine: LaneMachine, code: Any, entry: int, stop: int, cases: Cases, block: int, budget: Any
) -> tuple[Any, Any, int, int]:
    """Run a block's cases from their arguments, with clear scratch memory. Returns what `run_lanes` does."""
    memory = cases.memory[block]
    for variable in range(VARIABLES):
        lanes.store(
            machine.registers, FIRST_VARIABLE + variable, lanes.load(cases.table, block * TABLE_ROWS + variable)
        )
    lanes.store(machine.registers, SP, area_start(STACK_AREA))
    for row in range(cases.scratch):
        lanes.store(memory, SCRATCH_AREA * (len(memory) // AREAS) + row, 0)
    return run_lanes(machine, code, entry, stop, memory, cases.blocks[block].lanes, budget)


@inlined
def score_block(
    machine: LaneMachine,
    code: Any,
    entry: int,
    stop: int,
    cases: Cases,
    block: int,
    rewards: Rewards,
    state: ChainState,
    tally: Any,
) -> None:
    """Run one block, and add to the tally. A case gets `cap` steps for each unit of size, `reach` of magnitude."""
    table, memory, first_row = cases.table, cases.memory[block], block * TABLE_ROWS
    allowed = lanes.load(table, first_row + BUDGET)
    budget = lanes.load(table, first_row + SCALE) * state.cap + lanes.load(table, first_row + MAGNITUDE) * state.reach
    budget *= PROVEN_BUDGET_FACTOR if block and not tally.loss else 1
    budget = lanes.where(lanes.exceed(budget, allowed), allowed, budget)
    present = cases.blocks[block].lanes
    steps, faults, finished, executed = run_block(machine, code, entry, stop, cases, block, budget)
    late = present & (~finished | lanes.exceed(steps, allowed))
    faults = lanes.where(lanes.exceed(faults, MOST_FAULTS), MOST_FAULTS, faults)
    loss = (faults * rewards.fault + lanes.where(late, rewards.endless, 0)) * lanes.load(
        table, first_row + CASE_WEIGHTS
    )
    got, wanted = lanes.load(machine.registers, cases.result) & cases.mask, lanes.load(table, first_row + RESULT)
    cost = output_loss(got, wanted, rewards)
    weights = lanes.load(table, first_row + RESULT_WEIGHT)
    loss += cost * weights
    scored = lanes.differ(weights, 0)
    if rewards.trend and scored & lanes.differ(got, wanted):
        tally.loss += int(CASE_WEIGHT * rewards.trend * trend_loss(got, wanted, scored))
    for cell in range(cases.blocks[block].first_cell, cases.blocks[block].last_cell):
        row = cases.cell_rows[cell]
        cost = output_loss(lanes.load(memory, row), lanes.load(cases.cells, 3 * cell + 1), rewards)
        loss += cost * lanes.load(cases.cells, 3 * cell + 2)
        lanes.store(memory, row, lanes.load(cases.cells, 3 * cell))
    tally.loss += lanes.total(loss)
    tally.passed += lanes.total(lanes.where(present & ~lanes.differ(loss, 0), 1, 0))
    tally.steps += lanes.total(steps)
    tally.executed += executed
