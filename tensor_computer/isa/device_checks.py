"""What both machines ask of their devices' settings."""

from collections.abc import Iterable

from tensor_computer.isa.devices import MAX_NTM_ROWS, SCREEN_HEIGHT, SCREEN_WIDTH
from train_harness.errors import UserError


def check_distinct(devices: Iterable[object]) -> None:
    """Refuse two devices that would answer at the same addresses."""
    kinds = [(type(device), getattr(device, "port", None)) for device in devices]
    if repeated := [kind.__name__ for kind, port in kinds if kinds.count((kind, port)) > 1]:
        raise UserError(f"{repeated[0]} is attached twice, and has only one place on the bus.")


def check_screen(width: int, height: int) -> None:
    """Refuse a screen that does not fit the framebuffer's addresses."""
    if min(width, height) < 1 or width * height > SCREEN_WIDTH * SCREEN_HEIGHT:
        raise UserError(f"A screen has at most {SCREEN_WIDTH} × {SCREEN_HEIGHT} pixels, not {width} × {height}.")


def check_ntm(rows: int) -> None:
    """Refuse a number of rows that the head cannot wrap around."""
    if not 1 <= rows <= MAX_NTM_ROWS or rows & (rows - 1):
        raise UserError(f"NTM memory has a power of two rows, at most {MAX_NTM_ROWS:,}, not {rows}.")


def check_ring(slots: int) -> None:
    """Refuse a ring that holds no word beside its free slot."""
    if slots < 2:
        raise UserError(f"A ring needs at least 2 slots, not {slots}.")


def check_timer(period: int) -> None:
    """Refuse a timer that would tick without an instruction."""
    if period < 1:
        raise UserError(f"The timer's period is at least 1 instruction, not {period}.")
