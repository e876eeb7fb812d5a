"""`run PROGRAM --examples FILE`: check a program against a file's rows, and fill in their blank results."""

import json
import sys
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from tensor_computer.isa.program import Program
from train_harness.errors import UserError
from train_harness.outputs import check_output, write_output

if TYPE_CHECKING:
    from tensor_computer.tasks.task import Case

COLUMN_OPTIONS = {
    "arguments": "the arguments' columns, by name or number; FIRST..LAST is one array",
    "result": "the result's column",
    "after": "the columns of the arrays' final contents",
    "hex": "columns in hex with no 0x",
    "decimal": "columns in decimal",
    "arrays": "columns in which every cell is an array",
    "digits": "columns in which every cell is an array of its digits",
}
DEFAULT_STEPS = 100_000_000
PRINTED_FAILURES, LISTED_FAILURES = 10, 100


def configure(parser: ArgumentParser) -> None:
    """Declare the options."""
    group = parser.add_argument_group("examples")
    group.add_argument("--examples", metavar="FILE", help="check the rows of a CSV or JSON Lines file, and fill blanks")
    group.add_argument("--output", metavar="FILE", help="where the filled-in rows go (default: standard output)")
    for name, meaning in COLUMN_OPTIONS.items():
        group.add_argument(f"--{name}", metavar="A,B", type=lambda text: text.split(","), help=meaning)


def refuse_idle_options(options: Namespace) -> None:
    """Refuse an option that would have no effect, with or without `--examples`."""
    if options.examples is None:
        idle, reason = ["output", *COLUMN_OPTIONS], "goes with --examples"
    else:
        idle, reason = ["attach", "disk", "screen", "files", "ways", "counters"], "is for one run, not for --examples"
    if given := [name for name in idle if getattr(options, name)]:
        raise UserError(f"--{given[0]} {reason}.")


def check_examples(program: Program, options: Namespace) -> int:
    """Run every row. The exit status is 1 if any is wrong, faults or does not halt."""
    from tensor_computer.discrete.batch import Batch
    from tensor_computer.tasks.known import check_fits
    from tensor_computer.tasks.readers.examples import Layout
    from tensor_computer.tasks.readers.files import read_examples

    if options.args != "[]":
        raise UserError("--examples takes the arguments from its file, so leave out --args.")
    if options.output:
        check_output(options.output, [options.examples, options.program], options.force)
    layout = Layout(**{name: getattr(options, name) for name in COLUMN_OPTIONS}, spelling="--{}={}")
    examples = read_examples(options.examples, layout, program.signature)
    cases, signature = examples.cases, program.signature or examples.signature
    check_fits(examples.signature, cases[0].source)
    if [a.is_array for a in examples.signature.arguments] != [a.is_array for a in signature.arguments]:
        raise UserError(f"{cases[0].source}: the rows hold {examples.signature}, and the program takes {signature}.")
    if examples.signature.result is not None and signature.result is None:
        raise UserError(f"{cases[0].source}: the rows have results, and the program returns none.")
    budget = DEFAULT_STEPS if options.max_steps is None else options.max_steps
    batch = Batch([case.arguments for case in cases])
    outcomes = batch.run(program, budget)
    answers, failures, passed = {}, [], 0
    for at, (case, result) in enumerate(zip(cases, outcomes.results.tolist(), strict=True)):
        is_open = at in examples.open_arrays
        got = case._replace(
            result=None if signature.result is None else result, arrays=case.arrays and batch.arrays(outcomes, at)
        )
        if not outcomes.halted[at] or case.result not in (None, result) or not (is_open or got.arrays == case.arrays):
            failures.append((case, got if outcomes.halted[at] else None))
        elif is_open or got.result != case.result:
            answers[at] = got
        else:
            passed += 1
    listed = [_failure(program, *failure, budget) for failure in failures[:LISTED_FAILURES]]
    if options.output:
        write_output(options.output, examples.completed(answers), force=options.force)
    if options.json:
        filled = [{"source": case.source, "result": case.result, "arrays": case.arrays} for case in answers.values()]
        print(json.dumps({"passed": passed, "failed": len(failures), "failures": listed, "filled": filled}))
    else:
        shown = bool(answers) and not options.output
        print(examples.completed(answers) if shown else "", end="")
        lines = [*examples.notes, *(f"{f['source']}: {f['cause']}" for f in listed[:PRINTED_FAILURES])]
        lines.append(f"Of {len(cases):,} rows: {passed:,} right, {len(failures):,} wrong, {len(answers):,} filled in.")
        print("\n".join(lines), file=sys.stderr if shown else sys.stdout)
    return int(bool(failures))


def _failure(program: Program, case: "Case", got: "Case | None", budget: int) -> dict[str, Any]:
    from tensor_computer.discrete.machine import run

    if got is None:
        try:
            run(program, *case.arguments, max_steps=budget)
        except UserError as error:
            return {"source": case.source, "cause": str(error)}
    assert got is not None
    wanted, given = (c.result if case.result not in (None, got.result) else list(c.arrays) for c in (case, got))
    return {"source": case.source, "cause": f"expected {wanted!s:.60}, but the program gives {given!s:.60}"}
