"""Objects that live in other processes and answer messages, for Python code that the GIL keeps threads from sharing.

actor = LocalActor(partial(Counter, 5))
actor.send("more")
actor.receive()     # Counter(5)("more"), worked out meanwhile
"""

import os
import pickle
import subprocess
import sys
import uuid
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

if TYPE_CHECKING:
    from distributed import Client

Make: TypeAlias = Callable[[], Callable[[Any], Any]]  # it must pickle, as must messages and answers

POLL_SECONDS = 1.0  # between looks at whether a Dask worker is still there
_held: dict[str, Callable[[Any], Any]] = {}  # on a Dask worker


def start_python(*arguments: str, streams: int, errors: int | None = None) -> "subprocess.Popen[bytes]":
    """Another Python, with one BLAS thread and this one's import path. `streams` is its input and output."""
    folders = (each for each in sys.path if isinstance(each, str))  # Python itself skips a `Path` there
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(folders), "OPENBLAS_NUM_THREADS": "1"}
    return subprocess.Popen(
        [sys.executable, "-P", *arguments],
        stdin=streams,
        stdout=streams,
        stderr=errors,
        env=environment,
        start_new_session=True,  # Ctrl-C is the run's to handle
    )


class Actor(Protocol):
    """Takes one message at a time."""

    def send(self, message: Any) -> None:
        """Have it start on a message."""

    def receive(self) -> Any:
        """Wait for the answer. Raises ConnectionError if the actor is gone, and whatever error it met itself."""

    def close(self) -> None:
        """End it at once."""


class LocalActor(Actor):
    """In a new process. Unlike `multiprocessing`, this does not run the user's script a second time."""

    def __init__(self, make: Make) -> None:
        self._make: Make | None = make
        self._process = start_python("-m", __name__, streams=subprocess.PIPE)

    def send(self, message: Any) -> None:
        """Have it start on a message."""
        assert self._process.stdin is not None
        with suppress(BrokenPipeError):  # which `receive` reports
            pickle.dump(pickle.dumps((self._make, message)), self._process.stdin)
            self._process.stdin.flush()
        self._make = None

    def receive(self) -> Any:
        """Wait for the answer."""
        assert self._process.stdout is not None
        try:
            answer = pickle.load(self._process.stdout)
        except (EOFError, pickle.UnpicklingError):
            raise ConnectionError("a worker process has ended") from None
        if isinstance(answer, Exception):
            raise answer
        return answer

    def close(self) -> None:
        """End the process."""
        with suppress(BrokenPipeError), self._process:
            self._process.kill()


class DaskActor(Actor):
    """On the Dask worker at an address."""

    def __init__(self, client: "Client", address: str, make: Make) -> None:
        self._client, self._address, self._make, self._key = client, address, pickle.dumps(make), uuid.uuid4().hex
        self._future: Any = None

    def send(self, message: Any) -> None:
        """Have it start on a message, which is pickled here, as Dask would search it part by part."""
        arguments = self._key, self._make, pickle.dumps(message)
        self._future = self._client.submit(_answer, *arguments, workers=[self._address], pure=False)

    def receive(self) -> Any:
        """Wait for the answer. Dask would wait for ever for a lost worker to come back."""
        with suppress(CancelledError):
            while self._client.status == "running" and self._address in self._client.nthreads():
                with suppress(TimeoutError):
                    return pickle.loads(self._future.result(POLL_SECONDS))
        raise ConnectionError(f"the Dask worker at {self._address} is gone")

    def close(self) -> None:
        """Free what it holds."""
        with suppress(OSError, RuntimeError):
            self._client.run(_forget, self._key, workers=[self._address], on_error="ignore")


def _answer(key: str, make: bytes, message: bytes) -> bytes:
    if key not in _held:
        _held[key] = pickle.loads(make)()
    return pickle.dumps(_held[key](pickle.loads(message)))


def _forget(key: str) -> None:
    _held.pop(key, None)


def _serve() -> None:
    """Answer messages until the other end closes, as it does when the run is killed."""
    answers, sys.stdout, actor = sys.stdout.buffer, sys.stderr, None
    with suppress(EOFError, BrokenPipeError):
        while True:
            make, message = pickle.loads(pickle.load(sys.stdin.buffer))
            try:
                actor = actor or make()
                answer = actor(message)
            except Exception as error:  # noqa: BLE001, since the other end raises it
                answer = error
            pickle.dump(answer, answers)
            answers.flush()


if __name__ == "__main__":
    _serve()
