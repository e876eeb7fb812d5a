"""The Universal Model of any stack of tanh layers, GRUs and LSTMs: binary event spaces, and patterns between them.

A sigmoid gate is a space whose p(+) is the gate. Wherever a cell multiplies by a gate, a pattern has that event as a
second source, and gives its strength times both probabilities. Two things go beyond the softmax: a gated cell's h takes
its supports as its probabilities, and an LSTM's c passes on its support, which no probability could hold.

Shapes: H units, C sources, O outputs. A leading axis of 2 is (+, -).
"""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self

import torch
from torch import Tensor

from train_harness.errors import UserError
from umrnn.cells import GRU, LSTM, RELU, TANH, Cell, Layer
from umrnn.model import Network, layer_prefix
from umrnn.sequences import values
from umrnn.stacked import network
from umrnn.um import UniversalModel, net, opposed, probabilities
from umrnn.vocabulary import Vocabulary

INPUT = "input"
PLUS, MINUS = range(2)
SQUASHED = "hng"  # the sums under a tanh: tanh z is p(+) - p(-) at supports 2 z apart, and a sigmoid is p(+) at z apart
FIXED = {  # each unit's own wiring: the source, the gate, the destination and the strength
    GRU.name: [("h", ("z", PLUS), "h", 1), ("n", ("z", MINUS), "h", 1)],
    LSTM.name: [("c", ("f", PLUS), "c", 1), ("g", ("i", PLUS), "c", 2), ("c", ("o", PLUS), "h", 1)],
}


class Space(NamedTuple):
    """H binary event spaces, such as `L2.f` for the events L2.f1+, L2.f1-, L2.f2+ and so on."""

    name: str
    resting: Tensor  # (2, H)
    is_mixture: bool  # its supports are its probabilities, and the two events share what is left


class Link(NamedTuple):
    """The patterns from one space's + events to another. Each implies its mirror, from - to the opposite event."""

    role: Literal["given", "own", "bias", "fixed"]  # the last two join only the events of one unit
    source: str
    destination: str
    strengths: Tensor  # (2, H, C)
    gate: tuple[str, int] | None = None  # the second source: an event of the destination's own unit

    @property
    def carries_support(self) -> bool:
        """Whether the source gives its support and not its probability."""
        return self.source == self.destination and self.source.endswith("c")


def why_none(model: Network, real_inputs: bool = False, real_targets: bool = False) -> str | None:
    """Why a model has no Universal Model, if it has none."""
    if any(layer.cell is RELU for layer in model.layers):
        return "a ReLU's value has no bound, so it is no probability"
    if any(layer.cell.events for layer in model.layers):
        return "its spaces are not pairs of events"
    if real_inputs:
        return "an input outside 0 to 1 is no probability"
    return "real-valued outputs are no event space" if real_targets else None


def _scale(letter: str) -> int:
    return 2 if letter in SQUASHED else 1


@dataclass(frozen=True)
class LayeredUM:
    """Spaces in the order of their update, so that a pattern from a later space reads the step before."""

    cells: list[Cell]
    vocabulary: Vocabulary
    outputs: Vocabulary
    spaces: list[Space]
    links: list[Link]
    output: Tensor  # (2, O, H): from the top layer's h
    output_support: Tensor

    @classmethod
    @torch.no_grad()
    def from_rnn(cls, model: Network) -> Self:
        """The UM that predicts exactly as `model` does."""
        if reason := why_none(model):
            raise UserError(f"The model has no Universal Model: {reason}.")
        spaces, links, below = list[Space](), list[Link](), INPUT
        for n, layer in enumerate(model.layers):
            prefix, cell = layer_prefix(n, len(model.layers)), layer.cell
            for letter, wx, wh, bx, bh in zip(cell.gates, *(w.split(layer.units) for w in layer[1:]), strict=True):
                name, scale, gate = prefix + letter, _scale(letter), None
                if letter == "n":  # r bh is bh / 2, and as much again times p(r+) - p(r-)
                    bh, gate = bh / 2, (f"{prefix}r", PLUS)
                    links.append(Link("bias", f"{prefix}r", name, opposed(scale * bh.diag())))
                spaces.append(Space(name, opposed(scale * (bx + bh)), False))
                links.append(Link("given", below, name, opposed(scale * wx)))
                links.append(Link("own", f"{prefix}h", name, opposed(scale * wh), gate))
            for source, (letter, sign), destination, strength in FIXED.get(cell.name, []):
                strengths = opposed(layer.wh.new_full((layer.units,), strength).diag())
                links.append(Link("fixed", prefix + source, prefix + destination, strengths, (prefix + letter, sign)))
            for letter in reversed(cell.parts) if cell.name in FIXED else ():
                spaces.append(Space(prefix + letter, layer.wh.new_zeros(2, layer.units), letter == "h"))
            below = f"{prefix}h"
        support = model.by - model.wy.abs().sum(1)  # 2|w| p(h±) is w h + |w|
        cells = [layer.cell for layer in model.layers]
        return cls(
            cells, model.vocabulary, model.outputs, spaces, links, opposed(2 * model.wy), support - support.min()
        )

    @classmethod
    def of(cls, um: "UniversalModel | LayeredUM") -> "LayeredUM":
        """The same UM in this form, sharing its numbers."""
        if isinstance(um, LayeredUM):
            return um
        links = [Link("given", INPUT, "h", um.input.data), Link("own", "h", "h", um.recurrent.data)]
        spaces = [Space("h", um.hidden_support.data, False)]
        return cls([TANH], um.vocabulary, um.vocabulary, spaces, links, um.output.data, um.output_support.data)

    def to_rnn(self) -> Network:
        """The way back, in which opposed patterns have cancelled. The output biases have a mean of zero."""
        resting = {space.name: net(space.resting) for space in self.spaces}
        weights = {(link.role, link.destination): net(link.strengths) for link in self.links}
        layers = []
        for n, cell in enumerate(self.cells):
            rows = []
            for letter in cell.gates:
                name = layer_prefix(n, len(self.cells)) + letter
                half = weights["bias", name].diagonal() if letter == "n" else torch.zeros_like(resting[name])
                found = weights["given", name], weights["own", name], resting[name] - half, 2 * half
                rows.append([each / _scale(letter) for each in found])
            layers.append(Layer(cell, *map(torch.cat, zip(*rows, strict=True))))
        by = self.output_support + self.output.sum((0, 2)) / 2
        return network(layers, net(self.output) / 2, by - by.mean(), self.vocabulary, self.outputs)

    def step(self, inputs: Tensor, state: Tensor) -> Tensor:
        """The network's next state (..., S), pattern by pattern, from strengths and supports alone."""
        sizes = {space.name: space.resting.shape[1] for space in self.spaces}
        kept = [layer_prefix(n, len(self.cells)) + part for n, cell in enumerate(self.cells) for part in cell.parts]
        before = dict(zip(kept, state.split([sizes[name] for name in kept], -1), strict=True))
        supports = {name: opposed(2 * part) for name, part in before.items() if name.endswith("c")}
        chances = {name: probabilities(part) for name, part in before.items() if name.endswith("h")}
        read = values(inputs, len(self.vocabulary), state)
        chances[INPUT] = torch.stack([read, torch.zeros_like(read)])
        for space in self.spaces:
            total = space.resting.view(2, *[1] * (state.ndim - 1), -1)
            for link in (link for link in self.links if link.destination == space.name):
                (plus, minus), (same, opposite) = (
                    (supports if link.carries_support else chances)[link.source],
                    link.strengths.mT,
                )
                given = torch.stack([plus @ same + minus @ opposite, plus @ opposite + minus @ same])
                total = total + (given * chances[link.gate[0]][link.gate[1]] if link.gate else given)
            supports[space.name] = opposed(net(total))
            chances[space.name] = (
                total + (1 - total.sum(0)) / 2 if space.is_mixture else supports[space.name].softmax(0)
            )
        return torch.cat([net(supports[name]) / 2 if name.endswith("c") else net(chances[name]) for name in kept], -1)

    def rounded(self, decimals: int) -> "LayeredUM":
        """In float64, with each strength and support rounded half up to `decimals` places."""

        def half_up(numbers: Tensor) -> Tensor:
            return (numbers.double() * 10**decimals + 0.5).floor() / 10**decimals

        output = half_up(self.output)
        support = self.output_support + (self.output - output).sum((0, 2)) / 2  # it makes up for the patterns to it
        return replace(
            self,
            spaces=[space._replace(resting=half_up(space.resting)) for space in self.spaces],
            links=[link._replace(strengths=half_up(link.strengths)) for link in self.links],
            output=output,
            output_support=half_up(support - support.min()),
        )

    def without_recurrence(self) -> "LayeredUM":
        """With no learned pattern from a layer to itself."""
        links = [link._replace(strengths=0 * link.strengths) if link.role == "own" else link for link in self.links]
        return replace(self, links=links)

    @property
    def is_one_tanh_layer(self) -> bool:
        """Whether `UniversalModel` can hold it."""
        return self.cells == [TANH] and self.outputs.symbols == self.vocabulary.symbols

    @property
    def pattern_count(self) -> int:
        """The patterns that the files list."""
        return sum(int(each.count_nonzero()) for each in (self.output, *(link.strengths for link in self.links)))
