"""Chains on Dask workers.

Each worker holds its share in an actor, since a round is too short to go through the scheduler's queue. This process
keeps an exact copy of every chain, so a lost worker costs only its part of one round, which is done again here.
"""

import pickle
import time
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any

from distributed import Client

from tensor_computer.learn.mcmc.chain import Chain
from tensor_computer.learn.mcmc.executors.mirrors import Mirror
from tensor_computer.learn.mcmc.executors.threads import Executor, Job, NewChain
from tensor_computer.learn.mcmc.scoring import Cases
from train_harness.errors import UserError

POLL_SECONDS = 1.0  # between looks at which workers there are
LOST = (OSError, RuntimeError, CancelledError)  # the ways in which Dask tells of a worker that is gone


class Share:
    """On a worker: some of the chains. Messages are pickled here, as Dask would search them part by part.

    Most chains go into the next round unchanged, so it begins that round while its answer is still on the way.
    """

    def __init__(self, setup: bytes) -> None:
        self.new_chain, threads = pickle.loads(setup)
        self.pool, self.mirrors = ThreadPoolExecutor(threads), list[Mirror]()
        self.work, self.begun = 0, dict[Mirror, Future[None]]()

    def advance(self, message: bytes) -> bytes:
        """One round. With `cases` come whole new chains, and without them the changes to those held."""
        work, cases, chains, patience = pickle.loads(message)
        if cases is None:
            for mirror, changes in zip(self.mirrors, chains, strict=True):
                if work != self.work or not mirror.is_unchanged_by(changes):
                    self._take_back(mirror)
                    mirror.apply(changes)
        else:
            for mirror in self.mirrors:
                self._take_back(mirror)
            self.mirrors = [self._rebuilt(cases, state) for state in chains]
        self.work, answers = work, []
        for mirror, own in zip(self.mirrors, patience, strict=True):
            mirror.chain.patience = own
            self._begin(mirror)
        for mirror in self.mirrors:
            self.begun.pop(mirror).result()
            answers.append(mirror.changes())
            if not mirror.chain.is_done:
                self._begin(mirror)
        return pickle.dumps(answers)

    def _begin(self, mirror: Mirror) -> None:
        if mirror not in self.begun:
            self.begun[mirror] = self.pool.submit(mirror.chain.advance, self.work)

    def _take_back(self, mirror: Mirror) -> None:
        if (begun := self.begun.pop(mirror, None)) and not begun.cancel():
            begun.result()
            mirror.revert()

    def _rebuilt(self, cases: Cases, state: dict[str, Any]) -> Mirror:
        chain = self.new_chain()
        chain.use(cases)
        chain.load_state_dict(state)
        return Mirror(chain)


class _Remote:
    """Here: one worker's actor, and the chains that it was dealt."""

    def __init__(self, client: Client, address: str, threads: int, new_chain: NewChain) -> None:
        setup = pickle.dumps((new_chain, threads))
        self.future = client.submit(Share, setup, actor=True, workers=[address], pure=False)
        self.address, self.mirrors = address, list[Mirror]()
        self.actor: Any = None
        self.cases: Cases | None = None

    def send(self, chains: Sequence[Chain], work: int) -> Any:
        """Start a round, and return its future."""
        if chains[0].cases is self.cases and [mirror.chain for mirror in self.mirrors] == chains:
            message: tuple[Any, ...] = work, None, [mirror.changes() for mirror in self.mirrors]
        else:
            self.mirrors, self.cases = [*map(Mirror, chains)], chains[0].cases
            message = work, self.cases, [chain.state_dict() for chain in chains]
        return self.actor.advance(pickle.dumps((*message, [chain.patience for chain in chains])))


class ClusterExecutor(Executor):
    """All workers of a cluster, as they come and go. While there are none, this machine's threads stand in."""

    def __init__(self, new_chain: NewChain, client: Client, say: Callable[[str], None] = print) -> None:
        super().__init__(new_chain)
        self.client, self.say = client, say
        self._remotes: dict[str, _Remote] = {}
        self._workers: dict[str, int] = {}  # the threads of each, by its address
        new_chain().advance(0)  # compiles once, for all the workers that share this machine's cache
        self._list_workers()
        if not self._workers:
            say("The cluster has no workers yet, so search starts on this machine.")

    def threads(self) -> int:
        """No fewer than this machine has, so that a small cluster finds the same program."""
        return max(sum(self._workers.values()), super().threads())

    def jobs(self, chains: Sequence[Chain], work: int) -> list[Job]:
        """Send each worker its share, by its threads. The jobs wait for the answers."""
        if time.monotonic() - self._listed_at > POLL_SECONDS:
            self._list_workers()
        if not self._workers:
            return super().jobs(chains, work)
        threads_at, jobs = [address for address, threads in self._workers.items() for _ in range(threads)], list[Job]()
        shares: dict[str, list[Chain]] = {}
        for number, chain in enumerate(chains):
            shares.setdefault(threads_at[number % len(threads_at)], []).append(chain)
        for address in shares.keys() - self._remotes.keys():
            self._remotes[address] = _Remote(self.client, address, self._workers[address], self.new_chain)
        for address, share in shares.items():
            remote = self._remotes[address]
            try:
                remote.actor = remote.actor or self._started(remote)
                jobs.append(partial(self._receive, remote, remote.send(share, work), work))
            except LOST:
                jobs.append(partial(self._run_here, remote, share, work))
        return jobs

    def _started(self, remote: _Remote) -> Any:
        """A worker's actor. The scheduler unpickles the request too, and fails as a lost worker would."""
        try:
            return self._awaited(remote, remote.future)
        except Exception as error:
            if remote.future.status != "error" or remote.address not in self._present():
                raise
            raise UserError(
                f"The Dask worker at {remote.address} cannot start a search. It and the scheduler need this release of "
                f"the project. {type(error).__name__}: {error}".splitlines()[0]
            ) from None

    def _receive(self, remote: _Remote, reply: Any, work: int) -> None:
        try:
            answer = self._awaited(remote, reply)
        except LOST:
            self._run_here(remote, [mirror.chain for mirror in remote.mirrors], work)
            return
        for mirror, changes in zip(remote.mirrors, pickle.loads(answer), strict=True):
            mirror.apply(changes)

    def _awaited(self, remote: _Remote, future: Any) -> Any:
        """A result. Dask can wait for ever for that of a lost worker."""
        while True:
            with suppress(TimeoutError):
                return future.result(POLL_SECONDS)
            if remote.address not in self._present():
                raise ConnectionError(remote.address)

    def _run_here(self, remote: _Remote, chains: Sequence[Chain], work: int) -> None:
        self.say(f"Lost the Dask worker at {remote.address}. Its chains go on elsewhere.")
        del self._remotes[remote.address], self._workers[remote.address]
        for chain in chains:
            chain.advance(work)

    def _list_workers(self) -> None:
        self._workers, self._listed_at = self._present(), time.monotonic()
        self._remotes = {address: remote for address, remote in self._remotes.items() if address in self._workers}

    def _present(self) -> dict[str, int]:
        with suppress(*LOST):
            return self.client.nthreads() if self.client.status == "running" else {}
        return {}
