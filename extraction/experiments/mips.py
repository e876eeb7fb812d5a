"""The job behind `+experiment=mips`: train a small network on each task of a suite, and extract its program.

A suite is gzipped JSON Lines, with a task a line: its `name`, and `train`, `test` and perhaps `long` rows. A row's
`args` are lists of integers, and its `result` is a list of the same length, or its `results` are several.

Shapes: T steps, N rows, K lists of arguments, O lists of results.
"""

import gzip
import json
import statistics
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from extraction.experiments.training import accuracy, trained, validation_accuracy
from extraction.programs import extract
from extraction.records import Extraction
from tensor_computer.isa.program import Program
from tensor_computer.language.machine import run_rows
from train_harness.errors import UserError
from train_harness.run import Run
from train_harness.storage import read_bytes
from umrnn.model import Network
from umrnn.sequences import Sequences
from umrnn.tables import Table

MAX_BYTES = 2**26  # unpacked
MOST_CLASSES, UNITS = 32, 32
LEARNED = 0.99  # of the test rows' outputs


class Rows(NamedTuple):
    """Rows of one length."""

    inputs: Tensor  # (T, N, K)
    results: Tensor  # (T, N, O)


class Task(NamedTuple):
    """One line of a suite."""

    name: str
    train: Rows
    tests: list[Rows]  # the test rows, and any long ones


class Trained(NamedTuple):
    """A network, and how it reads a task's rows."""

    model: Network
    encoded: Callable[[Rows], tuple[Tensor, Tensor]]

    def sequences(self, rows: Rows) -> Sequences:
        """The rows as its data."""
        inputs, targets = self.encoded(rows)
        return Sequences.of(inputs.unbind(1), targets.unbind(1))


@dataclass(frozen=True)
class Result:
    """How one task went."""

    name: str
    network: str
    network_accuracy: float  # on the test rows
    right: bool  # the program, on the exact machine, on every test row and long row
    verdict: str
    seconds: float  # of the extraction
    causal: list[tuple[float, float, int]]  # each variable's agreement, control and trials
    python: str


def run_suite(run: Run, path: str, tasks: Sequence[str] | None = None) -> bool:
    """Each task's program goes in a folder of its name. Networks are cached, and a resumed run skips finished tasks."""
    suite = read_suite(path)
    if unknown := set(tasks or ()) - {task.name for task in suite}:
        raise UserError(f"job.tasks: {path} has no task {min(unknown)}.")
    results = [Result(**each) for each in run.restore("results") or []]
    for task in suite:
        if (tasks is not None and task.name not in tasks) or any(each.name == task.name for each in results):
            continue
        result, extraction = measure(task, run)
        if run.stopping:
            break
        assert extraction.answer is not None
        run.write(f"{task.name}/program.py", extraction.python)
        run.write(f"{task.name}/program.asm", extraction.answer.assembly)
        results.append(result)
        run.save("results", [*map(asdict, results)])
        run.progress.say(
            f"{task.name}: {'right' if result.right else 'wrong'}, {result.verdict}, {result.seconds:.1f} s"
        )
    run.progress.say(f"\n{summary(results)}")
    run.write_result({"solved": None, "right": sum(each.right for each in results), "tasks": [*map(asdict, results)]})
    return not run.stopping


def measure(task: Task, run: Run) -> tuple[Result, Extraction]:
    """Train, extract, and test the program."""
    network = train(task.train, run.seed)
    started = time.perf_counter()
    data, numbers = network.sequences(task.train), task.train.inputs.transpose(0, 1).flatten(0, 1)
    found = extract(network.model, data, numbers=numbers, seed=run.seed, stopping=lambda: run.stopping)
    seconds = time.perf_counter() - started
    assert found.answer is not None
    right = all(_passes(found.answer.program, rows) for rows in task.tests)
    score = accuracy(network.model, *network.encoded(task.tests[0]))
    causal = [(*variable.causal,) for variable in found.variables]
    return Result(
        task.name, network.model.description, score, right, found.verdict, seconds, causal, found.python
    ), found


def summary(results: Sequence[Result]) -> Table:
    """The counts, for the networks that learned their task and for those that did not."""
    rows: list[list[str | float]] = []
    for title, has_learned in (("learned its task", True), ("did not", False)):
        group = [each for each in results if (each.network_accuracy >= LEARNED) == has_learned]
        right, solved = [each for each in group if each.right], [each for each in group if each.verdict == "solved"]
        median = round(statistics.median(each.seconds for each in group), 1) if group else ""
        rows.append([title, len(group), len(right), len(solved), sum(not each.right for each in solved), median])
    header = ["network", "tasks", "program right", "called solved", "of those, wrong", "median seconds"]
    return Table("Programs on the test rows and the long rows", header, rows)


def train(rows: Rows, seed: int) -> Trained:
    """The first kind of network that is right on its validation rows, or else the best."""
    tried = []
    for encoded in _encodings(rows):
        model = trained(*encoded(rows), "gru", UNITS, seed)
        tried.append((validation_accuracy(model, *encoded(rows)), Trained(model, encoded)))
        if tried[-1][0] == 1:
            break
    return max(tried, key=lambda pair: pair[0])[1]


def _encodings(rows: Rows) -> Iterator[Callable[[Rows], tuple[Tensor, Tensor]]]:
    """Few small numbers may be one-hot inputs, or classes. Any may be values."""
    few_inputs, few_results = (bool(0 <= each.min() <= each.max() < MOST_CLASSES) for each in rows)
    few_results = few_results and rows.results.shape[2] == 1
    size, (spread, middle) = int(rows.inputs.max()) + 1, torch.std_mean(rows.inputs.float())
    if few_inputs and few_results:
        yield lambda each: (
            functional.one_hot(each.inputs.clamp(0, size - 1), size).flatten(2).float(),
            each.results[..., 0],
        )
    if few_results and size > 2:
        yield lambda each: ((each.inputs - middle) / spread, each.results[..., 0])
    if not (few_inputs and few_results):
        yield lambda each: (each.inputs.float(), each.results.float())


def _passes(program: Program, rows: Rows) -> bool:
    outcomes = run_rows(program, [(each,) for each in rows.inputs.transpose(0, 1).squeeze(2).tolist()])
    return [outcome.results for outcome in outcomes] == [
        (each,) for each in rows.results.transpose(0, 1).squeeze(2).tolist()
    ]


def read_suite(path: str | Path) -> list[Task]:
    """The tasks in a file."""
    try:
        text = gzip.GzipFile(fileobj=BytesIO(read_bytes(path, MAX_BYTES))).read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise UserError(f"{path}: not a gzipped file: {error}.") from None
    if len(text) > MAX_BYTES:
        raise UserError(f"{path}: unpacks to more than the limit of {MAX_BYTES:,} bytes.")
    tasks = []
    for number, line in enumerate(text.splitlines(), 1):
        try:
            tasks += [task_of(json.loads(line))] if line.strip() else []
        except (ValueError, TypeError, LookupError, RuntimeError, AttributeError):
            raise UserError(
                f"{path}, line {number}: a task has a name of letters, digits and _, and train and test rows. "
                "In each part, all args and results are lists of integers of one length."
            ) from None
    return tasks


def task_of(record: dict[str, Any]) -> Task:
    """From a line of a suite."""
    parts = [record["train"], record["test"], *([record["long"]] if record.get("long") else [])]
    train, *tests = (
        Rows(
            torch.tensor([row["args"] for row in rows]).permute(2, 0, 1),
            torch.tensor([row.get("results") or [row["result"]] for row in rows]).permute(2, 0, 1),
        )
        for rows in parts
    )
    shapes_fit = all(
        numbers.shape == (*each.inputs.shape[:2], first.shape[2])
        for each in (train, *tests)
        for numbers, first in zip(each, train, strict=True)
    )
    are_whole = all(numbers.dtype == torch.long for each in (train, *tests) for numbers in each)
    if not (shapes_fit and are_whole and record["name"].replace("_", "").isalnum()):
        raise ValueError
    return Task(record["name"], train, tests)
