"""The verdict on a dump: its best rule, the rivals to that, and the packets that fail it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from random import Random
from typing import Literal, NamedTuple

from tensor_computer.language.schema import Column, Schema
from tensor_computer.language.tree import Function, Tree, call, constant, parameters
from tensor_computer.learn.checks.rule import sliced
from tensor_computer.learn.checks.search import Finding, search
from tensor_computer.learn.solvers.evidence import CONVINCING
from tensor_computer.tasks.packets.dump import Dump
from tensor_computer.tasks.packets.layout import UNITS, Layout, amount
from tensor_computer.tasks.packets.notations import NOTATIONS
from tensor_computer.tasks.packets.settings import Pins

SUGGESTIVE = 8.0  # bits of evidence, under which a rule is not worth showing
RIVALRY = 8.0  # bits, within which a rule that differs is a rival
PROBES, MOST_RIVALS, MOST_COMPARED = 200, 4, 60
BYTE_NAMES = {"text": "character", "digits": "digit"}


class Rival(NamedTuple):
    """Another rule that fits, and a packet that the best rule accepts and this one does not."""

    finding: Finding
    packet: str


@dataclass(frozen=True)
class Recovery:
    """What a dump shows of its check."""

    best: Finding | None
    tried: int
    rivals: list[Rival] = field(default_factory=list)
    bad: list[int] = field(default_factory=list)  # lines

    @property
    def verdict(self) -> Literal["solved", "undetermined", "outliers", "unsolved"]:
        """As `result.json` gives it."""
        if self.best is None:
            return "unsolved"
        if self.rivals or self.best.evidence < CONVINCING:
            return "undetermined"
        return "outliers" if self.bad else "solved"


def recover(dump: Dump, pins: Pins = Pins(), stopping: Callable[[], bool] = bool) -> Recovery:  # noqa: B008
    """Find a dump's check."""
    readings = [dump.reading(pins.notation)] if pins.notation else dump.readings()
    findings, tried = search(readings, pins, stopping)
    if not findings or findings[0].evidence < SUGGESTIVE:
        return Recovery(None, tried)
    top = findings[0]
    alike = [each for each in findings if each.reading is top.reading]
    # A sum makes any of its bytes a check of the others. Among rules that accept the same packets, take the plainest.
    plainer = sorted((each for each in alike if each.cost < top.cost), key=lambda each: each.cost)[:MOST_COMPARED]
    best = next((each for each in plainer if not _parting(top, each) and not _parting(each, top)), top)
    rivals: list[Rival] = []
    for other in [each for each in alike if each.merit > top.merit - RIVALRY and each is not best][:MOST_COMPARED]:
        if (packet := _parting(best, other)) and all(_parting(each.finding, other) for each in rivals):
            rivals.append(Rival(other, packet))
    bad = sorted(line for packet, lines in best.reading.lines.items() if not best.accepts(packet) for line in lines)
    return Recovery(best, tried, rivals[:MOST_RIVALS], bad)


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
    good = [packet for packet in list(finding.reading.lines)[:PROBES] if finding.accepts(packet)]
    lengths = {len(packet) for packet in good}
    if len(lengths) > 1 and (settling := settling_packet(finding)):
        yield settling
    yield from good
    size = 8 if finding.reading.notation in BYTE_NAMES else 4
    kept = max(0, -layout.stop)  # at the end, where packets of other lengths have something else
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
    good = [packet for packet in finding.reading.lines if finding.accepts(packet)]
    if settling := settling_packet(finding):
        notes[-1] += f" One packet of {amount(len(settling), byte)} would settle them."
    elif len(lengths := {len(packet) for packet in good}) == 1:
        notes.append(f"Every packet is of {amount(lengths.pop(), byte)}. Other lengths may follow another rule.")
    unit, start = max(4, layout.unit), layout.start
    if (
        len(good) > 1
        and len({packet[start : start + unit] for packet in good}) == 1
        and finding.rule.parameters.get("name") is None
    ):
        notes.append(
            f"The first {byte if unit == 8 else UNITS[unit]} that is covered never changes, so it may be a constant's "
            "stand-in. A packet in which it differs would settle that."
        )
    return notes


def written(finding: Finding, packet: str) -> str:
    """A packet in the dump's notation."""
    return NOTATIONS[finding.reading.notation].write(packet)


def function_of(finding: Finding) -> Function:
    """The program: from a packet without its check, to the check."""
    layout, is_decimal = finding.layout, finding.layout.field.order in ("decimal", "digits")
    name = "digits" if finding.reading.notation == "digits" else {8: "packet", 4: "nibbles", 1: "bits"}[layout.unit]
    columns = (Column(name, depth=1, hexadecimal=not is_decimal), Column("check", hexadecimal=not is_decimal))
    schema = Schema(columns[:1], columns[1:], 64 if finding.rule.wraps else None)
    return Function("checksum", schema, (finding.rule.tree(_covered(parameters(schema)[0], layout)),))


def _covered(packet: Tree, layout: Layout) -> Tree:
    covered = sliced(packet, layout.items.start, layout.items.stop or 0)
    if not layout.zeroed:
        return covered
    at, count = layout.zeros
    rest = call("concatenate", constant([0] * count), sliced(covered, at, 0))
    return call("concatenate", sliced(covered, 0, at), rest) if at else rest
