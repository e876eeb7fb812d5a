"""Cache, paging and bus, against models of a few lines."""

import random
from collections import Counter

import pytest

from tensor_computer.discrete.computer import Computer
from tensor_computer.discrete.devices.arbiter import Arbiter
from tensor_computer.discrete.devices.cache import Cache
from tensor_computer.discrete.devices.dma import Dma
from tensor_computer.discrete.devices.paging import Paging
from tensor_computer.discrete.devices.screen import Screen
from tensor_computer.discrete.machine import Machine
from tensor_computer.isa.assembler import assemble
from tensor_computer.isa.devices import Master, Register
from tensor_computer.isa.faults import Fault, MachineFaultError
from tensor_computer.isa.paging import ACCESSED, DIRTY, PRESENT, USER, WRITABLE
from tests.conformance.generator import generate
from train_harness.errors import UserError

SCRATCH, TABLES = 0x20000, 0x0400_0000
OPEN = PRESENT | WRITABLE | USER


def trace_of(seed, span, length=1500):
    rng, address, trace = random.Random(seed), 0, []
    for _ in range(length):
        address = (address + rng.choice([4, 4, 32, -4096, 4 * rng.randrange(span)])) % span
        trace.append((SCRATCH + address, rng.random() < 0.3))
    return trace


def counters_of(trace, *devices):
    lines = (f"{'RAM_STORE' if writing else 'RAM_LOAD'} R0, #{address}" for address, writing in trace)
    computer = Computer(assemble("\n".join([".scratch 1048576", *lines])), devices=devices)
    computer.run()
    return computer.counters


def lru_model(trace, block_bytes, sets, ways):
    held, hits, misses, write_backs = [{} for _ in range(sets)], 0, 0, 0
    for address, writing in trace:
        block = address // block_bytes
        blocks = held[block % sets]
        hits, misses = hits + (block in blocks), misses + (block not in blocks)
        blocks[block] = blocks.pop(block, False) or writing
        if len(blocks) > ways:
            write_backs += blocks.pop(next(iter(blocks)))
    return hits, misses, write_backs


@pytest.mark.parametrize(("lines", "ways"), [(256, 1), (256, 4), (256, 256), (12, 4), (1, 1)])
@pytest.mark.parametrize("seed", range(2))
def test_the_cache_counts_as_the_model_does(seed, lines, ways):
    trace = trace_of(seed, 24_576)
    expected = lru_model(trace, 32, lines // ways, ways)
    assert min(expected) > 0
    assert tuple(counters_of(trace, Cache(lines, ways)).values()) == expected


@pytest.mark.parametrize("entries", [1, 5, 64])
def test_the_tlb_counts_as_the_model_does_and_misses_cost_bus_words(entries):
    trace = trace_of(entries, 100 * 4096)
    counters = counters_of(trace, Paging(entries), Cache(), Arbiter())
    hits, misses, _ = lru_model(trace, 4096, 1, entries)
    assert (counters["tlb/hits"], counters["tlb/misses"]) == (hits, misses)
    assert counters["bus/cpu_words"] == 2 * misses + 8 * sum(lru_model(trace, 32, 64, 4)[1:])


@pytest.mark.parametrize("priorities", [{}, {Master.DMA: 2.0}, {Master.DMA: 1.0}])
def test_the_arbiter_counts_as_a_cycle_by_cycle_model_does(priorities):
    rng = random.Random(0)
    kinds = {  # the line, the CPU's words, the DMA's, and whether it waits for the DMA
        "idle": ("NOP", 0, 0, False),
        "load": (f"RAM_LOAD R3, #{SCRATCH}", 1, 0, False),
        "copy": (f"RAM_STORE R1, #{Register.DMA_COUNT}", 1, 10, False),
        "wait": (f"RAM_LOAD R3, #{Register.DMA_WAIT}", 1, 0, True),
    }
    setup = [(f"RAM_STORE R0, #{register}", 1, 0, False) for register in (Register.DMA_SOURCE, Register.DMA_TARGET)]
    steps = setup + rng.choices(list(kinds.values()), [8, 4, 1, 1], k=300)
    order = ["dma", "cpu"] if priorities.get(Master.DMA, 0) > 1 else ["cpu", "dma"]
    owed, expected = Counter(), Counter()
    for _, cpu, dma, waits in steps:
        owed.update(cpu=cpu, dma=dma)
        while True:
            expected["bus/cycles"] += 1
            for rank, master in enumerate([master for master in order if owed[master]]):
                expected[f"bus/{master}_{'stalls' if rank else 'words'}"] += 1
                owed[master] -= not rank
            if not owed["cpu"] and not (waits and owed["dma"]):
                break
    program = assemble("\n".join([".scratch 64", *(line for line, *_ in steps)]))
    computer = Computer(program, [SCRATCH, 5], [Dma(), Arbiter(priorities)])
    computer.run()
    assert Counter(computer.counters) == expected
    assert expected[f"bus/{order[1]}_stalls"] > 0


@pytest.mark.parametrize("seed", range(25))
def test_results_are_the_same_with_the_hierarchy_on_and_off(seed):
    case = generate(seed)
    plain = Machine(case.program, case.arguments)
    full = Computer(case.program, case.arguments, [Cache(4, 2), Paging(2), Arbiter()])
    assert (plain.run(), plain.flags, plain.registers.tolist()) == (full.run(), full.flags, full.registers.tolist())
    assert plain.core.bytes.tobytes() == full.core.bytes[: len(plain.core.bytes)].tobytes()


class Mapped:
    """A computer whose page at 0x400000 is mapped through a second-level table of its own, in scratch."""

    VIRTUAL, UPPER, LOWER, FRAME = 0x40_0000, TABLES + 4, SCRATCH, SCRATCH + 4096

    def __init__(self, code, upper=OPEN, lower=OPEN, frame=FRAME):
        program = assemble(f".scratch 12288\n{code}")
        self.computer = Computer(program, [self.VIRTUAL, 1], [Paging(), Cache(), Screen(4, 4), Dma()])
        self[self.UPPER], self[self.LOWER], self[self.FRAME] = self.LOWER | upper, frame | lower, 42

    def __getitem__(self, address):
        return self.computer.bus.read_words(address, 1)[0]

    def __setitem__(self, address, word):
        self.computer.bus.store(address, 4, word)


@pytest.mark.parametrize(("line", "word", "dirty"), [("RAM_LOAD R0, R0", 42, 0), ("RAM_STORE R1, R0", 1, DIRTY)])
def test_an_access_goes_through_the_tables_and_marks_them(line, word, dirty):
    mapped = Mapped(line)
    assert mapped.computer.run().result == (Mapped.VIRTUAL if dirty else 42)
    assert mapped[Mapped.FRAME] == word
    assert (mapped[Mapped.UPPER] & 0xFFF, mapped[Mapped.LOWER] & 0xFFF) == (OPEN | ACCESSED, OPEN | ACCESSED | dirty)


@pytest.mark.parametrize("level", ["upper", "lower"])
@pytest.mark.parametrize(
    ("missing", "fault"),
    [(PRESENT, Fault.PAGE_NOT_PRESENT), (WRITABLE, Fault.READ_ONLY_PAGE), (USER, Fault.PRIVILEGED_PAGE)],
)
def test_a_page_fault_changes_nothing_and_can_be_mended(level, missing, fault):
    mapped = Mapped(f"RAM_STORE R1, #{Register.USER_MODE}\nRAM_STORE R1, R0", **{level: OPEN ^ missing})
    computer = mapped.computer
    computer.advance(1)
    before = computer.counters, computer.core.bytes.tobytes()
    with pytest.raises(MachineFaultError, match=f"PC 1: {fault.cause} 0x400000"):
        computer.run()
    assert (computer.counters, computer.core.bytes.tobytes()) == before
    mapped[getattr(Mapped, level.upper())] |= missing
    computer.run()
    assert mapped[Mapped.FRAME] == 1


@pytest.mark.parametrize("target", [Register.USER_MODE, TABLES])
def test_user_mode_cannot_reach_the_registers_or_the_tables(target):
    with pytest.raises(MachineFaultError, match="PC 1: privileged page"):
        Mapped(f"RAM_STORE R1, #{Register.USER_MODE}\nRAM_STORE R2, #{target}").computer.run()


def test_a_changed_entry_applies_to_the_next_access():
    code = f"RAM_LOAD R2, R0\nMOV R3, #{Mapped.FRAME + 4096 | OPEN}\nRAM_STORE R3, #{Mapped.LOWER}\nRAM_LOAD R3, R0"
    mapped = Mapped(code)
    mapped[Mapped.FRAME + 4096] = 43
    mapped.computer.run()
    assert mapped.computer.registers[2:4].tolist() == [42, 43]


def test_a_page_may_map_a_device_but_not_unmapped_memory():
    mapped = Mapped("RAM_STORE R1, R0", frame=0x3000_0000)
    mapped.computer.run()
    assert (mapped[0x3000_0000], mapped.computer.counters["cache/misses"]) == (1, 0)
    mapped = Mapped("RAM_STORE R1, R0, #0x10\nRAM_LOAD R0, R0, #0x10", frame=0x2000_0000)
    assert mapped.computer.run().result == 1  # DMA_SOURCE
    with pytest.raises(MachineFaultError, match="bad address 0x3fff000"):
        Mapped("RAM_STORE R1, R0", frame=0x3FF_F000).computer.run()


def test_a_table_outside_memory_is_not_present_and_zero_turns_translation_off():
    with pytest.raises(MachineFaultError, match="PC 1: page not present"):
        Mapped(f"RAM_STORE R0, #{Register.PAGE_TABLE}\nPUSH R0").computer.run()
    with pytest.raises(MachineFaultError, match="PC 2: bad address 0x400000"):
        Mapped(f"RAM_STORE R2, #{Register.PAGE_TABLE}\nPUSH R0\nRAM_LOAD R0, R0").computer.run()


@pytest.mark.parametrize("build", [lambda: Cache(256, 3), lambda: Cache(0, 0), lambda: Paging(0)])
def test_bad_sizes_are_refused(build):
    with pytest.raises(UserError):
        build()
