"""The steps that a program may be made of. The shapes and their costs are the same for every task.

A step is a line or a loop of pseudocode. Its texts come from the page at hand, so no word is known in advance.
"""

import re
import string
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, permutations, product
from typing import NamedTuple

import numpy as np

from tensor_computer.agents.gui.compiler import PATCH, REACH, TEXT, library, quoted
from tensor_computer.agents.gui.page import HEIGHT, WIDTH, Element, Fields, Page
from tensor_computer.statements.pseudocode import identifier

FIELD = re.compile(rf"{TEXT}|field\((\d+)\)")
EVERY_FIELD = "for i in range(fields()):"
LONGEST_LITERAL = 24
LOOK_BACK = 4  # elements, for one whose text can anchor another
MOST_PARAMETERS, MOST_CALLS = 3, 24  # of a skill
CELL = 8  # pixels; each cell of the screen gives at most one picture

# What a choice adds to a step's cost: its length as a description, and so how unlikely it is to carry over.
STEP = 2
BY_ID, BY_STYLE, LITERAL, POSITION, FURTHER = 0.3, 0.4, 0.4, 0.5, 0.5
PART = ANCHOR = LOOP = CALL = GUARD = 1
PICTURE = 2


class Step(NamedTuple):
    """Some pseudocode, and what is known of it without running it."""

    source: str
    cost: float
    compound: bool = False  # it may take several actions
    inert: bool = False  # it seldom helps: a hover, a click on plain text, or typing in a box that is not empty

    @property
    def fields(self) -> frozenset[int]:
        """The fields that it names."""
        return frozenset(int(number) for number in FIELD.findall(self.source) if number)


@dataclass(frozen=True)
class Skill:
    """An earlier task's program as a routine, with a parameter for each field that it named."""

    name: str
    parameters: int
    source: str

    @classmethod
    def of(cls, task: str, steps: Sequence[Step], fields: Fields, known: Sequence["Skill"]) -> "Skill | None":
        """The routine, unless the program names too many fields."""
        numbers = sorted({number for step in steps for number in step.fields})
        if len(numbers) > MOST_PARAMETERS:
            return None
        keys, names = dict(enumerate(key for key, _ in fields)), [routine_name(task, known)]
        for number in numbers:
            names.append(_unused(keys.get(number, "text"), known, names))
        body = FIELD.sub(lambda found: names[1 + numbers.index(int(found[1]))] if found[1] else found[0], _body(steps))
        return cls(names[0], len(numbers), f"def {names[0]}({', '.join(names[1:])}):\n{body}")


def routine_name(task: str, skills: Sequence[Skill]) -> str:
    """A task's name as a routine's."""
    return _unused(task, skills, ())


def program_source(name: str, steps: Sequence[Step], skills: Sequence[Skill]) -> str:
    """A routine made of these steps, and then the skills that it reaches."""
    sources = [f"def {name}():\n{_body(steps)}"]
    for skill in reversed(skills):  # a skill calls only earlier ones
        if any(calls(source, skill) for source in sources):
            sources.append(skill.source)
    return "\n".join(sources)


def calls(source: str, skill: Skill) -> bool:
    """Whether some pseudocode calls a skill."""
    return re.search(rf"^ *{skill.name}\(", source, re.MULTILINE) is not None


def steps_for(page: Page, skills: Sequence[Skill]) -> list[Step]:
    """Every step that is worth trying on a page."""
    return list(dict.fromkeys([*_element_steps(page), *_loops(page), *_picture_steps(page), *_calls(page, skills)]))


def _calls(page: Page, skills: Sequence[Skill]) -> Iterator[Step]:
    """Calling a skill on some fields: always, or only when another field says what it says now."""
    for skill in skills:
        for numbers in islice(permutations(range(len(page.fields)), skill.parameters), MOST_CALLS):
            call = f"{skill.name}({', '.join(f'field({number})' for number in numbers)})"
            yield Step(call, STEP + CALL, compound=True)
            for number, (_, value) in enumerate(page.fields):
                if number not in numbers and len(value) <= LONGEST_LITERAL:
                    guarded = f"if field_is({number}, {quoted(value)}):\n    {call}"
                    yield Step(guarded, STEP + CALL + GUARD, compound=True)


def _element_steps(page: Page) -> Iterator[Step]:
    seen: Counter[str] = Counter()
    for position, element in enumerate(page.elements):
        for selector, cost in _selectors(page, position, seen):
            yield Step(f"click({selector})", STEP + cost, inert=element.kind == "text")
            if element.kind != "text":
                yield Step(f"hover({selector})", STEP + cost, inert=True)
            for number in range(len(page.fields) if element.kind == "textbox" else 0):
                yield Step(f"fill({selector}, field({number}))", STEP + cost, inert=bool(element.value))
        seen.update(_sorts(element).keys())


def _selectors(page: Page, position: int, seen: Counter[str]) -> Iterator[tuple[str, float]]:
    """Ways to describe one element: by its text, by its place among its sort, or by a text that comes before it."""
    element = page.elements[position]
    for sort, cost in _sorts(element).items():
        yield f"nth({sort}, {seen[sort]})", cost + POSITION + FURTHER * seen[sort]
        for text, more in _texts(page, element):
            yield f"find({sort}, {text})", cost + more
        for number, (_, value) in enumerate(page.fields):
            if value != element.text and value in element.text:
                yield f"find_part({sort}, field({number}))", cost + PART
        for anchor in reversed(page.elements[max(0, position - LOOK_BACK) : position]):
            for text, more in _texts(page, anchor):
                yield f"after(find({quoted(anchor.kind)}, {text}), {sort})", cost + more + ANCHOR
            if sort in _sorts(anchor):
                break


def _sorts(element: Element) -> dict[str, float]:
    costs = {element.style: BY_STYLE, element.id: BY_ID, element.kind: 0}
    return {quoted(sort): cost for sort, cost in costs.items() if sort}


def _texts(page: Page, element: Element) -> Iterator[tuple[str, float]]:
    for number, (_, value) in enumerate(page.fields):
        if value == element.text:
            yield f"field({number})", 0
        for separator in _separators(value):
            if value.rpartition(separator)[2].lstrip() == element.text:
                yield f"last_piece(field({number}), {quoted(separator)})", PART
    if 0 < len(element.text) <= LONGEST_LITERAL:
        yield quoted(element.text), LITERAL


def _loops(page: Page) -> Iterator[Step]:
    """Visiting what each field names, or each piece of one; and opening each element of a sort to look for a field."""
    active = [element for element in page.elements if element.kind not in ("text", "textbox")]
    sorts = {sort: cost for element in active for sort, cost in _sorts(element).items()}
    counts = Counter(sort for element in active for sort in _sorts(element))
    for sort, cost in sorts.items():
        cost += STEP + LOOP
        if counts[sort] > 1 and len(page.fields) > 1:
            yield Step(f"{EVERY_FIELD}\n    click(find({sort}, field(i)))", cost, compound=True)
        for number, (_, value) in enumerate(page.fields):
            for verb, separator in product(("click", "hover"), _separators(value) if counts[sort] > 1 else ()):
                piece = f"piece(field({number}), {quoted(separator)}, i)"
                yield Step(_each(piece, f"{verb}(find({sort}, {piece}))"), cost, compound=True)
            for wanted in ("link", ""):
                body = f"click(nth({sort}, i))", f"click(find({quoted(wanted)}, field({number})))"
                yield Step(_each(f"nth({sort}, i)", *body), cost + STEP + BY_STYLE * (not wanted), compound=True)


def _separators(text: str) -> list[str]:
    return sorted(set(text) & set(string.punctuation))


def _each(test: str, *body: str) -> str:
    return "\n    ".join([f"i = 0\nwhile {test}:", *body, "i += 1"])


def _picture_steps(page: Page) -> Iterator[Step]:
    """Clicking on what looks like the neighbourhood of each cell's darkest pixel."""
    if not page.pixels:
        return
    shades = np.frombuffer(page.pixels, np.uint8).reshape(HEIGHT, WIDTH, -1)[:, :, 1] >> 5
    for top, left in product(range(REACH, HEIGHT - REACH - CELL, CELL), range(REACH, WIDTH - REACH - CELL + 1, CELL)):
        cell = shades[top : top + CELL, left : left + CELL]
        if cell.min() < cell.max():
            down, across = divmod(int(cell.argmin()), CELL)
            patch = shades[top + down - REACH :, left + across - REACH :][:PATCH, :PATCH]
            picture = " ".join("".join(map(str, row)) for row in patch.tolist())
            yield Step(f"click_picture({quoted(picture)})", STEP + PICTURE)


def _body(steps: Sequence[Step]) -> str:
    return textwrap.indent("\n".join(step.source for step in steps) or "pass", "    ") + "\n"


def _unused(name: str, skills: Sequence[Skill], others: Sequence[str]) -> str:
    taken = {"i", "range", *others, *(skill.name for skill in skills), *(routine.name for routine in library())}
    word = identifier(name.encode("ascii", "replace").decode().lower())
    while word in taken:
        word += "_"
    return word
