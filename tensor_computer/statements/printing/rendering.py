"""A syntax tree as text, in the spellings that people use and with the brackets that they would add."""

import ast
from collections.abc import Collection, Iterator

from tensor_computer.isa.semantics import INT_MIN, unsigned, wrap
from tensor_computer.statements.parsing.source import LogicalShift

INDENT = "    "
TEST, BITS, SUM, PRODUCT, UNARY, ATOM = range(6)  # how tightly each binds; unlike BITS operators are bracketed
OPERATORS: dict[type, tuple[str, int]] = {
    ast.Eq: ("==", TEST),
    ast.NotEq: ("!=", TEST),
    ast.Lt: ("<", TEST),
    ast.LtE: ("<=", TEST),
    ast.BitAnd: ("&", BITS),
    ast.BitOr: ("|", BITS),
    ast.BitXor: ("^", BITS),
    ast.LShift: ("<<", BITS),
    ast.RShift: (">>", BITS),
    LogicalShift: (">>>", BITS),
    ast.Add: ("+", SUM),
    ast.Sub: ("-", SUM),
    ast.Mult: ("*", PRODUCT),
    ast.Div: ("/", PRODUCT),
    ast.FloorDiv: ("//", PRODUCT),
    ast.Mod: ("%", PRODUCT),
}
MASKING = ("&", "|", "^")
COMMUTING = ("+", "*", *MASKING)
MIRRORED = {"<": ">", "<=": ">=", "==": "==", "!=": "!=", **{sign: sign for sign in ("+", *MASKING)}}
TOWARD_ZERO: dict[type, str] = {ast.Div: "trunc_div", ast.Mod: "trunc_rem"}
OPPOSITES = {"+": ("-", "SUB"), "-": ("+", "ADD")}


class Renderer:
    """`forms` names the statements on offer: `x + -1` reads `x - 1` only where subtracting is allowed.

    Pseudocode's `/` and `%` are not Python's, so they are printed as functions, unless the tree `is_python`.
    """

    def __init__(self, forms: Collection[str], *, is_python: bool = False) -> None:
        self.forms, self._functions = forms, {} if is_python else TOWARD_ZERO

    def lines(self, block: list[ast.stmt]) -> Iterator[str]:
        """A block's lines, indented one step."""
        for node in block or [ast.Pass()]:
            yield from (INDENT + line for line in self._compound(node))

    def head(self, node: ast.stmt) -> str:
        """A statement's first line."""
        match node:
            case ast.Assign([target], value):
                place = self.expression(target)
                if isinstance(value, ast.BinOp) and type(value.op) not in self._functions:
                    left, sign, right = self._arranged(value.left, value.op, value.right)
                    for same, other in [(left, right), (right, left)][: 1 + (sign in COMMUTING)]:
                        if self.expression(same) == place:
                            return f"{place} {sign}= {self.expression(other, in_hex=sign in MASKING)}"
                return f"{place} = {self.expression(value)}"
            case ast.If(test) | ast.While(test):
                return f"{type(node).__name__.lower()} {self._test(test)}:"
            case ast.For(target, values):
                return f"for {self.expression(target)} in {self.expression(values)}:"
            case ast.Return(ast.expr() as value):
                return f"return {self.expression(value)}"
            case ast.Expr(value):
                return self.expression(value)
        return "pass"

    def expression(self, node: ast.expr, least: int = TEST, in_hex: bool = False) -> str:
        """An expression, in brackets if it binds less tightly than `least`."""
        text, binding = self._bound(node, in_hex)
        return text if binding >= least else f"({text})"

    def _test(self, node: ast.expr) -> str:
        """Whether a remainder is zero does not depend on its sign, so here `%` means what it does in Python."""
        match node:
            case ast.BinOp(left, ast.Mod() as op, right):
                return self._binary(left, op, right)[0]
            case ast.UnaryOp(ast.Not(), ast.BinOp(_, ast.Mod()) as remainder):
                return f"not {self._test(remainder)}"
        return self.expression(node)

    def _compound(self, node: ast.stmt) -> Iterator[str]:
        yield self.head(node)
        if isinstance(node, ast.If | ast.For | ast.While):
            yield from self.lines(node.body)
            match node.orelse:
                case [ast.If() as other]:
                    first, *rest = self._compound(other)
                    yield from (f"el{first}", *rest)
                case [_, *_]:
                    yield from ("else:", *self.lines(node.orelse))

    def _bound(self, node: ast.expr, in_hex: bool) -> tuple[str, int]:
        match node:
            case ast.Constant(int() as value):
                return f"{unsigned(value):#x}" if in_hex and abs(value) > 9 else str(
                    value
                ), UNARY if value < 0 else ATOM
            case ast.UnaryOp(ast.Not(), operand):
                return f"not {self.expression(operand, BITS)}", TEST
            case ast.UnaryOp(_, operand):
                return f"~{self.expression(operand, ATOM)}", UNARY
            case ast.BinOp(ast.Constant(0), ast.Sub(), operand):
                return f"-{self.expression(operand, ATOM)}", UNARY
            case ast.BinOp(left, op, right) if type(op) in self._functions:
                return f"{self._functions[type(op)]}({self.expression(left)}, {self.expression(right)})", ATOM
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
                return self._binary(left, op, right)
            case ast.Call(ast.Name(name), arguments):
                from_zero = name == "range" and self.expression(arguments[0]) == "0"
                return f"{name}({', '.join(map(self.expression, arguments[from_zero:]))})", ATOM
            case ast.Subscript(ast.Name(name), ast.Slice(ast.expr() as lower, ast.expr() as upper)):
                first, last = self._index(lower), self._index(upper)
                return f"{name}[{first * (first != '0')}:{last * (last != f'len({name})')}]", ATOM
            case ast.Subscript(ast.Name(name), index):
                return f"{name}[{self._index(index)}]", ATOM
        return ast.unparse(node), ATOM

    def _index(self, node: ast.expr) -> str:
        """A negative constant is written as a difference, or it would count from the end."""
        match node:
            case ast.BinOp(ast.Constant(int() as a), ast.Add() | ast.Sub() as op, ast.Constant(int() as b)):
                return self._index(ast.Constant(wrap(a + b if isinstance(op, ast.Add) else a - b)))
        text = self.expression(node)
        return f"0 - {text[1:]}" if text[0] == "-" and text[1:].isdigit() else text

    def _binary(self, left: ast.expr, op: ast.AST, right: ast.expr) -> tuple[str, int]:
        left, sign, right = self._arranged(left, op, right)
        binding = OPERATORS[type(op)][1]
        tighter = {TEST: SUM, BITS: UNARY}.get(binding, binding + 1)
        chains = binding > BITS or (isinstance(left, ast.BinOp) and type(left.op) is type(op))
        first = self.expression(left, binding if chains else tighter, sign in MASKING)
        return f"{first} {sign} {self.expression(right, tighter, sign in MASKING)}", binding

    def _arranged(self, left: ast.expr, op: ast.AST, right: ast.expr) -> tuple[ast.expr, str, ast.expr]:
        """Read `x > 3`, not `3 < x`; and `x - 1`, not `x + -1`."""
        sign = OPERATORS[type(op)][0]
        if isinstance(left, ast.Constant) and not isinstance(right, ast.Constant) and sign in MIRRORED:
            left, sign, right = right, MIRRORED[sign], left
        match right, OPPOSITES.get(sign):
            case ast.Constant(int() as value), (opposite, form) if INT_MIN < value < 0 and form in self.forms:
                return left, opposite, ast.Constant(-value)
        return left, sign, right
