"""P_iso, the patterns that an RNN's UM can hold: its weights, and their chains through the neurons.

    P_iso = Px ∪ Ph ∪ Py ∪ Px·Ph* ∪ Ph*·Py ∪ Px·Ph*·Py

A chain spans at most `horizon` steps, so it has fewer recurrent links than that. Its strength is 2 |w1 w2 ...|: the
support that it passes on while every gate is open. Shapes: H neurons, V symbols.
"""

import heapq
import itertools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import gmpy2
import numpy as np
from numpy.typing import NDArray

from train_harness.errors import UserError
from umrnn.files import sn
from umrnn.model import SatRNN
from umrnn.prior.arithmetic import Event, Primes, compose

MAX_ADDITIONS = 2**28  # of big integers: half a minute


class Chain(NamedTuple):
    """A path of weights. It may start at an input symbol, and it may end at an output symbol."""

    input: int | None
    neurons: tuple[int, ...]
    output: int | None
    log_strength: float


class _Choices(NamedTuple):
    """The ways to go on, best first: what each adds to the log strength, and the most that it can lead to."""

    moves: NDArray[np.int64]
    gains: NDArray[np.float64]
    bounds: NDArray[np.float64]


class PatternSpace:
    """The chains of those weights that are not zero and at least `floor` in size."""

    def __init__(self, model: SatRNN, horizon: int = 50, floor: float = 0.0) -> None:
        check_size(model.hidden, horizon)
        self.horizon, self.hidden, self.symbols = horizon, model.hidden, len(model.vocabulary)
        weights = (w.double().numpy(force=True) for w in (model.wx, model.wh, model.wy))
        self.wx, self.wh, self.wy = (w * (np.abs(w) >= floor) for w in weights)
        self.primes = Primes(sn.event_names(model.vocabulary, model.hidden), horizon)

    def sizes(self) -> dict[str, int]:
        """The exact number of patterns of each form. The forms do not overlap."""
        sources = [np.flatnonzero(row) for row in self.wh]
        entering, leaving = np.count_nonzero(self.wx, axis=1), np.count_nonzero(self.wy, axis=0)

        def longer(paths: NDArray[Any]) -> NDArray[Any]:
            """From the paths (H,) that end at each neuron, their extensions by one or more recurrent links."""
            paths, total = np.array([gmpy2.mpz(int(n)) for n in paths], object), np.zeros(self.hidden, object)
            for _ in range(self.horizon - 1):
                paths = np.array([paths[row].sum() for row in sources], object)
                total += paths
            return total

        from_inputs, from_neurons = longer(entering), longer(np.ones_like(entering))
        sizes = {
            "Px": entering.sum(),
            "Ph": np.count_nonzero(self.wh) if self.horizon > 1 else 0,
            "Py": leaving.sum(),
            "Px·Ph+": from_inputs.sum(),
            "Ph+·Py": from_neurons @ leaving.astype(object),
            "Px·Ph*·Py": (from_inputs + entering.astype(object)) @ leaving.astype(object),
        }
        return {form: int(size) for form, size in sizes.items()}

    def strongest(self) -> Iterator[Chain]:
        """Every pattern, strongest first. Each costs one walk along it, however many there are."""
        walks = _Walks(self)
        order = itertools.count()  # keeps ties from comparing paths
        pending: list[tuple[float, int, tuple[int, ...], float, int]] = []

        def offer(path: tuple[int, ...], strength: float, rank: int) -> None:
            if rank < len(bounds := walks.choices(path).bounds):
                heapq.heappush(pending, (-strength - bounds[rank], next(order), path, strength, rank))

        offer((), math.log(2), 0)
        while pending:
            *_, path, strength, rank = heapq.heappop(pending)
            while not walks.is_complete(path):
                offer(path, strength, rank + 1)
                choices = walks.choices(path)
                path, strength, rank = (*path, int(choices.moves[rank])), strength + choices.gains[rank], 0
            yield walks.chain(path, float(strength))

    def events(self, chain: Chain) -> list[Event]:
        """A chain's events in order. A neuron's sign follows from the weights that lead to it.

        Mirror images are one pattern, so a chain that starts at a neuron is given from h+.
        """
        names, first = self.primes.names, len(chain.neurons) - 1
        weights = [1 if chain.input is None else self.wx[chain.neurons[0], chain.input]]
        weights += [self.wh[k, j] for j, k in itertools.pairwise(chain.neurons)]
        negative = np.cumprod(np.sign(weights)) < 0
        events = [] if chain.input is None else [Event(names[chain.input], first)]
        events += [
            Event(names[self.symbols + 2 * j + int(negative[n])], first - n) for n, j in enumerate(chain.neurons)
        ]
        return events if chain.output is None else [*events, Event(names[chain.output - self.symbols])]

    def number(self, chain: Chain) -> int:
        """A chain as the product of its links."""
        return compose(*map(self.primes.encode, itertools.pairwise(self.events(chain))))


def check_size(hidden: int, horizon: int) -> None:
    """Refuse a pattern space that would take minutes to count."""
    if horizon < 1:
        raise UserError(f"horizon={horizon}: must be at least 1.")
    if (most := MAX_ADDITIONS // (2 * hidden**2) + 1) < horizon:
        raise UserError(f"horizon={horizon}: too long for counting the chains of {hidden:,} units. Lower it to {most}.")


class _Walks:
    """Chains as sequences of moves, with the best ending of each known in advance.

    The first move is to an input symbol, or to none (V). Each later one is to a neuron (below H), to an output (H + b),
    or to the end (H + V).
    """

    def __init__(self, space: PatternSpace) -> None:
        self.hidden, self.symbols, self.horizon = space.hidden, space.symbols, space.horizon
        with np.errstate(divide="ignore"):
            wx, self.wh, self.wy = (np.log(np.abs(w)) for w in (space.wx, space.wh, space.wy))
        self.entries = np.vstack([wx.T, np.zeros(self.hidden)])  # (V + 1, H)
        # [from an input, recurrent links so far, neuron]: the best log strength still to come
        self.ahead = np.full((2, self.horizon + 1, self.hidden), -np.inf)
        for fed, links in itertools.product((0, 1), reversed(range(self.horizon))):
            onward = (self.wh + self.ahead[fed, links + 1, :, None]).max(0)
            self.ahead[fed, links] = np.maximum(onward, self.wy.max(0)).clip(min=self._ending(fed, links))
        self._known: dict[tuple[int, ...], _Choices] = {}

    def is_complete(self, path: tuple[int, ...]) -> bool:
        return len(path) > 2 and path[-1] >= self.hidden

    def chain(self, path: tuple[int, ...], log_strength: float) -> Chain:
        first, last = (None if symbol == self.symbols else symbol for symbol in (path[0], path[-1] - self.hidden))
        return Chain(first, path[1:-1], last, log_strength)

    def choices(self, path: tuple[int, ...]) -> _Choices:
        place = path if len(path) < 2 else (int(path[0] < self.symbols), len(path) - 2, path[-1])
        if place not in self._known:
            gains, ahead = self._options(*place)
            bounds = gains + ahead
            moves = np.argsort(-bounds, kind="stable")[: np.isfinite(bounds).sum()]
            self._known[place] = _Choices(moves, gains[moves], bounds[moves])
        return self._known[place]

    def _options(self, *place: int) -> tuple[NDArray[Any], NDArray[Any]]:
        """Each move's own gain, and the best that can follow it."""
        if len(place) < 2:
            ahead = self.ahead[(np.arange(self.symbols + 1) < self.symbols).astype(int), 0]
            if place:
                return self.entries[place], ahead[place]
            return np.zeros(self.symbols + 1), (self.entries + ahead).max(1)
        fed, links, neuron = place
        gains = np.concatenate([self.wh[:, neuron], self.wy[:, neuron], [self._ending(fed, links)]])
        return gains, np.pad(self.ahead[fed, links + 1], (0, self.symbols + 1))

    @staticmethod
    def _ending(fed: int, links: int) -> float:
        """A chain may end at a neuron if it began at an input, or is a single recurrent weight."""
        return 0.0 if fed or links == 1 else -math.inf
