"""Checks recovered from raw dumps with no settings, beside crcforge.

    python -m benchmarks.packets [catalogue random_crcs posted captures noise framings] [--every N] [--commands]

A dump is right if the verdict is solved, or outliers with just its bad lines, and the rule accepts fresh packets and
refuses them once their checks are changed. crcforge is given the same packets as clean hex, and searches its own
layouts. It counts as right if it reports anything, and still does once fresh packets are added. Times are CPU seconds:
of the search alone, or with `--commands` of the whole command, as crcforge's always are.
"""

import argparse
import gzip
import json
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from random import Random
from statistics import median
from typing import Any, NamedTuple

from crccheck.crc import Crc

from benchmarks.framings import FRAMINGS
from benchmarks.learning_runs import Results
from benchmarks.page import ROOT
from benchmarks.timing import print_table
from tensor_computer.learn.checks.recovery import describe, recover
from tensor_computer.learn.checks.search import Finding
from tensor_computer.tasks.packets.dump import Dump
from tensor_computer.tasks.packets.notations import NOTATIONS, bytes_of

SUITES = ROOT.parent / "shared" / "suites"
CRC_PACKETS, FRESH, LIMIT = 12, 100, 30.0
POSTED = ("bus_mixed.csv", "bus_short.csv", "modbus.csv", "remote_bits.txt", "thermometer.txt", "thermostat.txt")


class Trial(NamedTuple):
    """A dump, with packets to judge its rule on."""

    name: str
    lines: list[str]
    fresh: Sequence[str] = ()
    spoiled: Sequence[str] = ()  # whose checks are wrong
    bad: Sequence[int] = ()  # lines


def _crc_trial(name: str, model: Crc, width: int, reflected: bool) -> Trial:
    """The check takes whole bytes, and is sent low byte first if it is reflected."""
    random, size = Random(name), (width + 7) // 8

    def line(error: int) -> str:
        data = random.randbytes(random.randint(4, 24))
        return (data + (model.calc(data) ^ error).to_bytes(size, "little" if reflected else "big")).hex()

    lines, fresh = ([line(0) for _ in range(count)] for count in (CRC_PACKETS, FRESH))
    return Trial(name, lines, fresh, [line(1) for _ in range(FRESH)])


def catalogue() -> Iterator[Trial]:
    """The named CRCs of up to 64 bits."""
    for crc in map(json.loads, (SUITES / "crc_catalogue.jsonl").read_text(encoding="utf-8").splitlines()):
        if crc["width"] <= 64:
            model = Crc(*(crc[key] for key in ("width", "poly", "init", "refin", "refout", "xorout")))
            yield _crc_trial(crc["catalogue_name"], model, crc["width"], crc["refout"])


def random_crcs() -> Iterator[Trial]:
    """Half have 8, 16, 32 or 64 bits, and half any width from 3 to 64."""
    for seed in range(100):
        random = Random(seed)
        width = random.choice((8, 16, 32, 64)) if seed % 2 else random.randint(3, 64)
        polynomial, initial, final = (random.getrandbits(width) for _ in range(3))
        into, out = (random.random() < 0.5 for _ in range(2))
        yield _crc_trial(f"{seed}, of {width} bits", Crc(width, polynomial | 1, initial, into, out, final), width, out)


def posted() -> Iterator[Trial]:
    """Dumps as people posted them. The tests hold their rules."""
    for name in POSTED:
        yield Trial(name, (ROOT / "tests" / "packets" / "dumps" / name).read_text(encoding="utf-8").splitlines())


def captures() -> Iterator[Trial]:
    """Real radio packets, each with its check put at its end."""
    with gzip.open(SUITES / "captures.jsonl.gz") as file:
        for task in map(json.loads, file):
            size = (max(row["result"] for row in task["train"]).bit_length() + 7) // 8
            parts = ((task["train"], 0), (task["test"], 0), (task["test"], 1))
            lines = [
                [bytes(r["args"][0]).hex() + (r["result"] ^ e).to_bytes(size).hex() for r in rows] for rows, e in parts
            ]
            yield Trial(task["name"], lines[0], lines[1], lines[2])


def noise() -> Iterator[Trial]:
    """Random bytes: from 4 to 40 packets, of one length or of several."""
    for seed in range(200):
        random = Random(seed)
        shortest = random.randint(3, 16)
        lengths = random.choices(range(shortest, shortest + random.choice((1, 8))), k=random.randint(4, 40))
        yield Trial(str(seed), [random.randbytes(length).hex(" ") for length in lengths])


def framings() -> Iterator[Trial]:
    """Thirty protocols."""
    for framing in FRAMINGS:
        random = Random(framing.name)
        bad = sorted(random.sample(range(1, framing.packets + 1), framing.bad))
        lines = [framing.line(random, random.randint(1, 7) if at + 1 in bad else 0) for at in range(framing.packets)]
        fresh, spoiled = ([framing.line(random, error) for _ in range(FRESH)] for error in (0, 1))
        yield Trial(framing.name, lines, fresh, spoiled, bad)


SETS: dict[str, Callable[[], Iterator[Trial]]] = {
    each.__name__: each for each in (catalogue, random_crcs, posted, captures, noise, framings)
}


def _generalises(finding: Finding, trial: Trial) -> bool:
    def accepted(lines: Sequence[str]) -> list[bool]:
        kept = Dump.from_text("\n".join(lines)).lines.values() if lines else ()
        return [finding.accepts(NOTATIONS[finding.reading.notation].read(line) or "") for line in kept]

    return all(accepted(trial.fresh)) and not any(accepted(trial.spoiled))


def _timed(command: Sequence[str], text: str = "") -> tuple[str, float]:
    """What a command prints, and its CPU time."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    try:
        printed = subprocess.run(command, input=text, capture_output=True, text=True, timeout=LIMIT, check=False).stdout
    except subprocess.TimeoutExpired:
        printed = ""
    return printed, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def ours(trial: Trial, whole_command: bool) -> dict[str, Any]:
    """The verdict, whether it is right, and whether the true rule is at least among the rivals."""
    started = time.process_time()
    found = recover(Dump.from_text("\n".join(trial.lines)), stopping=lambda: time.process_time() > started + LIMIT)
    seconds = time.process_time() - started
    if whole_command:
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "dump.txt")).write_text("\n".join(trial.lines), encoding="utf-8")
            settings = ["task=packets", f"task.path={path}", f"hydra.run.dir={folder}/run"]
            seconds = _timed([sys.executable, str(ROOT / "train.py"), *settings])[1]
    rules = [found.best, *(rival.finding for rival in found.rivals)] if found.best else []
    holds = [_generalises(rule, trial) for rule in rules]
    return {
        "verdict": found.verdict,
        "right": found.verdict in ("solved", "outliers") and holds[0] and found.bad == list(trial.bad),
        "among": found.verdict == "undetermined" and any(holds),
        "rule": found.best and describe(found.best),
        "seconds": seconds,
    }


def crcforge(trial: Trial) -> dict[str, Any]:
    """Whether it finds a rule that lasts."""

    def solve(lines: Sequence[str]) -> tuple[bool, float]:
        packets = Dump.from_text("\n".join(lines)).readings()[0].lines
        frames = "".join(bytes_of(each + "0" * (-len(each) % 8)).hex() + "\n" for each in packets if each)
        options = ["--frames", "--samples-file", "-", "--crc-at", "auto", "--skip", "auto", "--json"]
        printed, seconds = _timed([sys.executable, "-m", "crcforge", "solve", *options], frames)
        return bool(json.loads(printed or "{}").get("layouts")), seconds

    found, seconds = solve(trial.lines)
    return {"right": found and (not trial.fresh or solve([*trial.lines, *trial.fresh[:4]])[0]), "seconds": seconds}


def main() -> None:
    """Run what is not yet stored, and print the table."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", nargs="*", metavar="SET")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take only every Nth dump")
    parser.add_argument("--commands", action="store_true", help="time whole commands")
    parser.add_argument("--results", type=Path, default=Path("outputs/benchmarks/packets.json"))
    options = parser.parse_args()
    if unknown := set(options.sets) - SETS.keys():
        parser.error(f"there is no set {unknown.pop()}: choose from {', '.join(SETS)}")
    results, rows, missed = Results(options.results), [], []
    for name in options.sets or SETS:
        if name in ("catalogue", "captures") and not SUITES.exists():
            print(f"Skipped {name}: {SUITES} is absent.")
            continue
        trials, label = list(SETS[name]())[:: options.every], "command" if options.commands else "search"
        own = [results.get(f"{name}: {each.name}, {label}", partial(ours, each, options.commands)) for each in trials]
        peer = [results.get(f"{name}: {each.name}, crcforge", partial(crcforge, each)) for each in trials]
        right, among, theirs = (
            sum(run[key] for run in runs) for runs, key in ((own, "right"), (own, "among"), (peer, "right"))
        )
        only_theirs = sum(b["right"] and not a["right"] for a, b in zip(own, peer, strict=True))
        times = [[run["seconds"] for run in runs] for runs in (own, peer)]
        rows.append(
            (name, len(trials), right, among, median(times[0]), max(times[0]), theirs, only_theirs, median(times[1]))
        )
        missed += [
            f"{name}: {t.name}: {r['verdict']}. {r['rule'] or ''}"
            for t, r in zip(trials, own, strict=True)
            if r["right"] == (name == "noise")
        ]
    header = (
        "Set",
        "Dumps",
        "Solved",
        "Among rivals",
        "Median s",
        "Longest",
        "crcforge",
        "Only crcforge",
        "Its median s",
    )
    print_table("Checks from raw dumps", header, rows)
    print("", *missed, sep="\n")


if __name__ == "__main__":
    main()
