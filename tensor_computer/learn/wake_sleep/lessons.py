"""An example as the network sees it: the signature of its rows, and what its program is made of."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

import numpy as np

from tensor_computer.language.tree import Call, Constant, Function, Tree, parameters, walk
from tensor_computer.learn.odds.model import CALLS, USES
from tensor_computer.learn.odds.signatures import ROWS, Signature, signature
from tensor_computer.learn.odds.table import choices_in
from tensor_computer.learn.trees.context import Context, Setting, frozen
from tensor_computer.learn.wake_sleep.examples import Example
from tensor_computer.learn.wake_sleep.mining import called_by

MOST_NODES = 60  # a longer program is a table in disguise
UNUSED = np.random.default_rng(0)  # a context needs a generator, though evaluating draws nothing


class Lesson(NamedTuple):
    """`targets` counts the program's choices, and holds a 1 for each type that it uses and routine that it calls."""

    signature: Signature
    targets: Counter[str]


def lesson_of(example: Example, library: Sequence[Function], random: Random) -> Lesson | None:
    """The lesson of a few of an example's rows, unless the program is mostly undefined or constant there."""
    function, nodes = example.function, list(walk(example.tree))
    variables, bits = parameters(function.schema), function.schema.bits
    rows = random.sample(example.rows, min(ROWS, len(example.rows)))
    columns = {each: [row[at] for row in rows] for at, each in enumerate(variables)}
    results = Context(Setting(UNUSED, bits), columns, {}).column(example.tree)
    defined = [at for at, result in enumerate(results) if result is not None]
    if len(nodes) > MOST_NODES or 2 * len(defined) <= len(rows) or len({frozen(results[at]) for at in defined}) < 2:
        return None
    arguments = [(each.type, [values[at] for at in defined]) for each, values in columns.items()]
    parts = [*_terms(example.tree)] if bits is None else [example.tree]
    targets = sum(map(choices_in, parts), Counter[str]())
    targets.update({f"{USES} {node.type}" for node in nodes})
    targets.update(f"{CALLS} {at}" for at in called_by(example.tree, library))
    found = signature(arguments, (example.tree.type, [results[at] for at in defined]), bits)
    return Lesson({sys.intern(name): strength for name, strength in found.items()}, targets)  # to save memory


def _terms(tree: Tree) -> Iterator[Tree]:
    """What a bank must hold for a tree to be found: the weights of a sum, and its constant, are solved for."""
    match tree:
        case Call("add" | "subtract", (a, b)):
            yield from (*_terms(a), *_terms(b))
        case Call("multiply", (Constant(), term)) | Call("multiply", (term, Constant())):
            yield from _terms(term)
        case Constant():
            pass
        case _:
            yield tree
