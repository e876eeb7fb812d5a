"""The causal test: set a variable inside the network and in the program, and see whether both go on alike.

Shapes: T steps, N sequences or trials, W steps after an intervention, V variables, S numbers in a state.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import one_hot

from extraction.interventions import intervene
from extraction.places import Clusters, Direction, Neighbours, Place
from extraction.records import CausalScore
from extraction.subject import Integers, Subject, Trace, numbered
from extraction.transducer import Transducer

DRAWS, WINDOW, KNOWN_STATES, MOST_CLUSTERS = 600, 12, 4000, 256
JITTER = 0.1  # standard deviations, within which one state is as near as another
USUAL_GAPS = 0.99  # a regressor may be as far from the program as it is this often when it is left alone
SETTLING = 16  # steps, after which the start is taken to be forgotten
ENOUGH = 0.98  # a simpler kind of place is kept if it scores this


class Trials(NamedTuple):
    """Interventions after which the program's outputs change."""

    states: Tensor  # (N, S)
    old: Tensor  # (N,): the variable's value there
    new: Tensor
    symbols: Integers  # (W, N): the rest of each sequence
    scored: NDArray[np.bool_]
    outputs: Integers  # (W, N, O): the program's, with the new value


class CausalTest:
    """Places are fitted and chosen on one trace, and scored on another."""

    def __init__(
        self, subject: Subject, program: Transducer, fitting: Trace, testing: Trace, random: np.random.Generator
    ) -> None:
        self.subject, self.program, self.random = subject, program, random
        self._traces = [
            (each, program.run(subject.alphabet[each.sample.symbols]).values) for each in (fitting, testing)
        ]
        gaps = np.abs(program.run(subject.alphabet[fitting.sample.symbols]).outputs - fitting.outputs)[fitting.scored]
        self._slack = 0 if subject.is_classifier else int(np.quantile(gaps, USUAL_GAPS))
        chosen = random.choice(np.flatnonzero(fitting.sample.within), KNOWN_STATES)
        self._ages = 1 + chosen // len(fitting.sample.lengths)
        self._states = fitting.states[1:].flatten(0, 1)[chosen]
        self._values = np.concatenate(self._traces[0][1][1:])[chosen]  # (KNOWN_STATES, V)

    def located(self, column: int) -> tuple[Place, CausalScore]:
        """Where a variable lives, and its score there."""
        fitting, testing = (self._trials(trace, values, column) for trace, values in self._traces)
        merits: dict[Place, float] = {}
        for place in self._places(column):
            legible = (place.read(fitting.states) == fitting.old).double().mean().nan_to_num().item()
            merits[place] = min(legible, self._score(place, fitting).agreement)
            if merits[place] >= ENOUGH:
                break
        best = max(merits, key=merits.__getitem__)
        return best, self._score(best, testing)

    def _places(self, column: int) -> Iterator[Place]:
        values = torch.from_numpy(self._values)
        yield Direction.fitted(self._states, values, column)
        # A state also drifts as it leaves its start, which must not be taken for the effect of a variable that does.
        ages = one_hot(torch.from_numpy(self._ages).clamp(max=SETTLING))
        yield Direction.fitted(self._states, torch.cat([values, ages], 1), column)
        if len(values[:, column].unique()) <= MOST_CLUSTERS:
            yield Clusters.fitted(self._states, values[:, column])
            yield Neighbours.fitted(self._states, values, column, interpolates=False)
        yield Neighbours.fitted(self._states, values, column, interpolates=True)

    def _trials(self, trace: Trace, values: Integers, column: int) -> Trials:
        lengths = trace.sample.lengths
        sequences = self.random.integers(len(lengths), size=DRAWS)
        ends = lengths[sequences]
        steps = self.random.integers(np.clip(ends - WINDOW, ends > 1, None), ends)
        later = steps + np.arange(WINDOW)[:, None]
        places = np.minimum(later, ends - 1), sequences
        symbols, scored = trace.sample.symbols[places], trace.scored[places] & (later < ends)
        old = values[steps, sequences]
        new = old.copy()
        new[:, column], occurs = self._other_values(old, steps, column)
        usual, changed = (self.program.run(self.subject.alphabet[symbols], start).outputs for start in (old, new))
        kept = ((np.abs(usual - changed) > 2 * self._slack).any(2) & scored).any(0) & occurs
        olds, news = (torch.from_numpy(each[kept, column]) for each in (old, new))
        return Trials(
            trace.states[steps[kept], sequences[kept]], olds, news, symbols[:, kept], scored[:, kept], changed[:, kept]
        )

    def _other_values(self, old: Integers, ages: Integers, column: int) -> tuple[Integers, NDArray[np.bool_]]:
        """New values, from states that were seen about as early with the same other variables, and whether any was.

        The network is not held to a combination that never occurs, such as a count of 9 after two steps. Where the
        variables have too many values for combinations to recur, nearly the same will do.
        """
        here, there = np.column_stack([old, ages]), np.column_stack([self._values, self._ages])
        here, there = (np.delete(each / there.std(0).clip(1e-9), column, 1) for each in (here, there))
        distances = torch.cdist(torch.from_numpy(here), torch.from_numpy(there), p=1).numpy()
        distances += JITTER * self.random.random(distances.shape)
        distances[self._values[:, column] == old[:, column, None]] = np.inf
        if len(np.unique(numbered(self._values))) <= KNOWN_STATES // 4:
            others = numbered(np.delete(np.concatenate([old, self._values]), column, 1))
            distances[others[: len(old), None] != others[len(old) :]] = np.inf
        return self._values[distances.argmin(1), column], np.isfinite(distances.min(1))

    def _score(self, place: Place, trials: Trials) -> CausalScore:
        if not len(trials.states):
            return CausalScore(0.0, 0.0, 0)
        generator = torch.Generator().manual_seed(int(self.random.integers(2**31)))
        inputs = self.subject.encoded(trials.symbols)
        shares = (
            1
            - float(
                ((np.abs(self.subject.decided(states) - trials.outputs) > self._slack).any(2) & trials.scored)
                .any(0)
                .mean()
            )
            for states in intervene(self.subject.model, place, trials.states, trials.new, inputs, generator)
        )
        return CausalScore(next(shares), next(shares), len(trials.states))
