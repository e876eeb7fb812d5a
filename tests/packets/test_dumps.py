"""Dumps and sequences are read as people write them."""

import pytest

from tensor_computer.tasks.packets.dump import MAX_LINE, Dump
from tensor_computer.tasks.packets.notations import bits_of
from tensor_computer.tasks.packets.settings import Pins
from tensor_computer.tasks.sequence import read_terms
from train_harness.errors import UserError

PACKET = bits_of(bytes([0x01, 0xA3, 0x0B, 0xFF]))


@pytest.mark.parametrize(
    "line",
    [
        "01a30bff",
        "01 A3 0B FF",
        "01:a3:0b:ff",
        "01-A3-0B-FF  # on",
        "01;a3;0b;ff",
        "0x01A30BFF // twice",
        "{0x01, 0xa3, 0x0b, 0xff},",
        "[0x1, 0xa3, 0xb, 0xff]",
        '"01a3 0bff"',
        "01h A3h 0Bh FFh",
        "$01 $A3 $0B $FF",
        r"\x01\xa3\x0b\xff",
        r"b'\x01\xa3\x0b\xff'",
        ":01A30BFF",
        "codes : {32}01a30bff0",
        "[00] {32} 01 a3 0b ff : 00000001 10100011",
        "12:00:01.250 -> RX: 01 a3 0b ff",
        "2024-05-01 12:00:01 01 a3 0b ff",
        "7: 01 a3 0b | ff  21.5 C 45%",
        "1 A3 B FF",
        "1, 163, 11, 255",
        "00000001 10100011 00001011 11111111",
        "0b00000001101000110000101111111111",
    ],
)
def test_every_spelling_gives_the_same_packet(line):
    assert PACKET in [packet for reading in Dump.from_text(f"{line}\n").readings() for packet in reading.lines]


def test_comments_headings_and_repeats_keep_the_line_numbers():
    dump = Dump.from_text("# capture\r\nb0,b1,crc\r\n\r\n01,02,03\r\nButton two:\r\n04,05,09\r\n01,02,03\r\n")
    assert (dump.headings, list(dump.readings()[0].lines.values())) == ([2, 5], [[4, 7], [6]])


def test_a_length_need_not_be_whole_bytes():
    assert list(Dump.from_text("{10}a5c\n{7}fe\n").readings()[0].lines) == ["1010010111", "1111111"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [("# nothing\n", "holds no packet"), ("0" * (MAX_LINE + 1), "line 1: longer")],
    ids=["empty", "long"],
)
def test_a_dump_is_refused_by_its_cause(text, cause):
    with pytest.raises(UserError, match=cause):
        Dump.from_text(text)


@pytest.mark.parametrize("setting", [{"at": 0.3}, {"width": 65}, {"order": "middle"}, {"bad": 10}, {"start": -1}])
def test_a_wrong_setting_is_named(setting):
    with pytest.raises(UserError, match=f"task.{next(iter(setting))}="):
        Pins.from_settings(**setting)


@pytest.mark.parametrize(
    "text",
    [
        "10\n171\n2748\n",
        "value\r\n10\r\n171\r\n2748",
        "[10, 171, 2748, ...]",
        "10\n171\n2,748\n",
        '"10"\n"171"\n"2,748"\n',
        "# A000000\n5 10\n6 171\n7 2748\n",
        "n,a\n0,10\n1,171\n2,2748\n",
        "0xa\n0xAB\n0xabc\n",
        "0a\nab\nabc\n",
        "10.0\n171.0\n2748.0\n",
    ],
)
def test_every_spelling_gives_the_same_terms(text):
    assert [term for _, term in read_terms(text, "terms.txt")] == [10, 171, 2748]


def test_a_term_that_is_no_integer_is_named():
    with pytest.raises(UserError, match=r"line 3: '2\.5' is not an integer"):
        read_terms("1\n2\n2.5\n4\n", "terms.txt")
