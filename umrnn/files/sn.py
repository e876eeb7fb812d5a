"""SN files: a Universal Model's events and patterns, one statement a line.

    "The input is 'a'." 0.          events.sn: an event and its resting support
    "The input is 'a'." "h3-" 2.    patterns.sn: a source, a destination and a strength

Events are numbered as they are listed: the inputs, then h1+, h1-, h2+ and so on, then the outputs.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from train_harness.errors import UserError
from train_harness.storage import read_text, replacing
from umrnn.model import SatRNN
from umrnn.um import UniversalModel
from umrnn.vocabulary import Vocabulary

EVENTS, PATTERNS = "events.sn", "patterns.sn"
VERSION = 1
MAX_BYTES = 2**28
MAX_DECIMALS = 15
_NUMBER = r"((?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?)\s*\."
_STATEMENTS = {
    EVENTS: (re.compile(rf'"([^"]+)"\s+{_NUMBER}'), '"h1+" 0.'),
    PATTERNS: (re.compile(rf'"([^"]+)"\s+"([^"]+)"\s+{_NUMBER}'), '"h1+" "h2-" 3.'),
}
_INPUT = re.compile(r"The input is (?:'(.+)'|0x((?:[0-9A-Fa-f]{2})+))\.")
_HIDDEN = re.compile(r"h[1-9]\d*[+-]")


class Patterns(NamedTuple):
    """Patterns between numbered events."""

    sources: NDArray[np.int64]
    destinations: NDArray[np.int64]
    strengths: NDArray[Any]


@dataclass(frozen=True)
class Format:
    """How an analysis writes SN files: rounded to `decimals` places (None for exact), with or without recurrence."""

    decimals: int | None = 0
    recurrent: bool = True

    def __post_init__(self) -> None:
        if self.decimals is not None and not 0 <= self.decimals <= MAX_DECIMALS:
            raise UserError(f"sn.decimals={self.decimals}: must be from 0 to {MAX_DECIMALS}, or null for no rounding.")

    def applied(self, rnn: SatRNN) -> UniversalModel:
        """The RNN's UM as files of this format hold it."""
        um = rounded(rnn, self.decimals)
        if not self.recurrent:
            um.recurrent.data.zero_()
        return um


def event_names(vocabulary: Vocabulary, hidden: int) -> list[str]:
    """Every event's name, in order."""
    neurons = [f"h{j}{sign}" for j in range(1, hidden + 1) for sign in "+-"]
    inputs, outputs = ([f"The {side} is {label}." for label in vocabulary.labels] for side in ("input", "output"))
    return inputs + neurons + outputs


def supports(um: UniversalModel) -> NDArray[Any]:
    """Every event's resting support, in order."""
    parts = torch.zeros_like(um.output_support), um.hidden_support.T.flatten(), um.output_support
    return torch.cat(parts).numpy(force=True)


def patterns(um: UniversalModel, recurrent: bool = True) -> Patterns:
    """The patterns whose strength is not zero. A recurrent one is listed once, from hk+; its mirror is implied."""
    symbols, hidden = len(um.vocabulary), um.hidden
    sign, j, b = np.nonzero(inputs := um.input.numpy(force=True))
    found = [(b, symbols + 2 * j + sign, inputs[sign, j, b])]
    if recurrent:
        sign, j, k = np.nonzero(between := um.recurrent.numpy(force=True))
        found.append((symbols + 2 * k, symbols + 2 * j + sign, between[sign, j, k]))
    sign, b, j = np.nonzero(outputs := um.output.numpy(force=True))
    found.append((symbols + 2 * j + sign, symbols + 2 * hidden + b, outputs[sign, b, j]))
    sources, destinations, strengths = map(np.concatenate, zip(*found, strict=True))
    order = np.lexsort((destinations, sources))
    return Patterns(sources[order], destinations[order], strengths[order])


@torch.no_grad()
def rounded(rnn: SatRNN, decimals: int | None = 0) -> UniversalModel:
    """The RNN's UM with each strength and support rounded half up to `decimals` places, or left exact for None."""
    if decimals is None:
        return UniversalModel.from_rnn(rnn)

    def half_up(values: Tensor) -> Tensor:
        return values.sign() * (values.abs() * 10**decimals + 0.5).floor() / 10**decimals

    # The outputs' supports make up for the patterns that lead to them, so they are derived from the rounded patterns.
    wx, wh, bh, wy = (half_up(2 * weights.double()) / 2 for weights in (rnn.wx, rnn.wh, rnn.bh, rnn.wy))
    um = UniversalModel.from_rnn(SatRNN.of(wx, wh, bh, wy, rnn.by, rnn.vocabulary))
    um.output_support.copy_(half_up(um.output_support))
    return um


def write(um: UniversalModel, folder: str | Path, recurrent: bool = True) -> None:
    """Write `events.sn` and `patterns.sn`, with the UM's numbers as they are."""
    mirrors = "A pattern from hk+ to hj± implies its mirror, from hk- to hj∓."
    comment = mirrors if recurrent else "Recurrent patterns are left out."
    write_statements(event_names(um.vocabulary, um.hidden), supports(um), patterns(um, recurrent), folder, comment)


def write_statements(
    names: Sequence[str], resting: NDArray[Any], listed: Patterns, folder: str | Path, comment: str
) -> None:
    """Write the two files for any events, their resting supports, and patterns between them."""
    if (listed.strengths < 0).any() or (resting < 0).any():
        raise ValueError("A strength or support is negative: call the model's cancel() after training it.")
    events = (f'"{name}" {_number(support)}.' for name, support in zip(names, resting, strict=True))
    triples = (f'"{names[a]}" "{names[b]}" {_number(strength)}.' for a, b, strength in zip(*listed, strict=True))
    for name, heading, lines in (
        (EVENTS, "Each event, and its resting support.", events),
        (PATTERNS, f"Source, destination, strength. {comment}", triples),
    ):
        with replacing(Path(folder, name)) as file:
            file.write(f"# SN version {VERSION}\n# {heading}\n".encode())
            file.writelines(f"{line}\n".encode() for line in lines)


def read(folder: str | Path) -> UniversalModel:
    """The UM, in float64, that a folder's `events.sn` and `patterns.sn` describe."""
    declared = {}
    for where, (name,), support in statements(Path(folder), EVENTS):
        if name in declared:
            raise UserError(f'{where}: "{name}" is declared twice.')
        declared[name] = where, support
    inputs = [match for name in declared if (match := _INPUT.fullmatch(name))]
    hidden = -(-sum(bool(_HIDDEN.fullmatch(name)) for name in declared) // 2)
    if not (inputs and hidden):
        raise UserError(f"{Path(folder, EVENTS)}: declares no {'hidden' if inputs else 'input'} events.")
    vocabulary = Vocabulary(tuple(match[1].encode() if match[1] else bytes.fromhex(match[2]) for match in inputs))
    um = UniversalModel(hidden, vocabulary).double()
    numbers = {name: number for number, name in enumerate(event_names(vocabulary, hidden))}
    for name, (where, _) in declared.items():
        if name not in numbers:
            raise UserError(f'{where}: "{name}" is not an event of a model with these inputs and {hidden} neurons.')
    if missing := [name for name in numbers if name not in declared]:
        raise UserError(f'{Path(folder, EVENTS)}: "{missing[0]}" is missing.')
    resting = torch.tensor([declared[name][1] for name in numbers], dtype=torch.float64)[len(vocabulary) :]
    um.hidden_support.data.copy_(resting[: 2 * hidden].view(hidden, 2).T)
    um.output_support.data.copy_(resting[2 * hidden :])
    _read_patterns(um, numbers, Path(folder))
    return um


def _read_patterns(um: UniversalModel, numbers: dict[str, int], folder: Path) -> None:
    inputs, between, outputs = (strengths.detach().numpy() for strengths in (um.input, um.recurrent, um.output))
    first_hidden, first_output = len(um.vocabulary), len(um.vocabulary) + 2 * um.hidden
    for where, names, strength in statements(folder, PATTERNS):
        for name in names:
            if name not in numbers:
                raise UserError(f'{where}: "{name}" is not declared in {EVENTS}.')
        source, destination = (numbers[name] for name in names)
        (k, source_sign), (j, sign) = divmod(source - first_hidden, 2), divmod(destination - first_hidden, 2)
        if source < first_hidden <= destination < first_output:
            table, index = inputs, (sign, j, source)
        elif first_hidden <= min(source, destination) and max(source, destination) < first_output:
            table, index = between, (sign ^ source_sign, j, k)
        elif first_hidden <= source < first_output <= destination:
            table, index = outputs, (source_sign, destination - first_output, k)
        else:
            raise UserError(
                f"{where}: a pattern leads from an input to a neuron, or from a neuron to a neuron or output."
            )
        if table[index] not in (0, strength):
            raise UserError(f"{where}: this pattern, or its mirror, already has strength {_number(table[index])}.")
        table[index] = strength


def statements(folder: Path, name: str) -> Iterator[tuple[str, list[str], float]]:
    """Where each statement stands, its events, and its number."""
    path, (statement, example) = folder / name, _STATEMENTS[name]
    for number, line in enumerate(map(str.strip, read_text(path, MAX_BYTES).splitlines()), 1):
        where = f"{path}, line {number}"
        if (version := re.fullmatch(r"# SN version (\d{1,9})", line)) and int(version[1]) > VERSION:
            raise UserError(f"{where}: SN version {version[1]} is newer than {VERSION}. Upgrade tensor-computer.")
        if line and not line.startswith("#"):
            if not (match := statement.fullmatch(line)) or float(match.groups()[-1]) == np.inf:
                raise UserError(f"{where}: expected a statement such as {example} with a number from 0 up.")
            yield where, list(match.groups()[:-1]), float(match.groups()[-1])


def _number(value: Any) -> str:
    """The fewest digits that read back as `value`."""
    return np.format_float_positional(value + 0, trim="-")
