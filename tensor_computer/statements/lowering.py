"""A row of slots to packed instructions. Search does this for every candidate, so it is compiled."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tensor_computer.discrete.interpreter import INSTRUCTION, pack
from tensor_computer.isa.calling import CALLEE_SAVED
from tensor_computer.isa.opcodes import ABSENT, IMMEDIATE, LR, Op
from tensor_computer.statements.forms import Blank, Family
from tensor_computer.statements.vocabulary import KIND, TARGET, VARIABLE, Row, Vocabulary
from train_harness.kernel import inlined, kernel

FORM = np.dtype(
    [(name, "u2") for name in ("family", "head", "top", "tail", "stop", "operands", "has_target", "writes", "stores")],
    align=True,
)
BLOCK = np.dtype([(name, "i8") for name in ("slot", "top", "exit_jump")], align=True)
FIRST_VARIABLE, PAST_VARIABLES = CALLEE_SAVED.start, CALLEE_SAVED.stop
LONGEST_FRAME = 3 * len(CALLEE_SAVED) + 3  # instructions
SPARE = LR  # holds the first constant when an instruction would have two


class Templates(NamedTuple):
    """A vocabulary's forms, as kernels read them."""

    forms: NDArray[Any]  # FORM records; a head is lines[head:tail], and a tail lines[tail:stop]
    lines: NDArray[Any]  # INSTRUCTION records with blanks
    arguments: int  # how many registers they take
    result: int  # its register


class Output(NamedTuple):
    """Where a row is lowered to."""

    code: NDArray[Any]  # the library, then the row from `entry` on
    entry: int
    starts: NDArray[np.int64]  # the position of each slot's first instruction
    blocks: NDArray[Any]  # the open blocks, as BLOCK records


def templates_of(vocabulary: Vocabulary) -> Templates:
    """The tables for a vocabulary."""
    records, lines = [], []  # type: ignore[var-annotated]
    for form in vocabulary.forms:
        head, tail = len(lines), len(lines) + len(form.head)
        lines += form.head + form.tail
        uses = (form.operands, form.has_target, form.writes_target, form.stores)
        records.append((form.family, head, head + form.top, tail, len(lines), *uses))
    return Templates(np.array(records, FORM), pack(lines), vocabulary.signature.registers, vocabulary.result - VARIABLE)


def output_for(vocabulary: Vocabulary, slots: int) -> Output:
    """Room for any row of at most this many slots."""
    library = pack(vocabulary.linked.code)
    longest = 2 * max(len(form.head + form.tail) for form in vocabulary.forms)
    code = np.concatenate([library, np.zeros(longest * slots + LONGEST_FRAME + 1, INSTRUCTION)], dtype=INSTRUCTION)
    return Output(code, len(library), np.zeros(slots + 1, np.int64), np.zeros(slots + 1, BLOCK))


@inlined
def source(row: Row, slot: int, blank: int, imm: int) -> tuple[int, int]:
    """The selector and the immediate for one source of a template's line."""
    if blank <= ABSENT:
        return blank, imm
    if blank >= Blank.TOP:
        return IMMEDIATE, -1  # filled in once the place is known
    value = row[np.uint64(slot), np.uint64(blank - Blank.D + TARGET)]
    return (value - VARIABLE, 0) if value >= VARIABLE else (IMMEDIATE, value)


@inlined
def put(code: NDArray[Any], pc: int, op: int, d: int, a: int, b: int, imm: int) -> int:
    """Write one instruction, and return the position after it."""
    instruction = code[np.uint64(pc)]
    instruction.op, instruction.d, instruction.a, instruction.b, instruction.imm = op, d, a, b, imm
    return pc + 1


@inlined
def emit(line: Any, row: Row, slot: int, code: NDArray[Any], pc: int) -> int:
    """Fill one line of a template from a slot, and return the position after it."""
    d, _ = source(row, slot, line.d + 0, 0)
    a, first = source(row, slot, line.a + 0, line.imm)
    b, second = source(row, slot, line.b + 0, line.imm)
    if a == IMMEDIATE and b == IMMEDIATE and first != second:
        a, pc = SPARE, put(code, pc, Op.MOV.value, SPARE, IMMEDIATE, ABSENT, first)
    return put(code, pc, line.op, d, a, b, first if a == IMMEDIATE else second)


@inlined
def close(templates: Templates, row: Row, block: Any, code: NDArray[Any], pc: int) -> int:
    """Emit a block's tail, and point its exit past it."""
    form = templates.forms[row[block.slot, KIND]]
    for position in range(form.tail, form.stop):
        pc = emit(templates.lines[position], row, block.slot, code, pc)
        if templates.lines[position].a == Blank.TOP:
            code[pc - 1].imm = block.top
    code[block.exit_jump].imm = pc
    return pc


@inlined
def frame(templates: Templates, row: Row, length: int, output: Output, stop: int) -> int:
    """Let the row be called: put a return at `stop`, and after it a way in that saves and sets the variables.

    Returns the position of that.
    """
    code, saved = output.code, ((1 << templates.arguments) - 1) << FIRST_VARIABLE
    for slot in range(length):
        form = templates.forms[np.uint64(row[slot, KIND])]
        if form.writes or form.family == Family.RETURN:
            saved |= 1 << (row[slot, TARGET] - VARIABLE if form.writes else templates.result)
    pc = put(code, stop, Op.MOV.value, 0, templates.result, ABSENT, 0)
    for register in range(PAST_VARIABLES - 1, FIRST_VARIABLE - 1, -1):
        if saved >> register & 1:
            pc = put(code, pc, Op.POP.value, register, ABSENT, ABSENT, 0)
    pc = start = put(code, pc, Op.RET.value, 0, ABSENT, ABSENT, 0)
    for register in range(FIRST_VARIABLE, PAST_VARIABLES):
        if saved >> register & 1:
            argument = register - FIRST_VARIABLE
            pc = put(code, pc, Op.PUSH.value, 0, register, ABSENT, 0)
            pc = put(
                code, pc, Op.MOV.value, register, argument if argument < templates.arguments else IMMEDIATE, ABSENT, 0
            )
    put(code, pc, Op.JMP.value, 0, IMMEDIATE, ABSENT, output.entry)
    return start


@kernel
def lower(templates: Templates, row: Row, length: int, output: Output) -> int:
    """Lower the first `length` slots, and return the position just past their code."""
    code, blocks = output.code, output.blocks
    pc, depth, unplaced = output.entry, 0, False
    for slot in range(length):
        form, top, exit_jump = templates.forms[np.uint64(row[slot, KIND])], pc, pc
        output.starts[slot] = pc
        if form.family == Family.END and depth:
            depth -= 1
            pc = close(templates, row, blocks[depth], code, pc)
        if form.family == Family.ELSE:
            if not depth or templates.forms[row[blocks[depth - 1].slot, KIND]].family != Family.IF:
                continue
            depth -= 1
            code[blocks[depth].exit_jump].imm = pc + 1
        for position in range(form.head, form.tail):
            top = pc if position == form.top else top
            pc = emit(templates.lines[position], row, slot, code, pc)
            exit_jump = pc - 1 if templates.lines[position].a == Blank.EXIT else exit_jump
        unplaced |= form.family >= Family.CALL
        if Family.ELSE <= form.family <= Family.WHILE:
            blocks[depth].slot, blocks[depth].top, blocks[depth].exit_jump = slot, top, exit_jump
            depth += 1
    output.starts[length] = pc
    for unclosed in range(depth - 1, -1, -1):
        pc = close(templates, row, blocks[unclosed], code, pc)
    way_in = 0
    for position in range(output.entry, pc if unplaced else 0):
        if code[position].op == Op.JMP and code[position].imm < 0:
            code[position].imm = pc
        elif code[position].op == Op.CALL and code[position].imm < 0:
            way_in = way_in or frame(templates, row, length, output, pc)
            code[position].imm = way_in
    return pc
