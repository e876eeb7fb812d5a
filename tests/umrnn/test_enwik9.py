import hashlib
import io
import random
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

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
    """A loopback server whose `body` stands in for enwik9.zip."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            mock.requests += 1
            self.send_response(200 if mock.body else 404)
            self.end_headers()
            self.wfile.write(mock.body)

    prefixes = [enwik9.Prefix(n, "sha256", hashlib.sha256(CONTENTS[:n]).hexdigest()) for n in (1024, 20_000, 50_000)]
    monkeypatch.setattr(enwik9, "PREFIXES", prefixes)
    monkeypatch.setenv("no_proxy", "*")
    with HTTPServer(("127.0.0.1", 0), Handler) as mock:
        mock.body, mock.requests, mock.url = zipped(CONTENTS), 0, f"http://127.0.0.1:{mock.server_port}/enwik9.zip"
        threading.Thread(target=mock.serve_forever, args=[0.01]).start()
        yield mock
        mock.shutdown()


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
    server.body = body
    with pytest.raises(UserError, match=rf"{cause}.*data\.path=enwik9"):
        enwik9.load(url=server.url)
    assert {path.name for path in (own_cache / "data").iterdir()} <= {"enwik9.lock"}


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
