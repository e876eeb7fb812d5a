"""Which registers go on to form an address, at each place in a program.

Runs that hold different known values in such a register are better kept apart: merged, every later access would need
the solver to say where it goes. The answer is only a guide, so a computed jump or a return simply ends the search.
"""

from collections.abc import Sequence

from tensor_computer.isa.opcodes import IMMEDIATE, JUMPS, LOADS, REGISTERS, STORES, WRITES_D, Instruction, Op


def address_registers(code: Sequence[Instruction]) -> list[frozenset[int]]:
    """For each position, and the end, the registers whose present values reach an address."""
    needed: list[frozenset[int]] = [frozenset()] * (len(code) + 1)
    changed = True
    while changed:
        changed = False
        for pc, (op, d, a, b, imm) in reversed([*enumerate(code)]):
            after = frozenset() if op in (Op.JMP, Op.RET, Op.HALT) else needed[pc + 1]
            if op in (*JUMPS, Op.CALL) and a == IMMEDIATE and 0 <= imm < len(code):
                after |= needed[imm]
            written = {d} if op in WRITES_D else set()
            used = op in LOADS or op in STORES or written & after
            before = after - written | {source for source in (a, b) if used and source < REGISTERS}
            changed |= before != needed[pc]
            needed[pc] = before
    return needed
