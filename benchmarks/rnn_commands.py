"""Training a sat-RNN for ten epochs and analysing one, from the command line and from Python."""

import argparse
from array import array
from pathlib import Path
from random import Random

from benchmarks.processes import Job, floor, print_costs, python

QUICK = True
TITLE = "The RNN's commands"
WEIGHTS = 2 * 128 * 256 + 128 * 128 + 128 + 256
TEXT, MODEL = "open('{n}.txt', 'rb').read()", "from umrnn.model import SatRNN"
AUTOGRAD = (
    "`nn.RNN`",
    python(
        "import torch",
        "from benchmarks.baselines.autograd_rnn import train",
        f"train(torch.tensor(list({TEXT})), 128, 1, 10, torch.optim.Adam, 0.002)",
    ),
)


def text(length: int) -> bytes:
    """The start of a module of the standard library."""
    return Path(argparse.__file__).read_bytes()[:length]


def raw_model(_: int) -> bytes:
    """Random weights, which take as long to trace as any."""
    random = Random(0)
    return array("f", (random.uniform(-0.15, 0.15) for _ in range(WEIGHTS))).tobytes()


JOBS = (
    Job(
        "`tc-train +experiment=sat`",
        "tc-train +experiment=sat recipe.epochs=10 data=file data.path={n}.txt",
        *AUTOGRAD,
        1024,
        "bytes",
        {"{n}.txt": text},
    ),
    Job(
        "`tc-analyze`",
        "tc-analyze model=sat model.checkpoint=model.bin data=file data.path={n}.txt",
        *floor("numba", "torch", "hydra", "matplotlib.figure"),
        1024,
        "bytes",
        {"model.bin": raw_model},
    ),
    Job(
        "`fit`",
        python(
            MODEL,
            "from train_harness.run import Run",
            "from umrnn.training import Recipe, fit",
            f"fit(Run(quiet=True), SatRNN(), {TEXT}, Recipe(10))",
        ),
        *AUTOGRAD,
        1024,
        "bytes",
    ),
    Job(
        "`protocol_a.sweep`",
        python(MODEL, "from umrnn.protocol_a import sweep", f"sweep(SatRNN(), {TEXT})"),
        *floor("numba", "torch"),
        1024,
        "bytes",
    ),
)

if __name__ == "__main__":
    print_costs("Whole processes", JOBS)
