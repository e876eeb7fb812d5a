"""Looking for a case that the best solution fails, among fresh ones that are aimed at it."""

from itertools import islice

from numpy.random import Generator

from tensor_computer.isa.disassembler import TAKES_TARGET
from tensor_computer.learn.examiner import Examiner
from tensor_computer.learn.problem import NEW_COUNTEREXAMPLES, Problem


def survives_attack(problem: Problem, random: Generator) -> bool:
    """Whether it passes them all. The smallest that it fails become known, and send search back to work."""
    task, program = problem.task, problem.best.program
    constants = sorted({line.imm for line in program.code if line.op not in TAKES_TARGET})
    cases = sorted(task.adversarial(random, constants), key=task.size)
    failures = list(islice(Examiner(cases, task.step_budget).failures(program), NEW_COUNTEREXAMPLES)) if cases else []
    for case in failures:
        problem.refute(case)
    return not failures
