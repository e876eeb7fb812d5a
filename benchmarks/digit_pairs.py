"""A CNN and a program from pairs of MNIST digits, over several seeds.

python -m benchmarks.digit_pairs [--data FOLDER] [--labels sum larger] [--seeds 10]

Each run is `train.py` in a folder of its own, so a study goes on where it stopped.
"""

import argparse
from pathlib import Path
from statistics import median

from benchmarks.mnist_runs import result_of
from benchmarks.timing import print_table
from tensor_computer.isa.files import load_program
from tensor_computer.isa.program import Program
from tensor_computer.soft.layer.module import ProgramLayer
from tensor_computer.verify.equivalence import verify

REFERENCES = {
    "sum": "a + b",
    "larger": "max(a, b)",
    "smaller": "min(a, b)",
    "product": "a * b",
    "difference": "abs(a - b)",
}
HEADER = ("Label", "Solved", "Proved", "Test pairs, %", "Median", "Test digits, median %", "CPU s, median")


def reference(label: str) -> Program:
    """The function that the labels were made with."""
    return ProgramLayer(f"def f(a, b):\n    return {REFERENCES[label]}", [range(10)] * 2, range(10)).extract()


def row(label: str, seeds: int, data: str, parent: Path) -> list[object]:
    """A label's figures. A program is proved if it equals the reference on all 32-bit words."""
    folders = [parent / f"{label}-{seed}" for seed in range(seeds)]
    runs = [
        result_of(folder, ["+experiment=mnist_sum", f"job.label={label}", f"seed={seed}", f"data.path={data}"])
        for seed, folder in enumerate(folders)
    ]
    proved = sum(verify(load_program(folder / "program.asm"), reference(label)).holds for folder in folders)
    pairs = [100 * run["accuracy"] for run in runs]
    return [
        label,
        f"{sum(run['solved'] for run in runs)}/{seeds}",
        f"{proved}/{seeds}",
        f"{min(pairs):.1f} to {max(pairs):.1f}",
        f"{median(pairs):.1f}",
        f"{median(100 * run['digit_accuracy'] for run in runs):.1f}",
        median(run["cpu_seconds"] for run in runs),
    ]


def main() -> None:
    """Run what is missing, and print the table."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", default="null", help="MNIST's folder (default: download it)")
    parser.add_argument("--labels", nargs="+", choices=REFERENCES, default=["sum", "larger"])
    parser.add_argument("--seeds", type=int, default=10, help="how many, from 0")
    parser.add_argument("--folder", type=Path, default=Path("outputs/digit_pairs"))
    options = parser.parse_args()
    rows = [row(label, options.seeds, options.data, options.folder) for label in options.labels]
    print_table("Pairs of MNIST's test images", HEADER, rows)


if __name__ == "__main__":
    main()
