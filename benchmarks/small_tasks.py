"""Twenty small tasks, each with the inputs that its examples are drawn from. The search was tuned on none of them."""

import copy
import math
from collections.abc import Callable
from itertools import groupby, pairwise
from random import Random
from typing import Any

# ruff: noqa: D103 - each function is its own specification

Draw = Callable[[Random], Any]
TASKS: dict[str, tuple[Callable[..., int | None], tuple[Draw, ...]]] = {}


def number(low: int, high: int) -> Draw:
    return lambda random: random.randint(low, high)


def array(low: int, high: int, shortest: int = 0) -> Draw:
    return lambda random: [random.randint(low, high) for _ in range(random.randint(shortest, 12))]


def over(*draws: Draw) -> Callable[[Callable[..., int | None]], None]:
    return lambda function: TASKS.update({function.__name__: (function, draws)})


def examples(name: str, random: Random, count: int) -> list[dict[str, Any]]:
    """Records, as in a JSON Lines file."""
    function, draws = TASKS[name]
    records = []
    for _ in range(count):
        arguments = [draw(random) for draw in draws]
        after = copy.deepcopy(arguments)
        result = function(*after)
        outputs = {"after": [a for a in after if isinstance(a, list)]} if result is None else {"result": result}
        records.append({"args": arguments, **outputs})
    return records


@over(number(0, 23), number(0, 59), number(0, 59))
def seconds_to_midnight(hours: int, minutes: int, seconds: int) -> int:
    return 86400 - 3600 * hours - 60 * minutes - seconds


@over(number(0, 80), number(8, 40))
def wage(hours: int, rate: int) -> int:
    return rate * (hours if hours <= 40 else 2 * hours - 40)


@over(number(0, 5000))
def round_up_to_twelves(n: int) -> int:
    return -(-n // 12) * 12


@over(number(-200, 200), number(-200, 200))
def dead_zone(a: int, b: int) -> int:
    return 0 if abs(a - b) < 50 else a - b


@over(number(0, 999_999))
def count_sevens(n: int) -> int:
    return str(n).count("7")


@over(number(1, 99_999))
def digit_product(n: int) -> int:
    return math.prod(map(int, str(n)))


@over(number(0, 100_000))
def octal_digit_squares(n: int) -> int:
    return sum(int(digit) ** 2 for digit in f"{n:o}")


@over(number(0, 14), number(-30, 30))
def pell_like(n: int, start: int) -> int:
    a, b = start, 1
    for _ in range(n):
        a, b = b, 2 * b + a
    return a


@over(number(0, 8), number(1, 11))
def rising_factorial(n: int, x: int) -> int:
    return math.prod(range(x, x + n))


@over(number(0, 30), number(0, 5000))
def decay(days: int, stock: int) -> int:
    for _ in range(days):
        stock -= stock // 10
    return stock


@over(array(-20, 60), number(0, 20), number(20, 50))
def count_between(values: list[int], low: int, high: int) -> int:
    return sum(low <= value <= high for value in values)


@over(array(0, 3))
def count_runs(values: list[int]) -> int:
    return len(list(groupby(values)))


@over(array(0, 7), number(0, 7))
def last_index(values: list[int], key: int) -> int:
    return max((at for at, value in enumerate(values) if value == key), default=-1)


@over(array(0, 30), number(0, 150))
def first_to_pass_total(values: list[int], limit: int) -> int:
    return next((at for at in range(len(values)) if sum(values[: at + 1]) > limit), len(values))


@over(array(-99, 99, 2))
def largest_jump(values: list[int]) -> int:
    return max(abs(b - a) for a, b in pairwise(values))


@over(array(-99, 99))
def sum_of_odd_squares(values: list[int]) -> int:
    return sum(value * value for value in values if value % 2)


@over(array(-99, 99, 1))
def count_records(values: list[int]) -> int:
    return sum(all(value > earlier for earlier in values[:at]) for at, value in enumerate(values))


@over(array(0, 4))
def fill_forward(values: list[int]) -> None:
    for at in range(1, len(values)):
        values[at] = values[at] or values[at - 1]


@over(array(-99, 99))
def swap_pairs(values: list[int]) -> None:
    for at in range(1, len(values), 2):
        values[at - 1], values[at] = values[at], values[at - 1]


@over(array(-99, 99, 1))
def subtract_minimum(values: list[int]) -> None:
    least = min(values)
    values[:] = [value - least for value in values]
