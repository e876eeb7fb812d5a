"""Steps as a program for the machine. Their trees become one function in C, which driver.c calls at each turn."""

from collections.abc import Container, Sequence
from functools import cache
from pathlib import Path

from tensor_computer.agents.gui import bridge
from tensor_computer.agents.gui.page import (
    HEIGHT,
    MOST_WAITS,
    VERBS,
    WHEEL_PIXELS,
    WIDTH,
    Button,
    Key,
    Move,
    State,
    Surface,
)
from tensor_computer.agents.gui.program import MOST_TURNS, PATCH, Step
from tensor_computer.agents.gui.terms import NAMED, PARAMETERS, SCHEMA, View, field, literal, term
from tensor_computer.isa.devices import SCREEN_START, Port, mouse_event, peripheral_register
from tensor_computer.isa.program import Program
from tensor_computer.language import passing
from tensor_computer.language.machine import compile_source
from tensor_computer.language.printing.c import define
from tensor_computer.language.tree import Function, substituted
from tensor_computer.language.types import INT, TEXT

STACK = 1 << 16
CONSTANTS = {
    **{name: getattr(bridge, name) for name in ("ACT", "UNDERSTAND", "GIVE_UP", "SERIAL_SHIFT")},
    **{name: getattr(bridge, name).start for name in ("TABLE", "ARGUMENTS")},
    **{port.name: peripheral_register(port) for port in (Port.MOUSE, Port.KEYBOARD)},
    **{name: int(code) for name, code in (State.__members__ | Key.__members__).items()},
    **{name: mouse_event(0, 0, int(button)) for name, button in Button.__members__.items()},
    **{verb.upper(): code for code, verb in enumerate(VERBS)},
    "SCREEN": SCREEN_START,
    "WIDTH": WIDTH,
    "HEIGHT": HEIGHT,
    "PATCH": PATCH,
    "MOST_WAITS": MOST_WAITS,
    "WHEEL_PIXELS": WHEEL_PIXELS,
    "ORDER_WORDS": bridge.MAX_EVENTS,
}


def compile_program(steps: Sequence[Step], reads: bool = False, needed: Container[int] = ()) -> Program:
    """A whole program. One that `reads` first has a language model fill in the fields.

    If a step whose position is `needed` is undefined, it waits, and in the end stops with an error.
    """
    results = [literal(-1), literal(0), literal("")]  # as SCHEMA has them
    for at, (_, target, argument, test, _) in reversed([*enumerate(steps)]):
        is_now = term("equal", NAMED["step"], at)
        results[0] = term("if", is_now, term("if", test, target, -1) if test else target, results[0])
        if argument:
            slot = (INT, TEXT).index(argument.tree.type) + 1
            results[slot] = term("if", is_now, argument, results[slot])
    function = Function("steps", SCHEMA, tuple(substituted(result.tree, PARAMETERS) for result in results))
    source, library = define(function, "tc_steps", on_machine=True)
    verbs = [CONSTANTS[step.verb.upper()] for step in steps]
    settings = CONSTANTS | {
        "READS": int(reads),
        "LENGTH": len(steps),
        "VERBS": ", ".join(map(str, [*verbs, 0])),
        "TURNS": ", ".join([*(str(MOST_TURNS if step.loops else 1) for step in steps), "0"]),
        "NEEDED": ", ".join(str(int(at in needed)) for at in range(len(steps) + 1)),
        "USES(verb)": f"({sum(1 << verb for verb in {*verbs})} >> verb & 1)",
    }
    headers = "".join(f"#include <{name}.h>\n" for name in ("setjmp", "stdlib", "string"))
    whole = "".join(f"#define {name} {value}\n" for name, value in settings.items()) + headers
    whole += library.whole_file(source + passing.entries(SCHEMA, "tc_steps"))
    whole += Path(__file__).with_name("driver.c").read_text()
    return compile_source(whole, "    CALL _drive\n    HALT\n", ["_drive"], STACK)


def perform(move: Move, surface: Surface) -> None:
    """Have the machine make one move, with real input. Nothing happens if the page lacks an element that it names."""
    positions = View(surface.page).positions
    argument = positions.get(str(move.argument)) if move.verb == "drag" else move.argument
    target = 0 if move.verb == "click_picture" else positions.get(move.path)
    if target is not None and argument is not None:
        _performer(move.verb).play(surface, (("target", str(target)), ("argument", str(argument))))


@cache
def _performer(verb: str) -> bridge.Player:
    argument = term("to_integer", field("argument")) if VERBS[verb] is int or verb == "drag" else field("argument")
    return bridge.Player(compile_program([Step(verb, term("to_integer", field("target")), argument)]))
