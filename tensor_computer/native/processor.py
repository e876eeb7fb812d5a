"""What one instruction becomes. Translated routines and the fallback interpreter are both made of these pieces."""

from tensor_computer.isa import semantics
from tensor_computer.isa.comparisons import COMPARING, COMPARISONS, SETS_FLAGS, acts
from tensor_computer.isa.faults import Fault
from tensor_computer.isa.opcodes import CONDITIONAL_MOVES, LOADS, REGISTERS, SP, STORES, Op
from tensor_computer.isa.semantics import CLEAR_CARRY, CLEAR_EXACT, WORD_BYTES, Word, unsigned, wrap
from tensor_computer.native import code
from tensor_computer.native.code import Function, Kind, Prototype, Value, Variable, compare, select
from tensor_computer.native.hints import NO_HINT, Hint
from tensor_computer.native.memory import ADDS, BLOCK, LEFT, RIGHT, Memory
from tensor_computer.native.status import ADDRESS_SHIFT, failed

# Every instruction that sets the flags leaves those of `ADD left, right` or of `CMP left, right`.
FLAG_VARIABLES = {LEFT: Variable("left"), RIGHT: Variable("right"), ADDS: Variable("adds")}
LOCALS = [Variable(f"r{number}", Kind.LONG if number == SP else Kind.WORD) for number in range(REGISTERS)]
TOP, TARGET, REPLY = LOCALS[SP], Variable("target", Kind.LONG), Variable("reply", Kind.LONG)

# port(memory, port, writes, word) gives the word read; or a fault in the high half, and its address in the low half.
PORT = Prototype(Kind.LONG, (Kind.POINTER, Kind.WORD, Kind.WORD, Kind.WORD))


class Processor:
    """Writes instructions into a function. A `framed` one reaches only stack that has already been checked."""

    def __init__(self, function: Function, memory: Memory, length: int, port: str | None) -> None:
        self.function, self.memory, self.length, self.port = function, memory, length, port
        self.forget_flags()

    def forget_flags(self) -> None:
        """What follows can be reached from elsewhere, so any instruction may have set the flags."""
        self.adds: Word = FLAG_VARIABLES[ADDS]

    def execute(
        self,
        op: Op,
        d: Variable,
        a: Word,
        b: Word,
        pc: Word,
        *,
        framed: bool = False,
        hint: Hint = NO_HINT,
        flags: bool = True,
    ) -> None:
        """Any instruction that goes on to the next. Without `flags`, nothing will read those that it sets."""
        if op in LOADS or op in STORES:
            self._access(op, d, a, b, pc, framed, hint)
        elif op == Op.PUSH:
            self.check_stack(TOP, pc, framed)
            self.push(a)
        elif op == Op.POP:
            self.function.assign(d, self.pop(pc, framed))
        elif op in CONDITIONAL_MOVES:
            self.function.assign(d, select(self.condition(op), a, b))
        elif op in (Op.IO_READ, Op.IO_WRITE) and self.port:
            self._use_port(self.port, d if op == Op.IO_READ else None, a, b, pc)
        elif Op.GPU_CMD <= op <= Op.IO_WRITE:
            self.function.give(failed(Fault.NO_DEVICE, pc))
        elif op != Op.NOP:
            self._compute(op, d, a, b, pc, flags and op in SETS_FLAGS)

    def condition(self, op: Op) -> Word:
        """Whether a jump is taken, or a conditional move takes its first source."""
        if op == Op.JMP:
            return 1
        left, right = FLAG_VARIABLES[LEFT], FLAG_VARIABLES[RIGHT]
        symbol, is_unsigned = COMPARISONS[op]
        a, b = map(unsigned, (left, right)) if is_unsigned else (left, right)
        _, exact, carry = semantics.execute(Op.ADD, left, right, CLEAR_EXACT, CLEAR_CARRY)
        return select(self.adds, acts(op, exact, carry), compare(a, symbol, b))

    def check_target(self, target: Word, pc: Word) -> None:
        """Fault if an unsigned target lies beyond the program."""
        self.function.give(failed(Fault.BAD_JUMP, pc, target), when=compare(target, ">", self.length))

    def check_stack(self, address: Value, pc: Word, framed: bool) -> None:
        """Fault unless an address is a word of the stack."""
        if not framed:
            stack = self.memory.layout.stack
            self.function.give(failed(Fault.STACK_OVERFLOW, pc), when=compare(address, ">=", stack.end))
            self.function.give(failed(Fault.STACK_UNDERFLOW, pc), when=compare(address, "<", stack.start))
            self.function.give(failed(Fault.UNALIGNED_ADDRESS, pc, address), when=address & WORD_BYTES - 1)

    def push(self, word: Word) -> None:
        """Push, once the stack has been checked."""
        self.function.store(self.memory.place(TOP), word)
        self.function.assign(TOP, TOP + WORD_BYTES)

    def pop(self, pc: Word, framed: bool) -> Value:
        """Lower SP, and give the word that it then points to."""
        self.check_stack(TOP - WORD_BYTES, pc, framed)
        return code.load(self.memory.place(self.function.assign(TOP, TOP - WORD_BYTES)))

    def _compute(self, op: Op, d: Variable, a: Word, b: Word, pc: Word, flags: bool) -> None:
        if semantics.divides(op):
            self.function.give(failed(Fault.DIVISION_BY_ZERO, pc), when=code.negated(b))
            if b == 0:
                return
            a = code.unknown(a)
        on_operands = op == Op.ADD or op in COMPARING
        if flags and on_operands:
            self._set_flags(a, b, op == Op.ADD)
        if op != Op.CMP:
            self.function.assign(d, semantics.execute(op, a, b, CLEAR_EXACT, CLEAR_CARRY)[0])
        if flags and not on_operands:
            self._set_flags(d, 0, False)

    def _set_flags(self, left: Word, right: Word, adds: bool) -> None:
        self.adds = int(adds)
        for variable, value in zip(FLAG_VARIABLES.values(), (left, right, self.adds), strict=True):
            self.function.assign(variable, value)

    def _access(self, op: Op, d: Variable, a: Word, b: Word, pc: Word, framed: bool, hint: Hint) -> None:
        size = semantics.access_size(op)

        def act(pointer: Value) -> None:
            if op in STORES:
                self.function.store(pointer, d, size)
            else:
                self.function.assign(d, semantics.loaded(op, code.load(pointer, size)))

        if framed:
            act(self.memory.place(a + b))
        else:
            self.memory.access(self.function, a, b, size, pc, act, hint)

    def _use_port(self, name: str, d: Variable | None, a: Word, b: Word, pc: Word) -> None:
        self.memory.module.imports[name] = PORT
        self.function.call(REPLY, name, BLOCK, *((a, 0, 0) if d else (b, 1, a)))
        self.function.give(failed(REPLY >> ADDRESS_SHIFT, pc, REPLY), when=REPLY >> ADDRESS_SHIFT)
        if d:
            self.function.assign(d, wrap(REPLY))
