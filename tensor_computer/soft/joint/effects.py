"""What statements do to exact states. Each is lowered from its template and run by the exact machine's interpreter."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tensor_computer.discrete.interpreter import INSTRUCTION, Core, Stop, entry_point, loop, pack
from tensor_computer.discrete.machine import load
from tensor_computer.isa.calling import CALLEE_SAVED, Value, argument_words
from tensor_computer.isa.opcodes import ABSENT, IMMEDIATE, SP, Op
from tensor_computer.isa.semantics import WORD_BYTES
from tensor_computer.statements.forms import Blank
from tensor_computer.statements.lowering import FIRST_VARIABLE, PAST_VARIABLES, Templates, emit, put, templates_of
from tensor_computer.statements.vocabulary import KIND, VARIABLE, Row, Vocabulary
from train_harness.kernel import inlined, kernel

ONWARD, EXIT, FINISH = range(3)  # the ways out of a statement: to the next, past its block, and out of the routine
FAULT = -1
WAYS = 3
MOST_STEPS = 4096  # in one statement, a call included. A slower one counts as a fault.
ENDING = 2  # instructions: they leave the way out in R0, and halt


class Code(NamedTuple):
    """Statements, each lowered to run by itself."""

    instructions: NDArray[Any]  # the library, and then the statements
    entries: NDArray[np.int64]
    stores: NDArray[np.bool_]  # whether each can change a cell


class Frame(NamedTuple):
    """One case on the exact machine. A state is the words that can change: some variables, then some cells."""

    core: Core
    registers: NDArray[np.int64]  # as a run starts
    variables: NDArray[np.int64]  # the registers in a state
    cells: NDArray[np.int64]  # the places in `core.words` that are in a state

    @classmethod
    def of(cls, vocabulary: Vocabulary, arguments: Sequence[Value], variables: Sequence[int]) -> "Frame":
        """The arrays are in the state only if the vocabulary can write to them."""
        arrays = [argument for argument in arguments if isinstance(argument, list)]
        layout = vocabulary.linked.layout([*map(len, arrays)])
        core, cells = load(pack(()), b"", layout), list[int]()
        for region, array in zip(layout.arrays, arrays, strict=True):
            places = range(region.start // WORD_BYTES, region.end // WORD_BYTES)
            core.words[places] = array
            cells += places if vocabulary.writes_arrays else ()
        words = argument_words(arguments, layout)
        core.registers[CALLEE_SAVED[: len(words)]] = words
        return cls(core, core.registers.copy(), np.array(variables) - VARIABLE, np.array(cells, np.int64))

    @property
    def start(self) -> NDArray[np.int32]:
        """The state in which a run starts, until `effects` has used the core."""
        return np.concatenate([self.registers[self.variables], self.core.words[self.cells]]).astype(np.int32)

    def effects(self, code: Code, states: NDArray[np.int32]) -> NDArray[np.int32]:
        """(states, statements, 1 + words): the way that each statement leaves by, or FAULT, and then the new state.

        Cells are filled in only for the statements that can change one.
        """
        found = np.empty((len(states), len(code.entries), 1 + states.shape[1]), np.int32)
        arguments = self.core._replace(code=code.instructions), *self[1:], code, states, found
        entry_point(_run, *arguments)(*arguments)
        return found


def lowered(vocabulary: Vocabulary, statements: Row, *, again: bool = False) -> Code:
    """Each statement's head or, `again`, what a loop runs on coming round: its tail, and then its test."""
    library, longest = pack(vocabulary.linked.code), max(len(form.head + form.tail) for form in vocabulary.forms)
    room = np.zeros(WAYS * ENDING + len(statements) * (2 * longest + ENDING), INSTRUCTION)
    stores = np.array([form.stores for form in vocabulary.forms])[statements[:, KIND]]
    code = Code(np.concatenate([library, room], dtype=INSTRUCTION), np.zeros(len(statements), np.int64), stores)
    stop = _lower(templates_of(vocabulary), np.ascontiguousarray(statements), again, code, len(library))
    return code._replace(instructions=code.instructions[:stop].copy())


@inlined
def _leave(instructions: NDArray[Any], pc: int, way: int) -> int:
    pc = put(instructions, pc, Op.MOV.value, 0, IMMEDIATE, ABSENT, way)
    return put(instructions, pc, Op.HALT.value, 0, ABSENT, ABSENT, 0)


@kernel
def _lower(templates: Templates, statements: Row, again: bool, code: Code, endings: int) -> int:
    instructions, pc = code.instructions, endings
    for way in range(WAYS):
        pc = _leave(instructions, pc, way)
    for number in range(len(statements)):
        code.entries[number], form = pc, templates.forms[statements[number, KIND]]
        for position in range(form.tail, form.stop - 1 if again else 0):  # but for the jump to the test
            pc = emit(templates.lines[position], statements, number, instructions, pc)
        for position in range(form.top if again else form.head, form.tail):
            line = templates.lines[position]
            pc = emit(line, statements, number, instructions, pc)
            if line.a == Blank.EXIT or line.a == Blank.FINISH:
                instructions[pc - 1].imm = endings + ENDING * (EXIT if line.a == Blank.EXIT else FINISH)
        pc = _leave(instructions, pc, ONWARD)
    return pc


@kernel
def _run(
    core: Core,
    registers: NDArray[np.int64],
    variables: NDArray[np.int64],
    cells: NDArray[np.int64],
    code: Code,
    states: NDArray[np.int32],
    found: NDArray[np.int32],
) -> None:
    for number in range(len(states)):
        state, disturbed = states[number], True
        for statement in range(len(code.entries)):
            if disturbed:
                for register in range(FIRST_VARIABLE, PAST_VARIABLES):
                    core.registers[register] = registers[register]
                for cell in range(len(cells)):
                    core.words[np.uint64(cells[cell])] = state[np.uint64(len(variables) + cell)]
            for word in range(len(variables)):
                core.registers[np.uint64(variables[word])] = state[word]
            core.registers[SP], core.status[0].pc = registers[SP], code.entries[statement]
            effect = found[number, statement]
            effect[0] = core.registers[0] if loop(core, None, MOST_STEPS) == Stop.HALT else FAULT
            for word in range(len(variables)):
                effect[1 + word] = core.registers[np.uint64(variables[word])]
            for cell in range(len(cells) if code.stores[statement] else 0):
                effect[np.uint64(1 + len(variables) + cell)] = core.words[np.uint64(cells[cell])]
            disturbed = code.stores[statement] or effect[0] == FAULT
