"""One run of a job: its folder, seed, device, time budget, logs and checkpoint.

with Run("outputs/mine", seed=3, seconds=60) as run:  # or Run(quiet=True), which writes and shows nothing
    train(run, trainee, steps=1000)
"""

import copy
import json
import math
import os
import posixpath
import re
import signal
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from train_harness.board import Board
from train_harness.errors import UserError
from train_harness.outputs import CHECKPOINT, RunFolder
from train_harness.progress import Progress
from train_harness.randomness import random_state, restore_generators, seed_everything, set_random_state
from train_harness.storage import write_atomically

if TYPE_CHECKING:
    import torch
    from distributed import Client

RESULT_VERSION = 1
CHECKPOINT_SECONDS = 15.0
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class Run:
    """What a job needs of its surroundings. Making one seeds the global generators, until `with` ends.

    Inside `with`, the display is live, and Ctrl-C or SIGTERM sets `stopping`; a second signal ends the process.
    A `folder` that holds another run is refused, and no file that it had before is replaced.
    `seconds` is the time budget, and `resume` the folder of a run whose checkpoint `restore` then reads.
    `cluster` is a number of Dask workers to start on this machine, or a scheduler's address.
    """

    def __init__(
        self,
        folder: str | Path | RunFolder | None = None,
        *,
        seed: int = 0,
        device: str = "auto",
        cluster: int | str | None = None,
        seconds: float | None = None,
        resume: str | Path | None = None,
        quiet: bool = False,
        started: float | None = None,
    ) -> None:
        _check(seed, device, seconds)
        self.seed, self.budget, self.requested_device = seed, seconds, device
        self._cluster, self._resources = cluster, ExitStack()
        self.started = time.monotonic() if started is None else started
        self.resumes, self.interrupted = resume is not None, False
        self.steps = 0  # optimizer steps over all calls of the loop: the x-axis in TensorBoard
        self._resumed = _saved_parts(Path(resume).expanduser()) if resume is not None else {}
        self._parts = dict(self._resumed)
        self._output = RunFolder(folder, resume) if isinstance(folder, str | os.PathLike) else folder
        self.folder = self._output.path if self._output else None
        self._callers_generators = random_state()
        seed_everything(seed)
        self._torch_seeded = "torch" in sys.modules
        if device.startswith("cuda"):
            _ = self.device  # a missing GPU is reported before any work is done
        self.board = Board(self.folder)
        self.progress = Progress(quiet)
        self._deadline = math.inf if seconds is None else self.started + seconds
        self._last_save = time.monotonic()
        self._handlers: dict[signal.Signals, Any] = {}

    def __enter__(self) -> Self:
        with self._resources:
            self._resources.callback(restore_generators, self._callers_generators)
            if self._output:
                self._resources.enter_context(self._output)
            if torch := sys.modules.get("torch"):  # a caller's `no_grad` is not meant for the run's own training
                self._resources.enter_context(torch.inference_mode(False))
                self._resources.enter_context(torch.enable_grad())
            _ = self.cluster  # a wrong address is reported before any work is done
            self._resources = self._resources.pop_all()
        if threading.current_thread() is threading.main_thread():
            self._handlers = {number: signal.signal(number, self._on_signal) for number in STOP_SIGNALS}
        self.progress.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.progress.stop()
        self._resources.close()
        for number, handler in self._handlers.items():
            signal.signal(number, handler)

    @cached_property
    def device(self) -> "torch.device":
        """Where tensors belong, for work that is faster on a GPU."""
        return self.device_for(gpu_pays=True)

    def device_for(self, gpu_pays: bool) -> "torch.device":
        """Where tensors belong: `auto` takes a GPU only if it pays. This imports torch, and seeds it the first time."""
        import torch

        if not self._torch_seeded:
            torch.manual_seed(self.seed)
            self._torch_seeded = True
        if self.requested_device == "auto":
            return torch.device("cuda" if gpu_pays and torch.cuda.is_available() else "cpu")
        device = torch.device(self.requested_device)
        if device.type == "cuda" and (device.index or 0) >= (count := torch.cuda.device_count()):
            raise UserError(f"device={device}: PyTorch finds {count or 'no'} CUDA GPU here. Use device=cpu.")
        return device

    @cached_property
    def cluster(self) -> "Client | None":
        """The connection to the Dask cluster, if the run has one. Leaving `with` closes it."""
        if self._cluster is None:
            return None
        from train_harness.cluster import connected

        return self._resources.enter_context(connected(self._cluster))

    @property
    def elapsed(self) -> float:
        """Seconds since the run, or its resumption, began."""
        return time.monotonic() - self.started

    @property
    def remaining(self) -> float:
        """Seconds left of the budget; infinite without one."""
        return max(0.0, self._deadline - time.monotonic())

    @property
    def stopping(self) -> bool:
        """Whether the job should now save its state and return its best result so far."""
        return self.interrupted or time.monotonic() >= self._deadline

    @property
    def checkpoint_due(self) -> bool:
        """Whether enough work has been done since the last `save` to be worth another."""
        return self.folder is not None and time.monotonic() - self._last_save >= CHECKPOINT_SECONDS

    def request_checkpoint(self) -> None:
        """Make a checkpoint due now."""
        self._last_save = -math.inf

    def extend(self, seconds: float) -> None:
        """Move the end of the budget later."""
        self._deadline += seconds

    @contextmanager
    def within(self, seconds: float) -> Iterator[None]:
        """Inside the block the run is `stopping` after this long, or at the end of its budget if that is sooner."""
        outer, self._deadline = self._deadline, min(self._deadline, time.monotonic() + seconds)
        inner = self._deadline
        try:
            yield
        finally:  # an extension inside the block holds outside it too
            self._deadline = outer + (self._deadline - inner if inner < math.inf else 0)

    def save(self, name: str, state: Any) -> None:
        """Checkpoint one named part, with the global random state. The other parts stay as they were last saved.

        `state` is any nesting of dicts, lists and tuples that holds tensors, arrays and plain values.
        """
        if self.folder is not None:
            from train_harness import checkpoints

            part = {"state": state, "random": random_state(), "steps": self.steps}
            self._parts[name] = checkpoints.snapshot(part)
            checkpoints.save(self.folder / CHECKPOINT, self._parts)
            self._last_save = time.monotonic()

    def restore(self, name: str) -> Any:
        """The part that the resumed run saved under `name`, or None. It also restores the random state, once."""
        if (part := self._resumed.pop(name, None)) is None:
            return None
        set_random_state(part["random"])
        self.steps, self._torch_seeded = part["steps"], self._torch_seeded or "torch" in part["random"]
        return copy.deepcopy(part["state"])  # the part itself goes into later checkpoints unchanged

    def discard(self, name: str) -> None:
        """Leave a finished part out of later checkpoints."""
        self._parts.pop(name, None)

    def path(self, name: str) -> Path:
        """Where to write a file such as `plots/loss.png`. Its folder exists, and no user's file is there."""
        assert self._output, "a run with no folder has no files"
        return self._output.file(name)

    def write(self, name: str, contents: str | bytes) -> None:
        """Write a file in the run's folder, atomically."""
        if self.folder is not None:
            write_atomically(self.path(name), contents)

    def write_json(self, name: str, values: Mapping[str, Any]) -> None:
        """Write a result as strict JSON: arrays become lists, and numbers that are not finite become null."""
        self.write(name, json.dumps(_plain(values), indent=2) + "\n")

    def write_result(self, result: Mapping[str, Any], folder: str = "") -> None:
        """Write `result.json` with its version. `result["solved"]` is true, false, or None if there is no goal."""
        assert "solved" in result, "every result says whether the job reached its goal"
        self.write_json(posixpath.join(folder, "result.json"), {"version": RESULT_VERSION, **result})

    def _on_signal(self, *received: object) -> None:
        self.interrupted = True
        for number in STOP_SIGNALS:  # the system's own handler acts even while compiled code runs
            signal.signal(number, signal.SIG_DFL)


def _check(seed: object, device: object, seconds: object) -> None:
    if not isinstance(seed, int) or not 0 <= seed < 2**32:
        raise UserError(f"seed={seed}: the seed must be a whole number from 0 to {2**32 - 1}.")
    if not re.fullmatch(r"auto|cpu|cuda(:(0|[1-9]\d?))?", str(device)):
        raise UserError(f"device={device}: choose auto, cpu, cuda or cuda:N.")
    if seconds is not None and not (isinstance(seconds, int | float) and seconds >= 0):
        raise UserError(f"budget.seconds={seconds}: give a number of seconds, or null for no limit.")


def _saved_parts(folder: Path) -> dict[str, Any]:
    if not folder.is_dir():
        raise UserError(f"resume={folder}: no such folder. Name the output folder of an earlier run.")
    if not (folder / CHECKPOINT).exists():  # the run ended before its first checkpoint, so it starts again
        return {}
    from train_harness import checkpoints

    return checkpoints.load(folder / CHECKPOINT)


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    match value:
        case Mapping():
            return {key: _plain(item) for key, item in value.items()}
        case list() | tuple():
            return [_plain(item) for item in value]
        case float() if not math.isfinite(value):
            return None
        case Path():
            return str(value)
    return value
