"""Runs the compiler on the machine."""

import errno
import io
import os
import stat
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import BinaryIO, NamedTuple

from cc.linker import CompileError
from tensor_computer.discrete.computer import Computer
from tensor_computer.discrete.devices.files import HostFiles
from tensor_computer.discrete.devices.folders import MemoryFiles
from tensor_computer.discrete.devices.rings import Console
from tensor_computer.isa.program import Program


class Sources(MemoryFiles):
    """What the compiler can open: the texts given, and the host's regular files, which it may only read."""

    def open(self, path: str, mode: str) -> BinaryIO:
        """Open a file to read."""
        if path in self.contents:
            return io.BytesIO(self.contents[path])
        if not stat.S_ISREG(os.stat(path).st_mode):
            raise OSError(errno.EACCES, os.strerror(errno.EACCES))
        return Path(path).open("rb")


class Translation(NamedTuple):
    """What a run of the compiler printed, and the instructions that it took."""

    output: bytes
    warnings: str
    steps: int


class Compiler(NamedTuple):
    """A stage of the compiler, and the folders of the standard headers."""

    program: Program
    include_folders: tuple[Path, ...]

    def translate(
        self, path: str, options: Sequence[str] = (), texts: Mapping[str, bytes] | None = None
    ) -> Translation:
        """Compile one file, which is one of `texts` or else on the host. Raises CompileError with the diagnostics."""
        output, errors = io.BytesIO(), io.BytesIO()
        console = Console(io.BytesIO(), output, errors)
        arguments = ["cc", *options, *(f"-I{folder}" for folder in self.include_folders), path]
        outcome = Computer(self.program, devices=[HostFiles(console, Sources(texts), arguments)]).run()
        diagnostics = errors.getvalue().decode(errors="replace")
        if outcome.result:
            raise CompileError(diagnostics.rstrip())
        return Translation(output.getvalue(), diagnostics, outcome.steps)
