"""Programs without loops as one expression, in the few operations that SQL and spreadsheets both have.

The trees that come out are only for printing. Beside those of `units.py`, they have these operations:

    substring(text, start, size), suffix(text, start)     from 0, and never negative
    find_last(text, character)                            as `find`
    squeeze(text)                                         without spaces at its ends; those within may be merged
    rounded(decimal, places)                              to remove the noise of floating point
    undefined()
"""

from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal
from functools import reduce
from itertools import islice
from math import factorial

from tensor_computer.language.operations import OPERATIONS
from tensor_computer.language.printing.binding import RESULTS
from tensor_computer.language.printing.idioms import joined, listed
from tensor_computer.language.printing.masks import NO_WIDER
from tensor_computer.language.printing.units import DECIMAL, in_own_units
from tensor_computer.language.schema import Column
from tensor_computer.language.tree import (
    Call,
    Constant,
    Function,
    Let,
    Tree,
    Variable,
    call,
    constant,
    parameters,
    rebuilt,
    substituted,
    walk,
)
from tensor_computer.language.types import INT, TEXT, Type
from train_harness.errors import UserError

MAX_NODES = 20_000
LARGEST_EXPONENT = 8  # that is written out as a product
NATURAL = frozenset({"length", "abs", "indicator", "year", "month", "day", "weekday", "code", "isqrt", "gcd"})
KEEP_NATURAL = frozenset({"add", "multiply", "divide", "min", "bit_or", "bit_xor", "shift_right", "shift_left"})
COMPARED = ("equal", "unequal", "less", "at_most")


class InexpressibleError(UserError):
    """A program needs something that a language lacks."""


def as_scalars(function: Function, language: str, exact_bits: int) -> list[Tree]:
    """A tree for each result, for a language whose integers are exact up to `exact_bits`. Only a `Let` binds."""
    schema = function.schema
    if any(column.depth for column in schema.results):
        raise InexpressibleError(f"The program gives a list, which {language} cannot. Export it as C or Python.")
    if (schema.bits or 0) > 32:
        raise InexpressibleError(f"The program wraps at 64 bits, which {language} cannot. Export it as C or Python.")
    places = {v: c.places for v, c in zip(parameters(schema), schema.arguments, strict=True) if c.kind == "decimal"}
    trees = [_wrapped(tree, schema.bits, exact_bits) if schema.bits else tree for tree in function.results]
    only_dates = replace(schema, arguments=_unscaled(schema.arguments), results=_unscaled(schema.results))
    whole = in_own_units(only_dates, [inlined(tree, lambda let: not schema.bits) for tree in trees])
    whole = inlined(whole, lambda let: not schema.bits)
    trees = list(whole.operands) if isinstance(whole, Call) and whole.operation == RESULTS else [whole]
    money = _Money(places)
    return [
        money.exact(tree, column.places) if column.kind == "decimal" else money.integers(tree)
        for tree, column in zip(trees, schema.results, strict=True)
    ]


def inlined(tree: Tree, wanted: Callable[[Let], bool]) -> Tree:
    """A tree with the value in place of the variable, for each `Let` that is wanted."""
    tree = rebuilt(tree, lambda child: inlined(child, wanted))
    if isinstance(tree, Let) and (tree.value.type.item or wanted(tree)):
        tree = substituted(tree.body, {tree.variable: tree.value})
        if next(islice(walk(tree), MAX_NODES, None), None):
            raise InexpressibleError("The program is too long for one expression. Export it as C or Python.")
    return tree


def is_natural(tree: Tree, *, unsigned: bool = False) -> bool:
    """Whether an integer is surely not negative. In a schema that wraps, variables are `unsigned`."""
    match tree:
        case Constant(value):
            return bool(value >= 0)
        case Call("modulo", (_, b)):
            return is_natural(b, unsigned=unsigned)
        case Call("if", (_, *operands)) | Call("max" | "bit_and", operands):
            return (all if tree.operation == "if" else any)(is_natural(each, unsigned=unsigned) for each in operands)
        case Call(operation, operands):
            kept = operation in KEEP_NATURAL and all(is_natural(each, unsigned=unsigned) for each in operands)
            return kept or operation in NATURAL
    return unsigned


def expanded(tree: Call) -> Tree | None:
    """A call in simpler operations, if there is a way."""
    return _from_lists(tree) or _from_numbers(tree) or _from_slices(tree) or _from_text(tree)


def _unscaled(columns: tuple[Column, ...]) -> tuple[Column, ...]:
    return tuple(
        replace(column, kind="integer", places=0) if column.kind == "decimal" else column for column in columns
    )


def _wrapped(tree: Tree, bits: int, exact_bits: int) -> Tree:
    """Wrap at once whatever could be too wide, and multiply by halves where a product would not be exact."""
    tree = rebuilt(tree, lambda child: _wrapped(child, bits, exact_bits))
    if not isinstance(tree, Call) or OPERATIONS[tree.operation].result != INT:
        return tree
    match tree:
        case Call(operation) if operation in NO_WIDER | {"bit_and", "bit_or", "bit_xor"}:
            return tree
        case Call("shift_left", (a, Constant(distance))) if distance + bits > exact_bits:
            return call("shift_left", call("modulo", a, 1 << max(bits - distance, 0)), distance)
        case Call("shift_left", (a, b)) if not isinstance(b, Constant):
            kept = call("modulo", a, call("shift_left", 1, call("max", call("subtract", bits, b), 0)))
            return call("shift_left", kept, b)
        case Call("multiply", (a, b)):
            size = min(each.value.bit_length() if isinstance(each, Constant) else bits for each in (a, b))
            if size + bits > exact_bits:
                high = call("modulo", call("multiply", call("shift_right", a, 16), b), 1 << 16)
                tree = call("add", call("multiply", call("modulo", a, 1 << 16), b), call("shift_left", high, 16))
        case Call("power" | "factorial" | "binomial" | "to_integer" | "sum" | "product" as operation):
            raise InexpressibleError(f"One expression cannot wrap `{operation}`. Export the program as C or Python.")
    return call("modulo", tree, 1 << bits)


class _Money:
    """Decimal columns are floats. They are made integers, unless a rounded sum or a comparison is exact without."""

    def __init__(self, places: dict[Variable, int]) -> None:
        self._places = places

    def integers(self, tree: Tree) -> Tree:
        if isinstance(tree, Variable) and self._places.get(tree):
            return Call("to_scaled", (Variable(tree.name, DECIMAL), constant(self._places[tree])), INT)
        match tree:
            case Call(operation, (a, _)) if operation in COMPARED and a.type == INT and self._most_places(tree):
                places = self._most_places(tree)
                return Call(tree.operation, tuple(self.exact(each, places) for each in tree.operands), tree.type)
        return rebuilt(tree, self.integers)

    def exact(self, tree: Tree, places: int) -> Tree:
        """The float that is nearest to an integer divided by 10 ** places."""
        if not places:
            return self.integers(tree)
        match tree:
            case Constant(value):
                return Constant(Decimal(value).scaleb(-places), DECIMAL)
            case Variable(name) if self._places.get(tree) == places:
                return Variable(name, DECIMAL)
            case Call("if", (test, a, b)):
                return Call("if", (self.integers(test), self.exact(a, places), self.exact(b, places)), DECIMAL)
            case Call("min" | "max" | "abs" | "negate" as operation, operands):
                return Call(operation, tuple(self.exact(each, places) for each in operands), DECIMAL)
            case Call("lookup", (key, keys, Constant(values))):
                table = Constant(tuple(Decimal(value).scaleb(-places) for value in values), Type("list", DECIMAL))
                return Call("lookup", (self.integers(key), keys, table), DECIMAL)
            case Call("add" | "subtract" | "multiply"):
                return Call("rounded", (self._near(tree, places), constant(places)), DECIMAL)
        return Call("from_scaled", (self.integers(tree), constant(places)), DECIMAL)

    def _near(self, tree: Tree, places: int) -> Tree:
        match tree:
            case Call("add" | "subtract" as operation, operands):
                return Call(operation, tuple(self._near(each, places) for each in operands), DECIMAL)
            case Call("multiply", (a, b)):
                if self._is_amount(b) > self._is_amount(a):
                    return Call("multiply", (self.integers(a), self._near(b, places)), DECIMAL)
                return Call("multiply", (self._near(a, places), self.integers(b)), DECIMAL)
        return self.exact(tree, places)

    def _is_amount(self, tree: Tree) -> tuple[int, int]:
        """Which factor of a product takes the decimal point: one with a decimal column, or else the larger constant."""
        constants = [abs(node.value) for node in walk(tree) if isinstance(node, Constant) and node.type == INT]
        return self._most_places(tree), max(constants, default=0)

    def _most_places(self, tree: Tree) -> int:
        return max((self._places.get(node, 0) for node in walk(tree) if isinstance(node, Variable)), default=0)


def _choice(key: Tree, pairs: list[tuple[Tree, Tree]], kind: Type) -> Tree:
    found: Tree = Call("undefined", (), kind)
    for wanted, value in reversed(pairs):
        found = Call("if", (call("equal", key, wanted), value, found), kind)
    return found


def _items(table: Constant) -> list[Tree]:
    assert table.type.item is not None
    return [Constant(value, table.type.item) for value in table.value]


def _from_lists(tree: Call) -> Tree | None:
    match tree:
        case Call("lookup", (key, Constant() as keys, Constant() as values)):
            return _choice(key, list(zip(_items(keys), _items(values), strict=False)), tree.type)
        case Call("item", (Constant(values) as table, at)):
            position = at if is_natural(at) or not values else call("modulo", at, len(values))
            return _choice(position, [(constant(n), item) for n, item in enumerate(_items(table))], tree.type)
        case Call("contains", (Constant() as table, item)):
            tests: list[Tree] = [call("equal", item, each) for each in _items(table)]
            return reduce(lambda a, b: call("or", a, b), tests) if tests else constant(False)
        case Call("join", (separator, parts)) if items := listed(parts):
            return joined(separator, items)
        case Call("length", (Call("split", (text, separator)),)):
            return call("add", call("occurrences", text, separator), 1)
        case Call("item", (Call("split", (text, Constant(str(separator)))), Constant(at))) if at >= -1:
            rest = reduce(lambda rest, _: call("after", rest, separator), range(at), text)
            return call("before", rest, separator) if at >= 0 else call("after_last", text, separator)
        case Call("item", (Call("words", (text,)), Constant(at))) if at >= -1:
            rest = Call("squeeze", (text,), TEXT)
            for _ in range(at):
                rest = Call("squeeze", (call("after", rest, " "),), TEXT)
            return call("before" if at >= 0 else "after_last", rest, " ")
    return None


def _from_numbers(tree: Call) -> Tree | None:
    match tree:
        case Call("divide_up", (a, b)):
            return call("divide", call("add", a, b.value - 1 if isinstance(b, Constant) else call("subtract", b, 1)), b)
        case Call("divide_half_even", (a, b)):
            quotient = call("divide", a, b)
            twice = call("add", call("multiply", 2, call("modulo", a, b)), call("modulo", quotient, 2))
            return call("add", quotient, call("indicator", call("less", b, twice)))
        case Call("power", (a, Constant(exponent))) if exponent <= LARGEST_EXPONENT:
            return reduce(lambda x, y: call("multiply", x, y), [a] * exponent) if exponent > 0 else constant(1)
        case Call("power", (Constant(base), b)) if abs(base) > 1:
            powers = [base**exponent for exponent in range(63) if abs(base**exponent) < 1 << 63]
            return call("shift_left", 1, b) if base == 2 else call("item", constant(powers), b)
        case Call("factorial", (a,)):
            return call("item", constant([*map(factorial, range(21))]), a)
        case Call("bit_not", (a,)):
            return call("subtract", call("negate", a), 1)
    return None


def _from_slices(tree: Call) -> Tree | None:
    if not tree.operands or tree.operands[0].type != TEXT:
        return None
    match tree:
        case Call("take", (Call("drop", (a, start)), size)) if is_natural(start) and is_natural(size):
            return Call("substring", (a, start, size), TEXT)
        case Call("take", (a, end)):
            return Call("substring", (a, constant(0), _bound(a, end)), TEXT)
        case Call("drop", (a, start)):
            return Call("suffix", (a, _bound(a, start)), TEXT)
        case Call("character", (a, at)):
            return Call("substring", (a, _bound(a, at), constant(1)), TEXT)
        case Call("before" | "after" | "before_last" | "after_last" as operation, (a, b)):
            is_character = isinstance(b, Constant) and len(b.value) == 1
            if operation.endswith("last") and not is_character:
                return None
            found = Call("find_last" if operation.endswith("last") else "find", (a, b), INT)
            if operation.startswith("before"):
                return call("if", call("has_text", a, b), Call("substring", (a, constant(0), found), TEXT), a)
            rest = Call("suffix", (a, call("add", found, 1 if is_character else call("length", b))), TEXT)
            return rest if is_character else call("if", call("has_text", a, b), rest, a)
    return None


def _bound(text: Tree, at: Tree) -> Tree:
    if is_natural(at):
        return at
    size = call("length", text)
    from_end = call("max", call("add", size, at), 0)
    return from_end if isinstance(at, Constant) else call("if", call("less", at, 0), from_end, call("min", at, size))


def _from_text(tree: Call) -> Tree | None:
    match tree:
        case Call("starts_with", (a, b)):
            return call("equal", call("take", a, _length(b)), b)
        case Call("ends_with", (a, b)):
            start = call("max", call("subtract", call("length", a), _length(b)), 0)
            return call("equal", call("drop", a, start), b)
        case Call("occurrences", (a, b)):
            removed = call("subtract", call("length", a), call("length", call("replace", a, b, "")))
            if isinstance(b, Constant) and b.value:
                return removed if len(b.value) == 1 else call("divide", removed, len(b.value))
            counted = call("divide", removed, call("length", b))
            return call("if", call("equal", b, ""), call("add", call("length", a), 1), counted)
        case Call("pad_zeros", (a, width)):
            return call("concatenate", call("repeat", "0", call("subtract", width, call("length", a))), a)
        case Call("is_upper" | "is_lower" as operation, (a,)):
            same, other = ("upper", "lower") if operation == "is_upper" else ("lower", "upper")
            return call("and", call("equal", a, call(same, a)), call("unequal", a, call(other, a)))
        case Call("is_digit", (a,)):
            others = reduce(lambda rest, digit: call("replace", rest, digit, ""), "0123456789", a)
            return call("and", call("unequal", a, ""), call("equal", others, ""))
    return None


def _length(text: Tree) -> Tree:
    return constant(len(text.value)) if isinstance(text, Constant) else call("length", text)
