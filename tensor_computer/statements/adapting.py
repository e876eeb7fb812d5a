"""A whole program, made to follow the calling convention so that learned routines can call it."""

from pathlib import Path

from tensor_computer.isa.disassembler import TAKES_TARGET, format_instruction
from tensor_computer.isa.opcodes import DEVICE_OPS, IMMEDIATE, LOADS, REGISTERS, SP, STORES, WRITES_D, Instruction, Op
from tensor_computer.isa.program import Program
from tensor_computer.statements.library import Subroutine, moved, saved_registers
from tensor_computer.statements.naming import label
from train_harness.errors import UserError

UNSUPPORTED = frozenset((*DEVICE_OPS, *LOADS, *STORES)) - {Op.RAM_LOAD, Op.RAM_STORE}  # by the search's machine


def adapted(program: Program, source: str) -> Subroutine:
    """The program as a routine, named by its first label or else by its file. It ends by HALT, by RET or at its end."""
    if (signature := program.signature) is None:
        raise UserError(f'{source}: a library routine needs a signature: .argument "x", .array "v" and .result "y".')
    if program.data:
        raise UserError(f"{source}: a library routine can use only its arguments, the stack and scratch, not data.")
    for line in program.code:
        if line.op in UNSUPPORTED or (
            line.op in TAKES_TARGET and not (line.a == IMMEDIATE and 0 <= line.imm <= len(program.code))
        ):
            raise UserError(f"{source}: a library routine cannot hold `{format_instruction(line)}`.")
    name = next((name for name, position in program.labels.items() if position == 0), Path(source).stem)
    unset = _read_unset(program, source)
    zeros = [Instruction(Op.MOV, r, IMMEDIATE) for r in sorted(unset - {*range(signature.registers), SP})]
    body = [*zeros, *moved([*program.code, Instruction(Op.HALT)], len(zeros))]
    body = [Instruction(Op.RET) if line.op == Op.HALT else line for line in body]
    if saved := saved_registers(body):  # it may return from anywhere, so the saving is done around a call to it
        pushes, pops = [Instruction(Op.PUSH, a=r) for r in saved], [Instruction(Op.POP, r) for r in reversed(saved)]
        start = 2 * len(saved) + 2
        body = [*pushes, Instruction(Op.CALL, a=IMMEDIATE, imm=start), *pops, Instruction(Op.RET), *moved(body, start)]
    places = [
        at + sum(a.is_array for a in signature.arguments[: at + 1])
        for at, a in enumerate(signature.arguments)
        if a.is_array
    ]
    heeds = not unset.isdisjoint(places)
    return Subroutine(
        label(name), signature, tuple(body), heeds_lengths=heeds, stack=program.stack, scratch=program.scratch
    )


def _read_unset(program: Program, source: str) -> set[int]:
    """The registers that may be read before they are written. A HALT that no RET could stand for is refused."""
    code, unset = program.code, set[int]()
    written_at: dict[tuple[int, bool], frozenset[int]] = {}
    pending = [(0, False, 0, frozenset[int]())]  # a position, whether inside a call, words pushed, registers written
    balanced = all(line.d != SP for line in code if line.op in WRITES_D)
    while pending:
        position, called, pushed, written = pending.pop()
        if (position, called) in written_at and written_at[position, called] <= written:
            continue
        written = written_at[position, called] = written & written_at.get((position, called), written)
        op, d, a, b, target = code[position] if position < len(code) else Instruction(Op.HALT)
        if op == Op.HALT and (called or (pushed and balanced)):
            raise UserError(f"{source}: it can halt inside a call or with words pushed, so it could not return.")
        unset |= {r for r in ((a, b, d) if op in STORES else (a, b)) if r < REGISTERS} - written
        written |= {d} if op in WRITES_D else set()
        pushed += (op == Op.PUSH) - (op == Op.POP)
        if op in TAKES_TARGET:
            pending.append((target, called or op == Op.CALL, pushed, written))
        if op not in (Op.HALT, Op.RET, Op.JMP):
            pending.append((position + 1, called, pushed, written))
    return unset
