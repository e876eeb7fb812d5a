"""The paper's tasks, and the stages of its sorting curriculum."""

from tensor_computer.tasks.domains import Array, Index, Word
from tensor_computer.tasks.specified import task

# ruff: noqa: D103 - each function is its own specification


@task(args=(Word(), Word()), steps=lambda n: 32)
def add(a: int, b: int) -> int:
    return a + b


@task(args=(Word(), Word()), steps=lambda n: 32)
def multiply(a: int, b: int) -> int:
    return a * b


@task(args=(Word(), Word()), steps=lambda n: 32, name="max")
def maximum(a: int, b: int) -> int:
    return max(a, b)


@task(args=(Word(),), steps=lambda n: 32, name="abs")
def absolute(x: int) -> int:
    return abs(x)


@task(args=(Array(),), steps=lambda n: 16 * n + 32)
def sum_array(values: list[int]) -> int:
    return sum(values)


@task(args=(Array(min_length=2), Index(), Index()), steps=lambda n: 48)
def swap(values: list[int], i: int, j: int) -> None:
    values[i], values[j] = values[j], values[i]


@task(args=(Array(min_length=2), Index(), Index()), steps=lambda n: 96)
def order(values: list[int], i: int, j: int) -> None:
    if values[i] > values[j]:
        values[i], values[j] = values[j], values[i]


@task(args=(Array(),), steps=lambda n: 64 * n + 64)
def bubble_pass(values: list[int]) -> None:
    for i in range(len(values) - 1):
        if values[i] > values[i + 1]:
            values[i], values[i + 1] = values[i + 1], values[i]


@task(args=(Array(),), steps=lambda n: 64 * (n + 1) ** 2, sort="bubble sort")
def bubble_sort(values: list[int]) -> None:
    values.sort()
