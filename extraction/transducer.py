"""A program that reads one input and gives one output at each step, and keeps integer variables between steps.

Shapes: T steps, N sequences, V variables, K numbers in an input, O numbers in an output.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, reduce
from typing import NamedTuple

import numpy as np

from extraction.subject import Integers
from tensor_computer.language.cost import tree_bits
from tensor_computer.language.evaluation import UNDEFINED, evaluator
from tensor_computer.language.tree import Call, State, Tree, Variable, call, free_variables, substituted, walk
from tensor_computer.language.types import INT

NO_VALUE = -(2**62)  # where an operation is undefined, or a value has outgrown the arrays that hold it
TABLE_WEIGHT = 1.5  # a bit of a table explains less than a bit of a formula
SHARED_BITS = 3.0  # for naming a part that is written elsewhere


class Run(NamedTuple):
    """What a transducer did."""

    values: Integers  # (T + 1, N, V), from the first on
    outputs: Integers  # (T, N, O)


@dataclass(frozen=True, eq=False)
class Transducer:
    """Updates and outputs read the inputs, and the variables as they were before the step."""

    inputs: tuple[Variable, ...]
    states: tuple[State, ...]
    outputs: tuple[Tree, ...]
    found_as: str  # what its variables were found as

    @property
    def variables(self) -> list[Variable]:
        """Those that it keeps."""
        return [state.variable for state in self.states]

    @cached_property
    def bits(self) -> float:
        """Its description length, in which a part that is used twice is spelled once."""
        scope, written = {INT: len(self.inputs) + len(self.states)}, set[Tree]()
        total = sum(tree_bits(state.start, scope) for state in self.states)
        for tree in (*(state.update for state in self.states), *self.outputs):
            total += unshared_bits(tree, written, scope[INT])
            written |= set(walk(tree))
        return total

    def run(self, inputs: Integers, start: Integers | None = None) -> Run:
        """Read `inputs` (T, N, K), from the variables' first values or from `start` (N, V)."""
        count = len(self.states)
        rows = np.empty((len(inputs) + 1, inputs.shape[1], count + len(self.outputs)), np.int64)
        rows[0, :, :count] = [evaluator(state.start)({}) for state in self.states] if start is None else start
        for step, given in enumerate(inputs):
            rows[step + 1] = [*map(self._step, *rows[step, :, :count].T.tolist(), *given.T.tolist())]
        return Run(rows[..., :count], rows[1:, :, count:])

    def replaced(self, replacements: Mapping[Variable, Tree]) -> "Transducer":
        """With other names for its variables, or with expressions in place of its inputs."""
        names = {old: new for old, new in replacements.items() if isinstance(new, Variable)}
        states = tuple(
            State(names.get(variable, variable), start, substituted(update, replacements))
            for variable, start, update in self.states
        )
        outputs = tuple(substituted(tree, replacements) for tree in self.outputs)
        return Transducer(self.inputs, states, outputs, self.found_as)

    def without_unused(self) -> "Transducer":
        """Without the variables that no output depends on."""
        needed = set().union(*map(free_variables, self.outputs))
        for _ in self.states:
            needed = needed.union(*(free_variables(each.update) for each in self.states if each.variable in needed))
        states = tuple(state for state in self.states if state.variable in needed)
        return Transducer(self.inputs, states, self.outputs, self.found_as)

    @cached_property
    def _step(self) -> Callable[..., list[int]]:
        names = [variable.name for variable in (*self.variables, *self.inputs)]
        evaluators = [evaluator(tree) for tree in (*(state.update for state in self.states), *self.outputs)]

        @cache
        def step(*values: int) -> list[int]:
            scope = dict(zip(names, values, strict=True))
            try:
                results = [] if NO_VALUE in values else [evaluate(scope) for evaluate in evaluators]
            except UNDEFINED:
                results = []
            return results if results and max(map(abs, results)) < -NO_VALUE else [NO_VALUE] * len(evaluators)

        return step


def input_variables(width: int) -> tuple[Variable, ...]:
    """The names of the numbers in one input."""
    names = "x" if width == 1 else "abc"[:width] if width <= 3 else [f"x_{at}th" for at in range(width)]
    return tuple(Variable(name, INT) for name in names)


def state_variables(count: int) -> list[Variable]:
    """Variables that are yet to be named."""
    return [Variable(f"state{at}", INT) for at in range(count)]


def listed(items: Sequence[Tree]) -> Tree:
    """The list of these."""
    return reduce(lambda a, b: call("concatenate", a, b), (call("singleton", item) for item in items))


def unshared_bits(tree: Tree, written: set[Tree], variables: int) -> float:
    """The bits of a tree, if the operations in `written` need only be named."""
    scope = {INT: variables}
    if not isinstance(tree, Call):
        return tree_bits(tree, scope) * (TABLE_WEIGHT if tree.type.depth else 1)
    if tree in written:
        return SHARED_BITS
    savings = (tree_bits(each, scope) - unshared_bits(each, written, variables) for each in tree.operands)
    return tree_bits(tree, scope) - sum(savings)
