"""Integers in order as a task: `task=sequence`. It is the table of (n, a(n)), from n = 0."""

import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from tensor_computer.language.schema import Column, Row, Schema
from tensor_computer.language.types import LARGEST
from tensor_computer.tasks.dataset import FEWEST_TO_HOLD_OUT, HELD_OUT_SHARE, Dataset
from tensor_computer.tasks.typed import TypedTask
from train_harness.errors import UserError
from train_harness.storage import read_text

MAX_BYTES, MAX_TERMS, MAX_DIGITS, FEWEST_TERMS = 16 << 20, 100_000, 4000, 3
INTEGER = re.compile(rf"[-+]?(0x[0-9a-f]{{1,{MAX_DIGITS}}}|0b[01]{{1,{MAX_DIGITS}}}|[0-9]{{1,{MAX_DIGITS}}}(\.0*)?)")
BARE_HEX = re.compile(rf"[0-9a-f]{{1,{MAX_DIGITS}}}")
THOUSANDS = re.compile(r"[-+]?[0-9]{1,3}([,'_ ][0-9]{3})*")


class SequenceTask(TypedTask):
    """The last fifth of thirty terms or more is held out. Terms from the first that needs over 64 bits only test."""

    def __init__(self, terms: Sequence[int], lines: Sequence[int] = (), source: str = "") -> None:
        self.terms = list(terms)
        rises = all(a <= b for a, b in pairwise(terms))
        bits = 64 if not rises and min(terms) >= 0 and 2**31 <= max(terms) < 2**64 else None  # a generator's words
        count = next((n for n, term in enumerate(terms) if not bits and abs(term) > LARGEST), len(terms))
        if count < FEWEST_TERMS:
            raise UserError(f"{source or 'The sequence'}: give at least {FEWEST_TERMS} first terms that fit 64 bits.")
        rows = [Row((n,), (terms[n],), lines[n] if lines else n + 1) for n in range(count)]
        known = count - round(HELD_OUT_SHARE * count) if count >= FEWEST_TO_HOLD_OUT else count
        notes = [f"Only the first {count} terms fit 64 bits. The others test the rule."] if count < len(terms) else []
        schema = Schema((Column("n"),), (Column("term"),), bits)
        super().__init__(Dataset("sequence", schema, rows[:known], rows[known:], notes, source))

    @classmethod
    def from_file(cls, path: str | Path) -> "SequenceTask":
        """Read a user's file."""
        lines, terms = zip(*read_terms(read_text(str(path), MAX_BYTES), str(path)), strict=True)
        return cls(terms, lines, str(path))


def read_terms(text: str, source: str) -> list[tuple[int, int]]:
    """Each term's line and value. Terms stand one or several a line, after their indices, or as one run of bits."""
    numbered = enumerate(re.split(r"\r\n?|\n", text.lower().replace("−", "-")), 1)
    lines = {at: kept for at, line in numbered if (kept := re.split("#|//", line)[0].strip(" \t\"'[](){},;"))}
    if len(lines) > 1 and _is_heading(lines[min(lines)]):
        del lines[min(lines)]
    if len(lines) > 1 and all(map(THOUSANDS.fullmatch, lines.values())) and not _are_indexed(_words(lines)):
        words = {at: [re.sub("[,'_ ]", "", line)] for at, line in lines.items()}
    elif _are_indexed(words := _words(lines)):
        words = {at: each[1:] for at, each in words.items()}
    found = [(at, word) for at, each in words.items() for word in each]
    if 0 < len(found) < FEWEST_TERMS and all(re.fullmatch("[01]{8,}", word) for _, word in found):
        found = [(at, bit) for at, word in found for bit in word]
    if not FEWEST_TERMS <= len(found) <= MAX_TERMS:
        raise UserError(f"{source}: has {len(found):,} terms. Give from {FEWEST_TERMS} to {MAX_TERMS:,}, one a line.")
    lettered = sum(not word.isdigit() for _, word in found)
    if all(BARE_HEX.fullmatch(word) for _, word in found) and 4 * lettered > len(found) and "0b" not in text[:2]:
        return [(at, int(word, 16)) for at, word in found]
    for at, word in found:
        if not INTEGER.fullmatch(word):
            raise UserError(f"{source}, line {at}: {word!r:.40} is not an integer.")
    return [(at, int(word, 0) if re.search("[xb]", word) else int(word.split(".")[0])) for at, word in found]


def _is_heading(line: str) -> bool:
    return not re.search("[0-9]", line) and not re.fullmatch("([a-f][a-f])+", line)


def _words(lines: dict[int, str]) -> dict[int, list[str]]:
    words = {at: re.findall(r"""[^\s,;:"']+""", line) for at, line in lines.items()}
    return {at: [word for word in each if word not in ("...", "…")] for at, each in words.items()}


def _are_indexed(words: dict[int, list[str]]) -> bool:
    """Whether the lines are pairs whose first numbers count up, as in the OEIS's files."""
    firsts = [each[0] for each in words.values() if len(each) == 2 and re.fullmatch("-?[0-9]{1,9}", each[0])]
    return len(firsts) == len(words) >= FEWEST_TERMS and all(int(b) - int(a) == 1 for a, b in pairwise(firsts))
