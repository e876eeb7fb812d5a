"""Dreaming: making up programs to learn from, some at random and some like those of solved tasks.

A program drawn node by node is mostly dead code, which no examples could reveal. So they are drawn from a bank, as in
BUSTLE, where each is the cheapest way to its values. Longer ones come from giving the bank parts of solved programs.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from random import Random
from typing import Any

import numpy as np

from tensor_computer.language.cost import description_length
from tensor_computer.language.operations import OPERATIONS, result_type
from tensor_computer.language.tree import (
    Call,
    Constant,
    Function,
    Tree,
    Variable,
    children,
    constant,
    free_variables,
    parameters,
    substituted,
    walk,
)
from tensor_computer.language.types import BOOL, INT, Type
from tensor_computer.learn.odds.signatures import ROWS
from tensor_computer.learn.odds.table import Odds, choices_in, prior
from tensor_computer.learn.trees.bank import LEVELS, Bank
from tensor_computer.learn.trees.context import Context, Setting
from tensor_computer.learn.trees.goal import Goal
from tensor_computer.learn.trees.library import applications
from tensor_computer.learn.wake_sleep.examples import Example, function_of
from tensor_computer.learn.wake_sleep.inputs import made_up_rows

BANK_WORK, DRAWN = 400_000, 16  # for one bank, and the programs drawn from it
MUTANTS = 8  # of a solved program, beside those
MADE_UP_SHARE = 0.45  # of the banks, that owe nothing to solved tasks but their routines
PARTS, RELATIVES = 3, 12  # the subtrees that a bank is given, and the programs whose choices it favours
PART_BITS = 2.0
MOST_BITS = 90  # a longer program owes little to a bank
CONSTANTS = (-1, 0, 1, 1, 2, 2, 3, 4, 5, 6, 7, 10)


class Dreamer:
    """Makes up programs. Each call of `dream` gives a few on the same arguments."""

    def __init__(self, solved: Sequence[Example], library: Sequence[Function], random: Random) -> None:
        self.solved = [each for each in solved if description_length(each.function) <= MOST_BITS]
        self.library, self.random = library, random
        self._relatives = defaultdict(list)
        for example in self.solved:
            self._relatives[_family(example)].append(example)

    def dream(self) -> list[Example]:
        """Programs that may be undefined or constant on their rows."""
        random = self.random
        if not self.solved or random.random() < MADE_UP_SHARE:
            types, rows, bits = made_up_rows(random, ROWS)
            variables = [Variable(f"argument{at}", kind) for at, kind in enumerate(types)]
            trees = self._from_bank(variables, rows, bits, [], [])
        else:
            example = random.choice(self.solved)
            variables, bits = [*parameters(example.function.schema)], example.function.schema.bits
            rows = [*map(list, random.sample(example.rows, min(ROWS, len(example.rows))))]
            relatives = random.choices(self._relatives[_family(example)], k=RELATIVES)
            trees = self._from_bank(variables, rows, bits, [example, *relatives], [example.tree.type])
            for other in [example, *relatives][:MUTANTS]:  # on another task's rows, so that rows give no program away
                trees += self._applied(
                    function_of(self._mutant(other.tree), parameters(other.function.schema), bits), variables
                )
        return [Example(function_of(tree, variables, bits), rows) for tree in trees]

    def _from_bank(
        self,
        variables: list[Variable],
        rows: list[list[Any]],
        bits: int | None,
        relatives: list[Example],
        types: list[Type],
    ) -> list[Tree]:
        random = self.random
        routines = [each for each in self.library if each.schema.bits == bits]
        given = [*map(self._part, relatives[:PARTS]), *random.sample(routines, min(1, len(routines)))]
        parts = [tree for routine in given for tree in self._applied(routine, variables)]
        columns = dict(zip(variables, map(list, zip(*rows, strict=True)), strict=True))
        context = Context(Setting(np.random.default_rng(random.getrandbits(32)), bits), columns, {})
        context.leaves = dict.fromkeys(variables, 0.0) | {
            part: PART_BITS for part in parts if part not in variables and None not in context.column(part)
        }
        kinds = [*types, *types, *types, INT, BOOL, *(each.type for each in variables)]
        bank = Bank(
            Goal(context, kinds[0], [None] * len(rows)), range(len(rows)), BANK_WORK, _odds_like(relatives, bits)
        )
        bank.grow(BANK_WORK, LEVELS)
        entries = {kind: bank.of_type(kind, BANK_WORK) for kind in kinds}
        # Entries grow exponentially in number with their cost, so this draws every cost, and the higher ones more.
        drawn = [(entries[kind], random.random() ** 0.4) for kind in random.choices(kinds, k=DRAWN)]
        return [bank.tree(own[int(len(own) ** share) - 1]) for own, share in drawn if len(own)]

    def _part(self, example: Example) -> Function:
        parts = [part for part in walk(example.tree) if children(part)] or [example.tree]
        part = self.random.choice(parts)
        return function_of(part, sorted(free_variables(part), key=lambda each: each.name), example.function.schema.bits)

    def _applied(self, routine: Function, variables: list[Variable]) -> list[Tree]:
        """A routine on some of the variables, if any have the right types."""
        used = [each for each in parameters(routine.schema) if each in free_variables(routine.results[0])]
        trees = list(applications([function_of(routine.results[0], used, routine.schema.bits)], variables))
        return self.random.sample(trees, min(1, len(trees)))

    def _mutant(self, tree: Tree) -> Tree:
        """A tree with one constant or operation changed, or one operation left out."""
        node = self.random.choice([each for each in walk(tree) if isinstance(each, Call | Constant)] or [tree])
        return substituted(tree, {node: self.random.choice([node, *_replacements(node)])})


def _replacements(node: Tree) -> Iterator[Tree]:
    if isinstance(node, Constant) and node.type == INT:
        yield from map(constant, CONSTANTS)
    elif isinstance(node, Call):
        yield from (each for each in node.operands if each.type == node.type)
        names = _operations(tuple(each.type for each in node.operands), node.type)
        yield from (Call(name, node.operands, node.type) for name in names)


@cache
def _operations(operands: tuple[Type, ...], result: Type) -> list[str]:
    """The likeliest few of a signature."""
    names = [name for name, each in OPERATIONS.items() if name != "lookup" and result_type(each, operands) == result]
    return sorted(names, key=prior(False).bits[result.kind].__getitem__)[:7]


def _family(example: Example) -> tuple[object, ...]:
    schema = example.function.schema
    return schema.bits, frozenset(column.type for column in schema.arguments)


def _odds_like(examples: Sequence[Example], bits: int | None) -> Odds:
    """Odds by how often these programs make each choice."""
    counts = sum((choices_in(example.tree) for example in examples), Counter[str]())
    chances: dict[str, float] = {}
    for group, own in prior(bits is not None).bits.items():
        if total := sum(counts[f"{group} {name}"] for name in own):
            chances |= {f"{group} {name}": counts[f"{group} {name}"] / total for name in own}
    return prior(bits is not None).mixed_with(chances)
