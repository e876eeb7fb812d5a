"""Protocol A beside tuned C and Captum: `python -m benchmarks.rnn_attribution [MODEL TEXT]`.

It uses the original sat-RNN and enwik9's first 1,024 bytes from ../shared/data, or any raw 128-unit model and text.
"""

import resource
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from benchmarks.timing import best_seconds, print_table
from umrnn import explanation, protocol_a
from umrnn.files import models
from umrnn.model import SatRNN

QUICK = True
FOLDER = Path(__file__).parent
SHARED = FOLDER.parents[1] / "shared" / "data"
LENGTH, DEPTH = 1024, protocol_a.DEPTH
ROUNDS = 10


def run_c(program: Path, files: list[Path]) -> tuple[float, list[float]]:
    """Its milliseconds and its mean counts. CPU time caps its clock, so that a busy machine cannot flatter us."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    milliseconds, *means = map(float, subprocess.check_output([program, *files]).split())
    return min(milliseconds, 1e3 * (sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)), means


def against_c(model: SatRNN, text: bytes, files: list[Path]) -> None:
    """The whole sweep. The C program counts in one scoring and one scope, on one thread."""
    all_threads = torch.get_num_threads()
    best = dict.fromkeys(["C", *sorted({1, all_threads})], float("inf"))
    with tempfile.TemporaryDirectory() as scratch:
        program, source = Path(scratch, "q1_plain"), FOLDER / "baselines" / "q1_plain.c"
        subprocess.run(["gcc", "-O3", "-march=native", "-ffast-math", source, "-o", program, "-lm"], check=True)
        for _ in range(ROUNDS):
            milliseconds, means = run_c(program, files)
            best["C"] = min(best["C"], milliseconds)
            for threads in sorted({1, all_threads}):
                torch.set_num_threads(threads)
                best[threads] = min(best[threads], 1e3 * best_seconds(partial(protocol_a.sweep, model, text), 3))
    ours = [row["mean"] for row in protocol_a.sweep(model, text).table("notes")]
    np.testing.assert_allclose(ours, means, rtol=0.005, atol=0.05)
    rows = [
        [f"ours, threads: {name}" if name != "C" else "C, one thread", ms, best["C"] / ms] for name, ms in best.items()
    ]
    print_table("Protocol A on 1,024 bytes", ["", "ms", "ratio"], rows)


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
    """The effect of each of the last 51 bytes on each prediction."""
    ours, theirs = partial(explanation.input_effects, model, text), partial(with_captum, model, model.tokens(text))
    expected = theirs()
    assert (ours()[DEPTH:] - expected).norm() < 0.01 * expected.norm()
    seconds = best_seconds(ours), best_seconds(theirs, 2)
    rows = [["Captum's InputXGradient", 1e3 * seconds[1], 1.0], ["ours", 1e3 * seconds[0], seconds[1] / seconds[0]]]
    print_table(f"Input attributions on 1,024 bytes, threads: {torch.get_num_threads()}", ["", "ms", "ratio"], rows)


def main() -> None:
    """Print both tables."""
    files = [Path(name) for name in sys.argv[1:]] or [SHARED / "sat_model.bin", SHARED / "enwik_head.bin"]
    if not all(path.is_file() for path in files):
        print(f"Skipped: needs {' and '.join(map(str, files))}.")
        return
    model, text = models.load(files[0]).model.requires_grad_(False), files[1].read_bytes()[:LENGTH]
    against_c(model, text, files)
    against_captum(model, text)


if __name__ == "__main__":
    main()
