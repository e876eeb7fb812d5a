"""Trees as C expressions. An operation that has no case here is a call of its helper in `c_library/`."""

from typing import Any

from tensor_computer.language.printing.c_helpers import Library, prefix, type_name
from tensor_computer.language.printing.code import BITWISE, COMPARISONS, INFIX, Code, Level, infix, is_call, number
from tensor_computer.language.printing.masks import MODULAR
from tensor_computer.language.printing.names import Names
from tensor_computer.language.printing.steps import negated
from tensor_computer.language.tree import Call, Constant, Tree, Variable
from tensor_computer.language.types import INT, LARGEST, TEXT, Type, item_of
from train_harness.errors import UserError

TAKE_A_POSITION = ("take", "drop", "every", "repeat", "item", "character", "pad_zeros")
INT_MAX = 2**31 - 1
LINE = 100


def quoted(text: str) -> str:
    """A string literal. `??` could start a trigraph."""
    if "\0" in text:
        raise UserError("The program's text holds the character NUL, which C and the machine cannot.")
    escapes = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\t": "\\t"}
    parts = (
        escapes.get(each, each)
        if each.isprintable() or each in escapes
        else "".join(f"\\{byte:03o}" for byte in each.encode(errors="surrogatepass"))
        for each in text
    )
    return '"' + "".join(parts).replace("?", "\\?" if "??" in text else "?") + '"'


class Expressions:
    """Prints trees whose variables are named and whose wrapping is `masked`, and collects their tables.

    With `checked`, signed arithmetic goes through helpers that fail on overflow. `arrays` are the lists that are held
    as a pointer and a length, by the name of the length.
    """

    def __init__(self, library: Library, names: Names, bits: int | None, *, checked: bool, hexadecimal: bool) -> None:
        self._library, self._names, self._bits, self._hexadecimal = library, names, bits, hexadecimal
        self._checked = checked and bits is None
        self._width = 32 if bits and bits <= 32 else 64
        self.arrays: dict[Tree, str] = {}
        self.tables: dict[str, str] = {}  # from a declaration, with {} for its name, to the name

    def text(self, tree: Tree) -> str:
        """An expression that stands alone."""
        return self.code(tree).text

    def code(self, tree: Tree, beside: str = "") -> Code:
        """An expression, and how tightly it binds. It is the right operand of the operation `beside`."""
        match self.unmasked(tree):
            case Variable(name):
                return Code(name)
            case Constant(tuple(items), kind):
                return Code(self._table(items, kind) if items else f"({type_name(kind)}){{0}}")
            case Constant(value, kind):
                return self._number(value, beside) if kind == INT else Code(self._literal(value, kind))
            case Call() as applied:
                return self._test(applied) or self._arithmetic(applied) or self._list(applied) or self._helper(applied)
        raise TypeError(f"{tree} is not an expression in C")

    def unmasked(self, tree: Tree) -> Tree:
        """A tree without the mask at its root, if the integer type does that mask's work."""
        match tree:
            case Call("bit_and", (inner, Constant(mask))) if self._bits and mask == (1 << self._width) - 1:
                return self.unmasked(inner)
        return tree

    def symbol(self, tree: Call) -> str | None:
        """The operator that computes a call, if one does."""
        if tree.operation not in INFIX or (self._checked and tree.operation not in ("bit_or", "shift_right")):
            return None
        right = tree.operands[1]
        if tree.operation in ("divide", "modulo") and not (self._bits and isinstance(right, Constant) and right.value):
            return None
        if tree.operation.startswith("shift") and not (isinstance(right, Constant) and 0 <= right.value < self._width):
            return None
        return INFIX[tree.operation][0]

    def _number(self, value: int, beside: str) -> Code:
        if self._bits and not 0 <= value < 1 << self._bits:
            if beside not in MODULAR:
                raise UserError(f"The constant {value} is not an unsigned integer of {self._bits} bits.")
            value %= 1 << self._width
        code = number(value, hexadecimal=self._hexadecimal, beside=beside)
        return Code(f"{code.text}u") if self._bits and value > INT_MAX else code

    def _literal(self, value: Any, kind: Type) -> str:
        if kind.item is None:
            return (
                quoted(value) if kind == TEXT else self._number(value, "").text if kind == INT else str(value).lower()
            )
        if not value:
            return "{0}"
        lines = [""]
        for item in (self._literal(each, kind.item) for each in value):
            if len(lines[-1]) + len(item) > LINE:
                lines.append("")
            lines[-1] += f" {item},"
        items = lines[0][1:-1] if len(lines) == 1 else "".join(f"\n   {line}" for line in lines) + "\n"
        return f"{{(const {type_name(kind.item)}[]){{{items}}}, {len(value)}}}"

    def _table(self, items: tuple[Any, ...], kind: Type, name: str = "TABLE") -> str:
        declaration = f"static const {type_name(kind)} {{}} = {self._literal(items, kind)};"
        if declaration not in self.tables:
            self.tables[declaration] = self._names.take(name)
        return self.tables[declaration]

    def _is_narrow(self, tree: Tree) -> bool:
        """Whether C might compute it in a smaller type than `Int`."""
        match self.unmasked(tree):
            case Constant():
                return True
            case Call("if", (_, a, b)):
                return self._is_narrow(a) and self._is_narrow(b)
            case Call("item", (source, _)):
                return source in self.arrays
            case Call(operation, (source, *_)):
                return operation == "indicator" or (operation == "length" and source.type != TEXT)
        return False

    def _widened(self, tree: Tree, *, needed: bool = True, beside: str = "") -> Code:
        code = self.code(tree, beside)
        return Code(f"(Int){code.at(Level.SIGN)}", Level.SIGN) if needed and self._is_narrow(tree) else code

    def _test(self, tree: Call) -> Code | None:
        match tree:
            case Call("if", (test, a, b)):
                parts = (self.code(each).at(Level.OR) for each in (test, a, b))
                return Code("{} ? {} : {}".format(*parts), Level.CONDITIONAL)
            case Call("and" | "or" as operation, (a, b)):
                symbol, level = ("&&", Level.AND) if operation == "and" else ("||", Level.OR)
                return infix(self.code(a), symbol, self.code(b), level, associative=True)
            case Call("not", (a,)):
                is_plain = negated(a) == tree
                return Code(f"!{self.code(a).at(Level.SIGN)}", Level.SIGN) if is_plain else self.code(negated(a))
            case Call("indicator", (a,)):
                return self.code(a)
            case Call("equal" | "unequal" as operation, (a, _)) if a.type.item:
                code = self._helper(Call("equal", tree.operands, tree.type))
                return code if operation == "equal" else Code(f"!{code.text}", Level.SIGN)
            case Call(operation, (a, b)) if operation in COMPARISONS:
                is_swapped = isinstance(a, Constant) and not isinstance(b, Constant)
                return self._comparison(*((b, a) if is_swapped else (a, b)), COMPARISONS[operation][is_swapped])
        return None

    def _comparison(self, a: Tree, b: Tree, symbol: str) -> Code:
        left, right = self.code(a), self.code(b)
        match a, b:
            case _ if a.type == TEXT:
                left, right = Code(f"strcmp({left.text}, {right.text})"), Code("0")
            case Call("modulo", (n, Constant(m))), Constant(0) if m > 0 and "=" in symbol[:1] and not self._checked:
                left = infix(self.code(n), "%", Code(str(m)), Level.PRODUCT)
        if left.text.startswith("!"):
            left = Code(left.text, Level.NOT)
        return Code(f"{left.at(Level.SUM)} {symbol} {right.at(Level.SUM)}", Level.COMPARISON)

    def _arithmetic(self, tree: Call) -> Code | None:
        match tree:
            case Call("negate" | "bit_not" as operation, (a,)):
                operand = self._widened(a, beside=operation)
                symbol = "-" if operation == "negate" else "~"
                code = Code(
                    symbol + (f"({operand.text})" if operand.text[0] == "-" else operand.at(Level.SIGN)), Level.SIGN
                )
                return Code(f"fitting({code.text})") if self._checked and operation == "bit_not" else code
            case Call(operation, (a, b)) if self.symbol(tree) or operation in BITWISE:
                if operation in ("add", *BITWISE) and isinstance(a, Constant):
                    a, b = b, a
                is_cast = self._is_narrow(b) or operation.startswith("shift")
                left = self._widened(a, needed=is_cast, beside=operation if operation in MODULAR else "")
                code = infix(left, INFIX[operation][0], self.code(b, operation), INFIX[operation][1])
                return code if self.symbol(tree) else Code(f"fitting({code.text})")
        return None

    def _list(self, tree: Call) -> Code | None:
        match tree:
            case Call("length", (a,)) if a in self.arrays:
                return Code(f"(int){self.arrays[a]}", Level.SIGN)
            case Call("length", (a,)) if a.type.item:
                return Code(f"{self.code(a).at(Level.ATOM)}.length")
            case Call("item", (a, at)) if a in self.arrays:
                return Code(f"{self.text(a)}[position({self._position(at)}, {self.arrays[a]})]")
            case Call("singleton", (a,)):
                return Code(f"{prefix(tree.type)}_singleton({self.text(a)})")
            case Call("lookup", (key, Constant(keys, key_type), Constant(values, value_type))):
                position = f"{prefix(key_type)}_index({self._table(keys, key_type, 'KEYS')}, {self.text(key)})"
                return Code(f"{prefix(item_of(value_type))}_list_item({self._table(values, value_type)}, {position})")
        return None

    def _helper(self, tree: Call) -> Code:
        name = f"{prefix(tree.operands[0].type)}_{tree.operation}"
        if name not in self._library:
            raise NotImplementedError(f"c_library/ has no {name}")
        first, *others = tree.operands
        operands = map(self._position if tree.operation in TAKE_A_POSITION else self.text, others)
        return Code(f"{name}({', '.join([self.text(first), *operands])})")

    def _position(self, tree: Tree) -> str:
        if isinstance(tree, Constant):
            return str(min(tree.value, LARGEST))
        is_unsigned_64 = self._bits and self._width == 64 and not is_call(tree, "length")
        return f"saturated({self.text(tree)})" if is_unsigned_64 else self.text(tree)
