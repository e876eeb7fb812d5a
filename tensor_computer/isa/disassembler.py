"""A Program to assembly text that assembles to the same code and data."""

import json
import re
from collections.abc import Iterator, Mapping
from itertools import count, pairwise

from tensor_computer.isa.assembler import NAME
from tensor_computer.isa.memory_map import DEFAULT_STACK
from tensor_computer.isa.opcodes import ABSENT, IMMEDIATE, JUMPS, OPERANDS, SP, Instruction, Op
from tensor_computer.isa.program import Program

INDENT = "    "
BYTES_PER_LINE = 16
TYPES_PER_LINE = 90
LARGEST_DECIMAL = 0xFFFF
TAKES_TARGET = frozenset((*JUMPS, Op.CALL))


def format_instruction(instruction: Instruction, targets: Mapping[int, str] | None = None) -> str:
    """One instruction as text. `targets` names positions in the code."""
    op, imm = instruction.op, instruction.imm
    immediate = f"#{imm}" if abs(imm) <= LARGEST_DECIMAL else f"#{imm:#x}"
    if op in TAKES_TARGET and targets:
        immediate = targets.get(imm, immediate)
    names = {IMMEDIATE: immediate, SP: "SP"}
    selectors = [getattr(instruction, field) for field in OPERANDS[op]]
    operands = [names.get(selector, f"R{selector}") for selector in selectors if selector != ABSENT]
    return f"{op.name} {', '.join(operands)}".rstrip()


def disassemble(program: Program, comments: Mapping[int, str] | None = None) -> str:
    """The whole program as text, with `comments` beside the instructions at their positions."""
    labels = _by_place(program.labels)
    used = {*program.labels, *program.symbols}
    unused = (name for number in count(1) if (name := f"L{number}") not in used)
    for target in sorted({imm for op, _, a, _, imm in program.code if op in TAKES_TARGET and a == IMMEDIATE}):
        if 0 <= target <= len(program.code) and target not in labels:
            labels[target] = [next(unused)]
    targets = {position: names[0] for position, names in labels.items() if 0 <= position <= len(program.code)}
    lines = list(_declarations(program))
    for position, instruction in enumerate(program.code):
        lines += [f"{name}:" for name in labels.get(position, ())]
        line = INDENT + format_instruction(instruction, targets)
        comment = " ".join((comments or {}).get(position, "").splitlines())
        lines.append(f"{line:<28} ; {comment}" if comment else line)
    lines += [f"{name}:" for name in labels.get(len(program.code), ())]
    return "".join(f"{line}\n" for line in (*lines, *_data(program), *_types(program)))


def _by_place(places: Mapping[str, int]) -> dict[int, list[str]]:
    names: dict[int, list[str]] = {}
    for name, place in places.items():
        if re.fullmatch(NAME, name):
            names.setdefault(place, []).append(name)
    return names


def _declarations(program: Program) -> Iterator[str]:
    for line in program.pseudocode.splitlines():
        yield "; " + "".join(filter(str.isprintable, line))
    for name, tensor in program.tensors.items():
        yield f"; the tensor {json.dumps(name)}, of shape {tuple(tensor.shape)}, is only in the binary file"
    arguments, result = program.signature or ((), None)
    for name, is_array in arguments:
        yield f"{'.array' if is_array else '.argument'} {json.dumps(name)}"
    if result is not None:
        yield f".result {json.dumps(result)}"
    if program.stack != DEFAULT_STACK:
        yield f".stack {program.stack}"
    if program.scratch:
        yield f".scratch {program.scratch}"
    if program.workspace:
        yield f".workspace {program.workspace}"


def _types(program: Program) -> Iterator[str]:
    for start in range(0, len(program.types), TYPES_PER_LINE):
        yield f".types {json.dumps(program.types[start : start + TYPES_PER_LINE])}"


def _data(program: Program) -> Iterator[str]:
    start, size = program.layout().data
    symbols = _by_place({name: address - start for name, address in program.symbols.items()})
    if size or symbols:
        yield ".data"
    cuts = sorted({0, size, *(offset for offset in symbols if 0 <= offset <= size)})
    for first, last in pairwise([*cuts, size]):
        yield from (f"{name}:" for name in symbols.get(first, ()))
        for run in re.finditer(
            rb"(?s)(\x00{%d,})|.{1,%d}" % (BYTES_PER_LINE, BYTES_PER_LINE), program.data[first:last]
        ):
            yield INDENT + (f".zero {len(run[0])}" if run[1] else f".byte {', '.join(map(str, run[0]))}")
