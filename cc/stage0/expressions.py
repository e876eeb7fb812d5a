"""Code for expressions. Each leaves its value in R0, and whatever must wait goes on the stack."""

from itertools import count

from pycparser import c_ast

from cc.stage0.scope import Place, Scope, literal, string_bytes
from cc.stage0.types import CHAR, INT, UNSIGNED, SubsetError, Type
from tensor_computer.isa.semantics import WORD_BYTES

SIGNED = {"+": "ADD", "-": "SUB", "*": "MUL", "/": "DIV", "%": "REM", "&": "AND", "|": "OR", "^": "XOR"}
SIGNED |= {"<<": "SHL", ">>": "SRA"}
UNSIGNED_FORMS = {"DIV": "DIVU", "REM": "REMU", "SRA": "SHR", "JLT": "JLTU", "JGE": "JGEU"}

# Each comparison's jump, the jump of its opposite, and whether its operands change places.
COMPARISONS = {
    "==": ("JEQ", "JNE", False),
    "!=": ("JNE", "JEQ", False),
    "<": ("JLT", "JGE", False),
    ">=": ("JGE", "JLT", False),
    ">": ("JLT", "JGE", True),
    "<=": ("JGE", "JLT", True),
}
CONSTANT = "LOAD_IMM R0, "


class Expressions:
    """Collects the code of a unit's expressions, and the strings that they name."""

    def __init__(self) -> None:
        self.scope = Scope()
        self.code: list[str] = []
        self.strings: dict[bytes, str] = {}
        self.labels = (f".L{number}" for number in count())

    def emit(self, *lines: str) -> None:
        """Add instructions or labels."""
        self.code += lines

    def string(self, node: c_ast.Constant) -> str:
        """The label of a string."""
        return self.strings.setdefault(string_bytes(node), f"_string.{len(self.strings)}")

    def value(self, node: c_ast.Node) -> Type:
        """Put an expression's value in R0."""
        match node:
            case c_ast.Constant(type="string"):
                return self._load(Place(CHAR.derived("array"), self.string(node)))
            case c_ast.Constant():
                return self._number(*literal(node))
            case c_ast.ID() if node.name not in self.scope.objects:
                return self._number(self.scope.constant(node), INT)
            case c_ast.ID() | c_ast.ArrayRef() | c_ast.StructRef() | c_ast.UnaryOp(op="*"):
                return self._load(self._place(node))
            case c_ast.BinaryOp() if node.op in SIGNED:
                return self._arithmetic(node.op, self.value(node.left), node.right)
            case c_ast.BinaryOp() | c_ast.UnaryOp(op="!"):
                return self.value(c_ast.TernaryOp(node, c_ast.Constant("int", "1"), c_ast.Constant("int", "0")))
            case c_ast.UnaryOp():
                return self._unary(node)
            case c_ast.Cast():
                self.value(node.expr)
                return self._narrow(self.scope.type_of(node.to_type))
            case c_ast.Assignment():
                return self._assign(node.op[:-1], node.lvalue, node.rvalue)
            case c_ast.TernaryOp():
                return self._choose(node)
            case c_ast.ExprList():
                return [self.value(each) for each in node.exprs][-1]
            case c_ast.FuncCall():
                return self._call(node.name, node.args.exprs if node.args else [])
        raise SubsetError(node)

    def branch(self, node: c_ast.Node, sense: bool, label: str) -> None:
        """Jump to a label if a condition's truth is `sense`."""
        match node:
            case c_ast.UnaryOp(op="!"):
                self.branch(node.expr, not sense, label)
            case c_ast.BinaryOp(op="&&" | "||"):
                decides, end = node.op == "||", next(self.labels)
                self.branch(node.left, decides, label if decides == sense else end)
                self.branch(node.right, sense, label)
                self.emit(f"{end}:")
            case c_ast.BinaryOp() if node.op in COMPARISONS:
                holds, fails, swaps = COMPARISONS[node.op]
                left = self.value(node.left)
                right, a, b = self._second_operand(node.right)
                jump = _mnemonic(holds if sense else fails, _common(left, right))
                self.emit(f"CMP {b}, {a}" if swaps else f"CMP {a}, {b}", f"{jump} {label}")
            case _:
                self.value(node)
                self.emit("CMP R0, 0", f"{'JNE' if sense else 'JEQ'} {label}")

    def _place(self, node: c_ast.Node) -> Place:
        match node:
            case c_ast.ID():
                return self.scope.objects[node.name]
            case c_ast.UnaryOp(op="*"):
                return Place(self.value(node.expr).base, "R0")
            case c_ast.ArrayRef():
                return Place(self._arithmetic("+", self.value(node.name), node.subscript).base, "R0")
            case c_ast.StructRef():
                whole = self._place(node.name if node.type == "." else c_ast.UnaryOp("*", node.name))
                member = whole.type.members[node.field.name]
                return Place(member.type, whole.base, whole.offset + member.offset)
        raise SubsetError(node, "this lvalue")

    def _number(self, value: int, result: Type) -> Type:
        self.emit(f"{CONSTANT}{value}")
        return result

    def _address(self, place: Place) -> Type:
        self.emit(CONSTANT + place.operands if place.base.startswith("_") else f"ADD R0, {place.operands}")
        return place.type.derived("pointer")

    def _load(self, place: Place) -> Type:
        if not place.type.is_scalar:
            pointer = self._address(place)
            return place.type.base.derived("pointer") if place.type.kind == "array" else pointer
        mnemonic = "RAM_LOAD" if place.type.size == WORD_BYTES else "LOAD8U" if place.type.is_unsigned else "LOAD8"
        self.emit(f"{mnemonic} R0, {place.operands}")
        return place.type

    def _narrow(self, target: Type) -> Type:
        if target.size == 1:
            self.emit(*(["AND R0, R0, 255"] if target.is_unsigned else ["SHL R0, R0, 24", "SRA R0, R0, 24"]))
        return target

    def _second_operand(self, node: c_ast.Node) -> tuple[Type, str, str]:
        """Evaluate another operand while R0 holds the first. Gives its type, and where the two now are."""
        start = len(self.code)
        self.emit("PUSH R0")
        result = self.value(node)
        if len(self.code) > start + 2 or self.code[-1].startswith("CALL"):
            self.emit("POP R1")
            return result, "R1", "R0"
        only = self.code.pop()
        del self.code[start]
        if only.startswith(CONSTANT):
            return result, "R0", only.removeprefix(CONSTANT)
        self.emit(only.replace("R0", "R1", 1))
        return result, "R0", "R1"

    def _arithmetic(self, operator: str, left: Type, operand: c_ast.Node) -> Type:
        right, a, b = self._second_operand(operand)
        if left.kind != "pointer":
            if right.kind == "pointer":
                raise SubsetError(operand, "a pointer after an integer")
            result = _common(left, left if operator in ("<<", ">>") else right)
            self.emit(f"{_mnemonic(SIGNED[operator], result)} R0, {a}, {b}")
            return result
        size = left.base.size
        if right.kind == "pointer":
            self.emit(f"SUB R0, {a}, {b}", f"DIV R0, R0, {size}")
            return INT
        if b.isdigit():
            b = str(int(b) * size)
        elif size > 1:
            self.emit(f"MUL {b}, {b}, {size}")
        self.emit(f"{SIGNED[operator]} R0, {a}, {b}")
        return left

    def _unary(self, node: c_ast.UnaryOp) -> Type:
        if node.op == "&":
            return self._address(self._place(node.expr))
        if node.op == "sizeof":
            is_object = isinstance(node.expr, c_ast.ID)
            return self._number(self._place(node.expr).type.size if is_object else self.scope.constant(node), UNSIGNED)
        if node.op in ("-", "~"):
            result = self.value(node.expr)
            self.emit("SUB R0, 0, R0" if node.op == "-" else "NOT R0, R0")
            return _common(result, INT)
        one = c_ast.Constant("int", "1")
        result = self._assign(node.op[-1], node.expr, one)
        if node.op.startswith("p"):  # p++ and p--, whose value is the old one
            self._arithmetic("+" if node.op == "p--" else "-", result, one)
        return self._narrow(result)

    def _assign(self, operator: str, target: c_ast.Node, source: c_ast.Node) -> Type:
        place = self._place(target)
        if not place.type.is_scalar:
            raise SubsetError(target, "structs by value")
        if place.base == "R0":
            self.emit("PUSH R0")
        if operator:
            self._arithmetic(operator, self._load(place), source)
        else:
            self.value(source)
        if place.base == "R0":
            self.emit("POP R1")
            place = place._replace(base="R1")
        self.emit(f"{'STORE8' if place.type.size == 1 else 'RAM_STORE'} R0, {place.operands}")
        return self._narrow(place.type)

    def _choose(self, node: c_ast.TernaryOp) -> Type:
        otherwise, end = next(self.labels), next(self.labels)
        self.branch(node.cond, False, otherwise)
        first = self.value(node.iftrue)
        self.emit(f"JMP {end}", f"{otherwise}:")
        second = self.value(node.iffalse)
        self.emit(f"{end}:")
        pointers = [each for each in (first, second) if each.kind == "pointer"]
        return max(pointers, key=lambda each: each.base is not CHAR) if pointers else _common(first, second)

    def _call(self, callee: c_ast.Node, arguments: list[c_ast.Node]) -> Type:
        """All arguments go on the stack, the last first."""
        for argument in reversed(arguments):
            self.value(argument)
            self.emit(f"PUSH {self._take_value()}")
        match callee:
            case c_ast.ID(name="__builtin_io_read"):
                self.emit("POP R0", "IO_READ R0, R0")
            case c_ast.ID(name="__builtin_io_write"):
                self.emit("POP R0", "POP R1", "IO_WRITE R0, R1")
            case c_ast.ID(name="__builtin_halt"):
                self.emit("POP R0", "HALT")
            case _:
                function = self.value(callee).base
                self.emit(f"CALL {self._take_value()}")
                if arguments:
                    self.emit(f"SUB SP, SP, {WORD_BYTES * len(arguments)}")
                return function.base
        return INT

    def _take_value(self) -> str:
        """The last value as an operand. A constant need not pass through R0."""
        return self.code.pop().removeprefix(CONSTANT) if self.code[-1].startswith(CONSTANT) else "R0"


def _common(a: Type, b: Type) -> Type:
    return UNSIGNED if a.compares_unsigned or b.compares_unsigned else INT


def _mnemonic(signed: str, operands: Type) -> str:
    return UNSIGNED_FORMS.get(signed, signed) if operands.is_unsigned else signed
