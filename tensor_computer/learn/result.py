"""What a learning run found: as a Python object, and as the files of its folder."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any, Self

from tensor_computer.discrete.machine import Machine, run
from tensor_computer.isa.faults import MachineFaultError, StepLimitError
from tensor_computer.isa.program import Program
from tensor_computer.language.machine import run_rows
from tensor_computer.language.tree import Function
from tensor_computer.language.values import from_json, to_json
from tensor_computer.learn.answers import Answer, RoutineAnswer, TreeAnswer
from tensor_computer.learn.evidence.rivals import Alternative
from tensor_computer.learn.evidence.verdict import LISTED_FAILURES, Judgement, Verdict
from tensor_computer.learn.limits import Limits
from tensor_computer.learn.problem import Problem
from tensor_computer.learn.report import describe
from tensor_computer.learn.sorts import sort_shown
from tensor_computer.learn.state import Record
from tensor_computer.learn.suite import Suite
from tensor_computer.statements.generating.pseudocode import to_pseudocode
from tensor_computer.statements.routine import Routine
from tensor_computer.statements.sketch import read_sketch
from tensor_computer.tasks.dataset import Dataset
from tensor_computer.tasks.task import Case, Task
from tensor_computer.tasks.typed import TypedTask
from train_harness.errors import UserError
from train_harness.run import Run

DOUBT = 0.05  # the chance that the error bound does not hold
CHECKED_CASES = 256  # on which a tree and its pseudocode must agree


@dataclass
class Learned:
    """The best program of a run, and the verdict on it. Call it to run it on the exact machine."""

    task: Task
    answer: Answer
    judgement: Judgement
    stages: list[Record]
    too_long: int | None = None  # the instructions of a program that fits, where none does within the limit
    sort: str | None = None  # for a task that is named after a sort: the one that the memory trace shows
    exceptions: list[str] = field(default_factory=list)  # help that was given besides inputs and outputs
    remarks: list[str] = field(default_factory=list)  # more sentences to print
    extras: dict[str, Any] = field(default_factory=dict)  # more keys for `result.json`
    seconds: float = 0.0
    compile_seconds: float = 0.0

    @classmethod
    def of(cls, task: Task, problem: Problem, held_out: Sequence[Case], stages: list[Record]) -> Self:
        """Score the last stage's best routine on its held-out cases, which for a built-in task are evidence enough."""
        routine, budget = problem.best, problem.task.step_budget
        wrong = list(Suite(held_out, budget).failures(routine.program)) if held_out else []
        contradicting = [] if problem.solved else list(islice(problem.known.failures(routine.program), LISTED_FAILURES))
        failures = [
            {
                "source": case.source,
                "arguments": case.arguments,
                "expected": _outputs(case),
                "got": _outcome(routine, case, budget(case)),
            }
            for case in {repr(case): case for case in [*contradicting, *wrong][:LISTED_FAILURES]}.values()
        ]
        proved = task.reference is None or (stages[-1].proof or {}).get("verdict", "").startswith("proved")
        solved = problem.task is task and problem.solved and proved and not wrong
        score = {"cases": len(held_out), "passed": len(held_out) - len(wrong)}
        sort = sort_shown(routine.program) if task.sort and solved else None
        if task.sort and solved and sort != task.sort:
            routine = routine.renamed("sort")
        judgement = Judgement("solved" if solved else "unsolved", score, failures)
        return cls(task, RoutineAnswer(routine), judgement, stages, problem.shortest_over_limit, sort)

    @property
    def verdict(self) -> Verdict:
        """One of solved, undetermined, outliers and unsolved."""
        return self.judgement.verdict

    @property
    def solved(self) -> bool:
        """Whether the verdict is solved."""
        return self.verdict == "solved"

    @property
    def held_out(self) -> dict[str, int]:
        """How many held-out `cases` there are, and how many the program `passed`."""
        return self.judgement.held_out

    @property
    def failures(self) -> list[dict[str, Any]]:
        """The first hundred cases that the program gets wrong."""
        return self.judgement.failures

    @property
    def outliers(self) -> list[int]:
        """The lines of the rows that the program gets wrong, if that is the verdict."""
        return self.judgement.outliers

    @property
    def alternatives(self) -> list[Alternative]:
        """Other programs that fit, each with an input on which it differs."""
        return self.judgement.rivals

    @property
    def dataset(self) -> Dataset | None:
        """The rows of a user's task, unless the run stopped at an earlier stage."""
        is_untyped = isinstance(self.answer, RoutineAnswer) and self.answer.schema is None
        return None if is_untyped else getattr(self.task, "dataset", None)

    @property
    def routine(self) -> Routine | TreeAnswer:
        """The program, with its `pseudocode` and its `assembly`."""
        return self.answer.routine if isinstance(self.answer, RoutineAnswer) else self.answer

    @property
    def function(self) -> Function | None:
        """The program as an expression tree, if it is one."""
        return self.answer.function if isinstance(self.answer, TreeAnswer) else None

    @property
    def python(self) -> str:
        """The contents of `program.py`."""
        return self.answer.python.source

    @property
    def program(self) -> Program:
        """The program as machine code."""
        return self.answer.program

    @property
    def unused(self) -> list[str]:
        """The names of the arguments that do not matter to a program that the rows bear out."""
        if self.dataset is None or self.verdict not in ("solved", "outliers"):
            return []
        return [self.dataset.schema.arguments[at].name for at in self.answer.unused]

    @property
    def error_bound(self) -> float | None:
        """For a table: the most that a program this short can be wrong on more such rows, 19 times in 20."""
        if self.dataset is None or self.failures or not self.dataset.known[0].line:
            return None
        return min(1.0, math.sqrt((self.answer.bits + math.log(1 / DOUBT)) / (2 * len(self.dataset.known))))

    def __call__(self, *arguments: Any) -> Any:
        """The result, or a tuple of several; for a program that has none, the final contents of its lists."""
        if self.dataset is None:
            result, arrays, _ = Machine(self.program, arguments).run()
            return arrays if self.program.signature and self.program.signature.result is None else result
        schema = self.dataset.schema
        if len(arguments) != len(schema.arguments):
            raise UserError(f"{self.task.name}{schema} takes {len(schema.arguments)} arguments, not {len(arguments)}.")
        row = [from_json(value, column, schema.bits) for value, column in zip(arguments, schema.arguments, strict=True)]
        ((results, _, fault),) = run_rows(self.program, [row])
        if results is None:
            raise UserError(f"{self.task.name} gives no result for {arguments!r:.80}: {fault}.")
        values = {column: to_json(value, column) for value, column in zip(results, schema.results, strict=True)}
        if returned := [value for column, value in values.items() if column.replaces is None]:
            return returned[0] if len(returned) == 1 else tuple(returned)
        changed = {column.replaces: value for column, value in values.items()}
        return [changed.get(at, arguments[at]) for at, column in enumerate(schema.arguments) if column.depth]

    def write(self, run: Run) -> None:
        """Put the program, in each of its forms, and the result in a run's folder."""
        if run.folder is None:
            return
        run.write("program.asm", self.answer.assembly)
        run.write("program.py", self.python)
        if self._pseudocode is not None:
            run.write("program.txt", self._pseudocode + "\n")
        run.write_result(self.as_json())

    def as_json(self) -> dict[str, Any]:
        """The contents of `result.json`, but for its version."""
        dataset, judgement = self.dataset, self.judgement
        return {
            "task": self.task.name,
            "verdict": self.verdict,
            "solved": self.solved,
            "function": self.answer.python.name,
            "arguments": [each.name for each in (dataset.schema if dataset else self.task.signature).arguments],
            "outliers": self.outliers,
            "evidence": judgement.evidence,
            "doubts": judgement.doubts,
            "gaps": judgement.gaps,
            "ranges": dataset and dataset.ranges(),
            "unused": self.unused,
            "found_by": self.stages[-1].found_by,
            "seconds": self.seconds,
            "compile_seconds": self.compile_seconds,
            "candidates": sum(stage.candidates for stage in self.stages),
            "instructions": len(self.program.code),
            "held_out": self.held_out,
            "signature": str(dataset.schema if dataset else self.task.signature),
            "pseudocode": self.answer.pseudocode,
            "sort": self.sort,
            "error_bound": self.error_bound,
            "proof": self.stages[-1].proof,
            "exceptions": self.exceptions,
            "alternatives": [{**other._asdict(), "routine": other.routine.pseudocode} for other in self.alternatives],
            "failures": self.failures,
            "about_task": self.task.report(),
            "stages": [asdict(stage) for stage in self.stages],
            **self.extras,
        }

    def __str__(self) -> str:
        return describe(self)

    @cached_property
    def _pseudocode(self) -> str | None:
        """What a later run can start from. A tree has that only if statements on 32-bit words can do the same."""
        if isinstance(self.answer, RoutineAnswer):
            return self.answer.pseudocode
        if not (
            isinstance(self.task, TypedTask)
            and (words := self.task.words)
            and (text := to_pseudocode(self.answer.function))
        ):
            return None
        vocabulary, schema = Limits().vocabulary(words, (), writes_arrays=True), self.task.dataset.schema
        try:
            row = read_sketch(text, vocabulary).row
        except UserError:
            return None
        routine = RoutineAnswer(Routine(words.name, vocabulary, row), schema)
        inputs = [row.arguments for row in self.task.dataset.known[:CHECKED_CASES]]
        return routine.pseudocode if routine.outputs(inputs) == self.answer.outputs(inputs) else None


def _outcome(routine: Routine, case: Case, max_steps: int) -> str:
    """What a routine does with a case's arguments, in words."""
    try:
        result, arrays, _ = run(routine.program, *case.arguments, max_steps=max_steps)
    except MachineFaultError as error:
        return f"a fault ({error.fault.cause})"
    except StepLimitError:
        return f"no answer in {max_steps:,} steps"
    has_result = routine.vocabulary.signature.result is not None
    return _outputs(case._replace(result=result if has_result else None, arrays=(*arrays,)))


def _outputs(case: Case) -> str:
    """A case's result, and its arrays if they change."""
    outputs: list[object] = [] if case.result is None else [case.result]
    if case.result is None or list(case.arrays) != case.inputs:
        outputs += case.arrays
    return " and ".join(map(str, outputs))
