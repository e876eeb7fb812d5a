"""A precondition on a typed program's arguments, as a tree. Arguments have the names that `program.py` gives them."""

import ast
import keyword
from dataclasses import replace
from functools import reduce
from itertools import pairwise

from tensor_computer.isa.semantics import MASK
from tensor_computer.language.printing.binding import fresh
from tensor_computer.language.printing.names import Names
from tensor_computer.language.schema import Column, Schema
from tensor_computer.language.tree import Comprehension, Tree, call, constant, parameters
from tensor_computer.language.types import BOOL, INT, item_of
from tensor_computer.language.values import from_json
from tensor_computer.verify.preconditions import ALLOWED, MAX_CHARACTERS
from train_harness.errors import UserError

OPERATORS = {
    ast.Add: "add", ast.Sub: "subtract", ast.Mult: "multiply", ast.FloorDiv: "divide", ast.Mod: "modulo",
    ast.Pow: "power", ast.BitAnd: "bit_and", ast.BitOr: "bit_or", ast.BitXor: "bit_xor", ast.LShift: "shift_left",
    ast.RShift: "shift_right", ast.USub: "negate", ast.Invert: "bit_not", ast.And: "and", ast.Or: "or",
    ast.Eq: "equal", ast.NotEq: "unequal", ast.Lt: "less", ast.LtE: "at_most",
}  # fmt: skip
MIRRORED = {ast.Gt: "less", ast.GtE: "at_most"}


def precondition(text: str, schema: Schema) -> Tree:
    """The condition. A decimal, a date or a label can be compared with a literal, or with a column of its type."""
    names = Names(keyword.kwlist)
    scope = {
        names.take(c.name): (variable, c) for variable, c in zip(parameters(schema), schema.arguments, strict=True)
    }
    try:
        if len(text) > MAX_CHARACTERS:
            raise UserError(f"it is longer than {MAX_CHARACTERS:,} characters. Split it in several.")
        return _Reader(dict(scope)).truth(ast.parse(text.strip(), mode="eval").body)
    except (KeyError, RecursionError, SyntaxError, TypeError, ValueError):
        raise UserError(f"Precondition {text!r:.80}: not a Python expression of {ALLOWED}.") from None
    except UserError as error:
        raise UserError(f"Precondition {text!r:.80}: {error}") from None


class _Reader:
    def __init__(self, scope: dict[str, tuple[Tree, Column]]) -> None:
        self._scope = scope

    def truth(self, node: ast.expr) -> Tree:
        match node:
            case ast.BoolOp(op, values):
                return reduce(lambda a, b: call(OPERATORS[type(op)], a, b), map(self.truth, values))
            case ast.UnaryOp(ast.Not(), operand):
                return call("not", self.truth(operand))
            case ast.Compare(left, ops, rights):
                links = [self._comparison(op, *pair) for op, pair in zip(ops, pairwise([left, *rights]), strict=True)]
                return reduce(lambda a, b: call("and", a, b), links)
            case ast.Call(ast.Name("ascending"), [ast.Name(name)]):
                items, a, b = self._named(name)[0], fresh("a", INT), fresh("b", INT)
                return call("all", Comprehension((a, b), (items, call("drop", items, 1)), call("at_most", a, b)))
            case ast.Call(
                ast.Name("all" | "any" as quantifier),
                [ast.GeneratorExp(body, [ast.comprehension(ast.Name(name), ast.Name(source), [])])],
            ):
                items, column = self._named(source)
                item = fresh(name, item_of(items.type))
                test = _Reader(self._scope | {name: (item, column)}).truth(body)
                return call(quantifier, Comprehension((item,), (items,), test))
        value = self._value(node)
        return value if value.type == BOOL else call("unequal", value, 0)

    def _comparison(self, op: ast.cmpop, left: ast.expr, right: ast.expr) -> Tree:
        typed = [self._named(each.id)[1] for each in (left, right) if isinstance(each, ast.Name)]
        column = next((each for each in typed if each.kind not in ("integer", "boolean")), None)
        a, b = (self._in_units(each, column) if column else self._value(each) for each in (left, right))
        return call(MIRRORED[type(op)], b, a) if type(op) in MIRRORED else call(OPERATORS[type(op)], a, b)

    def _in_units(self, node: ast.expr, column: Column) -> Tree:
        if not isinstance(node, ast.Name):
            return constant(from_json(ast.literal_eval(node), replace(column, depth=0)))
        tree, own = self._named(node.id)
        if (own.kind, own.places) != (column.kind, column.places):
            raise UserError(f"it compares a {own.type_name} with a {column.type_name}.")
        return tree

    def _value(self, node: ast.expr) -> Tree:
        match node:
            case ast.Constant(int(value)):
                return constant(value)
            case ast.Name(name):
                tree, column = self._named(name)
                if column.kind not in ("integer", "boolean"):
                    raise UserError(f"{name} is a {column.type_name}, so it can only be compared.")
                return tree
            case ast.UnaryOp(op, operand):
                return call(OPERATORS[type(op)], self._value(operand))
            case ast.BinOp(left, op, right):
                return call(OPERATORS[type(op)], self._value(left), self._value(right))
            case ast.Subscript(items, at):
                return call("item", self._value(items), self._value(at))
            case ast.Call(ast.Name("len"), [ast.Name(name)]):
                return call("length", self._named(name)[0])
            case ast.Call(ast.Name("abs"), [operand]):
                return call("abs", self._value(operand))
            case ast.Call(ast.Name("unsigned"), [operand]):
                return call("bit_and", self._value(operand), MASK)
        raise ValueError

    def _named(self, name: str) -> tuple[Tree, Column]:
        if name not in self._scope:
            raise UserError(f"{name} is not an argument. The names are {', '.join(self._scope) or 'none'}.")
        return self._scope[name]
