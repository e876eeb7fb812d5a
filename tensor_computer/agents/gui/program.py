"""A program is a sequence of steps, each a verb with terms for its target, its argument and its test."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tensor_computer.agents.gui.page import HEIGHT, WIDTH, Move
from tensor_computer.agents.gui.terms import Term, View, term_from_json, term_to_json
from tensor_computer.language.printing.names import Names
from tensor_computer.language.printing.python_expressions import Expressions

MOST_TURNS = 24
STEP_BITS, LOOP_BITS = 4, 2
LARGEST_ARGUMENT = 2000  # a number, or the length of a text
PATCH = 9  # the side of a picture, in pixels


class Step(NamedTuple):
    """It does nothing if its test fails or a term is undefined. One that `loops` is repeated until then."""

    verb: str
    target: Term
    argument: Term | None = None
    test: Term | None = None
    loops: bool = False

    @property
    def bits(self) -> float:
        """Its cost."""
        return STEP_BITS + LOOP_BITS * self.loops + sum(t.bits for t in (self.target, self.argument, self.test) if t)

    def to_json(self) -> list[Any]:
        """It as plain values."""
        return [term_to_json(part) if isinstance(part, Term) else part for part in self]

    @classmethod
    def from_json(cls, stored: list[Any]) -> "Step":
        """The step that `to_json` stored."""
        return cls._make(term_from_json(part) if isinstance(part, list) else part for part in stored)

    def move(self, view: View, turn: int = 0) -> Move | None:
        """What it does on a page."""
        if self.test and not view.value(self.test, turn):
            return None
        argument: Any = view.value(self.argument, turn) if self.argument else ""
        if self.verb == "click_picture":
            return click_picture(view, argument)
        if (at := view.value(self.target, turn)) is None or argument is None or is_excessive(argument):
            return None
        return Move(
            self.verb, view.elements[at].path, view.elements[argument].path if self.verb == "drag" else argument
        )


def is_excessive(argument: str | int) -> bool:
    """Whether an argument would take more events than one action holds."""
    return (len(argument) if isinstance(argument, str) else abs(argument)) > LARGEST_ARGUMENT


def patches(view: View) -> np.ndarray:
    """Every square of the screen, in eight shades of its green: (rows, columns, PATCH, PATCH)."""
    shades = np.frombuffer(view.page.pixels, np.uint8).reshape(HEIGHT, WIDTH, -1)[:, :, 1] >> 5
    return np.lib.stride_tricks.sliding_window_view(shades, (PATCH, PATCH))


def click_picture(view: View, picture: str) -> Move | None:
    """A click in the middle of the first square that shows a picture."""
    squares, wanted = patches(view), np.array([[*map(int, row)] for row in picture.split()])
    alike = np.argwhere(squares[:, :, PATCH // 2, PATCH // 2] == wanted[PATCH // 2, PATCH // 2])
    found = alike[(squares[tuple(alike.T)] == wanted).all((1, 2))] + PATCH // 2
    return Move("click_picture", f"{found[0, 1]},{found[0, 0]}", picture) if len(found) else None


def printed(name: str, steps: Sequence[Step], reads: bool = False) -> str:
    """A program in Python's notation. One that `reads` has a language model fill in the fields."""
    expressions, lines = Expressions(Names(()), hexadecimal=False), ["read_request()"] if reads else []
    for verb, target, argument, test, loops in steps:
        operands = [argument] if verb == "click_picture" else [target, argument]
        line = f"{verb}({', '.join(expressions.text(each.tree) for each in operands if each)})"
        condition = expressions.text(test.tree) if test else "True"
        if loops:
            lines += ["turn = 0", f"while {condition}:", f"    {line}", "    turn += 1"]
        else:
            lines += [f"if {condition}:", f"    {line}"] if test else [line]
    tables = "".join(f"{table} = {text}\n" for text, table in expressions.tables.items())
    return "\n    ".join([f"{tables}def {Names(()).take(name)}():", *(lines or ["pass"])]) + "\n"
