"""Demonstrations: what a person did in one episode. They take the place of exploring, and no reward is read."""

import json
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from tensor_computer.agents.gui.browser import BrowserError
from tensor_computer.agents.gui.page import MAX_ACTIONS, VERBS, Move, Page, State, Surface, Trace
from tensor_computer.agents.gui.playing import play
from tensor_computer.agents.gui.program import Step, is_excessive
from tensor_computer.agents.gui.tab import Episode, Tab, script
from tensor_computer.agents.gui.terms import View
from tensor_computer.agents.gui.trials import Trial
from train_harness.errors import UserError
from train_harness.storage import read_text

FORMAT, VERSION, MAX_BYTES = "tensor-computer demonstration", 1, 2**20
POLL_SECONDS = 0.05


class Demonstration(NamedTuple):
    """The moves made in an episode of a task, which `find_task` finds."""

    task: str
    episode: Episode
    moves: Trace

    def text(self) -> str:
        """Its file."""
        seed, _, fields = self.episode
        stored = {"format": FORMAT, "version": VERSION, "task": self.task}
        stored |= {"seed": seed} if fields is None else {"fields": dict(fields)}
        moves = [move._asdict() for move in self.moves]
        return json.dumps(stored | {"moves": moves}, indent=2, ensure_ascii=False) + "\n"


def load_demonstration(path: str | Path) -> Demonstration:
    """The demonstration in a file."""
    try:
        stored = json.loads(read_text(path, MAX_BYTES))
        if stored["format"] == FORMAT and stored["version"] > VERSION:
            raise UserError(f"{path}: version {stored['version']} is newer than {VERSION}. Upgrade to open it.")
        moves, fields = tuple(Move(**move) for move in stored["moves"]), stored.get("fields")
        episode = Episode(stored["seed"], "train") if fields is None else Episode(fields=(*fields.items(),))
        texts = [stored["task"], episode.seed, *(fields or {}).values(), *(move.path for move in moves)]
        if stored["format"] != FORMAT or not all(type(text) is str for text in texts) or any(map(_is_unsound, moves)):
            raise ValueError
    except (AttributeError, KeyError, RecursionError, TypeError, ValueError):
        raise UserError(f"{path}: not a demonstration, or damaged. `tc-vm record` writes one.") from None
    if not 0 < len(moves) <= MAX_ACTIONS:
        raise UserError(f"{path}: has {len(moves):,} moves, and a demonstration has from 1 to {MAX_ACTIONS}.")
    return Demonstration(stored["task"], episode, moves)


def _is_unsound(move: Move) -> bool:
    verb, _, argument = move
    return verb == "click_picture" or type(argument) is not (VERBS[verb] or str) or is_excessive(argument)


def record(tab: Tab, meanwhile: Callable[[], object] = lambda: time.sleep(POLL_SECONDS)) -> Demonstration:
    """What is done in the tab's episode until that ends, the window is closed or Ctrl-C is pressed."""
    tab.evaluate(script("recorder.js"))
    moves, is_over = [], False
    with suppress(BrowserError, KeyboardInterrupt):
        while tab.browser and not is_over:
            meanwhile()
            moves, is_over = tab.browser.evaluate("[recorder.moves, observer.isOver()]")
    return Demonstration(tab.task.reference, tab.episode, tuple(map(Move._make, moves)))


class Demonstrated(Trial):
    """An episode that only the demonstrated moves win. Boxes that were filled one after another are put in order."""

    in_order = True

    def __init__(self, tab: Tab, demonstration: Demonstration) -> None:
        super().__init__(tab, demonstration.episode, real=True)
        for are_fills, run in groupby(demonstration.moves, key=lambda move: move.verb == "fill"):
            places = self.view(self.solution).positions if are_fills else {}
            for move in sorted(run, key=lambda move: places.get(move.path, len(places))):
                if move.path not in self.view(self.solution).positions:
                    raise UserError(f"{tab.task.reference}: has no {move.path} to {move.verb}. Record it again.")
                self.solution += (move,)
        self._end = _contents(super()._page(self.solution, looking=True))
        self.views[self.solution] = View(replace(self.view(()).page, reward=1))

    def is_matched_by(self, policy: Callable[[Surface], None]) -> bool:
        """Whether a policy leaves the page as the person did."""
        play(policy, self.tab, self.tab.task, self.episode, "elements")
        return _contents(self.tab.page) == self._end

    def _page(self, trace: Trace, looking: bool) -> Page:
        return super()._page(trace, looking) if trace == self.solution[: len(trace)] else Page("", (), reward=-1)

    def wins(self, trace: Trace) -> bool:
        """Whether a trace is the demonstration."""
        return trace == self.solution


def needed_steps(steps: Sequence[Step], trials: Sequence[Demonstrated]) -> list[int]:
    """The positions of the steps that have no test or loop, and act in every demonstration."""
    plain = (at for at, step in enumerate(steps) if not (step.test or step.loops))
    return [at for at in plain if all(each.follow(steps[: at + 1]) != each.follow(steps[:at]) for each in trials)]


def _contents(page: Page) -> list[tuple[object, ...]]:
    return [(e.path, e.text, e.value, e.state & State.CHECKED) for e in page.elements]
