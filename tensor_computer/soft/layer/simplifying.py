"""The plainest row that does what another does, on every input that a layer can be given."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from tensor_computer.discrete.batch import Batch
from tensor_computer.soft.layer.reading import Pseudocode
from tensor_computer.statements.editing import deletions
from tensor_computer.statements.forms import Family
from tensor_computer.statements.vocabulary import FIRST_OPERAND, KIND, VARIABLE, Row, Vocabulary

MAX_STEPS = 100_000


def simplified(pseudocode: Pseudocode, row: Row, values: Sequence[Sequence[int]]) -> Row:
    """Delete statements, turn operations into copies and order operands, while every result stays the same."""
    batch = Batch([*product(*values)])

    def results(row: Row) -> list[int | None]:
        outcomes = batch.run(pseudocode.program(row), MAX_STEPS)
        return np.where(outcomes.halted, outcomes.results, None).tolist()  # type: ignore[call-overload]

    wanted = results(row)
    while True:
        simpler = next((each for each in _simpler(pseudocode.vocabulary, row) if results(each) == wanted), None)
        if simpler is None:
            return row
        row = simpler


def _simpler(vocabulary: Vocabulary, row: Row) -> Iterator[Row]:
    yield from deletions(vocabulary, row)
    copy = vocabulary.kinds["MOV"]
    for slot, kind in enumerate(row[:, KIND]):
        form = vocabulary.forms[kind]
        if form.family == Family.ELSE:  # of an `if` that is never taken
            yield from (np.delete(row, range(first, slot + 1), 0) for first in range(slot))
        if form.family == Family.COMPUTE and kind != copy:
            for operand in (*row[slot, FIRST_OPERAND:][: form.operands], *vocabulary.constants):
                changed = row.copy()
                changed[slot, [KIND, FIRST_OPERAND]] = copy, operand
                yield changed
            first, second = row[slot, FIRST_OPERAND:][:2]
            if form.operands == 2 and second >= VARIABLE and not VARIABLE <= first <= second:  # b + a, or 2 * a
                changed = row.copy()
                changed[slot, FIRST_OPERAND:][:2] = second, first
                yield changed
