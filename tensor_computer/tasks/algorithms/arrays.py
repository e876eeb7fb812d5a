"""One pass over an array or two."""

from itertools import accumulate

from tensor_computer.tasks.domains import Array
from tensor_computer.tasks.specified import task

# ruff: noqa: D103 - each function is its own specification


def _equally_long(left: list[int], right: list[int]) -> tuple[list[int], list[int]]:
    return left[: len(right)], right[: len(left)]


@task(args=(Array(),), steps=lambda n: 16 * n + 32)
def count_positives(values: list[int]) -> int:
    return sum(value > 0 for value in values)


@task(args=(Array(),), steps=lambda n: 32 * n + 32)
def reverse(values: list[int]) -> None:
    values.reverse()


@task(args=(Array(),), steps=lambda n: 24 * n + 32)
def prefix_sums(values: list[int]) -> None:
    values[:] = accumulate(values)


@task(args=(Array(), Array()), prepare=_equally_long, steps=lambda n: 12 * n + 32)
def dot_product(left: list[int], right: list[int]) -> int:
    return sum(a * b for a, b in zip(left, right, strict=True))
