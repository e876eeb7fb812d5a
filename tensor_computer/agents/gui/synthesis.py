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
ACTION = 0.5  # the cost of taking one more action in every episode
MOST_EXPANSIONS = 40
POLISH = 100  # actions in the browser to spend on a cheaper program, once there is one


class Draft(NamedTuple):
    """The start of a program, and for each episode the page that it reaches and the actions thought to remain."""

    steps: tuple[Step, ...]
    cost: float
    numbers: tuple[int, ...]
    remaining: tuple[float, ...]

    @property
    def score(self) -> float:
        """The lowest is taken first."""
        return self.cost + GREED * sum(self.remaining)


def synthesize(
    recordings: Sequence[Recording], rehearsal: Rehearsal, proven: Collection[Step], spent: Callable[[], bool]
) -> tuple[Step, ...] | None:
    """Steps that win every one of the episodes, each of whose recordings holds a win, or None if none are found."""
    queue: list[tuple[float, int, Draft, Step]] = []
    order, expanded, tab = count(), dict[tuple[int, ...], float](), recordings[0].tab
    best, bound, last_action = None, math.inf, math.inf

    def offer(draft: Draft, step: Step) -> None:
        if longer := _appended(draft, step, recordings, rehearsal):
            heapq.heappush(queue, (longer.score, next(order), draft, step))

    def expand(draft: Draft) -> None:
        expanded[draft.numbers] = draft.cost
        for step in dict.fromkeys([*proven, *_promising(draft, recordings, rehearsal)]):
            offer(draft, step)

    expand(Draft((), 0, (START,) * len(recordings), tuple(recording.distance(START) for recording in recordings)))
    while queue and not spent():
        score, _, draft, step = heapq.heappop(queue)
        longer = _appended(draft, step, recordings, rehearsal)
        if not longer or longer.cost >= bound:
            continue
        places = zip(recordings, draft.numbers, strict=True)
        if longer.score > score:  # the recordings have since filled in what was doubtful
            offer(draft, step)
        elif unknown := next((place for place in places if not rehearsal.recall(step, *place)), None):
            if tab.actions < last_action:
                rehearsal.follow(step, *unknown)
                offer(draft, step)
        elif all(recording.pages[number].won for recording, number in zip(recordings, longer.numbers, strict=True)):
            best, bound, last_action = longer.steps, longer.cost, min(last_action, tab.actions + POLISH)
        elif longer.cost < expanded.get(longer.numbers, math.inf) and len(expanded) < MOST_EXPANSIONS:
            expand(longer)
    return best and _shortened(best, recordings, rehearsal)


def _promising(draft: Draft, recordings: Sequence[Recording], rehearsal: Rehearsal) -> list[Step]:
    """The steps that bring some episode nearer its reward, and the compound ones that might."""
    steps = []
    for recording, number in zip(recordings, draft.numbers, strict=True):
        for step in () if recording.pages[number].over else rehearsal.offers(recording, number):
            arrival = rehearsal.recall(step, recording, number)
            if recording.distance(arrival.number) < recording.distance(number) if arrival else step.compound:
                steps.append(step)
    return steps


def _appended(draft: Draft, step: Step, recordings: Sequence[Recording], rehearsal: Rehearsal) -> Draft | None:
    """The draft with one more step, or None if that is known to lose an episode."""
    cost, numbers, remaining = draft.cost + step.cost, [], []
    for recording, number, left in zip(recordings, draft.numbers, draft.remaining, strict=True):
        if arrival := rehearsal.recall(step, recording, number):
            number, cost = arrival.number, cost + ACTION * arrival.actions / len(recordings)
            if recording.pages[number].over and not recording.pages[number].won:
                return None
            left = distance if math.isfinite(distance := recording.distance(number)) else left
        else:
            left = 0 if step.compound else left - 1
        numbers.append(number)
        remaining.append(left)
    return Draft((*draft.steps, step), cost, tuple(numbers), tuple(remaining))


def _wins(steps: Sequence[Step], recordings: Sequence[Recording], rehearsal: Rehearsal) -> bool:
    for recording in recordings:
        number = START
        for step in steps:
            number = rehearsal.follow(step, recording, number).number
        if not recording.pages[number].won:
            return False
    return True


def _shortened(steps: tuple[Step, ...], recordings: Sequence[Recording], rehearsal: Rehearsal) -> tuple[Step, ...]:
    for position in reversed(range(len(steps))):
        if _wins(fewer := steps[:position] + steps[position + 1 :], recordings, rehearsal):
            steps = fewer
    return steps
