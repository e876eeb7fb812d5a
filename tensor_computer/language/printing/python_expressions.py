"""Trees as Python expressions. An operation that has no case here is printed as `OPERATIONS` defines it."""

import ast
import re
from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from functools import cache
from typing import Any

from tensor_computer.language.operations import OPERATIONS
from tensor_computer.language.printing.code import BITWISE, COMPARISONS, Code, Level, flattened, infix, is_call, number
from tensor_computer.language.printing.code import INFIX as OPERATORS
from tensor_computer.language.printing.idioms import listed
from tensor_computer.language.printing.names import Names
from tensor_computer.language.printing.steps import negated
from tensor_computer.language.printing.units import DATE, DATE_PARTS, DECIMAL
from tensor_computer.language.tree import Call, Comprehension, Constant, Tree, Variable, children
from tensor_computer.language.types import INT, TEXT

INFIX = OPERATORS | {
    "divide": ("//", Level.PRODUCT), "ratio": ("/", Level.PRODUCT), "concatenate": ("+", Level.SUM),
    "repeat": ("*", Level.PRODUCT), "and": ("and", Level.AND), "or": ("or", Level.OR),
}  # fmt: skip
ASSOCIATIVE = ("add", "concatenate", "and")
KEYED = {"sort_by": "sorted", "largest_by": "max", "smallest_by": "min"}
TAKE_GENERATORS = ("sum", "product", "minimum", "maximum", "any", "all", "sort", "join")
TEMPLATES = {
    "divide_up": "-(-a // b)",
    "flatten": "list(itertools.chain.from_iterable(a))",
    "accumulate_add": "list(itertools.accumulate(a))",
    "accumulate_max": "list(itertools.accumulate(a, max))",
    "accumulate_min": "list(itertools.accumulate(a, min))",
    "days_between": "(a - b).days",
    "add_days": "a + timedelta(days=b)",
    "subtract_days": "a - timedelta(days=b)",
    "to_day": "a.toordinal()",
    "from_day": "date.fromordinal(a)",
    "to_day_or_blank": "a.toordinal() if a else 0",
    "from_day_or_blank": "date.fromordinal(a) if a else None",
    "to_scaled": "round(a.scaleb(b))",
    "from_scaled": "Decimal(a).scaleb(-b)",
}
TO_INTEGER = {"round_floor": "math.floor", "round_ceiling": "math.ceil", "round_half_even": "round"}
LONGEST_LITERAL = 60  # characters, beyond which a list or a dict is a named constant
LINE = 100


def quoted(text: str) -> str:
    """A string literal, in double quotes."""
    return '"' + "".join('\\"' if each == '"' else each if each == "'" else repr(each)[1:-1] for each in text) + '"'


class Expressions:
    """Prints trees whose variables are named, and collects the tables that they refer to."""

    def __init__(self, names: Names, hexadecimal: bool) -> None:
        self._names, self._hexadecimal = names, hexadecimal
        self.tables: dict[str, str] = {}  # from the text of a value to its name

    def text(self, tree: Tree) -> str:
        """An expression that stands alone."""
        return self.code(tree).text

    def code(self, tree: Tree) -> Code:
        """An expression, and how tightly it binds."""
        match tree:
            case Variable(name):
                return Code(name)
            case Constant(tuple(items)):
                return Code(self._table("table", "[]", [self._literal(item) for item in items]))
            case Constant(value):
                return Code(text := self._literal(value), Level.SIGN if text.startswith("-") else Level.ATOM)
            case Comprehension():
                return Code(f"[{self._generator(tree)}]")
        assert isinstance(tree, Call)
        for printer in (
            self._test,
            self._arithmetic,
            self._sequence,
            self._built,
            self._keyed,
            self._string,
            self._in_units,
        ):
            if code := printer(tree):
                return code
        if tree.operation in INFIX:
            return self._infix(tree)
        template = TEMPLATES.get(tree.operation) or OPERATIONS[tree.operation].python
        return _filled(template, [self.code(each) for each in tree.operands])

    def operand(self, tree: Tree, operation: str) -> Code:
        """The right operand of an infix operation, whose constant may be a mask or a distance."""
        if isinstance(tree, Constant) and tree.type == INT:
            return number(tree.value, hexadecimal=self._hexadecimal, beside=operation)
        return self.code(tree)

    def loop(self, items: Sequence[Variable], sources: Sequence[Tree], index: Variable | None) -> str:
        """`for ... in ...`."""
        targets, source = ", ".join(item.name for item in items), self._iterable(sources[0]).at(Level.OR)
        if len(sources) > 1:
            source = f"zip({', '.join(self._iterable(each).text for each in sources)})"
        if index is None:
            return f"for {targets} in {source}"
        if targets == "_":
            match sources[0]:
                case Call("range", (Constant(0), _)):
                    return f"for {index.name} in {source}"
            return f"for {index.name} in range(len({self._iterable(sources[0]).text}))"
        return f"for {index.name}, {f'({targets})' if len(items) > 1 else targets} in enumerate({source})"

    def mapping(self, name: str, keys: Sequence[Any], values: Sequence[Any]) -> str:
        """A dict, in which the first of equal keys counts."""
        pairs: dict[str, str] = {}
        for key, value in zip(keys, values, strict=False):
            pairs.setdefault(self._literal(key), self._literal(value))
        return self._table(name, "{}", [f"{key}: {value}" for key, value in pairs.items()])

    def _literal(self, value: Any) -> str:
        match value:
            case bool():
                return str(value)
            case int():
                return number(value, hexadecimal=self._hexadecimal).text
            case str():
                return quoted(value)
            case Decimal():
                return f'Decimal("{_digits(value)}")'
            case date():
                return f"date({value.year}, {value.month}, {value.day})"
            case tuple():
                return f"[{', '.join(map(self._literal, value))}]"
        return str(value)

    def _table(self, name: str, brackets: str, entries: list[str]) -> str:
        text = brackets[0] + ", ".join(entries) + brackets[1]
        if len(text) <= LONGEST_LITERAL and (brackets == "[]" or len(entries) < 3):
            return text
        lines = [""]
        for entry in entries:
            if lines[-1] and (len(lines[-1]) + len(entry) > LINE or (brackets == "{}" and len(entries) < 25)):
                lines.append("")
            lines[-1] += f" {entry},"
        text = brackets[0] + "".join(f"\n   {line}" for line in lines) + "\n" + brackets[1]
        if text not in self.tables:
            self.tables[text] = self._names.take(name.upper())
        return self.tables[text]

    def _infix(self, tree: Call) -> Code:
        (symbol, level), (a, b) = INFIX[tree.operation], tree.operands
        if tree.operation in ("add", *BITWISE) and isinstance(a, Constant) and tree.type == INT:
            a, b = b, a
        right = self.operand(b, tree.operation)
        return infix(self.code(a), symbol, right, level, associative=tree.operation in ASSOCIATIVE)

    def _test(self, tree: Call) -> Code | None:
        match tree:
            case Call("if", (test, a, b)):
                parts = self.code(a).at(Level.OR), self.code(test).at(Level.OR), self.text(b)
                return Code("{} if {} else {}".format(*parts), Level.CONDITIONAL)
            case Call("and", (Call("less" | "at_most" as p, (a, b)), Call("less" | "at_most" as q, (c, d)))) if (
                b == c or a == d
            ):
                first, middle, last, p, q = (a, b, d, p, q) if b == c else (c, a, b, q, p)
                if isinstance(first, Constant) and isinstance(last, Constant):
                    low = f"{self.text(first)} {COMPARISONS[p][0]} {self.code(middle).at(Level.SUM)}"
                    return Code(f"{low} {COMPARISONS[q][0]} {self.text(last)}", Level.COMPARISON)
            case Call(operation, (a, b)) if operation in COMPARISONS:
                is_swapped = isinstance(a, Constant) and not isinstance(b, Constant)
                return self._comparison(*((b, a) if is_swapped else (a, b)), COMPARISONS[operation][is_swapped])
            case Call("contains" | "has_text", (a, b)):
                return self._comparison(b, a, "in")
            case Call("not", (Call("contains" | "has_text", (a, b)),)):
                return self._comparison(b, a, "not in")
            case Call("not", (a,)):
                is_plain = (opposite := negated(a)) == tree
                return Code(f"not {self.code(a).at(Level.NOT)}", Level.NOT) if is_plain else self.code(opposite)
        return None

    def _comparison(self, a: Tree, b: Tree, symbol: str) -> Code:
        return Code(f"{self.code(a).at(Level.SUM)} {symbol} {self.code(b).at(Level.SUM)}", Level.COMPARISON)

    def _arithmetic(self, tree: Call) -> Code | None:
        match tree:
            case Call("add" | "subtract" as operation, (a, Constant(value, kind))) if value < 0:
                opposite = "subtract" if operation == "add" else "add"
                return self.code(Call(opposite, (a, Constant(-value, kind)), tree.type))
            case Call("add", (Constant(value) as a, b)) if value < 0 and not isinstance(b, Constant):
                return self.code(Call("add", (b, a), tree.type))
            case Call("negate" | "bit_not" as operation, (a,)):
                return Code(("-" if operation == "negate" else "~") + self.code(a).at(Level.POWER), Level.SIGN)
            case Call("power", (a, b)):
                return Code(f"{self.code(a).at(Level.ATOM)} ** {self.code(b).at(Level.SIGN)}", Level.POWER)
            case Call("divide_up", (a, Constant(divisor) as b)) if divisor > 0:
                return self.code(Call("divide", (Call("add", (a, Constant(divisor - 1, INT)), INT), b), INT))
            case Call("min" | "max" as operation):
                return Code(f"{operation}({', '.join(map(self.text, flattened(tree, operation)))})")
        return None

    def _sequence(self, tree: Call) -> Code | None:
        match tree:
            case Call("take", (Call("drop", (a, Constant(start))), Constant(size))) if start >= 0:
                return self._slice(a, f"{start}:{start + size if size >= 0 else size}")
            case Call("drop", (Call("take", (a, end)), Constant(start))) if start >= 0:
                return self._slice(a, f"{start}:{self.text(end)}")
            case Call("every", (Call("drop", (a, start)), stride)):
                return self._slice(a, f"{self.text(start)}::{self.text(stride)}")
            case Call("reverse", (Call("sort", (a,)),)):
                return Code(f"sorted({self.text(a)}, reverse=True)")
            case Call("sort", (Call("unique", (a,)),)) if a.type.depth == 1:
                return Code(f"sorted(set({self._iterable(a).text}))")
            case Call("range"):
                return Code(f"list({self._iterable(tree).text})")
            case Call("unique", (a,)) if a.type.depth == 1:
                return Code(f"list(dict.fromkeys({self._iterable(a).text}))")
            case Call("unique", (a,)):
                return Code(f"unique({self.text(a)})")
            case Call("length", (Call("unique", (a,)),)) if a.type.depth == 1:
                return Code(f"len(set({self._iterable(a).text}))")
            case Call("lookup", (key, Constant(keys), Constant(values))) if key.type.depth == 0:
                name = f"by_{key.name}" if isinstance(key, Variable) else "table"
                return Code(f"{self.mapping(name, keys, values)}[{self.text(key)}]")
            case Call("sum", (a,)) if tree.type == DECIMAL:
                return Code(f"sum({self.text(a)}, Decimal(0))")
            case Call(operation, (*others, a)) if operation in TAKE_GENERATORS:
                last = Code(self._generator(a)) if isinstance(a, Comprehension) else self._iterable(a)
                return _filled(OPERATIONS[operation].python, [*map(self.code, others), last])
        return None

    def _built(self, tree: Call) -> Code | None:
        """Lists that are put together, or searched for their first item."""
        match tree:
            case Call("concatenate") if items := listed(tree):
                return Code(f"[{', '.join(map(self.text, items))}]")
            case Call("item", (Call("concatenate", (Comprehension() as loop, rest)), Constant(0))) if last := listed(
                rest
            ):
                return Code(f"next(({self._generator(loop)}), {self.text(last[0])})")
            case Call("flatten", (Comprehension(element=Comprehension() as inner) as outer,)):
                return Code(f"[{self.text(inner.element)} {self._clauses(outer)} {self._clauses(inner)}]")
            case Call("flatten", (Comprehension() as loop,)):
                return _filled(TEMPLATES["flatten"], [Code(self._generator(loop))])
        return None

    def _keyed(self, tree: Call) -> Code | None:
        if tree.operation not in KEYED:
            return None
        name, (items, keys) = KEYED[tree.operation], tree.operands
        match keys:
            case Comprehension((item,), (source,), key, None, None) if source == items:
                builtin = {"length": "len", "abs": "abs", "sum": "sum"}.get(getattr(key, "operation", ""))
                function = builtin if builtin and children(key) == [item] else f"lambda {item.name}: {self.text(key)}"
                return Code(f"{name}({self._iterable(items).text}, key={function})")
        pairs = f"{name}(zip({self.text(items)}, {self.text(keys)}), key=lambda pair: pair[1])"
        return Code(f"[item for item, _ in {pairs}]" if name == "sorted" else f"{pairs}[0]")

    def _string(self, tree: Call) -> Code | None:
        match tree:
            case Call("pad_zeros", (Call("to_text", (Call("modulo", (_, Constant(m))) as a,)), Constant(width))) if (
                m > 0 and width > 0 and '"' not in self.text(a)
            ):
                return Code(f'f"{{{self.code(a).at(Level.OR)}:0{width}}}"')
            case Call("concatenate") if tree.type == TEXT:
                parts = flattened(tree, "concatenate")
                is_worthwhile = len(parts) > 2 or any(is_call(part, "to_text") for part in parts)
                fields = [self._field(part) for part in parts]
                if is_worthwhile and None not in fields:
                    return Code(f'f"{"".join(map(str, fields))}"')
        return None

    def _field(self, part: Tree) -> str | None:
        """Part of an f-string, if Python 3.11 can hold it there."""
        if isinstance(part, Constant):
            return quoted(part.value)[1:-1].replace("{", "{{").replace("}", "}}")
        text = self.code(part.operands[0] if isinstance(part, Call) and is_call(part, "to_text") else part).at(Level.OR)
        return None if set(text) & set("'\\#{}") else "{" + text.replace('"', "'") + "}"

    def _in_units(self, tree: Call) -> Code | None:
        match tree:
            case Call(operation, (a,)) if operation in DATE_PARTS and a.type == DATE:
                return Code(f"{self.code(a).at(Level.ATOM)}.{'weekday()' if operation == 'weekday' else operation}")
            case Call(operation, (a, Constant(0))) if operation in TO_INTEGER:
                return Code(f"{TO_INTEGER[operation]}({self.text(a)})")
            case Call(operation, (a, Constant(places))) if operation.startswith("round_"):
                unit = self._literal(Decimal(1).scaleb(-places)) if places else "1"
                text = f"{self.code(a).at(Level.ATOM)}.quantize({unit}, {operation.upper()})"
                return Code(text if places else f"int({text})")
        return None

    def _slice(self, sequence: Tree, bounds: str) -> Code:
        return Code(f"{self.code(sequence).at(Level.ATOM)}[{bounds}]")

    def _iterable(self, tree: Tree) -> Code:
        """A list that is only looped over, and so need not be made."""
        match tree:
            case Call("characters", (a,)):
                return self.code(a)
            case Call("range", (start, end)):
                bounds = [end] if start == Constant(0, INT) else [start, end]
                return Code(f"range({', '.join(self.operand(each, 'shift').text for each in bounds)})")
            case Call("every", (Call("range", bounds), stride)):
                return Code(f"range({', '.join(self.operand(each, 'shift').text for each in (*bounds, stride))})")
        return self.code(tree)

    def _generator(self, tree: Comprehension) -> str:
        return f"{self.text(tree.element)} {self._clauses(tree)}"

    def _clauses(self, tree: Comprehension) -> str:
        test = "" if tree.test is None else f" if {self.code(tree.test).at(Level.OR)}"
        return self.loop(tree.items, tree.sources, tree.index) + test


def _digits(value: Decimal) -> str:
    """With no zeros at the end, but for the two of money."""
    return re.sub(r"(\.\d\d\d*?)0+$", r"\1", f"{value:f}")


def _filled(template: str, operands: Sequence[Code]) -> Code:
    """A Python expression in a, b and c, with the operands in their places."""
    level, slots = _slots(template)
    text = template.replace("'", '"')
    for column, position, needed in slots:
        operand = operands[position]
        if text[column + 1 : column + 2] == "." and operand.text[0].isdigit():
            operand = Code(operand.text, Level.POWER)  # `5.bit_count()` would be a float
        text = text[:column] + operand.at(needed) + text[column + 1 :]
    return Code(text, level)


@cache
def _slots(template: str) -> tuple[int, list[tuple[int, int, int]]]:
    """How tightly a template binds; and from the right, each operand's column, position and least level."""
    root, slots = ast.parse(template, mode="eval").body, []
    for parent in ast.walk(root):
        for child in ast.iter_child_nodes(parent):
            if isinstance(child, ast.Name) and child.id in ("a", "b", "c"):
                is_enclosed = isinstance(parent, ast.Call | ast.Slice | ast.List | ast.keyword) or (
                    isinstance(parent, ast.Subscript) and child is parent.slice
                )
                slots.append(
                    (child.col_offset, "abc".index(child.id), Level.CONDITIONAL if is_enclosed else Level.ATOM)
                )
    if isinstance(root, ast.Call | ast.Subscript | ast.Attribute | ast.List | ast.ListComp):
        level = Level.ATOM
    elif isinstance(root, ast.BinOp) and isinstance(root.op, ast.Add | ast.Sub):
        level = Level.SUM
    else:
        level = Level.SIGN if isinstance(root, ast.UnaryOp) and isinstance(root.op, ast.USub) else Level.CONDITIONAL
    return level, sorted(slots, reverse=True)
