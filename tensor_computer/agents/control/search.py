"""The search for a policy, as a `Method`. Planning, tuning and rules take turns to propose, and races decide."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from tensor_computer.agents.control.editing import edits, folded, length_of, statements_in, with_edits
from tensor_computer.agents.control.encoding import MOST_CHOICES
from tensor_computer.agents.control.episodes import Episodes, mean_and_error
from tensor_computer.agents.control.improving import Improver
from tensor_computer.agents.control.planning import Planner
from tensor_computer.agents.control.programs import listing
from tensor_computer.agents.control.sketches import MOST_TERMS
from tensor_computer.agents.control.tuning import Tuner
from tensor_computer.agents.control.upgrading import upgraded
from tensor_computer.language.stored import tree_from_json, tree_to_json
from tensor_computer.language.tree import Tree, constant
from tensor_computer.learn.racing.race import Candidate, Challenge, race, score_up_to
from tensor_computer.learn.racing.search import Point, Racing
from train_harness.errors import UserError
from train_harness.randomness import generator_state, set_generator_state
from train_harness.run import Run

SHARES = {"planning": 64, "tuning": 16, "rl": 1, "imitation": 1}  # of the steps
FAVOUR = 8  # how many times their share rules get on integer observations, or while they gain
LOOKS, SURE = (25, 50, 100, 200, 400), 3.0  # episodes after which the goal is checked; standard errors to clear it by
SHORTENING_COST, PROBES = 4, 1000  # what a statement costs in the end, as a multiple; steps that edits are ranked on
SAVED = ("rounds", "raced", "first_trial", "confirmed", "failures", "shortening_until", "spent")


class PolicySearch:
    """First it improves `best`. Once `shorten` is called, it makes that shorter."""

    def __init__(self, run: Run, name: str, episodes: Episodes, racing: Racing) -> None:
        self.run, self.name, self.episodes, self.racing = run, name, episodes, racing
        self.goal, self.proposers = episodes.task.goal_of(episodes.environment), _proposers(episodes, racing)
        self.planner = next((each for each in self.proposers if isinstance(each, Planner)), None)
        idle = [constant(np.clip(0, *bounds)) for bounds in episodes.encoding.actions.bounds]
        self.best, self.coarser, self.curve = Candidate(listing(idle)), list[Tree](), list[Point]()
        self.rounds = self.raced = self.first_trial = self.failures = self.shortening_until = 0
        self.confirmed, self.spent = False, [episodes.round_steps] * len(self.proposers)  # the steps charged to each

    @property
    def finished(self) -> bool:
        """A plan is finished when it has settled, unless the user's own goal is met first."""
        if self.shortening_until:
            tired = self.failures >= self.racing.polish or self.episodes.spent >= self.shortening_until
            return tired or self.best.found_by == Planner.finder
        limits = (self.rounds, self.racing.rounds), (self.episodes.spent, self.racing.allowance)
        spent = any(limit is not None and used >= limit for used, limit in limits)
        if spent or all(each.finished for each in self.proposers) or (self.planner and self.planner.is_optimal):
            return True
        return self.confirmed and (not self.planner or self.planner.finished or self.episodes.task.goal is not None)

    def shorten(self) -> None:
        """Go on to shortening, for about half as many steps again."""
        self.shortening_until = self.shortening_until or 3 * self.episodes.spent // 2 + 10 * self.episodes.round_steps

    def advance(self, work: int) -> int:
        """One round, since what an environment's step costs is unknown."""
        if self.shortening_until:
            won = self._challenge(self._shorter(), self.best.found_by, SHORTENING_COST)
            self.failures = 0 if won else self.failures + 1
        else:
            self._take_turn()
        return work

    def candidates(self) -> list[Tree]:
        """The best policy."""
        return [self.best.row]

    def state_dict(self) -> dict[str, Any]:
        """Arrays and plain values."""
        return {name: getattr(self, name) for name in SAVED} | {
            "trees": [*map(tree_to_json, (self.best.row, *self.coarser))],
            "update": None if (update := self.episodes.readings.update) is None else tree_to_json(update),
            "best": (self.best.found_by, self.best.scores),
            "curve": self.curve,
            "episodes": (self.episodes.spent, generator_state(self.episodes.random)),
            "proposers": {each.finder: each.state_dict() for each in self.proposers},
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Go on from a checkpoint. Shortening that began for want of time is left for later."""
        if "forms" in state:  # release 0.1.0 kept statements
            self.best = Candidate(upgraded(state, self.episodes), state["kept"][0]["found_by"])
            self.curve, self.episodes.spent = [Point(*point) for point in state["curve"]], state["counts"][-1]
            self.rounds, _, self.raced, *_ = state["counts"]
            return
        if [*state["proposers"]] != [each.finder for each in self.proposers]:
            raise UserError("The checkpoint was made with other task.methods. Start a new run.")
        vars(self).update({name: state[name] for name in SAVED}, shortening_until=0)
        tree, *self.coarser = (tree_from_json(each, self.episodes.readings.schema) for each in state["trees"])
        if state["update"] is not None:
            self.episodes.remember(tree_from_json(state["update"], self.episodes.readings.schema))
        self.best, self.curve = Candidate(tree, *state["best"]), [Point(*point) for point in state["curve"]]
        self.episodes.spent, generator = state["episodes"]
        set_generator_state(self.episodes.random, generator)
        for each in self.proposers:
            each.load_state_dict(state["proposers"][each.finder])

    def _take_turn(self) -> None:
        """The proposer that has had the least of its share proposes."""
        waiting = [at for at, each in enumerate(self.proposers) if not each.finished]
        at = min(waiting, key=lambda at: self.spent[at] / SHARES[self.proposers[at].finder])
        proposer, before = self.proposers[at], self.episodes.spent
        trees = proposer.propose(self.best.row)
        won = bool(trees) and self._challenge(trees, proposer.finder, 1)
        if won:
            self.coarser = proposer.coarser() if isinstance(proposer, Tuner) else []
        is_favoured = isinstance(proposer, Improver) and (won or self.episodes.encoding.parts[0].scale == 1)
        self.spent[at] += (self.episodes.spent - before) // (FAVOUR if is_favoured else 1)

    def _challenge(self, trees: Sequence[Tree], finder: str, cost_factor: float) -> bool:
        """Race these policies against the best, and say whether one took its place."""
        racing, best, trials = self.racing, self.best, self._next_trials()
        score_up_to(self.episodes, [best], trials)
        price, length = cost_factor * racing.statement_cost * abs(best.mean), length_of(best.row)
        trees = [tree for tree in dict.fromkeys(map(folded, trees)) if statements_in(tree) <= racing.statements]
        margins = {tree: price * (length_of(tree) - length) for tree in trees}
        slack = math.inf if self.confirmed or self.goal is None else self.goal - best.mean  # to reach the goal will do
        entries = [Challenge(Candidate(tree, finder), best, min(slack, margins[tree])) for tree in trees]
        for winner in self._winners(entries, finder, trials):
            confirmed = self.goal is not None and winner.mean >= self.goal and self._meets(self.goal, winner.row)
            is_better = not self.confirmed and winner.mean - best.mean >= margins[winner.row]
            if confirmed or is_better or finder == Planner.finder:
                self.best, self.confirmed = winner, confirmed
                break
        self.raced += len(entries)
        self._record()
        return self.best is not best

    def _next_trials(self) -> range:
        """Begin a round. New trials replace the old every few rounds, so that luck does not last."""
        count, renew = self.racing.rungs[-1], self.racing.renew
        if renew and self.rounds and self.rounds % renew == 0:
            self.first_trial, self.best.scores = self.first_trial + count, []
        self.rounds += 1
        return range(self.first_trial, self.first_trial + count)

    def _winners(self, entries: list[Challenge], finder: str, trials: range) -> list[Candidate]:
        """A model has seen far more steps than a race does, so its plan stands unless it plainly loses."""
        planner, racing = self.planner, self.racing
        if planner and finder == planner.finder:
            return [plan for plan, _, _ in entries if self._is_borne_out(planner, plan, trials)]
        entries = [entry for entry in entries if entry.challenger.row != self.best.row]
        winners = [entry.challenger for entry in race(self.episodes, entries, trials, racing.rungs, racing.keep)]
        if planner and not planner.finished and self.best.found_by == planner.finder:
            return [winner for winner in winners if _plainly_beats(winner, self.best)]
        return winners

    def _is_borne_out(self, planner: Planner, plan: Candidate, trials: range) -> bool:
        score_up_to(self.episodes, [plan], trials)
        mean, error = mean_and_error(plan.scores)
        planner.review(mean + SURE * error)
        stands = not _plainly_beats(self.best, plan)
        planner.is_optimal &= stands and (self.goal is None or planner.expected >= self.goal)
        return stands

    def _record(self) -> None:
        self.curve.append(Point(self.episodes.spent, self.raced, self.best.mean))
        figures = {f"{self.name}/{field}": value for field, value in self.curve[-1]._asdict().items()}
        self.run.board.scalars(figures | {f"{self.name}/statements": statements_in(self.best.row)}, self.rounds)
        self.run.progress.show(self.name, self.rounds, self.racing.rounds, figures)

    def _meets(self, goal: float, tree: Tree) -> bool:
        """Whether a policy clears the goal on episodes that did not choose it."""
        player, seeds, returns = self.episodes.player(tree), self.episodes.new_seeds(LOOKS[-1]), list[float]()
        for look in LOOKS:
            returns += [self.episodes.play(player, seed) for seed in seeds[len(returns) : look]]
            mean, error = mean_and_error(returns)
            if mean < goal or self.run.stopping or (look > LOOKS[1] and mean - SURE * error > goal):
                break
        return mean - SURE * error >= goal

    def _shorter(self) -> list[Tree]:
        """Edits in order of how little they change the actions for what they save: the first few, and more together."""
        episodes, best = self.episodes, self.best.row
        words = episodes.random.permutation(episodes.follow(best, [0.0], 4 * PROBES).words)[:PROBES]
        actions, length, harms = episodes.player(best).decide(words), length_of(best), {}
        for edit in edits(best):
            if (saving := length - length_of(tree := with_edits(best, [edit]))) > 0:
                changes = episodes.player(tree).decide(words) - actions.astype(float)
                harm = np.abs(changes if episodes.encoding.actions.space == "Box" else changes != 0).mean()
                harms[edit] = (harm + 1e-6) / saving
        order, coarser, self.coarser = sorted(harms, key=harms.__getitem__), self.coarser, []
        together = [order[: len(order) >> halvings][::-1] for halvings in range(1, len(order).bit_length() - 1)]
        alone = [[edit] for edit in order[self.failures * self.racing.entrants :][: self.racing.entrants]]
        return coarser + [with_edits(best, chosen) for chosen in together + alone]


def _plainly_beats(winner: Candidate, loser: Candidate) -> bool:
    lead, error = mean_and_error(np.subtract(winner.scores, loser.scores).tolist())
    return lead > SURE * error


def _proposers(episodes: Episodes, racing: Racing) -> list[Planner | Tuner | Improver]:
    """Those that suit the spaces. A teacher is imitated by rules alone."""
    task, actions = episodes.task, episodes.encoding.actions
    methods, proposers = ["rules"] if task.teacher else task.methods, list[Planner | Tuner | Improver]()
    if "planning" in methods and actions.counts and not (planner := Planner(episodes, racing.statements)).finished:
        proposers.append(planner)
    is_small = len(episodes.readings.all) <= MOST_TERMS
    if "tuning" in methods and (is_small or not actions.counts or "rules" not in methods):
        proposers.append(Tuner(episodes, racing.statements))
    if "rules" in methods and actions.counts:
        proposers.append(Improver(episodes, racing))
    if task.teacher and not proposers:
        raise UserError(f"task.teacher: imitation needs discrete actions, at most {MOST_CHOICES} in all.")
    if not proposers:
        raise UserError(f"task.methods={[*methods]}: none of these suits the environment's spaces. Add tuning.")
    return proposers
