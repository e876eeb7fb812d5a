"""The GPU on the exact machine's bus."""

from collections.abc import Sequence

import numpy as np
import torch

from tensor_computer.discrete.bus import Bus, Device
from tensor_computer.gpu.commands import compute_into, to_integers
from tensor_computer.isa.devices import GPU_MEMORY_START, GPU_QUEUE, REGISTERS_START, Master, Register
from tensor_computer.isa.faults import DeviceError, Fault
from tensor_computer.isa.gpu import (
    BYTES,
    COMMAND_WORDS,
    FREE_WORDS,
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
from tensor_computer.isa.semantics import MASK, WORD_BYTES
from train_harness.errors import UserError

MAX_WORDS = 2**30
ON_THE_BUS = {0: np.int32, RAW: np.float32, BYTES: np.uint8}  # what a block holds, by the flags of LOAD and STORE


class Gpu(Device):
    """Checks commands as they are issued, and has torch run them at GPU_SYNC. `memory` is a float32 tensor.

    `words` is the memory's size; by default, FREE_WORDS more than the program's tensors. The networks are frozen.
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
        spans = place_tensors(bus.program.tensors)
        used = max((span.cells.stop for span in spans.values()), default=0)
        words = self.words or used + FREE_WORDS
        if used > words:
            raise UserError(f"The program's tensors take {used:,} words, and GPU memory has {words:,}.")
        self.memory = torch.zeros(words, dtype=torch.float32, device=self.device)
        for name, span in spans.items():
            self.memory[span.cells] = torch.from_numpy(np.array(bus.program.tensors[name], np.float32).ravel())
        self._bus, self._bytes = bus, self.memory.view(torch.uint8)
        self._pending: list[Command] = []
        self._commands = self._invocations = 0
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
            self._invocations += self._pending.pop(0).op == GpuOp.INVOKE
            self._commands += 1
        self._bus.wait_for(Master.GPU)

    def _execute(self, command: Command) -> None:
        if command.inputs and command.output:
            compute_into(command, self.memory, command.output)
        elif command.output:  # LOAD
            values = np.frombuffer(self._bus.read(*command.block), ON_THE_BUS[command.flags])
            self.memory[command.output.cells] = torch.from_numpy(values.astype(np.float32))
        elif command.inputs:  # STORE
            floats, kind = self.memory[command.inputs[0].cells], ON_THE_BUS[command.flags]
            if command.flags != RAW:
                floats = to_integers(floats, 0, 0xFF) if command.flags == BYTES else to_integers(floats)
            self._bus.write(command.block.start, floats.cpu().numpy().astype(kind, copy=False).tobytes())
