import hashlib
import io
import random
import zipfile

import pytest

from tests.harness.mock_server import serving
from train_harness.downloads import Contents
from train_harness.errors import UserError
from umrnn.files import enwik9

CONTENTS = random.Random(0).randbytes(50_000)


def zipped(contents):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("enwik9", contents)
    return file.getvalue()


@pytest.fixture
def server(own_cache, monkeypatch):
    """A loopback server with a stand-in for enwik9.zip."""
    prefixes = [Contents(n, "sha256", hashlib.sha256(CONTENTS[:n]).hexdigest()) for n in (1024, 20_000, 50_000)]
    monkeypatch.setattr(enwik9, "PREFIXES", prefixes)
    with serving({"enwik9.zip": zipped(CONTENTS)}, monkeypatch) as mock:
        mock.url += "enwik9.zip"
        yield mock


def test_only_what_is_needed_is_downloaded_and_only_once(server, own_cache):
    assert enwik9.load(url=server.url).data.tobytes() == CONTENTS[:1024]
    assert (own_cache / "data" / "enwik9-1024").stat().st_size == 1024
    for offset in (5000, 7000, 0):
        assert enwik9.load(None, offset, 99, server.url).data.tobytes() == CONTENTS[offset : offset + 99]
    assert server.requests == 2


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"", "Not Found"),
        (b"<html>" * 9, "not a deflated zip"),
        (zipped(CONTENTS)[:500], "ended early"),
        (zipped(CONTENTS[1:]), "hash"),
    ],
    ids=["missing", "page", "short", "other"],
)
def test_a_failed_download_names_the_file_to_supply_and_keeps_nothing(server, own_cache, body, cause):
    server.files["enwik9.zip"] = body
    with pytest.raises(UserError, match=rf"{cause}.*data\.path=enwik9"):
        enwik9.load(url=server.url)
    assert {path.name for path in (own_cache / "data").iterdir()} <= {"enwik9-1024.lock"}


def test_a_local_copy_is_checked_and_nothing_is_fetched(server, tmp_path):
    (tmp_path / "copy").write_bytes(CONTENTS)
    assert enwik9.load(str(tmp_path / "copy"), url=server.url).data.tobytes() == CONTENTS[:1024]
    (tmp_path / "other").write_bytes(CONTENTS[1:])
    with pytest.raises(UserError, match="does not start as enwik9"):
        enwik9.load(str(tmp_path / "other"), url=server.url)
    assert server.requests == 0


def test_the_hashes_are_those_of_the_real_text(shared_data):
    head = (shared_data / "enwik_head.bin").read_bytes()
    for length, algorithm, digest in enwik9.PREFIXES[:2]:
        assert hashlib.new(algorithm, head[:length]).hexdigest() == digest
