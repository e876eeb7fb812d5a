"""Options that several subcommands share."""

import json
from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path
from typing import Any

from train_harness.errors import UserError
from train_harness.storage import read_text

MAX_ARGUMENT_BYTES = 2**28


def add_program(parser: ArgumentParser) -> None:
    """Take the path of a program, as `options.program`."""
    parser.add_argument("program", metavar="PROGRAM", help="assembly text, or a binary program")


def add_arguments(parser: ArgumentParser) -> None:
    """Take the program's arguments, as `options.args`, for `json_list`."""
    parser.add_argument("--args", metavar="JSON", default="[]", help="arguments, such as '[[3, 1, 2], 5]', or @FILE")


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


def refuse_to_overwrite(output: str | Path, *inputs: str | None) -> None:
    """Refuse an output that is one of the command's inputs."""
    if any(path and Path(output).resolve() == Path(path).resolve() for path in inputs):
        raise UserError(f"{output}: is also an input, and would be overwritten. Choose another name.")
