"""What an engine reports of a run, and what the exact machine says it should be."""

from collections.abc import Callable
from typing import NamedTuple

from tensor_computer.discrete.machine import Machine
from tensor_computer.isa.faults import Fault, MachineFaultError
from tests.conformance.generator import MAX_STEPS

FAULTY_PIECES = 3


class Outcome(NamedTuple):
    """The end of a run. An engine leaves as None whatever it cannot show; words are signed."""

    faults: int  # how many were met: at most 1, unless the engine skips them
    result: int | None = None
    arrays: list[list[int]] | None = None
    steps: int | None = None
    fault: Fault | None = None  # the one that stopped the run, or Fault.NONE
    pc: int | None = None
    registers: list[int] | None = None
    flags: tuple[int, ...] | None = None  # Z, N, C, V
    memory: list[bytes] | None = None  # each of the layout's regions


class Engine(NamedTuple):
    """A way to run programs, and the programs that it takes."""

    run: Callable[..., Outcome]  # (program, arguments)
    skips_faults: bool = False
    computed_jumps: bool = True
    faults: tuple[Fault, ...] | None = None  # None for all
    seeds: int = 40


def exact(program, arguments, *, skip_faults=False):
    machine, fault = Machine(program, arguments), Fault.NONE
    try:
        assert machine.advance(MAX_STEPS, skip_faults=skip_faults)
    except MachineFaultError as error:
        fault = error.fault
    return Outcome(
        faults=machine.skipped_faults + bool(fault),
        result=int(machine.registers[0]),
        arrays=[machine.words(region).tolist() for region in machine.layout.arrays],
        steps=machine.steps,
        fault=fault,
        pc=machine.pc,
        registers=machine.registers.tolist(),
        flags=tuple(machine.flags),
        memory=[machine.core.bytes[region.start : region.end].tobytes() for region in machine.layout.regions],
    )


def check(engine, case):
    found = engine.run(case.program, case.arguments)
    expected = exact(case.program, case.arguments, skip_faults=engine.skips_faults)
    shown = {field: value for field, value in found._asdict().items() if value is not None}
    assert expected.faults or "result" in shown
    assert shown == {field: getattr(expected, field) for field in shown}, f"{case.arguments}\n{case.source}"
