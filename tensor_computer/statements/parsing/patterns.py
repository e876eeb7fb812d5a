"""Matching syntax trees against the pseudocode of each form, and against Python's idioms that no form has."""

import ast
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, TypeAlias

from tensor_computer.statements import flow
from tensor_computer.statements.forms import OPERAND_NAMES
from tensor_computer.statements.parsing.source import parse

Bindings: TypeAlias = dict[str, Any]

TEMPORARIES = "tu"
IGNORED_FIELDS = ("ctx", "kind", "type_comment", "body", "orelse")  # of statements; a block is flattened by itself

# Each is rewritten as its right side, where `t` and `u` are new variables and `...` is the statement's block.
IDIOMS = {
    "d = -a": "d = 0 - a",
    "d = +a": "d = a",
    "d = int(a)": "d = a",
    "d = bool(a)": "d = a != 0",
    "d = trunc_div(a, b)": "d = a / b",
    "d = trunc_rem(a, b)": "d = a % b",
    "d = a ** 2": "t = a; d = t * t",
    "d = a if c else b": "if c: d = a\nelse: d = b",
    "d = a and b": "t = a\nif t: t = b\nd = t",
    "d = a or b": "t = a\nif not t: t = b\nd = t",
    **{f"d = {test}": f"if {test}: d = 1\nelse: d = 0" for test in ("a < b", "a <= b", "a == b", "a != b", "not a")},
    "d = max(a, b)": "t = a; u = b; d = u if t < u else t",
    "d = min(a, b)": "t = a; u = b; d = t if t < u else u",
    "d = abs(a)": "t = a; d = -t if t < 0 else t",
    "d = max(a, b, c)": "d = max(max(a, b), c)",
    "d = min(a, b, c)": "d = min(min(a, b), c)",
    "for d in range(b): ...": "for d in range(0, b): ...",
    "for d in reversed(range(b)): ...": "for d in reversed(range(0, b)): ...",
    "for d in range(a, b, 1): ...": "for d in range(a, b): ...",
    "for d in range(a, b, -1): ...": "for d in reversed(range(b + 1, a + 1)): ...",
    "for d in range(a, b, c): ...": "t = a\nwhile (t < b if c > 0 else t > b): d = t; t += c; ...",
    "for c, d in enumerate(a): ...": "for c in range(0, len(a)): d = a[c]; ...",
    "for d in reversed(a): ...": "for t in reversed(range(0, len(a))): d = a[t]; ...",
    "for d in a: ...": "for t in range(0, len(a)): d = a[t]; ...",
    **{f"{word} not a: ...": f"{word} a == 0: ..." for word in ("if", "while")},
    **{f"{word} a: ...": f"{word} a != 0: ..." for word in ("if", "while")},
}


@cache
def tree(text: str) -> list[ast.stmt]:
    """A pattern's statements."""
    return parse(text, "<pattern>").body


@cache
def form_pattern(text: str) -> ast.stmt:
    """A form's pseudocode as a pattern. The arrays are A0 and A1 in it."""
    return tree(text.format(d="d", A0="A0", A1="A1", **{name: name for name in OPERAND_NAMES}))[0]


def match(pattern: Any, node: Any, arrays: Mapping[str, str], bindings: Bindings) -> bool:
    """Whether a tree has a pattern's shape. `bindings` gets what each of the pattern's letters stands for."""
    if isinstance(pattern, list):
        pairs = zip(pattern, node, strict=False)
        return len(pattern) == len(node) and all(match(*pair, arrays, bindings) for pair in pairs)
    if not isinstance(pattern, ast.AST):
        return bool(pattern == node)
    if isinstance(pattern, ast.Name) and pattern.id in ("d", *OPERAND_NAMES):
        bindings[pattern.id] = node
        return isinstance(node, ast.expr) and not isinstance(node, ast.Slice)
    if type(node).__name__ != type(pattern).__name__:
        return False
    if isinstance(pattern, ast.Name):
        return bool(pattern.id == arrays.get(node.id, node.id) and (node.id in arrays) == (pattern.id in ("A0", "A1")))
    if isinstance(pattern, ast.Call) and getattr(pattern.func, "id", "") != getattr(node.func, "id", None):
        return False
    skipped = IGNORED_FIELDS if isinstance(pattern, ast.stmt) else ("ctx", "kind", "func")
    fields = [field for field in pattern._fields if field not in skipped]
    return all(match(getattr(pattern, field, None), getattr(node, field, None), arrays, bindings) for field in fields)


def substituted(node: Any, bindings: Bindings) -> Any:
    """A copy of a tree, with what each bound name stands for in its place. The name of a function is left alone."""
    if isinstance(node, list):
        return [substituted(item, bindings) for item in node]
    if isinstance(node, ast.Name):
        return bindings.get(node.id, node)
    if not isinstance(node, ast.AST):
        return node
    parts = {part: value if part == "func" else substituted(value, bindings) for part, value in ast.iter_fields(node)}
    return type(node)(**parts)


def rewritten(text: str, bindings: Bindings, original: ast.stmt) -> list[ast.stmt]:
    """An idiom's right side, with its letters and its block filled in."""

    def placed(block: list[ast.stmt]) -> Iterator[ast.stmt]:
        for node in block:
            for inner in flow.blocks(node):
                inner[:] = placed(inner)
            yield from flow.blocks(original)[0] if isinstance(node, ast.Expr) else [ast.copy_location(node, original)]

    statements = [*placed(substituted(tree(text), bindings))]
    if isinstance(original, ast.If) and isinstance(statements[-1], ast.If):
        statements[-1].orelse = original.orelse
    return statements
