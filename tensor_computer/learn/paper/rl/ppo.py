"""Proximal policy optimization as a stage's method. With a program to start from, the policy first clones that."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from tensor_computer.learn.paper.rewards.scorer import LARGEST_CASE, Scorer
from tensor_computer.learn.paper.rewards.shaping import Shaping
from tensor_computer.learn.paper.rl.episodes import Player, advantages
from tensor_computer.learn.paper.rl.networks import Agent, Observation
from tensor_computer.learn.paper.rl.writing import ActionSpace
from tensor_computer.learn.state import StageMethod, StageState
from tensor_computer.statements.vocabulary import EMPTY, KIND, Row
from train_harness.checks import check_between, check_whole
from train_harness.loop import Evaluation, Trainee, training
from train_harness.optimizers import Adam, OptimizerFactory
from train_harness.randomness import generator_state, set_generator_state
from train_harness.schedules import Constant, Schedule

STREAM = 1  # of the stage's randomness
KEPT_ROWS = 16
EPISODE_WORK = 20_000
STEEPEST = 0.5  # the norm that gradients are clipped to
SPARE_SLOTS = 2  # beyond a starting program's
CLONED = 0.1  # the chance of writing a starting program exactly, at which cloning gives way to exploring around it
ANCHOR = 0.1  # the weight of keeping that chance up, without which entropy would dissolve a clone that scores badly


@dataclass(frozen=True)
class PPO:
    """conf/rl/default.yaml describes the settings."""

    rewards: Shaping = field(default_factory=Shaping)
    optimizer: OptimizerFactory = partial(Adam, lr=3e-3)  # noqa: RUF009
    lr_schedule: Schedule = field(default_factory=Constant)
    batches: int = 60
    episodes: int = 256
    epochs: int = 2
    cases: int = 32
    slots: int = 6
    temporaries: int = 2
    width: int = 64
    discount: float = 0.99
    gae_lambda: float = 0.95
    clip: float = 0.2
    value_weight: float = 0.5
    entropy_weight: float = 0.15
    statement_cost: float = 0.002

    def __post_init__(self) -> None:
        check_whole(self, batches=1, episodes=2, epochs=1, cases=1, slots=1, temporaries=1, width=2)
        check_between(self, "discount", "gae_lambda", "clip", most=1)
        check_between(self, "value_weight", "entropy_weight", "statement_cost")

    def __call__(self, state: StageState) -> StageMethod:
        """The method, for one stage."""
        return _Reinforcement(state, self)


class _Reinforcement(StageMethod):
    finder, trains = "rl", True

    def __init__(self, state: StageState, settings: PPO) -> None:
        super().__init__(state)
        self.settings, self.exceptions = settings, settings.rewards.exceptions

    def steps(self) -> Iterator[int]:
        """Train a new policy until one of its programs is a solution, and hand its best ones on."""
        state, settings = self.state, self.settings
        with state.phase("rl") as phase:
            trainee = _Training(settings, state)
            outcome = yield from training(
                state.run,
                trainee,
                settings.batches * settings.epochs,
                optimizer=settings.optimizer,
                schedule=settings.lr_schedule,
                clip=STEEPEST,
                evaluate_every=settings.epochs,
                name=f"{state.record.task}: PPO",
                step_work=EPISODE_WORK * settings.episodes // settings.epochs,
            )
            state.count(phase, trainee.played["candidates"])
            for name, count in ("steps", outcome.steps), ("episodes", trainee.played["episodes"]):
                phase[name] = phase.get(name, 0) + count
            state.hand_on([row for _, row in trainee.kept])


class Batch(NamedTuple):
    """The steps of some episodes, as the loss reads them."""

    seen: Observation
    decisions: Tensor
    biases: list[Tensor]
    likelihoods: Tensor  # under the policy that played them
    advantages: Tensor
    returns: Tensor


def clipped_loss(likelihoods: Tensor, old: Tensor, advantages: Tensor, clip: float) -> Tensor:
    """PPO's objective, negated: a decision gains nothing from a change in its odds beyond `clip`."""
    ratios = (likelihoods - old).exp()
    return -torch.minimum(ratios * advantages, ratios.clamp(1 - clip, 1 + clip) * advantages).mean()


class _Training(Trainee):
    """Each batch of episodes serves `epochs` steps of the optimizer."""

    def __init__(self, settings: PPO, state: StageState) -> None:
        problem, start = state.problem, state.start
        self.settings, self.problem, self.random = settings, problem, state.random(STREAM)
        space, slots = (
            ActionSpace(problem.vocabulary, settings.temporaries, start),
            min(settings.slots, problem.statements),
        )
        self.script = None if start is None else space.decisions(start)
        slots = slots if self.script is None else max(slots, len(self.script) - 1 + SPARE_SLOTS)
        cells = LARGEST_CASE * len(problem.vocabulary.bases)
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(int(self.random.integers(2**31)))
            self.agent = Agent(space.sizes, len(space.variables), cells, slots, settings.width)
        self.device = state.run.device_for(gpu_pays=False)
        super().__init__(self.agent.to(self.device))
        self.scorer = Scorer(problem, settings.rewards, settings.cases)
        self.player = Player(self.agent, space, self.scorer, settings.statement_cost)
        self.batch: Batch | None = None
        self.kept: list[tuple[float, Row]] = []
        self.played = {"episodes": 0, "candidates": 0}
        self.figures: dict[str, float] = {}

    def loss(self, step: int) -> Tensor:
        settings = self.settings
        cloning = self._cloning_loss()
        if self.batch is None and cloning > 0:
            return cloning
        if self.batch is None or step % settings.epochs == 0:
            self.batch = self._play()
        seen, decisions, biases, old, gains, returns = self.batch
        state = self.agent(seen)
        likelihoods, entropies = self.agent.assess(state, decisions, biases)
        losses = {
            "rl/policy_loss": clipped_loss(likelihoods, old, gains, settings.clip),
            "rl/value_loss": (self.agent.value(state) - returns).square().mean(),
            "rl/entropy": entropies.mean(),
        }
        self.figures |= {name: loss.item() for name, loss in losses.items()}
        policy, value, entropy = losses.values()
        return policy + settings.value_weight * value - settings.entropy_weight * entropy + ANCHOR * cloning

    def _cloning_loss(self) -> Tensor:
        """Behavioural cloning: how far the log probability of the starting program falls short of CLONED."""
        if self.script is None:
            return torch.zeros((), device=self.device)
        seen, decisions, biases, *_ = self.player.play(1, self.random, self.script)
        loss = -self.agent.assess(self.agent(seen), decisions, biases)[0].sum()
        self.figures["rl/cloning_loss"] = loss.item()
        return (loss + math.log(CLONED)).relu()

    def _play(self) -> Batch:
        settings = self.settings
        if self.scorer.catch_up():
            self.kept = []
        played = self.player.play(settings.episodes, self.random)
        self.scorer.submit(played.fitting)
        leaders = [(played.scores[at], played.rows[at]) for at in np.argsort(-played.scores, kind="stable")[:KEPT_ROWS]]
        distinct = {row.tobytes(): (score, row[row[:, KIND] != EMPTY]) for score, row in leaders}
        distinct = {entry[1].tobytes(): entry for entry in (*self.kept, *distinct.values())}
        self.kept = sorted(distinct.values(), key=lambda entry: -entry[0])[:KEPT_ROWS]
        self.played["episodes"] += settings.episodes
        self.played["candidates"] += len(played.decisions)
        self.figures |= {"rl/reward": played.scores.mean(), "rl/best_reward": self.kept[0][0]}
        gains = advantages(played.rewards, played.values, settings.discount, settings.gae_lambda)[played.taken]
        parts = (gains - gains.mean()) / (gains.std() + 1e-8), gains + played.values[played.taken]
        return Batch(*played[:4], *(torch.as_tensor(part, dtype=torch.float32, device=self.device) for part in parts))

    def evaluate(self, steps_taken: int) -> Evaluation:
        return Evaluation({**self.figures, "rl/episodes": self.played["episodes"]}, done=self.problem.solved)

    def state_dict(self) -> dict[str, Any]:
        return {
            "random": generator_state(self.random),
            "submitted": [*self.scorer.submitted.values()],
            "scored": self.scorer.counterexamples,
            **{name: getattr(self, name) for name in ("batch", "kept", "played")},
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """The problem is as it was when training began, so it is shown the same programs again."""
        set_generator_state(self.random, state["random"])
        for row in state["submitted"]:
            self.scorer.submit([row])
        self.kept, self.played = state["kept"], state["played"]
        if state["scored"] == len(self.problem.counterexamples):
            self.scorer.catch_up()
        if state["batch"] is not None:
            seen, decisions, biases, *rest = state["batch"]
            seen, biases, rest = ([part.to(self.device) for part in parts] for parts in (seen, biases, rest))
            self.batch = Batch(Observation(*seen), decisions.to(self.device), biases, *rest)
