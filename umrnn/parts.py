"""The parts of a network that can be ranked and ablated, and the names that are printed for them."""

import re
from typing import Literal, NamedTuple

from torch import Tensor

from train_harness.errors import UserError
from umrnn.model import Network


class Pattern(NamedTuple):
    """A weight: from an input to a sum (`x`), from a unit to a sum (`h`), or from a unit to an output (`y`).

    In a one-layer tanh or ReLU network, sum j is that of unit j.
    """

    kind: Literal["x", "h", "y"]
    source: int
    destination: int


class Neuron(NamedTuple):
    """A number in the state, counted from 0. Its name counts from 1, as events do."""

    unit: int


Part = Pattern | Neuron


def name(part: Part, model: Network) -> str:
    """`h3` for a neuron, and `'e':h3`, `h3:h7` or `h7:0x0A` for a pattern."""
    if isinstance(part, Neuron):
        return model.unit_names[part.unit]
    sources = model.vocabulary.labels if part.kind == "x" else model.unit_names
    destinations = model.outputs.labels if part.kind == "y" else model.sum_names
    return f"{sources[part.source]}:{destinations[part.destination]}"


def exists(part: Part, model: Network) -> bool:
    """Whether the model has this neuron, or a weight between these two ends."""

    def within(index: int, *spans: slice) -> bool:
        return any(span.start <= index < span.stop for span in spans)

    spans = model.spans
    match part:
        case Neuron(unit):
            return 0 <= unit < model.hidden
        case Pattern("x", source, destination):
            return 0 <= source < len(model.vocabulary) and within(destination, spans[0].sums)
        case Pattern("y", source, destination):
            return within(source, spans[-1].h) and 0 <= destination < len(model.outputs)
    return any(
        within(part.source, span.h) and within(part.destination, *(fed.sums for fed in spans[n : n + 2]))
        for n, span in enumerate(spans)
    )


def parse(text: str | Part, model: Network) -> Part:
    """The inverse of `name`. A symbol may also stand without its quotes, or in hexadecimal."""
    readings: list[Part] = [] if isinstance(text, str) else [text]
    if isinstance(text, str):
        units, sums = ({name: n for n, name in enumerate(names)} for names in (model.unit_names, model.sum_names))
        readings.append(Neuron(units.get(text, -1)))
        for colon in re.finditer(":", text):
            source, destination = text[: colon.start()], text[colon.end() :]
            readings.append(Pattern("h", units.get(source, -1), sums.get(destination, -1)))
            if (token := model.vocabulary.find(source)) is not None:
                readings.append(Pattern("x", token, sums.get(destination, -1)))
            if (token := model.outputs.find(destination)) is not None:
                readings.append(Pattern("y", units.get(source, -1), token))
    if part := next((part for part in readings if exists(part, model)), None):
        return part
    examples = Pattern("x", 0, 0), Pattern("h", 0, 0), Pattern("y", model.spans[-1].h.start, 0)
    raise UserError(
        f"The model has no {text}. Name a neuron from {model.unit_names[0]} to {model.unit_names[-1]}, "
        f"or a pattern such as {', '.join(name(example, model) for example in examples)}."
    )


def unit_of(neuron: str | int | Neuron, model: Network) -> int:
    """A neuron's place in the state, from its name or that place."""
    part = parse(Neuron(neuron) if isinstance(neuron, int) else neuron, model)
    if not isinstance(part, Neuron):
        raise UserError(f"{neuron} is a pattern. Name a neuron, such as {model.unit_names[0]}.")
    return part.unit


def matrices(model: Network) -> list[tuple[Pattern, Tensor]]:
    """Each matrix of weights, after the pattern in its first row and column."""
    found: list[tuple[Pattern, Tensor]] = []
    for n, (layer, span) in enumerate(zip(model.layers, model.spans, strict=True)):
        below = Pattern("h", model.spans[n - 1].h.start, span.sums.start) if n else Pattern("x", 0, 0)
        found += [(below, layer.wx), (Pattern("h", span.h.start, span.sums.start), layer.wh)]
    return [*found, (Pattern("y", model.spans[-1].h.start, 0), model.wy)]
