"""What cases suggest about a program: its constants, and the width of its result."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from tensor_computer.isa.semantics import unsigned, wrap
from tensor_computer.tasks.task import Case

MOST_CONSTANTS = 8
ENOUGH = 12  # cases, below which a pattern is likely to be chance
FITS = 400  # attempts at an affine function
LONGEST_PERIOD = 512


def result_mask(cases: Sequence[Case]) -> int | None:
    """0xFF or 0xFFFF if the results spread over exactly that width, as those of wrapped arithmetic do."""
    results = {case.result for case in cases if case.result is not None}
    if len(results) < ENOUGH or min(results) < 0:
        return None
    for mask in (0xFF, 0xFFFF):
        if 0.8 * mask <= max(results) <= mask and 4 * sum(result > mask // 2 for result in results) >= len(results):
            return mask
    return None


def suggested_constants(cases: Sequence[Case]) -> tuple[int, ...]:
    """A few words that a program for these cases may well contain, the likeliest first."""
    answered = [case for case in cases if case.result is not None]
    rows = [[*(a for a in case.arguments if isinstance(a, int)), case.result] for case in answered]
    found = [*_from_table(np.array(rows, np.int64))] if rows else []
    changed = [
        [old, new, *(a for a in case.arguments if isinstance(a, int))]
        for case in cases
        for before, after in zip(case.inputs, case.arrays, strict=True)
        if sorted(before) != sorted(after)
        for old, new in zip(before, after, strict=True)
    ]
    if changed:
        found += _from_table(np.roll(np.array(changed[: 4 * len(cases)], np.int64), -2, axis=1))
    found += _standing_out([element for case in cases for array in case.inputs for element in array])
    words = dict.fromkeys(wrap(int(value)) for value in found)
    return tuple(value for value in words if value not in (-1, 0, 1))[:MOST_CONSTANTS]


def _from_table(table: NDArray[np.int64]) -> Iterator[int]:
    """From rows of inputs, each followed by its output."""
    inputs, outputs = table[:, :-1], table[:, -1]
    yield from _standing_out(outputs.tolist())
    planes = _planes(inputs, outputs)
    for coefficients, _ in planes:
        yield from map(abs, coefficients)
    if len(table) >= ENOUGH and not (planes and planes[0][1].all()):
        usual = outputs == Counter(outputs.tolist()).most_common(1)[0][0]
        for group in (usual, *(members for _, members in planes)):
            yield from _thresholds(inputs, group)
        yield from _periods(inputs, outputs)
        yield from _bounds(outputs.tolist())
    for column in inputs.T:
        yield from _standing_out((column ^ outputs).tolist())


def _standing_out(values: list[int]) -> list[int]:
    """The values that are far more common than the others."""
    common = Counter(values).most_common(4)
    floor = max(2, 3 * common[-1][1]) if len(common) == 4 else 0
    return [value for value, count in common if count > floor]


def _planes(inputs: NDArray[np.int64], outputs: NDArray[np.int64]) -> list[tuple[list[int], NDArray[np.bool_]]]:
    """Integer affine functions that each give a good share of the outputs, with the rows that they explain."""
    terms = np.column_stack([inputs[:, np.ptp(inputs, axis=0) > 0], np.ones(len(inputs), np.int64)])
    count, unknowns = terms.shape
    if unknowns == 1 or count < unknowns + 2:
        return []
    random = np.random.default_rng(0)
    smallest = np.argsort(np.abs(terms).max(axis=1), kind="stable")  # small inputs wrap least
    picks = smallest[(count * random.random((FITS, 1)) * random.random((FITS, unknowns))).astype(int)]
    solved = np.linalg.pinv(terms[picks].astype(float)) @ outputs[picks][..., None]
    whole = solved[np.abs(solved - solved.round()).max(axis=(1, 2)) < 1e-3, :, 0].round().astype(np.int64)
    planes, explained = [], np.zeros(count, bool)
    for coefficients, _ in Counter(map(tuple, whole.tolist())).most_common(8):
        members = wrap(terms @ coefficients) == outputs
        if (members & ~explained).sum() >= max(unknowns + 2, count // 10):
            planes.append((list(coefficients), members))
            explained |= members
    return planes


def _thresholds(inputs: NDArray[np.int64], group: NDArray[np.bool_]) -> Iterator[int]:
    """The ends of a group of rows along an input, where no other row lies between them."""
    if group.sum() < 3:
        return
    for column in inputs.T:
        low, high, others = column[group].min(), column[group].max(), column[~group]
        if not ((low < others) & (others < high)).any():
            yield from (roundest(others[others <= low].max(), low),) if (others <= low).any() else ()
            yield from (roundest(high, others[others >= high].min()),) if (others >= high).any() else ()


def _periods(inputs: NDArray[np.int64], outputs: NDArray[np.int64]) -> Iterator[int]:
    """The least modulus under which one input's remainder decides the output."""
    for column in inputs.T:
        for modulus in range(2, min(LONGEST_PERIOD, np.ptp(column) // 2) + 1):
            remainders, usual = column % modulus, np.zeros(modulus, np.int64)
            usual[remainders] = outputs
            if (usual[remainders] == outputs).all():
                repeats = len(outputs) - len(np.unique(remainders))
                yield from (modulus,) if repeats >= ENOUGH and np.ptp(outputs) else ()
                break


def _bounds(outputs: list[int]) -> Iterator[int]:
    """A common factor, a modulus, and bits that are never or always set."""
    distinct = set(outputs)
    top = max(distinct)
    if len(distinct) > 2:
        yield math.gcd(*(output - top for output in distinct))
    if min(distinct) >= 0 and 4 * sum(output > top // 2 for output in outputs) >= len(outputs):
        yield from (
            (top + 1,) if top < len(outputs) else (roundest(top + 1, top + 1 + 4 * top // len(outputs)), top + 1)
        )
    if len(distinct) >= 3 * ENOUGH:
        ever, always = (unsigned(int(reduce([*distinct]))) for reduce in (np.bitwise_or.reduce, np.bitwise_and.reduce))
        yield from (ever,) if ever & (ever + 1) else ()
        yield always


def roundest(low: int, high: int) -> int:
    """The number from `low` to `high` that is a multiple of the largest of 1, 5, 10, 50, ... or power of two."""
    decimal = [digit * 10**power for power in range(10) for digit in (1, 5)]
    roundness = {step: step for step in decimal} | {8 << power: 1 << power for power in range(1, 29)}
    steps = sorted(roundness, key=roundness.__getitem__, reverse=True)
    return next(int(high) // step * step for step in steps if int(high) // step * step >= low)
