"""New inputs of the same kind as a table's, on which programs that fit the table can be compared."""

import math
import re
import string
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from datetime import date
from itertools import combinations
from random import Random
from typing import Any, TypeAlias

from tensor_computer.language.schema import Column, Row, Schema
from tensor_computer.language.types import Value
from tensor_computer.language.values import leaves

Draw: TypeAlias = Callable[[Random], Any]

REDRAWN_SHARE = 0.7  # of a row's arguments
FEW = 6  # values, which may all be equal by chance
CLOSE, ROWS_FOR_CLOSENESS = 0.75, 16  # of two columns' ranges; the difference of independent ones spans more than each
ALPHABETS = (string.digits, string.ascii_lowercase, string.ascii_uppercase)
PIECE = re.compile(r"[0-9]+|[^\W\d_]+|.", re.DOTALL)


def probes(schema: Schema, rows: Sequence[Row], count: int, random: Random) -> list[tuple[Value, ...]]:
    """Rows with some arguments drawn again, the shortest first. Lists that are always equally long stay so."""
    columns: list[Sequence[Any]] = list(zip(*(row.arguments for row in rows), strict=True))
    draws = [
        _drawing(values, labels=column.kind == "category")
        for values, column in zip(columns, schema.arguments, strict=True)
    ]
    lengths = {at: [*map(len, values)] for at, values in enumerate(columns) if isinstance(values[0], list)}
    equally_long = [(a, b) for a, b in combinations(lengths, 2) if lengths[a] == lengths[b]]
    found, followers = [], _followers(columns)
    for row in random.choices(rows, k=count):
        pairs = zip(draws, row.arguments, strict=True)
        probe: list[Any] = [draw(random) if random.random() < REDRAWN_SHARE else old for draw, old in pairs]
        for a, b in 2 * equally_long:
            probe[a], probe[b] = probe[a][: len(probe[b])], probe[b][: len(probe[a])]
        for b, (a, difference) in followers.items():
            probe[b] = probe[a] + difference(random)
        if all(_is_possible(value, column, schema.bits) for value, column in zip(probe, schema.arguments, strict=True)):
            found.append(tuple(probe))
    return sorted(found, key=lambda probe: len(str(probe)))


def _is_possible(value: Value, column: Column, bits: int | None) -> bool:
    """Whether a column could hold a value. One drawn beyond those seen may be too wide, or later than any date."""
    low, high = (0, (1 << bits) - 1) if bits else (1 - (1 << 63), (1 << 63) - 1)
    if column.kind == "date":
        low, high = 0, date.max.toordinal()
    return all(low <= each <= high for each in leaves(value) if isinstance(each, int))


def _followers(columns: Sequence[Sequence[Any]]) -> dict[int, tuple[int, Draw]]:
    """For a number that stays close to an earlier one, as an end date does to its start: which, and by how much.

    Columns whose difference hardly varies are drawn apart, since the rows cannot say which of them a rule reads.
    """
    numbers = [at for at, values in enumerate(columns) if type(values[0]) is int and len(values) >= ROWS_FOR_CLOSENESS]
    found = {}
    for a, b in combinations(numbers, 2):
        differences = [later - earlier for earlier, later in zip(columns[a], columns[b], strict=True)]
        spread, *own = (max(values) - min(values) for values in (differences, columns[a], columns[b]))
        if len({*differences}) >= FEW and spread < CLOSE * min(own):
            found[b] = a, _numbers(differences)
    return dict(sorted(found.items()))


def _drawing(values: Sequence[Any], labels: bool = False) -> Draw:
    if isinstance(values[0], list):
        return _lists(values, labels)
    if isinstance(values[0], bool) or labels:
        return lambda random: random.choice(values)
    return _texts(values) if isinstance(values[0], str) else _numbers(values)


def _novelty(values: Sequence[Any]) -> float:
    """The chance that the next value is a new one, by Good and Turing: the share of values that were seen once."""
    least = 1 if len(values) < FEW else 0
    return max(least, sum(count == 1 for count in Counter(values).values())) / len(values)


def _numbers(values: Sequence[int]) -> Draw:
    """A new number lies between two that were seen, or as far outside them as so few values leave likely."""
    seen, novelty = sorted(values), _novelty(values)
    step = math.gcd(*(value - seen[0] for value in seen)) if len(set(seen)) > 4 else 1
    reach = step * (1 + (seen[-1] - seen[0] or abs(seen[0]) + 2) // (step * len(seen)))
    below = reach if seen[0] < 0 else min(reach, max(0, seen[0] - 1) // step * step)  # positive numbers stay so
    ends = [seen[0] - below, *seen, seen[-1] + reach]

    def draw(random: Random) -> int:
        if random.random() >= novelty:
            return random.choice(seen)
        at = random.randrange(len(ends) - 1)
        return random.randrange(ends[at], ends[at + 1] + 1, step)

    return draw


def _lists(values: Sequence[list[Any]], labels: bool) -> Draw:
    if not (items := [item for value in values for item in value]):
        return lambda random: []
    length, item = _numbers([*map(len, values)]), _drawing(items, labels)
    return lambda random: [item(random) for _ in range(length(random))]


def _texts(values: Sequence[str]) -> Draw:
    """Some row's text, with each word and number exchanged for one that stands at the same place in another row."""
    split = [PIECE.findall(value) for value in values]
    pools = defaultdict[tuple[int, bool, bool], list[str]](list)
    for pieces in split:
        for at, piece in enumerate(pieces):
            pools[at, piece.isdigit(), piece.isalpha()].append(piece)
    novelty = {key: _novelty(pool) if len({*pool}) > 1 or len(values) == 1 else 0.0 for key, pool in pools.items()}
    lengths = {key: _numbers([*map(len, pool)]) for key, pool in pools.items()}

    def exchanged(at: int, piece: str, random: Random) -> str:
        if not piece.isalnum():
            return piece
        key = at, piece.isdigit(), piece.isalpha()
        other = random.choice(pools[key])
        if random.random() >= novelty[key] / 2:
            return other
        length = max(1, lengths[key](random)) if piece.isalpha() else len(other)
        return "".join(_alike(each, random) for each in other[:length].ljust(length, other[-1]))

    return lambda random: "".join(exchanged(at, piece, random) for at, piece in enumerate(random.choice(split)))


def _alike(character: str, random: Random) -> str:
    """Another character of the same class. A zero stays, and nothing becomes one, since zeros may be padding."""
    alphabet = next((each for each in ALPHABETS if character in each), character)
    return character if character == "0" else random.choice(alphabet.lstrip("0"))
