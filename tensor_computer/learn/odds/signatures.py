"""Property signatures, as in BUSTLE: what holds of a task's results, of its arguments, and between the two.

A property is a truth value or a small number, taken in each of a few rows. One that is the same in all of them is the
feature `name=value`. Any other is the feature `name`, whose strength is the share of rows where it holds.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any, TypeAlias

from tensor_computer.language.types import BOOL, INT, TEXT, Type, list_of

Signature: TypeAlias = dict[str, float]
Properties: TypeAlias = dict[str, int]
Column: TypeAlias = tuple[Type, Sequence[Any]]

ROWS, MOST_COLUMNS, MOST_ITEMS, LONGEST = 10, 6, 16, 80  # what is looked at
SMALL = 8  # numbers of greater size are only told from these
INTS, TEXTS = list_of(INT), list_of(TEXT)
MARKS = re.compile(r"[^\w\s]")
NOT_DIGITS = re.compile(r"\D")


def signature(arguments: Sequence[Column], result: Column, bits: int | None) -> Signature:
    """The features of some rows. One that several arguments have is as strong as in the strongest."""
    found = {f"wraps={bits is not None}": 1.0, f"arguments={min(len(arguments), MOST_COLUMNS)}": 1.0}
    found |= {f"{kind} arguments={min(count, 4)}": 1.0 for kind, count in Counter(t for t, _ in arguments).items()}
    result = _shortened(result)
    features = [*_alone("result", *result)]
    for argument in map(_shortened, arguments[:MOST_COLUMNS]):
        features += [*_alone("argument", *argument), *_between(*argument, *result, bits)]
    for name, strength in features:
        found[name] = max(strength, found.get(name, 0.0))
    return found


def _shortened(column: Column) -> Column:
    kind, values = column
    return kind, [value[:LONGEST] for value in values[:ROWS]] if kind.is_sequence else values[:ROWS]


def _features(prefix: str, rows: Sequence[Properties]) -> Iterator[tuple[str, float]]:
    for name, *values in zip(rows[0], *(row.values() for row in rows), strict=True) if rows else ():
        if values.count(values[0]) == len(values):
            yield f"{prefix} {name}={int(values[0])}", 1.0
        else:
            yield f"{prefix} {name}", 1 - values.count(0) / len(values)


def _alone(role: str, kind: Type, values: Sequence[Any]) -> Iterator[tuple[str, float]]:
    yield f"{role} {kind}", 1.0
    yield f"{role} {kind} varies", len({*map(repr, values)}) / len(values)
    yield from _features(f"{role} {kind}", [*map(_describer(kind), values)])
    if kind == INT:
        extent = {"least": _small(min(values)), "greatest": _small(max(values)), "factor": _small(math.gcd(*values))}
        yield from _features(f"{role} all", [extent | {"size": _size(max(map(abs, values)))}])
    elif kind.item is not None and (items := _spread([item for value in values for item in value])):
        yield from _alone(f"{role} item", *_shortened((kind.item, items)))


def _between(
    given: Type, inputs: Sequence[Any], kind: Type, outputs: Sequence[Any], bits: int | None, role: str = ""
) -> Iterator[tuple[str, float]]:
    prefix, pairs = f"{role}{given} to {kind}", list(zip(inputs, outputs, strict=True))
    for relation in _relations(given, kind):
        yield from _features(prefix, [relation(a, b) for a, b in pairs])
    if kind == BOOL:  # which properties of the argument go with the result
        rows = [*map(_describer(given), inputs)]
        for name in rows[0]:
            agreeing = sum(bool(row[name]) == b for row, b in zip(rows, outputs, strict=True))
            if agreeing in (0, len(pairs)):
                yield f"{prefix} is {name}={agreeing > 0}", 1.0
    if given == INT and kind in (INT, BOOL):
        yield from _features(prefix, [_trend(sorted(pairs))])
    if given == kind == INT and bits is not None:
        yield from _bitwise(pairs, bits)
    if given.item and kind.item and not role and all(len(a) == len(b) for a, b in pairs):
        items = [pair for a, b in pairs for pair in zip(a, b, strict=True)]
        first: dict[str, Any] = {}
        yield f"{prefix} itemwise={all(first.setdefault(repr(a), b) == b for a, b in items)}", 1.0
        if items := _spread(items):
            yield from _between(given.item, [a for a, _ in items], kind.item, [b for _, b in items], bits, "item ")


def _describer(kind: Type) -> Callable[[Any], Properties]:
    return _DESCRIBERS.get(kind, _sequence)


def _relations(given: Type, kind: Type) -> list[Callable[[Any, Any], Properties]]:
    found: list[Callable[[Any, Any], Properties]] = []
    if given.is_sequence and kind.is_sequence:
        found.append(_lengths)
    if given.is_sequence and given == kind:
        found.append(_sequences)
    if given.item == kind:
        found.append(_list_to_item)
    if kind.item == given:
        found.append(lambda item, items: _list_to_item(items, item))
    if given.is_sequence and kind == INT:
        found.append(_against_length)
    if given == INT and kind.is_sequence:
        found.append(lambda number, items: _against_length(items, number))
    return found + _RELATIONS.get((given, kind), [])


def _spread(items: list[Any]) -> list[Any]:
    return items[:: 1 + len(items) // MOST_ITEMS]


def _small(number: int) -> int:
    return max(-SMALL, min(SMALL, number))


def _size(number: int) -> int:
    """0 for 0, 1 for 1, 2 up to 7, 3 up to 127, 4 up to 32,767, and so on."""
    return number.bit_length().bit_length()


def _truth(value: bool) -> Properties:
    return {"true": value}


def _number(n: int) -> Properties:
    return {
        "value": _small(n),
        "negative": n < 0,
        "positive": n > 0,
        "bit": n in (0, 1),
        "digit": abs(n) < 10,
        "under 1000": abs(n) < 1000,
        "over 32 bits": abs(n) >= 1 << 32,
        "square": n >= 0 and math.isqrt(n) ** 2 == n,
        "power of 2": n.bit_count() == 1,
        "no small factor": n in (2, 3, 5, 7) or (n > 1 and math.gcd(n, 210) == 1),
        **{f"modulo {m}": n % m for m in (2, 3, 4, 5, 10)},
    }


def _sequence(items: Sequence[Any]) -> Properties:
    return {
        "length": _small(len(items)),
        "long": len(items) > 2 * SMALL,
        "odd length": len(items) % 2,
        "palindrome": items == items[::-1],
        "ascending": all(a <= b for a, b in pairwise(items)),
        "descending": all(a >= b for a, b in pairwise(items)),
        "repeats": any(a == b for a, b in pairwise(items)),
        "distinct": len({*map(repr, items)}) == len(items),
    }


def _numbers(items: list[int]) -> Properties:
    ends = {"first": _small(items[0]) if items else 0, "last": _small(items[-1]) if items else 0}
    steps = {b - a for a, b in pairwise(items)}
    return _sequence(items) | ends | {"even steps": len(steps) < 2, **{f"has {n}": n in items for n in range(6)}}


def _text(text: str) -> Properties:
    return {
        "length": _small(len(text)),
        "words": _small(len(text.split())),
        "upper": text.isupper(),
        "lower": text.islower(),
        "title": text.istitle(),
        "letters": text.isalpha(),
        "digits": text.isdigit(),
        "has digit": any(map(str.isdigit, text)),
        "marks": _small(len(MARKS.findall(text))),
        "stripped": text == text.strip(),
        "starts plainly": text[:1].isalnum(),
        "ends plainly": text[-1:].isalnum(),
    }


def _trend(pairs: list[tuple[int, int]]) -> Properties:
    """How the result moves as the argument grows."""
    steps = [(c - a, d - b) for (a, b), (c, d) in pairwise(pairs) if a != c]
    bends = [rise * later_run - later_rise * run for (run, rise), (later_run, later_rise) in pairwise(steps)]
    (low, least), (high, greatest) = pairs[0], pairs[-1]
    degree = math.log((abs(greatest) + 1) / (abs(least) + 1)) / math.log(2 + abs(high) / (abs(low) + 1))
    return {
        "rises": all(rise >= 0 for _, rise in steps),
        "falls": all(rise <= 0 for _, rise in steps),
        "straight": not any(bends),
        "convex": all(bend <= 0 for bend in bends),
        "changes": min(3, sum(rise != 0 for _, rise in steps)),
        "degree": _small(round(degree)),
        "polynomial": all(rise % run == 0 for run, rise in steps),
    }


def _bitwise(pairs: list[tuple[int, int]], bits: int) -> Iterator[tuple[str, float]]:
    """How far each bit of a word follows a nearby bit of the argument, in eighths."""
    mask, total = (1 << bits) - 1, bits * len(pairs)
    yield f"ones={round(8 * sum(b.bit_count() for _, b in pairs) / total)}", 1.0
    for name, moved in (("same", lambda a: a), ("lower", lambda a: a << 1), ("higher", lambda a: a >> 1)):
        yield f"{name} bit={round(8 * sum(((moved(a) ^ b) & mask).bit_count() for a, b in pairs) / total)}", 1.0


def _number_to_number(a: int, b: int) -> Properties:
    return {
        "difference": _small(b - a),
        "sum": _small(b + a),
        "near": abs(b - a) < SMALL,
        "greater": b > a,
        "less": b < a,
        "larger": abs(b) > abs(a),
        "over square": abs(b) >= a * a,
        "same sign": (a < 0) == (b < 0),
        "other parity": (a ^ b) & 1,
        "multiple": b % a == 0 if a else b == 0,
        "divisor": a % b == 0 if b else a == 0,
        "ratio": _small(b // a) if a else 0,
        "inverse ratio": _small(a // b) if b else 0,
        "fewer bits": a & b == b,
        "more bits": a & b == a,
    }


def _against_length(items: Sequence[Any], n: int) -> Properties:
    return {
        "past length": _small(n - len(items)),
        "position": -1 <= n <= len(items),
        "times length": n % (len(items) or 1) == 0,
    }


def _list_to_item(items: list[Any], item: Any) -> Properties:
    return {
        "member": item in items,
        "least": item == min(items, default=None),
        "greatest": item == max(items, default=None),
        **{f"at {at}": items[at:][:1] == [item] for at in (0, 1, 2, 3, 4, -1, -2)},
    }


def _numbers_to_number(items: list[int], n: int) -> Properties:
    return {
        "past sum": _small(n - sum(items)),
        "within": min(items, default=0) <= n <= max(items, default=0),
        "within sum": abs(n) <= sum(map(abs, items)),
        "sum's parity": (n ^ sum(items)) & 1,
        "near an item": any(abs(n - item) <= 4 for item in items),
        "multiple of one": any(abs(item) > 1 and n % item == 0 for item in items),
        "multiple of all": all(n % item == 0 for item in items if item),
    }


def _lengths(a: Sequence[Any], b: Sequence[Any]) -> Properties:
    return {
        "growth": _small(len(b) - len(a)),
        "shorter": len(b) < len(a),
        "longer": len(b) > len(a),
        "times as long": _small(len(b) // len(a)) if a else 1,
    }


def _sequences(a: Sequence[Any], b: Sequence[Any]) -> Properties:
    starts = [at for at in range(len(a) - len(b) + 1) if a[at : at + len(b)] == b]
    return {
        "prefix": a[: len(b)] == b,
        "suffix": a[len(a) - len(b) :] == b,
        "slice": bool(starts),
        "slice from": _small(starts[0]) if starts else 0,
        "starts with it": b[: len(a)] == a,
        "ends with it": b[len(b) - len(a) :] == a,
        "subsequence": _is_subsequence(b, a),
        "backward subsequence": _is_subsequence(b[::-1], a),
        "supersequence": _is_subsequence(a, b),
        "no new items": all(item in a for item in b),
        "no lost items": all(item in b for item in a),
        "permutation": sorted(a) == sorted(b),
        "same first": a[:1] == b[:1],
        "same last": a[-1:] == b[-1:],
    }


def _is_subsequence(part: Sequence[Any], whole: Sequence[Any]) -> bool:
    rest = iter(whole)
    return all(item in rest for item in part)


def _numbers_to_numbers(a: list[int], b: list[int]) -> Properties:
    return {
        "first at": _small(a.index(b[0])) if b and b[0] in a else -1,
        "running sums": {*b} <= {0, *accumulate(a)},
        "within": min(a, default=0) <= min(b, default=0) and max(b, default=0) <= max(a, default=0),
    }


def _text_to_text(a: str, b: str) -> Properties:
    start, lost, new = a.find(b), {*a} - {*b}, {*b} - {*a}
    return {
        "characters lost": min(3, len(lost)),
        "new characters": min(3, len(new)),
        "substitution": any(a.replace(old, other) == b for old in lost for other in ("", *new)),
        "follows": _character_class(a[start - 1 : start]) if start >= 0 else -1,
        "precedes": _character_class(a[start + len(b) :][:1]) if start >= 0 else -1,
        "slice in any case": b.lower() in a.lower(),
        "no new letters": {*b.lower()} <= {*a.lower()},
        "same digits": NOT_DIGITS.sub("", a) == NOT_DIGITS.sub("", b),
        "whole words": {*b.split()} <= {*a.split()},
        "words lost": _small(len(a.split()) - len(b.split())),
        "marks lost": _small(len(MARKS.findall(a)) - len(MARKS.findall(b))),
    }


def _character_class(character: str) -> int:
    """0 for none, and then a space, a digit, a letter and a mark."""
    return [not character, character.isspace(), character.isdigit(), character.isalpha(), True].index(True)


_DESCRIBERS: dict[Type, Callable[[Any], Properties]] = {INT: _number, BOOL: _truth, TEXT: _text, INTS: _numbers}
_RELATIONS: dict[tuple[Type, Type], list[Callable[[Any, Any], Properties]]] = {
    (INT, INT): [_number_to_number],
    (INTS, INT): [_numbers_to_number],
    (INT, INTS): [lambda n, items: _numbers_to_number(items, n)],
    (INTS, INTS): [_numbers_to_numbers],
    (TEXT, TEXT): [_text_to_text],
    (TEXT, TEXTS): [lambda text, parts: _text_to_text(text, " ".join(parts))],
    (TEXTS, TEXT): [lambda parts, text: _text_to_text(" ".join(parts), text)],
    (INT, TEXT): [lambda n, text: {"spelled": str(n) in text}],
    (TEXT, INT): [lambda text, n: {"spelled": str(n) in text, "past words": _small(n - len(text.split()))}],
}
