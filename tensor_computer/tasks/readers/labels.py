"""Cells that hold words: yes and no, a category's labels, or any text."""

from collections import Counter
from collections.abc import Sequence

from tensor_computer.language.schema import Column, Notation
from tensor_computer.language.values import folded, label_for
from tensor_computer.tasks.readers.examples import CellError, Series, Stated

ENGLISH = (("false", "true"), ("no", "yes"), ("n", "y"), ("0", "1"))  # these may be mixed in one column
OTHERS = (
    ("f", "t"), ("off", "on"), ("nein", "ja"), ("falsch", "wahr"), ("non", "oui"), ("faux", "vrai"), ("no", "sí"),
    ("falso", "verdadero"),
)  # fmt: skip
TRUTH = {word: bool(at) for pair in ENGLISH + OTHERS for at, word in enumerate(pair)}
MOST_LABELS = 64


def are_booleans(cells: Sequence[str]) -> bool:
    """Whether the cells are all words for yes or no."""
    if cells[0].casefold() not in TRUTH:
        return False
    words = {cell.casefold() for cell in set(cells)}
    if words <= {word for pair in ENGLISH for word in pair}:
        return not words <= {"0", "1"}
    return any(words == set(pair) for pair in OTHERS)


def read_booleans(name: str, cells: Sequence[str]) -> Series:
    """True or False for each cell, none of which is blank."""
    spellings = [cell for cell, _ in Counter(cells).most_common()]
    for cell in spellings:
        if cell.casefold() not in TRUTH:
            raise CellError(cells.index(cell), f'"{cell:.40}" is not yes or no.')
    usual = spellings[0]
    pair = next(pair for pair in ENGLISH + OTHERS if usual.casefold() in pair)
    case = str.upper if usual.isupper() else str.title if usual.istitle() else str.lower
    values = {cell: TRUTH[cell.casefold()] for cell in spellings}
    notation = Notation(truth=tuple(map(case, pair)), loose=True)
    return Series(Column(name, "boolean", notation=notation), [values[cell] for cell in cells])


def read_words(name: str, cells: Sequence[str], stated: Stated) -> Series:
    """A category if a few labels recur, each as it is most often spelled; otherwise text. No cell is blank."""
    loose = Notation(loose=True)
    if stated.learned is not None:
        known = {cell: label_for(cell, stated.learned) for cell in set(cells)}
        return Series(stated.learned, [known[cell] for cell in cells])
    counts = Counter(cells)
    if stated.kind == "category" or (stated.kind is None and len(counts) <= 8 * MOST_LABELS):
        labels: dict[str, str] = {}
        spelled = {cell: labels.setdefault(folded(cell), cell) for cell, _ in counts.most_common()}
        if stated.kind == "category" or len(labels) <= min(MOST_LABELS, len(cells) // 2):
            column = Column(name, "category", labels=tuple(sorted(labels.values())), notation=loose)
            return Series(column, [spelled[cell] for cell in cells])
    return Series(Column(name, "text", notation=loose), list(cells))
