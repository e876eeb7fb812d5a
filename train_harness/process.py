"""What a command sets for its whole process, before it imports anything heavy. Library code never does."""

import atexit
import gc
import io
import os
import sys

from train_harness.quota import cpu_quota

OBJECTS_BETWEEN_COLLECTIONS = 50_000  # Python's own is 700
SPINS = 2_000  # before a waiting OpenMP thread sleeps; GNU's own is 300,000, which is milliseconds


def prepare_process() -> None:
    """Set up the standard streams, the thread pools and the garbage collector."""
    _prepare_streams()
    _prepare_threads()
    # A third of a short command would go to searching torch's and Numba's modules for garbage.
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)


def _prepare_streams() -> None:
    """A closed stream becomes the null device, and a character that an encoding lacks is escaped."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # the new file takes the closed descriptor, which is the lowest free one
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def _prepare_threads() -> None:
    """A thread that spins while it waits takes the core, or the quota, from the thread that it waits for."""
    if "OMP_WAIT_POLICY" not in os.environ:
        os.environ.setdefault("GOMP_SPINCOUNT", str(SPINS))
        os.environ.setdefault("KMP_BLOCKTIME", "0")  # LLVM's and Intel's OpenMP
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")  # as a power of two of cycles; its own is 28
    if cpu_quota():
        from train_harness.threads import cores

        for name in ("OMP_NUM_THREADS", "NUMBA_NUM_THREADS"):
            os.environ.setdefault(name, str(cores()))
