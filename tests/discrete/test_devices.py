"""The rings, the timer, DMA, NTM memory and the framebuffer."""

import random

import numpy as np
import pytest
from PIL import Image

from tensor_computer.discrete.computer import Computer
from tensor_computer.discrete.devices.disk import Disk
from tensor_computer.discrete.devices.dma import Dma
from tensor_computer.discrete.devices.ntm import Ntm
from tensor_computer.discrete.devices.rings import Peripheral, Timer
from tensor_computer.discrete.devices.screen import Screen
from tensor_computer.isa.assembler import assemble
from tensor_computer.isa.devices import DISK_START, NTM_START, SCREEN_START, Port, Register
from tensor_computer.isa.faults import MachineFaultError
from train_harness.errors import UserError

SCRATCH = 0x20000


def stores(*pairs):
    return "".join(f"MOV R9, #{word}\nRAM_STORE R9, #{address}\n" for address, word in pairs)


def copy(source, target, count):
    return stores((Register.DMA_SOURCE, source), (Register.DMA_TARGET, target), (Register.DMA_COUNT, count))


def test_a_full_ring_faults_until_the_host_drains_it():
    network = Peripheral(Port.NETWORK)
    network.feed(range(300))
    program = assemble(
        "RAM_LOAD R1, #0x20000504\nnext: RAM_LOAD R2, #0x20000508\nIO_READ R0, 4\nIO_WRITE R0, 4\nJMP next"
    )
    computer = Computer(program, devices=[network])
    with pytest.raises(MachineFaultError, match=r"buffer full \(network\)"):
        computer.run()
    assert (computer.registers[1:3].tolist(), network.drain()) == ([255, 0], [*range(255)])
    computer.advance(4 * 46)
    assert network.drain() == [*range(255, 300), -1]


def test_the_timer_counts_instructions_and_drops_ticks_that_do_not_fit():
    ticks = "".join(f"RAM_LOAD R{register}, #0x2000030C\n" for register in range(1, 6))
    computer = Computer(assemble("NOP\n" * 50 + "IO_READ R0, 2\n" + ticks), devices=[Timer(period=10, slots=4)])
    computer.run()
    assert computer.registers[:6].tolist() == [50, 10, 20, 30, -1, -1]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("IO_READ R0, 0", "no device"),
        ("IO_WRITE R0, 2", "no device"),
        ("IO_READ R0, -1", "no device"),
        (f"LOAD8 R0, #{Register.DMA_SOURCE}", "bad address"),
        (f"RAM_LOAD R0, #{Register.DMA_COUNT}", "bad address"),
        (f"RAM_STORE R0, #{Register.DMA_WAIT}", "bad address"),
        ("STORE8 R0, #0x300E1000", "bad address 0x300e1000"),
        ("RAM_STORE R0, #0x30000001", "unaligned address"),
        ("RAM_STORE R0, #0x80000002", "unaligned address"),
        ("RAM_STORE R0, #0x84000000", "bad address"),
        ("RAM_LOAD R0, #0x11400", "bad address"),
    ],
)
def test_what_no_device_answers_is_a_fault(line, message):
    with pytest.raises(MachineFaultError, match=message):
        Computer(assemble(line), devices=[Timer(), Dma(), Screen(), Disk(), Ntm()]).run()


def test_dma_copies_between_devices_and_within_one_as_memmove_does():
    hops = [SCRATCH, NTM_START, DISK_START + 4088, SCREEN_START]
    code = stores(*((SCRATCH + 4 * index, index + 1) for index in range(4)))
    code += "".join(copy(*hop, 4) for hop in zip(hops, hops[1:] + hops[:1], strict=True))
    code += copy(SCREEN_START, SCREEN_START + 4, 4) + copy(0, 1, 0)
    computer = Computer(assemble(f".scratch 16\n{code}"), devices=[Dma(), Ntm(), Disk(), Screen()])
    computer.run()
    assert computer.bus.read_words(SCREEN_START, 6) == (1, 1, 2, 3, 4, 0)


@pytest.mark.parametrize(
    ("source", "target", "count"),
    [(0, SCRATCH, 1), (SCRATCH, SCRATCH + 4, 4), (SCRATCH, SCRATCH, -1), (SCRATCH + 2, SCRATCH, 1), (SCRATCH, -4, 2)],
)
def test_dma_out_of_range_copies_nothing(source, target, count):
    program = assemble(f".scratch 16\n{stores((SCRATCH, -1))}{copy(source, target, count)}")
    computer = Computer(program, devices=[Dma()])
    with pytest.raises(MachineFaultError, match="PC 7: DMA out of range"):
        computer.run()
    assert computer.bus.read_words(SCRATCH, 4) == (2**32 - 1, 0, 0, 0)


@pytest.mark.parametrize("seed", range(20))
def test_an_ntm_lookup_takes_the_greatest_cosine_and_the_lowest_row_on_a_tie(seed):
    rng, ntm = random.Random(seed), Ntm(16)
    key, mask, *rows = (rng.getrandbits(32) for _ in range(18))
    mask = rng.choice([mask, 2**32 - 1, 0x8000_0001])
    code = stores(*((NTM_START + 4 * index, row) for index, row in enumerate(rows)))
    code += stores((Register.NTM_MASK, mask), (Register.NTM_KEY, key)) + f"RAM_LOAD R0, #{Register.NTM_HEAD}"
    signs = np.array([[1 if word >> bit & 1 else -1 for bit in range(32) if mask >> bit & 1] for word in (key, *rows)])
    assert Computer(assemble(code), devices=[ntm]).run().result == (signs[1:] @ signs[0]).argmax()


def test_the_ntm_head_wraps_then_erases_and_adds():
    moves = stores((Register.NTM_HEAD, 257), (Register.NTM_SHIFT, -2), (Register.NTM_DATA, 0xF00000FF))
    writes = stores((Register.NTM_ERASE, 0x8000000F), (Register.NTM_ADD, 0x113))
    program = assemble(f"{moves}{writes}RAM_LOAD R0, #{NTM_START + 4 * 255}")
    assert Computer(program, devices=[Ntm()]).run().result == 0x700001F3


def test_the_framebuffer_is_saved_as_a_png_and_shows_the_host_s_pixels(tmp_path):
    screen = Screen()
    code = f"MOV R1, #200\nSTORE8 R1, #{SCREEN_START + 3 * (640 * 7 + 5) + 1}\nLOAD8U R0, #0x300E0FFF"
    computer = Computer(assemble(code), devices=[screen])
    screen.pixels[479, 639] = 1, 2, 3
    assert computer.run().result == 3
    screen.save(tmp_path / "screen.png")
    with Image.open(tmp_path / "screen.png") as picture:
        assert (picture.format, picture.size, picture.getpixel((5, 7))) == ("PNG", (640, 480), (0, 200, 0))
        assert np.array(picture).sum() == 206


@pytest.mark.parametrize(
    "build",
    [
        lambda: Ntm(100),
        lambda: Screen(641, 480),
        lambda: Disk(sectors=0),
        lambda: Computer(assemble(""), devices=[Screen(), Screen()]),
    ],
)
def test_bad_settings_are_refused(build):
    with pytest.raises(UserError):
        build()
