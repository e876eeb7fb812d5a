"""The entry points of `train.py` and `analyze.py`. Hydra is imported only once there is a job to run."""

import sys
import time
from pathlib import Path
from typing import NoReturn

from train_harness.process import prepare_process
from train_harness.status import exit_status
from train_harness.usage import usage

PACKAGE = Path(__file__).resolve().parent
CONF = PACKAGE / "conf" if (PACKAGE / "conf").is_dir() else PACKAGE.parent / "conf"  # installed, or in a checkout


def train() -> NoReturn:
    """Run the job that `conf/train.yaml` and the command line describe."""
    prepare_process()
    sys.exit(launch("train", sys.argv[1:]))


def analyze() -> NoReturn:
    """Run the job that `conf/analyze.yaml` and the command line describe."""
    prepare_process()
    sys.exit(launch("analyze", sys.argv[1:]))


def launch(command: str, arguments: list[str], conf: Path = CONF) -> int:
    """Run a command. The exit status is that of its job's `Status`, or 2 after a user's mistake."""
    started = time.monotonic()

    def work() -> int:
        if not {"-h", "--help"}.isdisjoint(arguments):
            print(usage(conf, command, Path(sys.argv[0]).name))
            return 0
        from train_harness.jobs import run_jobs

        return run_jobs(conf, command, arguments, started).value

    return exit_status(work)
