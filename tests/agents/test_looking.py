import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image

from tensor_computer.agents.control.episodes import play
from tensor_computer.agents.control.policy import load_policy
from tensor_computer.agents.looking.clips import Footage
from tensor_computer.agents.looking.encoder import Encoder, Head
from tensor_computer.agents.looking.gate import Gate, Scenes
from tensor_computer.agents.looking.job import learn_when_to_look
from tensor_computer.agents.looking.program import watch
from tensor_computer.agents.looking.schedules import Threshold, evenly, watched
from tensor_computer.isa.files import load_program
from tensor_computer.learn.racing.search import Racing
from tests.agents import tiny_vit
from tests.networks import shapes
from train_harness.errors import UserError
from train_harness.run import Run


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return Encoder(tiny_vit.write(tmp_path_factory.mktemp("vit")))


@pytest.fixture(scope="module")
def footage(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shapes")
    shapes.write(folder)
    return Footage(folder, training=24, test=8, views=3, frames=60)


@pytest.fixture(scope="module")
def learned(tmp_path_factory, footage, encoder):
    folder = tmp_path_factory.mktemp("run")
    racing = Racing(statements=16, proposals=4, entrants=2, rungs=(1, 3), rounds=2)
    steady = replace(footage, views=1)
    assert learn_when_to_look(Run(folder, device="cpu", quiet=True), steady, encoder, racing, streams=3)
    return folder


@pytest.fixture(scope="module")
def scenes(footage):
    clips, _ = footage.clips()
    return Scenes.of(footage, clips, clips.labels.repeat(footage.views), clips.labels)


def test_on_steady_images_it_learns_to_invoke_the_encoder_only_at_cuts(learned):
    result = json.loads((learned / "result.json").read_text())
    assert result["accuracy"] == result["accuracy_always"]
    assert 8 < result["call_reduction"] == result["frames"] / result["calls"]
    assert result["threshold_same_calls"]["calls"] >= result["calls"]
    assert 0 < result["encoder_passes"] <= result["calls"]
    assert Image.open(learned / "looks.png").width > 100


def test_the_saved_program_looks_and_answers_as_training_took_it_to(learned, footage, encoder, scenes):
    program, (clips, _), stream = load_program(learned / "program.asm"), footage.clips(), scenes.stream(1)
    answers, looks = watch(program, encoder, clips.flat[stream])
    policy, actions = load_policy(learned), []
    play(Gate(scenes, 0.1), lambda seen: actions.append(policy(seen)) or actions[-1], 1)
    assert looks.tolist() == actions
    features = np.array([encoder(torch.from_numpy(frame)) for frame in clips.flat[stream[looks]]])
    assert answers[looks].tolist() == Head(program.tensors["head"], program.tensors["bias"]).classes(features).tolist()
    assert (answers[1:] == answers[:-1])[~looks[1:]].all()


def test_the_encoder_with_its_own_head_is_the_model(encoder):
    pixels = np.random.default_rng(0).integers(256, size=(20, 20, 3), dtype=np.uint8)
    logits = encoder.model(**encoder.prepare(Image.fromarray(pixels), return_tensors="pt")).logits[0]
    head, features = Head.of(encoder), encoder(torch.from_numpy(pixels).permute(2, 0, 1).float()).numpy()
    assert (features @ head.weights + head.bias) / 2**16 == pytest.approx(logits.numpy(), abs=1e-4)


@pytest.mark.parametrize(("difference", "place"), [("change", 2), ("coarse_departure", 5)])
def test_a_threshold_earns_the_same_when_played_step_by_step(scenes, difference, place):
    level, streams = int(np.median(scenes.differences[0, 1:3, place % 2])), scenes.stream(3)[None]
    earned = watched(scenes, streams, Threshold(difference, level).looks(scenes, streams)).reward(0.1)
    total, steps = play(Gate(scenes, 0.1), lambda seen: int(seen[6] == 0 or seen[place] > level), 3)
    assert earned == pytest.approx(1 + total / steps)


@pytest.mark.parametrize("difference", ["change", "coarse_departure"])
def test_a_threshold_is_given_as_many_calls_as_the_program(scenes, difference):
    streams = np.array([*map(scenes.stream, range(8))])
    threshold = Threshold.spending(difference, scenes, streams, 0.2)
    higher = threshold._replace(level=threshold.level + 1)
    assert higher.looks(scenes, streams).mean() < 0.2 <= threshold.looks(scenes, streams).mean()


def test_even_looks_are_at_least_as_many():
    looks = evenly(np.zeros((4, 100)), 37)
    assert looks.sum() == 40
    assert {*np.diff(np.flatnonzero(looks[0]))} == {10}


def test_a_folder_of_pictures_is_split_with_no_picture_on_both_sides(tmp_path):
    for number in range(12):
        Image.new("RGB", (30, 20), (number % 6 * 40, 0, 0)).save(tmp_path / f"{number}.PNG")
    (tmp_path / "._0.png").write_bytes(b"what macOS leaves on other disks")
    training, test = Footage(tmp_path).clips()
    assert sorted([*training.stills[:, 0, 0, 0], *test.stills[:, 0, 0, 0]]) == [0, 40, 80, 120, 160, 200]
    assert (len(test.stills), test.labels) == (2, None)


def test_a_missing_folder_or_model_is_named(tmp_path):
    with pytest.raises(UserError, match="is not a folder of MNIST's files or of 4 or more pictures"):
        Footage(tmp_path / "none").clips()
    with pytest.raises(UserError, match="could not be loaded"):
        Encoder(str(tmp_path))
