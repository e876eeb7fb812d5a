"""Rewrites of arithmetic and tests that keep their value: folding constants, collecting terms, and reducing mod m."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import reduce

from tensor_computer.language.evaluation import evaluator, value_or_none
from tensor_computer.language.operations import COMMUTATIVE
from tensor_computer.language.tree import (
    Call,
    Constant,
    Let,
    Tree,
    Variable,
    call,
    constant,
    free_variables,
    substituted,
    walk,
)
from tensor_computer.language.types import INT

ONE = constant(1)  # stands for the constant term of a sum
SMALL = 256  # a number up to this is subtracted as written, and not turned into a large one that is added
OPPOSITES = {"equal": "unequal", "unequal": "equal", "less": "at_most", "at_most": "less"}


def equivalents(tree: Tree, bits: int | None) -> Iterator[Tree]:
    """Other ways to write a node, which may be shorter."""
    if not isinstance(tree, Constant) and not tree.type.is_sequence and not free_variables(tree):
        value = value_or_none(evaluator(tree, bits), {})
        if value is not None:
            yield constant(value, tree.type)
    match tree:
        case Call("add" | "subtract" | "negate" | "multiply"):
            yield sum_of(terms_of(tree), None if bits is None else 1 << bits)
        case Call("not", (Call(operation, (a, b)),)) if operation in OPPOSITES:
            yield call(OPPOSITES[operation], b, a)
        case Call("if", (test, then, otherwise)):
            yield from _without_branches(test, then, otherwise)
        case Call("less" | "at_most" | "equal" | "unequal" as operation, (a, b)) if a.type == INT and bits is None:
            terms = terms_of(call("subtract", a, b))
            offset = terms.pop(ONE, 0)
            yield call(operation, sum_of(terms), -offset)
            yield call(operation, offset, sum_of(Counter({term: -factor for term, factor in terms.items()})))
            yield call(operation, sum_of(+terms), sum_of(-terms))
        case Call(operation, (Call(inner, (a, Constant() as b)), Constant() as c)) if inner == operation:
            joining = {"divide": "multiply", "shift_left": "add", "shift_right": "add"}.get(operation, operation)
            if b.type == c.type == tree.type == INT and (b := value_or_none(evaluator(call(joining, b, c), bits), {})):
                yield call(operation, a, b)
        case Let():
            yield substituted(tree.body, {tree.variable: tree.value})


def reduced(tree: Tree, bits: int | None) -> Iterator[Tree]:
    """A sum that matters only mod m, with its constants in the range from 0 to m, where people know them."""
    match tree:
        case Call("bit_and", (Constant() as mask, inner)) if not isinstance(inner, Constant):
            yield from reduced(call("bit_and", inner, mask), bits)
        case Call("bit_and", (inner, Constant(mask))) if mask > 0 and (mask + 1).bit_count() == 1:
            yield call("bit_and", _reduced(inner, mask + 1), mask)
        case Call("modulo", (inner, Constant(modulus))) if modulus > 0:
            yield call("modulo", _reduced(inner, modulus), modulus)
        case Call("add" | "subtract" | "negate") if bits is not None:
            yield _reduced(tree, 1 << bits)


def in_reading_order(tree: Tree, arguments: Sequence[Variable], bits: int | None) -> Iterator[Tree]:
    """A node with its operands in the order of the columns, and a sum with each term once: `2 * a - 3 * b`."""

    def first_column(part: Tree) -> int:
        read = free_variables(part)
        return min((arguments.index(each) if each in arguments else -1 for each in read), default=len(arguments))

    match tree:
        case Call("add" | "subtract") | Call("multiply", (_, Constant())):
            terms = terms_of(tree)
            ordered = sum_of(
                Counter({term: terms[term] for term in sorted(terms, key=first_column)}), bits and 1 << bits
            )
            if len([*walk(ordered)]) <= len([*walk(tree)]):
                yield ordered
        case Call("if", (Call("unequal", operands), then, otherwise)):
            yield call("if", call("equal", *operands), otherwise, then)
        case Call(operation, (Variable(), Variable()) as operands) if operation in COMMUTATIVE:
            yield call(operation, *sorted(operands, key=first_column))


def as_mask(tree: Tree) -> Iterator[Tree]:
    """`x & 0xFF` for `x % 256`, as it is written beside hex numbers."""
    match tree:
        case Call("modulo", (inner, Constant(modulus))) if modulus > 2 and modulus.bit_count() == 1:
            yield call("bit_and", inner, modulus - 1)


def to_nearest(tree: Tree) -> Iterator[Tree]:
    """A division that rounds halves up, as money does, for one that rounds down."""
    if isinstance(tree, Call) and tree.operation == "divide":
        yield call("divide_half_up", *tree.operands)


def _reduced(tree: Tree, modulus: int) -> Tree:
    """The tree as it is, if its constants are in range: `2 * (a + b)` is not multiplied out for nothing."""
    terms = terms_of(tree)
    in_range = all(_residue(factor, modulus) == factor for factor in terms.values())
    return tree if in_range else sum_of(terms, modulus)


def _without_branches(test: Tree, then: Tree, otherwise: Tree) -> Iterator[Tree]:
    match test:
        case Call("not", (inner,)):
            yield call("if", inner, otherwise, then)
        case Call("less" | "at_most", (a, _)) if then.type == INT:
            yield from (call(name, then, otherwise) for name in ("min", "max"))
            yield from (call("abs", each) for each in (then, otherwise, a))
    if then.type == test.type:
        yield from (call("not", test), call("and", test, then), call("or", test, otherwise))
    if (then, otherwise) == (ONE, constant(0)):
        yield call("indicator", test)
    if then.type == INT:  # what both branches add is added once
        first, second = terms_of(then), terms_of(otherwise)
        if shared := Counter({term: factor for term, factor in first.items() if factor and second[term] == factor}):
            first.subtract(shared)
            second.subtract(shared)
            yield call("add", sum_of(shared), call("if", test, sum_of(first), sum_of(second)))


def terms_of(tree: Tree) -> Counter[Tree]:
    """An integer expression as a sum: each term, and the constant that multiplies it."""
    found = Counter[Tree]()

    def add(part: Tree, factor: int) -> None:
        match part:
            case Constant(value):
                found[ONE] += factor * value
            case Call("add" | "subtract" as operation, (a, b)):
                add(a, factor)
                add(b, factor if operation == "add" else -factor)
            case Call("negate", (a,)):
                add(a, -factor)
            case Call("multiply", (Constant(value), a)) | Call("multiply", (a, Constant(value))):
                add(a, factor * value)
            case _:
                found[part] += factor

    add(tree, 1)
    return found


def _residue(factor: int, modulus: int) -> int:
    if -min(SMALL, modulus // 2) <= factor < 0:
        return factor
    factor %= modulus
    return factor - modulus if (modulus - factor) ** 2 < factor and modulus > SMALL else factor


def sum_of(terms: Counter[Tree], modulus: int | None = None) -> Tree:
    """What is added comes before what is subtracted, and the constant comes last unless it alone is added."""
    factors = {term: factor if modulus is None else _residue(factor, modulus) for term, factor in terms.items()}
    order = sorted((term for term in factors if factors[term]), key=lambda term: (term == ONE, factors[term] < 0))
    if not order:
        return constant(0)
    if factors[order[0]] < 0 < factors.get(ONE, 0):
        order.insert(0, order.pop())

    def scaled(term: Tree, factor: int) -> Tree:
        if factor == 1:
            return term
        if term == ONE:
            return constant(factor if modulus is None else factor % modulus)
        if factor == -1 or (factor < 0 and modulus is not None):
            return call("negate", scaled(term, -factor))
        return call("multiply", factor, term)

    def joined(total: Tree, term: Tree) -> Tree:
        return call("add" if factors[term] > 0 else "subtract", total, scaled(term, abs(factors[term])))

    return reduce(joined, order[1:], scaled(order[0], factors[order[0]]))
