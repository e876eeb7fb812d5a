"""A CNN and a program, learned together from pairs of images that are labelled only with a function of their classes.

python train.py +experiment=mnist_sum
python train.py +experiment=mnist_larger
"""

import time
from collections.abc import Callable, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
import safetensors.torch
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from tensor_computer.agents.networks.fitting import Fitting, Recipe
from tensor_computer.agents.networks.layers import sequential
from tensor_computer.agents.networks.mnist import Dataset, Images
from tensor_computer.discrete.batch import Batch
from tensor_computer.isa.disassembler import disassemble
from tensor_computer.isa.program import Program
from tensor_computer.soft.layer.module import ProgramLayer
from tensor_computer.soft.layer.simplifying import MAX_STEPS
from train_harness.errors import UserError
from train_harness.run import Run

Classes = NDArray[np.int64]

LABELS: Mapping[str, Callable[[Classes, Classes], Classes]] = {
    "sum": np.add,
    "larger": np.maximum,
    "smaller": np.minimum,
    "product": np.multiply,
    "difference": lambda a, b: np.abs(a - b),
}
FLOOR = 1e-9  # added to a probability before its logarithm is taken


class PairReader(nn.Module):
    """One network reads each image of a pair, and a program takes both distributions."""

    def __init__(self, network: nn.Module, layer: ProgramLayer) -> None:
        super().__init__()
        self.network, self.layer = network, layer

    def digits(self, pairs: Tensor) -> tuple[Tensor, ...]:
        """Two of (batch, classes), from (batch, 2, height, width)."""
        images = pairs.flatten(0, 1)[:, None].to(memory_format=torch.channels_last)
        return self.network(images).softmax(-1).unflatten(0, (-1, 2)).unbind(1)

    def forward(self, pairs: Tensor) -> Tensor:
        """The logarithm of each label's probability."""
        return (self.layer(*self.digits(pairs)) + FLOOR).log()


class PairFitting(Fitting):
    """Every candidate learns to give the labels by itself, and the mixture learns which of them does.

    The holes' logits shrink by the share `decay` on every step, so that a choice made while the network could not yet
    read is not final.
    """

    def __init__(self, reader: PairReader, data: Dataset, recipe: Recipe, decay: float, device: torch.device) -> None:
        super().__init__(reader, data, recipe, device)
        self.reader, self.decay = reader, decay

    def objective(self, images: Tensor, labels: Tensor) -> Tensor:
        """The mean of the mixture's and the candidates' negative log-likelihoods."""
        layer = self.reader.layer
        each = layer.each(*self.reader.digits(images))  # (candidates, batch, labels)
        right = each.take_along_dim(labels[None, :, None], -1)[..., 0] + FLOOR
        return -(right.log().mean() + (layer.shares @ right).log().mean()) / 2

    @torch.no_grad()
    def after_step(self, step: int) -> None:
        """Shrink the holes' logits."""
        for logits in self.reader.layer.logits:
            logits.mul_(1 - self.decay)


def learn_from_pairs(
    run: Run,
    data: Dataset,
    label: str,
    layers: Sequence[str],
    program: Callable[..., ProgramLayer],
    decay: float,
    together: Recipe,
    recipe: Recipe,
    goal: float,
) -> bool:
    """Train the network and the program together, extract the program, and train the network on through that.

    It is solved if the extracted program is the labels' function, and the accuracy on test pairs reaches the goal.
    """
    if label not in LABELS:
        raise UserError(f"job.label={label}: choose one of {', '.join(LABELS)}.")
    if not 0 <= decay < 1:
        raise UserError(f"job.decay={decay}: give a share, from 0 to below 1.")
    started, device, function = time.process_time(), run.device, LABELS[label]
    values = np.unique(np.concatenate([function(*_in_twos(part.labels).T) for part in data[:2]]))
    pairs = Dataset(*(_paired(part, function, values) for part in data))
    network: Any = sequential(layers, data.shape, data.classes)
    for parameter in network[-1].parameters():  # from random scores it can settle on swapping odd and even digits
        nn.init.zeros_(parameter)
    layer = program(arguments=[range(data.classes)] * 2, result=values.tolist())
    reader = PairReader(network.to(memory_format=torch.channels_last), layer)

    finished = PairFitting(reader, pairs, together, decay, device).fit(run, "network and program")
    reader.layer = layer.hardened()
    finished = finished and PairFitting(reader, pairs, recipe, 0.0, device).fit(run, "network")

    extracted = reader.layer.extract()
    read = Fitting(network, data, recipe, device).scores(data.test).argmax(1).numpy()
    accuracy = _agreement(extracted, _in_twos(read), function(*_in_twos(data.test.labels).T))
    classes = np.array([*product(range(data.classes), repeat=2)])
    agreement = _agreement(extracted, classes, function(*classes.T))
    solved = finished and accuracy >= goal and agreement == 1
    run.write("program.asm", disassemble(extracted))
    run.write("program.txt", f"{extracted.pseudocode}\n")
    weights = {name: tensor.contiguous() for name, tensor in network.state_dict().items()}
    run.write("network.safetensors", safetensors.torch.save(weights))
    run.write_result(
        {
            "task": f"{label} of pairs from {data.test.source}",
            "solved": solved,
            "finished": finished,
            "found_by": "gradient",
            "pseudocode": extracted.pseudocode,
            "instructions": len(extracted.code),
            "accuracy": accuracy,
            "digit_accuracy": (read == data.test.labels).mean(),
            "agreement": agreement,
            "candidates": len(layer.shares),
            "parameters": sum(map(torch.numel, network.parameters())),
            "seconds": run.elapsed,
            "cpu_seconds": time.process_time() - started,
        }
    )
    run.progress.say(
        f"\n{extracted.pseudocode}\n\nOn the digits that the network reads, it gives the {label} of {accuracy:.2%} of "
        f"{len(pairs.test.labels):,} test pairs. It is the {label} on {agreement:.0%} of all pairs of digits."
    )
    if not finished:
        run.progress.say(f"The run was cut short. To go on: resume={run.folder}")
    run.progress.say(f"{'Solved' if solved else 'Not solved'}, on {data.test.source}. Output: {run.folder}")
    return solved


def _in_twos(items: NDArray[Any]) -> NDArray[Any]:
    return items[: len(items) // 2 * 2].reshape(-1, 2, *items.shape[1:])


def _paired(images: Images, function: Callable[[Classes, Classes], Classes], values: Classes) -> Images:
    """Each image is in one pair, as a channel of it. A label is a position among the values."""
    if len(images.labels) < 2:
        raise UserError("Each part of the data needs at least two images. Raise data.validation.")
    labels = np.searchsorted(values, function(*_in_twos(images.labels).T))
    return Images(_in_twos(images.pixels[:, 0]), labels, images.source)


def _agreement(program: Program, arguments: Classes, wanted: Classes) -> float:
    """The share of the rows on which the exact machine gives what is wanted."""
    outcomes = Batch(arguments.tolist()).run(program, MAX_STEPS)
    return float((outcomes.halted & (outcomes.results == wanted)).mean())
