"""Reading a dump, one packet a line. Its notation is often open, so every plausible reading is kept."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tensor_computer.tasks.packets.notations import NOTATIONS, digit_groups, is_plain, without_comment
from train_harness.errors import UserError
from train_harness.storage import read_text

MAX_BYTES, MAX_PACKETS, MAX_LINE = 16 << 20, 100_000, 16_384
READABLE_SHARE = 0.8  # of the lines, for a notation to be tried; the others count as bad receptions
SAMPLED_LINES = 200  # which decide the notations


class Reading(NamedTuple):
    """A dump in one notation."""

    notation: str
    cost: float  # in bits: how unlikely it is that this notation was meant
    lines: dict[str, list[int]]  # where each distinct packet stands; the empty packet is what could not be read


@dataclass(frozen=True)
class Dump:
    """The lines of a file that hold packets, by number and without their comments."""

    source: str
    lines: dict[int, str]
    headings: list[int]

    @classmethod
    def from_file(cls, path: str | Path) -> "Dump":
        """Read a user's file."""
        return cls.from_text(read_text(path, MAX_BYTES), str(path))

    @classmethod
    def from_text(cls, text: str, source: str = "the dump") -> "Dump":
        """Blank lines, comments and headings are passed over."""
        written = dict(enumerate(re.split(r"\r\n?|\n", text), 1))
        if long := next((number for number, line in written.items() if len(line) > MAX_LINE), None):
            raise UserError(f"{source}, line {long}: longer than the limit of {MAX_LINE:,} characters.")
        lines = {
            number: kept for number, line in written.items() if any(map(str.isalnum, kept := without_comment(line)))
        }
        if len(lines) > MAX_PACKETS:
            raise UserError(f"{source}: has {len(lines):,} packets, over the limit of {MAX_PACKETS:,}.")
        headings = _headings(lines)
        if len(headings) == len(lines):
            raise UserError(f"{source}: holds no packet. Write one a line, in hex, binary or text.")
        return cls(source, {number: line for number, line in lines.items() if number not in headings}, sorted(headings))

    def reading(self, notation: str, cost: float = 0.0) -> Reading:
        """The packets, if the dump is written in this notation."""
        read, lines = NOTATIONS[notation].read, dict[str, list[int]]()
        for number, line in self.lines.items():
            lines.setdefault(read(line) or "", []).append(number)
        return Reading(notation, cost, lines)

    def readings(self) -> list[Reading]:
        """The dump in each notation that it may be in, the likeliest first."""
        lines = list(self.lines.values())[:: len(self.lines) // SAMPLED_LINES + 1]
        readable = {
            name
            for name, notation in NOTATIONS.items()
            if sum(bool(notation.read(line)) for line in lines) >= READABLE_SHARE * len(lines)
        }
        if "binary" in readable:
            return [self.reading("binary")]
        costs = {"hex": 0.0, "digits": 0.5, "text": 6.0 if all(map(is_plain, lines)) else 1.0}
        groups = [digit_groups(line) for line in lines]
        sizes = {len(group) for line in groups for group in line[:-1]}
        if {1, 2} <= sizes:
            costs |= {"hex": 2.0, "unpadded_hex": 0.0}
        if sizes:
            costs["decimal"] = 0.0 if 3 in sizes else 3.0
        return [self.reading(name, costs[name]) for name in sorted(costs, key=costs.__getitem__) if name in readable]


def _headings(lines: dict[int, str]) -> set[int]:
    """Lines of words alone, where most lines have digits; and a first line of names above plain hex."""
    wordy = {number for number, line in lines.items() if not is_plain(line)}
    headings = {number for number in wordy if not re.search("[0-9]", lines[number])}
    if 2 * len(headings) > len(lines) > 1:
        return set()
    if len(lines) > 2 and wordy - headings == {min(lines)}:
        return wordy
    return headings
