"""A routine as a host function, which takes the context and returns a status.

Whenever it returns, short of a halt or a fault, the state is exactly the machine's. So a function that meets something
it was not built for, such as an altered return address, can always return, or hand the run to the interpreter.
"""

from collections.abc import Iterator
from functools import partial

from tensor_computer.isa.opcodes import IMMEDIATE, JUMPS, REGISTERS, SP, Instruction, Op
from tensor_computer.isa.semantics import WORD_BYTES, Word, unsigned
from tensor_computer.native.code import Kind, Odds, Variable, compare, load, negated
from tensor_computer.native.flow import FLAGS, RESULT, STACK_POINTER, Flow
from tensor_computer.native.hints import NO_HINT
from tensor_computer.native.memory import DEPTH, Memory, slot
from tensor_computer.native.processor import FLAG_VARIABLES, LOCALS, TARGET, TOP, Processor
from tensor_computer.native.routines import CallKind, Node, Plan, Routine, known_source

INTERPRET, DISPATCH = "interpret", "dispatch"
STATUS, FLOOR = Variable("status", Kind.LONG), Variable("lowest")


def routine_name(entry: int) -> str:
    """The name of the function that starts at a PC."""
    return f"routine_{entry}"


def translate(routine: Routine, plan: Plan, memory: Memory, port: str | None) -> None:
    """Add a routine's function to the module."""
    _Translator(routine, plan, memory, port).write()


def _label(node: Node) -> str:
    return "pc" + "_".join(map(str, (*node.callers, node.pc)))


def _slots(mask: int) -> Iterator[tuple[int, Variable]]:
    yield from ((number, variable) for number, variable in enumerate(LOCALS) if mask >> number & 1)
    yield from FLAG_VARIABLES.items() if mask & FLAGS else ()


class _Translator:
    def __init__(self, routine: Routine, plan: Plan, memory: Memory, port: str | None) -> None:
        self.routine, self.plan, self.memory, self.flow = routine, plan, memory, Flow(routine, plan)
        self.function = memory.new_function(routine_name(routine.entry.pc))
        self.processor = Processor(self.function, memory, len(plan.program.code), port)

    def write(self) -> None:
        function, routine, entry = self.function, self.routine, self.routine.entry
        calls_host = CallKind.HOST in routine.calls.values()
        checks_entry = bool(calls_host or self.flow.frame)
        self.fetch(self.flow.live[entry] | (self.flow.changed[entry] | STACK_POINTER) * checks_entry)
        if checks_entry or self.flow.may_give_up:
            function.assign(FLOOR, load(slot(SP)))
        function.goto("give_up", when=calls_host and compare(DEPTH, "<=", 0), odds=Odds.LOW)
        function.goto("give_up", when=bool(self.flow.frame) and TOP & WORD_BYTES - 1, odds=Odds.LOW)
        function.label("called")
        self.check_frame(0, "give_up")
        function.goto(_label(entry))
        jumped_to = {each for node, onward in self.flow.following.items() for each in onward if each.pc != node.pc + 1}
        jumped_to.update(node.at(pc) for node, targets in routine.guesses.items() for pc in targets)
        previous = None
        for node in sorted(routine.following, key=lambda node: (*node.callers, node.pc)):
            if node in jumped_to or node == entry or previous != node.at(node.pc - 1):
                self.processor.forget_flags()
                previous = None
            function.label(_label(node))
            self.instruction(node, self.plan.code[node.pc], previous and self.plan.code[previous.pc])
            previous = None if node in routine.calls or self.plan.code[node.pc].op == Op.RET else node
        if checks_entry:
            function.label("give_up")
            self.interpret_from(entry.pc, self.flow.changed[entry])

    def instruction(self, node: Node, line: Instruction, before: Instruction | None) -> None:
        """`before` is the instruction that has just run, if only one can have."""
        a, b = (LOCALS[each] if each < REGISTERS else known_source(each, line) for each in (line.a, line.b))
        if line.op == Op.HALT:
            self.put_back(self.flow.changed[node] & RESULT)
            self.function.give(len(self.plan.program.code))
        elif line.op in JUMPS:
            self.jump(node, line, unsigned(a))
        elif line.op == Op.CALL:
            self.call(node, line, unsigned(a))
        elif line.op == Op.RET:
            self.leave(node)
        else:
            hint = self.plan.loops.hint(node.pc) if self.plan.in_loop(node) else NO_HINT
            if before and before.a < REGISTERS and before == (Op.SHL, line.b, before.a, IMMEDIATE, 2):
                hint = hint if before.a == before.d else hint._replace(element=LOCALS[before.a])
            if node in self.flow.may_give_up:
                hint = hint._replace(outside_arrays=partial(self.interpret_from, node.pc, self.flow.changed[node]))
            flags = bool(self.flow.live_after(node) & FLAGS)
            framed, d = node in self.flow.framed, LOCALS[line.d]
            self.processor.execute(line.op, d, a, b, node.pc, framed=framed, hint=hint, flags=flags)

    def jump(self, node: Node, line: Instruction, target: Word) -> None:
        function, taken = self.function, self.processor.condition(line.op)
        if node not in self.routine.guesses:
            function.goto(_label(node.at(target)), when=taken)
            return
        function.goto(_label(node.at(node.pc + 1)), when=negated(taken))
        function.switch(function.assign(TARGET, target), {pc: _label(node.at(pc)) for pc in self.routine.guesses[node]})
        self.processor.check_target(TARGET, node.pc)
        self.interpret_from(TARGET, self.flow.changed[node])

    def call(self, node: Node, line: Instruction, target: Word) -> None:
        function, kind = self.function, self.routine.calls[node]
        target = target if isinstance(target, int) else function.assign(TARGET, target)
        self.processor.check_stack(TOP, node.pc, node in self.flow.framed)
        self.processor.check_target(target, node.pc)
        self.processor.push(node.pc + 1)
        if kind != CallKind.HOST:  # a push leaves SP aligned, and so does a pop
            function.goto("called" if kind == CallKind.RECURSIVE else _label(self.flow.following[node][0]))
            return
        self.put_back(self.flow.changed[node] | STACK_POINTER)
        if self.plan.target(line) in self.plan.routines:
            function.call(STATUS, routine_name(target), *self.memory.deeper)
        else:
            function.call(STATUS, DISPATCH, *self.memory.deeper, target)
        function.assign(TOP, TOP - WORD_BYTES)
        function.give(STATUS, when=STATUS ^ node.pc + 1 | load(slot(SP)) ^ TOP)
        self.fetch(self.flow.live_after(node) & ~STACK_POINTER)

    def leave(self, node: Node) -> None:
        function, sites, unexpected = self.function, self.flow.following[node], self.function.new_label("leave")
        function.assign(TARGET, unsigned(self.processor.pop(node.pc, node in self.flow.framed)))
        for site in sites:
            other = function.new_label("other")
            function.goto(other, when=compare(TARGET, "!=", site.pc), odds=Odds.LOW if node.callers else Odds.EVEN)
            if not node.callers and (height := self.flow.heights[site]) is not None:
                self.check_frame(height, unexpected)
            function.goto(_label(site))
            function.label(other)
        function.label(unexpected)
        self.processor.check_target(TARGET, node.pc)
        self.put_back(self.flow.changed[node] | STACK_POINTER)
        function.give(TARGET)

    def check_frame(self, height: int, otherwise: str) -> None:
        """Go on only if the routine's whole frame lies in the stack, given how far SP is above its base."""
        frame, stack = self.flow.frame, self.memory.layout.stack
        if frame:
            offset = unsigned(TOP + (frame.start - height - stack.start))
            self.function.goto(otherwise, when=compare(offset, ">", stack.size - len(frame)), odds=Odds.LOW)

    def interpret_from(self, pc: Word, changed: int) -> None:
        self.put_back(changed)
        self.function.call(STATUS, INTERPRET, *self.memory.context, pc, FLOOR)
        self.function.give(STATUS)

    def fetch(self, mask: int) -> None:
        for number, variable in _slots(mask):
            self.function.assign(variable, load(slot(number)))

    def put_back(self, mask: int) -> None:
        for number, variable in _slots(mask):
            self.function.store(slot(number), variable)
