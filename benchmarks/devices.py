"""A GPU_MATMUL that a program issues beside `torch.matmul`, and a turn of a loop that uses another device."""

import io
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import torch

from benchmarks.timing import best_seconds, print_table
from tensor_computer.discrete.bus import Device
from tensor_computer.discrete.computer import Computer
from tensor_computer.discrete.devices.disk import Disk
from tensor_computer.discrete.devices.ntm import Ntm
from tensor_computer.discrete.devices.rings import Console
from tensor_computer.discrete.devices.screen import Screen
from tensor_computer.gpu.device import Gpu
from tensor_computer.isa.assembler import assemble
from tensor_computer.isa.devices import DISK_START, SCREEN_START, Port, Register
from tensor_computer.isa.gpu import GpuOp

QUICK = True
TITLE = "Devices"
SIZES = (64, 512, 1024)
ROUNDS = 15
MATMUL = """
again: GPU_CMD #command
    GPU_SYNC
    JMP again
.data
command: .word {op}, 0, {product}, block
block: .word {second}, {n}, {n}, {n}
"""


def matmul_row(n: int) -> tuple[object, ...]:
    """Microseconds for one product, each way in turn, so that both meet the same noise."""
    a, b = torch.randn(2, n, n, generator=torch.Generator().manual_seed(0))
    program = assemble(MATMUL.format(op=GpuOp.MATMUL, n=n, second=n * n, product=2 * n * n))
    gpu = Gpu(3 * n * n)
    computer = Computer(replace(program, tensors={"a": a.numpy(), "b": b.numpy()}), devices=[gpu])
    works = (lambda: torch.matmul(a, b), lambda: computer.advance(3))
    rounds = [[best_seconds(work, repeats=3) for work in works] for _ in range(ROUNDS)]
    torch.testing.assert_close(gpu.memory[2 * n * n :].view(n, n), a @ b)
    theirs, ours = map(min, zip(*rounds, strict=True))
    return f"{n} × {n}", 1e6 * theirs, 1e6 * ours, ours / theirs


def access_rows(disk: Disk) -> Iterator[tuple[str, float]]:
    """Microseconds for each turn of a loop that uses a device once."""
    store = f"RAM_STORE R0, #{DISK_START}"
    loops: list[tuple[str, Device, str, int]] = [
        ("store to the framebuffer", Screen(), f"RAM_STORE R0, #{SCREEN_START}", 1_000_000),
        ("store to the disk's buffer", disk, store, 1_000_000),
        ("write a byte to the console", Console(stdout=io.BytesIO()), f"IO_WRITE R0, #{Port.CONSOLE}", 5000),
        ("NTM lookup", Ntm(), f"RAM_STORE R0, #{Register.NTM_KEY}", 5000),
        ("commit a sector to an image", disk, f"{store}\nRAM_STORE R0, #{Register.DISK_SYNC}", 50),
    ]
    for name, device, body, turns in loops:
        computer = Computer(assemble(f"again: ADD R0, R0, #1\n{body}\nJMP again"), devices=[device])
        yield name, 1e6 * best_seconds(partial(computer.advance, turns * len(computer.program.code))) / turns


def main() -> None:
    """Print the tables."""
    print_table("Microseconds", ("matrices", "torch.matmul", "GPU_MATMUL", "ratio"), map(matmul_row, SIZES))
    with tempfile.TemporaryDirectory() as folder, Disk(f"{folder}/image") as disk:
        print_table("Microseconds", ("access", "time"), access_rows(disk))


if __name__ == "__main__":
    main()
