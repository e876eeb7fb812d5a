"""A task with types, and its view as 32-bit words for the search over statements."""

from functools import cached_property
from itertools import chain
from typing import Any

from tensor_computer.isa.calling import Signature
from tensor_computer.isa.semantics import INT_MAX, INT_MIN, MASK, wrap
from tensor_computer.language.passing import in_words
from tensor_computer.language.schema import Column, Row
from tensor_computer.tasks.dataset import Dataset
from tensor_computer.tasks.known import KnownTask, summary
from tensor_computer.tasks.task import Case, Task
from train_harness.errors import UserError


class TypedTask(KnownTask):
    """Any dataset as a task. It has cases of words only if `words` is not None."""

    def __init__(self, dataset: Dataset, steps: int | None = None) -> None:
        found, bits = word_cases(dataset), dataset.schema.bits
        self.dataset, self.name, self.steps, self._fits = dataset, dataset.name, steps, found is not None
        notes = [*dataset.notes]
        if bits:
            notes.append(f"Integers have no sign, and wrap at {bits} bits.")
        if found is not None:
            super().__init__(dataset.name, *found, [], steps)
            self.result_mask = (1 << bits) - 1 if bits in (8, 16) else self.result_mask
        self.notes = summary(f"{dataset.name}{dataset.schema}", notes, len(dataset.known), len(dataset.held_out))

    @property
    def words(self) -> Task | None:
        """The task as the search over statements takes it, or None if its types do not fit the four registers."""
        return self if self._fits else None

    @cached_property
    def signature(self) -> Signature:  # type: ignore[override]
        """The routine's parameters. A task that has a view as words sets its own."""
        raise UserError(f"{self.name}{self.dataset.schema} does not fit four argument registers of 32 bits.")

    def report(self) -> dict[str, Any]:
        """What was assumed, the types, and how the rows were divided."""
        schema = self.dataset.schema
        counts = {"learned_from": len(self.dataset.known), "held_out": len(self.dataset.held_out)}
        types = {column.name: column.type_name for column in schema.arguments + schema.results}
        return {**(super().report() if self._fits else {}), "examples": counts, "types": types, "notes": self.notes}


def word_cases(dataset: Dataset) -> tuple[Signature, list[Case], list[Case]] | None:
    """The signature, with the known and the held-out rows as cases. None if a value or a length does not fit."""
    schema, rows = dataset.schema, dataset.rows
    if (words := in_words(schema)) is None:
        return None
    arguments, results = _as_words(rows, schema.arguments, 0), _as_words(rows, schema.results, 1)
    if arguments is None or results is None:
        return None
    finals = {at: arguments[at] for at, column in enumerate(schema.arguments) if column.depth}
    returned = [None] * len(rows)
    for at, values in zip(words.places, results, strict=True):
        if at is None:
            returned = values
            continue
        if [*map(len, values)] != [*map(len, arguments[at])]:
            return None
        finals[at] = values
    arrays = zip(*finals.values(), strict=True) if finals else [()] * len(rows)
    given = zip(*arguments, strict=True) if arguments else [()] * len(rows)
    cases = [*map(Case._make, zip(given, returned, arrays, map(dataset.place, rows), strict=True))]
    return words.signature, cases[: len(dataset.known)], cases[len(dataset.known) :]


def _as_words(rows: list[Row], columns: tuple[Column, ...], part: int) -> list[Any] | None:
    """The rows' arguments or results, a column at a time, as signed words."""
    found = []
    for at, column in enumerate(columns):
        values: list[Any] = [row[part][at] for row in rows]  # type: ignore[index]
        numbers = set(chain.from_iterable(values) if column.depth else values) | {0}
        if min(numbers) < INT_MIN or max(numbers) > (MASK if min(numbers) == 0 else INT_MAX):
            return None
        if max(numbers) > INT_MAX or column.kind == "boolean":
            values = [[wrap(int(item)) for item in value] if column.depth else wrap(int(value)) for value in values]
        found.append(values)
    return found
