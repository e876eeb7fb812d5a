"""The parts of a page that show a program: its code, its variables along the text, and its automaton."""

from typing import NamedTuple


class Code(NamedTuple):
    """Source code."""

    caption: str
    text: str


class Track(NamedTuple):
    """A variable along some text. Each list but `events` has an entry for each symbol."""

    name: str
    notes: list[str]  # paragraphs
    code: str
    events: list[str]  # names for its values
    is_ordered: bool  # whether those are amounts, and not categories
    is_spaced: bool  # whether the symbols are words or numbers, and not characters
    symbols: list[str]  # each with a character for each byte
    opens: list[bool]  # whether a sequence starts there
    program: list[int]  # the event that holds once the symbol is read
    network: list[float]  # the one that is read from the network's state; the expected one, if they are ordered


class Graph(NamedTuple):
    """An automaton that starts in state 0."""

    caption: str
    states: int
    edges: list[tuple[int, int, str]]  # from, to, and a label
