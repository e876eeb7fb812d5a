"""Programs for the soft machine: instructions whose fields are distributions, and the parameters behind them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import one_hot

from tensor_computer.isa.opcodes import ABSENT, REGISTERS, Instruction, Op
from tensor_computer.soft.bits import WORD_BITS, to_bits
from train_harness.errors import UserError


class Code(NamedTuple):
    """Soft instructions. Each field is (..., instructions, choices); leading dimensions are a batch of programs."""

    ops: tuple[Op, ...]  # the operations that can be selected: no other is computed
    op: Tensor
    d: Tensor
    a: Tensor  # over the registers and the immediate; an absent source is all zeros
    b: Tensor
    imm: Tensor  # a soft word

    def to(self, *where: Any) -> "Code":
        """The same code on another device or in another type."""
        return Code(self.ops, *(field.to(*where) for field in self[1:]))


def encode(instructions: Sequence[Instruction], width: int = WORD_BITS, ops: Sequence[Op] | None = None) -> Code:
    """Instructions at one-hot. Unless `ops` offers more, only the operations that they use can be selected."""
    used = {instruction.op for instruction in instructions}
    offered = tuple(sorted(used or {Op.NOP}) if ops is None else ops)
    if missing := used.difference(offered):
        raise UserError(f"The program uses {Op(min(missing)).name}, which is not among the operations offered.")
    op, d, a, b, imm = torch.tensor(instructions, dtype=torch.int64).reshape(-1, len(Instruction._fields)).unbind(-1)
    sources = (one_hot(source, ABSENT + 1)[:, :ABSENT].float() for source in (a, b))
    chosen = (op[:, None] == torch.tensor(offered)).float()
    return Code(offered, chosen, one_hot(d, REGISTERS).float(), next(sources), next(sources), to_bits(imm, width))


class Selectors(nn.Module):
    """Learnable code. It starts with each of `code`'s choices ahead of the others by `margin`."""

    def __init__(self, code: Code, margin: float = 1.0) -> None:
        super().__init__()
        self.ops = code.ops
        self.op, self.d = nn.Parameter(margin * code.op), nn.Parameter(margin * code.d)
        self.a, self.b = (
            nn.Parameter(margin * torch.cat([source, 1 - source.sum(-1, keepdim=True)], -1))
            for source in (code.a, code.b)
        )
        self.imm = nn.Parameter(margin * (2 * code.imm - 1))

    def forward(self, temperature: float) -> Code:
        """The code at a temperature. It nears one-hot as that nears 0."""
        if isinstance(temperature, int | float) and not temperature > 0:  # a tensor may be on a GPU, and is not read
            raise UserError(f"temperature={temperature}: must be above 0. `encode` gives code at one-hot.")
        op, d, a, b = ((logits / temperature).softmax(-1) for logits in (self.op, self.d, self.a, self.b))
        return Code(self.ops, op, d, a[..., :ABSENT], b[..., :ABSENT], (self.imm / temperature).sigmoid())
