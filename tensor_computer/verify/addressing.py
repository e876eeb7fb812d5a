"""Which registers go on to form an address, at each place in a program.

Runs that hold different known values in such a register are better kept apart: merged, every later access would need
the solver to say where it goes. The answer is only a guide, so a computed jump or a return simply ends the search.
"""

from collections.abc import Sequence

from tensor_computer.isa import dataflow
from tensor_computer.isa.opcodes import IMMEDIATE, JUMPS, LOADS, REGISTERS, STORES, WRITES_D, Instruction, Op


def address_registers(code: Sequence[Instruction]) -> list[frozenset[int]]:
    """For each position, and the end, the registers whose present values reach an address."""
    end = len(code)
    following: dict[int, list[int]] = {}
    for pc, (op, _, a, _, imm) in enumerate(code):
        following[pc] = [] if op in (Op.JMP, Op.RET, Op.HALT) else [pc + 1]
        if op in (*JUMPS, Op.CALL) and a == IMMEDIATE and 0 <= imm < end:
            following[pc].append(imm)

    def before(pc: int, after: frozenset[int]) -> frozenset[int]:
        if pc == end:
            return after
        op, d, a, b, _ = code[pc]
        written = {d} if op in WRITES_D else set()
        used = op in LOADS or op in STORES or written & after
        return after - written | {source for source in (a, b) if used and source < REGISTERS}

    return [before(*entry) for entry in dataflow.backward(following | {end: []}, before, frozenset[int]()).items()]
