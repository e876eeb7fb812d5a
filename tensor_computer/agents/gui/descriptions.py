"""The terms that have a given value on a page: ways to describe an element, a text or a number, and what is true.

They are worked backward from the value, as in a version space. Every word in them comes from the page at hand.
"""

import string
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache, wraps
from itertools import combinations, product
from typing import Any, TypeVar

from tensor_computer.agents.gui.page import Element, Fields, Move, Page
from tensor_computer.agents.gui.terms import ELEMENTS, NAMED, THIS, TURN, Term, View, cell, field, literal, term, where

Found = TypeVar("Found")
LONGEST_LITERAL, MOST_WORDS, SHORTEST_PART = 32, 40, 2
SORT_BITS = {"kind": 0.5, "style": 1, "id": 1.5, "tag": 1.5}  # an element's sort is any one of these
LITERAL_BITS, ANCHOR_BITS, GUARD_BITS = 2.5, 2, 5
SEPARATORS = string.punctuation + " "
LOOK_BACK, MOST_ANCHORS = 8, 3
LAST, REQUEST, KEYS, FIELDS = literal(-1, 1), NAMED["request"], NAMED["keys"], NAMED["fields"]


def remembered(find: Callable[..., Iterable[Found]]) -> Callable[..., list[Found]]:
    """A generator over a view, run once for each view and arguments."""

    @wraps(find)
    def recall(view: View, *arguments: Any) -> list[Found]:
        if (key := (find, *arguments)) not in view.memo:
            view.memo[key] = [*find(view, *arguments)]
        return view.memo[key]

    return recall


def number_in(text: Term, at: int) -> Term:
    """One of the runs of digits in a text."""
    return term("to_integer", term("item", term("digit_groups", text), at))


FIRST_NUMBER = number_in(cell("text"), 0)
BOTH_NUMBERS = term("add", term("multiply", FIRST_NUMBER, 1000), number_in(cell("text"), 1), bits=0.5)  # as in 3:05
SORT_KEYS = FIRST_NUMBER, BOTH_NUMBERS, term("to_integer", cell("text")), cell("area"), cell("left"), cell("top")


@cache
def spellings(text: Term) -> list[Term]:
    """A text as it is, in either case, as its digits alone, and as a date box takes year-month-day."""
    digits = term("join", "", term("digit_groups", text), bits=2)
    year_last = term("concatenate", term("drop", digits, 4), term("take", digits, 4))
    return [text, term("upper", text, bits=2), term("lower", text, bits=2), digits, year_last]


@cache
def readings(element: Term) -> list[Term]:
    """The texts that can be read from an element: all of it, its first or last word, or a sum in it."""
    wholes = cell("text", element), cell("value", element)
    a, b = number_in(wholes[0], 0), number_in(wholes[0], 1)
    cuts = [(cut, at) for cut in ("words", "letter_groups") for at in (0, -1)]
    words = [term("item", term(cut, whole), at, bits=2) for whole in wholes for cut, at in cuts]
    sums = [term(name, a, b) for name in ("add", "subtract", "multiply")] + [term("subtract", b, a)]
    return [*wholes, *words, *(term("to_text", each, bits=2) for each in sums)]


@lru_cache(maxsize=512)
def mentions(request: str, fields: Fields) -> tuple[tuple[Term, str], ...]:
    """What a request names, each with its term: the fields and their pieces, and its quotations, numbers and words."""
    view, terms = View(Page(request, fields)), [term("item", FIELDS, TURN, bits=1.5)]
    lists = [(term("digit_groups", REQUEST), 3), (term("letter_groups", REQUEST), 4)]
    lists.append((term("every", term("drop", term("split", REQUEST, '"'), 1), 2), 2))
    for key, value in fields:
        terms.append(field(key))
        lists += [(term("split", field(key), mark), 2 if mark == " " else 1) for mark in SEPARATORS if mark in value]
    for parts, bits in lists:
        places = [*range(min(MOST_WORDS, len(view.value(parts)))), -1, TURN]
        items = [term("item", parts, at, bits=bits if at in (0, -1) else bits + 0.1) for at in places]
        terms += [term("strip", item) for item in items] if "fields" in parts.reads else items
    found, given = ((each, view.value(each)) for each in terms), dict(fields).values()
    return tuple((each, text) for each, text in found if text and ("fields" in each.reads or text not in given))


@remembered
def numbers(view: View) -> list[tuple[Term, int]]:
    """The numbers that the request names."""
    named = mentions(view.page.request, view.page.fields)
    found = [term("to_integer", each) for each, text in named if text[-1].isdigit()]
    return [(each, view.value(each)) for each in found if not each.turns and view.value(each) is not None]


@lru_cache(maxsize=1 << 14)
def matches(request: str, fields: Fields, column: str, text: str) -> tuple[tuple[Term, str], ...]:
    """The tests that tie a cell to the request, each with the text that it uses."""
    found, own, lower = [], cell(column), text.lower()
    bits = {"text": 0, "colour": 0.5, "tag": 0.5, "label": 2}.get(column, 1)
    keys = [(literal(key, 1), key) for key, _ in fields if column in ("text", "label")]
    for named, value in (*mentions(request, fields), *keys) if text else ():
        if text == value and column != "label":
            found.append((term("equal", own, named, bits=bits), value))
        if column == "label" and named.bits > 1:
            continue
        if len(value) > SHORTEST_PART and value.lower() in lower:
            found.append((term("has_text", term("lower", own), term("lower", named), bits=bits + 2), value))
        if column == "text" and named.bits < 2 and len(value) > 1:
            ends = {"starts_with": text.startswith(value), "ends_with": text.endswith(value)}
            found += [(term(name, own, named, bits=2.1), value) for name, holds in ends.items() if holds]
        if column in ("text", "tag") and named.bits < 2 and len(text) > SHORTEST_PART and text in value:
            found.append((term("and", term("unequal", own, ""), term("has_text", named, own), bits=bits + 2.5), value))
    if column == "text" and text in dict(fields).values():
        found.append((term("contains", FIELDS, own, bits=1.6), text))
    return tuple(found)


def ties(view: View, element: Element) -> Iterator[tuple[Term, str, str]]:
    """`matches` for each of an element's columns, and that column."""
    for column in ("text", "colour", "tag", "style", "id", "label"):
        for test, value in matches(view.page.request, view.page.fields, column, getattr(element, column)):
            yield test, value, column


def sorts(element: Element) -> list[Term]:
    """The tests for being like an element."""
    named = [(name, getattr(element, name), bits) for name, bits in SORT_BITS.items() if getattr(element, name)]
    return [term("equal", cell(name), value, bits=bits) for name, value, bits in named]


@remembered
def _tests(view: View, at: int) -> list[Term]:
    tests = sorted((test for test, _, _ in ties(view, view.elements[at])), key=lambda test: test.bits)[:8]
    ends = [test for test in tests if test.operation in ("starts_with", "ends_with") and not test.turns]
    tests += [term("and", a, b) for a, b in combinations(ends, 2) if a.operands != b.operands]
    if 0 < len(text := view.elements[at].text) <= LONGEST_LITERAL:
        tests.append(term("equal", cell("text"), text, bits=LITERAL_BITS))
    return tests


@remembered
def _direct(view: View, at: int) -> Iterator[Term]:
    """An element by its sort, and then by a test, by its place, or as the extreme of some key."""
    for sort in (*sorts(view.elements[at]), None):
        for test in _tests(view, at):
            members = view.value(group := where(ELEMENTS, sort, test))
            ends = [literal(0), TURN] if members[0] == at else [LAST] if members[-1] == at else []
            yield from (term("item", group, end, bits=0 if sort else 1) for end in ends)
        members = view.value(group := where(ELEMENTS, sort))
        place, bits = members.index(at), 1.5 if sort else 4
        yield term("item", group, place, bits=bits + place.bit_length() + min(1, len(members) - 1))
        places = [end for end, member in ((TURN, members[0]), (LAST, members[-1])) if member == at]
        places += [term("subtract", named, 1) for named, number in numbers(view) if number == place + 1]
        yield from (term("item", group, each, bits=bits) for each in places)
        for key in SORT_KEYS if sort and len(members) > 1 else ():
            keyed = [group, where(group, giving=key)]
            best = [term(name, *keyed, bits=4) for name in ("smallest_by", "largest_by")]
            best.append(term("item", term("sort_by", *keyed), TURN, bits=4))
            yield from (each for each in best if view.value(each) == at)


@remembered
def descriptions(view: View, at: int) -> Iterator[Term]:
    """The terms for an element: direct ones, and as the first of its sort after another or the last before one."""
    yield from _direct(view, at)
    tests = [None, *[test for test in _tests(view, at) if not test.turns][:2]]
    likes = {like: view.value(where(ELEMENTS, *like)) for like in product((*sorts(view.elements[at]), None), tests)}
    for other in [*range(max(0, at - LOOK_BACK), at), *range(at + 1, len(view.elements))[:2]]:
        between = range(min(other, at) + 1, max(other, at))
        nearest = [like for like, members in likes.items() if not any(n in between for n in members)]
        for anchor, (sort, test) in product(_anchors(view, other, abs(other - at) <= 2) if nearest else (), nearest):
            side = term("drop", ELEMENTS, term("add", anchor, 1)) if other < at else term("take", ELEMENTS, anchor)
            bits = ANCHOR_BITS if sort else ANCHOR_BITS + 1.5
            yield term("item", where(side, sort, test), 0 if other < at else -1, bits=bits)


@remembered
def _anchors(view: View, at: int, is_near: bool) -> Iterator[Term]:
    """The cheapest terms that find an element by its text. Unless it `is_near`, the request must name it."""
    if view.elements[at].text and (is_near or any(test.bits < 2 for test in _tests(view, at))):
        found = sorted((each for each in _direct(view, at) if "text" in each.reads), key=lambda each: each.bits)
        kinds = Counter[object]()
        for each in found:
            kinds[kind := (each.operation, each.reads & {"turn", "request", "fields"})] += 1
            if kinds[kind] <= MOST_ANCHORS:
                yield each


@remembered
def arguments(view: View, move: Move) -> Iterator[Term]:
    """The terms for a move's argument."""
    wanted = move.argument
    if move.verb == "drag":
        yield from descriptions(view, view.positions[wanted]) if wanted in view.positions else ()
    elif isinstance(wanted, int):
        yield from integers(view, wanted)
    elif move.verb == "fill":
        yield literal(wanted, 3 * LITERAL_BITS if wanted else 0)
        for named, _ in mentions(view.page.request, view.page.fields):
            yield from (each for each in spellings(named) if view.value(each) == wanted)
        for at, element in enumerate(view.elements):
            for which in (n for n, each in enumerate(readings(THIS)) if view.value(each, element=at) == wanted):
                yield from (readings(source)[which] for source in descriptions(view, at))
            yield from (each for each in totals(element) if view.value(each) == wanted)
    elif wanted:
        yield literal(wanted, LITERAL_BITS)


def totals(element: Element) -> Iterator[Term]:
    """How many there are of an element's sort, and their texts end to end."""
    for sort in sorts(element):
        yield term("to_text", term("length", where(ELEMENTS, sort)), bits=2)
        yield term("join", "", where(ELEMENTS, sort, giving=cell("text")), bits=3)


@remembered
def integers(view: View, wanted: int) -> Iterator[Term]:
    """The terms for a number: a constant, or a number in the request less a constant or one on the page."""
    yield literal(wanted, LITERAL_BITS)
    for named, number in numbers(view):
        yield named if number == wanted else term("subtract", named, literal(number - wanted, LITERAL_BITS))
        yield term("subtract", literal(number + wanted, LITERAL_BITS + 0.5), named)
        for at, element in enumerate(view.elements):
            for column in (name for name in ("text", "value") if getattr(element, name) == str(number - wanted)):
                shown = (term("to_integer", cell(column, source)) for source in descriptions(view, at))
                yield from (term("subtract", named, each) for each in shown)


@remembered
def facts(view: View) -> Iterator[Term]:
    """Tests that hold: of the request's fields and words, and of what the page shows."""
    for key, value in view.page.fields:
        yield term("equal", field(key), value, bits=GUARD_BITS)
        yield term("contains", KEYS, key, bits=GUARD_BITS + 1.5)
    for word in view.value(term("letter_groups", REQUEST)):
        yield term("contains", term("letter_groups", REQUEST), word, bits=GUARD_BITS + 2)
    for column in ("id", "style", "text"):
        shown = {text for text in view.scope[column] if 0 < len(text) <= LONGEST_LITERAL}
        yield from (term("contains", NAMED[column], text, bits=GUARD_BITS + 3) for text in sorted(shown))
