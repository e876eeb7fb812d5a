"""The soft devices at one-hot against the exact ones: registers, every memory, every ring and the counters."""

from collections import Counter

import pytest
import torch

from tensor_computer.discrete.computer import Computer
from tensor_computer.discrete.devices import arbiter, cache, disk, dma, ntm, paging, rings, screen
from tensor_computer.gpu.device import Gpu
from tensor_computer.isa.devices import Master
from tensor_computer.isa.faults import Fault, MachineFaultError
from tensor_computer.isa.gpu import Network
from tensor_computer.soft.bits import from_bits, to_bits
from tensor_computer.soft.code import encode
from tensor_computer.soft.devices import arbiter as soft_arbiter
from tensor_computer.soft.devices import cache as soft_cache
from tensor_computer.soft.devices import disk as soft_disk
from tensor_computer.soft.devices import dma as soft_dma
from tensor_computer.soft.devices import gpu as soft_gpu
from tensor_computer.soft.devices import ntm as soft_ntm
from tensor_computer.soft.devices import paging as soft_paging
from tensor_computer.soft.devices import rings as soft_rings
from tensor_computer.soft.devices import screen as soft_screen
from tensor_computer.soft.devices.system import System
from tensor_computer.soft.machine import SoftMachine
from tests.conformance import device_programs as sizes
from tests.conformance.device_programs import generate_with_devices
from tests.conformance.generator import CORE_FAULTS, MAX_STEPS

SEEDS = range(20)
NETWORKS = [Network(torch.nn.Hardtanh(), (3,), (3,))]
FED = [7, -3]
PRIORITIES = [{}, {Master.DMA: 2.0}, {Master.GPU: 3.0, Master.DMA: 2.0}]


def twins(seed, *, hierarchy=True):
    """Each exact device, with its soft twin."""
    alike = [
        (dma.Dma, soft_dma.Dma, ()),
        (ntm.Ntm, soft_ntm.Ntm, (sizes.NTM_ROWS,)),
        (screen.Screen, soft_screen.Screen, sizes.SCREEN),
        (rings.Timer, soft_rings.Timer, (sizes.PERIOD, sizes.RING_SLOTS)),
        (arbiter.Arbiter, soft_arbiter.Arbiter, (PRIORITIES[seed % 3],)),
        *((rings.Peripheral, soft_rings.Peripheral, (port, sizes.RING_SLOTS)) for port in sizes.RING_PORTS),
        *[(cache.Cache, soft_cache.Cache, (4, 1 << seed // 3 % 3)), (paging.Paging, soft_paging.Paging, (3,))]
        * hierarchy,
    ]
    return [
        *((exact(*settings), soft(*settings)) for exact, soft, settings in alike),
        (disk.Disk(sectors=sizes.SECTORS), soft_disk.Disk(range(sizes.SECTORS), sizes.SECTORS)),
        (Gpu(sizes.GPU_WORDS, networks=NETWORKS), soft_gpu.Gpu(sizes.GPU_WORDS, sizes.QUEUE, NETWORKS)),
    ]


def exact_computer(case, pairs):
    for device, _ in pairs:
        if type(device) is rings.Peripheral:
            device.feed(FED)
    return Computer(case.program, case.arguments, [device for device, _ in pairs])


@torch.inference_mode()
def run_soft(case, pairs, inputs):
    machine = SoftMachine(bus=System([soft for _, soft in pairs]))
    state = machine.start(case.program, inputs)
    for _, device in pairs:
        if isinstance(device, soft_rings.Peripheral):
            device.feed(state.storage, to_bits(FED))
    return machine.bus, machine(encode(case.program.code), state, MAX_STEPS)


def memories_of(bus, state, run):
    """The bytes of each region in one run of a batch."""
    found = {}
    for memory in bus.memories:
        cells = memory.cells(state.storage)
        assert ((cells == 0) | (cells == 1)).all()
        contents = from_bits(cells.expand(len(state.registers), -1, -1)[run]).numpy().astype("<i4").tobytes()
        for region in state.storage[memory.regions]:
            found[region], contents = contents[: region.size], contents[-(-region.size // 4) * 4 :]
    return found


@pytest.mark.parametrize("seed", SEEDS)
def test_soft_devices_equal_the_exact_ones(seed):
    case, hierarchy = generate_with_devices(seed), seed % 5 > 0
    inputs = [case.arguments, case.arguments[::-1]]
    bus, state = run_soft(case, twins(seed, hierarchy=hierarchy), inputs)
    for run, arguments in enumerate(inputs):
        pairs = twins(seed, hierarchy=hierarchy)
        computer = exact_computer(case._replace(arguments=arguments), pairs)
        assert computer.advance(MAX_STEPS, skip_faults=True)
        counted = {"faults": state.faults, "steps": state.steps, **state.counters}
        expected = {"faults": computer.skipped_faults, "steps": computer.steps, **computer.counters}
        del expected["disk/commits"]  # the soft disk has no image to commit to
        assert {name: count.expand(2, 1)[run].item() for name, count in counted.items()} == expected, case.source
        assert from_bits(state.registers[run]).tolist() == computer.registers.tolist(), case.source
        for region, contents in memories_of(bus, state, run).items():
            assert not contents or contents == computer.bus.peek(*region), f"{region}\n{case.source}"
        for exact, soft in pairs:
            if type(exact) is rings.Peripheral:
                words, lengths = soft.written(state.storage)
                length = lengths.expand(2, -1)[run].argmax()
                assert from_bits(words.expand(2, -1, -1)[run, :length]).tolist() == exact.drain()


@pytest.mark.parametrize("seed", SEEDS[:3])
def test_cache_and_paging_change_no_soft_result(seed):
    case = generate_with_devices(seed, alters_paging=False)
    (bus, without), (_, state) = (run_soft(case, twins(seed, hierarchy=on), [case.arguments]) for on in (False, True))
    assert state.counters["cache/misses"] and state.counters["tlb/misses"]  # noqa: PT018
    assert torch.equal(state.registers, without.registers)
    assert memories_of(bus, state, 0) == memories_of(bus, without, 0)


def test_programs_move_every_counter_and_meet_the_devices_faults():
    counted, met = Counter(), set()
    for seed in SEEDS:
        computer = exact_computer(generate_with_devices(seed), twins(seed))
        halted = False
        while not halted:
            try:
                halted = computer.advance(MAX_STEPS)
            except MachineFaultError as error:
                met.add(error.fault)
                computer.advance(1, skip_faults=True)
        counted.update(computer.counters)
    assert all(counted.values()), counted
    assert set(Fault) - met - set(CORE_FAULTS) == {Fault.NONE, Fault.GPU_BUSY}
