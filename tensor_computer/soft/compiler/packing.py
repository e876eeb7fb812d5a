"""Gathering a circuit's operations into runs, such as one gate on all the bits of a word.

In a run, each operand is either one number or a stretch of consecutive places, so vector instructions can do it.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tensor_computer.soft.compiler.tracing import ZERO, Circuit, Kind

LANES = 16
SHORTEST = 3  # a shorter run is quicker one number at a time
WHOLE = 32  # a shorter one may be a piece of a word, so it is not aligned but follows the last piece
KIND, LENGTH, OUT, A, B, C, MODES = range(7)  # the columns of a run
A_MOVES, B_MOVES, C_MOVES = MOVES = 1, 2, 4  # its modes: which operands are stretches
A_CONSTANT, B_CONSTANT, C_CONSTANT = CONSTANT = 8, 16, 32  # and which need no slope


class Plan(NamedTuple):
    """A step on one array, which holds the constants, then the state, what is given, and each run's results."""

    runs: NDArray[np.uint32]  # (runs, 7)
    moves: NDArray[np.uint32]  # (moves, 3): the next state is these stretches: its own place, theirs, and the length
    state: int  # where that starts
    size: int


def pack(circuit: Circuit) -> Plan:
    """The plan of a circuit from a state and what is given to the next state."""
    constants, operations = len(circuit.constants), circuit.operations.copy()
    clamps = operations[:, 0] == Kind.BOUNDED  # as 0 · 0 + x, clamped, it has the slopes of any multiply-add
    operations[clamps, 3], operations[clamps, 1:3] = operations[clamps, 1], ZERO
    first = constants + circuit.inputs
    reads = np.bincount(np.append(operations[:, 1:], circuit.outputs), minlength=first + len(operations))
    state = _aligned(constants)
    places, end = [*range(constants), *range(state, state + circuit.inputs)], state + circuit.inputs
    runs, lengths = [], dict[int, int]()  # the second, of each whole run by its place
    for (kind, *wires), length, moving in _stretches(operations, places):
        a, b, c = (places[wire] for wire in wires)
        if length < WHOLE:
            out, end = end, end + length
        elif moving[2] and lengths.get(c) == length and (reads[wires[2] : wires[2] + length] == 1).all():
            out = c  # a sum grows in place, as no gradient needs its earlier values
        else:
            out, end = _aligned(end), _aligned(end) + _aligned(length)
            lengths[out] = length
        modes = sum(mode for mode, moves in zip(MOVES, moving, strict=True) if moves)
        modes += sum(mode for mode, wire in zip(CONSTANT, wires, strict=True) if wire < constants)
        runs.append((kind, length, out, a, b, c, modes))
        places += range(out, out + length)
    sources = np.array(places)[circuit.outputs]
    starts = np.flatnonzero(np.diff(sources, prepend=-2) != 1)
    moves = np.column_stack([starts, sources[starts], np.diff(starts, append=len(sources))])
    return Plan(np.array(runs, np.uint32), moves.astype(np.uint32), state, end + LANES)


def _aligned(place: int) -> int:
    return place + -place % LANES


def _stretches(operations: NDArray[np.int64], places: list[int]) -> Iterator[tuple[list[int], int, list[bool]]]:
    """Each run's first operation, its length, and which operands move. Its results must then be given places."""
    strides = np.diff(operations, axis=0, append=-1)  # from each operation to the next
    vectorial = np.isin(operations[:, 0], (Kind.MULTIPLY_ADD, Kind.BOUNDED))
    goes_on = vectorial & (strides[:, 0] == 0) & np.isin(strides, (0, 1)).all(axis=1)
    changes = np.flatnonzero(np.diff(strides, axis=0).any(axis=1)) + 1
    ends = changes[np.searchsorted(changes, np.flatnonzero(goes_on), side="right")]
    longest = np.ones(len(operations), np.int64)  # as far as the strides stay the same
    longest[goes_on] += ends - np.flatnonzero(goes_on)
    start = 0
    while start < len(operations):
        head, length = operations[start].tolist(), int(longest[start])
        moving = (vectorial[start] & (strides[start, 1:] != 0) & (start + 1 < len(operations))).tolist()
        for wire, moves in zip(head[1:], moving, strict=True):
            if moves and length > 1:
                length = _consecutive(places[wire : wire + length])  # the run's own results have no places yet
        yield head, length, moving
        start += length


def _consecutive(places: list[int]) -> int:
    """How many of the first places follow one another."""
    return next((count for count, place in enumerate(places) if place != places[0] + count), len(places))
