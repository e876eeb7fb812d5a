"""Runs C programs on the machine, the compiler among them."""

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
from tensor_computer.discrete.devices.folders import FileSystem, MemoryFiles, refusal
from tensor_computer.discrete.devices.rings import Console, Timer
from tensor_computer.isa.faults import StepLimitError
from tensor_computer.isa.program import Program

STATUS_MASK = 0xFF
MAX_COMPILER_STEPS = 4_000_000_000  # the largest source that fits in memory takes fewer


class Sources(MemoryFiles):
    """What the compiler can open: the texts given, and the host's regular files, which it may only read."""

    def open(self, path: str, mode: str) -> BinaryIO:
        """Open a file to read."""
        if path in self.contents:
            return io.BytesIO(self.contents[path])
        if not stat.S_ISREG(os.stat(path).st_mode):
            raise refusal(errno.EACCES)
        return Path(path).open("rb")


class Outcome(NamedTuple):
    """How a C program ended, what it printed, and the instructions that it executed."""

    status: int
    output: bytes
    errors: str
    steps: int


def run_program(
    program: Program,
    arguments: Sequence[str] = (),
    stdin: bytes = b"",
    files: FileSystem | None = None,
    max_steps: int | None = None,
) -> Outcome:
    """Run a C program with `arguments` as argv[1:], capturing its output. It can open only `files`."""
    output, errors = io.BytesIO(), io.BytesIO()
    console = Console(io.BytesIO(stdin), output, errors)
    devices = [console, Timer(), HostFiles(console, files, ["program", *arguments])]
    result, _, steps = Computer(program, devices=devices).run(max_steps)
    return Outcome(result & STATUS_MASK, output.getvalue(), errors.getvalue().decode(errors="replace"), steps)


class Compiler(NamedTuple):
    """A stage of the compiler, and the folders of the standard headers."""

    program: Program
    include_folders: tuple[Path, ...]

    def translate(self, path: str, options: Sequence[str] = (), texts: Mapping[str, bytes] | None = None) -> Outcome:
        """Compile one file, which is one of `texts` or else on the host. Raises CompileError with the diagnostics."""
        arguments = [*options, *(f"-I{folder}" for folder in self.include_folders), path]
        try:
            outcome = run_program(self.program, arguments, files=Sources(texts), max_steps=MAX_COMPILER_STEPS)
        except StepLimitError:
            raise CompileError(f"{path}: error: too intricate to compile in {MAX_COMPILER_STEPS:,} steps") from None
        if outcome.status:
            raise CompileError(outcome.errors.rstrip())
        return outcome
