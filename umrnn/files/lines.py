"""Text with one sequence a line, each read from a fresh state, between a start and an end token."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

import torch

from train_harness.errors import UserError
from train_harness.storage import read_text
from umrnn.model import Network
from umrnn.readings import Reading
from umrnn.sequences import Sequences
from umrnn.vocabulary import BYTES, Vocabulary, label

MAX_BYTES = 2**26
AUTO = "auto"
USUAL = {"start": re.compile(rb"(?i)^\W(s|bos|sos|start)\W$"), "end": re.compile(rb"(?i)^\W(/s|e|eos|end)\W$")}
MAX_CANDIDATES = 16
TRIED_LINES = 200
Mark = str | int | None
"""A start or end token: a symbol, `auto`, or None for none."""


@dataclass(frozen=True)
class Lines:
    """Lines by their numbers in the file that `name` names."""

    name: str
    lines: dict[int, str]
    start: Mark = AUTO
    end: Mark = AUTO

    def __str__(self) -> str:
        return f"{self.name}, {len(self.lines):,} lines"

    def vocabularies(self, vocabulary: Vocabulary | None) -> tuple[Vocabulary, Vocabulary]:
        """The inputs and outputs of a new model."""
        return vocabulary or BYTES, vocabulary or BYTES

    def readings(self, model: Network, is_trained: bool = True) -> list[Reading]:
        """The lines for this model. A trained one shows by its predictions which tokens begin and end a line."""
        if not (model.vocabulary.is_text and model.outputs.is_text):
            raise UserError(f"{self.name}: holds text, so say what the model's symbols are with model.vocab=FILE.")
        pieces = [self._split(line, model.vocabulary) for line in self.lines.values()]
        used = {piece for line in pieces for piece in line}
        starts = self._candidates("start", model.vocabulary, used)
        ends = self._candidates("end", model.outputs, used)
        start, end = starts[0], ends[0]
        if is_trained:
            tried = pieces[:TRIED_LINES]
            start = self._likeliest_start(model, tried, starts)
            end = self._likeliest_end(model, tried, start, ends)
        first, last = (label(mark) if mark else "no token" for mark in (start, end))
        note = f"Each line starts with {first} and ends with {last}; data.start and data.end choose others."
        return [Reading(model, (note,), data=self._sequences(model, pieces, start, end))]

    @staticmethod
    def _split(line: str, vocabulary: Vocabulary) -> list[bytes]:
        if vocabulary.separator:
            return line.encode().split()
        line = line if vocabulary.find(" ") is not None else line.strip()
        if vocabulary.is_bytes:
            return [bytes([byte]) for byte in line.encode()]
        return [character.encode() for character in line]

    def _candidates(self, setting: str, vocabulary: Vocabulary, used: set[bytes]) -> list[bytes | None]:
        """The mark that is named, or else symbols that the lines never use, the likeliest first, and then none."""
        if (mark := getattr(self, setting)) is None:
            return [None]
        if mark != AUTO:
            if (token := vocabulary.find("\n" if mark == r"\n" else str(mark))) is None:
                raise UserError(f"data.{setting}={mark}: the model's vocabulary has no such symbol.")
            return [vocabulary.symbols[token]]
        unused = [symbol for symbol in vocabulary.symbols if symbol not in used]
        usual = USUAL[setting]
        unused.sort(key=lambda symbol: (not usual.search(symbol), symbol != b"\n", len(symbol) == 1, symbol.isalnum()))
        return [*unused[:MAX_CANDIDATES], None]

    def _likeliest_start(self, model: Network, pieces: list[list[bytes]], starts: list[bytes | None]) -> bytes | None:
        """The best of the tokens, unless the model predicts the same symbols better after none."""
        marks, longer = [mark for mark in starts if mark], [line for line in pieces if len(line) > 1]
        if not marks:
            return None
        best = min(marks, key=lambda mark: model.bpc(self._sequences(model, pieces, mark, None)))
        if None not in starts or not longer:
            return best
        marked = self._sequences(model, longer, best, None)
        bits = model.surprisal(marked)[marked.ages > 0].mean()
        return None if model.bpc(self._sequences(model, longer, None, None)) < bits else best

    def _likeliest_end(
        self, model: Network, pieces: list[list[bytes]], start: bytes | None, ends: list[bytes | None]
    ) -> bytes | None:
        """The token that the model expects most at the ends of lines, if more than a uniform guess does."""
        marks = [mark for mark in ends if mark]
        if len(ends) == 1 or not marks:
            return ends[0]
        data = self._sequences(model, pieces, start, marks[0])
        with torch.no_grad():
            expected = model.read_out(model.activations(data)[data.bounds[1:] - 1]).softmax(1).mean(0)
        chances = {mark: expected[model.outputs.symbols.index(mark)].item() for mark in marks}
        best = max(marks, key=chances.__getitem__)
        return best if chances[best] > 1 / len(model.outputs) else None

    def _sequences(
        self, model: Network, pieces: Sequence[list[bytes]], start: bytes | None, end: bytes | None
    ) -> Sequences:
        tables = [
            {symbol: token for token, symbol in enumerate(side.symbols)} for side in (model.vocabulary, model.outputs)
        ]
        inputs, targets, lengths = list[int](), list[int](), list[int]()
        for line in pieces:
            marked = [symbol for symbol in (start, *line, end) if symbol]
            try:
                inputs += [tables[0][symbol] for symbol in marked[:-1]]
                targets += [tables[1][symbol] for symbol in marked[1:]]
            except KeyError as error:
                number = next(n for n, text in self.lines.items() if self._split(text, model.vocabulary) == line)
                raise UserError(
                    f"{self.name}, line {number}: {label(error.args[0])} is not in the model's vocabulary."
                ) from None
            if len(marked) > 1:
                lengths.append(len(marked) - 1)
        if not lengths:
            raise UserError(f"{self.name}: no line has a symbol to read and another to predict.")
        return Sequences(torch.tensor(inputs), torch.tensor(targets), torch.tensor([0, *accumulate(lengths)]))


def numbered(path: str | Path, offset: int = 0, length: int | None = None) -> dict[int, str]:
    """`length` of a file's lines that are not blank, after the first `offset` of them, by their numbers."""
    if offset < 0 or (length is not None and length < 1):
        raise UserError(f"data.offset={offset}, data.length={length}: they count lines, from 0 and from 1.")
    lines = read_text(path, MAX_BYTES).replace("\r\n", "\n").replace("\r", "\n").split("\n")
    found = [(number, line.rstrip()) for number, line in enumerate(lines, 1) if line.strip()][offset:][:length]
    if not found:
        raise UserError(f"{path}: has no lines{f' after the first {offset:,}' if offset else ''}.")
    return dict(found)


def load(path: str | Path, offset: int = 0, length: int | None = None, start: Mark = AUTO, end: Mark = AUTO) -> Lines:
    """A UTF-8 file's lines, but for blank ones."""
    return Lines(str(path), numbered(path, offset, length), start, end)
