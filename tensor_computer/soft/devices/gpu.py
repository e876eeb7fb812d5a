"""The GPU. Gradients pass through its data and through whether a command runs; a command's own words are rounded."""

from collections.abc import Sequence
from functools import partial
from typing import Self

import torch
from torch import Tensor, nn

from tensor_computer.gpu.commands import compute, to_integers
from tensor_computer.isa.devices import GPU_MEMORY_START, GPU_QUEUE, Master, Register
from tensor_computer.isa.faults import DeviceError, Fault
from tensor_computer.isa.gpu import (
    BLOCK_WORDS,
    BYTES,
    COMMAND_WORDS,
    MAX_PENDING,
    RAW,
    Command,
    GpuOp,
    Network,
    decode,
    place_tensors,
)
from tensor_computer.isa.memory_map import Region
from tensor_computer.isa.opcodes import Op
from tensor_computer.isa.program import Program
from tensor_computer.isa.semantics import MASK, WORD_BYTES
from tensor_computer.soft.bits import WORD_BITS, constant, from_bits, joined, to_bits, total, value_of, widened
from tensor_computer.soft.bus import Memory, Storage
from tensor_computer.soft.devices.arbiter import occupy, wait_for
from tensor_computer.soft.devices.blocks import SoftBlock, fixed_block
from tensor_computer.soft.devices.device import Device, Use, blank, count, counters
from train_harness.errors import UserError

MEMORY, PENDING = "gpu", "gpu.pending"  # floats (..., words), and a tuple of commands with their weights
COMMAND_BYTES, LONGEST_BLOCK = WORD_BYTES * COMMAND_WORDS, max(BLOCK_WORDS.values())
FREE_WORDS = 1024

Weighted = list[tuple[Command, Tensor]]


class Gpu(Device):
    """Has `words` of memory, by default FREE_WORDS more than the program's tensors, and `queue` slots of the queue."""

    def __init__(self, words: int | None = None, queue: int = 16, networks: Sequence[Network] = ()) -> None:
        super().__init__(Memory("gpu.queue"), _Floats(MEMORY))
        if not 1 <= queue <= MAX_PENDING:
            raise UserError(f"The GPU's queue has 1 to {MAX_PENDING:,} slots, not {queue:,}.")
        self.words, self.queue, self.networks = words, queue, tuple(networks)
        self.frozen = nn.ModuleList(network.module for network in networks).eval().requires_grad_(False)
        self.instructions = {Op.GPU_CMD: self._command, Op.GPU_SYNC: self._sync}
        self.writers[Register.GPU_SUBMIT] = self._submit
        self.readers[Register.GPU_PENDING] = lambda use: _rounded(_pending(use), WORD_BITS)[..., 0, :]

    def train(self, mode: bool = True) -> Self:
        """The networks are frozen, so they stay in evaluation mode."""
        return super().train(False)

    def regions(self, program: Program) -> Sequence[Region]:
        """The queue and the memory."""
        used = sum(tensor.size for tensor in program.tensors.values())
        if self.words is not None and self.words < max(1, used):
            raise UserError(f"GPU memory needs at least {max(1, used):,} words, and has {self.words:,}.")
        return [
            GPU_QUEUE,
            Region(GPU_MEMORY_START, WORD_BYTES * (self.words or used + max(FREE_WORDS, program.workspace))),
        ]

    def start(self, program: Program, mapped: Sequence[Region]) -> Storage:
        """The program's tensors in place, and nothing pending."""
        (queue, memory), region = self.memories, self.regions(program)[1]
        floats = torch.zeros(region.size // WORD_BYTES)
        for name, span in place_tensors(program.tensors).items():
            floats[span.cells] = torch.tensor(program.tensors[name].ravel())
        storage = blank(queue, Region(GPU_QUEUE.start, COMMAND_BYTES * self.queue)) | blank(memory, region)
        return storage | {MEMORY: floats, PENDING: ()} | counters("gpu/commands", "gpu/invocations")

    def _command(self, use: Use, address: Tensor, extra: Tensor) -> Tensor:
        return self._issue(use, [self._decoded(use, address, from_bits(extra))], torch.ones_like(use.weight))

    def _submit(self, use: Use, word: Tensor) -> Tensor:
        counts = from_bits(word)[..., None] & MASK
        slots = int((counts * (counts <= self.queue) * (use.weight > 0)).max())
        addresses = [constant(GPU_QUEUE.start + COMMAND_BYTES * slot, word) for slot in range(slots)]
        return self._issue(use, [self._decoded(use, address, 0) for address in addresses], counts)

    def _issue(self, use: Use, slots: Sequence[Weighted], counts: Tensor) -> Tensor:
        """Issue the first `counts` of the slots, all or none."""
        accepted = ((counts <= len(slots)) & (_pending(use) + counts <= MAX_PENDING)).to(use.weight)
        for slot, commands in enumerate(slots):
            valid = total([constant(0, accepted), *(weight for _, weight in commands)])
            accepted = accepted * torch.where(slot < counts, valid, 1)
        for slot, commands in enumerate(slots):
            for command, valid in commands:
                if (weight := use.weight * accepted * (valid > 0) * (slot < counts)).any():
                    use.storage[PENDING] += ((command, weight),)
                    occupy(use.storage, Master.GPU, weight * -(-command.block.size // WORD_BYTES))
        return accepted

    def _decoded(self, use: Use, address: Tensor, extra: Tensor | int) -> Weighted:
        """Each valid command that is at this address somewhere in the batch, and its weight there."""
        head = SoftBlock(use.memories, use.storage, address, COMMAND_WORDS)
        words = from_bits(head.peek())
        params = (words[..., -1] + extra)[..., None]
        block = SoftBlock(use.memories, use.storage, to_bits(params[..., 0]).to(address), LONGEST_BLOCK)
        found = joined(
            words[..., :-1], params, block.fits[..., 1:].sum(-1, keepdim=True).long(), from_bits(block.peek())
        )
        distinct, which = (found & MASK).reshape(-1, found.shape[-1]).unique(dim=0, return_inverse=True)
        commands: dict[Command, Tensor] = {}
        for number, row in enumerate(distinct.tolist()):
            readable = row[COMMAND_WORDS + 1 :][: row[COMMAND_WORDS]]
            try:
                size = use.storage[MEMORY].shape[-1]
                command = decode(row[:COMMAND_WORDS], partial(_parameters, readable), size, self.networks)
            except DeviceError:
                continue
            here = (which == number).reshape(*found.shape[:-1], 1) * head.fits[..., -1:] * _movable(use, command)
            commands[command] = commands.get(command, 0) + here
        return [*commands.items()]

    def _sync(self, use: Use, _a: Tensor, _b: Tensor) -> None:
        left = []
        for command, weight in use.storage[PENDING]:
            running = use._replace(weight=use.weight * weight)
            if running.weight.any():
                _execute(running, command)
            count(use.storage, "gpu/commands", running.weight)
            count(use.storage, "gpu/invocations", running.weight * (command.op == GpuOp.INVOKE))
            left.append((command, weight - running.weight))
        use.storage[PENDING] = tuple((command, weight) for command, weight in left if weight.any())
        wait_for(use.storage, Master.GPU, use.weight)


class _Floats(Memory):
    """Floats that the bus sees as raw bits, through which no gradient passes."""

    def cells(self, storage: Storage) -> Tensor:
        return _raw_bits(storage[self.name])

    def replace(self, storage: Storage, cells: Tensor) -> None:
        kept = ((cells > 0.5) == self.cells(storage)).all(-1)
        storage[self.name] = torch.where(kept, storage[self.name], _raw_floats(cells))


def _pending(use: Use) -> Tensor:
    return total([constant(0, use.weight), *(weight for _, weight in use.storage[PENDING])])


def _parameters(readable: Sequence[int], _address: int, words: int) -> Sequence[int]:
    if words > len(readable):
        raise DeviceError(Fault.BAD_ADDRESS)
    return readable[:words]


def _movable(use: Use, command: Command) -> Tensor | int:
    if not command.block.size:
        return 1
    block = fixed_block(use.memories, use.storage, command.block)
    return block.fits(use.storage) if block and (command.flags == BYTES or not command.block.start % WORD_BYTES) else 0


def _execute(use: Use, command: Command) -> None:
    memory, width = use.storage[MEMORY], 8 if command.flags == BYTES else WORD_BITS
    block = fixed_block(use.memories, use.storage, command.block) if command.block.size else None
    if command.inputs and command.output:
        values = torch.vmap(partial(compute, command))(memory.reshape(-1, memory.shape[-1]))
        _assign(use, command.output.cells, values.reshape(*memory.shape[:-1], -1))
    elif block and command.output:  # LOAD
        words = block.read(use.storage, use.weight).unflatten(-1, (-1, width))
        values = _raw_floats(words) if command.flags == RAW else value_of(words, signed=width == WORD_BITS).to(memory)
        _assign(use, command.output.cells, values)
    elif block:  # STORE
        values = memory[..., command.inputs[0].cells]
        words = _raw_bits(values) if command.flags == RAW else _rounded(values, width)
        block.write(use.storage, use.weight, words.flatten(-2))


def _assign(use: Use, cells: slice, values: Tensor) -> None:
    """Move floats toward these. A sure or an impossible command is kept apart, or 0 × ∞ would spoil it."""
    before, old, after = use.storage[MEMORY].tensor_split([cells.start, cells.stop], -1)
    blended = torch.lerp(old.nan_to_num(), values.nan_to_num(), use.weight)
    new = torch.where(use.weight == 1, values, torch.where(use.weight == 0, old, blended))
    use.storage[MEMORY] = joined(before, new, after)


def _rounded(values: Tensor, width: int) -> Tensor:
    """Floats as the nearest words. The lowest bit carries the gradient, so `value_of` passes it straight through."""
    nearest = to_integers(values.detach(), 0, 0xFF) if width == 8 else to_integers(values.detach())
    return to_bits(nearest, width).to(values) + widened((values - values.detach()).nan_to_num()[..., None], width)


def _raw_bits(values: Tensor) -> Tensor:
    return to_bits(values.detach().float().view(torch.int32)).to(values)


def _raw_floats(words: Tensor) -> Tensor:
    return from_bits(words).int().view(torch.float32).to(words)
