"""The families of checks."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from tensor_computer.learn.checks import hashes, pairs, shift_registers, sums
from tensor_computer.learn.checks.rule import Rule, Sample


class Family(NamedTuple):
    """A way to find the rules of one kind that fit a sample."""

    kind: str  # as `task.family` names it
    rules: Callable[[Sample], Iterator[Rule]]
    cost: float  # in bits: rarer and slower families are tried on fewer layouts
    needs_many_rows: bool = False


FAMILIES = (
    Family("crc", shift_registers.crcs, 1.0),
    Family("sum", sums.sums, 1.0),
    Family("fletcher", pairs.pairs, 3.5),
    Family("sum", sums.mirrored_sums, 4.0),
    Family("digest", shift_registers.digests, 4.5),
    Family("weighted", sums.weighted_sums, 4.5),
    Family("hash", hashes.hashes, 5.5),
    Family("digest", shift_registers.key_tables, 5.5, needs_many_rows=True),
    Family("weighted", sums.tabled_sums, 8.0, needs_many_rows=True),
)
DIGIT_FAMILIES = (
    Family("sum", sums.sums, 1.0),
    Family("weighted", sums.weighted_sums, 1.5),
    Family("hash", hashes.hashes, 2.5),
    Family("weighted", sums.tabled_sums, 3.0, needs_many_rows=True),
)
