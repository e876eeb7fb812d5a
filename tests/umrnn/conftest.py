import numpy as np
import pytest
import torch

from train_harness.launcher import launch
from umrnn import bptt, chunk_gradient, protocol_a
from umrnn.files import models
from umrnn.model import SatRNN
from umrnn.vocabulary import BYTES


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
