import json
import math
import re
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch

from train_harness.errors import UserError
from train_harness.run import Run
from umrnn.explanation import Explanation
from umrnn.files import models, sn
from umrnn.files.sn_reader import statements
from umrnn.model import SatRNN
from umrnn.soap import Soap
from umrnn.spaces import classes, discovery, files, names, neurons, recurrence
from umrnn.spaces.discovery import Shape
from umrnn.spaces.model import SpaceModel
from umrnn.spaces.sample import Sample
from umrnn.traces import input_gradients
from umrnn.training import Recipe, fit
from umrnn.vocabulary import BYTES, Vocabulary

LETTERS = Vocabulary.of("abcdefghijkl")
TEXT = b"a bad cabbage, a big jade eel".translate(None, b" ,")


def random_spaces(spaces=3, size=4):
    torch.manual_seed(0)
    model = SpaceModel(spaces, size, LETTERS).double()
    for weights in model.parameters():
        weights.data.normal_(0, 0.7)
    return model


def trained(text):
    run = Run(quiet=True)
    model = SatRNN(12, scale=4)
    fit(run, model, text, Recipe(3, batch=8, optimizer=partial(Soap, weight_decay=0.3)))
    return model, Sample(text, 256, "cpu")


def partition(labels):
    return sorted(np.flatnonzero(labels == label).tolist() for label in range(labels.max() + 1))


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float64, 1e-10), (torch.float32, 1e-3)])
def test_hand_written_gradients_are_those_of_autograd(monkeypatch, dtype, tolerance):
    model, tokens = random_spaces(5, 3).to(dtype), torch.randint(12, (9, 5))
    state, results = torch.randn(5, 15, dtype=dtype, requires_grad=True), []
    for compiled in (True, False):
        monkeypatch.setattr(recurrence, "is_compiled", lambda *_, answer=compiled: answer)
        logits, _ = model(tokens, state)
        results.append((logits, torch.autograd.grad(logits.sin().sum(), [state, *model.parameters()])))
    torch.testing.assert_close(*results, rtol=tolerance, atol=tolerance)


def test_spaces_of_two_events_are_the_rnn(random_rnn):
    rnn, model = random_rnn(5, LETTERS), SpaceModel(5, 2, LETTERS).double()
    both = torch.cat([torch.eye(5), -torch.eye(5)]).double()
    weights = both @ rnn.wx, both @ rnn.wh @ both.T / 2, both @ rnn.bh, rnn.wy @ both.T / 2, rnn.by
    model.load_state_dict(dict(zip(model.state_dict(), weights, strict=True)))
    torch.testing.assert_close(model.surprisal(TEXT), rnn.surprisal(TEXT))


def test_the_sn_files_run_as_the_model_does(tmp_path):
    model = random_spaces()
    files.export(model, [["after 'a'"] * 4] * 3, tmp_path, decimals=12)
    resting = {name: support for _, (name,), support in statements(tmp_path / sn.EVENTS, sn.EVENTS)}
    patterns = [(*events[1:], strength) for _, events, strength in statements(tmp_path / sn.PATTERNS, sn.PATTERNS)]
    spaces = [[name for name in resting if re.match(rf"s{s}\.\d ", name)] for s in (1, 2, 3)]

    def settled(space, active):
        supports = {
            name: resting[name] + sum(s * active.get(a, 0) for a, b, s in patterns if b == name) for name in space
        }
        return {name: math.exp(support) / sum(map(math.exp, supports.values())) for name, support in supports.items()}

    state, bits = {name: 1 / 4 for space in spaces for name in space}, []
    for read, following in zip(TEXT[:8].decode(), TEXT[1:9].decode(), strict=True):
        state = {k: v for space in spaces for k, v in settled(space, state | {f"The input is '{read}'.": 1}).items()}
        outputs = settled([name for name in resting if name.startswith("The output")], state)
        bits.append(-math.log2(outputs[f"The output is '{following}'."]))
    assert bits == pytest.approx(model.surprisal(TEXT[:9]).tolist(), abs=1e-8)


def test_a_reduced_model_is_traced_as_autograd_traces_it():
    model = random_spaces()
    why = Explanation(model, TEXT, 15, 6)
    torch.testing.assert_close(why.logits, model(model.tokens(TEXT))[0][15])
    torch.testing.assert_close(input_gradients(model, TEXT, 6)[15], why.input_gradients())


def test_a_reduced_model_can_be_analysed(command, tmp_path):
    files.save(model := random_spaces(), tmp_path / "reduced.pt")
    (tmp_path / "text").write_bytes(TEXT)
    settings = f"model.checkpoint={tmp_path / 'reduced.pt'}", "data=file", f"data.path={tmp_path / 'text'}"
    status, printed, folder = command("analyze", *settings, "explain.position=9", "explain.ablate=[s2.3]")
    assert status == 0
    assert "3 spaces of 4 events" in printed
    summary = json.loads((folder / "summary.json").read_text())
    assert summary["bpc"] == summary["um_bpc"] == pytest.approx(model.bpc(TEXT), abs=1e-4)
    assert summary["explanation"]["ablations"][-1]["name"] == "s2.3"
    assert '"s3.4" ' in (folder / sn.EVENTS).read_text()


def test_the_stored_format(tmp_path, random_rnn):
    files.save(random_spaces(), tmp_path / "new.pt")
    assert files.load(tmp_path / "new.pt").bpc(TEXT) == random_spaces().bpc(TEXT)
    stored = files.load(Path(__file__).with_name("reduced_v1.pt"))
    assert stored.bpc(TEXT) == pytest.approx(random_spaces().bpc(TEXT))
    models.save(random_rnn(), tmp_path / "rnn.pt")
    with pytest.raises(UserError, match="not a reduced model"):
        files.load(tmp_path / "rnn.pt")


@pytest.mark.parametrize("side", ["input", "output"])
def test_planted_classes_are_recovered(planted, side):
    model, sample = trained(planted("classes", 20_000))
    found = classes.discover(model, sample, side, 0.02)
    assert partition(found) == [list(b"abcd"), list(b"efgh"), list(b"ijkl")]
    unseen, by_lot = planted("classes", 5000, seed=1), classes.at_random(found, np.random.default_rng(0))
    assert classes.tied(model, sample, side, found).bpc(unseen) < model.bpc(unseen) + 0.005
    assert classes.tied(model, sample, side, by_lot).bpc(unseen) > model.bpc(unseen) + 0.3


def test_noise_has_no_classes(planted):
    model, sample = trained(planted("noise", 20_000))
    for side in ("input", "output"):
        assert partition(classes.discover(model, sample, side, 0.02)) == [list(b"abcdefghijkl")]


def test_neurons_that_exclude_one_another_become_a_space():
    """Sixteen letters stand in a square. Four neurons tell the row, and four the column."""
    letters, order = torch.arange(16), [4, 0, 7, 1, 5, 2, 6, 3]
    fires = torch.stack([*(letters // 4 == n for n in range(4)), *(letters % 4 == n for n in range(4))])[order].float()
    wx = (fires * 6 - 3) * torch.tensor([1, -1, 1, 1, -1, -1, 1, -1])[:, None]
    model = SatRNN.of(wx, torch.zeros(8, 8), torch.zeros(8), wx.T / 3, torch.zeros(16), Vocabulary.of(range(97, 113)))
    tokens = np.random.default_rng(0).integers(16, size=300).repeat(5)
    sample = Sample(tokens, 16, "cpu")
    reduced, grouping = discovery.propose(Run(quiet=True), model, sample, Shape(2, 4), "discovered")
    assert partition(grouping) == [[0, 2, 4, 6], [1, 3, 5, 7]]
    pruned, _ = discovery.propose(Run(quiet=True), model, sample, Shape(2, 4), "pruned")
    assert reduced.bpc(tokens) == pytest.approx(model.bpc(tokens), abs=0.02)
    assert reduced.bpc(tokens) + 0.3 < pruned.bpc(tokens)
    events, _ = names.of_events(reduced, sample)
    rows = [{(ord(letter) - 97) // 4 for letter in re.findall(r"'(.)'", name)} for name in events[grouping[1]]]
    assert sorted(rows, key=min) == [{0}, {1}, {2}, {3}]


def test_pruning_drops_the_neurons_that_do_nothing(random_rnn):
    model = random_rnn(5, LETTERS)
    model.wx.data[[1, 3]] = model.wh.data[[1, 3]] = 0
    tokens = model.checked(TEXT)
    pruned = neurons.prune(model, Sample(tokens, 12, "cpu"), 3)
    assert torch.equal(pruned.wx, model.wx[[0, 2, 4]])
    torch.testing.assert_close(
        pruned.read_out(pruned.states(model.tokens(TEXT)))[-1], model(model.tokens(TEXT))[0][-1], atol=1e-3, rtol=0
    )


def test_a_sample_of_a_long_text_has_its_states(random_rnn):
    model, tokens = random_rnn(gain=0.5), np.random.default_rng(0).integers(256, size=50_000)
    sample = Sample(tokens, 256, "cpu")
    assert (sample.inputs[-1], sample.outputs[-1]) == tuple(tokens[-2:])
    torch.testing.assert_close(sample.states(model)[-1], model.states(model.tokens(tokens))[-2])
    torch.testing.assert_close(sample.supports(model).tanh(), sample.states(model))


@pytest.mark.parametrize(
    ("members", "name"),
    [
        (b"eeeaao", "vowels 'e' 'a' 'o'"),
        (b"0123456789", "digits '0' '1' '2' and 7 more"),
        (b"\n\n ", "white space 0x0A ' '"),
        (b"\xc3\xd0", "non-ASCII 0xC3 0xD0"),
        (b"a1", "'1' 'a'"),
        (b"e", "'e'"),
    ],
)
def test_a_set_of_symbols_is_named_from_its_members(members, name):
    assert names.of_symbols(BYTES, np.bincount(list(members), minlength=256)) == name


def test_shapes_stay_within_their_events():
    assert [Shape.within(events, 8) for events in (128, 100.5, 12, 0.5)] == [(16, 8), (12, 8), (2, 6), (1, 2)]
