"""The gated ALU: it computes each operation that may be selected, and mixes the results by their weights."""

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple, TypeAlias

import torch
from torch import Tensor, nn

from tensor_computer.isa.opcodes import DIVISIONS, Op
from tensor_computer.soft import arithmetic
from tensor_computer.soft.bits import constant, equals, joined, mix, total, widened
from tensor_computer.soft.gates import Gates

Weights: TypeAlias = Mapping[Op, Tensor]  # only the operations that may be selected

FLAGS = 4
Z, N, C, V = (slice(flag, flag + 1) for flag in range(FLAGS))
SETS_FLAGS = frozenset(op for op in Op if op <= Op.SRA or op == Op.CMP)


class Computed(NamedTuple):
    """What the ALU gives."""

    value: Tensor  # the results, each times its weight
    written: Tensor  # the weight of there being a result
    flags: Tensor
    faults: Tensor  # the weight of a division by zero


class ALU(nn.Module):
    """Every arithmetic and logical operation, on words of any width."""

    def __init__(self, gates: Gates) -> None:
        super().__init__()
        self.gates = gates

    def forward(self, weights: Weights, a: Tensor, b: Tensor, flags: Tensor) -> Computed:
        """Apply a mixture of ALU operations."""
        units, nothing = _Units(self.gates, a, b, flags), constant(0, a, 1)
        values, written, changes, faults = [constant(0, a)], [nothing], [], [nothing]
        for op, weight in weights.items():
            if op in DIVISIONS:
                faults.append(weight * units.by_zero)
                weight = weight - faults[-1]
            word = units.result(op)
            if op in SETS_FLAGS:
                changes.append((weight, units.flags_after(op, word)))
            if op != Op.CMP:
                values.append(weight * word)
                written.append(weight)
        return Computed(total(values), total(written), mix(flags, changes), total(faults))


def taken(op: Op, flags: Tensor) -> Tensor:
    """The weight of a jump being taken."""
    match op:
        case Op.JEQ:
            return flags[..., Z]
        case Op.JLT:
            return flags[..., N] * (1 - flags[..., Z])
        case Op.JGE:
            return 1 - flags[..., N]
        case Op.JGT:
            return (1 - flags[..., N]) * (1 - flags[..., Z])
        case Op.JLTU:
            return flags[..., C]
        case Op.JMP:
            return constant(1, flags, 1)
    return 1 - taken({Op.JNE: Op.JEQ, Op.JLE: Op.JGT, Op.JGEU: Op.JLTU}[op], flags)


class _Units:
    """The circuits that several operations share, each run only if one of them asks."""

    def __init__(self, gates: Gates, a: Tensor, b: Tensor, flags: Tensor) -> None:
        self.gates, self.a, self.b, self.flags, self.width = gates, a, b, flags, a.shape[-1]

    def result(self, op: Op) -> Tensor:
        gates, a, b = self.gates, self.a, self.b
        match op:
            case Op.ADD:
                return self.sum.word
            case Op.SUB | Op.CMP:
                return self.difference.word
            case Op.MUL:
                return arithmetic.multiply(gates, a, b, self.width)
            case Op.MULHU:
                return self.high_product
            case Op.MULH:  # a negative factor counted 2^width too much of the other
                excess = arithmetic.add(gates, gates.conjoin(a[..., -1:], b), gates.conjoin(b[..., -1:], a))
                return arithmetic.subtract(gates, self.high_product, excess.word).word
            case Op.DIV | Op.REM:
                return self.signed_division[op == Op.REM]
            case Op.DIVU | Op.REMU:
                return self.division[op == Op.REMU]
            case Op.AND:
                return gates.conjoin(a, b)
            case Op.OR:
                return gates.disjoin(a, b)
            case Op.XOR:
                return gates.differ(a, b)
            case Op.NOT:
                return 1 - a
            case Op.SHL | Op.SHR | Op.SRA:
                return arithmetic.shift(a, b, left=op == Op.SHL, signed=op == Op.SRA)
            case Op.CMOV_Z | Op.CMOV_N:
                return torch.lerp(b, a, self.flags[..., Z if op == Op.CMOV_Z else N])
            case Op.SLT | Op.SLTU:
                return widened(self.difference.negative if op == Op.SLT else self.difference.carry, self.width)
        return a  # MOV and LOAD_IMM

    def flags_after(self, op: Op, word: Tensor) -> Tensor:
        zero, sign = equals(word, 0), word[..., -1:]
        if op not in (Op.ADD, Op.SUB, Op.CMP):
            return widened(joined(zero, sign), FLAGS)
        _, negative, carry = self.sum if op == Op.ADD else self.difference
        return joined(zero, negative, carry, self.gates.differ(negative, sign))

    @cached_property
    def sum(self) -> arithmetic.Sum:
        return arithmetic.add(self.gates, self.a, self.b)

    @cached_property
    def difference(self) -> arithmetic.Sum:
        return arithmetic.subtract(self.gates, self.a, self.b)

    @cached_property
    def high_product(self) -> Tensor:
        return arithmetic.multiply(self.gates, self.a, self.b, 2 * self.width)[..., self.width :]

    @cached_property
    def division(self) -> tuple[Tensor, Tensor]:
        return arithmetic.divide(self.gates, self.a, self.b)

    @cached_property
    def signed_division(self) -> tuple[Tensor, Tensor]:
        return arithmetic.divide_signed(self.gates, self.a, self.b)

    @cached_property
    def by_zero(self) -> Tensor:
        return equals(self.b, 0)
