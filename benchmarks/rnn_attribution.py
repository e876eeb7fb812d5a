"""Protocol A beside C at `-O3 -march=native -ffast-math`, which counts one scoring and one scope, and beside Captum.
The model is the original sat-RNN.

python -m benchmarks.rnn_attribution [MODEL TEXT]

It reads that model and enwik9's first 1,024 bytes from ../shared/data, or any raw 128-unit model and text.
"""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from benchmarks.timing import best_seconds, clock_for, print_table
from umrnn import protocol_a
from umrnn.files import models
from umrnn.model import SatRNN
from umrnn.prediction import DEPTH
from umrnn.traces import input_gradients

QUICK = True
TITLE = "Protocol A"
FOLDER = Path(__file__).parent
SHARED = FOLDER.parents[1] / "shared" / "data"
LENGTH = 1024
ROUNDS = 10


def run_c(program: Path, files: list[Path], threads: int) -> tuple[float, list[float]]:
    """Its milliseconds and its mean counts. CPU time caps its clock, so that a busy machine cannot flatter us."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    output = subprocess.check_output([program, *files], env=os.environ | {"OMP_NUM_THREADS": str(threads)})
    milliseconds, *means = map(float, output.split())
    return min(milliseconds, 1e3 * (sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)), means


def against_c(model: SatRNN, text: bytes, files: list[Path]) -> None:
    """The whole sweep, on one thread and on all. For several, the C program is built with OpenMP."""
    rows = []
    for threads in sorted({1, torch.get_num_threads()}):
        torch.set_num_threads(threads)
        in_c = ours = float("inf")
        with tempfile.TemporaryDirectory() as scratch:
            program, source = Path(scratch, "q1_plain"), FOLDER / "baselines" / "q1_plain.c"
            flags = ["-O3", "-march=native", "-ffast-math"]
            if threads > 1:
                flags.append("-fopenmp")
            subprocess.run(["gcc", *flags, source, "-o", program, "-lm"], check=True)
            for _ in range(ROUNDS):
                milliseconds, means = run_c(program, files, threads)
                in_c = min(in_c, milliseconds)
                ours = min(ours, 1e3 * best_seconds(partial(protocol_a.sweep, model, text), 3, clock_for(threads)))
        found = [row["mean"] for row in protocol_a.sweep(model, text).table("notes")]
        np.testing.assert_allclose(found, means, rtol=0.005, atol=0.05)
        rows.append([threads, ours, in_c, in_c / ours])
    print_table("The whole sweep on 1,024 bytes", ["Threads of each", "Ours, ms", "C, ms", "Ratio"], rows)


def with_captum(model: SatRNN, tokens: Tensor) -> Tensor:
    """Gradient times input for each position with a whole window, (P, D + 1), as one batch through `nn.RNN`."""
    from captum.attr import InputXGradient

    rnn = nn.RNN(len(model.vocabulary), model.hidden, batch_first=True).requires_grad_(False)
    for ours, theirs in zip((model.wx, model.wh, model.bh, 0 * model.bh), rnn.parameters(), strict=True):
        theirs.copy_(ours)
    # The starting states are the model's own, so that chaos cannot part the two results.
    firsts = torch.cat([model.wh.new_zeros(1, model.hidden), model.states(tokens)])[: len(tokens) - DEPTH - 1]
    windows = functional.one_hot(tokens[:-1].unfold(0, DEPTH + 1, 1), len(model.vocabulary)).float().requires_grad_()
    method = InputXGradient(lambda inputs: model.read_out(rnn(inputs, firsts[None])[1][0]).log_softmax(-1))
    effects: Tensor = method.attribute(windows, target=tokens[DEPTH + 1 :])
    return effects.detach().sum(-1).flip(1)


def against_captum(model: SatRNN, text: bytes) -> None:
    """Gradient times input, for each of the last 51 bytes before each prediction."""
    ours, theirs = partial(input_gradients, model, text), partial(with_captum, model, model.tokens(text))
    expected = theirs()
    assert (ours()[DEPTH:] - expected).norm() < 0.01 * expected.norm()
    seconds = [best_seconds(side, 3, clock_for(torch.get_num_threads())) for side in (ours, theirs)]
    rows = [["Captum's InputXGradient", 1e3 * seconds[1], 1.0], ["ours", 1e3 * seconds[0], seconds[1] / seconds[0]]]
    print_table(f"Input attributions on 1,024 bytes, threads: {torch.get_num_threads()}", ["", "ms", "ratio"], rows)


def main() -> None:
    """Print both tables."""
    files = [Path(name) for name in sys.argv[1:]] or [SHARED / "sat_model.bin", SHARED / "enwik_head.bin"]
    if not (shutil.which("gcc") and all(path.is_file() for path in files)):
        print(f"Skipped: needs gcc, {' and '.join(map(str, files))}.")
        return
    model, text = models.load(files[0]).model.requires_grad_(False), files[1].read_bytes()[:LENGTH]
    assert isinstance(model, SatRNN)
    against_c(model, text, files)
    against_captum(model, text)


if __name__ == "__main__":
    main()
