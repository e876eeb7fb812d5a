"""GUI programs, from pseudocode that may hold texts and call the routines of library.txt."""

import json
import re
from dataclasses import replace
from functools import cache
from pathlib import Path

from tensor_computer.agents.gui import bridge
from tensor_computer.agents.gui.page import HEIGHT, WIDTH, Button, State
from tensor_computer.isa.assembler import assemble
from tensor_computer.isa.calling import Argument, Signature
from tensor_computer.isa.devices import SCREEN_CHANNELS, SCREEN_START, Port, mouse_event, peripheral_register
from tensor_computer.isa.memory_map import DEFAULT_STACK, RAM_START, lay_out
from tensor_computer.isa.program import Program
from tensor_computer.isa.semantics import WORD_BYTES
from tensor_computer.statements.library import Subroutine, link
from tensor_computer.statements.loading import load_routines

SCRATCH_BYTES = 1024
DATA_START = lay_out(DEFAULT_STACK, SCRATCH_BYTES, 0).data.start
REACH = 4  # of a picture, from its middle pixel
PATCH = 2 * REACH + 1
TEXT = r'"(?:\\.|[^"\\\n])*"'

CONSTANTS = {
    "ACT": bridge.ACT,
    "UNDERSTAND": bridge.UNDERSTAND,
    "MOUSE": peripheral_register(Port.MOUSE),
    "KEYBOARD": peripheral_register(Port.KEYBOARD),
    "SCRATCH": RAM_START,
    "REQUEST": bridge.INSTRUCTION.start,
    "FIELD_COUNT": bridge.INSTRUCTION.start + WORD_BYTES,
    "FIELD_VALUES": bridge.INSTRUCTION.start + 3 * WORD_BYTES,
    "TABLE": bridge.TABLE.start,
    "ROW_BYTES": WORD_BYTES * len(bridge.ROW),
    **{name.upper(): WORD_BYTES * column for column, name in enumerate(bridge.ROW)},
    **{name: int(flag) for name, flag in State.__members__.items()},
    "LEFT_BUTTON": mouse_event(0, 0, Button.LEFT),
    "WHEEL_UP": mouse_event(0, 0, Button.WHEEL_UP),
    "WHEEL_DOWN": mouse_event(0, 0, Button.WHEEL_DOWN),
    "GREENS": SCREEN_START + 1,
    "SCREEN_ROW": SCREEN_CHANNELS * WIDTH,
    "REACH": REACH,
    "PATCH": PATCH,
    "PATCH_MIDDLE": REACH * (PATCH + 1) + REACH,
    "TO_CORNER": SCREEN_CHANNELS * REACH * (WIDTH + 1),
    "LAST_X": WIDTH - REACH,
    "LAST_Y": HEIGHT - REACH,
}

# Pseudocode cannot name an address, so these four are assembly.
LOADS = {"word": "RAM_LOAD R0, R0", "byte": "LOAD8U R0, R0"}
STORES = {"set_word": "RAM_STORE R1, R0", "set_byte": "STORE8 R1, R0"}


def compile_program(source: str, reserved: int = 0) -> Program:
    """The first routine of `source` as a whole program, with what it calls. Its texts follow `reserved` bytes."""
    data, places = bytearray(reserved), dict[str, int]()

    def address(match: re.Match[str]) -> str:
        if match[0].startswith("#"):
            return ""
        if match[0] not in places:
            places[match[0]] = DATA_START + len(data)
            data.extend(bridge.terminated(json.loads(match[0])))
        return str(places[match[0]])

    main, *_ = _routines(re.sub(f"#.*|{TEXT}", address, source), library())
    start = Subroutine("_start", Signature((), None), assemble("CALL 0\nHALT").code, calls={0: main})
    return replace(link([start]), data=bytes(data), scratch=SCRATCH_BYTES)


def quoted(text: str) -> str:
    """A text as a literal. Whatever a page wrote in it stays text."""
    return json.dumps(text)


@cache
def library() -> tuple[Subroutine, ...]:
    """The routines that are the same for every task."""
    address, value = Argument("address"), Argument("value")
    primitives = tuple(
        Subroutine(name, signature, assemble(f"{line}\nRET").code)
        for lines, signature in ((LOADS, Signature((address,))), (STORES, Signature((address, value), None)))
        for name, line in lines.items()
    )
    return (*primitives, *_routines(Path(__file__).with_name("library.txt").read_text(), primitives))


def _routines(source: str, known: tuple[Subroutine, ...]) -> list[Subroutine]:
    numbered = re.sub(r"\b[A-Z_]+\b", lambda name: str(CONSTANTS.get(name[0], name[0])), source)
    return load_routines(numbered + "\n", known)
