"""Names for a printed program: the columns' own, made safe, and for other variables a word for what they hold."""

import re
import unicodedata
from collections.abc import Container, Iterable, Sequence
from itertools import chain, count

from tensor_computer.language.printing.binding import hint_of, with_binders
from tensor_computer.language.printing.steps import Assign, Each, Repeat, Return, Steps, changed, every_step
from tensor_computer.language.schema import Column, Schema
from tensor_computer.language.tree import Call, Comprehension, Constant, Tree, Variable, rebuilt

LONGEST_NAME = 48
INDICES = ("i", "j", "k")
ITEMS = {
    "words": "word", "letter_groups": "word", "split": "part", "digit_groups": "number", "characters": "char",
    "digits": "digit", "divisors": "divisor", "prime_factors": "factor", "runs": "run",
}  # fmt: skip
VALUES = {
    "add": "total", "sum": "total", "multiply": "product", "product": "product", "subtract": "difference",
    "max": "largest", "maximum": "largest", "min": "smallest", "minimum": "smallest", "length": "length",
    "count": "count", "modulo": "remainder", "divide": "quotient", "sort": "ordered", "days_between": "days",
    "find": "position", "index": "position", "abs": "distance", "bit_xor": "state", "year": "year", "month": "month",
    "weekday": "weekday",
} | {operation: f"{item}s" for operation, item in ITEMS.items()}  # fmt: skip
BY_TYPE = {"int": "value", "decimal": "amount", "date": "day", "bool": "found", "text": "text", "list": "items"}
KEEP_ITEMS = ("sort", "reverse", "take", "drop", "every", "unique", "concatenate")


class Names:
    """Hands out identifiers that are distinct, and are none of a language's own words."""

    def __init__(self, reserved: Container[str], *, ascii_only: bool = False) -> None:
        self._reserved, self._ascii_only = reserved, ascii_only
        self._taken: set[str] = set()

    def take(self, *wishes: str) -> str:
        """The first wish that is free, or else the first with a number."""
        names = [self._spelled(wish) for wish in wishes]
        name = next(each for each in chain(names, (f"{names[0]}{n}" for n in count(2))) if each not in self._taken)
        self._taken.add(name)
        return name

    def inner(self) -> "Names":
        """Names for a scope inside this one, which are free again outside it."""
        names = Names(self._reserved, ascii_only=self._ascii_only)
        names._taken = set(self._taken)
        return names

    def _spelled(self, text: str) -> str:
        if self._ascii_only:
            text = "".join(each for each in unicodedata.normalize("NFKD", text) if not unicodedata.combining(each))
        text = unicodedata.normalize("NFKC", text)  # as Python reads an identifier
        text = "".join(c if f"a{c}".isidentifier() and (c.isascii() or not self._ascii_only) else " " for c in text)
        name = "_".join(text.replace("_", " ").split())[:LONGEST_NAME] or "value"
        if name != text:
            name = name.lower()
        if not name.isidentifier():
            name = f"column_{name}"
        return f"{name}_" if name in self._reserved else name


def named(steps: Steps, arguments: dict[Variable, str], schema: Schema, names: Names) -> Steps:
    """Steps whose variables all have their final names. Those of the `arguments` are already taken."""
    values: dict[Variable, Tree] = {}
    results: dict[Tree, str] = {}
    loops = [step.body for step in every_step(steps) if isinstance(step, Each | Repeat)]
    carried = {target for body in loops for step in body if isinstance(step, Assign) for target in step.targets}
    for step in every_step(steps):
        if isinstance(step, Assign):
            values |= zip(step.targets, step.values, strict=True)
        elif isinstance(step, Return):
            results |= {value: column.name for value, column in zip(step.values, schema.results, strict=True)}
    naming = _Naming(arguments, schema)
    for step in every_step(steps):
        if isinstance(step, Each):
            naming.choose_for_loop(step, names)
        elif isinstance(step, Assign):
            for target in step.targets:
                result = [results[target].lower()] if target in results else []
                naming.choose(
                    target, [*result, *_value_names(target, values[target], is_carried=target in carried)], names
                )
    return changed(steps, naming.chosen.__getitem__, lambda tree: naming.renamed(tree, names))


class _Naming:
    def __init__(self, arguments: dict[Variable, str], schema: Schema) -> None:
        self.chosen = {variable: Variable(name, variable.type) for variable, name in arguments.items()}
        self._columns = dict(zip(arguments, schema.arguments, strict=True))

    def choose(self, variable: Variable, wishes: Iterable[str], scope: Names) -> None:
        """A name that ends in a digit was made by a search, and any other was chosen, so is kept."""
        if variable not in self.chosen:
            own = [] if hint_of(variable)[-1:].isdigit() else [hint_of(variable).lower()]
            self.chosen[variable] = Variable(scope.take(*own, *wishes), variable.type)

    def choose_for_loop(self, loop: Each | Comprehension, scope: Names) -> None:
        for item, source in zip(loop.items, loop.sources, strict=True):
            self.choose(item, _item_names(source, self.chosen, self._columns), scope)
        if loop.index:
            self.choose(loop.index, INDICES, scope)

    def renamed(self, tree: Tree, scope: Names) -> Tree:
        if isinstance(tree, Variable):
            return self.chosen[tree]
        if isinstance(tree, Comprehension):
            self.choose_for_loop(tree, scope := scope.inner())
        return with_binders(rebuilt(tree, lambda child: self.renamed(child, scope)), self.chosen.__getitem__)


def _value_names(variable: Variable, last: Tree, *, is_carried: bool) -> list[str]:
    match last:
        case Variable():
            return ["previous", BY_TYPE[variable.type.kind]] if is_carried else [BY_TYPE[variable.type.kind]]
        case Call("add", (a, Constant(1))) if a == variable:
            return ["count", "steps"]
        case Call("bit_and" | "modulo", (Call(operation), Constant())) | Call(operation) if operation in VALUES:
            return [VALUES[operation], BY_TYPE[variable.type.kind]]
    return [BY_TYPE[variable.type.kind]]


def _item_names(source: Tree, chosen: dict[Variable, Variable], columns: dict[Variable, Column]) -> Sequence[str]:
    while isinstance(source, Call) and source.operation in KEEP_ITEMS:
        source = source.operands[0]
    if isinstance(source, Call) and source.operation == "range":
        return INDICES
    if isinstance(source, Call) and source.operation in ITEMS:
        return [ITEMS[source.operation], "other"]
    if isinstance(source, Variable):
        if source in chosen and (singular := re.fullmatch(r"(.+[^hsiu])s", chosen[source].name)):
            return [re.sub("ie$", "y", singular[1]), "other"]
        if source in columns and columns[source].bytes and columns[source].depth == 1:
            return ["byte", "other"]
    return ["row", "other"] if source.type.depth > 1 else ["x", "y", "z"]
