"""Small versions of the experiments, on generated images, through the commands that users run."""

import json

import numpy as np
import pytest
from PIL import Image

from tensor_computer.__main__ import main
from tensor_computer.agents.networks.classifier import Classifier
from tensor_computer.discrete.machine import run
from tensor_computer.isa.files import load_program
from train_harness.run import Run

DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)]
HYBRID = ["+experiment=mnist_hybrid", "hybrid.template=[conv6x3,pool2,loop2,pool]", "hybrid.glance_steps=10"]


@pytest.fixture
def small(folder):
    return [f"data.path={folder}", "data.validation=100", "recipe.batch=32", "recipe.steps=120"]


@pytest.mark.parametrize("device", DEVICES)
def test_orchestration_finds_both_networks(train, small, device):
    networks = ["networks.mlp=[linear24,relu,linear12,relu]", "networks.cnn=[conv4x3,relu,max2]"]
    status, result, _ = train("+experiment=mnist_orchestrate", *networks, *small, "job.decoys=1", f"device={device}")
    assert (status, list(result["networks"])) == (0, ["mlp", "cnn"])
    for each in result["networks"].values():
        assert each["agreement"] == 1
        assert each["accuracy"] > 0.95


@pytest.mark.parametrize("device", DEVICES)
def test_a_hybrid_is_saved_whole_and_reads_a_picture(train, small, data, tmp_path, capsys, device):
    status, result, printed = train(*HYBRID, *small, f"device={device}")
    program = load_program(tmp_path / "run" / "program.bin")
    assert status == 0
    assert result["accuracy"] == (Classifier(program)(data.test.pixels) == data.test.labels).mean() > 0.95
    assert result["parameters"] - sum(tensor.size for tensor in program.tensors.values()) == ("break" in printed)
    assert program.pseudocode == result["pseudocode"]
    for label in range(data.classes):
        Image.fromarray(data.test.pixels[data.test.labels == label][0, 0]).save(tmp_path / "shape.png")
        file = tmp_path / "run" / ("program.bin", "program.asm")[label % 2]
        assert main(["run", str(file), "--image", str(tmp_path / "shape.png"), "--json"]) == 0
        assert json.loads(capsys.readouterr().out)["result"] == label


def test_a_resumed_hybrid_is_the_same_program(train, small, tmp_path, monkeypatch):
    settings = [*HYBRID, *small[:-1], "recipe.steps=30", "device=cpu"]
    train(*settings, name="whole")
    for stop in 2, 15, 33, 99:  # while the body is soft, once it has crystallized, among the glances, and never
        monkeypatch.setattr(Run, "stopping", property(lambda run, stop=stop: run.steps >= stop))
        assert train(*settings)[1]["finished"] == (stop == 99)
        settings = [f"resume={tmp_path / 'run'}"]
    assert (tmp_path / "run" / "program.bin").read_bytes() == (tmp_path / "whole" / "program.bin").read_bytes()


def test_a_plain_network_that_misses_its_goal_is_kept_and_fails(train, small, tmp_path):
    status, result, _ = train("+experiment=mnist_cnn", "job.layers=[conv2x3,norm,mean]", *small[:-1], "recipe.steps=1")
    assert (status, result["solved"], result["parameters"]) == (1, False, 1 + 2 * 9 + 2 + 2 * 4 + 4)
    assert load_program(tmp_path / "run" / "program.asm").tensors


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["+experiment=mnist_hybrid", "hybrid.template=[conv4x3,gelu]"], "gelu is not a layer"),
        (["+experiment=mnist_hybrid", "hybrid.template=[conv4x30]"], "conv4x30 cannot be used"),
        (["+experiment=mnist_cnn", "job.layers=[linear4,conv3x3]"], "conv3x3 does not fit"),
        (["+experiment=mnist_cnn", "recipe.std=0"], "std=0"),
        (["+experiment=mnist_orchestrate", "job.use=[rnn]"], "list some of mlp, cnn"),
    ],
)
def test_bad_settings_get_one_line(train, small, settings, message):
    status, _, printed = train(*settings, *small)
    assert (status, printed.count("\n")) == (2, 1)
    assert message in printed


@pytest.mark.slow
def test_the_program_of_a_grokked_transformer_is_addition(train, tmp_path):
    settings = ["addition.modulus=23", "addition.share=0.8", "optimizer.weight_decay=2", "job.width=32", "device=cpu"]
    status, result, _ = train("+experiment=grokking", *settings, "job.search_seconds.before=0")
    assert status == 0
    assert result["before"]["transformer"]["accuracy"] < result["after"]["transformer"]["accuracy"] == 1
    program = load_program(tmp_path / "run" / "program.asm")
    assert [run(program, a, b).result for a, b in np.ndindex(23, 23)] == [(a + b) % 23 for a, b in np.ndindex(23, 23)]
