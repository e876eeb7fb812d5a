"""Rules that override a policy's action where another is worth more: `if this and that: return a`."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tensor_computer.agents.control.conditions import Conditions
from tensor_computer.agents.control.programs import listing
from tensor_computer.algebra.terms import joined
from tensor_computer.language.tree import Tree, call, constant

DEEPEST = 3  # conditions in a rule
BEAM = 4  # partial rules for each action
WORTH = 0.93  # a rule with one more condition must gain this much more, inversely


class Rule(NamedTuple):
    """Each condition comes with the answer that it must have."""

    action: int
    conditions: tuple[tuple[int, bool], ...]

    def over(self, policy: Tree, conditions: Conditions, counts: tuple[int, ...]) -> Tree:
        """A policy that tries this rule first."""
        tests = [conditions.test(*each) for each in self.conditions]
        action = fixed(self.action, counts)
        return call("if", joined("and", tests), action, policy) if tests else action


def fixed(action: int, counts: tuple[int, ...]) -> Tree:
    """The policy that always takes the action at this position among all the actions."""
    return listing([*map(constant, np.unravel_index(action, counts))])


class Situations:
    """Observations that a policy has met: their answers, how often each came, and what each action is worth."""

    def __init__(self, answers: NDArray[np.bool_], counts: NDArray[Any], values: NDArray[Any]) -> None:
        """`answers` is (conditions, situations), and `values` (situations, actions)."""
        packed = np.packbits(answers ^ answers[:, :1], axis=1)
        distinct = {row.tobytes(): at for at, row in reversed([*enumerate(packed)]) if row.any()}
        self.asked = np.array(sorted(distinct.values()), int)  # the first of each set that always agree
        self.answers = answers[self.asked]
        self.counts, self.values = counts.astype(np.float32), values.astype(np.float32)
        self._matrix = self.answers.astype(np.float32)

    def rules(self, actions: NDArray[np.int64]) -> Iterator[Rule]:
        """Rules to add to a policy that takes these actions, each the best after the last, while any gains.

        `actions` is kept up to date, and `counts` may be changed between rules.
        """
        while True:
            gains = self.values - np.take_along_axis(self.values, actions[:, None], axis=1)
            open_to = (np.arange(gains.shape[1])[:, None] != actions) * self.counts
            if (rule := self._best(gains.T * self.counts, open_to)) is None:
                return
            actions[self._covers(rule)] = rule.action
            yield Rule(rule.action, tuple((int(self.asked[at]), holds) for at, holds in rule.conditions))

    def _covers(self, rule: Rule) -> NDArray[np.bool_]:
        covered = np.ones(len(self.counts), bool)
        for at, holds in rule.conditions:
            covered &= self.answers[at] == holds
        return covered

    def _best(self, gains: NDArray[np.float32], weights: NDArray[np.float32]) -> Rule | None:
        """A beam search, on (actions, situations). Half the beam follows gain, and half the contrast with the rest.

        Every condition of a good rule may lose when alone, but it still parts high gains from low ones.
        """
        beam = [Rule(action, ()) for action in range(len(gains))]
        best, most = beam[int(gains.sum(axis=1).argmax())], gains.sum(axis=1).max()
        for depth in range(1, 1 + DEEPEST * bool(len(self.asked))):
            covered, actions = np.array([*map(self._covers, beam)]), [rule.action for rule in beam]
            parts = np.concatenate([gains[actions] * covered, weights[actions] * covered])
            held, whole = parts @ self._matrix.T, parts.sum(axis=1)[:, None, None]
            gain, weight = np.split(np.stack([whole[:, 0] - held, held], axis=2), 2)  # (beam, conditions, answer)
            all_gain, all_weight = np.split(whole, 2)
            share = weight / np.maximum(all_weight, 1)
            contrast = (gain - share * all_gain) / np.sqrt(1 + weight * (1 - share).clip(0))
            splits = (weight > 0.5) & (weight < all_weight - 0.5)
            grown = {}
            for action in dict.fromkeys(actions):
                (own,) = np.nonzero(np.array(actions) == action)
                for merit in (gain, contrast):
                    merits = np.where(splits[own], merit[own], -np.inf)
                    for flat in np.argsort(-merits, axis=None, kind="stable")[: BEAM // 2]:
                        parent, at, holds = map(int, np.unravel_index(flat, merits.shape))
                        rule = Rule(action, (*beam[own[parent]].conditions, (at, bool(holds))))
                        grown[action, frozenset(rule.conditions)] = rule
                        if (worth := gain[own[parent], at, holds] * WORTH**depth) > most:
                            best, most = rule, worth
            beam = [*grown.values()]
        return best if most > 1e-3 else None
