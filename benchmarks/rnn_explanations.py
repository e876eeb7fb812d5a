"""Occlusion and integrated gradients on a two-layer LSTM, beside Captum's on `nn.LSTM`, on one thread.

python -m benchmarks.rnn_explanations

The model is the public character LSTM in ../shared/suites, with weights that take no gradients. Captum is timed at its
default batch size and at its best; for every prediction, only with one batch for each.
"""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from benchmarks.timing import best_seconds, clock_for, print_table
from umrnn.api import Explanation, from_module, occlusions
from umrnn.files import text

QUICK = True
TITLE = "Explaining an LSTM"
MODEL = Path(__file__).parents[2] / "shared" / "suites" / "lstm_darwin.npz"
LENGTH = 100
ROUNDS = 3


class CharacterLSTM(nn.Module):
    """The model as its file has it."""

    def __init__(self) -> None:
        super().__init__()
        self.embedding, self.lstm = nn.Embedding(100, 128), nn.LSTM(128, 128, 2, batch_first=True)
        self.out = nn.Linear(128, 100)
        self.load_state_dict({name: torch.from_numpy(weights) for name, weights in np.load(MODEL).items()})

    def forward(self, tokens: Tensor) -> Tensor:
        """The log-probabilities (B, V) after tokens (B, T)."""
        return self.from_embedded(self.embedding(tokens))

    def from_embedded(self, embedded: Tensor) -> Tensor:
        """The same, from (B, T, E), which Captum perturbs."""
        logits: Tensor = self.out(self.lstm(embedded)[0][:, -1])
        return logits.log_softmax(-1)


def row(name: str, ours: Callable[[], Tensor], theirs: list[Callable[[], Tensor]]) -> list[object]:
    """The times, once the results are seen to agree. The first of `theirs` has Captum's default batch size."""
    error = (ours() - theirs[0]()).abs().max().item()
    assert error < 1e-3, error
    mine, *others = (best_seconds(side, ROUNDS, clock_for(1)) for side in (ours, *theirs))
    return [name, 1e3 * mine, 1e3 * others[0], others[0] / mine, 1e3 * min(others), min(others) / mine, f"{error:.0e}"]


def main() -> None:
    """Print the table."""
    if not MODEL.is_file():
        print(f"Skipped: needs {MODEL}.")
        return
    from captum.attr import IntegratedGradients, Occlusion

    torch.set_num_threads(1)
    net, symbols = (
        CharacterLSTM().eval().requires_grad_(False),
        json.loads(MODEL.with_suffix(".vocab.json").read_text()),
    )
    model = from_module(net, vocab=sorted(symbols, key=symbols.get))
    tokens = model.tokens("".join(c for c in text.SAMPLE.read_text()[-400:] if c in symbols))[: LENGTH + 1]
    embedded = net.embedding(tokens[None, :-1])

    def occluded(batch: int, length: int = LENGTH) -> Tensor:
        settings = {"target": int(tokens[length]), "perturbations_per_eval": batch}
        found: Tensor = Occlusion(net.from_embedded).attribute(embedded[:, :length], (1, 128), **settings)
        return found[0, :, 0].flip(0)

    def integrated(batch: int | None) -> Tensor:
        method = IntegratedGradients(net.from_embedded)
        found: Tensor = method.attribute(embedded, target=int(tokens[-1]), internal_batch_size=batch)
        return found[0].sum(1).flip(0)

    def everywhere() -> Tensor:
        return torch.stack([nn.functional.pad(occluded(t, t), (0, LENGTH - t)) for t in range(1, LENGTH + 1)])

    last = partial(Explanation, model, tokens, LENGTH - 1, LENGTH)
    rows = [
        row("Occlusion, one prediction", lambda: last().occlusion(), [partial(occluded, n) for n in (1, 25, LENGTH)]),
        row("Occlusion, every prediction", partial(occlusions, model, tokens, LENGTH - 1), [everywhere]),
        row(
            "Integrated gradients, 50 steps",
            lambda: last().integrated_gradients(),
            [partial(integrated, n) for n in (None, 25)],
        ),
    ]
    print_table(
        f"On {LENGTH} characters",
        ["", "Ours, ms", "Captum, ms", "Ratio", "At its best batch, ms", "Ratio", "Largest difference"],
        rows,
    )


if __name__ == "__main__":
    main()
