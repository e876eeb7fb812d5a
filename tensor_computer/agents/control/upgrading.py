"""The best policy in a checkpoint of release 0.1.0, which is a list of statements, as a tree."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from tensor_computer.agents.control.editing import folded, within_choices
from tensor_computer.agents.control.episodes import Episodes
from tensor_computer.agents.control.programs import compiled
from tensor_computer.agents.control.readings import WORDS
from tensor_computer.language.tree import Call, Tree, call, constant, walk
from tensor_computer.statements.generating.loops import NoStatementsError
from tensor_computer.statements.pseudocode import identifier
from tensor_computer.statements.vocabulary import VARIABLE
from train_harness.errors import UserError

ACTION, MEMORY = VARIABLE + 6, VARIABLE + 7
ZERO = constant(0)
MOST_NODES = 10_000
OPERATIONS = {"ADD": "add", "SUB": "subtract", "MUL": "multiply", "SHL": "shift_left", "SRA": "shift_right"}


def upgraded(state: dict[str, Any], episodes: Episodes) -> Tree:
    """The policy's action. If that depends on its word of memory, `episodes` is told how the word changes."""
    statements = ((state["forms"][kind], *fields) for kind, *fields in state["kept"][0]["row"].tolist())
    try:
        final, _ = _after(statements, {MEMORY: episodes.readings.variables[-1]}, _loads(episodes))
        tree, update = final.get(ACTION, ZERO), final[MEMORY]
        if not any([*islice(walk(each), MOST_NODES, MOST_NODES + 1)] for each in (tree, update)):
            tree = within_choices(folded(tree), *episodes.encoding.actions.counts)
            if episodes.readings.remembers(tree):
                episodes.remember(folded(update))
            compiled(tree, episodes.readings)
            return tree
    except (KeyError, ValueError, NoStatementsError):
        pass
    raise UserError(
        "The checkpoint, from 0.1.0, has a policy that is too large for a tree. "
        "`load_policy` still opens the folder. To learn further, start a new run."
    )


def _loads(episodes: Episodes) -> dict[str, Tree]:
    """The readings, by the names of the statements that loaded them."""
    named, labels = episodes.readings.named, episodes.task.labels
    loads: dict[str, Tree] = {reading.text: variable for variable, reading in named.items()}
    cells = {reading.tree: variable for variable, reading in named.items()}
    for at, index in enumerate(np.ndindex(episodes.encoding.parts[0].shape)):
        if (cell := call("item", WORDS, at)) in cells:
            key = f".{identifier(str(labels[at]))}" if labels else "".join(f"[{each}]" for each in index)
            loads["{A0}" + key] = cells[cell]
    return loads


def _after(statements: Iterator[Any], values: dict[int, Tree], loads: dict[str, Tree]) -> tuple[dict[int, Tree], str]:
    """The variables' values at the end of a block, and the statement that ends it."""
    for name, target, *operands in statements:
        a, b = (values.get(each, ZERO) if each >= VARIABLE else constant(each) for each in operands[:2])
        if name in ("end", "else"):
            return values, name
        if name.startswith("if_"):
            test, (then, ending) = call(name.removeprefix("if_"), a, b), _after(statements, {**values}, loads)
            otherwise = _after(statements, {**values}, loads)[0] if ending == "else" else values
            values = {key: _chosen(test, then.get(key, ZERO), otherwise.get(key, ZERO)) for key in then | otherwise}
        elif name in ("MOV", "abs", "SLT"):
            values[target] = {"MOV": a, "abs": call("abs", a), "SLT": call("if", call("less", a, b), 1, 0)}[name]
        elif name in (*OPERATIONS, "min", "max"):
            values[target] = call(OPERATIONS.get(name, name), a, b)
        else:
            values[target] = loads[name]
    return values, "end"


def _chosen(test: Tree, then: Tree, otherwise: Tree) -> Tree:
    """Nested tests are joined, or every rule would double the tree."""
    if isinstance(then, Call) and then.operation == "if" and then.operands[2] is otherwise:
        return call("if", call("and", test, then.operands[0]), then.operands[1], otherwise)
    return then if then is otherwise else call("if", test, then, otherwise)
