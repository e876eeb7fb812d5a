"""One instruction on a group of exact states, some of whose words are still to be chosen."""

from collections.abc import Mapping, Sequence

import numpy as np

from tensor_computer.isa.array_words import semantics
from tensor_computer.isa.memory_map import Layout
from tensor_computer.isa.opcodes import ABSENT, ALU, IMMEDIATE, LOADS, SP, STORES, Instruction, Op
from tensor_computer.isa.program import Program
from tensor_computer.isa.semantics import WORD_BYTES
from tensor_computer.soft.layer.groups import CARRY, EXACT, Group, Word, Words

Choices = Mapping[int, Sequence[int]]  # the values that each uncertain location may hold


class FaultError(Exception):
    """Every state in the group faults."""


class UndecidedError(Exception):
    """The instruction reads a location whose value is still to be chosen."""

    def __init__(self, location: int) -> None:
        self.location = location


class DivergenceError(Exception):
    """The states differ in a word that decides where the instruction goes, or what it touches."""

    def __init__(self, word: Words) -> None:
        self.word = word


class Executor:
    """Changes a group in place. An instruction that raises has changed nothing, so it can be tried again."""

    def __init__(self, program: Program, layout: Layout, choices: Choices) -> None:
        self.code, self.data, self.layout, self.choices = program.code, program.data, layout, choices
        self.read_choices: set[int] = set()  # the uncertain words of memory that were read, since this was cleared

    def loaded(self, location: int) -> int:
        """The word that a location starts with; if that is uncertain, any that it may hold."""
        if location in self.choices:
            return self.choices[location][0]
        offset = location - self.layout.data.start
        if not 0 <= offset < len(self.data):
            return 0
        return semantics.wrap(int.from_bytes(self.data[offset : offset + WORD_BYTES], "little"))

    def read(self, group: Group, location: int) -> Word:
        """The word at a location."""
        if location in group.undecided:
            raise UndecidedError(location)
        if location > ABSENT and location in self.choices:
            self.read_choices.add(location)
        return group.words[location] if location in group.words else self.loaded(location)

    def step(self, group: Group) -> None:
        """Execute the instruction that the group is at."""
        line = self.code[group.pc]
        op, following, flags = line.op, group.pc + 1, (group.words[EXACT], group.words[CARRY])
        a, b = self._source(group, line, line.a), self._source(group, line, line.b)
        if op in ALU:
            self._compute(group, line, a, b)
        elif semantics.jumps(op):
            following = self._target(a) if _agreed(semantics.taken(op, *flags)) else following
        elif op in LOADS or op in STORES:
            self._access(group, line, _agreed(semantics.unsigned(a + b)))
        elif op in (Op.PUSH, Op.CALL):
            address = self._stack_slot(group, 0)
            pushed, following = (a, following) if op == Op.PUSH else (following, self._target(a))
            _write(group, {address: pushed, SP: address + WORD_BYTES})
        elif op in (Op.POP, Op.RET):
            address = self._stack_slot(group, -WORD_BYTES)
            popped = self.read(group, address)
            following = self._target(popped) if op == Op.RET else following
            _write(group, {SP: address} if op == Op.RET else {SP: address, line.d: popped})
        elif op == Op.HALT:
            following = len(self.code)
        elif op != Op.NOP:
            raise FaultError  # there are no devices
        group.pc = following

    def _source(self, group: Group, line: Instruction, selector: int) -> Word:
        return line.imm if selector == IMMEDIATE else 0 if selector == ABSENT else self.read(group, selector)

    def _compute(self, group: Group, line: Instruction, a: Word, b: Word) -> None:
        if semantics.divides(line.op):
            if _agreed(semantics.zero(b)):
                raise FaultError
            if isinstance(b, np.ndarray):  # `quotient` goes by the type of its first operand
                a = np.broadcast_to(a, b.shape)
        value, exact, carry = semantics.execute(line.op, a, b, group.words[EXACT], group.words[CARRY])
        group.words[EXACT], group.words[CARRY] = exact, carry
        if line.op != Op.CMP:
            _write(group, {line.d: value})

    def _access(self, group: Group, line: Instruction, address: int) -> None:
        size, offset = semantics.access_size(line.op), address % WORD_BYTES
        if address % size or not any(each.start <= address <= each.end - size for each in self.layout.regions):
            raise FaultError
        location, shift = address - offset, 8 * offset
        if line.op in LOADS:
            _write(group, {line.d: semantics.loaded(line.op, self.read(group, location) >> shift)})
            return
        value = self.read(group, line.d)
        if size < WORD_BYTES:
            covered = ((1 << 8 * size) - 1) << shift
            value = semantics.wrap(self.read(group, location) & ~covered | (value << shift) & covered)
        _write(group, {location: value})

    def _stack_slot(self, group: Group, offset: int) -> int:
        address, stack = _agreed(self.read(group, SP)) + offset, self.layout.stack
        if address % WORD_BYTES or not stack.start <= address < stack.end:
            raise FaultError
        return address

    def _target(self, word: Word) -> int:
        target = _agreed(semantics.unsigned(word))
        if target > len(self.code):
            raise FaultError
        return target


def _agreed(word: Word) -> int:
    """The one value that a word has in all states."""
    if isinstance(word, int):
        return word
    if (word != word[0]).any():
        raise DivergenceError(word)
    return int(word[0])


def _write(group: Group, words: Mapping[int, Word]) -> None:
    group.words.update(words)
    if not group.undecided.isdisjoint(words):
        group.undecided = group.undecided.difference(words)
