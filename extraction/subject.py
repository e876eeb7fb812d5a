"""The network under study, seen as a function from sequences of symbols to sequences of integers.

A symbol is the number of one of the data's distinct inputs. Of the targets, only their places are read.
Shapes: T steps, N sequences, A symbols, K numbers in an input, O numbers in an output, S numbers in a state.
"""

import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from train_harness.errors import UserError
from umrnn.model import Network
from umrnn.sequences import Sequences
from umrnn.stacked import frozen
from umrnn.vocabulary import Vocabulary

Integers: TypeAlias = NDArray[np.int64]

MAX_STATE, MAX_STEPS, MAX_NUMBERS, MAX_PLACES, MAX_MAGNITUDE = 2048, 1000, 8, 3, 10**12
POSITIONS, FEWEST_SEQUENCES = 10_000, 32  # in a sample
NEARLY_WHOLE = 0.15  # the mean distance to the nearest integer is 0.25 by chance


class Sample(NamedTuple):
    """Sequences side by side. A shorter one is padded."""

    symbols: Integers  # (T, N)
    lengths: Integers  # (N,)

    @property
    def within(self) -> NDArray[np.bool_]:
        """(T, N): false in the padding."""
        return np.arange(len(self.symbols))[:, None] < self.lengths

    def part(self, chosen: slice | Integers) -> "Sample":
        """Some of the sequences."""
        return Sample(self.symbols[: self.lengths[chosen].max(), chosen], self.lengths[chosen])


@dataclass(frozen=True, eq=False)
class Trace:
    """What the network did on a sample."""

    sample: Sample
    scored: NDArray[np.bool_]  # (T, N): where its output means something
    states: Tensor  # (T + 1, N, S), from the first state on
    outputs: Integers  # (T, N, O)

    @cached_property
    def scored_outputs(self) -> Integers:
        """(P, O): the outputs that mean something."""
        return self.outputs.reshape(self.scored.size, -1).compress(self.scored.ravel(), 0)

    @cached_property
    def guessing_errors(self) -> int:
        """How many outputs the best constant gets wrong."""
        counts = np.bincount(numbered(self.scored_outputs), minlength=1)
        return int(counts.sum() - counts.max())

    def errors(self, outputs: Integers) -> NDArray[np.bool_]:
        """(T, N): where `outputs` are not the network's."""
        return np.asarray((outputs != self.outputs).any(-1) & self.scored)

    def relative_error(self, outputs: Integers) -> float:
        """The errors of `outputs`, as a share of the best constant's."""
        return np.count_nonzero(self.errors(outputs)) / max(1, self.guessing_errors)


class Spelling(NamedTuple):
    """How the user writes the integers of an input or an output."""

    width: int  # more than one are written as a list
    labels: tuple[str, ...] = ()  # what each integer stands for
    places: int = 0  # or else it is a decimal, scaled by 10 ** places
    one_hot: int = 0  # or else the place of the 1 in a list of this length

    def value(self, numbers: list[Any]) -> Any:
        """As trees compute on it."""
        if self.labels:
            return self.labels[numbers[0]] if 0 <= numbers[0] < len(self.labels) else None
        if self.one_hot:
            return [int(at == numbers[0]) for at in range(self.one_hot)]
        return numbers if self.width > 1 else numbers[0]

    def written(self, numbers: list[int]) -> Any:
        """As a data file has it."""
        return self.value([each / 10**self.places for each in numbers] if self.places else numbers)


class Subject:
    """`numbers` (P, K) are the inputs as the user wrote them. Classes that are not `labelled` are numbers."""

    def __init__(self, model: Network, data: Sequences, numbers: Tensor | None = None, labelled: bool = True) -> None:
        if model.hidden > MAX_STATE:
            raise UserError(f"Extraction takes states of up to {MAX_STATE:,} numbers, and this has {model.hidden:,}.")
        self.model = model = model if model.wy.is_cpu else frozen(model).cpu()
        data = model.read(data)
        self.is_classifier = not data.has_real_targets
        lengths = data.bounds.diff().clamp(max=MAX_STEPS).numpy()
        lengths = lengths[: max(FEWEST_SEQUENCES, 4 * POSITIONS // int(lengths.max()))]
        steps = np.minimum(np.arange(lengths.max())[:, None], lengths - 1)
        positions = data.bounds[: len(lengths)].numpy() + steps
        given = (data.inputs if numbers is None else numbers)[positions.ravel()].reshape(positions.size, -1)
        scaled, places = (
            _scaled(given.double().numpy(force=True)) if given.is_floating_point() else (given.numpy(force=True), 0)
        )
        is_one_hot = scaled.shape[1] > 1 and scaled.min() == 0 and (scaled.sum(1) == 1).all() and not places
        scaled, one_hot = (scaled.argmax(1)[:, None], scaled.shape[1]) if is_one_hot else (scaled, 0)
        if max(scaled.shape[1], 1 if self.is_classifier else len(model.outputs)) > MAX_NUMBERS:
            raise UserError(f"Extraction takes at most {MAX_NUMBERS} numbers in an input, and as many in an output.")
        firsts = examples(symbols := numbered(scaled))
        self.alphabet: Integers = scaled[firsts]  # (A, K), ascending
        self._encoded = data.inputs[positions.ravel()[firsts]]
        self.data = Sample(symbols.reshape(positions.shape), lengths)
        are_symbols = numbers is None and not data.inputs.is_floating_point()
        self.inputs = Spelling(scaled.shape[1], _labels(model.vocabulary) if are_symbols else (), places, one_hot)
        scored = data.scored.numpy(force=True)[positions]
        self._first_scored = int(steps[scored].min()) if scored.any() else 0
        self._scored_symbols = np.bincount(self.data.symbols[scored], minlength=len(firsts)) > 0
        if len(firsts) ** 2 > scored.sum():  # too many for each to have been seen with a target
            self._scored_symbols[:] = True
        self.outputs = (
            Spelling(1, _labels(model.outputs) if labelled else ()) if self.is_classifier else self._numeric_outputs()
        )

    def merged(self, classes: Integers, leaders: Integers) -> "Subject":
        """The same network, reading the number of each symbol's class (A,). It is given that class's leader."""
        other = copy.copy(self)
        other.alphabet, other.inputs = np.arange(len(leaders))[:, None], Spelling(1)
        other._encoded, other._scored_symbols = self.encoded(leaders), self._scored_symbols[leaders]
        other.data = self.data._replace(symbols=classes[self.data.symbols])
        return other

    def encoded(self, symbols: Integers) -> Tensor:
        """What the network reads for these symbols."""
        return self._encoded[torch.from_numpy(symbols)]

    def scored(self, sample: Sample) -> NDArray[np.bool_]:
        """A network is not held to outputs that come sooner than any target in the data, or after other symbols."""
        late_enough = np.arange(len(sample.symbols))[:, None] >= self._first_scored
        return np.asarray(sample.within & late_enough & self._scored_symbols[sample.symbols])

    @torch.no_grad()
    def trace(self, sample: Sample) -> Trace:
        """Run the network."""
        states = functional.pad(self.model.states(self.encoded(sample.symbols)), (0, 0, 0, 0, 1, 0))
        states.nan_to_num_(0, MAX_MAGNITUDE, -MAX_MAGNITUDE)
        return Trace(sample, self.scored(sample), states, self.decided(states[1:]))

    @torch.no_grad()
    def step(self, states: Tensor, symbols: Integers) -> Tensor:
        """The states (N, S) after one more symbol each."""
        return self.model.states(self.encoded(symbols)[None], states)[0]

    @torch.no_grad()
    def numbers(self, states: Tensor) -> Tensor:
        """The outputs (..., O) before they are rounded."""
        outputs = self.model.read_out(states)
        if self.is_classifier:
            return outputs.max(-1, keepdim=True).indices.to(outputs)
        return (outputs * 10**self.outputs.places).nan_to_num().clamp(-MAX_MAGNITUDE, MAX_MAGNITUDE)

    def decided(self, states: Tensor) -> Integers:
        """The outputs (..., O): the top class, or rounded values."""
        return self.numbers(states).round().long().numpy()

    def confidence(self, trace: Trace) -> float:
        """1 if each output is a certain class or a whole number, and 0 if outputs are no nearer to that than chance."""
        states = trace.states[1:][torch.from_numpy(trace.scored)]
        if not self.is_classifier:
            return 1 - 4 * _fraction(self.numbers(states))
        top, chance = self.model.read_out(states).softmax(-1).amax(-1).mean().item(), 1 / len(self.model.outputs)
        return (top - chance) / (1 - chance) if chance < 1 else 0.0

    def _numeric_outputs(self) -> Spelling:
        """The fewest decimal places at which the outputs are nearly whole and not all alike, or else the inputs'."""
        states = self.model.states(self.encoded(self.data.symbols))[torch.from_numpy(self.scored(self.data))]
        values = self.model.read_out(states)
        for places in range(MAX_PLACES):
            scaled = values * 10**places
            if _fraction(scaled) < NEARLY_WHOLE and scaled.std(0, correction=0).max() > NEARLY_WHOLE:
                return Spelling(values.shape[1], places=places)
        return Spelling(values.shape[1], places=self.inputs.places)


def numbered(rows: Integers) -> Integers:
    """A number from 0 up for each of `rows` (R, C), in their sorted order. Equal rows have equal numbers."""
    numbers, size = np.zeros(len(rows), np.int64), 1
    for column in rows.T if len(rows) else ():
        low, high = int(column.min()), int(column.max())
        if size * (high - low + 1) >= 2**62:
            numbers, column = (np.unique(each, return_inverse=True)[1] for each in (numbers, column))
            size, low, high = len(rows), 0, len(rows)
        numbers, size = numbers * (high - low + 1) + (column - low), size * (high - low + 1)
    if size > 8 * len(rows) + 4096:
        return np.unique(numbers, return_inverse=True)[1]
    return (np.bincount(numbers).astype(bool).cumsum() - 1)[numbers]  # quicker than sorting


def examples(numbers: Integers) -> Integers:
    """The first position of each of the numbers from 0 up."""
    positions = np.zeros(numbers.max(initial=-1) + 1, np.int64)
    positions[numbers[::-1]] = np.arange(len(numbers))[::-1]
    return positions


def usual(groups: Integers, values: Integers) -> tuple[Integers, Integers]:
    """The groups that occur, and for each the position of its commonest row of `values`."""
    pairs = numbered(np.vstack([groups, values.T]).T)  # by columns, which `numbered` reads one by one
    firsts = examples(pairs)[np.argsort(-np.bincount(pairs), kind="stable")]
    occurring, places = np.unique(groups[firsts], return_index=True)
    return occurring, firsts[places]


def _fraction(values: Tensor) -> float:
    return (values - values.round()).abs().mean().item()


def _labels(vocabulary: Vocabulary) -> tuple[str, ...]:
    return tuple(each.decode(errors="backslashreplace") for each in vocabulary.symbols) if vocabulary.is_text else ()


def _scaled(values: NDArray[np.float64]) -> tuple[Integers, int]:
    """Decimals as integers, and their places. Any beyond the third are rounded away."""
    if not np.abs(values).max() < MAX_MAGNITUDE:
        raise UserError(f"Extraction takes inputs below {MAX_MAGNITUDE:,} in size.")
    exact = (n for n in range(MAX_PLACES) if np.allclose(values, values.round(n), rtol=1e-6, atol=1e-6))
    places = next(exact, MAX_PLACES)
    return (values * 10**places).round().astype(np.int64), places
