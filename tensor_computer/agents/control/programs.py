"""A policy's row as programs for the machine, and as pseudocode.

The function takes an observation and returns an action. The agent is the same code in a loop, which writes each
action to a port and then finds the next observation in the same array.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from tensor_computer.agents.control.encoding import Encoding
from tensor_computer.agents.control.readings import (
    ACTION,
    MEMORY,
    SIGNATURE,
    PolicyVocabulary,
    Readings,
    place_of,
)
from tensor_computer.isa.assembler import assemble
from tensor_computer.isa.disassembler import disassemble
from tensor_computer.isa.opcodes import Instruction, Op
from tensor_computer.isa.program import Program
from tensor_computer.isa.semantics import WORD_BYTES
from tensor_computer.statements.forms import template
from tensor_computer.statements.library import Subroutine, link, moved
from tensor_computer.statements.lowering import lower, output_for, templates_of
from tensor_computer.statements.pseudocode import describe_routine, describe_slots, nested, variable_names
from tensor_computer.statements.vocabulary import FIRST_OPERAND, KIND, TARGET, VARIABLE, Row

ACTION_PORT = 6
COMPARISONS = ("SLT", "equal")  # statements that give 0 or 1

# Both read the grid at R4. `find` leaves at R2 the row and column where the channel at byte R0 last holds R1.
FIND = """
        ADD R0, R0, {grid}
next:   SUB R0, R0, {cell}
        JLT absent
        RAM_LOAD R3, R4, R0
        CMP R3, R1
        JNE next
        DIVU R0, R0, {cell}
        REMU R1, R0, {width}
        DIVU R0, R0, {width}
        JMP keep
absent: MOV R0, -1
        MOV R1, -1
keep:   RAM_STORE R0, R2
        RAM_STORE R1, R2, 4
        RET
"""
CELL = """
        CMP R0, {height}
        JGEU outside
        CMP R1, {width}
        JGEU outside
        MUL R0, R0, {width}
        ADD R0, R0, R1
        MUL R0, R0, {channels}
        ADD R0, R0, R2
        SHL R0, R0, 2
        RAM_LOAD R0, R4, R0
        RET
outside: MOV R0, 0
        RET
"""


_code = lru_cache(maxsize=256)(template)


class Programs:
    """Turns rows into programs, for one environment's readings."""

    def __init__(self, encoding: Encoding, readings: Readings, statements: int) -> None:
        self.encoding, self.readings, self.vocabulary = encoding, readings, PolicyVocabulary.of(readings)
        self._templates, self._output = templates_of(self.vocabulary), output_for(self.vocabulary, 2 * statements + 2)
        height, width, channels = readings.grid or (1, 1, 1)
        sizes = {"height": height, "width": width, "channels": channels, "cell": WORD_BYTES * channels}
        self._find, self._cell = (
            Subroutine(name, SIGNATURE, assemble(text.format(grid=WORD_BYTES * encoding.size, **sizes)).code)
            for name, text in (("find", FIND), ("cell", CELL))
        )

    def function(self, row: Row) -> Program:
        """One step. If the policy has a memory, that is kept in one more word after the observation."""
        return self._program(row, looping=False)[0]

    def agent(self, row: Row) -> Program:
        """Step after step, with the memory in its register. It never halts: the episode's end stops the machine."""
        return self._program(row, looping=True)[0]

    def assembly(self, row: Row, looping: bool) -> str:
        """The agent or the function as text, with each statement beside its first instruction."""
        program, starts = self._program(row, looping)
        texts = describe_slots(self.vocabulary, self._clamped(row))
        return disassemble(
            program, {start: text.rstrip(":") for start, text in zip(starts, texts, strict=True) if text}
        )

    def pseudocode(self, row: Row) -> str:
        """The function as structured text."""
        head, *body = describe_routine("policy", self.vocabulary, self._clamped(row)).split("\n")
        notes = [f"# Observations are in units of 1/{self.encoding.scale}."] if self.encoding.scale > 1 else []
        if _remembers(row, unset := self._unset(row)):
            notes.append(
                f"# {variable_names(self.vocabulary, row)[MEMORY]} is kept from step to step, and starts at 0."
            )
        elif MEMORY in unset:
            notes.append(f"{variable_names(self.vocabulary, row)[MEMORY]} = 0")
        for number in self._markers(row):
            channel, value, _ = self.readings.markers[number]
            notes.append(f"row{number}, column{number} = find(channel={channel}, value={value})")
        return "\n".join([head, *(f"    {note}" for note in notes), *body])

    def _program(self, row: Row, looping: bool) -> tuple[Program, Sequence[int]]:
        """The program, and where each slot starts in it."""
        row, markers = self._clamped(row), self._markers(row)
        memory = f"R{MEMORY - VARIABLE}, R4, {WORD_BYTES * self.encoding.size}"
        unset = self._unset(row)
        kept = [MEMORY] if _remembers(row, unset) else []
        stored = bool(kept) and not looping
        opening = ["MOV R4, R0", f"RAM_LOAD {memory}"] if stored else ["MOV R4, R0"]
        for number in markers:
            channel, value, _ = self.readings.markers[number]
            opening += f"MOV R0, {WORD_BYTES * channel}", f"MOV R1, {value}", f"MOV R2, {place_of(number)}", "CALL 0"
        opening += [f"MOV R{variable - VARIABLE}, 0" for variable in unset if variable not in kept]
        action = f"R{ACTION - VARIABLE}"
        ending = [f"IO_WRITE {action}, {ACTION_PORT}", "JMP 1"] if looping else [f"MOV R0, {action}", "HALT"]
        stop = lower(self._templates, row, len(row), self._output)
        body = [Instruction(Op(op), *fields) for op, *fields in self._output.code[:stop].tolist()]
        closing = "|".join([f"RAM_STORE {memory}", *ending] if stored else ending)
        code = (*_code("|".join(opening)), *moved(body, len(opening)), *_code(closing))
        calls = {
            at: self._find if at < len(opening) else self._cell for at, line in enumerate(code) if line.op == Op.CALL
        }
        program = link([Subroutine("agent" if looping else "policy", SIGNATURE, code, calls)])
        scratch = place_of(markers[-1] + 1) - place_of(0) if markers else 0
        program = replace(program, stack=WORD_BYTES * bool(calls), scratch=scratch)
        return program, (self._output.starts[: len(row)] + len(opening)).tolist()

    def _clamped(self, row: Row) -> Row:
        """The row, ending with the statements that keep its action in range unless it plainly is."""
        kinds, last = self.vocabulary.kinds, self.encoding.actions - 1
        setting = row[row[:, TARGET] == ACTION]
        constant = (setting[:, KIND] == kinds["MOV"]) & np.isin(setting[:, FIRST_OPERAND], range(last + 1))
        if (constant | np.isin(setting[:, KIND], [kinds.get(name, -1) for name in COMPARISONS]) & (last > 0)).all():
            return row
        clamp = (
            [("SLT", ACTION, 0, ACTION)] if last == 1 else [("max", ACTION, ACTION, 0), ("min", ACTION, ACTION, last)]
        )
        return np.concatenate([row, self.vocabulary.row(*clamp)])

    def _markers(self, row: Row) -> list[int]:
        readings = row[:, KIND] - self.vocabulary.first_reading
        return sorted(set().union(*map(self.readings.markers_read, readings[readings >= 0].tolist())))

    def _unset(self, row: Row) -> list[int]:
        """The variables that may be read before they are written."""
        written, read = set[int](), set[int]()
        for slot, depth in nested(self.vocabulary, row):
            form = self.vocabulary.forms[slot[KIND]]
            read |= {*slot[FIRST_OPERAND:][: form.operands].tolist()} - written
            written |= {int(slot[TARGET])} if depth == 0 and form.has_target else set()
        return [variable for variable in self.vocabulary.readable if variable in read | ({ACTION} - written)]


def _remembers(row: Row, unset: list[int]) -> bool:
    return MEMORY in unset and MEMORY in row[:, TARGET]
