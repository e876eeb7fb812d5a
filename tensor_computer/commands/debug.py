"""`python -m tensor_computer debug PROGRAM [--args JSON]`, with commands from a terminal or standard input."""

import io
from argparse import ArgumentParser, Namespace

from tensor_computer.commands import attachments
from tensor_computer.commands.options import add_arguments, add_program, json_list
from tensor_computer.isa.files import load_program
from train_harness.status import USER_ERROR
from train_harness.storage import read_bytes

MAX_INPUT_BYTES = 2**28


def configure(parser: ArgumentParser) -> None:
    """Declare the options."""
    add_program(parser)
    add_arguments(parser)
    parser.add_argument("--stdin", metavar="FILE", help="what the program reads from the console (default: nothing)")
    parser.add_argument("--bare", action="store_true", help="leave out the cache and paging, which the profile reads")
    attachments.configure(parser)


def main(options: Namespace) -> int:
    """Take commands until `quit` or the end of the input. A script fails if any of its commands was refused."""
    program, arguments = load_program(options.program), json_list(options.args, "--args")
    from tensor_computer.discrete.debug_shell import Shell
    from tensor_computer.discrete.debugger import Debugger
    from tensor_computer.discrete.devices.rings import Console

    options.attach += [] if options.bare else ["cache", "paging"]
    console = Console(io.BytesIO(read_bytes(options.stdin, MAX_INPUT_BYTES) if options.stdin else b""))
    with attachments.computer(program, arguments, options, console=console, kind=Debugger) as debugger:
        shell = Shell(debugger)
        shell.converse()
    return USER_ERROR if shell.refusals and not shell.interactive else 0
