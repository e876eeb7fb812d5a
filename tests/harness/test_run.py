import io
import json
import math
import os
import pickle
import random
import subprocess
import sys
import zipfile

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.plugin_util import markdown_to_safe_html
from tensorboard.plugins.custom_scalar.layout_pb2 import Layout

from train_harness import checkpoints, progress
from train_harness.errors import UserError
from train_harness.run import Run


def draws():
    return random.random(), np.random.standard_normal(), torch.rand(()).item()  # noqa: NPY002


def test_each_part_comes_back_as_saved_with_its_random_state(tmp_path):
    run = Run(tmp_path, seed=5)
    chains = np.array([2**64 - 1, 7], dtype=np.uint64)
    run.save("search", {"chains": chains, "best": (np.int32(3), None, "é", [b"\xff"]), 4: torch.ones(2)})
    following = draws()
    chains[:] = 0
    run.save("other", 1)
    Run(tmp_path, resume=tmp_path).save("third", 2)

    resumed = Run(resume=tmp_path)
    state = resumed.restore("search")
    assert draws() == following
    assert (state["chains"].dtype, state["chains"].tolist()) == (np.uint64, [2**64 - 1, 7])
    assert (state["best"], state[4].tolist()) == ((3, None, "é", [b"\xff"]), [1, 1])
    assert [resumed.restore(name) for name in ("other", "third", "search", "unknown")] == [1, 2, None, None]


def test_what_could_not_be_loaded_is_refused_when_saved(tmp_path):
    with pytest.raises(TypeError, match="not a set"):
        Run(tmp_path).save("part", [{1}])


@pytest.mark.parametrize("version", [1, 2])
def test_a_checkpoint_of_each_version_opens(repository, version):
    parts = checkpoints.load(repository / f"tests/harness/checkpoint_v{version}.pt")
    assert {name: part.tolist() for name, part in parts.items()} == {"array": [1, 2], "tensor": [0.5]}


def test_a_newer_checkpoint_is_refused_by_name(tmp_path):
    torch.save({"format": checkpoints.FORMAT, "version": 99}, tmp_path / "new.pt")
    with pytest.raises(UserError, match="version 99 is newer"):
        checkpoints.load(tmp_path / "new.pt")


def test_loading_runs_no_code(tmp_path):
    class Folder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    (tmp_path / "code.pt").write_bytes(pickle.dumps(Folder(), protocol=2))
    with pytest.raises(UserError, match="not a checkpoint"):
        checkpoints.load(tmp_path / "code.pt")
    assert not (tmp_path / "made").exists()


@given(length=st.integers(0, 1000))
def test_a_checkpoint_cut_short_is_refused(repository, tmp_path_factory, length):
    path = tmp_path_factory.getbasetemp() / "cut.pt"
    path.write_bytes((repository / "tests/harness/checkpoint_v1.pt").read_bytes()[:length])
    with pytest.raises(UserError, match="damaged"):
        checkpoints.load(path)


def test_results_are_strict_json(tmp_path):
    Run(tmp_path).write_json("result.json", {"loss": np.float32("nan"), "counts": (np.arange(2), torch.ones(1))})
    assert json.loads((tmp_path / "result.json").read_text()) == {"loss": None, "counts": [[0, 1], [1.0]]}


def test_tensorboard_reads_the_events(tmp_path):
    board = Run(tmp_path).board
    board.scalars({"train/loss": 0.5}, 3)
    board.scalars({"train/loss": 0.25}, 4)
    board.heat_map("selectors", [[0, 1]], 4)
    board.text("program", "<b>x</b>\r*y*\n```\n![z](z.png)", 4)
    events = EventAccumulator(str(tmp_path)).Reload()

    assert [(point.step, point.value) for point in events.Scalars("train/loss")] == [(3, 0.5), (4, 0.25)]
    (image,) = events.Images("selectors")
    pixels = np.asarray(Image.open(io.BytesIO(image.encoded_image_string)))
    assert pixels.shape == (image.height, image.width, 3)
    assert pixels[0, 0].sum() < pixels[0, -1].sum()
    (text,) = events.Tensors("program")[0].tensor_proto.string_val
    assert markdown_to_safe_html(text) == "<pre><code>&lt;b&gt;x&lt;/b&gt;\n*y*\n```\n![z](z.png)\n</code></pre>"


def test_a_quiet_run_with_no_folder_leaves_no_trace(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    with Run(quiet=True) as run:
        run.save("part", 1)
        run.write_json("result.json", {})
        run.board.scalars({"loss": 1}, 0)
        run.progress.say("hello")
    assert (list(tmp_path.iterdir()), capsys.readouterr().out) == ([], "")


def test_progress_is_plain_lines_away_from_a_terminal(monkeypatch, capsys):
    monkeypatch.setattr(progress, "PLAIN_LINE_SECONDS", 0)
    with Run() as run:
        run.progress.show("swap", 5, 10, {"train/loss": 0.123456, "candidates": 1234567})
    assert capsys.readouterr().err == "swap 5/10  loss 0.1235  candidates 1,234,567\n"


def test_a_terminal_shows_brackets_as_they_are(monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stdout", terminal)
    with Run() as run:
        run.progress.show("a[/i]", figures={"best": "[bold]"})
        run.progress.say("b[red] = 1")
    assert all(text in terminal.getvalue() for text in ("a[/i]", "best [bold]", "b[red] = 1"))


def test_a_flipped_bit_in_a_weight_is_noticed(tmp_path):
    path = tmp_path / "checkpoint.pt"
    checkpoints.save(path, {"weights": torch.full([64], 7, dtype=torch.uint8), "empty": b""})
    assert checkpoints.load(path)["empty"] == b""
    path.write_bytes(path.read_bytes().replace(bytes([7] * 64), bytes([7] * 63 + [6])))
    with pytest.raises(UserError, match="damaged"):
        checkpoints.load(path)


def test_a_time_limit_within_a_run_ends_with_its_block():
    run = Run(seconds=1000, quiet=True)
    with run.within(0):
        assert run.stopping
        run.extend(5000)
    assert 5900 < run.remaining <= 6000
    with run.within(math.inf):
        assert run.remaining <= 6000
    endless = Run(quiet=True)
    with endless.within(math.inf), endless.within(0):
        assert endless.stopping
    assert endless.remaining == math.inf


def test_every_result_has_a_version(tmp_path):
    Run(tmp_path).write_result({"solved": None}, "first/")
    assert json.loads((tmp_path / "first" / "result.json").read_text()) == {"version": 1, "solved": None}


def test_a_run_lays_out_the_curves_that_it_has(tmp_path):
    board = Run(tmp_path).board
    board.scalars({"train/loss": 1, "train/learning_rate": 1}, 0)
    board.scalars({"train/bpc": 1}, 0)
    *_, last = EventAccumulator(str(tmp_path)).Reload().Tensors("custom_scalars__config__")
    (category,) = Layout.FromString(last.tensor_proto.string_val[0]).category
    assert [chart.title for chart in category.chart] == ["Loss", "Bits per character"]


WITHOUT_TORCH = """
import sys
import numpy as np
from train_harness.run import Run

Run(sys.argv[1]).save("part", [np.arange(3), b"", 2**70])
array, *others = Run(resume=sys.argv[1]).restore("part")
assert (array.tolist(), others, "torch" in sys.modules) == ([0, 1, 2], [b"", 2**70], False)
"""


def test_a_run_without_torch_resumes_without_it(tmp_path, repository):
    subprocess.run([sys.executable, "-c", WITHOUT_TORCH, tmp_path], cwd=repository, check=True)


def test_a_checkpoint_without_tensors_runs_no_code(tmp_path):
    with zipfile.ZipFile(tmp_path / "checkpoint.pt", "w") as archive:
        archive.writestr("archive/data.pkl", f"cbuiltins\nopen\n(V{tmp_path / 'ran'}\nVw\ntR.")
        archive.writestr("archive/version", "3\n")
    with pytest.raises(UserError, match="not a checkpoint"):
        checkpoints.load(tmp_path / "checkpoint.pt")
    assert not (tmp_path / "ran").exists()
