"""Model files: ours, the original raw layout, SN files, and users' own weights."""

import io
import math
import pickle
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import torch

from train_harness import checkpoints
from train_harness.errors import UserError
from train_harness.storage import read_bytes
from umrnn.adoption import adopt, check_finite
from umrnn.files import sn
from umrnn.model import SatRNN
from umrnn.vocabulary import BYTES, Vocabulary

MODEL_FILE = "model.pt"
PART = "sat_rnn"
MAX_BYTES = 2**29
Layout = Literal["sat", "older"]
LAYOUTS = {"sat": ("wx", "wh", "bh", "wy", "by"), "older": ("wx", "bh", "wh", "wy", "by")}
SAT_BYTES = 329_216
ZIP_MAGIC, PICKLE_MAGIC = b"PK\x03\x04", (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")
SAFETENSORS_HEADER = slice(8, 10)


class Loaded(NamedTuple):
    """A model, and what its user should know about how its file was read."""

    model: SatRNN
    notes: list[str]


def save(model: SatRNN, path: str | Path) -> None:
    """Write a model with its vocabulary and its history, in a versioned file."""
    symbols = [list(symbol) for symbol in model.vocabulary.symbols]
    checkpoints.save(path, {PART: {"weights": model.state_dict(), "symbols": symbols, "history": model.history}})


def load(path: str | Path, layout: Layout = "sat", vocab: str | Path | Sequence[str | int] | None = None) -> Loaded:
    """The model in a file, or in a run's folder. What kind of file it is, is told from its contents."""
    path = Path(path)
    if path.is_dir():
        path /= sn.PATTERNS if (path / sn.PATTERNS).exists() and not (path / MODEL_FILE).exists() else MODEL_FILE
    if path.suffix.lower() == ".sn":
        loaded = Loaded(sn.read(path.parent).to_rnn(), ["Read from SN files, whose strengths may have been rounded."])
    else:
        contents = read_bytes(path, MAX_BYTES)
        stored = _unpacked(contents, path)
        if stored is None:
            loaded = Loaded(_from_raw(contents, layout, path), [_raw_note(layout)])
        elif isinstance(stored, Mapping) and stored.get("format") == checkpoints.FORMAT:
            loaded = Loaded(_from_ours(path), [])
        else:
            return Loaded(*adopt(stored, vocab, str(path)))
    if vocab is not None:
        raise UserError(f"model.vocab: {path} needs none, since its format says what its inputs are.")
    check_finite(loaded.model.state_dict(), str(path))
    return loaded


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
                return dict(np.load(file, allow_pickle=False))
        elif len(contents) == SAT_BYTES and path.suffix.lower() == ".bin":  # whose first weight may look like a magic
            return None
        elif contents[SAFETENSORS_HEADER] == b'{"':
            import safetensors.torch

            return safetensors.torch.load(contents)
        elif not contents.startswith(PICKLE_MAGIC):
            return None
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


def _from_raw(contents: bytes, layout: Layout, path: Path) -> SatRNN:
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


def _raw_note(layout: Layout) -> str:
    other = next(name for name in LAYOUTS if name != layout)
    return (
        f"tanh is assumed, and so is the order {', '.join(LAYOUTS[layout])}: a raw file shows neither. "
        f"The other known order is model.layout={other}."
    )


def _from_ours(path: Path) -> SatRNN:
    part = checkpoints.load(path).get(PART)
    if part is None:
        raise UserError(
            f"{path}: holds a reduced model or a state for resuming, not an RNN. Name a run's {MODEL_FILE}."
        )
    model = SatRNN.of(**part["weights"], vocabulary=Vocabulary(tuple(map(bytes, part["symbols"]))))
    model.history = part.get("history", {})
    return model
