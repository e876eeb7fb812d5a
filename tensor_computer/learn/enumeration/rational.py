"""Solving `target = (c + sum of multiples of some terms) / d * step + offset`, by least squares and then exactly."""

from collections.abc import Iterator, Mapping

import numpy as np

from tensor_computer.learn.enumeration.arithmetic import linear, quotients
from tensor_computer.learn.enumeration.bank import CALL_WORK, Block
from tensor_computer.learn.enumeration.evaluation import Words
from tensor_computer.learn.enumeration.problem import Effort, Problem
from tensor_computer.learn.enumeration.terms import Term
from tensor_computer.tasks.constants import roundest

DIVISORS = np.array([*range(1, 1025), 3600, 10_000, 86_400, 100_000, 1_000_000])
ROUNDING = 0.3  # the mean square that rounding alone can leave
LEAST_SPREAD = 4  # with fewer distinct results than this, anything is within rounding of them
MOST_TRIES = 2
SOLVE_WORK = 60_000


class Regression:
    """Finds the expressions that, with multiples of the base terms, give the target to within rounding."""

    def __init__(self, problem: Problem, base: Mapping[Term, Words]) -> None:
        self.problem, self.base = problem, dict(base)
        self.axes = np.linalg.qr(np.array([np.ones(len(problem)), *base.values()]).T)[0]
        self.step = int(np.gcd.reduce(problem.target - problem.target[0])) or 1
        self.steps, self.offset = problem.target // self.step, int(problem.target[0]) % self.step
        self.left = self.steps - self.axes @ (self.steps @ self.axes)
        self.close = self.left @ self.left <= ROUNDING * len(problem)
        self.effort = Effort(2 * CALL_WORK)
        self.trusted = len(problem) >= len(base) + 4 and len(set(problem.target.tolist())) >= LEAST_SPREAD

    def alone(self) -> Iterator[Term | Effort]:
        """Guesses that use only the base."""
        if self.close:
            yield from self._guesses(self.base)

    def guesses(self, block: Block) -> Iterator[Term | Effort]:
        """Guesses that use one expression of the block."""
        values = block.rows[:, : len(self.problem)].astype(float)
        values -= values @ self.axes @ self.axes.T
        lengths = np.einsum("ij,ij->i", values, values)
        slopes = values @ self.left / np.where(lengths > 1e-3, lengths, np.inf)
        values *= slopes[:, None]
        values -= self.left
        errors = np.einsum("ij,ij->i", values, values)
        yield Effort(CALL_WORK + values.size // 3)
        close = np.flatnonzero(errors <= (1e-6 if self.close else ROUNDING) * len(self.problem))
        for row in close[np.argsort(errors[close].round(3), kind="stable")[:MOST_TRIES]]:
            column = block.rows[row, : len(self.problem)].astype(np.int64)
            yield from self._guesses({**self.base, block.term(block.recipes[row]): column})

    def _guesses(self, columns: dict[Term, Words]) -> Iterator[Term | Effort]:
        yield Effort(SOLVE_WORK)
        values, target = np.array([*columns.values()]), self.steps
        centred = values.T - values.mean(axis=1)
        scales = np.abs(centred).max(axis=0) + 1
        slopes = np.linalg.lstsq(centred / scales, target - target.mean())[0] / scales
        steepest = np.abs(slopes).max()
        divisors = np.append(DIVISORS, round(1 / steepest) if 1e-9 < steepest < 1 else 1)
        factors = np.rint(divisors[:, None] * slopes).astype(np.int64)
        rests = divisors[:, None] * target - factors @ values  # the constant is from a rest to d - 1 above it
        lows, highs = rests.max(axis=1), rests.min(axis=1) + divisors - 1
        # Truncation moves negative quotients up by one, so it may spread the rests twice as far.
        for at in [*np.flatnonzero(lows <= highs)[:2], *np.flatnonzero(lows <= highs + divisors - 1)[:3]]:
            multiples, divisor = dict(zip(columns, factors[at].tolist(), strict=True)), int(divisors[at])
            low, high = sorted((int(lows[at]), int(highs[at])))
            for outer, inner in _constants(low, high, divisor):
                if divisor == 1:
                    scaled = {term: factor * self.step for term, factor in multiples.items()}
                    yield linear(scaled, (outer + inner) * self.step + self.offset)
                    break
                for quotient in quotients(linear(multiples, inner), divisor):
                    yield linear({quotient: self.step}, outer * self.step + self.offset)


def _constants(low: int, high: int, divisor: int) -> list[tuple[int, int]]:
    """Constants to add after and before dividing, whose total is from `low` to `high` before dividing."""
    usual = [total for offset in (0, divisor // 2, divisor - 1) if (total := high - (high - offset) % divisor) >= low]
    totals = usual[:2] or [roundest(low, high)]
    return list(dict.fromkeys(way for total in totals for way in (divmod(total, divisor), (0, total))))
