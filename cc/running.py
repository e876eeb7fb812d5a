"""Runs a compiled program as a shell runs a command."""

import errno
import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import BinaryIO

from cc.toolchain import STATUS_MASK
from tensor_computer.commands import attachments
from tensor_computer.discrete.devices.folders import MemoryFiles, refusal
from tensor_computer.isa.faults import Fault, MachineFaultError
from tensor_computer.isa.opcodes import SP
from tensor_computer.isa.program import Program
from tensor_computer.native.on_stack_replacement import run_quickly

FAULTED = 139  # what a shell shows for SIGSEGV


class Scratchpad(MemoryFiles):
    """An empty folder in memory, for a program that was given none on the host."""

    withheld: str | None = None  # a file that the program asked for, and that only the host has

    def open(self, path: str, mode: str) -> BinaryIO:
        """Open a file that lies directly in the folder."""
        name = path.removeprefix("./")
        if "r" in mode and name not in self.contents and os.path.isfile(path):
            self.withheld = path
        if PurePosixPath(path).name != name or name in ("", ".."):
            raise refusal(errno.ENOENT)
        return super().open(name, mode)

    def remove(self, path: str) -> None:
        """Delete a file."""
        super().remove(path.removeprefix("./"))


def run(program: Program, arguments: Sequence[str], options: Namespace) -> int:
    """Run a program with the devices that the options attach, and give its exit status."""
    scratchpad = Scratchpad()
    try:
        with attachments.computer(program, [], options, argv=arguments, files=scratchpad) as computer:
            result = run_quickly(computer) if options.max_steps is None else computer.run(options.max_steps).result
    except MachineFaultError as error:
        overflowed = error.fault == Fault.STACK_OVERFLOW or computer.registers[SP] > computer.layout.stack.end
        hint = f"; the stack has {program.stack:,} bytes, and --stack sets that" if overflowed else ""
        print(f"in {_function_at(program, error.pc)}: {error}{hint}", file=sys.stderr)
        return FAULTED
    finally:
        if scratchpad.withheld:
            print(f"cc: note: {scratchpad.withheld!r} was out of reach; --files FOLDER opens a folder", file=sys.stderr)
    if scratchpad.contents:
        names = ", ".join(map(repr, scratchpad.contents))
        print(f"cc: note: {names} existed only in memory; --files FOLDER keeps what is written", file=sys.stderr)
    return result & STATUS_MASK


def _function_at(program: Program, pc: int) -> str:
    starts = [(position, label) for label, position in program.labels.items() if label[0] == "_" and position <= pc]
    return max(starts, default=(0, "_main"))[1][1:].split(".")[0]
