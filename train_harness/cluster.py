"""A connection to Dask workers: those of a scheduler that the user runs, or new ones on this machine."""

import logging
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from train_harness.errors import UserError, needs_extra

with needs_extra("cluster"):
    import dask.config
    from distributed import Client, LocalCluster

MOST_LOCAL_WORKERS = 256
ADDRESS = re.compile(r"((tcp|tls)://)?([\w.-]+|\[[\w:.]+\]):\d{1,5}")
CONNECT_SECONDS = 10
LOOPBACK = "127.0.0.1"
LOCAL_SETTINGS = {
    "distributed.nanny.pre-spawn-environ": {},  # it would be set in this process too, and leave torch one thread
    "distributed.worker.profile.enabled": False,  # this and the next two would take the cores' time from the work
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "5s",
}


@contextmanager
def connected(cluster: int | str) -> Iterator[Client]:
    """A client of the scheduler at this address, or of this many new worker processes, which end with the block."""
    with ExitStack() as stack:
        if type(cluster) is int and 1 <= cluster <= MOST_LOCAL_WORKERS:
            stack.enter_context(dask.config.set(LOCAL_SETTINGS))
            address = stack.enter_context(_local(cluster)).scheduler_address
        elif not ADDRESS.fullmatch(address := str(cluster)):
            raise UserError(
                f"cluster={cluster}: give from 1 to {MOST_LOCAL_WORKERS} workers, or an address like tcp://host:8786."
            )
        try:
            # Asking the workers directly saves a hop, but only local ones are sure to be within reach.
            client = Client(address, timeout=CONNECT_SECONDS, direct_to_workers=address != cluster)
        except (OSError, TypeError, RuntimeError) as error:
            raise UserError(f"cluster={cluster}: no Dask scheduler answers there: {error}") from None
        yield stack.enter_context(client)


def _local(workers: int) -> LocalCluster:
    """With any of these addresses left out, Dask listens on every interface or seeks its own toward a public host."""
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        processes=True,
        host=LOOPBACK,
        protocol="tcp://",
        dashboard_address=f"{LOOPBACK}:0",
        worker_dashboard_address=f"{LOOPBACK}:0",
        scheduler_kwargs={"dashboard": False},
        memory_limit=None,
        preload=["import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)"],  # Ctrl-C is the run's to handle
        silence_logs=logging.CRITICAL,
    )
