"""A batch of programs on the discrete machine, sixteen cases at a time, with the state that each run leaves."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tensor_computer.discrete import lanes
from tensor_computer.discrete.lane_machine import AREAS, FIRST_ARRAY_AREA, USUAL_DEPTH, LaneMachine, lane_machine
from tensor_computer.discrete.lanes import LANES, lane_array
from tensor_computer.learn.mcmc.chain import RECURSIVE_DEPTH
from tensor_computer.learn.mcmc.scoring import (
    BUDGET,
    FIRST_VARIABLE,
    TABLE_ROWS,
    VARIABLES,
    Cases,
    compile_cases,
    own_copy,
    run_block,
)
from tensor_computer.learn.problem import Problem
from tensor_computer.learn.suite import Outputs
from tensor_computer.statements.lowering import Output, Templates, lower, output_for, templates_of
from tensor_computer.statements.vocabulary import Row
from tensor_computer.tasks.task import Case
from train_harness.kernel import kernel

STEPS, FAULTS, HALTED, FIRST_CELL = range(VARIABLES, VARIABLES + 4)  # a run's figures, after one for each variable


class States(NamedTuple):
    """Where each run ended. All begin with the dimensions (programs, cases)."""

    variables: NDArray[np.int64]  # (..., VARIABLES)
    outputs: NDArray[np.int64]  # (..., 1 + cells): the result, then the arrays; 0 wherever a case has none
    steps: NDArray[np.int64]
    faults: NDArray[np.int64]
    halted: NDArray[np.bool_]  # within the case's budget

    def select(self, index: Any) -> "States":
        """Some of the runs."""
        return States(*(np.asarray(part)[index] for part in self))


class Goals(NamedTuple):
    """What the cases ask for. Each array has as many cells as it does in its longest case."""

    outputs: NDArray[np.int64]  # (cases, 1 + cells)
    present: NDArray[np.bool_]  # which of those a case has
    counted: NDArray[np.bool_]  # and which a program could get wrong
    arrays: list[slice]  # of the outputs
    budgets: NDArray[np.int64]  # (cases,)


class Runner:
    """Runs any programs of a problem on these cases."""

    def __init__(self, problem: Problem, cases: Sequence[Case]) -> None:
        self.vocabulary, self.templates = problem.vocabulary, templates_of(problem.vocabulary)
        self.cases = compile_cases(cases, problem.vocabulary, problem.mask, problem.task.step_budget)
        self._pristine = own_copy(self.cases).memory
        words, present, arrays = Outputs.of(cases)
        counted = present & ((np.arange(words.shape[1]) == 0) | problem.vocabulary.writes_arrays)
        self.goals = Goals(words, present, counted, arrays, np.array([*map(problem.task.step_budget, cases)]))
        area = self.cases.memory.shape[1] // AREAS
        lengths = [array.stop - array.start for array in arrays]
        cells = [(FIRST_ARRAY_AREA + array) * area + k for array, length in enumerate(lengths) for k in range(length)]
        self._cells = np.array(cells, np.int64)

    def run(self, rows: Sequence[Row] | Row, most_steps: int) -> States:
        """Rows of one length. A run is stopped at the first turn of a loop past `most_steps`, or past its budget."""
        rows, blocks = np.ascontiguousarray(rows), len(self.cases.blocks)
        output, ends = (
            output_for(self.vocabulary, rows.shape[1]),
            lane_array(len(rows), blocks, FIRST_CELL + len(self._cells)),
        )
        machine = lane_machine(len(output.code), RECURSIVE_DEPTH if self.vocabulary.needs_room else USUAL_DEPTH)
        _run(self.templates, rows, output, machine, self.cases, self._pristine, self._cells, most_steps, ends)
        figures = ends.transpose(0, 1, 3, 2).reshape(len(rows), blocks * LANES, -1)[:, : len(self.goals.budgets)]
        result = figures[..., self.cases.result - FIRST_VARIABLE, None] & self.cases.mask
        outputs = np.concatenate([result, figures[..., FIRST_CELL:]], -1) * self.goals.present
        steps = figures[..., STEPS]
        halted = (figures[..., HALTED] != 0) & (steps <= self.goals.budgets)
        return States(figures[..., :VARIABLES], outputs, steps, figures[..., FAULTS], halted)


@kernel
def _run(
    templates: Templates,
    rows: Row,
    output: Output,
    machine: LaneMachine,
    cases: Cases,
    pristine: NDArray[np.int64],
    cells: NDArray[np.int64],
    most_steps: int,
    ends: NDArray[np.int64],
) -> None:
    for number in range(len(rows)):
        stop = lower(templates, rows[number], rows.shape[1], output)
        for block in range(len(cases.blocks)):
            budget, end, memory = (
                lanes.load(cases.table, block * TABLE_ROWS + BUDGET),
                ends[number, block],
                cases.memory[block],
            )
            budget = lanes.where(lanes.exceed(budget, most_steps), most_steps, budget)
            steps, faults, finished, _ = run_block(machine, output.code, output.entry, stop, cases, block, budget)
            for variable in range(VARIABLES):
                lanes.store(end, variable, lanes.load(machine.registers, FIRST_VARIABLE + variable))
            lanes.store(end, STEPS, steps)
            lanes.store(end, FAULTS, faults)
            lanes.store(end, HALTED, lanes.where(finished, 1, 0))
            for cell in range(len(cells)):
                lanes.store(end, FIRST_CELL + cell, lanes.load(memory, cells[cell]))
                lanes.store(memory, cells[cell], lanes.load(pristine[block], cells[cell]))
