"""The text to train on or analyse: the built-in sample, or a window of a file."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from train_harness.errors import UserError
from train_harness.storage import read_bytes
from umrnn.model import Network
from umrnn.readings import Reading
from umrnn.sequences import Sequences
from umrnn.vocabulary import BYTES, Vocabulary

SAMPLE = Path(__file__).with_name("sample.txt")
MAX_PIPED_BYTES = 2**28


@dataclass(frozen=True)
class Text:
    """Bytes, perhaps mapped from disk, that start at `offset` in what `name` names."""

    name: str
    data: NDArray[np.uint8]
    offset: int = 0

    def __str__(self) -> str:
        return f"{self.name}, {len(self.data):,} bytes" + (f" from offset {self.offset:,}" if self.offset else "")

    def tokens(self, vocabulary: Vocabulary) -> NDArray[Any]:
        """The text as a model with this vocabulary reads it."""
        return vocabulary.encode(self.data, self.name, self.offset)

    def vocabularies(self, vocabulary: Vocabulary | None) -> tuple[Vocabulary, Vocabulary]:
        """The inputs and outputs of a new model."""
        return vocabulary or BYTES, vocabulary or BYTES

    def readings(self, model: Network, is_trained: bool = True) -> list[Reading]:
        """The text for this model, with each symbol as the target of the one before."""
        tokens = model.checked(self.tokens(model.vocabulary))
        if model.outputs == model.vocabulary:
            return [Reading(model, data=tokens)]
        if not model.outputs.is_text:
            raise UserError(
                f"The model has {len(model.vocabulary):,} inputs and {len(model.outputs):,} outputs, so it does not "
                "predict its own text. Give its targets with data=sequences, or name its outputs with model.labels."
            )
        targets = self.tokens(model.outputs)[1:]
        return [Reading(model, data=Sequences.of([tokens[:-1].astype(int)], [targets.astype(int)]))]

    def window(self, offset: int, length: int | None) -> "Text":
        """`length` bytes from `offset`, or as many as there are."""
        check_window(offset, length)
        part = Text(self.name, self.data[offset:][:length], self.offset + offset)
        if len(part.data) < 2:
            count = "only one byte" if len(part.data) else "no bytes"
            where = f" from data.offset={offset}" if offset else ""
            raise UserError(f"{self.name}: {count}{where}. Two bytes are needed: one to read and one to predict.")
        return part


def check_window(offset: int, length: int | None) -> None:
    """Refuse a window that no text could fill."""
    if offset < 0:
        raise UserError(f"data.offset={offset}: must not be negative.")
    if length is not None and length < 2:
        raise UserError(f"data.length={length}: two bytes are needed, one to read and one to predict.")


def sample(path: str | None = None, offset: int = 0, length: int | None = None) -> Text:
    """1,024 bytes in the style of a wiki, written for this project; or the file at `path`, if there is one."""
    if path is not None:
        return file(path, offset, length)
    return Text("the built-in sample", file(SAMPLE).data).window(offset, length)


def file(path: str | Path, offset: int = 0, length: int | None = None) -> Text:
    """A file's bytes as they are, mapped rather than read, so that its size costs no memory."""
    name = str(path)
    if os.path.isfile(name) and os.access(name, os.R_OK) and os.path.getsize(name):
        data = np.asarray(np.memmap(name, np.uint8, "r"))
    else:
        data = np.frombuffer(read_bytes(name, MAX_PIPED_BYTES), np.uint8)
    return Text(name, data).window(offset, length)
