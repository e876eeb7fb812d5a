"""Tasks with a reference: the bit tricks, users' programs, and the proofs that feed cases back."""

import numpy as np
import pytest

from cc.api import compile_function
from tensor_computer.isa.assembler import assemble
from tensor_computer.isa.opcodes import Op
from tensor_computer.learn.api import learn
from tensor_computer.learn.extraction import counterexample
from tensor_computer.learn.suite import Suite
from tensor_computer.tasks.bit_tricks import BIT_TRICKS
from tensor_computer.tasks.reference import ReferenceTask
from train_harness.errors import UserError
from train_harness.launcher import CONF

ONE_WORD = '.argument "x"\n.result "y"\n'
RARELY_DIFFERENT = ONE_WORD + "CMP R0, 123456789\nJNE usual\nMOV R0, 5\nusual: ADD R0, R0, 1\nHALT"


@pytest.mark.parametrize("task", BIT_TRICKS, ids=lambda task: task.name)
def test_a_bit_tricks_reference_has_its_meaning(task):
    assert Suite(task.validation(np.random.default_rng(0)), task.step_budget).accuracy(task.reference) == 1
    assert {line.op for line in task.reference.code} <= {*task.operations, Op.HALT}
    assert (CONF / "experiment" / f"{task.name}.yaml").is_file()


def test_a_counterexample_carries_the_references_result():
    task = ReferenceTask(assemble(RARELY_DIFFERENT))
    case, report = counterexample(task, assemble("ADD R0, R0, 1\nHALT"))
    assert (case.arguments, case.result, report["verdict"]) == ((123456789,), 6, "refuted")


def test_preconditions_bound_the_cases_and_the_proof():
    task = ReferenceTask(assemble(RARELY_DIFFERENT), preconditions="1600 <= x < 2400")
    assert len(task.known) > 200
    assert all(1600 <= case.arguments[0] < 2400 for case in task.known + task.held)
    case, report = counterexample(task, assemble("ADD R0, R0, 1\nHALT"))
    assert (case, report["verdict"]) == (None, "proved")


def test_inputs_on_which_the_reference_faults_do_not_count():
    task = ReferenceTask(assemble(ONE_WORD + "DIV R0, R0, R0\nHALT"))
    assert counterexample(task, assemble("MOV R0, 1\nHALT"))[1]["verdict"] == "proved"


@pytest.mark.slow
def test_learning_meets_a_case_that_only_the_proof_can_find():
    learned = learn(ReferenceTask(assemble(RARELY_DIFFERENT)), seconds=600)
    assert learned.stages[-1].proof["verdict"] == "proved"
    assert (learned(123456789), learned(123456788)) == (6, 123456789)


def test_a_c_function_becomes_a_shorter_proved_program(tmp_path):
    source = tmp_path / "lowest.c"
    source.write_text("int lowest(int x) { for (int i = 0; i < 32; i++) if (x >> i & 1) return 1 << i; return 0; }")
    task = ReferenceTask(source, compiler=compile_function)
    learned = learn(task, seconds=600)
    assert learned.stages[-1].proof["verdict"] == "proved"
    assert len(learned.program.code) == 3 < len(task.reference.code)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("HALT", {}, "declares no arguments"),
        (ONE_WORD + "DIV R0, R0, 0", {}, "without a fault"),
        (ONE_WORD + "HALT", {"preconditions": ["z > 0"]}, "z is not an argument"),
        (ONE_WORD + "HALT", {"function": "f"}, "C file"),
    ],
)
def test_an_unusable_reference_is_refused_by_its_cause(tmp_path, text, options, message):
    (tmp_path / "f.asm").write_text(text)
    with pytest.raises(UserError, match=message):
        ReferenceTask(tmp_path / "f.asm", **options)
