import io
import json

import pytest

from cc.api import compile_function
from tensor_computer.__main__ import main
from tensor_computer.discrete.computer import Computer
from tensor_computer.discrete.devices.rings import Console, Timer
from tensor_computer.discrete.devices.screen import Screen
from tensor_computer.isa.assembler import assemble
from tensor_computer.native import on_stack_replacement
from tests.sample_programs import BUBBLE_SORT

PARTITIONS = """
static int count(int n, int most) { return n < 0 || !most ? !n : count(n - most, most) + count(n, most - 1); }
int partitions(int *values, int n) {
    int all = 0;
    for (int i = 0; i < n; i++) all += values[i] = count(i, i);
    return all;
}
"""
SPIN = "MOV R1, 900\nagain: SUB R1, R1, 1\nJGT again\n"


@pytest.fixture
def switch_after(monkeypatch):
    monkeypatch.setattr(on_stack_replacement, "STEPS_PER_INSTRUCTION", 0)
    return lambda steps: monkeypatch.setattr(on_stack_replacement, "STEPS_TO_START", steps)


@pytest.mark.parametrize("steps", [0, 7, 300, 2001, 5000])
def test_a_run_can_be_taken_over_anywhere(switch_after, steps):
    switch_after(steps)
    computer = Computer(compile_function(PARTITIONS), [[0] * 12])
    assert on_stack_replacement.run_quickly(computer) == 195
    assert computer.run().arrays == [[1, 1, 2, 3, 5, 7, 11, 15, 22, 30, 42, 56]]
    assert computer.steps < steps + 30


def test_a_program_that_may_reach_another_device_stays_interpreted(switch_after):
    switch_after(10)
    through_data = SPIN + "RAM_LOAD R1, p\nMOV R2, 9\nSTORE8 R2, R1\nLOAD8 R0, R1\n.data\np: .word 0x30000005"
    assert on_stack_replacement.run_quickly(Computer(assemble(through_data), devices=[Screen()])) == 9
    assert on_stack_replacement.run_quickly(Computer(assemble(SPIN + "IO_READ R0, 2"), devices=[Timer()])) == 1801


def test_an_error_in_a_port_stops_the_run():
    closed = io.BytesIO()
    closed.close()
    with pytest.raises(ValueError, match="closed file"):
        on_stack_replacement.run_natively(
            Computer(assemble("again: IO_WRITE R0, 3\nJMP again"), devices=[Console(stdout=closed)])
        )


@pytest.mark.parametrize(
    ("source", "options"),
    [
        (BUBBLE_SORT, ["--args", "[[3, -1, 2]]"]),
        ("IO_READ R0, 0\nIO_WRITE R0, 3\nIO_WRITE R0, 4", ["--keyboard", "k"]),
        ("CALL f\nf: RAM_LOAD R0, R0, 2", []),
    ],
)
def test_run_native_prints_what_run_does_but_for_the_steps(tmp_path, capsys, source, options):
    (tmp_path / "p.asm").write_text(source)

    def printed(*more):
        status, (output, errors) = (
            main(["run", str(tmp_path / "p.asm"), "--json", *options, *more]),
            capsys.readouterr(),
        )
        return status, json.loads(output or "{}"), errors

    status, outcome, errors = printed()
    outcome.pop("steps", None)
    assert printed("--native") == (status, outcome, errors)


def test_run_native_refuses_what_it_cannot_do(tmp_path, capsys):
    (tmp_path / "p.asm").write_text("IO_READ R0, 2")
    assert [main(["run", str(tmp_path / "p.asm"), "--native", *more]) for more in ([], ["--max-steps", "9"])] == [2, 2]
    assert "uses the timer" in capsys.readouterr().err
