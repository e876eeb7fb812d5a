"""The constants that a bank starts from: a few usual ones, and those that the rows suggest."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from tensor_computer.language.cost import literal_bits
from tensor_computer.language.tree import Constant, constant
from tensor_computer.language.values import leaves

USUAL = (*range(6), -1, *range(6, 11), *range(-2, -9, -1), 11, 12, 16, 20, 24, 32, 50, 60, 64, 100, 255, 1000)
SUGGESTED_BITS = 6.0  # a constant that the rows suggest is tried as early as one this short
MOST_NUMBERS, MOST_TEXTS = 4, 14
TOKEN = re.compile(r"[^\W\d_]+|\d+|\W+|_")


def integer_constants(
    inputs: Sequence[Any], wanted: Sequence[Any], given: Sequence[int], bits: int | None
) -> dict[Constant, float]:
    """Each integer constant, with the bits at which it is tried. The rows suggest those often wanted or lost."""
    counts = Counter(value for row in wanted for value in set(leaves(row)) if type(value) is int)
    for before, after in zip(inputs, wanted, strict=True):
        lost = set(leaves(before)) - set(leaves(after)) if isinstance(after, list) else set()
        counts.update(value for value in lost if type(value) is int)
    frequent = [value for value, count in counts.most_common(MOST_NUMBERS) if count > max(1, len(wanted) // 5)]
    found = {value: literal_bits(value) for value in USUAL}
    found |= {value: min(SUGGESTED_BITS, literal_bits(value)) for value in (*frequent, *given)}
    if bits is not None:
        found = {value % (1 << bits): cost for value, cost in reversed(found.items()) if value >= -1}
    return {constant(value): cost for value, cost in found.items() if abs(value) < 1 << 63 or bits}


def text_constants(inputs: Sequence[Sequence[Any]], wanted: Sequence[Any]) -> dict[Constant, float]:
    """Each text constant, with the bits at which it is tried: what recurs, or only one side of a row has."""
    scores: Counter[str] = Counter()
    rows: Counter[str] = Counter()
    for given, result in zip(inputs, wanted, strict=True):
        before, after = _tokens(list(given)), _tokens(result)
        rows.update(sorted(before | after))
        for token in sorted(before | after):
            changed = bool(after) and (token in before) != (token in after)
            scores[token] += (1 + changed) * (1 if token.isalnum() else 2)
    recurring = [token for token, _ in scores.most_common() if rows[token] > 1 or not token.isalnum()]
    return {constant(text): min(SUGGESTED_BITS, literal_bits(text)) for text in ("", " ", *recurring[:MOST_TEXTS])}


def _tokens(value: Any) -> set[str]:
    """Words, numbers, runs of punctuation and single marks; and the whole of a short text."""
    found: set[str] = set()
    for text in leaves(value):
        if isinstance(text, str) and text:
            tokens = TOKEN.findall(text)
            found.update(token for token in tokens if token.isalnum() or len(token) <= 3)
            found.update(letter for letter in text if not letter.isalnum())
            found.update(a + b for a, b in pairwise(tokens) if len(a) == 1 and not a.isalnum())
    return found
