"""One MCMC chain, as Python sees it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.recfunctions import assign_fields_by_name

from tensor_computer.discrete.lane_machine import USUAL_DEPTH, lane_machine
from tensor_computer.learn.mcmc import walk
from tensor_computer.learn.mcmc.chain_state import STATE
from tensor_computer.learn.mcmc.completion import MOST_ADDED
from tensor_computer.learn.mcmc.grammar import Grammar
from tensor_computer.learn.mcmc.pruning import notes_for
from tensor_computer.learn.mcmc.scoring import TALLY, Cases, Rewards, own_copy
from tensor_computer.learn.mcmc.walk import BEST, CURRENT, FIT, NEVER, ROWS, ChainArrays
from tensor_computer.statements.lowering import output_for, templates_of
from tensor_computer.statements.vocabulary import FIELDS, Row, Vocabulary

MEMO_ENTRIES = 1 << 15
RECURSIVE_DEPTH = 48  # of calls
CHANGING = ("state", "rows", "partials", "memo")  # the rest of a chain is room to work in


def new_arrays(vocabulary: Vocabulary, statements: int) -> ChainArrays:
    """A chain with room for edits of programs of this many statements."""
    slots = 4 * (statements + 2 * MOST_ADDED)
    output, rows = output_for(vocabulary, slots), np.zeros((ROWS, slots, FIELDS), np.int64)
    records = np.zeros(1, STATE), rows, np.zeros((2, 0), np.int64), np.zeros(1, TALLY)
    memo = np.zeros(MEMO_ENTRIES, np.int64)
    machine = lane_machine(len(output.code), RECURSIVE_DEPTH if vocabulary.needs_room else USUAL_DEPTH)
    return ChainArrays(*records, memo, notes_for(slots), output, machine)


class Chain:
    """One chain, with the settings that it runs under."""

    patience = 0  # the work that it may do without a gain

    def __init__(self, vocabulary: Vocabulary, grammars: Sequence[Grammar], cases: Cases) -> None:
        statements = grammars[0].statements
        self.templates, self.rewards = templates_of(vocabulary), Rewards()
        self.grammars = grammars
        self.style = len(self.grammars) - 1
        self.arrays = new_arrays(
            vocabulary, statements + len(grammars[0].holes) // FIELDS
        )  # with a sketch's open slots
        self.state = self.arrays.state[0]
        self.state["most"], self.state["more"] = statements, 30
        self.state["looping"], self.state["branching"], self.state["nesting"] = 50, 30, 20
        self.use(cases)

    def use(self, cases: Cases) -> None:
        """Go on from the current program, on other cases."""
        self.cases = own_copy(cases)
        self.arrays = self.arrays._replace(partials=np.zeros((2, len(cases.blocks)), np.int64))
        self.begin(self.row(CURRENT))

    def begin(self, row: Row) -> None:
        """Forget all scores, and stand on this program."""
        self.arrays.rows[CURRENT, : len(row)] = row
        self.state["length"] = len(row)
        self.state["cost"] = self.state["best_cost"] = self.state["fit_cost"] = NEVER
        self.state["salt"] += 1 << 40

    def advance(self, work: int, eager: bool = True) -> None:
        """Search for this much work; if `eager`, only until a program fits every case."""
        walk.walk(self.arrays, self.grammars[self.style], self.templates, self.cases, self.rewards, work, eager)

    def row(self, which: int) -> Row:
        """A copy of the CURRENT, BEST or FIT program."""
        length = self.state[{CURRENT: "length", BEST: "best_length", FIT: "fit_length"}[which]]
        return np.array(self.arrays.rows[which, :length])

    @property
    def fits(self) -> bool:
        """Whether it has found a program that passes every case."""
        return bool(self.state["fit_cost"] < NEVER)

    @property
    def is_done(self) -> bool:
        """Whether it fits or has stalled, and so is due to start again."""
        return self.fits or bool(self.state["work"] - self.state["best_at"] > self.patience)

    def state_dict(self) -> dict[str, Any]:
        """Everything that changes, for a checkpoint."""
        return {"style": self.style, "rewards": self.rewards, **{name: getattr(self.arrays, name) for name in CHANGING}}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Go on from a checkpoint that was made on the same cases."""
        self.style, self.rewards = state["style"], Rewards(*state["rewards"])
        for name in CHANGING:
            assign_fields_by_name(getattr(self.arrays, name), state[name])
