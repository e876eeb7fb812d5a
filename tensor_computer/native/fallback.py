"""The interpreter that goes with translated code, for what no routine was built to do.

It runs a jump to an unforeseen place, a frame that nearly fills the stack, and calls nested too deep for the host's.
"""

import struct
from collections.abc import Collection

from tensor_computer.isa.opcodes import IMMEDIATE, JUMPS, SP, WRITES_D, Op
from tensor_computer.isa.semantics import WORD_BYTES, unsigned
from tensor_computer.native.code import Kind, Variable, at, compare, load, negated, table
from tensor_computer.native.memory import DEPTH, Memory, slot
from tensor_computer.native.processor import FLAG_VARIABLES, TARGET, TOP, Processor
from tensor_computer.native.routines import Plan
from tensor_computer.native.translation import DISPATCH, FLOOR, INTERPRET, STATUS, routine_name

RECORD = struct.Struct("<4Bi")  # op, d, a, b and the immediate
IS_ENTRY = 0x80  # in the op
PC, LINE, A, B, D = Variable("pc", Kind.LONG), Variable("line", Kind.POINTER), *map(Variable, "abd")


def add_dispatch(entries: Collection[int], memory: Memory) -> None:
    """Add `dispatch(context, pc)`, which runs the routine that starts at a PC, or else interprets from there."""
    function = memory.new_function(DISPATCH, PC)
    function.switch(PC, {entry: f"pc{entry}" for entry in entries})
    function.call(STATUS, INTERPRET, *memory.context, PC, load(slot(SP)))
    function.give(STATUS)
    for entry in entries:
        function.label(f"pc{entry}")
        function.call(STATUS, routine_name(entry), *memory.context)
        function.give(STATUS)


def add_interpreter(plan: Plan, entries: Collection[int], memory: Memory, port: str | None) -> None:
    """Add `interpret(context, pc, lowest)`, which returns at a halt, at a fault, or once SP is below `lowest`."""
    code = plan.program.code
    memory.module.tables["instructions"] = b"".join(
        RECORD.pack(op | IS_ENTRY * (pc in entries), *fields) for pc, (op, *fields) in enumerate(plan.code)
    )
    function = memory.new_function(INTERPRET, PC, FLOOR)
    processor = Processor(function, memory, len(code), port)
    op, d, a, b = (load(at(LINE, field), 1) for field in range(4))

    def fetch() -> None:
        function.give(PC, when=compare(unsigned(PC), ">=", len(code)) | compare(load(slot(SP)), "<", FLOOR))
        function.assign(LINE, at(table("instructions"), RECORD.size * PC))

    fetch()  # the first instruction is never handed to a routine, which may be what gave up on it
    function.label("decode")
    function.store(slot(IMMEDIATE), load(at(LINE, WORD_BYTES)))
    kept = {SP: TOP, **FLAG_VARIABLES}
    for number, variable in (*kept.items(), (a, A), (b, B), (d, D)):
        function.assign(variable, load(slot(number)))
    function.assign(TARGET, PC + 1)
    used = sorted({line.op for line in plan.code})
    function.switch(op & IS_ENTRY - 1, {each.value: f"on_{each.name}" for each in used})
    for each in used:
        function.label(f"on_{each.name}")
        _interpret(each, processor)
        function.goto("write" if each in WRITES_D else "keep")
    function.label("write")
    function.store(slot(SP), TOP)
    function.store(slot(d), D)
    function.assign(TOP, load(slot(SP)))
    function.label("keep")
    for number, variable in kept.items():
        function.store(slot(number), variable)
    function.assign(PC, TARGET)
    function.label("fetch")
    fetch()
    function.goto("decode", when=compare(op, "<", IS_ENTRY) | compare(DEPTH, "<=", 0))
    function.call(PC, DISPATCH, *memory.deeper, PC)
    function.goto("fetch")


def _interpret(op: Op, processor: Processor) -> None:
    function = processor.function
    processor.forget_flags()
    if op == Op.HALT:
        function.assign(TARGET, processor.length)
    elif op == Op.RET:
        processor.check_target(function.assign(TARGET, unsigned(processor.pop(PC, framed=False))), PC)
    elif op == Op.CALL:
        processor.check_stack(TOP, PC, framed=False)
        processor.check_target(function.assign(TARGET, unsigned(A)), PC)
        processor.push(PC + 1)
    elif op in JUMPS:
        function.goto("keep", when=negated(processor.condition(op)))
        processor.check_target(function.assign(TARGET, unsigned(A)), PC)
    else:
        processor.execute(op, D, A, B, PC)
