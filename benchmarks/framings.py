"""Thirty framings, as their protocols have them and as people post them, for `benchmarks.packets`.

They were written before the solvers, and share no code with them. Each makes one line of a dump. `error` is XORed into
the check, which makes a bad reception.
"""

import binascii
import operator
import struct
import zlib
from collections.abc import Callable, Iterable
from functools import reduce
from random import Random
from typing import NamedTuple


class Framing(NamedTuple):
    """How to make a packet, how many a dump has, and how many of those are bad."""

    name: str
    line: Callable[[Random, int], str]
    packets: int
    bad: int


FRAMINGS: list[Framing] = []


def _framing(packets: int = 20, bad: int = 0) -> Callable[[Callable[[Random, int], str]], None]:
    return lambda line: FRAMINGS.append(Framing(line.__name__.lstrip("_"), line, packets, bad))


def _bits(data: bytes) -> str:
    return "".join(f"{byte:08b}" for byte in data)


def _crc(bits: str, width: int, polynomial: int, register: int = 0) -> int:
    for bit in bits:
        register = (register << 1) % 2**width ^ (polynomial if register >> width - 1 != int(bit) else 0)
    return register


def _reflected_crc(data: bytes, polynomial: int, register: int) -> int:
    for byte in data:
        register ^= byte
        for _ in range(8):
            register = register >> 1 ^ (polynomial if register & 1 else 0)
    return register


def _xor(items: Iterable[int]) -> int:
    return reduce(operator.xor, items, 0)


def _internet_checksum(data: bytes) -> int:
    total = sum(word for (word,) in struct.iter_unpack(">H", data + bytes(len(data) % 2)))
    while total >> 16:
        total = (total & 0xFFFF) + (total >> 16)
    return total ^ 0xFFFF


def _payload(random: Random, shortest: int, longest: int) -> bytes:
    return random.randbytes(random.randint(shortest, longest))


def _modbus_message(random: Random) -> bytes:
    unit, values = random.choice([1, 2, 17]), random.randbytes(2 * random.randint(1, 4))
    if random.random() < 0.5:
        return bytes([unit, 3, len(values)]) + values
    return struct.pack(">BBHH", unit, random.choice([3, 4, 6]), random.randrange(1000), random.randrange(1, 60))


@_framing()
def _modbus_rtu(random: Random, error: int) -> str:
    data = _modbus_message(random)
    return (data + struct.pack("<H", _reflected_crc(data, 0xA001, 0xFFFF) ^ error)).hex(" ").upper()


@_framing()
def _hdlc(random: Random, error: int) -> str:
    data = bytes([0xFF, 0x03, 0xC0, 0x21]) + _payload(random, 4, 12)
    check = struct.pack("<H", _reflected_crc(data, 0x8408, 0xFFFF) ^ 0xFFFF ^ error)
    return (b"\x7e" + data + check + b"\x7e").hex(" ")


@_framing()
def _png_chunk(random: Random, error: int) -> str:
    data = random.choice([b"IDAT", b"tEXt", b"pHYs"]) + _payload(random, 1, 20)
    return (struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data) ^ error)).hex()


@_framing()
def _kafka_message(random: Random, error: int) -> str:
    value = _payload(random, 1, 12)
    data = struct.pack(">BBii", 0, 0, -1, len(value)) + value
    return ", ".join(f"0x{byte:02x}" for byte in struct.pack(">I", zlib.crc32(data) ^ error) + data)


@_framing()
def _one_wire_rom(random: Random, error: int) -> str:
    data = b"\x28" + random.randbytes(4) + bytes(2)
    return (data + bytes([_reflected_crc(data, 0x8C, 0) ^ error])).hex("-").upper()


@_framing()
def _sd_command(random: Random, error: int) -> str:
    data = bytes([0x40 | random.choice([16, 17, 18, 24, 25])]) + struct.pack(">I", random.randrange(1 << 24))
    return (data + bytes([(_crc(_bits(data), 7, 0x09) ^ error) << 1 | 1])).hex(" ")


@_framing(packets=30, bad=2)
def _mode_s(random: Random, error: int) -> str:
    data = b"\x8d" + random.choice([b"\x48\x40\xd6", b"\x3c\x66\x51", b"\xa0\x5f\x21"]) + random.randbytes(7)
    return f"*{data.hex().upper()}{_crc(_bits(data), 24, 0xFFF409) ^ error:06X};"


@_framing()
def _can_frame(random: Random, error: int) -> str:
    data = _payload(random, 1, 8)
    bits = f"0{random.randrange(2048):011b}000{len(data):04b}{_bits(data)}"
    return f"{bits}{_crc(bits, 15, 0x4599) ^ error:015b}"


@_framing(packets=30)
def _usb_token(random: Random, error: int) -> str:
    bits = f"{random.randrange(128):07b}"[::-1] + f"{random.randrange(16):04b}"[::-1]
    return f"{random.choice(['10010110', '10000111'])} {bits} {_crc(bits, 5, 0x05, 0x1F) ^ 0x1F ^ error:05b}"


@_framing(packets=30, bad=2)
def _radio_with_preamble(random: Random, error: int) -> str:
    data = _payload(random, 4, 9)
    data = bytes([len(data)]) + data
    packet = b"\xaa\xaa\x2d\xd4" + data + struct.pack(">H", binascii.crc_hqx(data, 0x1D0F) ^ 0xFFFF ^ error)
    return f"{{{8 * len(packet)}}}{packet.hex()}"


@_framing(packets=40, bad=2)
def _ambient_weather(random: Random, error: int) -> str:
    reading = random.randrange(8) << 12 | random.randrange(400, 1400)
    data, key, digest = struct.pack(">BBHB", 0x45, random.randrange(256), reading, random.randrange(100)), 0x3E, 0x64
    for bit in _bits(data):
        digest ^= key * int(bit)
        key = key >> 1 ^ (0x98 if key & 1 else 0)
    return f"{{48}}{data.hex()}{digest ^ error:02x}"


@_framing(packets=40)
def _lacrosse_tx141(random: Random, error: int) -> str:
    reading = random.randrange(4) << 12 | random.randrange(300, 900)
    data, key, digest = struct.pack(">BHB", random.randrange(256), reading, random.randrange(100)), 0xF4, 0
    for bit in _bits(data)[::-1]:
        digest ^= key * int(bit)
        key = key << 1 & 0xFF ^ (0x31 if key & 0x80 else 0)
    return f"{{41}}{data.hex()}{digest ^ error:02x}0"


@_framing()
def _modbus_ascii(random: Random, error: int) -> str:
    data = _modbus_message(random)
    return f":{data.hex().upper()}{-sum(data) % 256 ^ error:02X}"


@_framing()
def _xbee(random: Random, error: int) -> str:
    data = bytes([random.choice([0x08, 0x10, 0x90])]) + _payload(random, 3, 14)
    return (struct.pack(">BH", 0x7E, len(data)) + data + bytes([0xFF - sum(data) % 256 ^ error])).hex(" ").upper()


@_framing()
def _dfplayer(random: Random, error: int) -> str:
    data = struct.pack(">BBBBH", 0xFF, 6, random.randrange(1, 26), random.randrange(2), random.randrange(3000))
    return " ".join(f"0x{byte:02X}" for byte in b"\x7e" + data + struct.pack(">HB", -sum(data) % 65536 ^ error, 0xEF))


@_framing(packets=30, bad=1)
def _lin_frame(random: Random, error: int) -> str:
    data, total = bytes([random.choice([0x50, 0x61, 0xE2, 0xA3])]) + random.randbytes(random.choice([2, 4, 8])), 0
    for byte in data:
        total += byte - (255 if total + byte > 255 else 0)
    return (b"\x55" + data + bytes([total ^ 0xFF ^ error])).hex(" ")


@_framing()
def _ipv4_header(random: Random, error: int) -> str:
    fields = (0x4500, random.randrange(40, 1500), random.randrange(65536), 0x4000, random.choice([0x4006, 0x8011]))
    before, after = struct.pack(">5H", *fields), b"\xc0\xa8\x00" + random.randbytes(5)
    return (before + struct.pack(">H", _internet_checksum(before + after) ^ error) + after).hex(" ", 2)


@_framing()
def _icmp_echo(random: Random, error: int) -> str:
    before, after = bytes([random.choice([0, 8]), 0]), _payload(random, 6, 20)
    return (before + struct.pack(">H", _internet_checksum(before + after) ^ error) + after).hex(":")


@_framing()
def _infrared_remote(random: Random, error: int) -> str:
    data = bytes([0x11, 0xDA, 0x27, 0, random.randrange(128), 2 * random.randrange(16, 31), random.randrange(256)])
    return " ".join(f"{byte:08b}"[::-1] for byte in data + bytes([sum(data) % 256 ^ error]))


@_framing(packets=30, bad=1)
def _oregon_scientific(random: Random, error: int) -> str:
    sensor = f"1d20{random.choice('124')}{random.randrange(256):02x}0"
    nibbles = f"{sensor}{random.randrange(400):03}0{random.randrange(99):02}4"
    return nibbles + f"{sum(int(each, 16) for each in nibbles) ^ error:02x}"[::-1]


@_framing(packets=30)
def _lacrosse_tx3(random: Random, error: int) -> str:
    reading = f"{random.randrange(300, 900)}"
    nibbles = f"0a{random.choice('0e')}{random.randrange(256):02x}{reading}{reading[:2]}"
    return f"{{44}}{nibbles}{sum(int(each, 16) for each in nibbles) % 16 ^ error:x}"


@_framing()
def _nmea(random: Random, error: int) -> str:
    text = random.choice([
        f"GPHDT,{random.uniform(0, 360):.1f},T",
        f"IIMWV,{random.uniform(0, 360):.1f},R,{random.uniform(0, 40):.2f},N,A",
        f"GPZDA,{random.randrange(240000):06},{random.randint(1, 28):02},{random.randint(1, 12):02},2024,00,00",
    ])  # fmt: skip
    return f"${text}*{_xor(text.encode()) ^ error:02X}"


@_framing()
def _fix_message(random: Random, error: int) -> str:
    body = f"35=D|34={random.randrange(5000)}|55={random.choice(['IBM', 'MSFT', 'F'])}|38={random.randrange(900)}|"
    text = f"8=FIX.4.2|9={len(body)}|{body}"
    return f"{text}10={sum(text.encode()) % 256 ^ error:03}|"


@_framing(packets=30, bad=2)
def _block_check(random: Random, error: int) -> str:
    data = f"{random.choice('RW')}{random.randrange(10 ** random.randint(2, 7))}\x03".encode()
    return (b"\x02" + data + bytes([_xor(data) ^ error])).hex(" ") + "  # from the meter"


@_framing()
def _xor_of_words(random: Random, error: int) -> str:
    data = random.randbytes(2 * random.randint(2, 8))
    check = _xor(word for (word,) in struct.iter_unpack("<H", data)) ^ error
    return (b"\xa5\x5a" + data + struct.pack("<H", check)).hex()


@_framing()
def _ubx(random: Random, error: int) -> str:
    payload, low, high = _payload(random, 2, 16), 0, 0
    data = struct.pack("<BBH", random.choice([1, 5, 6]), random.randrange(64), len(payload)) + payload
    for byte in data:
        low = (low + byte) % 256
        high = (high + low) % 256
    return (b"\xb5\x62" + data + bytes([low, high ^ error])).hex(" ").upper()


@_framing()
def _zlib_stream(random: Random, error: int) -> str:
    stream = zlib.compress(_payload(random, 4, 40), level=0)
    return (stream[:-1] + bytes([stream[-1] ^ error])).hex()


@_framing(packets=30)
def _card_number(random: Random, error: int) -> str:
    digits = [random.choice([4, 5]), *random.choices(range(10), k=14)]
    total = sum(sum(divmod(digit * (2 - place % 2), 10)) for place, digit in enumerate(reversed(digits)))
    text = "".join(map(str, [*digits, (error - total) % 10]))
    return " ".join(text[at : at + 4] for at in range(0, 16, 4))


@_framing(packets=30)
def _ean_13(random: Random, error: int) -> str:
    digits = [4, 0, *random.choices(range(10), k=10)]
    return "".join(map(str, [*digits, (error - sum(digits[::2]) - 3 * sum(digits[1::2])) % 10]))


@_framing(packets=30)
def _isbn_10(random: Random, error: int) -> str:
    digits = [random.choice([0, 1, 3]), *random.choices(range(10), k=8)]
    text = "".join(map(str, digits))
    check = (error + sum(place * digit for place, digit in enumerate(digits, 1))) % 11
    return f"{text[0]}-{text[1:4]}-{text[4:]}-{'0123456789X'[check]}"
