"""Decision trees, whose leaves are pieces and whose tests compare enumerated expressions with constants."""

from collections.abc import Generator
from itertools import permutations
from math import log2
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tensor_computer.isa.opcodes import Op
from tensor_computer.learn.enumeration.bank import CALL_WORK, Bank, Block
from tensor_computer.learn.enumeration.evaluation import TESTS, Flags
from tensor_computer.learn.enumeration.fitting import ARITHMETIC
from tensor_computer.learn.enumeration.pieces import Pieces, constant_pieces, cover
from tensor_computer.learn.enumeration.problem import CHECK_WORK, Effort, Problem, Search
from tensor_computer.learn.enumeration.sequences import with_summaries
from tensor_computer.learn.enumeration.splits import OUTSIDE, best_splits
from tensor_computer.learn.enumeration.terms import Apply, Choice, Term, size
from tensor_computer.statements.forms import Family
from tensor_computer.tasks.constants import roundest

SAMPLE = 512
MOST_TESTS = 10
MODULI = (*range(2, 65), *range(100, 1001, 50))
# Each round's budgets for the tests and for fitting each piece, and the most tests in a doubtful tree that it offers.
ROUNDS = ((1, 0, 0), (1_500, 1, 2), (4_000, 1_000, 2), (40_000, 8_000, MOST_TESTS))
BITS_PER_OPERATION = 5.0
DOUBT = 10_000_000  # the delay for a tree with one test that may be chance. Each further one multiplies it.


class Tree(NamedTuple):
    """A term and its number of tests. A test is doubtful if it, with those below, explains less than it costs."""

    term: Term
    tests: int = 0
    doubtful: int = 0
    spare_bits: float = 0.0


def decision_trees(problem: Problem) -> Search:
    """Trees from ever larger expressions. One that may only have memorised its cases lets other methods go first."""
    finished = (lambda term: term) if problem.allows(Family.IF) else _branchless
    problem = with_summaries(problem)
    sample, doubted = problem.take(slice(SAMPLE)), list[Tree]()
    for test_budget, fit_budget, doubted_tests in ROUNDS:
        blocks = []
        for block in Bank(sample.leaves, problem.constants, problem.allowed(ARITHMETIC), True).blocks(test_budget):
            yield block.effort
            blocks.append(block)
        for pieces in (constant_pieces(sample), (yield from cover(sample, blocks, fit_budget))):
            for tests in ([], blocks[:1], blocks) if pieces else ():
                tree = yield from _Grower(sample, pieces or {}, tests).grow(np.ones(len(sample), bool), MOST_TESTS, 3)
                if tree and tree.doubtful:
                    doubted.append(tree)
                elif tree:
                    yield from problem.fitting([finished(tree.term)])
        ripe = [tree for tree in doubted if tree.tests <= doubted_tests]
        for tree in sorted(ripe, key=lambda tree: (size(tree.term), tree.doubtful))[:1]:
            yield Effort(0, delay=DOUBT * 4 ** (tree.doubtful - 1))
            yield from problem.fitting([finished(tree.term)])


def _branchless(term: Term) -> Term:
    """A tree as operations alone: each test gives 1 or 0, which multiplies the difference between its sides."""
    if not isinstance(term, Choice):
        return term
    if term.test in ("at_most", "unequal"):
        return _branchless(term.negated())
    holds = Apply(Op.SLT, term.a, term.b) if term.test == "less" else _same(term.a, term.b)
    then, otherwise = _branchless(term.then), _branchless(term.otherwise)
    return Apply(Op.XOR, Apply(Op.MUL, holds, Apply(Op.XOR, then, otherwise)), otherwise)


def _same(a: Term, b: Term) -> Term:
    return Apply(Op.SLTU, Apply(Op.XOR, a, b), 1)


class _Grower:
    def __init__(self, problem: Problem, pieces: Pieces, blocks: list[Block]) -> None:
        self.problem, self.pieces, self.right = problem, list(pieces), np.array([*pieces.values()])
        compared = dict.fromkeys([*problem.leaves, *(piece for piece in pieces if size(piece) <= 1)])
        pairs = [(a, b) for a, b in permutations(compared, 2) if not (isinstance(a, int) and isinstance(b, int))]
        own: list[Term] = [Apply(Op.SLT, a, b) for a, b in pairs]
        own += [_same(a, b) for a, b in pairs]
        costs = [size(a) + size(b) - 0.01 for a, b in pairs] * 2  # a tie goes to these: they invent no threshold
        if len(blocks) > 1 and problem.allowed([Op.REM]):
            own += [Apply(Op.REM, leaf, modulus) for modulus in MODULI for leaf in problem.leaves]
            costs += [1.0] * (len(own) - len(costs))
        rows: list[NDArray[Any]] = [problem.values(own), *(block.rows[:, : len(problem)] for block in blocks)]
        self.values = np.concatenate(rows, dtype=np.int32)
        self.order = np.argsort(self.values, axis=1).astype(np.int16)
        self.costs = BITS_PER_OPERATION * np.concatenate([costs, *([b.size] * len(b.rows) for b in blocks)])
        self.own, self.blocks = own, blocks
        self.setup = len(own) * CHECK_WORK // 8 + 2 * self.values.size

    def term(self, row: int) -> Term:
        """The expression whose values are in this row."""
        if row < len(self.own):
            return self.own[row]
        return self.blocks[0].term(np.concatenate([block.recipes for block in self.blocks])[row - len(self.own)])

    def grow(self, cases: Flags, tests: int, tries: int) -> Generator[Effort, None, Tree | None]:
        """The smallest tree of at most so many tests that is found by trying the few best tests first."""
        covered = self.right[:, cases].sum(axis=1)
        complete = [piece for piece, count in zip(self.pieces, covered, strict=True) if count == cases.sum()]
        if complete or not tests:
            return Tree(min(complete, key=size)) if complete else None
        labels = np.where(cases, (self.right * covered[:, None]).argmax(axis=0), OUTSIDE)
        splits = best_splits(self.values, self.order, labels)
        yield Effort(self.setup + 4 * CALL_WORK + len(splits) * (len(cases) // 6 + int(cases.sum())), len(splits))
        self.setup, best, seen = 0, None, set[bytes]()
        useful = np.flatnonzero(splits["bits"] > 1e-6)
        for at in useful[np.argsort((self.costs - splits["bits"])[useful], kind="stable")[: 8 * tries]]:
            bits, low, high = splits[at].tolist()
            test = _test(self.term(at), low, high)
            holds = TESTS[test[0]](*self.problem.values(test[1:]))
            side = (cases & (holds == holds[cases.argmax()])).tobytes()
            if side in seen or len(seen) == tries:
                continue
            seen.add(side)
            allowed, fewer = best.tests if best else tests, max(1, tries - 1)
            then = yield from self.grow(cases & holds, allowed - 1, fewer)
            otherwise = then and (yield from self.grow(cases & ~holds, allowed - 1 - then.tests, fewer))
            if then and otherwise:
                spare = bits - self.costs[at] - log2(4 * cases.sum()) + then.spare_bits + otherwise.spare_bits
                tree = Tree(
                    Choice(*test, then.term, otherwise.term),
                    1 + then.tests + otherwise.tests,
                    then.doubtful + otherwise.doubtful + int(spare < 0),
                    max(0.0, spare),
                )
                best = tree if best is None or size(tree.term) < size(best.term) else best
        return best


def _test(term: Term, low: int, high: int) -> tuple[str, Term, Term]:
    """A test that makes a split."""
    match term:
        case Apply(Op.SLT, a, b):
            return "less", a, b
        case Apply(Op.SLTU, Apply(Op.XOR, a, b), 1):
            return "equal", a, b
    bound = roundest(low, high)
    return "equal" if low == high else "at_most" if bound == low else "less", term, bound
