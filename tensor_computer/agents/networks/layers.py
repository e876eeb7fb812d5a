"""Networks written as a list of words, such as `[conv8x5, relu, max2, linear64]`.

    Word                         Layer
    conv8x3, conv8x3/2, same8x3  8 filters of 3 x 3; with stride 2; padded to keep the size
    max2, mean2, max, mean       Pooling over 2 x 2, or over the whole map
    linear64, norm, relu         64 outputs; a batch norm; a ReLU

A linear layer that scores the classes always follows.
"""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

import torch
from torch import nn

from tensor_computer.agents.networks.steps import Shape
from train_harness.errors import UserError

NUMBER = r"([1-9]\d{0,3})"
FORMS = {  # how each word is written, and the numbers that follow it
    "conv": ("conv8x3 or conv8x3/2", f"{NUMBER}x{NUMBER}(?:/{NUMBER})?"),
    "same": ("same8x3", f"{NUMBER}x{NUMBER}(?:/{NUMBER})?"),
    "linear": ("linear64", NUMBER),
    "max": ("max2", f"{NUMBER}?"),
    "mean": ("mean2", f"{NUMBER}?"),
    "norm": ("norm", ""),
    "relu": ("relu", ""),
    "pool": ("pool2", f"{NUMBER}?"),
    "loop": ("loop3", NUMBER),
}
PLAIN = ("conv", "same", "linear", "max", "mean", "norm", "relu")


class Word(NamedTuple):
    """A layer. `size` counts filters, outputs, passes or a window's side; a pool without one takes the whole map."""

    kind: str
    size: int = 0
    kernel: int = 0
    stride: int = 1

    @property
    def padding(self) -> int:
        """What keeps the size of a map, for `same`."""
        return self.kernel // 2 * (self.kind == "same")


def parse(word: object, kinds: Collection[str]) -> Word:
    """A word of one of these kinds."""
    for kind in kinds:
        if match := re.fullmatch(kind + FORMS[kind][1], str(word)):
            return Word(kind, *map(int, filter(None, match.groups())))
    raise UserError(f"{word} is not a layer. Write layers as {', '.join(FORMS[kind][0] for kind in kinds)}.")


@torch.no_grad()
def sequential(words: Sequence[str], shape: Shape, classes: int) -> nn.Sequential:
    """The layers, and then a linear one that scores the classes."""
    network, values = nn.Sequential(), torch.zeros(1, *shape)
    for word in (*words, f"linear{classes}"):
        try:
            layers = nn.Sequential(*_layers(parse(word, PLAIN), values.shape[1:]))
            result = layers.eval()(values)
        except (RuntimeError, IndexError):
            raise UserError(f"The layer {word} does not fit its input, of shape {tuple(values.shape[1:])}.") from None
        network, values = network + layers, result
    return network.train()


def _layers(word: Word, shape: Shape) -> list[nn.Module]:
    match word.kind:
        case "conv" | "same":
            return [nn.Conv2d(shape[-3], word.size, word.kernel, word.stride, word.padding)]
        case "linear":
            linear = nn.Linear(torch.Size(shape).numel(), word.size)
            return [nn.Flatten(), linear] if len(shape) > 1 else [linear]
        case "max" | "mean":
            return [(nn.MaxPool2d if word.kind == "max" else nn.AvgPool2d)(word.size or min(shape[-2:]))]
        case "norm":
            return [(nn.BatchNorm2d if len(shape) > 1 else nn.BatchNorm1d)(shape[0])]
    return [nn.ReLU()]
