"""The inputs of a task or of a smaller task: the variables in scope, and their values in each row."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from tensor_computer.language.cost import tree_bits
from tensor_computer.language.evaluation import UNDEFINED, evaluator, meaning, value_or_none
from tensor_computer.language.operations import OPERATIONS
from tensor_computer.language.tree import Call, Constant, Function, Let, Tree, Variable, call, free_variables, walk
from tensor_computer.language.types import Type
from tensor_computer.learn.odds.model import Guide
from tensor_computer.learn.trees.library import applications

LARGEST_OPERAND = {"is_prime": 1 << 32, "divisors": 1 << 22, "prime_factors": 1 << 24} | dict.fromkeys(
    ("range", "repeat", "pad_zeros"), 5000
)
LAZY = ("if", "and", "or")
PYTHON_WORK = 25  # for one operation on one value, in the unit of `learn.method`
LOOPS = frozenset({"comprehension", "fold", "while"})
EVERYTHING = frozenset(OPERATIONS) | LOOPS


@dataclass
class Setting:
    """What all the smaller tasks of one search share."""

    random: np.random.Generator
    bits: int | None = None
    allowed: frozenset[str] = EVERYTHING
    constants: Sequence[int] = ()  # the user's
    library: Sequence[Function] = ()  # the user's routines
    labels: frozenset[str] = frozenset()  # of the arguments' categories
    memory: float = 1.0  # the share of its usual memory that a bank may take
    solved: dict[Hashable, list[Tree]] = field(default_factory=dict)  # what algebraic solvers gave, in any pass
    guide: Guide = field(default_factory=Guide)
    log: list[Any] | None = None  # where training collects each `guidance.Attempt`
    work: int = 0
    tried: int = 0

    def permits(self, tree: Tree) -> bool:
        """Whether a tree keeps to the allowed operations and loops."""
        inner = [node for node in walk(tree) if not isinstance(node, Constant | Variable | Let)]
        names = {node.operation if isinstance(node, Call) else type(node).__name__.lower() for node in inner}
        return names <= self.allowed


@dataclass
class Context:
    """`leaves` are the trees that a bank starts from, each with the bits that it costs beyond a plain variable."""

    setting: Setting
    variables: dict[Variable, list[Any]]
    leaves: dict[Tree, float]
    categories: frozenset[Tree] = frozenset()  # leaves of type text that are only compared and looked up
    depth: int = 0  # how many loops it is inside
    _columns: dict[Tree, list[Any]] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        if self.setting.library:
            self.leaves = applications(self.setting.library, self.variables) | self.leaves

    def __len__(self) -> int:
        return len(next(iter(self.variables.values()), [None]))

    @cached_property
    def scopes(self) -> list[dict[str, Any]]:
        """Each row, as an evaluator takes it."""
        names = [variable.name for variable in self.variables]
        return [dict(zip(names, row, strict=True)) for row in zip(*self.variables.values(), strict=True)] or [{}]

    @cached_property
    def sizes(self) -> list[int]:
        """How many items each row's lists and texts hold."""
        columns = [values for variable, values in self.variables.items() if variable.type.is_sequence]
        return [sum(size_of(column[row]) for column in columns) for row in range(len(self))]

    @cached_property
    def _counts(self) -> Mapping[Type, int]:
        types = [variable.type for variable in self.variables]
        return {each: types.count(each) for each in types}

    def bits_of(self, tree: Tree) -> float:
        """A tree's description length here."""
        return tree_bits(tree, self._counts, self.setting.bits, self.setting.labels)

    def column(self, tree: Tree) -> list[Any]:
        """A tree's value in each row, or None where it has none."""
        if isinstance(tree, Variable):
            return self.variables[tree]
        if (found := self._columns.get(tree)) is None:
            found = self._columns[tree] = self._evaluated(tree)
        return found

    def restricted(self, rows: Sequence[int]) -> "Context":
        """The same variables, in some of the rows."""
        variables = {variable: [values[row] for row in rows] for variable, values in self.variables.items()}
        return Context(self.setting, variables, self.leaves, self.categories, self.depth)

    def fresh(self, name: str, kind: Type) -> Variable:
        """A variable for a loop to bind, which no enclosing loop has bound."""
        return Variable(f"{name}{self.depth}", kind)

    def _evaluated(self, tree: Tree) -> list[Any]:
        bits = self.setting.bits
        if self.is_slow(tree):
            return [None] * len(self)
        if isinstance(tree, Call) and tree.operation not in LAZY:
            operands = [self.column(operand) for operand in tree.operands]
            self.setting.work += PYTHON_WORK * len(self)
            if not any(None in operand for operand in operands):
                try:
                    return list(map(meaning(tree.operation, bits), *operands))
                except UNDEFINED:
                    pass  # in some rows, which the evaluator below tells apart
        evaluate = evaluator(tree, bits)
        if isinstance(tree, Constant):
            return [evaluate({})] * len(self)
        self.setting.work += self.work_of(tree) * len(self)
        return [value_or_none(evaluate, scope) for scope in self.scopes]

    def is_slow(self, tree: Tree) -> bool:
        """Whether a tree factors a large number, or makes a long sequence from one, in some row."""
        for node in walk(tree):
            if isinstance(node, Call) and node.operation in LARGEST_OPERAND:
                size = call("subtract", *node.operands[::-1]) if node.operation == "range" else node.operands[-1]
                if free_variables(size) <= self.variables.keys():
                    sizes = self.column(size) if self.setting.bits is None else self.column(node.operands[-1])
                    if max(filter(None, sizes), default=0) > LARGEST_OPERAND[node.operation]:
                        return True
        return False

    def work_of(self, tree: Tree) -> int:
        """Roughly the work of evaluating a tree in one row."""
        nodes = list(walk(tree))
        looping = any(type(node).__name__.lower() in LOOPS for node in nodes)
        return PYTHON_WORK * len(nodes) * (8 + self.sizes[len(self) // 2] if looping else 1)


def size_of(value: Any) -> int:
    """How many items or characters a value holds, at every depth."""
    if isinstance(value, list) and value and not isinstance(value[0], int):
        return sum(1 + size_of(item) for item in value)
    return len(value) if isinstance(value, list | str) else 0


def frozen(value: Any) -> Hashable:
    """A value as a key."""
    if not isinstance(value, list):
        return value
    return tuple(map(frozen, value)) if value and isinstance(value[0], list) else tuple(value)
