"""Finding an element: by a scan, and by halving."""

from tensor_computer.tasks.domains import Array, Index, Key
from tensor_computer.tasks.specified import task

# ruff: noqa: D103 - each function is its own specification


def _first_index(values: list[int], key: int) -> int:
    return values.index(key) if key in values else -1


def _skipped(values: list[int], key: int, span: int) -> int:
    return span - span // 2 if values[span // 2] < key else 0


@task(args=(Array(min_length=1),), steps=lambda n: 16 * n + 32)
def find_max(values: list[int]) -> int:
    return max(values)


@task(args=(Array(), Key()), steps=lambda n: 16 * n + 32)
def linear_search(values: list[int], key: int) -> int:
    return _first_index(values, key)


@task(args=(Array(min_length=1, small_length=12), Key(), Index(first=1, beyond=1)), steps=lambda n: 16)
def narrow(values: list[int], key: int, span: int) -> int:
    """How many of the first `span` elements one look at their middle rules out."""
    return _skipped(values, key, span)


@task(
    args=(Array(small_length=12), Key(), Index(beyond=1)),
    size=lambda values, key, span: span.bit_length(),
    steps=lambda bits: 32 * bits + 24,
)
def bisect(values: list[int], key: int, span: int) -> int:
    """Where narrowing ends. If the first `span` elements ascend, that is how many of them are below the key."""
    low = 0
    while span:
        low, span = low + _skipped(values[low:], key, span), span // 2
    return low


@task(
    args=(Array(), Key(), Index(beyond=1)),
    prepare=lambda values, key, i: (values, values[i] if i < len(values) and key % 2 else key, i),
    steps=lambda n: 20,
)
def confirm(values: list[int], key: int, i: int) -> int:
    return i if values[i : i + 1] == [key] else -1


@task(
    args=(Array(ascending=True, small_length=32), Key()),
    size=lambda values, key: len(values).bit_length(),
    steps=lambda bits: 28 * bits + 56,
)
def binary_search(values: list[int], key: int) -> int:
    return _first_index(values, key)
