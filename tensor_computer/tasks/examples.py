"""A task given by examples.

ExamplesTask.from_file("scores.csv")
ExamplesTask.from_rows([(3, 4, 25), (1, 2, 5), (0, 6, 36)], names=["a", "b", "norm"])
ExamplesTask.from_rows(data_frame, result="fee")
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from tensor_computer.statements.naming import label
from tensor_computer.tasks.dataset import divided, place_of
from tensor_computer.tasks.readers.examples import Examples, Layout
from tensor_computer.tasks.readers.files import no_collection, read_examples
from tensor_computer.tasks.readers.records import examples_from_rows
from tensor_computer.tasks.readers.sheets import is_frame, read_frame
from tensor_computer.tasks.readers.tabular import examples_from_table
from tensor_computer.tasks.typed import TypedTask
from train_harness.errors import UserError


class ExamplesTask(TypedTask):
    """Repeated examples count once. `seed` chooses which are held out: a fifth, at most 2,000, and none of under 30."""

    def __init__(self, examples: Examples, name: str, seed: int = 0, steps: int | None = None) -> None:
        schema, rows, notes, source, _ = examples
        answered = [row for row in rows if None not in row.results]
        if not answered:
            raise UserError(
                f"{place_of(source, rows[0].line)}: the result is blank, here and in every other example. If "
                f'"{schema.results[-1].name:.40}" is not the result, name that with task.result=COLUMN.'
            )
        if blank := len(rows) - len(answered):
            notes = [*notes, f"Left out for having no result: {blank:,} of {len(rows):,} rows."]
        super().__init__(divided(name, schema, answered, notes, source, seed), steps)
        self.examples = len(self.dataset.known)

    @classmethod
    def from_file(cls, path: str | Path, *, seed: int = 0, steps: int | None = None, **layout: Any) -> Self:
        """The examples in a CSV, Excel or JSON Lines file. `Layout` describes the other settings."""
        with no_collection():
            return cls(read_examples(path, Layout(**layout)), label(Path(path).stem), seed, steps)

    @classmethod
    def from_rows(
        cls,
        rows: Iterable[Any],
        names: Sequence[str] = (),
        *,
        name: str = "examples",
        seed: int = 0,
        steps: int | None = None,
        **layout: Any,
    ) -> Self:
        """A DataFrame, rows of arguments with the result last, or records as in JSON Lines. `names` are in order."""
        with no_collection():
            if not is_frame(rows):
                return cls(examples_from_rows(rows, Layout(**layout), names), label(name), seed, steps)
            table = read_frame(rows)
            if len(names) not in (0, len(table.names)):
                raise UserError(f"There are {len(names)} names for {len(table.names)} columns.")
            table = replace(table, names=[*map(str, names)] or table.names)
            return cls(examples_from_table(table, Layout(**layout)), label(name), seed, steps)
