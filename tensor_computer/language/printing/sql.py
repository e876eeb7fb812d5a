"""A program without loops as SQL for SQLite: what goes between SELECT and FROM."""

from datetime import date

from tensor_computer.language.printing.code import Code, Level, flattened
from tensor_computer.language.printing.dialect import ARITHMETIC, Dialect, from_one
from tensor_computer.language.printing.names import Names
from tensor_computer.language.printing.scalars import InexpressibleError, as_scalars, expanded
from tensor_computer.language.printing.units import DATE
from tensor_computer.language.schema import Column, Notation, Schema
from tensor_computer.language.tree import Call, Constant, Function, Let, Tree, constant
from tensor_computer.language.types import TEXT

JULIAN_DAY_OF_ORDINAL_0 = 1721424.5
LINE = 100
ROUND = {"divide": "floor", "divide_up": "ceil", "divide_half_up": "round"}
DATE_FIELDS = {"year": "%Y", "month": "%m", "day": "%d", "weekday": "%w"}


def to_sql(function: Function) -> str:
    """An expression for each result, over columns that have the arguments' names."""
    printer, parts = _Sql(function.schema), []
    for tree, column in zip(as_scalars(function, _Sql.NAME, 63), function.schema.results, strict=True):
        parts.append(f"{printer.whole(tree)} AS {_quoted(column.name, chr(34))}")
    return ",\n".join(parts) + "\n"


def _quoted(text: str, mark: str) -> str:
    if "\0" in text:
        raise InexpressibleError("The program's text holds the character NUL, which SQL cannot.")
    return mark + text.replace(mark, mark * 2) + mark


def _cell(column: Column) -> str:
    name = _quoted(column.name, '"')
    if not column.blanks or column.kind == "date":
        return name
    return f"coalesce({name}, '')" if column.type == TEXT else f"coalesce(nullif({name}, ''), 0)"


class _Sql(Dialect):
    NAME = "SQL"
    TEMPLATES = ARITHMETIC | {
        "divide": Code("({0:SUM} - ({0:PRODUCT} % {1:ATOM} + {1:PRODUCT}) % {1:ATOM}) / {1:ATOM}", Level.PRODUCT),
        "modulo": Code("({0:PRODUCT} % {1:ATOM} + {1:PRODUCT}) % {1:ATOM}", Level.PRODUCT),
        "divide_half_up": Code("(2 * {0:SIGN} + sign({0}) * {1:SIGN}) / (2 * {1:SIGN})", Level.PRODUCT),
        "abs": Code("abs({0})"),
        "min": Code("min({0}, {1})"),
        "max": Code("max({0}, {1})"),
        "isqrt": Code(
            "CAST(sqrt({0}) AS INTEGER) - (CAST(sqrt({0}) AS INTEGER) * CAST(sqrt({0}) AS INTEGER) > {0:SUM})",
            Level.SUM,
        ),
        "bit_and": Code("{0:SIGN} & {1:SIGN}", Level.BIT_AND),
        "bit_or": Code("{0:SIGN} | {1:SIGN}", Level.BIT_OR),
        "bit_xor": Code("({0:SIGN} | {1:SIGN}) & ~({0:SIGN} & {1:SIGN})", Level.BIT_AND),
        "bit_not": Code("~{0:ATOM}", Level.SIGN),
        "shift_left": Code("{0:SIGN} << {1:SIGN}", Level.SHIFT),
        "shift_right": Code("{0:SIGN} >> {1:SIGN}", Level.SHIFT),
        "not": Code("NOT {0:ATOM}", Level.NOT),
        "and": Code("{0:AND} AND {1:AND}", Level.AND),
        "or": Code("{0:NOT} OR {1:NOT}", Level.OR),
        "indicator": Code("{0:ATOM}"),
        "undefined": Code("NULL"),
        "length": Code("length({0})"),
        "find": Code("instr({0}, {1}) - 1", Level.SUM),
        "find_last": Code("length(rtrim({0}, replace({0}, {1}, ''))) - 1", Level.SUM),
        "has_text": Code("instr({0}, {1}) > 0", Level.COMPARISON),
        "replace": Code("replace({0}, {1}, {2})"),
        "repeat": Code("replace(hex(zeroblob({1})), '00', {0})"),
        "upper": Code("upper({0})"),
        "lower": Code("lower({0})"),
        "strip": Code("trim({0})"),
        "squeeze": Code("trim({0})"),
        "is_digit": Code("{0:SUM} <> '' AND {0:SUM} NOT GLOB '*[^0-9]*'", Level.AND),
        "is_letter": Code("{0:SUM} <> '' AND {0:SUM} NOT GLOB '*[^A-Za-z]*'", Level.AND),
        "to_text": Code("CAST({0} AS TEXT)"),
        "to_integer": Code("CAST({0} AS INTEGER)"),
        "code": Code("unicode({0})"),
        "from_code": Code("char({0})"),
        "rounded": Code("round({0}, {1})"),
        "days_between": Code("CAST(julianday({0}) - julianday({1}) AS INTEGER)"),
        "add_days": Code("date({0}, {1:ATOM} || ' days')"),
        "subtract_days": Code("date({0}, (-{1:ATOM}) || ' days')"),
        "to_day": Code(f"CAST(julianday({{0}}) - {JULIAN_DAY_OF_ORDINAL_0} AS INTEGER)"),
        "to_day_or_blank": Code(f"coalesce(CAST(julianday({{0}}) - {JULIAN_DAY_OF_ORDINAL_0} AS INTEGER), 0)"),
        "from_day_or_blank": Code(f"date(nullif({{0}}, 0) + {JULIAN_DAY_OF_ORDINAL_0})"),
        "from_day": Code(f"date({{0:SUM}} + {JULIAN_DAY_OF_ORDINAL_0})"),
    }

    def __init__(self, schema: Schema) -> None:
        super().__init__(schema, [*map(_cell, schema.arguments)])
        self._names = Names({column.name.lower() for column in schema.arguments})

    def whole(self, tree: Tree) -> str:
        """An expression, with a line for each case if it is a long CASE."""
        text = self.code(tree).text
        if len(text) > LINE and isinstance(tree, Call) and tree.operation == "if":
            return "\n    ".join(self._cases(tree)) + "\nEND"
        return text

    def same_label(self, cell: str, label: Tree) -> Code:
        return Code(f"{cell} = {self.code(label).text} COLLATE NOCASE", Level.COMPARISON)

    def is_true(self, cell: str, notation: Notation) -> Code:
        """An imported table keeps its words, and SQLite takes even the text `true` for 0."""
        if notation == Notation():
            return Code(cell)
        words = dict.fromkeys([notation.truth[1].lower(), "yes", "y", "true", "1"])
        return Code(f"lower({cell}) IN ({', '.join(_quoted(word, chr(39)) for word in words)})", Level.COMPARISON)

    def special(self, tree: Tree) -> Code | None:
        match tree:
            case Constant(str() | date() as value):
                return Code(_quoted(str(value), "'"))
            case Let(variable, value, body):
                self.cells[variable.name] = name = self._names.take("step")
                return Code(f"(SELECT {self.code(body).text} FROM (SELECT {self.code(value).text} AS {name}))")
            case Call("if"):
                return Code(" ".join([*self._cases(tree), "END"]))
            case Call("concatenate") if tree.type == TEXT:
                parts = (self.code(part).at(Level.ATOM) for part in flattened(tree, "concatenate"))
                return Code(" || ".join(parts), Level.POWER)
            case Call("substring", (text, start, size)):
                return self.filled(Code("substr({0}, {1}, {2})"), text, from_one(start), size)
            case Call("suffix", (text, start)):
                return self.filled(Code("substr({0}, {1})"), text, from_one(start))
            case Call(operation, (day,)) if operation in DATE_FIELDS:
                day = day if day.type == DATE else Call("from_day", (day,), DATE)
                field = f"CAST(strftime('{DATE_FIELDS[operation]}', {self.code(day).text}) AS INTEGER)"
                return Code(f"({field} + 6) % 7", Level.PRODUCT) if operation == "weekday" else Code(field)
        return self._division(tree)

    def _division(self, tree: Tree) -> Code | None:
        """SQL rounds toward zero, which is all that is needed where nothing is negative."""
        match tree:
            case Call("to_scaled", (a, Constant(places))):
                return self.filled(Code("CAST(round({0:PRODUCT} * {1}) AS INTEGER)"), a, constant(10**places))
            case Call("from_scaled", (Call(operation, (a, Constant(divisor))), Constant(places))) if operation in ROUND:
                template = f"{ROUND[operation]}({{0:PRODUCT}} / {divisor}.0) / {10**places}"  # exact to 15 digits
                return self.filled(Code(template, Level.PRODUCT), a)
            case Call("from_scaled", (a, Constant(places))):
                return self.filled(Code("{0:PRODUCT} / {1}.0", Level.PRODUCT), a, constant(10**places))
            case Call("divide" | "modulo" as operation, (a, b)) if self.is_natural(a) and self.is_natural(b):
                symbol = "/" if operation == "divide" else "%"
                return self.filled(Code(f"{{0:PRODUCT}} {symbol} {{1:ATOM}}", Level.PRODUCT), a, b)
            case Call("modulo", (a, Constant(divisor))) if divisor > 0 and divisor.bit_count() == 1:
                return self.filled(self.TEMPLATES["bit_and"], a, constant(divisor - 1))
            case Call("equal" | "unequal" as operation, (Call("modulo", (a, b)), Constant(0))):
                symbol = "=" if operation == "equal" else "<>"
                return self.filled(Code(f"{{0:PRODUCT}} % {{1:ATOM}} {symbol} 0", Level.COMPARISON), a, b)
        return None

    def _cases(self, tree: Tree) -> list[str]:
        lines = ["CASE"]
        while isinstance(tree, Call) and tree.operation == "if":
            test, then, tree = tree.operands
            lines.append(self.filled(Code("WHEN {0} THEN {1}"), test, then).text)
            if isinstance(tree, Call) and tree.operation == "lookup":
                tree = expanded(tree) or tree
        last = self.code(tree).text
        return lines if last == "NULL" else [*lines, f"ELSE {last}"]
