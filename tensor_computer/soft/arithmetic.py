"""Adders, shifters, a multiplier and a divider, built from soft gates. All bits of a word go through a gate at once."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad

from tensor_computer.soft.bits import bounded, constant, joined, raised, widened
from tensor_computer.soft.gates import Gates

SHIFT_BITS = 5


class Sum(NamedTuple):
    """The result of an addition or a subtraction."""

    word: Tensor
    negative: Tensor  # the sign before wrapping
    carry: Tensor  # for a subtraction, the borrow


def add(gates: Gates, a: Tensor, b: Tensor) -> Sum:
    """A parallel-prefix adder: each round doubles how far the carries have come."""
    unequal, both = gates.differ(a, b), gates.conjoin(a, b)
    carries, passes, reach = both, unequal, 1
    while reach < unequal.shape[-1]:
        if reach > 1:
            passes = gates.conjoin(passes, raised(passes, reach // 2))
        carries = gates.either(carries, gates.conjoin(passes, raised(carries, reach)))
        reach *= 2
    incoming = raised(carries, 1)
    negative = gates.either(both[..., -1:], gates.conjoin(unequal[..., -1:], 1 - incoming[..., -1:]))
    return Sum(gates.differ(unequal, incoming), negative, carries[..., -1:])


def subtract(gates: Gates, a: Tensor, b: Tensor) -> Sum:
    """The difference a − b, which is ~(~a + b)."""
    word, negative, borrow = add(gates, 1 - a, b)
    return Sum(1 - word, 1 - negative, borrow)


def negate_if(gates: Gates, condition: Tensor, word: Tensor) -> Tensor:
    """The word, or its negative."""
    return torch.lerp(word, subtract(gates, constant(0, word), word).word, condition)


def shift(word: Tensor, amount: Tensor, *, left: bool, signed: bool = False) -> Tensor:
    """A barrel shifter: each of the amount's low five bits moves the word by its own power of two."""
    width = word.shape[-1]
    for bit in range(min(SHIFT_BITS, width)):
        places = min(1 << bit, width)
        moved = raised(word, places) if left else widened(word, width + places, signed=signed)[..., places:]
        word = torch.lerp(word, moved, amount[..., bit : bit + 1])
    return word


def multiply(gates: Gates, a: Tensor, b: Tensor, width: int) -> Tensor:
    """The low `width` bits of the unsigned product. Carry-save adders turn three partial products into two."""
    count = b.shape[-1]
    columns = torch.arange(width, device=a.device) + count - torch.arange(count, device=a.device)[:, None]
    rows = gates.conjoin(pad(widened(a, width), (count, 0))[..., columns], b[..., None])  # (..., count, width)
    while (third := rows.shape[-2] // 3) > 0:
        x, y, z = (rows[..., part * third : (part + 1) * third, :] for part in range(3))
        unequal = gates.differ(x, y)
        carries = gates.either(gates.conjoin(x, y), gates.conjoin(unequal, z))
        rows = torch.cat([gates.differ(unequal, z), raised(carries, 1), rows[..., 3 * third :, :]], -2)
    return add(gates, rows[..., 0, :], rows[..., 1, :]).word


def divide(gates: Gates, a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    """The unsigned quotient and remainder, by long division."""
    remainder, digits = constant(0, a), []
    for bit in reversed(range(a.shape[-1])):
        remainder = joined(a[..., bit : bit + 1], remainder[..., :-1])
        difference = subtract(gates, remainder, b)
        remainder = bounded(torch.lerp(difference.word, remainder, difference.carry))
        digits.append(1 - difference.carry)
    return joined(*reversed(digits)), remainder


def divide_signed(gates: Gates, a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    """The quotient, truncated toward zero, and the remainder, which has the sign of `a`."""
    a_sign, b_sign = a[..., -1:], b[..., -1:]
    quotient, remainder = divide(gates, negate_if(gates, a_sign, a), negate_if(gates, b_sign, b))
    return negate_if(gates, gates.differ(a_sign, b_sign), quotient), negate_if(gates, a_sign, remainder)
