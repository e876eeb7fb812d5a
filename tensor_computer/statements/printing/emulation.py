"""Python for a library routine that was given as assembly, and so has no statements to print.

The printed program carries its instructions, the interpreter below, and `isa/semantics.py`.
"""

import inspect
import re
from typing import Any

from tensor_computer.isa import semantics
from tensor_computer.isa.disassembler import format_instruction
from tensor_computer.isa.opcodes import Op
from tensor_computer.isa.semantics import CLEAR_CARRY, CLEAR_EXACT, execute, jumps, taken
from tensor_computer.statements.library import Subroutine


def emulate(code: list[tuple[int, ...]], scratch: Any, *arguments: Any) -> int:
    """Run a routine's instructions. Each array lies at its own multiple of 2**26."""
    regions: list[Any] = [None]
    registers: list[int] = []
    for argument in arguments:
        if isinstance(argument, int):
            registers.append(argument)
        else:
            registers += len(regions) << 26, argument.length if hasattr(argument, "length") else len(argument)
            regions.append(argument)
    registers += [0] * (18 - len(registers))  # after R15 come the immediate, and zero for an absent operand
    registers[13], stack = 0x10004, {0: len(code)}
    pc, exact, carry = 0, CLEAR_EXACT, CLEAR_CARRY
    while pc < len(code):
        op, d, first, second, registers[16] = code[pc]
        a, b, pc = registers[first], registers[second], pc + 1
        if op in (Op.RAM_LOAD, Op.RAM_STORE):
            region, offset = divmod(a + b + 2**25, 2**26)
            cells, start = (regions[region], 0) if region else (scratch, 0x20000) if a + b >> 17 else (stack, 0x10000)
            if op == Op.RAM_STORE:
                cells[(offset - 2**25 - start) // 4] = registers[d]
            else:
                registers[d] = cells[(offset - 2**25 - start) // 4]
        elif op in (Op.PUSH, Op.CALL):
            stack[(registers[13] - 0x10000) // 4] = a if op == Op.PUSH else pc
            registers[13], pc = registers[13] + 4, pc if op == Op.PUSH else a
        elif op in (Op.POP, Op.RET):
            registers[13] -= 4
            top = stack[(registers[13] - 0x10000) // 4]
            registers[d], pc = (top, pc) if op == Op.POP else (registers[d], top)
        elif jumps(op):
            pc = a if taken(op, exact, carry) else pc
        elif op != Op.NOP:
            value, exact, carry = execute(op, a, b, exact, carry)
            registers[d] = registers[d] if op == Op.CMP else value
    return registers[0]


def interpreter() -> str:
    """The source of `emulate` and of all that it needs."""
    meaning = re.sub(r'(?s)^""".*?"""\n+|from tensor_computer[^\n]*\n\n', "", inspect.getsource(semantics))
    return "\n\n".join(["from enum import IntEnum\n", inspect.getsource(Op), meaning, inspect.getsource(emulate)])


def emulated(routine: Subroutine, name: str, scratch: str) -> str:
    """A Python function that runs a routine's instructions."""
    lines = [f"        {tuple(map(int, each))},  # {format_instruction(each)}\n" for each in routine.code]
    code = f"    code = [\n{''.join(lines)}    ]\n"
    return f"def {name}(*arguments):\n{code}    return emulate(code, {scratch}, *arguments)\n"
