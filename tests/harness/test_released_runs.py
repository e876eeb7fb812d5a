"""Run folders that release 0.1.0 left when it was interrupted are resumed by this one."""

import json
import tarfile

import pytest

from train_harness.launcher import launch


@pytest.fixture
def resumed(repository, tmp_path):
    def resume(name):
        with tarfile.open(repository / "tests" / "harness" / "runs_v1.tar.xz") as archive:
            archive.extractall(tmp_path, filter="data")
        assert launch("train", [f"resume={tmp_path / name}", "budget.seconds=null"]) == 0
        return json.loads((tmp_path / name / "result.json").read_text())

    return resume


@pytest.mark.slow
def test_a_curriculum_keeps_its_finished_stage(resumed, capsys):
    result = resumed("program")
    assert result["solved"]
    assert result["stages"][0]["seconds"] == pytest.approx(20.0, abs=0.05)  # as recorded then
    assert "starts again" not in capsys.readouterr().out


def test_an_rnn_ends_where_that_release_would_have(resumed):
    assert resumed("rnn")["bpc"] == pytest.approx(7.7529, abs=1e-3)
