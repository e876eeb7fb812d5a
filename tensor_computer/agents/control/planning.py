"""Where observations repeat: estimate a model, solve it, and distil the solution into a short tree."""

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tensor_computer.agents.control.conditions import Conditions, values_of
from tensor_computer.agents.control.editing import length_of, statements_in, within_choices
from tensor_computer.agents.control.episodes import Episodes
from tensor_computer.agents.control.model import MOST_STATES, Dynamics, Model
from tensor_computer.agents.control.programs import JUMPS
from tensor_computer.agents.control.rules import Situations, fixed
from tensor_computer.language.schema import Row
from tensor_computer.language.tree import Tree, call, constant
from tensor_computer.statements.generating.loops import NoStatementsError
from tensor_computer.statements.generating.selection import SIGNED_FORMS

REACHES = (0.25, 0.5, 1.0, 2.0)  # the discounts that are tried, as shares of the horizon
BATCHES, GROWTH = 6, 0.07  # in a round, and each one's share of the steps so far
DRAWS, SETTLED = 6, 0.003  # models that regret is averaged over, and the share of the largest reward that ends it
SHORTFALL, MOST_SHORTFALLS = 0.1, 3  # of a real return, as a share of the largest reward, and how many end the planning
SAVED = ("finished", "expected", "regret", "shortfalls", "is_optimal")
MOST_STEPS, MOST_RULES, VISITS = 3_000_000, 24, 10_000
SEARCH_WORK, SEARCHED_READINGS = 50_000_000, 16
OPERATIONS = {*SIGNED_FORMS, *JUMPS, "not", "and", "or", "if", "negate"} - {"shift_left", "shift_right", "bit_not"}


class Planner:
    """Explores by posterior sampling, until more steps are unlikely to change the plan's return."""

    finder = "planning"

    def __init__(self, episodes: Episodes, statements: int) -> None:
        self.episodes, self.statements, self.counts = episodes, statements, episodes.encoding.actions.counts
        self.model = Model(math.prod(self.counts), episodes.encoding.size + 1)
        self.model.add(episodes.survey)
        self.finished = len(self.model.words) > min(MOST_STATES // 2, len(episodes.survey.words) // 3)
        self.expected, self.regret = 0.0, math.inf  # the last plan's return, and what it may lose by the model's errors
        self.shortfalls = 0  # plans whose real return was well below the expected one
        self.is_optimal = False  # whether it has settled, and its tree is expected to do as well

    def propose(self, _best: Tree) -> list[Tree]:
        """Explore, and offer the shortest tree that the model thinks nearly as good as any."""
        model, earlier_regret = self.model, self.regret
        optimism = max(0.0, model.estimate().values().max()) + model.scale
        for _ in range(BATCHES):
            self._explore(model.draw(self.episodes.random, optimism))
            if len(model.words) > MOST_STATES:
                self.finished = True
                return []
        dynamics, draws = model.estimate(), [model.draw(self.episodes.random, optimism) for _ in range(DRAWS)]
        reach = max(REACHES, key=lambda reach: round(dynamics.expected(dynamics.plan(reach)), 6))
        plan, tolerance = dynamics.plan(reach), SETTLED * model.scale
        self.expected = dynamics.expected(plan)
        self.regret = float(np.mean([each.expected(each.plan(reach)) - each.expected(plan) for each in draws]))
        settled = max(self.regret, earlier_regret) < tolerance  # one estimate from so few draws is low by chance
        self.finished = bool(settled or model.counts.sum() > MOST_STEPS)
        returns = {}
        for tree in self._distilled(dynamics, dynamics.values(reach)):
            with suppress(NoStatementsError):
                if statements_in(tree) <= self.statements:
                    returns[tree] = dynamics.expected(self.episodes.choices(tree, model.words))
        enough = max(returns.values()) - tolerance / 3
        tree = min((tree for tree, value in returns.items() if value >= enough), key=length_of)
        self.is_optimal = settled and returns[tree] > self.expected - 3 * tolerance
        return [tree]

    def review(self, at_most: float) -> None:
        """Hear a bound on the last proposal's real return. If it keeps falling short, the model or the tree is wrong.

        A shortfall says nothing while the model itself expects to lose more than a reward by what it has not seen.
        """
        shortfall, scale = self.expected - at_most, self.model.scale
        self.is_optimal &= shortfall <= 3 * SETTLED * scale
        if self.regret <= scale and shortfall > SHORTFALL * scale:
            self.shortfalls += 1
        self.finished |= self.shortfalls >= MOST_SHORTFALLS

    def state_dict(self) -> dict[str, Any]:
        """The counts."""
        return {name: getattr(self, name) for name in SAVED} | {"model": vars(self.model) | {"numbers": {}}}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Go on from a checkpoint."""
        vars(self.model).update(state["model"])
        self.model.numbers = {row.tobytes(): at for at, row in enumerate(self.model.words[1:, :-1], 1)}
        vars(self).update({name: state[name] for name in SAVED})

    def _explore(self, drawn: Dynamics) -> None:
        """Follow the best plan for a drawn model, with about one random action in an episode, and count the steps."""
        model, episodes, choices, plan = self.model, self.episodes, [*np.ndindex(self.counts)], drawn.plan()
        table, steps = {key: choices[plan[state]] for key, state in model.numbers.items()}, model.counts.sum()

        def choose(words: NDArray[np.int32]) -> tuple[int, ...]:
            return table.get(words[:-1].tobytes()) or choices[episodes.random.integers(len(choices))]

        chance = np.clip(model.starts.sum() / steps, 0.02, 0.3)
        model.add(episodes.explore(choose, [chance], min(episodes.round_steps, 200 + int(GROWTH * steps))))

    def _distilled(self, dynamics: Dynamics, values: NDArray[np.float64]) -> Iterator[Tree]:
        """Lists of rules, fitted where the plan or the list so far leads (VIPER); a table; and the tree search's."""
        readings, words, plan = self.episodes.readings, self.model.words, values.argmax(axis=0)
        visits, conditions = dynamics.visits(plan), Conditions(readings, words[1:])
        weights = visits * VISITS / visits.sum()
        answers = conditions.answers(words)
        for offered in answers & ~conditions.on_pairs[:, None], answers:
            situations, actions = Situations(offered, weights, values.T / self.model.scale), np.zeros_like(plan)
            yield (tree := fixed(0, self.counts))
            for rule in islice(situations.rules(actions), MOST_RULES):
                yield (tree := rule.over(tree, conditions, self.counts))
                own = dynamics.visits(actions)
                situations.counts = (weights + own * VISITS / own.sum() / 4).astype(np.float32)
        stakes = weights * np.ptp(values, axis=0)
        seen = np.flatnonzero(stakes > 1e-5 * stakes.sum())
        if len(readings.all) > SEARCHED_READINGS or not len(seen):
            return
        cells = values_of([*readings.variables], readings, words)
        if readings.size == 1:
            *others, commonest = sorted({*plan[seen].tolist()}, key=lambda action: (plan[seen] == action).sum())
            tree = fixed(commonest, self.counts)
            for action in reversed(others):
                states = constant(sorted(cells[seen[plan[seen] == action], 0].tolist()))
                tree = call("if", call("contains", states, readings.variables[0]), fixed(action, self.counts), tree)
            yield tree
        if self.finished and len(self.counts) == 1:
            yield from self._searched([Row(tuple(cells[at].tolist()), (int(plan[at]),)) for at in seen])

    def _searched(self, rows: list[Row]) -> Iterator[Tree]:
        from tensor_computer.learn.trees.search import TreeSearch  # its kernels take a while to load

        search = TreeSearch(self.episodes.readings.schema, rows, self.episodes.new_seeds(1)[0], OPERATIONS)
        while search.work < SEARCH_WORK and not search.finished:
            search.advance()
        for candidate in search.candidates():
            yield within_choices(candidate.results[0], self.counts[0])
