"""A program without loops as spreadsheet formulas, in the functions that Excel, LibreOffice and Google Sheets share."""

import re
from collections.abc import Sequence
from datetime import date

from tensor_computer.language.printing.code import Code, Level, flattened
from tensor_computer.language.printing.dialect import ARITHMETIC, Dialect, from_one
from tensor_computer.language.printing.scalars import InexpressibleError, as_scalars, inlined
from tensor_computer.language.printing.units import DATE, DATE_PARTS, DECIMAL
from tensor_computer.language.tree import Call, Constant, Function, Tree, constant, walk
from tensor_computer.language.types import INT, TEXT
from train_harness.errors import UserError

ORDINAL_OF_SERIAL_0 = date(1899, 12, 30).toordinal()
EXACT_BITS = 49  # a spreadsheet keeps 15 digits
LONGEST_FORMULA, LONGEST_LITERAL, DEEPEST_CALLS = 8192, 255, 64  # Excel's limits
FEWEST_IN_A_TABLE = 4
CELL = re.compile(r"\$?[A-Za-z]{1,3}\$?[1-9][0-9]{0,6}")
MAY_FAIL = ("divide", "modulo", "character", "item", "lookup", "to_integer", "code", "isqrt", *DATE_PARTS)
LAST = 'FIND(CHAR(1), SUBSTITUTE({0}, PART, CHAR(1), LEN({0}) - LEN(SUBSTITUTE({0}, PART, ""))))'


def to_formulas(function: Function, cells: Sequence[str] | None = None) -> list[str]:
    """A formula for each result. The arguments are in `cells`, by default A2, B2 and so on."""
    wanted = len(function.schema.arguments)
    cells = [f"{chr(ord('A') + at)}2" for at in range(wanted)] if cells is None else cells
    if len(cells) != wanted or not all(map(CELL.fullmatch, cells)):
        raise UserError(f"The program has {wanted} arguments, so it needs as many cells, such as A2,C2.")
    printer = _Formula(function.schema, cells)
    trees = [inlined(tree, lambda let: True) for tree in as_scalars(function, _Formula.NAME, EXACT_BITS)]
    formulas = [f"={printer.code(tree).text}" for tree in trees]
    if any(len(each) > LONGEST_FORMULA or _depth(each) > DEEPEST_CALLS for each in formulas):
        raise InexpressibleError("The program is too long for a spreadsheet's formula. Export it as C or Python.")
    return formulas


def _depth(formula: str) -> int:
    depth = deepest = 0
    for bracket in re.findall(r"[()]", re.sub(r'"[^"]*"', "", formula)):
        depth += 1 if bracket == "(" else -1
        deepest = max(deepest, depth)
    return deepest


def _quoted(text: str) -> Code:
    runs = re.findall(rf"[\x00-\x1f]|[^\x00-\x1f]{{1,{LONGEST_LITERAL // 2}}}", text) or [""]
    parts = [f"CHAR({ord(run)})" if "" < run < " " else '"' + run.replace('"', '""') + '"' for run in runs]
    return Code(" & ".join(parts), Level.ATOM if len(parts) == 1 else Level.SHIFT)


class _Formula(Dialect):
    NAME = "a spreadsheet formula"
    TEMPLATES = ARITHMETIC | {
        "divide": Code("INT({0:PRODUCT} / {1:ATOM})"),
        "modulo": Code("MOD({0}, {1})"),
        "divide_up": Code("-INT(-{0:ATOM} / {1:ATOM})", Level.SIGN),
        "divide_half_up": Code("ROUND({0:PRODUCT} / {1:ATOM}, 0)"),
        "abs": Code("ABS({0})"),
        "min": Code("MIN({0}, {1})"),
        "max": Code("MAX({0}, {1})"),
        "power": Code("IF({1:SUM} = 0, 1, POWER({0}, {1}))"),
        "gcd": Code("GCD(ABS({0}), ABS({1}))"),
        "isqrt": Code("INT(SQRT({0}))"),
        "factorial": Code("FACT({0})"),
        "binomial": Code("IF({1:SUM} > {0:SUM}, 0, ROUND(COMBIN({0}, {1}), 0))"),
        "bit_and": Code("BITAND({0}, {1})"),
        "bit_or": Code("BITOR({0}, {1})"),
        "bit_xor": Code("BITXOR({0}, {1})"),
        "shift_left": Code("{0:PRODUCT} * 2 ^ {1:ATOM}", Level.PRODUCT),
        "shift_right": Code("INT({0:PRODUCT} / 2 ^ {1:ATOM})"),
        "year": Code("YEAR({0})"),
        "month": Code("MONTH({0})"),
        "day": Code("DAY({0})"),
        "weekday": Code("WEEKDAY({0}, 3)"),
        "not": Code("NOT({0})"),
        "if": Code("IF({0}, {1}, {2})"),
        "indicator": Code("IF({0}, 1, 0)"),
        "undefined": Code("NA()"),
        "length": Code("LEN({0})"),
        "find": Code("IFERROR(FIND({1}, {0}), 0) - 1", Level.SUM),
        "find_last": Code(f"IFERROR({LAST.replace('PART', '{1}')}, 0) - 1", Level.SUM),
        "has_text": Code("ISNUMBER(FIND({1}, {0}))"),
        "replace": Code("SUBSTITUTE({0}, {1}, {2})"),
        "repeat": Code("REPT({0}, MAX({1}, 0))"),
        "upper": Code("UPPER({0})"),
        "lower": Code("LOWER({0})"),
        "title": Code("PROPER({0})"),
        "squeeze": Code("TRIM({0})"),
        "strip": Code(
            f'IF(TRIM({{0}}) = "", "", MID(LEFT({{0}}, {LAST.replace("PART", "RIGHT(TRIM({0}), 1)")}), '
            "FIND(LEFT(TRIM({0}), 1), {0}), LEN({0})))"
        ),
        "to_text": Code('{0:SUM} & ""', Level.SHIFT),
        "to_integer": Code("VALUE({0})"),
        "code": Code("UNICODE({0})"),
        "from_code": Code("UNICHAR({0})"),
        "rounded": Code("ROUND({0}, {1})"),
        "days_between": ARITHMETIC["subtract"],
        "add_days": ARITHMETIC["add"],
        "subtract_days": ARITHMETIC["subtract"],
        "to_day": Code(f"{{0:SUM}} + {ORDINAL_OF_SERIAL_0}", Level.SUM),
        "to_day_or_blank": Code(f'IF({{0}} = "", 0, {{0}} + {ORDINAL_OF_SERIAL_0})'),
        "from_day_or_blank": Code(f'IF({{0:SUM}} = 0, "", {{0:SUM}} - {ORDINAL_OF_SERIAL_0})'),
        "from_day": Code(f"{{0:SUM}} - {ORDINAL_OF_SERIAL_0}", Level.SUM),
    }

    def same_label(self, cell: str, label: Tree) -> Code:
        return Code(f"{cell} = {self.code(label).at(Level.SHIFT)}", Level.COMPARISON)

    def comparison(self, template: Code, a: Tree, b: Tree) -> Code:
        """A spreadsheet's `=` ignores letter case."""
        if a.type == TEXT:
            template = Code("NOT(EXACT({0}, {1}))" if "<>" in template.text else "EXACT({0}, {1})")
        return self.filled(template, a, b)

    def special(self, tree: Tree) -> Code | None:
        match tree:
            case Constant(str(value)):
                return _quoted(value)
            case Constant(date() as value):
                return Code(f"DATE({value.year}, {value.month}, {value.day})")
            case Call("and" | "or" as operation, (a, b)):
                if any(isinstance(node, Call) and node.operation in MAY_FAIL for node in walk(b)):  # AND reads both
                    return self.filled(
                        Code("IF({0}, {1}, FALSE)" if operation == "and" else "IF({0}, TRUE, {1})"), a, b
                    )
                return Code(f"{operation.upper()}({', '.join(self.code(x).text for x in flattened(tree, operation))})")
            case Call("concatenate") if tree.type == TEXT:
                parts = (self.code(part).at(Level.SHIFT) for part in flattened(tree, "concatenate"))
                return Code(" & ".join(parts), Level.SHIFT)
            case Call("find" | "has_text" as operation, (text, part)) if not getattr(part, "value", ""):
                found = "0" if operation == "find" else "TRUE"  # spreadsheets differ on where "" is
                return self.filled(Code(f'IF({{1:SHIFT}} = "", {found}, {self.TEMPLATES[operation].text})'), text, part)
            case Call("substring", (text, Constant(0), size)):
                return self.filled(Code("LEFT({0}, {1})"), text, size)
            case Call("substring", (text, start, size)):
                return self.filled(Code("MID({0}, {1}, {2})"), text, from_one(start), size)
            case Call("suffix", (text, start)):
                return self.filled(Code("MID({0}, {1}, LEN({0}))"), text, from_one(start))
            case Call(operation, (day,)) if operation in DATE_PARTS and day.type != DATE:
                return self.filled(self.TEMPLATES[operation], Call("from_day", (day,), DATE))
        return self._number(tree)

    def _number(self, tree: Tree) -> Code | None:
        match tree:
            case Call("to_scaled", (a, Constant(places))):
                return self.filled(Code("ROUND({0:PRODUCT} * {1}, 0)"), a, constant(10**places))
            case Call("from_scaled", (a, Constant(places))):
                return self.filled(Code("{0:PRODUCT} / {1}", Level.PRODUCT), a, constant(10**places))
            case Call("bit_and", (a, Constant(mask)) | (Constant(mask), a)) if mask > 0 and mask & (mask + 1) == 0:
                return self.filled(self.TEMPLATES["modulo"], a, constant(mask + 1))
            case Call("lookup", (key, Constant(keys), Constant(values))) if (
                key.type == INT and tree.type in (INT, DECIMAL) and len(keys) == len(values) >= FEWEST_IN_A_TABLE
            ):
                found = f"MATCH({self.code(key).text}, {{{', '.join(map(str, keys))}}}, 0)"
                return Code(f"INDEX({{{', '.join(map(str, values))}}}, {found})")
        return None
