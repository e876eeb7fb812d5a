"""One program that wins several recorded episodes: a best-first search that appends a step at a time.

A program is scored by its cost and by how far each episode still is from its reward. Where a step leaves the
recordings it gets the benefit of the doubt, and it is tried in the browser only if it then comes first.
"""

import heapq
import math
from collections.abc import Callable, Collection, Sequence
from itertools import count
from typing import NamedTuple

from tensor_computer.agents.gui.recordings import START, Recording, Rehearsal
from tensor_computer.agents.gui.steps import Step

GREED = 2.0  # the cost that one action to go, in one episode, is worth
MOST_EXPANSIONS = 40


class Draft(NamedTuple):
    """The start of a program, and for each episode the page that it reaches and the actions thought to remain."""

    steps: tuple[Step, ...]
    numbers: tuple[int, ...]
    remaining: tuple[float, ...]


def synthesize(
    recordings: Sequence[Recording], rehearsal: Rehearsal, proven: Collection[Step], spent: Callable[[], bool]
) -> tuple[Step, ...] | None:
    """Steps that win every one of the episodes, each of whose recordings holds a win, or None if none are found."""
    queue: list[tuple[float, int, Draft, Step]] = []
    order, expanded = count(), set[tuple[int, ...]]()

    def offer(draft: Draft, step: Step) -> None:
        if (longer := _appended(draft, step, recordings, rehearsal)) is not None:
            heapq.heappush(queue, (_score(longer), next(order), draft, step))

    def expand(draft: Draft) -> None:
        expanded.add(draft.numbers)
        for step in dict.fromkeys([*proven, *_promising(draft, recordings, rehearsal)]):
            offer(draft, step)

    expand(Draft((), (START,) * len(recordings), tuple(recording.distance(START) for recording in recordings)))
    while queue and len(expanded) < MOST_EXPANSIONS and not spent():
        score, _, draft, step = heapq.heappop(queue)
        places = list(zip(recordings, draft.numbers, strict=True))
        if unknown := next((place for place in places if rehearsal.recall(step, *place) is None), None):
            rehearsal.follow(step, *unknown)
            offer(draft, step)
        elif longer := _appended(draft, step, recordings, rehearsal):
            if _score(longer) > score:  # the recordings have since filled in what was doubtful
                offer(draft, step)
            elif _wins(longer.steps, recordings, rehearsal):
                return _shortened(longer.steps, recordings, rehearsal)
            elif longer.numbers not in expanded:
                expand(longer)
    return None


def _score(draft: Draft) -> float:
    return sum(step.cost for step in draft.steps) + GREED * sum(draft.remaining)


def _promising(draft: Draft, recordings: Sequence[Recording], rehearsal: Rehearsal) -> list[Step]:
    """The steps that bring some episode nearer its reward, and the compound ones that might."""
    steps = []
    for recording, number in zip(recordings, draft.numbers, strict=True):
        for step in () if recording.pages[number].over else rehearsal.offers(recording, number):
            after = rehearsal.recall(step, recording, number)
            if step.compound if after is None else recording.distance(after) < recording.distance(number):
                steps.append(step)
    return steps


def _appended(draft: Draft, step: Step, recordings: Sequence[Recording], rehearsal: Rehearsal) -> Draft | None:
    """The draft with one more step, or None if that is known to lose an episode."""
    numbers, remaining = [], []
    for recording, number, before in zip(recordings, draft.numbers, draft.remaining, strict=True):
        after = rehearsal.recall(step, recording, number)
        if after is None:
            left = 0 if step.compound else before - 1
        elif recording.pages[after].over and not recording.pages[after].won:
            return None
        elif math.isinf(left := recording.distance(after)):
            left = before
        numbers.append(number if after is None else after)
        remaining.append(left)
    return Draft((*draft.steps, step), tuple(numbers), tuple(remaining))


def _wins(steps: Sequence[Step], recordings: Sequence[Recording], rehearsal: Rehearsal) -> bool:
    for recording in recordings:
        number = START
        for step in steps:
            number = rehearsal.follow(step, recording, number)
        if not recording.pages[number].won:
            return False
    return True


def _shortened(steps: tuple[Step, ...], recordings: Sequence[Recording], rehearsal: Rehearsal) -> tuple[Step, ...]:
    for position in reversed(range(len(steps))):
        if _wins(fewer := steps[:position] + steps[position + 1 :], recordings, rehearsal):
            steps = fewer
    return steps
