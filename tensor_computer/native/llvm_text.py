"""A Module as LLVM assembly. Text is many times quicker to build than llvmlite's objects."""

from collections.abc import Mapping
from itertools import count

from tensor_computer.isa import semantics
from tensor_computer.isa.semantics import INT_MAX, INT_MIN, WORD_BYTES, Word, wrap
from tensor_computer.native import code
from tensor_computer.native.code import LIBC, Function, Kind, Module, Odds, Prototype, Statement, Value, Variable

WORD_BITS = 8 * WORD_BYTES
TYPES = {Kind.WORD: "i32", Kind.LONG: "i64", Kind.POINTER: "ptr", None: "void"}
ARITHMETIC = {
    "+": "add", "-": "sub", "*": "mul", "/": "sdiv", "&": "and", "|": "or", "^": "xor", "<<": "shl", ">>": "ashr",
}  # fmt: skip
PREDICATES = {"==": "eq", "!=": "ne", "<": "slt", "<=": "sle", ">": "sgt", ">=": "sge"}
WEIGHTS = {Odds.LOW: ", !prof !0", Odds.EVEN: "", Odds.HIGH: ", !prof !1"}
MOST_INLINED = 64  # calls in one function; LLVM is quadratic in the loops that inlining would gather there
METADATA = ('!0 = !{!"branch_weights", i32 1, i32 2000}', '!1 = !{!"branch_weights", i32 2000, i32 1}')


def llvm_text(module: Module) -> str:
    """The whole module."""
    imports = LIBC | module.imports
    prototypes = imports | {function.name: function.prototype for function in module.functions}
    lines = [
        f"declare {TYPES[result]} @{name}({', '.join(TYPES[kind] for kind in kinds)})"
        for name, (result, kinds) in imports.items()
    ]
    for name, contents in module.tables.items():
        escaped = "\\" + contents.hex("\\")
        lines.append(f'@{name} = private unnamed_addr constant [{len(contents)} x i8] c"{escaped}", align 8')
    for function in module.functions:
        lines += _Printer(function, prototypes).lines
    return "\n".join([*lines, *METADATA, ""])


class _Printer:
    def __init__(self, function: Function, prototypes: Mapping[str, Prototype]) -> None:
        self.function, self.prototypes, self.numbers = function, prototypes, count()
        parameters = ", ".join(
            f"{TYPES[each.kind]}{' noalias' if each is function.unaliased else ''} %{each.name}.given"
            for each in function.parameters
        )
        linkage = "" if function.is_public else "internal "
        calls = sum(isinstance(statement, code.Call) for statement in function.statements)
        self.inlining = " noinline" if calls > MOST_INLINED else ""
        self.variables: dict[str, Kind] = {}
        self.lines = [f"store {TYPES[each.kind]} %{each.name}.given, {self.home(each)}" for each in function.parameters]
        for statement in function.body():
            self.statement(statement)
        self.lines = [
            f"define {linkage}{TYPES[function.result]} @{function.name}({parameters}) nounwind {{\n.start:",
            *(f"%{name}.bytes = alloca [{size} x i8], align 16" for name, size in function.buffers.items()),
            *(f"%{name}.at = alloca {TYPES[kind]}" for name, kind in self.variables.items()),
            *self.lines,
            "unreachable\n}",
        ]

    def home(self, variable: Variable) -> str:
        """Where a variable is kept, until LLVM moves it into registers."""
        self.variables[variable.name] = variable.kind
        return f"ptr %{variable.name}.at"

    def statement(self, statement: Statement) -> None:
        add, onward = self.lines.append, f".{next(self.numbers)}"
        match statement:
            case code.Assign(variable, value):
                add(f"store {self.typed(value, variable.kind)}, {self.home(variable)}")
            case code.Store(pointer, value, size):
                bits = self.low(value)
                bits = bits if size == WORD_BYTES else self.temporary(f"trunc i32 {bits} to i{8 * size}")
                add(f"store i{8 * size} {bits}, ptr {self.value(pointer)}, align 1")
            case code.Call(variable, name, arguments):
                result, kinds = self.prototypes[name]
                call = f"call {TYPES[result]} @{name}({', '.join(map(self.typed, arguments, kinds))}){self.inlining}"
                add(f"store {TYPES[result]} {self.temporary(call)}, {self.home(variable)}" if variable else call)
            case code.Label(name):
                add(f"br label %{name}\n{name}:")
            case code.Goto(label, int()):
                add(f"br label %{label}\n{onward}:")
            case code.Goto(label, condition, odds):
                add(f"br i1 {self.truth(condition)}, label %{label}, label %{onward}{WEIGHTS[odds]}\n{onward}:")
            case code.Switch(value, labels):
                cases = " ".join(f"i64 {number}, label %{label}" for number, label in labels.items())
                add(f"switch i64 {self.value(value)}, label %{onward} [{cases}]\n{onward}:")
            case code.Return(value, condition):
                if isinstance(condition, Value):
                    add(f"br i1 {self.truth(condition)}, label %{onward}r, label %{onward}, !prof !0\n{onward}r:")
                add(f"ret {self.typed(value, self.function.result)}\n{onward}:")

    def typed(self, value: Word, kind: Kind) -> str:
        """An operand, after its type."""
        return f"{TYPES[kind]} {self.low(value) if kind == Kind.WORD else self.value(value)}"

    def low(self, value: Word) -> str:
        """The name of a number's low 32 bits. LLVM understands a loop only if its arithmetic is done at that width."""
        if isinstance(value, int):
            return str(wrap(int(value)))
        if isinstance(value, Variable) and value.kind == Kind.WORD:
            return self.temporary(f"load i32, {self.home(value)}")
        match value.op, *value.operands:
            case ("wrap", word) | ("&", word, semantics.MASK):
                return self.low(word)
            case "load", pointer, semantics.WORD_BYTES:
                return self.temporary(f"load i32, ptr {self.value(pointer)}, align 1")
            case "select", condition, a, b:
                return self.temporary(f"select i1 {self.truth(condition)}, i32 {self.low(a)}, i32 {self.low(b)}")
            case op, a, b if op in ("+", "-", "*", "&", "|", "^") or (op == "<<" and _is_short_shift(b)):
                return self.temporary(f"{ARITHMETIC[op]} i32 {self.low(a)}, {self.low(b)}")
            case ">>", a, b if _is_short_shift(b) and (_is_signed(a) or _is_unsigned(a)):
                return self.temporary(f"{'ashr' if _is_signed(a) else 'lshr'} i32 {self.low(a)}, {self.low(b)}")
        return self.temporary(f"trunc i64 {self.value(value)} to i32")

    def value(self, value: Word) -> str:
        """The name of a 64-bit number or a pointer."""
        if isinstance(value, int):
            return str(int(value))
        op, operands = value.op, value.operands
        if _is_signed(value) or (op == "&" and _is_unsigned(value)):
            return self.temporary(f"{'sext' if _is_signed(value) else 'zext'} i32 {self.low(value)} to i64")
        if isinstance(value, Variable):
            return self.temporary(f"load {TYPES[value.kind]}, {self.home(value)}")
        if op in ARITHMETIC:
            return self.temporary(f"{ARITHMETIC[op]} i64 {self.value(operands[0])}, {self.value(operands[1])}")
        match op, *operands:
            case "number", number:
                return self.value(number)
            case "table", name:
                return f"@{name}"
            case "buffer", name:
                return f"%{name}.bytes"
            case "at", pointer, offset:
                return self.temporary(f"getelementptr i8, ptr {self.value(pointer)}, i64 {self.value(offset)}")
            case "load", pointer, size:
                bits = self.temporary(f"load i{8 * size}, ptr {self.value(pointer)}, align 1")
                return self.temporary(f"{'sext' if size == WORD_BYTES else 'zext'} i{8 * size} {bits} to i64")
            case "select", condition, a, b:
                return self.temporary(f"select i1 {self.truth(condition)}, i64 {self.value(a)}, i64 {self.value(b)}")
        return self.temporary(f"zext i1 {self.truth(value)} to i64")

    def truth(self, value: Value) -> str:
        """The name of one bit, which is clear where the value is 0."""
        if value.op in PREDICATES:
            predicate, operands = PREDICATES[value.op], value.operands
            if all(map(_is_signed, operands)):
                return self.temporary(f"icmp {predicate} i32 {', '.join(map(self.low, operands))}")
            if all(map(_is_unsigned, operands)):
                return self.temporary(f"icmp {predicate.replace('s', 'u')} i32 {', '.join(map(self.low, operands))}")
            return self.temporary(f"icmp {predicate} i64 {', '.join(map(self.value, operands))}")
        if value.op == "is_null":
            return self.temporary(f"icmp eq ptr {self.value(value.operands[0])}, null")
        return self.temporary(f"icmp ne i64 {self.value(value)}, 0")

    def temporary(self, instruction: str) -> str:
        name = f"%.{next(self.numbers)}"
        self.lines.append(f"{name} = {instruction}")
        return name


def _is_signed(value: Word) -> bool:
    """Whether a number is plainly a signed word."""
    if isinstance(value, int):
        return INT_MIN <= value <= INT_MAX
    return value.kind == Kind.WORD if isinstance(value, Variable) else value.op == "wrap"


def _is_unsigned(value: Word) -> bool:
    """Whether a number is plainly an unsigned word."""
    if isinstance(value, int):
        return 0 <= value <= semantics.MASK
    if value.op == ">>":
        return _is_unsigned(value.operands[0])
    return value.op == "&" and any(map(_is_unsigned, value.operands))


def _is_short_shift(count: Word) -> bool:
    return count < WORD_BITS if isinstance(count, int) else count.op == "&" and count.operands[1] == WORD_BITS - 1
