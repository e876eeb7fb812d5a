"""The trivial predictor that a program must beat: it knows what results look like, and nothing of the arguments.

It is told the range of the results and how often each occurs, which errs against the program. What is left to say is
which values there are, and in which order they come. So two ones among 66 zeros take 11 bits, and not 66.
"""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from tensor_computer.language.cost import labels_of, literal_bits
from tensor_computer.language.schema import Row, Schema
from tensor_computer.tasks.dataset import key_of


def result_bits(schema: Schema, rows: Sequence[Row]) -> float:
    """The bits that the trivial predictor needs for these rows' results."""
    total = 0.0
    for at, column in enumerate(schema.results):
        values = [row.results[at] for row in rows]
        if column.replaces is not None:  # a list that stays as it was is one more outcome, whatever it holds
            values = [[] if row.arguments[column.replaces] == row.results[at] else row.results[at] for row in rows]
        if column.kind == "category" and not column.depth:
            counts = Counter(values)  # its labels are priced as a program must pay for them
            total += order_bits(counts.values()) + sum(literal_bits(each, None, labels_of(schema)) for each in counts)
        else:
            total += _sequence_bits(values)
    return total


def log2_choose(n: int, k: int) -> float:
    """The bits that pick k things out of n."""
    if n > 1 << 32:  # where differences of lgamma are lost in rounding
        return k * math.log2(n) - _log2_factorial(k)
    return _log2_factorial(n) - _log2_factorial(k) - _log2_factorial(n - k)


def _sequence_bits(values: Sequence[Any]) -> float:
    keys: Sequence[Hashable] = [*map(key_of, values)] if values and isinstance(values[0], list) else values
    distinct = list(dict(zip(keys, values, strict=True)).values())
    return order_bits(Counter(keys).values()) + (_set_bits(distinct) if len(distinct) > 1 else 0.0)


def order_bits(counts: Iterable[int]) -> float:
    """The logarithm of the multinomial coefficient."""
    sizes = list(counts)
    return _log2_factorial(sum(sizes)) - sum(map(_log2_factorial, sizes))


def _set_bits(distinct: list[Any]) -> float:
    """The bits that spell some different values, in no order."""
    if isinstance(distinct[0], int):
        low = min(distinct)
        step = math.gcd(*(value - low for value in distinct)) if len(distinct) > 4 else 1
        within_range = log2_choose((max(distinct) - low) // step + 1, len(distinct))
        sizes = [value.bit_length() * (-1 if value < 0 else 1) for value in distinct]
        by_size = _sequence_bits(sizes) if max(map(abs, sizes)) > 8 else math.inf
        by_size += sum(max(0, abs(size) - 1) for size in sizes) - _log2_factorial(len(distinct))
        return max(0.0, min(within_range, by_size))
    items = [ord(item) if isinstance(value, str) else item for value in distinct for item in value]
    in_order = _sequence_bits([*map(len, distinct)]) + _sequence_bits(items)
    return max(0.0, in_order - _log2_factorial(len(distinct)))


def _log2_factorial(n: int) -> float:
    return math.lgamma(n + 1) / math.log(2)
