"""Seeded random programs that use every device, rightly and wrongly, on a machine of these small sizes."""

import random
from dataclasses import replace

import numpy as np

from tensor_computer.isa.assembler import assemble
from tensor_computer.isa.devices import (
    DISK_START,
    GPU_MEMORY_START,
    GPU_QUEUE,
    NTM_START,
    PAGE_TABLES_START,
    SCREEN_START,
    SECTOR_BYTES,
    Field,
    Port,
    Register,
    peripheral_register,
)
from tensor_computer.isa.gpu import AVERAGE, BYTES, RAW, GpuOp
from tensor_computer.isa.opcodes import LOADS, STORES
from tensor_computer.isa.paging import PAGE_BITS, PAGE_BYTES, PRESENT, USER, WRITABLE
from tensor_computer.isa.semantics import access_size, wrap
from tests.conformance.generator import EDGES, SCRATCH, STACK, Case

NTM_ROWS, SECTORS, SCREEN, GPU_WORDS, QUEUE, RING_SLOTS, PERIOD = 8, 2, (3, 3), 32, 2, 3, 5
SCRATCH_BYTES, STACK_BYTES = 256, 16
RING_PORTS = (Port.KEYBOARD, Port.MOUSE, Port.NETWORK)
DATA = ("R0", "R1", "R2", "R3", "R4")


def generate_with_devices(seed, *, pieces=12, alters_paging=True):
    """Without `alters_paging`, the program does the same whether paging is attached or not."""
    writer = _Writer(random.Random(seed))
    kinds = [writer.access] * 3 + [writer.ntm, writer.dma, writer.port, writer.register, writer.stack]
    kinds += [writer.gpu] * 2 + [writer.paging] * alters_paging
    lines = [f".stack {STACK_BYTES}", f".scratch {SCRATCH_BYTES}"]
    lines += [line for _ in range(pieces) for line in writer.rng.choice(kinds)()]
    if alters_paging:  # last, since user mode cannot be left
        lines += writer.paging() + writer.put(Register.USER_MODE, writer.rng.choice([0, 2])) + writer.paging()
    source = "\n".join([*lines, "GPU_SYNC", "HALT", "routine: RET", ".data", ".word 0", *writer.data, ""])
    tensors = {"weights": np.random.default_rng(seed).integers(-8, 9, GPU_WORDS).astype(np.float32) / 2}
    return Case(source, replace(assemble(source), tensors=tensors), tuple(writer.word() for _ in range(4)))


class _Writer:
    def __init__(self, rng):
        self.rng, self.data = rng, []

    def word(self):
        return self.rng.choice([self.rng.choice(EDGES), self.rng.randint(-9, 9), self.rng.getrandbits(31)])

    def address(self, size=4):
        """Mostly within some memory, and often by the end of it or of a sector."""
        start, length = self.rng.choice(
            [
                *[(SCRATCH, SCRATCH_BYTES)] * 3,
                (STACK, STACK_BYTES),
                (NTM_START, 4 * NTM_ROWS),
                (SCREEN_START, 3 * SCREEN[0] * SCREEN[1]),
                *[(DISK_START + SECTOR_BYTES - 12, 24)] * 2,
                (GPU_MEMORY_START, 4 * GPU_WORDS),
            ]
        )
        return wrap(start + self.rng.randrange(0, length + size, size) + (self.rng.random() < 0.05))

    def put(self, address, value=None):
        if value is None:
            return [f"RAM_STORE {self.rng.choice(DATA)}, {int(address)}"]
        return [f"MOV R9, {value}", f"RAM_STORE R9, {int(address)}"]

    def get(self, address, op="RAM_LOAD"):
        return [f"{op} R9, {int(address)}", "MUL R8, R8, 33", "ADD R8, R8, R9"]

    def access(self):
        op = self.rng.choice(LOADS + STORES * 2)
        address = self.address(access_size(op))
        stored = [f"{op.name} {self.rng.choice(DATA)}, {address}"] if op in STORES else []
        return stored + self.get(address, self.rng.choice(LOADS).name if stored else op.name)

    def register(self):
        registers = [register for register in Register if register >= Register.DMA_SOURCE]
        address = self.rng.choice([*registers, Register.DISK_SECTORS, Register.DISK_SECTORS + 4])
        written = self.put(address, self.rng.choice([0, -1]))
        return self.rng.choice([self.get(address), self.get(address, "LOAD8"), written])

    def ntm(self):
        changes = [Register.NTM_DATA, Register.NTM_ADD, Register.NTM_ERASE, Register.NTM_MASK, Register.NTM_SHIFT]
        lines = [line for register in [Register.NTM_HEAD, *self.rng.sample(changes, 3)] for line in self.put(register)]
        return lines + self.put(Register.NTM_KEY) + self.get(Register.NTM_HEAD) + self.get(Register.NTM_DATA)

    def dma(self):
        source = self.address()
        target = self.rng.choice([self.address(), source + 4])
        lines = self.put(source) + self.put(Register.DMA_SOURCE, source) + self.put(Register.DMA_TARGET, target)
        lines += self.put(Register.DMA_COUNT, self.rng.choice([0, 1, 2, 3, 5, -1]))
        return lines + self.rng.choice([[], self.get(Register.DMA_WAIT)])

    def port(self):
        port = self.rng.choice([*RING_PORTS, Port.NETWORK, Port.TIMER, Port.TIMER, Port.FILES])
        uses = [self.get(peripheral_register(port, field)) for field in Field]
        uses += [self.get(port, "IO_READ"), self.put(peripheral_register(port))]
        uses += [[f"IO_WRITE {self.rng.choice(DATA)}, {int(port)}"]] * 2
        return [line for use in self.rng.choices(uses, k=4) for line in use]

    def stack(self):
        return self.rng.choice([["PUSH R1", "POP R4"], ["CALL routine"], ["POP R4"], ["PUSH -1", "RET", "POP R4"]])

    def paging(self):
        entry = PAGE_TABLES_START + PAGE_BYTES + 4 * (self.rng.choice([SCRATCH, STACK]) >> PAGE_BITS)
        flags = self.rng.choice([0, PRESENT, PRESENT | WRITABLE, *[PRESENT | WRITABLE | USER] * 2])
        lines = self.rng.choice(
            [
                *[self.put(entry, self.rng.choice([SCRATCH, STACK, SCREEN_START]) | flags)] * 4,
                self.put(Register.PAGE_TABLE, self.rng.choice([0, PAGE_TABLES_START, PAGE_TABLES_START])),
            ]
        )
        return [*lines, *self.put(SCRATCH + 4), "PUSH R2", "POP R4", *self.get(entry), *self.get(Register.PAGE_TABLE)]

    def words(self, *words):
        self.data.append(f"block{len(self.data)}: .word " + ", ".join(map(str, words)))
        return f"block{len(self.data) - 1}"

    def command(self):
        rng = self.rng
        first, second, target = (rng.randrange(GPU_WORDS - 6) for _ in range(3))
        op, flags = rng.choice([*GpuOp, GpuOp.LOAD, GpuOp.STORE, GpuOp.STORE, 0x7F]), 0
        blocks = {
            GpuOp.MATMUL: (2, 2, 2),
            GpuOp.CONV2D: (1, 3, 3, 1, 2, 2, 1, 0),
            GpuOp.ADD: (4, 2),
            GpuOp.MUL: (4, rng.choice([1, 3, 4])),
        }
        params = self.words(second, *blocks[op]) if op in blocks else rng.randrange(5) * (op != GpuOp.INVOKE)
        if op == GpuOp.POOL:
            flags, params = rng.choice([0, AVERAGE]), self.words(1, 2, 4, 2, 2)
        if op in (GpuOp.LOAD, GpuOp.STORE):
            flags = rng.choice([0, RAW, BYTES])
            address = self.address(1 if flags == BYTES else 4)
            first, target = (address, target) if op == GpuOp.LOAD else (first, address)
        return op | flags << 8, first, target, params

    def gpu(self):
        if self.rng.random() < 0.25:
            words = [word for _ in range(QUEUE) for word in self.command()]
            lines = [line for at, word in enumerate(words) for line in self.put(GPU_QUEUE.start + 4 * at, word)]
            lines += self.put(Register.GPU_SUBMIT, self.rng.randint(1, QUEUE))
        else:
            extras = self.rng.choices(["", "", "", ", R7"], k=3)
            lines = ["MOV R7, 1", *(f"GPU_CMD {self.words(*self.command())}{extra}" for extra in extras)]
        return lines + self.get(Register.GPU_PENDING) + self.rng.choice([[], ["GPU_SYNC"], ["GPU_SYNC"]])
