"""The recurrent cells, and a layer of one. `Cell.update` is each cell's definition; `Layer.unroll` is the same, faster.

Weights are laid out as PyTorch's are. Shapes: T steps, B sequences, I inputs, H units, R = H times the cell's gates.
A layer's state is h (..., H), or h and then c (..., 2 H).
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.nn import functional

from train_harness.errors import UserError
from umrnn.bptt import COMPILED_TYPES, array, transposed
from umrnn.compiled import cells as compiled


class Cell(NamedTuple):
    """A kind of recurrent layer."""

    name: str
    gates: str  # a letter for each H rows of its weights
    parts: str  # a letter for each H numbers of its state
    update: Callable[[Tensor, Tensor, Tensor], Tensor]  # the next state, from wx @ x + bx, wh @ h + bh and the state
    code: int  # its number in the kernels
    events: int = 0  # in each space, if its units are events that compete in a softmax. The kernels lack that cell.


def _tanh(given: Tensor, own: Tensor, state: Tensor) -> Tensor:
    return (given + own).tanh()


def _relu(given: Tensor, own: Tensor, state: Tensor) -> Tensor:
    return (given + own).relu()


def _gru(given: Tensor, own: Tensor, state: Tensor) -> Tensor:
    (given_r, given_z, given_n), (own_r, own_z, own_n) = given.chunk(3, -1), own.chunk(3, -1)
    reset, keep = (given_r + own_r).sigmoid(), (given_z + own_z).sigmoid()
    return torch.lerp((given_n + reset * own_n).tanh(), state, keep)


def _lstm(given: Tensor, own: Tensor, state: Tensor) -> Tensor:
    i, f, g, o = (given + own).chunk(4, -1)
    c = f.sigmoid() * state.chunk(2, -1)[1] + i.sigmoid() * g.tanh()
    return torch.cat([o.sigmoid() * c.tanh(), c], -1)


TANH = Cell("tanh", "h", "h", _tanh, compiled.TANH)
RELU = Cell("relu", "h", "h", _relu, compiled.RELU)
GRU = Cell("gru", "rzn", "h", _gru, compiled.GRU)
LSTM = Cell("lstm", "ifgo", "hc", _lstm, compiled.LSTM)
CELLS = {cell.name: cell for cell in (TANH, RELU, GRU, LSTM)}


def cell_named(name: str) -> Cell:
    """The cell of this name."""
    if name not in CELLS:
        raise UserError(f"There is no cell named {name}. Choose from {', '.join(CELLS)}.")
    return CELLS[name]


class Layer(NamedTuple):
    """A cell and its weights."""

    cell: Cell
    wx: Tensor  # (R, I)
    wh: Tensor  # (R, H)
    bx: Tensor  # (R,)
    bh: Tensor

    @property
    def units(self) -> int:
        """H."""
        return self.wh.shape[1]

    @property
    def state_size(self) -> int:
        """The numbers in its state."""
        return self.units * len(self.cell.parts)

    def given(self, inputs: Tensor) -> Tensor:
        """wx @ x + bx, (..., R), for tokens (...) or vectors (..., I)."""
        if inputs.is_floating_point():
            return functional.linear(inputs, self.wx, self.bx)
        if inputs.numel() < self.wx.shape[1]:
            return functional.embedding(inputs, self.wx.T) + self.bx
        return functional.embedding(inputs, (self.wx.T + self.bx).contiguous())

    def own(self, state: Tensor) -> Tensor:
        """wh @ h + bh, (..., R)."""
        return functional.linear(state[..., : self.units], self.wh, self.bh)

    def unroll(self, given: Tensor, state: Tensor) -> tuple[Tensor, ...]:
        """Each part (T, B, H) of the state after each step, from the `given` sums (T, B, R) and a first state."""
        if given.is_cpu and given.dtype in COMPILED_TYPES and not self.cell.events:
            return Unrolled.apply(given, self.wh, self.bh, state, self.cell)[: len(self.cell.parts)]
        states = [state := self.cell.update(sums, self.own(state), state) for sums in given]
        return torch.stack(states).split(self.units, -1)


def recorded(cell: Cell, given: Tensor, wh: Tensor, bh: Tensor, state: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Run the kernel, and give what its backward pass reads: the gates (T, B, R), and h and c, each (T + 1, B, H)."""
    units, (steps, batch, _) = wh.shape[1], given.shape
    gates, h, c = given.new_empty(given.shape), *(given.new_empty(steps + 1, batch, units) for _ in range(2))
    h[0], c[0] = state[:, :units], state[:, -units:]
    own = given.new_empty(given.shape[1:]).numpy()
    compiled.forward(cell.code, array(given), transposed(wh), array(bh), gates.numpy(), h.numpy(), c.numpy(), own)
    return gates, h, c


class Unrolled(torch.autograd.Function):
    """A layer's recurrence and its backpropagation through time, in kernels."""

    @staticmethod
    def forward(ctx: Any, given: Tensor, wh: Tensor, bh: Tensor, state: Tensor, cell: Cell) -> tuple[Tensor, Tensor]:
        """h and c, each (T, B, H). Only an LSTM's c means anything."""
        gates, h, c = recorded(cell, given, wh, bh, state)
        ctx.save_for_backward(wh, gates, h, c)
        ctx.set_materialize_grads(False)
        ctx.cell = cell
        return h[1:], c[1:]

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, *direct: Tensor | None) -> tuple[Tensor | None, ...]:
        """The gradients of the given sums, wh, bh and the first state."""
        (wh, gates, h, c), cell = ctx.saved_tensors, ctx.cell
        g_given = torch.empty_like(gates)
        g_own = torch.empty_like(gates) if cell is GRU else g_given
        g = h.new_zeros(2, *h.shape[1:])
        direct_h, direct_c = (array(h[:0] if part is None else part) for part in direct)
        records = (tensor.numpy(force=True) for tensor in (gates, h, c, g[0], g[1], g_given, g_own))
        compiled.backward(cell.code, array(wh), direct_h, direct_c, *records)
        sums, (_, needs_wh, needs_bh, *_) = g_own.flatten(0, 1), ctx.needs_input_grad
        g_wh = sums.T @ h[:-1].flatten(0, 1) if needs_wh else None
        return g_given, g_wh, sums.sum(0) if needs_bh else None, torch.cat(list(g[: len(cell.parts)]), -1), None
