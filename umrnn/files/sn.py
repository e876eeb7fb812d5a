"""SN files: a Universal Model's events and patterns, one statement a line.

    "The input is 'a'." 0.          events.sn: an event and its resting support
    "The input is 'a'." "h3-" 2.    patterns.sn: a source, a destination and a strength
    "r3+" & "h7+" "n3-" 2.          a pattern with two sources, of which the first is a gate

Version 1 holds one tanh layer that predicts its own inputs, and version 2 any other model.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from train_harness.errors import UserError
from train_harness.storage import write_atomically
from umrnn.files.sn_reader import EVENTS, PATTERNS, SUPPORT_OF, read_files
from umrnn.layered_um import LayeredUM
from umrnn.listing import NO_GATE, Listing, event_names, listing
from umrnn.model import Network, Readable
from umrnn.um import UniversalModel

__all__ = [
    "EVENTS",
    "PATTERNS",
    "Format",
    "Listing",
    "event_names",
    "listing",
    "read",
    "save",
    "statements",
    "texts",
    "write",
]

MAX_DECIMALS = 15
TRIED_DECIMALS = range(3, 7)  # with fewer, a short text could pass where the rest of the training text would not
TOLERANCE = 0.01  # bits, in any one prediction


@dataclass(frozen=True)
class Format:
    """How an analysis writes SN files: to `decimals` places (None for exact), with or without recurrence."""

    decimals: int | Literal["auto"] | None = "auto"
    recurrent: bool = True

    def __post_init__(self) -> None:
        if self.decimals not in ("auto", None, *range(MAX_DECIMALS + 1)):
            raise UserError(f"sn.decimals={self.decimals}: must be from 0 to {MAX_DECIMALS}, auto, or null for all.")

    def places(self, model: Network, text: Readable | None) -> int | None:
        """The decimals to write. `auto` takes the fewest that leave each prediction in `text` as it was."""
        if self.decimals != "auto":
            return self.decimals
        if text is None:
            return None
        exact, bits = LayeredUM.from_rnn(model), model.surprisal(text)
        for decimals in TRIED_DECIMALS:
            moved = exact.rounded(decimals).to_rnn().to(model.wy).surprisal(text) - bits
            if moved[~bits.isnan()].abs().max() <= TOLERANCE:
                return decimals
        return None

    def applied(self, model: Network, text: Readable | None = None) -> LayeredUM:
        """The model's UM as files of this format hold it."""
        um, decimals = LayeredUM.from_rnn(model), self.places(model, text)
        um = um if decimals is None else um.rounded(decimals)
        return um if self.recurrent else um.without_recurrence()


def texts(model: UniversalModel | LayeredUM, recurrent: bool = True) -> dict[str, str]:
    """What each of the two files holds, with the UM's numbers as they are."""
    um = LayeredUM.of(model)
    mirrors = "A pattern from hk+ to hj± implies its mirror, from hk- to hj∓."
    if not um.is_one_tanh_layer:
        mirrors = "A pattern between hidden events implies its mirror, with the same gate and the opposite events."
    comment = mirrors if recurrent else f"Recurrent patterns are left out. {mirrors}"
    return statements(listing(um if recurrent else um.without_recurrence()), comment, 1 if um.is_one_tanh_layer else 2)


def statements(listed: Listing, comment: str, version: int = 1) -> dict[str, str]:
    """The two files for any events and patterns."""
    if (listed.strengths < 0).any() or (listed.supports < 0).any():
        raise ValueError("A strength or support is negative: call the model's cancel() after training it.")
    names = listed.names

    def patterns() -> Iterator[str]:
        ends = (numbers.tolist() for numbers in (listed.sources, listed.gates, listed.destinations))
        for source, gate, destination, strength in zip(*ends, _numbers(listed.strengths), strict=True):
            if gate == NO_GATE:
                yield f'"{names[source]}" "{names[destination]}" {strength}.'
            else:
                carried = SUPPORT_OF if source == destination and _is_memory(names[source]) else ""
                yield f'"{names[gate]}" & "{carried}{names[source]}" "{names[destination]}" {strength}.'

    events = (f'"{name}" {support}.' for name, support in zip(names, _numbers(listed.supports), strict=True))
    return {
        name: "\n".join([f"# SN version {version}", f"# {heading}", *lines, ""])
        for name, heading, lines in (
            (EVENTS, "Each event, and its resting support.", events),
            (PATTERNS, f"Source, destination, strength. {comment}", patterns()),
        )
    }


def _is_memory(event: str) -> bool:
    return event.rpartition(".")[2].startswith("c")


def _numbers(values: NDArray[Any]) -> list[str]:
    """The fewest digits that read back as each value."""
    distinct, places = np.unique(values, return_inverse=True)
    written = [np.format_float_positional(value + 0, trim="-") for value in distinct]
    return [written[place] for place in places.tolist()]


def write(um: UniversalModel | LayeredUM, folder: str | Path, recurrent: bool = True) -> None:
    """Write `events.sn` and `patterns.sn`."""
    save(texts(um, recurrent), folder)


def save(files: dict[str, str], folder: str | Path) -> None:
    """Write what `texts` or `statements` gave."""
    for name, text in files.items():
        write_atomically(Path(folder, name), text)


def read(folder: str | Path) -> UniversalModel | LayeredUM:
    """The UM, in float64, that a folder's `events.sn` and `patterns.sn` describe."""
    return read_files(Path(folder, EVENTS), Path(folder, PATTERNS))
