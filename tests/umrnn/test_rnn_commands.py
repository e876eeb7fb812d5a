import csv
import json
import math
import time

import pytest
from numba.core import event
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from umrnn import analysis_job, training
from umrnn.files import models, text

SMALL = ("model.hidden=8", "recipe.epochs=3")
PLOTS = {"active_by_threshold", "active_by_position", "active_by_offset", "gradient_by_offset", "saturation"}


def summary_of(folder):
    return json.loads((folder / "summary.json").read_text())


@pytest.fixture
def checkpoint(random_rnn, tmp_path):
    models.save(random_rnn(), tmp_path / "random.pt")
    return f"model.checkpoint={tmp_path / 'random.pt'}"


@pytest.fixture
def no_plots(monkeypatch):
    """Drawing is most of a small analysis's time."""
    monkeypatch.setattr(analysis_job, "_report_sparsity", lambda study: None)


def test_the_published_analysis(command, shared_data):
    sources = f"model.checkpoint={shared_data / 'sat_model.bin'}", f"data.path={shared_data / 'enwik_head.bin'}"
    status, printed, folder = command("analyze", "model=sat", "data=enwik9", *sources)
    summary = summary_of(folder)
    assert status == 0
    assert "tanh is assumed" in printed
    assert "3,048 significant" in printed
    assert (summary["bpc"], summary["um_bpc"]) == pytest.approx((0.0792, 0.0792), abs=1e-5)
    assert summary["active"]["notes"][2]["mean"] == pytest.approx(1166, rel=0.005)
    assert summary["sn_bpc"] == pytest.approx(0.0792, abs=1e-3)
    assert 0 < summary["seconds"]["attribution"] < summary["seconds"]["total"]
    rows = list(csv.DictReader((folder / "sparsity.csv").read_text().splitlines()))
    assert (len(rows), list(rows[0])) == (5 * 1023, ["t", "tau", "n_x", "n_h", "n_y", "n"])
    assert sum(int(row["n"]) for row in rows if row["tau"] == "0.01") / 1023 == pytest.approx(1090, rel=0.005)
    assert {path.stem for path in (folder / "plots").glob("*.png")} == PLOTS
    assert set(EventAccumulator(str(folder)).Reload().Tags()["images"]) == {f"plots/{name}" for name in PLOTS}


def test_a_trained_model_is_analysed_and_its_sn_files_run(command, no_plots):
    status, printed, trained = command("train", "+experiment=sat", *SMALL, "model.form=um")
    assert status == 0
    assert "the built-in sample, 1,024 bytes" in printed
    bpc = json.loads((trained / "result.json").read_text())["bpc"]
    first = command("analyze", f"model.checkpoint={trained}", "sn.decimals=1")[2]
    second = command("analyze", f"model.checkpoint={first / 'patterns.sn'}")[2]
    assert summary_of(first)["bpc"] == pytest.approx(bpc)
    assert summary_of(second)["bpc"] == pytest.approx(summary_of(first)["sn_bpc"], abs=1e-4)


def test_unrounded_sn_files_score_as_the_rnn_does(command, checkpoint, no_plots):
    _, printed, folder = command("analyze", checkpoint, "sn.decimals=null")
    assert "every pattern written exactly" in printed
    assert summary_of(folder)["sn_bpc"] == pytest.approx(summary_of(folder)["bpc"], abs=1e-5)
    assert "recurrence is left out" in command("analyze", checkpoint, "sn.recurrent=false")[1]


def test_a_kept_model_serves_only_the_same_text_and_settings(command, no_plots):
    assert "trained just now" in command("analyze", "model=sat", *SMALL)[1]
    assert "trained earlier" in command("analyze", "model=sat", *SMALL)[1]
    for change in ("data.offset=1", "seed=1", "optimizer.lr=0.01", "recipe.truncation=9", "lr_schedule.final=0.5"):
        assert "trained just now" in command("analyze", *SMALL, change)[1]


def test_a_model_that_the_budget_cut_short_is_not_kept_for_later(command, no_plots, own_cache):
    status, printed, folder = command("analyze", *SMALL, "budget.seconds=0")
    assert (status, "cut short by budget.seconds=0" in printed) == (0, True)
    assert "cut short" in summary_of(folder)["notes"][-1]
    assert (folder / models.MODEL_FILE).exists()
    assert "cut short" not in command("analyze", f"resume={folder}", "budget.seconds=60")[1]
    assert not list((own_cache / "models").iterdir())


def test_a_model_that_diverged_is_flagged_and_not_kept_for_later(command, no_plots, own_cache, monkeypatch):
    backward = training.TextTrainee.backward
    monkeypatch.setattr(training.TextTrainee, "backward", lambda t, n: backward(t, n) * (math.nan if n > 30 else 1))
    assert "training diverged" in command("analyze", *SMALL, "recipe.score_every=1")[1]
    assert not list((own_cache / "models").iterdir())


def test_compiling_is_not_charged_to_the_budget(command, no_plots, monkeypatch):
    fit, clock = training.fit, time.monotonic

    def after_an_hour_of_compiling(*arguments):
        with event.trigger_event("numba:compile"):
            monkeypatch.setattr(time, "monotonic", lambda: clock() + 3600)
        return fit(*arguments)

    monkeypatch.setattr(training, "fit", after_an_hour_of_compiling)
    assert "trained just now for 63 updates" in command("analyze", *SMALL)[1]


def test_training_leaves_out_what_an_analysis_holds_out(command, no_plots, tmp_path, monkeypatch):
    monkeypatch.setattr("umrnn.spaces.analysis.EventSpaces.__call__", lambda *_: None)
    settings = *SMALL, "analysis=event_spaces", "analysis.event_spaces.held_out=0.25"
    _, printed, folder = command("analyze", *settings)
    alone = command("train", "+experiment=sat", *SMALL, "job.held_out=0.25")[2]
    assert "left out the last 256 symbols" in printed
    assert models.load(folder).model.wh.equal(models.load(alone).model.wh)


def test_a_score_worse_than_uniform_comes_first_and_two_bytes_give_one_prediction(command, checkpoint):
    status, printed, folder = command("analyze", checkpoint, "data.length=2", "data.offset=1")
    assert status == 0
    assert printed.startswith("Warning:")
    assert len((folder / "sparsity.csv").read_text().splitlines()) == 1 + 5


def test_one_threshold_needs_no_brackets(command, checkpoint):
    folder = command("analyze", checkpoint, "protocol_a.thresholds=0.1", "data.length=9")[2]
    assert [row["tau"] for row in summary_of(folder)["active"]["exact"]] == [0.1]


def test_one_position_is_explained(command, checkpoint, no_plots):
    _, printed, folder = command("analyze", checkpoint, "explain.position=9", "explain.ablate=[h3,e:h1,h2:0x0A]")
    explanation = summary_of(folder)["explanation"]
    assert [entry["name"] for entry in explanation["ablations"][-3:]] == ["h3", "'e':h1", "h2:0x0A"]
    assert explanation["target"] == f"'{chr(text.sample().data[10])}'"
    assert explanation["chains"][0]["path"] in printed


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("data.length=1", "two bytes are needed"),
        ("data.offset=1023", "only one byte"),
        ("data.path=/dev/null", "no bytes"),
        ("data.path=absent.txt", "cannot be read"),
        ("model.checkpoint=absent.pt", "cannot be read"),
        ("model.layout=newer", "no such choice"),
        ("model.hidden=0", "between 1 and"),
        ("protocol_a.thresholds=[0]", "above zero"),
        ("protocol_a.depth=-1", "whole number from 0"),
        ("explain.position=1023", "positions 0 to 1,022"),
        ("explain.ablate=h1", "explain.position"),
        ("sn.decimals=-1", "from 0 to"),
        ("recipe.batch=2000", "only 1,023 symbols"),
    ],
)
def test_a_mistake_gets_one_line(command, setting, message):
    status, printed, _ = command("analyze", setting)
    assert status == 2
    assert message in printed.splitlines()[-1]


def test_a_text_too_long_to_trace_is_refused_before_training(command, tmp_path):
    (tmp_path / "long").write_bytes(bytes(4_000_001))
    status, printed, _ = command("analyze", "data=file", f"data.path={tmp_path / 'long'}")
    assert (status, len(printed.splitlines())) == (2, 1)
    assert "data.length" in printed


@pytest.mark.slow
def test_the_default_analysis_has_active_patterns_to_count(command):
    status, _, folder = command("analyze", "model=sat")
    summary = json.loads((folder / "summary.json").read_text())
    assert (status, summary["sn_bpc"]) == (0, pytest.approx(summary["bpc"], abs=0.01))
    assert 0.05 < summary["bpc"] <= 0.1
    assert summary["active"]["exact"][1]["median"] > 100
