"""The search of a dump for its check: every layout with every family, the least costly first (Levin's order)."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from random import Random
from typing import NamedTuple

from tensor_computer.learn.checks.families import DIGIT_FAMILIES, FAMILIES, Family
from tensor_computer.learn.checks.places import Places
from tensor_computer.learn.checks.rule import Rule, Sample
from tensor_computer.learn.solvers.evidence import CONVINCING, surprise
from tensor_computer.tasks.packets.dump import Reading
from tensor_computer.tasks.packets.layout import Field, Layout
from tensor_computer.tasks.packets.settings import Pins

SHALLOWEST, DEEPEST, BEYOND = 9, 16, 2  # costs: to which the search always goes, at most goes, and goes after a find
MOST_JUDGED, MOST_FITTED = 400, 40  # distinct packets
MOST_GROUPS, GROUP_SIZE, GROUP_COST = 8, 8, 3.0
PARTIAL_WEIGHT = 0.25  # of a rule that ignores most of what varies, as a repeated field does


class Finding(NamedTuple):
    """A rule that a dump follows."""

    reading: Reading
    layout: Layout
    rule: Rule
    cost: float  # of the notation, the layout, the family and the rule together
    evidence: float  # the bits of the checks that it explains, less its cost
    covers_most: bool

    @property
    def merit(self) -> float:
        """What findings are ranked by."""
        return self.evidence if self.covers_most else PARTIAL_WEIGHT * self.evidence

    def check(self, packet: str) -> int | None:
        """The check that a packet should carry, or None if it cannot have this layout."""
        message = self.layout.message(packet)
        return None if message is None else self.rule.value(message)

    def accepts(self, packet: str) -> bool:
        """Whether a packet carries the right check."""
        check = self.check(packet)
        return check is not None and check == self.layout.field.read(packet)


def search(readings: Sequence[Reading], pins: Pins, stopping: Callable[[], bool] = bool) -> tuple[list[Finding], int]:
    """Every rule found that has any evidence, the best first; and how many layouts and families were tried."""
    searches = [_Search(reading, pins) for reading in readings if any(reading.lines)]
    findings: list[Finding] = []
    last, tried = DEEPEST, 0
    for level in range(DEEPEST + 1):
        for found in (found for each in searches for found in each.trials(level)):
            findings += found
            tried += 1
            if stopping():
                last = level
                break
        if any(each.covers_most and each.evidence >= CONVINCING for each in findings):
            last = min(last, max(level + BEYOND, SHALLOWEST))
        if level >= last:
            break
    return sorted(findings, key=lambda each: -each.merit), tried


class _Messages:
    """The messages of some packets, each made when it is first wanted."""

    def __init__(self, layout: Layout, packets: Sequence[str]) -> None:
        self._layout, self._packets, self._made = layout, packets, list[bytes]()

    def __iter__(self) -> Iterator[bytes]:
        for at, packet in enumerate(self._packets):
            if at == len(self._made):
                self._made.append(self._layout.message(packet) or b"")
            yield self._made[at]


class _Search:
    """The search in one reading of a dump."""

    def __init__(self, reading: Reading, pins: Pins) -> None:
        self._reading, self._pins = reading, pins
        distinct = [packet for packet in reading.lines if packet]
        self._packets = Random(0).sample(distinct, min(len(distinct), MOST_JUDGED))
        lines = sum(len(reading.lines[packet]) for packet in self._packets)
        unread = len(reading.lines.get("", ())) * len(self._packets) / len(distinct)
        slack = 1.0 if len(distinct) <= MOST_JUDGED else 1.5  # a sample may have more than its share of the bad ones
        self._allowed = int(slack * pins.bad * (lines + unread) - unread + 1e-9)
        self._places = Places(self._packets[:64], reading.notation, pins)
        families = DIGIT_FAMILIES if reading.notation == "digits" else FAMILIES
        self._families = [each for each in families if pins.family in (None, each.kind)]
        self._layouts: dict[Field, list[tuple[float, Layout]]] = {}
        self._checks: dict[Field, dict[str, int | None]] = {}
        self._seen: set[tuple[Layout, str]] = set()

    def trials(self, level: int) -> Iterator[list[Finding]]:
        """What each trial finds, of those whose cost rounds up to this level."""
        cheapest = min(family.cost for family in self._families) if self._families else math.inf
        for field_cost, field in self._fields:
            if self._reading.cost + field_cost + cheapest > level:
                return
            if field not in self._layouts:
                self._layouts[field] = self._places.layouts(field, DEEPEST - field_cost - cheapest)
            for layout_cost, layout in self._layouts[field]:
                cost = self._reading.cost + field_cost + layout_cost
                if cost + cheapest > level:
                    break
                for family in self._families:
                    if math.ceil(cost + family.cost) == level:
                        yield self._try(layout, family, self._whole[family.needs_many_rows], cost)
                    elif math.ceil(cost + family.cost + GROUP_COST) == level:
                        yield from (
                            self._try(layout, family, each, cost) for each in self._groups[family.needs_many_rows]
                        )

    @cached_property
    def _fields(self) -> list[tuple[float, Field]]:
        return self._places.fields(DEEPEST - 2)

    @cached_property
    def _whole(self) -> dict[bool, list[str]]:
        """The packets to fit, by whether a family needs many. Equal lengths together refute a CRC soonest."""
        return {False: sorted(self._packets[:MOST_FITTED], key=len), True: self._packets}

    @cached_property
    def _groups(self) -> dict[bool, list[list[str]]]:
        """The repeated packets; and disjoint groups, one of them clean if they outnumber the bad packets."""
        if self._allowed <= 0:
            return {False: [], True: []}
        count = max(2, min(self._allowed + 1, MOST_GROUPS, len(self._packets) // 4))
        groups = [self._packets[at::count] for at in range(count)]
        repeated = [packet for packet in self._packets if len(self._reading.lines[packet]) > 1]
        if 3 <= len(repeated) < len(self._packets):
            groups.insert(0, repeated)
        halves = [Random(seed).sample(self._packets, len(self._packets) // 2) for seed in range(MOST_GROUPS)]
        return {False: [sorted(each[:GROUP_SIZE], key=len) for each in groups if each], True: [groups[0], *halves]}

    def _try(self, layout: Layout, family: Family, packets: Sequence[str], cost: float) -> list[Finding]:
        field = layout.field
        if field not in self._checks:
            self._checks[field] = {packet: field.read(packet) for packet in self._packets}
        carried = self._checks[field]
        checks = [check for packet in packets if (check := carried[packet]) is not None]
        if len(checks) < len(packets) or (len(packets) > 1 and len(set(checks)) == 1):
            return []
        width, digits = (field.capacity - 1).bit_length(), self._reading.notation == "digits"
        found = []
        for rule in family.rules(Sample(_Messages(layout, packets), checks, layout.unit, width, digits)):
            if (layout, rule.description) not in self._seen:
                self._seen.add((layout, rule.description))
                found.append(
                    self._judged(Finding(self._reading, layout, rule, cost + family.cost + rule.cost, 0, True))
                )
        return [each for each in found if each is not None and each.evidence > 0]

    def _judged(self, finding: Finding) -> Finding | None:
        carried, checks, bad_lines = self._checks[finding.layout.field], [], 0
        for packet in self._packets:
            if (check := carried[packet]) is not None and finding.check(packet) == check:
                checks.append(check)
            elif (bad_lines := bad_lines + len(self._reading.lines[packet])) > self._allowed:
                return None
        choice = math.log2(math.comb(len(self._packets), len(checks)))  # of which packets are bad
        evidence = surprise(checks) - choice - finding.cost
        return finding._replace(evidence=evidence, covers_most=self._covers_most(finding.layout))

    def _covers_most(self, layout: Layout) -> bool:
        shape = self._places.shape
        if shape.shortest != shape.longest:
            return 2 * layout.covered_bits(shape.longest) >= shape.longest - layout.field.width - shape.header
        parts, (start, stop) = layout.field.parts(shape.from_start), layout.span
        varying = parts[0] + parts[2] if parts else ""
        return 2 * varying[start : stop or None].count("1") >= varying.count("1")
