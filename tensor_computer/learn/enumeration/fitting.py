"""Formulas with unknown constants: enumerate the expression, and solve for the constants around it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations_with_replacement

import numpy as np

from tensor_computer.isa.opcodes import Op
from tensor_computer.isa.semantics import wrap
from tensor_computer.learn.enumeration.arithmetic import remainders
from tensor_computer.learn.enumeration.bank import CALL_WORK, Bank, Block
from tensor_computer.learn.enumeration.evaluation import Words
from tensor_computer.learn.enumeration.modular import Congruence, moduli
from tensor_computer.learn.enumeration.problem import Effort, Problem, Search
from tensor_computer.learn.enumeration.rational import Regression
from tensor_computer.learn.enumeration.sequences import with_summaries
from tensor_computer.learn.enumeration.terms import Apply, Term

ARITHMETIC = (Op.ADD, Op.SUB, Op.MUL, Op.DIV, Op.REM, Op.AND, Op.OR, Op.XOR, Op.SHL, Op.SRA, Op.SLT)
SAMPLE = 64
BUDGET = 3_000_000
MOST_TRIES = 2


def fitted_formulas(problem: Problem, budget: int = BUDGET, modular: bool = True) -> Search:
    """Terms of one enumerated expression, a polynomial of degree up to two in the leaves, and solved constants."""
    problem = with_summaries(problem)
    sample = problem.take(slice(SAMPLE))
    products = [Apply(Op.MUL, a, b) for a, b in combinations_with_replacement(sample.leaves, 2)]
    bases = [sample.leaves, {**sample.leaves, **sample.columns(products)}]
    bank = Bank(sample.leaves, problem.constants, problem.allowed(ARITHMETIC))
    return problem.fitting(guesses(sample, bases, bank.blocks(budget), modular))


def guesses(
    sample: Problem, bases: Sequence[Mapping[Term, Words]], blocks: Iterable[Block], modular: bool = True
) -> Iterator[Term | Effort]:
    """Terms that may fit. Each base is tried alone; the last that the cases can support, also with each expression."""
    solvers: dict[int, Regression | Congruence] = {}  # by modulus
    for base in bases:
        made: dict[int, Regression | Congruence] = {0: Regression(sample, base)}
        for modulus in moduli(sample, base) if modular else ():
            made[modulus] = Congruence(sample, base, modulus)
        for modulus, solver in made.items():
            yield solver.effort
            if solver.trusted:
                solvers[modulus] = solver
                yield from solver.alone()
    for block in blocks:
        yield block.effort
        yield from _one_constant(sample, block)
        for solver in solvers.values():
            yield from solver.guesses(block)


def _one_constant(sample: Problem, block: Block) -> Iterator[Term | Effort]:
    """`expression op constant`, for the operations that are not linear."""
    values, target, mask = block.rows[:, : len(sample)], sample.target.astype(np.int32), sample.mask
    yield Effort(2 * CALL_WORK + 20 * len(values))
    every, some = int(np.bitwise_and.reduce(target)), int(np.bitwise_or.reduce(target))
    tests = {
        Op.XOR: lambda rows, wanted: rows ^ rows[:, :1] ^ wanted[0],
        Op.AND: lambda rows, _: rows & some,
        Op.OR: lambda rows, _: rows | every,
    }
    for op, result in tests.items():
        rows = np.arange(len(values))
        for cases in (slice(4), slice(None)):
            rows = rows[(result(values[rows, cases], target[cases]) & mask == target[cases]).all(axis=1)]
        for row in rows[:MOST_TRIES]:
            constant = {Op.AND: some, Op.OR: every}.get(op, int(values[row, 0] ^ target[0]) & mask)
            yield Apply(op, block.term(block.recipes[row]), wrap(constant))
    rows, largest = np.arange(len(values)), max(1, np.abs(sample.target).max())
    for cases in (slice(3), slice(8), slice(None)):
        divisors = np.gcd.reduce(values[rows, cases] - sample.target[cases], axis=1)
        possible = (divisors > largest) | (divisors == 0)
        rows, divisors = rows[possible], divisors[possible]
    for row, divisor in zip(rows[:MOST_TRIES], divisors.tolist(), strict=False):
        term = block.term(block.recipes[row])
        yield from remainders(term, divisor) if 0 < divisor < 1 << 31 else [term]
