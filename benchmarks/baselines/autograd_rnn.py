"""The usual PyTorch loop for an RNN, with its inputs encoded beforehand and a fused optimiser."""

from typing import Any

from torch import Tensor, nn
from torch.nn import functional

SYMBOLS, TRUNCATION, CLIP = 256, 50, 5.0


def train(tokens: Tensor, hidden: int, batch: int, epochs: int, optimizer: Any, rate: float) -> None:
    """Truncated BPTT, with the state carried from chunk to chunk."""
    rnn, read_out = nn.RNN(SYMBOLS, hidden), nn.Linear(hidden, SYMBOLS)
    parameters = [*rnn.parameters(), *read_out.parameters()]
    stepper = optimizer(parameters, lr=rate, fused=True)
    inputs, targets = (part.view(batch, -1).T.contiguous() for part in (tokens[:-1], tokens[1:]))
    one_hot = functional.one_hot(inputs, SYMBOLS).float()
    for _ in range(epochs):
        state = None
        for chunk, wanted in zip(one_hot.split(TRUNCATION), targets.split(TRUNCATION), strict=True):
            states, last = rnn(chunk, state)
            loss = functional.cross_entropy(read_out(states).flatten(0, 1), wanted.flatten(), reduction="sum")
            stepper.zero_grad()
            (loss / batch).backward()
            nn.utils.clip_grad_norm_(parameters, CLIP, foreach=True)
            stepper.step()
            state = last.detach()
