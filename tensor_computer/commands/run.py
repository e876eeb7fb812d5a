"""`python -m tensor_computer run PROGRAM [--args JSON] [--json]`."""

import json
from argparse import ArgumentParser, Namespace
from typing import Any

from tensor_computer.commands import attachments, examples
from tensor_computer.commands.options import add_program, count, json_list
from tensor_computer.isa.files import load_program
from tensor_computer.isa.program import Program


def configure(parser: ArgumentParser) -> None:
    """Declare the options."""
    add_program(parser)
    parser.add_argument("--args", metavar="JSON", default="[]", help="arguments, such as '[[3, 1, 2], 5]', or @FILE")
    parser.add_argument("--json", action="store_true", help="print the outcome as one JSON object")
    parser.add_argument("--max-steps", type=count, metavar="N", help="fail after N instructions (default: no limit)")
    attachments.configure(parser)
    examples.configure(parser)


def main(options: Namespace) -> int:
    """Run the program and print what it leaves."""
    program, arguments = load_program(options.program), json_list(options.args, "--args")
    if options.examples is not None:
        return examples.check_examples(program, options)
    outcome = _interpret(program, arguments, options)
    print(json.dumps(outcome) if options.json else _describe(program, outcome))
    return 0


def _interpret(program: Program, arguments: list[Any], options: Namespace) -> dict[str, Any]:
    with attachments.computer(program, arguments, options) as computer:
        return computer.run(options.max_steps)._asdict()


def _describe(program: Program, outcome: dict[str, Any]) -> str:
    """A line for each entry, with the arrays under the names that the program gives them."""
    names = [array.name for array in program.signature.arrays] if program.signature else ["array 1", "array 2"]
    lines = []
    for key, value in outcome.items():
        lines += zip(names, value, strict=False) if key == "arrays" else [(key, value)]
    return "\n".join(f"{name if name.isprintable() else repr(name)}: {value}" for name, value in lines)
