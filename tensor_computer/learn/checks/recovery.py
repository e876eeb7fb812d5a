"""The verdict on a dump: its best rule, the rivals to that, and the packets that fail it."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice, takewhile
from random import Random
from typing import Literal, NamedTuple

from tensor_computer.language.schema import Column, Schema
from tensor_computer.language.tree import Function, Tree, call, constant, parameters
from tensor_computer.learn.checks.places import Shape
from tensor_computer.learn.checks.rule import sliced
from tensor_computer.learn.checks.search import MOST_JUDGED, SUGGESTIVE, Finding, search
from tensor_computer.learn.solvers.evidence import CONVINCING
from tensor_computer.tasks.dataset import FEWEST_TO_HOLD_OUT, HELD_OUT_SHARE, MOST_HELD_OUT
from tensor_computer.tasks.packets.dump import Dump, Reading
from tensor_computer.tasks.packets.layout import Layout, amount
from tensor_computer.tasks.packets.notations import NOTATIONS
from tensor_computer.tasks.packets.settings import Pins

RIVALRY = 8.0  # bits, within which a rule that differs is a rival
PROBES, MOST_RIVALS, MOST_COMPARED = 200, 4, 60
NO_PINS = Pins()
BYTE_NAMES = {"text": "character", "digits": "digit"}


class Rival(NamedTuple):
    """Another rule that fits, and a packet that the best rule accepts and this one does not."""

    finding: Finding
    packet: str


@dataclass(frozen=True)
class Recovery:
    """What a dump shows of its check."""

    verdict: Literal["solved", "undetermined", "outliers", "unsolved"]
    readings: list[Reading]
    held_out: set[int]  # lines
    tried: int
    best: Finding | None = None
    rivals: list[Rival] = field(default_factory=list)
    bad: list[int] = field(default_factory=list)  # lines


def recover(dump: Dump, pins: Pins = NO_PINS, stopping: Callable[[], bool] = lambda: False, seed: int = 0) -> Recovery:
    """Find a dump's check. Of thirty distinct packets or more, `seed` holds a fifth out of the search."""
    readings = [dump.reading(pins.notation)] if pins.notation else dump.readings()
    held_out = _held_out(readings[0], seed)
    known = [each._replace(lines={p: at for p, at in each.lines.items() if at[0] not in held_out}) for each in readings]
    findings, tried = search(known, pins, math.floor(pins.bad * len(dump.lines) + 1e-9), stopping)
    if not findings or findings[0].evidence < SUGGESTIVE:
        return Recovery("unsolved", readings, held_out, tried)
    top, alike = findings[0], [each for each in findings if each.reading is findings[0].reading]
    # A sum makes any of its bytes a check of the others. Among rules that accept the same packets, take the plainest.
    plainer = sorted((each for each in alike if each.cost < top.cost), key=lambda each: each.cost)[:MOST_COMPARED]
    chosen = next((each for each in plainer if not _parting(top, each) and not _parting(each, top)), top)
    best = chosen._replace(reading=next(each for each in readings if each.notation == top.reading.notation))
    bad, rivals = _bad_lines(best, best.reading), list[Rival]()
    for other in [each for each in alike if each.merit > top.merit - RIVALRY and each is not chosen][:MOST_COMPARED]:
        is_new = (packet := _parting(best, other)) and all(_parting(each.finding, other) for each in rivals)
        if packet and is_new and len(rivals) < MOST_RIVALS and len(_bad_lines(other, best.reading)) <= len(bad):
            rivals.append(Rival(other, packet))
    if len(bad) > pins.bad * len(dump.lines) + 1e-9:
        return Recovery("unsolved", readings, held_out, tried, best, [], bad)
    if rivals or best.evidence < CONVINCING:
        return Recovery("undetermined", readings, held_out, tried, best, rivals, bad)
    return Recovery("outliers" if bad else "solved", readings, held_out, tried, best, [], bad)


def _held_out(reading: Reading, seed: int) -> set[int]:
    repeats = list(reading.lines.values())
    count = min(round(HELD_OUT_SHARE * len(repeats)), MOST_HELD_OUT) if len(repeats) >= FEWEST_TO_HOLD_OUT else 0
    return {line for lines in Random(seed).sample(repeats, count) for line in lines}


def _bad_lines(finding: Finding, reading: Reading) -> list[int]:
    return sorted(line for packet, lines in reading.lines.items() if not finding.accepts(packet) for line in lines)


def _parting(finding: Finding, other: Finding) -> str | None:
    """A packet like the dump's that the first rule accepts and the second does not."""
    field = finding.layout.field
    for packet in _probes(finding):
        if (check := finding.check(packet)) is not None and not other.accepts(packet := field.filled(packet, check)):
            return packet
    return None


def _probes(finding: Finding) -> Iterator[str]:
    """Good packets, with parts taken from the same places in others. If lengths vary, one of the length left open."""
    random, layout = Random(0), finding.layout
    good = [packet for packet in islice(finding.reading.lines, PROBES) if finding.accepts(packet)]
    lengths = {len(packet) for packet in good}
    if len(lengths) > 1 and (settling := settling_packet(finding)):
        yield settling
    yield from good
    size = 8 if finding.reading.notation in BYTE_NAMES else 4
    kept = Shape.of(good[:64]).tail(layout.field) if good else 0  # where packets of other lengths have something else
    for _ in range(PROBES if good else 0):
        packet, *others = random.choices(good, k=4)
        end = len(packet) - kept
        donors = [[each for each in (packet, *others) if at + size <= len(each) - kept] for at in range(0, end, size)]
        mixed = "".join(random.choice(each or [packet])[at * size :][:size] for at, each in enumerate(donors))
        yield mixed[:end] + packet[end:]


def settling_packet(finding: Finding) -> str | None:
    """A packet of the length that would settle what a rule leaves open."""
    layout, length = finding.layout, finding.rule.settling_length
    packet = next((each for each in finding.reading.lines if finding.accepts(each)), None)
    if length is None or packet is None or layout.stop > 0:
        return None
    more = layout.unit * (length - len(layout.message(packet) or b""))
    at = len(packet) + layout.stop
    return packet[: at + min(more, 0)] + "0" * max(more, 0) + packet[at:]


def describe(finding: Finding) -> str:
    """A finding in sentences."""
    return (
        f"{finding.layout.describe(BYTE_NAMES.get(finding.reading.notation, 'byte'))} It is {finding.rule.description}."
    )


def caveats(finding: Finding) -> list[str]:
    """What the dump leaves open, and which packet would settle it."""
    layout, notes = finding.layout, [finding.rule.caveat] if finding.rule.caveat else []
    byte = BYTE_NAMES.get(finding.reading.notation, "byte")
    good = [packet for packet in islice(finding.reading.lines, MOST_JUDGED) if finding.accepts(packet)]
    if settling := settling_packet(finding):
        notes[-1] += f" One packet of {amount(len(settling), byte)} would settle them."
    if len(good) < 2:
        return notes
    columns = zip(*(packet[layout.start :] for packet in good), strict=False)
    steady = len(list(takewhile(lambda column: len(set(column)) == 1, columns))) // 8 * 8
    if steady and not finding.rule.parameters.get("name"):
        notes.append(
            f"Every packet has the same first {amount(steady, byte)} in the covered part, which may as well be a "
            "header that is skipped. A packet that differs there would settle it."
        )
    if (
        layout.stop <= layout.field.position < 0
        and len({packet[layout.field.position :][layout.field.width :] for packet in good}) > 1
    ):
        notes.append("What follows the check varies, and is not explained. It may hold another check.")
    return notes


def written(finding: Finding, packet: str) -> str:
    """A packet in the dump's notation."""
    return NOTATIONS[finding.reading.notation].write(packet)


def function_of(finding: Finding) -> Function:
    """The program: from a packet without its check, to the check."""
    layout, is_decimal = finding.layout, finding.layout.field.order in ("decimal", "digits")
    name = "digits" if finding.reading.notation == "digits" else {8: "message", 4: "nibbles", 1: "bits"}[layout.unit]
    columns = (
        Column(name, depth=1, hexadecimal=not is_decimal, bytes=True),
        Column("check", hexadecimal=not is_decimal),
    )
    schema = Schema(columns[:1], columns[1:], 64 if finding.rule.wraps else None)
    return Function("checksum", schema, (finding.rule.tree(_covered(parameters(schema)[0], layout)),))


def _covered(packet: Tree, layout: Layout) -> Tree:
    covered = sliced(packet, layout.items.start, layout.items.stop or 0)
    if not layout.zeroed:
        return covered
    at, count = layout.zeros
    rest = call("concatenate", constant([0] * count), sliced(covered, at, 0))
    return call("concatenate", sliced(covered, 0, at), rest) if at else rest
