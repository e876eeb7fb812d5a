"""`python -m tensor_computer export PROGRAM -o OUT [--to FORM] [--target aarch64]`."""

import stat
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from tensor_computer.commands.options import add_force, add_program
from tensor_computer.isa.files import load_program
from tensor_computer.isa.program import Program
from tensor_computer.native.export import HOST, TRIPLES, Export
from train_harness.errors import UserError
from train_harness.outputs import write_outputs

SUFFIXES = {"assembly": ".s", "object": ".o", "header": ".h", "c": ".c", "executable": ""}
SUFFIXES |= {"python": ".py", "sql": ".sql", "formula": ".formula"}
READABLE = ("c", "python", "sql", "formula")
READ_BITS = stat.S_IRUSR | stat.S_IRGRP | stat.S_IROTH


def configure(parser: ArgumentParser) -> None:
    """Declare the options."""
    add_program(parser)
    add = parser.add_argument
    add("-o", "--output", metavar="OUT", help="the file to write (default: PROGRAM, with the ending of its form)")
    add("--to", choices=SUFFIXES, help="the form (default: from OUT's ending, such as .c or .sql; else executable)")
    add("--exact", action="store_true", help="give C instruction by instruction, even where there is readable C")
    add("--cells", metavar="A2,C2", help="the cells that hold a formula's arguments (default: A2, B2 and so on)")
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
        endings = ", ".join(filter(None, SUFFIXES.values()))
        raise UserError(f"{output}: its name does not say which form to write. Use one of {endings}, or give --to.")
    if (options.cells and form != "formula") or (options.exact and form in READABLE[1:]):
        raise UserError("--cells is only for a formula, and --exact only for C.")
    if form in READABLE and not options.exact and (text := _readable(program, form, output, options)):
        write_outputs({output: text}, [options.program], options.force)
        return 0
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


def _readable(program: Program, form: str, output: Path, options: Namespace) -> str | None:
    """The program's tree in another language. Without a tree there is only the exact C."""
    from tensor_computer.language.stored import function_of

    if (function := function_of(program)) is None:
        if form == "c":
            return None
        raise UserError(
            f"{options.program}: only a program that was learned as an expression, and not edited since, can be "
            f"exported as {form}. Any program can be exported as C, and a run's folder has program.py."
        )
    from tensor_computer.language.printing import c, formula, python, sql

    if form == "c":
        return c.to_c(function, options.name or output.stem)
    if form == "python":
        return python.to_python(replace(function, name=options.name or function.name)).source
    if form == "sql":
        return sql.to_sql(function)
    return "".join(f"{each}\n" for each in formula.to_formulas(function, options.cells and options.cells.split(",")))
