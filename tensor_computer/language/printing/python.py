"""A tree program as plain Python that needs only the standard library.

printed = to_python(function)
printed.source   # program.py
printed.name     # its entry
printed.short    # the function alone, for a terminal
"""

import inspect
import keyword
import re
import symtable
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from tensor_computer.language import runtime
from tensor_computer.language.printing.binding import distinct, shared
from tensor_computer.language.printing.code import Level
from tensor_computer.language.printing.idioms import with_idioms
from tensor_computer.language.printing.masks import masked
from tensor_computer.language.printing.merging import merged
from tensor_computer.language.printing.names import Names, named
from tensor_computer.language.printing.python_expressions import INFIX, LINE, Expressions
from tensor_computer.language.printing.steps import (
    Append,
    Assign,
    Branch,
    Each,
    Repeat,
    Return,
    Step,
    Steps,
    every_step,
    lowered,
    read_by,
)
from tensor_computer.language.printing.units import ROUNDINGS, in_own_units, own_type
from tensor_computer.language.schema import Column, Schema
from tensor_computer.language.tree import Call, Function, Tree, Variable, children, parameters, walk
from tensor_computer.language.types import INT
from tensor_computer.language.values import blank

INDENT = "    "
BREAKS: dict[int, tuple[str, ...]] = {
    Level.SUM: (" + ", " - "),
    Level.BIT_XOR: (" ^ ",),
    Level.BIT_OR: (" | ",),
    Level.AND: (" and ",),
    Level.OR: (" or ",),
}
COMPARE_LABELS = ("equal", "unequal", "lookup", "contains")
TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"| (?:[-+^|]|and|or) |.')
MODULES = ("itertools", "math", "re", "sys")
IMPORTED = {
    "datetime": ("date", "timedelta"),
    "decimal": (*sorted(f"ROUND_{mode.upper()}" for mode in ROUNDINGS.values()), "Decimal"),
}
HELPERS = dict(inspect.getmembers(runtime, inspect.isfunction))
BUILT_IN = (
    "abs", "all", "any", "chr", "dict", "divmod", "enumerate", "int", "len", "list", "max", "min", "next", "ord",
    "range", "reversed", "round", "set", "sorted", "str", "sum", "zip",
)  # fmt: skip
GLOBALS = frozenset({*MODULES, *IMPORTED["datetime"], *IMPORTED["decimal"], *HELPERS, *BUILT_IN})


class Printed(NamedTuple):
    """A program in Python."""

    name: str  # of the function to call
    source: str  # the whole file
    short: str  # without imports, helpers, and the lines that read arguments from JSON's types


def to_python(function: Function) -> Printed:
    """Print a program. A column called `date` or `sum` keeps its name unless the code needs Python's own."""
    trial = _print(function, GLOBALS).source
    return _print(function, GLOBALS & (names_in(trial) | {name for name in HELPERS if f"def {name}(" in trial}))


def whole_file(definitions: Sequence[str]) -> str:
    """Definitions, after the imports and the helpers that they use."""
    parts = list(definitions)
    used = names_in("\n".join(parts))
    parts = [inspect.getsource(helper) for name, helper in HELPERS.items() if name in used] + parts
    used = names_in("\n".join(parts))
    imports = [f"import {module}\n" for module in MODULES if module in used]
    for module, names in IMPORTED.items():
        if wanted := [name for name in names if name in used]:
            imports.append(f"from {module} import {', '.join(wanted)}\n")
    return "\n\n".join(filter(None, ["".join(imports), *parts]))


def names_in(source: str) -> set[str]:
    """The global names that code reads and does not define."""
    module = symtable.symtable(source, "<printed>", "exec")
    scopes, found = [module], set()
    for scope in scopes:
        scopes += scope.get_children()
        found |= {each.get_name() for each in scope.get_symbols() if each.is_global() and each.is_referenced()}
    return found - {each.get_name() for each in module.get_symbols() if each.is_assigned()}


def _print(function: Function, needed: frozenset[str]) -> Printed:
    schema = function.schema
    results = [masked(tree, schema.bits) if schema.bits else tree for tree in function.results]
    tree = distinct(shared(with_idioms(distinct(in_own_units(schema, results))), overflows=False))
    reserved = {*keyword.kwlist, *needed}
    entry, names = Names(reserved | HELPERS.keys()).take(function.name), Names(reserved)
    arguments = {
        Variable(variable.name, own_type(column)): names.take(column.name)
        for variable, column in zip(parameters(schema), schema.arguments, strict=True)
    }
    given = list(arguments.values())
    expressions = Expressions(names, any(column.hexadecimal for column in schema.used))
    steps = lowered(tree, comprehensions=True)
    used = set().union(*map(read_by, every_step(steps)))
    replaced = [list(arguments)[column.replaces] for column in schema.results if column.replaces is not None]
    may_alias = sum(column.depth > 0 for column in schema.results) > 1  # a result may hold the list that is replaced
    reading = []
    for (variable, name), column in zip(list(arguments.items()), schema.arguments, strict=True):
        is_key = _is_only_compared(variable, tree)
        value = _read(name, column, column.depth, expressions, names, is_key) if variable in used else name
        if variable in replaced and variable in used and (value != name or may_alias):
            arguments[variable], value = names.take(f"old {name}"), f"list({name})" if value == name else value
        if value != name:
            reading.append(f"{arguments[variable]} = {value}")
    steps = named(merged(steps, list(arguments), replaced), arguments, schema, names)
    body = list(_Statements(expressions, names, schema, given).block(steps))
    head = f"def {entry}({', '.join(given)}):\n"
    tables = ["".join(f"{name} = {text}\n" for text, name in expressions.tables.items())]
    source = whole_file([*tables, head + indented([*reading, *([""] if reading else []), *body])])
    shown = "".join(f"{name} = {text}\n" for text, name in expressions.tables.items() if name in "\n".join(body))
    if any(name != old for name, old in zip(arguments.values(), given, strict=True)):
        body = reading + body
    return Printed(entry, source, "\n".join(filter(None, [shown, head + indented(body)])))


def indented(lines: Sequence[str]) -> str:
    """The body of a function."""
    return "".join(f"{INDENT}{line}\n" if line else "\n" for line in lines)


def _is_only_compared(variable: Variable, tree: Tree) -> bool:
    users = [node for node in walk(tree) if variable in children(node)]
    return tree != variable and all(isinstance(node, Call) and node.operation in COMPARE_LABELS for node in users)


def _read(name: str, column: Column, depth: int, expressions: Expressions, names: Names, is_key: bool) -> str:
    """An argument as the program computes on it, from any way in which JSON can give it.

    A label that the program never saw keeps its letter case, unless it `is_key`, and so is only compared.
    """
    if column.blanks and depth == column.depth and (depth or column.kind != "date"):
        filled = f"{name} or {blank(column)!r}".replace("''", '""')
        value = _read(f"({filled})", replace(column, blanks=False), depth, expressions, names, is_key)
        return filled if value == f"({filled})" else value.replace(f"(({filled}))", f"({filled})")
    if depth:
        item = names.inner().take("x" if depth == 1 else "row")
        value = _read(item, column, depth - 1, expressions, names, is_key)
        return name if value == item else f"[{value} for {item} in {name}]"
    if column.kind == "decimal":
        return f"Decimal(str({name}))" if column.places else f"int(Decimal(str({name})))"
    if column.kind == "date":
        return f"date.fromisoformat(str({name}))" + (f" if {name} else None" if column.blanks else "")
    if column.kind != "category" or len({label.casefold() for label in column.labels}) < len(column.labels):
        return name
    for case in ("lower", "upper", "title"):
        if is_key and all(getattr(label, case)() == label for label in column.labels):
            return f"{name}.{case}()"
    labels = expressions.mapping(f"{name}_labels", [label.casefold() for label in column.labels], column.labels)
    return f"{labels}.get({name}.casefold(), {name})"


class _Statements:
    def __init__(self, expressions: Expressions, names: Names, schema: Schema, arguments: Sequence[str]) -> None:
        self._expressions, self._names, self._schema, self._arguments = expressions, names, schema, arguments

    def block(self, steps: Steps) -> Iterator[str]:
        match steps:
            case [*earlier, Append(found, Call(kept, operands)), Assign((state,), (Call(carried, same),))] if (
                {kept, carried} == {"divide", "modulo"} and operands == same and all(x.type == INT for x in same)
            ):
                digit = self._names.take("digit")
                targets = f"{state.name}, {digit}" if carried == "divide" else f"{digit}, {state.name}"
                yield from self.block(earlier)
                yield f"{targets} = divmod({', '.join(map(self._expressions.text, operands))})"
                yield f"{found.name}.append({digit})"
            case _:
                for step in steps:
                    yield from self._step(step)

    def _inside(self, head: str, steps: Steps) -> Iterator[str]:
        yield f"{head}:"
        yield from (INDENT + line for line in list(self.block(steps)) or ["pass"])

    def _step(self, step: Step) -> Iterator[str]:
        text = self._expressions.text
        match step:
            case Assign((target,), (Call(operation, (a, b)),)) if (
                a == target and operation in INFIX and target.type.kind not in ("list", "bool")
            ):
                yield f"{target.name} {INFIX[operation][0]}= {self._expressions.operand(b, operation).text}"
            case Assign((target,), (value,)):
                yield from self._wrapped(f"{target.name} = ", value)
            case Assign():
                yield f"{', '.join(map(text, step.targets))} = {', '.join(map(text, step.values))}"
            case Append():
                yield f"{step.target.name}.append({text(step.value)})"
            case Branch():
                yield from self._branch(step, "if")
            case Each():
                used = set().union(*map(read_by, every_step(step.body)))
                items = [item if item in used else Variable("_", item.type) for item in step.items]
                yield from self._inside(self._expressions.loop(items, step.sources, step.index), step.body)
            case Repeat():
                yield from self._inside(f"while {text(step.test)}", step.body)
            case Return((value,)) if self._schema.results[0].replaces is None:
                yield from self._wrapped("return ", value)
            case Return():
                yield from self._return([text(value) for value in step.values])
            case _:
                yield "break"

    def _wrapped(self, start: str, tree: Tree) -> list[str]:
        """A statement, with a line for each term if it ends in a long sum or a long condition."""
        text, level = self._expressions.code(tree)
        if len(start + text) <= LINE or level not in BREAKS:
            return [start + text]
        lines, depth = [""], 0
        for token in TOKEN.findall(text):
            depth += (token in "([{") - (token in ")]}")
            if depth == 0 and token in BREAKS[level]:
                lines.append("")
            lines[-1] += token
        return [f"{start}(", *(INDENT + line.strip() for line in lines), ")"]

    def _branch(self, step: Branch, word: str) -> Iterator[str]:
        yield from self._inside(f"{word} {self._expressions.text(step.test)}", step.then)
        returns = any(column.replaces is None for column in self._schema.results)
        match step.otherwise:
            case [_, *_] if returns and any(isinstance(each, Return) for each in every_step(step.then)):
                yield from self.block(step.otherwise)
            case [Branch() as following]:
                yield from self._branch(following, "elif")
            case [_, *_]:
                yield from self._inside("else", step.otherwise)

    def _return(self, values: list[str]) -> Iterator[str]:
        pairs = list(zip(self._schema.results, values, strict=True))
        returned = [value for column, value in pairs if column.replaces is None]
        changes = {f"{self._arguments[c.replaces]}[:]": value for c, value in pairs if c.replaces is not None}
        yield from (f"{target} = {value}" for target, value in changes.items())
        if returned:
            yield f"return {', '.join(returned)}"
