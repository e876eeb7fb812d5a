from functools import partial

import numpy as np
import pytest
import torch
from torch import nn

from train_harness.launcher import launch
from umrnn import bptt, chunk_gradient, protocol_a
from umrnn.cells import CELLS, Layer
from umrnn.files import models
from umrnn.model import SatRNN
from umrnn.stacked import network
from umrnn.vocabulary import BYTES, Vocabulary


@pytest.fixture
def sat_model(shared_data):
    return models.load(shared_data / "sat_model.bin").model


@pytest.fixture
def enwik(shared_data):
    return (shared_data / "enwik_head.bin").read_bytes()[:1024]


@pytest.fixture(scope="session")
def random_rnn():
    """Makes a seeded RNN whose weights are large enough for gates and long chains to matter."""

    def make(hidden=7, vocabulary=BYTES, dtype=torch.float64, seed=0, gain=1.2):
        generator, symbols = torch.Generator().manual_seed(seed), len(vocabulary)
        shapes = (hidden, symbols), (hidden, hidden), (hidden,), (symbols, hidden), (symbols,)
        scales = 0.6, gain / hidden**0.5, 0.2, 0.4, 0.3
        weights = (
            s * torch.randn(shape, generator=generator, dtype=dtype) for shape, s in zip(shapes, scales, strict=True)
        )
        return SatRNN.of(*weights, vocabulary)

    return make


@pytest.fixture(params=["compiled", "torch"])
def engine(request, monkeypatch):
    """Runs a test on the kernels, and again on the path that CUDA and large models take."""
    if request.param == "torch":
        for module in (bptt, protocol_a):
            monkeypatch.setattr(module, "is_compiled", lambda *_: False)
        monkeypatch.setattr(chunk_gradient, "COMPILED_TYPES", ())


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    """Keeps downloads and trained models out of the user's cache."""
    monkeypatch.setenv("TC_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def command(tmp_path, capsys, own_cache):
    """Runs `train` or `analyze`, and gives its status, all that it printed, and its folder."""
    folders = (tmp_path / f"run{n}" for n in range(100))

    def run(name, *arguments):
        folder = next(folders)
        status = launch(name, [*arguments, f"hydra.run.dir={folder}"])
        return status, "".join(capsys.readouterr()), folder

    return run


@pytest.fixture(scope="session")
def planted():
    """Makes seeded texts over a to l: `noise`, or with planted `classes`, a planted `skip`, or a `sum` of two."""

    def make(kind, length, seed=0):
        random = np.random.default_rng(seed)
        letters, lucky = random.integers(12, size=length), random.random(length) < 0.9
        for t in np.flatnonzero(lucky[8:]) + 8 if kind != "noise" else []:
            if kind == "classes":  # abcd, then efgh, then ijkl, then abcd again
                letters[t] = (letters[t - 1] // 4 + 1) % 3 * 4 + letters[t] % 4
            elif kind == "skip":  # what stands at offset 3 decides, and it was not itself decided
                letters[t] = (letters[t - 4] + 1) % 12 if t // 4 % 2 else letters[t]
            elif t % 9 == 0:  # neither offset 2 nor offset 7 tells anything alone
                letters[t] = (letters[t - 3] + letters[t - 8]) % 12
        return (letters + ord("a")).astype(np.uint8)

    return make


class TorchNet(nn.Module):
    """A model as users write one. Without an `embedding` it reads values, or tokens one-hot."""

    def __init__(self, cell, inputs=5, hidden=6, outputs=5, layers=1, embedding=None, gain=1.0):
        super().__init__()
        torch.manual_seed(0)
        kinds = {"tanh": nn.RNN, "relu": partial(nn.RNN, nonlinearity="relu"), "gru": nn.GRU, "lstm": nn.LSTM}
        self.embed = nn.Embedding(inputs, embedding) if embedding else None
        self.rnn = kinds[cell](embedding or inputs, hidden, layers)
        self.head, self.cell, self.width = nn.Linear(hidden, outputs), cell, inputs
        for weights in self.parameters():
            weights.data *= gain

    def forward(self, inputs):
        if not inputs.is_floating_point():
            inputs = nn.functional.one_hot(inputs, self.width).to(self.head.weight)
        return self.head(self.rnn(inputs @ self.embed.weight if self.embed else inputs)[0])

    def ours(self, symbols="abcde"):
        """The same network, put together here and not by the code that reads users' models."""
        layers = [Layer(CELLS[self.cell], *weights) for weights in self.rnn.all_weights]
        if self.embed:
            layers[0] = layers[0]._replace(wx=layers[0].wx @ self.embed.weight.T)
        vocabulary, outputs = Vocabulary.of(symbols[: self.width]), self.head.out_features
        labels = vocabulary if outputs == self.width else Vocabulary.indices(outputs)
        return network(layers, self.head.weight, self.head.bias, vocabulary, labels)


@pytest.fixture(scope="session")
def torch_net():
    return TorchNet


@pytest.fixture(params=list(CELLS))
def cell(request):
    return request.param
