"""Hex with no 0x: telling it from labels and from decimal numbers, and reading it."""

import re
from collections.abc import Sequence
from dataclasses import replace

from tensor_computer.language.schema import Column, Notation
from tensor_computer.tasks.readers.examples import CellError, Series
from tensor_computer.tasks.readers.numbers import padded_width

PAIRS = re.compile(r"[0-9a-f]{2}(?:[\s:-]+[0-9a-f]{2})*", re.IGNORECASE)
BARE = re.compile(r"\[?-?[0-9a-f]+(?:[\s,;:]+[0-9a-f]+)*\]?|\[\]|[0-9a-f]{2}(?:-[0-9a-f]{2})+", re.IGNORECASE)
LETTER = re.compile(r"[a-df]|(?<!\d)e|e(?![-+]?\d)", re.IGNORECASE)  # but not the e of 1e3
BINARY = re.compile(r"0b[01]{3,}", re.IGNORECASE)
CODES = [re.compile(shape, re.IGNORECASE) for shape in (r"[a-f]{1,3}\d+", r"\d+[a-f]")]  # as in B12 and 7A
FEW_LABELS = 8
DECIMAL_PROOF = 16  # distinct numbers, among which hex would have shown a letter


def is_hex(sample: Sequence[str], beside_hex: bool = False) -> bool:
    """Whether there are more hex letters than labels, or a slip of the finger, would explain."""
    bare = [*filter(BARE.fullmatch, sample)]
    lettered = [cell for cell in bare if LETTER.search(cell) and not BINARY.fullmatch(cell)]
    if 10 * len(bare) < 9 * len(sample):
        return False
    if beside_hex and is_padded(sample):
        return not all(map(str.isdigit, sample))
    if not lettered or not any(re.search(r"\d", cell) for cell in bare):
        return False
    if all(map(PAIRS.fullmatch, sample)) and max(map(len, sample)) > 2:
        return True
    letters = sum(len(LETTER.findall(cell)) for cell in sample[:8])
    if 4 * len(lettered) < len(sample) or not (max(len(lettered), letters) > 1 or is_padded(sample)):
        return False
    are_codes = len(sample) > 3 and any(all(map(shape.fullmatch, sample)) for shape in CODES)
    are_labels = len(set(sample)) <= min(FEW_LABELS, len(sample) // 2)
    return beside_hex or not (are_codes or are_labels)


def is_padded(cells: Sequence[str]) -> bool:
    """Whether the cells all have the width of one, two or four hex bytes, and only hex digits."""
    return {*map(len, cells)} in ({2}, {4}, {8}) and bool(re.fullmatch("[0-9a-fA-F]*", "".join(cells)))


def are_joined_bytes(sample: Sequence[str], bits: int | None) -> bool:
    """Whether unspaced hex is a list of bytes: it is wider than a number, or its lengths are all even and differ."""
    lengths = [len(cell.lower().removeprefix("0x")) for cell in sample]
    if 2 * sum(length > max(bits or 0, 32) // 4 for length in lengths) > len(sample):
        return True
    return bits is None and len(set(lengths)) > 1 and not any(length % 2 for length in lengths)


def read_hex(name: str, cells: Sequence[str], sample: Sequence[str]) -> Series:
    """One number a cell. No cell is blank."""
    values = []
    try:
        for cell in cells:
            values.append(int(cell, 16))
    except ValueError:
        raise CellError(len(values), f'"{cell:.40}" is not a hex number.') from None
    digits = [cell.removeprefix("0x") for cell in sample]
    width = len(digits[0]) if is_padded(digits) else padded_width(digits)
    prefix = "0x" if sample[0].startswith("0x") else ""
    notation = Notation(prefix, width=width, capitals=any(map(str.isupper, digits)))
    return Series(Column(name, hexadecimal=True, notation=notation), values)


def read_bytes(name: str, cells: Sequence[str], sample: Sequence[str]) -> Series:
    """A list of bytes a cell, each of two digits, with or without anything between them."""
    values = []
    try:
        for cell in cells:
            values.append([*bytes.fromhex(cell.lower().removeprefix("0x").replace("-", " ").replace(":", " "))])
    except ValueError:
        raise CellError(len(values), f'"{cell:.40}" is not hex bytes of two digits each.') from None
    longest = max(sample, key=len)
    between = re.search(r"[ :-]", longest)
    notation = Notation(width=2, capitals=any(map(str.isupper, sample)), separator=" " if len(longest) <= 2 else "")
    if between:
        notation = replace(notation, separator=between[0])
    return Series(Column(name, depth=1, hexadecimal=True, notation=notation), values)
