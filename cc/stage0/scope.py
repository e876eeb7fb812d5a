"""What names mean: declarations become types, and constant expressions become numbers."""

import ast
import operator
from collections import ChainMap
from typing import NamedTuple

from pycparser import c_ast

from cc.stage0.types import BASIC_TYPES, INT, UNSIGNED, SubsetError, Type
from tensor_computer.isa.semantics import INT_MAX

FOLDED = {"+": operator.add, "-": operator.sub, "*": operator.mul, "<<": operator.lshift, "|": operator.or_}


class Place(NamedTuple):
    """An object at `offset` bytes from a register or a label."""

    type: Type
    base: str
    offset: int = 0

    @property
    def operands(self) -> str:
        """The address, as a load or a store takes it."""
        return f"{self.base}{self.offset:+}" if self.base.startswith("_") else f"{self.base}, {self.offset}"


class Scope:
    """The names in sight. Only objects have block scope."""

    def __init__(self) -> None:
        self.objects: ChainMap[str, Place] = ChainMap()
        self.types = dict(BASIC_TYPES)
        self.enumerators: dict[str, int] = {}

    def type_of(self, node: c_ast.Node) -> Type:
        """The type that a declarator or a type name spells, defining any struct or enum within it."""
        match node:
            case c_ast.TypeDecl() | c_ast.Typename():
                return self.type_of(node.type)
            case c_ast.IdentifierType() if " ".join(node.names) in self.types:
                return self.types[" ".join(node.names)]
            case c_ast.PtrDecl():
                return self.type_of(node.type).derived("pointer")
            case c_ast.FuncDecl():
                return self.type_of(node.type).derived("function")
            case c_ast.ArrayDecl():
                element = self.type_of(node.type)
                return element.derived("array", element.size * self.constant(node.dim) if node.dim else 0)
            case c_ast.Struct():
                return self._struct(node)
            case c_ast.Enum():
                value = -1
                for each in node.values.enumerators if node.values else ():
                    self.enumerators[each.name] = value = self.constant(each.value) if each.value else value + 1
                return INT
        raise SubsetError(node, "this type")

    def constant(self, node: c_ast.Node) -> int:
        """The value of a constant expression."""
        match node:
            case c_ast.Constant():
                return literal(node)[0]
            case c_ast.ID() if node.name in self.enumerators:
                return self.enumerators[node.name]
            case c_ast.UnaryOp(op="-"):
                return -self.constant(node.expr)
            case c_ast.UnaryOp(op="sizeof", expr=c_ast.Typename()):
                return self.type_of(node.expr).size
            case c_ast.UnaryOp(op="sizeof", expr=c_ast.Constant(type="string")):
                return len(string_bytes(node.expr))
            case c_ast.BinaryOp() if node.op in FOLDED:
                return int(FOLDED[node.op](self.constant(node.left), self.constant(node.right)))
        raise SubsetError(node, "this constant expression")

    def _struct(self, node: c_ast.Struct) -> Type:
        struct = self.types.setdefault(f"struct {node.name or id(node)}", Type("struct"))
        if node.decls and not struct.members:
            for member in node.decls:
                if member.bitsize:
                    raise SubsetError(member, "bit-fields")
                struct.add_member(member.name, self.type_of(member.type))
        return struct


def literal(node: c_ast.Constant) -> tuple[int, Type]:
    """The value and the type of a number or a character."""
    if node.type == "char":
        return ord(ast.literal_eval(node.value)), INT
    digits = node.value.rstrip("uU")
    value = int(digits, 8 if digits.isdigit() and digits.startswith("0") else 0)
    return value, UNSIGNED if digits != node.value or value > INT_MAX else INT


def string_bytes(node: c_ast.Constant) -> bytes:
    """A string with its terminator. The subset's escapes are also Python's."""
    return bytes(ast.literal_eval(f"b{node.value}")) + b"\0"
