"""What a typed program carries beside its instructions: its schema and, if it was compiled from one, its tree.

That is one JSON object, in the directive `.types`. A tree is a nested list that starts with the kind of its root.
"""

import hashlib
import json
from dataclasses import replace
from typing import Any

from tensor_computer.isa.program import Program
from tensor_computer.language.schema import Schema
from tensor_computer.language.tree import (
    Call,
    Comprehension,
    Constant,
    Fold,
    Function,
    Let,
    State,
    Tree,
    Variable,
    While,
    call,
    parameters,
)
from tensor_computer.language.types import BOOL, INT, SMALLEST, TEXT, Type, item_of, list_of
from tensor_computer.language.values import schema_from_json, schema_to_json
from train_harness.errors import UserError

VERSION = 1
MAX_CHARACTERS = 1 << 22
MAX_NESTING = 150
SCALARS = {str(each): each for each in (INT, BOOL, TEXT)}
DAMAGED = "The program's .types directive is damaged."


def with_schema(program: Program, schema: Schema) -> Program:
    """A program that says what its arguments and results are."""
    return _with(program, schema=schema_to_json(schema))


def with_function(program: Program, function: Function) -> Program:
    """A program that carries the tree that it was compiled from."""
    tree = {"name": function.name, "results": [*map(tree_to_json, function.results)], "code": _fingerprint(program)}
    return _with(with_schema(program, function.schema), tree=tree)


def with_reading(program: Program, reading: dict[str, Any]) -> Program:
    """A program that carries a reader's own settings, so that new rows are read as its training rows were."""
    return _with(program, reading=reading)


def schema_of(program: Program) -> Schema | None:
    """A program's schema, if it has one."""
    stored = _stored(program).get("schema")
    return None if stored is None else schema_from_json(stored)


def reading_of(program: Program) -> dict[str, Any]:
    """What `with_reading` stored, if anything."""
    if not isinstance(reading := _stored(program).get("reading", {}), dict):
        raise UserError(DAMAGED)
    return reading


def function_of(program: Program) -> Function | None:
    """The tree that a program was compiled from. It has none once its instructions or its data have been edited."""
    stored, schema = _stored(program).get("tree"), schema_of(program)
    if stored is None or schema is None:
        return None
    try:
        if stored["code"] != _fingerprint(program):
            return None
        results = tuple(tree_from_json(each, schema) for each in stored["results"])
        if not results or [tree.type for tree in results] != [column.type for column in schema.results]:
            raise TypeError
        return Function(str(stored["name"]), schema, results)
    except (KeyError, TypeError):
        raise UserError(DAMAGED) from None


def _with(program: Program, **parts: Any) -> Program:
    return replace(program, types=json.dumps({"version": VERSION} | _stored(program) | parts, separators=(",", ":")))


def _stored(program: Program) -> dict[str, Any]:
    if not program.types:
        return {}
    if len(program.types) > MAX_CHARACTERS:
        raise UserError(f"The program's .types directive is longer than the limit of {MAX_CHARACTERS:,} characters.")
    try:
        stored = json.loads(program.types)
        version = stored["version"]
    except (KeyError, RecursionError, TypeError, ValueError):
        raise UserError(DAMAGED) from None
    if version != VERSION:
        raise UserError(f"The program's .types directive has version {version!r:.20}. Upgrade to open it.")
    return dict(stored)


def _fingerprint(program: Program) -> str:
    fields = ",".join(str(int(field)) for instruction in program.code for field in instruction)
    return hashlib.sha256(fields.encode() + program.data).hexdigest()[:16]


def tree_to_json(tree: Tree | None) -> Any:
    """A tree as nested lists."""
    match tree:
        case None:
            return None
        case Variable(name):
            return name
        case Constant(value, kind):
            return ["constant", str(kind), value]
        case Call(operation, operands):
            return [operation, *map(tree_to_json, operands)]
        case Let():
            return ["let", tree.variable.name, tree_to_json(tree.value), tree_to_json(tree.body)]
    states = [[*map(tree_to_json, state)] for state in tree.states]
    if isinstance(tree, While):
        return ["while", states, tree_to_json(tree.test), tree_to_json(tree.result)]
    loop = [
        states,
        [[*map(tree_to_json, pair)] for pair in zip(tree.items, tree.sources, strict=True)],
        tree_to_json(tree.index),
    ]
    if isinstance(tree, Fold):
        return ["fold", *loop, tree_to_json(tree.result)]
    return ["comprehension", *loop, tree_to_json(tree.element), tree_to_json(tree.test)]


def tree_from_json(stored: Any, schema: Schema) -> Tree:
    """The tree that `tree_to_json` stored, over a schema's arguments."""
    try:
        return _from_json(stored, {variable.name: variable for variable in parameters(schema)}, 0)
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
        raise UserError(DAMAGED) from None


def _from_json(stored: Any, scope: dict[str, Variable], nesting: int) -> Tree:
    """A tree in which every variable is bound and every type is right, or else a built-in exception."""
    if nesting > MAX_NESTING:
        raise UserError(f"The program's tree is nested more than {MAX_NESTING} deep.")

    def inner(part: Any, *bound: Variable | None, wanted: Type | None = None) -> Tree:
        new = {variable.name: variable for variable in bound if variable}
        tree = _from_json(part, scope | new, nesting + 1)
        if new.keys() & scope or len(new) < len([*filter(None, bound)]) or wanted not in (None, tree.type):
            raise TypeError
        return tree

    match stored:
        case str(name):
            return scope[name]
        case ["constant", str(kind), value]:
            return Constant(_value(value, _type(kind)), _type(kind))
        case ["let", str(name), value, body]:
            variable = Variable(name, (bound := inner(value)).type)
            return Let(variable, bound, inner(body, variable))
        case ["while" | "fold" | "comprehension" as kind, list(carried), *rest]:
            starts = [inner(start) for _, start, _ in carried]
            held = [Variable(str(state[0]), start.type) for state, start in zip(carried, starts, strict=True)]
            pairs, index_name = ([], None) if kind == "while" else rest[:2]
            sources = tuple(inner(source) for _, source in pairs)
            items = tuple(Variable(str(pair[0]), item_of(each.type)) for pair, each in zip(pairs, sources, strict=True))
            index = None if index_name is None else Variable(str(index_name), INT)
            turn = (*held, *items, index)
            updates = [inner(state[2], *turn, wanted=start.type) for state, start in zip(carried, starts, strict=True)]
            states = tuple(map(State, held, starts, updates))
            if kind == "while":
                return While(states, inner(rest[0], *held, wanted=BOOL), inner(rest[1], *held))
            if not sources:
                raise ValueError
            if kind == "fold":
                return Fold(items, sources, states, inner(rest[2], *held), index)
            test = None if rest[3] is None else inner(rest[3], *turn, wanted=BOOL)
            return Comprehension(items, sources, inner(rest[2], *turn), test, index, states)
    applied = call(stored[0], *map(inner, stored[1:]))
    if applied.operation == "lookup" and not all(isinstance(each, Constant) for each in applied.operands[1:]):
        raise TypeError
    return applied


def _type(name: str) -> Type:
    return SCALARS.get(name) or list_of(_type(name[len("list[") : -1]) if name else SCALARS[name])


def _value(stored: Any, kind: Type) -> Any:
    if kind.item is not None and isinstance(stored, list | tuple):
        return tuple(_value(item, kind.item) for item in stored)
    is_too_large = isinstance(stored, int) and not SMALLEST <= stored < 2**64
    if is_too_large or type(stored) is not {INT: int, BOOL: bool, TEXT: str}[kind]:
        raise TypeError
    return stored
