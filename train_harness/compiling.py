"""A first run's compiling: its time is stated apart and not budgeted, and spare cores share the work."""

import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from subprocess import DEVNULL

from numba.core import event

from train_harness.actors import start_python
from train_harness.run import Run
from train_harness.threads import cores

WARM_UP = """
import pkgutil, sys
from train_harness.process import prepare_process
prepare_process()
for name in sys.argv[1:]:
    pkgutil.resolve_name(name)()
"""


class CompileTimer(event.Listener):
    """Adds up compilations. They nest, but Numba's lock keeps two threads from overlapping."""

    def __init__(self, run: Run, ahead: Sequence[str], processes: ExitStack) -> None:
        self.run, self.seconds = run, 0.0
        self._ahead, self._processes = ahead, processes
        self._starts: list[float] = []

    def on_start(self, _: object) -> None:
        """The first time, say why there is a wait, and set the spare cores to work."""
        if not self.seconds and not self._starts:
            self.run.progress.say("Compiling kernels. They are cached, so later runs start at once.")
            spare = min(cores() - 1, len(self._ahead))
            for first in range(spare):
                self._processes.enter_context(_warming_up(self._ahead[first::spare]))
        self._starts.append(time.monotonic())

    def on_end(self, _: object) -> None:
        """Give the time back to the run."""
        spent = time.monotonic() - self._starts.pop()
        if not self._starts:
            self.seconds += spent
            self.run.extend(spent)


@contextmanager
def timing_compilation(run: Run, ahead: Sequence[str] = ()) -> Iterator[CompileTimer]:
    """Time whatever is compiled inside the block.

    Numba compiles on one core. `ahead` names functions, as `module:function`, that call kernels which the block needs
    later. Once anything has to be compiled, other processes call them, and so fill the cache meanwhile.
    """
    with (
        ExitStack() as processes,
        event.install_listener("numba:compile", CompileTimer(run, ahead, processes)) as timer,
    ):
        yield timer


@contextmanager
def _warming_up(functions: Sequence[str]) -> Iterator[None]:
    """A process that calls these functions. Whatever it leaves undone, the run does when it needs it."""
    with start_python("-c", WARM_UP, *functions, streams=DEVNULL, errors=DEVNULL) as process:
        try:
            yield
        finally:
            process.kill()
