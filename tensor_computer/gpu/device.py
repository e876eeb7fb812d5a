"""The GPU on the exact machine's bus."""

from collections.abc import Sequence

import numpy as np
import torch

from tensor_computer.discrete.bus import Bus, Device
from tensor_computer.gpu.commands import ON_THE_BUS, bound, first_memory, multiply_adds, stored
from tensor_computer.isa.devices import GPU_MEMORY_START, GPU_QUEUE, REGISTERS_START, Master, Register
from tensor_computer.isa.faults import DeviceError, Fault
from tensor_computer.isa.gpu import (
    BYTES,
    COMMAND_WORDS,
    MAX_PENDING,
    Command,
    GpuOp,
    Network,
    decode,
)
from tensor_computer.isa.memory_map import Region
from tensor_computer.isa.opcodes import Op
from tensor_computer.isa.semantics import MASK, WORD_BYTES
from train_harness.errors import UserError

MAX_WORDS = 2**30


class Gpu(Device):
    """Checks commands as they are issued, and has torch run them at GPU_SYNC. `memory` is a float32 tensor.

    `words` is the memory's size; by default, enough for the program's tensors and workspace. The networks are frozen.
    """

    window_bytes = GPU_QUEUE.size

    def __init__(
        self, words: int | None = None, device: str | torch.device = "cpu", networks: Sequence[Network] = ()
    ) -> None:
        if words is not None and not 1 <= words <= MAX_WORDS:
            raise UserError(f"GPU memory has 1 to {MAX_WORDS:,} words, not {words:,}.")
        self.words, self.device, self.networks = words, torch.device(device), tuple(networks)
        if self.device.type == "cuda" and not torch.cuda.is_available():
            raise UserError("The machine's GPU was asked to run on CUDA, and there is no CUDA device.")
        for network in self.networks:
            network.module.to(self.device).eval()

    def attach(self, bus: Bus) -> None:
        """Map the queue, the memory and the registers, with the program's tensors in place and nothing pending."""
        self.memory = first_memory(bus.program, self.words).to(self.device)
        self._bus, self._bytes = bus, self.memory.view(torch.uint8)
        self._pending: list[Command] = []
        self._commands = self._invocations = self.multiply_adds = 0
        bus.map_plain(self, GPU_QUEUE)
        bus.memories.append((Region(GPU_MEMORY_START, min(len(self._bytes), REGISTERS_START - GPU_MEMORY_START)), self))
        bus.instructions[Op.GPU_CMD] = lambda address, extra: self._issue(address, 1, extra)
        bus.instructions[Op.GPU_SYNC] = lambda _a, _b: self._sync()
        bus.writers[Register.GPU_SUBMIT] = lambda count: self._issue(GPU_QUEUE.start, count & MASK, 0)
        bus.readers[Register.GPU_PENDING] = lambda: len(self._pending)

    def read(self, offset: int, size: int) -> bytes:
        """The memory's raw bytes at an offset."""
        return self._bytes[offset : offset + size].cpu().numpy().tobytes()

    peek = read

    def write(self, offset: int, contents: bytes) -> None:
        """Replace the memory's raw bytes at an offset."""
        self._bytes[offset : offset + len(contents)] = torch.frombuffer(bytearray(contents), dtype=torch.uint8)

    @property
    def counters(self) -> dict[str, int]:
        """The commands that have run, and how many of them called a network."""
        return {"gpu/commands": self._commands, "gpu/invocations": self._invocations}

    def _issue(self, address: int, count: int, extra: int) -> None:
        if len(self._pending) + count > MAX_PENDING:
            raise DeviceError(Fault.GPU_BUSY, f" (more than {MAX_PENDING:,} commands before a GPU_SYNC)")
        commands = [self._checked(address + WORD_BYTES * COMMAND_WORDS * slot, extra) for slot in range(count)]
        self._pending += commands
        self._bus.occupy(Master.GPU, sum(-(-command.block.size // WORD_BYTES) for command in commands))

    def _checked(self, address: int, extra: int) -> Command:
        *words, params = self._bus.read_words(address, COMMAND_WORDS)
        command = decode((*words, (params + extra) & MASK), self._bus.read_words, len(self.memory), self.networks)
        self._bus.check_transfer(command.block, 1 if command.flags == BYTES else WORD_BYTES)
        return command

    @torch.no_grad()
    def _sync(self) -> None:
        while self._pending:
            self._execute(self._pending[0])
            self.multiply_adds += multiply_adds(self._pending[0])
            self._invocations += self._pending.pop(0).op == GpuOp.INVOKE
            self._commands += 1
        self._bus.wait_for(Master.GPU)

    def _execute(self, command: Command) -> None:
        if command.inputs and command.output:
            bound(command, self.memory, command.output)()
        elif command.output:  # LOAD
            values = np.frombuffer(self._bus.read(*command.block), ON_THE_BUS[command.flags])
            self.memory[command.output.cells] = torch.from_numpy(values.astype(np.float32))
        elif command.inputs:  # STORE
            self._bus.write(command.block.start, stored(self.memory[command.inputs[0].cells], command.flags).tobytes())
