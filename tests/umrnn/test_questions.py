import copy
import json
import math

import numpy as np
import pytest
import torch

from train_harness.errors import UserError
from umrnn import analysis_job
from umrnn.api import (
    Recipe,
    Run,
    SatRNN,
    Sequences,
    Vocabulary,
    compare,
    find_direction,
    find_neurons,
    fit,
    load,
    patch,
    sample,
    save,
    steer,
    top_contexts,
)
from umrnn.files import text
from umrnn.questions.probes import labels

TEXT = "aé(aa)é(éaé)aaa(a)éé(aaéa)a" * 3


@pytest.fixture
def latch():
    """h2 is set by ( and cleared by ). The model writes é inside brackets, and a outside."""
    wx, wy = torch.tensor([[0.3, -0.3, 0, 0], [0, 0, 9, -9]]), torch.tensor([[0, -4], [0, 4], [0, 0], [0, 0.0]])
    return SatRNN.of(
        wx, torch.tensor([[0.5, 0], [0, 4]]), torch.tensor([0, -0.5]), wy, torch.zeros(4), Vocabulary.of("aé()")
    )


@pytest.fixture(autouse=True)
def no_plots(monkeypatch):
    monkeypatch.setattr(analysis_job, "_report_sparsity", lambda study: None)


def test_an_expression_marks_its_match_or_its_group(latch):
    in_bytes = SatRNN(1)
    assert labels(latch, latch.read("aé(é)a"), r"\((.)").tolist() == [0, 0, 0, 1, 0]
    assert labels(in_bytes, in_bytes.read("aé(é)a"), r"\(.").tolist() == [0, 0, 0, 1, 1, 1, 0]
    assert labels(latch, Sequences.of([[2, 0, 0], [0, 2, 0]], [0, 0]), r"^.|\)").tolist() == [1, 0, 0, 1, 0, 0]


def test_the_neuron_and_the_direction_that_track_a_label(latch):
    inside = [TEXT.rfind("(", 0, t + 1) > TEXT.rfind(")", 0, t + 1) for t in range(len(TEXT))]
    table = find_neurons(latch, TEXT, r"\([^)]*")
    assert table.rows == find_neurons(latch, TEXT, inside).rows
    assert table.column("neuron") == ["h2", "h1"]
    assert table.column("correlation")[1] == pytest.approx(
        np.corrcoef(latch.activations(TEXT)[:, 0], inside[:-1])[0, 1]
    )
    direction = find_direction(latch, TEXT, inside)
    assert (direction.accuracy, direction.weights @ direction.shift) == (1, pytest.approx(1))
    assert sample(latch, "a", 5, 0, [(direction, 1)]) == "ééééé"


@pytest.mark.parametrize(
    ("label", "message"), [("(", "not a regular"), ("z", "the same at every"), ([1, 0], "2 labels")]
)
def test_a_label_that_cannot_be_tracked_is_refused(latch, label, message):
    with pytest.raises(UserError, match=message):
        find_neurons(latch, TEXT, label)


def test_the_contexts_that_excite_a_neuron(latch):
    table = top_contexts(latch, "éaaaéééaaé(", "h1", 2, width=3)
    assert (table.column("context"), table.column("position")) == (["aaa", "éaa"], [3, 8])


def test_patching_and_steering(latch):
    table = patch(latch, "aaaa", "a(aa", at=1)
    assert table.column("patched") == ["nothing", "the whole state", "h2", "h1"]
    assert table.column("first choice") == ["'a'", "'é'", "'é'", "'a'"]
    assert table.column("value")[1] == pytest.approx(-math.log(2) * latch.surprisal("a(aaé")[-1].item(), abs=1e-6)
    assert steer(latch, "a(a", {"h2": -1}).argmax(1).tolist() == [0, 0, 0]
    assert (sample(latch, "(", 3, 0), sample(latch, "(", 3, 0, {"h2": -1})) == ("ééé", "aaa")


def test_samples_follow_the_models_probabilities():
    model = SatRNN.of(
        *(torch.zeros(shape) for shape in ((1, 2), (1, 1), 1, (2, 1))),
        torch.tensor([0.8, 0.2]).log(),
        Vocabulary.of("ab"),
    )
    assert sample(model, "a", 600).count("a") == pytest.approx(480, abs=35)
    assert "b" not in sample(model, "a", 600, stop="b")


def test_what_changed_between_two_checkpoints(latch, command, tmp_path):
    later = copy.deepcopy(latch)
    later.wx.data[1, 2] = 0
    changes = compare(latch, later, TEXT)
    assert changes.patterns.rows == [["'(':h2", 9, 0]]
    assert changes.neurons.column("neuron") == ["h2"]
    assert sum(changes.targets.column("bits gained")) == pytest.approx(
        (latch.bpc(TEXT) - later.bpc(TEXT)) * 80, abs=1e-3
    )
    save(latch, tmp_path / "before.pt"), save(later, tmp_path / "after.pt")
    (tmp_path / "text").write_text(TEXT, "utf-8")
    status, printed, folder = command(
        "analyze",
        f"model.checkpoint={tmp_path / 'after.pt'}",
        f"data.path={tmp_path / 'text'}",
        "analysis=[changes,neurons]",
        f"analysis.changes.before={tmp_path / 'before.pt'}",
        "analysis.neurons.regex=a+",
    )
    summary = json.loads((folder / "summary.json").read_text())
    assert (status, summary["neurons"]["neuron"], summary["changes"]["patterns"][0]["pattern"]) == (0, "h1", "'(':h2")
    assert "Where h1 is highest" in printed


def test_a_small_sn_has_whole_strengths_and_beats_rounding(command, tmp_path):
    run, model = Run(quiet=True), SatRNN(16)
    fit(run, model, text.sample().data, Recipe(40))
    save(model, tmp_path / "m.pt")
    settings = "analysis=small_sn", "analysis.small_sn.shares=[0.05]", "analysis.small_sn.updates=200"
    _, _, folder = command("analyze", f"model.checkpoint={tmp_path / 'm.pt'}", *settings)
    found = json.loads((folder / "summary.json").read_text())["small_sn"]
    (point,) = found["curve"]
    strengths = [
        line.split()[-1] for line in (folder / point["folder"] / "patterns.sn").read_text("utf-8").splitlines()[2:]
    ]
    assert len(strengths) == point["patterns"] <= 0.05 * (2 * 256 + 16) * 16 < found["rounded"]["patterns"]
    assert all(strength[:-1].isdigit() for strength in strengths)
    small = load(folder / point["folder"] / "patterns.sn").model
    assert small.bpc(text.sample().data) == pytest.approx(point["bpc"], abs=1e-3)
    assert point["bpc"] < found["rounded"]["bpc"]
