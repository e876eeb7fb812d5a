"""Checks that several analyses make of their settings."""

from train_harness.errors import UserError


def check_whole(settings: object, **least: int) -> None:
    """Refuse each named setting that is not a whole number, or is below its `least`."""
    for name, lowest in least.items():
        if not (isinstance(value := getattr(settings, name), int) and value >= lowest):
            raise UserError(f"{name}={value}: must be a whole number, at least {lowest}.")
