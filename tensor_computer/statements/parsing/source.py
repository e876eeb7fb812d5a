"""Pseudocode as a Python syntax tree. It differs from Python by `>>>`, by `?`, and by blocks that may be empty."""

import ast
import copy
import io
import keyword
import re
import textwrap
import warnings
from dataclasses import dataclass, field
from functools import reduce
from itertools import pairwise
from pathlib import Path
from typing import Any, NoReturn

from tensor_computer.isa.calling import as_word
from tensor_computer.isa.semantics import wrap
from train_harness.errors import UserError
from train_harness.storage import read_text

MAX_BYTES = 2**16
MAX_DEPTH = 60  # of the syntax tree
HOLE = "?"  # the name that a hole goes by
TYPED_HOLES = ("?int", "?bool")  # each is parsed as a call of that name
TOKEN = re.compile(rb"#.*|>>>|[\w\x80-\xff]+|\S")
BLOCK = re.compile(r"\s*(?:def|if|elif|else|for|while)\b.*:")
MIRRORED: dict[type, type[ast.cmpop]] = {ast.Gt: ast.Lt, ast.GtE: ast.LtE}


class LogicalShift(ast.operator):
    """`>>>`."""


class AnyOperator(ast.operator):
    """`?` between two operands."""


@dataclass(frozen=True)
class Source:
    """A file's routines, in order. Text with no `def` is one routine's body."""

    name: str
    body: list[ast.stmt]
    displaced: list[ast.Name] = field(default_factory=list)  # functions that the tree calls twice, or out of turn

    @property
    def routines(self) -> dict[str, ast.FunctionDef]:
        """Each `def`, by its name."""
        return {node.name: node for node in self.body if isinstance(node, ast.FunctionDef)}

    def callees(self, routine: ast.FunctionDef) -> list[ast.FunctionDef]:
        """The file's other routines that one of them calls."""
        names = {function.id for function in functions_called(routine)}
        return [other for name, other in self.routines.items() if name in names and other is not routine]

    @property
    def main(self) -> ast.FunctionDef | None:
        """The first routine that no other calls."""
        routines = list(self.routines.values())
        called = [callee for routine in routines for callee in self.callees(routine)]
        return min(routines, key=called.__contains__, default=None)

    def fail(self, node: ast.AST, cause: str) -> NoReturn:
        """Refuse the text, at a node's line."""
        raise UserError(f"{self.name}, line {getattr(node, 'lineno', 1)}: {cause}")


def functions_called(*trees: ast.AST) -> list[ast.Name]:
    """The name in each call."""
    nodes = (node for tree in trees for node in ast.walk(tree))
    return [node.func for node in nodes if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)]


def read_source(path_or_text: str | Path) -> Source:
    """Pseudocode from a file, or from a string of more than one line."""
    if isinstance(path_or_text, str) and "\n" in path_or_text:
        return parse(textwrap.dedent(path_or_text), "<text>")
    if Path(path_or_text).suffix.lower() == ".asm":
        raise UserError(f"{path_or_text}: this needs pseudocode, such as the program.txt beside a run's program.asm.")
    return parse(read_text(path_or_text, MAX_BYTES), str(path_or_text))


def parse(text: str, name: str) -> Source:
    """The tree, with every number a signed word, `>` and `>=` mirrored, and `x += y` written out."""
    if len(text) > MAX_BYTES:
        raise UserError(f"{name}: longer than the limit of {MAX_BYTES:,} characters.")
    lines, marks = _as_python(_with_pass(io.StringIO(text, newline=None).read().split("\n")))
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(b"\n".join(lines).decode())
    except SyntaxError as error:
        raise UserError(f"{name}, line {error.lineno or 1}: {error.msg}.") from None
    except (MemoryError, RecursionError, ValueError):
        raise UserError(f"{name}, line 1: nested too deeply, or not text.") from None
    source = Source(name, tree.body)
    _Normaliser(source, marks).visit(tree)
    if not source.body:
        source.fail(tree, "there is no statement in it.")
    return source


def _with_pass(lines: list[str]) -> list[str]:
    """The lines, with `pass` after each that opens an empty block."""
    code = [(at, text) for at, line in enumerate(lines) if (text := line.partition("#")[0].rstrip().expandtabs())]
    for (at, text), (_, following) in pairwise([*code, (0, "")]):
        if BLOCK.fullmatch(text) and len(following) - len(following.lstrip()) <= len(text) - len(text.lstrip()):
            lines[at] = lines[at].partition("#")[0] + " pass"
    return lines


def _as_python(lines: list[str]) -> tuple[list[bytes], dict[tuple[int, int], bytes]]:
    """Lines of the same lengths that Python can parse, and by line and column, the signs that were replaced."""
    replaced, marks = [], {}
    for number, line in enumerate(lines, 1):
        text, after_operand = bytearray(line.encode(errors="replace")), False
        for token in TOKEN.finditer(bytes(text)):
            sign = token[0]
            if sign in (b"?", b">>>"):
                marks[number, token.start()] = sign
                text[token.start() : token.end()] = b" >>" if sign == b">>>" else b"+" if after_operand else b"_"
            is_word = bool(re.match(rb"[\w\x80-\xff)\]]", sign)) and not keyword.iskeyword(sign.decode())
            after_operand = is_word or (sign == b"?" and not after_operand)
        replaced.append(bytes(text))
    return replaced, marks


class _Normaliser(ast.NodeTransformer):
    def __init__(self, source: Source, marks: dict[tuple[int, int], bytes]) -> None:
        self.source, self.marks, self.depth = source, marks, 0

    def visit(self, node: Any) -> Any:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            self.source.fail(node, "nested too deeply.")
        if isinstance(node, ast.BinOp):
            node.op = self.operator(node.op, node.left, node.right)
        elif isinstance(node, ast.AugAssign):
            self.source.displaced.extend(functions_called(node.target))
            value = ast.BinOp(node.target, self.operator(node.op, node.target, node.value), node.value)
            node = ast.copy_location(ast.Assign([copy.deepcopy(node.target)], ast.copy_location(value, node)), node)
        elif isinstance(node, ast.AnnAssign):
            node = ast.copy_location(ast.Assign([node.target], node.value) if node.value else ast.Pass(), node)
        is_docstring = isinstance(node, ast.Expr) and isinstance(getattr(node.value, "value", None), str)
        node = ast.copy_location(ast.Pass() if is_docstring else self.normal(self.generic_visit(node)), node)
        self.depth -= 1
        return node

    def operator(self, op: ast.operator, left: Any, right: Any) -> ast.operator:
        start, stop = (left.end_lineno, left.end_col_offset), (right.lineno, right.col_offset)
        between = [sign for place, sign in self.marks.items() if start <= place < stop]
        return op if not between else AnyOperator() if between[0] == b"?" else LogicalShift()

    def normal(self, node: ast.AST) -> ast.AST:
        match node:
            case ast.Name(name) if (node.lineno, node.col_offset) in self.marks:
                if (name := HOLE + name[1:]) not in (HOLE, *TYPED_HOLES):
                    self.source.fail(node, f"there is no hole {name}. Write {HOLE}, {' or '.join(TYPED_HOLES)}.")
                return ast.Name(HOLE) if name == HOLE else ast.Call(ast.Name(name), [], [])
            case ast.Constant(int() | float() as value):
                try:
                    return ast.Constant(as_word(value))
                except (UserError, ValueError):
                    self.source.fail(node, "every number must be an integer of 32 bits.")
            case ast.UnaryOp(ast.USub(), ast.Constant(int() as value)):
                return ast.Constant(wrap(-value))
            case ast.Compare(left, [op], [right]):
                return self.comparison(left, op, right)
            case ast.Compare(left, ops, rights):
                self.source.displaced.extend(functions_called(*rights[:-1]))
                links = map(self.comparison, [left, *rights], ops, rights)
                return reduce(lambda a, b: ast.BoolOp(ast.And(), [a, b]), links)
            case ast.BoolOp(op, values):
                return reduce(lambda a, b: ast.BoolOp(op, [a, b]), values)
        return node

    def comparison(self, left: ast.expr, op: ast.cmpop, right: ast.expr) -> ast.expr:
        if not (mirrored := MIRRORED.get(type(op))):
            return ast.Compare(left, [op], [right])
        if not any(isinstance(side, ast.Name | ast.Constant) for side in (left, right)):
            self.source.displaced.extend(functions_called(left, right))
        return ast.Compare(right, [mirrored()], [left])
