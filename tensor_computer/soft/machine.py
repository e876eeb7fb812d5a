"""The differentiable machine: soft fetch, soft registers and a program counter that is a distribution.

run(program, [3, 1, 2], 5)                        # as on the exact machine

machine = SoftMachine()
selectors = Selectors(encode(program.code))
state = machine(selectors(temperature=0.1), machine.start(program, inputs), steps=20)
state.result.sum().backward()
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from tensor_computer.isa.faults import StepLimitError
from tensor_computer.isa.memory_map import Layout
from tensor_computer.isa.opcodes import REGISTERS, SP, Op
from tensor_computer.isa.program import Program
from tensor_computer.soft.alu import FLAGS, Weights
from tensor_computer.soft.bits import WORD_BITS, bounded, check_width, constant, from_bits, inspectable, read, share
from tensor_computer.soft.bus import Bus, Storage
from tensor_computer.soft.code import Code, Selectors, encode
from tensor_computer.soft.gates import Gates, Product
from tensor_computer.soft.loading import MAPPED_BYTES, load, words_in
from tensor_computer.soft.processor import Operands, Processor
from train_harness.errors import UserError

STEPS_PER_CHECK = 16


class State(NamedTuple):
    """A batch of machines."""

    layout: Layout
    registers: Tensor  # (..., registers, width)
    flags: Tensor  # (..., 4): Z, N, C, V
    pc: Tensor  # (..., instructions + 1); the last place is the halted state, which nothing leaves
    storage: Storage
    steps: Tensor  # (..., 1): the expected number of instructions executed
    faults: Tensor  # (..., 1): and of those that faulted

    @property
    def result(self) -> Tensor:
        """R0."""
        return self.registers[..., 0, :]

    @property
    def halted(self) -> Tensor:
        """The weight of having halted."""
        return self.pc[..., -1:]

    @property
    def counters(self) -> dict[str, Tensor]:
        """What the devices expect to have counted, under the exact machine's names."""
        return {name: count for name, count in self.storage.items() if "/" in name}

    @property
    def regions(self) -> tuple[Tensor, ...]:
        """The words of each of the layout's regions, as (..., words, width)."""
        return self.storage["stack"], *self.storage["ram"].split([*map(words_in, self.layout.regions[1:])], -2)

    @property
    def arrays(self) -> tuple[Tensor, ...]:
        """The array arguments, each as long as the longest in the batch."""
        return self.regions[len(self.layout.regions) - len(self.layout.arrays) :]


class SoftMachine(nn.Module):
    """Runs batches of soft programs on batches of inputs. An instruction that faults only moves the PC on."""

    like: Tensor

    def __init__(self, width: int = WORD_BITS, gates: Gates | None = None, bus: Bus | None = None) -> None:
        super().__init__()
        check_width(width)
        self.width, self.bus = width, bus or Bus()
        self.processor = Processor(gates or Product(), self.bus)
        self.register_buffer("like", torch.zeros(width), persistent=False)  # follows the module's device and type

    def start(self, program: Program, inputs: Sequence[Sequence[Any]] = ((),), mapped: int = MAPPED_BYTES) -> State:
        """One machine for each input. Only the first `mapped` bytes of the stack and of scratch are mapped."""
        if len(program.code) >= 1 << self.width:
            raise UserError(f"{self.width}-bit words cannot address a program of {len(program.code):,} instructions.")
        layout, registers, storage = load(self.bus, program, inputs, self.width, mapped)
        like = self.like
        storage = {name: part.to(like) if isinstance(part, Tensor) else part for name, part in storage.items()}
        pc = pad(like.new_ones(1), (0, len(program.code)))
        return State(layout, registers.to(like), like.new_zeros(FLAGS), pc, storage, *like.new_zeros(2, 1))

    def forward(self, code: Code, state: State, steps: int = 1) -> State:
        """Execute `steps` instructions.

        On the CPU and with no gradient to carry, operations of weight 0 are skipped and the run ends once all have
        halted. Anywhere else only a GPU's commands are read back, so the host need not wait for the device.
        """
        fields = torch.broadcast_tensors(*(field[..., :1] for field in code[1:]))[0].shape[:-1]
        following = constant(range(1, fields[-1] + 1), self.like)
        table = torch.cat([field.expand(*fields, field.shape[-1]) for field in (*code[1:], following)], -1)
        for _ in range(steps):
            if inspectable(state.pc, table) and not state.pc[..., :-1].any():
                break
            state = self._step(code, table, state)
        return state

    def _step(self, code: Code, table: Tensor, state: State) -> State:
        layout, registers, flags, pc, storage, steps, faults = state
        running = pc[..., :-1].sum(-1, keepdim=True)
        current = share(pc[..., :-1], running)  # where the PC is, given that it has not halted
        op, d, a, b, imm, following = read(current, table).split([*(f.shape[-1] for f in code[1:]), self.width], -1)
        a, b = (read(source[..., :REGISTERS], registers) + source[..., REGISTERS:] * imm for source in (a, b))
        places = constant(range(pc.shape[-1]), self.like)
        operands = Operands(a, b, read(d, registers), registers[..., SP, :], following, places)
        weights = _weights(code.ops, running * op)
        effects = self.processor(weights, operands, flags, storage)
        self.bus.retire(effects.storage, running, effects.faults)

        if effects.sp is not operands.sp:
            registers = torch.lerp(registers, effects.sp[..., None, :], constant(1 << SP, flags, REGISTERS)[:, None])
        registers = registers + d[..., None] * (effects.value[..., None, :] - effects.written[..., None] * registers)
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
