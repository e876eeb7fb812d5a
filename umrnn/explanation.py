"""One prediction explained: what each input, neuron and pattern really did to it, and what its gradients say.

Row d of every (D + 1, ...) tensor belongs to step t - d. Shapes: D offsets, S units, I inputs. Log P is in nats.
"""

from functools import cached_property
from typing import Literal, NamedTuple, get_args

import torch
from torch import Tensor

from train_harness.errors import UserError
from umrnn import ablation, chains, effects, ranking
from umrnn.ablation import KINDS, NEURON
from umrnn.cells import RELU, TANH
from umrnn.chains import Chain
from umrnn.effects import STEPS, Baseline, input_effects
from umrnn.model import Network, Readable
from umrnn.parts import Neuron, Part, Pattern, name, parse
from umrnn.prediction import DEPTH, Output, Prediction
from umrnn.protocol_a import Scoring, scoring_index
from umrnn.stacked import frozen
from umrnn.tables import Table, largest

__all__ = ["Ablation", "Explanation", "Neuron", "Pattern", "Ranked", "input_effects", "name", "parse"]

Listed = Literal["inputs", "occlusion", "integrated_gradients", "neurons", "patterns", "chains"]


class Ranked(NamedTuple):
    """A pattern or a neuron, its attribution, and the offset at which it reaches that."""

    pattern: Part
    attribution: float
    offset: int


class Ablation(NamedTuple):
    """What removing something over the traced steps does to the objective. It is negative if the part helped."""

    attribution: float
    estimate: float  # to first order
    change: float  # by running the model without it


class Explanation:
    """The prediction made at `position`, traced `depth` steps back.

    What is explained is the log P of the actual target, or of the output `target`; with `versus`, the difference of the
    two logits. For real targets it is -½ the squared error, or the value of the output `target`.
    """

    def __init__(
        self,
        model: Network,
        text: Readable,
        position: int,
        depth: int = DEPTH,
        scoring: Scoring = "exact",
        target: Output = None,
        versus: Output = None,
    ) -> None:
        scoring_index(scoring)
        self._native, self.data = frozen(model), model.read(text)
        self._prediction = Prediction.at(self._native, self.data, position, depth, target, versus)
        self.position, self.scoring, self.objective = position, scoring, self._prediction.objective
        self.target, self.tokens = self.objective.target, self._prediction.inputs.flip(0)
        self._precise, self._changes = self._prediction.double(), dict[Part, float]()

    @cached_property
    def model(self) -> Network:
        """A copy in float64: differences of log-probabilities near zero need the digits."""
        return frozen(self._native, torch.float64)

    @cached_property
    def _traced(self) -> ablation.Gradients:
        return ablation.gradients(self.model, self._precise)

    @cached_property
    def _matrices(self) -> list[ranking.Matrix]:
        return ranking.matrices(self.model, self._precise, self._traced, self.scoring)

    @property
    def states(self) -> Tensor:
        """(D + 2, S). The last row is the state before the first traced step."""
        return self._traced.states

    @property
    def g(self) -> Tensor:
        """(D + 1, S): the objective's gradient with respect to each state."""
        return self._traced.g

    @property
    def logits(self) -> Tensor:
        """The model's outputs here."""
        return self.model.read_out(self.states[0])

    @property
    def log_probabilities(self) -> Tensor:
        """Of every output."""
        return self.logits.log_softmax(0)

    def inputs(self) -> Tensor:
        """The effect (D + 1,) of each input: the objective as read, minus its mean with that input replaced by others.

        Positive means that it helped. The others are the text's most frequent inputs, weighted by their counts.
        """
        inputs, weights = effects.replacements(self._native, self.data)
        others = effects.Replacements(inputs.double() if inputs.is_floating_point() else inputs, weights.double())
        return (
            effects.replaced(self.model, self._precise, others.inputs) * others.shares(self._precise.inputs.flip(0))
        ).sum(1)

    def occlusion(self, baseline: Baseline = None) -> Tensor:
        """(D + 1,): the objective as read, minus its value with each input replaced by `baseline`, or by zeros."""
        instead = effects.baseline_input(self._native, baseline)[None]
        return effects.replaced(self._native, self._prediction, instead)[:, 0]

    def integrated_gradients(self, baseline: Baseline = None, steps: int = STEPS, by_input: bool = False) -> Tensor:
        """(D + 1,), which sums to the objective's rise from `baseline` at every step; or (D + 1, I) `by_input`."""
        found = effects.integrated_gradients(self._native, self._prediction, baseline, steps)
        return found if by_input else found.sum(1)

    def input_gradients(self) -> Tensor:
        """Gradient times input, (D + 1,). It is a slope: where neurons saturate, its sign need not be the effect's."""
        return (self._entering * self._traced.given[:, self.model.spans[0].sums]).sum(1)

    @property
    def _entering(self) -> Tensor:
        bottom = self.model.layers[0]
        return bottom.given(self._precise.inputs.flip(0)) - bottom.bx

    def neurons(self, count: int = 10) -> list[Ranked]:
        """The neurons whose ablation changes the objective most, largest first."""
        return self._ranked(self._all_neurons, self._neuron_changes, count)

    def patterns(self, count: int = 10) -> list[Ranked]:
        """The patterns whose ablation changes the objective most. In a large model only a shortlist is tried."""
        if not count:
            return []
        parts = ranking.shortlist(self.model, self._matrices, self._neuron_changes, len(self.tokens), count)
        return self._ranked(parts, ablation.changes(self.model, self._precise, parts), count)

    @cached_property
    def _all_neurons(self) -> Tensor:
        units = torch.arange(self.model.hidden, device=self.tokens.device)
        return torch.stack([torch.full_like(units, NEURON), units, units], 1)

    @cached_property
    def _neuron_changes(self) -> Tensor:
        return ablation.changes(self.model, self._precise, self._all_neurons)

    def _ranked(self, parts: Tensor, changes: Tensor, count: int) -> list[Ranked]:
        ranked = []
        for n in largest(changes, count):
            kind, source, destination = parts[n].tolist()
            part = Neuron(source) if kind == NEURON else Pattern(KINDS[kind], source, destination)
            attribution, offset, _ = self._first_order(part)
            self._changes[part] = changes[n].item()
            ranked.append(Ranked(part, attribution, offset))
        return ranked

    def _first_order(self, part: Part) -> tuple[float, int, float]:
        """Its attribution, the offset of that, and the estimate of its ablation."""
        if isinstance(part, Neuron):
            slopes = self.g[:, part.unit] * self.states[:-1, part.unit]
            return slopes.abs().max().item(), int(slopes.abs().argmax()), -slopes.sum().item()
        for matrix in self._matrices:
            place = torch.outer(matrix.destinations == part.destination, matrix.sources == part.source)
            if KINDS[matrix.kind] == part.kind and place.any():
                return matrix.attributions[place].item(), int(matrix.offsets[place]), matrix.estimates[place].item()
        return 0.0, 0, 0.0  # from an input that was not read

    def ablate(self, part: Part | str) -> Ablation:
        """Remove a pattern, or hold a neuron at 0, and run the traced steps again. A string is a `name`."""
        part = parse(part, self.model)
        if part not in self._changes:
            codes = {kind: code for code, kind in KINDS.items()}
            row = (NEURON, part.unit, 0) if isinstance(part, Neuron) else (codes[part.kind], *part[1:])
            parts = torch.tensor([row], device=self.tokens.device)
            self._changes[part] = ablation.changes(self.model, self._precise, parts).item()
        attribution, _, estimate = self._first_order(part)
        return Ablation(attribution, estimate, self._changes[part])

    @property
    def has_chains(self) -> bool:
        """Whether every path is a product of weights and slopes, as in one tanh or ReLU layer."""
        return [layer.cell for layer in self._native.layers] in ([TANH], [RELU])

    def chains(self, count: int = 5) -> list[Chain]:
        """The chains of neurons that carry the most of the gradient from an input, strongest first."""
        if not self.has_chains:
            raise UserError("Chains are defined for one tanh or ReLU layer. Use neurons() and patterns().")
        layer, states = self.model.layers[0], self.states[:-1]
        gates = 1 - states.square() if layer.cell is TANH else (states > 0).double()
        return chains.strongest(self._entering, layer.wh, gates, self.g, count)

    def read(self, offset: int) -> str:
        """The input at an offset, as it is printed."""
        step = self.tokens[offset]
        if step.is_floating_point():
            return f"[{', '.join(f'{value:.3g}' for value in step.tolist())}]"
        return self._native.vocabulary.labels[step]

    def table(self, of: Listed = "inputs", count: int = 10) -> Table:
        """The `count` strongest, by the names that the command line prints."""
        if of in ("occlusion", "integrated_gradients"):
            found = self.occlusion() if of == "occlusion" else self.integrated_gradients()
            return Table(
                f"Inputs, by {of.replace('_', ' ')} of {self.objective.name} against zeros",
                ["input", "offset", "attribution"],
                [[self.read(d), d, found[d].item()] for d in largest(found, count)],
            )
        if of == "inputs":
            found, slopes = self.inputs(), self.input_gradients()
            return Table(
                f"Inputs, by their effect on {self.objective.name}; positive means that it helped",
                ["input", "offset", "effect", "gradient × input"],
                [[self.read(d), d, found[d].item(), slopes[d].item()] for d in largest(found, count)],
            )
        if of == "chains":
            rows: list[list[str | float]] = [
                [chain.flow, chain.offset, " ".join([self.read(chain.offset), *(f"h{j + 1}" for j in chain.neurons)])]
                for chain in self.chains(count)
            ]
            return Table("Strongest chains of the gradient", ["flow", "offset", "path"], rows)
        if of not in ("neurons", "patterns"):
            raise UserError(f"There is no table of {of}. Choose from {', '.join(get_args(Listed))}.")
        ranked = self.neurons(count) if of == "neurons" else self.patterns(count)
        return self.ablations([each.pattern for each in ranked], of.capitalize())

    def ablations(self, parts: list[Part] | list[str], title: str = "Ablations") -> Table:
        """`ablate` for each of `parts`."""
        return Table(
            f"{title}, and the change in {self.objective.name} without each",
            ["removed", "change", "first order", "attribution"],
            [[name(parse(part, self.model), self.model), *reversed(self.ablate(part))] for part in parts],
        )

    def __str__(self) -> str:
        value = self.objective(self.logits)
        odds = "" if self.objective.is_linear or self.objective.is_real else f", a probability of {value.exp():.4g}"
        return f"Position {self.position:,} reads {self.read(0)}. There {self.objective.name} is {value:.4g}{odds}."

    def _repr_html_(self) -> str:
        tables = Table(str(self), [], []), self.table("inputs"), self.table("neurons")
        return "".join(table._repr_html_() for table in tables)
