"""The gradient phases of one stage: rounds of many random rows, each annealed on the soft machine and then hardened."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from tensor_computer.learn.gradient.lessons import Lesson, lesson_from
from tensor_computer.learn.gradient.losses import CrossEntropy, Loss
from tensor_computer.learn.gradient.relaxations import Gumbel, Relaxation
from tensor_computer.learn.gradient.schedules import Annealing, Moment, Schedule
from tensor_computer.learn.gradient.selectors import RowSelectors, menu_for
from tensor_computer.soft.bits import check_width, straight_through
from tensor_computer.soft.gates import Gates, Product
from tensor_computer.soft.rows import RowMachine
from tensor_computer.statements.vocabulary import FIELDS, KIND, Row, Vocabulary
from tensor_computer.tasks.task import Case
from train_harness import schedules
from train_harness.errors import UserError
from train_harness.loop import COSINE_DECAY, Evaluation, Trainee, train
from train_harness.optimizers import Adam, OptimizerFactory
from train_harness.run import Run

Judge = Callable[[list[Row]], tuple[float, bool]]  # the best accuracy of some rows, and whether one is a solution

FAST_ADAM = partial(Adam, lr=1.0)
KEPT_ROWS, JUDGED_ROWS = 64, 3
LEAST_STEPS = 10
STEEPEST = 1.0
EVALUATIONS = 10  # in each round
RANKING_CASES = 32
GPU_MACHINES = 4096  # rows times cases in a step, from which a GPU repays its start


class Descent(NamedTuple):
    """What the gradient phases leave."""

    rows: list[Row]  # hardened, best first; none if every case is too long for the soft machine
    phases: list[dict[str, Any]]  # phase, steps, seconds, best_accuracy


@dataclass(frozen=True)
class Gradients:
    """The settings of the gradient phases. conf/gradients/default.yaml describes each."""

    relaxation: Relaxation = field(default_factory=Gumbel)
    gates: Gates = field(default_factory=Product)
    loss: Loss = field(default_factory=CrossEntropy)
    schedule: Schedule = field(default_factory=Annealing)
    optimizer: OptimizerFactory = FAST_ADAM
    lr_schedule: schedules.Schedule = COSINE_DECAY
    rounds: int = 1
    steps: int = 150
    work: float = 6e8
    restarts: int = 16
    batch: int = 8
    slots: int = 6
    temporaries: int = 2
    width: int = 8
    elements: int = 3
    spread: float = 1.0
    decay: float = 0.08
    fault_cost: float = 0.05
    compiled: bool = True

    def __post_init__(self) -> None:
        check_width(self.width)
        for name in ("rounds", "steps", "restarts", "batch", "slots", "temporaries", "elements"):
            least, value = int(name != "rounds"), getattr(self, name)
            if not isinstance(value, int) or value < least:
                raise UserError(f"gradients.{name}={value}: give a whole number, at least {least}.")
        for name, most in {"work": math.inf, "spread": math.inf, "fault_cost": math.inf, "decay": 1}.items():
            if not isinstance(value := getattr(self, name), int | float) or not 0 <= value <= most:
                raise UserError(f"gradients.{name}={value}: give a number from 0 to {most}.")

    def descend(
        self,
        run: Run,
        stage: str,
        vocabulary: Vocabulary,
        cases: Sequence[Case],
        *,
        mask: int | None = None,
        seed: int = 0,
        judge: Judge,
        start: Row | None = None,
    ) -> Descent:
        """Train until the judge accepts a hardened row, the rounds are over or the run is stopping."""
        record = _Record(judge)
        lesson = lesson_from(cases, mask, width=self.width, elements=self.elements)
        if lesson is None or not self.rounds or run.stopping:
            return record.descent()
        if start is not None and any(vocabulary.forms[kind].needs_room for kind in start[:, KIND]):
            return record.descent()
        menu = menu_for(vocabulary, temporaries=self.temporaries, loops=lesson.longest > 0, start=start)
        slots, sweeps = max(self.slots, 0 if start is None else len(start)), lesson.longest + 1
        inputs = [case.arguments for case in lesson.cases]
        machine = RowMachine(
            menu, inputs, slots=slots, sweeps=sweeps, width=lesson.width, gates=self.gates, compiled=self.compiled
        )
        steps = self._affordable_steps(machine)
        device = run.device_for(gpu_pays=self.compiled and self.restarts * self.batch >= GPU_MACHINES)
        machine.to(device)
        generator = torch.Generator(device).manual_seed(seed)
        between, first = f"{stage}: between rounds of gradients", 0
        if saved := run.restore(between):
            first = saved["rounds"]
            record.load_state_dict(saved, generator)
        for number in range(first, self.rounds):
            selectors = RowSelectors(menu, self.restarts, slots, self.spread, generator, start)
            train(
                run,
                _Round(self, run, stage, machine, lesson, selectors, generator, steps, record),
                steps,
                optimizer=self.optimizer,
                schedule=self.lr_schedule,
                evaluate_every=-(-steps // EVALUATIONS),
                name=f"{stage}: gradients" + f", round {number + 1}" * (self.rounds > 1),
            )
            if record.solved or run.stopping:
                break
            if number + 1 < self.rounds:
                run.save(between, {"rounds": number + 1, **record.state_dict(generator)})
        if not run.stopping:
            run.discard(between)
        return record.descent()

    def _affordable_steps(self, machine: RowMachine) -> int:
        if not self.compiled:
            return self.steps
        each = len(machine.running.circuits[0].operations) * machine.slots * machine.sweeps * self.restarts * self.batch
        return int(min(self.steps, max(LEAST_STEPS, self.work / each)))


class _Record:
    """The best hardened rows with their losses, and the work of each phase, over all rounds."""

    def __init__(self, judge: Judge) -> None:
        self.judge, self.since = judge, time.monotonic()
        self.losses: dict[bytes, float] = {}
        self.judged: list[Row] = []
        self.phases: dict[str, dict[str, Any]] = {}
        self.solved, self.accuracy = False, 0.0

    def consider(self, rows: Row, losses: list[float]) -> None:
        """Keep the best rows. The judge sees the first few new ones, if they beat all before them or have no loss."""
        new = [(row, loss) for row, loss in zip(rows, losses, strict=True) if row.tobytes() not in self.losses]
        for rank, (row, loss) in enumerate(sorted(new, key=lambda pair: pair[1])):
            if self.solved:
                break
            if rank < JUDGED_ROWS and (loss == 0 or loss < min(self.losses.values(), default=math.inf)):
                accuracy, self.solved = self.judge([row])
                self.judged.append(row)
                self.accuracy = max(self.accuracy, accuracy)
            self.losses[row.tobytes()] = -math.inf if self.solved else loss
        self.losses = dict(sorted(self.losses.items(), key=lambda item: item[1])[:KEPT_ROWS])

    def charge(self, phase: str, steps: int) -> None:
        entry = self.phases.setdefault(phase, {"phase": phase, "steps": 0, "seconds": 0.0, "best_accuracy": 0.0})
        before, self.since = self.since, time.monotonic()
        entry["steps"] += steps
        entry["seconds"] += self.since - before
        entry["best_accuracy"] = self.accuracy

    def descent(self) -> Descent:
        rows = [np.frombuffer(row, np.int64).reshape(-1, FIELDS).copy() for row in self.losses]
        return Descent(rows, [*self.phases.values()])

    def state_dict(self, generator: torch.Generator) -> dict[str, Any]:
        record = self.losses, self.phases, self.accuracy
        return {"generator": generator.get_state(), "record": record, "judged": self.judged}

    def load_state_dict(self, state: dict[str, Any], generator: torch.Generator) -> None:
        """The judge learns from the rows that it sees, so it is shown them again."""
        if len(state["generator"]) == len(generator.get_state()):  # not so on another device
            generator.set_state(state["generator"])
        self.losses, self.phases, self.accuracy = state["record"]
        for row in state.get("judged", [])[len(self.judged) :]:
            _, self.solved = self.judge([row])
            self.judged.append(row)


@dataclass
class _Round(Trainee):
    settings: Gradients
    run: Run
    stage: str
    machine: RowMachine
    lesson: Lesson
    module: RowSelectors
    generator: torch.Generator
    steps: int
    record: _Record

    def __post_init__(self) -> None:
        self.wanted, self.counted = (bits.to(self.generator.device) for bits in self.lesson[1:])

    def loss(self, step: int) -> Tensor:
        settings, generator = self.settings, self.generator
        self.moment: Moment = settings.schedule(step, self.steps)
        self.weights = [settings.relaxation(each, self.moment.temperature, generator) for each in self.module.logits]
        cases = torch.randint(len(self.wanted), (settings.batch,), generator=generator, device=generator.device)
        return self._losses([*map(straight_through, self.weights)] if self.moment.hard else self.weights, cases).mean()

    def backward(self, step: int) -> Tensor:
        """Near one-hot, a divider's slopes grow with each bit and can overflow. One row's must not end the round."""
        loss = super().backward(step)
        for logits in self.module.logits:
            if logits.grad is not None:
                logits.grad.nan_to_num_().clamp_(-STEEPEST, STEEPEST)
        return loss

    def _losses(self, fields: Sequence[Tensor], cases: Tensor | slice) -> Tensor:
        ending = self.machine(fields, cases)
        found = torch.cat([ending.result[..., None, :], ending.cells], -2)
        penalty = self.settings.fault_cost * (ending.faults + 1 - ending.finished)[..., 0]
        return (self.settings.loss(found, self.wanted[cases], self.counted[cases]) + penalty).mean(-1)

    def after_step(self, step: int) -> None:
        self.module.decay(self.settings.decay * self.settings.lr_schedule(step, self.steps))
        self.record.charge(self.moment.phase, 1)

    @torch.no_grad()
    def evaluate(self, steps_taken: int) -> Evaluation:
        losses = self._losses([*map(straight_through, self.module.logits)], slice(RANKING_CASES))
        self.record.consider(self.module.hardened(), losses.tolist())
        self.record.charge(self.moment.phase, 0)
        if self.run.board.enabled:
            shares = torch.cat([weights[losses.argmin()] for weights in self.weights], -1)
            self.run.board.heat_map(f"selectors/{self.stage}", shares.cpu(), self.run.steps)
        entropies = [torch.special.entr(weights).sum(-1).mean().item() for weights in self.weights]
        metrics = {
            "gradients/accuracy": self.record.accuracy,
            "gradients/hardened_loss": losses.min().item(),
            "gradients/temperature": self.moment.temperature,
            "gradients/selector_entropy": sum(entropies) / len(entropies),
        }
        return Evaluation(metrics, done=self.record.solved)

    def state_dict(self) -> dict[str, Any]:
        return self.record.state_dict(self.generator)

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.record.load_state_dict(state, self.generator)
