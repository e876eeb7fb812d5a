"""Policy iteration: explore around the best policy, value each action there, and fit rules to the values."""

import math
from itertools import accumulate, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tensor_computer.agents.control.conditions import Conditions
from tensor_computer.agents.control.critic import Critic, Inputs
from tensor_computer.agents.control.editing import edits, statements_in, with_edits
from tensor_computer.agents.control.episodes import Episodes
from tensor_computer.agents.control.rules import Situations, fixed
from tensor_computer.language.stored import tree_from_json, tree_to_json
from tensor_computer.language.tree import Tree, constant
from tensor_computer.learn.racing.search import Racing

SITUATIONS, PROBES = 6000, 500  # steps that rules are fitted to, and that edits are ranked on
ADDED_RULES, FRESH_RULES = (0, 1, 2, 4), (1, 2, 4, 7, 11, 16)
OWN_ROUNDS = 3  # once in so many it explores around its own rules, to get away from a best that is a dead end
PATIENCE = 8  # rounds with the same best, after which it starts a new critic and explores only around its own rules
MEMORY_ROUNDS = 3  # rules may read the previous action once in so many, since it often only seems to matter


class Improver:
    """The values come from a critic, or from the task's teacher."""

    finished = False
    critic: Critic
    own: Tree  # the last new list of rules

    def __init__(self, episodes: Episodes, racing: Racing) -> None:
        self.episodes, self.racing, self.counts, self.rounds = episodes, racing, episodes.encoding.actions.counts, 0
        self.conditions = Conditions(episodes.readings, episodes.survey.words)
        self._start_afresh()
        self.last_best, self.stalled = self.own, 0
        self.finder = "imitation" if episodes.task.teacher else "rl"

    def propose(self, best: Tree) -> list[Tree]:
        """The best policy with more rules, and with others in place of its weakest; new lists of rules; and edits."""
        random, self.rounds = self.episodes.random, self.rounds + 1
        self.last_best, self.stalled = best, self.stalled + 1 if best == self.last_best else 0
        if self.stalled % (2 * PATIENCE) == PATIENCE:
            self._start_afresh()
        follows_own = self.stalled >= PATIENCE or self.rounds % OWN_ROUNDS == 1
        words, answers, counts, values = self._situations(self.own if follows_own else best)
        probes = random.permutation(len(words))[:PROBES]

        def worth(tree: Tree) -> float:
            return float(counts[probes] @ values[probes, self.episodes.choices(tree, words[probes])])

        possible = [*edits(best, nudging=True)]
        drops = [edit for edit in possible if edit[1] == constant(False)]
        drops.sort(key=lambda edit: -worth(with_edits(best, [edit])))
        drawn = [with_edits(best, [possible[at]]) for at in random.permutation(len(possible))[: self.racing.proposals]]
        proposals = sorted(drawn, key=lambda tree: -worth(tree))[: self.racing.entrants]
        answers[self.conditions.on_memory] &= self.rounds % MEMORY_ROUNDS == 0
        situations, thinned = Situations(answers, counts, values), with_edits(best, drops[: (len(drops) + 2) // 3])
        for origin, numbers in (best, ADDED_RULES), (thinned, ADDED_RULES), (fixed(0, self.counts), FRESH_RULES):
            rules = islice(situations.rules(self.episodes.choices(origin, words)), numbers[-1])
            trees = accumulate(rules, lambda tree, rule: rule.over(tree, self.conditions, self.counts), initial=origin)
            fitting = [tree for tree in trees if statements_in(tree) <= self.racing.statements] or [origin]
            proposals += [fitting[min(number, len(fitting) - 1)] for number in numbers]
        self.own = proposals[-1]
        constants = [fixed(action, self.counts) for action in range(values.shape[1])] if self.rounds == 1 else []
        return proposals[::-1] + constants

    def state_dict(self) -> dict[str, Any]:
        """The critic."""
        trees = [*map(tree_to_json, (self.own, self.last_best))]
        return {"rounds": self.rounds, "stalled": self.stalled, "trees": trees, **self.critic.state_dict()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Go on from a checkpoint."""
        self.rounds, self.stalled = state["rounds"], state["stalled"]
        self.own, self.last_best = (tree_from_json(each, self.episodes.readings.schema) for each in state["trees"])
        self.critic.load_state_dict(state)

    def _start_afresh(self) -> None:
        task, random = self.episodes.task, self.episodes.random
        self.critic = Critic(len(self.conditions.all), math.prod(self.counts), task.discount, random)
        self.own = fixed(0, self.counts)

    def _situations(self, policy: Tree) -> tuple[NDArray[Any], ...]:
        """Distinct rows of words from exploring, their answers, how often each came, and each action's value."""
        episodes, task, taught = self.episodes, self.episodes.task, list[int]()
        ask = (lambda seen: taught.append(task.taught(seen, episodes.encoding.actions))) if task.teacher else None
        words, outcomes = episodes.follow(policy, task.whims, 1 + episodes.round_steps // len(task.whims), ask)
        answers, drawn = self.conditions.answers(words), np.sort(episodes.random.permutation(len(words))[:SITUATIONS])
        _, firsts, counts = np.unique(words[drawn].view(f"V{words[0].nbytes}"), return_index=True, return_counts=True)
        if task.teacher:
            values = np.eye(math.prod(self.counts), dtype=np.float32)[taught]
        else:
            inputs = Inputs.of(answers ^ self.conditions.usual[:, None])
            self.critic.learn(inputs, outcomes, task.sweeps, episodes.random)
            values = self.critic.values(inputs)
        return words[drawn[firsts]], answers[:, drawn[firsts]], counts, values[drawn[firsts]]
