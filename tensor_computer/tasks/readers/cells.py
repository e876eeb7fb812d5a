"""From a column's text to words or arrays. A column has one notation, and one that could be two is refused."""

import re
from collections.abc import Callable, Sequence
from decimal import Decimal, InvalidOperation
from typing import NamedTuple

from tensor_computer.isa.calling import Value, as_word
from tensor_computer.isa.semantics import INT_MAX, INT_MIN, MASK
from train_harness.errors import UserError

TRUTH = {"true": 1, "false": 0, "yes": 1, "no": 0}
SPACED = str.maketrans("[],;:", "     ")
SAMPLE = 2000  # cells that decide a column's notation
WORD_DIGITS = 8


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


NUMBER = r"[-+−]?(?:0x[0-9a-f]+|0b[01]+|\d*\.\d+(?:e[-+]?\d+)?|\d+\.?(?:e[-+]\d+)?|[0-9a-f]+)"
VALUE = _pattern(rf"\[.*\]|{NUMBER}(?:[\s,;:]+{NUMBER})*|[0-9a-f]{{2}}(?:-[0-9a-f]{{2}})+|{'|'.join(TRUTH)}")
SEVERAL = _pattern(r"[\s,;:]|^[0-9a-f]{2}(?:-[0-9a-f]{2})+$")
PAIRS = _pattern(r"[0-9a-f]{2}(?:[\s:-]+[0-9a-f]{2})*")
SPACED_PAIRS = re.compile(r"(?:[0-9a-fA-F]{2} )*+(?:[0-9a-fA-F]{2})?")
BARE_HEX = _pattern(r"[0-9a-f\s,;:\[\]-]+")
HEX_LETTER = _pattern(r"[a-df]|(?<!\d)e|e(?![-+]?\d)")  # but not the e of 1e3
BINARY = _pattern(r"0b[01]{3,}")
THOUSANDS = _pattern(r"[-+−]?\d{1,3}(?:[\s,]\d{3})*")
DECIMAL_COMMA = _pattern(r"[-+−]?\d+(?:,\d+)?")
COMMA_ZERO = _pattern(r"[-+−]?\d+(?:,00?)?")
POINT_THOUSAND = _pattern(r"[-+−]?[1-9]\d{0,2}\.000")
POINT_PROOF = _pattern(r"[-+−]?(?:0|\d{4,})\.000")


class CellError(UserError):
    """A cell that cannot be read. Whoever knows where its column lies adds that."""

    def __init__(self, row: int, message: str) -> None:
        super().__init__(message)
        self.row = row


class Notation(NamedTuple):
    """How a column is written. In what a user states, None leaves the matter open."""

    hex: bool | None = None
    array: bool | None = None
    digits: bool = False


def is_value(cell: str) -> bool:
    """Whether a cell looks like a number or an array, be it a valid one or not."""
    return bool(VALUE.fullmatch(cell.strip()))


def word(text: str, is_hex: bool = False) -> int:
    """A number as people write it, as a signed word."""
    plain = text.strip().lower().replace("−", "-")
    try:
        if is_hex or plain.lstrip("+-").startswith(("0x", "0b")):
            number: int | Decimal = int(plain, 16 if is_hex else 0)
        else:
            number = TRUTH[plain] if plain in TRUTH else Decimal(plain)
        if not INT_MIN <= number <= MASK:
            raise UserError(f"{text:.40} does not fit in 32 bits.")
    except (InvalidOperation, ValueError):
        raise UserError(f'"{text:.40}" is not a {"hex " * is_hex}number.'.replace("\n", " ")) from None
    if number != int(number):
        raise UserError(f"{text:.40} is not an integer. The machine computes on 32-bit integers.")
    return as_word(int(number))


def notation_of(cells: Sequence[str], stated: Notation, setting: Callable[[str], str]) -> Notation:
    """A column's notation, with nothing left open. `setting` spells the setting that would state something."""
    if stated.digits:
        return Notation(False, True, True)
    sample = [cell for cell in cells[:: 1 + len(cells) // SAMPLE] if cell] or [cell for cell in cells if cell]
    several = [*filter(SEVERAL.search, sample)]
    bracketed = any(cell.startswith("[") for cell in sample)
    listed = bracketed or (bool(several) and (bool(stated.array) or 4 * len(several) >= len(sample)))

    def refuse(cell: str, readings: str) -> CellError:
        return CellError(cells.index(cell), f'"{cell:.40}" could be {readings}.')

    is_hex = _is_hex(sample, listed) if stated.hex is None else stated.hex
    if stated.hex is None and not is_hex:
        either = f"hex or decimal. Say which with {setting('hex')} or {setting('decimal')}"
        if listed and all(map(PAIRS.fullmatch, sample)) and (bare := [c for c in several if re.search(r"[1-9]\w", c)]):
            raise refuse(bare[0], either)
        if is_padded(sample) and (exponents := [cell for cell in sample if not cell.isdigit()]):
            raise refuse(exponents[0], either)
        if (round_ := [*filter(POINT_THOUSAND.fullmatch, sample)]) and not any(map(POINT_PROOF.fullmatch, sample)):
            raise refuse(round_[0], f"in thousands. Remove the point, or if it is decimal add {setting('decimal')}")
    if listed and not (is_hex or stated.array):
        if all(map(COMMA_ZERO.fullmatch, sample)):
            return Notation(False, False)
        if all(map(THOUSANDS.fullmatch, sample)) or all(map(DECIMAL_COMMA.fullmatch, sample)):
            raise refuse(several[0], f"one number or an array. Write a plain integer, or add {setting('arrays')}")
    lengths = {len(cell) for cell in sample if not cell.lower().startswith("0x")}
    whole_bytes = len(lengths) > 1 and not any(length % 2 for length in lengths)
    long = 2 * sum(len(cell) > WORD_DIGITS + 2 * (cell[1:2] in "xX") for cell in sample) > len(sample)
    return Notation(is_hex, listed or bool(stated.array) or (is_hex and (whole_bytes or long)))


def is_padded(cells: Sequence[str]) -> bool:
    """Whether the cells all have the width of one, two or four hex bytes, and only hex digits."""
    widths = {len(cell) for cell in cells if cell}
    return widths in ({2}, {4}, {8}) and all(
        PAIRS.fullmatch(cell[at : at + 2]) for cell in cells for at in range(0, len(cell), 2)
    )


def read_cells(cells: Sequence[str], notation: Notation, setting: Callable[[str], str]) -> list[Value | None]:
    """Every cell's value. A blank is None among words, and an empty array among arrays."""
    if not notation.array:
        try:
            return [*_plain_words(cells, bool(notation.hex))]
        except ValueError:
            pass
    joined = bool(notation.hex) and not any(map(SEVERAL.search, cells))
    values: list[Value | None] = []
    if notation.array and notation.hex and all(map(SPACED_PAIRS.fullmatch, cells)):
        return [[*bytes.fromhex(cell)] for cell in cells]
    try:
        for cell in cells:
            if notation.array:
                values.append(_array(cell, notation, joined))
            else:
                whole = cell.partition(",")[0] if COMMA_ZERO.fullmatch(cell) else cell
                values.append(word(whole, bool(notation.hex)) if cell else None)
    except UserError as error:
        raise CellError(len(values), f"{error}{_hint(cell, notation, setting)}") from None
    return values


def _is_hex(sample: list[str], listed: bool) -> bool:
    """Whether there are more hex letters than a slip of the finger would explain."""
    lettered = sum(bool(HEX_LETTER.search(c) and BARE_HEX.fullmatch(c) and not BINARY.fullmatch(c)) for c in sample)
    if listed and all(map(PAIRS.fullmatch, sample)):
        return any(re.search("[a-fA-F]", cell) for cell in sample)
    letters = sum(len(HEX_LETTER.findall(cell)) for cell in sample[:8])
    return lettered > 0 and 4 * lettered >= len(sample) and (max(lettered, letters) > 1 or is_padded(sample))


def _plain_words(texts: Sequence[str], is_hex: bool) -> list[int]:
    """The quick way with plain integers. Anything else raises ValueError."""
    words = [int(text, 16) for text in texts] if is_hex else [*map(int, texts)]
    if words and not (min(words) >= INT_MIN and max(words) <= INT_MAX):
        if min(words) < INT_MIN or max(words) > MASK:
            raise ValueError
        return [value - (MASK + 1) * (value > INT_MAX) for value in words]
    return words


def _array(cell: str, notation: Notation, joined: bool) -> list[int]:
    if notation.digits:
        return [word(digit) for digit in cell if digit not in " -"]
    if notation.hex and ((joined and not cell.startswith("[")) or PAIRS.fullmatch(cell)):
        try:
            return list(bytes.fromhex(cell.lower().removeprefix("0x").replace("-", " ").replace(":", " ")))
        except ValueError:
            raise UserError(f'"{cell:.40}" is not hex bytes of two digits each.') from None
    texts = cell.translate(SPACED).split()
    try:
        return _plain_words(texts, bool(notation.hex))
    except ValueError:
        return [word(text, bool(notation.hex)) for text in texts]


def _hint(cell: str, notation: Notation, setting: Callable[[str], str]) -> str:
    if notation.hex or notation.digits:
        return ""
    if cell.isdigit():
        return f" For an array of its digits add {setting('digits')}, and for one of hex bytes {setting('hex')}."
    if BARE_HEX.fullmatch(cell) and HEX_LETTER.search(cell):
        return f" If the column is in hex, add {setting('hex')}."
    if SEVERAL.search(cell) and is_value(cell) and not notation.array:
        return f" If the column holds arrays, add {setting('arrays')}."
    return ""
