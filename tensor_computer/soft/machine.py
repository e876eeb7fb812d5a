"""The differentiable machine: soft fetch, soft registers and a program counter that is a distribution.

run(program, [3, 1, 2], 5)                        # as on the exact machine

machine = SoftMachine()
selectors = Selectors(encode(program.code))
state = machine(selectors(temperature=0.1), machine.start(program, inputs), steps=20)
state.result.sum().backward()
"""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import pad
from torch.utils.checkpoint import checkpoint

from tensor_computer.isa.faults import StepLimitError
from tensor_computer.isa.opcodes import ABSENT, REGISTERS, SP, Op
from tensor_computer.isa.program import Program
from tensor_computer.soft.alu import FLAGS, Weights
from tensor_computer.soft.bits import (
    WORD_BITS,
    bounded,
    check_width,
    constant,
    from_bits,
    inspectable,
    joined,
    read,
    share,
)
from tensor_computer.soft.bus import Bus
from tensor_computer.soft.code import Code, Selectors, encode
from tensor_computer.soft.fusing import FusedSteps, segments
from tensor_computer.soft.gates import Gates, Product
from tensor_computer.soft.loading import MAPPED_BYTES, load
from tensor_computer.soft.processor import Operands, Processor
from tensor_computer.soft.state import State
from train_harness.errors import UserError

STEPS_PER_CHECK = 16
LONG_EPISODE = 256  # steps, beyond which autograd keeps only checkpoints


class SoftMachine(nn.Module):
    """Runs batches of soft programs on batches of inputs. An instruction that faults only moves the PC on.

    A machine without devices can run its step as a circuit, in float32. `compiled=True` always does, and False never.
    By default it does so while learning on the CPU, once there are enough steps to repay the tracing.
    """

    like: Tensor

    def __init__(
        self, width: int = WORD_BITS, gates: Gates | None = None, bus: Bus | None = None, compiled: bool | None = None
    ) -> None:
        super().__init__()
        check_width(width)
        self.width, self.bus, self.compiled = width, bus or Bus(), compiled
        if compiled and type(self.bus) is not Bus:
            raise UserError("A machine with devices cannot be compiled. Leave out compiled=True.")
        self._fused = FusedSteps()
        self.processor = Processor(gates or Product(), self.bus)
        self.register_buffer("like", torch.zeros(width), persistent=False)  # follows the module's device and type

    def start(
        self, program: Program, inputs: Sequence[Sequence[Any]] | Tensor = ((),), mapped: int = MAPPED_BYTES
    ) -> State:
        """One machine for each input, which lists its arguments. A word is an integer, or a tensor of soft bits.

        Only the first `mapped` bytes of the stack and of scratch are mapped.
        """
        if len(program.code) >= 1 << self.width:
            raise UserError(f"{self.width}-bit words cannot address a program of {len(program.code):,} instructions.")
        rows: Any = inputs
        if isinstance(inputs, Tensor):
            rows = [[*row] for row in inputs] if inputs.is_floating_point() and inputs.dim() > 2 else inputs.tolist()
        layout, registers, storage = load(self.bus, program, rows, self.width, mapped)
        like = self.like
        storage = {name: part.to(like) if isinstance(part, Tensor) else part for name, part in storage.items()}
        pc = pad(like.new_ones(1), (0, len(program.code)))
        return State(layout, registers.to(like), like.new_zeros(FLAGS), pc, storage, *like.new_zeros(2, 1))

    def forward(self, code: Code, state: State, steps: int = 1) -> State:
        """Execute `steps` instructions.

        On the CPU and with no gradient to carry, operations of weight 0 are skipped and the run ends once all have
        halted. Anywhere else only a GPU's commands are read back, so the host need not wait for the device.
        """
        self._check(code, state)
        table = joined(*code[1:])
        if steps > 0 and (self.compiled or self._may_compile(table)):
            fused = self._fused.get(code.ops, table, state)
            if self.compiled or fused.repays(table, state, steps):
                return fused(partial(self._step, code.ops), table, state, steps)
        if steps <= LONG_EPISODE or not torch.is_grad_enabled() or inspectable(table, *state.tensors):
            return self._steps(code.ops, table, state, steps)
        for length in segments(steps):
            state = checkpoint(self._steps, code.ops, table, state, length, use_reentrant=False)
        return state

    def _check(self, code: Code, state: State) -> None:
        (length, width), started = code.imm.shape[-2:], state.pc.shape[-1] - 1
        if width != self.width:
            raise UserError(f"The code has {width}-bit words and the machine {self.width}. Give `encode` the width.")
        if length != started:
            raise UserError(f"The code has {length:,} instructions, and the program given to `start` {started:,}.")

    def _may_compile(self, table: Tensor) -> bool:
        """Whether a circuit would give autograd's values and gradients. Other gates have kinks, or parameters."""
        plain = type(self.bus) is Bus and type(self.processor.gates) is Product
        return self.compiled is None and plain and table.requires_grad and table.is_cpu and table.dtype == torch.float32

    def _steps(self, ops: Sequence[Op], table: Tensor, state: State, steps: int) -> State:
        for _ in range(steps):
            if inspectable(state.pc, table) and not state.pc[..., :-1].any():
                break
            state = self._step(ops, table, state)
        return state

    def _step(self, ops: Sequence[Op], table: Tensor, state: State) -> State:
        layout, registers, flags, pc, storage, steps, faults = state
        running = pc[..., :-1].sum(-1, keepdim=True)
        current = share(pc[..., :-1], running)  # where the PC is, given that it has not halted
        op, d, a, b, imm = read(current, table).split([len(ops), REGISTERS, ABSENT, ABSENT, self.width], -1)
        a, b = (read(source[..., :REGISTERS], registers) + source[..., REGISTERS:] * imm for source in (a, b))
        places = constant(range(pc.shape[-1]), self.like)
        operands = Operands(a, b, read(d, registers), registers[..., SP, :], read(current, places[1:]), places)
        weights = _weights(ops, running * op)
        effects = self.processor(weights, operands, flags, storage)
        self.bus.retire(effects.storage, running, effects.faults)

        if effects.sp is not operands.sp:
            registers = torch.lerp(registers, effects.sp[..., None, :], constant(1 << SP, flags, REGISTERS)[:, None])
        registers = registers * (1 - d * effects.written)[..., None] + d[..., None] * effects.value[..., None, :]
        halting = weights.get(Op.HALT, constant(0, running))
        onward = running - halting - effects.transfer.sum(-1, keepdim=True)
        pc = pad(onward * current, (1, 0)) + effects.transfer + pad(state.halted + halting, (current.shape[-1], 0))
        return State(
            layout,
            bounded(registers),
            bounded(effects.flags),
            pc,
            effects.storage,
            steps + running,
            faults + effects.faults,
        )


def _weights(ops: Sequence[Op], shares: Tensor) -> Weights:
    numbers: Sequence[int] = range(len(ops))
    if inspectable(shares):
        numbers = shares.reshape(-1, len(ops)).any(0).nonzero()[:, 0].tolist()
    return {ops[number]: shares[..., number : number + 1] for number in numbers}


class SoftResult(NamedTuple):
    """What a run leaves, rounded to integers."""

    result: int
    arrays: list[list[int]]
    steps: int
    faults: int


@torch.inference_mode()
def run(
    program: Program,
    *arguments: Any,
    temperature: float = 0.0,
    max_steps: int = 1_000_000,
    mapped: int = MAPPED_BYTES,
    machine: SoftMachine | None = None,
    skip_faults: bool = False,
) -> SoftResult:
    """Run a program once: at one-hot or, given a temperature, with each choice's logit ahead of the others by 1."""
    machine = machine or SoftMachine()
    code = encode(program.code, machine.width).to(machine.like)
    code = Selectors(code)(temperature) if temperature else code
    state, taken = machine.start(program, [arguments], mapped), 0
    while state.halted.item() < 0.5:
        if taken == max_steps:
            raise StepLimitError(f"The program had not halted after {max_steps:,} soft steps.")
        steps = min(STEPS_PER_CHECK, max_steps - taken)
        state, taken = machine(code, state, steps), taken + steps
        if state.faults.item() >= 0.5 and not skip_faults:
            cut = f" Only {mapped:,} bytes of its stack and scratch are mapped: raise `mapped`."
            raise UserError(
                f"The program faulted within {taken:,} soft steps."
                + cut * (max(program.stack, program.scratch) > mapped)
            )
    arrays = [from_bits(array).flatten().tolist() for array in state.arrays]
    return SoftResult(int(from_bits(state.result)), arrays, round(state.steps.item()), round(state.faults.item()))
