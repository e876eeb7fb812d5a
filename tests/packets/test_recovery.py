"""Checks of every family are found wherever they lie, with their rivals and the bad receptions."""

import struct
import zlib
from functools import reduce
from operator import xor
from pathlib import Path
from random import Random

import pytest
from crccheck.crc import ALLCRCCLASSES, Crc

from tensor_computer.language.evaluation import runner
from tensor_computer.learn.checks import shift_registers
from tensor_computer.learn.checks.recovery import caveats, describe, function_of, recover
from tensor_computer.tasks.packets.dump import Dump
from tensor_computer.tasks.packets.notations import NOTATIONS, bits_of
from tensor_computer.tasks.packets.settings import Pins

DUMPS = Path(__file__).with_name("dumps")


def recovered(lines, **settings):
    return recover(Dump.from_text("\n".join(lines)), Pins.from_settings(**settings))


def assert_generalises(found, lines):
    """The program gives fresh packets the checks that they carry."""
    layout, run = found.best.layout, runner(function_of(found.best))
    for packet in map(NOTATIONS[found.best.reading.notation].read, lines):
        assert run([list(layout.argument(packet))]) == (layout.field.read(packet),), describe(found.best)


def mirror(byte):
    return int(f"{byte:08b}"[::-1], 2)


def digest(data, generator, key):
    total = 0
    for bit in bits_of(data):
        total ^= key * int(bit)
        key = key >> 1 ^ generator * (key & 1)
    return total


def fletcher(words, modulus):
    return sum(sum(words[: at + 1]) for at in range(len(words))) % modulus, sum(words) % modulus


def carried(total, width):
    return total if total >> width == 0 else carried((total >> width) + total % 2**width, width)


def crc(width, polynomial, data, initial=0, reflect=False, final=0):
    return Crc(width, polynomial, initial, reflect, reflect, final).calc(data)


def bit_crc(bits, polynomial):
    rest = int(bits, 2) << polynomial.bit_length() - 1
    while rest.bit_length() >= polynomial.bit_length():
        rest ^= polynomial << rest.bit_length() - polynomial.bit_length()
    return f"{rest:0{polynomial.bit_length() - 1}b}"


def verhoeff(digits):
    """The digit that makes the number valid, with the dihedral group as the symmetries of a pentagon."""
    symmetries = [tuple((turn + sign * at) % 5 for at in range(5)) for sign in (1, -1) for turn in range(5)]

    def is_valid(number):
        state = symmetries[0]
        for place, digit in enumerate(map(int, reversed(number))):
            for _ in range(place):
                digit = int("1576283094"[digit])
            state = tuple(state[at] for at in symmetries[digit])
        return state == symmetries[0]

    return next(digits + each for each in "0123456789" if is_valid(digits + each))


def decimal(data):
    return "".join(str(byte % 10) for byte in data)


# From random bytes of mixed lengths, or of the length given, to a line
FRAMINGS = {
    "crc between sync and trailer": lambda d: (
        b"\xaa\x55" + d + struct.pack("<H", crc(16, 0x3D65, d, 0, True, 0xFFFF)) + b"\r\n"
    ),
    "crc after a varying header": lambda d: d + struct.pack(">I", crc(32, 0x741B8CD7, d[3:], 0x1234, False, 0x99)),
    "crc first": lambda d: bytes([crc(8, 0x2F, d, 0xFF)]) + d,
    "crc in a zeroed field": lambda d: d[:4] + struct.pack("<I", zlib.crc32(d[:4] + bytes(4) + d[4:])) + d[4:],
    "crc of a header": lambda d: d[:4] + struct.pack(">H", crc(16, 0x1021, d[:4])) + d[4:],
    "crc before signal strength": lambda d: d[1:] + bytes([crc(8, 0x07, d[1:]), d[0]]),
    "crc-4 in a nibble": lambda d: f"{d.hex()}{crc(4, 3, d):x}",
    "crc-64": lambda d: d + struct.pack(">Q", crc(64, 0xAD93D23594C935A9, d, 5, False, 77)),
    "crc of odd bits": lambda d: (bits := bits_of(d)[d[0] % 8 :]) + bit_crc(bits, 0b1100111),
    "crc after an odd preamble": lambda d: "101" + bits_of(d + bytes([crc(8, 0x31, d)])) + "0",
    "crc in hex characters": lambda d: f"<T{decimal(d)}>{crc(16, 0x8005, f'T{decimal(d)}'.encode(), 0, True):04x}",
    "digest": lambda d: d + struct.pack(">H", digest(d, 0x8810, 0x5412) ^ 0x6DF1),
    "negated sum": lambda d: " ".join(map(str, [*d, (0x55 - sum(d)) % 256])),
    "seven-bit sum": lambda d: b"\xf0\x41" + (d := bytes(x & 127 for x in d)) + bytes([-sum(d) % 128, 0xF7]),
    "printable sum": lambda d: d + bytes([sum(d) % 64 + 32]),
    "unpadded xor": lambda d: " ".join(f"{x:X}" for x in [*d, reduce(xor, d, 0xA5)]),
    "end-around words": lambda d: d + struct.pack("<H", carried(sum(d[::2]) + 256 * sum(d[1::2]), 16)),
    "xor of nibbles, first": lambda d: f"{reduce(xor, divmod(reduce(xor, d), 16)):x}{d.hex()}",
    "mirrored sum": lambda d: d + bytes([mirror(-sum(map(mirror, d)) % 256)]),
    "delimited digits": lambda d: (d := b"\x02" + decimal(d).encode() + b"\x03") + bytes([reduce(xor, d[1:])]),
    "wide sum whose top hardly varies": lambda d: (
        b"\x7e\xff\xff" + d[:2] + struct.pack(">HB", -510 - sum(d[:2]) & 0xFFFF, 0xEF)
    ),
    "count of bits": lambda d: d + bytes([bits_of(d).count("1")]),
    "rising weights": lambda d: d + bytes([sum(at * x for at, x in enumerate(d, 1)) % 251]),
    "fletcher-16": lambda d: d + bytes(fletcher(d, 255)),
    "fletcher-32": lambda d: (
        (d := d[: len(d) & -2]) + struct.pack(">HH", *fletcher(struct.unpack(f"<{len(d) // 2}H", d), 65535))
    ),
    "fletcher-64": lambda d: (
        d
        + struct.pack(
            ">II", *fletcher([int.from_bytes(d[at : at + 4], "little") for at in range(0, len(d), 4)], 2**32 - 1)
        )
    ),
    "xor and sum": lambda d: d + bytes([reduce(xor, d), sum(d) % 256]),
    "times 33": lambda d: d + struct.pack("<I", reduce(lambda h, x: (33 * h + x) % 2**32, d, 5381)),
    "rotated sum": lambda d: d + struct.pack(">H", reduce(lambda h, x: ((h >> 1 | h << 15) + x) % 65536, d, 0)),
    "modulo 97": lambda d: f"{decimal(d)}{98 - int(decimal(d)) * 100 % 97:02}",
    "weights 7, 3, 1": lambda d: decimal(d) + str(sum(x % 10 * (7, 3, 1)[at % 3] for at, x in enumerate(d)) % 10),
    "verhoeff": lambda d: verhoeff(decimal(d)),
}

QUICKER = {  # pins for those that take seconds without
    "crc in a zeroed field": {"at": 4, "width": 32},
    "crc of a header": {"at": 4, "width": 16},
    "times 33": {"family": "hash"},
}


def lines_of(framing, count, random):
    made = (framing(random.randbytes(random.randint(6, 14))) for _ in range(count))
    return [each.hex(" ") if isinstance(each, bytes) else each for each in made]


@pytest.mark.parametrize("name", FRAMINGS)
def test_a_framing_is_solved_from_twenty_packets(name):
    lines = lines_of(FRAMINGS[name], 60, Random(name))
    found = recovered(lines[:20], **QUICKER.get(name, {}))
    assert found.verdict == "solved"
    assert_generalises(found, lines[20:])


@pytest.mark.parametrize("name", ["crc between sync and trailer", "digest", "mirrored sum", "fletcher-16"])
def test_a_tenth_of_the_packets_may_be_bad_and_is_listed(name):
    lines = lines_of(FRAMINGS[name], 40, Random(1))
    lines[3], lines[10], lines[20], lines[39] = lines[3][:-9], "fe" + lines[10], "ee ee " + lines[20][6:][::-1], "12"
    found = recovered(lines, family="digest" if name == "digest" else None)
    assert (found.verdict, found.bad) == ("outliers", [4, 11, 21, 40])


def test_repeats_vouch_for_the_good_packets_among_many_distinct_bad_ones():
    random = Random(0)
    good = lines_of(FRAMINGS["crc first"], 8, random)
    found = recovered([*good * 10, *(random.randbytes(9).hex() for _ in range(8))])
    assert found.bad == list(range(81, 89))


def test_the_catalogue_agrees_with_an_independent_one():
    theirs = {name: crc for crc in ALLCRCCLASSES for name in crc._names}
    ours = shift_registers.catalogue()
    assert len(ours) == 112
    assert all(crc.value(b"123456789") == theirs[name].calc(b"123456789") for crc, name in ours.items())


@pytest.mark.parametrize("name", ["CRC-3/ROHC", "CRC-5/EPC-C1G2", "CRC-12/UMTS", "CRC-31/PHILIPS", "CRC-64/XZ"])
def test_a_known_crc_is_named(name):
    model = next(each for each in ALLCRCCLASSES if name in each._names)
    lines = lines_of(lambda data: data + model.calcbytes(data), 30, Random(0))
    found = recovered(lines[:12])
    assert (found.verdict, found.best.rule.parameters["name"]) == ("solved", name)
    assert_generalises(found, lines[12:])


@pytest.mark.parametrize(
    ("file", "message", "check"),
    [
        ("bus_short.csv", b"\x80\x6f\xa3\xff\xff\x01\x02", (0x80 + 0x6F + 0xA3 + 0x201) % 256 ^ 0x55),
        ("bus_mixed.csv", b"\x10\x20", 0x30 ^ 0x55),
        ("thermostat.txt", b"\xdb\x48\x00", 0xC5),
        ("thermometer.txt", b"\xff" * 16, 16 * 255),
        ("modbus.csv", b"123456789", 0x4B37),
        ("one_length.csv", b"123456789", 0xF7),
        ("nmea.csv", b'"GPGGA,1",', reduce(xor, b"GPGGA,1")),
    ],
)
def test_a_posted_dump_gives_its_rule(file, message, check):
    found = recover(Dump.from_file(DUMPS / file))
    assert (found.verdict, runner(function_of(found.best))([list(message)])) == ("solved", (check,))


def test_one_length_leaves_the_initial_value_open_and_says_what_would_settle_it():
    assert "One packet of 4 bytes would settle" in caveats(recover(Dump.from_file(DUMPS / "one_length.csv")).best)[0]


def test_nine_codes_fit_two_rules():
    found, code = recover(Dump.from_file(DUMPS / "remote_bits.txt")), 0x88C8F5
    checks = [each.check(f"{code:024b}0000") for each in (found.best, *(rival.finding for rival in found.rivals))]
    assert found.verdict == "undetermined"
    assert checks[0] == sum(int(nibble, 16) for nibble in f"{code:x}") % 16 != (code - 2) % 15
    assert (code - 2) % 15 in checks


def test_one_packet_is_enough_for_a_known_wide_crc_and_not_for_a_sum():
    assert recovered([(b"hello" + struct.pack("<I", zlib.crc32(b"hello"))).hex()]).best.rule.parameters["name"]
    assert recovered(["01 02 03 06"], width=8).verdict != "solved"


def test_random_bytes_have_no_check():
    random = Random(0)
    assert recovered([random.randbytes(5).hex() for _ in range(9)], family="sum").verdict == "unsolved"


def test_pins_reach_a_layout_that_the_search_would_not():
    lines = lines_of(lambda d: (d := d * 9)[:50] + bytes([crc(8, 0x9B, d[37:45])]) + d[50:], 40, Random(0))
    found = recovered(lines[:25], at=50, width=8, start=37, stop=45, family="crc")
    assert_generalises(found, lines[25:])
