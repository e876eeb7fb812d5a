"""Families of tasks for the studies. A seed draws a member, so that no study rests on one lucky task."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from tensor_computer.learn.paper.sizes import Sized
from tensor_computer.tasks.classical import sum_array
from tensor_computer.tasks.domains import Array, Word
from tensor_computer.tasks.specified import SpecifiedTask
from tensor_computer.tasks.task import Task

Operation = Callable[[int, int], int]

WORD = Word()
ARITHMETIC = ((operator.add, operator.sub), (operator.mul,), (operator.xor,), (operator.and_, operator.or_))
LOGIC = ((operator.xor,), (operator.and_,), (operator.or_,))


def member(name: str, size: int, seed: int) -> Task:
    """One task of the family of this name."""
    return FAMILIES[name](size, np.random.default_rng([seed, size]))


def settings(family: str, size: int = 0) -> list[str]:
    """The overrides that choose a family."""
    target = f"task._target_={__name__}.member"
    return ["task=builtin", target, f"task.name={family}", f"+task.size={size}", "+task.seed=${seed}"]


def _coefficients(random: Generator, *shape: int) -> list[Any]:
    return list((random.integers(1, 6, shape) * random.choice((-1, 1), shape)).tolist())


def _fixed(size: int) -> tuple[Array]:
    return (Array(min_length=size, max_length=size),)


def _linear(size: int, random: Generator) -> Task:
    """ax + by + cz + d."""
    a, b, c, d = _coefficients(random, 4)

    def linear(x: int, y: int, z: int) -> int:
        return int(a * x + b * y + c * z + d)

    return SpecifiedTask(linear, [WORD] * 3, lambda n: 64)


def _matrix(size: int, random: Generator) -> Task:
    """Ax + b, in place."""
    rows = _coefficients(random, size, size + 1)

    def matrix(x: list[int]) -> None:
        x[:] = [sum(map(operator.mul, row, [*x, 1])) for row in rows]

    return SpecifiedTask(matrix, _fixed(size), lambda n: 32 * n * n)


def _polynomial(size: int, random: Generator) -> Task:
    """Of this degree."""
    coefficients = _coefficients(random, size + 1)

    def polynomial(x: int) -> int:
        return int(sum(each * x**power for power, each in enumerate(coefficients)))

    return SpecifiedTask(polynomial, [WORD], lambda n: 64)


def _network(size: int, random: Generator) -> Task:
    """Sorting exactly this many words."""

    def network(values: list[int]) -> None:
        values.sort()

    return SpecifiedTask(network, _fixed(size), lambda n: 32 * n * n)


def _automaton(size: int, random: Generator) -> Task:
    """The language of a random minimal automaton with this many states, over 0 and 1."""
    while True:
        moves, accepting = random.integers(size, size=(size, 2)), random.integers(2, size=size)
        reached, futures = np.zeros(1, int), accepting[:, None]
        for _ in range(size):
            reached = np.union1d(reached, moves[reached])
            futures = np.hstack([accepting[:, None], futures[moves[:, 0]], futures[moves[:, 1]]])
        if len(reached) == len(np.unique(futures, axis=0)) == size:
            break
    table = moves.tolist()

    def accepts(bits: list[int]) -> int:
        state = 0
        for bit in bits:
            state = table[state][bit]
        return int(accepting[state])

    return SpecifiedTask(accepts, [Array(element=Word(0, 1))], lambda n: 32 * n + 32)


def _formula(groups: Sequence[Sequence[Operation]], size: int, random: Generator) -> Task:
    """`size` operations, each on the last result and an argument. Neighbours share neither, so few cancel."""
    steps, group, argument = [], 0, 0
    for _ in range(size):
        group = (group + int(random.integers(1, len(groups)))) % len(groups)
        argument = (argument + int(random.integers(1, 4))) % 4
        steps.append((groups[group][int(random.integers(len(groups[group])))], argument))

    def formula(a: int, b: int, c: int, d: int) -> int:
        value = a
        for operation, argument in steps:
            value = operation(value, (a, b, c, d)[argument])
        return value

    return SpecifiedTask(formula, [WORD] * 4, lambda n: 64)


def _shuffle(size: int, random: Generator) -> Task:
    """One cycle through all the elements of an array."""
    cycle = random.permutation(size).tolist()
    sources = dict(zip(cycle, cycle[1:] + cycle[:1], strict=True))

    def shuffle(values: list[int]) -> None:
        values[:] = [values[sources[at]] for at in range(size)]

    return SpecifiedTask(shuffle, _fixed(size), lambda n: 32 * n)


def _exchange(size: int, random: Generator) -> Task:
    """A routine returns one word, so both exchanged words are hashed into it."""

    def exchange(a: int, b: int) -> int:
        a, b = b, a
        return a * 5 ^ b * 7

    return SpecifiedTask(exchange, [WORD] * 2, lambda n: 32)


FAMILIES: dict[str, Callable[[int, Generator], Task]] = {
    "linear": _linear,
    "matrix": _matrix,
    "polynomial": _polynomial,
    "network": _network,
    "automaton": _automaton,
    "arithmetic": lambda size, random: _formula(ARITHMETIC, size, random),
    "logic": lambda size, random: _formula(LOGIC, size, random),
    "shuffle": _shuffle,
    "exchange": _exchange,
    "sum_up_to": lambda size, random: Sized(sum_array, [n for n in (4, 8, 16) if n <= size]),
}
