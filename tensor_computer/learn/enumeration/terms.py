"""Terms: what enumeration finds, before it is written out as statements. An integer is a constant term."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

from tensor_computer.isa.opcodes import Op


@dataclass(frozen=True)
class Input:
    """An argument, or an array's length, by its variable."""

    variable: int


@dataclass(frozen=True)
class Symbol:
    """A value that the innermost fold supplies."""

    name: str


STATE, POSITION, REST = Symbol("state"), Symbol("position"), Symbol("rest")


@dataclass(frozen=True)
class Apply:
    """An operation of the machine."""

    op: Op
    a: "Term"
    b: "Term" = 0


@dataclass(frozen=True)
class Element:
    """A word of an array argument."""

    array: int
    index: "Term"


@dataclass(frozen=True)
class Choice:
    """`then` where `a` and `b` pass the test, which is a key of OPPOSITES, and `otherwise` elsewhere."""

    test: str
    a: "Term"
    b: "Term"
    then: "Term"
    otherwise: "Term"

    def negated(self) -> "Choice":
        """The same value, from the opposite test."""
        a, b = (self.a, self.b) if "equal" in self.test else (self.b, self.a)
        return Choice(OPPOSITES[self.test], a, b, self.otherwise, self.then)


OPPOSITES = {"equal": "unequal", "unequal": "equal", "less": "at_most", "at_most": "less"}


@dataclass(frozen=True)
class Loop:
    """POSITION counts rounds from 0 up to `over`. With a `shrink`, REST goes from `over` through it until it is 0."""

    over: "Term"
    shrink: "Term | None" = None


@dataclass(frozen=True)
class Fold:
    """The last STATE, which begins as `start` and becomes `step` in each round of the loop."""

    loop: Loop
    start: "Term"
    step: "Term"


Term: TypeAlias = int | Input | Symbol | Apply | Element | Choice | Fold


def children(term: Term) -> tuple[Term, ...]:
    """The terms directly inside one."""
    match term:
        case Apply(_, a, b):
            return a, b
        case Element(_, index):
            return (index,)
        case Choice(_, a, b, then, otherwise):
            return a, b, then, otherwise
        case Fold(Loop(over, shrink), start, step):
            return over, shrink or 0, start, step
    return ()


def parts(term: Term) -> Iterator[Term]:
    """A term and everything inside it, inner ones first, with repeats."""
    for child in children(term):
        yield from parts(child)
    yield term


def operations_in(term: Term) -> list[Apply]:
    """The distinct operations in a term, each after those inside it."""
    return [part for part in dict.fromkeys(parts(term)) if isinstance(part, Apply)]


def size(term: Term) -> int:
    """About how many statements it takes. A repeated part counts once."""
    return sum(1 + isinstance(part, Choice | Fold) for part in set(parts(term)) if children(part))


def substitute(term: Term, old: Term, new: Term) -> Term:
    """Replace a part, in a term that is made of operations."""
    if term == old:
        return new
    if isinstance(term, Apply):
        return Apply(term.op, substitute(term.a, old, new), substitute(term.b, old, new))
    return term
