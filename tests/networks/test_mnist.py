import gzip
import hashlib

import numpy as np
import pytest

from tensor_computer.agents.networks import mnist
from tests.harness.mock_server import serving
from tests.networks import shapes
from train_harness.downloads import Contents
from train_harness.errors import UserError

FILES = shapes.files(train=30, test=10)
IMAGES = "t10k-images-idx3-ubyte"


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("TC_CACHE_DIR", str(tmp_path))
    known = {name: Contents(len(body), "sha256", hashlib.sha256(body).hexdigest()) for name, body in FILES.items()}
    monkeypatch.setattr(mnist, "FILES", known)
    with serving({f"{name}.gz": gzip.compress(body) for name, body in FILES.items()}, monkeypatch) as mock:
        yield mock


def test_only_the_part_asked_for_is_downloaded_and_only_once(server):
    for _ in range(2):
        assert (mnist.read("t10k", url=server.url).pixels[:, 0] == shapes.drawn(10, 1)[0]).all()
    assert server.requests == 2


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"", "Not Found"),
        (b"<html>", "gzip"),
        (gzip.compress(FILES[IMAGES])[:99], "ended"),
        (gzip.compress(b"1"), "hash"),
    ],
    ids=["missing", "page", "short", "other"],
)
def test_a_failed_download_names_the_file_to_supply(server, tmp_path, body, cause):
    server.files[f"{IMAGES}.gz"] = body
    with pytest.raises(UserError, match=rf"{cause}.*{IMAGES}\.gz.*data\.path="):
        mnist.read("t10k", url=server.url)
    assert not (tmp_path / "data" / IMAGES).exists()


def test_validation_images_come_out_of_the_training_part(tmp_path):
    data = mnist.load(shapes.write(tmp_path, train=30, test=10), validation=7)
    seen = [image.tobytes() for part in data[:2] for image in part.pixels]
    assert len(data.validation.labels) == 7
    assert sorted(seen) == sorted(image.tobytes() for image in shapes.drawn(30, 0)[0])
    assert "not MNIST" in data.test.source


@pytest.mark.parametrize(
    ("contents", "cause"),
    [(FILES[IMAGES][:-1], "damaged"), (b"PK", "not an IDX"), (shapes.idx(shapes.drawn(3, 0)[0]), "3 images and 10")],
    ids=["short", "other", "unpaired"],
)
def test_bad_files_are_named(tmp_path, contents, cause):
    (shapes.write(tmp_path, train=30, test=10) / IMAGES).write_bytes(contents)
    with pytest.raises(UserError, match=cause):
        mnist.read("t10k", tmp_path)


def test_the_real_files(shared_data):
    data = mnist.load(shared_data / "mnist")
    assert {part.source for part in data} == {"MNIST"}
    assert np.bincount(data.test.labels).tolist() == [980, 1135, 1032, 1010, 982, 892, 958, 1028, 974, 1009]
