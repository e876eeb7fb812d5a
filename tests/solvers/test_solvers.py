"""Each solver recovers rules of its kind that hold on fresh rows, and none finds a rule in noise."""

import binascii
import itertools
import math
import zlib
from functools import reduce
from operator import xor
from random import Random

import pytest

from tensor_computer.language.evaluation import evaluator
from tensor_computer.language.tree import Variable, constant
from tensor_computer.learn.solvers.catalogue import SOLVERS

WORD = 2**32 - 1


def first_tree(arguments, results, bits):
    variables = [Variable(f"argument{at}", constant(value).type) for at, value in enumerate(arguments[0])]
    return next((tree for solver in SOLVERS for tree in solver(variables, arguments, results, bits)), None)


def assert_learned(arguments, results, shown, bits=None):
    tree = first_tree(arguments[:shown], results[:shown], bits)
    assert tree is not None
    evaluate = evaluator(tree, bits)
    assert [evaluate({f"argument{at}": value for at, value in enumerate(row)}) for row in arguments] == results


def xorshift(x, width=32, shifts=(13, -17, 5)):
    for shift in shifts:
        x ^= x << shift & 2**width - 1 if shift > 0 else x >> -shift
    return x


def luhn(digits):
    return -sum(sum(divmod(digit * (2 - place % 2), 10)) for place, digit in enumerate(reversed(digits))) % 10


def fnv(data):
    return reduce(lambda state, byte: (state ^ byte) * 16777619 & WORD, data, 2166136261)


def packet(random):
    return [list(random.randbytes(random.randint(3, 30)))]


def text(random):
    return ["".join(random.choices("abcdefghijklmnopqrstuvwxyz,0123", k=random.randint(3, 12)))]


def words(count, width):
    return lambda random: [random.getrandbits(width) for _ in range(count)]


FUNCTIONS = {
    "crc32": (packet, lambda data: zlib.crc32(bytes(data)), None),
    "swapped crc of a slice": (
        packet,
        lambda d: int.from_bytes(binascii.crc_hqx(bytes(d[2:]), 7).to_bytes(2), "little"),
        None,
    ),
    "adler": (packet, lambda data: zlib.adler32(bytes(data)), None),
    "fnv": (packet, fnv, None),
    "xor of text": (text, lambda line: reduce(xor, line.encode()), None),
    "hash of text": (text, lambda line: reduce(lambda h, c: (31 * h + c) % (10**9 + 7), line.encode(), 0), None),
    "luhn of a list": (lambda random: [random.choices(range(10), k=random.randint(8, 16))], luhn, None),
    "luhn of a number": (words(1, 50), lambda number: luhn(list(map(int, str(number)))), None),
    "xorshift32": (words(1, 32), xorshift, None),
    "xorshift64": (words(1, 64), lambda x: xorshift(x, 64, (-12, 25, -27)), 64),
    "sigma": (words(1, 32), lambda x: (x >> 7 | x << 25 & WORD) ^ (x >> 18 | x << 14 & WORD) ^ x >> 3, 32),
    "galois": (words(1, 16), lambda x: x >> 1 ^ (0xB400 if x & 1 else 0), None),
    "fibonacci": (words(1, 16), lambda x: x >> 1 | ((x ^ x >> 2 ^ x >> 3 ^ x >> 5) & 1) << 15, None),
    "bit reversal": (words(1, 8), lambda x: int(f"{x:08b}"[::-1], 2), None),
    "quadratic modulo a prime": (words(2, 12), lambda x, y: (3 * x * y + 7 * y + 11) % 1009, None),
    "wide modulus": (words(1, 60), lambda x: (437799614237992725 * x + 3) % (2**61 - 1), None),
    "polynomial": (words(2, 8), lambda x, y: x * (x + 1) // 2 - 3 * y, None),
    "mixed": (words(3, 64), lambda x, y, z: (3 * (x ^ y | z) - (x & ~z) + 5) % 2**64, 64),
    "mixed, of four": (words(4, 32), lambda w, x, y, z: ((w & x | y) ^ z) * 7 % 2**32, 32),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_is_recovered_from_thirty_rows(name):
    (draw, function, bits), random = FUNCTIONS[name], Random(1)
    arguments = [draw(random) for _ in range(80)]
    assert_learned(arguments, [function(*row) for row in arguments], 30, bits)


def iterated(step, *start, count=40):
    terms = list(start)
    while len(terms) < count:
        terms.append(step(*terms[-len(start) :]))
    return terms


def xorshift128(x, y, z, w):
    t = x ^ x << 11 & WORD
    return w ^ w >> 19 ^ t ^ t >> 8


SEQUENCES = {
    "fibonacci": (iterated(lambda a, b: a + b, 0, 1), 12, None),
    "irregular start": ([7, *iterated(lambda a, b, c: 2 * c - a + 1, 1, 1, 4)], 20, None),
    "catalan": ([math.comb(2 * n, n) // (n + 1) for n in range(30)], 14, None),
    "derangements": ([round(math.factorial(n) / math.e) if n else 1 for n in range(17)], 13, None),
    "quarter squares": ([n * n // 4 for n in range(40)], 15, None),
    "interleaved": ([n * n if n % 2 else 3 * n + 1 for n in range(40)], 20, None),
    "glibc": (iterated(lambda x: (1103515245 * x + 12345) % 2**31, 42), 10, None),
    "minstd": (iterated(lambda x: 48271 * x % (2**31 - 1), 123456), 10, None),
    "mmix": (iterated(lambda x: (6364136223846793005 * x + 1442695040888963407) % 2**64, 1), 10, 64),
    "java": (iterated(lambda x: (25214903917 * x + 11) % 2**48, 99), 10, None),
    "second order": (iterated(lambda a, b: (271 * a + 828 * b) % 65537, 5, 9), 14, None),
    "squaring": (iterated(lambda x: x * x % (383 * 503), 20749), 12, None),
    "xorshift": (iterated(xorshift, 2463534242), 8, None),
    "xorshift128": (iterated(xorshift128, 123456789, 362436069, 521288629, 88675123), 24, 32),
    "register's bits": (
        iterated(lambda *b: b[0] ^ b[2] ^ b[3] ^ b[5], *map(int, "1000011100110101"), count=120),
        60,
        None,
    ),
}


@pytest.mark.parametrize("name", SEQUENCES)
def test_a_sequence_is_continued(name):
    terms, shown, bits = SEQUENCES[name]
    assert_learned([[n] for n in range(len(terms))], terms, shown, bits)


@pytest.mark.parametrize(("rows", "width"), [*itertools.product((6, 30), (1, 4, 16))])
def test_noise_has_no_rule(rows, width):
    random, count = Random(rows + width), itertools.count()
    for draw in (packet, words(1, 16), words(3, 4), lambda _: [next(count)]):
        assert first_tree([draw(random) for _ in range(rows)], words(rows, width)(random), None) is None
