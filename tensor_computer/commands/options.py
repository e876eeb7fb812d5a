"""Options that several subcommands share."""

import json
from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path
from typing import Any

from tensor_computer.isa.files import MAX_FILE_BYTES, decode, encode
from tensor_computer.isa.program import Program
from train_harness.errors import UserError
from train_harness.outputs import Inputs, write_output
from train_harness.storage import read_bytes, read_text

MAX_ARGUMENT_BYTES = 2**28


def add_program(parser: ArgumentParser) -> None:
    """Take the path of a program, as `options.program`."""
    parser.add_argument("program", metavar="PROGRAM", help="assembly text, or a binary program")


def add_arguments(parser: ArgumentParser) -> None:
    """Take the program's arguments, as `options.args`, for `json_list`."""
    parser.add_argument("--args", metavar="JSON", default="[]", help="arguments, such as '[[3, 1, 2], 5]', or @FILE")


def add_force(parser: ArgumentParser) -> None:
    """Take `options.force`, for `write_output`."""
    parser.add_argument("--force", action="store_true", help="replace a file that is not an earlier output")


def count(text: str) -> int:
    """A whole number that is not negative, such as 1000 or 1_000."""
    if not text.replace("_", "").isdecimal():
        raise ArgumentTypeError(f"expected a whole number, not {text!r}")
    return int(text)


def json_list(text: str, option: str) -> list[Any]:
    """The list that an option spells in JSON, or that the file holds which it names as `@FILE`."""
    try:
        value = json.loads(read_text(text[1:], MAX_ARGUMENT_BYTES) if text.startswith("@") else text)
    except (ValueError, RecursionError) as error:
        raise UserError(f"{option} is not JSON: {error}. Write a list, such as '[3, 5]'.") from None
    if not isinstance(value, list):
        raise UserError(f"{option} takes a JSON list, such as '[3, 5]'.")
    return value


def write_program(path: str | Path, program: Program, inputs: Inputs, force: bool) -> None:
    """Write a binary program. It may take the place of any other, since none is written by hand."""
    try:
        is_program = Path(path).is_file() and bool(decode(read_bytes(path, MAX_FILE_BYTES)))
    except UserError:
        is_program = False
    write_output(path, encode(program), inputs, force or is_program)
