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
from tensor_computer.agents.gui.descriptions import descriptions
from tensor_computer.agents.gui.page import MAX_ACTIONS, MOST_WAITS, VERBS, Move, Page, State, Surface, Trace
from tensor_computer.agents.gui.playing import play
from tensor_computer.agents.gui.program import Step, is_excessive
from tensor_computer.agents.gui.synthesis import synthesize
from tensor_computer.agents.gui.tab import Episode, Tab, script
from tensor_computer.agents.gui.terms import NAMED, View, field
from tensor_computer.agents.gui.trials import Trial
from tensor_computer.isa.devices import Port
from tensor_computer.language.tree import walk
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
            moves, is_over = tab.browser.evaluate("[tcRecorder.moves, tcObserver.isOver()]")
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
                    self.views[self.solution] = View(self._awaited(move))
                    self._last = tab.page, self.solution
                self.solution += (move,)
        self._end = _contents(super()._page(self.solution, looking=True))
        self.views[self.solution] = View(replace(self.view(()).page, reward=1))

    def is_matched_by(self, policy: Callable[[Surface], None]) -> bool:
        """Whether a policy leaves the page as the person's moves do, apart from what they leave to chance."""
        play(policy, self.tab, self.tab.task, self.episode, "elements")
        if (end := _contents(self.tab.page)) == self._end:
            return True
        again = _contents(super()._page(self.solution, looking=True))
        return len(end) == len(self._end) and self._end & again <= end

    def _awaited(self, move: Move) -> Page:
        """The page once it shows a move's element, for which the person may have waited."""
        for _ in range(MOST_WAITS if self.episode.fields is not None else 0):
            if View(self.tab.page).element(move.path):
                break
            self.tab.act(((Port.MOUSE, 0),))
        if not View(self.tab.page).element(move.path):
            raise UserError(f"{self.tab.task.reference}: has no {move.path} to {move.verb}. Record it again.")
        return self.tab.page

    def _perform(self, move: Move) -> None:
        self._awaited(move)
        super()._perform(move)

    def _page(self, trace: Trace, looking: bool) -> Page:
        return super()._page(trace, looking) if trace == self.solution[: len(trace)] else Page("", (), reward=-1)

    def wins(self, trace: Trace) -> bool:
        """Whether a trace is the demonstration."""
        return trace == self.solution


def generalised(trials: Sequence[Demonstrated], hints: Sequence[Step], spent: Callable[[], bool]) -> tuple[Step, ...]:
    """Steps that make the demonstrated moves, and use each field if they can.

    After one demonstration, "the first button" is shorter than "the button after this name". But the name was given.
    """
    steps, first = synthesize(trials, hints, spent), trials[0]
    for key in unused_fields(steps, trials):
        others = []
        for at, step in enumerate(steps):
            if not step.loops and (move := step.move(view := first.view(first.follow(steps[:at])))):
                targets = (each for each in descriptions(view, view.positions[move.path]) if not each.turns)
                keyed = (step._replace(target=each) for each in targets if field(key).tree in walk(each.tree))
                others += [(*steps[:at], each, *steps[at + 1 :]) for each in keyed]
        alike = (other for other in others if all(each.follow(other) == each.follow(steps) for each in trials))
        better = (other for other in alike if len(unused_fields(other, trials)) < len(unused_fields(steps, trials)))
        steps = min(better, key=lambda other: sum(step.bits for step in other), default=steps)
    return steps


def needed_steps(steps: Sequence[Step], trials: Sequence[Demonstrated]) -> list[int]:
    """The positions of the steps that have no test or loop, and act in every demonstration."""
    plain = (at for at, step in enumerate(steps) if not (step.test or step.loops))
    return [at for at in plain if all(each.follow(steps[: at + 1]) != each.follow(steps[:at]) for each in trials)]


def unused_fields(steps: Sequence[Step], trials: Sequence[Demonstrated]) -> list[str]:
    """The keys of the fields on which no step depends."""
    terms = [each for step in steps for each in (step.target, step.argument, step.test) if each]
    trees = [tree for each in terms for tree in walk(each.tree)]
    keys = dict.fromkeys(key for trial in trials for key, _ in trial.view(()).page.fields)
    by_key = sum(trees.count(field(key).tree) for key in keys)
    reads_all = trees.count(NAMED["fields"].tree) > by_key or NAMED["request"].tree in trees
    return [] if reads_all else [key for key in keys if field(key).tree not in trees]


def _contents(page: Page) -> set[tuple[object, ...]]:
    return {(e.path, e.text, e.value, e.state & State.CHECKED) for e in page.elements}
