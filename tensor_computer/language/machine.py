"""Tree programs on the exact machine: compiled through C, and run on rows of values.

program = compile_tree(function)
run_rows(program, [(1999, "north"), (250, "south")])[0].results  # (150,)
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from cc.bootstrap import installed
from cc.linker import Definition, Linker, Unit, lay_end_to_end
from tensor_computer.discrete.batch import Batch, Outcomes
from tensor_computer.discrete.machine import run
from tensor_computer.isa.assembler import assemble
from tensor_computer.isa.faults import MachineFaultError
from tensor_computer.isa.memory_map import DEFAULT_STACK, RAM_START
from tensor_computer.isa.opcodes import ABSENT, IMMEDIATE, Instruction, Op
from tensor_computer.isa.program import Program
from tensor_computer.isa.semantics import INT_MAX, INT_MIN, MASK
from tensor_computer.language import passing
from tensor_computer.language.printing.c import define
from tensor_computer.language.schema import Schema
from tensor_computer.language.stored import schema_of, with_function
from tensor_computer.language.tree import Function, walk
from tensor_computer.language.types import Value
from tensor_computer.language.values import leaves
from train_harness.errors import UserError

DEFAULT_STEPS = 100_000_000
HEAP = 33 << 20  # past 32 MiB, glibc maps fresh pages for host code; below, it clears them all on every call
STACK_PER_NODE = 48  # bytes: more than the temporaries of any one operation
FIRST_ROOM = 32  # words for a row's results, beyond twice those of its arguments
MAX_RESULT_WORDS = 1 << 22
FAILURES = {  # each faults, with the address of the cause in R0
    "_fail": Definition("_fail:\n    RAM_LOAD R1, 0\n", ("void",)),
    "_fail_to_divide": Definition("_fail_to_divide:\n    DIV R1, R1, 0\n", ("void",)),
}


class Outcome(NamedTuple):
    """What a row gave: its results, or else None and the cause."""

    results: tuple[Value, ...] | None
    steps: int
    fault: str = ""

    @property
    def is_exhausted(self) -> bool:
        """Whether it met a limit of the machine, and not a value for which the program is undefined."""
        return any(limit in self.fault for limit in ("more than", "had not halted", "out of memory"))


def compile_tree(function: Function) -> Program:
    """A complete program, which carries its schema and its tree. `passing.py` says how it is called."""
    source, library = define(function, "tc_rule", on_machine=True)
    source = library.whole_file(source + passing.entries(function.schema, "tc_rule"))
    words = passing.in_words(function.schema)
    roots = ["_call_with_words", "_call_typed"] if words else ["_call_typed"]
    start = f"{passing.TYPED}:\n    CALL _call_typed\n    HALT\n"
    if words:
        start = f"    CALL _call_with_words\n    HALT\n{start}"
    nodes = sum(1 for tree in function.results for _ in walk(tree))
    stack = max(DEFAULT_STACK, DEFAULT_STACK // 2 + STACK_PER_NODE * nodes)
    program = compile_source(source, start, roots, stack)
    return with_function(replace(program, signature=words.signature if words else passing.BLOCKS), function)


def compile_source(source: str, start: str, roots: Sequence[str], stack: int) -> Program:
    """The assembly `start`, and what its `roots` reach in some C that holds trees. The C may define `FAILURES`."""
    texts = {"rule.c": source.encode()}
    unit = Unit.parse(installed().compiler.translate("rule.c", [f"-DHEAP_START={RAM_START}"], texts).output.decode())
    unit.definitions |= {name: each for name, each in FAILURES.items() if name not in unit.definitions}
    return assemble(lay_end_to_end(start, Linker([unit], _libc()).reach(roots), stack, HEAP), "the compiled tree")


def run_rows(program: Program, rows: Sequence[Sequence[Value]], max_steps: int | None = None) -> list[Outcome]:
    """Run a program that has a schema on each row of arguments, which are values as trees see them."""
    if (schema := schema_of(program)) is None:
        raise UserError("The program does not say what types its arguments have.")
    max_steps = DEFAULT_STEPS if max_steps is None else max_steps
    if passing.TYPED in program.labels:
        return _run_typed(typed_entry(program), schema, rows, max_steps)
    return _run_with_words(program, schema, rows, max_steps)


def typed_entry(program: Program) -> Program:
    """A compiled tree as a program that starts at its label `typed`."""
    start = program.labels[passing.TYPED]
    code = (Instruction(Op.JMP, 0, IMMEDIATE, ABSENT, start), *program.code[1:]) if start else program.code
    return replace(program, code=code, signature=passing.BLOCKS)


@cache
def _libc() -> Unit:
    return Unit.parse(installed().libc)


def _run_typed(program: Program, schema: Schema, rows: Sequence[Sequence[Value]], max_steps: int) -> list[Outcome]:
    found: dict[int, Outcome] = {}
    waiting: dict[int, tuple[list[int], list[int]]] = {}
    arguments, results = ([column.type for column in columns] for columns in (schema.arguments, schema.results))
    for at, row in enumerate(rows):
        words: list[int] = []
        try:
            for value, kind in zip(row, arguments, strict=True):
                passing.encode(value, kind, schema.bits, words)
            waiting[at] = words, [0] * (FIRST_ROOM + 2 * len(words))
        except UserError as error:
            found[at] = Outcome(None, 0, str(error))
    for is_last in (False, True):
        batch = Batch(list(waiting.values()))
        outcomes, tried, waiting = batch.run(program, max_steps), waiting, {}
        sizes, steps = outcomes.results.tolist(), outcomes.steps.tolist()
        for case, (at, (given, room)) in enumerate(tried.items()):
            if not outcomes.halted[case]:
                found[at] = _stopped(program, outcomes, case, max_steps)
            elif sizes[case] <= len(room):
                left = iter(batch.arrays(outcomes, case)[1])
                found[at] = Outcome(tuple(passing.decode(left, kind, schema.bits) for kind in results), steps[case])
            elif is_last or sizes[case] > MAX_RESULT_WORDS:
                found[at] = Outcome(None, steps[case], f"the results take more than {MAX_RESULT_WORDS:,} words")
            else:
                waiting[at] = given, [0] * sizes[case]
    return [found[at] for at in range(len(rows))]


def _run_with_words(program: Program, schema: Schema, rows: Sequence[Sequence[Value]], max_steps: int) -> list[Outcome]:
    if (words := passing.in_words(schema)) is None:
        raise UserError(f"The program has no label {passing.TYPED}, so it cannot be called as {schema}.")
    ranges = [(0, MASK) if schema.bits or column.unsigned else (INT_MIN, INT_MAX) for column in schema.arguments]
    fitting = [
        at
        for at, row in enumerate(rows)
        if all(low <= n <= high for value, (low, high) in zip(row, ranges, strict=True) for n in leaves(value))
    ]
    found = [Outcome(None, 0, "an argument does not fit in the 32 bits that this program computes on")] * len(rows)
    batch = Batch([rows[at] for at in fitting])  # type: ignore[misc]  # these rows hold only words and lists of words
    outcomes = batch.run(program, max_steps)
    arrays = [at for at, column in enumerate(schema.arguments) if column.depth]
    for case, at in enumerate(fitting):
        if not outcomes.halted[case]:
            found[at] = Outcome(None, outcomes.steps.item(case), _cause(program, rows[at], outcomes, case, max_steps))
            continue
        left: dict[int | None, int | list[int]] = {None: outcomes.results.item(case)}
        left |= zip(arrays, batch.arrays(outcomes, case), strict=True) if arrays else ()
        pairs = zip(words.places, schema.results, strict=True)
        results = tuple(passing.from_words(left[place], column, schema.bits) for place, column in pairs)
        found[at] = Outcome(results, outcomes.steps.item(case))
    return found


def _cause(program: Program, row: Sequence[Value], outcomes: Outcomes, case: int, max_steps: int) -> str:
    """Why a row stopped. A batch does not say which fault it was, so the row is run again by itself."""
    try:
        if outcomes.steps[case] < max_steps:
            run(program, *row, max_steps=max_steps)
    except MachineFaultError as error:
        return str(error)
    return _stopped(program, outcomes, case, max_steps).fault


def _stopped(program: Program, outcomes: Outcomes, case: int, max_steps: int) -> Outcome:
    steps, offset = outcomes.steps.item(case), outcomes.results.item(case) - program.layout().data.start
    if steps >= max_steps:
        return Outcome(None, steps, f"the program had not halted after {steps:,} steps")
    if FAILURES.keys().isdisjoint(program.labels) or not 0 <= offset < len(program.data):
        return Outcome(None, steps, "the program faulted")
    return Outcome(None, steps, program.data[offset:].partition(b"\0")[0].decode(errors="replace"))
