"""The layouts that a dump may have, each with its cost: the bits that it takes to pick it out among real protocols."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from tensor_computer.tasks.packets.layout import Field, Layout
from tensor_computer.tasks.packets.settings import Pins

WIDTH_COSTS = {8: 1.5, 16: 1.5, 32: 2.5, 4: 3.0, 24: 3.5, 64: 4.0, 12: 5.0, 40: 5.0, 48: 5.0, 56: 5.0}
FARTHEST = 8 * 32  # bits from either end
STEADY_SHARE = 0.88  # of the packets that must agree on a bit for it to count as constant, in spite of bad receptions


class Shape(NamedTuple):
    """What the packets of a dump have in common."""

    shortest: int
    longest: int
    grain: int  # 8, 4 or 1: the unit that nearly all lengths are multiples of
    from_start: str  # "1" where a bit varies, for the shortest packet's bits
    from_end: str  # the same, lined up at the end

    @classmethod
    def of(cls, packets: Sequence[str]) -> "Shape":
        """Lengths that only a few packets have, at either extreme, are left out."""
        lengths = sorted(map(len, packets))
        few = int((1 - STEADY_SHARE) * len(packets))
        shortest, longest = lengths[few], lengths[-1 - few]
        grain = next(unit for unit in (8, 4, 1) if sum(length % unit != 0 for length in lengths) <= few)
        whole = [packet for packet in packets if len(packet) >= shortest]

        def varying(parts: list[str]) -> str:
            ones = [column.count("1") for column in zip(*parts, strict=True)]
            return "".join("1" if few < count < len(parts) - few or len(parts) < 3 else "0" for count in ones)

        ends = (varying([each[:shortest] for each in whole]), varying([each[-shortest:] for each in whole]))
        return cls(shortest, longest, grain, *ends)

    @property
    def header(self) -> int:
        """The bits at the start that are constant."""
        return len(self.from_start) - len(self.from_start.lstrip("0"))

    @property
    def trailer(self) -> int:
        """The bits at the end that are constant."""
        return len(self.from_end) - len(self.from_end.rstrip("0"))

    def tail(self, field: Field) -> int:
        """The bits at the end that a check there and the constant bytes before it take, or else the trailer's."""
        if field.position >= 0:
            return self.trailer // 8 * 8
        before = self.from_end[: field.position]
        return (len(before) - len(before.rstrip("0"))) // 8 * 8 - field.position

    def varying(self, position: int, width: int) -> str:
        """Which of the bits at a position vary."""
        return (self.from_start[position:] if position >= 0 else self.from_end[position:])[:width]


class Places:
    """Proposes fields for the check, and for each what it may cover."""

    def __init__(self, packets: Sequence[str], notation: str, pins: Pins) -> None:
        self.shape, self._packets, self._notation, self._pins = Shape.of(packets), packets, notation, pins
        self._step = 8 if notation in ("text", "digits", "decimal", "unpadded_hex") else 1

    def fields(self, most: float) -> list[tuple[float, Field]]:
        """Those that cost at most so much, the cheapest first."""
        shape, pins = self.shape, self._pins
        widths = (
            {pins.width: 0.0} if pins.width else {w: self._width_cost(w) for w in range(self._step, 65, self._step)}
        )
        found = []
        for width, width_cost in widths.items():
            for cost, position in self._positions(width, most - width_cost):
                varying = shape.varying(position, width)
                if "1" not in varying and pins.position is None:
                    continue
                cost += width_cost + 2 * sum("1" not in varying[at : at + 8] for at in range(0, width - 7, 8))
                found += [(cost + extra, field) for extra, field in self._orders(position, width)]
        return sorted(each for each in found if each[0] <= most)

    def layouts(self, field: Field, most: float) -> list[tuple[float, Layout]]:
        """What a check in this field may cover, at a cost of at most so much, the cheapest first."""
        pins, found = self._pins, []
        starts = self._starts(field) if pins.start is None else {pins.start: 0.0}
        stops = self._stops(field) if pins.stop is None else {pins.stop: 0.0}
        for start, start_cost in starts.items():
            for stop in [stop for stop, cost in stops.items() if start_cost + cost <= most]:
                layout, cost = Layout(field, start, stop), start_cost + stops[stop]
                if layout.covered_bits(self.shape.longest) <= 0:
                    continue
                layout = layout.in_units_for(self._usual_lengths)
                cost += 0.0 if layout.unit >= self.shape.grain or (field.width | field.position) % 8 else 1.0
                found.append((cost, layout))
                if start <= field.position and stop <= 0 and (field.position - start | field.width) % layout.unit == 0:
                    found.append((cost + 2, layout._replace(zeroed=True)))
        return sorted(found)

    @cached_property
    def _usual_lengths(self) -> list[int]:
        """The packets' lengths, or just one if nearly all leave the same remainder of a byte."""
        lengths = [len(packet) for packet in self._packets]
        rest, count = Counter(length % 8 for length in lengths).most_common(1)[0]
        return [self.shape.longest // 8 * 8 + 8 + rest] if count >= STEADY_SHARE * len(lengths) else lengths

    def _width_cost(self, width: int) -> float:
        if self._notation == "digits":
            return {8: 0.5, 16: 2.0}.get(width, math.inf)
        if self.shape.grain == 1 and width not in (8, 16):
            return min(WIDTH_COSTS.get(width, math.inf), 4.0 if 3 <= width <= 16 else 6.0)
        return WIDTH_COSTS.get(width, 6.0 if width % 4 == 0 else 7.0 if width < 16 else 9.0)

    def _offset_cost(self, bits: int, constant: int) -> float:
        """Of leaving out so many bits at an end that has `constant` constant ones. Nothing is commonest."""
        if bits == 0:
            return 0.7
        if bits == constant - constant % 8 or (bits == constant and bits % 4 == 0):
            return 2.0
        unit = 8 if bits % 8 == 0 else 4 if bits % 4 == 0 else 1
        misfit = 0.0 if unit == 8 else 1.0 if unit >= self.shape.grain else 2.5 if unit == 4 else 3.5
        return (2.0 if bits <= constant else 2.5) + misfit + 1.1 * math.log2(bits / unit)

    def _offsets(self, most: int) -> range:
        return range(0, min(most, FARTHEST) + 1, self._step)

    def _positions(self, width: int, most: float) -> Iterator[tuple[float, int]]:
        shape, room = self.shape, self.shape.shortest - width
        if self._pins.position is not None:
            yield 0.0, self._pins.position
            return
        reach = room // 2 if shape.shortest == shape.longest else room  # at one length, either end can name a place
        for bits in self._offsets(reach) if room > 0 else ():
            from_end = self._offset_cost(bits, shape.trailer) + (1.5 if bits > shape.trailer else 0.0)
            from_start = self._offset_cost(bits, shape.header) + 3
            yield from (each for each in ((from_end, -bits - width), (from_start, bits)) if each[0] <= most)

    def _orders(self, position: int, width: int) -> Iterator[tuple[float, Field]]:
        costs = {"big": 0.0 if width <= 8 or width % 8 else 1.0}
        if width > 8 and width % 8 == 0:
            costs["little"] = 1.0
        if width in (8, 12, 16):
            costs["nibbles"] = 4.0
        if self._notation == "text":
            costs = {order: cost + 4 for order, cost in costs.items()}
        for order in ("hex", "decimal") if width % 8 == 0 and position % 8 == 0 else ():
            field, some = Field(position, width, order), self._packets[:16]
            if sum(field.read(packet) is not None for packet in some) >= 0.75 * len(some):
                costs[order] = 0.0 if self._notation == "text" else 1.0
        if self._notation == "digits":
            costs = {"digits": 0.0}
        if self._pins.order:
            costs = {self._pins.order: 0.0} if Field(position, width, self._pins.order).is_sound else {}
        return ((cost, Field(position, width, order)) for order, cost in costs.items())

    def _starts(self, field: Field) -> dict[int, float]:
        shape, after = self.shape, field.position + field.width
        before = field.position if field.position >= 0 else shape.shortest + field.position
        starts = {bits: self._offset_cost(bits, shape.header) for bits in self._offsets(before - 1)}
        if field.position >= 0:
            later = self._offsets(min(shape.shortest - after - 1, 64))
            starts |= {after + bits: self._offset_cost(bits, 0) + (1.0 if bits else 0.0) for bits in later}
        return starts or {0: 0.0}

    def _stops(self, field: Field) -> dict[int, float]:
        shape = self.shape
        if field.position >= 0:
            room = shape.shortest - field.position - field.width - 1
            stops = {
                -bits: self._offset_cost(bits, shape.trailer) + (1.0 if bits else -0.5)
                for bits in self._offsets(min(room, 64))
            }
            return stops | ({field.position: 2.0} if field.position else {})
        before = shape.from_end[: field.position]
        constant = len(before) - len(before.rstrip("0"))
        stops = {
            field.position - bits: self._offset_cost(bits, constant) + (1.0 if bits else -0.5)
            for bits in self._offsets(min(len(before) - 1, 64))
        }
        return stops | ({0: 2.0} if "1" in shape.from_end[field.position :][field.width :] else {})
