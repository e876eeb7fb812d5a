"""How a program's instructions are shared out among host functions.

A routine is all the code that its entry reaches without a call. A short callee in a loop is copied into it, and a call
to its own entry is a jump. These are guesses about speed alone: the translation checks each one as the program runs.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import cache
from itertools import takewhile
from typing import NamedTuple

from tensor_computer.isa.opcodes import ABSENT, IMMEDIATE, JUMPS, Instruction, Op
from tensor_computer.isa.program import Program
from tensor_computer.isa.semantics import WORD_BYTES, unsigned
from tensor_computer.native.hints import Loops, keeps_to_arrays

LONGEST_COPIED, DEEPEST_COPY, COPYING_BUDGET = 80, 4, 600  # in instructions, calls and instructions
LONGEST_UNROLLED, DEEPEST_UNROLLING = 32, 2  # a routine this short is copied into itself, so many calls deep
MAX_GROWTH = 3  # routines can overlap; past this many times the program's size, the rest are interpreted
TABLE_LOOKBACK = 4
ENDS_FLOW = (Op.JMP, Op.RET, Op.HALT)


class Node(NamedTuple):
    """An instruction, in the copy that these CALLs led to."""

    callers: tuple[int, ...]
    pc: int

    def at(self, pc: int) -> "Node":
        """Another instruction in the same copy."""
        return Node(self.callers, pc)


class CallKind(Enum):
    """What a CALL becomes."""

    COPIED = 0
    RECURSIVE = 1
    HOST = 2


@dataclass
class Routine:
    """A flow graph. A CALL that is not copied is followed by its return site."""

    entry: Node
    following: dict[Node, list[Node]] = field(default_factory=dict)
    calls: dict[Node, CallKind] = field(default_factory=dict)
    guesses: dict[Node, list[int]] = field(default_factory=dict)  # where each computed jump may go

    @property
    def recursive_sites(self) -> list[Node]:
        """Where the routine's calls to itself return. One made in a copy of it returns to the original."""
        sites = {Node((), node.pc + 1) for node, kind in self.calls.items() if kind == CallKind.RECURSIVE}
        return sorted(sites & self.following.keys())


def known_source(selector: int, instruction: Instruction) -> int | None:
    """A source's value, unless it is a register."""
    return instruction.imm if selector == IMMEDIATE else 0 if selector == ABSENT else None


def data_words(program: Program, offset: int = 0) -> Sequence[int]:
    """The whole words of the data, unsigned, from an offset that is a multiple of 4."""
    return memoryview(program.data)[offset : len(program.data) // WORD_BYTES * WORD_BYTES].cast("I")


class Plan:
    """The routines that some entries lead to, by their entries."""

    def __init__(self, program: Program, entries: Sequence[int]) -> None:
        self.program, self.code = program, (*program.code, Instruction(Op.HALT))
        self.routines: dict[int, Routine] = {}
        self.callees = set(entries[1:])  # the entries that can be reached while the program runs
        self._copying_left = COPYING_BUDGET
        self._length, self._reached = cache(self._measure), cache(self._reach)
        self._data_start, self._symbols = program.layout().data.start, set(program.symbols.values())
        self.loops, self.keeps_to_arrays = Loops(program), keeps_to_arrays(program)
        self._gather(list(entries))

    def target(self, instruction: Instruction) -> int | None:
        """Where a jump or a call goes, if that is fixed and lies in the program."""
        known = known_source(instruction.a, instruction)
        return None if known is None or unsigned(known) >= len(self.code) else known

    def in_loop(self, node: Node) -> bool:
        """Whether the instruction, or the call that it was copied for, is likely to run many times."""
        return bool(node.callers or node.pc in self.loops.innermost)

    def _gather(self, queue: list[int]) -> None:
        room, pointed_to = MAX_GROWTH * len(self.code) + COPYING_BUDGET, None
        for entry in queue:
            if entry in self.routines or room < 0:
                continue
            routine = self.routines[entry] = self._routine(entry)
            room -= len(routine.following)
            targets = [self.target(self.code[node.pc]) for node, kind in routine.calls.items() if kind == CallKind.HOST]
            callees = [target for target in targets if target is not None]
            if None in targets and pointed_to is None:
                callees += (pointed_to := self._pointed_to())
            self.callees.update(callees)
            queue += callees

    def _routine(self, entry: int) -> Routine:
        routine = Routine(Node((), entry))
        is_recursive = any(
            self.code[pc].op == Op.CALL and self.target(self.code[pc]) == entry for pc in self._reached(entry)
        )
        waiting = [routine.entry]
        while waiting:
            node = waiting.pop()
            if node in routine.following:
                continue
            op = self.code[node.pc].op
            if op == Op.CALL:
                following = [self._after_call(routine, node, is_recursive)]
            elif op == Op.RET and node.callers:
                following = [Node(node.callers[:-1], node.callers[-1] + 1)]
            else:
                following = [node.at(pc) for pc in self._onward(node.pc)]
                if op in JUMPS and self.target(self.code[node.pc]) is None:
                    routine.guesses[node] = self._guesses(node.pc)
            routine.following[node] = following
            waiting += following
        return routine

    def _after_call(self, routine: Routine, node: Node, is_hot: bool) -> Node:
        target, kind, length = self.target(self.code[node.pc]), CallKind.HOST, None  # the length, if it may be copied
        if target == routine.entry.pc and all(self.target(self.code[pc]) == target for pc in node.callers):
            kind = CallKind.RECURSIVE
            if len(node.callers) < DEEPEST_UNROLLING and (own := len(self._reached(target))) <= LONGEST_UNROLLED:
                length = own
        elif target is not None and (is_hot or self.in_loop(node)) and len(node.callers) < DEEPEST_COPY:
            length = self._length(target)
        if target is not None and length is not None and length <= min(LONGEST_COPIED, self._copying_left):
            self._copying_left -= length
            routine.calls[node] = CallKind.COPIED
            return Node((*node.callers, node.pc), target)
        routine.calls[node] = kind
        return node.at(node.pc + 1)

    def _measure(self, entry: int) -> int:
        """A routine's instructions, or too many to copy if it calls itself."""
        lines = [self.code[pc] for pc in self._reached(entry)]
        return len(lines) + LONGEST_COPIED * any(line.op == Op.CALL and self.target(line) == entry for line in lines)

    def _reach(self, entry: int) -> set[int]:
        found, waiting = {entry}, [entry]
        while waiting:
            new = set(self._onward(waiting.pop())) - found
            found |= new
            waiting += new
        return found

    def _onward(self, pc: int) -> Iterator[int]:
        line = self.code[pc]
        if line.op not in ENDS_FLOW:
            yield pc + 1
        if line.op in JUMPS:
            target = self.target(line)
            yield from self._guesses(pc) if target is None else [target]

    def _guesses(self, pc: int) -> list[int]:
        """The targets of a jump through a register that was just given a label, or a word from a table of them."""
        register, found = self.code[pc].a, []
        for line in reversed(self.code[max(0, pc - TABLE_LOOKBACK) : pc]):
            if line.d == register and IMMEDIATE in (line.a, line.b):
                if line.op == Op.RAM_LOAD:
                    found += self._table(line.imm)
                elif line.b == ABSENT:
                    found.append(line.imm)
        return sorted({target for target in found if 0 <= target < len(self.code)})

    def _table(self, address: int) -> list[int]:
        offset = address - self._data_start
        if offset < 0 or offset % WORD_BYTES:
            return []

        def belongs(entry: tuple[int, int]) -> bool:
            index, word = entry
            return 0 < word < len(self.code) and not (index and address + WORD_BYTES * index in self._symbols)

        return [word for _, word in takewhile(belongs, enumerate(data_words(self.program, offset)))]

    def _pointed_to(self) -> list[int]:
        """What a call through a register may reach: places that are named as numbers, and that nothing flows into."""
        named = {*data_words(self.program), *(line.imm for line in self.code if line.op not in (*JUMPS, Op.CALL))}
        flowed_into = {onward for pc in range(len(self.code)) for onward in self._onward(pc)}
        return sorted(named.intersection(range(1, len(self.code))) - flowed_into)
