"""The job of `task=packets`."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tensor_computer.isa.program import Program
from tensor_computer.language.machine import compile_tree
from tensor_computer.language.schema import Row
from tensor_computer.language.tree import constant
from tensor_computer.learn.answers import TreeAnswer
from tensor_computer.learn.checks.recovery import Recovery, caveats, describe, function_of, recover, written
from tensor_computer.learn.checks.rule import Rule
from tensor_computer.learn.checks.search import Finding
from tensor_computer.learn.evidence.rivals import Alternative
from tensor_computer.learn.evidence.verdict import examine
from tensor_computer.learn.job import finish
from tensor_computer.learn.result import Learned
from tensor_computer.learn.state import Record
from tensor_computer.tasks.dataset import Dataset
from tensor_computer.tasks.packets.checking import with_framing
from tensor_computer.tasks.packets.dump import Reading
from tensor_computer.tasks.packets.layout import Field, Layout
from tensor_computer.tasks.packets.task import PacketsTask
from tensor_computer.tasks.typed import TypedTask
from train_harness.errors import UserError
from train_harness.run import Run
from train_harness.status import Status

NO_CHECK = (
    "No known family of checks fits, in {tried:,} trials. Add packets, or pin what you know with task.at, task.width, "
    "task.start, task.stop or task.bad. For any other rule, give the packets and their checks to task=examples."
)


@dataclass(frozen=True)
class CheckAnswer(TreeAnswer):
    """A check whose machine code remembers the packets' notation and layout."""

    framing: tuple[str, Layout] | None = None

    @classmethod
    def of(cls, finding: Finding) -> "CheckAnswer":
        """A finding's program."""
        return cls(function_of(finding), framing=(finding.reading.notation, finding.layout))

    @cached_property
    def program(self) -> Program:
        """It as machine code."""
        assert self.framing is not None
        return with_framing(compile_tree(self.function), *self.framing)


class _Rows(TypedTask):
    """The packets as rows. No search over statements is to start from their program."""

    words = None


def learn_packets(run: Run, task: PacketsTask, show_assembly: bool = False) -> Status:
    """Find a dump's check, and write and print it."""
    if headings := task.dump.headings:
        run.progress.say(f"Passed over as headings: line {', '.join(map(str, headings[:10]))}.")
    return finish(run, learn_check(run, task), show_assembly)


def learn_check(run: Run, task: PacketsTask) -> Learned:
    """The best rule for a dump's check, with the verdict on it."""
    found = recover(task.dump, task.pins, lambda: run.stopping, run.seed)
    best = found.best or _constant(task, found.readings[0])
    answer = CheckAnswer.of(best)
    dataset = _dataset(task, best, answer, found.held_out)
    judgement = examine(dataset, answer)
    if found.best and not {dataset.rows[at].line for at in judgement.wrong} <= set(found.bad):
        raise RuntimeError(f"the machine disagrees with the rule that was found: {describe(best)}")
    judgement.verdict, judgement.evidence = found.verdict, best.evidence
    judgement.outliers = found.bad if found.verdict != "unsolved" else []
    judgement.rivals = [_alternative(best, rival.finding, rival.packet) for rival in found.rivals]
    judgement.doubts = _doubts(found, run.stopping)
    record = Record(dataset.name, found.verdict == "solved", found.best and "search", run.elapsed, found.tried)
    record.best_accuracy = 1 - len(judgement.wrong) / len(dataset.rows)
    learned = Learned(_Rows(dataset), answer, judgement, [record])
    if found.best:
        learned.remarks = [describe(best), *caveats(best)]
        learned.extras = {"check": _as_json(best), "rivals": [_as_json(each.finding) for each in found.rivals]}
    return learned


def _doubts(found: Recovery, stopped: bool) -> list[str]:
    if found.best is None:
        return ["The time ran out. Raise budget.seconds." if stopped else NO_CHECK.format(tried=found.tried)]
    if found.verdict == "unsolved":
        return ["It fits the packets that it was found from, but too few of those held out. Add packets."]
    if found.verdict == "outliers":
        return ["Those are probably bad receptions."]
    if found.verdict == "solved":
        return []
    bad = [f"Line {', '.join(map(str, found.bad[:20]))} is left out, as badly received."] if found.bad else []
    if found.rivals:
        return [*bad, f"A packet such as {written(found.best, found.rivals[0].packet)} would settle it."]
    return [*bad, "So few packets could fit it by chance. Add more."]


def _constant(task: PacketsTask, reading: Reading) -> Finding:
    """What stands in where no rule was found: the commonest last byte."""
    packets = [each for each in reading.lines if len(each) > 1]
    if not packets:
        raise UserError(f"{task.dump.source}: no line can be read as a packet in {reading.notation}.")
    field = Field(-(width := min(8, max(map(len, packets)) // 2)), width)
    layout = Layout(field).in_units_for(map(len, packets))
    ((usual, _),) = Counter(field.read(each) or 0 for each in packets).most_common(1)
    return Finding(reading, layout, Rule("a constant", 0, lambda _: usual, lambda _: constant(usual)), 0, 0, True)


def _dataset(task: PacketsTask, finding: Finding, answer: CheckAnswer, held_out: set[int]) -> Dataset:
    layout, known, held, repeats = finding.layout, list[Row](), list[Row](), {}
    for packet, (line, *later) in finding.reading.lines.items():
        argument, check = layout.argument(packet), layout.field.read(packet)
        if argument is not None and check is not None:
            (held if line in held_out else known).append(Row((list(argument),), (check,), line))
            repeats[line] = later
    notes = [f"The packets were read as {finding.reading.notation.replace('_', ' ')}."]
    return Dataset(
        answer.function.name, answer.function.schema, known or held, known and held, notes, task.dump.source, repeats
    )


def _alternative(best: Finding, rival: Finding, packet: str) -> Alternative:
    check = rival.check(packet)
    theirs = "nothing" if check is None else written(rival, rival.layout.field.filled(packet, check))
    arguments = (list(best.layout.argument(packet) or b""),)
    return Alternative(CheckAnswer.of(rival), arguments, theirs, written(best, packet), describe(rival))


def _as_json(finding: Finding) -> dict[str, Any]:
    """Offsets are in bytes, as the task's settings give them."""
    (position, width, order), start, stop, zeroed, _ = finding.layout
    offsets = {
        name: bits / 8 if bits % 8 else bits // 8 for name, bits in (("at", position), ("start", start), ("stop", stop))
    }
    return {
        "description": describe(finding),
        "notation": finding.reading.notation,
        **offsets,
        "width": width,
        "order": order,
        "zeroed": zeroed,
        "parameters": dict(finding.rule.parameters),
        "open": caveats(finding),
    }
