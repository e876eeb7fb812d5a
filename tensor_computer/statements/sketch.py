"""Reading a user's pseudocode as a row. `?` leaves an operand, an operator or a whole statement to the search,
and `?int` or `?bool` a whole expression.

def checksum(data):
    for byte in data:
        total = (total ? byte) & ?
        ?
    return total
"""

import ast
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tensor_computer.statements import flow
from tensor_computer.statements.forms import Family, is_operation
from tensor_computer.statements.parsing.allocation import allocate
from tensor_computer.statements.parsing.flattening import OPEN_OPERATIONS, OPENERS, TEMPORARY, Flattener, Statement
from tensor_computer.statements.parsing.source import HOLE, Source, functions_called, read_source
from tensor_computer.statements.pseudocode import fixed_names
from tensor_computer.statements.vocabulary import EMPTY, FIELDS, KIND, TARGET, VARIABLE, Row, Vocabulary
from train_harness.suggestions import suggestion


class Expression(NamedTuple):
    """A typed hole: the open statements that stand for it, and the variable that they leave its value in."""

    slots: range
    target: int
    type: str


class Sketch(NamedTuple):
    """A row, and the slots and fields in it that are left open. A hole at KIND keeps to its statement's family."""

    row: Row
    holes: tuple[tuple[int, int], ...]  # every field of a slot, where the whole statement is open; it starts EMPTY
    expression: Expression | None = None  # where the only hole is a typed one, outside any loop


def read_sketch(path_or_text: str | Path, vocabulary: Vocabulary, mask: int | None = None) -> Sketch:
    """The main routine of a file, or of a string of several lines. A `mask` on what it returns is left out."""
    source = read_source(path_or_text)
    return sketch_of(source, source.main, vocabulary, mask)


def sketch_of(
    source: Source, routine: ast.FunctionDef | None, vocabulary: Vocabulary, mask: int | None = None
) -> Sketch:
    """One routine. Its parameters go by position; without a `def`, by the signature's names."""
    if routine is None:
        parameters = [fixed_names(vocabulary)[VARIABLE + register] for register in vocabulary.arguments]
    elif len(parameters := parameters_of(source, routine)) != len(vocabulary.arguments):
        source.fail(routine, f"{routine.name} takes {len(parameters)} arguments, and the task {vocabulary.signature}.")
    if routine is not None:
        _name_self_calls(source, routine, vocabulary)
    fixed = {name: VARIABLE + register for name, register in zip(parameters, vocabulary.arguments, strict=True)}
    fixed |= {f"len({name})": variable + 1 for name, variable in fixed.items() if variable + 1 in vocabulary.lengths}
    flattener = Flattener(source, vocabulary, parameters)
    body = flow.reachable((routine or source).body)
    result = _flatten(flattener, body, fixed, mask)
    statements = flattener.statements
    _check_names(source, vocabulary, statements, fixed, result, body[-1])
    variables = allocate(source, vocabulary, statements, fixed, result)
    slots, holes = list[list[int]](), list[tuple[int, int]]()
    statements = [*_without_first_zeros(vocabulary, statements, variables)]
    for statement in statements:
        fields = [statement.target, *statement.operands]
        if statement.any_kind:
            holes.append((len(slots), KIND))
        holes += [(len(slots), at) for at, value in enumerate(fields, TARGET) if value == HOLE]
        values = [
            value if isinstance(value, int) else variables.get(str(value), vocabulary.writable[0]) for value in fields
        ]
        slots.append([statement.kind, *values, *[vocabulary.writable[0]] * FIELDS][:FIELDS])
    row = np.array(slots, np.int64).reshape(-1, FIELDS)
    return Sketch(row, tuple(holes), _only_expression(vocabulary, statements, holes, variables))


def _only_expression(
    vocabulary: Vocabulary, statements: list[Statement], holes: list[tuple[int, int]], variables: dict[str, int]
) -> Expression | None:
    slots = [at for at, statement in enumerate(statements) if statement.typed_hole]
    if sum(statements[at].any_kind for at in slots) != OPEN_OPERATIONS + 1 or any(at not in slots for at, _ in holes):
        return None
    opened = []
    for family in (vocabulary.forms[statement.kind].family for statement in statements[: slots[0]]):
        if family in OPENERS.values():
            opened.append(family)
        elif family == Family.END:
            opened.pop()
    if any(family != Family.IF for family in opened):
        return None
    last = [statements[at] for at in slots if statements[at].target][-1]
    return Expression(range(slots[0], slots[-1] + 1), variables[str(last.target)], last.typed_hole.lstrip(HOLE))


def parameters_of(source: Source, routine: ast.FunctionDef) -> list[str]:
    """The names of a routine's parameters."""
    declared = routine.args
    names = [parameter.arg for parameter in (*declared.posonlyargs, *declared.args)]
    if declared.vararg or declared.kwarg or declared.kwonlyargs or declared.defaults or len(set(names)) < len(names):
        source.fail(routine, "parameters must be plain, distinct names, with no defaults.")
    return names


def _name_self_calls(source: Source, routine: ast.FunctionDef, vocabulary: Vocabulary) -> None:
    """Whatever the user named the routine, have it call itself by the name that the vocabulary's statements use."""
    own_name = next((form.callee.name for form in vocabulary.forms if form.recursive and form.callee), None)
    for function in self_calls(routine):
        if own_name is None:
            source.fail(function, f"{routine.name} calls itself, which learn.limits.recursion=true allows.")
        function.id = own_name


def self_calls(routine: ast.FunctionDef) -> list[ast.Name]:
    """Where a routine calls itself. In one that is named like an operation, such as `max`, the name means that."""
    return [] if is_operation(routine.name) else [f for f in functions_called(routine) if f.id == routine.name]


def _flatten(flattener: Flattener, body: list[ast.stmt], fixed: dict[str, int], mask: int | None) -> str | None:
    """Add the body. Its last `return` needs no statement: this gives the variable that it leaves the result in."""
    vocabulary = flattener.vocabulary
    for node in (node for statement in body for node in ast.walk(statement) if isinstance(node, ast.Return)):
        match node.value:
            case ast.BinOp(value, ast.BitAnd(), ast.Constant(bits)) if bits == mask:
                node.value = value
    flattener.isolate_counters(body)
    last = body[-1]
    if vocabulary.signature.result is None:
        flattener.block(body[:-1] if isinstance(last, ast.Return) and last.value is None else body)
        return None
    if not flow.returns(body):
        flattener.source.fail(last, f"the routine must end by returning a value, as {vocabulary.signature} does.")
    if not isinstance(last, ast.Return) or last.value is None:
        flattener.block(body)
        return None
    flattener.block(body[:-1])
    if isinstance(last.value, ast.Name) and last.value.id != HOLE:
        if fixed.get(last.value.id) == vocabulary.result:
            return None
        if last.value.id not in fixed and vocabulary.locals:
            return last.value.id
    flattener.assign(TEMPORARY, last.value, last)
    return TEMPORARY


def _check_names(
    source: Source,
    vocabulary: Vocabulary,
    statements: list[Statement],
    fixed: dict[str, int],
    result: str | None,
    last: ast.stmt,
) -> None:
    known = {*fixed, *(str(s.target) for s in statements if vocabulary.forms[s.kind].writes_target)}
    if HOLE in known or any(statement.kind == EMPTY for statement in statements):
        return  # a hole may assign to anything
    for statement in (*statements, Statement(last, EMPTY, result)):
        for name in (statement.target, *statement.operands):
            if isinstance(name, str) and name not in (*known, HOLE):
                close = suggestion(name, (other for other in known if other.isidentifier()))
                source.fail(statement.node, f"nothing is ever assigned to {name}. {close}")


def _without_first_zeros(
    vocabulary: Vocabulary, statements: list[Statement], variables: dict[str, int]
) -> Iterator[Statement]:
    """The statements, less those that open the routine by setting to 0 what starts at 0."""
    untouched = set(vocabulary.locals)
    for statement in statements:
        form, variable = vocabulary.forms[statement.kind], variables.get(str(statement.target))
        if not (form.name == "MOV" and statement.operands == [0] and variable in untouched):
            untouched = untouched - {variable} if form.family >= Family.COMPUTE and statement.target != HOLE else set()
            yield statement
