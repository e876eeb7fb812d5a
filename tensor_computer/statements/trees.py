"""A routine of statements as a tree, which can then be cleaned up, and exported as SQL or as a formula.

The tree agrees with the routine wherever no value leaves 32 bits; or, in a schema that wraps, wherever no word whose
sign matters has its top bit set. Check it on the rows before it takes the routine's place.
"""

import ast
from collections.abc import Sequence
from itertools import count, islice
from typing import TypeAlias

from tensor_computer.isa.semantics import MASK
from tensor_computer.language.printing.binding import shared
from tensor_computer.language.schema import Column, Schema
from tensor_computer.language.tree import (
    Call,
    Constant,
    Fold,
    Function,
    State,
    Tree,
    Variable,
    While,
    call,
    constant,
    free_variables,
    parameters,
    substituted,
    walk,
)
from tensor_computer.language.types import BOOL, INT
from tensor_computer.statements import flow
from tensor_computer.statements.library import Subroutine, with_callees
from tensor_computer.statements.parsing.source import LogicalShift, parse
from tensor_computer.statements.routine import Routine

Scope: TypeAlias = dict[str, Tree]

MAX_NODES = 400
OPERATORS = {
    ast.Add: "add", ast.Sub: "subtract", ast.Mult: "multiply", ast.FloorDiv: "divide", ast.Mod: "modulo",
    ast.BitAnd: "bit_and", ast.BitOr: "bit_or", ast.BitXor: "bit_xor", ast.USub: "negate", ast.Invert: "bit_not",
    ast.Eq: "equal", ast.NotEq: "unequal", ast.Lt: "less", ast.LtE: "at_most",
}  # fmt: skip
FUNCTIONS = {"min": "min", "max": "max", "abs": "abs", "mod": "modulo"}
ON_UNSIGNED = {"divu": "divide", "remu": "modulo", "ltu": "less"}


class _NoTreeError(Exception):
    pass


def to_tree(routine: Routine | Subroutine, schema: Schema) -> Function | None:
    """The tree, or None if the routine changes an array, calls itself or returns from inside a loop."""
    routine = routine.subroutine if isinstance(routine, Routine) else routine
    if [column.type for column in schema.results] not in ([INT], [BOOL]) or routine.signature.result is None:
        return None
    try:
        result = _Reader(routine, schema.bits).returned(routine.name, [*map(_as_integer, parameters(schema))])
    except _NoTreeError:
        return None
    result = _as_test(result) if schema.results[0].type == BOOL else result
    return Function(routine.name, schema, (shared(result, overflows=True),))


def library_trees(library: Sequence[Subroutine], bits: int | None) -> list[Function]:
    """Those of the routines that are trees, on integers that wrap at `bits`."""
    found = []
    for routine in library:
        arguments = tuple(Column(each.name, depth=each.is_array) for each in routine.signature.arguments)
        found.append(to_tree(routine, Schema(arguments, (Column("result"),), bits)))
    return [function for function in found if function is not None]


def _as_integer(tree: Tree) -> Tree:
    return call("indicator", tree) if tree.type == BOOL else tree


def _as_test(tree: Tree) -> Tree:
    match tree:
        case Call("indicator", (test,)) | Call("if", (test, Constant(1), Constant(0))):
            return test
        case Call("if", (test, a, b)) if tree.type == INT:
            return call("if", test, _as_test(a), _as_test(b))
        case Constant(value):
            return constant(bool(value))
    return tree if tree.type == BOOL else call("unequal", tree, 0)


def _limited(tree: Tree) -> Tree:
    if next(islice(walk(tree), MAX_NODES, None), None) is not None:
        raise _NoTreeError
    return tree


class _Reader:
    """Runs pseudocode on trees in place of values."""

    def __init__(self, routine: Subroutine, bits: int | None) -> None:
        self._texts = {each.name: each.pseudocode for each in with_callees([routine])}
        self._bits, self._serials = bits, count()

    def returned(self, name: str, arguments: Sequence[Tree]) -> Tree:
        if not (text := self._texts.pop(name, "")):  # it is absent while it runs, so a call to itself ends here
            raise _NoTreeError
        node = parse(text, name).routines.popitem()[1]
        found = self._ending(node.body, {each.arg: tree for each, tree in zip(node.args.args, arguments, strict=True)})
        self._texts[name] = text
        return found

    def _ending(self, block: list[ast.stmt], scope: Scope) -> Tree:
        for at, node in enumerate(block):
            match node:
                case ast.Return(ast.expr() as value):
                    return self._integer(value, scope)
                case ast.If(test, first, second) if any(isinstance(each, ast.Return) for each in ast.walk(node)):
                    branches = (self._ending([*each, *block[at + 1 :]], scope) for each in (first, second))
                    return _limited(call("if", _as_test(self._value(test, scope)), *branches))
            scope = self._after([node], scope)
        raise _NoTreeError

    def _after(self, block: list[ast.stmt], scope: Scope) -> Scope:
        for node in block:
            match node:
                case ast.Assign([ast.Name(name)], value):
                    scope = scope | {name: self._integer(value, scope)}
                case ast.If(test, first, second):
                    holds, a, b = (
                        _as_test(self._value(test, scope)),
                        self._after(first, scope),
                        self._after(second, scope),
                    )
                    both = [name for name in a if name in b and a[name] != b[name]]
                    scope = a | b | {name: _limited(call("if", holds, a[name], b[name])) for name in both}
                case ast.For() | ast.While():
                    scope = scope | self._loop(node, scope)
                case _ if not isinstance(node, ast.Pass):
                    raise _NoTreeError
        return scope

    def _loop(self, node: ast.For | ast.While, scope: Scope) -> Scope:
        """For each variable that the loop assigns to, a loop that carries only what that variable depends on."""
        statements = (each for inner in node.body for each in ast.walk(inner) if isinstance(each, ast.stmt))
        assigned = sorted({name for each in statements for name in flow.written(each)})
        carried, counter = {name: self._variable() for name in assigned}, self._variable()
        inner = scope | carried | (dict.fromkeys(flow.written(node), counter))
        test = _as_test(self._value(node.test, inner)) if isinstance(node, ast.While) else constant(True)
        after = self._after(node.body, inner)
        states = {each: State(each, scope.get(name, constant(0)), after[name]) for name, each in carried.items()}
        found: Scope = {}
        for name, variable in carried.items():
            needed = {variable} | free_variables(test)
            for _ in states:
                needed = needed.union(*(free_variables(states[each].update) for each in needed if each in states))
            kept = tuple(state for state in states.values() if state.variable in needed)
            if isinstance(node, ast.While):
                found[name] = _limited(While(kept, test, variable))
            else:
                found[name] = _limited(self._fold(counter, self._value(node.iter, scope), kept, variable))
        return found

    def _fold(self, counter: Variable, source: Tree, states: tuple[State, ...], result: Tree) -> Fold:
        match source:
            case Call("range", (Constant(0), Call("length", (items,)))):
                item = self._variable()
                direct = {call("item", items, counter): item}
                states = tuple(state._replace(update=substituted(state.update, direct)) for state in states)
                is_counted = any(counter in free_variables(state.update) for state in states)
                return Fold((item,), (items,), states, result, counter if is_counted else None)
        return Fold((counter,), (source,), states, result)

    def _variable(self) -> Variable:
        return Variable(f"carried{next(self._serials)}", INT)

    def _integer(self, node: ast.expr, scope: Scope) -> Tree:
        return _limited(_as_integer(self._value(node, scope)))

    def _value(self, node: ast.expr, scope: Scope) -> Tree:
        match node:
            case ast.Constant(int() as value):
                return constant(value % (1 << self._bits) if self._bits else value)
            case ast.Name(name) if name in scope:
                return scope[name]
            case ast.UnaryOp(ast.Not(), operand):
                inner = self._value(operand, scope)
                return call("equal", inner, 0) if inner.type == INT else call("not", inner)
            case ast.UnaryOp(op, operand):
                return call(OPERATORS[type(op)], self._integer(operand, scope))
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
                a, b = self._integer(left, scope), self._integer(right, scope)
                return call(OPERATORS[type(op)], a, b) if type(op) in OPERATORS else self._shift(op, a, b)
            case ast.Subscript(array, index) if not isinstance(index, ast.Slice):
                return call("item", self._value(array, scope), self._integer(index, scope))
            case ast.Call(ast.Name(name), arguments):
                return self._call(name, [self._integer(each, scope) for each in arguments])
        raise _NoTreeError

    def _shift(self, op: ast.AST, value: Tree, distance: Tree) -> Tree:
        distance = constant(distance.value & 31) if isinstance(distance, Constant) else call("bit_and", distance, 31)
        if isinstance(op, ast.LShift):
            return call("shift_left", value, distance)
        return call("shift_right", self._unsigned(value) if isinstance(op, LogicalShift) else value, distance)

    def _unsigned(self, tree: Tree) -> Tree:
        if isinstance(tree, Constant):
            return constant(tree.value & MASK)
        return tree if self._bits else call("bit_and", tree, MASK)

    def _call(self, name: str, operands: list[Tree]) -> Tree:
        match name, operands:
            case "len", [items]:
                return call("length", items)
            case "range", [*start, end]:
                return call("range", *(start or [constant(0)]), end)
            case "reversed", [items]:
                return call("reverse", items)
            case "trunc_div" | "trunc_rem", [a, b]:
                return self._toward_zero("divide" if name == "trunc_div" else "modulo", a, b)
            case _ if name in FUNCTIONS and all(each.type == INT for each in operands):
                return call(FUNCTIONS[name], *operands)
            case _ if name in ON_UNSIGNED:
                return call(ON_UNSIGNED[name], *map(self._unsigned, operands))
        return self.returned(name, operands)

    def _toward_zero(self, operation: str, a: Tree, b: Tree) -> Tree:
        if self._bits:
            return call(operation, a, b)
        is_positive = isinstance(b, Constant) and b.value > 0
        signs_differ = call("less", a, 0) if is_positive else call("unequal", call("less", a, 0), call("less", b, 0))
        return call("if", signs_differ, call("negate", call(operation, call("negate", a), b)), call(operation, a, b))
