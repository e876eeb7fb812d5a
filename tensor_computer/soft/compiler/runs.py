"""A circuit's whole episode in one kernel, machine by machine, with a hand-written backward pass.

One machine's numbers stay in a core's cache, and vector instructions work along its words. Only the states are kept:
going back, each step is computed again and its runs are then undone, last first.
"""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch
from numpy import float32, uint64, uintp
from numpy.typing import NDArray
from torch import Tensor
from torch.autograd.function import once_differentiable

from tensor_computer.soft.compiler.packing import (
    A_CONSTANT,
    A_MOVES,
    B_CONSTANT,
    B_MOVES,
    C_CONSTANT,
    C_MOVES,
    KIND,
    LANES,
    LENGTH,
    MODES,
    OUT,
    SHORTEST,
    A,
    B,
    C,
    Plan,
    pack,
)
from tensor_computer.soft.compiler.tracing import Circuit, Kind
from train_harness.kernel import inlined, kernel
from train_harness.lanes import choose, larger, makers, plus, smaller, store, times, total

Numbers = NDArray[np.float32]
THREAD_WORK = 2**17  # runs, about half a millisecond's worth, which repays starting a thread
load, spread = makers(LANES)


class Runs:
    """Repeats a circuit from (state, given) to the next state, on the CPU."""

    def __init__(self, circuit: Circuit) -> None:
        self.plan, self.constants, self.operations = pack(circuit), circuit.constants, len(circuit.operations)

    def __call__(self, state: Tensor, given: Tensor, steps: int) -> Tensor:
        """The states (..., size) after `steps`. The batch of `given` broadcasts with theirs."""
        batch = np.broadcast_shapes(state.shape[:-1], given.shape[:-1])
        rows = np.broadcast_to(np.arange(math.prod(given.shape[:-1])).reshape(given.shape[:-1]), batch).flatten()
        states = state.float().expand(*batch, -1).reshape(-1, state.shape[-1])
        last = _Episode.apply(states, given.float().reshape(-1, given.shape[-1]).contiguous(), self, rows, steps)
        return last.reshape(*batch, -1).to(state)

    def room(self) -> Numbers:
        """An array for one step's values, or for their slopes."""
        values = torch.zeros(self.plan.size, dtype=torch.float32).numpy()  # torch aligns its memory
        values[: len(self.constants)] = self.constants
        return values

    def shared(self, work: Callable[[slice], Any], machines: int, steps: int) -> list[Any]:
        """What `work` gives for each thread's share of the machines."""
        worthwhile = machines * steps * len(self.plan.runs) // THREAD_WORK
        threads = max(1, min(torch.get_num_threads(), machines, worthwhile))
        first, *others = (slice(machines * n // threads, machines * (n + 1) // threads) for n in range(threads))
        if not others:
            return [work(first)]
        with ThreadPoolExecutor(len(others)) as pool:
            later = pool.map(work, others)
            return [work(first), *later]


class _Episode(torch.autograd.Function):
    """Machine m starts from states[m], and reads given[rows[m]]."""

    @staticmethod
    def forward(context: Any, states: Tensor, given: Tensor, runs: Runs, rows: NDArray[np.int64], steps: int) -> Tensor:
        length = steps + 1 if any(context.needs_input_grad) else 1
        kept = np.empty((len(states), length, states.shape[1]), float32)  # NumPy asks for huge pages
        tape, read = torch.from_numpy(kept), given.detach().numpy()
        tape[:, 0] = states
        runs.shared(lambda own: _forward(runs.plan, runs.room(), kept[own], read, rows[own], steps), len(rows), steps)
        context.save_for_backward(tape, given)
        context.runs, context.rows = runs, rows
        return tape[:, -1].clone()

    @staticmethod
    @once_differentiable
    def backward(context: Any, of_last: Tensor) -> tuple[Tensor | None, ...]:
        (tape, given), runs, rows = (
            (each.detach().numpy() for each in context.saved_tensors),
            context.runs,
            context.rows,
        )
        of_states = of_last.numpy().copy()

        def work(own: slice) -> Numbers:
            of_given = np.zeros_like(given)
            _backward(runs.plan, runs.room(), runs.room(), tape[own], given, rows[own], of_states[own], of_given)
            return of_given

        of_given = sum(runs.shared(work, len(rows), tape.shape[1] - 1))
        return torch.from_numpy(of_states), torch.from_numpy(of_given), None, None, None


@inlined
def _copy(target: Numbers, source: Numbers) -> None:
    for i in range(len(source)):
        target[uintp(i)] = source[uintp(i)]


@inlined
def _add(target: Numbers, source: Numbers) -> None:
    for i in range(len(source)):
        target[uintp(i)] += source[uintp(i)]


@inlined
def _clear(target: Numbers) -> None:
    for i in range(len(target)):
        target[uintp(i)] = 0


@inlined
def _operand(values: Numbers, place: int, i: int, moves: int) -> Any:
    return load(values, place + i) if moves else spread(values[place])


@inlined
def _nth(place: int, i: int, moves: int) -> Any:
    return uintp(place + i if moves else place)


@kernel(forceinline=False)
def _step(runs: NDArray[np.uint32], values: Numbers) -> None:
    """Lanes past a run's end compute numbers that nothing uses."""
    for n in range(len(runs)):
        kind, length, out, modes = runs[n, KIND], runs[n, LENGTH], runs[n, OUT], runs[n, MODES]
        a, b, c = runs[n, A], runs[n, B], runs[n, C]
        if length < SHORTEST:
            for i in range(length):
                x, y = values[_nth(a, i, modes & A_MOVES)], values[_nth(b, i, modes & B_MOVES)]
                z = values[_nth(c, i, modes & C_MOVES)]
                if kind == Kind.MULTIPLY_ADD.value:
                    z += x * y
                elif kind == Kind.BOUNDED.value:
                    z = min(max(z, float32(0)), float32(1))
                else:
                    z = x / y if kind == Kind.QUOTIENT.value else max(x, y)
                values[uintp(out + i)] = z
        elif kind == Kind.BOUNDED.value:
            for i in range(0, length, LANES):
                store(values, out + i, smaller(spread(float32(1)), larger(spread(float32(0)), load(values, c + i))))
        else:
            for i in range(0, length, LANES):
                product = times(_operand(values, a, i, modes & A_MOVES), _operand(values, b, i, modes & B_MOVES))
                store(values, out + i, plus(product, _operand(values, c, i, modes & C_MOVES)))


@inlined
def _pass_back(run: NDArray[np.uint32], to: int, by: int, moves: int, values: Numbers, slopes: Numbers) -> None:
    """Give one factor of a run its slope. `moves` has that factor's mode, and `by` is the other's column."""
    length, out, place, other = run[LENGTH], run[OUT], run[to], run[by]
    other_moves, zero = run[MODES] & (A_MOVES + B_MOVES - moves), spread(float32(0))
    summed = zero
    for i in range(0, length, LANES):
        within = (uint64(1) << uint64(min(length - i, LANES))) - uint64(1)
        slope = choose(within, times(load(slopes, out + i), _operand(values, other, i, other_moves)), zero)
        if run[MODES] & moves:
            store(slopes, place + i, plus(load(slopes, place + i), slope))
        else:
            summed = plus(summed, slope)
    if not run[MODES] & moves:
        slopes[place] += total(summed)


@inlined
def _undo_numbers(run: NDArray[np.uint32], values: Numbers, slopes: Numbers) -> None:
    kind, modes = run[KIND], run[MODES]
    for i in range(run[LENGTH]):
        out, a, b = uintp(run[OUT] + i), _nth(run[A], i, modes & A_MOVES), _nth(run[B], i, modes & B_MOVES)
        slope, by_a, by_b = slopes[out], values[b], values[a]
        if kind == Kind.QUOTIENT.value:
            by_a, by_b = float32(1) / values[b], -values[out] / values[b]
        elif kind == Kind.MAXIMUM.value:
            by_a, by_b = float32(values[a] >= values[b]), float32(values[a] < values[b])
        slopes[out] = 0
        if not modes & A_CONSTANT:
            slopes[a] += slope * by_a
        if not modes & B_CONSTANT:
            slopes[b] += slope * by_b
        if not modes & C_CONSTANT:
            slopes[_nth(run[C], i, modes & C_MOVES)] += slope


@inlined
def _undo(runs: NDArray[np.uint32], values: Numbers, slopes: Numbers) -> None:
    """Move the slopes of each run's results to its operands, and leave zeros."""
    zero = spread(float32(0))
    for back in range(len(runs)):
        run = runs[uintp(len(runs) - 1 - back)]
        out, c, modes = run[OUT], run[C], run[MODES]
        if run[LENGTH] < SHORTEST:
            _undo_numbers(run, values, slopes)
            continue
        if not modes & A_CONSTANT:
            _pass_back(run, A, B, A_MOVES, values, slopes)
        if not modes & B_CONSTANT:
            _pass_back(run, B, A, B_MOVES, values, slopes)
        if c == out:
            continue
        for i in range(0, run[LENGTH], LANES):  # the lanes past its end have no slope
            if modes & C_MOVES:
                store(slopes, c + i, plus(load(slopes, c + i), load(slopes, out + i)))
            elif not modes & C_CONSTANT:
                slopes[c] += total(load(slopes, out + i))
            store(slopes, out + i, zero)


@kernel
def _forward(plan: Plan, values: Numbers, tape: Numbers, given: Numbers, rows: NDArray[np.int64], steps: int) -> None:
    """Fill each machine's states in `tape` from its first. A tape of one state ends with the last."""
    for m in range(len(tape)):
        if m == 0 or rows[m] != rows[m - 1]:
            _copy(values[plan.state + tape.shape[2] :], given[rows[m]])
        for t in range(steps):
            _copy(values[plan.state :], tape[m, t % tape.shape[1]])
            _step(plan.runs, values)
            state = tape[m, (t + 1) % tape.shape[1]]
            for n in range(len(plan.moves)):
                place, source, length = plan.moves[n, 0], plan.moves[n, 1], plan.moves[n, 2]
                _copy(state[place:], values[source : source + length])


@kernel
def _backward(
    plan: Plan,
    values: Numbers,
    slopes: Numbers,
    tape: Numbers,
    given: Numbers,
    rows: NDArray[np.int64],
    of_states: Numbers,
    of_given: Numbers,
) -> None:
    """Turn `of_states` from the last states' slopes into the first states', and add to `of_given`."""
    middle = plan.state + tape.shape[2]
    of_state, of_row = slopes[plan.state : middle], slopes[middle : middle + given.shape[1]]
    for m in range(len(tape)):
        if m == 0 or rows[m] != rows[m - 1]:
            _copy(values[middle:], given[rows[m]])
        for t in range(tape.shape[1] - 2, -1, -1):
            _copy(values[plan.state :], tape[m, t])
            _step(plan.runs, values)
            _clear(of_state)
            for n in range(len(plan.moves)):
                place, source, length = plan.moves[n, 0], plan.moves[n, 1], plan.moves[n, 2]
                _add(slopes[source:], of_states[m, place : place + length])
            _undo(plan.runs, values, slopes)
            _copy(of_states[m], of_state)
        if m == len(tape) - 1 or rows[m] != rows[m + 1]:
            _add(of_given[rows[m]], of_row)
            _clear(of_row)
