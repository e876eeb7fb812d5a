"""A browser agent that asks a language model for every action.

It gets what a program gets, and more: worked episodes of the same task in its prompt, only valid actions to choose
from, no action twice on one page, and the driver's scrolling. Text that two prompts share is computed once.
"""

from collections import Counter

from tensor_computer.agents.gui.compiler import perform
from tensor_computer.agents.gui.page import Action, Button, Key, Move, Page, State, Surface, mouse_parts
from tensor_computer.agents.gui.reading import Scores
from tensor_computer.isa.devices import Port

INSTRUCTION = "You operate a web page to carry out a request, one action at a time."
QUESTION = "Worked examples follow. Give the next action of the last one."
LONGEST_TEXT = 30
UNSEEN = State.ABOVE | State.BELOW


class AskingAgent:
    """Takes the action that the model finds likeliest, at most `limit` times in an episode."""

    def __init__(self, scores: Scores, demonstrations: str) -> None:
        self.scores, self.demonstrations, self.limit = scores, demonstrations, 1

    def play(self, surface: Surface) -> None:
        """Act until the episode ends."""
        transcript, taken = self.demonstrations + _opening(surface.page), set[tuple[str, str]]()
        for _ in range(self.limit):
            shown = _shown(surface.page)
            choices = {text: move for text, move in _choices(surface.page).items() if (shown, text) not in taken}
            if surface.page.over or not choices:
                return
            scores = self.scores(INSTRUCTION, QUESTION, [f" {text}\n" for text in choices], transcript + shown)
            _, text = max(zip(scores, choices, strict=True))
            taken.add((shown, text))
            transcript += f"{shown} {text}\n"
            perform(choices[text], surface)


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
            name = next(name for name, e in named if (e.x, e.y) == (x, y) and not e.state & UNSEEN)
            typed = "".join(chr(word) for port, word in action if port == Port.KEYBOARD and word != Key.SELECT_ALL)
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


def _choices(page: Page) -> dict[str, Move]:
    """Each valid move, by its words."""
    choices: dict[str, Move] = {}
    for name, element in zip(_names(page), page.elements, strict=True):
        if element.kind == "textbox":
            choices |= {f'type "{value}" in {name}': Move("fill", element.path, value) for _, value in page.fields}
        elif element.kind != "text":
            choices[f"click {name}"] = Move("click", element.path)
        if element.kind == "menuitem":
            choices[f"hover {name}"] = Move("hover", element.path)
    return choices
