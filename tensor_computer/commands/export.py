"""`python -m tensor_computer export PROGRAM -o OUT [--target aarch64]`."""

import stat
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path

from tensor_computer.commands.options import add_force, add_program
from tensor_computer.isa.files import load_program
from tensor_computer.native.export import HOST, TRIPLES, Export
from train_harness.errors import UserError
from train_harness.outputs import write_outputs

SUFFIXES = {"assembly": ".s", "object": ".o", "header": ".h", "c": ".c", "executable": ""}
READ_BITS = stat.S_IRUSR | stat.S_IRGRP | stat.S_IROTH


def configure(parser: ArgumentParser) -> None:
    """Declare the options."""
    add_program(parser)
    add = parser.add_argument
    add("-o", "--output", metavar="OUT", help="the file to write (default: PROGRAM, with the ending of its form)")
    add("--to", choices=SUFFIXES, help="the form (default: from OUT's ending, .s, .o, .h or .c; else executable)")
    add("--target", choices=TRIPLES, default=HOST, help="the processor (default: %(default)s)")
    add("--name", help="the function is tc_NAME (default: from OUT)")
    add("--linker", metavar="COMMAND", help="the C compiler that links an executable (default: $CC, or cc)")
    add_force(parser)


def main(options: Namespace) -> int:
    """Write the export, and beside assembly or an object its header."""
    program = load_program(options.program)
    ending = Path(options.output or "").suffix
    form = options.to or next((form for form, suffix in SUFFIXES.items() if suffix == ending), None)
    output = Path(options.output or Path(options.program).with_suffix(SUFFIXES[options.to or "executable"]))
    if not form or not output.name:
        raise UserError(
            f"{output}: its name does not say which form to write. End it in .s, .o, .h or .c, or give --to."
        )
    forms = {output: form}
    if form in ("assembly", "object") and output.suffix == SUFFIXES[form]:
        forms[output.with_suffix(".h")] = "header"
    export = Export(program, options.name or output.stem)
    makers: dict[str, Callable[[], str | bytes]] = {
        "assembly": lambda: export.assembly(options.target),
        "object": lambda: export.object_file(options.target),
        "header": export.header,
        "c": export.c_source,
        "executable": lambda: export.executable(options.target, options.linker),
    }
    write_outputs({path: makers[each]() for path, each in forms.items()}, [options.program], options.force)
    if form == "executable" and output.is_file():
        mode = output.stat().st_mode
        output.chmod(mode | (mode & READ_BITS) >> 2)
    return 0
