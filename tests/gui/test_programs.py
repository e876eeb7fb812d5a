"""Compiled programs on the machine, against the reference evaluator, on pages that need no browser."""

import random
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tensor_computer.agents.gui.bridge import TABLE, Player
from tensor_computer.agents.gui.compiler import compile_program, perform
from tensor_computer.agents.gui.descriptions import arguments, descriptions
from tensor_computer.agents.gui.page import (
    HEIGHT,
    MAX_ACTIONS,
    WIDTH,
    Button,
    Element,
    Key,
    Move,
    Page,
    State,
    mouse_parts,
)
from tensor_computer.agents.gui.program import Step, click_picture, printed
from tensor_computer.agents.gui.terms import ELEMENTS, TURN, View, cell, field, literal, term, where
from tensor_computer.isa.assembler import assemble
from tensor_computer.isa.devices import Port
from train_harness.errors import UserError

ANY_TEXT = st.text(st.characters(min_codepoint=1, exclude_categories=["Cs"]), max_size=20)


def element(kind, text="", x=0, **changes):
    return Element(kind, "", "", text, "", 0, x, 7, x, 0, x + 1, 1, path=f"/{x}")._replace(**changes)


class Still:
    def __init__(self, *values, elements=None, pixels=b""):
        fields = tuple((f"key{at}", value) for at, value in enumerate(values))
        self.page, self.events = (
            Page(f"Take {' and '.join(values)}", fields, tuple(elements or [element("textbox")]), pixels),
            [],
        )

    def act(self, action):
        self.events += action

    @property
    def typed(self):
        return "".join(chr(word) for port, word in self.events if port == Port.KEYBOARD)

    @property
    def mouse(self):
        return [mouse_parts(word) for port, word in self.events if port == Port.MOUSE]

    @property
    def clicks(self):
        return [(x, y) for x, y, buttons in self.mouse if buttons == Button.LEFT]


def run(steps, surface, reader=None):
    Player(compile_program(steps, bool(reader)), reader).play(surface)
    return surface


def random_page(seed):
    draw, words = random.Random(seed).choice, ["oak", "elm", "Elm wood", "3", "12 kg", "é", ""]
    rows = [element(draw(["link", "text"]), draw(words), x, style=draw(["", "a", "oak"])) for x in range(8)]
    return Still(draw(words[:4]), "oak, elm", "2", elements=rows)


@pytest.mark.parametrize("seed", range(1, 3))
def test_every_description_gives_its_element_and_its_text(seed):
    view = View(random_page(seed).page)
    for at, row in enumerate(view.elements):
        assert {each.evaluate(view.scope | {"turn": 0}) for each in descriptions(view, at)} == {at}
        assert {view.value(each) for each in arguments(view, Move("fill", "/0", row.text))} == {row.text}


def test_the_machine_clicks_where_the_reference_evaluator_says():
    view, draw = View(random_page(0).page), random.Random(0)
    terms = draw.sample([each for at in range(8) for each in descriptions(view, at) if not each.turns], 30)
    steps = [Step("click", each) for each in terms]
    player, skipped = Player(compile_program(steps)), 0
    for surface in map(random_page, range(10)):
        player.play(surface)
        moves = [move for step in steps if (move := step.move(View(surface.page)))]
        assert [f"/{x}" for x, _ in surface.clicks] == [move.path for move in moves]
        skipped += len(steps) - len(moves)
    assert 0 < skipped < 250


def test_a_loop_ends_where_its_target_is_undefined_or_its_test_fails():
    links = term("item", where(ELEMENTS, term("equal", cell("kind"), "link")), TURN)
    steps = [Step("click", links, loops=True), Step("click", links, test=term("less", TURN, 1), loops=True)]
    rows = [element(kind, x=x) for x, kind in enumerate(["text", "link", "text", "link"])]
    assert [x for x, _ in run(steps, Still(elements=rows)).clicks] == [1, 3, 1]
    assert '    while turn < 1:\n        click([e for e in elements if kind[e] == "link"][turn])\n' in printed(
        "f", steps
    )


@given(ANY_TEXT)
@settings(deadline=None, max_examples=30)
def test_any_text_is_typed_as_it_is(text):
    perform(Move("fill", "/0", text), surface := Still())
    assert surface.typed == chr(Key.SELECT_ALL) + (text or "\b")


def test_what_a_page_wrote_stays_text_in_a_program():
    text = '")\n#define ACT 0 /* LEFT \\ ??/ é中'
    steps = [Step("click", term("item", where(ELEMENTS, term("equal", cell("text"), text)), 0))]
    assert run(steps, Still(elements=[element("link", "other", 1), element("link", text, 2)])).clicks == [(2, 7)]
    scope = {"elements": [0], "text": [text], "click": (clicked := []).append}
    exec(printed("main", steps) + "main()", scope)
    assert clicked == [0]


def test_a_drag_goes_in_stages_and_a_modifier_is_held():
    rows = [element("text", x=30), element("text", x=0, y=19)]
    perform(Move("drag", "/30", "/0"), dragged := Still(elements=rows))
    held = [*((30 - 5 * n, 7 + 2 * n) for n in range(6)), (0, 23), (0, 19)]
    assert dragged.mouse == [(30, 7, 0), *((x, y, Button.LEFT) for x, y in held), (0, 19, 0)]
    perform(Move("ctrl_click", "/30"), held := Still(elements=rows))
    assert held.mouse == [(30, 7, Button.LEFT | Button.CTRL), (30, 7, Button.CTRL)]


def test_a_picture_is_found_where_it_has_moved():
    pixels = np.full((HEIGHT, WIDTH, 3), 255, np.uint8)
    pixels[100:109, 44:53] = np.random.default_rng(0).integers(0, 256, (9, 9, 3))
    picture = " ".join("".join(map(str, row)) for row in pixels[100:109, 44:53, 1] >> 5)
    surface = Still(pixels=np.roll(pixels, (-90, 101), (0, 1)).tobytes())
    assert run([Step("click_picture", literal(0), literal(picture))], surface).clicks == [(149, 14)]
    assert click_picture(View(surface.page), picture).path == "149,14"


def test_a_click_follows_its_element_as_it_scrolls_and_an_endless_program_is_stopped():
    class Scrolling(Still):
        def act(self, action):
            super().act(action)
            if len(self.events) == 2:
                self.page = replace(self.page, elements=(element("link", x=5), element("link", x=9, path="/0")))

    rows = [element("link", state=int(State.BELOW))]
    perform(Move("click", "/0"), scrolling := Scrolling(elements=rows))
    assert scrolling.mouse == [*[(0, 7, Button.WHEEL_DOWN)] * 2, (9, 7, Button.LEFT), (9, 7, 0)]
    perform(Move("click", "/0"), stuck := Still(elements=rows))
    assert len(stuck.events) == MAX_ACTIONS


def test_with_a_model_the_fields_are_only_what_it_answers():
    steps = [Step("fill", literal(0), field("key0")), Step("fill", literal(0), field("said"))]
    assert run(steps, Still("secret"), lambda request: (("said", request[:4]),)).typed[1:] == "Take"


def test_a_program_of_version_1_gets_the_rows_and_states_that_it_was_learned_on():
    rows = [
        element("option", x=1, state=int(State.UNREACHED)),
        element("link", x=2, state=int(State.CHECKED | State.STEPS)),
    ]
    player = Player(assemble(f"RAM_LOAD R0, {TABLE.start + 20}\nRAM_LOAD R1, {TABLE.start + 24}\nHALT"), version=1)
    player.play(Still(elements=rows))
    assert (player.computer.registers[0], mouse_parts(player.computer.registers[1])) == (State.CHECKED, (2, 7, 0))


def test_a_page_that_does_not_fit_in_memory_is_refused():
    with pytest.raises(UserError, match="limit is 245,760"):
        perform(Move("click", "/0"), Still(elements=[element("text", "x" * 300_000)]))
