"""`python -m tensor_computer asm PROGRAM [-o OUT]`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tensor_computer.commands.options import add_force, add_program, write_program
from tensor_computer.isa.files import load_program


def configure(parser: ArgumentParser) -> None:
    """Declare the options."""
    add_program(parser)
    parser.add_argument("-o", "--output", metavar="OUT", help="the file to write (default: PROGRAM, ending in .bin)")
    add_force(parser)


def main(options: Namespace) -> int:
    """Write the binary form."""
    program = load_program(options.program)
    output = options.output or Path(options.program).with_suffix(".bin")
    write_program(output, program, [options.program], options.force)
    return 0
