"""The data's patterns in words."""

from collections.abc import Sequence

from umrnn.prior.superset import Family, Offsets, Superset
from umrnn.vocabulary import Vocabulary


def describe(vocabulary: Vocabulary, offsets: Offsets, symbols: Sequence[int]) -> str:
    """`'th', then 'e'`, or with skips `'<', 4 others, then '>'`. `symbols` stand at `offsets`, and the output last."""
    parts, run = [], []
    for offset, nearer, symbol in reversed(list(zip(offsets, (-1, *offsets), symbols, strict=False))):
        run.append(symbol)
        if (gap := offset - nearer - 1) or nearer < 0:
            parts.append(_quoted(vocabulary, run))
            if gap:
                parts.append("1 other" if gap == 1 else f"{gap} others")
            run = []
    last = _quoted(vocabulary, symbols[-1:])
    return ", ".join([*parts, f"then {last}"]) if parts else last


def pattern(superset: Superset, family: Family, row: int) -> str:
    """One of a superset's patterns."""
    return describe(superset.vocabulary, family.offsets, family.symbols[row].tolist())


def _quoted(vocabulary: Vocabulary, tokens: Sequence[int]) -> str:
    raw = vocabulary.decode(tokens)
    try:
        return repr(raw.decode())
    except UnicodeDecodeError:
        return repr(raw)[1:]
