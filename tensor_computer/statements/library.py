"""Frozen routines, and linking them into one program."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from tensor_computer.isa.calling import CALLEE_SAVED, Signature
from tensor_computer.isa.disassembler import TAKES_TARGET
from tensor_computer.isa.memory_map import DEFAULT_STACK
from tensor_computer.isa.opcodes import STORES, WRITES_D, Instruction, Op
from tensor_computer.isa.program import Program

RECURSIVE_STACK = 1 << 20  # bytes


@dataclass(frozen=True, eq=False)
class Subroutine:
    """Code that follows the calling convention. Its jumps count from its own first instruction."""

    name: str
    signature: Signature
    code: tuple[Instruction, ...]
    calls: Mapping[int, "Subroutine"] = field(default_factory=dict)  # by the position of each CALL to another routine
    comments: Mapping[int, str] = field(default_factory=dict)
    pseudocode: str = ""
    heeds_lengths: bool = True  # one that does not would run past a slice's end, so it is given no end but the array's
    stack: int = DEFAULT_STACK  # bytes; this and the next leave out what its callees need
    scratch: int = 0

    @property
    def needs_room(self) -> bool:
        """Whether it, or anything that it calls, takes scratch memory or a deep stack."""
        return any(routine.scratch or routine.stack > DEFAULT_STACK for routine in with_callees([self]))

    @property
    def stores(self) -> bool:
        """Whether it can change an array."""
        return any(op in STORES for op, *_ in self.code) or any(callee.stores for callee in self.calls.values())


def with_callees(routines: Iterable[Subroutine]) -> list[Subroutine]:
    """These routines, then everything that they call, each once."""
    found = list(dict.fromkeys(routines))
    for routine in found:
        found += [callee for callee in dict.fromkeys(routine.calls.values()) if callee not in found]
    return found


def link(routines: Sequence[Subroutine]) -> Program:
    """The routines and their callees in one program, each at the label of its name."""
    placed, labels, size = with_callees(routines), {}, 0
    for routine in placed:
        labels[routine.name], size = size, size + len(routine.code)
    code: list[Instruction] = []
    for routine in placed:
        for position, instruction in enumerate(moved(routine.code, labels[routine.name])):
            callee = routine.calls.get(position)
            code.append(instruction._replace(imm=labels[callee.name]) if callee else instruction)
    return Program(
        tuple(code),
        labels=labels,
        stack=max((routine.stack for routine in placed), default=DEFAULT_STACK),
        scratch=max((routine.scratch for routine in placed), default=0),
        signature=routines[0].signature if routines else None,
    )


def moved(code: Iterable[Instruction], by: int) -> list[Instruction]:
    """The same code, for a place `by` instructions further on."""
    return [line._replace(imm=line.imm + by) if line.op in TAKES_TARGET else line for line in code]


def saved_registers(code: Iterable[Instruction]) -> list[int]:
    """The callee-saved registers that the code writes."""
    return sorted({line.d for line in code if line.op in WRITES_D and line.d in CALLEE_SAVED})


def framed(body: Sequence[Instruction]) -> tuple[Instruction, ...]:
    """A body that ends by running off its end, made to save what it writes and to return."""
    saved = saved_registers(body)
    pushes, pops = [Instruction(Op.PUSH, a=r) for r in saved], [Instruction(Op.POP, r) for r in reversed(saved)]
    return (*pushes, *moved(body, len(saved)), *pops, Instruction(Op.RET))
