"""Description length in bits: the one cost that orders the search, picks among programs and weighs their evidence."""

import math
import re
import tomllib
from collections.abc import Collection, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from tensor_computer.language.schema import Schema
from tensor_computer.language.tree import (
    Call,
    Comprehension,
    Constant,
    Function,
    Tree,
    Variable,
    bound_by,
    children,
    parameters,
)
from tensor_computer.language.types import Type

WORD = re.compile(r"([^\W\d_]{2,})")
CHARACTER_BITS = 5.5
PUNCTUATION_BITS = 3.5  # separators are the commonest constants in programs on text
RIVAL_BITS = 4.0  # a program that is longer by no more than this is about as likely
SEPARATOR_BITS = 8.0  # for joining with anything but a literal, which people seldom do
LOOP_PART_BITS = 2.0  # for a test, an index, a state or a further source


@cache
def node_bits(kind: str, wrapping: bool = False) -> dict[str, float]:
    """The bits that it takes to choose each kind of node, among those that give a type of this kind."""
    table = _table()
    odds = table["any"] | table[kind] | (table["sequence"] if kind in ("text", "list") else {})
    if wrapping and kind == "int":
        odds |= table["wrapping"]
    total = sum(odds.values())
    return {name: math.log2(total / weight) for name, weight in odds.items()}


def integer_bits(value: int, bits: int | None = None) -> float:
    """The bits that spell an integer. Small ones are short, and so are round ones in decimal or in binary."""
    if bits is not None and value >= 1 << (bits - 1):
        return min(bits + 2.0, integer_bits(value - (1 << bits)))
    size = abs(value)
    shortest = _natural_bits(size)
    if size >= 10 and (zeros := len(str(size)) - len(str(size).rstrip("0"))):
        shortest = min(shortest, 1.5 + _natural_bits(size // 10**zeros) + _natural_bits(zeros - 1))
    if size >= 15 and (size.bit_count() == 1 or (size + 1).bit_count() == 1):
        shortest = min(shortest, 3.0 + _natural_bits(size.bit_length()))
    return shortest + (1.0 if value < 0 else 0.3)


def shortest_integer(low: int, high: int) -> int:
    """The integer from `low` to `high` that takes the fewest bits, which is the roundest."""
    if high < 0:
        return -shortest_integer(-high, -low)
    low = max(low, 0)
    multiples = (-(-low // step) * step for zeros in range(len(str(high))) for step in (5 * 10**zeros, 10**zeros))
    powers = (2 ** low.bit_length() - 1, 2 ** (low - 1).bit_length())
    inside = [value for value in (*multiples, *powers) if low <= value <= high]
    return min(inside, key=lambda value: integer_bits(value) - (value % 5 == 0))


def literal_bits(value: Any, bits: int | None = None, labels: Collection[str] = ()) -> float:
    """The bits that spell a constant's value. A text or a word that is among `labels` need only be picked out."""
    if isinstance(value, bool):
        return 1.0
    if isinstance(value, int):
        return integer_bits(value, bits)
    if isinstance(value, str):
        return 0.5 + sum(_word_bits(part, labels) for part in ([value] if value in labels else WORD.split(value)))
    return _natural_bits(len(value)) + sum(literal_bits(item, bits, labels) for item in value)


def tree_bits(tree: Tree, scope: Mapping[Type, int], bits: int | None = None, labels: Collection[str] = ()) -> float:
    """A tree's description length, where `scope` counts the variables of each type."""
    choices = node_bits(tree.type.kind, bits is not None)
    match tree:
        case Constant():
            return choices["constant"] + literal_bits(tree.value, bits, labels)
        case Variable():
            return choices["variable"] + math.log2(max(1, scope.get(tree.type, 1)))
        case Call():
            unusual = SEPARATOR_BITS if tree.operation == "join" and not isinstance(tree.operands[0], Constant) else 0.0
            return (
                unusual + choices[tree.operation] + sum(tree_bits(each, scope, bits, labels) for each in tree.operands)
            )
    bound, inner = bound_by(tree), dict(scope)
    for variable in bound:
        inner[variable.type] = inner.get(variable.type, 0) + 1
    own = choices[type(tree).__name__.lower()] + LOOP_PART_BITS * (len(bound) - 1)
    if isinstance(tree, Comprehension) and tree.test is not None and tree.element not in tree.items:
        own += LOOP_PART_BITS
    if isinstance(tree, Comprehension) and tree.states and tree.states[0].update == tree.element:
        own -= tree_bits(tree.element, inner, bits, labels)  # a scan that gives its state spells the update once
        match tree.element:
            case Call("if", (Call("equal", (tree.index, Constant(0))), first, rest)) if first in tree.items:
                own -= tree_bits(tree.element, inner, bits, labels) - tree_bits(rest, inner, bits, labels)
    return own + sum(tree_bits(child, inner, bits, labels) for child in children(tree))


def description_length(function: Function) -> float:
    """A whole program's length in bits."""
    types = [variable.type for variable in parameters(function.schema)]
    scope = {each: types.count(each) for each in types}
    labels = labels_of(function.schema)
    return sum(tree_bits(tree, scope, function.schema.bits, labels) for tree in function.results)


def labels_of(schema: Schema) -> frozenset[str]:
    """The labels of the arguments' categories, and their text's recurring words. A result's must still be spelled."""
    return frozenset([*schema.words, *(label for column in schema.arguments for label in column.labels)])


def _word_bits(word: str, labels: Collection[str]) -> float:
    spelled = sum(CHARACTER_BITS if each.isalnum() else PUNCTUATION_BITS for each in word)
    return min(spelled, 1.0 + math.log2(len(labels))) if word in labels else spelled


def _natural_bits(value: int) -> float:
    """Elias's delta code, smoothed."""
    length = math.log2(value + 2)
    return length + 1.5 * math.log2(length)


@cache
def _table() -> dict[str, dict[str, float]]:
    return tomllib.loads(Path(__file__).with_name("odds.toml").read_text(encoding="utf-8"))
