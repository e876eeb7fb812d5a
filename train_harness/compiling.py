"""The time that Numba spends compiling. Only a first run pays it, so it is stated apart and not budgeted."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from numba.core import event

from train_harness.run import Run


class CompileTimer(event.Listener):
    """Adds up compilations. They nest, but Numba's lock keeps two threads from overlapping."""

    def __init__(self, run: Run) -> None:
        self.run, self.seconds = run, 0.0
        self._starts: list[float] = []

    def on_start(self, _: object) -> None:
        """Say once why there is a wait."""
        if not self.seconds and not self._starts:
            self.run.progress.say("Compiling kernels. They are cached, so later runs start at once.")
        self._starts.append(time.monotonic())

    def on_end(self, _: object) -> None:
        """Give the time back to the run."""
        spent = time.monotonic() - self._starts.pop()
        if not self._starts:
            self.seconds += spent
            self.run.extend(spent)


@contextmanager
def timing_compilation(run: Run) -> Iterator[CompileTimer]:
    """Time whatever is compiled inside the block."""
    with event.install_listener("numba:compile", CompileTimer(run)) as timer:
        yield timer
