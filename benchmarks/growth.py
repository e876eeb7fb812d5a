"""A program's measured steps, against the known bound for its task."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from gmpy2 import next_prime
from numpy.random import Generator

from tensor_computer.discrete.batch import Batch
from tensor_computer.isa.calling import Value
from tensor_computer.isa.program import Program

LENGTHS, MAGNITUDES = (64, 256, 1024), (2**10, 2**20, 2**30)
INPUTS = 16  # at each size
LEEWAY = 1.3  # for steps over the bound, from the least size to the greatest; one more factor of log n gives 1.67
MOST_STEPS = 1 << 28

Draw = Callable[[Generator, int], list[Value]]


class Bound(NamedTuple):
    """How steps should grow with n, and inputs of a given n."""

    name: str
    function: Callable[[int], float]
    sizes: tuple[int, ...]
    draw: Draw


def _shuffled(random: Generator, n: int) -> list[Value]:
    return [random.permutation(n).tolist()]


def _near(random: Generator, n: int) -> int:
    return int(random.integers(n // 2, n))


def _script(random: Generator, n: int) -> list[Value]:
    return [[*range(1, n // 2 + 1), *[0] * (n // 2)]]


def _logarithmic(draw: Draw) -> Bound:
    return Bound("log n", math.log2, MAGNITUDES, draw)


def _linear(draw: Draw) -> Bound:
    return Bound("n", float, LENGTHS, draw)


BOUNDS = {
    **dict.fromkeys(("sum_array", "find_max"), _linear(_shuffled)),
    **dict.fromkeys(("stack", "queue"), _linear(_script)),
    **dict.fromkeys(
        ("bubble_sort", "insertion_sort", "selection_sort"), Bound("n²", lambda n: n * n, LENGTHS, _shuffled)
    ),
    **dict.fromkeys(("merge_sort", "quicksort"), Bound("n log n", lambda n: n * math.log2(n), LENGTHS, _shuffled)),
    **dict.fromkeys(("gcd", "multiply_without_mul"), _logarithmic(lambda r, n: [_near(r, n), _near(r, n)])),
    "linear_search": _linear(lambda r, n: [*_shuffled(r, n), -1]),
    "linked_list": _linear(lambda r, n: [*_shuffled(r, n), [*range(1, n), -1]]),
    "binary_search": Bound("log n", math.log2, LENGTHS, lambda r, n: [[*range(n)], int(r.integers(n))]),
    "mod_exp": _logarithmic(lambda r, n: [_near(r, 20_000), _near(r, n), _near(r, 46_340)]),
    "is_prime": Bound("√n", math.sqrt, MAGNITUDES, lambda r, n: [int(next_prime(_near(r, n)))]),
}


def steps_over_bound(program: Program, bound: Bound) -> list[float]:
    """At each size, the mean steps on random inputs, divided by the bound."""
    random = np.random.default_rng(0)
    batches = ((n, Batch([bound.draw(random, n) for _ in range(INPUTS)])) for n in bound.sizes)
    return [float(batch.run(program, MOST_STEPS).steps.mean() / bound.function(n)) for n, batch in batches]


def keeps_to(ratios: list[float]) -> bool:
    """Whether steps grow no faster than the bound."""
    return ratios[-1] <= LEEWAY * ratios[0]
