"""Counting enwik9's patterns beside NumPy's `unique` and Python's `Counter`; coding; and the high-precision product.
The peers count 3 of the 1,286 sets of offsets, and their time is scaled to all.

python -m benchmarks.protocol_b [FILE]
"""

import resource
import sys
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import gmpy2
import numpy as np
from numpy.typing import NDArray

from benchmarks.timing import best_seconds, print_table
from umrnn.model import SatRNN
from umrnn.prior import coding
from umrnn.prior.codebooks import Codebook, CountingCodebook, RecurrentCodebook
from umrnn.prior.superset import Cut, Offsets, Superset
from umrnn.prior.wide import WideMatrix, widened
from umrnn.um import UniversalModel

TITLE = "Protocol B"
TEXT = Path(__file__).resolve().parents[2] / "shared" / "data" / "enwik_head.bin"
LENGTHS = (1024, 250_000, 500_000, 1_000_000)
SAMPLED = ((0, 1), (3, 20), (10, 49))  # the peers count these families, and their time is scaled to all
CODED, BITS = 20_000, 256


def with_numpy(text: NDArray[np.uint8], offsets: Offsets, support: int) -> int:
    """How many patterns one family has, by sorting packed keys. It leaves out their contexts' counts."""
    far, keys = max(offsets), text[max(offsets) + 1 :].astype(np.uint32)
    for d in offsets:
        keys <<= 8
        keys |= text[far - d : -1 - d]
    return int((np.unique(keys, return_counts=True)[1] >= support).sum())


def with_counter(text: NDArray[np.uint8], offsets: Offsets, support: int) -> int:
    """The same, by hashing tuples."""
    columns = (text[max(offsets) - d : len(text) - 1 - d].tobytes() for d in (*offsets, -1))
    return sum(count >= support for count in Counter(zip(*columns, strict=True)).values())


def counting(text: NDArray[np.uint8]) -> list[Any]:
    """A row of the table: the text's length, its patterns, and each method's seconds."""
    start, superset = time.process_time(), Superset(text)
    seconds = [time.process_time() - start]
    peer: Callable[..., int]
    for peer in (with_numpy, with_counter):
        start, found = time.process_time(), [peer(text, offsets, superset.support) for offsets in SAMPLED]
        seconds.append((time.process_time() - start) / len(SAMPLED) * sum(Cut().families()))
        if found != [len(superset.families[offsets].counts) for offsets in SAMPLED]:
            raise RuntimeError(f"{peer.__name__} finds other patterns")
    return [f"{len(text):,}", len(superset), *seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024]


def main(path: Path = TEXT) -> None:
    """Print the three tables."""
    if not path.is_file():
        print(f"Skipped: {path} is missing. Name a text of a megabyte or more.")
        return
    text, model, seconds = (
        np.fromfile(path, np.uint8, LENGTHS[-1]),
        SatRNN(),
        partial(best_seconds, clock=time.process_time),
    )
    Superset(text[:100])
    header = ["bytes", "patterns", "Superset", "np.unique", "Counter", "peak MB"]
    print_table("CPU seconds to count, at the default cut", header, [counting(text[:n]) for n in LENGTHS])

    books: dict[str, Codebook] = {
        "counting": CountingCodebook(),
        "RNN": RecurrentCodebook(UniversalModel.from_rnn(model)),
    }
    rows = [[name, CODED / seconds(partial(coding.compress, book, text[:CODED]), 2)] for name, book in books.items()]
    print_table("Compression", ["UM", "bytes a second"], rows)

    with gmpy2.context(precision=BITS):
        weights = model.wh.numpy(force=True)
        vector, plain = widened(weights[0]) / 3, np.array([widened(row) for row in weights])
        products: dict[str, Any] = {"WideMatrix": WideMatrix(weights, BITS), "an array of gmpy2.mpfr": plain}
        rows = [[name, 1e6 * seconds(partial(matrix.__matmul__, vector))] for name, matrix in products.items()]
    print_table(f"A 128 x 128 product in {BITS} bits", ["", "microseconds"], rows)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:2]))
