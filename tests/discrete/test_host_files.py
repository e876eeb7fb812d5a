import io
import os
import struct

import pytest

from tensor_computer.discrete.computer import Computer
from tensor_computer.discrete.devices.files import MAX_OPEN_FILES, HostFiles
from tensor_computer.discrete.devices.folders import Folder, MemoryFiles
from tensor_computer.discrete.devices.rings import Console
from tensor_computer.isa.assembler import assemble
from tensor_computer.isa.devices import FileCall
from tensor_computer.isa.faults import Fault, MachineFaultError
from tensor_computer.isa.memory_map import RAM_START

R, W, A, PLUS = 0, 1, 2, 4
BUFFER = RAM_START + 16
SERVER = assemble(".scratch 8192\nagain: IO_WRITE R1, 5\nIO_READ R0, 5\nJMP again")


class Caller:
    """Makes requests through a program that forwards them to the port."""

    def __init__(self, files=None, stdin=b"", arguments=()):
        self.stdout, self.stderr = io.BytesIO(), io.BytesIO()
        console = Console(io.BytesIO(stdin), self.stdout, self.stderr)
        self.computer = Computer(SERVER, [0, RAM_START], [console, HostFiles(console, files, arguments)])

    def call(self, *words, contents=b""):
        self.computer.bus.write(RAM_START, struct.pack("<4i", *(*words, 0, 0, 0)[:4]) + contents)
        self.computer.advance(3)
        return int(self.computer.registers[0])

    def open(self, path, mode):
        return self.call(FileCall.OPEN, BUFFER, len(os.fsencode(path)), mode, contents=os.fsencode(path))

    def remove(self, path):
        return self.call(FileCall.REMOVE, BUFFER, len(path), contents=path.encode())

    def write(self, handle, contents):
        return self.call(FileCall.WRITE, handle, BUFFER, len(contents), contents=contents)

    def read(self, handle, size):
        count = self.call(FileCall.READ, handle, BUFFER, size)
        return None if count < 0 else self.computer.bus.read(BUFFER, count)


@pytest.fixture(params=["folder", "memory"])
def files(request, tmp_path):
    (tmp_path / "old.txt").write_bytes(b"0123456789")
    return Folder(tmp_path) if request.param == "folder" else MemoryFiles({"old.txt": b"0123456789"})


def test_the_console_copies_bytes_until_the_input_ends():
    program = assemble("next: IO_READ R0, 3\nCMP R0, 0\nJLT done\nIO_WRITE R0, 3\nJMP next\ndone:")
    text, output = bytes(range(256)) * 2, io.BytesIO()
    assert Computer(program, devices=[Console(io.BytesIO(text), output)]).run().result == -1
    assert output.getvalue() == text


def test_standard_streams_and_arguments():
    caller = Caller(stdin=b"abc", arguments=["prog", "é"])
    assert (caller.read(0, 2), caller.read(0, 9), caller.read(0, 9)) == (b"ab", b"c", b"")
    assert (caller.write(1, b"out"), caller.write(2, b"error"), caller.write(0, b"x")) == (3, 5, -1)
    assert (caller.stdout.getvalue(), caller.stderr.getvalue()) == (b"out", b"error")
    assert [caller.call(FileCall.ARGUMENT, index, BUFFER, 3) for index in (0, 1, 2, -1)] == [4, 2, -1, -1]
    assert caller.computer.bus.read(BUFFER, 4) == "éoo".encode()  # é over "pro" over "error": the g was not copied
    assert caller.open("anything", W) == caller.call(99) == -1


def test_modes_and_seeking_behave_as_in_c(files):
    caller = Caller(files)
    handle = caller.open("old.txt", R + PLUS)
    assert caller.call(FileCall.SEEK, handle, -3, 2) == 7
    assert caller.call(FileCall.SEEK, handle, -8, 1) == caller.call(FileCall.SEEK, handle, 0, 3) == -1
    assert (caller.write(handle, b"x"), caller.read(handle, 9)) == (1, b"89")
    assert (caller.call(FileCall.CLOSE, handle), caller.call(FileCall.CLOSE, handle)) == (0, -1)
    handle = caller.open("old.txt", A)
    caller.call(FileCall.SEEK, handle, 0, 0)
    assert (caller.write(handle, b"!"), caller.read(handle, 1), caller.call(FileCall.CLOSE, handle)) == (1, None, 0)
    handle = caller.open("old.txt", R)
    assert (caller.read(handle, 99), caller.write(handle, b"x")) == (b"0123456x89!", -1)
    assert caller.read(caller.open("old.txt", W + PLUS), 9) == b""
    assert (caller.remove("old.txt"), caller.remove("old.txt"), caller.open("old.txt", R)) == (0, -1, -1)


def test_handles_run_out(files):
    caller = Caller(files)
    assert [caller.open("old.txt", R) for _ in range(MAX_OPEN_FILES + 1)] == [*range(3, MAX_OPEN_FILES + 3), -1]
    caller.computer.reset([0, RAM_START])
    assert caller.open("old.txt", R) == 3


def test_a_buffer_past_the_end_of_memory_faults_and_consumes_nothing():
    caller = Caller(stdin=b"abc")
    with pytest.raises(MachineFaultError, match="bad address 0x20010") as raised:
        caller.read(0, 8192)
    assert raised.value.fault == Fault.BAD_ADDRESS
    assert caller.read(0, 3) == b"abc"


def test_nothing_outside_the_folder_is_reached(tmp_path):
    inside, secret = tmp_path / "inside", tmp_path / "inside-not" / "secret"
    (inside / "sub").mkdir(parents=True)
    secret.parent.mkdir()
    secret.write_text("secret")
    (inside / "link").symlink_to(secret)
    (inside / "dangling").symlink_to(secret.with_name("new"))
    (inside / "door").symlink_to(secret.parent)
    (inside / "near").symlink_to("sub")
    os.mkfifo(inside / "pipe")
    caller = Caller(Folder(inside))
    outside = ["../inside-not/secret", str(secret), "door/secret", "door/new", "sub/../../new", "..", "", "a\0b"]
    for path in (*outside, "link", "dangling", "pipe", "sub"):
        assert [caller.open(path, mode) for mode in (R, W, A + PLUS)] == [-1] * 3, path
    assert [caller.remove(path) for path in outside] == [-1] * len(outside)
    assert caller.remove("link") == 0
    assert (secret.read_text(), [*secret.parent.iterdir()]) == ("secret", [secret])
    assert sorted(path.name for path in tmp_path.iterdir()) == ["inside", "inside-not"]
    assert caller.write(caller.open("near/../near/made", W), b"ok") == 2
    assert (inside / "sub" / "made").read_bytes() == b"ok"
