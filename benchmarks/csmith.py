"""Compare the C compiler with `gcc -m32` on Csmith's random programs.

    python -m benchmarks.csmith [FIRST LAST]

Programs, gcc's checksums and verdicts are kept in outputs/csmith, so a run resumes. A changed compiler is judged anew.
"""

import argparse
import hashlib
import signal
import subprocess
from collections import Counter
from pathlib import Path

from cc.api import Options, compile_program, run_program
from cc.bootstrap import installed
from cc.linker import Unit
from train_harness.errors import UserError
from train_harness.storage import write_atomically

CSMITH_HEADERS = "/usr/include/csmith"
GCC = ("gcc", "-m32", "-w", "-idirafter", "/usr/include/x86_64-linux-gnu")
GCC_SECONDS = 1
MAX_STEPS = 20_000_000_000
SAME, TOO_LONG = "same checksum", "runs too long under gcc"


def expected_output(seed: int, folder: Path) -> bytes:
    """Write the seed's program to the folder, and give what it prints under gcc: nothing if it runs too long."""
    expected, binary = folder / f"{seed}.expected", folder / f"{seed}.out"
    if not expected.exists():
        generate = ["csmith", "--no-float", "--no-packed-struct", "--seed", str(seed), "--output", f"{seed}.c"]
        subprocess.run(generate, cwd=folder, check=True)
        build = [*GCC, "-DUSE_MATH_MACROS", f"-I{CSMITH_HEADERS}", f"{seed}.c", "-o", binary.name]
        subprocess.run(build, cwd=folder, check=True)
        limited = ["prlimit", f"--cpu={GCC_SECONDS}", "--core=0", str(binary)]
        finished = subprocess.run(limited, capture_output=True, check=False)
        if finished.returncode not in (-signal.SIGKILL, -signal.SIGXCPU):
            finished.check_returncode()
        write_atomically(expected, finished.stdout)
        binary.unlink()
    return expected.read_bytes()


def verdict(seed: int, folder: Path) -> str:
    """SAME, TOO_LONG, or what went wrong."""
    expected = expected_output(seed, folder)
    if not expected:
        return TOO_LONG
    for header in ("float.h", "math.h"):
        (folder / header).touch()
    try:
        options = Options([folder, CSMITH_HEADERS], ["USE_MATH_MACROS"])
        outcome = run_program(compile_program(folder / f"{seed}.c", options=options), max_steps=MAX_STEPS)
    except UserError as error:
        return str(error)
    return SAME if outcome.output == expected else f"printed {outcome.output!r}, not {expected!r}"


def main() -> int:
    """Judge a range of seeds, and fail if any differs."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("first", type=int, nargs="?", default=1)
    parser.add_argument("last", type=int, nargs="?", default=1000)
    options, stage = parser.parse_args(), installed()
    folder = Path("outputs", "csmith").resolve()
    built = repr((stage.compiler.program, Unit.parse(stage.libc).definitions))
    verdicts = folder / hashlib.sha256(built.encode()).hexdigest()[:16]
    verdicts.mkdir(parents=True, exist_ok=True)
    counts: Counter[str] = Counter()
    for seed in range(options.first, options.last + 1):
        path = verdicts / f"{seed}.txt"
        if not path.exists():
            write_atomically(path, verdict(seed, folder))
        result = path.read_text(encoding="utf-8")
        if result not in (SAME, TOO_LONG):
            print(f"seed {seed}: {result}", flush=True)
        counts[result if result in (SAME, TOO_LONG) else "failed"] += 1
    print(f"Seeds {options.first} to {options.last}: " + ", ".join(f"{n} {kind}" for kind, n in counts.items()))
    return int("failed" in counts)


if __name__ == "__main__":
    raise SystemExit(main())
