"""The one training loop."""

import math
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from typing import Any, TypeVar, cast

import torch
from torch import Tensor, nn

from train_harness.optimizers import Adam, Optimizer, OptimizerFactory, clip_gradients
from train_harness.run import Run
from train_harness.schedules import Cosine, Schedule

COSINE_DECAY = Cosine()

Result = TypeVar("Result")


@dataclass(frozen=True)
class Evaluation:
    """How a trainee is doing."""

    metrics: Mapping[str, float] = field(default_factory=dict)  # shown, and logged under these names
    score: float | None = None  # lower is better: the loop ends on the parameters that scored lowest
    done: bool = False  # the goal is reached, so the loop ends early


class Trainee(ABC):
    """A module and its loss. The other methods are optional hooks."""

    # Torch's threads, if not the usual. A pool does nothing for small steps, and on a busy machine it stalls them.
    threads: int | None = None

    def __init__(self, module: nn.Module) -> None:
        self.module = module

    @abstractmethod
    def loss(self, step: int) -> Tensor:
        """The scalar to minimise at this step, counted from 0."""

    def backward(self, step: int) -> Tensor:
        """Fill the parameters' `grad`, which start as None, and return the loss. Override it to bypass autograd."""
        loss = self.loss(step)
        loss.backward()
        return loss

    def after_step(self, step: int) -> None:  # noqa: B027
        """Called once the parameters have moved, for instance to project them onto a constraint."""

    def evaluate(self, steps_taken: int) -> Evaluation:
        """Called every `evaluate_every` steps and after the last. Values may be read from the device here."""
        return Evaluation()

    def state_dict(self) -> dict[str, Any]:
        """What resuming needs beyond the module and the global random state: carried state, own generators."""
        return {}

    def load_state_dict(self, state: dict[str, Any]) -> None:  # noqa: B027
        """Continue from a `state_dict`."""


@dataclass
class Outcome:
    """Where training stands. `score` and `metrics` are those of the parameters that the module is left with."""

    steps: int = 0
    loss: float = math.nan  # of the last step
    score: float | None = None
    metrics: dict[str, float] = field(default_factory=dict)
    done: bool = False  # the trainee reached its goal
    stopped: bool = False  # the time budget or a signal cut training short
    diverged: bool = False  # the loss is no longer finite


def train(run: Run, trainee: Trainee, steps: int, **options: Any) -> Outcome:
    """Take up to `steps` optimizer steps, and leave the module at its best evaluation. See `training` for options."""
    return completed(training(run, trainee, steps, **options))


def completed(steps: Generator[Any, None, Result]) -> Result:
    """Run a generator to its end, and give what it returns."""
    try:
        while True:
            next(steps)
    except StopIteration as end:
        return cast(Result, end.value)


def training(
    run: Run,
    trainee: Trainee,
    steps: int,
    *,
    optimizer: OptimizerFactory = Adam,
    schedule: Schedule = COSINE_DECAY,
    clip: float | None = None,
    evaluate_every: int = 100,
    name: str = "train",
    step_work: int = 1,
) -> Generator[int, None, Outcome]:
    """`train`, for a caller with other things to do: it pauses after each step, and yields `step_work`.

    The module must already be on its device. `name` labels the progress display and this call's part of the
    checkpoint, so each call in a run needs its own.
    """
    parameters: list[Tensor] = [parameter for parameter in trainee.module.parameters() if parameter.requires_grad]
    session = _Session(run, trainee, optimizer(parameters), steps, name)
    full_rates = [group["lr"] for group in session.optimizer.param_groups]
    session.resume()  # which may replace the groups
    rates = list(zip(session.optimizer.param_groups, full_rates, strict=True))
    outcome, loss = session.outcome, None
    with _threads(trainee.threads), torch.enable_grad():
        while outcome.steps < steps and not (outcome.done or outcome.diverged or run.stopping):
            step = outcome.steps
            share = schedule(step, steps)
            for group, rate in rates:
                group["lr"] = rate * share
            for parameter in parameters:
                parameter.grad = None
            loss = trainee.backward(step)
            if clip is not None:
                clip_gradients(parameters, clip)
            session.optimizer.step()
            trainee.after_step(step)
            outcome.steps += 1
            run.steps += 1
            if outcome.steps % evaluate_every == 0 or outcome.steps == steps:
                session.evaluate(loss)
                loss = None
            if run.checkpoint_due:
                session.save()
            yield step_work
        return session.finish(loss)


@contextmanager
def _threads(count: int | None) -> Iterator[None]:
    usual = torch.get_num_threads()
    torch.set_num_threads(count or usual)
    try:
        yield
    finally:
        torch.set_num_threads(usual)


class _Session:
    """All that one call of the loop does between steps: evaluating, keeping the best, saving and resuming."""

    def __init__(self, run: Run, trainee: Trainee, optimizer: Optimizer, steps: int, name: str) -> None:
        self.run, self.trainee, self.optimizer, self.steps, self.name = run, trainee, optimizer, steps, name
        self.parts: dict[str, Any] = {"module": trainee.module, "optimizer": optimizer, "trainee": trainee}
        self.outcome = Outcome()
        self.best: dict[str, Tensor] | None = None

    def evaluate(self, loss: Tensor) -> None:
        outcome, evaluation = self.outcome, self.trainee.evaluate(self.outcome.steps)
        outcome.loss = loss.item()
        outcome.done, outcome.diverged = bool(evaluation.done), not math.isfinite(outcome.loss)
        metrics = {name: float(value) for name, value in evaluation.metrics.items()}
        if evaluation.score is not None and evaluation.score < (math.inf if outcome.score is None else outcome.score):
            outcome.score, outcome.metrics = float(evaluation.score), metrics
            self.best = {name: tensor.clone() for name, tensor in self.trainee.module.state_dict().items()}
        elif self.best is None:
            outcome.metrics = metrics
        shown = {"train/loss": outcome.loss, **metrics}
        self.run.board.scalars(shown | {"train/learning_rate": self.optimizer.param_groups[0]["lr"]}, self.run.steps)
        self.run.progress.show(self.name, outcome.steps, self.steps, shown)

    def finish(self, unevaluated_loss: Tensor | None) -> Outcome:
        outcome = self.outcome
        if outcome.steps < self.steps and not (outcome.done or outcome.diverged):
            self.save()  # before the extra evaluation, which an uninterrupted run would not have made
            outcome.stopped = True
        else:
            self.run.discard(self.name)
        if unevaluated_loss is not None:
            self.evaluate(unevaluated_loss)
        if self.best is not None:
            self.trainee.module.load_state_dict(self.best)
        return outcome

    def save(self) -> None:
        states = {name: part.state_dict() for name, part in self.parts.items()}
        self.run.save(self.name, states | {"outcome": asdict(self.outcome), "best": self.best})

    def resume(self) -> None:
        if (saved := self.run.restore(self.name)) is not None:
            for name, part in self.parts.items():
                part.load_state_dict(saved[name])
            self.outcome, self.best = Outcome(**saved["outcome"]), saved["best"]
