"""Money and dates in their own units.

Trees compute on scaled integers and day numbers. This infers the decimal places of every subtree, and whether it is a
date, so that `subtotal * 35 // 100` can be printed as `subtotal * 0.35`, rounded down to cents. Both are linear: places
add up in a product, and "is a date" (0 or 1) adds up in a sum. Constants take whatever units make the equations hold.

The trees that come out are only for printing. They have two more types, and these operations:

    ratio(a, b)                 exact division
    round_MODE(a, places)       MODE is floor, ceiling, half_up or half_even
    days_between(a, b), add_days(a, n), subtract_days(a, n)
    to_scaled(a, places), from_scaled(n, places), to_day(a), from_day(n)     where the units do not agree
    to_day_or_blank(a), from_day_or_blank(n)
"""

from collections.abc import Hashable, Sequence
from datetime import date
from decimal import Decimal
from typing import Any, TypeAlias

from tensor_computer.language.operations import OPERATIONS
from tensor_computer.language.printing.binding import distinct, fresh, together, with_binders
from tensor_computer.language.schema import Column, Schema
from tensor_computer.language.tree import (
    Call,
    Comprehension,
    Constant,
    Fold,
    Let,
    Tree,
    Variable,
    While,
    call,
    constant,
    free_variables,
    parameters,
    rebuilt,
    substituted,
    walk,
)
from tensor_computer.language.types import INT, LARGEST, Type, item_of, list_of

DECIMAL, DATE = Type("decimal"), Type("date")
ROUNDINGS = {"divide": "floor", "divide_up": "ceiling", "divide_half_up": "half_up", "divide_half_even": "half_even"}
ORDERINGS = frozenset({"min", "max", "less", "at_most", "minimum", "maximum"})
SUMS = frozenset({"add", "subtract", "negate", "abs", "sum"})
DATE_PARTS = frozenset({"year", "month", "day", "weekday"})
LIKELY_DAYS = range(date(1800, 1, 1).toordinal(), date(2300, 1, 1).toordinal())
SCALE_NAMES = {1: "tenths", 2: "hundredths", 3: "thousandths"}
LONGEST_ROUNDED = 7  # nodes, beyond which an amount is named before it is rounded
MAX_PLACES = 18
ZERO, ONE = "zero", "one"

Unknown: TypeAlias = "Tree | str"  # a node, ZERO or ONE


def own_type(column: Column) -> Type:
    """A column's type, with decimals and dates as themselves."""
    return _retyped(column.type, column.places if column.kind == "decimal" else 0, column.kind == "date")


def integer_name(column: Column) -> str:
    """A name for a column that is held as trees hold it, which says what its integers count."""
    if column.kind == "date":
        return f"{column.name} ordinal"
    if column.kind == "decimal" and column.places:
        return f"{column.name} {SCALE_NAMES.get(column.places, f'in {10**column.places}ths')}"
    return column.name


def in_own_units(schema: Schema, results: Sequence[Tree]) -> Tree:
    """The results as one tree, over arguments whose types are `own_type`."""
    if all(own_type(column) == column.type for column in (*schema.arguments, *schema.results)):
        return together(results)
    has_decimals = any(column.kind == "decimal" for column in (*schema.arguments, *schema.results))
    results = [distinct(_with_decimal_rates(tree) if has_decimals else tree) for tree in results]
    places, dates = _Equations(MAX_PLACES), _Equations(1)
    for tree, column in zip((*parameters(schema), *results), (*schema.arguments, *schema.results), strict=True):
        places.fix(tree, column.places if column.kind == "decimal" else 0)
        dates.fix(tree, int(column.kind == "date"))
    nodes = [node for tree in results for node in walk(tree)]
    for node in nodes:
        _relate(node, places, dates)
    found_places, found_dates = places.solved() if has_decimals else {}, dates.solved()
    if found_dates is not None and not all(_is_likely(node) for node in nodes if found_dates.get(_key(node))):
        found_dates = None
    if any(column.kind == "date" and column.blanks for column in schema.used):
        found_dates = None  # a blank is day 0, which no date is
    if found_places and found_dates and any(found_places.get(key) and found_dates.get(key) for key in map(_key, nodes)):
        found_places = None
    converted = [_converted(tree, found_places or {}, found_dates or {}) for tree in results]
    unsolved = {kind for kind, found in (("decimal", found_places), ("date", found_dates)) if found is None}
    return _with_plain_integers(schema, converted, unsolved)


def _key(tree: Unknown) -> Hashable:
    return tree if isinstance(tree, str) else ("variable", tree.name) if isinstance(tree, Variable) else id(tree)


class _Equations:
    """Equations `total = a + b` among small natural numbers, one for each node."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._sums: list[tuple[Hashable, Hashable, Hashable]] = []
        self._fixed: list[tuple[Hashable, int]] = [(ZERO, 0), (ONE, 1)]
        self._wishes: list[tuple[int, Hashable, int]] = []

    def fix(self, tree: Tree, value: int) -> None:
        self._fixed.append((_key(tree), value))

    def add(self, total: Unknown, a: Unknown, b: Unknown = ZERO) -> None:
        self._sums.append((_key(total), _key(a), _key(b)))

    def wish(self, tree: Tree, value: int, rank: int) -> None:
        """Prefer a value, if the equations leave it open. Lower ranks are served first."""
        self._wishes.append((rank, _key(tree), value))

    def solved(self) -> dict[Hashable, int] | None:
        known = self._spread(dict(self._fixed)) if len(dict(self._fixed)) == len(set(self._fixed)) else None
        if known is None:
            return None
        for _, key, value in sorted(self._wishes, key=lambda wish: wish[0]):
            if key not in known:
                known = self._spread(known | {key: value}) or known
        for key in (key for equation in self._sums for key in equation):
            if key not in known:
                attempts = (self._spread(known | {key: value}) for value in range(self._most + 1))
                if (known := next(filter(None, attempts), None)) is None:
                    return None
        return known

    def _spread(self, known: dict[Hashable, int]) -> dict[Hashable, int] | None:
        size = 0
        while size < (size := len(known)):
            for total, a, b in self._sums:
                if a in known and b in known:
                    key, value = total, known[a] + known[b]
                elif total in known and (a in known or b in known):
                    key, value = (b, known[total] - known[a]) if a in known else (a, known[total] - known[b])
                else:
                    continue
                if known.setdefault(key, value) != value or not 0 <= value <= self._most:
                    return None
        return known


def _relate(tree: Tree, places: _Equations, dates: _Equations) -> None:
    """State the equations of one node. A list has the units of its items."""
    same: list[tuple[Tree, Tree]] = []
    if isinstance(tree, Call):
        _relate_places(tree, places)
        _relate_dates(tree, dates)
    elif isinstance(tree, Let):
        same += [(tree.variable, tree.value), (tree, tree.body)]
    elif isinstance(tree, Comprehension | Fold | While):
        same += [(state.variable, each) for state in tree.states for each in (state.start, state.update)]
        same.append((tree, tree.element if isinstance(tree, Comprehension) else tree.result))
    if isinstance(tree, Comprehension | Fold):
        same += zip(tree.items, tree.sources, strict=True)
    for equations in (places, dates):
        for a, b in same:
            equations.add(a, b)
        if isinstance(tree, Comprehension | Fold) and tree.index:
            equations.fix(tree.index, 0)
        if _innermost(tree.type) != INT:
            equations.fix(tree, 0)
        elif isinstance(tree, Constant):
            equations.wish(tree, 0, rank=3 + _size(tree.value))


def _relate_places(tree: Call, places: _Equations) -> None:
    if tree.operation == "multiply":
        places.add(tree, *tree.operands)
    elif tree.operation in ROUNDINGS:
        numerator, divisor = tree.operands
        places.add(numerator, tree, divisor)
        if (zeros := _power_of_ten(divisor)) is not None:
            places.wish(divisor, zeros, rank=0)
            if isinstance(numerator, Call) and numerator.operation == "multiply":
                for factor in numerator.operands:
                    places.wish(factor, zeros, rank=1)
        places.wish(tree, 0, rank=2)
    else:
        _relate_by_types(tree, places, integers_agree=tree.operation in SUMS | ORDERINGS)


def _relate_dates(tree: Call, dates: _Equations) -> None:
    if tree.operation == "add":
        dates.add(tree, *tree.operands)
    elif tree.operation == "subtract":
        dates.add(tree.operands[0], tree, tree.operands[1])
        dates.wish(tree.operands[1], int(_is_likely(tree.operands[1])), rank=0)
    elif tree.operation in DATE_PARTS:
        dates.add(tree.operands[0], ONE)
        dates.fix(tree, 0)
    else:
        _relate_by_types(tree, dates, integers_agree=tree.operation in ORDERINGS)


def _relate_by_types(tree: Call, equations: _Equations, *, integers_agree: bool) -> None:
    """Operands that share a type variable share their units. Other integers have none, unless they all agree."""
    operation, first = OPERATIONS[tree.operation], dict[str, Tree]()
    for pattern, node in zip((*operation.parameters, operation.result), (*tree.operands, tree), strict=True):
        kind = _innermost(pattern).kind
        if kind in ("any", "key", "sequence") or (kind == "int" and integers_agree):
            equations.add(node, first.setdefault(kind, node))
        else:
            equations.fix(node, 0)


def _with_decimal_rates(tree: Tree) -> Tree:
    """`x * 7 // 20` as `x * 35 // 100`, which can be printed with a rate of 0.35."""
    tree = rebuilt(tree, _with_decimal_rates)
    match tree:
        case Call(operation, (Call("multiply", factors), Constant(divisor))) if operation in ROUNDINGS and divisor > 1:
            value, rate = sorted(factors, key=lambda factor: isinstance(factor, Constant))
            power = next((10**zeros for zeros in range(7) if 10**zeros % divisor == 0), None)
            if isinstance(rate, Constant) and power:
                return call(operation, call("multiply", value, rate.value * power // divisor), power)
    return tree


def _converted(tree: Tree, places: dict[Hashable, int], dates: dict[Hashable, int]) -> Tree:
    def retyped(variable: Variable) -> Variable:
        key = _key(variable)
        return Variable(variable.name, _retyped(variable.type, places.get(key, 0), bool(dates.get(key))))

    if isinstance(tree, Variable):
        return retyped(tree)
    own_places, is_date = places.get(_key(tree), 0), bool(dates.get(_key(tree)))
    own = _retyped(tree.type, own_places, is_date)
    if isinstance(tree, Constant):
        return Constant(_literal(tree.value, own_places, is_date), own)
    tree = with_binders(rebuilt(tree, lambda child: _converted(child, places, dates)), retyped)
    match tree:
        case Call(operation, (a, b)) if operation in ROUNDINGS and a.type == DECIMAL:
            exact = a if isinstance(b, Constant) and b.value == 1 else Call("ratio", (a, b), DECIMAL)
            return _rounded(f"round_{ROUNDINGS[operation]}", exact, own_places, own)
        case Call("multiply", (Constant(1), a) | (a, Constant(1))) if a.type == DECIMAL:
            return a
        case Call("add", (a, b)) if is_date:
            return Call("add_days", (a, b) if a.type == DATE else (b, a), DATE)
        case Call("subtract", (a, b)) if a.type == DATE:
            return Call("subtract_days" if is_date else "days_between", (a, b), own)
        case Call():
            return Call(tree.operation, tree.operands, own)
    return tree


def _rounded(operation: str, exact: Tree, places: int, result: Type) -> Tree:
    if sum(1 for _ in walk(exact)) <= LONGEST_ROUNDED:
        return Call(operation, (exact, constant(places)), result)
    return Let(name := fresh("unrounded", DECIMAL), exact, Call(operation, (name, constant(places)), result))


def _with_plain_integers(schema: Schema, results: list[Tree], kinds: set[str]) -> Tree:
    """Convert the columns of these kinds to integers on the way in, and back on the way out."""
    tree = together(
        [
            _each(result, "from", column) if column.kind in kinds and own_type(column) != column.type else result
            for result, column in zip(results, schema.results, strict=True)
        ]
    )
    for variable, column in reversed(list(zip(parameters(schema), schema.arguments, strict=True))):
        if column.kind in kinds and own_type(column) != column.type and variable in free_variables(tree):
            plain = fresh(integer_name(column).replace("#", ""), variable.type)
            value = _each(Variable(variable.name, own_type(column)), "to", column)
            replacements: dict[Tree, Tree] = {variable: plain}
            if own_type(column) == DATE and not column.blanks:
                own = Variable(variable.name, DATE)
                replacements |= {call(part, variable): Call(part, (own,), INT) for part in DATE_PARTS}
            tree = substituted(tree, replacements)
            tree = Let(plain, value, tree) if plain in free_variables(tree) else tree
    return tree


def _each(tree: Tree, direction: str, column: Column) -> Tree:
    if tree.type.item is not None:
        item = fresh("item0", item_of(tree.type))
        return Comprehension((item,), (tree,), _each(item, direction, column))
    result = INT if direction == "to" else _innermost(own_type(column))
    if column.kind == "date":
        return Call(f"{direction}_day_or_blank" if column.blanks else f"{direction}_day", (tree,), result)
    return Call(f"{direction}_scaled", (tree, constant(column.places)), result)


def _literal(value: Any, places: int, is_date: bool) -> Any:
    if isinstance(value, tuple):
        return tuple(_literal(item, places, is_date) for item in value)
    return date.fromordinal(value) if is_date else Decimal(value).scaleb(-places) if places else value


def _is_likely(tree: Tree) -> bool:
    """Whether a node could be a date: a constant such as 3 could not."""

    def likely(value: Any) -> bool:
        return all(map(likely, value)) if isinstance(value, tuple) else value in LIKELY_DAYS

    return not isinstance(tree, Constant) or likely(tree.value)


def _size(value: Any) -> int:
    """The smaller a constant, the likelier it is to be a count and not an amount. Zero could be either."""
    if isinstance(value, tuple):
        return max(map(_size, value), default=LARGEST)
    return abs(value) or LARGEST


def _power_of_ten(tree: Tree) -> int | None:
    return len(str(tree.value)) - 1 if isinstance(tree, Constant) and str(tree.value).rstrip("0") == "1" else None


def _innermost(type: Type) -> Type:  # noqa: A002
    return type if type.item is None else _innermost(type.item)


def _retyped(plain: Type, places: int, is_date: bool) -> Type:
    if plain.item is not None:
        return list_of(_retyped(plain.item, places, is_date))
    return DATE if is_date else DECIMAL if places else plain
