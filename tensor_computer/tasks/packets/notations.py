"""The ways in which people write a packet on a line. A packet is held as its bits, in text: "01000101"."""

import ast
import re
import unicodedata
from collections.abc import Callable
from typing import NamedTuple

COMMENT = re.compile(r"(^|\s)(//|#(\s|$))|\s[#;]")
LENGTH_PREFIX = re.compile(r"\{(\d{1,6})\}\s*(?:0[xX])?([0-9a-fA-F ]*)")  # rtl_433's {40}a1b2c3d4e5
BYTES_LITERAL = re.compile(r"""\bb('([^'\\]|\\.)*'|"([^"\\]|\\.)*")""")
RADIX_MARK = re.compile(r"\b0[xX]|\\x|(?<=[0-9a-fA-F])[hH]\b")
TIME = re.compile(r"^\W?(\d{4}-\d\d-\d\d[ T])?\d\d?:\d\d:\d\d([.,]\d+)?[\]:]?[\s,;]")
ANNOTATION = re.compile(r"[^:]*:|\[\d+\]|\d+[.)]|\(?[-+]?\d+(\.\d+\)?|%\)?)|.*[^\W0-9a-fA-F_].*")  # 7: [0] 21.5 RX
CHECK_DIGITS = re.compile(r"""["']?([0-9][-0-9 ./]*[Xx]?)["']?""")


class Notation(NamedTuple):
    """How to read a line, or None if it is not written so; and how to write a packet."""

    read: Callable[[str], str | None]
    write: Callable[[str], str]


def bits_of(data: bytes) -> str:
    """Bytes as bits, each from its highest."""
    return f"{int.from_bytes(data):0{8 * len(data)}b}" if data else ""


def bytes_of(bits: str) -> bytes:
    """Whole bytes from their bits."""
    return int(bits or "0", 2).to_bytes(len(bits) // 8)


def without_comment(line: str) -> str:
    """A line up to `#`, `//` or `;`, where those do not seem to be part of a frame."""
    return COMMENT.split(line, maxsplit=1)[0].strip()


def digit_groups(line: str) -> list[str]:
    """The longest run of hex digits, in the groups that separators make. Labels, times and readings are left out."""
    runs: list[list[str]] = [[]]
    for word in re.findall(r"[^\s,;]+", RADIX_MARK.sub(" ", TIME.sub("", unicodedata.normalize("NFKC", line)))):
        if any(map(str.isalnum, word)) and ANNOTATION.fullmatch(word):
            runs.append([])
        else:
            runs[-1] += re.findall("[0-9a-fA-F]+", word)
    return max(runs, key=lambda run: sum(map(len, run)))


def is_plain(line: str) -> bool:
    """Whether a line has nothing but hex digits and separators."""
    return not re.search(r"[^\W0-9a-fA-F_]", RADIX_MARK.sub(" ", line))


def _from_hex(digits: str) -> str:
    return f"{int(digits, 16):0{4 * len(digits)}b}" if digits else ""


def _read_hex(line: str) -> str | None:
    if counted := LENGTH_PREFIX.search(line):
        bits, length = _from_hex(counted[2].replace(" ", "")), int(counted[1])
        return bits[:length] if 0 < length <= len(bits) else None
    if literal := BYTES_LITERAL.search(line):
        try:
            return bits_of(ast.literal_eval(literal[0])) or None
        except (SyntaxError, ValueError):
            return None
    return _from_hex("".join(digit_groups(line))) or None


def _write_hex(bits: str) -> str:
    digits = bytes_of(bits + "0" * (-len(bits) % 8)).hex()
    return digits if len(bits) % 8 == 0 else f"{{{len(bits)}}}{digits[: (len(bits) + 3) // 4]}"


def _read_binary(line: str) -> str | None:
    bits = "".join(digit_groups(re.sub(r"\b0[bB](?=[01]{3})|\{\d+\}", " ", line)))
    return bits if re.fullmatch("[01]+", bits) else None


def _read_unpadded_hex(line: str) -> str | None:
    groups = digit_groups(line)
    return bits_of(bytes(int(each, 16) for each in groups)) if groups and max(map(len, groups)) <= 2 else None


def _read_decimal(line: str) -> str | None:
    groups = digit_groups(line)
    if groups and all(each.isdigit() and len(each) <= 3 and int(each) < 256 for each in groups):
        return bits_of(bytes(map(int, groups)))
    return None


def _read_digits(line: str) -> str | None:
    if not (number := CHECK_DIGITS.fullmatch(line)):
        return None
    return bits_of(bytes(int(each) if each.isdigit() else 10 for each in number[1] if each.isalnum()))


def _write_digits(bits: str) -> str:
    return "".join("X" if digit == 10 else str(digit) for digit in bytes_of(bits))


NOTATIONS = {
    "hex": Notation(_read_hex, _write_hex),
    "unpadded_hex": Notation(_read_unpadded_hex, _write_hex),  # 1 3 0 8C, as Arduino prints bytes
    "binary": Notation(_read_binary, str),
    "decimal": Notation(_read_decimal, lambda bits: " ".join(map(str, bytes_of(bits)))),  # bytes, from 0 to 255
    "digits": Notation(_read_digits, _write_digits),  # a number with a check digit; each digit is held as a byte
    "text": Notation(lambda line: bits_of(line.encode()), lambda bits: bytes_of(bits).decode(errors="replace")),
}
