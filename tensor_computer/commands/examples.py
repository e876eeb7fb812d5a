"""`run PROGRAM --examples FILE`: check a program against a file's rows, and fill in their blank results."""

import json
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from tensor_computer.isa.program import Program
from train_harness.errors import UserError
from train_harness.outputs import check_output, write_output
from train_harness.status import print_file

if TYPE_CHECKING:
    from tensor_computer.tasks.checking import Checked
    from tensor_computer.tasks.packets.checking import CheckedPackets
    from tensor_computer.tasks.readers.examples import Layout

COLUMN_OPTIONS = {
    "arguments": "the arguments' columns, by name or number; FIRST..LAST is one array",
    "result": "the results' columns",
    "after": "the columns of the arrays' final contents",
    "hex": "columns in hex with no 0x",
    "decimal": "columns in decimal",
    "arrays": "columns in which every cell is an array",
    "digits": "columns in which every cell is an array of its digits",
}
FILE_OPTIONS = {
    "dates": ("ORDER", "of day, month and year: dmy, mdy or ymd"),
    "decimal_mark": ("MARK", "point or comma"),
    "sheet": ("NAME", "the sheet of a workbook"),
}
PRINTED_FAILURES = 10


def configure(parser: ArgumentParser) -> None:
    """Declare the options."""
    group = parser.add_argument_group("examples")
    group.add_argument("--examples", metavar="FILE", help="check a CSV, Excel or JSON Lines file, and fill blanks")
    group.add_argument("--output", metavar="FILE", help="where the filled-in rows go (default: standard output)")
    group.add_argument("--complete", action="store_true", help="for a check learned from packets: add it to each line")
    for name, meaning in COLUMN_OPTIONS.items():
        group.add_argument(f"--{name}", metavar="A,B", type=lambda text: text.split(","), help=meaning)
    for name, (value, meaning) in FILE_OPTIONS.items():
        group.add_argument(f"--{name.replace('_', '-')}", metavar=value, help=meaning)


def refuse_idle_options(options: Namespace) -> None:
    """Refuse an option that would have no effect, with or without `--examples`."""
    if options.examples is None:
        idle, reason = ["output", "complete", *COLUMN_OPTIONS, *FILE_OPTIONS], "goes with --examples"
    else:
        idle, reason = ["attach", "disk", "screen", "files", "ways", "counters"], "is for one run, not for --examples"
    if given := [name for name in idle if getattr(options, name)]:
        raise UserError(f"--{given[0].replace('_', '-')} {reason}.")


def check_examples(program: Program, options: Namespace) -> int:
    """Run every row. The exit status is 1 if any is wrong, faults or does not halt."""
    from tensor_computer.tasks.readers.files import WORKBOOK_SUFFIXES

    if options.args != "[]":
        raise UserError("--examples takes the arguments from its file, so leave out --args.")
    if options.output:
        if Path(options.output).suffix.lower() in WORKBOOK_SUFFIXES:
            raise UserError(f"{options.output}: the completed table is written as CSV, so name it .csv.")
        check_output(options.output, [options.examples, options.program], options.force)
    checked = _checked(program, options)
    if options.output:
        write_output(options.output, checked.completed(), force=options.force)
    if options.json:
        report = {"passed": checked.passed, "failed": checked.failed, "failures": checked.failures}
        print(json.dumps({**report, "filled": checked.filled(), "notes": checked.notes}))
    else:
        shown = bool(checked.answers) and not options.output
        if shown:
            print_file(checked.completed())
        lines = [*checked.notes, *(f"{f['source']}: {f['cause']}" for f in checked.failures[:PRINTED_FAILURES])]
        counts = f"{checked.passed:,} right, {checked.failed:,} wrong, {len(checked.answers):,} filled in"
        lines.append(f"Of {checked.passed + checked.failed + len(checked.answers):,} rows: {counts}.")
        print("\n".join(lines), file=sys.stderr if shown else sys.stdout)
    return int(checked.failed > 0)


def _checked(program: Program, options: Namespace) -> "Checked | CheckedPackets":
    from tensor_computer.tasks.checking import check_file
    from tensor_computer.tasks.packets.checking import check_packets, framing_of

    if framing_of(program) is None:
        if options.complete:
            raise UserError("--complete is for a program learned from packets. Blank results are filled in without it.")
        return check_file(program, options.examples, _layout(options), options.max_steps)
    if given := [name for name in (*COLUMN_OPTIONS, *FILE_OPTIONS) if getattr(options, name)]:
        raise UserError(f"--{given[0].replace('_', '-')} is for a table. This program reads one packet a line.")
    return check_packets(program, options.examples, options.complete, options.max_steps)


def _layout(options: Namespace) -> "Layout":
    from tensor_computer.tasks.readers.examples import Layout

    return Layout(**{name: getattr(options, name) for name in (*COLUMN_OPTIONS, *FILE_OPTIONS)}, spelling="--{}={}")
