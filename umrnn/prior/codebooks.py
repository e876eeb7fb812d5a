"""Two Universal Models as an entropy coder sees them: each reads a symbol, and gives the next one's probabilities.

Encoder and decoder must agree to the last bit, so both take the same steps, one symbol at a time, in kernels whose
sums have a fixed order. Shapes: H neurons, V symbols.
"""

import math
from functools import partial
from typing import Protocol

import numpy as np

from train_harness.errors import UserError
from train_harness.kernel import kernel
from umrnn.bptt import array
from umrnn.compiled.matrices import Array, product
from umrnn.compiled.recurrence import squash
from umrnn.um import UniversalModel, net

DISCOUNT = 0.85  # what each pattern's count gives up to the shorter context
MAX_ORDER = 16
MAX_NODES = 2**26
NODE = SYMBOL, COUNT, FIRST_CHILD, NEXT_SIBLING = range(4)
ROOT = NONE = 0


class Reader(Protocol):
    """A model part of the way through a text."""

    def __call__(self, token: int, probabilities: Array) -> None:
        """Read `token`, and fill `probabilities` (V,) for the next one."""


class Codebook(Protocol):
    """A model of texts over `symbols` symbols."""

    symbols: int

    def reader(self, length: int) -> Reader:
        """The model at the start of a text of this length."""


class CountingCodebook:
    """The UM of contiguous patterns up to `order`. It counts as it reads, so the decoder needs no table beforehand.

    A context's counts, each less a discount, are mixed with what the next shorter context predicts.
    """

    def __init__(self, order: int = 4, symbols: int = 256) -> None:
        if not (isinstance(order, int) and 0 <= order <= MAX_ORDER):
            raise UserError(f"The counting coder's order is a whole number from 0 to {MAX_ORDER}, not {order}.")
        self.order, self.symbols = order, symbols

    def check(self, length: int) -> None:
        """Refuse a text whose counts could fill more than a gigabyte."""
        if length > (most := MAX_NODES // (self.order + 1)):
            raise UserError(f"The counting coder takes {most:,} symbols at order {self.order}. Lower its order.")

    def reader(self, length: int) -> Reader:
        """A model that has counted nothing yet."""
        self.check(length)
        tree = np.zeros((1 + length * (self.order + 1), len(NODE)), np.int32)
        contexts = np.full(self.order + 2, ROOT, np.int32)
        return partial(_count, tree, contexts)


@kernel
def _count(tree: Array, contexts: Array, token: int, probabilities: Array) -> None:
    """A node of `tree` is a pattern, and the context of its children. The root counts the nodes.

    contexts[k] is the node of the last k symbols, or the root while there are fewer.
    """
    for order in range(len(contexts) - 2, -1, -1):
        parent = contexts[order]
        if order and parent == ROOT:
            continue
        node = tree[parent, FIRST_CHILD]
        while node != NONE and tree[node, SYMBOL] != token:
            node = tree[node, NEXT_SIBLING]
        if node == NONE:
            tree[ROOT, COUNT] += 1
            node = tree[ROOT, COUNT]
            tree[node, SYMBOL], tree[node, NEXT_SIBLING] = token, tree[parent, FIRST_CHILD]
            tree[parent, FIRST_CHILD] = node
        tree[node, COUNT] += 1
        contexts[order + 1] = node
    for symbol in range(len(probabilities)):
        probabilities[symbol] = 0
    left = 1.0  # the probability that longer contexts have not claimed
    for order in range(len(contexts) - 2, -1, -1):
        first = tree[contexts[order], FIRST_CHILD]
        if first == NONE or (order and contexts[order] == ROOT):
            continue
        node, total, kinds = first, 0, 0
        while node != NONE:
            node, total, kinds = tree[node, NEXT_SIBLING], total + tree[node, COUNT], kinds + 1
        node, share = first, left / total
        while node != NONE:
            probabilities[tree[node, SYMBOL]] += share * (tree[node, COUNT] - DISCOUNT)
            node = tree[node, NEXT_SIBLING]
        left = share * DISCOUNT * kinds
    for symbol in range(len(probabilities)):
        probabilities[symbol] += left / len(probabilities)


class RecurrentCodebook:
    """An RNN's UM, in its own precision. The decoder needs the same model, on the same kind of processor."""

    def __init__(self, um: UniversalModel) -> None:
        self.symbols, self.hidden = len(um.vocabulary), um.hidden
        # Opposed patterns cancel beforehand, and what h+ and h- give when equally likely joins the resting supports.
        hidden = net(um.input).T + net(um.hidden_support), net(um.recurrent).T
        output = net(um.output).T / 2, um.output_support + um.output.sum((0, 2)) / 2
        self._patterns = [array(strengths).copy() for strengths in (*hidden, *output)]

    def reader(self, length: int) -> Reader:
        """The UM in its zero state."""
        real = self._patterns[0].dtype
        states, supports = np.zeros((2, 1, self.hidden), real), np.zeros((1, self.symbols), real)
        given, recurrent, output, resting = self._patterns
        return partial(_step, given, recurrent, output, resting, states, supports)


@kernel
def _step(
    given: Array,
    recurrent: Array,
    output: Array,
    resting: Array,
    states: Array,
    supports: Array,
    token: int,
    probabilities: Array,
) -> None:
    """The strengths have a row for each source: (V, H), (H, H) and (H, V)."""
    state, following = states[0], states[1]
    for j in range(state.shape[1]):
        following[0, j] = given[token, j]
    product(following, state, recurrent, True)
    squash(following, True)
    for j in range(state.shape[1]):
        state[0, j] = following[0, j]
    product(supports, state, output, False)
    top, total = -math.inf, 0.0
    for symbol in range(len(probabilities)):
        probabilities[symbol] = supports[0, symbol] + resting[symbol]
        top = max(top, probabilities[symbol])
    for symbol in range(len(probabilities)):
        probabilities[symbol] = math.exp(probabilities[symbol] - top)
        total += probabilities[symbol]
    for symbol in range(len(probabilities)):
        probabilities[symbol] /= total
