import errno
import gzip
import os
import random
import subprocess
import sys
import time
from itertools import product
from pathlib import Path

import pytest

from tensor_computer.discrete.computer import Computer
from tensor_computer.discrete.devices.disk import Disk
from tensor_computer.discrete.devices.images import DATA_OFFSET, MAGIC, FileImage
from tensor_computer.isa.assembler import assemble
from tensor_computer.isa.devices import DISK_START, SECTOR_BYTES, Register
from tensor_computer.isa.faults import MachineFaultError
from train_harness.errors import UserError

SECTORS = 3


def filled(value):
    return bytes([value]) * SECTOR_BYTES


def contents_of(path):
    with Disk(path) as disk:
        return [disk.image.read(sector) for sector in range(disk.image.sectors)]


@pytest.mark.parametrize(
    ("ending", "kept"),
    [
        ("HALT", True),
        (f"RAM_STORE R0, #{Register.DISK_SYNC}\nRET", True),
        (f"LOAD8 R0, #{DISK_START + SECTOR_BYTES}\nRET", True),
        (f"LOAD8 R0, #{DISK_START + SECTOR_BYTES - 1}\nRET", False),
    ],
)
def test_the_buffer_is_committed_on_halt_on_sync_and_on_touching_another_sector(tmp_path, ending, kept):
    with Disk(tmp_path / "image", SECTORS) as disk:
        computer = Computer(assemble(f"STORE8 R0, #{DISK_START + 5}\n{ending}"), [9], [disk])
        if "RET" in ending:
            with pytest.raises(MachineFaultError):
                computer.run()
        else:
            computer.run()
    assert (contents_of(tmp_path / "image")[0][5], computer.counters["disk/commits"]) == (9 * kept, kept)


def test_a_new_image_holds_64_mb_and_takes_almost_no_room(tmp_path):
    with Disk(tmp_path / "image") as disk:
        program = assemble(f"RAM_LOAD R0, #{Register.DISK_SECTORS}\nRAM_STORE R0, #0x83FFFFFC")
        assert Computer(program, devices=[disk]).run().result == 16384
    assert (tmp_path / "image").read_bytes()[-4:] == (16384).to_bytes(4, "little")
    assert [path.name for path in tmp_path.iterdir()] == ["image"]
    assert (tmp_path / "image").stat().st_blocks * 512 < 2**20


def recorded(monkeypatch, work):
    """Each write and sync that `work` makes, and each acknowledgement that it yields, in order."""
    log, pwrite = [], os.pwrite
    with monkeypatch.context() as patch:
        patch.setattr(os, "pwrite", lambda file, data, at: log.append((at, data)) or pwrite(file, data, at))
        patch.setattr(os, "fsync", lambda file: log.append("sync"))
        for acknowledged in work():
            log.append(acknowledged)  # noqa: PERF402
    return log


def crashes(file, log):
    """Every file that a crash can leave, and the writes acknowledged by then.

    Of each write since the last sync, the drive may hold nothing, a start, an end, or all.
    """
    durable, unsynced, acknowledged = bytearray(file), [], 0
    for event in log:
        if event == "sync":
            for offset, data in unsynced:
                durable[offset : offset + len(data)] = data
            unsynced = []
        elif isinstance(event, int):
            acknowledged = event
        else:
            unsynced.append(event)
        for parts in product([(0, 0), (0, 16), (0, 2048), (2048, None), (0, None)], repeat=len(unsynced)):
            left = bytearray(durable)
            for (offset, data), (start, end) in zip(unsynced, parts, strict=True):
                left[offset + start : offset + start + len(data[start:end])] = data[start:end]
            yield bytes(left), acknowledged


def test_every_crash_point_leaves_sectors_whole_and_loses_nothing_acknowledged(tmp_path, monkeypatch):
    path, writes = tmp_path / "image", [(0, 1), (2, 2), (2, 3), (0, 4)]
    states = [[filled(0)] * SECTORS]
    for sector, value in writes:
        states.append([filled(value) if index == sector else old for index, old in enumerate(states[-1])])

    def write_all():
        with Disk(path) as disk:
            for number, (sector, value) in enumerate(writes, 1):
                disk.image.write(sector, filled(value))
                yield number

    def recover(file, acknowledged):
        path.write_bytes(file)
        found = []
        log = recorded(monkeypatch, lambda: found.extend(contents_of(path)) or ())
        assert found in states[acknowledged : acknowledged + 2]
        return log

    FileImage(path, SECTORS).close()
    first = set(crashes(path.read_bytes(), recorded(monkeypatch, write_all)))
    second = {(again, done) for file, done in first for again, _ in crashes(file, recover(file, done))}
    for file, acknowledged in second:  # a crash while recovering from one
        recover(file, acknowledged)
    torn = [file for file, _ in first if len(set(file[DATA_OFFSET : DATA_OFFSET + SECTOR_BYTES])) > 1]
    assert torn
    assert second


def test_a_write_that_fails_half_way_is_completed_before_the_next(tmp_path, monkeypatch):
    pwrite = os.pwrite

    def failing(file, data, offset):
        if offset > DATA_OFFSET:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return pwrite(file, data[:100], offset)

    with Disk(tmp_path / "image", SECTORS) as disk:
        with monkeypatch.context() as patch:
            patch.setattr(os, "pwrite", failing)
            with pytest.raises(UserError, match="cannot be written: No space"):
                disk.image.write(0, filled(1))
        disk.image.write(1, filled(2))
    assert contents_of(tmp_path / "image") == [filled(1), filled(2), filled(0)]


# Fills sector R0 mod 3 with R0, syncs, acknowledges on the console, and goes on with R0 + 1.
WRITER = f"""
next: ADD R0, R0, #1
    REMU R1, R0, #{SECTORS}
    SHL R1, R1, #12
fill: RAM_STORE R0, R1, #{DISK_START}
    ADD R1, R1, #4
    AND R2, R1, #4095
    JNE fill
    RAM_STORE R0, #{Register.DISK_SYNC}
    MOV R2, #10
    IO_WRITE R2, #3
    JMP next
"""


@pytest.mark.slow
def test_real_kills(tmp_path, repository):
    image, rng, last = tmp_path / "image", random.Random(0), 0
    (tmp_path / "writer.asm").write_text(WRITER)
    FileImage(image, SECTORS).close()
    for _ in range(5):
        command = ["-m", "tensor_computer", "run", tmp_path / "writer.asm", "--disk", image, "--args", f"[{last}]"]
        with subprocess.Popen([sys.executable, *command], cwd=repository, stdout=subprocess.PIPE) as process:
            try:
                heard = process.stdout.read(SECTORS)
                with pytest.raises(UserError, match="in use by another run"):
                    Disk(image)
                time.sleep(rng.uniform(0, 0.02))
            finally:
                process.kill()
            acknowledged = last + len(heard + process.stdout.read())
        sectors = contents_of(image)
        assert all(sector == sector[:4] * 1024 for sector in sectors)
        values = sorted(int.from_bytes(sector[:4], "little") for sector in sectors)
        last = values[-1]
        assert last - acknowledged in (0, 1)
        assert values == [last - 2, last - 1, last]


def test_an_image_in_use_is_refused_untouched_and_free_once_closed(tmp_path):
    with Disk(tmp_path / "image", SECTORS) as disk:
        disk.image.write(1, filled(7))
        before = (tmp_path / "image").read_bytes()
        with pytest.raises(UserError, match="in use"):
            Disk(tmp_path / "image")
        assert (tmp_path / "image").read_bytes() == before
    assert contents_of(tmp_path / "image")[1] == filled(7)


@pytest.fixture
def version_1():
    """Sector 0 holds ones. Sector 1 is torn, and the journal holds its twos."""
    return gzip.decompress((Path(__file__).parent / "disk_v1.img.gz").read_bytes())


def test_version_1_opens_and_its_journal_is_replayed(tmp_path, version_1):
    (tmp_path / "image").write_bytes(version_1)
    assert contents_of(tmp_path / "image") == [filled(1), filled(2)]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda image: b"", "not a disk image"),
        (lambda image: b"my thesis\n" * 5000, "not a disk image"),
        (lambda image: image[:-1], "damaged"),
        (lambda image: image.replace(MAGIC + b"\1", MAGIC + b"\2"), "version 2 is newer"),
    ],
)
def test_a_file_that_is_no_image_is_refused_untouched(tmp_path, version_1, spoil, message):
    (tmp_path / "file").write_bytes(spoil(version_1))
    with pytest.raises(UserError, match=message):
        Disk(tmp_path / "file")
    assert (tmp_path / "file").read_bytes() == spoil(version_1)


def test_a_folder_a_pipe_and_a_missing_folder_are_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for path in (tmp_path, tmp_path / "pipe", tmp_path / "missing" / "image"):
        with pytest.raises(UserError, match=str(path)):
            Disk(path)
