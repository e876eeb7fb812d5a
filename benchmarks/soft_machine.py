"""What a soft step's cost grows with, and rows of statements as circuits beside autograd, on one core."""

import time
from collections.abc import Callable, Sequence
from functools import partial

import torch

from benchmarks.timing import best_seconds, print_table
from tensor_computer.isa.assembler import assemble
from tensor_computer.isa.devices import DISK_SECTORS
from tensor_computer.isa.program import Program
from tensor_computer.learn.gradient.selectors import choices_for
from tensor_computer.soft.code import Selectors, encode
from tensor_computer.soft.devices.device import Device
from tensor_computer.soft.devices.disk import Disk
from tensor_computer.soft.devices.system import System
from tensor_computer.soft.machine import SoftMachine
from tensor_computer.soft.rows import RowMachine
from tensor_computer.statements.vocabulary import Vocabulary
from tensor_computer.tasks.classical import maximum, sum_array

QUICK = True
TITLE = "Soft steps"
STEPS = 4
LOOP = ["RAM_LOAD R2, R0", "ADD R2, R2, R1", "RAM_STORE R2, R0", "JMP 0"]
ROWS, CASES, SLOTS = 16, 8, 6

timed = partial(best_seconds, repeats=3, clock=time.process_time)


def looping(instructions: int) -> Program:
    """A program of this length that loads, adds, stores and jumps."""
    return assemble("\n".join([".stack 16", *LOOP * (instructions // len(LOOP))]))


def step_seconds(
    *,
    batch: int = 1,
    instructions: int = 16,
    words: int = 16,
    devices: Sequence[Device] = (),
    learning: bool = True,
) -> float:
    """The time of one step of the whole batch; when learning, forward and backward."""
    program = looping(instructions)
    machine = SoftMachine(bus=System(devices) if devices else None, compiled=False)
    state, code = machine.start(program, [([1] * words,)] * batch), encode(program.code)
    selectors = Selectors(code)

    def learn() -> None:
        last = machine(selectors(0.2), state, STEPS)
        (last.registers.sum() + last.arrays[0].sum()).backward()

    return timed(learn if learning else partial(machine, code, state, STEPS)) / STEPS


def statements_per_second(vocabulary: Vocabulary, arguments: Sequence[object], sweeps: int, compiled: bool) -> float:
    """Soft statements executed, forward and backward, at the learner's default sizes."""
    choices = choices_for(vocabulary, temporaries=2, loops=sweeps > 1, start=None)
    machine = RowMachine(choices, [arguments] * CASES, slots=SLOTS, sweeps=sweeps, width=8, compiled=compiled)
    logits = [torch.randn(ROWS, SLOTS, len(values), requires_grad=True) for values in choices.fields]
    seconds = timed(
        lambda: machine([each.softmax(-1) for each in logits]).result.sum().backward(), repeats=1 + 4 * compiled
    )
    return ROWS * CASES * SLOTS * sweeps / seconds


def main() -> None:
    """Print the three tables, on one thread."""
    torch.set_num_threads(1)
    rates = [[batch, batch / step_seconds(batch=batch, learning=False)] for batch in (1, 128)]
    print_table("At one-hot, with no gradient", ["Machines", "Instructions a second"], rates)

    sizes: dict[str, Callable[..., float]] = {
        "16 instructions, 16 words": step_seconds,
        "4,096 instructions": partial(step_seconds, instructions=4096),
        "16,384 words": partial(step_seconds, words=16384),
        "1 sector held of a 4 KB disk": partial(step_seconds, devices=[Disk([0], 1)]),
        "1 sector held of a 64 MB disk": partial(step_seconds, devices=[Disk([0], DISK_SECTORS)]),
        "16 sectors held of a 64 MB disk": partial(step_seconds, devices=[Disk(range(16), DISK_SECTORS)]),
    }
    print_table(
        "One step through autograd, forward and backward",
        ["Machine", "ms"],
        ([name, 1e3 * step()] for name, step in sizes.items()),
    )

    rows = []
    for task, arguments, sweeps in (maximum, (3, 5), 1), (sum_array, ([3, 1, 2],), 4):
        slow, fast = (
            statements_per_second(Vocabulary(task.signature), arguments, sweeps, each) for each in (False, True)
        )
        rows.append([task.name, slow, fast, fast / slow])
    print_table("Soft statements a second, learning", ["Vocabulary", "autograd", "circuit", "ratio"], rows)


if __name__ == "__main__":
    main()
