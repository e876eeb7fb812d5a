"""Timing whole processes: from an empty cache, warm, and on ten times the input, with their peak memory.

A child's peak starts at its parent's size, so this module and its users import nothing heavy.
"""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.page import ROOT
from benchmarks.timing import print_table

GROWTH = 10
QUICK_SECONDS = 0.5  # a shorter run is timed twice
PROGRAMS = {
    "python": [],
    "tc-train": [str(ROOT / "train.py")],
    "tc-analyze": [str(ROOT / "analyze.py")],
    "tc-vm": ["-m", "tensor_computer"],
    "tc-cc": ["-m", "cc"],
}
HEADER = ("", "Input", "First run, s", "Warm, s", "MB", "10× input, s", "MB", "Beside", "s", "MB")


class Job(NamedTuple):
    """A command line, and another to stand beside it. In both, {n} is the input's size and {root} the repository."""

    name: str
    line: str
    peer: str
    peer_line: str
    size: int = 0  # 0 if it takes no input that can grow
    unit: str = ""
    files: Mapping[str, Callable[[int], str | bytes]] = {}  # written for each size


class Cost(NamedTuple):
    """What a process took."""

    seconds: float
    cpu_seconds: float
    megabytes: int = 0  # at its peak
    compiled: bool = False  # whether it said that it was compiling kernels


def python(*statements: str) -> str:
    """The command line that runs these statements."""
    return f"python -c {shlex.quote('; '.join(statements))}"


def floor(*modules: str) -> tuple[str, str]:
    """A peer that only starts Python, and imports these."""
    if not modules:
        return "Starting Python", python("pass")
    return f"Importing {', '.join(modules)}", python(f"import {', '.join(modules)}")


def cost(line: str, size: int, folder: Path, cache: Path | None = None) -> Cost:
    """That of a command, which must succeed. Unless a cache is given, it has one in the folder."""
    program, *arguments = (word.format(n=size, root=ROOT) for word in shlex.split(line))
    command = [sys.executable, *PROGRAMS[program], *arguments] if program in PROGRAMS else [program, *arguments]
    settings = {"PYTHONPATH": str(ROOT), "PYTHONDONTWRITEBYTECODE": "", "TC_CACHE_DIR": str(cache or folder / "cache")}
    with tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        child = subprocess.Popen(
            command, cwd=folder, env=os.environ | settings, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )
        _, status, usage = os.wait4(child.pid, 0)
        seconds, child.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        log.seek(0)
        output = log.read().decode(errors="replace")
    if child.returncode:
        raise RuntimeError(f"{shlex.join(command)} failed:\n{output[-2000:]}")
    megabytes = round(usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
    return Cost(seconds, usage.ru_utime + usage.ru_stime, megabytes, "Compiling kernels" in output)


def _warm(line: str, size: int, folder: Path) -> tuple[float, float]:
    first = cost(line, size, folder)
    best = min(first, cost(line, size, folder)) if first.seconds < QUICK_SECONDS else first
    return best.seconds, best.megabytes


def print_costs(title: str, jobs: Sequence[Job]) -> None:
    """Run the jobs in order, in one new folder, and print their table."""
    rows, peers = [], dict[str, tuple[object, ...]]()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for job in jobs:
            for size in (job.size, GROWTH * job.size):
                for file, make in job.files.items():
                    contents = make(size)
                    (folder / file.format(n=size)).write_bytes(
                        contents if isinstance(contents, bytes) else contents.encode()
                    )
            first, warm = cost(job.line, job.size, folder).seconds, _warm(job.line, job.size, folder)
            large = _warm(job.line, GROWTH * job.size, folder) if job.size else ("", "")
            if (peer := job.peer_line) not in peers:
                installed = (program := peer.split()[0]) in PROGRAMS or shutil.which(program)
                peers[peer] = _warm(peer, GROWTH * job.size, folder) if installed else ("not installed", "")
            given = f"{job.size:,} {job.unit}" if job.size else ""
            rows.append([job.name, given, first, *warm, *large, job.peer, *peers[peer]])
    print_table(title, HEADER, rows)
