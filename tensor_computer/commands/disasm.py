"""`python -m tensor_computer disasm PROGRAM [-o OUT]`."""

from argparse import ArgumentParser, Namespace

from tensor_computer.commands.options import add_program, refuse_to_overwrite
from tensor_computer.isa.disassembler import disassemble
from tensor_computer.isa.files import load_program
from train_harness.storage import write_atomically


def configure(parser: ArgumentParser) -> None:
    """Declare the options."""
    add_program(parser)
    parser.add_argument("-o", "--output", metavar="OUT", help="the file to write (default: standard output)")


def main(options: Namespace) -> int:
    """Print or write the text."""
    text = disassemble(load_program(options.program))
    if options.output:
        refuse_to_overwrite(options.output, options.program)
        write_atomically(options.output, text)
    else:
        print(text, end="")
    return 0
