"""`python -m tensor_computer verify PROGRAM OTHER [--assume CONDITION]`."""

import json
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from tensor_computer.commands.options import add_program, count
from tensor_computer.isa.files import load_program
from tensor_computer.verify.limits import DEFAULT_ARRAY_BOUND, DEFAULT_LOOP_BOUND, DEFAULT_SECONDS

if TYPE_CHECKING:
    from tensor_computer.verify.equivalence import Proof

STATUSES = {"PROVED": 0, "REFUTED": 1, "UNKNOWN": 3, "BOUNDED": 4}  # by verdict


def configure(parser: ArgumentParser) -> None:
    """Declare the options."""
    add_program(parser)
    add = parser.add_argument
    add("other", metavar="OTHER", help="the program to compare it with")
    add("--assume", action="append", default=[], metavar="CONDITION", help="a precondition, such as '0 <= x < 100'")
    add("--signature", metavar="TEXT", help="the arguments and result, such as 'values[], key -> index'")
    for option, default, text in (
        ("--array-bound", DEFAULT_ARRAY_BOUND, "the longest array"),
        ("--loop-bound", DEFAULT_LOOP_BOUND, "the most rounds of a loop, over the whole run"),
    ):
        add(option, type=count, default=default, metavar="N", help=f"{text} (default: %(default)s)")
    add("--seconds", type=float, default=DEFAULT_SECONDS, help="the time limit (default: %(default)g)")
    add("--json", action="store_true", help="print the answer as one JSON object")


def main(options: Namespace) -> int:
    """Print the verdict. The status is 0 only for a proof that covers every input."""
    programs = load_program(options.program), load_program(options.other)

    from tensor_computer.verify.equivalence import verify
    from tensor_computer.verify.preconditions import parse_signature

    proof = verify(
        *programs,
        None if options.signature is None else parse_signature(options.signature),
        preconditions=options.assume,
        array_bound=options.array_bound,
        loop_bound=options.loop_bound,
        seconds=options.seconds,
    )
    print(json.dumps(_as_json(proof)) if options.json else _describe(proof, options))
    return STATUSES[proof.verdict.name]


def _describe(proof: "Proof", options: Namespace) -> str:
    lines = [f"{proof.verdict.value}: {proof.detail}"]
    if proof.counterexample:
        arguments, first, second = proof.counterexample
        names = [name if name.isprintable() else repr(name) for name, _ in proof.signature.arguments]
        if names:
            lines[0] += " at " + ", ".join(map("{} = {}".format, names, arguments))
        lines += [f"  {options.program} {first}", f"  {options.other} {second}"]
    return "\n".join(lines)


def _as_json(proof: "Proof") -> dict[str, Any]:
    answer: dict[str, Any] = {"verdict": proof.verdict.value, "detail": proof.detail}
    if proof.counterexample:
        arguments, *both = proof.counterexample
        runs = [each._asdict() | {"fault": each.fault.cause if each.fault else None} for each in both]
        answer["counterexample"] = {"args": arguments, "program": runs[0], "other": runs[1]}
    return answer
