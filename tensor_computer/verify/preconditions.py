"""Preconditions: Python expressions over the arguments, with Python's meaning on integers that never wrap.

Kind                                          Examples
Comparisons, and, or, not                     0 <= b < m <= 46340
+ - * & | ^ ~, and // % << >>  by a constant  x % 2 == 0, a * b < 231
abs, unsigned                                 unsigned(x) < 231 + 5
len, a constant index, ascending              len(values) >= 1, values[0] > 0, ascending(values)
all, any                                      all(v >= 0 for v in values)
"""

import ast
import operator
import re
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import Any

import z3

from tensor_computer.isa.calling import ARGUMENT_REGISTERS, Argument, Signature
from tensor_computer.isa.semantics import MASK
from tensor_computer.verify.solving import WORD_BITS, Condition, Prover, all_of, any_of, negation, simplified
from tensor_computer.verify.symbolic import Arguments
from train_harness.errors import UserError

MAX_CHARACTERS = 1000
MAX_SHIFT = 64
ALLOWED = "comparisons, and, or, not, + - * // % & | ^ ~ << >>, a[i], len, abs, unsigned, ascending, all and any"

COMPARISONS = {
    ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Lt: operator.lt,
    ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge,
}  # fmt: skip
ARITHMETIC = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul,
    ast.BitAnd: operator.and_, ast.BitOr: operator.or_, ast.BitXor: operator.xor,
}  # fmt: skip


def parse_signature(text: str) -> Signature:
    """The signature that text such as `values[], key -> index` spells. Without `->`, only the arrays are compared."""
    match = re.fullmatch(r"\(?((?:\w+(?:\[\])?(?:,(?=\w)|(?!\w)))*+)\)?(?:->(\w+))?", "".join(text.split()))
    listed = re.findall(r"(\w+)(\[\])?", match[1]) if match else []
    signature = Signature(tuple(Argument(name, bool(mark)) for name, mark in listed), match[2] if match else None)
    if not match or signature.registers > ARGUMENT_REGISTERS:
        raise UserError(f"{text!r:.80} is not a signature of at most four registers, such as 'values[], key -> index'.")
    return signature


def assumption(texts: Sequence[str], signature: Signature, arguments: Arguments, prover: Prover) -> Condition:
    """The condition that all of the preconditions hold. An argument goes by its name or by its first register."""
    names: dict[str, Any] = {}
    register = 0
    for parameter, argument in zip(signature.arguments, arguments, strict=True):
        names.setdefault(f"R{register}", argument)
        names[parameter.name] = argument
        register += 1 + parameter.is_array
    return simplified(all_of([_evaluate(text, names, prover) for text in texts]))


def _evaluate(text: str, names: Mapping[str, Any], prover: Prover) -> Condition:
    def narrowed(word: Any) -> Any:
        return z3.Extract(WORD_BITS - 1, 0, prover.term(word))

    scope = {name: [*map(narrowed, v)] if isinstance(v, list) else narrowed(v) for name, v in names.items()}
    try:
        if len(text) > MAX_CHARACTERS:
            raise UserError(f"it is longer than {MAX_CHARACTERS:,} characters. Split it in several.")
        return _Evaluator(scope, prover).truth(ast.parse(text.strip(), mode="eval").body)
    except (SyntaxError, ValueError, RecursionError):
        raise UserError(f"Precondition {text!r:.80}: not a Python expression, such as '0 <= x < 100'.") from None
    except UserError as error:
        raise UserError(f"Precondition {text!r:.80}: {error}") from None


class _MissingElementError(Exception):
    """An index is past the end of an array, which makes the comparison that holds it false."""


class _Evaluator:
    """Numbers are signed bit vectors, each wide enough for every value that it can have."""

    def __init__(self, scope: Mapping[str, Any], prover: Prover) -> None:
        self.scope, self.prover = scope, prover

    def truth(self, node: ast.expr) -> Condition:
        try:
            match node:
                case ast.BoolOp(op, values):
                    return (all_of if isinstance(op, ast.And) else any_of)([*map(self.truth, values)])
                case ast.UnaryOp(ast.Not(), operand):
                    return negation(self.truth(operand))
                case ast.Compare(left, ops, rights) if all(type(op) in COMPARISONS for op in ops):
                    pairs = zip(ops, pairwise(map(self.number, (left, *rights))), strict=True)
                    return all_of([_widened(COMPARISONS[type(op)], *pair) for op, pair in pairs])
                case ast.Call(ast.Name("ascending"), [array], []):
                    return all_of([a <= b for a, b in pairwise(self.array(array))])
                case ast.Call(
                    ast.Name("all" | "any" as quantifier),
                    [ast.GeneratorExp(body, [ast.comprehension(ast.Name(name), array, [])])],
                    [],
                ):
                    each = [_Evaluator({**self.scope, name: v}, self.prover).truth(body) for v in self.array(array)]
                    return all_of(each) if quantifier == "all" else any_of(each)
            return self.number(node) != 0
        except _MissingElementError:
            return False

    def number(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(int(value)):
                return self.constant(value)
            case ast.Name(name) if not isinstance(self.named(name), list):
                return self.named(name)
            case ast.UnaryOp(ast.USub(), operand):
                return -z3.SignExt(1, self.number(operand))
            case ast.UnaryOp(ast.Invert(), operand):
                return ~self.number(operand)
            case ast.BinOp(left, op, right):
                return self.binary(op, self.number(left), self.number(right), node)
            case ast.Subscript(array, index):
                elements, position = self.array(array), self.known(self.number(index), node)
                if not -len(elements) <= position < len(elements):
                    raise _MissingElementError
                return elements[position]
            case ast.Call(ast.Name("len"), [array], []):
                return self.constant(len(self.array(array)))
            case ast.Call(ast.Name("unsigned"), [operand], []):
                return _widened(operator.and_, self.number(operand), self.constant(MASK))
            case ast.Call(ast.Name("abs"), [operand], []):
                value = z3.SignExt(1, self.number(operand))
                return z3.If(value < 0, -value, value)
        raise UserError(f"{ast.unparse(node)} is not a number that it can use. It may hold {ALLOWED}.")

    def binary(self, op: ast.operator, a: Any, b: Any, node: ast.expr) -> Any:
        if type(op) in ARITHMETIC:
            return _widened(ARITHMETIC[type(op)], a, b, min(a.size(), b.size()) if isinstance(op, ast.Mult) else 1)
        if isinstance(op, ast.Div):
            raise UserError("/ gives a fraction. Write // to divide.")
        right = self.known(b, node)
        if isinstance(op, ast.Mod | ast.FloorDiv) and right > 0:
            remainder = _widened(operator.mod, a, b)  # Z3's has the divisor's sign, as Python's does
            exact = _widened(operator.sub, a, remainder, 1)
            return remainder if isinstance(op, ast.Mod) else _widened(operator.truediv, exact, b)
        if isinstance(op, ast.LShift | ast.RShift) and 0 <= right <= MAX_SHIFT:
            wide = z3.SignExt(right, a)
            return wide << right if isinstance(op, ast.LShift) else wide >> right
        if isinstance(op, ast.Pow) and 0 <= right <= MAX_SHIFT and a.size() <= MAX_SHIFT:
            return self.constant(self.known(a, node) ** right)
        raise UserError(f"{ast.unparse(node)} is out of reach: divisors are positive, and shifts 0 to {MAX_SHIFT}.")

    def constant(self, value: int) -> Any:
        return z3.BitVecVal(int(value), value.bit_length() + 1, self.prover.context)

    def known(self, number: Any, node: ast.expr) -> int:
        value = simplified(number)
        if not isinstance(value, int):
            raise UserError(f"{ast.unparse(node)} needs a constant.")
        return value

    def named(self, name: str) -> Any:
        if name not in self.scope:
            raise UserError(f"{name} is not an argument. The names are {', '.join(self.scope) or 'none'}.")
        return self.scope[name]

    def array(self, node: ast.expr) -> list[Any]:
        value = self.named(node.id) if isinstance(node, ast.Name) else None
        if not isinstance(value, list):
            raise UserError(f"{ast.unparse(node)} is not an array.")
        return value


def _widened(operation: Callable[[Any, Any], Any], a: Any, b: Any, spare: int = 0) -> Any:
    width = max(a.size(), b.size()) + spare
    return operation(z3.SignExt(width - a.size(), a), z3.SignExt(width - b.size(), b))
