"""Protocol A at one position: the patterns and chains behind a prediction, and what removing one really does.

Row d of every (D + 1, ...) tensor belongs to step t - d. Shapes: D offsets, H units, V symbols.
Log-probabilities are in nats.
"""

import re
from typing import Literal, NamedTuple

import torch
from torch import Tensor

from train_harness.errors import UserError
from umrnn.model import SatRNN, Tokens
from umrnn.protocol_a import DEPTH, Scoring, check_depth, trace


class Pattern(NamedTuple):
    """A weight: from an input symbol to a neuron (`x`), between neurons (`h`), or to an output symbol (`y`)."""

    kind: Literal["x", "h", "y"]
    source: int
    destination: int


class Neuron(NamedTuple):
    """A hidden unit, counted from 0. Its name counts from 1, as events do."""

    unit: int


class Ranked(NamedTuple):
    """A pattern, its attribution, and the offset at which it reaches that."""

    pattern: Pattern
    attribution: float
    offset: int


class Chain(NamedTuple):
    """A path from the symbol at `offset` through one neuron a step. All chains' `flow` sums to the input's effect."""

    offset: int
    neurons: tuple[int, ...]
    flow: float  # the product of the weights and gates along it, times g(t, 0) at its end


class Ablation(NamedTuple):
    """What removing something over the traced steps does to log P of the next symbol."""

    attribution: float
    estimate: float  # to first order
    change: float  # by running the model without it


def attributions(
    model: SatRNN, g: Tensor, gates: Tensor, tokens: Tensor, scoring: Scoring = "exact"
) -> tuple[Tensor, Tensor, Tensor]:
    """Every pattern's attribution, laid out as wx (H, V), wh (H, H) and the predicted symbol's row of wy (H,)."""
    inputs, between = _flows(g, gates, scoring)
    peaks = g.new_zeros(len(model.vocabulary), model.hidden)
    peaks.scatter_reduce_(0, tokens[:, None].expand_as(g), inputs, "amax")
    return (model.wx * peaks.T).abs(), (model.wh * between.amax(0)[:, None]).abs(), g[0].abs()


def _flows(g: Tensor, gates: Tensor, scoring: Scoring) -> tuple[Tensor, Tensor]:
    """What multiplies an input weight, and a recurrent one, at each offset of its source: two of (D + 1, H)."""
    gated, nothing = (g * gates).abs(), torch.zeros_like(g[:1])
    return gated if scoring == "exact" else torch.cat([nothing, g[1:].abs()]), torch.cat([nothing, gated[:-1]])


@torch.no_grad()
def input_effects(model: SatRNN, text: Tokens, depth: int = DEPTH) -> Tensor:
    """`Explanation.inputs` at every position, (P, D + 1), with zeros for offsets before the text."""
    check_depth(depth)
    tokens, table = model.tokens(text), model.wx.T.contiguous()
    effects = table.new_empty(len(tokens) - 1, depth + 1)
    gates = weights = table.new_zeros(depth, model.hidden)
    for start, states in model.blocks(tokens):
        stop = start + len(states)
        gates = torch.cat([gates[len(gates) - depth :], 1 - states.square()])
        weights = torch.cat([weights[len(weights) - depth :], table[tokens[start:stop]]])
        g = model.output_gradient(states, tokens[start + 1 : stop + 1])
        for d in range(depth + 1):
            steps = slice(depth - d, len(gates) - d)
            effects[start:stop, d] = torch.linalg.vecdot(g.mul_(gates[steps]), weights[steps])
            g = g @ model.wh
    return effects


class Explanation:
    """The prediction made at `position`, of the symbol after it, traced `depth` steps back."""

    @torch.no_grad()
    def __init__(
        self, model: SatRNN, text: Tokens, position: int, depth: int = DEPTH, scoring: Scoring = "exact"
    ) -> None:
        check_depth(depth)
        tokens = model.tokens(text)
        check_position(position, len(tokens))
        reach = min(depth, position) + 1
        states = model.wh.new_zeros(1, model.hidden)
        for _, block in model.blocks(tokens[: position + 2]):
            states = torch.cat([states, block])[-reach - 1 :]
        # Differences of log-probabilities near zero need the digits.
        self.model = _copied(model).double()
        self.position, self.scoring, self.target = position, scoring, tokens[position + 1]
        self.tokens, self.states = tokens[position + 1 - reach : position + 1].flip(0), states.double().flip(0)
        self.gates = 1 - self.states[:-1].square()  # `states` has one more row: the state before the first traced step
        self.log_probabilities = self.model.read_out(self.states[0]).log_softmax(0)
        self.g = trace(self.model, self.model.output_gradient(self.states[0], self.target)[None], self.gates[None])[0]
        self.attributions = attributions(self.model, self.g, self.gates, self.tokens, scoring)

    def patterns(self, count: int = 10) -> list[Ranked]:
        """The patterns with the largest attributions, largest first."""
        found: list[Ranked] = []
        inputs, between = _flows(self.g, self.gates, self.scoring)
        x, h, y = self.attributions
        for score, j, b in _largest(x, count):
            found.append(Ranked(Pattern("x", b, j), score, int((inputs[:, j] * (self.tokens == b)).argmax())))
        found += [Ranked(Pattern("h", j, k), score, int(between[:, k].argmax())) for score, k, j in _largest(h, count)]
        found += [Ranked(Pattern("y", j, int(self.target)), score, 0) for score, _, j in _largest(y[None], count)]
        return sorted(found, key=lambda ranked: -ranked.attribution)[:count]

    def inputs(self) -> Tensor:
        """The effect (D + 1,) of each symbol read: the gradient of log P with respect to its one-hot input."""
        return (self.model.wx.T[self.tokens] * self.gates * self.g).sum(1)

    def chains(self, count: int = 5) -> list[Chain]:
        """The chains of largest |flow| among all H^(d + 1) from each offset d, strongest first."""
        # onward[d, j] is the largest |flow| from neuron j at offset d. It is exact, so a beam of `count` misses none.
        onward, sizes = self.g.abs(), self.model.wh.abs()
        for d in range(1, len(onward)):
            onward[d] = (sizes * (self.gates[d - 1] * onward[d - 1])[:, None]).amax(0)
        first = self.model.wx.T[self.tokens] * self.gates
        beam = [(best, Chain(d, (j,), first[d, j].item())) for best, d, j in _largest(first.abs() * onward, count)]
        for d in range(len(onward) - 1, 0, -1):
            grown = []
            for best, (offset, neurons, flow) in beam:
                if offset < d:
                    grown.append((best, Chain(offset, neurons, flow)))
                    continue
                flows = flow * self.model.wh[:, neurons[-1]] * self.gates[d - 1]
                for bound, _, k in _largest(flows.abs()[None] * onward[d - 1], count):
                    grown.append((bound, Chain(offset, (*neurons, k), flows[k].item())))
            beam = sorted(grown, key=lambda entry: -entry[0])[:count]
        return [chain._replace(flow=chain.flow * self.g[0, chain.neurons[-1]].item()) for _, chain in beam]

    def ablate(self, part: Pattern | Neuron | str) -> Ablation:
        """Remove a pattern, or hold a neuron at 0, and run the traced steps again. A string is a `name`."""
        part = parse(part, self.model) if isinstance(part, str) else part
        model, gated, (x, h, y) = self.model, self.g * self.gates, self.attributions
        cut = _copied(model)
        match part:
            case Neuron(j):
                cut.wx[j], cut.wh[j], cut.bh[j] = 0, 0, 0
                effects = self.g[:, j] * self.states[:-1, j]
                attribution = effects.abs().max()
            case Pattern("x", b, j):
                cut.wx[j, b] = 0
                attribution, effects = x[j, b], model.wx[j, b] * gated[:, j] * (self.tokens == b)
            case Pattern("h", j, k):
                cut.wh[k, j] = 0
                attribution, effects = h[k, j], model.wh[k, j] * gated[:, k] * self.states[1:, j]
            case Pattern(_, j, b):
                cut.wy[b, j] = 0
                error = (self.target == b).double() - self.log_probabilities[b].exp()
                attribution, effects = y[j] * (self.target == b), model.wy[b, j] * error * self.states[0, j]
        return Ablation(attribution.item(), -effects.sum().item(), self._replayed(cut) - self._replayed(model))

    def _replayed(self, model: SatRNN) -> float:
        logits, _ = model(self.tokens.flip(0), self.states[-1])
        return logits[-1].log_softmax(0)[self.target].item()


def _copied(model: SatRNN) -> SatRNN:
    return SatRNN.of(**model.state_dict(), vocabulary=model.vocabulary).requires_grad_(False)


def _largest(scores: Tensor, count: int) -> list[tuple[float, int, int]]:
    """(score, row, column) of a matrix's largest entries above zero."""
    values, places = scores.flatten().topk(min(count, scores.numel()))
    pairs = zip(values.tolist(), places.tolist(), strict=True)
    return [(value, *divmod(place, scores.shape[1])) for value, place in pairs if value > 0]


def check_position(position: int, symbols: int) -> None:
    """Refuse a position at which a text of this length has no prediction."""
    if not 0 <= position < symbols - 1:
        raise UserError(f"explain.position={position}: this text has predictions at positions 0 to {symbols - 2:,}.")


def name(part: Pattern | Neuron, model: SatRNN) -> str:
    """`h3` for a neuron, and `'e':h3`, `h3:h7` or `h7:0x0A` for a pattern."""
    if isinstance(part, Neuron):
        return f"h{part.unit + 1}"
    source = model.vocabulary.labels[part.source] if part.kind == "x" else f"h{part.source + 1}"
    destination = model.vocabulary.labels[part.destination] if part.kind == "y" else f"h{part.destination + 1}"
    return f"{source}:{destination}"


def parse(text: str, model: SatRNN) -> Pattern | Neuron:
    """The inverse of `name`. A symbol may also stand without its quotes, or in hexadecimal."""
    neurons = {f"h{j + 1}": j for j in range(model.hidden)}
    symbols = {
        spelling: token
        for token, (symbol, label) in enumerate(zip(model.vocabulary.symbols, model.vocabulary.labels, strict=True))
        for spelling in (
            label,
            symbol.decode(errors="surrogateescape"),
            f"0x{symbol.hex()}",
            f"0x{symbol.hex().upper()}",
        )
    }
    if text in neurons:
        return Neuron(neurons[text])
    for colon in re.finditer(":", text):
        source, destination = text[: colon.start()], text[colon.end() :]
        if source in neurons and destination in neurons:
            return Pattern("h", neurons[source], neurons[destination])
        if source in symbols and destination in neurons:
            return Pattern("x", symbols[source], neurons[destination])
        if source in neurons and destination in symbols:
            return Pattern("y", neurons[source], symbols[destination])
    raise UserError(
        f"Cannot ablate {text}. Name a neuron from h1 to h{model.hidden}, or a pattern such as e:h1, h1:h2 or h1:0x0A."
    )
