"""Rows from enumeration are run on the exact machine, on fresh cases, against plain Python."""

from random import Random
from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks import checksums
from tensor_computer.isa.calling import Argument, Signature
from tensor_computer.isa.opcodes import Op
from tensor_computer.isa.semantics import INT_MAX, INT_MIN, wrap
from tensor_computer.learn.enumeration import Enumeration, Target
from tensor_computer.learn.suite import Suite
from tensor_computer.statements.forms import Family
from tensor_computer.statements.routine import Routine
from tensor_computer.statements.vocabulary import ALL_OPERATIONS, Vocabulary
from tensor_computer.tasks.task import Case

SLICE = 5_000_000


def word(low=-1000, high=1000):
    return lambda random: random.randint(low, high)


def array(low, high, shortest=0, longest=9):
    return lambda random: [random.randint(low, high) for _ in range(random.randint(shortest, longest))]


def year(random):
    return random.randint(1600, 2400) if random.random() < 0.7 else 100 * random.randint(10, 40)


def cases_of(function, domains, count, seed=0):
    random = Random(seed)
    drawn = [tuple(domain(random) for domain in domains) for _ in range(count)]
    return [Case(each, wrap(int(function(*each))), tuple(a for a in each if isinstance(a, list))) for each in drawn]


def vocabulary_for(cases, operations=ALL_OPERATIONS, **options):
    arguments = (Argument(f"a{at}", isinstance(value, list)) for at, value in enumerate(cases[0].arguments))
    return Vocabulary(Signature(tuple(arguments)), operations, **options)


def enumeration_of(vocabulary, cases):
    problem = SimpleNamespace(vocabulary=vocabulary, training=cases, counterexamples=[], refutations=[])
    return Enumeration(problem, Target(vocabulary), 0, lambda: False)


def first_row(enumeration, slices=60, mask=None):
    """The first that passes the cases."""
    problem = enumeration.problem
    for _ in range(slices):
        enumeration.advance(SLICE)
        for row in enumeration.candidates():
            if not failures(problem.vocabulary, row, problem.training + problem.counterexamples, mask):
                return row
    return None


def failures(vocabulary, row, cases, mask=None):
    return list(Suite(cases, lambda _: 100_000).failures(Routine("f", vocabulary, row, mask).program))


def stirred(packet):
    state = 0
    for byte in packet:
        state = state * 33 ^ byte
    return state


def fibonacci(n):
    a, b = 0, 1
    for _ in range(n):
        a, b = b, a + b
    return a


FORMULAS = {
    "affine": (lambda x, y: 3 * x + 7 * y - 12, word(), word()),
    "python_remainder": (lambda x: x % 5, word()),
    "rounded_down": (lambda c: c * 9 // 5 + 32, word()),
    "rounded_up": (lambda grams: 5 + 2 * -(-grams // 500), word(1, 20_000)),
    "unknown_modulus": (lambda x, y: (31 * x + 7 * y + 4) % 10_007, word(0), word(0)),
    "wrapping": (lambda x: (x * 1103515245 + 12345) & INT_MAX, word(INT_MIN, INT_MAX)),
    "xor": (lambda x, y: (x + y) ^ 0x5A5A, word(0), word(0)),
    "quadratic": (lambda x: 2 * x * x - 3 * x + 17, word()),
    "constant": (lambda x: 77_777, word()),
    "clamp": (lambda x: max(-137, min(x, 412)), word()),
    "median": (lambda a, b, c: sorted((a, b, c))[1], word(), word(), word()),
    "leap_year": (lambda y: y % 4 == 0 and (y % 100 != 0 or y % 400 == 0), year),
    "fee": (lambda x: 5 if x < 20 else 3 * x - 7 if x < 40 else x + 700, word(0, 60)),
    "guarded_division": (lambda a, b: a // b if b else -1, word(0), word(0, 6)),
    "digit_sum": (lambda n: sum(map(int, str(n))), word(0, 10**6)),
    "count_above": (lambda values, k: sum(v > k for v in values), array(-50, 50), word(-50, 50)),
    "spread": (lambda values: max(values) - min(values), array(-50, 50, 1)),
    "rises": (lambda values: np.sum(np.diff(values) > 0), array(-50, 50)),
    "fibonacci": (fibonacci, word(0, 30)),
    "hash": (stirred, array(0, 255)),
}


@pytest.mark.parametrize("name", FORMULAS)
def test_a_formula_is_found_and_holds_on_fresh_cases(name):
    function, *domains = FORMULAS[name]
    cases = cases_of(function, domains, 200)
    vocabulary = vocabulary_for(cases)
    row = first_row(enumeration_of(vocabulary, cases))
    assert not failures(vocabulary, row, cases_of(function, domains, 300, seed=1))


@pytest.mark.parametrize(
    ("checksum", "element", "mask"),
    [
        (checksums.sum_8, 255, 0xFF),
        (checksums.sum_16, 255, 0xFFFF),
        (checksums.fletcher_16, 255, 0xFFFF),
        (checksums.luhn, 9, None),
        pytest.param(checksums.crc_8, 255, 0xFF, marks=pytest.mark.slow),
    ],
)
def test_a_checksum_is_recovered_from_forty_packets(checksum, element, mask):
    def packets(count, longest, seed):
        return cases_of(lambda packet: checksum(packet, 0x2F), [array(0, element, 2, longest)], count, seed)

    vocabulary = vocabulary_for(cases := packets(40, 12, 0))
    row = first_row(enumeration_of(vocabulary, cases), mask=mask)
    assert not failures(vocabulary, row, packets(100, 60, 1), mask)


def test_only_the_allowed_operations_are_used():
    cases = cases_of(lambda x, y: x ^ y, [word(), word()], 100)
    vocabulary = vocabulary_for(cases, (Op.AND, Op.OR, Op.NOT), families=(Family.COMPUTE,), registers=3)
    row = first_row(enumeration_of(vocabulary, cases))
    assert not failures(vocabulary, row, cases)
    assert {line.op for line in Routine("f", vocabulary, row).program.code} <= {Op.AND, Op.OR, Op.NOT, Op.MOV, Op.HALT}


def test_a_tree_does_without_branches_where_they_are_not_allowed():
    cases = cases_of(lambda x: 2000 if x < 300 else x, [word()], 200)
    vocabulary = vocabulary_for(cases, families=(Family.COMPUTE,))
    assert not failures(vocabulary, first_row(enumeration_of(vocabulary, cases)), cases)


def test_the_arguments_registers_are_enough_for_a_chain():
    cases = cases_of(lambda x, y: 3 * x + 7 * y - 12, [word(), word()], 100)
    vocabulary = vocabulary_for(cases, registers=2)
    assert not failures(vocabulary, first_row(enumeration_of(vocabulary, cases)), cases)


def test_a_counterexample_replaces_the_answer():
    cases = cases_of(abs, [word(0)], 50)
    enumeration = enumeration_of(vocabulary := vocabulary_for(cases), cases)
    negative = cases_of(abs, [word(-1000, -1)], 50)
    assert failures(vocabulary, first_row(enumeration), negative)
    enumeration.problem.counterexamples += negative[:4]
    enumeration.catch_up()
    assert not failures(vocabulary, first_row(enumeration), cases + negative)


def test_the_same_calls_give_the_same_rows_and_work():
    function, *domains = FORMULAS["fee"]
    cases = cases_of(function, domains, 200)
    runs = [enumeration_of(vocabulary_for(cases), cases) for _ in range(2)]
    assert np.array_equal(*map(first_row, runs))
    assert runs[0].tried == runs[1].tried > 0


def test_noise_is_not_memorised():
    noise = Random(0)
    cases = cases_of(lambda x: noise.getrandbits(1), [word(0, 10**6)], 100)
    assert first_row(enumeration_of(vocabulary_for(cases), cases), slices=6) is None


@pytest.mark.parametrize(
    "arguments",
    [
        [(0,)],
        [(INT_MIN, INT_MAX), (INT_MAX, -1), (0, 0)],
        [([],)],
        [([], 3), ([5], INT_MIN)],
    ],
)
def test_few_and_extreme_cases_are_fitted(arguments):
    results = (INT_MIN, INT_MAX, 0)
    cases = [Case(a, r, tuple(v for v in a if isinstance(v, list))) for a, r in zip(arguments, results, strict=False)]
    assert first_row(enumeration_of(vocabulary_for(cases), cases), slices=6) is not None
