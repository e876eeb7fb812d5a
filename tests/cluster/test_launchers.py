"""Sweeps through Hydra's launchers, in real processes."""

import json
import os
import random
import shutil
import sys

import pytest

from train_harness.launcher import CONF, launch

TRAIN = "defaults: [run, _self_]\njob: {_target_: tests.cluster.drawing_job.draw}"


@pytest.fixture
def sweep(tmp_path, monkeypatch, repository):
    shutil.copy(CONF / "run.yaml", tmp_path)
    (tmp_path / "train.yaml").write_text(TRAIN)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(repository), prepend=os.pathsep)
    return lambda launcher, *settings: launch("train", ["-m", f"hydra/launcher={launcher}", *settings], tmp_path)


@pytest.mark.parametrize("launcher", [["joblib", "hydra.launcher.n_jobs=2"], ["submitit_local"]], ids=lambda s: s[0])
def test_each_job_has_its_seed_and_folder_and_a_mistake_is_reported(sweep, launcher, tmp_path, capsys):
    assert sweep(*launcher, "seed=3,4") == 2
    printed = capsys.readouterr()
    assert "A mistake." in printed.err
    folder = tmp_path / printed.out.split()[-1]
    results = [json.loads((folder / number / "result.json").read_text()) for number in "01"]
    assert [result["drawn"] for result in results] == [random.Random(seed).random() for seed in (3, 4)]
    assert os.getpid() not in [result["process"] for result in results]


def test_a_launcher_that_cannot_work_says_why(sweep, monkeypatch, capsys):
    monkeypatch.setenv("PATH", "")
    assert sweep("submitit_slurm") == 2
    assert "no srun" in capsys.readouterr().err
    monkeypatch.setitem(sys.modules, "hydra_plugins.hydra_joblib_launcher", None)
    assert sweep("joblib") == 2
    assert "cluster extra" in capsys.readouterr().err


def test_a_requeued_job_resumes_in_its_own_folder(sweep, tmp_path):
    settings = "job._target_=tests.cluster.drawing_job.outlast", "hydra.sweep.dir=sweep"
    assert sweep("submitit_local", *settings) == 0
    assert json.loads((tmp_path / "sweep" / "0" / "result.json").read_text()) == {"restored": "work"}
