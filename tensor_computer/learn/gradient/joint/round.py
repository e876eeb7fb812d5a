"""Programs of one outline that learn side by side, as the harness's loop trains them."""

from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor, nn

from tensor_computer.isa.program import Program
from tensor_computer.learn.gradient.joint.prior import header_prior, slot_prior
from tensor_computer.learn.gradient.joint.sampling import HardCases
from tensor_computer.learn.gradient.joint.trials import Trial
from tensor_computer.learn.gradient.record import Findings
from tensor_computer.learn.gradient.schedules import Moment
from tensor_computer.learn.suite import Suite
from tensor_computer.soft.bits import straight_through
from tensor_computer.soft.joint.effects import MOST_STEPS
from tensor_computer.soft.joint.machine import JointMachine
from tensor_computer.statements.routine import Routine
from tensor_computer.statements.vocabulary import Row
from tensor_computer.tasks.task import length_of
from train_harness.loop import Evaluation, Trainee
from train_harness.run import Run

if TYPE_CHECKING:
    from tensor_computer.learn.gradient.descent import Gradients

HARDENED = 6  # of the leading programs, at each evaluation
MEMORY = 0.7  # of a program's running objective, which ranks it
HEADER_RATE = 0.3  # of the slots' rate. A header that moved as fast would follow the first, poor statements.
CULLING = 0.2  # the share of the steps between two culls
NEAR_MISS = 0.25  # the most cases that a program may fail, as a share, for those to be worth training on


class Logits(nn.Module):
    """What is learned, which is added to the prior; and which programs are still learning, best first."""

    slot_prior: Tensor
    header_prior: Tensor
    objectives: Tensor

    def __init__(self, trial: Trial, programs: int, spread: float, generator: torch.Generator) -> None:
        super().__init__()
        self.register_buffer("slot_prior", slot_prior(trial, programs, generator).to(generator.device))
        self.register_buffer("header_prior", header_prior(trial, programs, generator).to(generator.device))
        self.register_buffer("objectives", torch.zeros(programs, device=generator.device))
        self.slots, self.header = (
            nn.Parameter(spread * torch.randn(shape, generator=generator, device=generator.device))
            for shape in (self.slot_prior.shape, self.header_prior.shape)
        )

    def forward(self, programs: Tensor) -> tuple[Tensor, Tensor]:
        """These programs' logits: (programs, slots, statements) and (programs, headers)."""
        return self.slots[programs] + self.slot_prior[programs], (HEADER_RATE * self.header + self.header_prior)[
            programs
        ]


@dataclass
class JointRound(Trainee):
    """The loss is the negative log-likelihood of the right outputs.

    At first it is conditional on finishing. Otherwise every slot that is not yet of use would settle on a harmless
    statement, and a load or a test would be gone before the statement that needs it had been found.
    """

    threads = 1

    settings: "Gradients"
    run: Run
    stage: str
    trial: Trial
    generator: torch.Generator
    steps: int
    record: Findings

    def __post_init__(self) -> None:
        trial, sizes = self.trial, self.settings.joint
        self.logits = self.module = Logits(trial, sizes.restarts, self.settings.spread, self.generator)
        self.alive = torch.arange(sizes.restarts, device=self.generator.device)
        cases = [*trial.cases, *trial.longer]
        turns = max(trial.longest, length_of(cases[-1]))
        self.machine = JointMachine(
            trial.vocabulary, trial.blocks, trial.statements, trial.headers, turns=turns, beam=sizes.beam
        )
        self.cases = HardCases(trial.cases, trial.longer, sizes.cases, self.generator)
        self.example = cache(lambda number: trial.example(cases[number]))
        self.suite, self.whole_suite = (Suite(each, lambda _: MOST_STEPS) for each in (trial.cases, cases))
        self.errors: dict[bytes, float] = {}  # of each hardened program

    def loss(self, step: int) -> Tensor:
        """The mean over the programs that are left, on a batch of cases."""
        settings, objectives = self.settings, self.logits.objectives
        self.moment: Moment = settings.schedule(step, self.steps)
        self.weights = [
            settings.relaxation(each, self.moment.temperature, self.generator) if each.numel() else each
            for each in self.logits(self.alive)
        ]
        slots, header = (straight_through(each) if self.moment.hard and each.numel() else each for each in self.weights)
        batch = self.cases.draw(settings.joint.batch)
        conditioning = min(1.0, 2 * (1 - step / self.steps))
        objective, self.right = self.machine(slots, header, [*map(self.example, batch)], conditioning)
        self.cases.observe(batch, self.right)
        objectives[self.alive] = objective.detach().lerp(objectives[self.alive], MEMORY)
        return -objective.mean()

    @torch.no_grad()
    def after_step(self, step: int) -> None:
        """Let the logits decay toward the prior, and now and then drop the worse half of the programs."""
        for logits in self.logits.parameters():
            logits.mul_(1 - self.settings.decay * self.settings.lr_schedule(step, self.steps))
        if (step + 1) % max(1, round(CULLING * self.steps)) == 0:
            self.alive = self._ranked()[: max(self.settings.joint.survivors, len(self.alive) // 2)]
        self.record.charge(self.moment.phase, 1)

    @torch.no_grad()
    def evaluate(self, steps_taken: int) -> Evaluation:
        """Harden the leading programs, and have the best judged."""
        rows, seen = self._hardened(self._ranked()[:HARDENED]), len(self.errors)
        for key in [key for key in rows if key not in self.errors]:
            self.errors[key] = 1 - self.suite.accuracy(self._program(rows[key]))
        best = min(rows, key=self.errors.__getitem__)
        if self.errors[best] <= NEAR_MISS:
            self.cases.stress(self.whole_suite.failures(self._program(rows[best])))
        self.record.consider(rows.values(), [self.errors[key] for key in rows])
        self.record.charge(self.moment.phase, 0, len(self.errors) - seen)
        leader = int(self.right.mean(1).argmax())
        if self.run.board.enabled:
            shares = self.weights[0][leader]
            self.run.board.heat_map(
                f"selectors/{self.stage}", shares.topk(min(32, shares.shape[1])).values.cpu(), self.run.steps
            )
        point = {
            "accuracy": self.record.accuracy,
            "soft_loss": 1 - self.right[leader].mean().item(),
            "hardened_loss": self.errors[best],
            "temperature": self.moment.temperature,
            "selector_entropy": torch.special.entr(self.weights[0]).sum(-1).mean().item(),
        }
        self.record.plot(self.moment.phase, point)
        return Evaluation({f"gradients/{name}": value for name, value in point.items()}, done=self.record.solved)

    def state_dict(self) -> dict[str, Any]:
        """Everything that changes, but for the logits. The graphs are only a cache."""
        own = {"alive": self.alive, "difficulties": self.cases.difficulties, "errors": self.errors}
        return self.record.state_dict(self.generator) | own

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Go on from a checkpoint."""
        self.record.load_state_dict(state, self.generator)
        self.alive, self.errors = state["alive"].to(self.alive), state["errors"]
        self.cases.difficulties.copy_(state["difficulties"])

    def _program(self, row: Row) -> Program:
        return Routine("row", self.trial.vocabulary, row).program

    def _ranked(self) -> Tensor:
        return self.alive[self.logits.objectives[self.alive].argsort(descending=True, stable=True)]

    def _hardened(self, programs: Tensor) -> dict[bytes, Row]:
        """The likeliest statement in each slot."""
        trial, rows = self.trial, []
        for slots, header in zip(*self.logits(programs), strict=True):
            headers = trial.headers[header.argsort().tolist()[-1:]]
            rows.append(trial.blocks.row(trial.vocabulary, trial.statements[slots.argmax(-1).tolist()], headers))
        return {row.tobytes(): row for row in rows}
