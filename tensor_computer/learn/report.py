"""A run's result in words. A user's task ends with its answer, so that nothing else can be taken for it."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING, Any

from tensor_computer.language.notation import to_text
from tensor_computer.language.schema import Column, Schema
from tensor_computer.language.values import from_json
from tensor_computer.learn.evidence.rivals import Alternative
from tensor_computer.tasks.dataset import Dataset

if TYPE_CHECKING:
    from tensor_computer.learn.result import Learned

PRINTED_FAILURES = {"outliers": 10, "unsolved": 3}
PRINTED_BUILT_IN_FAILURES, PRINTED_RIVALS, PRINTED_GAPS = 8, 2, 4
DOUBTFUL_LINES, DOUBTFUL_COLUMNS = 12, 160  # that are printed of a program which may well be junk
WIDEST_BESIDE = 48  # pseudocode that is wider goes above its assembly


def describe(learned: "Learned", folder: Path | None = None, assembly: bool = False) -> str:
    """All that is printed at the end of a run. A user's task shows its `assembly` only on request."""
    output = [] if folder is None else [f"Output: {folder}"]
    if (dataset := learned.dataset) is None:
        paragraphs = [
            [_beside(learned.answer.pseudocode, learned.answer.assembly)],
            _failures(learned.failures, PRINTED_BUILT_IN_FAILURES),
            [*_built_in_verdict(learned), *output],
        ]
    else:
        is_sound = learned.verdict in ("solved", "outliers")
        python = learned.answer.python.short.rstrip()
        paragraphs = [
            [learned.answer.assembly.rstrip()] if assembly else [],
            *(_rival(rival, dataset) for rival in learned.alternatives[:PRINTED_RIVALS]),
            _failures(learned.failures, PRINTED_FAILURES.get(learned.verdict, 0), dataset.schema),
            [*_grounds(learned, dataset), *output],
            [*_verdict(learned, dataset)],
            [python if is_sound else _shortened(python)],
        ]
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)


def _verdict(learned: "Learned", dataset: Dataset) -> Iterator[str]:
    judgement, rows = learned.judgement, len(dataset.rows)
    if learned.solved:
        evidence = judgement.evidence or 0
        yield f"Solved in {_effort(learned)}" + (f", with {evidence:,.0f} bits of evidence:" if evidence >= 1 else ":")
    elif learned.verdict == "undetermined":
        yield "Undetermined: the program below fits every row, but the rows do not single it out."
    elif learned.verdict == "outliers":
        lines = _brief(", ".join(map(str, learned.outliers)), 100)
        named = ("line" if dataset.source else "row") + ("s" if len(learned.outliers) > 1 else "")
        yield f"Outliers: the program below fits every row but {named} {lines}."
        yield "Check them. If they are right, the program lacks a case."
    else:
        right = rows - len(judgement.wrong)
        yield f"Not solved in {_effort(learned)}. The best program, below, fits {right:,} of {_counted(rows, 'row')}."
        if not judgement.doubts:
            yield _advice(learned, dataset)
    yield from judgement.doubts


def _advice(learned: "Learned", dataset: Dataset) -> str:
    if learned.too_long:
        return f"A program of {learned.too_long} instructions fits the known rows, but is over the limit. Allow more."
    if learned.judgement.wrong and min(learned.judgement.wrong) >= len(dataset.known):
        return "It fits the rows that it was learned from, but not those held out. There may be no rule; or add rows."
    return (
        "Try next: check that every column the rule needs is there, and was read as said above; leave out those that "
        "cannot matter (task.arguments); give it longer (budget.seconds) or a sketch (learn.start)."
    )


def _grounds(learned: "Learned", dataset: Dataset) -> Iterator[str]:
    if learned.verdict != "unsolved":
        used = [at for at, column in enumerate(dataset.schema.arguments) if column.name not in learned.unused]
        if learned.unused:
            yield f"Columns that do not matter: {', '.join(learned.unused)}."
        if used:
            yield f"Checked only on: {dataset.describe_ranges(used)}."
        ranges = dataset.ranges()
        for column in (dataset.schema.arguments[at] for at in used):
            shortest, longest = ranges[column.name]["lengths"] or (0, 1)
            if shortest == longest and len(dataset.rows) > 1:
                yield (
                    f"Every {column.name} has the same length, {shortest}. Programs that differ at other lengths, as "
                    "in a starting value or a final constant, cannot be told apart: add rows of another length."
                )
    yield from learned.judgement.gaps[:PRINTED_GAPS]
    if len(learned.judgement.gaps) > PRINTED_GAPS:
        yield "result.json lists more gaps."
    yield from learned.remarks
    yield _held_out(learned)


def _rival(rival: Alternative, dataset: Dataset) -> list[str]:
    named = zip(dataset.schema.arguments, rival.arguments, strict=True)
    arguments = ", ".join(f"{column.name}={_brief(_as_written(value, column))}" for column, value in named)
    return [
        f"Alternative, not the answer. {rival.description or 'It fits the rows too.'}",
        indent(_shortened(rival.routine.python.short.rstrip()), "    "),
        f"On {arguments} it gives {_brief(rival.gives)}, and the answer gives {_brief(rival.chosen_gives)}.",
    ]


def _failures(failures: Sequence[dict[str, Any]], most: int, schema: Schema | None = None) -> list[str]:
    def arguments(given: Sequence[Any]) -> object:
        return given if schema is None else f"({', '.join(map(_as_written, given, schema.arguments))})"

    lines = [
        f"  {failure['source'] or 'case'}: {_brief(arguments(failure['arguments']))} should give "
        f"{_brief(failure['expected'])}, but gives {_brief(failure['got'])}"
        for failure in failures[:most]
    ]
    if len(failures) > most:
        lines.append("  ... result.json lists more.")
    return ["It fails on:", *lines] if failures else []


def _as_written(given: Any, column: Column) -> str:
    """An argument from JSON in its table's notation, with text in quotes."""
    if column.kind in ("text", "category"):
        return repr(given)
    text = to_text(given if column.kind == "integer" else from_json(given, column), column)
    return f"[{text}]" if column.depth and not text.startswith("[") else text


def _built_in_verdict(learned: "Learned") -> Iterator[str]:
    last, task = learned.stages[-1], learned.task
    effort = f"{_effort(learned)}, {sum(stage.candidates for stage in learned.stages):,} candidates"
    if learned.solved:
        yield f"Solved by {last.found_by}: {_counted(len(learned.program.code), 'instruction')}, {effort}."
    else:
        where = "" if last.task == task.name else f" It stopped at the stage {last.task}."
        yield f"Not solved: this is the best program after {effort}.{where}"
    if learned.too_long:
        yield f"A program of {learned.too_long} instructions fits the known cases, but is over the limit."
    yield _held_out(learned)
    if learned.solved and task.sort:
        other = "" if learned.sort == task.sort else f", not {task.sort}, so it is named sort"
        yield f"Its memory trace shows {learned.sort or 'an algorithm of its own'}{other}."
    if last.proof:
        yield f"Against the reference: {last.proof['verdict']}."


def _effort(learned: "Learned") -> str:
    compiling = f", of which {learned.compile_seconds:.1f} s compiling" if learned.compile_seconds else ""
    return f"{learned.seconds:.1f} s{compiling}"


def _held_out(learned: "Learned") -> str:
    cases, passed = learned.held_out["cases"], learned.held_out["passed"]
    return f"Held out: {passed:,} of {cases:,} cases passed." if cases else "No case was held out."


def _shortened(program: str) -> str:
    lines = [_brief(line, DOUBTFUL_COLUMNS) for line in program.splitlines()]
    if len(lines) > DOUBTFUL_LINES:
        lines[DOUBTFUL_LINES - 1 :] = [f"    ... and {len(lines) - DOUBTFUL_LINES + 1} more lines"]
    return "\n".join(lines)


def _beside(pseudocode: str, assembly: str) -> str:
    left, right = pseudocode.splitlines(), assembly.expandtabs().splitlines()
    width = max(map(len, left))
    if width > WIDEST_BESIDE:
        return f"{pseudocode}\n\n{assembly.rstrip()}"
    return "\n".join(f"{a:{width}}  | {b}".rstrip() for a, b in zip_longest(left, right, fillvalue=""))


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def _brief(value: object, most: int = 60) -> str:
    text = f"({', '.join(map(repr, value))})" if isinstance(value, tuple) else str(value)
    return text if len(text) <= most else text[: most - 3] + "..."
