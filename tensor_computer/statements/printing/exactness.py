"""Rewriting pseudocode's syntax tree so that Python gives it the machine's meaning.

Python's integers do not wrap, so `wrap` goes around a value that could leave 32 bits, where more than its low bits are
needed. To keep such calls few, each expression has a range, and so has the counter of a `for`.
"""

import ast
from collections.abc import Mapping
from itertools import product
from typing import NamedTuple

from tensor_computer.isa.memory_map import RAM_END
from tensor_computer.isa.semantics import INT_MAX, INT_MIN, MASK, WORD_BYTES
from tensor_computer.statements.parsing.patterns import substituted, tree
from tensor_computer.statements.parsing.source import LogicalShift

ARITHMETIC = {ast.Add: int.__add__, ast.Sub: int.__sub__, ast.Mult: int.__mul__}
UNSIGNED = {"divu": ast.FloorDiv, "remu": ast.Mod}


class Ranged(NamedTuple):
    """An expression whose low 32 bits are the machine's, and the least and the most that it can be."""

    node: ast.expr
    low: int = INT_MIN
    high: int = INT_MAX

    @property
    def is_word(self) -> bool:
        """Whether it is already a signed word."""
        return self.low >= INT_MIN and self.high <= INT_MAX


def call(name: str, *arguments: ast.expr) -> ast.Call:
    """A call of a function by its name."""
    return ast.Call(ast.Name(name), list(arguments), [])


class Exact:
    """`routines` gives the Python name and the number of arguments of each routine that may be called."""

    def __init__(self, routines: Mapping[str, tuple[str, int]], has_views: bool) -> None:
        self._routines, self._has_views = routines, has_views
        self._counters: dict[str, Ranged] = {}

    def block(self, nodes: list[ast.stmt]) -> list[ast.stmt]:
        """Statements that do in Python what these do on the machine, unless that faults."""
        return [self._statement(node) for node in nodes]

    def _statement(self, node: ast.stmt) -> ast.stmt:
        match node:
            case ast.Assign([target], value):
                place = target if isinstance(target, ast.Name) else self._word(target).node
                return ast.Assign([place], self._word(value).node)
            case ast.If(test, body, otherwise):
                return ast.If(self._test(test), self.block(body), self.block(otherwise))
            case ast.While(test, body):
                return ast.While(self._test(test), self.block(body), [])
            case ast.For(ast.Name() as counter, ast.Call(ast.Name("reversed"), [ast.Call(_, bounds)]), body):
                loop = self._counted(counter, bounds, body)
                return ast.For(counter, call("reversed", loop.iter), loop.body, [])
            case ast.For(ast.Name() as counter, ast.Call(_, bounds), body):
                return self._counted(counter, bounds, body)
            case ast.Return(ast.expr() as value) | ast.Expr(value):
                return type(node)(self._word(value).node)
        return node

    def _counted(self, counter: ast.Name, bounds: list[ast.expr], body: list[ast.stmt]) -> ast.For:
        start, end = map(self._word, [ast.Constant(0), *bounds][-2:])
        self._counters[counter.id] = Ranged(counter, start.low, max(start.low, end.high - 1))
        inside = self.block(body)
        del self._counters[counter.id]
        return ast.For(counter, call("range", start.node, end.node), inside, [])

    def _test(self, node: ast.expr) -> ast.expr:
        match node:
            case ast.Compare(left, [op], [right]):
                return ast.Compare(self._word(left).node, [op], [self._word(right).node])
            case ast.UnaryOp(ast.Not() as op, operand):
                return ast.UnaryOp(op, self._test(operand))
            case ast.BinOp(left, ast.Mod() as op, right):  # either kind of remainder is zero when the other is
                return ast.BinOp(self._word(left).node, op, self._word(right).node)
        return self._word(node).node

    def _word(self, node: ast.expr) -> Ranged:
        found = self._congruent(node)
        return found if found.is_word else Ranged(call("wrap", found.node))

    def _unsigned(self, node: ast.expr) -> Ranged:
        found = self._congruent(node)
        if found.low >= 0 and found.high <= MASK:
            return found
        if isinstance(node, ast.Constant):
            return Ranged(ast.Constant(found.low & MASK), found.low & MASK, found.low & MASK)
        return Ranged(ast.BinOp(found.node, ast.BitAnd(), ast.Constant(MASK)), 0, MASK)

    def _congruent(self, node: ast.expr) -> Ranged:
        match node:
            case ast.Constant(int() as value):
                return Ranged(node, value, value)
            case ast.Name(name):
                return self._counters.get(name, Ranged(node))
            case ast.Subscript(array, ast.Slice(lower, upper)):
                bounds = lower or ast.Constant(0), upper or call("len", array)
                return Ranged(call("View", array, *(self._word(bound).node for bound in bounds)))
            case ast.Subscript(array, index):
                at = self._congruent(index)  # a mere sum overflows only when it is far outside any array
                return Ranged(ast.Subscript(array, (at if at.high - at.low < 1 << 34 else self._word(index)).node))
            case ast.Compare():
                return Ranged(call("int", self._test(node)), 0, 1)
            case ast.UnaryOp(ast.USub(), operand):
                return self._binary(ast.Constant(0), ast.Sub(), operand)
            case ast.UnaryOp(op, operand):
                inner = self._congruent(operand)
                return Ranged(ast.UnaryOp(op, inner.node), ~inner.high, ~inner.low)
            case ast.BinOp(left, op, right):
                return self._binary(left, op, right)
            case ast.Call(ast.Name(name), arguments):
                return self._call(name, arguments)
        raise TypeError(f"pseudocode is never printed with {ast.dump(node)}")

    def _binary(self, left: ast.expr, op: ast.operator, right: ast.expr) -> Ranged:
        if type(op) in ARITHMETIC:
            a, b = self._congruent(left), self._congruent(right)
            corners = [ARITHMETIC[type(op)](x, y) for x, y in product(a[1:], b[1:])]
            return Ranged(ast.BinOp(a.node, op, b.node), min(corners), max(corners))
        if isinstance(op, ast.LShift | ast.RShift | LogicalShift):
            return self._shift(left, op, right)
        if isinstance(op, ast.FloorDiv):
            a, b = self._word(left), self._word(right)
            low, high = (min(a.low, 0), max(a.high, 0)) if b.low >= 0 else (INT_MIN, -INT_MIN)
            return Ranged(ast.BinOp(a.node, op, b.node), low, high)
        a, b = (self._mask(each) for each in (left, right))
        node, positive = ast.BinOp(a.node, op, b.node), [each.high for each in (a, b) if each.low >= 0]
        if isinstance(op, ast.BitAnd) and positive:
            return Ranged(node, 0, min(positive))
        size = 1 << max(max(each.high, ~each.low, 0) for each in (a, b)).bit_length()
        return Ranged(node, 0 if len(positive) == 2 else -size, size - 1)

    def _mask(self, node: ast.expr) -> Ranged:
        """An operand of `&`, `|` or `^`, where all but the smallest constants are printed unsigned."""
        is_large = isinstance(node, ast.Constant) and isinstance(node.value, int) and abs(node.value) > 9
        return self._unsigned(node) if is_large else self._congruent(node)

    def _shift(self, left: ast.expr, op: ast.operator, right: ast.expr) -> Ranged:
        count = self._congruent(right)
        if count.low < 0 or count.high > 31:
            count = Ranged(ast.BinOp(count.node, ast.Mod(), ast.Constant(32)), 0, 31)
        if isinstance(op, ast.LShift):
            a = self._congruent(left)
            return Ranged(ast.BinOp(a.node, op, count.node), min(a.low << count.high, 0), max(a.high << count.high, 0))
        a = self._unsigned(left) if isinstance(op, LogicalShift) else self._word(left)
        return Ranged(
            ast.BinOp(a.node, ast.RShift(), count.node), min(a.low >> count.low, 0), max(a.high >> count.low, 0)
        )

    def _call(self, name: str, arguments: list[ast.expr]) -> Ranged:
        if name in self._routines and self._routines[name][1] == len(arguments):
            return Ranged(call(self._routines[name][0], *(self._word(each).node for each in arguments)))
        if name == "len":
            most = RAM_END // WORD_BYTES
            return Ranged(call("length", *arguments)) if self._has_views else Ranged(call(name, *arguments), 0, most)
        if name == "abs":
            inner = self._word(arguments[0])
            return Ranged(call(name, inner.node), 0, max(inner.high, -inner.low))
        a, b = map(self._unsigned if name in (*UNSIGNED, "mulhu", "ltu") else self._word, arguments)
        if name in UNSIGNED:
            return Ranged(ast.BinOp(a.node, UNSIGNED[name](), b.node), 0, a.high if name == "divu" else b.high)
        if name in ("mulh", "mulhu", "ltu"):
            pattern = tree("d = int(a < b)" if name == "ltu" else "d = (a * b) >> c")[0]
            node = substituted(pattern, {"a": a.node, "b": b.node, "c": ast.Constant(32)}).value
            return Ranged(node, 0, MASK) if name == "mulhu" else Ranged(node)
        if name in ("min", "max"):
            pick = min if name == "min" else max
            return Ranged(call(name, a.node, b.node), pick(a.low, b.low), pick(a.high, b.high))
        is_natural = a.low >= 0 and b.low >= 0
        if name == "trunc_div":
            node = ast.BinOp(a.node, ast.FloorDiv(), b.node) if is_natural else call(name, a.node, b.node)
            return Ranged(node, min(a.low, 0), max(a.high, 0)) if b.low >= 0 else Ranged(node, INT_MIN, -INT_MIN)
        if name == "trunc_rem" and not is_natural:
            largest = max(b.high, -b.low) - 1
            return Ranged(call(name, a.node, b.node), -largest, largest)
        return Ranged(ast.BinOp(a.node, ast.Mod(), b.node), min(b.low + 1, 0), max(b.high - 1, 0))
