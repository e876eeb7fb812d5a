"""The search before any tuning: compiled Metropolis over a row of twelve slots, scored one case at a time.

It has the learner's statements, constants, shaped loss and counterexamples, and drops a candidate as soon as it
cannot be accepted. It has no lanes, pruning, memory of candidates, informed proposals or enumeration.
"""

import math
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tensor_computer.discrete.interpreter import Core, Stop, loop
from tensor_computer.discrete.machine import load
from tensor_computer.isa.memory_map import SEGMENT, lay_out
from tensor_computer.isa.opcodes import Op
from tensor_computer.isa.semantics import WORD_BYTES
from tensor_computer.learn.mcmc.drawing import below
from tensor_computer.learn.mcmc.prior import PRIOR
from tensor_computer.learn.problem import Problem
from tensor_computer.statements.lowering import Output, Templates, lower, output_for, templates_of
from tensor_computer.statements.vocabulary import EMPTY, FIELDS, KIND, TARGET, VARIABLE, Row
from tensor_computer.tasks.task import Case
from train_harness.kernel import inlined, kernel

SLOTS, CASES, RESTART_AFTER = 12, 20, 400_000
TEMPERATURES, STEP_CAPS = (0.1, 0.3, 1.0), (40, 64, 256)
FIRST_VARIABLE, NO_RESULT = 4, 1 << 40


class Choices(NamedTuple):
    """What each field may hold. Kinds are listed so that every family is as likely."""

    kinds: NDArray[np.int64]
    targets: NDArray[np.int64]
    operands: NDArray[np.int64]


class Cases(NamedTuple):
    """Cases with at most one array, which lies at `address`."""

    registers: NDArray[np.int64]  # (cases, 8)
    lengths: NDArray[np.int64]
    before: NDArray[np.int64]  # (cases, longest)
    after: NDArray[np.int64]
    results: NDArray[np.int64]
    address: int
    result: int  # the register returned
    mask: int


@inlined
def miss(got: int, wanted: int) -> float:
    """The cost of one output."""
    return 0.0 if got == wanted else 1 + math.log2(abs(got - wanted)) / 8


@inlined
def case_loss(core: Core, cases: Cases, case: int, cap: int) -> float:
    """Run one case, skipping faults."""
    status, length, first = core.status[0], cases.lengths[case], cases.address // WORD_BYTES
    for variable in range(cases.registers.shape[1]):
        core.registers[FIRST_VARIABLE + variable] = cases.registers[case, variable]
    for cell in range(length):
        core.words[first + cell] = cases.before[case, cell]
    core.ends[cases.address // SEGMENT], status.pc, status.steps = cases.address + WORD_BYTES * length, 0, 0
    budget, faults = cap * max(4, length + 2), 0
    stop = loop(core, None, budget)
    while stop == Stop.FAULT:
        status.pc, status.steps, faults = status.pc + 1, status.steps + 1, faults + 1
        stop = loop(core, None, max(0, budget - status.steps))
    loss = min(faults, 4) / 8 + (stop != Stop.HALT) / 4
    if cases.results[case] != NO_RESULT:
        loss += miss(core.registers[cases.result] & cases.mask, cases.results[case])
    for cell in range(length):
        weight = 1.5 if cases.before[case, cell] != cases.after[case, cell] else 0.5
        loss += weight * miss(core.words[first + cell], cases.after[case, cell]) / length
    return loss


@inlined
def mutate(state: Any, choices: Choices, row: Row) -> None:
    """Rewrite a field or a whole slot, often from another slot; sometimes exchange two slots."""
    slot, other, way, one = below(state, SLOTS), below(state, SLOTS), below(state, 10), below(state, FIELDS - 2)
    for field in range(FIELDS - 2):
        options = choices.kinds if field == KIND else choices.targets if field == TARGET else choices.operands
        if way == 0:
            row[slot, field], row[other, field] = row[other, field], row[slot, field]
        elif way < 5 or field == one:
            row[slot, field] = row[other, field] if below(state, 4) == 0 else options[below(state, len(options))]


@kernel
def anneal(
    states: NDArray[Any], rows: Row, choices: Choices, templates: Templates, output: Output, core: Core, cases: Cases
) -> bool:
    """One chain from the row `rows[0]`. Says whether it ended on a row with no loss."""
    state, current, trial, loss = states[0], rows[0], rows[1], 1e9
    for _ in range(RESTART_AFTER):
        for slot in range(SLOTS):
            for field in range(FIELDS):
                trial[slot, field] = current[slot, field]
        for _ in range(1 + below(state, 2)):
            mutate(state, choices, trial)
        output.code[lower(templates, trial, SLOTS, output)].op = Op.HALT.value
        threshold, total = loss - state.temperature * math.log((1 + below(state, 1 << 30)) / (1 << 30)), 0.0
        for case in range(len(cases.lengths)):
            total += case_loss(core, cases, case, state.cap)
            if total > threshold:
                break
        if total <= threshold:
            current, trial, loss = trial, current, total
            state.current ^= 1
        if loss == 0:
            return True
    return False


def solve(problem: Problem, seed: int, seconds: float) -> bool:
    """Search until a row passes every known case, or for this much CPU time."""
    vocabulary, random, deadline = problem.vocabulary, np.random.default_rng(seed), time.process_time() + seconds
    families = np.array([form.family for form in vocabulary.forms])
    kinds = np.concatenate([np.resize(np.flatnonzero(families == family), 100) for family in [*set(families), 0, 0]])
    constants = [*dict.fromkeys((*vocabulary.constants, *PRIOR.constants))]
    operands = [*np.resize(vocabulary.readable, 2 * len(constants)), *constants]
    choices = Choices(kinds, np.array(vocabulary.writable), np.array(operands))
    templates, output = templates_of(vocabulary), output_for(vocabulary, SLOTS)
    layout = lay_out(4096, 0, 0, [max(case.size for case in problem.known.cases)])
    core, states = (
        load(output.code, b"", layout),
        np.zeros(1, [("random", "u8"), ("temperature", "f8"), ("cap", "i8"), ("current", "i8")]),
    )
    rows, fitted = np.full((2, SLOTS, FIELDS), vocabulary.writable[0]), False
    while not problem.solutions and time.process_time() < deadline:
        rows[0] = rows[states["current"][0]]
        if not fitted:  # a row that a counterexample has refuted is worth going on from
            rows[0, :, KIND] = EMPTY
        states[0] = random.integers(2**63), random.choice(TEMPERATURES), random.choice(STEP_CAPS), 0
        cases = _packed([*problem.counterexamples, *problem.training[:CASES]], problem, layout.arrays[0].start)
        fitted = anneal(states, rows, choices, templates, output, core, cases)
        if fitted:
            problem.submit(problem.routine(rows[states["current"][0]].copy()))
    return bool(problem.solutions)


def _packed(cases: Sequence[Case], problem: Problem, address: int) -> Cases:
    registers, lengths = np.zeros((len(cases), 8), np.int64), np.array([case.size for case in cases])
    before, after = np.zeros((2, len(cases), lengths.max()), np.int64)
    for at, case in enumerate(cases):
        words = [word for a in case.arguments for word in ([address, len(a)] if isinstance(a, list) else [a])]
        registers[at, : len(words)] = words
        for given, wanted in zip(case.inputs, case.arrays, strict=True):
            before[at, : case.size], after[at, : case.size] = given, wanted
    results = np.array([NO_RESULT if case.result is None else case.result for case in cases])
    return Cases(
        registers, lengths, before, after, results, address, problem.vocabulary.result - VARIABLE, problem.mask or -1
    )
