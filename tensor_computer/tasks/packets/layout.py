"""Where a packet's check lies, how it is written, and what it covers. Every offset and width is in bits."""

import math
import re
from collections.abc import Iterable
from typing import NamedTuple

from tensor_computer.tasks.packets.notations import bits_of, bytes_of

ORDERS = {
    "big": "high byte first",
    "little": "low byte first",
    "nibbles": "low nibble first",
    "hex": "in hex characters",
    "decimal": "in decimal characters",
    "digits": "in decimal digits",
}
UNITS = {8: "byte", 4: "nibble", 1: "bit"}
_DIGIT_VALUES = bytes.maketrans(b"0123456789abcdef", bytes(range(16)))


class Field(NamedTuple):
    """The place of the check. A negative position counts from the packet's end."""

    position: int
    width: int
    order: str = "big"

    @property
    def is_sound(self) -> bool:
        """Whether a check of this width can be written in this order."""
        step = {"big": 1, "nibbles": 4}.get(self.order, 8)
        return self.order in ORDERS and 0 < self.width <= 64 and self.width % step == 0

    @property
    def capacity(self) -> int:
        """How many values it can hold."""
        if (self.order, self.width) == ("digits", 8):
            return 11  # ten is written X
        if self.order in ("decimal", "digits"):
            return 10 ** (self.width // 8)
        return 1 << (self.width // 2 if self.order == "hex" else self.width)

    def parts(self, packet: str) -> tuple[str, str, str] | None:
        """The bits before the check, its own, and those after it; or None if the packet is too short."""
        at = self.position if self.position >= 0 else len(packet) + self.position
        if not 0 <= at <= len(packet) - self.width:
            return None
        return packet[:at], packet[at : at + self.width], packet[at + self.width :]

    def read(self, packet: str) -> int | None:
        """The check that a packet carries, or None if it has none here."""
        if (parts := self.parts(packet)) is None:
            return None
        if self.order not in ("hex", "decimal", "digits"):
            return int(self._turned(parts[1]), 2)
        data = bytes_of(parts[1])
        if self.order == "digits":
            return sum(digit * 10**place for place, digit in enumerate(reversed(data)))
        pattern, base = (b"[0-9A-Fa-f]+", 16) if self.order == "hex" else (b"[0-9]+", 10)
        return int(data, base) if re.fullmatch(pattern, data) else None

    def filled(self, packet: str, check: int) -> str:
        """A packet with this check in the place of its own."""
        parts, size = self.parts(packet), self.width // 8
        assert parts is not None
        if self.order == "digits":
            written = bits_of(bytes([check]) if size == 1 else f"{check:0{size}}".encode().translate(_DIGIT_VALUES))
        elif self.order in ("hex", "decimal"):
            written = bits_of(f"{check:0{size}{'X' if self.order == 'hex' else 'd'}}".encode())
        else:
            written = self._turned(f"{check:0{self.width}b}")
        return parts[0] + written + parts[2]

    def made_room(self, unchecked: str) -> str:
        """A packet that lacks its check, with zeros put there."""
        at = self.position if self.position >= 0 else max(0, len(unchecked) + self.position + self.width)
        return unchecked[:at] + "0" * self.width + unchecked[at:]

    def _turned(self, bits: str) -> str:
        if self.order == "big":
            return bits
        size = 8 if self.order == "little" else 4
        return "".join(bits[at : at + size] for at in range(self.width - size, -1, -size))


class Layout(NamedTuple):
    """A check, and the bits from `start` to `stop` that it covers. A stop of zero or less counts from the end.

    A program's argument is the packet without its check, cut into items of `unit` bits that line up with `start`.
    """

    field: Field
    start: int = 0
    stop: int = 0
    zeroed: bool = False  # the check's own place is covered, as zeros
    unit: int = 8

    @property
    def span(self) -> tuple[int, int]:
        """`start` and `stop`, in a packet without its check."""
        position, width, _ = self.field
        start, stop = (at - width if 0 <= position < at else at for at in (self.start, self.stop))
        return start, stop + width if stop <= position < 0 else stop

    @property
    def items(self) -> slice:
        """The covered part of the argument."""
        start, stop = self.span
        return slice(start // self.unit, stop // self.unit if stop > 0 else -(-stop // self.unit) or None)

    @property
    def zeros(self) -> tuple[int, int]:
        """Where among the covered items the zeros of a zeroed check go, and how many they are."""
        return (self.field.position - self.start) // self.unit, self.field.width // self.unit

    def covered_bits(self, length: int) -> int:
        """How many bits are covered in a packet of this length, the check's own place aside."""
        start, stop = self.span
        rest = length - self.field.width
        return (min(stop, rest) if stop > 0 else rest + stop) - start

    def in_units_for(self, lengths: Iterable[int]) -> "Layout":
        """The same layout, with the largest items that the covered part of packets of these lengths is made of."""
        sizes = [self.covered_bits(length) for length in lengths]
        common = math.gcd(8, *sizes, *((self.field.position - self.start, self.field.width) if self.zeroed else ()))
        return self._replace(unit=common if common in UNITS else 1)

    def argument(self, packet: str) -> bytes | None:
        """A packet as the program takes it, or None if it cannot have this layout."""
        parts, covered = self.field.parts(packet), self.covered_bits(len(packet))
        if parts is None or covered <= 0 or covered % self.unit:
            return None
        bits = (parts[0] + parts[2])[self.span[0] % self.unit :]
        bits = bits[: len(bits) - len(bits) % self.unit]
        if self.unit == 8:
            return bytes_of(bits)
        digits = bits if self.unit == 1 else f"{int(bits, 2):0{len(bits) // 4}x}"
        return digits.encode().translate(_DIGIT_VALUES)

    def message(self, packet: str) -> bytes | None:
        """The items that the check is computed from."""
        if (argument := self.argument(packet)) is None:
            return None
        message = argument[self.items]
        if self.zeroed:
            at, count = self.zeros
            return message[:at] + bytes(count) + message[at:]
        return message

    def describe(self, byte: str = "byte") -> str:
        """In words, where a packet's bytes are called `byte`."""
        position, width, order = self.field
        size, after = amount(width, byte), -position - width
        if position >= 0:
            place = f"the first {size}" if position == 0 else f"the {size} after the first {amount(position, byte)}"
        else:
            place = f"the last {size}" if after == 0 else f"the {size} before the last {amount(after, byte)}"
        if order not in ("big", "digits") or (order == "big" and width > 8 and width % 8 == 0):
            place += f", {ORDERS[order]}"
        follows = position >= 0 and self.start == position + width
        precedes = self.stop == position != 0
        covered = "everything after it" if follows else "everything before it" if precedes else "the rest"
        if self.stop > 0 and not precedes:
            covered = f"the first {amount(self.stop, byte)}"
        left_out = [f"the first {amount(self.start, byte)}"] if self.start and not follows else []
        if self.stop < position < 0:
            covered = "everything before it"
            left_out.append(f"the {amount(position - self.stop, byte)} next to it")
        elif self.stop < 0 and not precedes:
            left_out.append(f"the last {amount(-self.stop, byte)}")
        covered += f" but {' and '.join(left_out)}" if left_out else ""
        return f"The check is {place}. It covers {covered}{', with zeros in its own place' if self.zeroed else ''}."


def amount(bits: int, byte: str = "byte") -> str:
    """A number of bits in the largest unit that divides it, such as "3 nibbles", or "byte" for just one."""
    unit = next(unit for unit in UNITS if bits % unit == 0)
    name = byte if unit == 8 else UNITS[unit]
    return name if bits == unit else f"{bits // unit} {name}s"
