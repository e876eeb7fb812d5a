"""Running a program on unknown arguments.

A branch on an unknown value splits the run in two. The part that is furthest behind in the code always goes next, so
parts meet again where their branches join, and merge there: a sort's `if` costs one formula, not twice the paths.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

from tensor_computer.isa import semantics
from tensor_computer.isa.calling import argument_words
from tensor_computer.isa.comparisons import COMPARING, COMPARISONS, SETS_FLAGS
from tensor_computer.isa.device_names import device_at
from tensor_computer.isa.faults import Fault
from tensor_computer.isa.opcodes import ABSENT, DEVICE_OPS, DIVISIONS, IMMEDIATE, LOADS, SP, STORES, Instruction, Op
from tensor_computer.isa.program import Program
from tensor_computer.isa.semantics import CLEAR_CARRY, CLEAR_EXACT, WORD_BYTES, Word
from tensor_computer.verify.addressing import address_registers
from tensor_computer.verify.ordering import Ordering
from tensor_computer.verify.solving import (
    Condition,
    UndecidedError,
    all_of,
    any_of,
    negation,
    same,
    simplified,
)
from train_harness.errors import UserError

MAX_ADDRESSES = 1024  # that one load, store or jump may reach
MAX_STEPS_WITHOUT_BRANCH = 200_000
MAX_KEPT_APART = 64
SCALING = (*DIVISIONS, Op.MUL, Op.MULH, Op.MULHU)
UNKNOWN_WORD = 2**32

# A run ends with a Fault, which is NONE if it halted, or in one of these ways.
PAST_BOUND, TOO_LONG = -1, -2

Arguments: TypeAlias = Sequence[Word | list[Word]]
Place: TypeAlias = tuple[tuple[int, ...], tuple[int, ...]]


class Outcome(NamedTuple):
    """How a run ends, with R0 and the arrays' words at that point."""

    ending: Word
    result: Word
    elements: list[Word]


class Decision(NamedTuple):
    """A condition on the way to a state, and the branch that made it, if one did."""

    condition: Condition
    branch: int | None = None


@dataclass
class State:
    """The machine, on the inputs that satisfy `path`."""

    pc: int
    callers: tuple[int, ...]  # only orders the states; RET takes its address from memory
    path: tuple[Decision, ...]
    registers: list[Word]
    flags: tuple[Word, Word]
    memory: dict[int, Word]  # words that were written, by address
    compared: tuple[Word, Word] | None = None  # the words whose difference set the flags
    steps: int = 0

    def given(self, decision: Decision) -> "State":
        """A copy, on the inputs that also satisfy a condition."""
        return replace(self, path=(*self.path, decision), registers=[*self.registers], memory={**self.memory}, steps=0)


def explore(
    program: Program,
    arguments: Arguments,
    assumed: Condition,
    loop_bound: int,
    order: Ordering,
    unknowns: Mapping[int, Word] | None = None,
) -> Outcome:
    """The outcome as a function of the arguments, wherever `assumed` holds. `unknowns` replace some immediates."""
    exploration = _Exploration(program, arguments, assumed, loop_bound, order)
    exploration.unknowns = unknowns or {}
    return exploration.outcome()


def _conjunction(path: Sequence[Decision]) -> Condition:
    return all_of(decision.condition for decision in path)


class _Exploration:
    def __init__(self, program: Program, arguments: Arguments, assumed: Condition, bound: int, order: Ordering) -> None:
        self.program, self.assumed, self.bound, self.order, self.prover = program, assumed, bound, order, order.prover
        arrays = [argument for argument in arguments if isinstance(argument, list)]
        self.layout = program.layout([len(array) for array in arrays])
        self.elements = {
            region.start + WORD_BYTES * index: element
            for region, array in zip(self.layout.arrays, arrays, strict=True)
            for index, element in enumerate(array)
        }
        registers: list[Word] = [0] * (ABSENT + 1)
        known = argument_words([each if isinstance(each, list) else 0 for each in arguments], self.layout)
        given = [word for each in arguments for word in ((None, None) if isinstance(each, list) else (each,))]
        words = [address if word is None else word for address, word in zip(known, given, strict=True)]
        registers[: len(words)], registers[SP] = words, self.layout.stack.start
        self.addressing = address_registers(program.code)
        self.unknowns: Mapping[int, Word] = {}
        self.waiting: dict[Place, State] = {}
        self.proceed(State(0, (), (), registers, (CLEAR_EXACT, CLEAR_CARRY), {}), 0)
        self.ends: list[tuple[Condition, Outcome]] = []

    def outcome(self) -> Outcome:
        while self.waiting:
            self.prover.check_time()
            state = self.waiting.pop(min(self.waiting))
            if state.pc == len(self.program.code):
                self.end(state, Fault.NONE)
            elif state.steps > MAX_STEPS_WITHOUT_BRANCH:
                self.end(state, TOO_LONG)
            else:
                state.steps += 1
                self.step(state, self.program.code[state.pc])
        ending, result, elements = Outcome(Fault.NONE.value, 0, [0] * len(self.elements))
        choose, first_halt = self.prover.choose, True
        for condition, end in self.ends:
            if end.ending != Fault.NONE:
                ending = choose(condition, end.ending, ending)
                continue
            condition, first_halt = first_halt or condition, False  # the conditions exclude each other
            result = choose(condition, end.result, result)
            elements = [choose(condition, *pair) for pair in zip(end.elements, elements, strict=True)]
        return Outcome(ending, result, elements)

    def step(self, state: State, instruction: Instruction) -> None:
        """Execute one instruction, and queue the states that follow."""
        op, d, registers = instruction.op, instruction.d, state.registers
        registers[IMMEDIATE] = self.unknowns.get(instruction.imm, instruction.imm)
        a, b = registers[instruction.a], registers[instruction.b]
        if state.compared and op in COMPARISONS:
            holds = self.order.compare(COMPARISONS[op], *state.compared)
            if semantics.jumps(op):
                self.branch(state, simplified(holds), a)
            else:
                registers[d] = self.prover.choose(holds, a, b)
                self.proceed(state)
        elif semantics.jumps(op):
            self.branch(state, simplified(semantics.taken(op, *state.flags) != 0), a)
        elif op in (Op.PUSH, Op.CALL, Op.POP, Op.RET):
            self.use_stack(state, op, d, a)
        elif op in LOADS or op in STORES:
            self.access(state, op, d, semantics.unsigned(a + b))
        elif op in DEVICE_OPS:
            self.refuse(state, "a device")
        elif op == Op.HALT:
            self.end(state, Fault.NONE)
        elif op == Op.NOP:
            self.proceed(state)
        elif not semantics.divides(op) or self.survives(state, b == 0, Fault.DIVISION_BY_ZERO):
            self.prover.has_scaling |= op in SCALING and isinstance(a, int) != isinstance(b, int)
            a = self.prover.term(a) if semantics.divides(op) and not isinstance(b, int) else a
            result, exact, carry = semantics.execute(op, a, b, *state.flags)
            if op in SETS_FLAGS:
                state.flags, state.compared = (exact, carry), (a, b) if op in COMPARING else None
            if op != Op.CMP:
                registers[d] = result
            self.proceed(state)

    def refuse(self, state: State, device: str) -> None:
        """Stop, unless no input comes here."""
        if self.prover.example(self.reaching(state)) is not None:
            name = self.program.code[state.pc].op.name
            raise UserError(f"PC {state.pc}: {name} uses {device}. Proofs cover programs that use no device.")

    def branch(self, state: State, taken: Condition, target: Word) -> None:
        if isinstance(taken, bool):
            return self.jump(state, target) if taken else self.proceed(state)
        rounds = sum(decision.branch == state.pc for decision in state.path)
        for condition in (taken, negation(taken)):
            part = state.given(Decision(condition, state.pc))
            if rounds and not self.prover.may_hold(self.reaching(part)):  # only loops are worth a solver call
                continue
            if rounds > self.bound:
                self.end(part, PAST_BOUND)
            elif condition is taken:
                self.jump(part, target)
            else:
                self.proceed(part)
        return None

    def jump(self, state: State, target: Word) -> None:
        target = semantics.unsigned(target)
        if self.survives(state, target > len(self.program.code), Fault.BAD_JUMP):
            places = self.possible(state, target)
            for place in places:
                part = state if len(places) == 1 else state.given(Decision(target == place, state.pc))
                if len(places) > 1 and sum(decision.branch == state.pc for decision in state.path) > self.bound:
                    self.end(part, PAST_BOUND)
                else:
                    self.proceed(part, place)

    def use_stack(self, state: State, op: Op, d: int, a: Word) -> None:
        pushes, stack = op in (Op.PUSH, Op.CALL), self.layout.stack
        address = state.registers[SP] - (0 if pushes else WORD_BYTES)
        if not (
            self.survives(state, address >= stack.end, Fault.STACK_OVERFLOW)
            and self.survives(state, address < stack.start, Fault.STACK_UNDERFLOW)
            and self.survives(state, address & (WORD_BYTES - 1) != 0, Fault.UNALIGNED_ADDRESS)
        ):
            return
        if pushes:
            self.store(state, address, WORD_BYTES, a if op == Op.PUSH else state.pc + 1)
        else:
            a = self.load(state, address, WORD_BYTES)
        state.registers[SP] = address + (WORD_BYTES if pushes else 0)
        if op == Op.POP:
            state.registers[d] = a
        if op in (Op.PUSH, Op.POP):
            self.proceed(state)
        else:
            state.callers = (*state.callers, state.pc) if pushes else state.callers[:-1]
            self.jump(state, a)

    def access(self, state: State, op: Op, d: int, address: Word) -> None:
        size, address = semantics.access_size(op), simplified(address)
        if isinstance(address, int) and (device := device_at(address)):
            self.refuse(state, device)
        mapped = any_of(all_of((start <= address, address + size <= start + n)) for start, n in self.layout.regions)
        if self.survives(state, negation(mapped), Fault.BAD_ADDRESS) and self.survives(
            state, address & (size - 1) != 0, Fault.UNALIGNED_ADDRESS
        ):
            if op in STORES:
                self.store(state, address, size, state.registers[d])
            else:
                bits = self.load(state, address, size)
                state.registers[d] = bits if size == WORD_BYTES else semantics.loaded(op, bits)
            self.proceed(state)

    def load(self, state: State, address: Word, size: int) -> Word:
        """A value whose low `size` bytes are those at a mapped address."""
        value = None
        for place in self.possible(state, address):
            word = self.word(state, place - place % WORD_BYTES)
            bits = word if size == WORD_BYTES else word >> 8 * (place % WORD_BYTES)
            value = bits if value is None else self.prover.choose(address == place, bits, value)
        return 0 if value is None else value

    def store(self, state: State, address: Word, size: int, value: Word) -> None:
        places = self.possible(state, address)
        for place in places:
            start, shift = place - place % WORD_BYTES, 8 * (place % WORD_BYTES)
            old, mask = self.word(state, start), (256**size - 1) << shift
            new = value if size == WORD_BYTES else semantics.wrap(old & ~mask | value << shift & mask)
            state.memory[start] = self.prover.choose(len(places) == 1 or address == place, new, old)

    def word(self, state: State, address: int) -> Word:
        if address in state.memory:
            return state.memory[address]
        if self.layout.data.start <= address < self.layout.data.end:
            offset = address - self.layout.data.start
            return semantics.wrap(int.from_bytes(self.program.data[offset : offset + WORD_BYTES], "little"))
        return self.elements.get(address, 0)

    def possible(self, state: State, address: Word) -> list[int]:
        """The values that an address can have here."""
        address = simplified(address)
        if isinstance(address, int):
            return [address]
        values = self.prover.values(address, self.reaching(state), MAX_ADDRESSES)
        if values is None:
            raise UndecidedError(f"the instruction at PC {state.pc} can reach more than {MAX_ADDRESSES:,} addresses")
        return values

    def survives(self, state: State, faults: Condition, fault: Fault) -> bool:
        """End the run on the inputs where it faults, and say whether any others may be left."""
        faults = simplified(faults)
        if faults is not False:
            self.end(replace(state, path=(*state.path, Decision(faults))), fault)
            state.path += (Decision(negation(faults)),)
        return faults is not True

    def reaching(self, state: State) -> Condition:
        return all_of((self.assumed, _conjunction(state.path)))

    def end(self, state: State, ending: int) -> None:
        elements = [self.word(state, address) for address in self.elements]
        self.ends.append((_conjunction(state.path), Outcome(int(ending), state.registers[0], elements)))

    def proceed(self, state: State, pc: int | None = None) -> None:
        state.pc = state.pc + 1 if pc is None else pc
        place = self.place(state)
        self.waiting[place] = self.merged(state, self.waiting[place]) if place in self.waiting else state

    def place(self, state: State) -> Place:
        """How far a run has come, then the addresses that it has in hand. States at one place merge."""
        held = [state.registers[number] for number in sorted(self.addressing[state.pc])]
        known = tuple(word if isinstance(word, int) else UNKNOWN_WORD for word in held)
        return (*state.callers, state.pc), known if len(self.waiting) < MAX_KEPT_APART else ()

    def merged(self, one: State, other: State) -> State:
        shared = next(i for i, pair in enumerate(zip(one.path, other.path, strict=False)) if pair[0] is not pair[1])
        first, second = _conjunction(one.path[shared:]), _conjunction(other.path[shared:])
        path = one.path[:shared]
        if not (same(negation(first), second) or same(first, negation(second))):
            path += (Decision(any_of((first, second))),)

        def choose(a: Word, b: Word) -> Word:
            return self.prover.choose(first, a, b)

        one.registers[IMMEDIATE] = other.registers[IMMEDIATE]
        registers, (exact, carry) = [*map(choose, one.registers, other.registers)], map(choose, one.flags, other.flags)
        memory = {at: choose(self.word(one, at), self.word(other, at)) for at in one.memory | other.memory}
        return State(one.pc, one.callers, path, registers, (exact, carry), memory)
