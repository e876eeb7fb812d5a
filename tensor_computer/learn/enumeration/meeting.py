"""Meeting in the middle: for each expression, look up the one that an invertible operation would need beside it."""

from collections.abc import Generator, Iterator, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from tensor_computer.isa.opcodes import Op
from tensor_computer.learn.enumeration.bank import CALL_WORK, CASES_PER_VECTOR, Bank, Block, fingerprints, padded
from tensor_computer.learn.enumeration.problem import Effort, Problem, Search
from tensor_computer.learn.enumeration.table import ABSENT, Table
from tensor_computer.learn.enumeration.sequences import with_summaries
from tensor_computer.learn.enumeration.terms import Apply, Term, size
from tensor_computer.statements.vocabulary import ALL_OPERATIONS

LOGIC = (Op.XOR, Op.AND, Op.OR, Op.ADD, Op.SUB, Op.SHL, Op.SHR)
BITWISE = (*LOGIC, Op.SRA, Op.SLTU, Op.NOT)
EVERY = tuple(op for op in ALL_OPERATIONS if op != Op.MOV)
FIRST_BUDGET, GROWTH, LAST_BUDGET = 1 << 11, 4, 1 << 33
MOST_CASES, MOST_MATCHES = 256, 24


class Inverse(NamedTuple):
    """`op` makes the target from an expression and its partner. `undo` makes the partner from the expression."""

    op: Op
    partner_first: bool
    undo: Op
    target_first: bool


INVERSES = (
    Inverse(Op.ADD, False, Op.SUB, True),
    Inverse(Op.XOR, False, Op.XOR, True),
    Inverse(Op.SUB, False, Op.SUB, False),
    Inverse(Op.SUB, True, Op.ADD, True),
)


class Dialect(NamedTuple):
    """Some of the operations and constants. With fewer of them, the same work reaches larger expressions."""

    operations: Sequence[Op]
    constants: Sequence[int]


class Meeting:
    """Remembers a bank's expressions, and finds the pairs that make a problem's target."""

    def __init__(self, problem: Problem, bank: Bank) -> None:
        self.bank, self.mask, self.target, self.known = bank, problem.mask, padded(problem.target[None]), Table()
        self.inverses = [inverse for inverse in INVERSES if problem.allowed([inverse.op])]
        self.key = fingerprints(self.target, self.mask)[0]

    def matches(self, block: Block, below: int) -> Iterator[Term | Effort]:
        """The smallest term that this block completes, if its size is `below` the given one."""
        keys = fingerprints(block.rows, self.mask)
        self.known.add(keys, block.recipes)
        found = [block.term(recipe) for recipe in block.recipes[keys == self.key][:1]]
        for op, partner_first, undo, target_first in self.inverses:
            partners = self.known.find(fingerprints(block.rows, self.mask, undo, self.target, target_first))
            met = np.flatnonzero(partners != ABSENT)
            for at in met[np.argsort(self.bank.sizes(partners[met]), kind="stable")[:MOST_MATCHES]] if len(met) else ():
                pair = block.term(block.recipes[at]), block.term(partners[at])
                found.append(Apply(op, *pair[:: -1 if partner_first else 1]))
        vectors = block.rows.size // CASES_PER_VECTOR
        yield Effort(CALL_WORK * (1 + len(found)) + 4 * len(keys) + 3 * vectors)
        if found and size(smallest := min(found, key=size)) < below:
            yield smallest


def dialects(problem: Problem) -> list[Dialect]:
    """From the fewest choices to the most."""
    wanted = [
        *[(LOGIC, ())] * (len(problem.leaves) > 1),
        (BITWISE, (1, 0, 31)),
        (EVERY, problem.constants[:8]),
        (EVERY, problem.constants),
    ]
    return [Dialect(problem.allowed(operations), constants) for operations, constants in wanted]


def formulas(problem: Problem) -> Search:
    """Ever smaller straight-line terms. Dialects take turns with growing budgets, so only one bank is in memory."""
    problem = with_summaries(problem)
    search = _Formulas(problem)
    budget, remaining = FIRST_BUDGET, dialects(problem)
    while remaining and budget <= LAST_BUDGET:
        for dialect in list(remaining):
            if (yield from search.run(dialect, budget)):
                remaining.remove(dialect)
        budget *= GROWTH


class _Formulas:
    def __init__(self, problem: Problem) -> None:
        self.problem, self.smallest = problem, 1 << 30
        self.cases = CASES_PER_VECTOR  # banks see only the first ones

    def run(self, dialect: Dialect, budget: int) -> Generator[Term | Effort, None, bool]:
        """Returns whether the dialect has nothing smaller to give."""
        for _ in count():
            sample = self.problem.take(slice(self.cases))
            bank = Bank(sample.leaves, dialect.constants, dialect.operations)
            meeting, tried = Meeting(sample, bank), 0
            for block in bank.blocks(budget):
                if block.size >= self.smallest:
                    return True
                yield block.effort
                tried += block.effort.candidates
                if not (yield from self.examine(meeting, block)):
                    break
            else:
                break
        return tried < budget

    def examine(self, meeting: Meeting, block: Block) -> Generator[Term | Effort, None, bool]:
        """Returns False if the bank's cases were too few. It may then have merged a right term with a wrong one."""
        for event in meeting.matches(block, self.smallest):
            if isinstance(event, Effort):
                yield event
                continue
            wrong = self.problem.wrong(event)
            if not wrong.any():
                self.smallest = size(event)
                yield event
            elif not wrong[: self.cases].any():
                order = np.flatnonzero(wrong)[:4]
                self.problem = self.problem.take([*order, *np.setdiff1d(np.arange(len(wrong)), order)])
                self.cases = min(MOST_CASES, self.cases + CASES_PER_VECTOR)
                return False
        return True
