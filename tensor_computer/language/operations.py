"""Every operation of the tree language: its types, and its meaning, which is a Python expression in a, b and c.

An operation is undefined where that expression raises or `requires` is false. Every other form of it, in a kernel, C,
SQL or a formula, is tested against this one.
"""

from collections.abc import Sequence
from typing import NamedTuple

from tensor_computer.language.types import BOOL, INT, TEXT, Type, list_of

ANY, SEQUENCE = Type("any"), Type("sequence")  # type variables: any type at all; text or a list
INTS, BOOLS, TEXTS, LIST = list_of(INT), list_of(BOOL), list_of(TEXT), list_of(ANY)
LONGEST = 1 << 20  # items in a list or text that an operation makes from a number
FACTORABLE = 1 << 40  # trial division would take too long above this
_KEYED = "len(a) == len(b)"  # b holds a key for each item of a


class Operation(NamedTuple):
    """A primitive function."""

    name: str
    parameters: tuple[Type, ...]
    result: Type
    python: str
    requires: str = "True"


_TABLE = (
    # Arithmetic. Division rounds down, and a remainder has the sign of the divisor.
    Operation("add", (INT, INT), INT, "a + b"),
    Operation("subtract", (INT, INT), INT, "a - b"),
    Operation("multiply", (INT, INT), INT, "a * b"),
    Operation("divide", (INT, INT), INT, "a // b"),
    Operation("modulo", (INT, INT), INT, "a % b"),
    Operation("divide_up", (INT, INT), INT, "(a + b - 1) // b", "b > 0"),
    Operation("divide_half_up", (INT, INT), INT, "divide_half_up(a, b)", "b > 0"),
    Operation("divide_half_even", (INT, INT), INT, "divide_half_even(a, b)", "b > 0"),
    Operation("negate", (INT,), INT, "-a"),
    Operation("abs", (INT,), INT, "abs(a)"),
    Operation("min", (INT, INT), INT, "min(a, b)"),
    Operation("max", (INT, INT), INT, "max(a, b)"),
    Operation("power", (INT, INT), INT, "a ** b", "b >= 0 and (b < 64 or abs(a) < 2)"),
    Operation("gcd", (INT, INT), INT, "math.gcd(a, b)"),
    Operation("isqrt", (INT,), INT, "math.isqrt(a)"),
    Operation("factorial", (INT,), INT, "math.factorial(a)", "a <= 20"),
    Operation("binomial", (INT, INT), INT, "math.comb(a, b)", "min(b, a - b) < 64"),
    Operation("is_prime", (INT,), BOOL, "is_prime(a)", "a < FACTORABLE"),
    Operation("divisors", (INT,), INTS, "divisors(a)", "0 < a < FACTORABLE"),
    Operation("prime_factors", (INT,), INTS, "prime_factors(a)", "0 < a < FACTORABLE"),
    Operation("digits", (INT, INT), INTS, "digits(a, b)", "a >= 0 and b > 1"),
    # Bits
    Operation("bit_and", (INT, INT), INT, "a & b"),
    Operation("bit_or", (INT, INT), INT, "a | b"),
    Operation("bit_xor", (INT, INT), INT, "a ^ b"),
    Operation("bit_not", (INT,), INT, "~a"),
    Operation("shift_left", (INT, INT), INT, "a << b", "b < 64"),
    Operation("shift_right", (INT, INT), INT, "a >> b", "b < 64"),
    Operation("bit_count", (INT,), INT, "a.bit_count()"),
    Operation("bit_length", (INT,), INT, "a.bit_length()"),
    # Dates, as day numbers
    Operation("year", (INT,), INT, "date.fromordinal(a).year"),
    Operation("month", (INT,), INT, "date.fromordinal(a).month"),
    Operation("day", (INT,), INT, "date.fromordinal(a).day"),
    Operation("weekday", (INT,), INT, "date.fromordinal(a).weekday()"),
    # Tests. `and`, `or` and `if` evaluate only the operands that they need.
    Operation("equal", (ANY, ANY), BOOL, "a == b"),
    Operation("unequal", (ANY, ANY), BOOL, "a != b"),
    Operation("less", (INT, INT), BOOL, "a < b"),
    Operation("at_most", (INT, INT), BOOL, "a <= b"),
    Operation("not", (BOOL,), BOOL, "not a"),
    Operation("and", (BOOL, BOOL), BOOL, "a and b"),
    Operation("or", (BOOL, BOOL), BOOL, "a or b"),
    Operation("if", (BOOL, ANY, ANY), ANY, "b if a else c"),
    Operation("indicator", (BOOL,), INT, "int(a)"),
    Operation("lookup", (Type("key"), list_of(Type("key")), LIST), ANY, "c[b.index(a)]"),  # b and c are constants
    # Text and lists alike. Negative positions count from the end.
    Operation("length", (SEQUENCE,), INT, "len(a)"),
    Operation("concatenate", (SEQUENCE, SEQUENCE), SEQUENCE, "a + b", "len(a) + len(b) <= LONGEST"),
    Operation("reverse", (SEQUENCE,), SEQUENCE, "a[::-1]"),
    Operation("take", (SEQUENCE, INT), SEQUENCE, "a[:b]"),
    Operation("drop", (SEQUENCE, INT), SEQUENCE, "a[b:]"),
    Operation("every", (SEQUENCE, INT), SEQUENCE, "a[::b]", "b > 0"),
    Operation("repeat", (SEQUENCE, INT), SEQUENCE, "a * b", "len(a) * b <= LONGEST"),
    # Lists
    Operation("singleton", (ANY,), LIST, "[a]"),
    Operation("range", (INT, INT), INTS, "list(range(a, b))", "b - a <= LONGEST"),
    Operation("item", (LIST, INT), ANY, "a[b]"),
    Operation("contains", (LIST, ANY), BOOL, "b in a"),
    Operation("count", (LIST, ANY), INT, "a.count(b)"),
    Operation("index", (LIST, ANY), INT, "a.index(b)"),
    Operation("sort", (LIST,), LIST, "sorted(a)"),
    Operation("sort_by", (LIST, INTS), LIST, "[a[i] for i in sorted(range(len(a)), key=b.__getitem__)]", _KEYED),
    Operation("largest_by", (LIST, INTS), ANY, "a[b.index(max(b))]", _KEYED),
    Operation("smallest_by", (LIST, INTS), ANY, "a[b.index(min(b))]", _KEYED),
    Operation("mode", (LIST,), ANY, "max(a, key=a.count)"),
    Operation("unique", (LIST,), LIST, "[x for i, x in enumerate(a) if x not in a[:i]]"),
    Operation("runs", (LIST,), list_of(LIST), "runs(a)"),
    Operation("flatten", (list_of(LIST),), LIST, "[x for part in a for x in part]"),
    Operation("sum", (INTS,), INT, "sum(a)"),
    Operation("product", (INTS,), INT, "math.prod(a)"),
    Operation("minimum", (INTS,), INT, "min(a)"),
    Operation("maximum", (INTS,), INT, "max(a)"),
    Operation("any", (BOOLS,), BOOL, "any(a)"),
    Operation("all", (BOOLS,), BOOL, "all(a)"),
    # Text. A character is text of length one.
    Operation("characters", (TEXT,), TEXTS, "list(a)"),
    Operation("character", (TEXT, INT), TEXT, "a[b]"),
    Operation("join", (TEXT, TEXTS), TEXT, "a.join(b)"),
    Operation("split", (TEXT, TEXT), TEXTS, "a.split(b)"),
    Operation("words", (TEXT,), TEXTS, "a.split()"),
    Operation("digit_groups", (TEXT,), TEXTS, "re.findall('[0-9]+', a)"),
    Operation("letter_groups", (TEXT,), TEXTS, "re.findall('[A-Za-z]+', a)"),
    Operation("before", (TEXT, TEXT), TEXT, "a.split(b, 1)[0]"),
    Operation("after", (TEXT, TEXT), TEXT, "a.split(b, 1)[-1]"),
    Operation("before_last", (TEXT, TEXT), TEXT, "a.rsplit(b, 1)[0]"),
    Operation("after_last", (TEXT, TEXT), TEXT, "a.rsplit(b, 1)[-1]"),
    Operation("replace", (TEXT, TEXT, TEXT), TEXT, "a.replace(b, c)", "b != ''"),
    Operation("find", (TEXT, TEXT), INT, "a.find(b)"),
    Operation("occurrences", (TEXT, TEXT), INT, "a.count(b)"),
    Operation("has_text", (TEXT, TEXT), BOOL, "b in a"),
    Operation("starts_with", (TEXT, TEXT), BOOL, "a.startswith(b)"),
    Operation("ends_with", (TEXT, TEXT), BOOL, "a.endswith(b)"),
    Operation("upper", (TEXT,), TEXT, "a.upper()"),
    Operation("lower", (TEXT,), TEXT, "a.lower()"),
    Operation("title", (TEXT,), TEXT, "a.title()"),
    Operation("strip", (TEXT,), TEXT, "a.strip()"),
    Operation("pad_zeros", (TEXT, INT), TEXT, "a.rjust(b, '0')", "b <= LONGEST"),
    Operation("is_digit", (TEXT,), BOOL, "a.isdigit()"),
    Operation("is_letter", (TEXT,), BOOL, "a.isalpha()"),
    Operation("is_upper", (TEXT,), BOOL, "a.isupper()"),
    Operation("is_lower", (TEXT,), BOOL, "a.islower()"),
    Operation("to_text", (INT,), TEXT, "str(a)"),
    Operation("to_integer", (TEXT,), INT, "int(a)", "re.fullmatch('[-+]?[0-9]{1,18}', a)"),
    Operation("code", (TEXT,), INT, "ord(a)"),
    Operation("from_code", (INT,), TEXT, "chr(a)"),
)
OPERATIONS = {operation.name: operation for operation in _TABLE}
COMMUTATIVE = frozenset({"add", "multiply", "min", "max", "gcd", "bit_and", "bit_or", "bit_xor", "equal", "unequal"})


def result_type(operation: Operation, operands: Sequence[Type]) -> Type | None:
    """The type of an operation's result on operands of these types, or None if it does not take them."""
    bound: dict[str, Type] = {}
    if len(operands) != len(operation.parameters):
        return None
    if not all(
        _matches(pattern, actual, bound) for pattern, actual in zip(operation.parameters, operands, strict=True)
    ):
        return None
    return _filled(operation.result, bound)


def _matches(pattern: Type, actual: Type, bound: dict[str, Type]) -> bool:
    if pattern.kind == "sequence" and not actual.is_sequence:
        return False
    if pattern.kind in ("any", "key", "sequence"):
        return bound.setdefault(pattern.kind, actual) == actual
    if pattern.item is None or actual.item is None:
        return pattern == actual
    return _matches(pattern.item, actual.item, bound)


def _filled(pattern: Type, bound: dict[str, Type]) -> Type:
    return bound.get(pattern.kind, pattern) if pattern.item is None else list_of(_filled(pattern.item, bound))
