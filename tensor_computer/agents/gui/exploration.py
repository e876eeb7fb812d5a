"""Finding the reward in one episode, by Levin search: traces are tried in order of their probability under a prior.

The prior favours what the request mentions, what has won other episodes, and what has been seen to change the page.
Beside it, a limited discrepancy search tries the present program with one move put in, once or many times over.
"""

import heapq
import math
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import count, takewhile
from typing import NamedTuple

import numpy as np

from tensor_computer.agents.gui.offers import USED, Offer, offers_on
from tensor_computer.agents.gui.page import Move, State, Trace
from tensor_computer.agents.gui.program import MOST_TURNS, Step
from tensor_computer.agents.gui.terms import View
from tensor_computer.agents.gui.trials import Trial

HABIT, UNHABITUAL = 6, 0.25  # the factor for each habit that an offer follows; the share of the prior that ignores them
FRESH_SHARE, FRESH_BITS, LIKELY_BITS = 0.4, 0.7, 4.5  # discounts for a likely move that uses more of the request
FAMILIAR_BITS = 3  # for a page that shows nothing for the first time
STUCK = 4  # the factor for putting a move in before a step that finds nothing
EFFECTS = NONE, CHANGE, MOTION, END = range(4)

Spent = Callable[[], bool]  # whether a search must stop
Budget = Callable[[], Spent]  # begins to count


class Node(NamedTuple):
    """A trace, how unlikely it is, the texts of the request that it has used, and the family of its last move."""

    trace: Trace = ()
    bits: float = 0
    used: frozenset[str] = frozenset()
    last: object = None


class Explorer:
    """Explores the episodes of one task, and learns its habits as it goes."""

    def __init__(self) -> None:
        self._habits: set[object] = set()  # of the solutions so far
        self._effects: Counter[tuple[object, int]] = Counter()  # by family
        self._movable: set[tuple[str, ...]] = set()  # sorts of element
        self._repairs: set[object] = set()  # the families that have mended a program

    def explore(self, trial: Trial, steps: Sequence[Step], hints: Sequence[Step], budget: Budget) -> bool:
        """Give a trial that `steps` lose its solution, and say whether one was found. Each search gets a `budget`."""
        searches = [partial(self._levin_search, trial, (*steps, *hints)), partial(self._repair, trial, steps)]
        for search in reversed(searches) if self._repairs else searches:
            if trace := search(budget()):
                trial.solve(trace)
                self._learn_habits(trial)
                return True
        return False

    def _repair(self, trial: Trial, steps: Sequence[Step], spent: Spent) -> Trace | None:
        """A win by the steps with one more offer, which is repeated for as long as it leads to new pages."""
        starts = {trial.follow(steps[:at]): at for at in reversed(range(len(steps)))}
        named, choices = frozenset(value for _, value in trial.view(()).page.fields), []
        for start, at in starts.items():
            stuck = 1 if steps[at].move(view := trial.view(start)) else STUCK
            for offer in offers_on(view, named, self._movable):
                habit = HABIT**3 if offer.family in self._repairs else 1
                choices.append((self._doubt(offer) - math.log2(offer.weight * stuck * habit), start, offer))
        for _, start, offer in takewhile(lambda _: not spent(), sorted(choices, key=lambda choice: choice[0])):
            trace, seen = start, {_look(trial.view(start))}
            for _ in range(MOST_TURNS if offer.family[0] == "click" else 1):
                view = trial.view(trace := trace + offer.moves)
                if _look(view) in seen or (view.page.over and not view.page.won):
                    break
                seen.add(_look(view))
                if trial.wins(whole := trial.follow(steps[starts[start] :], trace)):
                    self._repairs.add(offer.family)
                    return whole
        return None

    def _levin_search(self, trial: Trial, hints: Sequence[Step], spent: Spent) -> Trace | None:
        """A win, for which what the `hints` would do is tried early."""
        if trial.wins(course := trial.follow(hints)):
            return course
        queue: list[tuple[float, int, float, Node, Offer | None]] = []  # with no offer, the node is yet to be expanded
        order, tried, visited, seen, best = count(), set[Trace](), {_look(trial.view(())): 0.0}, set[object](), -1.0

        def push(bits: float, node: Node, offer: Offer | None = None) -> None:
            heapq.heappush(queue, (bits + self._doubt(offer), -next(order), bits, node, offer))

        push(0, Node())
        while queue and not spent():
            priority, _, bits, node, offer = heapq.heappop(queue)
            before, done = trial.view(node.trace), len(node.trace)
            if offer is None:
                hinted = Counter({step.move(before) for step in hints})
                hinted.update(course[done : done + 1] if node.trace == course[:done] else ())
                for more, offer in self._weighed(before, node, hinted):
                    push(node.bits + more, node, offer)
            elif bits + self._doubt(offer) > priority:
                push(bits, node, offer)
            elif (longer := node.trace + offer.moves) not in tried:
                tried.add(longer)
                if (after := trial.view(longer)).page.won:
                    return longer
                self._effects[offer.family, effect := _effect(before, offer, after)] += 1
                if offer.sort not in self._movable and _has_moved(trial, node, offer, effect):  # so offer more drags
                    self._movable.add(offer.sort)
                    push(node.bits, node)
                if after.page.reward is not None and after.page.reward > best:  # partial credit: go on from here
                    best, node = after.page.reward, node._replace(bits=min(node.bits, 0))
                    push(node.bits, node)
                if (look := _state(after, longer, offer, effect)) and bits < visited.get(look, math.inf) - 1:
                    visited[look], used = bits, node.used if offer.moves[0] in look else node.used | offer.uses
                    sights = {(used, sight) for sight in look}
                    bits += FAMILIAR_BITS if effect == NONE or sights <= seen else 0
                    push(bits, Node(longer, bits, used, offer.family))
                    seen |= sights
        return None

    def _doubt(self, offer: Offer | None) -> float:
        """The bits against an offer whose family has mostly done nothing."""
        if offer is None or offer.family in self._habits:
            return 0
        idle, *others = (self._effects[offer.family, effect] for effect in EFFECTS)
        return 2 * max(0, math.log2((idle + 1) / (3 * sum(others) + 1)))

    def _weighed(self, view: View, node: Node, hinted: Counter[Move | None]) -> list[tuple[float, Offer]]:
        """The offers with their bits. A click that had an effect is likely again, and so is a lone way to end."""
        offers, handled = [*offers_on(view, node.used, self._movable)], {move.path for move in node.trace}
        plain = np.array([offer.weight * (USED if offer.moves[0].path in handled else 1) for offer in offers])
        habits = [len(_habits(offer, node.last) & self._habits) + hinted[offer.moves[0]] for offer in offers]
        habitual = plain * HABIT ** np.array(habits)
        mixture = UNHABITUAL * plain / plain.sum() + (1 - UNHABITUAL) * habitual / habitual.sum()
        weights, clicks = [*zip(mixture.tolist(), offers, strict=True)], [o for o in offers if o.family[0] == "click"]
        again = [offer for offer in clicks if offer.moves == node.trace[-1:] and not offer.uses]
        weights += [(4 if node.trace[-2:] == offer.moves * 2 else 0.5, offer) for offer in again]
        ends = [offer for offer in clicks if self._effects[offer.family, END] and node.trace]
        weights += [(1 / 3, offer) for offer in ends if len(ends) <= 2]
        total, unused, found = sum(weight for weight, _ in weights), {*dict(view.page.fields).values()} - node.used, []
        for weight, offer in weights:
            bits = math.log2(total / weight)
            if offer.uses - node.used and bits < LIKELY_BITS:  # requests seldom mention what is not needed
                bits = FRESH_SHARE * bits - FRESH_BITS * (3 if unused and unused <= offer.uses else 1)
            found.append((bits, offer))
        return found

    def _learn_habits(self, trial: Trial) -> None:
        last = None
        for at, move in enumerate(trial.solution):
            offers = offers_on(trial.view(trial.solution[:at]), frozenset(), self._movable)
            if offer := next((offer for offer in offers if offer.moves == (move,)), None):
                self._habits, last = self._habits | _habits(offer, last), offer.family


def _habits(offer: Offer, last: object) -> set[object]:
    return {offer.family, (offer.family, offer.reason), (last, offer.family)}


def _effect(before: View, offer: Offer, after: View) -> int:
    if after.page.over:
        return END
    if offer.family[0] != "drag":
        return NONE if _look(before) == _look(after) else CHANGE
    if before.positions.keys() != after.positions.keys():  # it may have acted as a click
        return CHANGE
    return NONE if _places(before) == _places(after) else MOTION


def _has_moved(trial: Trial, node: Node, offer: Offer, effect: int) -> bool:
    """Whether a drag moved its element. One that ended the episode did, unless a click would have ended it too."""
    if effect == END and offer.family[0] == "drag":
        return not trial.view((*node.trace, Move("click", offer.moves[0].path))).page.over
    return effect == MOTION


def _state(view: View, trace: Trace, offer: Offer, effect: int) -> frozenset[object]:
    """What tells a page from others, fills that it refused included. It is empty if there is no use in going on."""
    may_be_hidden = offer.family[:2] == ("click", "button") or offer.family[0] == "scroll"
    if effect == END or (effect == NONE and not may_be_hidden):
        return frozenset()
    empty = {element.path for element in view.elements if not element.value}
    refused = {move for move in trace if move.verb == "fill" and move.path in empty}
    return _look(view) | refused | (_places(view) if effect == MOTION else {offer.moves} if effect == NONE else set())


def _look(view: View) -> frozenset[object]:
    """A page apart from the focus and from where things are, which scrolling changes."""
    lasting = int(State.CHECKED | State.DISABLED)
    rows = ((e.path, e.text, e.value, e.colour, e.state & lasting) for e in view.elements)
    return frozenset([view.page.pixels, *rows])


def _places(view: View) -> set[object]:
    return {(e.path, e.text, e.left, e.top, e.right, e.bottom) for e in view.elements}
