"""Every engine against the exact machine. A file `engine_<name>.py` with a dict ENGINES adds its own."""

from importlib import import_module
from pathlib import Path

import pytest

from tensor_computer.discrete.machine import Machine
from tensor_computer.isa.faults import Fault
from tensor_computer.isa.opcodes import DEVICE_OPS, JUMPS, Op
from tests.conformance.generator import CORE_FAULTS, generate
from tests.conformance.outcome import FAULTY_PIECES, Engine, check, exact

ENGINES = {
    name: engine
    for path in sorted(Path(__file__).parent.glob("engine_*.py"))
    for name, engine in import_module(f"tests.conformance.{path.stem}").ENGINES.items()
}
SEEDS = range(Engine._field_defaults["seeds"])


@pytest.mark.parametrize("name", ENGINES)
def test_engine_equals_the_exact_machine(name):
    engine = ENGINES[name]
    for seed in range(engine.seeds):
        check(engine, generate(seed, computed_jumps=engine.computed_jumps))


@pytest.mark.parametrize(
    ("name", "fault"),
    [(name, fault.name) for name in ENGINES for fault in CORE_FAULTS if fault in (ENGINES[name].faults or CORE_FAULTS)],
)
def test_engine_faults_as_the_exact_machine_does(name, fault):
    engine = ENGINES[name]
    for seed in range(max(1, engine.seeds // 4)):
        check(engine, generate(seed, fault=Fault[fault], computed_jumps=engine.computed_jumps, pieces=FAULTY_PIECES))


@pytest.mark.parametrize("computed_jumps", [True, False])
def test_programs_execute_every_opcode_and_take_each_jump_both_ways(computed_jumps):
    executed = set()
    for seed in SEEDS:
        case = generate(seed, computed_jumps=computed_jumps)
        machine = Machine(case.program, case.arguments)
        while (pc := machine.pc) < len(case.program.code):
            machine.advance()
            executed.add((case.program.code[pc].op, machine.pc != pc + 1))
    assert {op for op, _ in executed} == set(Op) - set(DEVICE_OPS)
    assert executed >= {(op, taken) for op in JUMPS if op != Op.JMP for taken in (False, True)}


@pytest.mark.parametrize("fault", CORE_FAULTS, ids=lambda fault: fault.name)
def test_faulty_programs_meet_their_fault_once(fault):
    for seed in SEEDS:
        case = generate(seed, fault=fault, pieces=FAULTY_PIECES)
        assert exact(case.program, case.arguments).fault == fault
        assert exact(case.program, case.arguments, skip_faults=True).faults == 1
