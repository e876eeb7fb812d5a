"""Scoring programs for a problem, and sending it those that fit. PPO and the refiners both go through this."""

from collections.abc import Sequence
from typing import NamedTuple

from tensor_computer.learn.paper.rewards.distances import Shares
from tensor_computer.learn.paper.rewards.running import Runner, States
from tensor_computer.learn.paper.rewards.shaping import Shaping, passed, share_right
from tensor_computer.learn.problem import Problem
from tensor_computer.statements.vocabulary import EMPTY, KIND, Row, statements_in
from train_harness.errors import UserError

LARGEST_CASE = 64  # array elements
MOST_SUBMITTED = 4  # from one batch


class Scores(NamedTuple):
    """How a batch of programs did."""

    states: States
    rewards: Shares  # each program's mean over the cases
    accuracies: Shares


class Scorer:
    """Scores on the first `count` of the problem's cases, among which are its latest counterexamples."""

    def __init__(self, problem: Problem, shaping: Shaping, count: int) -> None:
        self.problem, self.shaping, self.count = problem, shaping, count
        self.submitted: dict[bytes, Row] = {}
        self.counterexamples = -1  # how many the problem had when the cases were chosen
        self.catch_up()

    def catch_up(self) -> bool:
        """Take in the problem's new counterexamples, and say whether there were any: scores then change."""
        if self.counterexamples == len(self.problem.counterexamples):
            return False
        self.counterexamples = len(self.problem.counterexamples)
        if not (cases := [case for case in self.problem.cases if case.size <= LARGEST_CASE][: self.count]):
            raise UserError(f"PPO and the refiners need cases with at most {LARGEST_CASE} array elements.")
        self.runner = Runner(self.problem, cases)
        return True

    def score(self, rows: Sequence[Row] | Row) -> Scores:
        """Run programs of one length. The auxiliary reward is for outputs that are already right at the checkpoints."""
        shaping, runner = self.shaping, self.runner
        states = runner.run(rows, shaping.most_steps)
        rewards = shaping.reward(states, runner.goals)
        for steps in shaping.checkpoints if shaping.auxiliary else ():
            rewards += shaping.auxiliary / len(shaping.checkpoints) * share_right(runner.run(rows, steps), runner.goals)
        return Scores(states, rewards.mean(-1), passed(states, runner.goals).mean(-1))

    def submit(self, fitting: Sequence[Row] | Row) -> None:
        """Have the problem judge the shortest few that it has not seen. A wrong one adds counterexamples."""
        packed = (row[row[:, KIND] != EMPTY] for row in fitting)
        new = {row.tobytes(): row for row in packed if row.tobytes() not in self.submitted}
        for row in sorted(new.values(), key=statements_in)[:MOST_SUBMITTED]:
            if not self.problem.solved:
                self.submitted[row.tobytes()] = row
                self.problem.submit(self.problem.routine(row))
