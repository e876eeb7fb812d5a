"""A whole program as a Module: its routines, and the public functions that start them."""

import re
from collections.abc import Iterator

from tensor_computer.isa.calling import Signature
from tensor_computer.isa.memory_map import DEFAULT_STACK, RAM_END, Region
from tensor_computer.isa.opcodes import DEVICE_OPS, LOADS, SP, STORES, WRITES_D
from tensor_computer.isa.program import Program
from tensor_computer.isa.semantics import CLEAR_EXACT, WORD_BYTES, Word, unsigned, wrap
from tensor_computer.native import fallback
from tensor_computer.native.code import Call, Function, Kind, Module, Odds, Variable, at, compare, is_null, load, table
from tensor_computer.native.flow import STACK_STEPS
from tensor_computer.native.memory import BLOCK, DEPTH, LEFT, MAX_DEPTH, STATE, STATE_BYTES, Memory, slot
from tensor_computer.native.routines import Plan
from tensor_computer.native.status import ADDRESS_SHIFT, Refusal, failed
from tensor_computer.native.translation import DISPATCH, INTERPRET, STATUS, routine_name, translate

RESULT = Variable("result", Kind.POINTER)
AFTER_A_FAULT = 2  # in place of whether a port is written, for a last look at the memory
CLEARED_AT_ONCE = 1 << 18  # more bytes are left to calloc, which gets them from the system as they are touched
DATA_RUN = re.compile(rb"[^\0]+(?:\0{1,64}[^\0]+)*+")


def callable_module(plan: Plan, signature: Signature, name: str, port: str | None = None) -> Module:
    """With `int32 name(arguments..., result)`, which runs the program afresh. An array is a pointer and a length."""
    program = plan.program
    memory = Memory(program, len(signature.arrays), Module())
    function = Function(name, [*_parameters(signature), RESULT], Kind.WORD)
    interprets = _add_routines(plan, memory, port)
    _pass_arguments(function, program, signature, memory)
    is_allocated = _prepare_block(function, program, memory)
    function.assign(DEPTH, MAX_DEPTH)
    function.call(STATUS, routine_name(0), *memory.context)
    if interprets:
        _finish(function, program, memory)
    if port:
        function.goto("over", when=compare(STATUS, "==", len(program.code)))
        function.call(None, port, BLOCK, 0, AFTER_A_FAULT, 0)
        function.label("over")
    if is_allocated:
        function.call(None, "free", BLOCK)
    function.goto("failed", when=compare(STATUS, "!=", len(program.code)), odds=Odds.LOW)
    for label, result, status in (("halted", load(slot(0)), 0), ("failed", STATUS >> ADDRESS_SHIFT, wrap(STATUS))):
        function.label(label)
        function.give(status, when=is_null(RESULT))
        function.store(RESULT, result)
        function.give(status)
    function.is_public = True
    memory.module.functions.append(function)
    return memory.module


def rows_function(signature: Signature, name: str, single: str) -> Function:
    """`name(count, columns..., results)` calls `single` on each row. At a failure it gives the row above the status."""
    count, row, status = Variable("count", Kind.LONG), Variable("row", Kind.LONG), Variable("status")
    parameters, arguments = [count], []
    for number, (_, is_array) in enumerate(signature.arguments):
        column, length = Variable(f"column{number}", Kind.POINTER), Variable(f"length{number}")
        parameters += [column, length] if is_array else [column]
        arguments += (
            [at(column, WORD_BYTES * length * row), length] if is_array else [load(at(column, WORD_BYTES * row))]
        )
    function = Function(name, [*parameters, RESULT])
    function.is_public, function.unaliased = True, RESULT
    function.give(0, when=is_null(RESULT))  # so that the loop need not ask
    function.assign(row, 0)
    function.label("again")
    function.call(status, single, *arguments, at(RESULT, WORD_BYTES * row))
    function.give(row << ADDRESS_SHIFT | status, when=status)
    function.goto("again", when=compare(function.assign(row, row + 1), "<", count))
    function.give(0)
    return function


def resuming_module(plan: Plan, arrays: int, name: str, port: str) -> tuple[Module, int]:
    """With `name(context)`, which goes on from the first entry to the end. Also gives the address of the block."""
    program = plan.program
    memory = Memory(program, arrays, Module())
    interprets = _add_routines(plan, memory, port)
    function = memory.new_function(name)
    function.is_public = True
    function.call(STATUS, routine_name(next(iter(plan.routines))), *memory.context)
    if interprets:
        _finish(function, program, memory)
    function.give(STATUS)
    return memory.module, memory.origin


def _add_routines(plan: Plan, memory: Memory, port: str | None) -> bool:
    """Add them, with the interpreter if any can give up, and say whether it was added."""
    for routine in plan.routines.values():
        translate(routine, plan, memory, port)
    statements = (statement for function in memory.module.functions for statement in function.statements)
    if not any(line.op in STACK_STEPS for line in plan.code) and not any(
        isinstance(each, Call) and each.function in (INTERPRET, DISPATCH) for each in statements
    ):
        return False
    entries = dict.fromkeys(entry for entry in plan.routines if entry in plan.callees)
    fallback.add_dispatch(entries, memory)
    fallback.add_interpreter(plan, entries, memory, port)
    return True


def _finish(function: Function, program: Program, memory: Memory) -> None:
    function.label("unfinished")
    function.goto("finished", when=compare(unsigned(STATUS), ">=", len(program.code)))
    function.call(STATUS, DISPATCH, *memory.context, STATUS)
    function.goto("unfinished")
    function.label("finished")


def _parameters(signature: Signature) -> Iterator[Variable]:
    for number, (_, is_array) in enumerate(signature.arguments):
        yield Variable(f"argument{number}", Kind.POINTER if is_array else Kind.WORD)
        if is_array:
            yield Variable(f"length{number}")


def _pass_arguments(function: Function, program: Program, signature: Signature, memory: Memory) -> None:
    given, arrays, region = iter(function.parameters), iter(memory.arrays), None
    words: list[Word] = []
    for _, is_array in signature.arguments:
        if not is_array:
            words.append(next(given))
            continue
        pointer, length = next(given), next(given)
        size = WORD_BYTES * unsigned(length)
        region = region.followed_by(size) if region else Region(program.layout([0]).arrays[0].start, size)
        room = (RAM_END - region.start) >> 2
        function.give(failed(Refusal.ARRAYS_TOO_LARGE), when=compare(unsigned(length), ">", room))
        for variable, value in zip(next(arrays), (pointer, region.start, length), strict=True):
            function.assign(variable, value)
        words += [region.start, length]
    function.assign(STATE, function.buffer("registers", STATE_BYTES))
    function.call(None, "memset", STATE, 0, STATE_BYTES)
    for number, word in (*enumerate(words), (SP, memory.layout.stack.start), (LEFT, CLEAR_EXACT)):
        function.store(slot(number), word)


def _prepare_block(function: Function, program: Program, memory: Memory) -> bool:
    """Set up the stack, scratch and data as far as the program can tell, and say whether they must be freed."""
    ops, size = {line.op for line in program.code}, memory.size
    if ops.isdisjoint((*LOADS, *STORES, *STACK_STEPS, *DEVICE_OPS)):
        function.assign(BLOCK, STATE)  # never used
        return False
    moves_stack = any(line.op in WRITES_D and line.d == SP for line in program.code)
    reads = moves_stack or not ops.isdisjoint((*LOADS, *DEVICE_OPS))  # else it pops only what it pushed
    is_large = sum(region.size for region in memory.regions) > CLEARED_AT_ONCE
    if size <= DEFAULT_STACK:
        function.assign(BLOCK, function.buffer("block", DEFAULT_STACK))
    else:
        function.call(BLOCK, *(("calloc", size, 1) if reads and is_large else ("malloc", size)))
        function.give(failed(Refusal.OUT_OF_MEMORY), when=is_null(BLOCK))
    for start, length in memory.regions if reads and not is_large else ():
        function.call(None, "memset", memory.place(start), 0, length)
    for run in DATA_RUN.finditer(program.data) if reads else ():
        name = f"data_{run.start()}"
        memory.module.tables[name] = run[0]
        function.call(None, "memcpy", memory.place(memory.layout.data.start + run.start()), table(name), len(run[0]))
    return size > DEFAULT_STACK
