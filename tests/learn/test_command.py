"""`python train.py`, as users run it."""

import json
import random
import signal
import subprocess
import sys
import time

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from tensor_computer.discrete.machine import run
from tensor_computer.isa.files import load_program

pytestmark = pytest.mark.slow


@pytest.fixture
def command(repository, tmp_path):
    return lambda *settings: [sys.executable, repository / "train.py", f"hydra.run.dir={tmp_path / 'run'}", *settings]


@pytest.fixture
def train(command, tmp_path):
    def finished(*settings):
        process = subprocess.run(command(*settings), capture_output=True, text=True, cwd=tmp_path, check=False)
        assert "Traceback" not in process.stderr
        return process

    return finished


@pytest.fixture
def noise(tmp_path):
    rng = random.Random(0)
    (tmp_path / "noise.csv").write_text("x,y\n" + "".join(f"{x},{rng.randrange(10**6)}\n" for x in range(200)))
    return "task=examples", "task.path=noise.csv"


def result_in(tmp_path):
    return json.loads((tmp_path / "run" / "result.json").read_text())


def test_the_main_job(train, tmp_path):
    process = train("+experiment=bubble_sort")
    result = result_in(tmp_path)
    assert (process.returncode, result["solved"], result["exceptions"]) == (0, True, [])
    assert result["held_out"] == {"cases": 1000, "passed": 1000}
    assert [stage["task"] for stage in result["stages"]] == ["swap", "order", "bubble_pass", "bubble_sort"]
    for stage in result["stages"]:
        assert stage["phases"][0]["steps"] > 0  # gradients come first
        assert stage["phases"][-1]["phase"] == "extraction"
    program = load_program(tmp_path / "run" / "program.asm")
    assert len(program.code) == result["instructions"]
    assert run(program, [3, -1, 2, 3]).arrays == [[-1, 2, 3, 3]]
    assert "def bubble_sort(values):" in process.stdout
    assert "1,000 of 1,000" in process.stdout
    tags = " ".join(str(tags) for tags in EventAccumulator(str(tmp_path / "run")).Reload().Tags().values())
    for shown in (
        "loss",
        "accuracy",
        "temperature",
        "entropy",
        "candidates_per_second",
        "stage",
        "program",
        "selectors",
    ):
        assert shown in tags


def test_gradients_alone_find_add(train, tmp_path):
    assert train("+experiment=add", "learn=gradient_only").returncode == 0
    assert result_in(tmp_path)["found_by"] == "gradient"


def test_search_alone_starts_without_torch(command):
    python, *arguments = command("+experiment=add", "learn=search_only")
    process = subprocess.run([python, "-X", "importtime", *arguments], capture_output=True, text=True, check=True)
    imported = [line.rpartition("|")[2].strip() for line in process.stderr.splitlines()]
    assert "torch" not in imported[: imported.index("tensor_computer.learn.stage")]


def test_data_with_no_rule_is_unsolved_and_keeps_its_best_program(train, noise, tmp_path):
    process = train(*noise, "budget.seconds=4", "learn=search_only")
    assert (process.returncode, result_in(tmp_path)["solved"]) == (1, False)
    assert "noise.csv, line" in process.stdout
    assert load_program(tmp_path / "run" / "program.asm").code


def test_ctrl_c_keeps_the_best_so_far(command, noise, tmp_path):
    with subprocess.Popen(command(*noise, "learn=search_only", "budget.seconds=null"), cwd=tmp_path) as process:
        while process.poll() is None and not any(tmp_path.glob("run/events*")):
            time.sleep(0.1)
        process.send_signal(signal.SIGINT)
    assert (process.returncode, result_in(tmp_path)["solved"]) == (1, False)
    assert (tmp_path / "run" / "program.asm").exists()


@pytest.mark.parametrize(
    ("setting", "named"),
    [
        ("task.name=ad", "add"),
        ("curriculum=[swop]", "swap"),
        ("learn.limits.operations=[ADDD]", "ADD"),
        ("learn.optimize=size", "steps"),
    ],
)
def test_a_mistake_gets_one_line(train, setting, named):
    process = train("+experiment=add", "learn=search_only", setting)
    assert process.returncode != 0
    assert len(process.stderr.splitlines()) == 1
    assert named in process.stderr
