"""The rules by which a bank grows: each operation at each of its types, outside loops and in their bodies."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from tensor_computer.language.cost import LOOP_PART_BITS
from tensor_computer.language.operations import COMMUTATIVE, OPERATIONS, result_type
from tensor_computer.language.types import BOOL, INT, TEXT, Type, list_of
from tensor_computer.learn.odds.table import LOOP_FORMS, Odds
from tensor_computer.learn.trees.compiled.codes import PRIMITIVES, Op
from tensor_computer.learn.trees.compiled.enumeration import LAG
from tensor_computer.learn.trees.compiled.heap import Words
from tensor_computer.learn.trees.compiled.store import NONE

INTS = list_of(INT)
MISSING = NONE - 1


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


class Rules:
    """Some rules, with their fields as arrays, since a search makes hundreds of banks from the same thousand."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self.rules, self.made = rules, list(dict.fromkeys(rule.gives for rule in rules))
        sorts, nodes = dict[Sort | None, int](), dict[tuple[str, str] | None, int]()
        fields = []
        for name, gives, takes, node, _ in rules:
            operands = (*takes, None, None, None)[:3]
            fields.append([
                Op[name.upper()],
                len(takes),
                nodes.setdefault(None if node is None else (gives.type.kind, node), len(nodes)),
                nodes.setdefault(("loop", name) if name in LOOP_FORMS else None, len(nodes)),
                *(sorts.setdefault(sort, len(sorts)) for sort in (gives, *operands)),
            ])  # fmt: skip
        columns = np.array(fields, np.int64).reshape(-1, 8)
        (self._ops, self._arities, self._node, self._loop), self._sort = columns[:, :4].T, columns[:, 4:]
        self._sorts, self._nodes = list(sorts), list(nodes)
        self._bits = np.array([rule.bits for rule in rules])
        self._is_loop = np.array([rule.name in LOOP_FORMS for rule in rules])

    def table(self, numbers: Mapping[Sort, int], odds: Odds) -> Words:
        """A row for each rule, as the kernels read it: operation, result, cost, and three operands.

        A sort that has no number is `MISSING`.
        """
        known = np.array([NONE if sort is None else numbers.get(sort, MISSING) for sort in self._sorts], np.int64)
        sorts = known[self._sort]
        return np.column_stack([self._ops, sorts[:, 0], self._costs(odds), sorts[:, 1:]])

    def _costs(self, odds: Odds) -> Words:
        """In whole bits.

        The entries of an unlikely type are put off: a rule that makes one pays its delay, and a rule that takes one is
        paid back. So fewer are listed, and a program that does use them costs about the same.
        """
        delays = np.array([odds.delays.get(str(sort.type), 0.0) if sort else 0.0 for sort in self._sorts])[self._sort]
        chosen = np.array([odds.bits[node[0]][node[1]] if node else 0.0 for node in self._nodes])
        bits = self._bits + (delays[:, 0] - delays[:, 1:].sum(axis=1)) + chosen[self._node]
        # The kernel lists a body only LAG levels after its cost.
        bits = np.where(self._is_loop, np.maximum(bits + chosen[self._loop], LAG + 1 - self._arities), bits)
        return np.asarray(np.rint(bits).clip(1), np.int64)


@cache
def grammar(types: tuple[Type, ...], items: tuple[Type, ...], allowed: frozenset[str]) -> Rules:
    """The rules over `types`, with loops over lists of `items`."""
    rules = []
    for name, operands, result in _signatures(types):
        if name in allowed:
            rules.append(Rule(name, Sort(result), tuple(map(Sort, operands)), name))
            rules += [Rule(name, *sorts, name) for item in items for sorts in _in_body(name, operands, result, item)]
    loops = [rule for item in items for rule in _loops(item, types)]
    if "comprehension" not in allowed:  # a fold is then the only loop, so choosing it takes next to nothing
        loops = [rule._replace(node=None) for rule in loops if rule.name == "fold"]
    return Rules(rules + [rule for rule in loops if rule.name != "fold" or "fold" in allowed])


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
