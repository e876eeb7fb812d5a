"""A normal form for arithmetic and bitwise operations on words, in which identities that stall a SAT solver are plain.

A word is a polynomial modulo 2^bits, whose symbols are unknown words and conjunctions. Since x | y is x + y - (x & y),
x ^ y is x + y - 2·(x & y), and ~x is -1 - x, no other bitwise operation is needed. Then
(x | y)·(x & y) + (x & ~y)·(~x & y) multiplies out to x·y.

Equal forms are equal words. The converse holds for linear mixed boolean-arithmetic, but not in general.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import NamedTuple, TypeAlias

Monomial: TypeAlias = tuple[int, ...]  # its symbols' numbers, in order
Form: TypeAlias = frozenset[tuple[Monomial, int]]
Conjunction: TypeAlias = frozenset[Form]  # of atoms: words that are not known to be bitwise functions of others
Bitwise: TypeAlias = dict[Conjunction, int]  # a bitwise function, as a sum of conjunctions. The empty one is -1.

MOST_PRODUCTS = 4000  # of terms, above which a product is left as one unknown word


class Opaque(NamedTuple):
    """The name of an operation's result that has no normal form."""

    operation: str
    operands: tuple[Form, ...]


class Words:
    """Makes the forms of words of one width. Forms of different instances cannot be compared."""

    def __init__(self, bits: int) -> None:
        self.bits, self._mask = bits, (1 << bits) - 1
        self.symbols: list[Hashable] = []  # by number: a `Conjunction`, or what names an unknown word
        self._numbers: dict[Hashable, int] = {}
        self._bitwise: dict[Form, Bitwise] = {self.constant(0): {}}

    def constant(self, value: int) -> Form:
        """A known word."""
        return self._collected([((), value)])

    def unknown(self, name: Hashable) -> Form:
        """A word about which nothing is known, but that it is the same under the same name."""
        if name not in self._numbers:
            self._numbers[name] = len(self.symbols)
            self.symbols.append(name)
        return frozenset({((self._numbers[name],), 1)})

    def sum(self, *terms: tuple[int, Form]) -> Form:
        """The sum of multiples of words."""
        return self._collected((monomial, factor * each) for factor, form in terms for monomial, each in form)

    def multiply(self, a: Form, b: Form) -> Form:
        """The product."""
        if len(a) * len(b) > MOST_PRODUCTS:
            return self.unknown(Opaque("multiply", tuple(sorted((a, b), key=sorted))))
        return self._collected((tuple(sorted(x + y)), m * n) for x, m in a for y, n in b)

    def bit_not(self, a: Form) -> Form:
        """The complement."""
        return self.sum((-1, a), (-1, self.constant(1)))

    def bit_and(self, a: Form, b: Form) -> Form:
        """The conjunction."""
        return self._combined(a, b, each=0, both=1)

    def bit_or(self, a: Form, b: Form) -> Form:
        """The disjunction."""
        return self._combined(a, b, each=1, both=-1)

    def bit_xor(self, a: Form, b: Form) -> Form:
        """The exclusive or."""
        return self._combined(a, b, each=1, both=-2)

    def apply(self, operation: str, *operands: Form) -> Form:
        """An operation of the tree language. One that has no normal form gives an unknown word."""
        a, b = operands[0], operands[-1]
        match operation:
            case "add" | "subtract":
                return self.sum((1, a), (1 if operation == "add" else -1, b))
            case "negate":
                return self.sum((-1, a))
            case "shift_left" if (amount := value_of(b)) is not None and amount < self.bits:
                return self.sum((1 << amount, a))
            case "multiply" | "bit_not" | "bit_and" | "bit_or" | "bit_xor":
                return getattr(self, operation)(*operands)
        return self.unknown(Opaque(operation, operands))

    def _combined(self, a: Form, b: Form, each: int, both: int) -> Form:
        """each · (a + b) + both · (a & b), remembered as a bitwise function."""
        first, second = self._as_bitwise(a), self._as_bitwise(b)
        if len(first) * len(second) > MOST_PRODUCTS:
            first, second = {frozenset({a}): 1}, {frozenset({b}): 1}
        function: Bitwise = defaultdict(int)
        for conjunction, factor in (*first.items(), *second.items()):
            function[conjunction] += each * factor
        for x, m in first.items():
            for y, n in second.items():
                function[x | y] += both * m * n
        function = {conjunction: factor for conjunction, factor in function.items() if factor}
        form = self.sum(*((factor, self._conjunction(atoms)) for atoms, factor in function.items()))
        if self.bit_not(form) not in self._bitwise:
            self._bitwise.setdefault(form, function)
        return form

    def _as_bitwise(self, a: Form) -> Bitwise:
        if (complement := self._bitwise.get(self.bit_not(a))) is not None:
            function = {conjunction: -factor for conjunction, factor in complement.items()}
            return function | {frozenset(): function.get(frozenset(), 0) + 1}
        if a not in self._bitwise and len(self.bit_not(a)) < len(a):  # take x as the atom, and not -x - 1
            self._as_bitwise(self.bit_not(a))
            return self._as_bitwise(a)
        return self._bitwise.setdefault(a, {frozenset({a}): 1})

    def _conjunction(self, atoms: Conjunction) -> Form:
        mask, others = self._mask, set()
        for atom in atoms:
            if (value := value_of(atom)) is None:
                others.add(atom)
            else:
                mask &= value
        if not others or not mask:
            return self.constant(mask)
        others |= set() if mask == self._mask else {self.constant(mask)}
        return others.pop() if len(others) == 1 else self.unknown(frozenset(others))

    def _collected(self, terms: Iterable[tuple[Monomial, int]]) -> Form:
        totals: dict[Monomial, int] = defaultdict(int)
        for monomial, factor in terms:
            totals[monomial] += factor
        return frozenset((monomial, total & self._mask) for monomial, total in totals.items() if total & self._mask)


def value_of(form: Form) -> int | None:
    """A word's value, if it is a constant."""
    return None if any(monomial for monomial, _ in form) else sum(value for _, value in form)
