"""The rules by which a bank grows: each operation at each of its types, outside loops and in their bodies."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

from tensor_computer.language.cost import LOOP_PART_BITS
from tensor_computer.language.operations import COMMUTATIVE, OPERATIONS, result_type
from tensor_computer.language.types import BOOL, INT, TEXT, Type, list_of
from tensor_computer.learn.odds.table import LOOP_FORMS, Odds
from tensor_computer.learn.trees.compiled.codes import PRIMITIVES
from tensor_computer.learn.trees.compiled.enumeration import LAG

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
    node: str | None  # whose odds it costs
    bits: float = 0.0  # beyond those


@cache
def grammar(types: tuple[Type, ...], items: tuple[Type, ...], allowed: frozenset[str]) -> list[Rule]:
    """The rules over `types`, with loops over lists of `items`."""
    rules = []
    for name, operands, result in _signatures(types):
        if name in allowed:
            rules.append(Rule(name, Sort(result), tuple(map(Sort, operands)), name))
            rules += [Rule(name, *sorts, name) for item in items for sorts in _in_body(name, operands, result, item)]
    loops = [rule for item in items for rule in _loops(item, types)]
    if "comprehension" not in allowed:  # a fold is then the only loop, so choosing it takes next to nothing
        loops = [rule._replace(node=None) for rule in loops if rule.name == "fold"]
    return rules + [rule for rule in loops if rule.name != "fold" or "fold" in allowed]


def costs(rules: Sequence[Rule], odds: Odds) -> list[int]:
    """Each rule's cost, in whole bits.

    The entries of an unlikely type are put off: a rule that makes one pays its delay, and a rule that takes one is
    paid back. So fewer are listed, and a program that does use them costs about the same.
    """
    delays = {sort: odds.delays.get(str(sort.type), 0.0) for sort in {rule.gives for rule in rules}}
    found = []
    for name, gives, takes, node, bits in rules:
        bits += delays[gives] - sum(delays[sort] for sort in takes)
        if node is not None:
            bits += odds.bits[gives.type.kind][node]
        if name in LOOP_FORMS:  # the kernel lists a body only LAG levels after its cost
            bits = max(bits + odds.bits["loop"][name], LAG - (len(takes) - 1))
        found.append(max(1, round(bits)))
    return found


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


def _loops(item: Type, types: tuple[Type, ...]) -> Iterator[Rule]:
    source, pair = Sort(list_of(item)), Sort(INT, INT, True)
    for element in types:
        if element in _body_types(item) and list_of(element) in types:
            yield Rule("map", Sort(list_of(element)), (Sort(element, item), source), "comprehension")
    yield Rule("filter", source, (Sort(BOOL, item), source), "comprehension")
    if item == INT:
        yield Rule("zip", source, (pair, source, source), "comprehension")
        yield Rule("zip", Sort(list_of(BOOL)), (Sort(BOOL, INT, True), source, source), "comprehension")
        yield Rule("scan", source, (pair, source), "comprehension")
        yield Rule("scan", source, (Sort(INT, INT), source), "comprehension", LOOP_PART_BITS)
        yield Rule("fold", Sort(INT), (pair, source, Sort(INT)), "fold")
