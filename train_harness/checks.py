"""Checks of settings, for objects that Python code can also make."""

import math

from train_harness.errors import UserError


def check_whole(settings: object, **least: int) -> None:
    """Refuse each named setting that is not a whole number, or is below its `least`."""
    for name, lowest in least.items():
        if not (isinstance(value := getattr(settings, name), int) and value >= lowest):
            raise UserError(f"{name}={value}: must be a whole number, at least {lowest}.")


def check_between(settings: object, *names: str, most: float = math.inf) -> None:
    """Refuse each named setting that is not a finite number from 0 to `most`."""
    for name in names:
        if not (isinstance(value := getattr(settings, name), int | float) and 0 <= value <= most and value < math.inf):
            raise UserError(f"{name}={value}: must be a number from 0 {f'to {most}' if most < math.inf else 'up'}.")
