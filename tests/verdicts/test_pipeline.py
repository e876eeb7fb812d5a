"""From a user's rows to the verdict, the files and the printed answer."""

import json
import runpy
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from random import Random

import pytest

from tensor_computer.isa.files import load_program
from tensor_computer.language.machine import run_rows
from tensor_computer.learn import pipeline, typed
from tensor_computer.learn.api import learn
from tensor_computer.learn.job import learn_program
from tensor_computer.learn.learner import Learner
from tensor_computer.learn.limits import Limits
from tensor_computer.learn.trees.workers import ParallelSearch
from tensor_computer.statements.routine import Routine
from tensor_computer.tasks import classical
from tensor_computer.tasks.examples import ExamplesTask
from tensor_computer.tasks.typed import TypedTask
from train_harness.errors import UserError
from train_harness.run import Run
from train_harness.status import Status

FAULTS = Path(__file__).with_name("faults")
DEFAULT = Learner(gradients=None)


@pytest.fixture
def job(tmp_path, capsys):
    def finished(task, learner=DEFAULT, **settings):
        with Run(tmp_path / "run") as own:
            status = learn_program(own, task, learner, **settings)
        result = json.loads((own.folder / "result.json").read_text())
        function = runpy.run_path(str(own.folder / "program.py"))[result["function"]]
        return status, result, function, capsys.readouterr().out

    return finished


def table(rule, count=60):
    random = Random(0)
    pairs = [(random.randint(0, 999), random.randint(0, 999)) for _ in range(count)]
    return ExamplesTask.from_rows([(a, b, rule(a, b)) for a, b in pairs], names=["a", "b", "c"])


def test_a_spreadsheet_gives_its_rule_last_with_a_round_threshold(job, tmp_path, repository):
    status, result, fee, printed = job(ExamplesTask.from_file(repository / "examples/shipping.csv"))
    assert (status, result["verdict"], result["outliers"]) == (Status.SUCCEEDED, "solved", [])
    assert result["unused"] == ["order_id", "date", "region", "rep"]
    fees = [fee(1, "2024-01-01", "Gold", "EU", subtotal, 10, 1) for subtotal in (99.99, 100)]
    assert fees == [Decimal("6.45"), 0]
    assert printed.endswith(result["pseudocode"] + "\n")
    assert "HALT" not in printed
    program = load_program(tmp_path / "run" / "program.asm")
    assert run_rows(program, [(1, 1, "Silver", "EU", 9999, 10, 1)])[0].results == (845,)


def test_several_results_and_assembly_on_request(job):
    task = ExamplesTask.from_file(FAULTS / "two_outputs.csv", result=["total", "difference"])
    _, result, function, printed = job(task, show_assembly=True)
    assert (result["solved"], function(7, 2), "HALT" in printed) == (True, (9, 5), True)


def test_mistyped_rows_end_a_run_that_has_no_time_limit(job, monkeypatch):
    monkeypatch.setattr(pipeline, "FOR_OUTLIERS", pipeline.SECOND // 4)
    rows = [line.split(",") for line in (FAULTS / "typos.csv").read_text().splitlines()[1:]]
    lines = [line for line, (kg, _, fee) in enumerate(rows, 2) if int(fee) != 35 * int(kg) + 495]
    status, result, fee, printed = job(ExamplesTask.from_file(FAULTS / "typos.csv"))
    assert (status, result["verdict"], result["solved"]) == (Status.INCONCLUSIVE, "outliers", False)
    assert (result["outliers"], fee(1000, 1)) == (lines, 35495)
    assert f"lines {', '.join(map(str, lines))}" in printed


def test_rare_labels_have_no_rule():
    learned = learn(ExamplesTask.from_file(FAULTS / "rare_labels.csv"), seconds=1)
    assert learned.verdict in ("undetermined", "unsolved")


def test_one_row_is_undetermined_and_shows_a_rival_above_the_answer(job):
    status, result, _, printed = job(ExamplesTask.from_rows([(3, 4, 7)]))
    assert (status, result["verdict"]) == (Status.INCONCLUSIVE, "undetermined")
    assert printed.index("Alternative, not the answer") < printed.index("Undetermined")
    assert printed.endswith(result["pseudocode"] + "\n")


def test_lists_of_one_length_are_said_to_be():
    random = Random(0)
    learned = learn(ExamplesTask.from_rows([(v := random.sample(range(99), 3), sum(v)) for _ in range(40)]))
    assert "has the same length, 3" in str(learned)


def test_a_failure_takes_a_few_lines_and_says_what_to_try():
    random = Random(1)
    printed = str(learn(table(lambda a, b: random.randrange(10**6), 200), seconds=0.3))
    assert len(printed.splitlines()) < 25
    assert "Try next" in printed


def test_a_routine_becomes_a_clean_tree(monkeypatch):
    monkeypatch.setattr(typed, "ParallelSearch", lambda *given, **_: ParallelSearch(*given, operations=()))
    monkeypatch.setattr(typed, "HEAD_START", 0)
    learned = learn(table(lambda a, b: (a + 74) * b), seconds=60)
    assert learned.solved
    assert learned.function is not None
    assert learned(10**6, 10**6) == (10**6 + 74) * 10**6  # which 32-bit statements could not give


def test_a_users_program_stays_one_of_statements_with_plain_constants():
    rows = [(x, (1103515245 * x + 12345) % 2**31) for x in range(0, 6000, 97)]
    start = "def f(x):\n    return (12345 - x * 1043968403) & 0x7FFFFFFF\n"
    learned = learn(ExamplesTask.from_rows(rows), learner=Learner(None, start=start), seconds=60)
    assert (learned.solved, type(learned.routine)) == (True, Routine)
    assert "1103515245" in learned.routine.pseudocode


def test_a_tree_on_words_can_start_another_run_or_join_its_library(job, tmp_path):
    job(table(lambda a, b: 3 * a - b))
    learner = Learner(None, start=tmp_path / "run" / "program.txt")
    assert learn(table(lambda a, b: 3 * a - b), learner=learner).stages[-1].found_by == "start"
    learner = Learner(
        None, library=[tmp_path / "run" / "program.asm"], start="def f(a, b):\n    return examples(b, a)\n"
    )
    swapped = ExamplesTask.from_rows([(a, a * a % 91, 3 * (a * a % 91) - a) for a in range(40)], name="swapped")
    assert learn(swapped, learner=learner).stages[-1].found_by == "start"


def test_settings_that_text_cannot_obey_are_refused_and_limits_on_operations_are_kept():
    task = ExamplesTask.from_rows([("a" * n, 3 * n) for n in range(1, 25)])
    with pytest.raises(UserError, match=r"learn\.start"):
        learn(task, learner=Learner(None, start="def f(x):\n    return x\n"))
    learned = learn(task, learner=Learner(None, limits=Limits(operations=["ADD"])))
    assert (learned("a" * 99), "*" in learned.python) == (297, False)


def test_a_sketch_leaves_out_the_columns_of_text_with_a_note(job):
    task = ExamplesTask.from_rows([(f"item {a}", a, 3 * a + 1) for a in range(40)], names=["name", "a", "b"])
    _, result, function, printed = job(task, Learner(None, start="def f(a):\n    return a * 3 + 1\n"))
    assert (result["solved"], result["arguments"], function(100)) == (True, ["a"], 301)
    assert "Left out, since learn.start applies to programs on numbers: name." in printed


def test_a_library_that_trees_cannot_call_leaves_out_the_columns_of_text(tmp_path):
    (library := tmp_path / "clear.txt").write_text("def clear(v: array):\n    v[0] = 0\n")
    task = ExamplesTask.from_rows([(f"item {a}", a, a + 1) for a in range(40)], names=["name", "a", "b"], name="next")
    assert learn(task, learner=Learner(None, library=[library]))(100) == 101


def test_a_held_out_row_that_narrows_a_gap_is_named(job):
    task = ExamplesTask.from_rows([(x, 3 * x if x < 505 else 7) for x in range(3, 1000, 10)])
    inside = next(row for row in task.dataset.rows if row.arguments == (503,))
    rows = [row for row in task.dataset.rows if row is not inside]
    _, result, function, printed = job(TypedTask(replace(task.dataset, known=rows[1:], held_out=[rows[0], inside])))
    assert (result["solved"], result["held_out"], function(503)) == (True, {"cases": 1, "passed": 1}, 1509)
    assert f"narrowed to fit them: row {inside.line}." in printed


def test_a_built_in_task_has_a_verdict_and_python(job):
    status, result, maximum, printed = job(classical.maximum)
    assert (status, result["verdict"], maximum(-3, 8), "HALT" in printed) == (Status.SUCCEEDED, "solved", 8, True)


class Stopping(Run):
    @property
    def stopping(self):
        return True


def test_a_run_resumes_unless_its_rows_have_changed(tmp_path):
    task = table(lambda a, b: a * b + a % 7)
    whole = DEFAULT.learn(Run(quiet=True, seconds=60), task)
    assert not DEFAULT.learn(Stopping(tmp_path, quiet=True), task).solved
    resumed = DEFAULT.learn(Run(tmp_path, resume=tmp_path, quiet=True, seconds=60), task)
    assert (resumed.solved, resumed.python) == (True, whole.python)
    assert DEFAULT.learn(Run(tmp_path, resume=tmp_path, quiet=True, seconds=60), table(min))(5, 3) == 3
