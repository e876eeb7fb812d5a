"""A table of examples may fit several programs. These are the ones that differ, each with an input that shows it."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from tensor_computer.discrete.batch import Batch
from tensor_computer.discrete.machine import run
from tensor_computer.isa.calling import Value
from tensor_computer.isa.faults import MachineFaultError, StepLimitError
from tensor_computer.learn.problem import Problem
from tensor_computer.statements.routine import Routine
from tensor_computer.tasks.task import Case

PROBES, MOST_COMPARED, MOST_SHOWN = 400, 12, 3
LEEWAY = 64  # a probe gets this many times the steps of the routine's slowest example


class Alternative(NamedTuple):
    """Another routine that fits, and what it and the chosen one make of the same arguments."""

    routine: Routine
    arguments: tuple[Value, ...]
    gives: str
    chosen_gives: str


def alternatives(problem: Problem, random: Generator) -> list[Alternative]:
    """The next best solutions that differ from the best, and from each other, on inputs like the examples'."""
    ranked = sorted([*problem.solutions[1:], *problem.rivals], key=lambda solution: solution.cost)
    others = [routine for _, routine in ranked[:MOST_COMPARED] if problem.within_limits(routine)]
    if not others:
        return []
    probes = sorted(islice(_probes(problem.training, random), PROBES), key=lambda case: len(str(case.arguments)))
    batch, has_result = Batch([case.arguments for case in probes]), problem.task.signature.result is not None

    def most_steps(routine: Routine) -> int:
        return LEEWAY * max(problem.sample.steps(routine.program))

    def behaviour(routine: Routine) -> list[object]:
        ran = batch.run(routine.program, most_steps(routine))
        results = enumerate(zip(ran.halted.tolist(), ran.results.tolist(), strict=True))
        return [halted and (has_result and result, batch.arrays(ran, at)) for at, (halted, result) in results]

    seen, found = [behaviour(problem.best)], list[Alternative]()
    for routine in others:
        if len(found) < MOST_SHOWN and (gives := behaviour(routine)) not in seen:
            probe = next(probe for probe, own, chosen in zip(probes, gives, seen[0], strict=True) if own != chosen)
            if problem.known.passes(routine.program):
                outcomes = (outcome(each, probe, most_steps(each)) for each in (routine, problem.best))
                found.append(Alternative(routine, probe.arguments, *outcomes))
                seen.append(gives)
    return found


def outcome(routine: Routine, case: Case, max_steps: int) -> str:
    """What a routine does with a case's arguments, in words."""
    try:
        result, arrays, _ = run(routine.program, *case.arguments, max_steps=max_steps)
    except MachineFaultError as error:
        return f"a fault ({error.fault.cause})"
    except StepLimitError:
        return f"no answer in {max_steps:,} steps"
    return describe(
        case._replace(result=None if routine.vocabulary.signature.result is None else result, arrays=(*arrays,))
    )


def describe(case: Case) -> str:
    """A case's outputs: its result, and its arrays if they change."""
    changed = list(case.arrays) != case.inputs or case.result is None
    return " and ".join(map(str, [case.result] * (case.result is not None) + [*case.arrays] * changed))


def _probes(cases: Sequence[Case], random: Generator) -> Iterator[Case]:
    """Endless inputs, each argument taken from some example, or drawn from around the range that the examples span."""
    columns = list(zip(*(case.arguments for case in cases), strict=True))
    spans = []
    for column in columns:
        words = np.hstack([*column, 0]).astype(np.int64)
        spans.append((max(2 * words.min(), -(2**31)), min(2 * words.max() + 1, 2**31 - 1)))
    while True:
        arguments = []
        for column, span in zip(columns, spans, strict=True):
            value = np.array(column[random.integers(len(column))], np.int64)
            drawn = random.integers(*span, value.shape, endpoint=True) >> random.integers(4)
            arguments.append(np.where(random.random(value.shape) < 0.5, value, drawn).tolist())
        yield Case(tuple(arguments), None, ())
