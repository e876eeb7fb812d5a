"""Meet in the middle: for each expression, look up the one that an invertible operation would need beside it."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from tensor_computer.isa.opcodes import Op
from tensor_computer.learn.enumeration.bank import CALL_WORK, CASES_PER_VECTOR, Bank, Block, fingerprints, padded
from tensor_computer.learn.enumeration.problem import Effort, Problem, Search
from tensor_computer.learn.enumeration.sequences import with_summaries
from tensor_computer.learn.enumeration.table import ABSENT, Table
from tensor_computer.learn.enumeration.terms import Apply, Term, operations_in, parts, size
from tensor_computer.statements.vocabulary import ALL_OPERATIONS

LOGIC = (Op.XOR, Op.AND, Op.OR, Op.ADD, Op.SUB, Op.SHL, Op.SHR)
BITWISE = (*LOGIC, Op.SRA, Op.SLTU, Op.NOT)
EVERY = tuple(op for op in ALL_OPERATIONS if op != Op.MOV)
FIRST_BUDGET, GROWTH, LAST_BUDGET = 1 << 11, 4, 1 << 33
LARGEST, MOST_MATCHES = 64, 12
WORTH_SHORTENING, SHORTENING_BUDGET = 5, 60_000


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


class MeetInTheMiddle:
    """Remembers a bank's expressions, and finds the pairs that make a problem's target."""

    def __init__(self, problem: Problem, bank: Bank) -> None:
        self.bank, self.mask, self.target, self.known = bank, problem.mask, padded(problem.target[None]), Table()
        self.inverses = [inverse for inverse in INVERSES if problem.allowed([inverse.op])]
        self.key = fingerprints(self.target, self.mask)[0]

    def matches(self, block: Block, below: int) -> Iterator[Term | Effort]:
        """The block's effort, then the smallest term that it completes, if its size is `below` the given one."""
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
        yield block.effort.plus(CALL_WORK * (2 + len(found)) + 4 * len(keys) + 3 * vectors)
        if found and size(smallest := min(found, key=size)) < below:
            yield smallest


def dialects(problem: Problem) -> list[Dialect]:
    """From the fewest choices to the most."""
    wanted = [
        (LOGIC, ()),
        (BITWISE, (1, 0, 31)),
        (EVERY, problem.constants[:8]),
        (EVERY, problem.constants),
    ]
    useful = wanted if len(problem.leaves) > 1 else wanted[1:]  # one variable needs constants
    return [Dialect(problem.allowed(operations), constants) for operations, constants in useful]


def formulas(problem: Problem) -> Search:
    """Ever smaller straight-line terms. Dialects take turns with growing budgets, so only one bank is in memory."""
    return with_summaries(problem).refining(_guesses, CASES_PER_VECTOR)


def _guesses(sample: Problem) -> Iterator[Term | Effort]:
    budget, remaining, smallest = FIRST_BUDGET, dialects(sample), LARGEST
    while remaining and budget <= LAST_BUDGET:
        for dialect in list(remaining):
            bank = Bank(sample.leaves, dialect.constants, dialect.operations)
            matcher, tried = MeetInTheMiddle(sample, bank), 0
            for block in takewhile(lambda block: block.size < smallest, bank.blocks(budget)):  # noqa: B023
                tried += block.effort.candidates
                for event in matcher.matches(block, smallest):
                    smallest = smallest if isinstance(event, Effort) else size(event)
                    yield event
            if tried < budget:
                remaining.remove(dialect)
        budget *= GROWTH


def shortenings(term: Term, problem: Problem) -> Search:
    """Ever smaller terms that keep one part of a formula as it is, and enumerate the rest afresh."""
    return problem.refining(partial(_shorter, term), 2 * CASES_PER_VECTOR)


def _shorter(term: Term, sample: Problem) -> Iterator[Term | Effort]:
    tried = set[Term]()
    while size(term) >= WORTH_SHORTENING and (untried := [p for p in operations_in(term)[:-1] if p not in tried]):
        tried.add(kept := untried[0])
        used = [part.op for part in operations_in(term)]
        constants = dict.fromkeys((1, *(part for part in parts(term) if isinstance(part, int))))
        leaves = {**sample.leaves, **sample.columns(operations_in(kept))}
        bank = Bank(leaves, list(constants), sample.allowed(dict.fromkeys((*LOGIC, *used))))
        matcher = MeetInTheMiddle(sample, bank)
        for block in bank.blocks(SHORTENING_BUDGET):
            if size(kept) + block.size >= size(term):
                break
            for event in matcher.matches(block, size(term)):
                term = term if isinstance(event, Effort) else event
                yield event
