"""The causal test for a variable of a language model, and the bits that are lost without it.

A variable does not give a language model's predictions, but it tilts them: each of its events has an *effect* on the
logits. A trial sets the variable once inside the network, which then reads on. The variable's update gives its values
from then on, and their effects say how the predictions should differ from those of the undisturbed network. The trial
agrees if the network's predictions are then nearer to those than to its own undisturbed ones, in Hellinger distance.

Shapes: P positions, G contexts, K events, S numbers in a state, O outputs, T steps, N trials.
"""

import math
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor
from torch.nn import functional

from extraction.language.corpus import Corpus, Update, totals
from extraction.records import CausalScore
from umrnn.sequences import log_likelihood
from umrnn.spaces.named import EventSpace

HORIZON = 8  # predictions after the one at which the variable is set, so that it has to be remembered
DRAWN, TRIALS = 1024, 256  # the trials that are kept are those with the largest predicted difference
LEAST_DIFFERENCE = 0.01  # squared, and summed over the horizon: about 0.03 bits
LEAST_TRIALS, LEAST_AGREEMENT, MOST_CONTROL = 100, 0.6, 0.2
SCALINGS = 20
WINDOWS, WINDOW = 128, 256  # the text on which a variable is erased
ERASED_SHARE = 0.9  # of the shifts' variance


def passes(score: CausalScore) -> bool:
    """Whether setting a variable works clearly more often than not, and a random push does not."""
    return score.trials >= LEAST_TRIALS and score.agreement >= LEAST_AGREEMENT and score.control <= MOST_CONTROL


@dataclass(frozen=True, eq=False)
class Mechanism:
    """A variable's update, where the network keeps it, and what it does to the predictions."""

    space: EventSpace
    update: Update
    shifts: Tensor  # (K, S): what each event adds to the squashed state
    effects: Tensor  # (K, O): and to the logits

    @classmethod
    def fitted(cls, corpus: Corpus, values: Tensor, space: EventSpace, update: Update) -> Self:
        """From a corpus, and the variable's `values` (P,) there."""
        events, count = space.events_of(values), len(space.events)
        return cls(space, update, corpus.regression(events, count, corpus.squashed), _effects(corpus, events, count))

    def test(self, corpus: Corpus, values: Tensor, generator: torch.Generator) -> CausalScore:
        """Set the variable at positions of `corpus`, to values that it has elsewhere after the same last symbols."""
        events = self.space.events_of(values)
        places, donors = _pairs(corpus, events, generator)
        if not len(places):
            return CausalScore(0.0, 0.0, 0)
        steps = places + torch.arange(1, HORIZON + 1)[:, None]  # (T, N)
        counted, steps = steps <= corpus.lasts[places], steps.minimum(corpus.lasts[places])
        counted &= corpus.data.scored[steps]
        futures = [
            self.update([corpus.symbols[t] for t in later], value, corpus.symbols[place])
            for place, later, value in zip(places.tolist(), steps.T.tolist(), values[donors].tolist(), strict=True)
        ]
        logits = corpus.model.read_out(corpus.states[steps])
        tilt = self.effects[self.space.events_of(torch.tensor(futures).T)] - self.effects[events[steps]]
        # The Hellinger distance is the Euclidean one between the roots of the probabilities.
        change = ((logits + tilt).softmax(-1).sqrt() - logits.softmax(-1).sqrt()) * counted[..., None]
        differences, kept = change.square().sum((0, 2)).sort(descending=True, stable=True)
        kept = kept[differences >= LEAST_DIFFERENCE][:TRIALS]
        if not len(kept):
            return CausalScore(0.0, 0.0, 0)

        def agreement(pushes: Tensor) -> float:
            states = (corpus.squashed[places[kept]] + pushes).sinh()
            roots = corpus.model(corpus.data.inputs[steps[:, kept]], states)[0].softmax(-1).sqrt()
            return ((roots * change[:, kept]).sum((0, 2)) > 0).double().mean().item()

        shifts = self.shifts[events[donors[kept]]] - self.shifts[events[places[kept]]]
        at_random = functional.normalize(torch.randn(shifts.shape, generator=generator)) * shifts.norm(dim=1)[:, None]
        return CausalScore(agreement(shifts), agreement(at_random), len(kept))

    def bits_lost(self, fitted: Corpus, corpus: Corpus) -> float:
        """How much worse `corpus` is predicted, in bits a target, if the variable is erased after every step.

        Erasing is by least squares, as in LEACE: the state moves along the shifts until it reads as their mean. No
        neuron may leave its usual range, since an LSTM's cells would carry the moves forward until they overflowed.
        """
        shares = self.space.shares.float()
        weighted = ((self.shifts - shares @ self.shifts) * shares.sqrt()[:, None]) @ fitted.whitening.T
        _, sizes, directions = torch.linalg.svd(weighted, full_matrices=False)
        rank = 1 + int((sizes.square().cumsum(0) < ERASED_SHARE * sizes.square().sum()).sum())
        reading = directions[:rank] @ fitted.whitening  # (rank, S)
        writing = torch.linalg.solve(fitted.whitening, directions[:rank].T).T
        centre, data, length = fitted.squashed.mean(0), corpus.data, min(WINDOW, len(corpus))
        count = min(WINDOWS, len(corpus) // length)
        steps = torch.arange(length)[:, None] + torch.arange(count) * (len(corpus) // count)
        least, most = corpus.squashed.aminmax(dim=0)
        state, lost = corpus.states[steps[0] - 1], 0.0
        for step in steps:
            state = corpus.model.states(data.inputs[step][None], state * (data.ages[step, None] > 0))[0].asinh()
            state = (state - (state - centre) @ reading.T @ writing).clamp(least, most).sinh()
            usual, erased = (corpus.model.read_out(each) for each in (corpus.states[step], state))
            lost += (
                (log_likelihood(usual, data.targets[step]) - log_likelihood(erased, data.targets[step])).sum().item()
            )
        return lost / max(1, int(data.scored[steps].sum())) / math.log(2)


def _effects(corpus: Corpus, events: Tensor, count: int) -> Tensor:
    """(K, O), by iterative scaling: the predictions are fitted by a factor for the context times one for the event."""
    scored, contexts = corpus.data.scored, len(corpus.sizes)
    predictions, groups, events = corpus.predictions[scored], corpus.contexts[scored], events[scored]
    sizes = (groups * count + events).bincount(minlength=contexts * count).view(contexts, count)
    by_context, by_event = totals(groups, predictions, contexts), totals(events, predictions, count)
    usual, factors, tiny = by_context, torch.ones_like(by_event), torch.finfo(by_event.dtype).tiny
    for _ in range(SCALINGS):
        expected = ((sizes / (usual @ factors.T + tiny)).T @ usual) * factors
        factors = factors * (by_event + 1) / (expected + 1)  # a count of one keeps rare outputs near no effect
        usual = by_context / ((sizes / (usual @ factors.T + tiny)) @ factors + tiny)
    return factors.log()


def _pairs(corpus: Corpus, events: Tensor, generator: torch.Generator) -> tuple[Tensor, Tensor]:
    """Random positions (N,), and for each another with the same context and a different event."""
    order = torch.randperm(len(corpus), generator=generator)
    order = order[corpus.contexts[order].argsort(stable=True)]
    places, donors = order[:-1], order[1:]
    matched = (corpus.contexts[places] == corpus.contexts[donors]) & (events[places] != events[donors])
    usable = (matched & (places < corpus.lasts[places])).nonzero()[:, 0]
    drawn = usable[torch.randperm(len(usable), generator=generator)[:DRAWN]]
    return places[drawn], donors[drawn]
