"""Gradient descent through each device. Only the named unknown is learned, and the exact answer is then checked."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from tensor_computer.discrete.computer import Computer
from tensor_computer.discrete.devices import arbiter as exact_arbiter
from tensor_computer.discrete.devices import cache as exact_cache
from tensor_computer.discrete.devices import dma as exact_dma
from tensor_computer.isa.assembler import assemble
from tensor_computer.isa.devices import (
    DISK_START,
    PAGE_TABLES_START,
    SCREEN_START,
    SECTOR_BYTES,
    Field,
    Port,
    Register,
    peripheral_register,
)
from tensor_computer.isa.gpu import GpuOp
from tensor_computer.isa.memory_map import RAM_START
from tensor_computer.isa.paging import PAGE_BITS, PAGE_BYTES
from tensor_computer.soft.bits import from_bits, to_bits, value_of
from tensor_computer.soft.code import encode
from tensor_computer.soft.devices.arbiter import Arbiter
from tensor_computer.soft.devices.cache import Cache
from tensor_computer.soft.devices.disk import Disk
from tensor_computer.soft.devices.dma import Dma
from tensor_computer.soft.devices.gpu import Gpu
from tensor_computer.soft.devices.ntm import Ntm
from tensor_computer.soft.devices.paging import Paging
from tensor_computer.soft.devices.rings import Peripheral, Timer
from tensor_computer.soft.devices.screen import Screen
from tensor_computer.soft.devices.system import System
from tensor_computer.soft.machine import SoftMachine
from train_harness.optimizers import Adam

VALUES = [0x1234, -77, 0x0F0F0F, 900, 31, -(2**20), 0x5555, 8]


def descend(loss, parameter, steps=15, lr=0.5):
    optimizer = Adam([parameter], lr=lr)
    for _ in range(steps):
        parameter.grad = None
        loss().sum().backward()
        optimizer.step()


def error(words, wanted):
    return (words - to_bits(wanted)).square().sum()


class Bench:
    """A fixed program whose R1 holds unknown bits."""

    def __init__(self, source, devices=(), inputs=((),), **parts):
        self.program = replace(assemble(".stack 0\n" + source.replace("|", "\n")), **parts)
        self.machine, self.code = SoftMachine(bus=System(devices)), encode(self.program.code)
        self.state = self.machine.start(self.program, inputs)

    def run(self, **storage):
        state = self.state._replace(storage=self.state.storage | storage)
        return self.machine(self.code, state, len(self.program.code))

    def learn(self, bits, loss, known=0, **settings):
        """The word that descent finds, starting from no preference in these bits."""
        logits, registers = torch.zeros(len(bits), requires_grad=True), self.state.registers

        def objective():
            self.state = self.state._replace(registers=registers.clone())
            self.state.registers[:, 1] = word()
            return loss(self.run())

        def word():
            return to_bits(known).index_put((torch.tensor(bits),), logits.sigmoid())

        descend(objective, logits, **settings)
        return from_bits(word()).item()


@pytest.mark.parametrize("wanted", [2, 5])
def test_an_address_in_ram(wanted):
    bench = Bench("MOV R2, R0 | RAM_LOAD R0, R2, R1", inputs=[(VALUES,)])
    assert bench.learn(range(2, 5), lambda state: error(state.result, VALUES[wanted])) == 4 * wanted


def test_an_ntm_key():
    bench = Bench(
        f"MOV R2, 7 | RAM_STORE R2, {Register.NTM_MASK:d} | RAM_STORE R1, {Register.NTM_KEY:d}"
        f"| RAM_LOAD R0, {Register.NTM_DATA:d} | SRA R0, R0, 3",
        [Ntm(8, temperature=0.5)],
    )
    keys = [3, 6, 0, 5, 1, 7, 2, 4]
    bench.state.storage["ntm"] = to_bits([value << 3 | key for value, key in zip(VALUES, keys, strict=True)])
    assert bench.learn(range(3), lambda state: error(state.result, VALUES[3])) == keys[3]


def test_a_sector():
    bench = Bench("RAM_LOAD R0, R1", [Disk(range(4))])
    bench.state.storage["disk"][:: SECTOR_BYTES // 4] = to_bits(VALUES[:4])
    found = bench.learn((12, 13), lambda state: error(state.result, VALUES[2]), known=DISK_START)
    assert found % 2**32 == DISK_START + 2 * SECTOR_BYTES


def test_a_page_table_entry():
    entry, pages = PAGE_TABLES_START + PAGE_BYTES + 4 * (RAM_START >> PAGE_BITS), [Paging(2)]
    bench = Bench(f"RAM_STORE R1, {entry} | RAM_LOAD R0, {RAM_START}", [*pages, Disk(range(2), 2)], scratch=4)
    bench.state.storage["disk"][:: SECTOR_BYTES // 4] = to_bits(VALUES[:2])
    found = bench.learn((0, 12), lambda state: error(state.result, VALUES[1]), known=DISK_START, steps=6)
    assert found % 2**32 == DISK_START + PAGE_BYTES + 1  # the second sector's frame, and Present


def test_a_dma_count():
    bench = Bench(
        f"RAM_STORE R0, {Register.DMA_SOURCE:d} | RAM_STORE R2, {Register.DMA_TARGET:d}"
        f"| RAM_STORE R1, {Register.DMA_COUNT:d}",
        [Dma(8)],
        [(VALUES, [0] * 8)],
    )
    assert bench.learn(range(3), lambda state: error(state.arrays[1], VALUES[:5] + [0] * 3)) == 5


def test_a_pixel():
    screen, wanted = Screen(4, 2), torch.zeros(2, 4, 3)
    wanted[1, 2, 0] = 1
    bench = Bench(f"MUL R2, R1, 3 | MOV R3, 255 | STORE8 R3, R2, {SCREEN_START}", [screen])
    assert bench.learn(range(3), lambda state: (screen(state.storage) - wanted).square()) == 1 * 4 + 2


def test_a_convolution_kernel():
    random, kernel = np.random.default_rng(0), torch.tensor([[1.0, -2.0], [3.0, 0.0]])
    images = random.integers(-9, 10, (3, 16))
    source = f"""GPU_CMD load | GPU_CMD convolve | GPU_CMD store | GPU_SYNC | .data
        load: .word {GpuOp.LOAD:d}, {{0}}, 4, 16
        convolve: .word {GpuOp.CONV2D:d}, 4, 20, shape
        shape: .word 0, 1, 4, 4, 1, 2, 2, 1, 0
        store: .word {GpuOp.STORE:d}, 20, {{0}}, 9"""
    array = assemble(source.format(0).replace("|", "\n")).layout([16]).arrays[0]
    bench = Bench(source.format(array.start), [Gpu(32)], [(image,) for image in images.tolist()])
    wanted = torch.conv2d(torch.tensor(images).float().reshape(3, 1, 4, 4), kernel[None, None]).flatten(1)
    learned = torch.zeros(4, requires_grad=True)

    def loss():
        state = bench.run(gpu=torch.cat([learned, torch.zeros(28)]))
        return (value_of(state.arrays[0][:, :9]) - wanted).square()

    descend(loss, learned, steps=40, lr=0.3)
    assert torch.equal(learned.round(), kernel.flatten())


def test_which_port_to_echo():
    ports = [Peripheral(port, 4) for port in (Port.KEYBOARD, Port.MOUSE, Port.NETWORK)]
    bench = Bench(f"IO_READ R2, R1 | IO_WRITE R2, {Port.NETWORK:d}", ports)
    for port, value in zip(ports, VALUES, strict=False):
        port.feed(bench.state.storage, to_bits([value]))
    assert bench.learn(range(3), lambda state: error(ports[2].written(state.storage)[0][:, 0], VALUES[1])) == Port.MOUSE


def test_which_of_the_timers_registers_to_read():
    bench = Bench(f"NOP | NOP | NOP | NOP | NOP | RAM_LOAD R0, R1, {peripheral_register(Port.TIMER)}", [Timer(3, 4)])
    assert bench.learn((2, 3), lambda state: error(state.result, 3)) == Field.TICK


def test_an_eviction_weight():
    """Going round three lines defeats two ways that evict the older line; evicting the newer one does better."""
    source, cache = "|".join(f"RAM_LOAD R0, {RAM_START + 32 * (n % 3)}" for n in range(9)), Cache(2, 2, torch.zeros(2))
    bench = Bench(source, [cache], scratch=96)
    before = bench.run().counters["cache/misses"]
    descend(lambda: bench.run().counters["cache/misses"], cache.eviction, steps=8, lr=1.0)
    assert cache.eviction.argmax() == 0
    assert bench.run().counters["cache/misses"].round() == 6 < before
    assert Bench(source, [Cache(2, 2)], scratch=96).run().counters["cache/misses"] == 9


@pytest.mark.parametrize("cost", ["cache/misses", "bus/dma_stalls"])
def test_a_cheaper_order_of_access(cost):
    """A 2 × 2 matrix with a line for each row is summed while a DMA runs. R1 chooses by columns (0) or by rows (1)."""
    lines = [f"RAM_STORE R0, {Register.DMA_SOURCE:d}", f"RAM_STORE R0, {Register.DMA_TARGET:d}", "MOV R2, 16"]
    lines += [f"RAM_STORE R2, {Register.DMA_COUNT:d}", "OR R1, R1, 0", "MOV R2, 32", "MOV R3, 4"]
    lines += ["CMOV_Z R4, R2, R3", "CMOV_Z R5, R3, R2", "MOV R6, 36"]
    lines += [f"RAM_LOAD R8, R0, {offset} | ADD R9, R9, R8" for offset in ("R7", "R4", "R5", "R6")]
    bench = Bench("|".join(lines), [Cache(1, 1), Arbiter(), Dma()], [([*range(16)],)])
    chosen = bench.learn((0,), lambda state: state.counters[cost], steps=3)

    def exact_cost(order):
        computer = Computer(
            bench.program, [[*range(16)]], [exact_cache.Cache(1, 1), exact_arbiter.Arbiter(), exact_dma.Dma()]
        )
        computer.registers[1] = order
        computer.run()
        assert computer.registers[9] == 0 + 1 + 8 + 9
        return computer.counters[cost]

    assert exact_cost(chosen) < exact_cost(1 - chosen)
