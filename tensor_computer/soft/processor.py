"""What one soft instruction does, given its operands. Its caller fetches it, and owns the registers and the PC."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from torch import Tensor, nn

from tensor_computer.isa import opcodes
from tensor_computer.isa.opcodes import DEVICE_OPS, JUMPS, LOADS, STORES, Op
from tensor_computer.isa.semantics import WORD_BYTES, access_size
from tensor_computer.soft.alu import ALU, Weights, taken
from tensor_computer.soft.arithmetic import add
from tensor_computer.soft.bits import constant, equals, joined, match, total, widened
from tensor_computer.soft.bus import OFFSET_BITS, WHOLE, Bus, Request, Span, Storage, spans_of
from tensor_computer.soft.gates import Gates

SIGN_EXTENDING = (Op.LOAD8, Op.LOAD16)


class Operands(NamedTuple):
    """The words that an instruction may read."""

    a: Tensor
    b: Tensor
    d: Tensor
    sp: Tensor
    following: Tensor  # the position of the next instruction
    places: Tensor | None  # every position that can be jumped to; None where the caller knows each target itself


@dataclass
class Effects:
    """What an instruction changes. It starts as nothing, and each unit adds its part."""

    flags: Tensor
    sp: Tensor
    storage: Storage
    value: Tensor  # for register d, times `written`
    written: Tensor
    transfer: Tensor  # the weight of going to each place, rather than on
    faults: Tensor

    def give(self, weighted: Tensor, weight: Tensor) -> None:
        """Add a result for register d."""
        self.value, self.written = self.value + weighted, self.written + weight

    def settle(self, tried: Tensor, accepted: Tensor) -> None:
        """Count as a fault whatever was tried and not accepted."""
        self.faults = self.faults + (tried - accepted)


class Processor(nn.Module):
    """The ALU, the jumps, the stack and memory access. An operation that faults changes nothing."""

    def __init__(self, gates: Gates, bus: Bus) -> None:
        super().__init__()
        self.gates, self.alu, self.bus = gates, ALU(gates), bus

    def forward(self, weights: Weights, operands: Operands, flags: Tensor, storage: Storage) -> Effects:
        """Execute a mixture of operations. HALT is left to the caller."""
        nothing = constant(0, flags, 1)
        effects = Effects(flags, operands.sp, dict(storage), constant(0, operands.sp), nothing, nothing, nothing)
        for unit, ops in (
            (self._jump, JUMPS),
            (self._compute, opcodes.ALU),
            (self._access, LOADS + STORES),
            (self._push, (Op.PUSH, Op.CALL)),
            (self._pop, (Op.POP, Op.RET)),
            (self._command, DEVICE_OPS),
        ):
            if chosen := {op: weight for op, weight in weights.items() if op in ops}:
                unit(chosen, operands, effects)
        return effects

    def _jump(self, weights: Weights, operands: Operands, effects: Effects) -> None:
        tried = total(weight * taken(op, effects.flags) for op, weight in weights.items())
        landing = tried * _landing(operands.a, operands.places)
        effects.transfer = effects.transfer + landing
        effects.settle(tried, landing.sum(-1, keepdim=True))

    def _compute(self, weights: Weights, operands: Operands, effects: Effects) -> None:
        value, written, effects.flags, faults = self.alu(weights, operands.a, operands.b, effects.flags)
        effects.give(value, written)
        effects.faults = effects.faults + faults

    def _access(self, weights: Weights, operands: Operands, effects: Effects) -> None:
        address = add(self.gates, operands.a, operands.b).word
        spans = tuple(span for size in sorted({*map(access_size, weights)}) for span in spans_of(size))
        starts_at = [equals(address[..., :OFFSET_BITS], span.offset) for span in spans]
        shares = {
            (op, number): weight * starts_at[number]
            for op, weight in weights.items()
            for number, span in enumerate(spans)
            if span.size == access_size(op)
        }
        loads, stores = (_by_span(shares, ops, len(spans)) for ops in (LOADS, STORES))
        reply = self.bus.access(effects.storage, Request(address, spans, loads, stores, operands.d))
        reading = writing = constant(0, address, 1)
        for (op, number), share in shares.items():
            if op in LOADS:
                accepted = share * reply.loadable[..., number : number + 1]
                effects.give(share * _loaded(op, spans[number], reply.words[..., number, :]), accepted)
                reading = reading + accepted
            else:
                writing = writing + share * reply.storable[..., number : number + 1]
        self.bus.account(effects.storage, reading, writing)
        effects.settle(total(weights.values()), reading + writing)

    def _push(self, weights: Weights, operands: Operands, effects: Effects) -> None:
        sp, accepted = operands.sp, []
        for op, weight in weights.items():
            landing = _landing(operands.a, operands.places if op == Op.CALL else None)
            landing = landing * weight * equals(sp[..., :OFFSET_BITS], 0)
            tried, value = landing.sum(-1, keepdim=True), operands.following if op == Op.CALL else operands.a
            reply = self.bus.access_stack(effects.storage, Request(sp, (WHOLE,), None, tried, value))
            accepted.append(tried * reply.storable)
            self.bus.account(effects.storage, constant(0, tried), accepted[-1])
            if op == Op.CALL:
                effects.transfer = effects.transfer + landing * reply.storable
        effects.sp = effects.sp + total(accepted) * (add(self.gates, sp, constant(WORD_BYTES, sp)).word - sp)
        effects.settle(total(weights.values()), total(accepted))

    def _pop(self, weights: Weights, operands: Operands, effects: Effects) -> None:
        sp = operands.sp
        top, aligned = add(self.gates, sp, constant(-WORD_BYTES, sp)).word, equals(sp[..., :OFFSET_BITS], 0)
        reply = self.bus.access_stack(
            effects.storage, Request(top, (WHOLE,), total(weights.values()) * aligned, None, sp)
        )
        word, accepted = reply.words[..., 0, :], []
        if Op.POP in weights:
            accepted.append(weights[Op.POP] * aligned * reply.loadable)
            effects.give(weights[Op.POP] * aligned * word, accepted[-1])
        if Op.RET in weights:
            landing = weights[Op.RET] * aligned * reply.loadable * _landing(word, operands.places)
            effects.transfer = effects.transfer + landing
            accepted.append(landing.sum(-1, keepdim=True))
        self.bus.account(effects.storage, total(accepted), constant(0, aligned))
        effects.sp = effects.sp + total(accepted) * (top - sp)
        effects.settle(total(weights.values()), total(accepted))

    def _command(self, weights: Weights, operands: Operands, effects: Effects) -> None:
        for op, weight in weights.items():
            word, accepted = self.bus.command(effects.storage, op, weight, operands.a, operands.b)
            if op == Op.IO_READ:
                effects.give(word, accepted)
            effects.settle(weight, accepted)


def _landing(target: Tensor, places: Tensor | None) -> Tensor:
    return constant(1, target, 1) if places is None else match(target, places)


def _by_span(shares: dict[tuple[Op, int], Tensor], ops: Iterable[Op], spans: int) -> Tensor | None:
    """The joint weight of these operations on each span, or None if none can be selected."""
    chosen = [(number, share) for (op, number), share in shares.items() if op in ops]
    if not chosen:
        return None
    nothing = constant(0, chosen[0][1])
    return joined(*(total([nothing, *(share for at, share in chosen if at == number)]) for number in range(spans)))


def _loaded(op: Op, span: Span, word: Tensor) -> Tensor:
    width = word.shape[-1]
    return word if span == WHOLE else widened(word[..., span.bits(width)], width, signed=op in SIGN_EXTENDING)
