"""The rules by which a bank grows: each operation at each of its types, outside loops and in their bodies."""

from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import NamedTuple

from tensor_computer.language.cost import LOOP_PART_BITS, node_bits
from tensor_computer.language.operations import COMMUTATIVE, OPERATIONS, result_type
from tensor_computer.language.types import BOOL, INT, TEXT, Type, list_of
from tensor_computer.learn.trees.compiled.codes import PRIMITIVES

INTS = list_of(INT)


class Sort(NamedTuple):
    """A type, and the loop variables that its expressions read: an `item`, and perhaps a second integer as well."""

    type: Type
    item: Type | None = None
    paired: bool = False


class Rule(NamedTuple):
    """How to make an expression from smaller ones. A loop's first operand is its body."""

    name: str
    gives: Sort
    takes: tuple[Sort, ...]
    cost: int


@cache
def grammar(types: tuple[Type, ...], items: tuple[Type, ...], allowed: frozenset[str], wrapping: bool) -> list[Rule]:
    """The rules over `types`, with loops over lists of `items`."""
    rules = []
    for name, operands, result in _signatures(types):
        if name in allowed:
            cost = round(node_bits(result.kind, wrapping)[name])
            rules.append(Rule(name, Sort(result), tuple(map(Sort, operands)), cost))
            rules += [Rule(name, *sorts, cost) for item in items for sorts in _in_body(name, operands, result, item)]
    loops = [rule for item in items for rule in _loops(item, types, wrapping)]
    if "comprehension" not in allowed:  # a fold is then the only loop, so choosing it takes next to nothing
        loops = [rule._replace(cost=1) for rule in loops if rule.name == "fold"]
    return rules + [rule for rule in loops if rule.name != "fold" or "fold" in allowed]


@cache
def _signatures(types: tuple[Type, ...]) -> list[tuple[str, tuple[Type, ...], Type]]:
    found = []
    for name in PRIMITIVES:
        operation = OPERATIONS[name]
        choices = [[each] if each in (INT, BOOL, TEXT) else types for each in operation.parameters]
        for operands in product(*choices):
            result = result_type(operation, operands)
            if result is not None and {result, *operands} <= {*types} and _worthwhile(name, operands):
                found.append((name, operands, result))
    return found


def _worthwhile(name: str, operands: tuple[Type, ...]) -> bool:
    """Lists of booleans are only made and reduced, and the kernel sorts only integers and sequences of them."""
    if list_of(BOOL) in operands:
        return name in ("any", "all")
    if name == "sort":
        return operands[0].depth == 1 or operands[0] == list_of(INTS)
    return not (name in ("if", "unequal") and operands[1] == BOOL)


def _body_types(item: Type) -> set[Type]:
    return {INT, BOOL, TEXT, INTS, item}


def _in_body(
    name: str, operands: tuple[Type, ...], result: Type, item: Type
) -> Iterator[tuple[Sort, tuple[Sort, ...]]]:
    """The ways in which an operation's operands can read a loop's variables, and so its result too."""
    if result not in _body_types(item):
        return
    pairs = item == INT and {result, *operands} <= {INT, BOOL}
    for reads in product(range(3 if pairs else 2), repeat=len(operands)):  # no variable, the item, or both
        if not any(reads) or (name in COMMUTATIVE and reads[0] < reads[1]):
            continue
        if all(each in _body_types(item) for each, read in zip(operands, reads, strict=True) if read):
            takes = (
                Sort(each, item, read == 2) if read else Sort(each) for each, read in zip(operands, reads, strict=True)
            )
            yield Sort(result, item, max(reads) == 2), tuple(takes)


def _loops(item: Type, types: tuple[Type, ...], wrapping: bool) -> Iterator[Rule]:
    source, cost, part = Sort(list_of(item)), round(node_bits("list")["comprehension"]), round(LOOP_PART_BITS)
    for element in types:
        if element in _body_types(item) and list_of(element) in types:
            yield Rule("map", Sort(list_of(element)), (Sort(element, item), source), cost)
    yield Rule("filter", source, (Sort(BOOL, item), source), cost + 1)
    if item == INT:
        yield Rule("zip", source, (Sort(INT, INT, True), source, source), cost + part - 1)
        yield Rule("zip", Sort(list_of(BOOL)), (Sort(BOOL, INT, True), source, source), cost + part - 1)
        yield Rule("scan", source, (Sort(INT, INT, True), source), cost + part)
        yield Rule("scan", source, (Sort(INT, INT), source), cost + 2 * part)
        yield Rule(
            "fold", Sort(INT), (Sort(INT, INT, True), source, Sort(INT)), round(node_bits("int", wrapping)["fold"])
        )
