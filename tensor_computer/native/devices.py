"""Finding the devices that a program uses, so that an export which lacks one can say so before anything runs."""

from collections.abc import Collection, Iterator

from tensor_computer.isa import dataflow
from tensor_computer.isa.calling import CALLEE_SAVED
from tensor_computer.isa.device_names import GPU, PORTS, device_at
from tensor_computer.isa.opcodes import ABSENT, IMMEDIATE, LOADS, REGISTERS, STORES, WRITES_D, Op
from tensor_computer.isa.semantics import unsigned
from tensor_computer.native.routines import CallKind, Node, Plan, Routine, known_source
from train_harness.errors import UserError

SOME_PORT = "a port that it picks as it runs"
CARRIES_POINTERS = (Op.MOV, Op.LOAD_IMM, Op.ADD)
EVERY_REGISTER = (1 << REGISTERS) - 1
CALLER_SAVED = EVERY_REGISTER & ~sum(1 << number for number in CALLEE_SAVED)


def devices_used(plan: Plan) -> dict[str, int]:
    """Each device that the routines plainly use, with a PC where they do."""
    found: dict[str, int] = {}
    for routine in plan.routines.values():
        for pc in {node.pc for node in routine.following}:
            line = plan.code[pc]
            if line.op in (Op.GPU_CMD, Op.GPU_SYNC):
                found[GPU] = pc
            elif line.op in (Op.IO_READ, Op.IO_WRITE):
                port = known_source(line.a if line.op == Op.IO_READ else line.b, line)
                found[SOME_PORT if port is None else PORTS.get(port, f"port {port}")] = pc
        for device in filter(None, map(device_at, {unsigned(plan.code[node.pc].imm) for node in routine.following})):
            found.update((device, pc) for pc in _accesses(device, routine, plan))
    return found


def refuse_devices(used: dict[str, int], offered: Collection[str], what: str) -> None:
    """Refuse a program that uses a device which `what` does not offer."""
    if lacking := sorted((pc, device) for device, pc in used.items() if device not in offered):
        listed = " and ".join(f"{device} (PC {pc})" for pc, device in lacking)
        raise UserError(f"The program uses {listed}, which {what} lacks.")


def _accesses(device: str, routine: Routine, plan: Plan) -> Iterator[int]:
    """The loads and stores whose address, by every path, comes from one of the device's."""

    def points_there(node: Node, plain: int) -> bool:
        _, _, a, b, imm = plan.code[node.pc]
        plain |= 1 << ABSENT | (device_at(unsigned(imm)) != device) << IMMEDIATE
        return not (plain >> a & plain >> b & 1)

    def plain_after(node: Node, plain: int) -> int:
        op, d, *_ = plan.code[node.pc]
        plain |= EVERY_REGISTER * (node == routine.entry)
        if op in WRITES_D:
            return plain & ~(1 << d) if op in CARRIES_POINTERS and points_there(node, plain) else plain | 1 << d
        return plain | CALLER_SAVED * (routine.calls.get(node) in (CallKind.HOST, CallKind.RECURSIVE))

    plain_before = dataflow.forward(routine.following, plain_after, 0) | {routine.entry: EVERY_REGISTER}
    for node, plain in plain_before.items():
        if plan.code[node.pc].op in LOADS + STORES and points_there(node, plain):
            yield node.pc
