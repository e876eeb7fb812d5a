"""Any stack of recurrent layers under a linear read-out: `nn.RNN`, `nn.GRU` or `nn.LSTM`, one way."""

from collections.abc import Sequence
from typing import Self

import torch
from torch import Tensor, nn

from train_harness.errors import UserError
from umrnn.cells import LSTM, TANH, Layer, cell_named
from umrnn.model import MAX_UNITS, Network, SatRNN, check_units
from umrnn.spaces.model import SpaceModel
from umrnn.vocabulary import BYTES, Vocabulary

MAX_LAYERS = 16
WEIGHTS = Layer._fields[1:]


class StackedRNN(Network):
    """Layers of `cell` (tanh, relu, gru or lstm) with these `units`, bottom first. `cell` may also list one a layer.

    `vocabulary` names the inputs, and `outputs` the outputs if they differ. Weights start as PyTorch's do, but for an
    LSTM's forget gates, which start open.
    """

    max_hidden = 4 * MAX_UNITS

    def __init__(
        self,
        cell: str | Sequence[str] = "lstm",
        units: Sequence[int] = (128,),
        vocabulary: Vocabulary = BYTES,
        outputs: Vocabulary | None = None,
    ) -> None:
        if not 1 <= len(units) <= MAX_LAYERS:
            raise UserError(f"A model has between 1 and {MAX_LAYERS} layers.")
        for count in units:
            check_units(count, MAX_UNITS)
        cells = [cell_named(cell if isinstance(cell, str) else cell[n]) for n in range(len(units))]
        super().__init__(sum(len(c.parts) * n for c, n in zip(cells, units, strict=True)), vocabulary, None)
        self.cells, self.outputs = [each.name for each in cells], outputs or vocabulary

        def uniform(fan: int, *shape: int) -> nn.Parameter:
            return nn.Parameter(torch.empty(shape).uniform_(-(fan**-0.5), fan**-0.5))

        self.stack = nn.ModuleList()
        for each, below, count in zip(cells, [len(vocabulary), *units], units, strict=False):
            rows = len(each.gates) * count
            shapes = zip(WEIGHTS, [(rows, below), (rows, count), (rows,), (rows,)], strict=True)
            weights = {name: uniform(count, *shape) for name, shape in shapes}
            if each is LSTM:
                weights["bx"].data[count : 2 * count] += 1
            self.stack.append(nn.ParameterDict(weights))
        self.wy, self.by = uniform(units[-1], len(self.outputs), units[-1]), uniform(units[-1], len(self.outputs))

    @classmethod
    def of(cls, layers: Sequence[Layer], wy: Tensor, by: Tensor, vocabulary: Vocabulary, outputs: Vocabulary) -> Self:
        """The network with a copy of these weights, in `wy`'s type and on its device."""
        with torch.random.fork_rng(devices=[]):
            model = cls([layer.cell.name for layer in layers], [layer.units for layer in layers], vocabulary, outputs)
        named = {f"stack.{n}.{name}": getattr(layer, name) for n, layer in enumerate(layers) for name in WEIGHTS}
        model.to(wy).load_state_dict(named | {"wy": wy, "by": by})
        return model

    @property
    def layers(self) -> list[Layer]:
        """Each layer's cell and weights."""
        return [
            Layer(cell_named(cell), *(weights.get_parameter(name) for name in WEIGHTS))
            for cell, weights in zip(self.cells, self.stack, strict=True)
        ]


def network(layers: Sequence[Layer], wy: Tensor, by: Tensor, vocabulary: Vocabulary, outputs: Vocabulary) -> Network:
    """A network with a copy of these weights: a `SatRNN`, which has kernels of its own, if they make one."""
    cell, wx, wh, bx, bh = layers[0]
    if cell.events:
        reduced = SpaceModel(len(wh) // cell.events, cell.events, vocabulary).to(wy)
        reduced.load_state_dict({"wx": wx, "wh": wh, "bh": bx + bh, "wy": wy, "by": by})
        return reduced
    if len(layers) == 1 and cell is TANH and outputs == vocabulary:
        return SatRNN.of(wx, wh, bx + bh, wy, by, vocabulary)
    return StackedRNN.of(layers, wy, by, vocabulary, outputs)


def frozen(model: Network, dtype: torch.dtype | None = None) -> Network:
    """A copy whose weights take no gradients."""
    copy = network(model.layers, model.wy, model.by, model.vocabulary, model.outputs)
    return copy.to(dtype or model.wy.dtype).requires_grad_(False)
