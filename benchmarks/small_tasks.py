"""Twenty small tasks, each with the inputs that its examples are drawn from. The search was tuned on none of them."""

import copy
import math
from collections.abc import Callable
from itertools import accumulate, groupby, pairwise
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


@over(number(0, 40), number(0, 30), number(0, 20))
def league_points(won: int, drawn: int, cards: int) -> int:
    return 3 * won + drawn - cards // 5


@over(number(0, 60))
def taxi_fare(distance: int) -> int:
    return 350 + 120 * min(distance, 20) + 90 * max(distance - 20, 0)


@over(number(-100, 100), number(0, 23))
def clock_hour(offset: int, hour: int) -> int:
    return (hour + offset) % 24


@over(number(-300, 300), number(-300, 300))
def larger_distance_or_sum(a: int, b: int) -> int:
    return a + b if a * b > 0 else max(abs(a), abs(b))


@over(number(0, 9_999_999))
def count_odd_digits(n: int) -> int:
    return sum(digit in "13579" for digit in str(n))


@over(number(1, 999_999))
def alternating_digit_sum(n: int) -> int:
    return sum(int(digit) * (-1) ** at for at, digit in enumerate(reversed(str(n))))


@over(number(1, 100_000))
def factorial_trailing_zeros(n: int) -> int:
    return sum(n // 5**power for power in range(1, 9))


@over(number(0, 25))
def jacobsthal(n: int) -> int:
    return (2**n - (-1) ** n) // 3


@over(number(0, 12))
def derangements(n: int) -> int:
    return round(math.factorial(n) / math.e) if n else 1


@over(number(0, 24), number(100, 5000), number(0, 200))
def savings(months: int, balance: int, deposit: int) -> int:
    for _ in range(months):
        balance += balance // 10 + deposit
    return balance


@over(array(-30, 90), number(2, 9))
def count_multiples(values: list[int], factor: int) -> int:
    return sum(value % factor == 0 for value in values)


@over(array(-9, 9))
def count_sign_changes(values: list[int]) -> int:
    return sum(a * b < 0 for a, b in pairwise(values))


@over(array(-99, 99, 1))
def index_of_last_minimum(values: list[int]) -> int:
    return len(values) - 1 - values[::-1].index(min(values))


@over(array(0, 6))
def first_repeat_of_neighbour(values: list[int]) -> int:
    return next((at for at in range(1, len(values)) if values[at] == values[at - 1]), -1)


@over(array(0, 99), number(0, 99))
def largest_below(values: list[int], limit: int) -> int:
    return max((value for value in values if value < limit), default=0)


@over(array(-50, 50))
def lowest_balance(values: list[int]) -> int:
    return min(accumulate(values, initial=0))


@over(array(0, 2, 1))
def longest_run(values: list[int]) -> int:
    return max(len([*run]) for _, run in groupby(values))


@over(array(0, 99))
def halve_evens(values: list[int]) -> None:
    values[:] = [value if value % 2 else value // 2 for value in values]


@over(array(-99, 99))
def suffix_maxima(values: list[int]) -> None:
    values[:] = [max(values[at:]) for at in range(len(values))]


@over(array(-99, 99), number(-99, 99))
def shift_in(values: list[int], first: int) -> None:
    values[:] = [first, *values][:-1]
