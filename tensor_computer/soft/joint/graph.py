"""One case's transition graph, built as far as it is visited, and shared by every program that runs on the case.

A state's words come from a short list of values, so it packs into one integer. An edge stands for all the statements
that take a state to the same successor by the same way. A statement that faults or leaves the list has no edge.
"""

import mmap
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tensor_computer.soft.joint.effects import FAULT, WAYS
from train_harness.kernel import inlined, kernel

BODY, ENTERING, AGAIN = range(3)  # what is run: a statement, a loop's header, or that header on coming round
PARTS = 3
MOST_STATES, MOST_EDGES, MOST_MEMBERS = 1 << 16, 1 << 19, 1 << 23  # 23 MB in all
KEY_BITS, MOST_VALUES = 62, 64
TABLE_BITS = 17
UNKNOWN = 0  # the first edge of a state that has not been expanded. No edge has this number.
STATES, EDGES, FULL = range(3)  # in `Graph.counts`
GOLDEN_RATIO = 0x9E3779B97F4A7C15


class Graph(NamedTuple):
    """The first state is the one in which a run starts."""

    values: NDArray[np.int32]  # ascending
    size: int  # the words in a state
    bits: int  # for each word of a key
    counts: NDArray[np.int64]
    keys: NDArray[np.int64]  # (states,)
    table: NDArray[np.uint32]  # open addressing, from a key to 1 + its state
    spans: NDArray[np.uint32]  # (states, PARTS, 2): the first edge, and the one past the last
    successors: NDArray[np.uint32]  # (edges,): the state × WAYS + the way
    ends: NDArray[np.uint32]  # (edges,): its members begin where those of the edge before it end
    members: NDArray[np.uint16]  # statements

    @classmethod
    def of(cls, values: NDArray[np.int32], start: NDArray[np.int32]) -> "Graph":
        """A graph that holds only the starting state."""
        graph = cls(
            values, len(start), bits_for(len(values)), np.array([0, 1, 0]), reserved(np.int64, MOST_STATES),
            np.zeros(1 << TABLE_BITS, np.uint32), reserved(np.uint32, MOST_STATES, PARTS, 2),
            reserved(np.uint32, MOST_EDGES), reserved(np.uint32, MOST_EDGES), reserved(np.uint16, MOST_MEMBERS),
        )  # fmt: skip
        _begin(graph, start)
        return graph

    def words(self, states: NDArray[np.uint32]) -> NDArray[np.int32]:
        """These states, unpacked into their words."""
        return self.values[self.keys[states, None] >> self.bits * np.arange(self.size) & (1 << self.bits) - 1]


def reserved(dtype: Any, *shape: int) -> NDArray[Any]:
    """Zeros that take memory only where they are used, which NumPy's do not promise."""
    return np.frombuffer(mmap.mmap(-1, prod(shape) * np.dtype(dtype).itemsize, access=mmap.ACCESS_COPY), dtype).reshape(
        shape
    )


def bits_for(values: int) -> int:
    """The bits of a key that a word takes, if it has one of so many values."""
    return (values - 1).bit_length()


@inlined
def _code(graph: Graph, word: int) -> int:
    position = 0
    for value in graph.values:
        position += value < word
    return position if position < len(graph.values) and graph.values[position] == word else -1


@inlined
def _state(graph: Graph, key: int) -> Any:
    """The number of a state, which is added if it is new."""
    place = np.uint64(key) * np.uint64(GOLDEN_RATIO) >> np.uint64(64 - TABLE_BITS)
    while graph.table[place] and graph.keys[np.uint64(graph.table[place] - 1)] != key:
        place = (place + np.uint64(1)) & np.uint64((1 << TABLE_BITS) - 1)
    if not graph.table[place]:
        graph.keys[graph.counts[STATES]] = key
        graph.counts[STATES] += 1
        graph.table[place] = graph.counts[STATES]
    return np.int64(graph.table[place]) - 1


@kernel
def _begin(graph: Graph, start: NDArray[np.int32]) -> None:
    key = 0
    for word in range(len(start)):
        key |= _code(graph, start[word]) << graph.bits * word
    _state(graph, key)


@inlined
def _successor(
    graph: Graph, state: int | np.int64, before: NDArray[np.int32], effect: NDArray[np.int32], words: int
) -> int:
    """The state × WAYS + the way, or -1. Only the first `words` can have changed."""
    if effect[0] == FAULT:
        return -1
    key = graph.keys[state]
    for word in range(words):
        if effect[1 + word] != before[word]:
            code, shift = _code(graph, effect[1 + word]), graph.bits * word
            if code < 0:
                return -1
            key = key & ~((1 << graph.bits) - 1 << shift) | code << shift
    return (state if key == graph.keys[state] else _state(graph, key)) * WAYS + effect[0]


@kernel
def connect(
    graph: Graph,
    part: int,
    states: NDArray[np.uint32],
    before: NDArray[np.int32],
    effects: NDArray[np.int32],
    changing: NDArray[np.int64],
    edge_of: NDArray[np.uint32],
    edges: NDArray[np.uint32],
) -> None:
    """Give these states their edges. If there is no room they get none, and the graph is marked as full.

    `changing` has how many words each statement can change. The last two are scratch: zeros, one for each
    successor that there can be; and a word for each statement.
    """
    statements = effects.shape[1]
    for number in range(len(states)):
        state, first = np.int64(states[number]), graph.counts[EDGES]
        room = min(MOST_STATES - graph.counts[STATES], MOST_EDGES - first, MOST_MEMBERS - graph.ends[first - 1])
        graph.counts[FULL] |= room < statements
        last, usable = first, 0 if graph.counts[FULL] else statements
        for statement in range(usable):  # a counting sort by successor, in the order in which those first appear
            successor = _successor(graph, state, before[number], effects[number, statement], changing[statement])
            if successor >= 0 and not edge_of[successor]:
                edge_of[successor], graph.successors[last] = last, successor
                last += 1
            edges[statement] = edge_of[successor] if successor >= 0 else UNKNOWN
            graph.ends[edges[statement]] += successor >= 0
        position = graph.ends[first - 1]
        for edge in range(first, last):
            position, graph.ends[edge] = position + graph.ends[edge], position
            edge_of[graph.successors[edge]] = UNKNOWN
        for statement in range(usable):
            if edges[statement] != UNKNOWN:
                graph.members[graph.ends[edges[statement]]] = statement
                graph.ends[edges[statement]] += 1
        graph.spans[state, part, 0], graph.spans[state, part, 1], graph.counts[EDGES] = first, last, last
