"""Expressions over a request and a page, as trees of the common language. The page is a list for each of its columns.

    term("item", where(ELEMENTS, term("equal", cell("text"), field("user"))), 0)

Equal terms are one object, so they are quick to compare, and a `View` evaluates each once.
"""

from dataclasses import dataclass
from functools import cache, cached_property, reduce
from typing import Any

from tensor_computer.agents.gui.page import Element, Page
from tensor_computer.language.evaluation import Evaluator, evaluator, meaning, value_or_none
from tensor_computer.language.schema import Column, Schema
from tensor_computer.language.stored import tree_from_json, tree_to_json
from tensor_computer.language.tree import (
    Call,
    Comprehension,
    Tree,
    Variable,
    call,
    constant,
    free_variables,
    parameters,
    substituted,
)
from tensor_computer.language.types import INT

TEXT_COLUMNS = ("kind", "id", "style", "text", "value", "tag", "colour", "label")
ARGUMENTS = (
    *(Column("step"), Column("turn"), Column("request", "text")),
    *(Column(name, "text", 1) for name in ("keys", "fields", *TEXT_COLUMNS)),
    *(Column(name, "integer", 1) for name in ("elements", "left", "top", "area")),
)
SCHEMA = Schema(ARGUMENTS, (Column("element"), Column("number"), Column("typed", "text")))


@dataclass(frozen=True, eq=False)
class Term:
    """A tree, and its cost in bits: how unlikely it is to carry over from one episode to the next."""

    tree: Tree
    bits: float = 0
    operands: tuple["Term", ...] = ()  # of a call, so that their values can be shared
    reads: frozenset[str] = frozenset()  # the names of its variables

    @cached_property
    def evaluate(self) -> Evaluator:
        """The reference evaluator."""
        return evaluator(self.tree)

    @property
    def operation(self) -> str:
        """The one at its root, if any."""
        return self.tree.operation if isinstance(self.tree, Call) else ""

    @property
    def turns(self) -> bool:
        """Whether it changes with the turn of a loop."""
        return "turn" in self.reads


NAMED = {c.name: Term(Variable(c.name, c.type), reads=frozenset([c.name])) for c in ARGUMENTS}
TURN, ELEMENTS, EACH = NAMED["turn"], NAMED["elements"], Variable("e", INT)
THIS = Term(EACH)
PARAMETERS: dict[Tree, Tree] = dict(zip((named.tree for named in NAMED.values()), parameters(SCHEMA), strict=True))


def term_to_json(each: Term) -> Any:
    """A term as plain values."""
    return [tree_to_json(substituted(each.tree, PARAMETERS)), each.bits]


def term_from_json(stored: Any) -> Term:
    """The term that `term_to_json` stored."""
    tree = substituted(tree_from_json(stored[0], SCHEMA), {parameter: name for name, parameter in PARAMETERS.items()})
    return Term(tree, stored[1], reads=frozenset(variable.name for variable in free_variables(tree)))


@cache
def literal(value: int | str, bits: float = 0) -> Term:
    """A constant."""
    return Term(constant(value), bits)


@cache
def term(operation: str, *operands: Term | int | str, bits: float = 0) -> Term:
    """An operation. It costs what its operands do, and `bits` more."""
    terms = [each if isinstance(each, Term) else literal(each) for each in operands]
    return _made_of(call(operation, *(each.tree for each in terms)), terms, bits)


@cache
def where(elements: Term, *tests: Term | None, giving: Term = THIS) -> Term:
    """The elements that pass some tests of `THIS`, or else something of each."""
    test = both(*tests)
    if test is None and giving is THIS:
        return elements
    tree = Comprehension((EACH,), (elements.tree,), giving.tree, test.tree if test else None)
    return _made_of(tree, [elements, giving, *filter(None, [test])], 0)


def _made_of(tree: Tree, parts: list[Term], bits: float) -> Term:
    reads = frozenset().union(*(part.reads for part in parts))
    return Term(tree, bits + sum(part.bits for part in parts), tuple(parts), reads)


def both(*tests: Term | None) -> Term | None:
    """The conjunction of the tests that are given."""
    given = [test for test in tests if test]
    return reduce(lambda a, b: term("and", a, b), given) if given else None


def cell(column: str, element: Term = THIS) -> Term:
    """What an element has in a column."""
    return term("item", NAMED[column], element)


def field(key: str) -> Term:
    """The request's value for a key."""
    return term("item", NAMED["fields"], term("index", NAMED["keys"], key), bits=1)


class View:
    """A page as the variables of a term. `memo` keeps what has been worked out about it."""

    def __init__(self, page: Page) -> None:
        self.page, self.elements, self.memo = page, page.elements, dict[Any, Any]()
        self.positions = {element.path: at for at, element in enumerate(page.elements)}

    @cached_property
    def scope(self) -> dict[str, Any]:
        """The value of each of `ARGUMENTS`."""
        page, rows = self.page, self.elements
        scope = {name: [getattr(row, name) for row in rows] for name in (*TEXT_COLUMNS, "left", "top", "area")}
        scope |= {"keys": [key for key, _ in page.fields], "fields": [value for _, value in page.fields]}
        return scope | {"elements": [*range(len(rows))], "step": 0, "turn": 0, "request": page.request}

    def element(self, path: str) -> Element | None:
        """The element at a path."""
        return self.elements[self.positions[path]] if path in self.positions else None

    def value(self, term: Term, turn: int = 0, element: int = 0) -> Any:
        """A term's value, or None where it is undefined."""
        if (key := (term, turn, element)) not in self.memo:
            if term.operands and term.operation not in ("", "and", "if"):
                apply, operands = meaning(term.operation), [self.value(o, turn, element) for o in term.operands]
                self.memo[key] = None if None in operands else value_or_none(lambda _: apply(*operands), {})
            else:
                self.scope["turn"], self.scope[EACH.name] = turn, element
                self.memo[key] = value_or_none(term.evaluate, self.scope)
        return self.memo[key]
