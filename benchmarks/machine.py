"""The exact machine beside a plain C `switch` interpreter with the same checks, and what its memory hierarchy costs.
The programs are in `examples/`; in `cache`, every load misses. Times are one core's.
"""

import ctypes
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.timing import best_seconds, print_table
from tensor_computer.discrete.batch import Batch
from tensor_computer.discrete.computer import Computer
from tensor_computer.discrete.debugger import Debugger
from tensor_computer.discrete.devices.arbiter import Arbiter
from tensor_computer.discrete.devices.cache import Cache
from tensor_computer.discrete.devices.paging import Paging
from tensor_computer.discrete.machine import Machine, Result
from tensor_computer.isa.files import load_program

QUICK = True
TITLE = "The exact machine"
ROOT = Path(__file__).resolve().parents[1]
WORKLOADS: dict[str, list[Any]] = {
    "bubble_sort": [np.random.default_rng(0).integers(-(2**31), 2**31, 2000)],
    "fibonacci": [30],
    "sieve": [1_000_000],
    "xorshift": [1_500_000],
    "cache": [256],
}
ENOUGH_STEPS, CASES = 5_000_000, 100_000
seconds = partial(best_seconds, repeats=3, clock=time.process_time)


def compile_baseline(folder: str) -> Callable[[Machine], Result]:
    """The C interpreter, as a function that runs a machine's program on that machine's memory."""
    library = f"{folder}/interpreter.so"
    source = ROOT / "benchmarks/baselines/interpreter.c"
    subprocess.run(["gcc", "-O2", "-shared", "-fPIC", "-o", library, source], check=True)
    function = ctypes.CDLL(library).run
    pointer, word = np.ctypeslib.ndpointer(), ctypes.c_uint32
    function.argtypes = [pointer, word, pointer, pointer, pointer, word, word, ctypes.c_int64]
    function.restype = ctypes.c_int64

    def run(machine: Machine) -> Result:
        core, (stack, *_, arrays) = machine.core, machine.layout
        registers = core.registers.astype(np.int32)
        steps = function(core.code, len(core.code), registers, core.bytes, core.ends, stack.start, stack.end, 2**62)
        return Result(int(registers[0]), [machine.words(region).tolist() for region in arrays], steps)

    return run


def millions_per_second(machine: Machine, arguments: list[Any], run: Callable[[Machine], Result]) -> float:
    """Instructions per second, after checking that the run leaves what the plain machine leaves."""

    def work() -> Result:
        machine.reset(arguments)
        return run(machine)

    result = work()
    if result != Machine(machine.program, arguments).run():
        raise AssertionError("the engines disagree")
    repeats = 1 + ENOUGH_STEPS // result.steps
    return repeats * result.steps / seconds(lambda: [work() for _ in range(repeats)]) / 1e6


def interpreter_rows(baseline: Callable[[Machine], Result]) -> Iterator[tuple[object, ...]]:
    """Each workload's speed in C and on the machine."""
    for name, arguments in WORKLOADS.items():
        machine = Machine(load_program(ROOT / f"examples/{name}.asm"), arguments)
        in_c, ours = (millions_per_second(machine, arguments, run) for run in (baseline, Machine.run))
        yield name, in_c, ours, in_c / ours


def hierarchy_rows() -> Iterator[tuple[object, ...]]:
    """Each workload's speed through the cache and paging, with the arbiter too, and in the debugger."""
    for name, arguments in WORKLOADS.items():
        program = load_program(ROOT / f"examples/{name}.asm")
        computers = (
            Computer(program, arguments, [Cache(), Paging()]),
            Computer(program, arguments, [Cache(), Paging(), Arbiter()]),
            Debugger(program, arguments, [Cache(), Paging()]),
        )
        yield name, *(millions_per_second(computer, arguments, Machine.run) for computer in computers)


def batch_row() -> tuple[object, ...]:
    """Microseconds for each of many short runs."""
    program = load_program(ROOT / "examples/bubble_sort.asm")
    cases = np.random.default_rng(0).integers(-99, 99, (CASES, 1, 4)).tolist()
    batch, machine, few = Batch(cases), Machine(program, cases[0]), cases[:1000]

    def one_by_one() -> None:
        for case in few:
            machine.reset(case)
            machine.run()

    times = seconds(one_by_one) / len(few), seconds(lambda: Batch(cases)) / CASES
    return "sort 4 words", *(1e6 * each for each in (*times, seconds(lambda: batch.run(program, 1000)) / CASES))


def main() -> None:
    """Print the tables."""
    if not shutil.which("gcc"):
        print("Skipped: needs gcc.")
        return
    with tempfile.TemporaryDirectory() as folder:
        header = ("program", "gcc -O2", "machine", "time / C's")
        print_table("Million instructions per second", header, interpreter_rows(compile_baseline(folder)))
    header = ("program", "cache and paging", "and arbiter", "debugger")
    print_table("Million instructions per second", header, hierarchy_rows())
    print_table("Microseconds a case", ("program", "Machine", "packing a Batch", "running it"), [batch_row()])


if __name__ == "__main__":
    main()
