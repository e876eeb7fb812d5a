import argparse
import json
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
from torch import nn

from train_harness.errors import UserError
from umrnn.adoption import from_module
from umrnn.files import models
from umrnn.vocabulary import Vocabulary, read_vocabulary

FILES = Path(__file__).with_name("files")
LETTERS = "zé a\n"
TOKENS = torch.tensor([4, 0, 3, 1, 1, 2, 0])


class Theirs(nn.Module):
    """A user's model, with names that say little."""

    def __init__(self, hidden=6, symbols=256, embedding=None, layer=nn.RNN, **options):
        super().__init__()
        torch.manual_seed(0)
        self.c = nn.Linear(hidden, symbols)
        self.a = nn.Embedding(symbols, embedding) if embedding else None
        self.b = layer(embedding or symbols, hidden, **options)

    def forward(self, tokens):
        inputs = self.a(tokens) if self.a else nn.functional.one_hot(tokens, self.c.out_features).float()
        if not isinstance(self.b, nn.RNNCell):
            return self.c(self.b(inputs)[0])
        state = None
        return self.c(torch.stack([state := self.b(row, state) for row in inputs]))


def assert_same_logits(ours, theirs):
    torch.testing.assert_close(ours(TOKENS)[0].float(), theirs(TOKENS), atol=1e-5, rtol=0)


@pytest.mark.parametrize(
    "options",
    [{}, {"hidden": 1}, {"hidden": 256}, {"embedding": 4}, {"embedding": 6}, {"layer": nn.RNNCell}, {"bias": False}],
    ids=str,
)
def test_state_dicts_and_live_modules(tmp_path, options):
    theirs = Theirs(**options)
    torch.save(theirs.state_dict(), tmp_path / "m.pt")
    ours, notes = models.load(tmp_path / "m.pt")
    assert "tanh is assumed" in notes[0]
    assert_same_logits(ours, theirs)
    assert_same_logits(from_module(theirs), theirs)


def test_a_nested_checkpoint_with_its_optimiser(tmp_path):
    theirs = Theirs()
    optimizer = torch.optim.Adam(theirs.parameters())
    theirs(TOKENS).sum().backward()
    optimizer.step()
    stored = {"epoch": 3, "loss": torch.tensor(0.5), "net": {"state": theirs.state_dict()}, "o": optimizer.state_dict()}
    stored |= {"best": np.mean([0.5]), "args": argparse.Namespace(lr=0.1)}
    stored["net"]["state"] |= {"h0": torch.zeros(1, 1, 6), "criterion.weight": torch.ones(256)}
    torch.save(stored, tmp_path / "epoch=3.ckpt")
    assert_same_logits(models.load(tmp_path / "epoch=3.ckpt").model, theirs)


@pytest.mark.parametrize("extra", ["ema", "confusion", "mean"])
def test_what_a_checkpoint_keeps_beside_its_model_is_left_out(torch_net, tmp_path, extra):
    theirs = torch_net("gru")
    theirs.head.bias = None
    extras = {"ema": torch_net("gru", gain=2).state_dict(), "confusion": torch.ones(6, 5), "mean": torch.ones(5)}
    torch.save({"model": theirs.state_dict(), extra: extras[extra]}, tmp_path / "m.pt")
    ours, notes = models.load(tmp_path / "m.pt")
    assert_same_logits(ours, theirs)
    assert extra in notes[2]


def test_safetensors(tmp_path):
    safetensors.torch.save_file(Theirs().state_dict(), tmp_path / "m.safetensors")
    assert_same_logits(models.load(tmp_path / "m.safetensors").model, Theirs())


@pytest.mark.parametrize("names", ["Wxh Whh bh Why by", "U W b V c", "arr_0 arr_1 arr_2 arr_3 arr_4"])
def test_matrices_in_npz(random_rnn, tmp_path, names):
    rnn = random_rnn()
    columns = (weights.detach().reshape(len(weights), -1) for weights in rnn.parameters())
    np.savez(tmp_path / "m.npz", **dict(zip(names.split(), columns, strict=True)))
    torch.testing.assert_close(models.load(tmp_path / "m.npz").model.state_dict(), rnn.state_dict())


def save_by_rows(rnn, path, names):
    np.savez(path, **{name: w.detach().numpy().T for name, w in zip(names.split(), rnn.parameters(), strict=True)})
    return path


@pytest.mark.parametrize(
    "names", ["W_xh W_hh b_h W_hq b_q", "rnn/kernel rnn/recurrent_kernel rnn/bias dense/kernel dense/bias"]
)
def test_matrices_that_multiply_rows_are_known_by_their_names(random_rnn, tmp_path, names):
    ours, notes = models.load(save_by_rows(random_rnn(), tmp_path / "m.npz", names))
    torch.testing.assert_close(ours.state_dict(), random_rnn().state_dict())
    assert "x @ W" in notes[1]


def test_the_input_and_the_read_out_are_never_exchanged_by_a_guess(random_rnn, tmp_path):
    with pytest.raises(UserError, match="cannot tell which is which"):
        models.load(save_by_rows(random_rnn(), tmp_path / "m.npz", "U W b V c"))


@pytest.mark.parametrize(
    "shape",
    [{}, {"layers": 3, "embedding": 6, "outputs": 2}, {"layers": 2, "hidden": 5}, {"inputs": 1, "outputs": 1}],
    ids=str,
)
def test_every_cell_and_stack_is_read(torch_net, cell, tmp_path, shape):
    theirs = torch_net(cell, **shape)
    safetensors.torch.save_file(theirs.state_dict(), tmp_path / "m.safetensors")
    loaded = models.load(tmp_path / "m.safetensors", nonlinearity="relu" if cell == "relu" else "auto").model
    models.save(loaded, tmp_path / "m.pt")
    inputs = torch.randn(7, theirs.width)
    for ours in (loaded, models.load(tmp_path / "m.pt").model, from_module(theirs)):
        torch.testing.assert_close(ours(inputs)[0], theirs(inputs), atol=1e-5, rtol=0)


@pytest.mark.parametrize("biases", [["bias_ih", "bias_hh"], ["bias_ih"], ["bias_hh"]], ids=str)
def test_a_hand_written_grus_biases_stay_with_their_matrices(torch_net, tmp_path, biases):
    theirs = torch_net("gru").requires_grad_(False)
    names = {"weight_ih": "x2h.weight", "weight_hh": "h2h.weight", "bias_ih": "x2h.bias", "bias_hh": "h2h.bias"}
    for absent in {"bias_ih", "bias_hh"} - set(biases):
        theirs.rnn.get_parameter(f"{absent}_l0").zero_()
        del names[absent]
    stored = {new: theirs.rnn.get_parameter(f"{old}_l0") for old, new in names.items()}
    safetensors.torch.save_file(stored | theirs.head.state_dict(prefix="fc."), tmp_path / "m.safetensors")
    assert_same_logits(models.load(tmp_path / "m.safetensors").model, theirs)


@pytest.mark.parametrize("kept", [["embed.weight"], ["head.weight"], ["embed.weight", "head.weight"]], ids=str)
def test_a_tied_embedding_may_be_stored_once_or_twice(torch_net, tmp_path, kept):
    theirs = torch_net("lstm", embedding=6)
    theirs.head.weight = theirs.embed.weight
    stored = {key: each for key, each in theirs.state_dict().items() if key in kept or not key.endswith(".weight")}
    torch.save(stored, tmp_path / "m.pt")
    assert_same_logits(models.load(tmp_path / "m.pt", vocab="abcde").model, theirs)


def test_a_live_module_may_need_a_state_and_its_batch_first():
    class Stateful(nn.Module):
        def __init__(self):
            super().__init__()
            self.encoder, self.rnn = nn.Embedding(5, 4), nn.GRU(4, 6, 2, bias=False, batch_first=True, dropout=0.5)
            self.decoder = nn.Linear(6, 5)

        def forward(self, tokens, hidden):
            output, hidden = self.rnn(self.encoder(tokens), hidden)
            return self.decoder(output), hidden

    theirs = Stateful()
    assert_same_logits(from_module(theirs), lambda tokens: theirs.eval()(tokens[None], None)[0][0])


def test_layers_of_different_cells_and_sizes():
    class Mixed(nn.Module):
        def __init__(self):
            super().__init__()
            self.upper, self.lower, self.fc = nn.GRU(4, 3), nn.LSTM(5, 4), nn.Linear(3, 1)

        def forward(self, values):
            return self.fc(self.upper(self.lower(values)[0])[0][-1]).sigmoid()

    theirs, values = Mixed(), torch.randn(6, 5)
    torch.testing.assert_close(from_module(theirs)(values)[0][-1].sigmoid(), theirs(values))


@pytest.mark.parametrize("shape", [{}, {"layers": 2, "embedding": 6}], ids=str)
@pytest.mark.parametrize("cell", ["tanh", "gru", "lstm"])
def test_weights_in_the_unnamed_order_of_keras(torch_net, tmp_path, cell, shape):
    theirs = torch_net(cell, **shape).requires_grad_(False)
    arrays = [theirs.embed.weight] if theirs.embed else []
    for weights in theirs.rnn.all_weights:
        if cell == "gru":  # the update gate comes first, and the two biases stay apart
            wx, wh, bx, bh = (each.unflatten(0, (3, -1))[[1, 0, 2]].flatten(0, 1) for each in weights)
            arrays += [wx.T, wh.T, torch.stack([bx, bh])]
        else:
            arrays += [weights[0].T, weights[1].T, weights[2] + weights[3]]
    np.savez(tmp_path / "m.npz", *arrays, theirs.head.weight.T, theirs.head.bias)
    assert_same_logits(models.load(tmp_path / "m.npz").model, theirs)


@pytest.mark.parametrize("name", ["snapshot.npz", "adagrad.npz"])
def test_an_optimisers_sums_and_dictionaries_are_left_out(name):
    text = (FILES / "rnn_text.txt").read_bytes()
    model, notes = models.load(FILES / name, vocab=FILES / "rnn_vocab.json", text=text)
    assert model.bpc(text) == pytest.approx(1.7043, abs=5e-5)
    assert "mWxh" in notes[2]


def test_records_of_training_are_left_out(random_rnn, tmp_path):
    weights = {name: each.numpy() for name, each in random_rnn().state_dict().items()}
    np.savez(tmp_path / "m.npz", **weights, hprev=np.ones((7, 1)), curve=np.ones(30), log=np.ones((40, 3)), lr=0.1)
    torch.testing.assert_close(models.load(tmp_path / "m.npz").model.state_dict(), random_rnn().state_dict())


def test_a_stored_stack_is_read():
    model = models.load(Path(__file__).with_name("model_v2_stack.pt")).model
    assert (model.description, model.outputs.labels) == ("2 gru units, then 1 lstm units", ["'no'", "'yes'"])
    assert all((weights == 0.25).all() for weights in model.parameters())


@pytest.mark.parametrize(("layout", "order"), [("sat", "wx wh bh wy by"), ("older", "wx bh wh wy by")])
@pytest.mark.parametrize("hidden", [5, 128])
def test_raw_layouts(random_rnn, tmp_path, layout, order, hidden):
    weights = random_rnn(hidden, dtype=torch.float32).state_dict()
    (tmp_path / "m.bin").write_bytes(b"".join(weights[name].numpy().tobytes() for name in order.split()))
    torch.testing.assert_close(models.load(tmp_path / "m.bin", layout).model.state_dict(), weights)


def test_our_checkpoints_keep_their_vocabulary(random_rnn, tmp_path):
    rnn = random_rnn(2, Vocabulary.of(LETTERS))
    models.save(rnn, tmp_path / models.MODEL_FILE)
    for path in (tmp_path, Path(__file__).with_name("model_v1.pt")):
        loaded = models.load(path).model
        assert loaded.vocabulary == rnn.vocabulary
        torch.testing.assert_close(loaded.state_dict(), rnn.state_dict())


@pytest.mark.parametrize(
    "contents",
    [
        LETTERS,
        json.dumps(list(LETTERS)),
        json.dumps(dict(enumerate(LETTERS))),
        json.dumps({c: LETTERS.index(c) for c in sorted(LETTERS)}),
    ],
)
def test_a_vocabulary_keeps_its_order(tmp_path, contents):
    (tmp_path / "vocab").write_text(contents, "utf-8-sig", newline="\r\n")
    torch.save(Theirs(symbols=5).state_dict(), tmp_path / "m.pt")
    ours = models.load(tmp_path / "m.pt", vocab=tmp_path / "vocab").model
    assert ours.tokens("\nzaéé z".encode()).tolist() == TOKENS.tolist()
    assert_same_logits(ours, Theirs(symbols=5))


def test_a_character_outside_the_vocabulary_is_named_with_its_offset():
    with pytest.raises(UserError, match="byte offset 103: 'ü' is not in"):
        read_vocabulary(list(LETTERS)).encode("éaüz".encode(), offset=100)


def with_nan():
    return Theirs().state_dict() | {"c.bias": torch.full([256], torch.nan)}


@pytest.mark.parametrize(
    ("stored", "message"),
    [
        (lambda: nn.ModuleList([nn.LSTM(5, 6, proj_size=2), nn.Linear(2, 5)]).state_dict(), "projections"),
        (lambda: Theirs().state_dict() | nn.ModuleDict({"norm": nn.LayerNorm(6)}).state_dict(), "normalises"),
        (lambda: Theirs(bidirectional=True).state_dict(), "bidirectional"),
        (nn.RNN(256, 6).state_dict, "linear read-out"),
        (lambda: Theirs().state_dict() | {"h0": torch.ones(6)}, "learned state"),
        (lambda: {name: torch.rand(256, 256) for name in "pqr"}, "cannot tell which is which"),
        (lambda: Theirs().state_dict() | {"projection.weight": torch.rand(6, 6)}, "not a stack of recurrent layers"),
        (lambda: Theirs(bias=False).state_dict() | {"k": torch.ones(6)}, "not the bias of any one layer"),
        (lambda: Theirs().state_dict() | {"bh": torch.ones(6)}, "are the biases"),
        (lambda: torch.ones(3, 3), "not a stack of recurrent layers"),
        (with_nan, "c.bias holds NaN"),
        (Theirs, "could run code"),
        (lambda: {"format": "tensor-computer checkpoint", "version": 99}, "version 99 is newer"),
    ],
)
def test_anything_else_is_refused_by_name(tmp_path, stored, message):
    torch.save(stored(), tmp_path / "m.pt")
    with pytest.raises(UserError, match=message):
        models.load(tmp_path / "m.pt")


@pytest.mark.parametrize(("name", "message"), [("m.pt", "cut short"), ("m.bin", "too short")])
def test_a_short_file_is_refused(tmp_path, name, message):
    torch.save(Theirs().state_dict(), tmp_path / "m.pt")
    (tmp_path / "m.bin").write_bytes(bytes(models.SAT_BYTES))
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:-400])
    with pytest.raises(UserError, match=message):
        models.load(tmp_path / name)


def test_a_reduced_model_loads_as_any_other(tmp_path):
    models.save(models.load(Path(__file__).with_name("reduced_v1.pt")).model, tmp_path / "again.pt")
    assert models.load(tmp_path / "again.pt").model.description == "3 spaces of 4 events"


def test_a_live_module_that_computes_something_else_is_refused():
    theirs = Theirs()
    with pytest.raises(UserError, match="computes something else"):
        from_module(theirs, logits=lambda tokens: 2 * theirs(tokens))
