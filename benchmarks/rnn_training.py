"""Training by hand-written BPTT beside `nn.RNN` with autograd and a fused optimiser. Both read the same chunks, carry
the state and clip the gradient. The ratio falls as models grow, because both then spend their time in matrix products.

OMP_NUM_THREADS sets the threads of both.
"""

from functools import partial

import torch
from torch import Tensor

from benchmarks.baselines import autograd_rnn
from benchmarks.timing import best_seconds, clock_for, print_table
from train_harness.optimizers import SGD, Adam
from train_harness.run import Run
from umrnn.files import text
from umrnn.model import SatRNN
from umrnn.training import Recipe, fit

QUICK = True
TITLE = "Training an RNN"
OPTIMIZERS = {"SGD": (SGD, torch.optim.SGD, 0.01), "Adam": (Adam, torch.optim.Adam, 0.003)}
CASES = (  # optimiser, units, batch, bytes, epochs
    ("SGD", 128, 1, 1024, 10),
    ("Adam", 128, 1, 1024, 10),
    ("Adam", 100, 8, 16_001, 1),
    ("Adam", 256, 32, 16_001, 1),
    ("Adam", 512, 64, 16_001, 1),
)


def by_hand(tokens: Tensor, hidden: int, recipe: Recipe) -> None:
    """The project's own loop."""
    fit(Run(quiet=True), SatRNN(hidden), tokens, recipe)


def main() -> None:
    """Print the time of an epoch, for each case."""
    rows = []
    clock = clock_for(torch.get_num_threads())
    for optimizer, hidden, batch, size, epochs in CASES:
        tokens = torch.tensor(text.sample().data).long().repeat(size // 1024 + 1)[:size]
        kind, peer, rate = OPTIMIZERS[optimizer]
        recipe = Recipe(epochs, batch=batch, score_every=None, optimizer=partial(kind, lr=rate))
        ours = best_seconds(partial(by_hand, tokens, hidden, recipe), 3, clock) / epochs
        theirs = best_seconds(partial(autograd_rnn.train, tokens, hidden, batch, epochs, peer, rate), 2, clock) / epochs
        rows.append([optimizer, hidden, batch, size, 1e3 * ours, 1e3 * theirs, theirs / ours])
    header = ["optimiser", "units", "batch", "bytes", "ours, ms", "nn.RNN, ms", "ratio"]
    print_table(f"A training epoch, threads: {torch.get_num_threads()}", header, rows)


if __name__ == "__main__":
    main()
