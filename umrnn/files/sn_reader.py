"""Reading SN files back into a Universal Model. `umrnn/files/sn.py` describes them."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import torch
from numpy.typing import NDArray

from train_harness.errors import UserError
from train_harness.storage import read_text
from umrnn.cells import GRU, LSTM, TANH
from umrnn.layered_um import INPUT, PLUS, LayeredUM
from umrnn.listing import listing
from umrnn.stacked import StackedRNN
from umrnn.um import UniversalModel
from umrnn.vocabulary import Vocabulary

EVENTS, PATTERNS = "events.sn", "patterns.sn"
VERSION = 2
MAX_BYTES = 2**28
SUPPORT_OF = "The support of "
OUTPUT = "output"
_NUMBER = r"((?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?)\s*\."
_STATEMENTS = {
    EVENTS: (re.compile(rf'"([^"]+)"\s+{_NUMBER}'), '"h1+" 0.'),
    PATTERNS: (re.compile(rf'(?:"([^"]+)"\s*&\s*)?"([^"]+)"\s+"([^"]+)"\s+{_NUMBER}'), '"h1+" "h2-" 3.'),
}
_SYMBOL = re.compile(r"The (input|output) is (?:'(.+)'|0x((?:[0-9A-Fa-f]{2})+))\.")
_HIDDEN = re.compile(r"((?:L[1-9]\d?\.)?)([a-z])[1-9]\d*[+-]")


class _Event(NamedTuple):
    space: str
    number: int
    sign: int


def read_named(path: Path) -> UniversalModel | LayeredUM:
    """The UM of this file of patterns and the `events.sn` beside it, or of these events and the `patterns.sn`."""
    lines = (line.strip() for line in read_text(path, MAX_BYTES).splitlines())
    first = next((line for line in lines if line and not line.startswith("#")), "")
    if _STATEMENTS[EVENTS][0].fullmatch(first) and path.name != PATTERNS:
        return read_files(path, path.with_name(PATTERNS))
    return read_files(path.with_name(EVENTS), path)


def read_files(events: Path, patterns: Path) -> UniversalModel | LayeredUM:
    """The UM, in float64, of these two files."""
    declared: dict[str, tuple[str, float]] = {}
    for where, (name,), support in statements(events, EVENTS):
        if name in declared:
            raise UserError(f'{where}: "{name}" is declared twice.')
        declared[name] = where, support
    um = _blank(list(declared), events)
    places = [_Event(INPUT, n, PLUS) for n in range(len(um.vocabulary))]
    places += [_Event(s.name, j, sign) for s in um.spaces for j in range(s.resting.shape[1]) for sign in range(2)]
    places += [_Event(OUTPUT, n, PLUS) for n in range(len(um.outputs))]
    known = dict(zip(listing(um).names, places, strict=True))
    for name, (where, _) in declared.items():
        if name not in known:
            raise UserError(f'{where}: "{name}" is not an event of a model with these inputs and neurons.')
    if missing := [name for name in known if name not in declared]:
        raise UserError(f'{events}: "{missing[0]}" is missing.')
    resting = {space.name: space.resting.numpy() for space in um.spaces} | {OUTPUT: um.output_support[None].numpy()}
    wired = {link.destination for link in um.links if link.role == "fixed"}
    for name, (where, support) in declared.items():
        space, number, sign = known[name]
        if space in wired and support:
            raise UserError(f'{where}: "{name}" is part of its cell\'s wiring, and has no resting support.')
        if space != INPUT:
            resting[space][sign, number] = support
    _read_patterns(um, known, patterns)
    if not um.is_one_tanh_layer:
        return um
    plain = UniversalModel(um.output.shape[2], um.vocabulary).double()
    strengths = {"input": um.links[0].strengths, "recurrent": um.links[1].strengths, "output": um.output}
    plain.load_state_dict(strengths | {"hidden_support": um.spaces[0].resting, "output_support": um.output_support})
    return plain


def _blank(names: list[str], path: Path) -> LayeredUM:
    """The UM that these events suggest, with only its cells' own wiring."""
    symbols: dict[str, list[bytes]] = {INPUT: [], OUTPUT: []}
    letters: dict[str, list[str]] = {}  # by layer
    for name in names:
        if match := _SYMBOL.fullmatch(name):
            symbols[match[1]].append(match[2].encode() if match[2] else bytes.fromhex(match[3]))
        elif match := _HIDDEN.fullmatch(name):
            letters.setdefault(match[1], []).append(match[2])
    layers = [letters[prefix] for prefix in sorted(letters, key=lambda prefix: (len(prefix), prefix))]
    if absent := [side for side, found in (*symbols.items(), ("hidden", layers)) if not found]:
        raise UserError(f"{path}: declares no {absent[0]} events.")
    if set(symbols[OUTPUT]) == set(symbols[INPUT]):
        symbols[OUTPUT] = symbols[INPUT]
    cells = [(LSTM if "c" in layer else GRU if "z" in layer else TANH).name for layer in layers]
    with torch.random.fork_rng(devices=[]):
        model = StackedRNN(
            cells, [-(-layer.count("h") // 2) for layer in layers], *(Vocabulary(tuple(s)) for s in symbols.values())
        )
    for weights in model.double().parameters():
        weights.data.zero_()
    return LayeredUM.from_rnn(model)


def _read_patterns(um: LayeredUM, known: dict[str, _Event], path: Path) -> None:
    links = {(link.gate, link.source, link.destination, link.carries_support): link for link in um.links}
    tables: dict[Any, NDArray[Any]] = {
        key: (torch.zeros_like(link.strengths) if link.role == "fixed" else link.strengths).numpy()
        for key, link in links.items()
    }
    tables[None, um.spaces[-1].name, OUTPUT, False] = um.output.numpy()
    for where, (gate_name, source_name, destination_name), strength in statements(path, PATTERNS):
        try:
            gate = known[gate_name] if gate_name else None
            source, destination = known[source_name.removeprefix(SUPPORT_OF)], known[destination_name]
        except KeyError as error:
            raise UserError(f'{where}: "{error.args[0]}" is not declared in {EVENTS}.') from None
        key = gate and (gate.space, gate.sign), source.space, destination.space, source_name.startswith(SUPPORT_OF)
        within_unit = key in links and links[key].role in ("bias", "fixed")
        if (
            key not in tables
            or (gate and gate.number != destination.number)
            or (within_unit and source.number != destination.number)
        ):
            raise UserError(
                f"{where}: the model has no place for this. A pattern leads from an input to a neuron, or from a "
                "neuron to its own layer, the next, or an output, and takes the gates that its cell has."
            )
        index = source.sign ^ destination.sign, destination.number, source.number
        if tables[key][index] not in (0, strength):
            raise UserError(f"{where}: this pattern, or its mirror, already has strength {tables[key][index]:g}.")
        tables[key][index] = strength
    for key, link in links.items():
        if link.role == "fixed" and (tables[key] != link.strengths.numpy()).any():
            raise UserError(
                f"{path}: a pattern from {link.source} to {link.destination} is missing or changed. "
                "Those are the cell's own wiring, and must stay as they were written."
            )


def statements(path: Path, kind: str) -> Iterator[tuple[str, tuple[str, ...], float]]:
    """Where each statement stands, its events, and its number."""
    statement, example = _STATEMENTS[kind]
    for number, line in enumerate(map(str.strip, read_text(path, MAX_BYTES).splitlines()), 1):
        where = f"{path}, line {number}"
        if (version := re.fullmatch(r"# SN version (\d{1,9})", line)) and int(version[1]) > VERSION:
            raise UserError(f"{where}: SN version {version[1]} is newer than {VERSION}. Upgrade tensor-computer.")
        if line and not line.startswith("#"):
            if not (match := statement.fullmatch(line)) or float(match.groups()[-1]) == math.inf:
                raise UserError(f"{where}: expected a statement such as {example} with a number from 0 up.")
            yield where, match.groups()[:-1], float(match.groups()[-1])
