"""Training a module on labelled images, through the harness's loop."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from tensor_computer.agents.networks.mnist import Dataset, Images
from train_harness.errors import UserError
from train_harness.graphs import Replayed
from train_harness.loop import Evaluation, Trainee, train
from train_harness.optimizers import OptimizerFactory
from train_harness.run import Run
from train_harness.schedules import Schedule

# The most that a distortion of 1 adds to each entry of an affine map: stretches, shears and shifts.
DISTORTION = ((0.12, 0.18, 0.12), (0.18, 0.12, 0.12))
EVALUATED_AT_ONCE = 500
EVALUATIONS = 10


@dataclass(frozen=True)
class Recipe:
    """How to fit weights. The module sees `(pixels / 255 - mean) / std`."""

    steps: int
    optimizer: OptimizerFactory
    schedule: Schedule
    batch: int = 256
    distortion: float = 0.0
    mean: float = 0.0
    std: float = 1.0

    def __post_init__(self) -> None:
        if not (isinstance(self.steps, int) and isinstance(self.batch, int) and self.steps >= 1 and self.batch >= 8):
            raise UserError(
                f"recipe: steps={self.steps} and batch={self.batch} must be whole numbers, from 1 and from 8."
            )
        if not (self.distortion >= 0 and self.std > 0):
            raise UserError(
                f"recipe: distortion={self.distortion} cannot be negative, and std={self.std} must be positive."
            )


class Fitting(Trainee):
    """Cross-entropy on random batches of the training images. On CUDA, a step is replayed as one graph."""

    def __init__(self, module: nn.Module, data: Dataset, recipe: Recipe, device: torch.device) -> None:
        super().__init__(module.to(device))
        self.data, self.recipe, self.device = data, recipe, device
        self._pixels, self._labels = (torch.from_numpy(array).to(device) for array in data.train[:2])
        self._identity, self._reach = (
            torch.eye(2, 3, device=device),
            recipe.distortion * torch.tensor(DISTORTION, device=device),
        )
        places = functional.affine_grid(self._identity[None], [1, *data.shape], align_corners=False)
        self._places = functional.pad(places.view(-1, 2), (0, 1), value=1)  # (pixels, 3)
        self.record_afresh()

    def fit(self, run: Run, name: str) -> bool:
        """Train, or take the weights that a resumed run had finished. False if it was cut short."""
        if (saved := run.restore(f"{name} done")) is not None:
            self.module.load_state_dict(saved)
        else:
            recipe = self.recipe
            every = -(-recipe.steps // EVALUATIONS)
            outcome = train(
                run,
                self,
                recipe.steps,
                optimizer=recipe.optimizer,
                schedule=recipe.schedule,
                evaluate_every=every,
                name=name,
            )
            if outcome.diverged:
                raise UserError(f"Training {name} diverged. Lower optimizer.lr.")
            if outcome.stopped:
                return False
            run.save(f"{name} done", self.module.state_dict())
        return True

    def objective(self, images: Tensor, labels: Tensor) -> Tensor:
        """The loss on a batch."""
        return functional.cross_entropy(self.module(images), labels)

    def loss(self, step: int) -> Tensor:
        """The objective on a fresh batch, each image under its own small affine map."""
        chosen = torch.randint(len(self._labels), (self.recipe.batch,), device=self.device)
        images = self._pixels[chosen].float()
        if self.recipe.distortion:
            maps = self._identity + self._reach * (2 * torch.rand(len(images), 2, 3, device=self.device) - 1)
            places = (self._places @ maps.mT).view(len(images), *images.shape[2:], 2)
            images = functional.grid_sample(images, places, align_corners=False)
        return self.objective(self._scaled(images), self._labels[chosen])

    def backward(self, step: int) -> Tensor:
        """Small layers take less time to compute than to launch one by one."""
        loss, gradients = self._replayed()
        for parameter, gradient in zip(self.module.parameters(), gradients, strict=True):
            parameter.grad = gradient
        return loss

    def record_afresh(self) -> None:
        """The objective has become another computation."""
        self._replayed = Replayed(self._differentiate, self.device)

    def evaluate(self, steps_taken: int) -> Evaluation:
        """On the validation images."""
        scores, labels = self.scores(self.data.validation), torch.from_numpy(self.data.validation.labels)
        accuracy, loss = (scores.argmax(1) == labels).float().mean(), functional.cross_entropy(scores, labels)
        return Evaluation({"validation/accuracy": accuracy.item(), "validation/loss": loss.item()})

    @torch.no_grad()
    def scores(self, images: Images) -> Tensor:
        """What the module gives in evaluation mode."""
        training = self.module.training
        self.module.eval()
        batches = torch.from_numpy(images.pixels).split(EVALUATED_AT_ONCE)
        scores = torch.cat([self.module(self._scaled(batch.to(self.device).float())) for batch in batches])
        self.module.train(training)
        return scores.cpu()

    def _scaled(self, pixels: Tensor) -> Tensor:
        scaled = pixels.div_(255 * self.recipe.std).sub_(self.recipe.mean / self.recipe.std)
        return scaled.to(memory_format=torch.channels_last)

    def _differentiate(self) -> tuple[Tensor, Sequence[Tensor | None]]:
        loss = self.loss(0)
        return loss.detach(), torch.autograd.grad(loss, list(self.module.parameters()), allow_unused=True)
