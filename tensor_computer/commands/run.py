"""`python -m tensor_computer run PROGRAM [--args JSON | --image FILE] [--json]`."""

import io
import json
from argparse import REMAINDER, ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from tensor_computer.commands import attachments, examples
from tensor_computer.commands.options import add_arguments, add_program, count, json_list
from tensor_computer.isa.files import load_program
from tensor_computer.isa.program import Program
from train_harness.errors import UserError

if TYPE_CHECKING:
    from tensor_computer.language.schema import Schema

MACHINE_OPTIONS = ("native", "counters", "attach", "disk", "screen", "files")


def configure(parser: ArgumentParser) -> None:
    """Declare the options."""
    add_program(parser)
    add_arguments(parser)
    parser.add_argument("--image", metavar="FILE", help="a picture, as the argument of a program with weights")
    parser.add_argument("--json", action="store_true", help="print the outcome as one JSON object")
    parser.add_argument("--max-steps", type=count, metavar="N", help="fail after N instructions (default: no limit)")
    parser.add_argument("--counters", action="store_true", help="also print what the devices have counted")
    parser.add_argument("--native", action="store_true", help="compile to host code first, and count no steps")
    parser.add_argument("--argv", nargs=REMAINDER, default=[], help="pass the rest of the line to a C program's main")
    attachments.configure(parser)
    examples.configure(parser)


def main(options: Namespace) -> int:
    """Run the program and print what it leaves."""
    program, arguments = load_program(options.program), json_list(options.args, "--args")
    if options.native and (options.counters or options.max_steps is not None or options.examples is not None):
        raise UserError("Native code counts no steps, so --native goes without --max-steps, --counters and --examples.")
    examples.refuse_idle_options(options)
    if options.image is not None:
        if arguments or options.examples is not None:
            raise UserError("--image is the program's one argument, so it goes without --args and --examples.")
        from tensor_computer.agents.networks.pictures import ImageFormat, read_picture

        arguments = [read_picture(options.image, ImageFormat.of(program)).ravel()]
    if options.examples is not None:
        return examples.check_examples(program, options)
    if schema := _schema_to_use(program, options):
        from tensor_computer.commands.typed import run_typed

        return run_typed(program, schema, arguments, options)
    outcome = _interpret(program, arguments, options)
    if options.image is not None and not options.json:
        del outcome["arrays"]
    print(json.dumps(outcome) if options.json else _describe(program, outcome))
    return 0


def _schema_to_use(program: Program, options: Namespace) -> "Schema | None":
    """The program's types, unless an option that is about the machine itself needs it to be called with words."""
    if not program.types:
        return None
    from tensor_computer.language.passing import BLOCKS
    from tensor_computer.language.stored import schema_of

    given = [name for name in MACHINE_OPTIONS if getattr(options, name)]
    if given and program.signature == BLOCKS:
        raise UserError(f"--{given[0]} is for programs whose arguments fit in four registers, and this one's do not.")
    return None if given else schema_of(program)


def _interpret(program: Program, arguments: list[Any], options: Namespace) -> dict[str, Any]:
    from tensor_computer.discrete.devices.rings import Console

    output = io.BytesIO()  # JSON is all that goes to standard output, so it carries what the program prints
    console, argv = Console(stdout=output if options.json else None), [options.program, *options.argv]
    sent: dict[str, list[int]] = {}
    with attachments.computer(program, arguments, options, argv=argv, console=console, sent=sent) as computer:
        if options.native:
            from tensor_computer.native.on_stack_replacement import run_natively

            run_natively(computer)
        outcome = computer.run(options.max_steps)._asdict() | sent | (computer.counters if options.counters else {})
    if options.native:
        del outcome["steps"]
    return outcome | ({"output": output.getvalue().decode(errors="replace")} if output.getvalue() else {})


def _describe(program: Program, outcome: dict[str, Any]) -> str:
    """A line for each entry, with the arrays under the names that the program gives them."""
    names = [array.name for array in program.signature.arrays] if program.signature else ["array 1", "array 2"]
    lines: list[tuple[str, Any]] = []
    for key, value in outcome.items():
        lines += zip(names, value, strict=False) if key == "arrays" else [(key, value)]
    return "\n".join(f"{name if name.isprintable() else repr(name)}: {value}" for name, value in lines)
