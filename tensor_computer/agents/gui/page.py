"""What a program sees of a page, and what it can do to one. The form is the same for every task."""

from dataclasses import dataclass
from enum import IntFlag
from typing import Literal, NamedTuple, Protocol, TypeAlias

from tensor_computer.isa.devices import Port

WIDTH, HEIGHT = 160, 210
MAX_ACTIONS = 64  # in an episode

Sees: TypeAlias = Literal["elements", "pixels", "both"]
Fields: TypeAlias = tuple[tuple[str, str], ...]  # keys and values
Action: TypeAlias = tuple[tuple[Port, int], ...]  # the words written to the mouse and keyboard between two looks


class Button(IntFlag):
    """The buttons of a mouse event. As in X11, a notch of the wheel is a button."""

    LEFT = 1
    WHEEL_UP = 8
    WHEEL_DOWN = 16


class State(IntFlag):
    """An element's state. One that is ABOVE or BELOW has been scrolled out of view."""

    CHECKED = 1
    FOCUSED = 2
    DISABLED = 4
    ABOVE = 8
    BELOW = 16


class Element(NamedTuple):
    """A control, a run of text or an icon."""

    kind: str
    id: str
    style: str  # its first CSS class
    text: str
    value: str
    state: int
    x: int  # a point at which a click reaches it, or at which the wheel brings it into view
    y: int
    left: int
    top: int
    right: int
    bottom: int


@dataclass(frozen=True)
class Page:
    """One look at an episode."""

    request: str
    fields: Fields
    elements: tuple[Element, ...] = ()
    pixels: bytes = b""  # RGB, row by row
    reward: float | None = None  # once the episode is over

    @property
    def over(self) -> bool:
        """Whether the episode has ended."""
        return self.reward is not None

    @property
    def won(self) -> bool:
        """Whether it ended with the full reward. Partial credit is a failure."""
        return self.reward is not None and self.reward >= 1


def mouse_parts(word: int) -> tuple[int, int, int]:
    """The x, y and buttons that `mouse_event` put in a word."""
    return word & 0xFFF, word >> 12 & 0xFFF, word >> 24


class Surface(Protocol):
    """An episode under way, in the browser or in a recording."""

    @property
    def page(self) -> Page:
        """What it shows now."""

    def act(self, action: Action) -> None:
        """Deliver input, and look again."""
