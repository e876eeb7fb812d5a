"""What a model's inputs and outputs stand for: the 256 bytes, or a user's own symbols in their own order."""

import json
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from train_harness.errors import UserError
from train_harness.storage import read_text

MAX_FILE_BYTES = 2**22
MAX_UTF8_BYTES = 4


@dataclass(frozen=True)
class Vocabulary:
    """The bytes that each token stands for. Symbols of several characters, such as `<unk>`, never match the text.

    Indices and named features are not text: their symbols are only their names.
    """

    symbols: tuple[bytes, ...]
    is_text: bool = True

    def __post_init__(self) -> None:
        for symbol, count in Counter(self.symbols).items():
            if count > 1 or not symbol:
                problem = f"holds {label(symbol)} {count} times" if symbol else "holds an empty symbol"
                raise UserError(f"The vocabulary {problem}. List each symbol once, in the model's order.")

    @classmethod
    def of(cls, symbols: Iterable[str | int]) -> "Vocabulary":
        """The vocabulary of these characters, or byte values, in this order."""
        try:
            return cls(tuple(symbol.encode() if isinstance(symbol, str) else bytes([symbol]) for symbol in symbols))
        except (TypeError, ValueError):
            raise UserError("The vocabulary must list characters, or byte values from 0 to 255.") from None

    @classmethod
    def indices(cls, count: int) -> "Vocabulary":
        """For inputs or outputs that are known only by number."""
        return cls(tuple(str(index).encode() for index in range(count)), is_text=False)

    def __len__(self) -> int:
        return len(self.symbols)

    @cached_property
    def labels(self) -> list[str]:
        """Each symbol as event names write it."""
        return [label(symbol) for symbol in self.symbols]

    @cached_property
    def _spellings(self) -> dict[str, int]:
        codes = ((f"0x{symbol.hex()}", f"0x{symbol.hex().upper()}") for symbol in self.symbols)
        found = {spelling: token for token, pair in enumerate(codes) for spelling in pair}
        found |= {spelling: token for token, spelling in enumerate(self.labels)}
        return found | {symbol.decode(errors="surrogateescape"): token for token, symbol in enumerate(self.symbols)}

    @cached_property
    def is_bytes(self) -> bool:
        """Whether each symbol is one byte."""
        return all(len(symbol) == 1 for symbol in self.symbols)

    def find(self, spelling: str) -> int | None:
        """The token of a symbol, written as it is, as its label, or in hexadecimal."""
        return self._spellings.get(spelling)

    def encode(self, data: bytes | NDArray[np.uint8], name: str = "The text", offset: int = 0) -> NDArray[Any]:
        """The tokens of `data`, which starts at byte `offset` of `name`. For all 256 bytes, nothing is copied."""
        values = np.frombuffer(data, np.uint8)
        if self == BYTES:
            return values
        if not self.is_text:
            raise UserError(
                f"The model has {len(self)} inputs, not one for each of the 256 bytes. Say what they are with "
                "model.vocab=FILE, which lists the characters in the model's order, or use data=sequences."
            )
        if self.is_bytes:
            known = {symbol[0]: token for token, symbol in enumerate(self.symbols)}
            codes: NDArray[Any] = values
        else:
            texts = (symbol.decode(errors="surrogateescape") for symbol in self.symbols)
            known = {ord(text): token for token, text in enumerate(texts) if len(text) == 1}
            text = values.tobytes().decode(errors="surrogateescape")
            codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
        table = np.full(max([int(codes.max(initial=0)), *known]) + 1, -1, np.int32)
        table[list(known)] = list(known.values())
        tokens: NDArray[Any] = table[codes]
        if (tokens < 0).any():
            at = len(self.decode(tokens[: np.argmax(tokens < 0)]))
            stranger = values[at : at + MAX_UTF8_BYTES].tobytes().decode(errors="surrogateescape")[0]
            raise UserError(
                f"{name}, byte offset {offset + at}: {label(stranger.encode(errors='surrogateescape'))} is not in "
                "the model's vocabulary. Remove it, or choose other text with data.offset and data.length."
            )
        return tokens

    def decode(self, tokens: Iterable[int]) -> bytes:
        """The text that `tokens` stand for."""
        return b"".join(self.symbols[token] for token in tokens)

    def spell(self, tokens: Iterable[int]) -> str:
        """The same as a string to read."""
        return self.separator.join(self.symbols[token] for token in tokens).decode(errors="replace")

    @cached_property
    def separator(self) -> bytes:
        """What stands between symbols when they are shown: a space, for words and indices."""
        words = sum(len(symbol.decode(errors="replace")) > 1 for symbol in self.symbols)
        return b" " if not self.is_text or 2 * words > len(self) else b""


def label(symbol: bytes) -> str:
    """`'a'` for what prints, and `0x0A` for the rest, for `"` and for the backslash."""
    text = symbol.decode(errors="surrogateescape")
    return f"'{text}'" if text.isprintable() and not {'"', "\\"} & set(text) else f"0x{symbol.hex().upper()}"


BYTES = Vocabulary.of(range(256))


def read_vocabulary(
    source: str | Path | Sequence[str | int], size: int | None = None, side: str = "inputs"
) -> Vocabulary:
    """The symbols in a file or, failing that, in `source` itself. `size` is how many the model has, if that is known.

    A file holds a JSON list, a JSON map between symbols and indices, the characters in a row, or one symbol a line.
    """
    symbols: Sequence[Any]
    if isinstance(source, str) and len(source) == len(set(source)) == size and not os.path.exists(source):
        source = list(source)
    if not isinstance(source, str | Path):
        symbols = source
    else:
        text = read_text(source, MAX_FILE_BYTES)
        symbols = _from_json(text, source) or _from_plain_text(text, size)
    if size is not None and len(symbols) != size:
        setting = "model.vocab" if side == "inputs" else "model.labels"
        raise UserError(f"{setting}: {source} holds {len(symbols)} symbols, but the model has {size} {side}.")
    return Vocabulary.of(symbols)


def _from_json(text: str, path: str | Path) -> Sequence[Any] | None:
    try:
        found = json.loads(text)
    except (ValueError, RecursionError) as error:
        if Path(path).suffix.lower() == ".json":
            raise UserError(f"{path}: not valid JSON: {error}.") from None
        return None
    if not isinstance(found, dict):
        return found if isinstance(found, list | str) else None
    if all(isinstance(value, int) for value in found.values()):
        found = {str(index): symbol for symbol, index in found.items()}
    if set(found) != {str(index) for index in range(len(found))}:
        raise UserError(f"{path}: must map symbols to the indices 0, 1, 2, ... or those indices to symbols.")
    return [found[str(index)] for index in range(len(found))]


def _from_plain_text(text: str, size: int | None) -> Sequence[str]:
    """The reading that gives `size` different symbols: editors add a last line end, and Windows doubles them."""
    unix = text.replace("\r\n", "\n")
    lines = [line.rstrip(" ") or line[:1] for line in unix.removesuffix("\n").split("\n")]
    readings = (text, unix, unix.removesuffix("\n"), lines, [line for line in lines if line], text.split())
    return next((r for r in readings if len(r) == len(set(r)) == (size or len(r)) and all(r)), text)
