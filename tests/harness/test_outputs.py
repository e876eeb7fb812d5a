import os
import random
from pathlib import Path

import numpy as np
import pytest
import torch

from cc.__main__ import main as cc
from tensor_computer.__main__ import main as vm
from train_harness.errors import UserError
from train_harness.outputs import write_output, write_outputs
from train_harness.run import Run


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", ["mine.c", "mine.s", "mine.inc", "mine"])
@pytest.mark.parametrize(
    "line",
    [
        "asm a.asm -o",
        "disasm a.asm -o",
        "export a.asm --to c -o",
        "run a.asm --screen",
        "run a.asm --examples a.csv --output",
        "cc a.c -o",
        "cc a.c -S -o",
    ],
)
def test_every_command_keeps_what_a_person_wrote(line, name):
    Path("a.asm").write_text("HALT")
    Path("a.csv").write_text("x,y\n1,\n")
    Path("a.c").write_text(f'#include "{name}"\nint main(void) {{ return 0; }}')
    Path(name).write_text("int mine;")
    command, words = (cc, line.split()[1:]) if line.startswith("cc") else (vm, line.split())
    assert command([*words, name]) == 2
    assert Path(name).read_text() == "int mine;"
    if name == "mine":
        assert [command([*words, "new"]), command([*words, "new"]), command([*words, name, "--force"])] == [0, 0, 0]


def test_an_output_is_replaced_until_someone_edits_it():
    write_output("out", "first")
    write_output("out", "second")
    Path("out").write_text("second, improved")
    with pytest.raises(UserError, match="was changed"):
        write_outputs({Path("other"): "third", Path("out"): "third"})
    assert os.listdir() == ["out"]
    write_output("out", "second, improved")


def test_force_replaces_no_input_and_no_read_only_file():
    Path("in").write_text("mine")
    os.link("in", "link")
    with pytest.raises(UserError, match="also an input"):
        write_output("link", "new", ["in"], force=True)
    Path("in").chmod(0o444)
    with pytest.raises(UserError, match="read-only"):
        write_output("in", "new", force=True)
    assert Path("in").read_text() == "mine"


@pytest.mark.parametrize("name", ["checkpoint.pt", "result.json", "program.txt"])
def test_a_run_refuses_a_folder_that_holds_its_results(name):
    Path(name).write_text("mine")
    with pytest.raises(UserError, match="Choose"):
        Run(".")
    assert os.listdir() == [name]


def test_a_run_writes_around_the_files_that_were_there_even_when_resumed(capsys):
    Path("curve.png").write_text("mine")
    Run(".").write("curve.png", "first")
    Run(".", resume=".").write("curve.png", "second")
    assert [Path(name).read_text() for name in ("curve.png", "curve-1.png")] == ["mine", "second"]
    assert "curve-1.png instead" in capsys.readouterr().err


def test_version_1_of_the_list_of_kept_names_opens():
    Path(".kept.json").write_text('{"version": 1, "names": ["model.pt", "model-1.pt"]}')
    assert Run(".", resume=".").path("model.pt") == Path("model-2.pt")


def test_two_runs_never_share_a_folder():
    with Run("shared"), pytest.raises(UserError, match="another run is using"), Run("shared"):
        pass


def test_a_run_leaves_its_callers_generators_and_gradient_mode():
    def draws(between):
        random.seed(1), np.random.seed(1), torch.manual_seed(1)  # noqa: NPY002
        between()
        return random.random(), np.random.rand(), torch.rand(1).item()  # noqa: NPY002

    def run():
        with torch.inference_mode():
            with Run(seed=5):
                (torch.rand(1, requires_grad=True) * random.random()).backward()
            assert not torch.is_grad_enabled()

    assert draws(run) == draws(lambda: None)
