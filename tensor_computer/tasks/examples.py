"""A task given by examples.

ExamplesTask.from_file("scores.csv")
ExamplesTask.from_rows([(3, 4, 25), (1, 2, 5), (0, 6, 36)], names=["a", "b", "norm"])
"""

import gc
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import numpy as np

from tensor_computer.isa.calling import Signature
from tensor_computer.statements.naming import label
from tensor_computer.tasks.known import KnownTask, check_fits, key_of
from tensor_computer.tasks.readers.examples import Examples, Layout, Names
from tensor_computer.tasks.readers.files import read_examples
from tensor_computer.tasks.readers.records import examples_from_rows
from tensor_computer.tasks.task import Case
from train_harness.errors import UserError

HELD_OUT_SHARE, MOST_HELD_OUT = 0.2, 2000


class ExamplesTask(KnownTask):
    """Repeated examples count once. `seed` chooses which are held out: a fifth, and at most 2,000."""

    def __init__(self, examples: Examples, name: str, seed: int = 0, steps: int | None = None) -> None:
        first = examples.cases[0].source
        check_fits(examples.signature, first, " Choose fewer with task.arguments=[...].")
        answered = [
            case
            for at, case in enumerate(examples.cases)
            if at not in examples.open_arrays and _is_answered(examples, case)
        ]
        if not answered:
            raise UserError(f"{first}: the result is blank, here and in every other example.")
        cases, notes = _distinct(answered), list(examples.notes)
        if blank := len(examples.cases) - len(answered):
            notes.append(f"Left out for having no result: {blank:,} of the {len(examples.cases):,} rows.")
        if repeats := len(answered) - len(cases):
            notes.append(f"Left out for repeating another: {repeats:,} of the {len(examples.cases):,} rows.")
        count = min(round(HELD_OUT_SHARE * len(cases)), MOST_HELD_OUT)
        held = set(np.random.default_rng(seed).choice(len(cases), count, replace=False).tolist())
        known = [case for at, case in enumerate(cases) if at not in held]
        super().__init__(name, examples.signature, known, [cases[at] for at in sorted(held)], notes, steps)
        self.examples = len(known)

    @classmethod
    def from_file(
        cls,
        path: str | Path,
        *,
        arguments: Names = None,
        result: Names = None,
        after: Names = None,
        hex: Names = None,  # noqa: A002
        decimal: Names = None,
        arrays: Names = None,
        digits: Names = None,
        header: bool | None = None,
        seed: int = 0,
        steps: int | None = None,
    ) -> Self:
        """The examples in a CSV or JSON Lines file. `Layout` describes the settings for columns."""
        with _no_collection():
            examples = read_examples(path, Layout(arguments, result, after, hex, decimal, arrays, digits, header))
            return cls(examples, label(Path(path).stem), seed, steps)

    @classmethod
    def from_rows(
        cls,
        rows: Iterable[Any],
        names: Sequence[str] = (),
        *,
        name: str = "examples",
        seed: int = 0,
        steps: int | None = None,
    ) -> Self:
        """Rows of arguments with the result last, or records as in JSON Lines. `names` follow the same order."""
        examples = examples_from_rows(rows)
        arguments, result = examples.signature
        if names and len(names) - len(arguments) not in (0, 1):
            raise UserError(f"There are {len(names)} names for {len(arguments)} arguments and the result.")
        if names:
            renamed = tuple(argument._replace(name=str(new)) for argument, new in zip(arguments, names, strict=False))
            result = result and str([*names, result][len(arguments)])
            examples = examples._replace(signature=Signature(renamed, result))
        return cls(examples, label(name), seed, steps)


@contextmanager
def _no_collection() -> Iterator[None]:
    """Rows hold no cycles, and looking for some again and again would take as long as reading them."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def _is_answered(examples: Examples, case: Case) -> bool:
    return case.result is not None or examples.signature.result is None or list(case.arrays) != case.inputs


def _distinct(cases: list[Case]) -> list[Case]:
    seen: dict[Hashable, Case] = {}
    for case in cases:
        key: Any = key_of(case.arguments) if case.arrays else case.arguments
        if (other := seen.setdefault(key, case)) is case:
            continue
        if other.arrays != case.arrays or (other.result != case.result and None not in (other.result, case.result)):
            here, there = (c.result if other.arrays == case.arrays else list(c.arrays) for c in (case, other))
            raise UserError(
                f"{case.source}: contradicts {other.source.rpartition(', ')[2]}. The same arguments give {here!s:.60} "
                f"here and {there!s:.60} there; correct one, or add the argument that tells them apart."
            )
        if other.result is None:
            seen[key] = case
    return list(seen.values())
