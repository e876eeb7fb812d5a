"""Whether rows over-determine a solution: it must explain many more bits than went into fixing it."""

import math
from collections import Counter
from collections.abc import Sequence

CONVINCING = 16.0  # bits, which chance gives about once in 65,536 tries
FEW = 4  # values, under which their frequencies say nothing


def surprise(values: Sequence[int]) -> float:
    """The bits that values take with no rule, by the best of a few codes that know their frequencies."""
    if len(values) < FEW:
        return sum(each.bit_length() + 1 for each in set(values))
    low, width = min(values), max(each.bit_length() for each in values)
    by_range = len(values) * math.log2(max(values) - low + 1)
    by_value = _entropy(values) + len(set(values)) * width
    by_size = sum(each.bit_length() + 1 for each in values)
    by_bit = sum(_entropy([each >> at & 1 for each in values]) for at in range(width)) if low >= 0 else math.inf
    return min(by_range, by_value, by_size, by_bit)


def _entropy(values: Sequence[int]) -> float:
    return sum(count * math.log2(len(values) / count) for count in Counter(values).values())
