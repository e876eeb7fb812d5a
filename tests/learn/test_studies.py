"""The command that runs the paper's studies."""

import json

import numpy as np
import pytest

from benchmarks.studies import lab, tasks
from benchmarks.studies.__main__ import STUDIES, main
from benchmarks.studies.paper import kind_of_abs


def test_variants_are_compared_over_seeds_and_a_second_call_runs_only_what_is_new(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(lab, "_warm_up", lambda: None)
    command = ["--folder", str(tmp_path), "--task", "+experiment=add", "--limit", "1000"]
    command += ["--variant", "learn=search_only", "--variant", "learn=gradient_only gradients.steps=150"]
    main([*command, "--seeds", "1"])
    capsys.readouterr()
    main([*command, "--seeds", "2"])
    lines = capsys.readouterr().out.splitlines()
    assert [line.split(",")[0].split()[-1] for line in lines if "within" in line] == ["seed=1"] * 2
    search, gradients = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines if "| learn=" in line)
    assert search[1] == gradients[1] == "2/2"
    assert (bool(search[-1]), bool(gradients[-1])) == (False, True)  # the gap between the losses
    assert len(json.loads((tmp_path / "results.json").read_text())["results"]) == 4
    assert (tmp_path / "compare_1.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("study", STUDIES)
def test_a_study_that_was_not_run_shows_no_result(tmp_path, capsys, study):
    main([study, "--folder", str(tmp_path), "--stored"])
    lines = [line for line in capsys.readouterr().out.splitlines() if line.startswith("|")]
    header, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
    measured = {row[at] for row in rows for at, name in enumerate(header) if at and not name.startswith("Paper")}
    assert measured & {"not run", "0"}
    assert [cell for cell in measured if any(digit in cell for digit in "123456789")] == []
    assert not (tmp_path / "results.json").exists()


@pytest.mark.parametrize("family", sorted({*tasks.FAMILIES} - {"sum_up_to"}))
def test_a_seed_fixes_a_family_s_member(family):
    first, again = (tasks.member(family, 3, 1).training(np.random.default_rng(0), 20) for _ in range(2))
    assert first == again
    assert len({repr((case.result, case.arrays)) for case in first}) > 1


def test_table_5_trains_and_checks_on_its_lengths_alone():
    task, random = tasks.member("sum_up_to", 8, 0), np.random.default_rng(0)
    cases = [*task.training(random, 100), *task.validation(random), *task.adversarial(random, [1])]
    assert {case.size for case in cases} == {4, 8}


@pytest.mark.parametrize(
    ("listing", "kind"),
    [
        ("CMP R0, 0\nJGE done\nSUB R0, 0, R0\ndone: HALT", "Conditional negate"),
        ("SRA R1, R0, 31\nXOR R0, R0, R1\nSUB R0, R0, R1", "Branchless"),
        ("SUB R1, 0, R0\nCMP R0, 0\nCMOV_N R0, R1", "Conditional move"),
    ],
)
def test_the_kinds_of_abs(listing, kind):
    assert kind_of_abs(listing) == kind
