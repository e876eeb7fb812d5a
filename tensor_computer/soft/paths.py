"""Running fixed instructions on soft data: a statement's template, and the frozen routines that it calls.

The code is known, so each instruction runs only its own operation. A branch splits a path in two, and paths that reach
the same instruction merge by their weights.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from tensor_computer.isa.opcodes import IMMEDIATE, JUMPS, WRITES_D, Instruction, Op
from tensor_computer.soft.alu import FLAGS, taken
from tensor_computer.soft.bits import constant, share, total
from tensor_computer.soft.bus import Storage
from tensor_computer.soft.processor import Operands, Processor
from tensor_computer.statements.forms import Blank

ONWARD = 0  # with the places that a template names, the ways to leave code
CALL_DEPTH = 6


class Path(NamedTuple):
    """A machine, given that control came this way, and the weight of its having done so."""

    weight: Tensor
    registers: Mapping[int, Tensor]  # by number or by blank; any other reads as 0
    flags: Tensor
    storage: Storage
    faults: Tensor


def merged(first: Path, second: Path) -> Path:
    """The machine where two paths meet."""
    weight = first.weight + second.weight
    part = share(second.weight, weight)

    def blend(one: Tensor, other: Tensor, part: Tensor = part) -> Tensor:
        return one if one is other else torch.lerp(one, other, part)

    registers = {**first.registers, **second.registers}
    registers |= {name: blend(word, registers[name]) for name, word in first.registers.items()}
    storage = {name: blend(cells, second.storage[name], part[..., None]) for name, cells in first.storage.items()}
    return Path(weight, registers, blend(first.flags, second.flags), storage, blend(first.faults, second.faults))


class Walker:
    """Follows every path. A loop in the library goes round fewer than `sweeps` times; what is left over faults."""

    def __init__(self, processor: Processor, library: Sequence[Instruction], sweeps: int, width: int) -> None:
        self.processor, self.library, self.sweeps, self.width = processor, library, sweeps, width

    def begin(self, registers: Mapping[int, Tensor], storage: Storage, like: Tensor) -> Path:
        """A path that is sure to be taken."""
        return Path(constant(1, like, 1), registers, constant(0, like, FLAGS), storage, constant(0, like, 1))

    def walk(self, code: Sequence[Instruction], path: Path, entry: int = 0, depth: int = 0) -> dict[int, Path]:
        """The path out of the code by each of its ways: ONWARD, which a RET is too, or a Blank."""
        waiting, ends = {entry: path}, dict[int, Path]()
        for _ in range(self.sweeps):
            for position in range(min(waiting, default=len(code)), len(code)):
                if position not in waiting:
                    continue
                path, line = waiting.pop(position), code[position]
                if line.op in JUMPS:
                    jumping = taken(line.op, path.flags)
                    places, place = (waiting, line.imm) if line.a == IMMEDIATE else (ends, line.a)
                    _arrive(places, place, path._replace(weight=path.weight * jumping))
                    path = path._replace(weight=path.weight * (1 - jumping))
                elif line.op == Op.CALL:
                    path = self._call(line.imm, path, depth)
                elif line.op not in (Op.PUSH, Op.POP, Op.RET):  # these only save registers, which `_call` sees to
                    path = self._execute(line, path)
                if line.op == Op.RET:
                    _arrive(ends, ONWARD, path)
                elif line.op != Op.JMP:
                    _arrive(waiting, position + 1, path)
        for position, path in waiting.items():
            _arrive(ends, ONWARD, path if position == len(code) else path._replace(faults=path.faults + 1))
        return ends

    def _call(self, entry: int, path: Path, depth: int) -> Path:
        if depth == CALL_DEPTH:
            return path._replace(faults=path.faults + 1)
        inside = self.begin({r: word for r, word in path.registers.items() if r < Blank.D}, path.storage, path.flags)
        left = self.walk(self.library, inside, entry, depth + 1)[ONWARD]
        registers = {**path.registers, 0: self._read(left, 0, 0)}
        return Path(path.weight, registers, left.flags, left.storage, total([path.faults, left.faults]))

    def _execute(self, line: Instruction, path: Path) -> Path:
        a, b, d = (self._read(path, source, line.imm) for source in (line.a, line.b, line.d))
        unused, certain = constant(0, a), constant(1, a, 1)
        effects = self.processor({line.op: certain}, Operands(a, b, d, unused, unused, None), path.flags, path.storage)
        registers = path.registers
        if line.op in WRITES_D:
            registers = {**registers, line.d: effects.value + (1 - effects.written) * d}
        return Path(path.weight, registers, effects.flags, effects.storage, path.faults + effects.faults)

    def _read(self, path: Path, source: int, imm: int) -> Tensor:
        if source in path.registers:
            return path.registers[source]
        return constant(imm if source == IMMEDIATE else 0, path.flags, self.width)


def _arrive(places: dict[int, Path], place: int, path: Path) -> None:
    places[place] = merged(places[place], path) if place in places else path
