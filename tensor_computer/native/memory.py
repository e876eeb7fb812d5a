"""The machine's memory in host code.

The stack, scratch and data lie in one block, as far apart as their addresses are. Each array stays where its owner has
it. All functions pass on the same context: the state, the block, how deep host calls may still go, and the arrays.
"""

import struct
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from tensor_computer.isa.faults import Fault
from tensor_computer.isa.memory_map import SEGMENT, SEGMENT_BITS
from tensor_computer.isa.opcodes import ABSENT
from tensor_computer.isa.program import Program
from tensor_computer.isa.semantics import INT_MIN, WORD_BYTES, Word, unsigned, wrap
from tensor_computer.native.code import (
    Function,
    Kind,
    Module,
    Odds,
    Value,
    Variable,
    at,
    compare,
    load,
    negated,
    select,
    table,
)
from tensor_computer.native.hints import Hint
from tensor_computer.native.status import failed

STATE, BLOCK, DEPTH = Variable("state", Kind.POINTER), Variable("memory", Kind.POINTER), Variable("depth")
ADDRESS = Variable("address")
MAX_DEPTH = 4096  # the interpreter takes over from here, so the host's stack cannot overflow

# The state has a word for each value of a selector, and then the flags. Those are held as the operands that set them.
LEFT, RIGHT, ADDS = range(ABSENT + 1, ABSENT + 4)
SLOT_BYTES = 8  # were the words adjacent, LLVM would fetch two at once, which stalls just after one was stored
STATE_BYTES = SLOT_BYTES * (ADDS + 1)

Action: TypeAlias = Callable[[Value], object]


class Array(NamedTuple):
    """Where the host has an array, its address on the machine, and its number of words."""

    pointer: Variable
    start: Variable
    words: Variable


def slot(number: Word) -> Value:
    """A pointer to one of the state's words."""
    return at(STATE, SLOT_BYTES * number)


class Memory:
    """Writes the checks and the accesses for one program, which takes so many arrays."""

    def __init__(self, program: Program, arrays: int, module: Module) -> None:
        self.module, self.layout = module, program.layout()
        self.regions = [region for region in self.layout.regions if region.size]
        self.origin = min((region.start for region in self.regions), default=0)
        self.size = max((region.end for region in self.regions), default=0) - self.origin
        self.arrays = [
            Array(Variable(f"array{n}", Kind.POINTER), Variable(f"start{n}"), Variable(f"words{n}"))
            for n in range(arrays)
        ]
        self.context: Sequence[Word] = (STATE, BLOCK, DEPTH, *(each for array in self.arrays for each in array))

    def new_function(self, name: str, *parameters: Variable) -> Function:
        """A function of the module that takes the context, and then these."""
        function = Function(name, (*self.context, *parameters))
        function.unaliased = STATE
        self.module.functions.append(function)
        return function

    @property
    def deeper(self) -> list[Word]:
        """The context for a callee."""
        return [DEPTH - 1 if each is DEPTH else each for each in self.context]

    def place(self, address: Word) -> Value:
        """A pointer to an address that is known to lie in the block."""
        return at(BLOCK, address - self.origin)

    def access(self, function: Function, base: Word, index: Word, size: int, pc: Word, act: Action, hint: Hint) -> None:
        """Act on a pointer to `base + index`, or fault."""
        address = unsigned(base + index)
        if isinstance(address, int) and any(address in range(r.start, r.end - size + 1, size) for r in self.regions):
            act(self.place(address))
            return
        address = unsigned(function.assign(ADDRESS, wrap(base + index)))
        mapped, aligned, done = map(function.new_label, ("mapped", "aligned", "done"))
        misaligned = size - 1 and address & (size - 1)

        def misses(start: Word, length: Word) -> Word:
            return compare(unsigned(address - start), ">=", length - (size - 1))

        for array in self.arrays if hint.element is not None else ():
            # Put this way, a loop over the array is seen to stay inside it, so its checks vanish and it is vectorized.
            elsewhere, element = function.new_label("elsewhere"), unsigned(hint.element)
            function.goto(elsewhere, when=compare(base, "!=", array.start))
            function.goto(elsewhere, when=compare(element, ">=", unsigned(array.words)), odds=Odds.LOW)
            act(at(array.pointer, WORD_BYTES * element))
            function.goto(done)
            function.label(elsewhere)
        guess = next((each for each in self.regions if each.start <= hint.near < each.end), None)
        has_table = len(self.regions) > 1
        if guess and has_table:
            function.goto(mapped, when=negated(misses(*guess)), odds=Odds.HIGH)
        elif hint.steady and has_table and not self.arrays:
            elsewhere = function.new_label("elsewhere")
            function.goto(elsewhere, when=compare(unsigned(index), ">=", self._room(base, size)), odds=Odds.LOW)
            function.goto(aligned, when=negated(index & (size - 1)), odds=Odds.HIGH)
            function.label(elsewhere)
        for array in self.arrays:
            elsewhere, odds = function.new_label("elsewhere"), Odds.LOW if array is self.arrays[-1] else Odds.EVEN
            function.goto(elsewhere, when=misses(array.start, WORD_BYTES * array.words), odds=odds)
            function.give(failed(Fault.UNALIGNED_ADDRESS, pc, address), when=misaligned)
            act(at(array.pointer, unsigned(address - array.start)))
            function.goto(done)
            function.label(elsewhere)
        if hint.outside_arrays:
            hint.outside_arrays()
            function.label(done)
            return
        outside = compare(address, ">=", self._limit(address, size)) if has_table else misses(self.origin, self.size)
        function.give(failed(Fault.BAD_ADDRESS, pc, address), when=outside)
        function.label(mapped)
        function.give(failed(Fault.UNALIGNED_ADDRESS, pc, address), when=misaligned)
        function.label(aligned)
        act(self.place(address))
        function.label(done)

    def _room(self, base: Word, size: int) -> Word:
        """The first index that does not fit after an aligned base. It reads no table, so it can leave the loop."""
        limit: Word = INT_MIN
        for start, length in sorted(self.regions):
            limit = select(compare(base, ">=", start), start + length - (size - 1), limit)
        return limit - base - ((base & (size - 1)) << 32)

    def _limit(self, address: Value, size: int) -> Value:
        """The first address in a segment where an access no longer fits. Those past the table exceed every entry."""
        segments, name = 1 << ((self.origin + self.size) // SEGMENT).bit_length(), f"limits{8 * size}"
        if name not in self.module.tables:
            limits = [0] * segments
            for start, length in self.regions:
                for segment in range(start // SEGMENT, (start + length) // SEGMENT + 1):
                    limits[segment] = start + length - (size - 1)
            self.module.tables[name] = struct.pack(f"<{segments}I", *limits)
        return unsigned(load(at(table(name), WORD_BYTES * (address >> SEGMENT_BITS & segments - 1))))
