"""Episodes as graphs of the pages seen and the actions between them, and running steps against those.

A seed fixes an episode, so an action is tried in the browser once and then looked up.
"""

import json
import math
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from tensor_computer.agents.gui.bridge import Player, packed
from tensor_computer.agents.gui.compiler import DATA_START, TEXT, compile_program
from tensor_computer.agents.gui.page import Action, Page, Sees, State
from tensor_computer.agents.gui.steps import Skill, Step, program_source, steps_for
from tensor_computer.agents.gui.tab import Episode, Tab
from tensor_computer.agents.gui.tasks import Task
from tensor_computer.isa.faults import MachineFaultError
from tensor_computer.isa.memory_map import Region
from tensor_computer.isa.semantics import WORD_BYTES

START = 0
LITERAL = re.compile(rf"{TEXT}|\b\d+\b")
LITERAL_BYTES = 4096
DETOUR = 4  # actions beyond the shortest way to a page, after which the episode is started again to save its time


class Recording:
    """What is known of one episode. Pages are numbered in the order found, and those that look alike are one."""

    def __init__(self, tab: Tab, task: Task, episode: Episode, sees: Sees) -> None:
        self.tab, self.task, self.episode, self.sees = tab, task, episode, sees
        tab.start(task, episode, sees)
        self.pages = [tab.page]
        self.edges: dict[tuple[int, Action], int] = {}
        self._numbers = {_likeness(tab.page): START}
        self._routes: list[tuple[Action, ...]] = [()]
        self._distances: dict[int, int] | None = None
        self._live = (tab.page, START)

    def extend(self, number: int, action: Action) -> None:
        """Try an action on a page in the browser, going there first if need be."""
        tab, route = self.tab, self._routes[number]
        if self._live[0] is not tab.page or self._live[1] != number or len(tab.history) > len(route) + DETOUR:
            tab.start(self.task, self.episode, self.sees)
            for earlier in route:
                tab.act(earlier)
        tab.act(action)
        after = self.edges[number, action] = self._numbers.setdefault(_likeness(tab.page), len(self.pages))
        if after == len(self.pages):
            self.pages.append(tab.page)
            self._routes.append((*route, action))
        self._routes[after] = min(self._routes[after], (*route, action), key=len)
        self._live, self._distances = (tab.page, after), None

    def distance(self, number: int) -> float:
        """The fewest recorded actions from a page to the full reward; infinite if no way is known."""
        if self._distances is None:
            sources = defaultdict(list)
            for (before, _), after in self.edges.items():
                sources[after].append(before)
            queue = [number for number, page in enumerate(self.pages) if page.won]
            self._distances = dict.fromkeys(queue, 0)
            for after in queue:
                for before in sources[after]:
                    if before not in self._distances:
                        self._distances[before] = self._distances[after] + 1
                        queue.append(before)
        return self._distances.get(number, math.inf)


def _likeness(page: Page) -> Page:
    """A page apart from the focus, on which no step depends. A button keeps it, as the only sign of being pressed."""
    blurred = (e if e.kind == "button" else e._replace(state=e.state & ~int(State.FOCUSED)) for e in page.elements)
    return replace(page, elements=tuple(blurred))


class Arrival(NamedTuple):
    """The page at which a step ends, and the actions that it took."""

    number: int
    actions: int


class _UnrecordedError(Exception):
    """A step has left the recording."""


class _Cursor:
    """A surface that follows a recording."""

    def __init__(self, recording: Recording, number: int, live: bool) -> None:
        self.recording, self.number, self.live, self.actions = recording, number, live, 0

    @property
    def page(self) -> Page:
        return self.recording.pages[self.number]

    def act(self, action: Action) -> None:
        if (self.number, action) not in self.recording.edges:
            if not self.live:
                raise _UnrecordedError
            self.recording.extend(self.number, action)
        self.number = self.recording.edges[self.number, action]
        self.actions += 1


class Rehearsal:
    """Runs steps on the machine, against recordings. Steps that differ only in their literals share one program."""

    def __init__(self, skills: Sequence[Skill]) -> None:
        self.skills = tuple(skills)
        self.runs = 0
        self._players: dict[str, Player] = {}
        self._prepared: dict[str, tuple[Player, bytes]] = {}
        self._outcomes: dict[tuple[str, Recording, int], Arrival] = {}
        self._gaps: dict[tuple[str, Recording, int], int] = {}  # the size of a recording when a step last left it
        self._offers: dict[tuple[Recording, int], list[Step]] = {}

    def offers(self, recording: Recording, number: int) -> list[Step]:
        """The steps to try on a page."""
        if (recording, number) not in self._offers:
            self._offers[recording, number] = steps_for(recording.pages[number], self.skills)
        return self._offers[recording, number]

    def recall(self, step: Step, recording: Recording, number: int) -> Arrival | None:
        """Where a step leads, or None if that takes the browser."""
        key = (step.source, recording, number)
        if key in self._outcomes or self._gaps.get(key) != len(recording.edges):
            with suppress(_UnrecordedError):
                return self.follow(step, recording, number, live=False)
        self._gaps[key] = len(recording.edges)
        return None

    def follow(self, step: Step, recording: Recording, number: int, live: bool = True) -> Arrival:
        """Where a step leads, using the browser where the recording ends."""
        key = (step.source, recording, number)
        if key not in self._outcomes:
            cursor = _Cursor(recording, number, live)
            if not cursor.page.over:
                player, data = self._prepared.get(step.source) or self._prepare(step)
                self.runs += 1
                try:
                    player.play(cursor, data)
                except MachineFaultError:
                    cursor.number = number
            self._outcomes[key] = Arrival(cursor.number, cursor.actions)
        return self._outcomes[key]

    def _prepare(self, step: Step) -> tuple[Player, bytes]:
        """The program for a step's shape, which reads the literals from the start of its data; and that data."""
        values = [json.loads(literal) for literal in LITERAL.findall(step.source)]
        addresses = iter(range(DATA_START, DATA_START + LITERAL_BYTES, WORD_BYTES))
        shape = LITERAL.sub(lambda _: f"word({next(addresses)})", step.source)
        if shape not in self._players:
            source = program_source("_step", [step._replace(source=shape)], self.skills)
            self._players[shape] = Player(compile_program(source, reserved=LITERAL_BYTES))
        self._prepared[step.source] = self._players[shape], packed(Region(DATA_START, LITERAL_BYTES), values)
        return self._prepared[step.source]
