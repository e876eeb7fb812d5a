"""A learned check on new packets: which carry the right one, and what those that lack it should carry."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tensor_computer.isa.program import Program
from tensor_computer.language.machine import run_rows
from tensor_computer.language.stored import DAMAGED, reading_of, with_reading
from tensor_computer.tasks.dataset import place_of
from tensor_computer.tasks.packets.dump import Dump
from tensor_computer.tasks.packets.layout import UNITS, Field, Layout
from tensor_computer.tasks.packets.notations import NOTATIONS
from train_harness.errors import UserError

VERSION = 1
LISTED_FAILURES = 100
PLACEHOLDER = re.compile(r"(0[xX])?\?+")  # in the place of a check that is to be filled in


@dataclass
class CheckedPackets:
    """Every packet has passed, has failed, or has been completed."""

    source: str
    notes: list[str] = field(default_factory=list)
    passed: int = 0
    failed: int = 0
    failures: list[dict[str, str]] = field(default_factory=list)  # the `source` and the `cause` of the first few
    answers: dict[int, tuple[int, str]] = field(default_factory=dict)  # by line: the check, and the whole packet
    lines: dict[int, str] = field(default_factory=dict)

    def completed(self) -> str:
        """The packets, each with its check."""
        return "".join(f"{self.answers[at][1] if at in self.answers else line}\n" for at, line in self.lines.items())

    def filled(self) -> list[dict[str, Any]]:
        """The answers as JSON."""
        answers = self.answers.items()
        return [{"source": place_of(self.source, at), "result": check, "packet": text} for at, (check, text) in answers]

    def fail(self, line: int, cause: str) -> None:
        """Count a packet as wrong."""
        self.failed += 1
        if len(self.failures) < LISTED_FAILURES:
            self.failures.append({"source": place_of(self.source, line), "cause": cause})


def with_framing(program: Program, notation: str, layout: Layout) -> Program:
    """A program that remembers how its packets are written and laid out."""
    stored = {"version": VERSION, "notation": notation, **layout._asdict(), "field": layout.field._asdict()}
    return with_reading(program, {"packets": stored})


def framing_of(program: Program) -> tuple[str, Layout] | None:
    """What `with_framing` stored, if the program was learned from packets."""
    match reading_of(program).get("packets"):
        case None:
            return None
        case {
            "version": 1,
            "notation": str(notation),
            "field": {"position": int(position), "width": int(width), "order": str(order)},
            "start": int(start),
            "stop": int(stop),
            "zeroed": bool(zeroed),
            "unit": int(unit),
        } if notation in NOTATIONS and unit in UNITS and start >= 0 and Field(position, width, order).is_sound:
            return notation, Layout(Field(position, width, order), start, stop, zeroed, unit)
        case {"version": int(version)} if version > VERSION:
            raise UserError(f"The program's packet layout has version {version}. Upgrade to open it.")
    raise UserError(DAMAGED)


def check_packets(program: Program, path: str | Path, complete: bool, max_steps: int | None = None) -> CheckedPackets:
    """Run each packet on the exact machine. With `complete`, or with ? in its place, a packet lacks its check."""
    framing = framing_of(program)
    assert framing is not None
    (notation, layout), dump = framing, Dump.from_file(path)
    read, write = NOTATIONS[notation]
    checked, packets = CheckedPackets(dump.source, lines=dump.lines), dict[int, tuple[str, bool, bytes]]()
    for at, line in dump.lines.items():
        is_open = complete or (notation != "text" and "?" in line)
        packet = read(PLACEHOLDER.sub("", line) if notation != "text" else line)
        packet = packet and (layout.field.made_room(packet) if is_open else packet)
        if packet is None:
            checked.fail(at, f"cannot be read as {notation.replace('_', ' ')}")
        elif (argument := layout.argument(packet)) is None:
            checked.fail(at, f"a packet of {len(packet)} bits cannot have this layout")
        else:
            packets[at] = packet, is_open, argument
    outcomes = run_rows(program, [[list(argument)] for _, _, argument in packets.values()], max_steps)
    for (at, (packet, is_open, _)), (results, _, fault) in zip(packets.items(), outcomes, strict=True):
        check = results and results[0]
        if not isinstance(check, int) or not 0 <= check < layout.field.capacity:
            checked.fail(at, fault or f"the program gives {check}, which does not fit the check's place")
        elif is_open:
            checked.answers[at] = check, write(layout.field.filled(packet, check))
        elif check == layout.field.read(packet):
            checked.passed += 1
        else:
            checked.fail(at, f"should be {write(layout.field.filled(packet, check))}")
    if checked.failed and not checked.passed and not checked.answers:
        checked.notes.append("No packet is right. If they lack their checks, add --complete.")
    return checked
