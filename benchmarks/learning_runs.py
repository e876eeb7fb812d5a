"""Learning runs for benchmarks: set up as `train.py` would, timed and limited by CPU time, and stored."""

import gc
import json
import signal
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import hydra

from tensor_computer.learn.result import Learned
from tensor_computer.tasks.catalogue import named
from train_harness.launcher import CONF
from train_harness.run import Run
from train_harness.storage import write_atomically

VERSION = 1


def learn_within(overrides: Sequence[str], cpu_seconds: float) -> tuple[Learned, float]:
    """What a run with these settings learns, and its CPU time over all threads, from the task's cases to the result."""
    with hydra.initialize_config_dir(str(CONF), version_base="1.3"):
        config = hydra.compose("train", list(overrides))
    learner, task = (hydra.utils.instantiate(node, _convert_="all") for node in (config.learn, config.task))
    calls = {stage: [*callees] for stage, callees in config.calls.items()}
    gc.collect()
    run = Run(seed=config.seed, device="cpu", quiet=True)  # not entered: Ctrl-C must not leave a short run to be stored
    try:
        signal.signal(signal.SIGPROF, lambda *_: setattr(run, "interrupted", True))
        signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
        started = time.process_time()
        learned = learner.learn(run, task, [*map(named, config.curriculum)], calls)
        return learned, time.process_time() - started
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


class Results:
    """Measurements by name, in a JSON file, so that a study goes on where it stopped."""

    def __init__(self, path: Path) -> None:
        stored: Any = json.loads(path.read_bytes()) if path.exists() else {"version": VERSION, "results": {}}
        if stored["version"] != VERSION:
            raise SystemExit(f"{path} is of version {stored['version']}; this benchmark reads version {VERSION}.")
        path.parent.mkdir(parents=True, exist_ok=True)
        self.path, self.results = path, stored["results"]

    def get(self, name: str, measure: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        """The stored measurement, made now if there is none."""
        if name not in self.results:
            self.results[name] = measure()
            write_atomically(self.path, json.dumps({"version": VERSION, "results": self.results}, indent=1))
            print(f"{name}: {self.results[name]['seconds']:.2f} s", flush=True)
        return dict(self.results[name])
