"""The small language that programs are translated to, and that prints as LLVM or as C.

Every number is 64 signed bits, and `Value` has Python's operators, so `isa.semantics` builds expressions by running on
them. Known numbers stay `int`. An expression is worked out when a statement uses it.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from itertools import count
from typing import Any, NamedTuple, TypeAlias

from tensor_computer.isa import semantics
from tensor_computer.isa.comparisons import TESTS
from tensor_computer.isa.semantics import WORD_BYTES, Word


class Kind(Enum):
    """What a variable holds. A WORD is only ever given signed 32-bit values."""

    WORD = 0
    LONG = 1
    POINTER = 2


class Odds(Enum):
    """How likely a condition is to hold."""

    LOW = 0
    EVEN = 1
    HIGH = 2


def _operator(symbol: str, reflected: bool = False) -> Callable[["Value", Word], "Value"]:
    def apply(self: "Value", other: Word) -> "Value":
        if not isinstance(other, int) or other != 0 or symbol not in (("+", "|") if reflected else ("+", "-", "|")):
            return Value(symbol, *((other, self) if reflected else (self, other)))
        return self

    return apply


class Value:
    """An operation and its operands."""

    __slots__ = ("op", "operands")

    def __init__(self, op: str, *operands: Any) -> None:
        self.op, self.operands = op, operands

    __add__, __radd__ = _operator("+"), _operator("+", reflected=True)
    __sub__, __rsub__ = _operator("-"), _operator("-", reflected=True)
    __mul__, __rmul__ = _operator("*"), _operator("*", reflected=True)
    __and__, __rand__ = _operator("&"), _operator("&", reflected=True)
    __or__, __ror__ = _operator("|"), _operator("|", reflected=True)
    __xor__, __rxor__ = _operator("^"), _operator("^", reflected=True)
    __lshift__, __rlshift__ = _operator("<<"), _operator("<<", reflected=True)
    __rshift__, __rrshift__ = _operator(">>"), _operator(">>", reflected=True)
    __floordiv__ = _operator("/")  # of numbers that are not negative

    def __invert__(self) -> "Value":
        return self ^ -1

    def __neg__(self) -> "Value":
        return 0 - self


class Variable(Value):
    """A parameter or a local of whichever function uses it."""

    __slots__ = ("kind", "name")

    def __init__(self, name: str, kind: Kind = Kind.WORD) -> None:
        super().__init__("variable")
        self.name, self.kind = name, kind


semantics.wrap.register(Value, lambda value: Value("wrap", value))
semantics.quotient.register(Value, lambda a, b: Value("/", a, b))


def unknown(word: Word) -> Value:
    """A number as an expression, even if it is known."""
    return word if isinstance(word, Value) else Value("number", word)


def compare(a: Word, symbol: str, b: Word) -> Word:
    """1 if the comparison holds, else 0."""
    return int(TESTS[symbol](a, b)) if isinstance(a, int) and isinstance(b, int) else Value(symbol, a, b)


def negated(condition: Word) -> Word:
    """1 where the condition is 0, else 0."""
    return compare(condition, "==", 0)


def select(condition: Word, a: Word, b: Word) -> Word:
    """`a` unless the condition is 0, else `b`."""
    return (a if condition else b) if isinstance(condition, int) else Value("select", condition, a, b)


def at(pointer: Value, offset: Word) -> Value:
    """The pointer that lies so many bytes further on."""
    return Value("at", pointer, offset)


def load(pointer: Value, size: int = WORD_BYTES) -> Value:
    """A signed word, or an unsigned byte or half."""
    return Value("load", pointer, size)


def is_null(pointer: Value) -> Value:
    """1 for the null pointer, else 0."""
    return Value("is_null", pointer)


def table(name: str) -> Value:
    """A pointer to one of the module's tables."""
    return Value("table", name)


class Assign(NamedTuple):
    """Set a variable."""

    variable: Variable
    value: Word


class Store(NamedTuple):
    """Write the low `size` bytes of a value."""

    pointer: Value
    value: Word
    size: int


class Call(NamedTuple):
    """Call a function, and keep its result if there is a variable for it."""

    variable: Variable | None
    function: str
    arguments: Sequence[Word]


class Label(NamedTuple):
    """A place to go to."""

    name: str


class Goto(NamedTuple):
    """Go to a label unless the condition is 0."""

    label: str
    condition: Word
    odds: Odds


class Switch(NamedTuple):
    """Go to a value's label. Without one, go on."""

    value: Word
    labels: Mapping[int, str]


class Return(NamedTuple):
    """Return unless the condition is 0. If the condition is not known, it rarely holds."""

    value: Word
    condition: Word


Statement: TypeAlias = Assign | Store | Call | Label | Goto | Switch | Return


class Prototype(NamedTuple):
    """What a function returns, if anything, and what it takes."""

    result: Kind | None
    parameters: Sequence[Kind]


LIBC = {
    "malloc": Prototype(Kind.POINTER, (Kind.LONG,)),
    "calloc": Prototype(Kind.POINTER, (Kind.LONG, Kind.LONG)),
    "free": Prototype(None, (Kind.POINTER,)),
    "memset": Prototype(Kind.POINTER, (Kind.POINTER, Kind.WORD, Kind.LONG)),
    "memcpy": Prototype(Kind.POINTER, (Kind.POINTER, Kind.POINTER, Kind.LONG)),
}


class Function:
    """A function, written a statement at a time."""

    def __init__(self, name: str, parameters: Sequence[Variable], result: Kind = Kind.LONG) -> None:
        self.name, self.parameters, self.result = name, parameters, result
        self.is_public = False
        self.unaliased: Variable | None = None  # a pointer to bytes that no other pointer reaches
        self.statements: list[Statement] = []
        self.buffers: dict[str, int] = {}  # local arrays, and their bytes
        self._numbers = count(1)

    @property
    def prototype(self) -> Prototype:
        """The kinds of the result and the parameters."""
        return Prototype(self.result, [parameter.kind for parameter in self.parameters])

    def buffer(self, name: str, size: int) -> Value:
        """A pointer to bytes that last until the function returns."""
        self.buffers[name] = size
        return Value("buffer", name)

    def new_label(self, prefix: str) -> str:
        """A name that no other label has."""
        return f"{prefix}{next(self._numbers)}"

    def assign(self, variable: Variable, value: Word) -> Variable:
        """Set a variable, and give it."""
        self.statements.append(Assign(variable, value))
        return variable

    def store(self, pointer: Value, value: Word, size: int = WORD_BYTES) -> None:
        """Write the low `size` bytes of a value."""
        self.statements.append(Store(pointer, value, size))

    def call(self, variable: Variable | None, function: str, *arguments: Word) -> None:
        """Call a function, and keep its result if there is a variable for it."""
        self.statements.append(Call(variable, function, arguments))

    def label(self, name: str) -> None:
        """Mark a place to go to."""
        self.statements.append(Label(name))

    def goto(self, label: str, when: Word = 1, odds: Odds = Odds.EVEN) -> None:
        """Go to a label, always or on a condition."""
        if isinstance(when, Value) or when:
            self.statements.append(Goto(label, when, odds))

    def switch(self, value: Word, labels: Mapping[int, str]) -> None:
        """Go to a value's label. Without one, go on."""
        if labels:
            self.statements.append(Switch(value, labels))

    def give(self, value: Word, when: Word = 1) -> None:
        """Return, always or on a rare condition."""
        if isinstance(when, Value) or when:
            self.statements.append(Return(value, when))

    def body(self) -> list[Statement]:
        """The statements, less jumps to the next one and labels that nothing goes to."""
        kept = [
            statement
            for statement, following in zip(self.statements, [*self.statements[1:], None], strict=True)
            if not (isinstance(statement, Goto) and isinstance(following, Label) and statement.label == following.name)
        ]
        used = {each.label for each in kept if isinstance(each, Goto)}
        used.update(label for each in kept if isinstance(each, Switch) for label in each.labels.values())
        return [each for each in kept if not isinstance(each, Label) or each.name in used]


@dataclass
class Module:
    """Functions, their constant tables, and the functions that they need from elsewhere besides libc's."""

    functions: list[Function] = field(default_factory=list)
    tables: dict[str, bytes] = field(default_factory=dict)
    imports: dict[str, Prototype] = field(default_factory=dict)
