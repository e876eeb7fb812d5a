"""Running compiled kernels side by side, on one thread for each core."""

import math
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, TypeVar

from train_harness.quota import cpu_quota

Result = TypeVar("Result")


def cores() -> int:
    """How many cores this process may use, within its CPU quota."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(count, math.ceil(cpu_quota() or count))


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(cores() - 1)


@cache
def _libraries() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def one_blas_thread() -> AbstractContextManager[object]:
    """For many small matrices. BLAS's threads spin while they wait, which on a busy machine takes 100 times as long."""
    return _libraries().limit(limits=1, user_api="blas")


def in_parallel(jobs: Sequence[Callable[[], Result]]) -> list[Result]:
    """The jobs' results, in order. Only code that releases the GIL, as kernels do, gains from it.

    The caller runs the last job, and then any that no thread has begun. So a job may itself call `in_parallel`.
    """
    if len(jobs) < 2 or cores() == 1:
        return [job() for job in jobs]
    futures = [_pool().submit(job) for job in jobs[:-1]]
    try:
        own = {len(futures): jobs[-1]()}
        for number in reversed(range(len(futures))):
            if futures[number].cancel():
                own[number] = jobs[number]()
    finally:  # even after an error, leave no job running
        wait([future for future in futures if not future.cancel()])
    return [own[number] if number in own else futures[number].result() for number in range(len(jobs))]
