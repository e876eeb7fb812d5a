"""For each of many expressions, the comparison with a constant that best separates labelled cases."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tensor_computer.learn.enumeration.evaluation import Words
from train_harness.kernel import inlined, kernel

OUTSIDE = -1  # the label of a case that has gone down another branch

# Cases up to `low` go one way and those from `high` the other; where the two are equal, the cases equal to them do.
SPLIT = np.dtype([("bits", "f8"), ("low", "i8"), ("high", "i8")], align=True)


@inlined
def _bits(counts: Words, totals: Words, x_log_x: NDArray[Any]) -> float:
    """What the labels cost to write down, once cases are split into those counted and the others."""
    inside, everyone, bits = 0, 0, 0.0
    for label in range(len(totals)):
        inside, everyone = inside + counts[label], everyone + totals[label]
        bits -= x_log_x[counts[label]] + x_log_x[totals[label] - counts[label]]
    return float(bits + x_log_x[inside] + x_log_x[everyone - inside])


@kernel
def _scan(values: Any, order: Any, labels: Words, totals: Words, counts: Words, x_log_x: Any, splits: Any) -> None:
    below, equal = counts[0], counts[1]
    for row in range(len(values)):
        best, previous, started = splits[row], 0, False
        counts[:] = 0
        for at in range(len(labels) + 1):
            last = at == len(labels)
            case = order[row, min(at, len(labels) - 1)]
            if labels[case] == OUTSIDE and not last:
                continue
            value = values[row, case]
            if started and (last or value != previous):
                apart, alone = _bits(below, totals, x_log_x), _bits(equal, totals, x_log_x)
                if not last and apart < best.bits - 1e-9:
                    best.bits, best.low, best.high = apart, previous, value
                if alone < best.bits - 1e-9:
                    best.bits, best.low, best.high = alone, previous, previous
                equal[:] = 0
            if not last:
                below[labels[case]] += 1
                equal[labels[case]] += 1
                previous, started = value, True


def best_splits(values: NDArray[np.int32], order: NDArray[np.int16], labels: Words) -> NDArray[Any]:
    """A SPLIT for each row of `values`, which `order` sorts. Its `bits` are those that it saves."""
    totals, numbers = np.bincount(labels[labels != OUTSIDE]), np.arange(len(labels) + 1)
    x_log_x = numbers * np.log2(np.maximum(numbers, 1))
    splits = np.zeros(len(values), SPLIT)
    splits["bits"] = unsplit = _bits(totals, totals, x_log_x)
    _scan(values, order, labels, totals, np.zeros((2, len(totals)), np.int64), x_log_x, splits)
    splits["bits"] = unsplit - splits["bits"]
    return splits
