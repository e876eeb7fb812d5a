import json

import pytest

from tensor_computer.agents.networks import mnist
from tests.networks import shapes
from train_harness import launcher


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    return shapes.write(tmp_path_factory.mktemp("shapes"))


@pytest.fixture(scope="session")
def data(folder):
    return mnist.load(folder, validation=100)


@pytest.fixture
def train(tmp_path, capsys):
    """Runs `train.py` in `tmp_path / name`, and gives its status, its result and all that it printed."""

    def run(*settings, name="run"):
        status = launcher.launch("train", [*settings, f"hydra.run.dir={tmp_path / name}"])
        path = tmp_path / name / "result.json"
        return status, json.loads(path.read_bytes()) if path.exists() else None, "".join(capsys.readouterr())

    return run
