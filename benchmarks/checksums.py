"""Recover checksums from 50 packets, with default settings: `python -m benchmarks.checksums [--seeds 3]`.

Each seed draws new packets, and a new polynomial for the CRC. The learner sees only a file of examples.
"""

import argparse
import json
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from random import Random
from statistics import median
from typing import Any

from benchmarks.learning_runs import Results, learn_within
from benchmarks.timing import print_table

PACKETS, FRESH_PACKETS = 50, 1000


def sum_8(packet: list[int], _: int) -> int:
    """The sum of the bytes."""
    return sum(packet) % 256


def sum_16(packet: list[int], _: int) -> int:
    """The 16-bit sum, stored low byte first and read as the two bytes stand."""
    return int.from_bytes(sum(packet).to_bytes(2, "little"), "big")


def luhn(digits: list[int], _: int) -> int:
    """The check digit."""
    return -sum(sum(divmod(digit * (2 - place % 2), 10)) for place, digit in enumerate(reversed(digits))) % 10


def fletcher_16(packet: list[int], _: int) -> int:
    """The sum, and the sum of the running sums, modulo 255."""
    low = high = 0
    for byte in packet:
        low = (low + byte) % 255
        high = (high + low) % 255
    return high << 8 | low


def crc_8(packet: list[int], polynomial: int) -> int:
    """The remainder of the packet times x^8, in long division by x^8 + polynomial."""
    rest = int.from_bytes(bytes(packet), "big") << 8
    while rest >= 256:
        rest ^= (256 | polynomial) << rest.bit_length() - 9
    return rest


Checksum = Callable[[list[int], int], int]
CHECKSUMS: tuple[Checksum, ...] = (sum_8, sum_16, luhn, fletcher_16, crc_8)


def examples(checksum: Checksum, random: Random, polynomial: int, count: int) -> list[tuple[list[int], int]]:
    """Packets of 8 to 24 bytes, or digits, with their checksums."""
    packets = [random.choices(range(10 if checksum is luhn else 256), k=random.randint(8, 24)) for _ in range(count)]
    return [(packet, checksum(packet, polynomial)) for packet in packets]


def measure(checksum: Checksum, seed: int, limit: float) -> dict[str, Any]:
    """One run. It counts as recovered only if it is also right on fresh packets."""
    random = Random(seed)
    polynomial = random.randrange(1, 256, 2)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "packets.jsonl")
        shown = examples(checksum, random, polynomial, PACKETS)
        path.write_text("".join(json.dumps({"args": [packet], "result": value}) + "\n" for packet, value in shown))
        learned, seconds = learn_within(["task=examples", f"task.path={path}", f"seed={seed}"], limit)
    fresh = examples(checksum, random, polynomial, FRESH_PACKETS)
    recovered = learned.solved and all(learned(packet) == value for packet, value in fresh)
    sizes = {"instructions": len(learned.program.code), "program": learned.routine.pseudocode}
    return {"recovered": recovered, "seconds": seconds, **sizes}


def main() -> None:
    """Run what is not yet stored, and print the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--limit", type=float, default=300, help="CPU seconds for each run")
    parser.add_argument("--results", type=Path, default=Path("outputs/benchmarks/checksums.json"))
    options = parser.parse_args()
    results, rows = Results(options.results), []
    measure(sum_8, options.seeds, options.limit)  # loads the kernels
    for checksum in CHECKSUMS:
        name = checksum.__name__
        runs = [
            results.get(f"{name}, seed {seed}, {options.limit:g} s", partial(measure, checksum, seed, options.limit))
            for seed in range(options.seeds)
        ]
        recovered, seconds = sum(run["recovered"] for run in runs), [run["seconds"] for run in runs]
        instructions = median(run["instructions"] for run in runs)
        rows.append((name, f"{recovered} of {len(runs)}", median(seconds), max(seconds), instructions))
    header = ("Checksum", "Recovered", "Median CPU s", "Longest", "Instructions")
    print_table(f"From {PACKETS} packets", header, rows)


if __name__ == "__main__":
    main()
