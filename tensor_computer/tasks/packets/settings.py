"""What a user may pin down about a dump. Whatever is left out is searched for."""

from typing import NamedTuple

from tensor_computer.tasks.packets.layout import ORDERS
from tensor_computer.tasks.packets.notations import NOTATIONS
from train_harness.errors import UserError

KINDS = ("crc", "digest", "sum", "weighted", "fletcher", "hash")


class Pins(NamedTuple):
    """Offsets are in bits, as in `Layout`."""

    notation: str | None = None
    position: int | None = None
    width: int | None = None
    order: str | None = None
    start: int | None = None
    stop: int | None = None
    family: str | None = None
    bad: float = 0.1  # the largest share of the lines that may fail

    @classmethod
    def from_settings(
        cls,
        notation: str | None = None,
        at: float | None = None,
        width: int | None = None,
        order: str | None = None,
        start: float | None = None,
        stop: float | None = None,
        family: str | None = None,
        bad: float = 0.1,
    ) -> "Pins":
        """From a task's settings, which give offsets in bytes."""
        for name, value, known in (
            ("notation", notation, NOTATIONS),
            ("order", order, ORDERS),
            ("family", family, KINDS),
        ):
            if value is not None and value not in tuple(known):
                raise UserError(f"task.{name}={value}: choose from {', '.join(known)}.")
        if width is not None and not (type(width) is int and 1 <= width <= 64):
            raise UserError(f"task.width={width}: give the bits that the check takes in a packet, from 1 to 64.")
        if not (isinstance(bad, int | float) and 0 <= bad < 0.5):
            raise UserError(f"task.bad={bad}: give the share of packets that may be bad, from 0 to under 0.5.")
        position, first, last = (_bits(*each) for each in (("at", at), ("start", start), ("stop", stop)))
        if first is not None and first < 0:
            raise UserError(f"task.start={start}: give the number of bytes to skip at the start, from 0.")
        return cls(notation, position, width, order, first, last, family, bad)


def _bits(name: str, offset: object) -> int | None:
    if offset is None:
        return None
    if not (isinstance(offset, int | float) and (8.0 * offset).is_integer()):
        raise UserError(f"task.{name}={offset}: give an offset in bytes. A nibble is 0.5, and a bit 0.125.")
    return int(8 * offset)
