"""The options that attach devices, and the computer that they describe."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from tensor_computer.isa.program import Program

if TYPE_CHECKING:
    from tensor_computer.discrete.computer import Computer


def configure(parser: ArgumentParser) -> None:
    """Declare the options."""
    group = parser.add_argument_group("devices")
    group.add_argument("--files", metavar="FOLDER", help="let the program read and write the files in this folder")


@contextmanager
def computer(program: Program, arguments: list[Any], options: Namespace) -> Iterator["Computer"]:
    """The program, loaded on a computer with the devices that it and the options ask for."""
    from tensor_computer.discrete.computer import Computer
    from tensor_computer.discrete.devices.files import HostFiles
    from tensor_computer.discrete.devices.folders import Folder
    from tensor_computer.discrete.devices.rings import Console

    console = Console()
    files = HostFiles(console, Folder(options.files) if options.files else None, [options.program])
    yield Computer(program, arguments, [console, files])
