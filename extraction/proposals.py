"""Programs for a network: each kind of variable that its hidden states show, with tables that the learner shortens.

Shapes: T steps, N sequences, Q states of an automaton, A symbols, V variables, K numbers in an input.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, product

import numpy as np
import torch
from numpy.typing import NDArray

from extraction.automata import Fit, Mealy, find_automaton
from extraction.codings import codings
from extraction.cost import CLOSE, cost
from extraction.counters import counter_steps, cycle
from extraction.linear import Realisation
from extraction.places import regression
from extraction.subject import Integers, Subject, Trace, examples
from extraction.synonyms import symbol_classes
from extraction.tables import BRIEF_WORK, FULL_WORK, Learner, Table, ambiguity, position
from extraction.transducer import Transducer, input_variables, listed, state_variables
from tensor_computer.language.schema import MAX_ARGUMENTS
from tensor_computer.language.tree import State, Tree, Variable, call, constant
from tensor_computer.learn.trees.building import linear

RARELY = 0.1  # a state at the end of a line that is visited less often may be where the data gave out
FEW_STATES = 12  # an automaton with more may be a counter that the data has cut short
FEW_SYMBOLS, MOST_TESTED_SYMBOLS = 64, 8
MOST_LAG, MOST_OUTPUT_LAG, MOST_WINDOWS = 8, 2, 3
HELD = 0.8  # the share of a value's variance that the hidden state must explain


class Proposer:
    """Iterating over it gives programs, the quickest to find first. `automaton` is the best that was found."""

    def __init__(self, learner: Learner, subject: Subject, trace: Trace, random: np.random.Generator) -> None:
        self.subject, self.trace, self.random, self.learner = subject, trace, random, learner
        self.inputs = input_variables(subject.inputs.width)
        self.automaton: Fit | None = None
        self._are_classes = False  # whether its symbols were merged already
        self._given = subject.alphabet[trace.sample.symbols]  # (T, N, K)
        self._input_features: Sequence[Tree] = self.inputs
        if subject.inputs.labels and len(subject.alphabet) <= MOST_TESTED_SYMBOLS:  # their numbers mean nothing
            self._input_features = [call("equal", self.inputs[0], code) for code in subject.alphabet[:, 0].tolist()]

    def __iter__(self) -> Iterator[Transducer]:
        realisation = Realisation(self.subject, self.trace, self.random)
        system = realisation.whole()
        if system and not self.subject.is_classifier:
            yield system
        is_numeric = not self.subject.is_classifier or len(self.subject.alphabet) > FEW_SYMBOLS
        if is_numeric:
            yield from self._from_windows()
        self.automaton = fit = find_automaton(self.subject, self.trace, self.random)
        is_small = fit is not None and fit.error <= CLOSE and len(fit.machine) <= FEW_STATES
        if fit and is_small:
            yield from self._from_automaton(fit.machine, BRIEF_WORK)
        if system and self.subject.is_classifier:
            yield system
        yield from self._from_counters()
        if not is_numeric:
            yield from self._from_windows()
        yield from self._from_changes()
        yield from self._from_cycle()
        yield from self._from_classes()
        if fit and not is_small:
            yield from self._from_automaton(fit.machine, BRIEF_WORK)
        if fit and fit.error <= CLOSE:
            yield from islice(self._from_automaton(fit.machine, FULL_WORK), 1)
        if not self.subject.is_classifier:
            yield from realisation.fractional()

    def constant(self) -> Transducer:
        """The program that gives the network's commonest output."""
        outputs = self.trace.scored_outputs
        usual = [Table.of((), outputs[:, :0], column).wanted[0] for column in outputs.T]
        return Transducer(self.inputs, (), tuple(map(constant, usual)), "nothing")

    def _from_automaton(self, machine: Mealy, work: int) -> Iterator[Transducer]:
        """A program for each coding. If its last states are rare, the same without them too: a counter with no end."""
        states = machine.states(self.trace.sample.symbols)
        shares = np.bincount(states[self.trace.sample.within], minlength=len(machine)) / self.trace.sample.within.sum()
        for coding in codings(machine, self.subject.alphabet) if len(machine) > 1 else [np.zeros((1, 0), np.int64)]:
            if coding.shape[1] + len(self._input_features) > MAX_ARGUMENTS:
                continue
            programs = [self._coded(machine, coding, states, np.ones(len(machine), bool), work)]
            if coding.shape[1] == 1 and not (usual := _without_rare_ends(coding[:, 0], shares)).all():
                programs.append(self._coded(machine, coding, states, usual, BRIEF_WORK))
            yield min(
                programs, key=lambda each: cost(each.bits, self.trace.relative_error(each.run(self._given).outputs))
            )

    def _coded(
        self, machine: Mealy, coding: Integers, states: Integers, kept: NDArray[np.bool_], work: int
    ) -> Transducer:
        """The tables of the `kept` states (Q,), which the machine is in at each step (T, N), as expressions."""
        variables, symbols = state_variables(coding.shape[1]), self.trace.sample.symbols
        rows, count = np.concatenate([coding[states], self._given], 2), len(variables)
        entries = [*np.moveaxis(coding[machine.successors], 2, 0), *np.moveaxis(machine.outputs, 2, 0)]
        masks = [self.trace.sample.within & kept[states]] * count + [
            scored := self.trace.scored & kept[states]
        ] * machine.outputs.shape[2]
        tables = [
            Table.of([*variables, *self.inputs], rows[mask], each[states, symbols][mask])
            for each, mask in zip(entries, masks, strict=True)
        ]
        wholes, features = (
            [self._whole(each, variables, coding) for each in entries],
            [*variables, *self._input_features],
        )
        if count and not ambiguity(
            machine.successors[states, symbols][scored, None], machine.outputs[states, symbols][scored]
        ):
            updates = self._expressions(tables[:count], features, work, wholes[:count])  # a Moore machine
            trees = [*updates, *self._expressions(tables[count:], updates, work, wholes[count:], updates)]
        else:
            trees = self._expressions(tables, features, work, wholes)
        started = tuple(map(State, variables, map(constant, coding[0].tolist()), trees))
        return Transducer(self.inputs, started, tuple(trees[count:]), "clusters")

    def _whole(self, entries: Integers, variables: Sequence[Variable], coding: Integers) -> Tree:
        """A table (Q, A) as it is."""
        symbol = position(self.inputs, self.subject.alphabet)
        if not variables:
            return call("item", constant(entries[0].tolist()), symbol)
        order = np.lexsort(coding.T[::-1])
        return call("item", call("item", constant(entries[order].tolist()), position(variables, coding[order])), symbol)

    def _expressions(
        self,
        tables: Sequence[Table],
        features: Sequence[Tree],
        work: int,
        wholes: Sequence[Tree | None],
        known: Sequence[Tree] = (),
    ) -> list[Tree]:
        """One for each table. Each may reuse the parts of those before it, and then of those after it."""
        trees: list[Tree] = []
        for table, whole in zip(tables, wholes, strict=True):
            trees.append(self.learner.expression(table, features, work, [*known, *trees], whole))
        for at, table in enumerate(tables[:-1]):
            trees[at] = self.learner.expression(table, features, 0, [*known, *trees[:at], *trees[at + 1 :]], trees[at])
        return trees

    def _outputs(
        self,
        variables: Sequence[Variable],
        values: Integers,
        features: Sequence[Tree],
        skipped: int = 0,
        known: Sequence[Tree] = (),
    ) -> tuple[Tree, ...]:
        """The outputs, from the variables' values (T, N, V) before each step but the first `skipped`."""
        mask = self.trace.scored & (np.arange(len(values)) >= skipped)[:, None]
        rows = np.concatenate([values, self._given], 2)[mask]
        tables = [Table.of([*variables, *self.inputs], rows, column) for column in self.trace.outputs[mask].T]
        return tuple(self._expressions(tables, features, FULL_WORK, [None] * len(tables), known))

    def _from_counters(self) -> Iterator[Transducer]:
        if (steps := counter_steps(self.subject, self.trace)) is None:
            return
        variables, symbols = state_variables(steps.shape[1]), self.trace.sample.symbols
        updates = [call("add", each, self._step(column)) for each, column in zip(variables, steps.T, strict=True)]
        features = [*updates, *self._input_features]
        if len(updates) > 1:  # for the greatest of several; differences from one count stand beside its own 0
            items: list[Tree] = [*updates, *([constant(0)] if (steps < 0).any() else [])]
            features.append(listed(items))
        if len(features) <= MAX_ARGUMENTS:
            outputs = self._outputs(variables, steps[symbols].cumsum(0) - steps[symbols], features)
            kept = tuple(State(variable, constant(0), each) for variable, each in zip(variables, updates, strict=True))
            yield Transducer(self.inputs, kept, outputs, "a lattice of counters")

    def _from_cycle(self) -> Iterator[Transducer]:
        if (found := cycle(self.subject, self.trace)) is None or 2 + len(self._input_features) > MAX_ARGUMENTS:
            return
        (steps, modulus), (variable,), symbols = found, state_variables(1), self.trace.sample.symbols
        update = call("modulo", total := call("add", variable, self._step(steps)), modulus)
        values = (steps[symbols].cumsum(0) - steps[symbols])[..., None] % modulus
        outputs = self._outputs([variable], values, [total, update, *self._input_features], known=[update])
        yield Transducer(self.inputs, (State(variable, constant(0), update),), outputs, "a cycle")

    def _from_classes(self) -> Iterator[Transducer]:
        """Programs that read only which class of like symbols an input is in."""
        if len(self.subject.alphabet) <= MOST_TESTED_SYMBOLS or self._are_classes:
            return
        if (leaders := symbol_classes(self.subject, self.trace, self.random)) is None:
            return
        groups = np.unique(leaders, return_inverse=True)[1]
        firsts, classes = np.unique(examples(groups)[groups], return_inverse=True)  # numbered as they first occur
        trace = replace(self.trace, sample=self.trace.sample._replace(symbols=classes[self.trace.sample.symbols]))
        inner = Proposer(self.learner, self.subject.merged(classes, leaders[firsts]), trace, self.random)
        inner._are_classes, kind = True, self._step(classes)
        for program in inner:
            if (fit := inner.automaton) and (self.automaton is None or fit.error < self.automaton.error):
                machine = Mealy(fit.machine.successors[:, classes], fit.machine.outputs[:, classes])
                self.automaton = Fit(machine, fit.error)
            yield replace(program.replaced({inner.inputs[0]: kind}), inputs=self.inputs)

    def _step(self, steps: Integers) -> Tree:
        """An expression for each symbol's number (A,). If that is zero for all but one or two, they are named."""
        counted, alphabet = np.flatnonzero(steps), self.subject.alphabet
        if len(self.inputs) == 1 and len(counted) <= 2 < len(steps):
            tests = (call("indicator", call("equal", self.inputs[0], code)) for code in alphabet[counted, 0].tolist())
            return linear(zip(steps[counted].tolist(), tests, strict=True))
        table, whole = Table.of(self.inputs, alphabet, steps), self._whole(steps[None], [], steps)
        return self.learner.expression(table, self._input_features, BRIEF_WORK, whole=whole)

    def _from_changes(self) -> Iterator[Transducer]:
        """A running total, to which an automaton adds."""
        if self.subject.outputs.labels or len(np.unique(self.trace.outputs)) <= 2:
            return
        fit = find_automaton(self.subject, self.trace, self.random, changes=True)
        for control in self._from_automaton(fit.machine, BRIEF_WORK) if fit and fit.error <= CLOSE else ():
            totals = state_variables(len(control.states) + len(control.outputs))[len(control.states) :]
            outputs = tuple(call("add", total, change) for total, change in zip(totals, control.outputs, strict=True))
            kept = tuple(State(total, constant(0), output) for total, output in zip(totals, outputs, strict=True))
            yield Transducer(self.inputs, control.states + kept, outputs, "clusters, and a running total")

    def _from_windows(self) -> Iterator[Transducer]:
        """The fewest recent inputs and outputs, of those that the hidden state holds, that fix the next output."""
        sources = self._given, self.trace.outputs
        held = self._lags_held(sources[0], MOST_LAG), self._lags_held(sources[1], MOST_OUTPUT_LAG)
        tried = 0
        for depths in sorted(product(range(held[0] + 1), range(held[1] + 1)), key=lambda pair: (sum(pair), pair[1])):
            lags = [
                _delayed(each, lag + 1) for each, depth in zip(sources, depths, strict=True) for lag in range(depth)
            ]
            values = np.concatenate([self._given[..., :0], *lags], 2)
            mask = self.trace.scored & (np.arange(len(values)) >= max(depths))[:, None]
            rows = np.concatenate([values, self._given], 2)[mask]
            if not mask.any() or values.shape[2] + len(self._input_features) > MAX_ARGUMENTS:
                continue
            if ambiguity(rows, self.trace.outputs[mask]) <= 2 * CLOSE and (tried := tried + 1) <= MOST_WINDOWS:
                yield self._windowed(values, *depths)

    def _windowed(self, values: Integers, input_lags: int, output_lags: int) -> Transducer:
        variables = state_variables(values.shape[2])
        outputs = self._outputs(variables, values, [*variables, *self._input_features], max(input_lags, output_lags))
        split = input_lags * len(self.inputs)
        updates = [*[*self.inputs, *variables][:split], *[*outputs, *variables[split:]][: len(variables) - split]]

        def started(first_input: int, first_output: int) -> Transducer:
            starts = [first_input] * split + [first_output] * (len(variables) - split)
            kept = tuple(map(State, variables, map(constant, starts), updates))
            return Transducer(self.inputs, kept, outputs, "recent values")

        def errors(program: Transducer) -> int:
            steps = max(input_lags, output_lags, 1)
            wrong = (program.run(self._given[:steps]).outputs != self.trace.outputs[:steps]).any(2)
            return int((wrong & self.trace.scored[:steps]).sum())

        seen = self.subject.alphabet, self.trace.scored_outputs
        starts = [dict.fromkeys([0, -1, int(each.min()), int(each.max()), int(each.max()) + 1]) for each in seen]
        return min((started(*pair) for pair in product(*starts)), key=errors)

    def _lags_held(self, values: Integers, most: int) -> int:
        """How many steps back the hidden state holds `values` (T, N, C). It may hold the last in any form."""
        within = self.trace.sample.within
        states = self.trace.states[:-1][torch.from_numpy(within)].double()
        for lag in range(2, most + 1):
            wanted = torch.from_numpy(_delayed(values, lag)[within]).double()
            residuals = wanted - states @ regression(states, wanted)[0]
            if not (residuals.var(0) < (1 - HELD) * wanted.var(0)).any():
                return lag - 1
        return most


def _without_rare_ends(values: Integers, shares: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Which states (Q,) are left, once the rarely visited are dropped from both ends of the order of their values."""
    order, kept = np.argsort(values), np.ones(len(values), bool)
    for ends in (order, order[::-1]):
        kept[ends[shares[ends].cumsum() < RARELY]] = False
    return kept


def _delayed(values: Integers, lag: int) -> Integers:
    return np.pad(values, ((lag, 0), (0, 0), (0, 0)))[: len(values)]
