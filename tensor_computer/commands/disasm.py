"""`python -m tensor_computer disasm PROGRAM [-o OUT]`."""

from argparse import ArgumentParser, Namespace

from tensor_computer.commands.options import add_force, add_program
from tensor_computer.isa.disassembler import disassemble
from tensor_computer.isa.files import load_program
from train_harness.outputs import write_output
from train_harness.status import print_file


def configure(parser: ArgumentParser) -> None:
    """Declare the options."""
    add_program(parser)
    parser.add_argument("-o", "--output", metavar="OUT", help="the file to write (default: standard output)")
    add_force(parser)


def main(options: Namespace) -> int:
    """Print or write the text."""
    text = disassemble(load_program(options.program))
    if options.output:
        write_output(options.output, text, [options.program], options.force)
    else:
        print_file(text)
    return 0
