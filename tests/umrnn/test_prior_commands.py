import csv
import json

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from umrnn import analysis_job
from umrnn.files import models
from umrnn.spaces import discovery, files, neurons

QUICK = ("protocol_a.depth=4", "model.hidden=8", "recipe.epochs=2")
B = ("analysis.protocol_b.horizon=6", "analysis.protocol_b.precise_positions=3", "analysis.protocol_b.precise_span=20")


@pytest.fixture(autouse=True)
def quickly(monkeypatch):
    monkeypatch.setattr(analysis_job, "_report_sparsity", lambda study: None)
    monkeypatch.setattr(neurons, "FIT_STEPS", 10)


def text_file(folder, contents):
    (folder / "text").write_bytes(bytes(contents))
    return "data=file", f"data.path={folder / 'text'}"


def summary_of(folder):
    return json.loads((folder / "summary.json").read_text())


def test_a_character_rnn_is_trained_and_analysed(command, planted, tmp_path):
    text = planted("classes", 30_000)
    data = text_file(tmp_path, text)
    status, _, trained = command("train", "+experiment=char_rnn", data[1], "model.hidden=8", "recipe.epochs=50")
    result = json.loads((trained / "result.json").read_text())
    assert status == 0
    assert result["held_out_bpc"] == pytest.approx(models.load(result["checkpoint"]).model.bpc(text[27_000:]))
    assert result["held_out_bpc"] < 2.5  # the source's entropy is 2.42, and noise has 3.58

    settings = f"model.checkpoint={trained}", "analysis=all", "analysis.event_spaces.updates=10"
    status, printed, folder = command("analyze", *data, *settings, *B, "analysis.protocol_b.span=3000", QUICK[0])
    summary = summary_of(folder)
    assert status == 0
    found = summary["protocol_b"]
    assert found["superset"]["prescribed"] >= 48
    assert found["superset"]["prescribed_when_shuffled"] == 0
    assert found["learning_order"]["own_history"]
    assert found["learning_order"]["checkpoints"][-1] == result["steps"]
    assert int(found["pattern_space"]["all"]["Ph"]) == 64
    assert found["compression"]["rnn"]["bpc"] == pytest.approx(2.45, abs=0.15)
    assert next(csv.reader((folder / "float32.csv").open()))[:3] == ["tau", "t", "change"]

    assert summary["discovery"]["bpc"] == pytest.approx(result["held_out_bpc"])
    groups = summary["discovery"]["symbols"]["input"]["groups"]
    assert sorted("".join(group["members"]).replace("'", "") for group in groups) == ["abcd", "efgh", "ijkl"]
    assert [point["hidden_events"] for point in summary["event_spaces"]] == [12, 8, 4]
    half = summary["event_spaces"][1]
    assert half.keys() >= {"bpc", "random_bpc", "pruned_bpc"}
    assert files.load(folder / "event_spaces/8/reduced.pt").bpc(text[27_000:]) == pytest.approx(half["bpc"])
    assert '"s1.8 ' in (folder / "event_spaces/8/events.sn").read_text()

    tags, page = EventAccumulator(str(folder)).Reload().Tags(), (folder / "sn-view.html").read_text()
    assert {"plots/a_against_b", "plots/learning_order", "plots/event_spaces"} <= set(tags["images"])
    assert "event_spaces/bpc" in tags["scalars"]
    assert any(tag.startswith("protocol_b") for tag in tags["tensors"])
    for title in ("A against B", "Learning order", "Exact against float32", "Event spaces"):
        assert title in page
        assert title in tags["tensors"]
    assert "3,000 held out" in printed


def test_held_out_text_chooses_nothing(command, planted, random_rnn, tmp_path):
    models.save(random_rnn(4).float(), tmp_path / "model.pt")
    settings = "analysis=event_spaces", "analysis.event_spaces={updates:3,held_out:0.5,shares:[0.5],size:2}", QUICK[0]
    found = []
    for seed in (1, 2):
        data = text_file(tmp_path, np.concatenate([planted("classes", 300), planted("noise", 300, seed) + seed]))
        folder = command("analyze", *data, f"model.checkpoint={tmp_path}", *settings)[2]
        found.append(((folder / "event_spaces/4/patterns.sn").read_text(), summary_of(folder)["event_spaces"]))
    assert found[0][0] == found[1][0]
    assert found[0][1] != found[1][1]


def test_a_resumed_discovery_does_not_retrain(command, monkeypatch):
    settings = "analysis=event_spaces", "analysis.event_spaces={updates:3,shares:[0.5],size:4}"
    folder = command("analyze", *QUICK, *settings)[2]
    monkeypatch.setattr(discovery, "retrain", None)
    status, _, resumed = command("analyze", f"resume={folder}")
    assert status == 0
    assert summary_of(resumed)["event_spaces"] == summary_of(folder)["event_spaces"]


@pytest.mark.parametrize("contents", [b"ab", b"\0" * 40])
def test_the_shortest_and_dullest_texts_are_analysed(command, random_rnn, tmp_path, contents):
    models.save(random_rnn(2).float(), tmp_path / "model.pt")
    settings = "analysis=all", "analysis.event_spaces.updates=2", f"model.checkpoint={tmp_path}", "recipe.epochs=2"
    status, _, folder = command("analyze", *text_file(tmp_path, contents), *settings, *B)
    assert status == 0
    assert summary_of(folder)["protocol_b"]["superset"]["prescribed"] == 0
    assert not summary_of(folder)["protocol_b"]["learning_order"]["own_history"]


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("protocol_b.skip_order=5", "Lower skip_order or horizon"),
        ("protocol_b.support=0", "support=0: must be a whole number"),
        ("protocol_b.base=1", "base=1"),
        ("protocol_b.coding_order=99", "from 0 to 16"),
        ("event_spaces.size=1", "size=1: must be a whole number"),
        ("event_spaces.shares=[50]", "must list shares"),
        ("event_spaces.shares=0.5", "shares=0.5"),
        ("event_spaces.held_out=0.9999", "leaves each part two symbols"),
    ],
)
def test_bad_settings_are_refused_before_any_training(command, setting, message):
    status, printed, _ = command("analyze", "analysis=all", f"analysis.{setting}")
    assert status == 2
    assert message in printed
    assert len(printed.strip().splitlines()) == 1
