"""Seeded random programs, with every device attached, end in nothing worse than a named fault."""

import io
import random
from collections import Counter

import torch

from tensor_computer.discrete.computer import Computer
from tensor_computer.discrete.devices.arbiter import Arbiter
from tensor_computer.discrete.devices.cache import Cache
from tensor_computer.discrete.devices.disk import Disk
from tensor_computer.discrete.devices.dma import Dma
from tensor_computer.discrete.devices.files import HostFiles
from tensor_computer.discrete.devices.folders import MemoryFiles
from tensor_computer.discrete.devices.ntm import Ntm
from tensor_computer.discrete.devices.paging import Paging
from tensor_computer.discrete.devices.rings import Console, Peripheral, Timer
from tensor_computer.discrete.devices.screen import Screen
from tensor_computer.gpu.device import Gpu
from tensor_computer.isa import devices as where
from tensor_computer.isa.assembler import assemble
from tensor_computer.isa.devices import Field, Port, Register
from tensor_computer.isa.faults import Fault, MachineFaultError
from tensor_computer.isa.gpu import BLOCK_WORDS, GpuOp, Network
from tensor_computer.isa.opcodes import LOADS, OPERANDS, STORES, Op

PROGRAMS, STEPS, SCRATCH = 250, 400, 0x20000
MEMORIES = [0x10000, SCRATCH, where.NTM_START, where.GPU_QUEUE.start, where.GPU_MEMORY_START, where.SCREEN_START]
MEMORIES += [where.DISK_START, where.PAGE_TABLES_START, where.PAGE_TABLES_START + 4096 + 128]
REGISTERS = [*Register, *(where.peripheral_register(port, field) for port in Port for field in Field)]


def every_device():
    console = Console(io.BytesIO(b"input"), io.BytesIO(), io.BytesIO())
    ports = [Peripheral(port, slots=2) for port in (Port.KEYBOARD, Port.MOUSE, Port.NETWORK)]
    ports += [console, Timer(7, 4), HostFiles(console, MemoryFiles(), ["name"])]
    gpu = Gpu(4096, networks=[Network(torch.nn.Tanh(), (3,), (3,))])
    return [*ports, Cache(4, 2), Paging(2), Arbiter(), Dma(), Ntm(16), Disk(sectors=2), Screen(5, 3), gpu]


class Writer:
    def __init__(self, seed):
        self.rng, self.data = random.Random(seed), []

    def small(self):
        return self.rng.choice([1, 1, 2, 2, 3, 4, 6]) if self.rng.random() < 0.93 else self.word()

    def address(self):
        return self.rng.choice(MEMORIES) + self.rng.choice([0, 0, 0, 4, 8, 1, 44, 60, 64, 4092, 4096, 8188, -4])

    def word(self):
        return self.rng.choice([0, 1, 2, -1, 4097, 2**31, self.rng.getrandbits(32), self.address(), self.address() | 5])

    def block(self, *words):
        self.data.append(f"d{len(self.data)}: .word {', '.join(map(str, words))}")
        return f"d{len(self.data) - 1}"

    def piece(self):
        rng = self.rng
        match rng.randrange(7):
            case 0:
                return f"MOV R1, #{self.word()}\n{rng.choice(LOADS + STORES).name} R1, #{self.address()}"
            case 1:
                return f"MOV R1, #{self.word()}\nRAM_{rng.choice(['LOAD', 'STORE'])} R1, #{rng.choice(REGISTERS)}"
            case 2:
                words = zip((self.address(), self.address(), self.small()), range(0x10, 0x1C, 4), strict=True)
                return "\n".join(f"MOV R1, #{word}\nRAM_STORE R1, #{0x2000_0000 + offset}" for word, offset in words)
            case 3:
                op = rng.choice([*GpuOp])
                sizes = self.block(*(self.small() for _ in range(9))) if op in BLOCK_WORDS else self.small() - 1
                source, target = (self.address() if op == side else self.small() for side in (GpuOp.LOAD, GpuOp.STORE))
                command = self.block(op | rng.choice([0, 0, 0, 1, 2]) << 8, source, target, sizes)
                return f"GPU_CMD #{command}" + rng.choice(["", "\nGPU_SYNC"])
            case 4:
                request = self.block(rng.randrange(8), *(rng.choice([self.small, self.address])() for _ in range(3)))
                return f"MOV R1, #{request}\nIO_WRITE R1, #5"
            case 5:
                return f"IO_{rng.choice(['READ', 'WRITE'])} R1, #{rng.randrange(-1, 7)}"
        op = rng.choice([op for op in Op if op not in (Op.LOAD_IMM, Op.HALT)])
        return f"{op.name} {', '.join(rng.choice(['R0', 'R1', 'R1', 'SP']) for _ in OPERANDS[op])}"

    def program(self):
        code = [self.piece() for _ in range(80)]
        return assemble("\n".join([".scratch 8192", *code, ".data", *self.data]))


def snapshot(computer):
    memory = [memory.peek(0, region.size) for region, memory in computer.bus.memories]
    return memory, computer.registers.tolist(), computer.flags, computer.counters


def test_a_fault_is_named_and_changes_nothing_and_no_write_strays():
    faults, totals = Counter(), Counter()
    for seed in range(PROGRAMS):
        computer = Computer(Writer(seed).program(), devices=every_device())
        while computer.steps < STEPS and computer.pc < len(computer.program.code):
            before = snapshot(computer) if seed % 10 == 0 else None
            try:
                computer.advance(1 if before else STEPS)
            except MachineFaultError as error:
                faults[error.fault] += 1
                assert before is None or snapshot(computer) == before, seed
                computer.advance(1, skip_faults=True)
        totals.update(computer.counters)
        windows = [(place, end - start) for start, end, place in computer.core.windows.tolist()]
        for place, size in (*computer.layout.regions, *windows):
            computer.core.bytes[place : place + size] = 0
        assert not computer.core.bytes.any(), seed
    assert set(faults) == set(Fault) - {Fault.NONE}
    assert all(count for name, count in totals.items() if name != "bus/cpu_stalls")
