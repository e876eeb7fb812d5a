"""How long proofs take."""

import time
from collections.abc import Iterator
from typing import Any

from benchmarks.native_code import PROGRAMS
from benchmarks.timing import print_table
from cc.api import compile_function
from tensor_computer.isa.files import load_program
from tensor_computer.verify.equivalence import verify

QUICK = True
TITLE = "Proofs"
INSERTION_SORT = """
void sort(int *values, int n) {
    for (int i = 1; i < n; i++) {
        int moved = values[i], j = i;
        for (; j > 0 && values[j - 1] > moved; j--) values[j] = values[j - 1];
        values[j] = moved;
    }
}
"""
REFERENCES = [  # a learned program, a C function to compare it with, and the longest arrays
    ("remainder", "int f(int x) { return x % 5 < 0 ? x % 5 + 5 : x % 5; }", [0]),
    ("remainder", "int f(int x) { return x % 5; }", [0]),
    ("sum_array", "int f(int *v, int n) { int sum = 0; while (n--) sum += v[n]; return sum; }", [5, 32]),
    ("largest", "int f(int *v, int n) { int m = 1 << 31; while (n--) if (v[n] > m) m = v[n]; return m; }", [5]),
    ("bubble_sort", INSERTION_SORT, [5, 6, 7]),
]


def rows() -> Iterator[list[Any]]:
    """A verdict and a time for each pair."""
    for name, source, bounds in REFERENCES:
        programs = load_program(PROGRAMS / f"{name}.asm"), compile_function(source)
        for bound in bounds:
            start = time.perf_counter()
            proof = verify(*programs, array_bound=bound)
            yield [name, bound or "", proof.verdict.value, time.perf_counter() - start]


if __name__ == "__main__":
    print_table("Learned programs against compiled C", ["program", "elements", "verdict", "seconds"], rows())
