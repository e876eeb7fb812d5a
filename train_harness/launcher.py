"""The entry points of `train.py` and `analyze.py`. Hydra is imported only once there is a job to run."""

import os
import sys
import time
from pathlib import Path
from typing import NoReturn

from train_harness.errors import UserError
from train_harness.garbage import collect_rarely
from train_harness.usage import usage

PACKAGE = Path(__file__).resolve().parent
CONF = PACKAGE / "conf" if (PACKAGE / "conf").is_dir() else PACKAGE.parent / "conf"  # installed, or in a checkout
USER_ERROR, INTERRUPTED, BROKEN_PIPE = 2, 130, 141


def train() -> NoReturn:
    """Run the job that `conf/train.yaml` and the command line describe."""
    collect_rarely()
    sys.exit(launch("train", sys.argv[1:]))


def analyze() -> NoReturn:
    """Run the job that `conf/analyze.yaml` and the command line describe."""
    collect_rarely()
    sys.exit(launch("analyze", sys.argv[1:]))


def launch(command: str, arguments: list[str], conf: Path = CONF) -> int:
    """Run a command. The exit status is 0 if its job succeeded, 1 if it did not, and 2 after a user's mistake."""
    started = time.monotonic()
    try:
        if not {"-h", "--help"}.isdisjoint(arguments):
            print(usage(conf, command, Path(sys.argv[0]).name), flush=True)
            return 0
        from train_harness.jobs import run_jobs

        return 0 if run_jobs(conf, command, arguments, started) else 1
    except UserError as error:
        print(error, file=sys.stderr)
        return USER_ERROR
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python fails again as it exits
        return BROKEN_PIPE
