"""Expressions on words, read from C and written back as C."""

import re
from pathlib import Path
from typing import NamedTuple

from pycparser import c_ast
from pycparser.c_parser import CParser, ParseError

from tensor_computer.algebra.modular import balanced
from tensor_computer.language.evaluation import meaning
from tensor_computer.language.tree import Call, Constant, Tree, Variable, call, constant
from tensor_computer.language.types import INT
from train_harness.errors import UserError
from train_harness.storage import read_text

MAX_CHARACTERS = 200_000
BINARY = {
    "+": "add", "-": "subtract", "*": "multiply", "&": "bit_and", "|": "bit_or", "^": "bit_xor",
    "<<": "shift_left", ">>": "shift_right", "/": "divide", "%": "modulo",
}  # fmt: skip
UNARY = {"-": "negate", "~": "bit_not"}
SIGNS = {operation: sign for sign, operation in (*BINARY.items(), *UNARY.items())}
NEED_HIGH_BITS = (">>", "/", "%")  # the low bits of every other result depend only on the operands' low bits
NAMED_TYPES = {
    **{f"{prefix}{bits}_t": (bits, prefix == "int") for bits in (8, 16, 32, 64) for prefix in ("int", "uint")},
    **{f"{prefix}{bits}": (bits, prefix != "u") for bits in (8, 16, 32, 64) for prefix in ("u", "i", "s", "__int")},
}
C_WIDTHS = {"char": 8, "short": 16, "long": 64, "int": 32, "signed": 32, "unsigned": 32}


class Source(NamedTuple):
    """An expression, on words of `bits` bits."""

    tree: Tree
    bits: int


class _Value(NamedTuple):
    tree: Tree
    signed: bool
    narrow: int | None = None  # the value of a 32-bit constant among 64-bit words, which C computes in 32 bits


def read_expression(text: str, bits: int) -> Source:
    """An expression in C's syntax. Every name in it is an unsigned word."""
    if re.search(r"[{};]", text := text.strip().removesuffix(";")):
        raise UserError("The expression has statements in it. Put a whole function in a .c file, and name that.")
    (function,) = _functions(f"int f() {{ return {text}\n; }}", "the expression")
    reader = _Reader("the expression", bits, is_function=False)
    return Source(reader.block(function.body), bits)


def read_file(path: str | Path, wanted: str | None = None) -> Source:
    """A C function with no branch or loop: the one that is named, or else the file's last. It may call the others."""
    text, name = read_text(path, MAX_CHARACTERS), str(path)
    functions = {each.decl.name: each for each in _functions(text, name)}
    if not functions or wanted not in (None, *functions):
        raise UserError(f"{name}: defines no function{f' called {wanted}' if wanted else ''}.")
    function = functions[wanted or list(functions)[-1]]
    reader = _Reader(name, 0, is_function=True)
    reader.bits = reader.type_of(function.decl.type.type)[0]
    reader.functions = functions
    return Source(reader.called(function, None), reader.bits)


def written(tree: Tree, bits: int) -> str:
    """An expression in C's syntax, with brackets wherever kinds of operation mix."""

    def operand(each: Tree, bare: tuple[str, ...]) -> str:
        text = written(each, bits)
        is_binary = isinstance(each, Call) and len(each.operands) == 2 and each.operation not in bare
        return f"({text})" if is_binary else text

    match tree:
        case Constant(value):
            signed = balanced(value, 1 << bits)
            return str(signed) if -256 <= signed < 0 else str(value) if value < 256 else f"{value:#x}"
        case Call(operation, (a,)):
            inner = operand(a, ())
            return SIGNS[operation] + (f"({inner})" if inner.startswith("-") else inner)
        case Call("add" | "subtract" as operation, (a, b)):
            return f"{operand(a, ('add', 'subtract', 'multiply'))} {SIGNS[operation]} {operand(b, ('multiply',))}"
        case Call(operation, (a, b)):
            return f"{operand(a, (operation,))} {SIGNS[operation]} {operand(b, ())}"
    assert isinstance(tree, Variable)
    return tree.name


def _functions(text: str, name: str) -> list[c_ast.FuncDef]:
    if len(text) > MAX_CHARACTERS:
        raise UserError(f"{name}: longer than the limit of {MAX_CHARACTERS:,} characters.")
    ignored = re.compile(r"/\*.*?\*/|//[^\n]*|^[ \t]*#[ \t]*include[^\n]*", re.DOTALL | re.MULTILINE)
    text = ignored.sub(lambda found: " " + "\n" * found[0].count("\n"), text.replace("\r\n", "\n").replace("\r", "\n"))
    used = [each for each in NAMED_TYPES if re.search(rf"\b{each}\b\s*(\)\s*[\w(~]|\w)", text)]
    try:
        unit = CParser().parse("".join(f"typedef int {each};" for each in used) + text, name)
    except ParseError as error:
        raise UserError(f"{error}. This is not C that can be simplified.") from None
    return [each for each in unit.ext if isinstance(each, c_ast.FuncDef)]


class _Reader:
    """Runs straight-line C on trees. It follows only a value's low `bits`, which is exact for what it accepts."""

    def __init__(self, name: str, bits: int, is_function: bool) -> None:
        self.name, self.bits, self.is_function = name, bits, is_function
        self.functions: dict[str, c_ast.FuncDef] = {}
        self._scope: dict[str, _Value | None] = {}
        self._signs: dict[str, bool] = {}
        self._widest = 0  # of the types and constants met
        self._needs_high_bits: c_ast.Node | None = None

    def refusal(self, node: c_ast.Node, cause: str) -> UserError:
        line = f", line {node.coord.line}" if self.is_function and node.coord else ""
        return UserError(f"{self.name}{line}: {cause}.")

    def type_of(self, node: c_ast.Node) -> tuple[int, bool]:
        """An integer type's width, and whether it is signed."""
        names = getattr(node.type, "names", [""]) if isinstance(node, c_ast.TypeDecl) else [""]
        if names[0] not in NAMED_TYPES and not set(names) <= C_WIDTHS.keys():
            raise self.refusal(node, "only C's own integer types and those of stdint.h can be simplified")
        width = next((C_WIDTHS[each] for each in C_WIDTHS if each in names), 0)
        width, signed = NAMED_TYPES.get(names[0], (width, "unsigned" not in names))
        if width < self.bits:
            raise self.refusal(node, f"a type of {width} bits is mixed with words of {self.bits}")
        self._widest = max(self._widest, width)
        return width, signed

    def called(self, function: c_ast.FuncDef, arguments: list[_Value] | None) -> Tree:
        """A function's result, on these arguments or else on its own parameters."""
        declared = function.decl.type.args
        names = [each for each in (declared.params if declared else []) if getattr(each, "type", None) and each.name]
        given = [Variable(each.name, INT) for each in names] if arguments is None else [a.tree for a in arguments]
        if len(given) != len(names):
            raise self.refusal(function, f"{function.decl.name} is called with {len(given)} arguments")
        outer = self._scope, self._signs, self.functions
        self._signs = {each.name: self.type_of(each.type)[1] for each in names}
        self._scope = {
            name: _Value(tree, signed) for (name, signed), tree in zip(self._signs.items(), given, strict=True)
        }
        self.functions = {name: each for name, each in self.functions.items() if each is not function}
        result = self.block(function.body)
        self._scope, self._signs, self.functions = outer
        return result

    def block(self, body: c_ast.Compound) -> Tree:
        """What a list of statements returns."""
        for statement in body.block_items or []:
            match statement:
                case c_ast.Return(expr=c_ast.Node() as value):
                    result = self._value(value).tree
                    if self._needs_high_bits and self._widest > self.bits:
                        raise self.refusal(
                            self._needs_high_bits, f">>, / and % need every value to have {self.bits} bits"
                        )
                    return result
                case c_ast.Decl():
                    self._signs[statement.name], self._scope[statement.name] = self.type_of(statement.type)[1], None
                    if statement.init:
                        self._assign(statement.name, self._value(statement.init))
                case c_ast.Assignment(lvalue=c_ast.ID(name=name)) if name in self._scope:
                    sign, value = statement.op[:-1], statement.rvalue
                    self._assign(
                        name, self._binary(statement, sign, statement.lvalue, value) if sign else self._value(value)
                    )
                case _:
                    raise self.refusal(statement, "only declarations, assignments and a return can be simplified")
        raise self.refusal(body, "nothing is returned")

    def _assign(self, name: str, value: _Value) -> None:
        self._scope[name] = _Value(value.tree, self._signs[name])

    def _value(self, node: c_ast.Node) -> _Value:
        match node:
            case c_ast.ID(name=name) if not self.is_function:
                return _Value(Variable(name, INT), False)
            case c_ast.ID(name=name):
                if (value := self._scope.get(name)) is None:
                    raise self.refusal(node, f"{name} has no value")
                return value
            case c_ast.Constant(value=text) if node.type.endswith("int") and text[0].isdigit():
                return self._literal(text.lower())
            case c_ast.Cast():
                return _Value(self._value(node.expr).tree, self.type_of(node.to_type.type)[1])
            case c_ast.UnaryOp(op="+"):
                return self._value(node.expr)
            case c_ast.UnaryOp(op=sign) if sign in UNARY:
                inner = self._value(node.expr)
                if inner.narrow is not None:
                    return self._narrow(UNARY[sign], inner.signed, inner.narrow)
                return _Value(call(UNARY[sign], inner.tree), inner.signed)
            case c_ast.BinaryOp(op=sign) if sign in BINARY:
                return self._binary(node, sign, node.left, node.right)
            case c_ast.FuncCall(name=c_ast.ID(name=name)) if name in self.functions:
                function, arguments = self.functions[name], [*map(self._value, node.args.exprs if node.args else [])]
                return _Value(self.called(function, arguments), self.type_of(function.decl.type.type)[1])
        raise self.refusal(node, f"only {' '.join(BINARY)} and ~ on integers can be simplified")

    def _literal(self, text: str) -> _Value:
        digits = text.rstrip("ul")
        value = int(digits, 8 if re.fullmatch("0[0-7]+", digits) else 0)
        tree = constant(value % (1 << self.bits))
        if not self.is_function:
            return _Value(tree, False)
        may_be_unsigned = "u" in text or digits.startswith("0")
        width = 64 if "l" in text or value >> (32 if may_be_unsigned else 31) else 32
        self._widest = max(self._widest, width)
        signed = "u" not in text and not (may_be_unsigned and value >> width - 1)
        return _Value(tree, signed, value if width < self.bits else None)

    def _narrow(self, operation: str, signed: bool, *operands: int) -> _Value:
        value = meaning(operation, 32)(*operands)
        return _Value(constant(value + (1 << 64) - (1 << 32) if signed and value >> 31 else value), signed, value)

    def _binary(self, node: c_ast.Node, sign: str, left: c_ast.Node, right: c_ast.Node) -> _Value:
        a, b, shifts = self._value(left), self._value(right), sign in ("<<", ">>")
        amount = b.tree.value if isinstance(b.tree, Constant) else None
        if shifts and (amount is None or amount >= self.bits):
            raise self.refusal(node, f"a shift must be by a constant under {self.bits}")
        if sign in ("/", "%") and not amount:
            raise self.refusal(node, "a divisor must be a constant other than 0")
        if shifts or (a.narrow is None) == (b.narrow is None):
            signed = a.signed and (shifts or b.signed)
        else:
            signed = a.signed if a.narrow is None else b.signed
        if sign in NEED_HIGH_BITS:
            self._needs_high_bits = node
            if signed:
                raise self.refusal(node, f"{sign} can be simplified only on unsigned values")
        if a.narrow is not None and (shifts or b.narrow is not None):
            return self._narrow(BINARY[sign], signed, a.narrow, amount or 0 if b.narrow is None else b.narrow)
        return _Value(call(BINARY[sign], a.tree, b.tree), signed)
