"""Made-up arguments for made-up programs: numbers, words of bits, lists, text and tables."""

import string
from collections.abc import Callable
from random import Random
from typing import Any, TypeAlias

from tensor_computer.language.types import BOOL, INT, TEXT, Type, list_of

Draw: TypeAlias = Callable[[], Any]

RANGES = (
    (0, 1),
    (0, 9),
    (0, 20),
    (1, 100),
    (-10, 10),
    (-100, 100),
    (0, 255),
    (0, 1000),
    (1, 100_000),
    (-(10**6), 10**6),
)
SHAPES = (  # of the arguments, with each one's weight
    ((INT,), 3), ((INT, INT), 3), ((INT, INT, INT), 2), ((INT, INT, INT, INT, BOOL), 1), ((INT, INT, TEXT), 1),
    ((list_of(INT),), 4), ((list_of(INT), INT), 3), ((list_of(INT), list_of(INT)), 2), ((list_of(list_of(INT)),), 1),
    ((TEXT,), 5), ((TEXT, TEXT), 2), ((TEXT, INT), 1), ((list_of(TEXT),), 1),
)  # fmt: skip
WRAPPING_SHARE = 0.3  # of the tasks on integers alone
SEPARATORS = (" ", " ", " ", ", ", "-", ".", "/", "_", ":", "@", " (", ") ")
ALPHABETS = (string.ascii_lowercase, string.ascii_lowercase, string.ascii_uppercase, string.digits, string.digits)


def made_up_rows(random: Random, count: int) -> tuple[tuple[Type, ...], list[list[Any]], int | None]:
    """The types of some arguments, rows of them, and the width at which integers wrap, if they do."""
    (types,) = random.choices(*zip(*SHAPES, strict=True))
    if {*types} == {INT} and random.random() < WRAPPING_SHARE:
        bits = random.choice((8, 16, 32, 32, 64))
        widths = random.choice(([bits], [bits, bits, bits // 2, 4]))
        return types, [[random.getrandbits(random.choice(widths)) for _ in types] for _ in range(count)], bits
    draws = [_drawing(kind, random) for kind in types]
    return types, [[draw() for draw in draws] for _ in range(count)], None


def _drawing(kind: Type, random: Random) -> Draw:
    """A distribution of values, which is itself drawn at random."""
    if kind.item is not None:
        item, shortest = _drawing(kind.item, random), random.choice((0, 1, 1, 3, 5))
        longest = shortest + random.choice((3, 6, 12))
        return lambda: [item() for _ in range(random.randint(shortest, longest))]
    if kind == TEXT:
        return _text(random)
    if kind == BOOL:
        return lambda: random.random() < 0.5
    low, high = random.choice(RANGES)
    return lambda: random.randint(low, high)


def _text(random: Random) -> Draw:
    """Fields with separators between them, of which the last few may be left out."""
    fields = [(random.choice(SEPARATORS), _field(random)) for _ in range(random.randint(1, 5))]
    fewest = random.choice((1, len(fields), len(fields)))
    return lambda: (
        fields[0][1]() + "".join(mark + field() for mark, field in fields[1 : random.randint(fewest, len(fields))])
    )


def _field(random: Random) -> Draw:
    alphabet, case = random.choice(ALPHABETS), random.choice((str, str, str.title))
    shortest = random.randint(1, 4)
    longest = shortest + random.choice((0, 2, 5))
    return lambda: case("".join(random.choices(alphabet, k=random.randint(shortest, longest))))
