"""A routine of statements as plain Python with the machine's meaning: `routine_to_python(routine).source`."""

import ast
import inspect
import keyword
from collections.abc import Iterator
from dataclasses import replace

from tensor_computer.isa import semantics
from tensor_computer.isa.memory_map import DEFAULT_STACK
from tensor_computer.isa.semantics import MASK, WORD_BYTES
from tensor_computer.language.passing import in_words
from tensor_computer.language.printing.names import Names
from tensor_computer.language.printing.python import GLOBALS, Printed, indented, names_in, whole_file
from tensor_computer.language.schema import Column, Schema
from tensor_computer.statements.forms import SCRATCH, is_operation
from tensor_computer.statements.library import with_callees
from tensor_computer.statements.parsing.source import parse
from tensor_computer.statements.printing import emulation, runtime
from tensor_computer.statements.printing.exactness import Exact
from tensor_computer.statements.printing.folding import drop_idle
from tensor_computer.statements.printing.rendering import Renderer
from tensor_computer.statements.routine import Routine

HELPERS = {name: value for name, value in vars(runtime).items() if inspect.isfunction(value) or inspect.isclass(value)}
RESERVED = frozenset({*keyword.kwlist, *HELPERS, "abs", "bool", "int", "len", "max", "min", "range", "reversed", "sys"})
DEEPEST_CALLS = 100_000


def routine_to_python(routine: Routine, schema: Schema | None = None) -> Printed:
    """Print a routine and those that it calls. With a schema, it takes and gives values of the schema's types."""
    routines = with_callees([routine.subroutine])
    parsed = {each: parse(each.pseudocode, each.name).routines.popitem()[1] for each in routines if each.pseudocode}
    words = routine.program.scratch // WORD_BYTES
    is_emulated = len(parsed) < len(routines)
    is_converted = schema is not None and not _is_plain(schema)
    reserved = RESERVED | {SCRATCH} | ({*vars(semantics), "emulate"} if is_emulated else set())
    names = Names(reserved | GLOBALS if is_converted else reserved)
    entry = names.take(routine.name)
    is_wrapped = is_converted or bool(words)
    own = [names.take(f"{entry} on words") if is_wrapped else entry, *(names.take(each.name) for each in routines[1:])]
    called = {each.name: (name, len(each.signature.arguments)) for each, name in zip(routines, own, strict=True)}
    if is_operation(routine.name):
        del called[routine.name]
    called |= {node.name: called[each.name] for each, node in parsed.items() if each.name in called}
    for node in parsed.values():
        drop_idle(node.body, called)
    exact = Exact(called, any(isinstance(node, ast.Slice) for each in parsed.values() for node in ast.walk(each)))
    functions = [
        _function(parsed[each], name, exact, names.inner())
        if each in parsed
        else emulation.emulated(each, name, SCRATCH if words else "None")
        for each, name in zip(routines, own, strict=True)
    ]
    parts = [f"{SCRATCH} = [0] * {words}\n"] if words else []
    if routine.program.stack > DEFAULT_STACK:
        parts.insert(0, f"sys.setrecursionlimit(max(sys.getrecursionlimit(), {DEEPEST_CALLS}))\n")
    parts += reversed(functions)
    if is_wrapped:
        parts.append(_entry(entry, own[0], routine, schema if is_converted else None, names.inner(), bool(words)))
    used = names_in("\n".join(parts))
    used |= {"View"} if "length" in used else set()
    helpers = [inspect.getsource(value) for name, value in HELPERS.items() if name in used]
    source = whole_file([*([emulation.interpreter()] if is_emulated else []), *helpers, *parts])
    return Printed(
        entry, source, "\n".join(text for each, text in zip(routines, functions, strict=True) if each in parsed)
    )


def _function(node: ast.FunctionDef, name: str, exact: Exact, names: Names) -> str:
    functions = {id(call.func) for call in ast.walk(node) if isinstance(call, ast.Call)}
    variables = [each for each in ast.walk(node) if isinstance(each, ast.Name) and id(each) not in functions]
    renamed = {parameter.arg: names.take(parameter.arg) for parameter in node.args.args}
    head = f"def {name}({', '.join(renamed.values())}):"
    arrays = {
        each.value.id for each in ast.walk(node) if isinstance(each, ast.Subscript) and isinstance(each.value, ast.Name)
    }
    assigned = {each.id for each in variables if isinstance(each.ctx, ast.Store)}
    for variable in variables:
        if variable.id not in renamed:
            is_memory = variable.id == SCRATCH and (SCRATCH in arrays or SCRATCH not in assigned)
            renamed[variable.id] = SCRATCH if is_memory else names.take(variable.id)
    for variable in {id(each): each for each in variables}.values():
        variable.id = renamed[variable.id]
    return "\n".join([head, *Renderer(("ADD", "SUB"), is_python=True).lines(exact.block(node.body))]) + "\n"


def _is_plain(schema: Schema) -> bool:
    return (
        schema.bits is None
        and all(
            column.kind == "integer" and not (column.unsigned or column.blanks)
            for column in (*schema.arguments, *schema.results)
        )
        and not any(column.depth and column.replaces is None for column in schema.results)
    )


def _entry(name: str, inner: str, routine: Routine, schema: Schema | None, names: Names, has_scratch: bool) -> str:
    """The function that users call, which clears scratch memory and converts values to words and back."""
    arguments = [names.take(argument.name) for argument in routine.vocabulary.signature.arguments]
    lines = [f"{SCRATCH}[:] = [0] * len({SCRATCH})"] if has_scratch else []
    lines += _converting(inner, arguments, schema, names) if schema else [f"return {inner}({', '.join(arguments)})"]
    return f"def {name}({', '.join(arguments)}):\n{indented(lines)}"


def _converting(inner: str, arguments: list[str], schema: Schema, names: Names) -> Iterator[str]:
    words = in_words(schema)
    assert words is not None
    item, result = names.take("x"), names.take("result")
    passed = []
    for name, column in zip(arguments, schema.arguments, strict=True):
        passed.append(names.take(f"{name} words") if column.depth else _to_word(name, column, schema))
        if column.depth:
            word, items = _to_word(item, column, schema), f"{name} or []" if column.blanks else name
            yield f"{passed[-1]} = " + (f"list({items})" if word == item else f"[{word} for {item} in {items}]")
    yield f"{f'{result} = ' if None in words.places else ''}{inner}({', '.join(passed)})"
    returned = []
    for column, place in zip(schema.results, words.places, strict=True):
        value = _from_word(result if place is None else item, column, schema)
        if place is not None:
            value = passed[place] if value == item else f"[{value} for {item} in {passed[place]}]"
        if column.replaces is None:
            returned.append(value)
        else:
            yield f"{arguments[column.replaces]}[:] = {value}"
    yield from (f"return {value}" for value in returned)


def _to_word(name: str, column: Column, schema: Schema) -> str:
    if column.blanks and not column.depth:
        return f"{_to_word(name, replace(column, blanks=False), schema)} if {name} else 0"
    if column.kind == "decimal":
        return f"round(Decimal(str({name})).scaleb({column.places}))"
    if column.kind == "date":
        return f"date.fromisoformat(str({name})).toordinal()"
    return f"wrap({name})" if schema.bits or column.unsigned else f"int({name})" if column.kind == "boolean" else name


def _from_word(name: str, column: Column, schema: Schema) -> str:
    if column.kind == "boolean":
        return f"bool({name})"
    if schema.bits or column.unsigned:
        name = f"{name} & 0x{(1 << schema.bits) - 1 if schema.bits else MASK:X}"
    if column.kind == "decimal":
        return f"Decimal({name}).scaleb(-{column.places})"
    return f"date.fromordinal({name})" if column.kind == "date" else name
