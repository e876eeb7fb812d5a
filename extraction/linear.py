"""Lattices with linear updates: delays, sums, and positions with their velocities.

What the network would give k steps later, if it read only zeros, is an integer that regression reads off its hidden
state. A few such integers fix the rest, as in Ho and Kalman's realisation, and their update is a matrix of integers.

A system (V + O, V + K + 1) takes V variables, K inputs and a 1 to the variables' next values and O outputs.
Shapes also: P positions, S numbers in a state.
"""

import math
from collections.abc import Iterator
from itertools import permutations, product
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from extraction.places import regression
from extraction.subject import Integers, Subject, Trace
from extraction.transducer import Transducer, input_variables, state_variables
from tensor_computer.language.tree import State, Tree, call, constant
from tensor_computer.learn.trees.building import linear

MOST_VARIABLES, PROBES = 12, 4000
MOST_FRACTIONAL, DENOMINATORS = 3, (10, 100)
NEW_SPREAD = 0.2  # an integer that the others do not fix differs by more than this from its regression on them
MOST_UNEXPLAINED = 0.05  # of the outputs' variance


class Realisation:
    """The linear systems that are nearest to a network, for each number of variables."""

    def __init__(self, subject: Subject, trace: Trace, random: np.random.Generator) -> None:
        self._trace, self._inputs = trace, subject.alphabet[trace.sample.symbols]
        self._values = trace.states.double() @ _free_responses(subject, trace, random)  # (T + 1, N, V), 0 at first
        self._outputs = subject.numbers(trace.states[1:]).double()
        self._tolerance = MOST_UNEXPLAINED * float(self._outputs.numpy()[trace.scored].var(0).sum())
        self._arguments = input_variables(subject.inputs.width)

    def whole(self) -> Transducer | None:
        """The best with integer coefficients, if any is near."""
        best, least = None, self._tolerance
        for count in range(self._values.shape[2] + 1):
            if (error := self._error(system := self._system(count, 1))) < 0.9 * least:
                best, least = system, error
        if best is None:
            return None
        count = len(best) - self._outputs.shape[2]
        trees: dict[int, Tree] = {}
        for at, row, reused in _spelled(_sparsest(best, count), count):
            trees[at] = self._sum(row)
            if reused is not None:
                trees[at] = call("add", trees[at], trees[reused]) if row.any() else trees[reused]
        return self._transducer([trees[at] for at in range(len(best))])

    def fractional(self) -> Iterator[Transducer]:
        """Those that are near with coefficients in tenths or hundredths, such as a moving average."""
        for count, denominator in product(range(min(MOST_FRACTIONAL, self._values.shape[2]) + 1), DENOMINATORS):
            system = self._system(count, denominator)
            without_offsets = np.column_stack([system[:, :-1], np.zeros_like(system[:, -1])])
            system[:, -1] += denominator // 2  # to round to the nearest
            for each in (without_offsets, system):
                if self._error(each / denominator) < self._tolerance:
                    yield self._transducer([call("divide", self._sum(row), denominator) for row in each])

    def _system(self, count: int, denominator: int) -> Integers:
        within, scored = torch.from_numpy(self._trace.sample.within), torch.from_numpy(self._trace.scored)
        given = torch.cat([self._values[:-1, :, :count], torch.from_numpy(self._inputs)], 2)
        sides = (within, self._values[1:, :, :count]), (scored, self._outputs)
        return np.concatenate([_rounded(given[mask], denominator * wanted[mask]) for mask, wanted in sides])

    def _error(self, system: NDArray[Any]) -> float:
        with np.errstate(all="ignore"):
            squares = np.square(_simulated(system, self._inputs) - self._outputs.numpy())
            return float(squares[self._trace.scored].sum(1).mean())

    def _sum(self, row: Integers) -> Tree:
        *factors, offset = row.tolist()
        variables = state_variables(len(factors) - len(self._arguments))
        return linear(zip(factors, [*variables, *self._arguments], strict=True), offset)

    def _transducer(self, trees: list[Tree]) -> Transducer:
        variables = state_variables(len(trees) - self._outputs.shape[2])
        states = tuple(State(variable, constant(0), trees[at]) for at, variable in enumerate(variables))
        return Transducer(self._arguments, states, tuple(trees[len(states) :]), "linear")


def _free_responses(subject: Subject, trace: Trace, random: np.random.Generator) -> Tensor:
    """Weights (S, V) that read independent parts of later outputs off the state, the soonest first."""
    positions = random.choice(np.flatnonzero(trace.sample.within), PROBES)
    states = trace.states.flatten(0, 1)[positions]
    symbols = random.choice(trace.sample.symbols[trace.sample.within], (MOST_VARIABLES, PROBES))
    outputs = subject.numbers(subject.model.states(subject.encoded(symbols), states)).double()
    inputs, states = torch.from_numpy(subject.alphabet[symbols]), states.double()
    chosen = states.new_zeros(states.shape[1], 0)
    for step, wanted in enumerate(outputs):
        for weights in regression(torch.cat([states, *inputs[: step + 1]], 1), wanted)[0][: len(chosen)].T:
            earlier, value = states @ chosen, states @ weights[:, None]
            is_new = (value - earlier @ regression(earlier, value)[0]).std() > NEW_SPREAD
            if is_new and chosen.shape[1] < MOST_VARIABLES:
                chosen = torch.column_stack([chosen, weights])
    return chosen


def _rounded(given: Tensor, wanted: Tensor) -> Integers:
    slopes = regression(given, wanted)[0].round()
    rows = torch.cat([slopes, (wanted - given @ slopes).mean(0, keepdim=True).round()]).T
    return rows.nan_to_num().clamp(-(2**31), 2**31).long().numpy()


def _simulated(system: NDArray[Any], inputs: Integers) -> NDArray[np.float64]:
    count = system.shape[1] - inputs.shape[2] - 1
    values, outputs = np.zeros((inputs.shape[1], count)), []
    for given in inputs:
        row = np.column_stack([values, given, np.ones(len(given))]) @ system.T
        values = row[:, :count]
        outputs.append(row[:, count:])
    return np.stack(outputs)


def _sparsest(system: Integers, count: int) -> Integers:
    """The same system in the lattice's basis that is shortest to write."""

    def length(each: Integers) -> float:
        spelled = _spelled(each, count)
        return sum((1.1 if at < count else 1) * (_length(row) + (reused is not None)) for at, row, reused in spelled)

    def descended(each: Integers) -> Integers:
        while length(better := min(_neighbours(each, count), key=length, default=each)) < length(each):
            each = better
        return each

    return min(map(descended, [*_in_delay_basis(system, count), system]), key=length)


def _length(row: Integers) -> float:
    return sum(1 + math.log2(abs(entry)) + 0.1 * (entry < 0) for entry in row.tolist() if entry)


def _spelled(system: Integers, count: int) -> Iterator[tuple[int, Integers, int | None]]:
    """Each row's number, and the row as it is, or as what it adds to a sum that was updated before it."""
    order = [*sorted(range(count), key=lambda at: _length(system[at])), *range(count, len(system))]
    for done, at in enumerate(order):
        ways = [(at, system[at] - system[other], other) for other in order[: min(done, count)] if system[other, other]]
        yield min([(at, system[at], None), *ways], key=lambda way: _length(way[1]) + (way[2] is not None))


def _in_basis(system: Integers, basis: NDArray[np.float64]) -> NDArray[np.float64]:
    count, changed = len(basis), system.astype(float)
    changed[:, :count] = changed[:, :count] @ basis
    changed[:count] = np.linalg.solve(basis, changed[:count])
    return changed


def _in_delay_basis(system: Integers, count: int) -> Iterator[Integers]:
    """The basis of what an input adds to the variables, what that is a step later, and so on, if it is whole."""
    basis, effects = np.zeros((count, 0)), system[:count, count:-1].astype(float)
    for _ in range(count):
        for effect in effects.T:
            if np.linalg.matrix_rank(wider := np.column_stack([basis, effect])) > basis.shape[1]:
                basis = wider
        effects = system[:count, :count] @ effects
    if basis.shape[1] == count and np.allclose(changed := _in_basis(system, basis), changed.round()):
        yield changed.round().astype(np.int64)


def _neighbours(system: Integers, count: int) -> Iterator[Integers]:
    """The system with one variable negated, or with another added to it or taken from it."""
    changes = [(at, at, -1) for at in range(count)]
    changes += [(row, column, sign) for row, column in permutations(range(count), 2) for sign in (1, -1)]
    for row, column, value in changes:
        basis = np.eye(count)
        basis[row, column] = value
        yield _in_basis(system, basis).round().astype(np.int64)
