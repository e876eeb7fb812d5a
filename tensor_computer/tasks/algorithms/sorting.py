"""Four sorts. They have the same inputs and outputs, and differ in their budgets and in the stages before them."""

from collections.abc import Sequence

import numpy as np

from tensor_computer.isa.calling import Value
from tensor_computer.statements.vocabulary import SCRATCH_WORDS
from tensor_computer.tasks.domains import Array, Index, Key
from tensor_computer.tasks.specified import task

# ruff: noqa: D103 - each function is its own specification


def inversions(values: list[int]) -> int:
    """The pairs of elements that are out of order."""
    words = np.array(values)
    return int(np.triu(words[:, None] > words).sum())


def _split(values: list[int], pivot: int) -> int:
    below = 0
    for i, value in enumerate(values):
        if value < pivot:
            values[i], values[below], below = values[below], value, below + 1
    return below


def _partition(values: list[int]) -> int:
    place = _split(values, values[-1])
    values[place], values[-1] = values[-1], values[place]
    return place


def _partitioned(values: list[int]) -> int:
    """The lengths of all the parts that partitioning meets: about n log n for random words, and n²/2 at worst."""
    total, parts = 0, [list(values)]
    while parts:
        if part := parts.pop():
            place, total = _partition(part), total + len(part)
            parts += part[:place], part[place + 1 :]
    return total


def _shorter_first(first: list[int], second: list[int]) -> Sequence[Value]:
    return sorted((first, second), key=len)


def _two_runs(left: list[int], values: list[int]) -> Sequence[Value]:
    """A sorted array, and a longer one that is sorted from that one's length on. Their words are of one magnitude."""
    count = min(len(left), len(values))
    return sorted(values[:count]), [*left[:count], *sorted(values[count:])]


@task(args=(Array(min_length=2), Index(first=1)), steps=lambda n: 48)
def sink(values: list[int], i: int) -> int:
    """Move an element down one place if it is below the one before. Gives its new place, or 0 if it stays."""
    if values[i - 1] <= values[i]:
        return 0
    values[i - 1], values[i] = values[i], values[i - 1]
    return i - 1


@task(args=(Array(min_length=1), Index()), size=lambda values, i: i, steps=lambda i: 64 * i + 32)
def insert(values: list[int], i: int) -> None:
    while i and values[i - 1] > values[i]:
        values[i - 1], values[i], i = values[i], values[i - 1], i - 1


@task(
    args=(Array(),),
    size=lambda values: len(values) + inversions(values),
    steps=lambda n: 64 * n + 64,
    sort="insertion sort",
)
def insertion_sort(values: list[int]) -> None:
    values.sort()


@task(args=(Array(min_length=1),), steps=lambda n: 20 * n + 32)
def index_of_least(values: list[int]) -> int:
    return values.index(min(values))


@task(args=(Array(min_length=1),), steps=lambda n: 20 * n + 96)
def select(values: list[int]) -> None:
    least = values.index(min(values))
    values[0], values[least] = values[least], values[0]


@task(
    args=(Array(),),
    size=lambda values: len(values) * (len(values) + 8) // 2,
    steps=lambda n: 24 * n + 64,
    sort="selection sort",
)
def selection_sort(values: list[int]) -> None:
    values.sort()


@task(args=(Array(), Array()), prepare=_shorter_first, steps=lambda n: 8 * n + 16)
def copy(source: list[int], target: list[int]) -> None:
    target[: len(source)] = source


@task(args=(Array(1, small_length=3), Array(1, small_length=7)), prepare=_two_runs, steps=lambda n: 24)
def merge_step(left: list[int], values: list[int]) -> int:
    """Put first the lesser of `left`'s head and the element `len(left)` further on. Gives 1 if that is the head."""
    heads = [left[0], *values[len(left) : len(left) + 1]]
    values[0] = min(heads)
    return values[0] == left[0]


@task(
    args=(Array(small_length=4), Array(small_length=7)),
    prepare=_two_runs,
    size=lambda left, values: len(values),
    steps=lambda n: 48 * n + 48,
)
def merge_into(left: list[int], values: list[int]) -> None:
    values[:] = sorted([*left, *values[len(left) :]])


@task(
    args=(Array(), Index(beyond=1)),
    prepare=lambda values, middle: ([*sorted(values[:middle]), *sorted(values[middle:])], middle),
    steps=lambda n: 60 * n + 96,
    scratch=SCRATCH_WORDS,
)
def merge(values: list[int], middle: int) -> None:
    values.sort()


@task(
    args=(Array(small_length=8),),
    size=lambda values: len(values) * len(values).bit_length(),
    steps=lambda n: 64 * n + 128,
    recursion=True,
    sort="merge sort",
)
def merge_sort(values: list[int]) -> None:
    values.sort()


@task(args=(Array(), Key()), steps=lambda n: 40 * n + 32)
def split(values: list[int], pivot: int) -> int:
    """Swap each element below the pivot to the front, in turn, and count them."""
    return _split(values, pivot)


@task(args=(Array(min_length=1),), steps=lambda n: 40 * n + 96)
def partition(values: list[int]) -> int:
    """Split around the last element, and swap that into the place between the parts."""
    return _partition(values)


@task(
    args=(Array(small_length=8),),
    size=lambda values: _partitioned(values) + 2 * len(values),
    steps=lambda n: 48 * n + 64,
    recursion=True,
    sort="quicksort",
)
def quicksort(values: list[int]) -> None:
    values.sort()
