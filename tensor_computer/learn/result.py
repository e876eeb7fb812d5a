"""What a learning run found: as a Python object, as JSON, and in words."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from itertools import islice, zip_longest
from typing import Any, Self

from tensor_computer.discrete.machine import Machine
from tensor_computer.isa.opcodes import IMMEDIATE
from tensor_computer.isa.program import Program
from tensor_computer.learn.alternatives import Alternative, describe, outcome
from tensor_computer.learn.problem import Problem
from tensor_computer.learn.sorts import sort_shown
from tensor_computer.learn.state import Record
from tensor_computer.learn.suite import Suite
from tensor_computer.statements.routine import Routine
from tensor_computer.tasks.task import Case, Task
from train_harness.run import Run

VERSION = 1
LISTED_FAILURES, PRINTED_FAILURES = 100, 8
INSTRUCTION_BITS, IMMEDIATE_BITS = 20, 32  # an opcode of 6 bits and selectors of 4, 5 and 5; then any immediate
DOUBT = 0.05
WIDEST_BESIDE = 48  # pseudocode that is wider goes above its assembly


@dataclass
class Learned:
    """The best routine of a run. Call it to run it on the exact machine."""

    task: Task
    routine: Routine
    solved: bool
    held_out: dict[str, int]
    stages: list[Record]
    failures: list[dict[str, Any]]
    alternatives: list[Alternative]
    too_long: int | None = None  # the instructions of a program that fits, where none does within the limit
    sort: str | None = None  # for a task that is named after a sort: the one that the memory trace shows
    exceptions: list[str] = field(default_factory=list)  # help that was given besides inputs and outputs
    seconds: float = 0.0
    compile_seconds: float = 0.0

    @classmethod
    def of(
        cls, task: Task, problem: Problem, held_out: Sequence[Case], stages: list[Record], others: list[Alternative]
    ) -> Self:
        """Score the last stage's best routine on its held-out cases."""
        routine, budget = problem.best, problem.task.step_budget
        wrong = list(Suite(held_out, budget).failures(routine.program))
        contradicting = [] if problem.solved else list(islice(problem.known.failures(routine.program), LISTED_FAILURES))
        failures = [
            {
                "source": case.source,
                "arguments": case.arguments,
                "expected": describe(case),
                "got": outcome(routine, case, budget(case)),
            }
            for case in {repr(case): case for case in [*contradicting, *wrong][:LISTED_FAILURES]}.values()
        ]
        proved = task.reference is None or (stages[-1].proof or {}).get("verdict", "").startswith("proved")
        solved = problem.task is task and problem.solved and proved and not wrong
        score = {"cases": len(held_out), "passed": len(held_out) - len(wrong)}
        too_long = min((len(each.routine.program.code) for each in problem.solutions), default=None)
        sort = sort_shown(routine.program) if task.sort and solved else None
        if task.sort and solved and sort != task.sort:
            routine = routine.renamed("sort")
        return cls(task, routine, solved, score, stages, failures, others, None if problem.solved else too_long, sort)

    @property
    def program(self) -> Program:
        """The routine as a whole program."""
        return self.routine.program

    def __call__(self, *arguments: Any) -> int | list[list[int]]:
        """The result; for a routine that has none, the final contents of its arrays."""
        result, arrays, _ = Machine(self.program, arguments).run()
        return arrays if self.routine.vocabulary.signature.result is None else result

    @property
    def error_bound(self) -> float | None:
        """For a table: the most that a program this short can be wrong on more such examples, 19 times in 20."""
        if not (self.solved and self.task.examples):
            return None
        bits = sum(INSTRUCTION_BITS + IMMEDIATE_BITS * (IMMEDIATE in (line.a, line.b)) for line in self.program.code)
        return min(1.0, math.sqrt((bits + math.log(1 / DOUBT)) / (2 * self.task.examples)))

    def write(self, run: Run) -> None:
        """Put the program, its pseudocode and the result in a run's folder."""
        run.write("program.asm", self.routine.assembly)
        run.write("program.txt", self.routine.pseudocode + "\n")
        run.write_json("result.json", self.as_json())

    def as_json(self) -> dict[str, Any]:
        """The contents of `result.json`."""
        return {
            "version": VERSION,
            "task": self.task.name,
            "solved": self.solved,
            "found_by": self.stages[-1].found_by,
            "seconds": self.seconds,
            "compile_seconds": self.compile_seconds,
            "candidates": sum(stage.candidates for stage in self.stages),
            "instructions": len(self.program.code),
            "held_out": self.held_out,
            "signature": str(self.task.signature),
            "pseudocode": self.routine.pseudocode,
            "sort": self.sort,
            "error_bound": self.error_bound,
            "proof": self.stages[-1].proof,
            "exceptions": self.exceptions,
            "alternatives": [{**other._asdict(), "routine": other.routine.pseudocode} for other in self.alternatives],
            "failures": self.failures,
            "about_task": self.task.report(),
            "stages": [asdict(stage) for stage in self.stages],
        }

    def __str__(self) -> str:
        parts = [_beside(self.routine.pseudocode, self.routine.assembly)]
        for routine, arguments, gives, chosen_gives in self.alternatives:
            difference = f"On {_brief(arguments)} it gives {_brief(gives)}, not {_brief(chosen_gives)}"
            parts.append(f"This fits the examples too. {difference}; add that row to decide.\n\n{routine.pseudocode}")
        if self.failures:
            lines = [
                f"  {failure['source'] or 'case'}: {_brief(failure['arguments'])} should give "
                f"{_brief(failure['expected'])}, but gives {_brief(failure['got'])}"
                for failure in self.failures[:PRINTED_FAILURES]
            ]
            more = ["  ... result.json lists more."] * (len(self.failures) > PRINTED_FAILURES)
            parts.append("\n".join(["It fails on:", *lines, *more]))
        return "\n\n".join([*parts, "\n".join(self._verdict())])

    def _verdict(self) -> list[str]:
        last, cases, passed = self.stages[-1], self.held_out["cases"], self.held_out["passed"]
        compiling = f", of which {self.compile_seconds:.1f} s compiling" * (self.compile_seconds > 0)
        candidates = sum(stage.candidates for stage in self.stages)
        effort = f"{self.seconds:.1f} s{compiling}, {candidates:,} candidates"
        if self.solved:
            lines = [f"Solved by {last.found_by}: {_counted(len(self.program.code), 'instruction')}, {effort}."]
        else:
            where = f" It stopped at the stage {last.task}." * (last.task != self.task.name)
            lines = [f"Not solved: this is the best program after {effort}.{where}"]
        if self.too_long:
            lines.append(f"A program of {self.too_long} instructions fits the known cases, but is over the limit.")
        lines.append(f"Held out: {passed:,} of {cases:,} cases passed." if cases else "No case was held out.")
        if self.solved and self.task.sort:
            other = f", not {self.task.sort}, so it is named sort" * (self.sort != self.task.sort)
            lines.append(f"Its memory trace shows {self.sort or 'an algorithm of its own'}{other}.")
        if last.proof:
            lines.append(f"Against the reference: {last.proof['verdict']}.")
        if (bound := self.error_bound) is not None:
            shown = (
                f"only bound its error on more like them to {bound:.0%}"
                if bound < 1
                else "promise nothing about others"
            )
            lines.append(f"For a program this long, {_counted(self.task.examples or 0, 'example')} can {shown}.")
        return lines


def _beside(pseudocode: str, assembly: str) -> str:
    left, right = pseudocode.splitlines(), assembly.expandtabs().splitlines()
    width = max(map(len, left))
    if width > WIDEST_BESIDE:
        return f"{pseudocode}\n\n{assembly.rstrip()}"
    return "\n".join(f"{a:{width}}  | {b}".rstrip() for a, b in zip_longest(left, right, fillvalue=""))


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _brief(value: object, most: int = 60) -> str:
    text = f"({', '.join(map(str, value))})" if isinstance(value, tuple) else str(value)
    return text if len(text) <= most else text[: most - 3] + "..."
