"""The host-file port: open, read and write files in blocks, and fetch the program's arguments.

Write the address of a request, four words, to port 5, then read the result from it; -1 is failure.

    0 OPEN(path, length, mode)      a handle. Modes are 0 r, 1 w and 2 a, and 4 more for +. Handles 0-2 are the console.
    1 CLOSE(handle)                 0
    2 READ(handle, buffer, size)    the bytes moved; 3 WRITE likewise
    4 SEEK(handle, offset, whence)  the position
    5 REMOVE(path, length)          0
    6 ARGUMENT(index, buffer, size) the argument's whole length
    7 IS_TERMINAL(handle)           1 or 0
    8 ERROR()                       why the last failed call did, as Linux's errno
    9 BUFFER(handle, address)       0. The address is of three words: a buffer's start, its end, and nonzero while it
                                    holds output. After a fault, the host writes that output.

By default there are no files. `Folder(path)` offers the regular files in and below one folder, and neither `..` nor a
symbolic link leads out of it. `MemoryFiles(contents)` offers files held in memory. At most 256 are open, and a path has
at most 4,096 bytes.
"""

import errno
import io
import os
import struct
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from typing import BinaryIO, NamedTuple, Protocol

from tensor_computer.discrete.bus import Bus, Device
from tensor_computer.discrete.devices.folders import FileSystem, refusal
from tensor_computer.discrete.devices.rings import Console
from tensor_computer.isa.devices import (
    FAILED,
    FILE_MODES,
    MAX_OPEN_FILES,
    MAX_PATH_BYTES,
    FileCall,
    FileError,
    Port,
    peripheral_register,
)
from tensor_computer.isa.faults import DeviceError
from tensor_computer.isa.semantics import INT_MAX, MASK, wrap

REQUEST = struct.Struct("<4I")
BUFFER = struct.Struct("<3I")  # its start, the end of its contents, and 0 unless those are output
STANDARD_MODES = ("rb", "wb", "wb")


class Blocks(Protocol):
    """A program's memory. Each method raises DeviceError for a block that is not mapped."""

    def check(self, address: int, size: int) -> None:
        """Refuse a block that is not mapped."""

    def read(self, address: int, size: int) -> bytes:
        """A block of memory."""

    def write(self, address: int, contents: bytes) -> None:
        """Replace a block of memory."""


class OpenFile(NamedTuple):
    """What a handle stands for."""

    stream: BinaryIO
    mode: str


class HostFiles(Device):
    """Serves requests on `files`. Handles 0, 1 and 2 are the console's streams."""

    def __init__(
        self, console: Console, files: FileSystem | None = None, arguments: Sequence[str | bytes] = ()
    ) -> None:
        self.console, self.files = console, files or FileSystem()
        self.arguments = [os.fsencode(argument) for argument in arguments]
        self._open: dict[int, OpenFile] = {}
        self._buffers: dict[int, int] = {}  # the address of each handle's BUFFER
        self._result = self._error = 0

    def attach(self, bus: Bus) -> None:
        """Map the port, with no file open."""
        self.halt()
        self._result = self._error = 0
        bus.writers[peripheral_register(Port.FILES)] = lambda address: self.call(bus, address & MASK)
        bus.readers[peripheral_register(Port.FILES)] = lambda: self._result

    def halt(self) -> None:
        """Close the files that the program left open."""
        self._buffers.clear()
        while self._open:
            self._close(next(iter(self._open)))

    def write_buffers(self, memory: Blocks) -> None:
        """Write the output that the program still held when a fault stopped it."""
        for handle, address in self._buffers.items():
            with suppress(DeviceError, OSError, ValueError):  # the fault may have come of damage to this very memory
                start, end, is_output = BUFFER.unpack(memory.read(address, BUFFER.size))
                if is_output and start < end:
                    self._write(handle, memory.read(start, end - start))
        self.halt()

    def call(self, memory: Blocks, address: int) -> int:
        """Serve the request at an address, and give its result."""
        try:
            self._result = self._serve(memory, *REQUEST.unpack(memory.read(address, REQUEST.size)))
        except BrokenPipeError:  # nobody reads the output any more, which ends a process
            raise
        except OSError as error:
            name = "ESPIPE" if isinstance(error, io.UnsupportedOperation) else errno.errorcode.get(error.errno or 0, "")
            self._result, self._error = FAILED, int(FileError.__members__.get(name, FileError.EIO))
        except ValueError:
            self._result, self._error = FAILED, int(FileError.EINVAL)
        return self._result

    def _serve(self, memory: Blocks, call: int, a: int, b: int, c: int) -> int:
        match FileCall(call):
            case FileCall.OPEN:
                return self._open_file(_path(memory, a, b), c)
            case FileCall.CLOSE:
                return self._close(a)
            case FileCall.READ:
                return self._read(memory, a, b, c)
            case FileCall.WRITE:
                return self._write(a, memory.read(b, c))
            case FileCall.SEEK:
                return self._seek(a, wrap(b), c)
            case FileCall.REMOVE:
                self.files.remove(_path(memory, a, b))
                return 0
            case FileCall.ARGUMENT:
                if a >= len(self.arguments):
                    return FAILED
                memory.write(b, self.arguments[a][:c])
                return len(self.arguments[a])
            case FileCall.IS_TERMINAL:
                return int(self._file(a).stream.isatty())
            case FileCall.ERROR:
                return self._error
            case FileCall.BUFFER:
                self._file(a)
                self._buffers[a] = b
                return 0

    def _file(self, handle: int) -> OpenFile:
        if handle < len(STANDARD_MODES):
            return OpenFile(self.console.stream(handle), STANDARD_MODES[handle])
        if handle not in self._open:
            raise refusal(errno.EBADF)
        return self._open[handle]

    def _open_file(self, path: str, mode: int) -> int:
        if mode not in FILE_MODES:
            raise refusal(errno.EINVAL)
        if len(self._open) == MAX_OPEN_FILES:
            raise refusal(errno.EMFILE)
        handle = next(handle for handle in count(len(STANDARD_MODES)) if handle not in self._open)
        self._open[handle] = OpenFile(self.files.open(path, FILE_MODES[mode]), FILE_MODES[mode])
        return handle

    def _close(self, handle: int) -> int:
        stream = self._file(handle).stream
        self._buffers.pop(handle, None)
        if self._open.pop(handle, None):
            stream.close()
        return 0

    def _read(self, memory: Blocks, handle: int, address: int, size: int) -> int:
        memory.check(address, size)
        stream, mode = self._file(handle)
        if mode in ("wb", "ab"):
            raise refusal(errno.EBADF)
        self.console.pause()
        # A terminal or a pipe gives what it has, where `read` would wait for all of it.
        contents = stream.read1(size) if handle == 0 and isinstance(stream, io.BufferedReader) else stream.read(size)
        memory.write(address, contents)
        return len(contents)

    def _write(self, handle: int, contents: bytes) -> int:
        stream, mode = self._file(handle)
        if mode == "rb":
            raise refusal(errno.EBADF)
        if "a" in mode:
            stream.seek(0, os.SEEK_END)
        self.console.pause()
        stream.write(contents)
        stream.flush()
        return len(contents)

    def _seek(self, handle: int, offset: int, whence: int) -> int:
        if whence > os.SEEK_END:
            raise refusal(errno.EINVAL)
        stream = self._file(handle).stream
        before = stream.tell()
        position = stream.seek(0, whence) + offset
        if not 0 <= position <= INT_MAX:
            stream.seek(before)
            raise refusal(errno.EINVAL)
        return stream.seek(position)


def _path(memory: Blocks, address: int, size: int) -> str:
    if size > MAX_PATH_BYTES:
        raise refusal(errno.ENAMETOOLONG)
    return os.fsdecode(memory.read(address, size))
