"""Minimisation: the shortest or fastest routine near a solution, with no statement that it can do without."""

from collections.abc import Callable, Generator, Iterator
from functools import partial
from itertools import permutations, product
from typing import Any

import numpy as np

from tensor_computer.learn.mcmc.chain import Chain
from tensor_computer.learn.mcmc.grammar import grammars_of
from tensor_computer.learn.mcmc.method import cases_of
from tensor_computer.learn.mcmc.scoring import WRONG_CASE
from tensor_computer.learn.mcmc.walk import FIT
from tensor_computer.learn.problem import Problem
from tensor_computer.statements.editing import deletions
from tensor_computer.statements.forms import Family
from tensor_computer.statements.routine import Routine
from tensor_computer.statements.vocabulary import (
    FIRST_OPERAND,
    KIND,
    SMALL_CONSTANTS,
    TARGET,
    VARIABLE,
    Row,
    Vocabulary,
)
from train_harness.threads import in_parallel

# What an instruction costs each chain, in wrong cases. The dearer, the more readily a chain crosses wrong programs.
INSTRUCTION_COSTS = (0.05, 0.1, 0.25, 0.5)
WORK_PER_STATEMENT = 600_000  # for each chain, in each round
SHORT = 6  # statements, below which there are far fewer shorter programs to try
IDLE_ROUNDS = 2


def minimise(problem: Problem, random: np.random.Generator, stopping: Callable[[], bool]) -> Generator[int, None, int]:
    """Search near the best solution while that helps. Yields each round's work, and returns the candidates run."""
    cases, grammars, idle = cases_of(problem), grammars_of(problem.vocabulary, problem.statements), 0
    chains = [Chain(problem.vocabulary, grammars, cases) for _ in INSTRUCTION_COSTS]
    while idle < IDLE_ROUNDS and not stopping():
        (cost, routine), known = problem.solutions[0], len(problem.counterexamples)
        _aim(chains, problem, routine, random)
        work = WORK_PER_STATEMENT * routine.statements * min(routine.statements, SHORT) ** 3 // SHORT**3
        in_parallel([partial(chain.advance, work, False) for chain in chains])
        for found in (problem.routine(chain.row(FIT)) for chain in chains if chain.fits):
            if problem.cost(found) < cost:
                problem.submit(found)
        if len(problem.counterexamples) > known:
            cases = cases_of(problem)
            for chain in chains:
                chain.use(cases)
        elif problem.solutions[0].cost[:3] == cost[:3]:
            idle += 1
        yield work * len(chains)
    return sum(int(chain.state["candidates"]) for chain in chains)


def _aim(chains: list[Chain], problem: Problem, routine: Routine, random: np.random.Generator) -> None:
    steps = problem.sample.steps(routine.program)
    sizes = map(problem.task.size, problem.sample.cases)
    per_size = max(count // (size + 2) for count, size in zip(steps, sizes, strict=True))
    total = np.mean(steps) * len(problem.cases)
    for chain, share in zip(chains, INSTRUCTION_COSTS, strict=True):
        state, unit = chain.state, share * WRONG_CASE
        # For speed, the steps together cost what the instructions do for length. Each breaks the other's ties.
        for_steps = problem.objective == "steps"
        state["instruction_cost"], state["statement_cost"] = unit / 16 if for_steps else unit, unit / 4
        state["step_cost"] = 256 * unit * (routine.instructions if for_steps else 0.25) / total
        state["temperature"], state["cap"], state["more"] = 0.7 * unit, 16 + 3 * per_size, 45
        state["afresh"] = 10
        state["most"], state["random"] = routine.statements + 3, random.integers(2**63)
        chain.begin(routine.row)


def delete_dead_code(problem: Problem) -> None:
    """Try the best solution without each of its parts, until it needs them all."""
    best = None
    while best is not problem.solutions[0].routine:
        best = problem.solutions[0].routine
        for smaller in _reductions(problem, best):
            if problem.submit(smaller) and problem.solutions[0].routine is smaller:
                break


def _plainer(vocabulary: Vocabulary, row: Row) -> Iterator[Row]:
    """The program with plainer constants, with an `if` for a `while`, or without a statement's odd constant.

    That last is how `x / 57` for 0 goes, and `x & 0x6311a0` for `x < 0`, which only small cases excuse.
    """
    forms, operands = [vocabulary.forms[kind] for kind in row[:, KIND]], row[:, FIRST_OPERAND:]

    def changed(place: Any, value: Any) -> Row:
        other = row.copy()
        other[place] = value
        return other

    shifts = np.array([form.name in ("SHL", "SHR", "SRA") for form in forms], bool) & (operands[:, 1] < VARIABLE)
    yield changed((shifts, FIRST_OPERAND + 1), operands[shifts, 1] & 31)  # a shift uses only five bits
    indices = np.where(operands < VARIABLE, (operands + (1 << 29)) % (1 << 30) - (1 << 29), operands)
    yield changed(np.s_[:, FIRST_OPERAND:], indices)  # and an index only thirty
    assigned = {target for target, form in zip(row[:, TARGET].tolist(), forms, strict=True) if form.writes_target}
    unset = np.isin(operands, [*{*vocabulary.locals} - assigned])
    yield changed(np.s_[:, FIRST_OPERAND:], np.where(unset, 0, operands))
    for slot, form in enumerate(forms):
        read = operands[slot, : form.operands].tolist()
        if form.family == Family.WHILE and (once := vocabulary.kinds.get(form.name.replace("while", "if"))):
            yield changed((slot, KIND), once)
        if all(value >= VARIABLE or value in SMALL_CONSTANTS for value in read):
            continue
        variables = [value for value in read if value >= VARIABLE]
        if form.family == Family.COMPUTE:
            for value in (0, *variables):
                yield changed((slot, [KIND, FIRST_OPERAND]), [vocabulary.kinds["MOV"], value])
        elif form.family in (Family.IF, Family.WHILE):
            tests = [kind for kind, other in enumerate(vocabulary.forms) if other.family == form.family]
            for kind, variable in product(tests, variables):
                for pair in permutations((variable, 0)):
                    yield changed((slot, [KIND, FIRST_OPERAND, FIRST_OPERAND + 1]), [kind, *pair])


def _reductions(problem: Problem, routine: Routine) -> Iterator[Routine]:
    """The routine spelt more plainly, or without its mask, a statement, a block, or a block's opening and end."""
    masked, row = routine.mask is not None, routine.row
    if masked:
        yield problem.routine(row, masked=False)
    yield from (problem.routine(plain, masked) for plain in _plainer(problem.vocabulary, row))
    yield from (problem.routine(smaller, masked) for smaller in deletions(problem.vocabulary, row))
