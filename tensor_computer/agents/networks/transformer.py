"""A one-layer transformer that reads "a b =" and predicts a number."""

import torch
from torch import Tensor, nn

from train_harness.errors import UserError

HEADS, TOKENS = 4, 3


class Transformer(nn.Module):
    """Attention and an MLP, both residual and without normalisation. Only the last position is run."""

    def __init__(self, numbers: int, width: int) -> None:
        super().__init__()
        if width < HEADS or width % HEADS:
            raise UserError(f"The transformer's width is a multiple of {HEADS}, not {width}.")
        self.equals = numbers
        self.embedding, self.positions = (
            nn.Parameter(torch.randn(n, width) / width**0.5) for n in (numbers + 1, TOKENS)
        )
        self.query, self.key, self.value, self.output = (nn.Linear(width, width, bias=False) for _ in range(4))
        self.mlp = nn.Sequential(nn.Linear(width, 4 * width), nn.ReLU(), nn.Linear(4 * width, width))
        self.unembedding = nn.Linear(width, numbers, bias=False)

    def forward(self, pairs: Tensor) -> Tensor:
        """From (pairs, 2) to (pairs, numbers)."""
        tokens = nn.functional.pad(pairs, (0, 1), value=self.equals)
        stream = nn.functional.embedding(tokens, self.embedding) + self.positions  # (pairs, tokens, width)
        last = stream[:, -1]
        query, key, value = (
            each.unflatten(-1, (HEADS, -1))
            for each in (self.query(last)[:, None], self.key(stream), self.value(stream))
        )
        attention = ((query * key).sum(-1, keepdim=True) / key.shape[-1] ** 0.5).softmax(1)
        last = last + self.output((attention * value).sum(1).flatten(1))
        return self.unembedding(last + self.mlp(last))
