"""Model files: ours, the original raw layout, SN files, and users' own weights."""

import argparse
import io
import math
import pickle
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import torch

from train_harness import checkpoints
from train_harness.errors import UserError
from train_harness.storage import read_bytes
from umrnn.adoption import Nonlinearity, Vocab, adopt, check_finite
from umrnn.files import sn
from umrnn.files.sn_reader import read_named
from umrnn.model import Network, Readable, SatRNN
from umrnn.readings import Reading, choose, gather
from umrnn.spaces import files as reduced
from umrnn.spaces.model import SpaceModel
from umrnn.stacked import StackedRNN
from umrnn.vocabulary import BYTES, Vocabulary

MODEL_FILE = "model.pt"
PART, STACK_PART = "sat_rnn", "stacked_rnn"
MAX_BYTES = 2**29
Layout = Literal["auto", "sat", "older"]
LAYOUTS = {"sat": ("wx", "wh", "bh", "wy", "by"), "older": ("wx", "bh", "wh", "wy", "by")}
SAT_BYTES = 329_216
ZIP_MAGIC, PICKLE_MAGIC = b"PK\x03\x04", (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")
SAFETENSORS_HEADER = slice(8, 10)
HDF5_MAGIC = b"\x89HDF"
KERAS = "is in one of Keras's own formats. Save its weights with np.savez(FILE, *model.get_weights())."
RELU_CHOICE = "model.nonlinearity=relu"
PLAIN_DATA: list[Any] = [  # settings and NumPy's numbers, which checkpoints keep beside the weights
    argparse.Namespace,
    np.dtype,
    *((np.float64().__reduce__()[0], f"numpy.{core}.multiarray.scalar") for core in ("core", "_core")),
    *(type(np.dtype(name)) for name in ("float32", "float64", "int32", "int64")),
]


class Loaded(NamedTuple):
    """A model, and what its user should know about how its file was read."""

    model: Network
    notes: list[str]


def save(model: Network, path: str | Path) -> None:
    """Write a model with its vocabulary, and a sat-RNN with its history, in a versioned file."""
    part = {"weights": model.state_dict(), **_stored(model.vocabulary)}
    if isinstance(model, SpaceModel):
        reduced.save(model, path)
    elif isinstance(model, SatRNN):
        checkpoints.save(path, {PART: part | {"history": model.history}})
    else:
        shape = {"cells": [layer.cell.name for layer in model.layers], "units": [layer.units for layer in model.layers]}
        checkpoints.save(path, {STACK_PART: part | shape | {"outputs": _stored(model.outputs)}})


def _stored(vocabulary: Vocabulary) -> dict[str, Any]:
    return {"symbols": [list(symbol) for symbol in vocabulary.symbols], "is_text": vocabulary.is_text}


def load(
    path: str | Path,
    layout: Layout = "auto",
    vocab: Vocab = None,
    labels: Vocab = None,
    nonlinearity: Nonlinearity = "auto",
    text: Readable | None = None,
) -> Loaded:
    """The model in a file, or in a run's folder. What kind of file it is, is told from its contents.

    Where the file allows several readings, such as tanh and ReLU, the one that clearly predicts `text` best is taken.
    Without a text, tanh is assumed.
    """
    found = readings(path, layout, vocab, labels, nonlinearity)
    if text is not None:
        found = gather(found, lambda reading: [reading._replace(data=reading.model.read(text))])
    elif nonlinearity == "auto" and (usual := [r for r in found if RELU_CHOICE not in r.choices]) != found:
        note = 'tanh is assumed: a file cannot show its nonlinearity. Pass text= to test that, or nonlinearity="relu".'
        found = [reading._replace(notes=(note, *reading.notes)) for reading in usual]
    chosen = choose(found, str(path))
    return Loaded(chosen.model, list(chosen.notes))


def readings(
    path: str | Path,
    layout: Layout = "auto",
    vocab: Vocab = None,
    labels: Vocab = None,
    nonlinearity: Nonlinearity = "auto",
) -> list[Reading]:
    """Every model that a file may hold."""
    path = Path(path)
    if path.is_dir():
        path /= sn.PATTERNS if (path / sn.PATTERNS).exists() and not (path / MODEL_FILE).exists() else MODEL_FILE
    if path.suffix.lower() == ".sn":
        found = [Reading(read_named(path).to_rnn(), ("Read from SN files, whose strengths may have been rounded.",))]
    else:
        contents = read_bytes(path, MAX_BYTES)
        stored = _unpacked(contents, path)
        if stored is None:
            found = [
                Reading(_from_raw(contents, order, path), (_raw_note(order),), (f"model.layout={order}",), n)
                for n, order in enumerate(LAYOUTS if layout == "auto" else [layout])
            ]
        elif isinstance(stored, Mapping) and stored.get("format") == checkpoints.FORMAT:
            found = [Reading(_from_ours(path))]
        else:
            return adopt(stored, vocab, str(path), labels, nonlinearity)
    for setting, value in (("vocab", vocab), ("labels", labels), ("nonlinearity", nonlinearity)):
        if value not in (None, "auto", found[0].model.layers[0].cell.name):
            raise UserError(f"model.{setting}: {path} needs none, since its format settles that.")
    check_finite(found[0].model.state_dict(), str(path))
    return found


def _arrays(file: io.BytesIO) -> dict[str, Any]:
    """An `.npz` file's arrays, but for those of Python objects, which hold no weights and could run code."""
    archive, arrays = np.load(file, allow_pickle=False), {}
    for name in archive.files:
        try:
            arrays[name] = archive[name]
        except ValueError as error:
            if "allow_pickle" not in str(error):
                raise
    if archive.files and not arrays:
        raise pickle.UnpicklingError
    return arrays


def _unpacked(contents: bytes, path: Path) -> Any:
    """What an archive, a pickle or a safetensors file holds. None for a file that is none of these."""
    file = io.BytesIO(contents)
    try:
        if contents.startswith(ZIP_MAGIC):
            members = zipfile.ZipFile(file).infolist()
            if sum(member.file_size for member in members) > MAX_BYTES:
                raise UserError(f"{path}: unpacks to more than the limit of {MAX_BYTES:,} bytes.")
            file.seek(0)
            if all(member.filename.endswith(".npy") for member in members):
                return _arrays(file)
            if any(member.filename.endswith(".h5") for member in members):
                raise UserError(f"{path}: {KERAS}")
        elif contents.startswith(HDF5_MAGIC):
            raise UserError(f"{path}: {KERAS}")
        elif len(contents) == SAT_BYTES and path.suffix.lower() == ".bin":  # whose first weight may look like a magic
            return None
        elif contents[SAFETENSORS_HEADER] == b'{"':
            import safetensors.torch

            return safetensors.torch.load(contents)
        elif not contents.startswith(PICKLE_MAGIC):
            return None
        allowed = torch.serialization.get_safe_globals()  # the caller's own, which leaving the context would withdraw
        with torch.serialization.safe_globals([each for each in PLAIN_DATA if each not in allowed]):
            return {} if (stored := torch.load(file, map_location="cpu", weights_only=True)) is None else stored
    except pickle.UnpicklingError:
        raise UserError(
            f"{path}: holds Python objects, and loading them could run code. "
            "Save the weights alone: torch.save(model.state_dict(), FILE)."
        ) from None
    except UserError:
        raise
    except Exception as error:  # noqa: BLE001  (each library has errors of its own)
        cause = str(error).partition("\n")[0].partition(". ")[0].rstrip(".") or type(error).__name__
        raise UserError(f"{path}: cut short, damaged, or not a file of weights: {cause}.") from None


def _from_raw(contents: bytes, layout: str, path: Path) -> SatRNN:
    """Little-endian float32, row by row, with no header: H² + 513 H + 256 numbers."""
    symbols = len(BYTES)
    linear = 2 * symbols + 1
    hidden = (math.isqrt(linear**2 + len(contents) - 4 * symbols) - linear) // 2
    shapes = {
        "wx": (hidden, symbols),
        "wh": (hidden, hidden),
        "bh": (hidden,),
        "wy": (symbols, hidden),
        "by": (symbols,),
    }
    sizes = {name: math.prod(shapes[name]) for name in LAYOUTS[layout]}
    if hidden < 1 or 4 * sum(sizes.values()) != len(contents):
        raise UserError(
            f"{path}: too short, too long or not a model. It has {len(contents):,} bytes where a raw sat-RNN has "
            f"{SAT_BYTES:,}, and it is not a PyTorch, safetensors or .npz file."
        )
    pieces = torch.from_numpy(np.frombuffer(contents, "<f4").astype(np.float32)).split(list(sizes.values()))
    return SatRNN.of(vocabulary=BYTES, **{n: piece.view(shapes[n]) for n, piece in zip(sizes, pieces, strict=True)})


def _raw_note(layout: str) -> str:
    return f"Read as a raw sat-RNN, in the order {', '.join(LAYOUTS[layout])}. tanh is assumed."


def _from_ours(path: Path) -> Network:
    def vocabulary(stored: Mapping[str, Any]) -> Vocabulary:
        return Vocabulary(tuple(map(bytes, stored["symbols"])), stored.get("is_text", True))

    parts = checkpoints.load(path)
    if part := parts.get(PART):
        model = SatRNN.of(**part["weights"], vocabulary=vocabulary(part))
        model.history = part.get("history", {})
        return model
    if part := parts.get(STACK_PART):
        with torch.random.fork_rng(devices=[]):
            stack = StackedRNN(part["cells"], part["units"], vocabulary(part), vocabulary(part["outputs"]))
        stack.load_state_dict(part["weights"], assign=True)
        return stack
    if reduced.PART in parts:
        return reduced.load(path)
    raise UserError(f"{path}: holds a state for resuming, not an RNN. Name a run's {MODEL_FILE}.")
