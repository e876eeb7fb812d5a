"""Versioned files of tensors, arrays and plain values, written atomically and loaded without running code.

They are in torch's format, but a run that has no use for torch writes and reads them without importing it.
"""

import codecs
import io
import pickle
import sys
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from train_harness.errors import UserError
from train_harness.storage import read_bytes, write_atomically

FORMAT = "tensor-computer checkpoint"
VERSION = 2
SIZE_LIMIT = 1 << 30
ARRAY = "__npy__"  # marks a NumPy array, which `weights_only` admits only as bytes; version 1 has them in a tensor
PICKLE_FILE, VERSION_FILE = "archive/data.pkl", "archive/version"  # all that there is without tensors
SPELLINGS_OF_BYTES = {("_codecs", "encode"): codecs.encode, ("__builtin__", "bytes"): bytes}


def snapshot(state: Any) -> Any:
    """A copy on the CPU that later training cannot change. It refuses what `load` could not read back."""
    if (torch := sys.modules.get("torch")) and isinstance(state, torch.Tensor):
        return state.detach().to("cpu", copy=True)
    match state:
        case np.ndarray():
            file = io.BytesIO()
            np.save(file, state, allow_pickle=False)
            return {ARRAY: file.getvalue()}
        case np.generic():
            return state.item()
        case Mapping():
            return {snapshot(key): snapshot(value) for key, value in state.items()}
        case list():
            return [snapshot(value) for value in state]
        case tuple():
            return tuple(snapshot(value) for value in state)
    if state is None or type(state) in (bool, int, float, str, bytes):
        return state
    raise TypeError(f"A checkpoint holds tensors, arrays and plain values, not a {type(state).__name__}.")


def revive(stored: Any) -> Any:
    """The state of which `stored` is a snapshot. Tensors stay on the CPU, and named tuples come back plain."""
    match stored:
        case dict() if ARRAY in stored:
            contents = stored[ARRAY]
            return np.load(
                io.BytesIO(contents if isinstance(contents, bytes) else contents.numpy()), allow_pickle=False
            )
        case dict():
            return {key: revive(value) for key, value in stored.items()}
        case list() | tuple():
            return type(stored)(revive(value) for value in stored)
    return stored


def save(path: str | Path, parts: Mapping[str, Any]) -> None:
    """Write named parts. If that fails, the file is left as it was."""
    contents = io.BytesIO()  # torch would hide a full disk behind an error of its own
    stored = {"format": FORMAT, "version": VERSION, "parts": snapshot(parts)}
    if torch := sys.modules.get("torch"):
        torch.save(stored, contents)
    else:  # there can be no tensors
        with zipfile.ZipFile(contents, "w") as archive:
            archive.writestr(PICKLE_FILE, pickle.dumps(stored, protocol=2))
            archive.writestr(VERSION_FILE, "3\n")
    write_atomically(path, contents.getvalue())


class _PlainUnpickler(pickle.Unpickler):
    """Admits plain values alone."""

    def find_class(self, module: str, name: str) -> Any:
        return SPELLINGS_OF_BYTES[module, name]


def _unpacked(file: io.BytesIO) -> Any:
    archive = zipfile.ZipFile(file)
    # Torch ignores an archive's checksums, and would take damaged weights for sound ones.
    if sum(member.file_size for member in archive.infolist()) > SIZE_LIMIT or archive.testzip():
        raise zipfile.BadZipFile
    if archive.namelist() == [PICKLE_FILE, VERSION_FILE]:
        return _PlainUnpickler(archive.open(PICKLE_FILE)).load()
    import torch

    file.seek(0)
    with torch.serialization.safe_globals([bytes]):  # how pickle spells empty bytes, such as an empty row's
        return torch.load(file, map_location="cpu", weights_only=True)


def load(path: str | Path) -> dict[str, Any]:
    """The named parts that `save` wrote."""
    file = io.BytesIO(read_bytes(path, SIZE_LIMIT))
    try:
        stored = revive(_unpacked(file))
    except Exception:  # noqa: BLE001  (unpickling damaged bytes can raise anything)
        raise UserError(f"{path}: not a checkpoint, or a damaged one.") from None
    match stored:
        case {"format": name, "version": int(version)} if name == FORMAT and version > VERSION:
            raise UserError(
                f"{path}: checkpoint version {version} is newer than version {VERSION}, which this release reads. "
                "Upgrade tensor-computer."
            )
        case {"format": name, "version": int(), "parts": dict(parts)} if name == FORMAT:
            return parts
    raise UserError(f"{path}: not a checkpoint that a training run wrote.")
