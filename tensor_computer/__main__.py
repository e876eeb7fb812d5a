"""Run, assemble and inspect programs for the tensor computer."""

import argparse
import importlib
import sys
from collections.abc import Sequence

from tensor_computer.commands.status import exit_status
from train_harness.process import prepare_process

# Each is a module in `commands`, and only the one that is asked for is imported.
COMMANDS = {
    "run": "run a program and print its result",
    "asm": "assemble a program into the binary format",
    "disasm": "print a program as assembly",
    "debug": "step through a program, with breakpoints, watchpoints, a trace and a profile",
    "verify": "prove that two programs do the same, or find an input on which they differ",
    "export": "translate a program to assembly, an object file, C or an executable",
    "simplify": "shorten an obfuscated expression or C function, with a proof",
    "record": "write down what you do on a web page, for a GUI agent to learn from",
    "replay": "play a saved GUI agent in the browser, and record a GIF",
}


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a subcommand, and give its exit status."""
    if arguments is None:
        prepare_process()
        arguments = sys.argv[1:]
    name = "python -m tensor_computer" if __name__ == "__main__" else "tc-vm"
    parser = argparse.ArgumentParser(name, description=__doc__)
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for command, summary in COMMANDS.items():
        subparser = subparsers.add_parser(command, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        if command in arguments[:1]:
            module = importlib.import_module(f"tensor_computer.commands.{command}")
            module.configure(subparser)
    options = parser.parse_args(arguments)
    return exit_status(lambda: module.main(options))


if __name__ == "__main__":
    sys.exit(main())
