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
    torch.save(stored, tmp_path / "epoch=3.ckpt")
    assert_same_logits(models.load(tmp_path / "epoch=3.ckpt").model, theirs)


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


@pytest.mark.parametrize("names", ["U W b V c", "arr_0 arr_1 arr_2 arr_3 arr_4"])
def test_the_input_and_the_read_out_are_never_exchanged_by_a_guess(random_rnn, tmp_path, names):
    with pytest.raises(UserError, match="cannot tell which is which"):
        models.load(save_by_rows(random_rnn(), tmp_path / "m.npz", names))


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
        (lambda: Theirs(layer=nn.LSTM).state_dict(), "an LSTM"),
        (lambda: Theirs(layer=nn.GRUCell).state_dict(), "a GRU"),
        (lambda: Theirs(num_layers=2).state_dict(), "two or more layers"),
        (lambda: Theirs(bidirectional=True).state_dict(), "bidirectional"),
        (lambda: Theirs(symbols=5).state_dict(), "model.vocab"),
        (nn.RNN(256, 6).state_dict, "linear read-out"),
        (lambda: Theirs().state_dict() | {"h0": torch.ones(6)}, "h0 has no place"),
        (lambda: {name: torch.rand(256, 256) for name in "pqr"}, "cannot tell which is which"),
        (lambda: Theirs().state_dict() | {"projection.weight": torch.rand(6, 6)}, "not a one-layer RNN"),
        (lambda: Theirs(bias=False).state_dict() | {"bh": torch.ones(6), "h": torch.ones(6)}, "are the biases"),
        (lambda: torch.ones(3, 3), "not a one-layer RNN"),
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


def test_a_reduced_model_is_refused_by_name():
    with pytest.raises(UserError, match="reduced model"):
        models.load(Path(__file__).with_name("reduced_v1.pt"))


def test_a_live_module_that_computes_something_else_is_refused():
    with pytest.raises(UserError, match="uses relu"):
        from_module(Theirs(nonlinearity="relu"))
    theirs = Theirs()
    with pytest.raises(UserError, match="computes something else"):
        from_module(theirs, logits=lambda tokens: 2 * theirs(tokens))
