"""The whole of `python train.py +experiment=bubble_sort`, for seeds 0 to 9: `python -m benchmarks.main_job`."""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.timing import print_table

SEEDS = range(10)


def measure(seed: int) -> tuple[int, str, str, int, float, float]:
    """One run, in a process of its own."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "train.py", "+experiment=bubble_sort", f"seed={seed}", f"hydra.run.dir={folder}"]
        started = time.perf_counter()
        subprocess.run([*command, *sys.argv[1:]], capture_output=True, check=False, cwd=Path(__file__).parents[1])
        seconds, result = time.perf_counter() - started, json.loads(Path(folder, "result.json").read_text())
    held_out = "{passed:,} of {cases:,}".format(**result["held_out"])
    return seed, held_out, result["found_by"], result["instructions"], result["compile_seconds"], seconds


def main() -> None:
    """Any arguments are passed on as settings."""
    rows = [measure(seed) for seed in SEEDS]
    print_table("The main job", ("Seed", "Held out", "Found by", "Instructions", "Compiling, s", "Wall time, s"), rows)
    times, peak = [row[-1] for row in rows], resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    print(f"\nMedian {median(times):.1f} s, longest {max(times):.1f} s, peak memory {peak:,.0f} MB.")


if __name__ == "__main__":
    main()
