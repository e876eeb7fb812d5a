"""Whole commands as multiples of a floor, which is importing numba, torch and hydra, and three other ratios.

    python -m benchmarks.targets [ROW...] [--again]

Each row is stored as it ends, with the floor that was measured in the same run, and is not measured again until the
source changes. Run it on an idle machine. The ratios of CPU time mean something on a busy one too.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from benchmarks.learning_commands import FLOOR, episode, table
from benchmarks.learning_runs import Results
from benchmarks.page import ROOT, hardware, source_digest
from benchmarks.processes import Cost, cost
from benchmarks.timing import print_table
from train_harness.storage import cache_folder
from train_harness.threads import cores

TITLE = "Targets"
RESULTS = ROOT / "outputs" / "targets.json"
SORT, ANALYSIS = "tc-train +experiment=bubble_sort", "tc-analyze model=sat analysis=all"
TABLE, PACKETS = "tc-train task=examples task.path=table.csv", "tc-train task=packets task.path=dump.txt"
SHORT_SECONDS = 15  # of CPU time. A shorter command is timed twice.


class Row(NamedTuple):
    """`measure` gives the cost of the work, and of what it is set against."""

    work: str
    against: str
    target: float | None
    measure: Callable[[], tuple[Cost, Cost]]


def dump() -> str:
    """Twelve packets that end in the sum of their bytes."""
    bodies = [Random(seed).randbytes(6 + seed % 3) for seed in range(12)]
    return "".join(f"{body.hex(' ')} {sum(body) % 256:02x}\n" for body in bodies)


def once(line: str, *, cold: bool = False) -> Cost:
    """A command in a new folder, with an empty cache or with the user's."""
    with tempfile.TemporaryDirectory() as name:
        Path(name, "table.csv").write_text(table(40))
        Path(name, "dump.txt").write_text(dump())
        return cost(line, 0, Path(name), None if cold else cache_folder())


@cache
def warm(line: str) -> Cost:
    """A command once its kernels are cached."""
    first = once(line)
    return min(first, once(line)) if first.compiled or first.cpu_seconds < SHORT_SECONDS else first


@contextmanager
def busy_process() -> Iterator[None]:
    """Another process keeps one core busy."""
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as process:
        try:
            yield
        finally:
            process.kill()


def on_floor(line: str, *, cold: bool = False) -> tuple[Cost, Cost]:
    """A command, and the floor."""
    return once(line, cold=True) if cold else warm(line), warm(FLOOR[1])


def crowded(line: str) -> tuple[Cost, Cost]:
    """A command beside a busy process, and alone."""
    alone = warm(line)
    with busy_process():
        return once(line), alone


def on_one_image() -> tuple[Cost, Cost]:
    """The machine and eager PyTorch, on the network where the machine does worst."""
    import torch

    from benchmarks.network_inference import NETWORKS, one_image

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    ours, theirs = max(map(one_image, NETWORKS.values()), key=lambda pair: pair[0] / pair[1])
    torch.set_num_threads(threads)
    return Cost(ours / 1e6, ours / 1e6), Cost(theirs / 1e6, theirs / 1e6)


def on_workers() -> tuple[Cost, Cost]:
    """The same rounds of search on Dask workers and on threads, for the task where the workers do worst."""
    from benchmarks.cluster import costs

    return max(costs().values(), key=lambda pair: pair[0].seconds / pair[1].seconds)


ROWS = {
    "sort_cold": Row("The sort, with an empty cache", "the floor", 6, partial(on_floor, SORT, cold=True)),
    "sort": Row("The sort, warm", "the floor", 1.6, partial(on_floor, SORT)),
    "table_cold": Row("A small table, with an empty cache", "the floor", None, partial(on_floor, TABLE, cold=True)),
    "table": Row("A small table, warm", "the floor", 0.6, partial(on_floor, TABLE)),
    "packets": Row("A dump of packets, warm", "the floor", None, partial(on_floor, PACKETS)),
    "soft": Row(
        "`SoftMachine`, 100 steps and back", "the floor", 2, partial(on_floor, episode("100", "compiled=True"))
    ),
    "analysis_busy": Row("`analysis=all` beside a busy process", "alone", 2.2, partial(crowded, ANALYSIS)),
    "sort_busy": Row("The sort beside a busy process", "alone", None, partial(crowded, SORT)),
    "table_busy": Row("A small table beside a busy process", "alone", None, partial(crowded, TABLE)),
    "image": Row("A network on the machine, one image", "PyTorch", 2, on_one_image),
    "workers": Row(f"Search on {cores()} Dask workers", f"{cores()} threads", 1 / 0.9, on_workers),
}


def measured(row: Row) -> dict[str, Any]:
    """A row's figures, as they are stored."""
    ours, other = row.measure()
    ratios = {"ratio": ours.seconds / other.seconds, "cpu_ratio": ours.cpu_seconds / other.cpu_seconds}
    return {"seconds": ours.seconds, "against": other.seconds, **ratios, "load": os.getloadavg()[0]}


def main() -> None:
    """Measure the rows that are asked for, and print them."""
    parser = argparse.ArgumentParser("python -m benchmarks.targets", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROWS)}")
    parser.add_argument("--again", action="store_true", help="measure even the rows that are stored")
    options = parser.parse_args()
    if unknown := [name for name in options.rows if name not in ROWS]:
        parser.error(f"there is no row {unknown[0]}: choose from {', '.join(ROWS)}")
    results, digest, lines, started = Results(RESULTS), source_digest(), [], time.monotonic()
    for name in options.rows or ROWS:
        row, key = ROWS[name], f"{name} at {digest}"
        if options.again:
            results.results.pop(key, None)
        found = results.get(key, partial(measured, row))
        figures = [found[figure] for figure in ("against", "ratio", "cpu_ratio")]
        lines.append([row.work, found["seconds"], row.against, *figures, row.target or "", found["load"]])
    header = "Work", "Seconds", "Against", "Seconds", "Ratio", "Of CPU time", "Target", "Load average"
    print_table(f"On {hardware()}, in {time.monotonic() - started:.0f} s", header, lines)


if __name__ == "__main__":
    main()
