"""Coarser hidden spaces: groups of neurons, each told by a few events that exclude one another.

Most neurons rest on one side and now and then fire, to the other. A space of K events is exactly K - 1 neurons that
never fire together, and an event for "none of them". So discovery looks for neurons that seldom do.
Shapes: N positions, H neurons, S spaces of K events, E = K S events.
"""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from train_harness.loop import Trainee, train
from train_harness.optimizers import Adam
from train_harness.run import Run
from umrnn.model import SatRNN
from umrnn.spaces.model import SpaceModel
from umrnn.spaces.recurrence import settle
from umrnn.spaces.sample import Sample, covariance, influence

Grouping = NDArray[np.int64]
"""Each neuron's space, (H,)."""

RESTARTS = 8
FIT_STEPS, FIT_BATCH, FIT_RATE = 300, 512, 0.02
MIN_THREADED_NEURONS = 512
FIRST_GAIN, FIRST_NOISE = 1.5, 0.1  # a gain of 2 is exact for neurons that never clash, and too sharp for real ones
RIDGE = 1e-5  # a space's probabilities sum to one, so least squares alone has no single answer


def at_random(hidden: int, spaces: int, random: np.random.Generator) -> Grouping:
    """Groups of equal size, to within one, drawn by lot."""
    return random.permutation(np.arange(hidden) % spaces)


class Neurons:
    """How a model's neurons behave on a sample."""

    def __init__(self, model: SatRNN, sample: Sample) -> None:
        self.model, self.supports, self.influence = model, sample.supports(model), influence(model, sample)
        self.states = self.supports.tanh()
        self.signs = torch.where(self.states.mean(0) > 0, -1, 1)  # of each one's rarer event
        self.importance = self.influence.diagonal() * self.states.var(0, correction=0)


def by_exclusion(neurons: Neurons, spaces: int, random: np.random.Generator) -> Grouping:
    """Groups of equal size, to within one, whose members seldom fire together, least of all the important ones."""
    firing = (1 + neurons.states * neurons.signs) / 2
    stakes = torch.minimum(neurons.importance[:, None], neurons.importance)
    clashes = (firing.T @ firing / len(firing) * stakes).double().fill_diagonal_(0).numpy(force=True)
    found = [_improved(at_random(len(clashes), spaces, random), clashes) for _ in range(RESTARTS)]
    return min(found, key=lambda grouping: clashes[grouping[:, None] == grouping].sum())


def _improved(grouping: Grouping, clashes: NDArray[np.float64]) -> Grouping:
    """Swap neurons for as long as that lowers the clashes within groups."""
    totals = clashes @ np.eye(grouping.max() + 1)[grouping]  # (H, S): of each neuron with each group
    neurons, swapped = np.arange(len(grouping)), True
    while swapped:
        swapped = False
        for i in neurons:
            own = grouping[i]
            gains = totals[i, own] - totals[i, grouping] + totals[neurons, grouping] - totals[:, own] + 2 * clashes[i]
            gains[grouping == own] = 0
            if gains[j := gains.argmax()] > 1e-9 * totals[i].sum() + 1e-15:  # rounding must not swap for ever
                totals[:, own] += clashes[j] - clashes[i]
                totals[:, grouping[j]] -= clashes[j] - clashes[i]
                grouping[i], grouping[j], swapped = grouping[j], own, True
    return grouping


class _Translation(Trainee):
    """Events whose supports are linear in their own group's supports, and from which the old state can be read.

    At first, each of a group's K - 1 most important neurons has an event of its own.
    """

    def __init__(self, neurons: Neurons, grouping: Grouping, size: int) -> None:
        supports, hidden, spaces = neurons.supports, len(grouping), int(grouping.max()) + 1
        self.neurons, self.size = neurons, size
        self.threads = 1 if hidden < MIN_THREADED_NEURONS else None
        self.centre, self.spread = supports.mean(0), supports.std(0, correction=0).clamp(min=1e-3)
        self.supports = (supports - self.centre) / self.spread
        self.members = supports.new_tensor(np.arange(size * spaces)[:, None] % spaces == grouping)  # (E, H)
        self.encoder, self.decoder = nn.Linear(hidden, size * spaces), nn.Linear(size * spaces, hidden)
        super().__init__(nn.ModuleList([self.encoder, self.decoder]).to(supports))
        own, ranked = torch.zeros_like(self.members), neurons.importance.argsort(descending=True).numpy(force=True)
        for space in range(spaces):
            for k, j in enumerate(ranked[grouping[ranked] == space][: size - 1]):
                own[k * spaces + space, j] = FIRST_GAIN * neurons.signs[j]
        with torch.no_grad():
            self.encoder.weight.mul_(FIRST_NOISE).add_(own * self.spread)
            self.encoder.bias.copy_(own @ self.centre)

    def events(self, supports: Tensor) -> Tensor:
        return settle(torch.addmm(self.encoder.bias, supports, (self.encoder.weight * self.members).T), self.size)

    def loss(self, step: int) -> Tensor:
        rows = torch.randint(len(self.supports), (FIT_BATCH,), device=self.supports.device)
        error = self.decoder(self.events(self.supports[rows])) - self.neurons.states[rows]
        return (error @ self.neurons.influence * error).sum(1).mean()


def rebuild(run: Run, neurons: Neurons, grouping: Grouping, size: int) -> SpaceModel:
    """The model with one space of `size` events for each group, its patterns derived from the old ones."""
    model, fit = neurons.model, _Translation(neurons, grouping, size)
    train(run, fit, FIT_STEPS, optimizer=lambda parameters: Adam(parameters, FIT_RATE), name="translate")
    reduced = SpaceModel(int(grouping.max()) + 1, size, model.vocabulary).to(model.wh)
    with torch.no_grad():
        encoder = fit.encoder.weight * fit.members / fit.spread  # (E, H)
        decoder, rest = _least_squares(fit.events(fit.supports), neurons.states)  # h ≈ decoder @ state + rest
        reduced.wx.copy_(encoder @ model.wx)
        reduced.wh.copy_(encoder @ model.wh @ decoder)
        reduced.bh.copy_(encoder @ (model.bh + model.wh @ rest - fit.centre) + fit.encoder.bias)
        reduced.wy.copy_(model.wy @ decoder)
        reduced.by.copy_(model.by + model.wy @ rest)
    return reduced


@torch.no_grad()
def prune(model: SatRNN, sample: Sample, units: int) -> SatRNN:
    """The control: the neurons whose weights are largest in size. The others are held at their means."""
    seen = torch.from_numpy(sample.counts > 0).to(model.wh.device)
    incoming, outgoing = torch.cat([model.wx[:, seen], model.wh], 1), torch.cat([model.wy[seen], model.wh])
    kept = (incoming.norm(dim=1) * outgoing.norm(dim=0)).topk(units).indices.sort().values
    held = sample.states(model).mean(0).index_fill(0, kept, 0)
    bh, by = model.bh + model.wh @ held, model.by + model.wy @ held
    return SatRNN.of(model.wx[kept], model.wh[kept][:, kept], bh[kept], model.wy[:, kept], by, model.vocabulary)


def _least_squares(sources: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
    """The matrix and the offset that best give each row of `targets` from that of `sources`."""
    joint, n = covariance(torch.cat([sources, targets], 1).double()), sources.shape[1]
    matrix = torch.linalg.solve(joint[:n, :n] + RIDGE * joint.new_ones(n).diag(), joint[:n, n:]).T.to(targets)
    return matrix, targets.mean(0) - matrix @ sources.mean(0)
