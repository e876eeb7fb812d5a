"""Finite states: clusters of a network's hidden states, as a minimal Mealy machine.

Some hidden states are sampled. Each reads every symbol, and its successor is taken to be the nearest in the sample.
That is already an automaton, which Moore's algorithm minimises, except that a cluster of only a few states is noise
and joins the one most like it. The states along counterexamples then join the sample.

Shapes: M sampled states, Q states of a machine, A symbols, O numbers in an output, T steps, N sequences.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from extraction.cost import CLOSE, cost
from extraction.subject import Integers, Subject, Trace, examples, numbered, usual

MOST_SYMBOLS, MOST_STATES = 256, 256
FIRST_POINTS, MOST_POINTS, MOST_WORK = 256, 8192, 2 * 10**10  # the work of finding neighbours is M² A S
NOISE_SHARES = (1 / 32, 1 / 128, 1 / 512, 0)  # of the sample: a cluster that is no larger is dissolved
PARTNERS = 6  # with which a state is tried for a merge
BITS_PER_ENTRY = 3.0  # of a table, beyond those of its value


@dataclass(frozen=True, eq=False)
class Mealy:
    """An automaton that starts in state 0."""

    successors: Integers  # (Q, A)
    outputs: Integers  # (Q, A, O)

    def __len__(self) -> int:
        return len(self.successors)

    @property
    def bits(self) -> float:
        """About what its tables take to write down."""
        return self.successors.size * (BITS_PER_ENTRY + math.log2(len(self) * len(np.unique(self.outputs))))

    def cells(self, symbols: Integers) -> Integers:
        """(T, N): the entry of the flattened tables that each step reads."""
        cells, rows = symbols.copy(), self.successors.ravel() * self.successors.shape[1]
        for before, after in pairwise(cells):
            after += rows.take(before)
        return cells

    def states(self, symbols: Integers) -> Integers:
        """The state (T, N) in which each symbol is read."""
        return self.cells(symbols) // self.successors.shape[1]

    def run(self, symbols: Integers) -> Integers:
        """The outputs (T, N, O)."""
        return self.outputs.reshape(self.successors.size, -1).take(self.cells(symbols), 0)

    def reachable(self, start: int = 0) -> "Mealy":
        """The states that can be reached from `start`, numbered breadth first."""
        order = breadth_first(self.successors, start)
        numbers = np.zeros(len(self), np.int64)
        numbers[order] = np.arange(len(order))
        return Mealy(numbers[self.successors[order]], self.outputs[order])


class Fit(NamedTuple):
    """A machine, and its errors as a share of the best constant's."""

    machine: Mealy
    error: float

    @property
    def cost(self) -> tuple[bool, float]:
        """Lower is better."""
        return cost(self.machine.bits, self.error)


def breadth_first(successors: Integers, start: int = 0) -> list[int]:
    """The states that can be reached, in the order of the shortest inputs that lead to them."""
    order, seen = [start], {start}
    for state in order:
        for successor in successors[state].tolist():
            if successor not in seen:
                seen.add(successor)
                order.append(successor)
    return order


def find_automaton(subject: Subject, trace: Trace, random: np.random.Generator, changes: bool = False) -> Fit | None:
    """The machine that best imitates the network's outputs or, with `changes`, their change from step to step."""
    if len(subject.alphabet) > MOST_SYMBOLS:
        return None
    before, wanted = np.zeros_like(trace.outputs), trace
    if changes:
        before[1:] = trace.outputs[:-1]
        wanted = replace(trace, outputs=trace.outputs - before)
    states, before = trace.states[:-1].flatten(0, 1), before.reshape(-1, before.shape[-1])
    positions = np.flatnonzero(trace.sample.within)
    most = min(MOST_POINTS, math.isqrt(MOST_WORK // (len(subject.alphabet) * states.shape[1])))
    chosen = np.append(0, random.choice(positions, min(most, FIRST_POINTS) - 1))
    nowhere = np.zeros((1, len(subject.alphabet)), np.int64)
    memoryless = Mealy(nowhere, nowhere[..., None].repeat(before.shape[1], 2))
    best, idle = _fitted(_with_usual_outputs(memoryless, wanted), wanted), 0
    while True:
        sampled = _sampled(subject, states[chosen], before[chosen])
        found = _pruned(_best_of(_clustered(sampled), wanted) or best, wanted)
        best, idle = (found, 0) if found.cost < best.cost else (best, idle + 1)
        is_settled = best.error <= CLOSE and idle >= (1 if best.error <= CLOSE / 10 else 2)
        if not best.error or is_settled or 2 * len(chosen) > most:
            return best
        failing = _before_errors(wanted.errors(found.machine.run(trace.sample.symbols)))
        chosen = np.concatenate([chosen, *(random.choice(each, len(chosen) // 2) for each in (positions, failing))])


def _sampled(subject: Subject, points: Tensor, before: Integers) -> Mealy:
    """The machine whose states are `points` (M, S). `before` (M, O) is taken from their outputs."""
    landmarks, successors, outputs = _squashed(subject, points), [], []
    for symbol in range(len(subject.alphabet)):
        after = subject.step(points, np.full(len(points), symbol))
        distances = torch.addmm(landmarks.square().sum(1), _squashed(subject, after), landmarks.T, alpha=-2)
        successors.append(distances.numpy().argmin(1))
        outputs.append(subject.decided(after) - before)
    return Mealy(np.stack(successors, 1), np.stack(outputs, 1))


def _squashed(subject: Subject, states: Tensor) -> Tensor:
    """An LSTM's cells are read through tanh, so one that drifts far from zero has hardly changed."""
    states = states.clone()
    for span in subject.model.spans:
        states[:, span.h.stop : span.state.stop].tanh_()
    return states


def _clustered(sampled: Mealy) -> Iterator[Mealy]:
    """A machine for each idea of how small a cluster must be to be noise, the boldest first."""
    for least in sorted({max(2, int(share * len(sampled))) for share in NOISE_SHARES}, reverse=True):
        if (labels := _partition(sampled, least)).max() >= MOST_STATES:
            return
        yield _minimal(_quotient(sampled, labels))


def _best_of(machines: Iterator[Mealy], trace: Trace) -> Fit | None:
    fits = []
    for machine in machines:
        fit = _fitted(machine, trace)
        fits.append(_fitted(_with_usual_outputs(machine, trace), trace) if fit.error else fit)
        if not fits[-1].error:
            break
    return min(fits, key=_cost, default=None)


def _fitted(machine: Mealy, trace: Trace) -> Fit:
    return Fit(machine, trace.relative_error(machine.run(trace.sample.symbols)))


def _partition(machine: Mealy, least: int) -> Integers:
    """Moore's algorithm: split states by their outputs, and then by their successors' clusters, until none splits."""
    labels = _grouped(machine.outputs.reshape(len(machine), -1), least)
    while True:
        finer = _grouped(np.column_stack([labels, labels[machine.successors]]), least)
        if finer.max() <= labels.max():
            return labels
        labels = finer


def _grouped(rows: Integers, least: int) -> Integers:
    """Number the distinct rows. One that occurs fewer than `least` times takes the number of the nearest other."""
    groups = numbered(rows)
    counts = np.bincount(groups)
    kept = np.flatnonzero(counts >= min(least, counts.max()))
    kept = kept[np.argsort(-counts[kept], kind="stable")]  # so that a tie goes to the commoner
    distinct = rows[examples(groups)]
    differences = np.stack([(distinct != distinct[group]).sum(1) for group in kept[: MOST_STATES + 1]])
    return np.asarray(differences.argmin(0)[groups])


def _quotient(machine: Mealy, labels: Integers) -> Mealy:
    """The machine whose states are the clusters, each doing what most of its members do."""
    symbols = machine.successors.shape[1]
    cells = (labels[:, None] * symbols + np.arange(symbols)).ravel()
    successors, outputs = labels[machine.successors].ravel(), machine.outputs.reshape(len(cells), -1)
    successors, outputs = successors[usual(cells, successors)[1]], outputs[usual(cells, outputs)[1]]
    return Mealy(successors.reshape(-1, symbols), outputs.reshape(-1, symbols, outputs.shape[1])).reachable(labels[0])


def _minimal(machine: Mealy) -> Mealy:
    return _quotient(machine, _partition(machine, 1))


def _with_usual_outputs(machine: Mealy, trace: Trace) -> Mealy:
    """Each transition gives what the network most often does there."""
    seen, outputs = trace.scored_outputs, machine.outputs.copy()
    cells, places = usual(machine.cells(trace.sample.symbols)[trace.scored], seen)
    outputs.reshape(-1, outputs.shape[-1])[cells] = seen[places]
    return Mealy(machine.successors, outputs)


def _pruned(fit: Fit, trace: Trace) -> Fit:
    """Merge states that differ only by noise, or where the data has no say. The deepest go first."""
    state = len(fit.machine)
    while True:
        machine, cells = fit.machine, fit.machine.cells(trace.sample.symbols)
        uses = [
            np.bincount(cells[mask], minlength=machine.successors.size).reshape(machine.successors.shape)
            for mask in (trace.sample.within, trace.scored)
        ]
        states = [*reversed(range(1, min(state, len(machine)))), *reversed(range(state, len(machine)))]
        for state in states:
            fit = min([fit, *(_fitted(each, trace) for each in _merges(machine, state, uses, trace))], key=_cost)
            if fit.machine is not machine:
                break
        else:
            return fit


def _cost(fit: Fit) -> tuple[bool, float]:
    return fit.cost


def _merges(machine: Mealy, state: int, uses: list[Integers], trace: Trace) -> Iterator[Mealy]:
    """The machine with `state` merged into each of the states most like it. The more used of two entries is kept."""
    visits, scored = uses
    clashes = (machine.outputs != machine.outputs[state]).any(-1) * np.minimum(scored, scored[state])
    unlike = (machine.successors != machine.successors[state]).sum(1)
    for other in np.lexsort((unlike, clashes.sum(1)))[: PARTNERS + 1].tolist():
        if other != state and clashes[other].sum() <= CLOSE * trace.guessing_errors:
            successors, outputs = machine.successors.copy(), machine.outputs.copy()
            successors[other] = np.where(visits[state] > visits[other], successors[state], successors[other])
            outputs[other] = np.where((scored[state] > scored[other])[:, None], outputs[state], outputs[other])
            yield Mealy(np.where(successors == state, other, successors), outputs).reachable()


def _before_errors(errors: np.ndarray) -> Integers:
    """The positions up to the first error of each sequence that has one."""
    return (
        np.flatnonzero((np.arange(len(errors))[:, None] <= errors.argmax(0)) & errors.any(0))
        if errors.any()
        else np.zeros(1, np.int64)
    )
