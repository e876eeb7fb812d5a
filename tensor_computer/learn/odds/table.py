"""A table of odds, and the choices in a program that it prices.

A program is a series of choices, each within a group: a node among those of its kind of type, the form of a loop, or a
small integer. The choice `int add` is the node `add` in the group `int`.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import TypeAlias

from tensor_computer.language.cost import LOOP_PART_BITS, integer_bits, node_bits
from tensor_computer.language.tree import Call, Comprehension, Constant, Function, Tree, walk
from tensor_computer.language.types import INT

NearMisses: TypeAlias = Sequence[tuple[Tree, float]]  # each with the share of the rows that it fits

KINDS = ("int", "bool", "text", "list")
LOOP_FORMS = {"map": 0.0, "filter": 1.0, "zip": LOOP_PART_BITS - 1, "scan": LOOP_PART_BITS}
INTEGERS = range(-8, 13)
OTHER = "other"  # an integer that is not among those
PRIOR_SHARE = 0.15  # of every learned chance, so that no choice is more than 3 bits dearer than in the prior


@dataclass(frozen=True)
class Odds:
    """The order in which a bank tries expressions."""

    bits: Mapping[str, Mapping[str, float]]  # for each group, the bits of each choice
    delays: Mapping[str, float] = field(default_factory=dict)  # by how many bits the entries of a type are put off
    routines: Sequence[tuple[Function, float]] = ()  # to try on the variables, each with its bits

    def mixed_with(self, chances: Mapping[str, float]) -> "Odds":
        """Mostly these chances, of choices such as `int add`. A choice that they lack keeps its bits."""

        def mixed(chance: float | None, bits: float) -> float:
            return bits if chance is None else -math.log2((1 - PRIOR_SHARE) * chance + PRIOR_SHARE * 2**-bits)

        groups = self.bits.items()
        return replace(
            self,
            bits={group: {n: mixed(chances.get(f"{group} {n}"), b) for n, b in own.items()} for group, own in groups},
        )

    def favouring(self, near_misses: NearMisses) -> "Odds":
        """Probe's reweighting: a choice is cheaper if a tree that makes it is right in a large share of the rows."""
        fits: dict[str, float] = {}
        for tree, share in near_misses:
            fits |= {choice: max(share, fits.get(choice, 0.0)) for choice in choices_in(tree)}
        table = {}
        for group, own in self.bits.items():
            cheaper = {name: bits * (1 - fits.get(f"{group} {name}", 0.0) / 2) for name, bits in own.items()}
            excess = math.log2(sum(2**-bits for bits in cheaper.values()) / sum(2**-bits for bits in own.values()))
            table[group] = {name: bits + excess for name, bits in cheaper.items()}
        return replace(self, bits=table)


@cache
def prior(wrapping: bool) -> Odds:
    """The odds of the description length, which are the same for every task."""
    integers = {str(value): integer_bits(value) for value in INTEGERS} | {OTHER: 2.0}
    return Odds({kind: node_bits(kind, wrapping) for kind in KINDS} | {"loop": LOOP_FORMS, "integer": integers})


def choices_in(tree: Tree) -> Counter[str]:
    """How often a tree makes each choice."""
    found: Counter[str] = Counter()
    for node in walk(tree):
        found[f"{node.type.kind} {node.operation if isinstance(node, Call) else type(node).__name__.lower()}"] += 1
        if isinstance(node, Constant) and node.type == INT:
            found[f"integer {node.value if node.value in INTEGERS else OTHER}"] += 1
        elif isinstance(node, Comprehension):
            found[f"loop {_form(node)}"] += 1
    return found


def _form(loop: Comprehension) -> str:
    if loop.states:
        return "scan"
    if loop.test is not None:
        return "filter"
    return "zip" if len(loop.sources) > 1 else "map"
