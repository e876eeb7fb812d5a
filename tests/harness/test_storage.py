import errno
import os

import pytest

from train_harness.errors import UserError
from train_harness.storage import cache_folder, read_bytes, read_text, write_atomically


def test_a_file_is_read_up_to_its_limit(tmp_path):
    (tmp_path / "file").write_bytes(b"1234")
    assert read_bytes(tmp_path / "file", 4) == b"1234"
    with pytest.raises(UserError, match="limit of 3 bytes"):
        read_bytes(tmp_path / "file", 3)


@pytest.mark.parametrize("name", ["missing", "."])
def test_an_unreadable_path_is_the_users_error(tmp_path, name):
    with pytest.raises(UserError, match="cannot be read"):
        read_bytes(tmp_path / name, 10)


def test_text_is_utf_8_with_or_without_a_mark(tmp_path):
    path = tmp_path / "file"
    path.write_text("é", encoding="utf-8-sig")
    assert read_text(path, 10) == "é"
    path.write_text("a\né", encoding="latin-1")
    with pytest.raises(UserError, match="line 2: not UTF-8"):
        read_text(path, 10)


def test_a_full_disk_leaves_the_old_file_whole(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    write_atomically(tmp_path / "file", "old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(UserError, match="No space left"):
        write_atomically(tmp_path / "file", "new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_private_file_stays_private(tmp_path):
    (tmp_path / "file").touch(0o600)
    write_atomically(tmp_path / "file", "new")
    assert (tmp_path / "file").stat().st_mode & 0o777 == 0o600


def test_writing_follows_a_link(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "file")
    write_atomically(tmp_path / "link", b"new")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "file").read_bytes() == b"new"


def test_the_cache_can_be_moved(tmp_path, monkeypatch):
    monkeypatch.setenv("TC_CACHE_DIR", str(tmp_path))
    assert cache_folder("a", "b").samefile(tmp_path / "a" / "b")
