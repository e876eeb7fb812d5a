"""The training loop beside a plain `torch.optim` loop, on models so small that overhead is most of a step."""

import time
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn

from benchmarks.timing import best_seconds, print_table
from train_harness.loop import Trainee, train
from train_harness.run import Run

QUICK = True
TITLE = "The training loop"
STEPS = 500
CLIP = 1.0


class Fit(Trainee):
    """A two-layer network that learns to give zeros."""

    def __init__(self, width: int) -> None:
        super().__init__(nn.Sequential(nn.Linear(width, width), nn.Tanh(), nn.Linear(width, width)))
        self.inputs = torch.randn(8, width)

    def loss(self, step: int) -> Tensor:
        """The mean size of the outputs."""
        return self.module(self.inputs).abs().mean()


def plain_loop(trainee: Fit, fused: bool) -> None:
    """The same training as PyTorch's tutorials write it."""
    parameters = list(trainee.module.parameters())
    optimizer = torch.optim.Adam(parameters, fused=fused)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, STEPS)
    for step in range(STEPS):
        optimizer.zero_grad()
        trainee.loss(step).backward()
        nn.utils.clip_grad_norm_(parameters, CLIP)
        optimizer.step()
        schedule.step()


def gradients_alone(trainee: Fit) -> None:
    """The part of each step that no loop can save."""
    for step in range(STEPS):
        trainee.backward(step)


def main() -> None:
    """Print the time of a step in each loop."""
    torch.set_num_threads(1)
    loops: dict[str, Callable[[Fit], object]] = {
        "forward and backward alone": gradients_alone,
        "train_harness.loop.train": lambda trainee: train(Run(quiet=True), trainee, STEPS, clip=CLIP),
        "torch.optim.Adam, fused": partial(plain_loop, fused=True),
        "torch.optim.Adam": partial(plain_loop, fused=False),
    }
    rows = [
        [name, *(best_seconds(partial(loop, Fit(width)), 3, time.process_time) / STEPS * 1e6 for width in (16, 256))]
        for name, loop in loops.items()
    ]
    print_table("Microseconds of CPU per step, with clipping and cosine decay", ["", "width 16", "width 256"], rows)


if __name__ == "__main__":
    main()
