"""The strongest chains of neurons from an input to a prediction, in one tanh or ReLU layer.

Row d of every (D + 1, ...) tensor belongs to step t - d. Shapes: D offsets, H units.
"""

from typing import NamedTuple

from torch import Tensor


class Chain(NamedTuple):
    """A path from the symbol at `offset` through one neuron a step. All chains' `flow` sums to gradient times input."""

    offset: int
    neurons: tuple[int, ...]
    flow: float  # the product of the weights and gates along it, times g(t, 0) at its end


def strongest(entering: Tensor, wh: Tensor, gates: Tensor, g: Tensor, count: int) -> list[Chain]:
    """The chains of largest |flow| among all H^(d + 1) from each offset d, strongest first.

    `entering` is what each step's input adds to the sums, and `gates` the slopes of the nonlinearity, both (D + 1, H).
    """
    # onward[d, j] is the largest |flow| from neuron j at offset d. It is exact, so a beam of `count` misses none.
    onward, sizes = g.abs(), wh.abs()
    for d in range(1, len(onward)):
        onward[d] = (sizes * (gates[d - 1] * onward[d - 1])[:, None]).amax(0)
    first = entering * gates
    beam = [(best, Chain(d, (j,), first[d, j].item())) for best, d, j in _largest(first.abs() * onward, count)]
    for d in range(len(onward) - 1, 0, -1):
        grown = []
        for best, (offset, neurons, flow) in beam:
            if offset < d:
                grown.append((best, Chain(offset, neurons, flow)))
                continue
            flows = flow * wh[:, neurons[-1]] * gates[d - 1]
            for bound, _, k in _largest(flows.abs()[None] * onward[d - 1], count):
                grown.append((bound, Chain(offset, (*neurons, k), flows[k].item())))
        beam = sorted(grown, key=lambda entry: -entry[0])[:count]
    return [chain._replace(flow=chain.flow * g[0, chain.neurons[-1]].item()) for _, chain in beam]


def _largest(scores: Tensor, count: int) -> list[tuple[float, int, int]]:
    """(score, row, column) of a matrix's largest entries above zero."""
    values, places = scores.flatten().topk(min(count, scores.numel()))
    pairs = zip(values.tolist(), places.tolist(), strict=True)
    return [(value, *divmod(place, scores.shape[1])) for value, place in pairs if value > 0]
