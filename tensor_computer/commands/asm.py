"""`python -m tensor_computer asm PROGRAM [-o OUT]`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tensor_computer.commands.options import add_program, refuse_to_overwrite
from tensor_computer.isa.files import load_program, save_program


def configure(parser: ArgumentParser) -> None:
    """Declare the options."""
    add_program(parser)
    parser.add_argument("-o", "--output", metavar="OUT", help="the file to write (default: PROGRAM, ending in .bin)")


def main(options: Namespace) -> int:
    """Write the binary form."""
    program = load_program(options.program)
    output = options.output or Path(options.program).with_suffix(".bin")
    refuse_to_overwrite(output, options.program)
    save_program(program, output)
    return 0
