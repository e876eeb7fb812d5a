"""Sequences as JSON Lines of {"inputs": [...], "targets": [...]}, each read from a fresh state.

A step is an index, a symbol, a real value, or a list of those numbers. Shapes: P positions, K numbers in a step.
"""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from train_harness.errors import UserError
from umrnn.files import lines
from umrnn.model import Network
from umrnn.readings import Reading
from umrnn.sequences import UNSCORED, Sequences
from umrnn.stacked import network
from umrnn.vocabulary import Vocabulary

Inputs = Literal["auto", "indices", "fields", "values"]
Targets = Literal["auto", "classes", "logit", "values"]
MAX_SYMBOLS = 2**16  # of a new model
MAX_NUMBERS = 2**28  # positions times inputs, where those are values
IGNORED = -100  # PyTorch's class for a step that is not scored


@dataclass(frozen=True)
class Column:
    """The inputs or the targets at every position: symbols, or numbers (P, K) that are NaN where there are none."""

    symbols: list[str | None] | None
    numbers: Tensor
    is_whole: bool = False  # whether they are all whole numbers

    @property
    def width(self) -> int:
        """K."""
        return self.numbers.shape[1]

    @property
    def size(self) -> int | None:
        """How many indices they need, if they can be indices."""
        known = self.numbers[~self.numbers.isnan()]
        return int(known.max()) + 1 if self.is_whole and 0 <= known.min() <= known.max() < MAX_SYMBOLS else None


@dataclass(frozen=True)
class SequenceFile:
    """What a file holds, before a model says what its numbers mean."""

    name: str
    line_numbers: list[int]
    bounds: Tensor
    inputs: Column
    targets: Column
    predicts_inputs: bool
    inputs_as: Inputs = "auto"
    targets_as: Targets = "auto"

    def __str__(self) -> str:
        return f"{self.name}, {len(self.line_numbers):,} sequences of {int(self.bounds[-1]):,} steps in all"

    def vocabularies(self, vocabulary: Vocabulary | None) -> tuple[Vocabulary, Vocabulary]:
        """The inputs and outputs of a new model. Each number of a step gets inputs of its own."""

        def side(column: Column, others: list[Column], meaning: str) -> Vocabulary:
            if column.symbols is not None:
                return Vocabulary.of(sorted({symbol for each in others for symbol in each.symbols or [] if symbol}))
            sizes = [each.size or 0 for each in others]
            if meaning in ("values", "logit") or not all(sizes):
                return Vocabulary.indices(column.width)
            return Vocabulary.indices(max(2, *sizes) * (1 if meaning == "indices" else column.width))

        both = [self.inputs, self.targets]
        if self.predicts_inputs:
            inputs = vocabulary or side(self.inputs, both, "values" if self.inputs.width > 1 else self.inputs_as)
            return inputs, inputs
        meaning = "values" if self.targets.width > 1 else self.targets_as
        return vocabulary or side(self.inputs, both[:1], self.inputs_as), side(self.targets, both[1:], meaning)

    def readings(self, model: Network, is_trained: bool = True) -> list[Reading]:
        """Every way in which the file's numbers fit the model's inputs and outputs."""
        inputs = [pair for pair in self._inputs(model.vocabulary) if self.inputs_as in ("auto", pair[0])]
        targets = [triple for triple in self._targets(model) if self.targets_as in ("auto", triple[0])]
        for found, column, side, count in (
            (inputs, self.inputs, "inputs", len(model.vocabulary)),
            (targets, self.targets, "outputs", len(model.outputs)),
        ):
            if not found:
                raise UserError(self._misfit(column, side, count))
        readings = [
            Reading(
                fitted,
                self._skipped(y),
                (f"data.inputs={read}", f"data.targets={wanted}"),
                i + j,
                Sequences(x, y, self.bounds),
            )
            for i, (read, x) in enumerate(inputs)
            for j, (wanted, y, fitted) in enumerate(targets)
        ]
        return readings if is_trained else readings[:1]

    def _skipped(self, targets: Tensor) -> tuple[str, ...]:
        """A note on the numbers that were taken for null."""
        if targets.is_floating_point() or not (count := int((self.targets.numbers < 0).any(1).sum())):
            return ()
        return (f"Warning: negative targets ({count:,}) are not scored. Classes count from 0.",)

    def _inputs(self, vocabulary: Vocabulary) -> Iterator[tuple[str, Tensor]]:
        """The likeliest reading first."""
        column, count = self.inputs, len(vocabulary)
        if column.symbols is not None:
            yield "indices", self._tokens(column.symbols, vocabulary, "model.vocab")
            return
        if column.width == count:
            yield "values", column.numbers
        if (size := column.size) is None or size > count or count == 1:
            return
        indices = column.numbers.long()
        if column.width == 1:
            yield "indices", indices[:, 0]
            return
        if len(indices) * count > MAX_NUMBERS:
            raise UserError(f"{self.name}: too many steps for {count:,} inputs. Choose fewer with data.length.")

        def hot(places: Tensor) -> Tensor:
            return torch.zeros(len(places), count).scatter_add_(1, places, torch.ones(places.shape))

        sizes = indices.amax(0) + 1
        if count % column.width == 0 and size <= count // column.width:
            sizes = torch.full_like(sizes, count // column.width)
        if sizes.sum() == count:
            yield "fields", hot(indices + sizes.cumsum(0) - sizes)
        yield "indices", hot(indices)

    def _targets(self, model: Network) -> Iterator[tuple[str, Tensor, Network]]:
        column, count = self.targets, len(model.outputs)
        if column.symbols is not None:
            yield "classes", self._tokens(column.symbols, model.outputs, "model.labels"), model
            return
        numbers = column.numbers
        classes = numbers.nan_to_num(UNSCORED).masked_fill(numbers == IGNORED, UNSCORED).long()
        if column.width == count:
            yield "values", numbers, model
        if not column.is_whole or classes.min() < UNSCORED or classes.max() >= max(2, count):
            return
        if column.width == 1 and count > 1:
            yield "classes", classes[:, 0], model
        elif column.width == 1 and column.size:  # one logit, as for `BCEWithLogitsLoss`, is a softmax against zero
            wy, by = functional.pad(model.wy, (0, 0, 1, 0)), functional.pad(model.by, (1, 0))
            yield "logit", classes[:, 0], network(model.layers, wy, by, model.vocabulary, Vocabulary.indices(2))
        elif column.width == count > 1 and ((classes == 1).sum(1) == 1).eq(classes[:, 0] != UNSCORED).all():
            yield "classes", classes.argmax(1).masked_fill(classes[:, 0] == UNSCORED, UNSCORED), model

    def _tokens(self, symbols: list[str | None], vocabulary: Vocabulary, setting: str) -> Tensor:
        tokens = [UNSCORED if symbol is None else vocabulary.find(symbol) for symbol in symbols]
        if None in tokens:
            position = tokens.index(None)
            raise UserError(
                f"{self._where(position)}: the model has no symbol {symbols[position]!r}. {setting} lists them."
            )
        return torch.tensor(tokens)

    def _where(self, position: int) -> str:
        return f"{self.name}, line {self.line_numbers[int(torch.searchsorted(self.bounds, position, right=True)) - 1]}"

    def _misfit(self, column: Column, side: str, count: int) -> str:
        numbers = column.numbers
        if column.is_whole and (strangers := ((numbers < 0) | (numbers >= count)).nonzero()).numel():
            position, place = strangers[0].tolist()
            stranger = int(numbers[position, place])
            return f"{self._where(position)}: {stranger} is not an index of the model's {count:,} {side}."
        setting = f"data.inputs={self.inputs_as}" if side == "inputs" else f"data.targets={self.targets_as}"
        steps = f"steps of {column.width} {'whole' if column.is_whole else 'real'} numbers"
        return f"{self.name}: {steps} do not fit the model's {count:,} {side}, with {setting}."


def load(
    path: str | Path, offset: int = 0, length: int | None = None, inputs: Inputs = "auto", targets: Targets = "auto"
) -> SequenceFile | lines.Lines:
    """The sequences in a file of JSON Lines, or else the lines of a text."""
    found, name = lines.numbered(path, offset, length), str(path)
    if not next(iter(found.values())).lstrip().startswith("{") and Path(path).suffix.lower() not in (".jsonl", ".json"):
        return lines.Lines(name, found)
    records = {number: _record(line, f"{name}, line {number}") for number, line in found.items()}
    given = [("targets" in record) for record in records.values()]
    if any(given) and not all(given):
        raise UserError(f'{name}, line {list(records)[given.index(False)]}: has no "targets", and other lines have.')
    if not any(given) and all(isinstance(record["inputs"], str) for record in records.values()):
        return lines.Lines(name, {number: record["inputs"] for number, record in records.items()}, None, None)
    if all(_is_spelled_by_step(record) for record in records.values()):
        records = {number: record | {"targets": list(record["targets"])} for number, record in records.items()}
    steps = {number: _steps(record, f"{name}, line {number}") for number, record in records.items()}
    columns = [_column({number: pair[side] for number, pair in steps.items()}, name, side) for side in range(2)]
    bounds = torch.tensor([0, *accumulate(len(read) for read, _ in steps.values())])
    return SequenceFile(name, list(steps), bounds, columns[0], columns[1], not any(given), inputs, targets)


def _record(line: str, where: str) -> dict[str, Any]:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", "it is too deep or too long")
        raise UserError(f"{where}: not valid JSON: {cause}. Write one object a line.") from None
    if not isinstance(record, dict) or not isinstance(record.get("inputs"), list | str) or not record["inputs"]:
        raise UserError(f'{where}: expected {{"inputs": [...], "targets": [...]}}, with one input at least.')
    if "targets" not in record and (other := {"target", "label", "labels", "outputs"} & set(record)):
        raise UserError(f'{where}: has "{min(other)}". Name it "targets".')
    return record


def _is_spelled_by_step(record: dict[str, Any]) -> bool:
    return isinstance(targets := record.get("targets"), str) and len(targets) == len(record["inputs"])


def _steps(record: dict[str, Any], where: str) -> tuple[list[Any], list[Any]]:
    """The input and the target of each step. A single target is that of the last."""
    inputs = list(record["inputs"])
    if "targets" not in record:
        if len(inputs) < 2:
            raise UserError(f'{where}: without "targets" a sequence needs two inputs, one to read and one to predict.')
        return inputs[:-1], inputs[1:]
    targets = record["targets"]
    targets = targets if isinstance(targets, list) else [targets]
    if len(targets) not in (1, len(inputs)):
        raise UserError(
            f"{where}: has {len(inputs):,} inputs and {len(targets):,} targets. Use null where there is none."
        )
    return inputs, [None] * (len(inputs) - len(targets)) + targets


def _column(steps: dict[int, list[Any]], name: str, side: int) -> Column:
    """The inputs (side 0), of which none may be missing, or the targets."""
    what, flat = ("input", "target")[side], [step for line in steps.values() for step in line]
    first = next((step for step in flat if step is not None), None)
    if first is None:
        raise UserError(f"{name}: every {what} is null.")
    width = len(first) if isinstance(first, list) else 1

    def is_number(value: Any) -> bool:
        return (value is None and side == 1) or (isinstance(value, int | float) and abs(value) < 1e38)

    def suits(step: Any) -> bool:
        if isinstance(first, str):
            return (step is None and side == 1) or (isinstance(step, str) and step != "")
        if isinstance(step, list):
            return len(step) == width > 0 and all(map(is_number, step))
        return is_number(step) and (width == 1 or step is None)

    for number, line in steps.items():
        if strangers := [step for step in line if not suits(step)]:
            kind = "a symbol" if isinstance(first, str) else f"a list of {width} numbers" if width > 1 else "a number"
            raise UserError(
                f"{name}, line {number}: each {what} should be {kind}, not {json.dumps(strangers[0])[:40]}."
            )
    if isinstance(first, str):
        return Column(flat, torch.zeros(len(flat), 1))
    rows = [step if isinstance(step, list) else [step] * width for step in flat]
    numbers = torch.from_numpy(
        np.array([[math.nan if value is None else value for value in row] for row in rows], float)
    )
    if numbers.isnan().all():
        raise UserError(f"{name}: every {what} is null.")
    return Column(None, numbers, bool((numbers.isnan() | (numbers == numbers.round())).all()))
