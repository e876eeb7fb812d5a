"""Trees for the solutions of linear systems."""

from collections.abc import Sequence
from functools import reduce

from tensor_computer.language.tree import Tree, call, constant


def is_power_of_two(number: int) -> bool:
    """Whether just one bit is set."""
    return number.bit_count() == 1


def combination(terms: Sequence[tuple[int, Tree]], offset: int = 0) -> Tree:
    """Σ factor · term + offset, as a person would write it: with no factor of 1, and a term that is added first."""
    parts = [
        (factor > 0, term if abs(factor) == 1 else call("multiply", abs(factor), term))
        for factor, term in terms
        if factor
    ]
    if offset or not parts:
        parts.append((offset >= 0, constant(abs(offset))))
    first = next((part for part in parts if part[0]), parts[0])
    parts.remove(first)
    total = first[1] if first[0] else call("negate", first[1])
    for adds, term in parts:
        total = call("add" if adds else "subtract", total, term)
    return total


def reduced(tree: Tree, modulus: int) -> Tree:
    """A remainder, as a mask where it can be one."""
    return call("bit_and", tree, modulus - 1) if is_power_of_two(modulus) else call("modulo", tree, modulus)


def byte_swap(value: Tree, size: int) -> Tree:
    """A value of so many bytes, with those in the opposite order."""
    parts: list[Tree] = []
    for at in range(size):
        byte = call("shift_right", value, 8 * at) if at else value
        byte = byte if at == size - 1 else call("bit_and", byte, 255)
        parts.append(byte if at == size - 1 else call("shift_left", byte, 8 * (size - 1 - at)))
    return joined("bit_or", parts)


def joined(operation: str, parts: Sequence[Tree]) -> Tree:
    """At least one tree, combined from the left."""
    return reduce(lambda a, b: call(operation, a, b), parts)
