"""A tree program as the C that a person would write: real loops, plain types, and only the helpers that it uses."""

import re
import textwrap
from collections.abc import Container, Iterator
from typing import NamedTuple

from tensor_computer.language.printing.binding import distinct, fresh, shared, together
from tensor_computer.language.printing.c_expressions import Expressions, quoted
from tensor_computer.language.printing.c_helpers import HEADERS, Library, identifiers, prefix, type_name
from tensor_computer.language.printing.c_statements import INDENT, Statements
from tensor_computer.language.printing.masks import masked
from tensor_computer.language.printing.merging import merged
from tensor_computer.language.printing.names import Names, named
from tensor_computer.language.printing.steps import lowered
from tensor_computer.language.printing.units import integer_name
from tensor_computer.language.schema import Column, Schema
from tensor_computer.language.tree import (
    Call,
    Comprehension,
    Fold,
    Function,
    State,
    Tree,
    Variable,
    call,
    children,
    constant,
    parameters,
    rebuilt,
    walk,
)
from tensor_computer.language.types import INT, TEXT

MARK = "/* A tensor computer program, exported"
STEPS = {"sum": "add", "minimum": "min", "maximum": "max"}
KEYWORDS = {
    "alignas", "alignof", "asm", "auto", "break", "case", "char", "const", "constexpr", "continue", "default", "do",
    "double", "else", "enum", "errno", "extern", "float", "for", "goto", "i386", "if", "inline", "int", "linux", "long",
    "nullptr", "register", "restrict", "return", "short", "signed", "sizeof", "static", "static_assert", "stderr",
    "stdin", "stdout", "struct", "switch", "thread_local", "typedef", "typeof", "union", "unix", "unsigned", "void",
    "volatile", "while",
}.union(*HEADERS.values())  # fmt: skip


class Definition(NamedTuple):
    """A C function, with its tables and types, and the library that has its helpers."""

    source: str
    library: Library


def to_c(function: Function, name: str | None = None) -> str:
    """A whole C11 file that defines `tc_NAME`."""
    entry = "tc_" + Names((), ascii_only=True).take(name or function.name)
    source, library = define(function, entry, on_machine=False)
    text, notes = library.whole_file(source), list(_notes(function.schema))
    if "allocate" in identifiers(text):
        notes.append(f"Lists and text that it makes, its results among them, last until {entry}_free() is called.")
        source += f"\nvoid {entry}_free(void) {{ free_blocks(); }}\n"
    if "fail" in identifiers(text):
        notes.append("It aborts where the program is undefined, as on an index out of range.")
    comment = textwrap.fill(" ".join([f"{MARK} as C.", *notes, "*/"]), 116, subsequent_indent="   ")
    return f"{comment}\n{library.whole_file(source, _main(function.schema, entry))}"


def define(function: Function, entry: str, *, on_machine: bool) -> Definition:
    """The function. On the machine it checks for overflow, and takes every list as a struct."""
    schema = function.schema
    integer = "int64_t" if schema.bits is None else "uint32_t" if schema.bits <= 32 else "uint64_t"
    library = Library(integer, on_machine=on_machine)
    results = [_fused(tree) for tree in function.results]
    tree = together([masked(tree, schema.bits) if schema.bits else tree for tree in results])
    tree = distinct(shared(tree, overflows=True))
    names = Names(_Reserved(library), ascii_only=True)
    columns = dict(zip(parameters(schema), schema.arguments, strict=True))
    arguments = {variable: names.take(integer_name(column).lower()) for variable, column in columns.items()}
    arrays = [each for each in columns if not on_machine and each.type.depth == 1 and each.type.item != TEXT]
    steps = named(merged(lowered(tree, comprehensions=False), list(arguments), arrays), arguments, schema, names)
    hexadecimal = any(column.hexadecimal for column in schema.used)
    expressions = Expressions(library, names, schema.bits, checked=on_machine, hexadecimal=hexadecimal)
    declarations, opening = [], []
    for variable, column in columns.items():
        name = arguments[variable]
        if variable not in arrays:
            declarations.append(f"const char *{name}" if column.type == TEXT else f"{type_name(column.type)} {name}")
            continue
        item, length = _item_type(column, schema), names.take(f"{name} length")
        if _is_only_indexed(variable, tree):
            expressions.arrays[Variable(name, variable.type)] = length
        else:
            pointer = names.take(f"{name} items")
            value = f"from_bytes({pointer}, {length})" if item == "uint8_t" else f"{{{pointer}, {length}}}"
            opening.append(f"{type_name(variable.type)} {name} = {value};")
            name = pointer
        declarations.append(f"const {item} *{name}, size_t {length}")
    declared = frozenset(Variable(name, variable.type) for variable, name in arguments.items())
    body = [*opening, *Statements(expressions, f"{entry}_results").block(steps, declared, names)]
    parts = [declaration.replace("{}", name, 1) for declaration, name in expressions.tables.items()]
    if len(schema.results) > 1:
        fields = zip(schema.results, result_fields(schema), strict=True)
        lines = "".join(f"{INDENT}{_result_type(column, schema)}{name};\n" for column, name in fields)
        parts.append(f"typedef struct {{\n{lines}}} {entry}_results;")
    returned = f"{entry}_results " if len(schema.results) > 1 else _result_type(schema.results[0], schema)
    head = f"{returned}{entry}({', '.join(declarations) or 'void'}) {{\n"
    parts.append(head + "".join(f"{INDENT}{line}\n" for line in body) + "}\n")
    return Definition("\n\n".join(parts), library)


def result_fields(schema: Schema) -> list[str]:
    """The names of the members of the struct that holds several results."""
    names = Names(_Reserved(Library("int64_t", on_machine=False)), ascii_only=True)
    return [names.take(integer_name(column).lower()) for column in schema.results]


class _Reserved(Container[str]):
    def __init__(self, library: Library) -> None:
        self._library = library

    def __contains__(self, name: object) -> bool:
        return name in KEYWORDS or name in self._library or bool(re.fullmatch(r"tc_.*|.*_t", str(name)))


def _main(schema: Schema, entry: str) -> str:
    """A `main` that takes a word for each argument and prints a line for each result, if words can spell them."""
    if any(column.depth > (column.type.item != TEXT) for column in schema.arguments):
        return ""
    usage = quoted(f"expected {len(schema.arguments)} arguments")
    lines, passed = [f"if (argc != {len(schema.arguments) + 1}) fail({usage});"], []
    for at, column in enumerate(schema.arguments, 1):
        passed.append(f"{prefix(column.type)}_parse(argv[{at}])")
        if column.depth:
            lines.append(f"{type_name(column.type)} list{at} = {passed.pop()};")
            items = f"to_bytes(list{at})" if _item_type(column, schema) == "uint8_t" else f"list{at}.items"
            passed += items, f"list{at}.length"
    several = len(schema.results) > 1
    kind = f"{entry}_results " if several else _result_type(schema.results[0], schema)
    lines.append(f"{kind}result = {entry}({', '.join(passed)});")
    for column, field in zip(schema.results, result_fields(schema), strict=True):
        lines += f"{prefix(column.type)}_print({f'result.{field}' if several else 'result'});", 'printf("\\n");'
    return "int main(int argc, char **argv) {\n" + "".join(f"{INDENT}{line}\n" for line in lines) + "}\n"


def _fused(tree: Tree) -> Tree:
    """Totals as one loop, which makes no list, and can read an argument through its pointer."""
    tree = rebuilt(tree, _fused)
    match tree:
        case Call("sum" | "minimum" | "maximum" as operation, (Variable() as items,)) if tree.type == INT:
            item, total = fresh("item0", INT), fresh("total0", INT)
            start = constant(0) if operation == "sum" else call("item", items, 0)
            return Fold((item,), (items,), (State(total, start, call(STEPS[operation], total, item)),), total)
    if not (isinstance(tree, Call) and isinstance(loop := tree.operands[0], Comprehension)):
        return tree
    total = fresh("total0", tree.type)
    match tree.operation:
        case "sum":
            start, update = constant(0), call("add", total, loop.element)
        case "length" if isinstance(loop.element, Variable):
            start, update = constant(0), call("add", total, 1)
        case "any":
            start, update = constant(False), call("if", loop.element, True, total)
        case "all":
            start, update = constant(True), call("if", loop.element, total, False)
        case _:
            return tree
    state = State(total, start, update if loop.test is None else call("if", loop.test, update, total))
    return Fold(loop.items, loop.sources, (state, *loop.states), total, loop.index)


def _is_only_indexed(variable: Variable, tree: Tree) -> bool:
    """Whether a list is only looped over, measured and indexed, for which a pointer and a length will do."""
    uses = sum(children(node).count(variable) for node in walk(tree)) + (tree == variable)
    for node in walk(tree):
        if isinstance(node, Comprehension | Fold):
            uses -= node.sources.count(variable)
        elif isinstance(node, Call) and node.operation in ("length", "item"):
            uses -= node.operands[0] == variable
    return uses == 0


def _item_type(column: Column, schema: Schema) -> str:
    if column.kind == "boolean":
        return "bool"
    return "uint8_t" if schema.bits == 8 or column.bytes else "Int"


def _result_type(column: Column, schema: Schema) -> str:
    if column.type == INT and schema.bits in (8, 16):
        return f"uint{schema.bits}_t "
    return "const char *" if column.type == TEXT else f"{type_name(column.type)} "


def _notes(schema: Schema) -> Iterator[str]:
    kinds = {column.kind for column in (*schema.arguments, *schema.results)}
    if schema.bits is None:
        yield "Its arithmetic must stay within 64 bits, which gcc's -ftrapv checks."
    if "date" in kinds:
        yield "A date is an ordinal: day 1 is 0001-01-01, so 1970-01-01 is 719163."
    if kinds & {"text", "category"}:
        yield "Text is UTF-8, and a label is spelt exactly as here." if "category" in kinds else "Text is UTF-8."
