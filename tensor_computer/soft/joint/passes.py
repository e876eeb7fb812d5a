"""The forward pass over a graph, and its adjoint: the forward-backward algorithm, with a beam.

A run is a list of visits to slots. Probability waits in a few pools, each indexed by state. A visit empties one pool,
keeps its likeliest states, and sends their probability along their edges to the pool of each way out. Every number
is `LANES` numbers, one for each program.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tensor_computer.soft.joint.effects import WAYS
from tensor_computer.soft.joint.graph import KEY_BITS, MOST_STATES, MOST_VALUES, UNKNOWN, Graph
from train_harness.kernel import inlined, kernel, subroutine
from train_harness.lanes import makers, over, plus, size, store, times, total

LANES = 16
POOLS = 4
FINISHED = POOLS - 1
VISIT = np.dtype([("part", "i8"), ("weights", "i8"), ("pool", "i8"), ("ways", "i8", WAYS)], align=True)
RANK_SHIFT = 21  # a float32's bits above these rank it to within a quarter of an octave
RANKS = 1 << 31 - RANK_SHIFT
UNVISITED = 1e-4  # a program's states count for less where it is less likely than this to be there at all
NEGLIGIBLE = 1e-4  # a state that weighs less is dropped
RARE = 1e-12  # the least share that a word's value is taken to have
DONE = -1

load, spread = makers(LANES)
Floats = NDArray[np.float32]


class Tape(NamedTuple):
    """One thread's working memory. Between runs the pools are all zeros."""

    pools: Floats  # (POOLS, states, LANES), flat: probabilities on the way forward, and their adjoints on the way back
    present: NDArray[np.bool_]  # (POOLS, states), flat
    waiting: NDArray[np.uint32]  # (POOLS, states): those that are present
    counts: NDArray[np.int64]  # (POOLS,)
    shares: Floats  # (states,)
    marginals: Floats  # (words, values), flat
    histogram: NDArray[np.int64]
    states: NDArray[np.uint32]  # (visits, beam): what each visit kept
    kept: NDArray[np.int64]  # (visits,)
    masses: Floats  # (visits, beam, LANES), flat
    adjoints: Floats  # (beam, LANES), flat

    @classmethod
    def of(cls, visits: int, beam: int) -> "Tape":
        """For runs of at most so many visits, which each keep at most `beam` states."""
        return cls(
            pools=aligned(POOLS * MOST_STATES * LANES),
            present=np.zeros(POOLS * MOST_STATES, np.bool_),
            waiting=np.zeros((POOLS, MOST_STATES), np.uint32),
            counts=np.zeros(POOLS, np.int64),
            shares=np.zeros(MOST_STATES, np.float32),
            marginals=np.zeros(KEY_BITS * MOST_VALUES, np.float32),
            histogram=np.zeros(RANKS, np.int64),
            states=np.zeros((visits, beam), np.uint32),
            kept=np.zeros(visits, np.int64),
            masses=aligned(visits * beam * LANES),
            adjoints=aligned(beam * LANES),
        )


def aligned(count: int) -> Floats:
    """Zeros that begin at a cache line, so that no value's lanes straddle two."""
    spare = np.zeros(count + LANES, np.float32)
    return spare[-spare.ctypes.data // spare.itemsize % LANES :][:count]


@inlined
def _zero() -> Any:
    return spread(np.float32(0))


@inlined
def _add(tape: Tape, pool: int, state: int | np.int64, mass: Any) -> None:
    place = pool * MOST_STATES + state
    store(tape.pools, place * LANES, plus(load(tape.pools, place * LANES), mass))
    if not tape.present[np.uint64(place)]:
        tape.present[np.uint64(place)], tape.waiting[pool, tape.counts[pool]] = True, state
        tape.counts[pool] += 1


@inlined
def _empty(tape: Tape, pool: int) -> None:
    for state in tape.waiting[pool, : tape.counts[pool]]:
        store(tape.pools, (pool * MOST_STATES + state) * LANES, _zero())
        tape.present[pool * MOST_STATES + state] = False
    tape.counts[pool] = 0


@inlined
def _marginal(graph: Graph, state: int, word: int) -> Any:
    return np.uint64(word << graph.bits | graph.keys[state] >> word * graph.bits & (1 << graph.bits) - 1)


@subroutine
def _weigh(graph: Graph, tape: Tape, pool: int) -> None:
    """Find each state's probability given its rarest word's value. Every program has an equal say.

    By probability alone, the beam would fill with what is easy to compute, and never hold a new value.
    """
    waiting, sums = tape.waiting[pool, : tape.counts[pool]], spread(np.float32(UNVISITED))
    for state in waiting:
        sums = plus(sums, load(tape.pools, (pool * MOST_STATES + state) * LANES))
    scales = over(spread(np.float32(1)), sums)
    tape.marginals[: graph.size << graph.bits] = RARE
    for number in range(len(waiting)):
        tape.shares[number] = total(times(scales, load(tape.pools, (pool * MOST_STATES + waiting[number]) * LANES)))
        for word in range(graph.size):
            tape.marginals[_marginal(graph, waiting[number], word)] += tape.shares[number]
    for number in range(len(waiting)):
        rarest = np.float32(LANES)
        for word in range(graph.size):
            rarest = min(rarest, tape.marginals[_marginal(graph, waiting[number], word)])
        tape.shares[number] /= rarest


@subroutine
def _keep_likeliest(tape: Tape, pool: int, visit: int) -> None:
    """Move a pool's weightiest states to the tape, and drop the rest."""
    waiting, beam, ranks = tape.waiting[pool, : tape.counts[pool]], tape.states.shape[1], tape.shares.view(np.uint32)
    tape.histogram[:] = 0
    for number in range(len(waiting)):
        tape.histogram[ranks[number] >> RANK_SHIFT & RANKS - 1] += 1
    lowest, room, kept = RANKS - 1, beam, 0
    while lowest and tape.histogram[lowest] < room:
        lowest, room = lowest - 1, room - tape.histogram[lowest]
    for number in range(len(waiting)):
        rank = ranks[number] >> RANK_SHIFT & RANKS - 1
        room -= rank == lowest
        if tape.shares[number] >= NEGLIGIBLE and (rank > lowest or (rank == lowest and room >= 0)):
            mass = load(tape.pools, (pool * MOST_STATES + waiting[number]) * LANES)
            store(tape.masses, (visit * beam + kept) * LANES, mass)
            tape.states[visit, kept] = waiting[number]
            kept += 1
    tape.kept[visit] = kept
    _empty(tape, pool)


@kernel
def forward(graph: Graph, visits: NDArray[Any], weights: Floats, tape: Tape, paused: int) -> int:
    """Run until DONE, or pause at a visit that has kept a state with no edges yet, and return that visit.

    `paused` is what the last call returned. `weights` is (statements of every slot, LANES), flat.
    """
    if paused == DONE:
        _add(tape, visits[0].pool, 0, spread(np.float32(1)))
    for number in range(max(paused, 0), len(visits)):
        visit = visits[number]
        if number != paused:
            _weigh(graph, tape, visit.pool)
            _keep_likeliest(tape, visit.pool, number)
        states, chances = tape.states[number, : tape.kept[number]], weights[visit.weights * LANES :]
        for state in states:
            if graph.spans[state, visit.part, 0] == UNKNOWN:
                return number
        for kept in range(len(states)):
            mass = load(tape.masses, (number * tape.states.shape[1] + kept) * LANES)
            for edge in range(graph.spans[states[kept], visit.part, 0], graph.spans[states[kept], visit.part, 1]):
                chance, successor = _zero(), np.int64(graph.successors[np.uint64(edge)])
                for member in range(graph.ends[np.uint64(edge - 1)], graph.ends[np.uint64(edge)]):
                    chance = plus(chance, load(chances, np.int64(graph.members[np.uint64(member)]) * LANES))
                _add(tape, visit.ways[np.uint64(successor % WAYS)], successor // WAYS, times(mass, chance))
    for pool in range(FINISHED):  # what is still in a loop
        _empty(tape, pool)
    return DONE


@kernel
def score(graph: Graph, tape: Tape, wanted: int, counted: int, sums: Floats) -> None:
    """Fill `sums` with each program's chance of being right, and then with its chance of finishing at all.

    `wanted` is the right key, and `counted` has the bits of it that matter.
    """
    right, finished = _zero(), _zero()
    for state in tape.waiting[FINISHED, : tape.counts[FINISHED]]:
        place = (FINISHED * MOST_STATES + state) * LANES
        mass, mark = load(tape.pools, place), spread(np.float32(graph.keys[state] & counted == wanted))
        right, finished = plus(right, times(mass, mark)), plus(finished, mass)
        store(tape.pools, place, mark)  # for `backward`
    store(sums, 0, right)
    store(sums, LANES, finished)


@kernel
def backward(
    graph: Graph, visits: NDArray[Any], weights: Floats, tape: Tape, upstream: Floats, gradient: Floats
) -> None:
    """Given the adjoints of `score`'s sums, add those of `weights` to `gradient`."""
    for state in tape.waiting[FINISHED, : tape.counts[FINISHED]]:
        place = (FINISHED * MOST_STATES + state) * LANES
        store(tape.pools, place, plus(times(load(tape.pools, place), load(upstream, 0)), load(upstream, LANES)))
    for number in range(len(visits) - 1, -1, -1):
        visit, states = visits[number], tape.states[number, : tape.kept[number]]
        chances, slopes = weights[visit.weights * LANES :], gradient[visit.weights * LANES :]
        for kept in range(len(states)):
            mass = load(tape.masses, (number * tape.states.shape[1] + kept) * LANES)
            adjoint = _zero()
            for edge in range(graph.spans[states[kept], visit.part, 0], graph.spans[states[kept], visit.part, 1]):
                successor = np.int64(graph.successors[np.uint64(edge)])
                place = visit.ways[np.uint64(successor % WAYS)] * MOST_STATES + successor // WAYS
                if tape.present[np.uint64(place)]:
                    later = load(tape.pools, place * LANES)
                    chance, slope = _zero(), times(mass, later)
                    for member in range(graph.ends[np.uint64(edge - 1)], graph.ends[np.uint64(edge)]):
                        at = np.int64(graph.members[np.uint64(member)]) * LANES
                        chance = plus(chance, load(chances, at))
                        store(slopes, at, plus(load(slopes, at), slope))
                    adjoint = plus(adjoint, times(chance, later))
            store(tape.adjoints, kept * LANES, adjoint)
        _empty(tape, visit.pool)
        for kept in range(len(states)):
            if total(size(load(tape.adjoints, kept * LANES))) > 0:
                _add(tape, visit.pool, np.int64(states[kept]), load(tape.adjoints, kept * LANES))
    for pool in range(POOLS):
        _empty(tape, pool)
