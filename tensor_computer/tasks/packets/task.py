"""A dump of packets as a task: `task=packets`."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tensor_computer.tasks.packets.dump import Dump
from tensor_computer.tasks.packets.settings import Pins


@dataclass(frozen=True)
class PacketsTask:
    """Find the check that a dump's packets carry."""

    dump: Dump
    pins: Pins = field(default_factory=Pins)

    @classmethod
    def from_file(cls, path: str | Path, **settings: Any) -> "PacketsTask":
        """The settings are those of `Pins.from_settings`."""
        pins = Pins.from_settings(**settings)
        return cls(Dump.from_file(str(path)), pins)
