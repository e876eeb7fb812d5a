"""A browser agent that asks a language model for every action.

It gets what a program gets, and more: worked episodes of the same task in its prompt, only valid actions to choose
from, no action twice on one page, and the library's scrolling. Text that two prompts share is computed once.
"""

from collections import Counter
from functools import cache

from tensor_computer.agents.gui.bridge import Player
from tensor_computer.agents.gui.compiler import compile_program
from tensor_computer.agents.gui.page import Action, Button, Page, State, Surface, mouse_parts
from tensor_computer.agents.gui.reading import Scores
from tensor_computer.isa.devices import Port

INSTRUCTION = "You operate a web page to carry out a request, one action at a time."
QUESTION = "Worked examples follow. Give the next action of the last one."
LONGEST_TEXT = 30


class AskingAgent:
    """Takes the action that the model finds likeliest, at most `limit` times in an episode."""

    def __init__(self, scores: Scores, demonstrations: str) -> None:
        self.scores, self.demonstrations, self.limit = scores, demonstrations, 1

    def play(self, surface: Surface) -> None:
        """Act until the episode ends."""
        transcript, taken = self.demonstrations + _opening(surface.page), set[tuple[str, str]]()
        for _ in range(self.limit):
            shown = _shown(surface.page)
            choices = {text: source for text, source in _choices(surface.page).items() if (shown, text) not in taken}
            if surface.page.over or not choices:
                return
            scores = self.scores(INSTRUCTION, QUESTION, [f" {text}\n" for text in choices], transcript + shown)
            _, text = max(zip(scores, choices, strict=True))
            taken.add((shown, text))
            transcript += f"{shown} {text}\n"
            _player(choices[text]).play(surface)


class Demonstration:
    """A surface that writes down what a program does on another, in the words of the prompt."""

    def __init__(self, surface: Surface) -> None:
        self.surface, self.transcript = surface, _opening(surface.page)

    @property
    def page(self) -> Page:
        """What the other surface shows."""
        return self.surface.page

    def act(self, action: Action) -> None:
        """Note an action, unless it only scrolls, and pass it on."""
        x, y, buttons = mouse_parts(action[0][1])
        if buttons <= Button.LEFT:
            named = zip(_names(self.page), self.page.elements, strict=True)
            name = next(name for name, e in named if (e.x, e.y) == (x, y) and e.state < State.ABOVE)
            typed = "".join(chr(word) for port, word in action if port == Port.KEYBOARD)
            text = f'type "{typed}" in {name}' if typed else f"{'click' if buttons else 'hover'} {name}"
            self.transcript += f"{_shown(self.page)} {text}\n"
        self.surface.act(action)


def _opening(page: Page) -> str:
    return f"\nRequest: {page.request}\n"


def _names(page: Page) -> list[str]:
    names, seen = [], Counter[str]()
    for element in page.elements:
        name = f"{element.kind} {element.text[:LONGEST_TEXT] or element.id or element.style}".strip()
        seen[name] += 1
        names.append(f"[{name}]" if seen[name] == 1 else f"[{name} {seen[name]}]")
    return names


def _shown(page: Page) -> str:
    states = (
        f'="{each.value[:LONGEST_TEXT]}"' if each.value else "=on" if each.state & State.CHECKED else ""
        for each in page.elements
    )
    return f"Page: {' '.join(map(str.__add__, _names(page), states))}\nAction:"


def _choices(page: Page) -> dict[str, str]:
    """Each valid action in words, with the pseudocode that takes it."""
    choices: dict[str, str] = {}
    for position, (name, element) in enumerate(zip(_names(page), page.elements, strict=True)):
        target = f'nth("", {position})'
        if element.kind == "textbox":
            choices |= {f'type "{v}" in {name}': f"fill({target}, field({n}))" for n, (_, v) in enumerate(page.fields)}
        elif element.kind != "text":
            choices[f"click {name}"] = f"click({target})"
        if element.kind == "menuitem":
            choices[f"hover {name}"] = f"hover({target})"
    return choices


@cache
def _player(statement: str) -> Player:
    return Player(compile_program(f"def act():\n    {statement}"))
