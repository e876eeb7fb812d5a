"""Playing whole episodes in the browser, with the agent's time and the browser's kept apart."""

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tensor_computer.agents.gui.page import Action, Page, Sees, Surface, mouse_parts
from tensor_computer.agents.gui.tab import Episode, Tab
from tensor_computer.agents.gui.tasks import Task
from tensor_computer.isa.devices import Port
from tensor_computer.isa.faults import MachineFaultError

ZOOM, POINTER_RADIUS, POINTER_COLOUR, FRAMES_PER_SECOND = 2, 8, (230, 0, 120), 1.5


class Outcome(NamedTuple):
    """How an episode went."""

    request: str
    won: bool
    actions: int
    agent_seconds: float  # of CPU time
    browser_seconds: float  # of wall time
    fault: str  # the program's, if it had one


class Film:
    """An episode's screens, each with a ring where the mouse goes next."""

    def __init__(self) -> None:
        self.frames: list[NDArray[np.uint8]] = []

    def shoot(self, tab: Tab, action: Action = ()) -> None:
        """Add the present screen."""
        (width, height), zoom = tab.episode.window, ZOOM if tab.episode.fields is None else 1
        frame = np.frombuffer(tab.screenshot(), np.uint8).reshape(height, width, -1).repeat(zoom, 0).repeat(zoom, 1)
        rows, columns = np.indices(frame.shape[:2])
        for x, y, _ in (mouse_parts(word) for port, word in action if port == Port.MOUSE):
            frame[abs(np.hypot(columns - zoom * x, rows - zoom * y) - POINTER_RADIUS) < 1.5] = POINTER_COLOUR
        self.frames.append(frame)

    def gif(self) -> bytes:
        """The animation."""
        from tensor_computer.agents.pictures import gif

        return gif(self.frames, FRAMES_PER_SECOND)


class _Watched:
    """The tab as a surface, counting the CPU time that it takes in this process."""

    def __init__(self, tab: Tab, film: Film | None) -> None:
        self.tab, self.film, self.seconds = tab, film, 0.0

    @property
    def page(self) -> Page:
        return self.tab.page

    def act(self, action: Action) -> None:
        started = time.process_time()
        if self.film:
            self.film.shoot(self.tab, action)
        self.tab.act(action)
        self.seconds += time.process_time() - started


def play(
    policy: Callable[[Surface], None], tab: Tab, task: Task, episode: Episode, sees: Sees, film: Film | None = None
) -> Outcome:
    """Let a policy, such as `Player.play`, act in one episode."""
    tab.start(task, episode, sees)
    surface, fault, waited, started = _Watched(tab, film), "", tab.seconds, time.process_time()
    try:
        policy(surface)
    except MachineFaultError as error:
        fault = str(error)
    seconds, waited = time.process_time() - started - surface.seconds, tab.seconds - waited
    if film:
        film.shoot(tab)
    return Outcome(tab.page.request, tab.page.won, len(tab.history), seconds, waited, fault)
