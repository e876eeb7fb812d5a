"""MNIST over several seeds: hybrids beside plain CNNs, or orchestration of four networks.

python -m benchmarks.mnist_runs hybrid [--data FOLDER] [--device cuda --jobs 15]
python -m benchmarks.mnist_runs orchestrate [--data FOLDER]

Each run is `train.py` in a folder of its own, so a study goes on where it stopped.
"""

import argparse
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.timing import print_table

TRAIN = Path(__file__).resolve().parents[1] / "train.py"
SIZED = ("mnist_hybrid", "mnist_cnn", "mnist_hybrid_small", "mnist_cnn_small", "mnist_cnn_paper")
STUDIES = {
    "hybrid": {name: [f"+experiment={name}"] for name in SIZED},
    "orchestrate": {
        name: ["+experiment=mnist_orchestrate", f"job.use=[{name}]"] for name in ("mlp", "cnn", "deep_mlp", "deep_cnn")
    },
}
SEEDS = {"hybrid": 3, "orchestrate": 5}


def result_of(folder: Path, overrides: list[str]) -> dict[str, Any]:
    """The result of a run, which is made or finished now if need be."""
    path = folder / "result.json"

    def finished() -> bool:
        return path.exists() and bool(json.loads(path.read_bytes())["finished"])

    if not finished():
        settings = (
            [f"resume={folder}"] if (folder / "checkpoint.pt").exists() else [*overrides, f"hydra.run.dir={folder}"]
        )
        done = subprocess.run([sys.executable, TRAIN, *settings], capture_output=True, text=True, check=False)
        if not finished():
            raise SystemExit(f"{folder.name} did not finish.\n{done.stderr}")
        print(f"{folder.name} has ended.\n", end="", flush=True)
    return dict(json.loads(path.read_bytes()))


def columns(study: str, runs: list[dict[str, Any]]) -> dict[str, object]:
    """A row of the study's table. Single figures are medians."""

    def middle(key: str, part: str = "") -> Any:
        return median(run[key][part] if part else run[key] for run in runs) if key in runs[0] else ""

    def each(key: str) -> str:
        return ", ".join(f"{100 * run[key]:.2f}" for run in runs)

    row: dict[str, object] = {"Accuracy, %": each("accuracy"), "Median": f"{100 * middle('accuracy'):.2f}"}
    if study == "orchestrate":
        row |= {"Agreement, %": each("agreement"), "Search, CPU s": middle("search_cpu_seconds")}
    else:
        once = middle("one_glance", "accuracy")
        row |= {"One glance": once and f"{100 * once:.2f}", "Parameters": middle("parameters")}
        row |= {"Program bytes": middle("bytes", "program"), "Multiply-adds": middle("multiply_adds")}
    return row | {"Longest run, CPU s": max(run["cpu_seconds"] for run in runs)}


def main() -> None:
    """Run what is missing of a study, and print its table."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("study", choices=STUDIES)
    parser.add_argument("--data", default="null", help="MNIST's folder (default: download it)")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--only", nargs="+", metavar="ROW", help="a subset of the table's rows")
    parser.add_argument("--seeds", type=int, help="how many (default: 3 for hybrid, 5 for orchestrate)")
    parser.add_argument("--jobs", type=int, default=1, help="runs at a time")
    parser.add_argument("--folder", type=Path, default=Path("outputs/mnist"))
    options = parser.parse_args()
    rows = {name: row for name, row in STUDIES[options.study].items() if name in (options.only or [name])}
    seeds = range(options.seeds or SEEDS[options.study])
    with ThreadPoolExecutor(options.jobs) as pool:
        runs = {
            (name, seed): pool.submit(
                result_of,
                options.folder / f"{name}-{options.device}-{seed}",
                [*rows[name], f"seed={seed}", f"device={options.device}", f"data.path={options.data}"],
            )
            for seed, name in product(seeds, rows)
        }
    table = {name: columns(options.study, [runs[name, seed].result() for seed in seeds]) for name in rows}
    header = ["", *next(iter(table.values()), ())]
    print_table(
        f"MNIST's test images, device={options.device}", header, ([name, *row.values()] for name, row in table.items())
    )


if __name__ == "__main__":
    main()
