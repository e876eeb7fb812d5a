"""The model that reads a task's examples and orders its search, and the file that holds it.

It is a perceptron with two hidden layers, from a property signature to a logit for each output. Features, outputs and
strategies all go by name, so a model still works when the search has gained or lost some.
"""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load, save

from tensor_computer.language.stored import tree_from_json, tree_to_json
from tensor_computer.language.tree import Function
from tensor_computer.language.values import schema_from_json, schema_to_json
from tensor_computer.learn.odds.signatures import Column, Signature, signature
from tensor_computer.learn.odds.table import NearMisses, Odds, prior
from train_harness.errors import UserError
from train_harness.storage import read_bytes

Floats: TypeAlias = NDArray[np.float32]
Tallies: TypeAlias = Mapping[str, Mapping[str, tuple[float, float]]]  # by situation and strategy: successes and work

FORMAT, VERSION = "tensor-computer odds", 1
MAX_BYTES = 32 << 20
SHIPPED = Path(__file__).with_name("odds.safetensors")
LAYERS = ("first", "second", "last")
USES, CALLS = "uses", "calls"  # the groups of outputs that are each true or false: a type is used, a routine is called
MOST_DELAY = 4.0  # bits
MOST_ROUTINES, LEAST_CHANCE = 6, 0.02  # that one bank tries
LEAST_SHARE, MOST_SHARE = 1 / 8, 4.0  # of a strategy's usual effort


class Guide:
    """What orders a search. This one reads no examples."""

    def odds(self, arguments: Sequence[Column], result: Column, bits: int | None) -> Odds:
        """The odds for a task with these rows."""
        return prior(bits is not None)

    def reweighted(self, odds: Odds, near_misses: NearMisses) -> Odds:
        """The odds once a search has found some trees that are partly right."""
        return odds

    def share(self, situation: str, strategy: str) -> float:
        """What a strategy's effort is multiplied by."""
        return 1.0


@dataclass(eq=False)
class Model(Guide):
    """An output is a choice, `uses TYPE`, or `calls NUMBER` for a routine of the library."""

    features: Sequence[str]
    outputs: Sequence[str]
    weights: Mapping[str, Floats]  # for each layer, `LAYER` of (inputs, outputs), and `LAYER_bias`
    library: Sequence[Function] = ()
    tallies: Tallies = field(default_factory=dict)

    def logits(self, found: Signature) -> Floats:
        """One for each output."""
        known, weights = [name for name in found if name in self._rows], self.weights
        strengths = np.array([found[name] for name in known], np.float32)
        values = strengths @ weights["first"][[self._rows[name] for name in known]] + weights["first_bias"]
        for layer in LAYERS[1:]:
            values = np.maximum(values, 0) @ weights[layer] + weights[f"{layer}_bias"]
        return values

    def chances(self, found: Signature) -> dict[str, float]:
        """Each output's probability: within its group for a choice, and on its own for the others."""
        odds = np.exp(np.clip(self.logits(found).astype(np.float64), -40, 40))
        groups, alone = self._groups
        chances = odds / np.where(alone, 1 + odds, np.bincount(groups, odds)[groups])
        return dict(zip(self.outputs, chances.tolist(), strict=True))

    def odds(self, arguments: Sequence[Column], result: Column, bits: int | None) -> Odds:
        """The odds for a task with these rows."""
        chances = self.chances(signature(arguments, result, bits))
        uses = {name.removeprefix(f"{USES} "): chances[name] for name in self.outputs if name.startswith(USES)}
        calls = [(each, chances[f"{CALLS} {at}"]) for at, each in enumerate(self.library) if each.schema.bits == bits]
        likeliest = sorted(calls, key=lambda call: -call[1])[:MOST_ROUTINES]
        return replace(
            prior(bits is not None).mixed_with(chances),
            delays={kind: min(MOST_DELAY, -math.log2(chance)) for kind, chance in uses.items()},
            routines=[(routine, -math.log2(chance)) for routine, chance in likeliest if chance >= LEAST_CHANCE],
        )

    def reweighted(self, odds: Odds, near_misses: NearMisses) -> Odds:
        """The odds once a search has found some trees that are partly right."""
        return odds.favouring(near_misses) if near_misses else odds

    def share(self, situation: str, strategy: str) -> float:
        """A strategy's successes, over those that its work would have brought to the average one. Both start at 1."""
        if strategy not in (tallies := self.tallies.get(situation, {})):
            return 1.0
        all_successes, all_work = map(sum, zip(*tallies.values(), strict=True))
        successes, work = tallies[strategy]
        return min(MOST_SHARE, max(LEAST_SHARE, (1 + successes) / (1 + all_successes * work / (1 + all_work))))

    def to_bytes(self) -> bytes:
        """A safetensors file, with all but the weights as JSON in the tensor `description`."""
        library = [[schema_to_json(each.schema), tree_to_json(each.results[0])] for each in self.library]
        parts = {"features": self.features, "outputs": self.outputs, "library": library, "tallies": self.tallies}
        description = json.dumps({"format": FORMAT, "version": VERSION} | parts, separators=(",", ":"))
        halves = {name: np.ascontiguousarray(each, np.float16) for name, each in self.weights.items()}
        return save(halves | {"description": np.frombuffer(description.encode(), np.uint8)})

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self.features)}

    @cached_property
    def _groups(self) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
        """Each output's group, and whether it is true or false on its own."""
        names = [output.split()[0] for output in self.outputs]
        return np.unique(names, return_inverse=True)[1], np.isin(names, (USES, CALLS))


@cache
def shipped_model() -> Model:
    """The model that comes with the package."""
    return load_model(SHIPPED)


def load_model(path: str | Path) -> Model:
    """The model in a file."""
    return model_from(read_bytes(Path(path).expanduser(), MAX_BYTES), str(path))


def model_from(contents: bytes, name: str) -> Model:
    """The model that `to_bytes` stored."""
    try:
        tensors = load(contents)
        stored = json.loads(tensors.pop("description").tobytes())
        if stored["format"] != FORMAT:
            raise ValueError
        if (version := int(stored["version"])) <= VERSION:
            return _checked(stored, {layer: each.astype(np.float32) for layer, each in tensors.items()})
    except (
        SafetensorError,
        UserError,
        ArithmeticError,
        AttributeError,
        LookupError,
        RecursionError,
        TypeError,
        ValueError,
    ):
        raise UserError(f"{name}: not the odds.safetensors that +experiment=odds writes, or a damaged one.") from None
    raise UserError(f"{name}: odds of version {version}, and this release reads version {VERSION}. Upgrade to open it.")


def _checked(stored: Any, weights: dict[str, Floats]) -> Model:
    """A model whose parts fit together, or else a built-in exception."""
    schemas = [schema_from_json(schema) for schema, _ in stored["library"]]
    library = [
        Function("routine", schema, (tree_from_json(tree, schema),))
        for schema, (_, tree) in zip(schemas, stored["library"], strict=True)
    ]
    tallies = {
        situation: {strategy: (float(successes), float(work)) for strategy, (successes, work) in each.items()}
        for situation, each in stored["tallies"].items()
    }
    model = Model([*map(str, stored["features"])], stored["outputs"], weights, library, tallies)
    width = len(model.features)
    for layer in LAYERS:
        inputs, outputs = weights[layer].shape
        if inputs != width or weights[f"{layer}_bias"].shape != (outputs,):
            raise ValueError
        width = outputs
    counts = np.array([pair for each in tallies.values() for pair in each.values()])
    if (counts < 0).any() or not all(np.isfinite(each).all() for each in (counts, *weights.values())):
        raise ValueError
    if not {f"{CALLS} {at}" for at in range(len(library))} <= model.chances({}).keys():
        raise ValueError
    return model
