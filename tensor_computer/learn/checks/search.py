"""The search of a dump for its check: every layout with every family, the least costly first (Levin's order)."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from random import Random
from typing import NamedTuple

from tensor_computer.learn.checks.families import DIGIT_FAMILIES, FAMILIES, Family
from tensor_computer.learn.checks.places import Places
from tensor_computer.learn.checks.rule import Rule, Sample
from tensor_computer.learn.solvers.evidence import CONVINCING, FEW, surprise
from tensor_computer.tasks.packets.dump import Reading
from tensor_computer.tasks.packets.layout import Field, Layout
from tensor_computer.tasks.packets.settings import Pins

SUGGESTIVE = 8.0  # bits of evidence, under which a rule is not worth showing
SHALLOWEST, DEEPEST, BEYOND = 9, 16, 2  # costs: to which the search always goes, at most goes, and goes after a find
PLAINEST_RULE = 3  # the cost of a plain sum
HORIZONS = (SHALLOWEST, 12, DEEPEST)  # up to which layouts are listed at a time
MOST_JUDGED, MOST_FITTED = 400, 40  # distinct packets
MOST_GROUPS, GROUP_SIZE, GROUP_COST = 8, 8, 3.0
PARTIAL_WEIGHT = 0.25  # of a rule that ignores most of what varies, as a header's own check does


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


def search(
    readings: Sequence[Reading], pins: Pins, most_bad: int, stopping: Callable[[], bool]
) -> tuple[list[Finding], int]:
    """The rules with any evidence that fail on at most `most_bad` lines, the best first; and the number of trials."""
    searches = [_Search(reading, pins, most_bad) for reading in readings if any(reading.lines)]
    findings: list[Finding] = []
    last, tried = DEEPEST, 0
    for level in range(DEEPEST + 1):
        for found in (found for each in searches for found in each.trials(level)):
            findings += found
            tried += 1
            if stopping():
                last = level
                break
        if sure := [each for each in findings if each.covers_most and each.evidence >= CONVINCING]:
            last = min(last, max(level + BEYOND, SHALLOWEST, _depth_for_shadows(sure, level)))
        if level >= last:
            break
    return sorted(findings, key=lambda each: -each.merit), tried


def _depth_for_shadows(findings: Sequence[Finding], level: int) -> int:
    """An odd rule for one byte may follow from a plain rule for two, in a layout that is a little less likely."""
    if any(each.layout.field.width > 8 for each in findings):
        return 0
    return min(int(min(each.cost for each in findings)) - PLAINEST_RULE, level + 2 * BEYOND)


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

    def __init__(self, reading: Reading, pins: Pins, most_bad: int) -> None:
        self._reading, self._pins = reading, pins
        distinct = [packet for packet in reading.lines if packet]
        self._packets = Random(0).sample(distinct, min(len(distinct), MOST_JUDGED))
        share = min(1.0, 1.5 * len(self._packets) / len(distinct))  # a sample may have more than its part of the bad
        self._allowed = int(share * (most_bad - len(reading.lines.get("", ()))))
        self._places = Places(self._packets[:64], reading.notation, pins)
        families = DIGIT_FAMILIES if reading.notation == "digits" else FAMILIES
        self._families = [each for each in families if pins.family in (None, each.kind)]
        if len(distinct) < FEW:  # which any family with a constant to solve for would fit
            self._families = self._families[:2]
        self._horizon, self._fields = -1, list[tuple[float, Field]]()
        self._layouts: dict[Field, list[tuple[float, Layout]]] = {}
        self._checks: dict[Field, dict[str, int | None]] = {}
        self._surprise: dict[Field, float] = {}
        self._seen: set[tuple[Layout, str]] = set()

    def trials(self, level: int) -> Iterator[list[Finding]]:
        """What each trial finds, of those whose cost rounds up to this level."""
        cheapest = min(family.cost for family in self._families) if self._families else math.inf
        horizon = next(each for each in HORIZONS if each >= level)
        if horizon != self._horizon:
            self._horizon, self._fields, self._layouts = horizon, self._places.fields(horizon - cheapest), {}
        for field_cost, field in self._fields:
            if self._reading.cost + field_cost + cheapest > level:
                return
            if field not in self._layouts:
                self._layouts[field] = self._places.layouts(field, horizon - field_cost - cheapest)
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
            self._surprise[field] = surprise([each for each in self._checks[field].values() if each is not None])
        if self._surprise[field] - cost - family.cost < SUGGESTIVE:
            return []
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
        return [each for each in found if each is not None and each.evidence >= 0]

    def _judged(self, finding: Finding) -> Finding | None:
        carried, checks, bad_lines = self._checks[finding.layout.field], [], 0
        for packet in self._packets:
            if (check := carried[packet]) is not None and finding.check(packet) == check:
                checks.append(check)
            elif (bad_lines := bad_lines + len(self._reading.lines[packet])) > self._allowed:
                return None
        choice = math.log2(math.comb(len(self._packets), len(checks)))  # of which packets are bad
        evidence = surprise(checks) - choice - finding.cost
        covered, varying = self._varying_bits(finding.layout)
        if 2 * covered <= varying and covered <= finding.layout.field.width:  # one field that follows another
            return None
        return finding._replace(evidence=evidence, covers_most=2 * covered > varying)

    def _varying_bits(self, layout: Layout) -> tuple[int, int]:
        """In the longest packet: how many are covered, and how many there are besides the check."""
        shape = self._places.shape
        middle = "1" * (shape.longest - shape.shortest)
        at = max(shape.header, shape.shortest // 2)
        parts = layout.field.parts(shape.from_start[:at] + middle + shape.from_end[at:])
        varying, (start, stop) = parts[0] + parts[2] if parts else "", layout.span
        return varying[start : stop or None].count("1"), varying.count("1")
