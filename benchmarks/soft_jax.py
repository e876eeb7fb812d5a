"""The soft machine's step, forward and backward, beside the same step jitted in JAX, on the same cores. They are
checked to give the same final states, and the same gradient by every field of the code. JAX's compiling is not counted:
it takes minutes on a first run, and is cached.
"""

from collections.abc import Sequence
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np
import torch
from torch import Tensor

from benchmarks.soft_machine import looping
from benchmarks.timing import best_seconds, clock_for, print_table
from tensor_computer.isa.opcodes import Op
from tensor_computer.soft.code import Code, Selectors, encode
from tensor_computer.soft.machine import SoftMachine
from tensor_computer.soft.state import State
from train_harness.storage import cache_folder
from train_harness.threads import cores

QUICK = True
TITLE = "The soft machine beside JAX"
STEPS, EAGER_STEPS = 100, 3
CLOCK = clock_for(cores())
PAPER = tuple(op for op in Op if op <= Op.RAM_STORE or op in (Op.HALT, Op.NOP))  # all but those of devices
CASES = (  # operations on offer (None for the program's own), bits, machines, instructions and words
    (PAPER, 32, 32, 16),
    (PAPER, 8, 32, 16),
    (PAPER, 32, 1, 16),
    (None, 32, 1, 16),
    (None, 32, 32, 160),
)


def problem(ops: Sequence[Op] | None, width: int, machines: int, size: int) -> tuple[Code, State]:
    """Soft code whose fields take gradients, and machines with random arrays."""
    program, arrays = looping(size), np.random.default_rng(0).integers(-100, 100, (machines, 1, size))
    code = Selectors(encode(program.code, width, ops))(0.15)
    fields = (field.detach().requires_grad_() for field in code[1:])
    return Code(code.ops, *fields), SoftMachine(width).start(program, arrays.tolist())


def changing(state: State) -> list[Tensor]:
    """The parts of a state that a step changes, each with its whole batch."""
    batch, memories = len(state.registers), (state.storage["stack"], state.storage["ram"])
    vectors = (part.expand(batch, -1) for part in (state.flags, state.pc))
    counts = (part.expand(batch, 1)[:, 0] for part in (state.steps, state.faults))
    return [state.registers, *vectors, *(part.expand(batch, -1, -1) for part in memories), *counts]


def ours(machine: SoftMachine, code: Code, state: State, steps: int) -> list[Tensor]:
    """The gradient of the sum of all that a run leaves, and those parts."""
    last = changing(machine(code, state, steps))
    return [torch.cat(torch.autograd.grad(torch.stack([part.sum() for part in last]).sum(), code[1:]), -1), *last]


def jitted(code: Code, state: State) -> Any:
    """The same in JAX. Recomputing each step for its gradient is its faster setting for a batch, but not for one."""
    import jax

    from benchmarks.baselines import jax_machine

    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_compilation_cache_dir", str(cache_folder("jax")))
    addresses = [state.storage[f"{name}.addresses"].numpy() for name in ("stack", "ram")]
    episode = jax_machine.episode(code.ops, addresses, STEPS, remat=len(state.registers) > 1)

    def loss(table: Any, first: Any) -> Any:
        last = episode(table, first)
        return sum(part.sum() for part in last), last

    table, *parts = (jax.numpy.array(part.detach().numpy()) for part in (torch.cat(code[1:], -1), *changing(state)))
    function = partial(jax.jit(jax.grad(loss, has_aux=True)), table, jax_machine.Machine(*parts))
    return lambda: jax.block_until_ready(jax.tree.leaves(function()))


def race(ops: Sequence[Op] | None, width: int, machines: int, size: int) -> list[Any]:
    """A row of microseconds a step."""
    code, state = problem(ops, width, machines, size)
    fused, peer = partial(ours, SoftMachine(width, compiled=True), code, state, STEPS), jitted(code, state)
    for found, expected in zip(fused(), map(np.asarray, peer()), strict=True):
        if not np.linalg.norm(found.detach().numpy() - expected) <= 1e-3 * np.linalg.norm(expected):
            raise AssertionError("JAX gives other values or gradients")
    eager = (
        best_seconds(partial(ours, SoftMachine(width, compiled=False), code, state, EAGER_STEPS), 1, CLOCK)
        / EAGER_STEPS
    )
    repeats = 20 if machines == 1 else 2
    circuit, in_jax = (best_seconds(work, repeats, CLOCK) / STEPS for work in (fused, peer))
    return [len(code.ops), width, machines, size, 1e6 * eager, 1e6 * in_jax, 1e6 * circuit, in_jax / circuit]


def first_call(steps: int, compiled: bool | None) -> float:
    """Seconds for a new machine's only episode."""
    code, state = problem(PAPER, 32, 32, 16)
    start = CLOCK()
    ours(SoftMachine(compiled=compiled), code, state, steps)
    return CLOCK() - start


def main() -> None:
    """Print both tables."""
    if not find_spec("jax"):
        print("Skipped: needs the bench extra.")
        return
    header = ["Operations", "Bits", "Machines", "Instructions, words", "Autograd", "JAX", "Circuit", "JAX / circuit"]
    print_table(f"Microseconds a step, in episodes of {STEPS}", header, [race(*case) for case in CASES])
    rows: list[list[Any]] = [[steps, *(first_call(steps, way) for way in (False, True, None))] for steps in (8, 40)]
    rows.append([400, "", *(first_call(400, compiled) for compiled in (True, None))])
    header = ["Steps", "compiled=False", "compiled=True", "By default"]
    print_table("Seconds for a single episode of the first row, tracing included", header, rows)


if __name__ == "__main__":
    main()
