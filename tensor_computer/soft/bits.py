"""Soft words. A word is a tensor whose last dimension holds its bits, lowest first, each from 0 to 1.

A weight is the probability that something happens, with a last dimension of 1. Leading dimensions are the batch, and
broadcast. At 0 and 1 every function here is exact.
"""

import operator
from collections.abc import Iterable, Sequence
from functools import lru_cache, reduce
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad
from torch.overrides import handle_torch_function, has_torch_function_unary

from tensor_computer.isa.semantics import WORD_BYTES
from train_harness.errors import UserError

WORD_BITS = 32
RARE = 2.0**-16  # no weight below this is divided by: it would magnify rounding errors


def check_width(width: int) -> None:
    """Refuse a word width that cannot be split into four bytes."""
    if width not in range(WORD_BYTES, WORD_BITS + 1, WORD_BYTES):
        raise UserError(f"width={width}: a word has a multiple of 4 bits, from 4 to {WORD_BITS}.")


def to_bits(values: Any, width: int = WORD_BITS) -> Tensor:
    """Integers of any shape as words, keeping their low `width` bits."""
    integers = torch.as_tensor(values, dtype=torch.int64)
    return (integers[..., None] >> torch.arange(width, device=integers.device) & 1).float()


def from_bits(words: Tensor) -> Tensor:
    """The nearest signed integers."""
    bits = (words > 0.5).long()
    return (bits << torch.arange(bits.shape[-1], device=bits.device)).sum(-1) - (bits[..., -1] << bits.shape[-1])


def value_of(words: Tensor, *, signed: bool = True) -> Tensor:
    """The expected integers, in float64. Gradients pass."""
    places = 2.0 ** torch.arange(words.shape[-1], dtype=torch.float64, device=words.device)
    return words.double() @ torch.cat([places[:-1], -places[-1:] if signed else places[-1:]])


def inspectable(*tensors: Tensor) -> bool:
    """Whether work may be skipped on the strength of these values: they are at hand, and carry no gradient."""
    return all(tensor.is_cpu and not tensor.requires_grad for tensor in tensors)


def constant(values: int | range | tuple[int, ...], like: Tensor, width: int | None = None) -> Tensor:
    """Integers as words of the type, device and width of `like`. The result is shared: never change it."""
    return _constant(values, width or like.shape[-1], like.dtype, like.device)


@lru_cache(maxsize=4096)
def _constant(values: int | range | tuple[int, ...], width: int, dtype: torch.dtype, device: torch.device) -> Tensor:
    with torch.inference_mode(False):
        return to_bits(values, width).to(device, dtype)


def match(word: Tensor, candidates: Tensor) -> Tensor:
    """The probability that a word equals each of the candidates (..., n, width), as (..., n)."""
    word = word[..., None, :]
    agreement = torch.lerp(1 - word, word, candidates)
    if agreement.device.type == "cpu":
        return agreement.prod(-1)
    while agreement.shape[-1] > 1:  # the gradient of `prod` looks for zeros, which makes the host wait
        agreement = torch.mul(*pad(agreement, (0, agreement.shape[-1] % 2), value=1.0).chunk(2, -1))
    return agreement[..., 0]


def equals(word: Tensor, value: int) -> Tensor:
    """The weight of a word having this value."""
    return match(word, constant((value,), word))


def raised(word: Tensor, places: int) -> Tensor:
    """The last dimension moved up by a fixed number of places, with zeros coming in."""
    places = min(places, word.shape[-1])
    return pad(word[..., : word.shape[-1] - places], (places, 0))


def widened(word: Tensor, width: int, *, signed: bool = False) -> Tensor:
    """The same value in more bits."""
    if signed:
        return joined(word, word[..., -1:].expand(*word.shape[:-1], width - word.shape[-1]))
    return pad(word, (0, width - word.shape[-1]))


def joined(*parts: Tensor) -> Tensor:
    """The parts end to end in the last dimension, with their batches broadcast."""
    batch = np.broadcast_shapes(*(part.shape[:-1] for part in parts))
    return torch.cat([part.expand(*batch, part.shape[-1]) for part in parts], -1)


def stacked(words: Sequence[Tensor]) -> Tensor:
    """Words as the rows of a table, with their batches broadcast."""
    return torch.stack(torch.broadcast_tensors(*words), -2)


def total(terms: Iterable[Tensor]) -> Tensor:
    """The sum of one or more tensors."""
    return reduce(operator.add, terms)


def read(select: Tensor, table: Tensor) -> Tensor:
    """The rows of `table` (..., n, width), each by its share of `select` (..., n)."""
    return (select[..., None, :] @ table)[..., 0, :]


def write(table: Tensor, select: Tensor, value: Tensor) -> Tensor:
    """Move each row of `table` toward `value` by its share of `select`."""
    return torch.lerp(table, value[..., None, :], select[..., None])


def mix(usual: Tensor, others: Iterable[tuple[Tensor, Tensor]]) -> Tensor:
    """Values by their weights, which are of events that exclude each other; `usual` gets the weight left over."""
    return total([usual, *(weight * (value - usual) for weight, value in others if value is not usual)])


def bounded(words: Tensor) -> Tensor:
    """Bits without the rounding errors that took them past 0 or 1, which chains of adders would blow up."""
    if has_torch_function_unary(words):  # being traced
        return handle_torch_function(bounded, (words,), words)
    return words + (words.clamp(0, 1) - words).detach()


def share(part: Tensor, whole: Tensor) -> Tensor:
    """The weight of an event, given a wider one. It fades to 0 where the wider one is all but impossible."""
    return part / whole.clamp(min=RARE)


def straight_through(weights: Tensor) -> Tensor:
    """One-hot at the largest weight, with the gradient of the weights themselves."""
    hard = torch.zeros_like(weights).scatter_(-1, weights.argmax(-1, keepdim=True), 1.0)
    return hard + (weights - weights.detach())
