"""Trees without lists: each list is fused into the loop that consumes it, since statements have nowhere to keep one.

What is left loops only by `While`, or by a `Fold` over one range, and reads only the arguments' items.
"""

from collections.abc import Callable
from functools import partial, reduce
from typing import NamedTuple

from tensor_computer.language.printing.binding import fresh
from tensor_computer.language.tree import (
    Call,
    Comprehension,
    Constant,
    Fold,
    Let,
    State,
    Tree,
    Variable,
    While,
    call,
    constant,
    rebuilt,
    substituted,
)
from tensor_computer.language.types import BOOL, INT

ALWAYS = constant(True)
REDUCTIONS = ("sum", "product", "maximum", "minimum", "any", "all", "length", "count", "contains")
LONGEST_TABLE = 12  # constants, which become a chain of tests


class NoStatementsError(Exception):
    """The tree needs something that the vocabulary's statements cannot do."""


class Indexed(NamedTuple):
    """The list of `at(position)` for the positions from `low` up to `high`."""

    low: Tree
    high: Tree
    at: Callable[[Tree], Tree]


class Stream(NamedTuple):
    """A loop that gives `element` in each turn in which `kept` holds.

    `turns` is the range that `counter` runs over or, with no counter, the test for another turn.
    """

    counter: Variable | None
    turns: Tree
    element: Tree
    kept: Tree = ALWAYS
    states: tuple[State, ...] = ()

    def carrying(self, states: tuple[State, ...]) -> "Stream":
        """With more states, which are updated once for each element."""
        guarded = (each._replace(update=_if(self.kept, each.update, each.variable)) for each in states)
        return self._replace(states=(*guarded, *self.states))

    def ending(self, result: Tree) -> Tree:
        """The loop as a tree."""
        if self.counter is None:
            return While(self.states, self.turns, result)
        return Fold((self.counter,), (self.turns,), self.states, result)


def without_lists(tree: Tree, extremes: tuple[int, int]) -> Tree:
    """An equivalent tree, wherever this one is defined. `extremes` are the least and the greatest integer."""
    again = partial(without_lists, extremes=extremes)
    match tree:
        case Let(variable, value, body) if value.type.is_sequence:
            return again(substituted(body, {variable: value}))
        case Call("length", (Variable(),)):
            return tree
        case Call("item", (Variable() as items, position)) if not _is_negative(position):
            return call("item", items, again(position))
        case Call("item", (items, position)):
            low, high, at = _indexed(items)
            return again(at(_plus(high if _is_negative(position) else low, position)))
        case Call("length", (items,)) if _can_be_indexed(items):
            return again(_count(_indexed(items)))
        case Call("bit_count", (word,)):
            return again(call("sum", call("digits", word, 2)))
        case Call("power", (base, Constant(exponent))) if 0 < exponent <= LONGEST_TABLE:
            return again(reduce(partial(call, "multiply"), [base] * exponent))
        case Call("power", (base, exponent)):
            turn = fresh("turn", INT)
            return again(call("product", Comprehension((turn,), (call("range", 0, exponent),), base)))
        case Call(operation, (items, *others)) if items.type.is_sequence:
            return again(_reduced(operation, items, others, extremes))
        case Fold((_,), (Call("range") as turns,), index=None):
            return rebuilt(tree, lambda child: rebuilt(child, again) if child is turns else again(child))
        case Fold():
            stream, names = _zipped(tree)
            return again(stream.carrying(_renamed(tree.states, names)).ending(tree.result))
    if tree.type not in (INT, BOOL):
        raise NoStatementsError
    return rebuilt(tree, again)


def _reduced(
    operation: str, items: Tree, others: list[Tree], extremes: tuple[int, int], start: Tree | None = None
) -> Tree:
    """A sum, a count, an extreme or a quantifier, as a loop with one more state."""
    steps: dict[str, tuple[int, Callable[[Tree, Tree], Tree]]] = {
        "sum": (0, partial(call, "add")),
        "product": (1, partial(call, "multiply")),
        "maximum": (extremes[0], partial(call, "max")),
        "minimum": (extremes[1], partial(call, "min")),
        "any": (False, partial(call, "or")),
        "all": (True, partial(call, "and")),
        "length": (0, lambda total, _: call("add", total, 1)),
        "count": (0, lambda total, item: call("add", total, call("indicator", call("equal", item, *others)))),
        "contains": (False, lambda total, item: call("or", total, call("equal", item, *others))),
    }
    if operation not in REDUCTIONS:
        raise NoStatementsError
    neutral, step = steps[operation]
    match items:
        case Call("concatenate", (first, second)):
            return _reduced(operation, second, others, extremes, _reduced(operation, first, others, extremes, start))
        case Constant((only,)):
            return step(start or constant(neutral), constant(only))
    stream, total = _stream(items, ordered=False), fresh("total", constant(neutral).type)
    return stream.carrying((State(total, start or constant(neutral), step(total, stream.element)),)).ending(total)


def _stream(items: Tree, *, ordered: bool = True) -> Stream:
    """Digits come cheaply only from the lowest, which will do for a consumer that needs no order."""
    match items:
        case Call("reverse", (Call("digits", (number, base)),)):
            rest, more = fresh("rest", INT), fresh("more", INT)  # 0 has one digit, so the first turn is certain
            following = call("divide", rest, base)
            states = State(more, constant(1), following), State(rest, number, following)
            return Stream(None, call("unequal", more, 0), call("modulo", rest, base), states=states)
        case Call("digits") if not ordered:
            return _stream(call("reverse", items))
        case Comprehension():
            stream, names = _zipped(items, ordered=ordered or bool(items.states or items.index))
            test = substituted(items.test or ALWAYS, names)
            kept = test if stream.kept == ALWAYS else stream.kept if test == ALWAYS else call("and", stream.kept, test)
            stream = stream.carrying(_renamed(items.states, names))
            return stream._replace(element=substituted(items.element, names), kept=kept)
    (low, high, at), counter = _indexed(items), fresh("position", INT)
    return Stream(counter, call("range", low, high), at(counter))


def _zipped(loop: Comprehension | Fold, *, ordered: bool = True) -> tuple[Stream, dict[Tree, Tree]]:
    """The turns of a loop, and what its items and its index are in each."""
    if len(loop.sources) == 1 and not (loop.index and _can_be_indexed(loop.sources[0])):
        stream = _stream(loop.sources[0], ordered=ordered)
        if loop.index is not None:
            stream = stream.carrying((State(loop.index, constant(0), call("add", loop.index, 1)),))
        return stream, {loop.items[0]: stream.element}
    sources, counter = [*map(_indexed, loop.sources)], loop.index or fresh("position", INT)
    count = reduce(partial(call, "min"), dict.fromkeys(map(_count, sources)))
    items = [at(_plus(low, counter)) for low, _, at in sources]
    return Stream(counter, call("range", 0, count), counter), dict(zip(loop.items, items, strict=True))


def _indexed(items: Tree) -> Indexed:
    """A slice's bound counts from the end only if it is a negative constant."""
    match items:
        case Variable():
            return Indexed(constant(0), call("length", items), partial(call, "item", items))
        case Constant(values) if 0 < len(values) <= LONGEST_TABLE:
            return Indexed(constant(0), constant(len(values)), partial(_looked_up, values))
        case Call("range", (start, end)):
            return Indexed(start, end, lambda position: position)
        case Call("reverse", (inner,)):
            low, high, at = _indexed(inner)
            last = call("subtract", _plus(low, high), 1)
            return Indexed(low, high, lambda position: at(call("subtract", last, position)))
        case Call("take" | "drop" as operation, (inner, count)):
            low, high, at = _indexed(inner)
            cut = call("max", low, _plus(high, count)) if _is_negative(count) else call("min", high, _plus(low, count))
            return Indexed(low, cut, at) if operation == "take" else Indexed(cut, high, at)
        case Call("every", (inner, step)):
            low, _, at = whole = _indexed(inner)
            count = call("divide_up", _count(whole), step)
            return Indexed(constant(0), count, lambda position: at(_plus(low, call("multiply", step, position))))
        case Comprehension((item,), (source,), element, None, None, ()):
            low, high, at = _indexed(source)
            return Indexed(low, high, lambda position: substituted(element, {item: at(position)}))
    raise NoStatementsError


def _can_be_indexed(items: Tree) -> bool:
    try:
        _indexed(items)
    except NoStatementsError:
        return False
    return True


def _count(items: Indexed) -> Tree:
    return items.high if items.low == constant(0) else call("subtract", items.high, items.low)


def _looked_up(values: tuple[int, ...], position: Tree) -> Tree:
    found: Tree = constant(values[0])
    for at, value in enumerate(values[1:], 1):
        found = call("if", call("equal", position, at), constant(value), found)
    return found


def _renamed(states: tuple[State, ...], names: dict[Tree, Tree]) -> tuple[State, ...]:
    return tuple(each._replace(update=substituted(each.update, names)) for each in states)


def _if(test: Tree, then: Tree, otherwise: Tree) -> Tree:
    return then if test == ALWAYS else call("if", test, then, otherwise)


def _plus(a: Tree, b: Tree) -> Tree:
    return a if b == constant(0) else b if a == constant(0) else call("add", a, b)


def _is_negative(tree: Tree) -> bool:
    return isinstance(tree, Constant) and tree.value < 0
