"""The verdict on a program that has been chosen. Held-out rows count here, and never change the choice."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, Literal, NamedTuple, TypeAlias

from tensor_computer.language.cost import RIVAL_BITS
from tensor_computer.language.machine import run_rows
from tensor_computer.language.schema import Row
from tensor_computer.language.tree import Function, constant
from tensor_computer.language.values import to_json
from tensor_computer.learn.answers import Answer, TreeAnswer
from tensor_computer.learn.cleanup.checking import Checker
from tensor_computer.learn.cleanup.edits import places
from tensor_computer.learn.cleanup.thresholds import with_round_thresholds
from tensor_computer.learn.cleanup.trees import MOST_NODES, checked_rows
from tensor_computer.learn.evidence.baseline import log2_choose
from tensor_computer.learn.evidence.coincidences import with_constant_parts
from tensor_computer.learn.evidence.gaps import Gap, gaps
from tensor_computer.learn.evidence.hypotheses import ENOUGH_EVIDENCE, Fit, Table
from tensor_computer.learn.evidence.outliers import CHANCE, by_majority, lines_of, shared_trait
from tensor_computer.learn.evidence.rivals import Alternative, alternative, neighbours, results_text, rivals
from tensor_computer.tasks.dataset import Dataset, key_of

Verdict: TypeAlias = Literal["solved", "undetermined", "outliers", "unsolved"]

CONSTANT_ROWS = 100  # of one result, after which another is rarer than 3%, 19 times in 20
LISTED_FAILURES = 100


class Choice(NamedTuple):
    """What the known rows make of the programs that were found."""

    fit: Fit
    others: Sequence[Answer] = ()  # that may fit as well
    simpler: Fit | None = None  # the program less the parts that too few rows need, if it has any
    tree: Function | None = None  # for a routine: a tree that means the same, in which to look for gaps


@dataclass
class Judgement:
    """A verdict, and its grounds."""

    verdict: Verdict
    held_out: dict[str, int]
    failures: list[dict[str, Any]] = field(default_factory=list)  # the first hundred
    wrong: list[int] = field(default_factory=list)  # the positions of all of them, among the dataset's rows
    outliers: list[int] = field(default_factory=list)  # their lines, if that is the verdict
    evidence: float | None = None  # bits
    doubts: list[str] = field(default_factory=list)  # why it is not solved, in sentences
    rivals: list[Alternative] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)


def known_table(dataset: Dataset) -> Table:
    """The rows that programs are searched for on, and chosen by."""
    dataset = by_majority(dataset)
    return _table(dataset, dataset.known)


def examine(dataset: Dataset, answer: Answer) -> Judgement:
    """Run a program on every row, on the exact machine. The verdict says only whether it fits them all."""
    rows, schema = dataset.rows, dataset.schema
    outcomes = run_rows(answer.program, [row.arguments for row in rows], answer.max_steps)
    wrong = [at for at, row in enumerate(rows) if outcomes[at].results != row.results]
    failures = [
        {
            "source": dataset.place(rows[at]),
            "arguments": tuple(map(to_json, rows[at].arguments, schema.arguments)),
            "expected": results_text(rows[at].results, schema),
            "got": outcomes[at].fault or results_text(outcomes[at].results, schema),
        }
        for at in sorted(wrong, key=lambda at: rows[at].line)[:LISTED_FAILURES]
    ]
    cases = len(dataset.held_out)
    held_out = {"cases": cases, "passed": cases - sum(at >= len(dataset.known) for at in wrong)}
    return Judgement("unsolved" if wrong else "solved", held_out, failures, wrong)


def judge(dataset: Dataset, choice: Choice) -> Judgement:
    """The verdict on a program that was chosen by the `known_table`."""
    judgement, rows, agreed = examine(dataset, choice.fit.answer), dataset.rows, by_majority(dataset)
    failed, whole = {id(rows[at]) for at in judgement.wrong}, _table(agreed, agreed.rows)
    fit = whole.fit(choice.fit.answer, [at for at, row in enumerate(whole.rows) if id(row) in failed])
    judgement.evidence = fit.evidence
    if not fit.wrong:
        if dataset.held_out:  # the program was fixed before these were seen, so what they add need not pay for it
            judgement.evidence -= min(0.0, choice.fit.evidence)
        judgement.doubts = _doubts(agreed, choice, judgement.evidence)
    elif not choice.fit.wrong and (mended := _mended(agreed, fit)):
        judgement.rivals = [mended]
        judgement.doubts = ["Only held-out rows tell it from the alternative above. Another seed holds out others."]
        return judgement
    elif not whole.explains(fit) or _overfitted(agreed, fit.wrong):
        return judgement
    elif trait := shared_trait(dataset.schema, whole.rows, fit.wrong):
        judgement.doubts.append(f"They all have {trait}, which typing mistakes would not. Add more such rows.")
    _look_for_rivals(agreed, choice, fit, judgement)
    if judgement.wrong:
        judgement.verdict = "outliers"
        judgement.outliers = sorted(line for at in judgement.wrong for line in lines_of(dataset, rows[at]))
    elif judgement.rivals or judgement.doubts:
        judgement.verdict = "undetermined"
    if judgement.rivals and not judgement.doubts:
        judgement.doubts.append("Another program, about as short, fits as well. Add a row on which they differ.")
    return judgement


def _table(dataset: Dataset, rows: Sequence[Row]) -> Table:
    return Table(dataset.schema, rows, [len(lines_of(dataset, row)) for row in rows] if dataset.repeats else None)


def _doubts(dataset: Dataset, choice: Choice, evidence: float) -> list[str]:
    rows = dataset.rows
    if _covers_domain(dataset):
        return []
    if len(rows) == 1:
        return ["One row fits any number of programs. Add more."]
    if all(row.results == rows[0].results for row in rows):
        if len(rows) >= CONSTANT_ROWS:
            return []
        return [
            f"Every row has the same result. Add one with another, or {CONSTANT_ROWS} rows in all if there is none."
        ]
    if evidence < ENOUGH_EVIDENCE:
        return ["The results say too little for a program this long: it could fit them by chance. Add more rows."]
    if choice.simpler is not None:
        needing = [dataset.known[at] for at in choice.simpler.wrong]
        such = f", such as {place}" if (place := dataset.place(needing[0])) else ""
        return [f"A part of the program rests on only {len(needing)} of the rows{such}. Add more like them."]
    return []


def _covers_domain(dataset: Dataset) -> bool:
    """Whether the rows hold every input that there is, as a truth table does."""
    size, is_function = 1, not dataset.known[0].line
    for at, column in enumerate(dataset.schema.arguments):
        if column.depth or column.kind == "text":
            return False
        values: set[Any] = {row.arguments[at] for row in dataset.rows}
        if column.kind == "category" and (is_function or dataset.repeats):
            size *= len(column.labels)
        elif values == {0, 1}:
            size *= 2
        elif column.kind == "integer" and is_function:
            size *= max(values) - min(values) + 1
        else:
            return False
    return 1 < size == len(dataset.rows)


def _overfitted(dataset: Dataset, wrong: Sequence[int]) -> bool:
    """Whether more of the wrong rows are held out than chance explains, by Fisher's exact test."""
    held, known = len(dataset.held_out), len(dataset.known)
    counts = range(sum(at >= known for at in wrong), min(held, len(wrong)) + 1)
    ways = (log2_choose(held, count) + log2_choose(known, len(wrong) - count) for count in counts)
    return math.fsum(2 ** (bits - log2_choose(held + known, len(wrong))) for bits in ways) < CHANCE


def _mended(dataset: Dataset, fit: Fit) -> Alternative | None:
    """A program one edit away that also fits the held-out rows, which are then no outliers. They may not choose it."""
    if not isinstance(fit.answer, TreeAnswer) or len(places(function := fit.answer.function)) > MOST_NODES:
        return None
    rows, checker = dataset.rows, Checker(function, checked_rows(function, dataset.known))
    variants = [variant for gap in gaps(function, checker) for variant in gap.variants]
    checker.rows[:0] = [rows[at] for at in fit.wrong]
    for other in chain(filter(checker.passes, variants), (each.function for each in neighbours(function, checker))):
        answer = TreeAnswer(with_round_thresholds(other, checker))
        if answer.outputs([row.arguments for row in rows]) == [row.results for row in rows]:
            row = rows[fit.wrong[0]]
            (own,) = fit.answer.outputs([row.arguments])
            found = alternative(answer, dataset.schema, row.arguments, row.results, own)
            return found._replace(description="It fits every row, those held out too.")
    return None


def _look_for_rivals(dataset: Dataset, choice: Choice, fit: Fit, judgement: Judgement) -> None:
    """Where the program is in doubt anyway, any rival is worth showing, since its input is a row worth adding."""
    answer, wrong = fit.answer, set(fit.wrong)
    right = [row for at, row in enumerate(dataset.rows) if at not in wrong]
    others, found = list(choice.others), list[Gap]()
    longest = math.inf if judgement.doubts and not wrong else answer.bits + RIVAL_BITS
    function = answer.function if isinstance(answer, TreeAnswer) else choice.tree
    if function is not None and len(places(function)) <= MOST_NODES:
        checker = Checker(function, checked_rows(function, right))
        found = list(gaps(function, checker))
        if isinstance(answer, TreeAnswer):
            others += [*neighbours(function, checker), *map(TreeAnswer, with_constant_parts(function, checker))]
    judgement.gaps = list(dict.fromkeys(gap.description for gap in found if gap.description))
    judgement.rivals = rivals(
        answer, [other for other in others if other.bits <= longest], dataset.schema, right, found
    )
    if judgement.doubts and not wrong and not judgement.rivals:
        table = known_table(dataset)
        simpler = choice.simpler or table.fit(_commonest_result(dataset))
        if simpler.wrong:
            row = table.rows[simpler.wrong[0]]
            (gives,) = simpler.answer.outputs([row.arguments])
            rival = alternative(simpler.answer, dataset.schema, row.arguments, gives, row.results)
            description = (
                f"It is simpler, and wrong on {len(simpler.wrong)} of the {len(table.rows)} rows learned from."
            )
            judgement.rivals.append(rival._replace(description=description))


def _commonest_result(dataset: Dataset) -> Function:
    counts = Counter(key_of(row.results) for row in dataset.known)
    results = max((row.results for row in dataset.known), key=lambda results: counts[key_of(results)])
    pairs = zip(results, dataset.schema.results, strict=True)
    return Function(dataset.name, dataset.schema, tuple(constant(value, column.type) for value, column in pairs))
