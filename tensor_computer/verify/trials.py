"""Seeded inputs to run two programs on. Most wrong programs fail on one, with no need for the solver."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from random import Random

from tensor_computer.isa.calling import Signature, Value
from tensor_computer.isa.disassembler import TAKES_TARGET
from tensor_computer.isa.program import Program
from tensor_computer.isa.semantics import INT_MAX, INT_MIN, WORD_BYTES

SHORT_TRIALS = 48
EDGES = (0, 1, -1, 2, INT_MAX, INT_MIN)
SIZES = (*range(1, 13), 16, 17, 32, 33, 50, 64, 65, 100, 128, 129, 256, 257, 1000, 1025)  # lengths, and loops' counts
LARGE_WORDS = (4097, 10_001, 32_769, 65_537, 100_001)
LONGEST_ARRAY = 5000
MOST_CONSTANTS = 16


def short_trials(signature: Signature, longest_array: int) -> Iterator[list[Value]]:
    """Inputs within the bounds of a proof, the simplest first."""
    random = Random(0)

    def word(bits: int) -> int:
        return random.choice(EDGES) if random.random() < 0.2 else random.getrandbits(bits) - 2 ** (bits - 1)

    for trial in range(SHORT_TRIALS):
        bits, longest = min(32, 3 + trial), min(longest_array, 1 + trial // 4)
        yield [
            [word(bits) for _ in range(random.randint(0, longest))] if is_array else word(bits)
            for _, is_array in signature.arguments
        ]


def long_trials(
    signature: Signature, programs: Sequence[Program], preconditions: Sequence[str]
) -> Iterator[list[Value]]:
    """Inputs of growing size. A constant may be a limit on a length or a loop, so the sizes just past it are tried."""
    random = Random(0)
    named = sorted({min(int(digits), INT_MAX) for digits in re.findall(r"\b\d{1,10}\b", " ".join(preconditions))})
    coded = {abs(line.imm) for program in programs for line in program.code if line.op not in TAKES_TARGET}
    limits = [*named, *sorted(each for each in coded if each > 1)[:MOST_CONSTANTS]]
    sizes = {*SIZES, *LARGE_WORDS, *(size for c in limits for size in (c, c + 1, c // WORD_BYTES + 1))}
    ranges = [(1, 9), (-1000, 1000), (INT_MIN, INT_MAX), *pairwise(named)]
    for size in sorted(size for size in sizes if size <= (LONGEST_ARRAY if signature.arrays else INT_MAX)):
        for low, high in ranges:
            for descending in (None, False, True):
                values = [random.randrange(low, high) for _ in range(size if signature.arrays else 1)]
                if descending is not None:
                    values.sort(reverse=descending)
                yield _arguments(signature, values, size, random)


def _arguments(signature: Signature, values: list[int], size: int, random: Random) -> list[Value]:
    """An array is `values`, and a second nearly so. A word is near the size, or the last value, as a key may be."""
    arguments: list[Value] = []
    large = random.randrange(len(signature.arguments)) if signature.arguments else None
    for number, (_, is_array) in enumerate(signature.arguments):
        if is_array and any(isinstance(earlier, list) for earlier in arguments):
            arguments.append([*values[:-1], random.choice(values)] if values else [])
        elif is_array:
            arguments.append(values)
        elif signature.arrays:
            arguments.append(random.choice([*values[-1:], size, size - 1, size // 2]))
        else:
            arguments.append(size if number == large else random.choice([*values, size, 1]))
    return arguments
