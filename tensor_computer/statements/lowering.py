"""A row of slots to packed instructions. Search does this for every candidate, so it is compiled."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tensor_computer.discrete.interpreter import INSTRUCTION, pack
from tensor_computer.isa.opcodes import ABSENT, IMMEDIATE, LR, Op
from tensor_computer.statements.forms import Blank, Family
from tensor_computer.statements.vocabulary import KIND, TARGET, VARIABLE, Row, Vocabulary
from train_harness.kernel import inlined, kernel

FORM = np.dtype(
    [(name, "u2") for name in ("family", "head", "top", "tail", "stop", "operands", "has_target", "writes", "stores")],
    align=True,
)
BLOCK = np.dtype([(name, "i8") for name in ("slot", "top", "exit_jump")], align=True)
SPARE = LR  # holds the first constant when an instruction would have two


class Templates(NamedTuple):
    """A vocabulary's forms, as kernels read them."""

    forms: NDArray[Any]  # FORM records; a head is lines[head:tail], and a tail lines[tail:stop]
    lines: NDArray[Any]  # INSTRUCTION records with blanks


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
    return Templates(np.array(records, FORM), pack(lines))


def output_for(vocabulary: Vocabulary, slots: int) -> Output:
    """Room for any row of at most this many slots."""
    library = pack(vocabulary.linked.code)
    longest = 2 * max(len(form.head + form.tail) for form in vocabulary.forms)
    code = np.concatenate([library, np.zeros(longest * slots + 1, INSTRUCTION)], dtype=INSTRUCTION)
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


@kernel
def lower(templates: Templates, row: Row, length: int, output: Output) -> int:
    """Lower the first `length` slots, and return the position just past their code."""
    code, blocks = output.code, output.blocks
    pc, depth, returns = output.entry, 0, False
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
        returns |= form.family == Family.RETURN
        if Family.ELSE <= form.family <= Family.WHILE:
            blocks[depth].slot, blocks[depth].top, blocks[depth].exit_jump = slot, top, exit_jump
            depth += 1
    output.starts[length] = pc
    for unclosed in range(depth - 1, -1, -1):
        pc = close(templates, row, blocks[unclosed], code, pc)
    if returns:
        for position in range(output.entry, pc):
            if code[position].op == Op.JMP and code[position].imm < 0:
                code[position].imm = pc
    return pc
