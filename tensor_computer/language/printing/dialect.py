"""What the printers of SQL and of formulas share: a table of templates, and `scalars.expanded` for what it lacks."""

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import ClassVar

from tensor_computer.language.printing.code import COMPARISONS, Code, Level
from tensor_computer.language.printing.scalars import InexpressibleError, expanded, is_natural
from tensor_computer.language.printing.steps import negated
from tensor_computer.language.schema import Column, Notation, Schema
from tensor_computer.language.tree import Call, Constant, Let, Tree, Variable, call, constant, parameters
from tensor_computer.language.types import BOOL, INT

MAX_CHARACTERS = 1_000_000
SLOT = re.compile(r"\{(\d)(?::(\w+))?\}")  # an operand's position, and the least level that needs no parentheses
ARITHMETIC = {
    "add": Code("{0:SUM} + {1:PRODUCT}", Level.SUM),
    "subtract": Code("{0:SUM} - {1:PRODUCT}", Level.SUM),
    "multiply": Code("{0:PRODUCT} * {1:SIGN}", Level.PRODUCT),
    "negate": Code("-{0:ATOM}", Level.SIGN),
}


class Dialect:
    """A language of single expressions. `cells` says what each argument is called in it."""

    NAME: ClassVar[str]
    TEMPLATES: ClassVar[Mapping[str, Code]]

    def __init__(self, schema: Schema, cells: Sequence[str]) -> None:
        names = [variable.name for variable in parameters(schema)]
        self.cells, self.columns = dict(zip(names, cells, strict=True)), dict(zip(names, schema.arguments, strict=True))
        self._is_unsigned = schema.bits is not None

    def code(self, tree: Tree) -> Code:
        """An expression, and how tightly it binds."""
        if tree.type.item is not None or not isinstance(tree, Constant | Variable | Call | Let):
            raise InexpressibleError(f"The program has a loop or a list, and {self.NAME} has none. Export C or Python.")
        if code := self.special(tree) or self._plain(tree):
            return code
        assert isinstance(tree, Call)
        if tree.operation in self.TEMPLATES and not any(each.type.item for each in tree.operands):
            return self.filled(self.TEMPLATES[tree.operation], *tree.operands)
        if simpler := expanded(tree):
            return self.code(simpler)
        for operand in tree.operands:
            self.code(operand)  # names a list as the cause, if there is one
        raise InexpressibleError(f"The program uses `{tree.operation}`, which {self.NAME} lacks. Export C or Python.")

    def special(self, tree: Tree) -> Code | None:
        """The language's own way to print a tree, where a template will not do."""
        raise NotImplementedError

    def same_label(self, cell: str, label: Tree) -> Code:
        """Whether a cell holds a label, in any letter case."""
        raise NotImplementedError

    def is_true(self, cell: str, notation: Notation) -> Code:
        """Whether a cell says yes, in its table's word for that."""
        word = notation.truth[1]
        return Code(cell) if word.lower() in ("true", "1") else self.same_label(cell, constant(word))

    def filled(self, template: Code, *operands: Tree) -> Code:
        """A template with its operands."""
        codes = [self.code(operand) for operand in operands]
        text = SLOT.sub(lambda slot: codes[int(slot[1])].at(Level[slot[2] or "CONDITIONAL"]), template.text)
        if len(text) > MAX_CHARACTERS:
            raise InexpressibleError("The program is too long for one expression. Export it as C or Python.")
        return Code(text, template.level)

    def is_natural(self, tree: Tree) -> bool:
        """Whether an integer is surely not negative."""
        return is_natural(tree, unsigned=self._is_unsigned)

    def _plain(self, tree: Tree) -> Code | None:
        match tree:
            case Constant(bool(value)):
                return Code(str(value).upper())
            case Constant(int() | Decimal() as value):
                return Code(f"{Decimal(value):f}", Level.SIGN if value < 0 else Level.ATOM)
            case Variable(name) if name in self.columns and self.columns[name].kind == "boolean":
                return self.is_true(self.cells[name], self.columns[name].notation)
            case Variable(name):
                return Code(self.cells[name])
            case Call("not", (a,)) if negated(a) != tree:
                return self.code(negated(a))
            case Call("add", (a, Constant(value, kind))) if value < 0:
                return self.code(Call("subtract", (a, Constant(-value, kind)), tree.type))
            case Call("equal", (Variable(name), Constant() as label)) if _is_label(self.columns.get(name), label):
                return self.same_label(self.cells[name], label)
            case Call("unequal", (Variable(name), Constant() as label)) if _is_label(self.columns.get(name), label):
                return self.filled(self.TEMPLATES["not"], call("equal", *tree.operands))
            case Call(operation, (Constant() as a, b)) if operation in ("equal", "unequal") and not isinstance(
                b, Constant
            ):
                return self.code(Call(operation, (b, a), BOOL))
            case Call(operation, (a, b)) if operation in COMPARISONS and a.type.item is None:
                is_swapped = isinstance(a, Constant)
                symbol = {"==": "=", "!=": "<>"}.get(sign := COMPARISONS[operation][is_swapped], sign)
                template = Code(f"{{0:SUM}} {symbol} {{1:SUM}}", Level.COMPARISON)
                return self.comparison(template, *((b, a) if is_swapped else (a, b)))
        return None

    def comparison(self, template: Code, a: Tree, b: Tree) -> Code:
        """A comparison of two values."""
        return self.filled(template, a, b)


def from_one(position: Tree) -> Tree:
    """A position in text, as these languages count."""
    match position:
        case Constant(value):
            return constant(value + 1)
        case Call("add", (a, Constant(value))):
            return Call("add", (a, constant(value + 1)), INT)
    return Call("add", (position, constant(1)), INT)


def _is_label(column: Column | None, label: Constant) -> bool:
    if column is None or column.kind != "category":
        return False
    return [each for each in column.labels if each.casefold() == label.value.casefold()] == [label.value]
