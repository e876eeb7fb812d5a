"""What is known at each instruction of a routine: where SP is, and which registers matter.

Between routines, registers live in the state. Inside one they are locals, fetched only if they will be read, and put
back only if they have changed. A set of registers is a bit mask, with one more bit for the flags.
"""

from collections.abc import Iterable

from tensor_computer.isa import dataflow
from tensor_computer.isa.comparisons import COMPARISONS, SETS_FLAGS
from tensor_computer.isa.opcodes import IMMEDIATE, LOADS, OPERANDS, REGISTERS, SP, STORES, WRITES_D, Instruction, Op
from tensor_computer.isa.semantics import WORD_BYTES, access_size
from tensor_computer.native.routines import CallKind, Node, Plan, Routine, known_source

FLAGS, STACK_POINTER, RESULT = 1 << REGISTERS, 1 << SP, 1
STACK_STEPS = {Op.PUSH: WORD_BYTES, Op.CALL: WORD_BYTES, Op.POP: -WORD_BYTES, Op.RET: -WORD_BYTES}
LARGEST_FRAME = 1 << 24


def reads(line: Instruction) -> int:
    """The registers that an instruction reads."""
    fields = OPERANDS[line.op] if line.op in STORES else OPERANDS[line.op].lstrip("d")
    mask = sum({1 << number for name in fields if (number := getattr(line, name)) < REGISTERS})
    return mask | FLAGS * (line.op in COMPARISONS) | STACK_POINTER * (line.op in STACK_STEPS)


def writes(line: Instruction) -> int:
    """The registers that an instruction writes."""
    mask = (line.op in WRITES_D) << line.d
    return mask | FLAGS * (line.op in SETS_FLAGS) | STACK_POINTER * (line.op in STACK_STEPS)


class Flow:
    """Each mapping gives what holds just before a node."""

    def __init__(self, routine: Routine, plan: Plan) -> None:
        self.routine, self.code = routine, plan.code
        self.heights = self._heights()  # SP less what it was at the entry, or None if that is not known
        self.framed = {node: span for node in routine.following if (span := self._span(node))}
        self.frame = range(  # the bytes that the `framed` nodes reach, so that one check serves them all
            min((span.start for span in self.framed.values()), default=0),
            max((span.stop for span in self.framed.values()), default=0),
        )
        accesses = {node for node in routine.following if self.code[node.pc].op in LOADS + STORES} - set(self.framed)
        self.may_give_up = {*routine.guesses, *(accesses if plan.keeps_to_arrays else ())}  # to the interpreter
        sites = routine.recursive_sites
        self.following = {
            node: [routine.entry]
            if routine.calls.get(node) == CallKind.RECURSIVE
            else sites
            if self.code[node.pc].op == Op.RET and not node.callers
            else following
            for node, following in routine.following.items()
        }
        self.changed = self._changed()
        self.live = self._live()

    def live_after(self, node: Node) -> int:
        """The registers that may be read once an instruction is done."""
        return _union(self.live[each] for each in self.following[node])

    def _heights(self) -> dict[Node, int | None]:
        heights: dict[Node, int | None] = {self.routine.entry: 0}
        waiting = [self.routine.entry]
        while waiting:
            node = waiting.pop()
            after = self._height_after(node, heights[node])
            for each in self.routine.following[node]:
                if each not in heights or heights[each] not in (after, None):
                    heights[each] = None if each in heights else after
                    waiting.append(each)
        return heights

    def _height_after(self, node: Node, height: int | None) -> int | None:
        op, d, a, b, imm = self.code[node.pc]
        if height is None or self.routine.calls.get(node) in (CallKind.HOST, CallKind.RECURSIVE):
            return height
        if op not in WRITES_D or d != SP:
            return height + STACK_STEPS.get(op, 0)
        if op not in (Op.ADD, Op.SUB) or (a, b) != (SP, IMMEDIATE) or imm % WORD_BYTES:
            return None
        height += imm if op == Op.ADD else -imm
        return height if abs(height) < LARGEST_FRAME else None

    def _span(self, node: Node) -> range | None:
        line, height = self.code[node.pc], self.heights[node]
        if height is None:
            return None
        if line.op in STACK_STEPS:
            start = height + min(0, STACK_STEPS[line.op])
            return range(start, start + WORD_BYTES)
        offset, size = known_source(line.b, line), access_size(line.op)
        if line.op in LOADS + STORES and line.a == SP and offset is not None and not offset % size:
            return range(height + offset, height + offset + size)
        return None

    def _changed(self) -> dict[Node, int]:
        def after(node: Node, before: int) -> int:
            return 0 if self.routine.calls.get(node) == CallKind.HOST else before | writes(self.code[node.pc])

        return dataflow.forward(self.following, after, 0)

    def _live(self) -> dict[Node, int]:
        def before(node: Node, after: int) -> int:
            line, call = self.code[node.pc], self.routine.calls.get(node)
            if line.op == Op.HALT:
                return self.changed[node] & RESULT
            may_leave = line.op == Op.RET or call == CallKind.HOST or node in self.may_give_up
            if call == CallKind.RECURSIVE:
                put_back = self.changed[self.routine.entry]
            else:
                put_back = self.changed[node] if may_leave else 0
            return reads(line) | put_back | (0 if call == CallKind.HOST else after & ~writes(line))

        return {node: before(node, after) for node, after in dataflow.backward(self.following, before, 0).items()}


def _union(masks: Iterable[int]) -> int:
    union = 0
    for mask in masks:
        union |= mask
    return union
