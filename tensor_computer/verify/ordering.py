"""Comparisons between words that were only moved about, as in a sort.

On bits, a solver has to rediscover that `<` is transitive for every 32-bit comparison, and cannot prove a sort of
four elements in a minute. So a comparison of two choices among inputs becomes a choice among comparisons of inputs,
and the laws of order are stated over those. The laws are true of all words, so they change no answer.
"""

from itertools import combinations, permutations
from typing import TypeAlias

import z3

from tensor_computer.isa import semantics
from tensor_computer.isa.comparisons import TESTS, Comparison
from tensor_computer.isa.semantics import Word
from tensor_computer.verify.solving import WORD_BITS, Condition, Prover, all_of, any_of, negation

MAX_ORDERED_INPUTS = 12  # the laws grow with the cube of this
MAX_NESTING = 400

Choices: TypeAlias = dict[int, Condition]  # for each input that a word can be, by number: when it is


class Ordering:
    """Makes comparisons, knowing the words that are inputs."""

    def __init__(self, inputs: list[Word], prover: Prover) -> None:
        inputs = inputs if len(inputs) <= MAX_ORDERED_INPUTS else []
        self.prover, prover.laws = prover, True
        self._known: dict[int, tuple[Word, Choices | None]] = {
            word.get_id(): (word, {number: True}) for number, word in enumerate(inputs)
        }
        self._less = {(i, j): a.arg(0) < b.arg(0) for (i, a), (j, b) in permutations(enumerate(inputs), 2)}
        self._count = len(inputs)

    def compare(self, comparison: Comparison, a: Word, b: Word) -> Condition:
        """The condition that the comparison holds."""
        if isinstance(a, int) and isinstance(b, int):
            return comparison.holds(a, b)
        left, right = self._choices(a), self._choices(b)
        if comparison.unsigned:
            return TESTS[comparison.symbol](semantics.unsigned(a), semantics.unsigned(b))
        if left is None or right is None or len(left) + len(right) == 2:
            return TESTS[comparison.symbol](*(z3.Extract(WORD_BITS - 1, 0, self.prover.term(x)) for x in (a, b)))
        self._state_laws()
        below, equal, above = (comparison.holds(value, 0) for value in (-1, 0, 1))
        differently = any_of(
            self._is_less(*pair) for pair, wanted in (((left, right), below), ((right, left), above)) if wanted != equal
        )
        return negation(differently) if equal else differently

    def _is_less(self, left: Choices, right: Choices) -> Condition:
        return any_of(all_of((left[i], right[j], self._less[i, j])) for i in left for j in right if i != j)

    def _choices(self, word: Word, nesting: int = 0) -> Choices | None:
        if isinstance(word, int) or nesting > MAX_NESTING:
            return None
        if word.get_id() not in self._known:
            choices = None
            if z3.is_app_of(word, z3.Z3_OP_ITE):
                condition, a, b = word.children()
                then, otherwise = self._choices(a, nesting + 1), self._choices(b, nesting + 1)
                if then is not None and otherwise is not None:
                    choices = {
                        i: z3.If(condition, then.get(i, False), otherwise.get(i, False)) for i in then | otherwise
                    }
            self._known[word.get_id()] = word, choices  # holding the word keeps its id from being reused
        return self._known[word.get_id()][1]

    def _state_laws(self) -> None:
        if self.prover.laws is True:
            less, inputs = self._less, range(self._count)
            laws = [z3.Not(z3.And(less[i, j], less[j, i])) for i, j in combinations(inputs, 2)]
            laws += [z3.Implies(less[i, k], z3.Or(less[i, j], less[j, k])) for i, j, k in permutations(inputs, 3)]
            self.prover.laws = all_of(laws)
