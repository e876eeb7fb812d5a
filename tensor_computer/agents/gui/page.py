"""What a program sees of a page, and what it can do to one. The form is the same for every task."""

from dataclasses import dataclass
from enum import IntEnum, IntFlag
from typing import Literal, NamedTuple, Protocol, TypeAlias

from tensor_computer.isa.devices import Port

WIDTH, HEIGHT = 160, 210
WHEEL_PIXELS = 60  # for each notch
MAX_ACTIONS = 64  # in an episode
MOST_WAITS = 20  # actions, for an element of a plain page to appear
VERBS = {  # each with the type of its argument
    **dict.fromkeys(("click", "ctrl_click", "shift_click", "hover", "press_enter")),
    **dict.fromkeys(("fill", "drag", "click_picture"), str),
    **dict.fromkeys(("nudge", "scroll", "drag_across", "drag_down"), int),
}

Sees: TypeAlias = Literal["elements", "pixels", "both"]
Fields: TypeAlias = tuple[tuple[str, str], ...]  # keys and values
Action: TypeAlias = tuple[tuple[Port, int], ...]  # the words written to the mouse and keyboard between two looks

# The buttons of a mouse event. As in X11, a notch of the wheel is one, and so is a key held down.
Button = IntFlag("Button", {"LEFT": 1, "WHEEL_UP": 8, "WHEEL_DOWN": 16, "CTRL": 32, "SHIFT": 64})
Key = IntEnum("Key", {"SELECT_ALL": 1, "ARROW_UP": 17, "ARROW_DOWN": 18})
# ABOVE and BELOW: scrolled out of view. STEPS: arrow keys change it. UNREACHED: a click cannot hit it, or its text.
State = IntFlag("State", "CHECKED FOCUSED DISABLED ABOVE BELOW STEPS SCROLLS READ_ONLY UNREACHED")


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
    tag: str = ""  # or an input's type
    colour: str = ""
    label: str = ""  # the text of the smallest block that holds it and something else
    path: str = ""  # in the document. It names the element within one episode, and programs do not see it.

    @property
    def area(self) -> int:
        """In pixels."""
        return (self.right - self.left) * (self.bottom - self.top)


class Move(NamedTuple):
    """One of `VERBS`, done to the element at a path. A drag's argument is the path of the element to drop it on."""

    verb: str
    path: str
    argument: str | int = ""


Trace: TypeAlias = tuple[Move, ...]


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
    """An episode under way."""

    @property
    def page(self) -> Page:
        """What it shows now."""

    def act(self, action: Action) -> None:
        """Deliver input, and look again."""
