"""The search's moves, completion and pruning, handing their programs to Python instead of scoring them."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from tensor_computer.learn.mcmc.chain import new_arrays
from tensor_computer.learn.mcmc.grammar import Grammar, grammars_of
from tensor_computer.learn.mcmc.pruning import prune
from tensor_computer.learn.mcmc.settings import Search
from tensor_computer.learn.mcmc.walk import CURRENT, KEPT, TRIAL, ChainArrays, adopt, inspect, propose
from tensor_computer.statements.editing import deletions
from tensor_computer.statements.vocabulary import FIRST_OPERAND, KIND, TARGET, Row, Vocabulary, statements_in
from train_harness.kernel import kernel

ATTEMPTS = 200  # at one neighbour
CHANCES = ("more", "looping", "branching", "nesting")  # drawn for each neighbour from the search's own lists


@kernel
def _propose(chain: ChainArrays, grammar: Grammar, length: int, attempts: int) -> int:
    """Leave in KEPT the pruned TRIAL or, given attempts, a neighbour of CURRENT. Returns its length, or -1."""
    state, trial, kept = chain.state[0], chain.rows[TRIAL], chain.rows[KEPT]
    if attempts:
        adopt(chain, grammar, chain.rows[CURRENT], length)
    for _ in range(max(1, attempts)):
        if attempts and not propose(chain, grammar):
            continue
        slots = state.slots if attempts else length
        size, sound = prune(grammar.forms, trial, slots, grammar.arguments, grammar.returned, kept, chain.notes)
        _, statements, flaws, legal = inspect(grammar, kept, size, 0)
        if not attempts or (sound and legal and not flaws and statements <= grammar.statements):
            return size
    return -1


class Proposer:
    """Makes programs of at most this many statements. Each is pruned, with 0 in unused fields, so equal ones match."""

    def __init__(self, vocabulary: Vocabulary, statements: int) -> None:
        self.vocabulary, self.statements = vocabulary, statements
        self._grammars, self._chain = grammars_of(vocabulary, statements), new_arrays(vocabulary, statements)

    def neighbours(self, row: Row, count: int, random: Generator, afresh: int = 0) -> Iterator[Row]:
        """Up to `count` random edits of a program. `afresh` percent of them are new programs altogether."""
        state, draws = self._chain.state[0], random.integers(1 << 62, size=(count, 2 + len(CHANCES))).tolist()
        for seed, style, *choices in draws:
            self._chain.rows[CURRENT, : len(row)] = row
            state["random"], state["afresh"], state["most"] = seed, afresh, self.statements
            state["statements"] = statements_in(row)
            for name, choice in zip(CHANCES, choices, strict=True):
                offered = getattr(Search, name)
                state[name] = offered[choice % len(offered)]
            grammar = self._grammars[style % len(self._grammars)]
            if (size := _propose(self._chain, grammar, len(row), ATTEMPTS)) >= 0:
                yield self._kept(size)

    def reductions(self, row: Row) -> Iterator[Row]:
        """A pruned program without each statement or block in turn, and without each block's opening and end."""
        return map(self.pruned, deletions(self.vocabulary, row))

    def pruned(self, row: Row) -> Row:
        """The statements that can affect the outputs. The program may have up to twice the statements allowed."""
        self._chain.rows[TRIAL, : len(row)] = row
        return self._kept(_propose(self._chain, self._grammars[0], len(row), 0))

    def _kept(self, size: int) -> Row:
        row = np.array(self._chain.rows[KEPT, :size])
        forms = self._grammars[0].forms[row[:, KIND]]
        row[:, TARGET] *= forms["has_target"]
        row[:, FIRST_OPERAND:] *= np.arange(row.shape[1] - FIRST_OPERAND) < forms["operands"][:, None]
        return row
