"""The shape of a soft program: slots before a loop, in it and after it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tensor_computer.soft.joint.graph import AGAIN, BODY, ENTERING
from tensor_computer.soft.joint.passes import FINISHED, VISIT
from tensor_computer.statements.forms import Family
from tensor_computer.statements.vocabulary import KIND, Row, Vocabulary

INSIDE, AT_HEADER, PAST_LOOP = range(FINISHED)  # the other pools


class Blocks(NamedTuple):
    """How many slots each block has. With no `body` there is no loop. An `if` guards the rest of its block."""

    before: int
    body: int = 0
    after: int = 0

    def visits(self, turns: int, statements: int) -> NDArray[Any]:
        """A run that goes round at most `turns` times. Weights are each slot's `statements`, and then the header's."""
        before, body, after = self._split(range(sum(self)))

        def block(slots: Sequence[int], first: int, beyond: int) -> list[tuple[Any, ...]]:
            pools = [first, *[INSIDE] * (len(slots) - 1), beyond]
            return [
                (BODY, slot * statements, pools[at], (pools[at + 1], beyond, FINISHED)) for at, slot in enumerate(slots)
            ]

        def header(part: int) -> tuple[Any, ...]:
            return part, sum(self) * statements, AT_HEADER, (INSIDE, PAST_LOOP if after else FINISHED, FINISHED)

        if not body:
            return np.array(block(before, INSIDE, FINISHED), VISIT)
        loop = [header(ENTERING), *[*block(body, INSIDE, AT_HEADER), header(AGAIN)] * turns]
        return np.array([*block(before, INSIDE, AT_HEADER), *loop, *block(after, PAST_LOOP, FINISHED)], VISIT)

    def row(self, vocabulary: Vocabulary, statements: Row, header: Row) -> Row:
        """The program that has these statements in its slots, and this header, if it has a loop."""
        end = vocabulary.row(("end",))

        def closed(block: Row) -> list[Row]:
            return [block, *(end for kind in block[:, KIND] if vocabulary.forms[kind].family == Family.IF)]

        before, body, after = map(closed, self._split(statements))
        return np.concatenate([*before, header, *body, end, *after] if self.body else before)

    def _split(self, slots: Any) -> tuple[Any, Any, Any]:
        return slots[: self.before], slots[self.before : self.before + self.body], slots[self.before + self.body :]
