"""A GPU beside its machine's cores: `python -m benchmarks.cuda [search] [gradients] [training] [attribution]`."""

import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch

from benchmarks.search import in_turn, rates, timed_tasks
from benchmarks.timing import best_seconds, print_table
from tensor_computer.learn.gradient.descent import Gradients
from tensor_computer.learn.mcmc.executors.cuda import CudaExecutor
from tensor_computer.statements.vocabulary import Vocabulary
from tensor_computer.tasks import classical
from train_harness.loop import completed
from train_harness.optimizers import Adam
from train_harness.run import Run
from train_harness.threads import cores
from umrnn import protocol_a
from umrnn.model import SatRNN
from umrnn.soap import Soap
from umrnn.training import Recipe, fit

TEXT = np.random.default_rng(0).integers(256, size=1 << 22)
WARM_STEPS, TIMED_STEPS = 4, 7


def search() -> None:
    """Whole rounds, with the host's restarts and copying."""
    rows = []
    for task in timed_tasks():
        gpu = rates(task, partial(CudaExecutor, device=torch.device("cuda")), rounds=1)[0]
        one, every = rates(task, run_jobs=in_turn, rounds=2)[0], rates(task)[0]
        rows.append((task.name, one, every, gpu, gpu / every))
    print_table("Search, in candidates a second", ("Task", "One core", f"{cores()} cores", "GPU", "Speed-up"), rows)


def gradients() -> None:
    """The median step of descent on `bubble_pass`, with eight cases for each row."""
    task = classical.bubble_pass
    vocabulary, cases = Vocabulary(task.signature), task.training(np.random.default_rng(0), 512)

    def seconds(rows: int, device: str) -> float:
        starts: dict[int, float] = {}

        def schedule(step: int, _: int) -> float:
            starts.setdefault(step, _now())
            if step == WARM_STEPS + TIMED_STEPS:
                run.interrupted = True
            return 1.0

        run, settings = Run(quiet=True, device=device), Gradients(restarts=rows, work=np.inf, lr_schedule=schedule)
        completed(settings.descend(run, task.name, vocabulary, cases, judge=lambda _: (0.0, False)))
        return float(np.median(np.diff([*starts.values()][WARM_STEPS:])))

    _compare("A step of gradient descent", "{:,} rows", [(16,), (128,), (1024,)], seconds)


def training() -> None:
    """An update on 50 symbols of each stream."""

    def seconds(units: int, batch: int, optimizer: str, steps: int, device: str) -> float:
        run, ends = Run(quiet=True, device=device), []
        recipe = Recipe(1, batch=batch, score_every=None, optimizer={"Adam": Adam, "SOAP": Soap}[optimizer])

        def observe(step: int, _: object) -> None:
            if step in (WARM_STEPS, WARM_STEPS + steps):
                ends.append(_now())

        fit(run, SatRNN(units).to(device), TEXT[: (WARM_STEPS + steps) * batch * 50 + 1], recipe, observe)
        return (ends[1] - ends[0]) / steps

    sizes = [(128, 1, "Adam", 1000), (128, 16, "Adam", 200), (128, 64, "Adam", 100), (128, 64, "SOAP", 100)]
    sizes += [(512, 1, "Adam", 40), (512, 64, "Adam", 20), (1024, 256, "Adam", 4)]
    _compare("An update of the RNN", "{:,} units, batch {}, {}", sizes, seconds)


def attribution() -> None:
    """Protocol A on a new model."""

    def seconds(units: int, symbols: int, device: str) -> float:
        torch.manual_seed(0)
        return best_seconds(partial(protocol_a.sweep, SatRNN(units).to(device), TEXT[:symbols]), repeats=1)

    _compare("Protocol A", "{} units, {:,} symbols", [(128, 1024), (128, 16384), (512, 1024)], seconds)


def _compare(title: str, label: str, sizes: Sequence[tuple[Any, ...]], seconds: Callable[..., float]) -> None:
    times = [(label.format(*size), seconds(*size, "cpu"), seconds(*size, "cuda")) for size in sizes]
    rows = [(name, 1e3 * cpu, 1e3 * gpu, cpu / gpu) for name, cpu, gpu in times]
    print_table(f"{title}, in ms", ("Size", "CPU", "GPU", "Speed-up"), rows)


def _now() -> float:
    torch.cuda.synchronize()
    return time.perf_counter()


def main() -> None:
    """The parts that the command line names, or all."""
    if not torch.cuda.is_available():
        sys.exit("This benchmark needs a CUDA GPU.")
    print(f"{torch.cuda.get_device_name()}, {cores()} cores, {torch.get_num_threads()} torch threads")
    parts = {part.__name__: part for part in (search, gradients, training, attribution)}
    for name in sys.argv[1:] or parts:
        parts[name]()


if __name__ == "__main__":
    main()
