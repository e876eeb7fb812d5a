"""A tree as pseudocode, so that a later run can start from it or call it.

Pseudocode computes on 32-bit words, so the two agree only where no value leaves 32 bits.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import count

from tensor_computer.language.passing import in_words
from tensor_computer.language.printing.masks import masked
from tensor_computer.language.tree import (
    Call,
    Comprehension,
    Constant,
    Fold,
    Function,
    Let,
    State,
    Tree,
    Variable,
    While,
    parameters,
)
from tensor_computer.statements.naming import label

EXPRESSIONS = {
    "add": "({} + {})", "subtract": "({} - {})", "multiply": "({} * {})", "divide": "({} // {})", "negate": "(-{})",
    "modulo": "mod({}, {})", "abs": "abs({})", "min": "min({}, {})", "max": "max({}, {})", "bit_not": "(~{})",
    "bit_and": "({} & {})", "bit_or": "({} | {})", "bit_xor": "({} ^ {})", "shift_left": "({} << {})",
    "shift_right": "({} >> {})", "equal": "({} == {})", "unequal": "({} != {})", "less": "({} < {})",
    "at_most": "({} <= {})", "not": "(not {})", "and": "({} and {})", "or": "({} or {})", "indicator": "{}",
    "length": "len({})", "item": "{}[{}]",
}  # fmt: skip
UNSIGNED = {
    "divide": "divu({}, {})", "modulo": "remu({}, {})", "shift_right": "({} >>> {})", "less": "ltu({}, {})",
    "at_most": "(not ltu({1}, {0}))", "abs": "{}", "min": "({0} if ltu({0}, {1}) else {1})",
    "max": "({1} if ltu({0}, {1}) else {0})",
}  # fmt: skip
REDUCTIONS = {  # the start, and the next total from a total and an item
    "sum": (0, "{} + {}"), "product": (1, "{} * {}"), "length": (0, "{} + 1"), "any": (0, "{} | {}"),
    "all": (1, "{} & {}"), "minimum": (2**31 - 1, "min({}, {})"), "maximum": (-(2**31), "max({}, {})"),
}  # fmt: skip


class _NoPseudocodeError(Exception):
    pass


def to_pseudocode(function: Function) -> str | None:
    """The routine's text, or None unless the tree takes words and arrays of them, makes no list, and gives one word."""
    schema = function.schema
    if (words := in_words(schema)) is None or words.places != (None,):
        return None
    writer, (tree,) = _Writer(unsigned=schema.bits is not None), function.results
    try:
        result = writer.value(masked(tree, schema.bits) if schema.bits else tree)
    except _NoPseudocodeError:
        return None
    declared = (each.name + (": list" if each.type.is_sequence else "") for each in parameters(schema))
    return "\n".join([f"def {label(function.name)}({', '.join(declared)}):", *writer.lines, f"    return {result}\n"])


class _Writer:
    """Gives a tree's value as an expression, after writing the statements that it needs."""

    def __init__(self, unsigned: bool) -> None:
        self.lines, self._depth, self._serials = list[str](), 1, count()
        self._expressions = EXPRESSIONS | UNSIGNED if unsigned else EXPRESSIONS
        self._names: dict[Variable, str] = {}

    def value(self, tree: Tree) -> str:
        match tree:
            case Constant(int() as value):
                return f"({int(value)})"
            case Variable():
                return self._names.get(tree, tree.name)
            case Call("if", (test, then, otherwise)) if not tree.type.is_sequence:
                result, holds = self._fresh(), self.value(test)
                for head, branch in ((f"if {holds}", then), ("else", otherwise)):
                    with self._block(head):
                        self._write(f"{result} = {self.value(branch)}")
                return result
            case Call(name, (items,)) if name in REDUCTIONS and (name != "length" or not isinstance(items, Variable)):
                start, update = REDUCTIONS[name]
                total = self._held(str(start))
                self._each(items, lambda item: self._write(f"{total} = {update.format(total, item)}"))
                return total
            case Call(name, operands) if name in self._expressions and not operands[-1].type.is_sequence:
                return self._expressions[name].format(*map(self.value, operands))
            case Call("length", (items,)):
                return f"len({self.value(items)})"
            case Let() if not tree.value.type.is_sequence:
                self._names[tree.variable] = self._held(self.value(tree.value))
                return self.value(tree.body)
            case Fold():
                self._loop(tree, lambda: None)
                return self.value(tree.result)
            case While():
                self._start(tree.states)
                before, holds = len(self.lines), self.value(tree.test)
                if len(self.lines) == before:
                    with self._block(f"while {holds}"):
                        self._update(tree.states)
                    return self.value(tree.result)
        raise _NoPseudocodeError

    def _each(self, items: Tree, turn: Callable[[str], None]) -> None:
        """Write a loop over a list that is never made, with `turn` writing what is done with each item."""
        if isinstance(items, Comprehension):
            self._loop(items, partial(self._element, items, turn))
            return
        source, item = self._source(items), self._fresh()
        with self._block(f"for {item} in {source}"):
            turn(item)

    def _source(self, items: Tree) -> str:
        match items:
            case Call("range", (start, end)):
                return f"range({self.value(start)}, {self.value(end)})"
            case Call("reverse", (Variable() | Call("range") as inner,)):
                return f"reversed({self._source(inner)})"
        return self.value(items)

    def _element(self, tree: Comprehension, turn: Callable[[str], None]) -> None:
        if tree.test is None:
            turn(self.value(tree.element))
            return
        with self._block(f"if {self.value(tree.test)}"):
            turn(self.value(tree.element))

    def _loop(self, tree: Comprehension | Fold, body: Callable[[], None]) -> None:
        if len(tree.sources) > 1:
            raise _NoPseudocodeError
        self._start(tree.states)
        if tree.index is not None:
            self._names[tree.index] = self._held("0")

        def turn(item: str) -> None:
            self._names[tree.items[0]] = item
            body()
            self._update(tree.states)
            if tree.index is not None:
                self._write(f"{self._names[tree.index]} += 1")

        self._each(tree.sources[0], turn)

    def _start(self, states: Sequence[State]) -> None:
        if any(state.variable.type.is_sequence for state in states):
            raise _NoPseudocodeError
        self._names |= {state.variable: self._held(self.value(state.start)) for state in states}

    def _update(self, states: Sequence[State]) -> None:
        if values := [self.value(state.update) for state in states]:
            self._write(f"{', '.join(self._names[state.variable] for state in states)} = {', '.join(values)}")

    def _held(self, value: str) -> str:
        self._write(f"{(name := self._fresh())} = {value}")
        return name

    def _fresh(self) -> str:
        return f"t{next(self._serials)}"

    def _write(self, line: str) -> None:
        self.lines.append("    " * self._depth + line)

    @contextmanager
    def _block(self, head: str) -> Iterator[None]:
        self._write(f"{head}:")
        self._depth += 1
        yield
        self._depth -= 1
