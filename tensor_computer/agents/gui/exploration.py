"""Finding the reward in one episode, by trying steps in the browser, the least effort first."""

import heapq
from collections.abc import Callable, Collection
from itertools import count

from tensor_computer.agents.gui.page import State
from tensor_computer.agents.gui.recordings import START, Recording, Rehearsal
from tensor_computer.agents.gui.steps import EVERY_FIELD, Step

# A step's effort. Requests seldom mention what is not needed, or need it twice, so a field not yet used comes first.
PROVEN, FRESH_FIELD, PLAIN, USED_FIELD, COMPOUND, INERT = 0, -0.25, 3, 4, 1, 4
FAMILIAR = 4  # added on a page that shows no element for the first time
TIE_BREAK = 0.05  # of the step's cost


def explore(recording: Recording, rehearsal: Rehearsal, proven: Collection[Step], spent: Callable[[], bool]) -> bool:
    """Extend a recording until it holds a way to the full reward, and say whether it does.

    `proven` are the steps that have served in other episodes of the task.
    """
    queue: list[tuple[float, int, Step, int, frozenset[int]]] = []
    order, visited, shown = count(), set(), set[object]()

    def visit(number: int, effort: float, used: frozenset[int]) -> None:
        visited.add(number)
        page = recording.pages[number]
        sights = {(used, *element[:5], element.state & State.CHECKED) for element in page.elements}
        effort += FAMILIAR * (number != START and sights <= shown)
        shown.update(sights)
        for step in (*proven, *rehearsal.offers(recording, number)):
            fields = frozenset(range(len(page.fields))) if step.source.startswith(EVERY_FIELD) else step.fields
            more = PROVEN if step in proven and not fields & used else _effort(step, fields, used)
            heapq.heappush(queue, (effort + more, next(order), step, number, used | fields))

    visit(START, 0, frozenset())
    while queue and not spent():
        effort, _, step, number, used = heapq.heappop(queue)
        after = rehearsal.follow(step, recording, number).number
        if recording.pages[after].won:
            return True
        if after not in visited and not recording.pages[after].over:
            visit(after, effort, used)
    return False


def _effort(step: Step, fields: frozenset[int], used: frozenset[int]) -> float:
    base = USED_FIELD if fields & used else FRESH_FIELD * len(fields) if fields else PLAIN
    return base + COMPOUND * step.compound + INERT * step.inert + TIE_BREAK * step.cost
