"""The one measure of evidence: the bits that a program saves over the trivial predictor, once it is paid for.

    evidence = bits of the results, without the program - bits of the program - bits of the rows that it gets wrong

By chance alone, a table reaches b bits of evidence about once in 2 ** b, however many programs are tried on it.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tensor_computer.language.schema import Row, Schema
from tensor_computer.language.tree import Function
from tensor_computer.learn.answers import Answer, TreeAnswer
from tensor_computer.learn.evidence.baseline import log2_choose, order_bits, result_bits
from tensor_computer.tasks.dataset import key_of

ENOUGH_EVIDENCE = 6.0  # bits
EXCEPTIONS_BITS = 16.0  # for having any wrong row at all: enough that a short special case, as for 0, is preferred
MOST_OUTLIERS = 0.1  # of the rows
FEWEST_FOR_OUTLIERS = 16  # rows
MOST_WEIGHED = 2000  # rows; the others are taken to hold as many bits each


class Fit(NamedTuple):
    """A program, and how well it explains some rows."""

    answer: Answer
    wrong: tuple[int, ...]  # the positions of the rows that it gets wrong
    total: float  # bits, of the program and of those rows
    evidence: float


class Table:
    """Rows to weigh programs on. A function's calls have no lines, and no mistakes.

    `copies` says how often each row was written. That adds no evidence, but a mistake is seldom made twice.
    """

    def __init__(self, schema: Schema, rows: Sequence[Row], copies: Sequence[int] | None = None) -> None:
        self.schema, self.rows = schema, rows
        self.copies = np.array(copies) if copies else np.ones(len(rows), int)

    @cached_property
    def bits(self) -> float:
        """What the trivial predictor needs for the results."""
        weighed = self.rows[:: 1 + len(self.rows) // MOST_WEIGHED]
        return result_bits(self.schema, weighed) * len(self.rows) / max(1, len(weighed))

    @cached_property
    def most_outliers(self) -> int:
        """How many wrong rows may be put down to mistakes."""
        written = int(self.copies.sum())
        return int(MOST_OUTLIERS * written) if written >= FEWEST_FOR_OUTLIERS and self.rows[0].line else 0

    def fit(self, program: Answer | Function, wrong: Sequence[int] | None = None) -> Fit:
        """Weigh a program. It is run on every row, unless `wrong` is known."""
        answer = TreeAnswer(program) if isinstance(program, Function) else program
        if wrong is None:
            outputs = answer.outputs([row.arguments for row in self.rows])
            wrong = [at for at, row in enumerate(self.rows) if outputs[at] != row.results]
        total = answer.bits + self.exception_bits(wrong)
        return Fit(answer, tuple(wrong), total, self.bits - total)

    def exception_bits(self, wrong: Sequence[int]) -> float:
        """The bits that say which rows are wrong, and what their results are."""
        if not wrong:
            return 0.0
        copies = self.copies[list(wrong)]
        return self.position_bits(int(copies.sum())) + float((copies * self._result_bits[list(wrong)]).sum())

    def position_bits(self, count: int) -> float:
        """The bits that say which rows are wrong, where so many are."""
        return EXCEPTIONS_BITS + log2_choose(len(self.rows), min(count, len(self.rows) // 2)) if count else 0.0

    def explains(self, fit: Fit) -> bool:
        """Whether a program fits every row, or has enough evidence for its few wrong ones to be outliers."""
        count = len(fit.wrong) if len(fit.wrong) > self.most_outliers else int(self.copies[list(fit.wrong)].sum())
        return not count or (count <= self.most_outliers and fit.evidence >= ENOUGH_EVIDENCE)

    def ranked(self, fits: Sequence[Fit]) -> list[Fit]:
        """Those that explain the rows first, and then the shortest."""
        return sorted(fits, key=lambda fit: (not self.explains(fit), fit.total))

    @cached_property
    def _result_bits(self) -> NDArray[np.float64]:
        """For each row, the bits that pick its result by frequency, and its share of those that spell it."""
        has_lists = any(column.depth for column in self.schema.results)
        keys = [key_of(row.results) if has_lists else row.results for row in self.rows]
        counts = Counter(keys)
        spelling = max(0.0, self.bits - order_bits(counts.values())) / len(counts)
        frequency = np.array([counts[key] for key in keys], float)
        return np.log2(len(keys) / frequency) + spelling / frequency
