"""One round of gradient descent, as the harness's loop trains it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from tensor_computer.learn.gradient.cases import SoftCases
from tensor_computer.learn.gradient.members import Members
from tensor_computer.learn.gradient.record import Findings
from tensor_computer.learn.gradient.schedules import Moment
from tensor_computer.learn.gradient.selectors import RowSelectors
from tensor_computer.soft.bits import straight_through
from tensor_computer.soft.rows import Ending, RowMachine
from train_harness.graphs import ReplayedLoss
from train_harness.loop import Evaluation, Trainee
from train_harness.run import Run

if TYPE_CHECKING:
    from tensor_computer.learn.gradient.descent import Gradients

STEEPEST = 1.0
RANKING_CASES = 32


@dataclass
class Round(Trainee):
    """Programs that learn side by side. With `settings.evolution`, each evaluation ends a generation."""

    threads = 1

    settings: "Gradients"
    run: Run
    stage: str
    machine: RowMachine
    examples: SoftCases
    module: RowSelectors
    generator: torch.Generator
    steps: int
    period: int  # steps between evaluations
    record: Findings

    def __post_init__(self) -> None:
        self.wanted, self.counted = (bits.to(self.generator.device) for bits in self.examples[1:])
        evolution = self.settings.evolution
        self.members = Members(evolution, self.module, self.generator) if evolution else None
        replayed = ReplayedLoss(self._mean_loss, self.generator.device)
        self._batch_loss = replayed if self.settings.compiled else self._mean_loss  # other gates may wait for the GPU

    def loss(self, step: int) -> Tensor:
        """The programs' mean loss on a batch of cases."""
        settings, generator = self.settings, self.generator
        self.moment: Moment = settings.schedule(step, self.steps)
        logits = self.members.before_step() if self.members else self.module.logits
        self.weights = [settings.relaxation(each, self.moment.temperature, generator) for each in logits]
        cases = torch.randint(len(self.wanted), (settings.batch,), generator=generator, device=generator.device)
        fields = [*map(straight_through, self.weights)] if self.moment.hard else self.weights
        return self._batch_loss(cases, *fields)

    def _mean_loss(self, cases: Tensor, *fields: Tensor) -> Tensor:
        return self._losses(fields, cases, self.members.factor("fault_cost") if self.members else 1.0).mean()

    def backward(self, step: int) -> Tensor:
        """Near one-hot, a divider's slopes grow with each bit and can overflow. That must not end the round."""
        loss = super().backward(step)
        for logits in self.module.logits:
            if logits.grad is not None:
                logits.grad.nan_to_num_().clamp_(-STEEPEST, STEEPEST)
        return loss

    def _losses(self, fields: Sequence[Tensor], cases: Tensor | slice, strictness: Tensor | float = 1.0) -> Tensor:
        """Each program's loss. The auxiliary part, at the end of each earlier sweep, is only for training."""
        settings, machine = self.settings, self.machine
        if settings.auxiliary and torch.is_grad_enabled():
            *earlier, ending = machine.checkpoints(fields, cases)
        else:
            earlier, ending = [], machine(fields, cases)
        penalty = settings.fault_cost * (strictness * (ending.faults + 1 - ending.finished))[..., 0]
        for checkpoint in earlier:
            penalty = penalty + settings.auxiliary / len(earlier) * self._error(checkpoint, cases)
        return (self._error(ending, cases) + penalty).mean(-1)

    def _error(self, ending: Ending, cases: Tensor | slice) -> Tensor:
        found = torch.cat([ending.result[..., None, :], ending.cells], -2)
        return self.settings.loss(found, self.wanted[cases], self.counted[cases])

    def after_step(self, step: int) -> None:
        """Let the logits decay."""
        decay = self.settings.decay * self.settings.lr_schedule(step, self.steps)
        if self.members:
            self.members.after_step()
        self.module.decay((decay * self.members.factor("decay")).clamp(max=1) if self.members else decay)
        self.record.charge(self.moment.phase, 1)

    @torch.no_grad()
    def evaluate(self, steps_taken: int) -> Evaluation:
        """Harden and rank the programs, and have the best judged."""
        losses = self._losses(self.module.one_hot(), slice(RANKING_CASES))
        best = int(losses.argmin())
        soft = self._losses([weights[best, None] for weights in self.weights], slice(RANKING_CASES))
        self.record.consider(self.module.hardened(), losses.tolist())
        self.record.charge(self.moment.phase, 0, len(losses))
        if self.run.board.enabled:
            shares = torch.cat([weights[best] for weights in self.weights], -1)
            self.run.board.heat_map(f"selectors/{self.stage}", shares.cpu(), self.run.steps)
        entropies = [torch.special.entr(weights).sum(-1).mean().item() for weights in self.weights]
        point = {
            "accuracy": self.record.accuracy,
            "soft_loss": soft.item(),
            "hardened_loss": losses[best].item(),
            "temperature": self.moment.temperature,
            "selector_entropy": sum(entropies) / len(entropies),
        }
        if self.members and steps_taken % self.period == 0:  # a stop brings an evaluation of its own
            point |= {f"{name}_factor": factor for name, factor in self.members.evolve(losses.tolist()).items()}
        if (plateau := self.settings.plateau) and steps_taken % self.period == 0:
            stuck = plateau.detect([*self.module.logits], self.moment.temperature, losses)
            plateau.push([*self.module.logits], stuck, self.generator)
            point["on_a_plateau"] = stuck.float().mean().item()
        self.record.plot(self.moment.phase, point)
        metrics = {f"gradients/{name}": value for name, value in point.items()}
        return Evaluation(metrics, done=self.record.solved)

    def state_dict(self) -> dict[str, Any]:
        """Everything that changes, but for the logits."""
        return self.record.state_dict(self.generator) | (self.members.state_dict() if self.members else {})

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Go on from a checkpoint."""
        self.record.load_state_dict(state, self.generator)
        if self.members and "factors" in state:
            self.members.load_state_dict(state)
