"""The superset UM: the exact counts of the data's own patterns.

A pattern is a context, made of symbols at offsets behind a position t, and the output x[t + 1]. Offset 0 is x[t], as in
Protocol A. Its order is the size of its context, and its strength is ω = log(n / N), for n occurrences in N positions.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from train_harness.checks import check_whole
from train_harness.errors import UserError
from umrnn.prior import tally
from umrnn.prior.arithmetic import Event
from umrnn.vocabulary import BYTES, Vocabulary

Offsets = tuple[int, ...]
Symbols = NDArray[np.uint16]

POSITIONS_PER_SUPPORT = 20_000
MAX_HORIZON = 1000
MAX_SYMBOLS = 2**26
MAX_VOCABULARY = 2**16 - 1
MAX_FAMILIES = 25_000
MAX_VISITS = 2 * 10**10  # of a position by a family: about a minute
MAX_PATTERNS = 5 * 10**7  # about a gigabyte


@dataclass(frozen=True)
class Cut:
    """Where the enumeration stops.

    Contexts are any `skip_order` offsets or fewer below `horizon`, or the last `order` symbols or fewer. A pattern is
    kept if it occurs `support` times: by default once in 20,000 positions, and twice at least.
    """

    horizon: int = 50
    order: int = 12
    skip_order: int = 2
    support: int | None = None

    def __post_init__(self) -> None:
        check_whole(self, horizon=1, order=1, skip_order=1, **({} if self.support is None else {"support": 1}))
        if self.horizon > MAX_HORIZON:
            raise UserError(f"horizon={self.horizon}: the limit is {MAX_HORIZON:,}.")

    def least(self, positions: int) -> int:
        """The support for a text with this many positions."""
        return self.support or max(2, positions // POSITIONS_PER_SUPPORT)

    def families(self) -> list[int]:
        """How many sets of offsets there are of each order, from 0."""
        orders = range(min(max(self.order, self.skip_order), self.horizon) + 1)
        return [math.comb(self.horizon, k) if k <= self.skip_order else 1 for k in orders]

    def next_offsets(self, offsets: Offsets) -> range:
        """The offsets that may extend a context."""
        first = offsets[-1] + 1 if offsets else 0
        if len(offsets) < self.skip_order:
            return range(first, self.horizon)
        return range(first, min(first + 1, self.order, self.horizon) if first == len(offsets) else 0)

    def check(self, tokens: NDArray[Any]) -> None:
        """Refuse to count a text if that could explode."""
        length, families, support = len(tokens), self.families(), self.least(len(tokens) - 1)
        shape = f"skip_order={self.skip_order} with horizon={self.horizon} and order={self.order}"
        if length > MAX_SYMBOLS:
            raise UserError(f"The text has {length:,} symbols, and counting takes {MAX_SYMBOLS:,}. Lower data.length.")
        if sum(families) > MAX_FAMILIES:
            raise UserError(f"{shape} gives over {MAX_FAMILIES:,} sets of offsets. Lower skip_order or horizon.")
        if sum(families) * length > MAX_VISITS:
            raise UserError(
                f"{shape} would take minutes on {length:,} symbols. Lower skip_order or horizon, or data.length to "
                f"{MAX_VISITS // sum(families):,}."
            )
        alphabet = len(np.unique(tokens))
        most = sum(n * min(length // support, alphabet ** (k + 1)) for k, n in enumerate(families))
        if most > MAX_PATTERNS:
            raise UserError(
                f"{shape} could give {most:,} patterns, and the limit is {MAX_PATTERNS:,}. Lower skip_order or "
                f"horizon, or raise support to {math.ceil(sum(families) * length / MAX_PATTERNS):,}."
            )


@dataclass(frozen=True)
class Family:
    """The patterns that share their offsets, a row each."""

    offsets: Offsets
    symbols: Symbols  # (n, order + 1): the symbol at each offset, then the output
    counts: NDArray[np.int32]
    contexts: NDArray[np.int32]  # how often the context occurs, whatever follows
    witnesses: NDArray[np.int32]  # a position where the pattern occurs

    @property
    def probabilities(self) -> NDArray[np.float64]:
        """P(output | context)."""
        return self.counts / self.contexts

    def find(self, symbols: Symbols) -> NDArray[np.int64]:
        """The row of each of these patterns (m, order + 1), or -1 where it was not kept."""
        order, known = self._index
        wanted = keys(symbols)
        places = np.searchsorted(known, wanted).clip(max=len(known) - 1)
        return np.where(known[places] == wanted, order[places], -1)

    @cached_property
    def _index(self) -> tuple[NDArray[np.int64], NDArray[Any]]:
        order = np.argsort(known := keys(self.symbols))
        return order, known[order]


def keys(symbols: Symbols) -> NDArray[Any]:
    """Each row as one value that sorts: a machine word if it fits in one."""
    rows = np.zeros((len(symbols), max(4, symbols.shape[1])), np.uint16)
    rows[:, : symbols.shape[1]] = symbols
    return rows.view(np.uint64 if rows.shape[1] == 4 else f"S{2 * rows.shape[1]}")[:, 0]


class _Groups(NamedTuple):
    """Positions in the padded text, sorted by their context and then by their output."""

    positions: NDArray[np.int32]
    bounds: NDArray[np.int64]


class Superset:
    """All the patterns of a text within a cut. `families` has them by their offsets, and lacks the empty ones."""

    def __init__(self, text: bytes | NDArray[Any], cut: Cut = Cut(), vocabulary: Vocabulary = BYTES) -> None:
        tokens = vocabulary.encode(text) if isinstance(text, bytes) else text
        if len(tokens) < 2:
            raise UserError("The text is too short. It needs two symbols at least: one to read and one to predict.")
        if len(vocabulary) > MAX_VOCABULARY or tokens.min() < 0 or tokens.max() >= len(vocabulary):
            raise UserError(f"Counting takes tokens of its vocabulary, which holds {MAX_VOCABULARY:,} at most.")
        self.cut, self.vocabulary, self.positions = cut, vocabulary, len(tokens) - 1
        cut.check(tokens)
        self.alphabet, self.support = len(np.unique(tokens)), cut.least(self.positions)
        self._text = np.pad(tokens.astype(np.uint16), (cut.horizon, 0), constant_values=len(vocabulary))
        outputs = self._text[cut.horizon + 1 :]
        self.frequencies = np.bincount(outputs, minlength=len(vocabulary)) / self.positions
        self.families: dict[Offsets, Family] = {}
        everywhere = np.argsort(outputs, kind="stable").astype(np.int32) + np.int32(cut.horizon)
        counts = np.bincount(outputs).astype(np.int32)
        if len(kept := np.flatnonzero(counts >= self.support)):
            witnesses = everywhere[counts.cumsum()[kept] - 1]
            self._keep((), witnesses, counts[kept], np.full(len(kept), self.positions, np.int32))
            self._extend((), _Groups(everywhere, np.array([0, self.positions])))

    def __len__(self) -> int:
        return sum(len(family.counts) for family in self)

    def __iter__(self) -> Iterator[Family]:
        """The families, lowest order first."""
        return iter(sorted(self.families.values(), key=lambda family: len(family.offsets)))

    def omega(self, family: Family) -> NDArray[np.float64]:
        """The strengths log(n / N), in nats."""
        return np.log(family.counts / self.positions)

    def pmi(self, family: Family) -> NDArray[np.float64]:
        """The pointwise mutual information of each context and its output, in nats."""
        return np.log(family.probabilities / self.frequencies[family.symbols[:, -1]])

    def read(self, offsets: Offsets, positions: NDArray[Any]) -> Symbols:
        """The symbols at `offsets` behind each position, then its output. Before the text stands no real symbol."""
        return self._text[positions[:, None] + (self.cut.horizon - np.array([*offsets, -1]))]

    def events(self, family: Family, row: int) -> list[Event]:
        """A pattern's events, under the names that SN files give them."""
        *context, output = (self.vocabulary.labels[symbol] for symbol in family.symbols[row])
        inputs = [Event(f"The input is {label}.", d) for label, d in zip(context, family.offsets, strict=True)]
        return [*reversed(inputs), Event(f"The output is {output}.")]

    def _keep(self, offsets: Offsets, witnesses: NDArray[Any], counts: NDArray[Any], contexts: NDArray[Any]) -> None:
        positions = witnesses - np.int32(self.cut.horizon)
        self.families[offsets] = Family(offsets, self.read(offsets, positions), counts, contexts, positions)

    def _extend(self, offsets: Offsets, groups: _Groups) -> None:
        """Count every family whose offsets begin with these. A rare context has only rarer extensions."""
        while True:  # the nearest extension is taken last, and by this loop: a long order would overflow the stack
            added = self.cut.next_offsets(offsets)
            tables = np.zeros((2, len(added), len(self.vocabulary) + 1), np.int32)
            room = min(len(groups.positions) // self.support, (len(groups.bounds) - 1) * self.alphabet**2)
            found = np.empty((len(added) * room, len(tally.FIELDS)), np.int32)
            found = found[: tally.extend(self._text, *groups, added[-1], self.support, tables, found)]
            found = found.take(np.argsort(found[:, tally.OFFSET].astype(np.uint16), kind="stable"), axis=0)
            parts = np.split(found, np.searchsorted(found[:, tally.OFFSET], added[1:]))
            longer = {(*offsets, d): part for d, part in zip(added, parts, strict=True) if len(part)}
            for child, part in longer.items():
                self._keep(child, *(part[:, field].copy() for field in (tally.WITNESS, tally.COUNT, tally.CONTEXT)))
            if not (growing := [child for child in longer if self.cut.next_offsets(child)]):
                return
            for child in growing[1:]:
                self._extend(child, self._split(groups, child[-1]))
            offsets, groups = growing[0], self._split(groups, growing[0][-1])

    def _split(self, groups: _Groups, offset: int) -> _Groups:
        """The groups divided by the symbol at `offset`. A stable sort by it alone keeps each new group together."""
        symbols = self._text[groups.positions - np.int32(offset)]
        order = np.argsort(symbols, kind="stable")
        old = np.repeat(np.arange(len(groups.bounds) - 1, dtype=np.int32), np.diff(groups.bounds))
        symbols, old = symbols.take(order), old.take(order)
        starts = np.flatnonzero(np.concatenate([[True], (symbols[1:] != symbols[:-1]) | (old[1:] != old[:-1])]))
        sizes = np.diff(starts, append=len(order))
        kept = (sizes >= self.support) & (symbols[starts] < len(self.vocabulary))
        return _Groups(groups.positions[order][np.repeat(kept, sizes)], np.concatenate([[0], sizes[kept].cumsum()]))
