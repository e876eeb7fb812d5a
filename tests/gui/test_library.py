"""The bridge and the library's routines, against Python's own operations, on pages that need no browser."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tensor_computer.agents.gui.bridge import Player
from tensor_computer.agents.gui.compiler import compile_program, quoted
from tensor_computer.agents.gui.page import HEIGHT, MAX_ACTIONS, WIDTH, Button, Element, Page, State, mouse_parts
from tensor_computer.agents.gui.steps import steps_for
from tensor_computer.isa.devices import Port
from train_harness.errors import UserError

ANY_TEXT = st.text(st.characters(min_codepoint=1, exclude_categories=["Cs"]), max_size=20)
SMALL_TEXT = st.text("ab >é", max_size=6)


def element(kind, text="", x=0, **changes):
    return Element(kind, "", "", text, "", 0, x, 7, 0, 0, 0, 0)._replace(**changes)


class Still:
    def __init__(self, *values, elements=(), pixels=b""):
        self.page = Page("request", tuple(("key", value) for value in values), tuple(elements), pixels)
        self.events = []

    def act(self, action):
        self.events += action

    @property
    def typed(self):
        return "".join(chr(word) for port, word in self.events if port == Port.KEYBOARD)

    @property
    def clicks(self):
        parts = [mouse_parts(word) for port, word in self.events if port == Port.MOUSE]
        return [(x, y) for x, y, buttons in parts if buttons == Button.LEFT]


def program(*lines, reader=None):
    player = Player(compile_program("\n    ".join(["def main():", *lines])), reader)
    return lambda surface: player.play(surface) or surface


WRITE = program("write(field(0))")
FIND = program('click(find("link", field(0)))', 'click(find_part("", field(0)))')
PIECES = program(
    "i = 0",
    'while piece(field(0), ">", i):',
    '    write(piece(field(0), ">", i))',
    '    write("|")',
    "    i += 1",
    'write(last_piece(field(0), ">"))',
)


@given(ANY_TEXT)
def test_any_text_is_typed_as_it_is(text):
    assert WRITE(Still(text)).typed == text


@given(SMALL_TEXT)
def test_pieces_are_pythons(text):
    pieces = [piece.lstrip() for piece in text.split(">")]
    assert PIECES(Still(text)).typed == "|".join([*pieces, pieces[-1]])


@given(SMALL_TEXT.filter(bool), st.lists(st.tuples(st.sampled_from(["link", "text"]), SMALL_TEXT)))
def test_finding_takes_the_first_match_or_does_nothing(wanted, rows):
    exact = [x for x, row in enumerate(rows) if row == ("link", wanted)]
    partial = [x for x, (_, text) in enumerate(rows) if wanted in text]
    surface = FIND(Still(wanted, elements=[element(*row, x) for x, row in enumerate(rows)]))
    assert [x for x, _ in surface.clicks] == exact[:1] + partial[:1]


def test_a_sort_is_a_kind_an_id_or_a_style():
    rows = [element("box", x=1), element("text", "To", 2), element("a", x=3, id="box"), element("b", x=4, style="box")]
    lines = (
        'click(nth("box", 2))',
        'click(nth("box", 3))',
        'click(after(find("", "To"), "box"))',
        "fill(TABLE, field(9))",
    )
    assert [x for x, _ in program(*lines)(Still(elements=rows)).clicks] == [4, 3]


@settings(max_examples=20)
@given(ANY_TEXT.filter(bool))
def test_what_a_page_wrote_stays_text_in_a_program(text):
    text += '")\n# ACT field(0)'
    surface = Still(elements=[element("link", "other", 1), element("link", text, 2)])
    assert program(f'click(find("link", {quoted(text)}))')(surface).clicks == [(2, 7)]


def test_a_picture_is_found_where_it_was_cut():
    pixels = np.full((HEIGHT, WIDTH, 3), 255, np.uint8)
    pixels[100:108, 44:52] = np.random.default_rng(0).integers(64, 256, (8, 8, 3))
    pixels[103, 47] = 0
    (step,) = steps_for(Still(pixels=pixels.tobytes()).page, ())
    moved = np.roll(pixels, (-90, 101), (0, 1))
    assert program(step.source)(Still(pixels=moved.tobytes())).clicks == [(148, 13)]


def test_a_click_scrolls_first_and_an_endless_program_is_stopped():
    class Scrolling(Still):
        def act(self, action):
            super().act(action)
            if len(self.events) == 2:
                self.page = replace(self.page, elements=(element("link", x=9),))

    rows, click = [element("link", state=int(State.BELOW))], program('click(nth("link", 0))')
    assert [mouse_parts(word) for _, word in click(Scrolling(elements=rows)).events] == [
        *[(0, 7, Button.WHEEL_DOWN)] * 2,
        (9, 7, Button.LEFT),
        (9, 7, 0),
    ]
    assert len(click(Still(elements=rows)).events) == MAX_ACTIONS


def test_with_a_model_the_fields_are_only_what_it_answers():
    lines = "if fields():", "    write(field(0))", "read_request()", "write(field(0))"
    assert program(*lines, reader=lambda request: (("key", request.upper()),))(Still("secret")).typed == "REQUEST"


def test_a_page_that_does_not_fit_in_memory_is_refused():
    with pytest.raises(UserError, match="limit is 245,760"):
        WRITE(Still("a", elements=[element("text", "x" * 300_000)]))
