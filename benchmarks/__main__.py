"""Run benchmarks, each in a process of its own, and keep what each prints as its section of outputs/benchmarks.md.

A module in this folder has a section if it sets `TITLE`, and runs by default if it also sets `QUICK = True`.
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from benchmarks.page import ROOT, Page, Section, sections, source_digest

TIME_LIMIT = 900  # seconds for a section
BUSY, SHORTEST = 0.25, 10  # the share of a core that others may use, over at least so many seconds
SKIPPED = "Skipped:"


def others_seconds() -> float:
    """The processor time that is not this process's or its children's, where the system tells."""
    if not (counters := Path("/proc/stat")).exists():
        return 0.0
    return sum(map(int, counters.read_text().split()[1:4])) / os.sysconf("SC_CLK_TCK") - sum(os.times()[:4])


def measure(section: Section) -> str | None:
    """What a benchmark prints, or None if it fails."""
    folder = section.path.parent
    command = [sys.executable, "-m", f"{folder.name}.{section.name}"]
    try:
        done = subprocess.run(
            command,
            cwd=folder.parent,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            timeout=TIME_LIMIT,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return None
    print(output := done.stdout.decode(), flush=True)
    return None if done.returncode else output.strip()


def update(page: Page, chosen: Sequence[Section], *, resume: bool) -> list[str]:
    """Measure sections, writing the page after each, and name those that failed. These keep their earlier figures."""
    failed, digest = [], source_digest()
    for section in chosen:
        if resume and page.digest_of(section) == digest:
            continue
        print(f"## {section.title}", flush=True)
        start, before, output = time.monotonic(), others_seconds(), measure(section)
        seconds = time.monotonic() - start
        if output is None:
            failed.append(section.name)
        elif not output.startswith(SKIPPED):
            page.record(section, output, digest, busy=others_seconds() - before > BUSY * max(seconds, SHORTEST))
        print(f"{section.name} took {seconds:.0f} s.\n", flush=True)
    return failed


def main() -> int:
    """Run the sections that are asked for, and fail if any did."""
    known = {section.name: section for section in sections(Path(__file__).parent)}
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="SECTION", help=f"any of {', '.join(known)}")
    parser.add_argument("--all", action="store_true", help="run the slow sections too")
    parser.add_argument("--resume", action="store_true", help="skip sections that were measured on this very source")
    parser.add_argument("--page", type=Path, default=ROOT / "outputs" / "benchmarks.md", help="the page to update")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in known]:
        parser.error(f"there is no section {unknown[0]}: choose from {', '.join(known)}")
    chosen = [known[name] for name in options.names] or [each for each in known.values() if each.quick or options.all]
    if failed := update(Page(options.page, [*known.values()]), chosen, resume=options.resume):
        print(f"Failed: {', '.join(failed)}", file=sys.stderr)
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
