"""Trees as Z3 terms.

A number is an `Int`, or a bit vector where the program works on bits. A label is a number too. A list has a slot for
each item that it may hold, with the condition under which it does.
"""

import operator
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from typing import Any, NamedTuple, TypeAlias

import z3

from tensor_computer.language.tree import Call, Comprehension, Constant, Fold, Let, State, Tree, Variable, While
from tensor_computer.language.types import INT, LARGEST, SMALLEST, TEXT
from tensor_computer.verify.solving import Prover, UndecidedError

Term: TypeAlias = Any
Scope: TypeAlias = dict[str, Term]

LONGEST_KNOWN_RANGE = 4096
EXACT_WIDTH = 128  # bits that hold a product of two integers
DAYS = 3652059
ALIKE: dict[str, Callable[..., Term]] = {
    "add": operator.add, "subtract": operator.sub, "multiply": operator.mul, "negate": operator.neg,
    "bit_and": operator.and_, "bit_or": operator.or_, "bit_xor": operator.xor, "bit_not": operator.invert,
    "not": z3.Not,
}  # fmt: skip
TOTALS = {"sum": ("add", 0), "product": ("multiply", 1), "any": ("or", False), "all": ("and", True)}


class Slot(NamedTuple):
    """An item of a list, and whether the list holds it."""

    held: Term
    value: Term


class Terms:
    """Evaluates trees on unknown values, and collects the conditions under which they have no value.

    Numbers have `width` bits, or are `Int`s if that is None. They are unsigned if they `wrap`.
    """

    def __init__(self, prover: Prover, labels: list[str], width: int | None, loop_bound: int, *, wrap: bool) -> None:
        self._prover, self._labels, self._width, self._loop_bound, self._wrap = prover, labels, width, loop_bound, wrap
        self.true = z3.BoolVal(True, prover.context)
        self.undefined: list[Term] = []
        self.zero_divisors: list[Term] = []  # these are among the undefined too
        self.overflows: list[Term] = []
        self.past_bound: list[Term] = []

    def unknown(self, name: str) -> Term:
        """A number that may have any value."""
        context = self._prover.context
        return z3.Int(name, context) if self._width is None else z3.BitVec(name, self._width, context)

    def constant(self, value: Any) -> Term:
        """A known value."""
        if isinstance(value, tuple | list):
            return [Slot(self.true, self.constant(item)) for item in value]
        if isinstance(value, bool):
            return z3.BoolVal(value, self._prover.context)
        if isinstance(value, str):
            if value not in self._labels:
                self._labels.append(value)
            if (value := self._labels.index(value)) >> (self._width or 64):
                raise UndecidedError("the programs have more labels than their integers have values")
        context = self._prover.context
        return z3.IntVal(value, context) if self._width is None else z3.BitVecVal(value, self._width, context)

    def known(self, term: Term) -> int | None:
        """A number's value, if it has only one."""
        term = z3.simplify(term)
        if z3.is_bv_value(term):
            return int(term.as_long() if self._wrap else term.as_signed_long())
        return int(term.as_long()) if z3.is_int_value(term) else None

    def less(self, a: Term, b: Term) -> Term:
        """`a < b`."""
        return z3.ULT(a, b) if self._wrap else a < b

    def equal(self, a: Term, b: Term) -> Term:
        """`a == b`, for lists too."""
        if not isinstance(a, list):
            return a == b
        a, b = self._whole(a), self._whole(b)
        return z3.And(self.constant(len(a) == len(b)), *map(self.equal, a, b))

    def of(self, tree: Tree, scope: Scope, path: Term) -> Term:
        """A tree's value, where it is reached if `path` holds."""
        self._prover.check_time()
        match tree:
            case Constant(value):
                return self.constant(value)
            case Variable(name):
                return scope[name]
            case Let(variable, value, body):
                return self.of(body, scope | {variable.name: self.of(value, scope, path)}, path)
            case Call("if" | "and" | "or" as operation, (test, *others)):
                holds = z3.simplify(self.of(test, scope, path))
                if operation != "if":
                    other = self.of(others[0], scope, z3.And(path, holds if operation == "and" else z3.Not(holds)))
                    return z3.And(holds, other) if operation == "and" else z3.Or(holds, other)
                a = self.of(others[0], scope, z3.And(path, holds))
                return self._either(holds, a, self.of(others[1], scope, z3.And(path, z3.Not(holds))))
            case Call(operation, operands):
                if any(each.type == TEXT for each in operands) and operation not in (
                    "equal",
                    "unequal",
                    "lookup",
                    "contains",
                ):
                    raise UndecidedError(f"proofs do not cover `{operation}` on text")
                values = [self.of(each, scope, path) for each in operands]
                if operation in ("take", "drop", "item") and isinstance(operands[1], Constant):
                    values[1] = operands[1].value  # a position may be negative even where numbers wrap
                return self._apply(operation, values, path, is_number=tree.type == INT)
            case While():
                return self._while(tree, scope, path)
        return self._loop(tree, scope, path)

    def _apply(self, operation: str, values: Sequence[Term], path: Term, *, is_number: bool = True) -> Term:
        for attempt in (self._on_numbers, self._dividing, self._on_lists, self._by_position):
            if (found := attempt(operation, values, path)) is not None:
                if is_number and (self._width or EXACT_WIDTH) > 64 and operation in (*ALIKE, "shift_left"):
                    self.overflows.append(z3.And(path, z3.Or(found < SMALLEST, found > LARGEST)))
                return found
        raise UndecidedError(f"proofs do not cover `{operation}`")

    def _require(self, condition: Term, path: Term) -> None:
        self.undefined.append(z3.And(path, z3.Not(condition)))

    def _either(self, test: Term, a: Term, b: Term) -> Term:
        if z3.is_true(test) or z3.is_false(test):
            return a if z3.is_true(test) else b
        if not isinstance(a, list):
            return z3.If(test, a, b)
        if len(a) == len(b):
            return [
                Slot(z3.If(test, x.held, y.held), self._either(test, x.value, y.value))
                for x, y in zip(a, b, strict=True)
            ]
        return [
            Slot(z3.And(each, held), value) for each, part in ((test, a), (z3.Not(test), b)) for held, value in part
        ]

    def _on_numbers(self, operation: str, values: Sequence[Term], path: Term) -> Term:
        zero = self.constant(0)
        match operation, values:
            case _ if operation in ALIKE:
                return ALIKE[operation](*values)
            case "and" | "or", [a, b]:
                return z3.And(a, b) if operation == "and" else z3.Or(a, b)
            case "equal" | "unequal", [a, b]:
                return self.equal(a, b) if operation == "equal" else z3.Not(self.equal(a, b))
            case "less" | "at_most", [a, b]:
                return self.less(a, b) if operation == "less" else z3.Not(self.less(b, a))
            case "min" | "max", [a, b]:
                return z3.If(self.less(a, b), *((a, b) if operation == "min" else (b, a)))
            case "abs", [a]:
                return z3.If(self.less(a, zero), -a, a)
            case "indicator", [a]:
                return z3.If(a, self.constant(1), zero)
            case "shift_left" | "shift_right", [a, b]:
                self._require(z3.ULT(b, 64), path)
                return a << b if operation == "shift_left" else z3.LShR(a, b) if self._wrap else a >> b
            case "power", [a, b] if (exponent := self.known(b)) is not None and 0 <= exponent < 64:
                return reduce(lambda x, y: self._apply("multiply", (x, y), path), [a] * exponent, self.constant(1))
            case "weekday", [a] if not self._wrap:
                self._require(z3.And(a > 0, a <= DAYS), path)
                return (a + 6) % 7
        return None

    def _dividing(self, operation: str, values: Sequence[Term], path: Term) -> Term:
        if not operation.startswith(("divide", "modulo")):
            return None
        (a, b), zero, one = values, self.constant(0), self.constant(1)
        self._require(b != zero if operation in ("divide", "modulo") else self.less(zero, b), path)
        if operation in ("divide", "modulo"):
            self.zero_divisors.append(self.undefined[-1])
        if self._wrap:
            quotient, rest = z3.UDiv(a, b), z3.URem(a, b)
        elif self._width is None:
            quotient, rest = z3.If(b > 0, a / b, -a / -b), z3.If(b > 0, a % b, -(-a % -b))
        else:
            rest = a - a / b * b  # this division rounds toward zero
            goes_down = z3.And(rest != 0, z3.If(b < 0, rest > 0, rest < 0))
            quotient, rest = z3.If(goes_down, a / b - 1, a / b), z3.If(goes_down, rest + b, rest)
        is_past_half, is_half = self.less(b - rest, rest), rest == b - rest
        goes_up = {
            "divide_up": rest != zero,
            "divide_half_up": z3.Or(is_past_half, z3.And(is_half, self.less(zero, a))),
            "divide_half_even": z3.Or(is_past_half, z3.And(is_half, quotient % 2 != zero)),
        }
        if operation in goes_up:
            return quotient + z3.If(goes_up[operation], one, zero)
        return quotient if operation == "divide" else rest

    def _on_lists(self, operation: str, values: Sequence[Term], path: Term) -> Term:
        match operation, values:
            case "range", [start, end]:
                return self._range(start, end, path)
            case "singleton", [item]:
                return [Slot(self.true, item)]
            case "concatenate", [a, b]:
                return a + b
            case "reverse", [slots]:
                return slots[::-1]
            case "length" | "count" | "contains", [slots, *item]:
                found = [z3.And(held, *(self.equal(value, each) for each in item)) for held, value in slots]
                if operation == "contains":
                    return z3.Or(self.constant(False), *found)
                return sum((self._apply("indicator", [each], path) for each in found), self.constant(0))
            case _, [slots] if operation in TOTALS:
                step, total = TOTALS[operation][0], self.constant(TOTALS[operation][1])
                for held, value in slots:
                    following = self._apply(step, (total, value), z3.And(path, held), is_number=not z3.is_bool(total))
                    total = z3.If(held, following, total)
                return total
            case "minimum" | "maximum", [slots]:
                best, is_any = self.constant(0), self.constant(False)
                for held, value in slots:
                    better = z3.If(is_any, self._apply(operation[:3], (best, value), path), value)
                    best, is_any = z3.If(held, better, best), z3.Or(is_any, held)
                self._require(is_any, path)
                return best
        return None

    def _by_position(self, operation: str, values: Sequence[Term], path: Term) -> Term:
        match operation, values:
            case "lookup", [key, keys, items]:
                return self._chosen([self.equal(key, each) for each in self._whole(keys)], self._whole(items), path)
            case "item", [slots, at]:
                items = self._whole(slots)
                if isinstance(at, int):
                    tests = [self.constant(at in (n, n - len(items))) for n in range(len(items))]
                else:
                    ends = (0,) if self._wrap else (0, len(items))
                    tests = [z3.Or([at == n - end for end in ends]) for n in range(len(items))]
                return self._chosen(tests, items, path)
            case "take" | "drop", [slots, at] if (at := at if isinstance(at, int) else self.known(at)) is not None:
                self._whole(slots)
                return slots[:at] if operation == "take" else slots[at:]
        return None

    def _chosen(self, tests: Sequence[Term], items: Sequence[Term], path: Term) -> Term:
        """The first item whose test holds."""
        pairs = list(zip(tests, items, strict=False))
        self._require(z3.Or(self.constant(False), *(test for test, _ in pairs)), path)
        found = items[0] if items else self.constant(0)
        for test, item in reversed(pairs):
            found = self._either(test, item, found)
        return found

    def _whole(self, slots: Sequence[Slot]) -> list[Term]:
        if not all(z3.is_true(z3.simplify(slot.held)) for slot in slots):
            raise UndecidedError("proofs do not cover positions in a list whose length depends on the values")
        return [slot.value for slot in slots]

    def _range(self, start: Term, end: Term, path: Term) -> list[Slot]:
        first, last = self.known(start), self.known(end)
        if first is not None and last is not None and last - first <= LONGEST_KNOWN_RANGE:
            return [Slot(self.true, self.constant(n)) for n in range(first, last)]
        held = [
            z3.And(self.less(start, end), self.less(self.constant(n), end - start)) for n in range(self._loop_bound + 1)
        ]
        self.past_bound.append(z3.And(path, held.pop()))
        return [Slot(each, start + n) for n, each in enumerate(held)]

    def _started(self, states: Sequence[State], scope: Scope, path: Term) -> Scope:
        return scope | {state.variable.name: self.of(state.start, scope, path) for state in states}

    def _updated(self, states: Sequence[State], scope: Scope, path: Term, held: Term) -> Scope:
        updates = {state.variable.name: self.of(state.update, scope, z3.And(path, held)) for state in states}
        return scope | {name: self._either(held, value, scope[name]) for name, value in updates.items()}

    def _while(self, tree: While, scope: Scope, path: Term) -> Term:
        scope = self._started(tree.states, scope, path)
        for turn in range(self._loop_bound + 1):
            if z3.is_false(holds := z3.simplify(self.of(tree.test, scope, path))):
                break
            if turn == self._loop_bound:
                self.past_bound.append(z3.And(path, holds))
            else:
                scope = self._updated(tree.states, scope, path, holds)
        return self.of(tree.result, scope, path)

    def _turns(self, sources: Sequence[list[Slot]]) -> Iterator[tuple[Term, Sequence[Term]]]:
        if len(sources) == 1:
            return ((z3.simplify(held), [value]) for held, value in sources[0])
        return ((self.true, values) for values in zip(*map(self._whole, sources), strict=False))

    def _loop(self, tree: Comprehension | Fold, scope: Scope, path: Term) -> Term:
        sources = [self.of(source, scope, path) for source in tree.sources]
        scope, index, found = self._started(tree.states, scope, path), self.constant(0), []
        for held, values in self._turns(sources):
            scope |= {item.name: value for item, value in zip(tree.items, values, strict=True)}
            scope |= {tree.index.name: index} if tree.index else {}
            if isinstance(tree, Comprehension):
                kept = held if tree.test is None else z3.And(held, self.of(tree.test, scope, z3.And(path, held)))
                found.append(Slot(kept, self.of(tree.element, scope, z3.And(path, kept))))
            scope, index = self._updated(tree.states, scope, path, held), self._either(held, index + 1, index)
        return found if isinstance(tree, Comprehension) else self.of(tree.result, scope, path)
