"""Training by hand-written BPTT beside `nn.RNN` with autograd: `python -m benchmarks.rnn_training`.

Both read the same chunks, carry the state, clip the gradient and take the same optimiser's steps. Neither scores the
model between epochs. OMP_NUM_THREADS sets the threads of both.
"""

import time
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from benchmarks.timing import best_seconds, print_table
from train_harness.optimizers import SGD, Adam
from train_harness.run import Run
from umrnn.files import text
from umrnn.model import SatRNN
from umrnn.training import Recipe, fit

QUICK = True
SYMBOLS = 256
OPTIMIZERS = {"SGD": (SGD, torch.optim.SGD, 0.01), "Adam": (Adam, torch.optim.Adam, 0.003)}
CASES = (  # optimiser, units, batch, bytes, epochs
    ("SGD", 128, 1, 1024, 10),
    ("Adam", 128, 1, 1024, 10),
    ("Adam", 100, 8, 16_001, 1),
    ("Adam", 256, 32, 16_001, 1),
    ("Adam", 512, 64, 16_001, 1),
)


def with_autograd(tokens: Tensor, hidden: int, recipe: Recipe, optimizer: str) -> None:
    """The usual PyTorch loop, with its inputs encoded beforehand and a fused optimiser."""
    rnn, read_out = nn.RNN(SYMBOLS, hidden), nn.Linear(hidden, SYMBOLS)
    parameters = [*rnn.parameters(), *read_out.parameters()]
    _, kind, rate = OPTIMIZERS[optimizer]
    stepper = kind(parameters, lr=rate, fused=True)
    inputs, targets = (part.view(recipe.batch, -1).T.contiguous() for part in (tokens[:-1], tokens[1:]))
    one_hot = functional.one_hot(inputs, SYMBOLS).float()
    for _ in range(int(recipe.epochs or 1)):
        state = None
        for chunk, wanted in zip(one_hot.split(recipe.truncation), targets.split(recipe.truncation), strict=True):
            states, last = rnn(chunk, state)
            loss = functional.cross_entropy(read_out(states).flatten(0, 1), wanted.flatten(), reduction="sum")
            stepper.zero_grad()
            (loss / recipe.batch).backward()
            nn.utils.clip_grad_norm_(parameters, 5.0, foreach=True)
            stepper.step()
            state = last.detach()


def by_hand(tokens: Tensor, hidden: int, recipe: Recipe) -> None:
    """The project's own loop."""
    fit(Run(quiet=True), SatRNN(hidden), tokens, recipe)


def main() -> None:
    """Print the time of an epoch, for each case."""
    rows = []
    clock = time.process_time if torch.get_num_threads() == 1 else time.perf_counter  # other work disturbs it less
    for optimizer, hidden, batch, size, epochs in CASES:
        tokens = torch.tensor(text.sample().data).long().repeat(size // 1024 + 1)[:size]
        kind, _, rate = OPTIMIZERS[optimizer]
        recipe = Recipe(epochs, batch=batch, score_every=None, optimizer=partial(kind, lr=rate))
        ours = best_seconds(partial(by_hand, tokens, hidden, recipe), 3, clock) / epochs
        theirs = best_seconds(partial(with_autograd, tokens, hidden, recipe, optimizer), 3, clock) / epochs
        rows.append([optimizer, hidden, batch, size, 1e3 * ours, 1e3 * theirs, theirs / ours])
    header = ["optimiser", "units", "batch", "bytes", "ours, ms", "nn.RNN, ms", "ratio"]
    print_table(f"A training epoch, threads: {torch.get_num_threads()}", header, rows)


if __name__ == "__main__":
    main()
