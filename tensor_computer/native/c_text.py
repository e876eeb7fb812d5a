"""A Module as C99 that has no undefined behaviour."""

import textwrap
from collections.abc import Iterator

from tensor_computer.isa.semantics import Word
from tensor_computer.native import code
from tensor_computer.native.code import Function, Kind, Module, Statement, Value, Variable

TYPES = {Kind.WORD: "int32_t ", Kind.LONG: "int64_t ", Kind.POINTER: "void *", None: "void "}
MACROS = {"wrap": "WORD", "*": "TIMES", "<<": "SHIFT_LEFT", "at": "AT"}
LARGEST_DECIMAL = 0xFFFF
PRELUDE = """\
#include <stdlib.h>
#include <string.h>

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "This code needs a little-endian processor."
#endif

/* A word is 32 signed bits, carried in 64 so that sums and quotients cannot overflow. */
#define WORD(x) ((int64_t)(int32_t)(x))
#define TIMES(a, b) ((int64_t)((uint64_t)(a) * (uint64_t)(b)))
#define SHIFT_LEFT(a, b) ((int64_t)((uint64_t)(a) << (b)))
#define AT(pointer, offset) ((char *)(pointer) + (offset))
#define ACCESS(bits, type) \\
    static inline int64_t load##bits(const void *from) { type x; memcpy(&x, from, sizeof x); return x; } \\
    static inline void store##bits(void *to, int64_t word) { type x = (type)word; memcpy(to, &x, sizeof x); }
ACCESS(8, uint8_t)
ACCESS(16, uint16_t)
ACCESS(32, int32_t)
"""


def c_text(module: Module) -> str:
    """The definitions. The public functions and the imports are declared by the header, which goes first."""
    parts = [PRELUDE]
    for name, contents in module.tables.items():
        numbers = textwrap.fill(", ".join(map(str, contents)), 120, initial_indent="    ", subsequent_indent="    ")
        parts.append(f"static const unsigned char {name}[] = {{\n{numbers}\n}};\n")
    parts.append("".join(f"{_heading(function)};\n" for function in module.functions if not function.is_public))
    return "\n".join([*parts, *("\n".join(_Printer(function).lines()) for function in module.functions)])


def _heading(function: Function) -> str:
    def declared(parameter: Variable) -> str:
        if function.is_public:
            return ("int32_t *" if parameter.kind == Kind.POINTER else TYPES[parameter.kind]) + parameter.name
        return _local(parameter).replace("*", "*restrict " if parameter is function.unaliased else "*")

    storage = "" if function.is_public else "static "
    return f"{storage}{TYPES[function.result]}{function.name}({', '.join(map(declared, function.parameters))})"


def _local(variable: Variable) -> str:
    return TYPES[Kind.LONG if variable.kind == Kind.WORD else variable.kind] + variable.name


class _Printer:
    def __init__(self, function: Function) -> None:
        self.function = function
        self.variables = {parameter.name: parameter for parameter in function.parameters}
        self.read: set[str] = set()

    def lines(self) -> Iterator[str]:
        function = self.function
        body = [self.statement(statement) for statement in function.body()]
        yield _heading(function) + " {"
        yield from (f"    int32_t {name}[{size // 4}];" for name, size in function.buffers.items())
        yield from (f"    {_local(each)} = 0;" for each in [*self.variables.values()][len(function.parameters) :])
        yield from (f"    (void){name};" for name in self.variables if name not in self.read)
        yield from (line if line.endswith(":") else f"    {line}" for line in body)
        yield "}\n"

    def statement(self, statement: Statement) -> str:
        match statement:
            case code.Assign(variable, value):
                return f"{self.name(variable)} = {self.bare(value)};"
            case code.Store(pointer, value, size):
                return f"store{8 * size}({self.bare(pointer)}, {self.bare(value)});"
            case code.Call(variable, name, arguments):
                return (
                    f"{f'{self.name(variable)} = ' if variable else ''}{name}({', '.join(map(self.bare, arguments))});"
                )
            case code.Label(name):
                return f"{name}:"
            case code.Goto(label, condition):
                return f"{self.provided(condition)}goto {label};"
            case code.Switch(value, labels):
                cases = "".join(f"    case {number}: goto {label};\n" for number, label in labels.items())
                return f"switch ({self.bare(value)}) {{\n{cases}    }}"
            case code.Return(value, condition):
                return f"{self.provided(condition)}return {self.bare(value)};"

    def name(self, variable: Variable) -> str:
        return self.variables.setdefault(variable.name, variable).name

    def provided(self, condition: Word) -> str:
        return f"if ({self.bare(condition)}) " if isinstance(condition, Value) else ""

    def bare(self, value: Word) -> str:
        """An expression, without the brackets that go round an operand."""
        text = self.operand(value)
        return text[1:-1] if text.startswith("(") else text

    def operand(self, value: Word) -> str:
        if isinstance(value, int):
            return str(int(value)) if value <= LARGEST_DECIMAL else f"{value:#x}LL"
        if isinstance(value, Variable):
            self.read.add(value.name)
            return self.name(value)
        match value.op, *value.operands:
            case "number", number:
                return f"WORD({number})"
            case "table" | "buffer", name:
                return str(name)
            case "load", pointer, size:
                return f"load{8 * size}({self.bare(pointer)})"
            case "select", condition, a, b:
                return f"({self.operand(condition)} ? {self.operand(a)} : {self.operand(b)})"
            case "is_null", pointer:
                return f"(!{self.operand(pointer)})"
        if value.op in MACROS:
            return f"{MACROS[value.op]}({', '.join(map(self.bare, value.operands))})"
        return f"({f' {value.op} '.join(map(self.operand, value.operands))})"
