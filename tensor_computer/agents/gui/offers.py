"""The moves that are worth trying on a page, each weighed by how far the request points to it.

The weights were set by hand, on half of MiniWoB++. They name kinds of element, and no word of any page.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterator
from itertools import product
from typing import NamedTuple

from tensor_computer.agents.gui import descriptions as describe
from tensor_computer.agents.gui.page import HEIGHT, WIDTH, Element, Move, State, Trace
from tensor_computer.agents.gui.program import PATCH, click_picture, patches
from tensor_computer.agents.gui.terms import THIS, View

CLICKS = {"button": 8, "link": 3, "tab": 4, "menuitem": 3, "checkbox": 3, "radio": 3, "option": 3, "textbox": 1}
ICON, PLAIN_TEXT, RARE, TYPING, DRAG = 1.5, 0.3, 0.03, 30, 0.5
MENTIONED, BESIDE, NUMBERED, USED = 80, 12, 10, 0.15  # factors
DRAG_PIXELS, NOTCHES, CELL, MOST_DROPS, MOST_NUDGES, MOST_COUNTED = 24, 50, 8, 40, 500, 10
INTEGER, NO_DIGITS = re.compile(r"-?[0-9]{1,9}"), str.maketrans("", "", "0123456789")


class Offer(NamedTuple):
    """Some moves on elements of a sort, the texts of the request that they use up, and why they might be right."""

    moves: Trace
    weight: float
    sort: tuple[str, ...]
    uses: frozenset[str] = frozenset()
    reason: object = None

    @property
    def family(self) -> tuple[str, ...]:
        """Offers of one family tend to have an effect, or to lack one, together."""
        return "drag" if self.moves[0].verb.startswith("drag") else self.moves[0].verb, *self.sort


def offers_on(view: View, used: frozenset[str], movable: Container[tuple[str, ...]]) -> Iterator[Offer]:
    """Every offer, once some texts have been `used` and some sorts of element are known to be `movable`."""
    yield from _pictures(view) if view.page.pixels else ()
    pulls, groups = [*_pulls(view, used)], defaultdict[object, list[Offer]](list)
    for at, (element, pull) in enumerate(zip(view.elements, pulls, strict=True)):
        if element.state & (State.DISABLED | State.SCROLLS) == State.DISABLED or element.kind == "select":
            continue
        click, *others = (
            pull._replace(moves=(Move(verb, element.path, argument),), weight=pull.weight * weight)
            for verb, argument, weight in _pointing(view, element, pull, pull.sort in movable)
        )
        drops = [*_drops(view, element, pull)] if pull.sort in movable else []
        yield from (click, *others, *drops)
        for offer in (click, *drops) if pull.uses else drops:
            groups[pull.sort, pull.reason or element.tag, offer.moves[0].argument].append(offer)
        if pull.reason == {"label"} and element.kind in ("button", "link", "text"):  # it may step what it is beside
            yield from _counted(view, click._replace(moves=click.moves * MOST_COUNTED), used)
        if element.state & State.STEPS:
            yield from _nudges(view, at, pull, used)
        if element.kind == "textbox" and not element.state & (State.READ_ONLY | State.DISABLED):
            yield from _typing(view, at, pulls, used)
    for group in (group for group in groups.values() if len(group) > 1):  # all that match in one way, at once
        moves, uses = tuple(offer.moves[0] for offer in group), frozenset().union(*(offer.uses for offer in group))
        yield (whole := group[0]._replace(moves=moves, weight=2 * sum(offer.weight for offer in group), uses=uses))
        yield from _counted(view, whole, used)


def _counted(view: View, offer: Offer, used: frozenset[str]) -> Iterator[Offer]:
    """As many of an offer's moves as a number in the request says, if nothing else has used that number."""
    for count in dict.fromkeys(number for _, number in describe.numbers(view)):
        if 1 < count < min(len(offer.moves), MOST_COUNTED) and str(count) not in used | offer.uses:
            yield offer._replace(moves=offer.moves[:count], weight=offer.weight / 4, uses=offer.uses | {str(count)})


def _pulls(view: View, used: frozenset[str]) -> Iterator[Offer]:
    """For each element, with no moves yet: how far the request points to it, to a text before it, or to its place."""
    sorts = [(element.kind, element.style, element.id.translate(NO_DIGITS)) for element in view.elements]
    sizes, places, anchor, passed = Counter(sorts), Counter[object](), "", set[object]()
    for element, sort in zip(view.elements, sorts, strict=True):
        clues: dict[str, tuple[float, str]] = {}
        for test, value, column in describe.ties(view, element):
            clues[column] = max(clues.get(column, (0, "")), (1 + MENTIONED * 2**-test.bits, value))
        if "text" in clues and clues["text"][0] > MENTIONED / 4:
            anchor, passed = clues["text"][1], set()
            clues.pop("label", None)
        elif anchor and sort not in passed:
            clues["label"] = BESIDE, anchor
        passed.add(sort)
        places[sort] += 1
        if sizes[sort] > 1 and any(number == places[sort] for _, number in describe.numbers(view)):
            clues["place"] = NUMBERED, str(places[sort])
        if "style" in clues:
            clues.pop("id", None)
        weight = math.prod(factor ** (0.3 if value in used else 1) for factor, value in clues.values())
        strong = {column: value for column, (factor, value) in clues.items() if factor >= NUMBERED / 2}
        reason = frozenset(strong) or (element.text if element.kind == "button" else None)
        yield Offer((), weight / sizes[sort] ** 0.7, sort, frozenset(strong.values()), reason)


def _pointing(view: View, element: Element, pull: Offer, is_movable: bool) -> Iterator[tuple[str, str | int, float]]:
    """Verbs with their arguments and weights, the usual click first."""
    base = CLICKS.get("link" if element.tag == "a" else element.kind, PLAIN_TEXT if element.text else ICON)
    yield "ctrl_click" if element.tag == "select-multiple" else "click", "", base
    yield "hover", "", base * RARE * (10 if element.kind == "menuitem" else 1 / 3)
    if pull.uses:
        yield from ((verb, "", base * RARE**2) for verb in ("ctrl_click", "shift_click"))
    if element.value and element.state & State.FOCUSED:
        yield "press_enter", "", 1
    if element.state & State.SCROLLS:
        yield from (("scroll", NOTCHES, 6), ("scroll", -NOTCHES, 3))
    if is_movable:
        yield from product(("drag_across", "drag_down"), (DRAG_PIXELS, -DRAG_PIXELS), [8 * DRAG])
    elif element.kind in ("text", "link"):  # only to see whether it moves, for which the request is no reason
        weight = DRAG / (2 if element.text else 1) / max(1, pull.weight)
        yield from product(("drag_across", "drag_down"), [DRAG_PIXELS], [weight])


def _drops(view: View, element: Element, pull: Offer) -> Iterator[Offer]:
    """Dragging an element onto each of the others, and above all onto one that could hold it."""
    for other in (other for other in view.elements[:MOST_DROPS] if other is not element):
        weight = pull.weight * DRAG * (12 if other.area > 2 * element.area else 3)
        yield pull._replace(moves=(Move("drag", element.path, other.path),), weight=weight, reason=other.kind)


def _nudges(view: View, at: int, pull: Offer, used: frozenset[str]) -> Iterator[Offer]:
    """Arrow keys, from the number that an element or the next one shows to one that the request names."""
    shown = [text for near in view.elements[at : at + 2] for text in (near.value, near.text) if INTEGER.fullmatch(text)]
    for now, wanted in product(shown[:1], dict.fromkeys(number for _, number in describe.numbers(view))):
        if 0 < abs(wanted - int(now)) <= MOST_NUDGES:
            move = Move("nudge", view.elements[at].path, wanted - int(now))
            yield Offer((move,), TYPING * (USED**2 if str(wanted) in used else 1), pull.sort, frozenset([str(wanted)]))


def _typing(view: View, at: int, pulls: list[Offer], used: frozenset[str]) -> Iterator[Offer]:
    """Filling a box with what the request names or, once its fields are used, with what the page shows."""
    box, pull, fields, texts = view.elements[at], pulls[at], view.page.fields, list[tuple[float, str, object]]()
    labelled = {value for key, value in fields if key.lower() in (box.label + box.id).lower()}
    for named, text in describe.mentions(view.page.request, fields):
        weight = TYPING * 4 ** (1 - named.bits) * (USED if text in used else 1) * (BESIDE if text in labelled else 1)
        texts += [(weight * (1 if e is named else RARE), view.value(e), e) for e in describe.spellings(named)]
    for place, (source, other) in enumerate(zip(view.elements, pulls, strict=True)):
        weight = other.weight * (1 if source.value or other.reason else PLAIN_TEXT)
        weight *= USED ** len({value for _, value in fields} - used - other.uses - pull.uses)
        read = [*describe.readings(THIS), *describe.totals(source)] if place != at else []
        texts += [(weight / (1 + each.bits / 2), view.value(each, element=place), (other.sort, each)) for each in read]
    likeliest = {text: (weight, reason) for weight, text, reason in sorted(texts, key=lambda each: each[0]) if text}
    for text, (weight, reason) in likeliest.items():
        weight *= pull.weight * (RARE if box.value else 1)
        yield Offer((Move("fill", box.path, text),), weight, pull.sort, pull.uses | {text}, reason)


def _pictures(view: View) -> Iterator[Offer]:
    """Clicking on what looks like the neighbourhood of each cell's darkest pixel."""
    everywhere = patches(view)
    for top, left in product(range(0, HEIGHT - PATCH, CELL), range(0, WIDTH - PATCH, CELL)):
        squares = everywhere[top : top + CELL, left : left + CELL]
        if (middles := squares[:, :, PATCH // 2, PATCH // 2]).min() < middles.max():
            square = squares[divmod(int(middles.argmin()), middles.shape[1])]
            if move := click_picture(view, " ".join("".join(map(str, row)) for row in square.tolist())):
                yield Offer((move,), 1, (str(move.argument),))
