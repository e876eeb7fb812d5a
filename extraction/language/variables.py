"""A language model's variables: found without labels, and scored on held-out text."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor

from extraction.language import printing
from extraction.language.causal import Mechanism, passes
from extraction.language.rules import Rule
from extraction.language.search import Search
from extraction.language.texts import Texts, divided, predicts_own_inputs
from extraction.records import CausalScore
from train_harness.errors import UserError
from umrnn.model import Network, Readable
from umrnn.spaces.named import EventSpace
from umrnn.tables import Table

CANDIDATES = 16
PATIENCE = 4  # candidates in a row that give no variable, after which the search ends
ALIKE = 0.7  # a rule that correlates more with an earlier variable only restates it
MAX_EVENTS = 9  # a counter with more values has an event for each range of them


@dataclass(frozen=True, eq=False)
class Variable:
    """An event space, and its scores on held-out text."""

    space: EventSpace
    description: str
    values: Tensor  # (P,), along the held-out text
    accuracy: float  # of reading its event from the state, balanced over the events
    causal: CausalScore
    bpc_lost: float  # when it is erased from the state
    rule: Rule | None = None  # a space that was proposed has none

    @classmethod
    def scored(
        cls, mechanism: Mechanism, description: str, texts: Texts, values: Tensor, seed: int, rule: Rule | None = None
    ) -> Self:
        """Score a fitted mechanism on the held-out text, where its variable has `values`."""
        fitted, held_out, _ = texts
        accuracy = mechanism.space.accuracy(held_out.states, values)
        causal = mechanism.test(held_out, values, torch.Generator().manual_seed(seed))
        return cls(mechanism.space, description, values, accuracy, causal, mechanism.bits_lost(fitted, held_out), rule)

    @property
    def name(self) -> str:
        """As in the code."""
        return self.space.name

    @property
    def passes(self) -> bool:
        """Whether it passed the causal test."""
        return passes(self.causal)

    @property
    def python(self) -> str:
        """The function that updates it, if it has a rule."""
        return printing.function(self.name, self.rule) if self.rule else ""

    def record(self) -> dict[str, Any]:
        """For `summary.json`."""
        described = {"name": self.name, "description": self.description, "events": self.space.events}
        scores = {"accuracy": self.accuracy, "causal": self.causal._asdict(), "bpc_lost": self.bpc_lost}
        return described | scores | {"passes": self.passes}

    def __repr__(self) -> str:
        return str(table([self]))


class Discovery(NamedTuple):
    """Variables, and the other rules that were tried, with their descriptions."""

    variables: list[Variable]
    rejected: list[tuple[str, CausalScore]]


def table(variables: Sequence[Variable]) -> Table:
    """Their scores, side by side."""
    rows = [
        [
            each.name,
            each.description,
            *(round(share, 2) for share in (each.accuracy, each.causal.agreement, each.causal.control)),
            each.causal.trials,
            round(each.bpc_lost, 3),
            "yes" if each.passes else "no",
        ]
        for each in variables
    ]
    header = ["variable", "meaning", "read", "causal", "random", "trials", "bpc lost", "passes"]
    return Table("Variables, on held-out text", header, rows)


def find_variables(model: Network, text: Readable, seed: int = 0) -> list[Variable]:
    """The variables that a language model keeps, the most telling first. With a short text it writes its own."""
    if not predicts_own_inputs(model, data := model.read(text)):
        raise UserError("Variables are found in a model that predicts the next symbol of its own text.")
    return discover(divided(model, data, seed), seed).variables


def discover(texts: Texts, seed: int, stopping: Callable[[], bool] = lambda: False) -> Discovery:
    """Variables are the rules that pass the causal test on the text that they were fitted on."""
    corpus, generator = texts.fitted, torch.Generator().manual_seed(seed)
    found, earlier, rules = Discovery([], []), list[Tensor](), islice(Search(corpus).rules(), CANDIDATES)
    failures = 0
    while failures < PATIENCE and not stopping() and (rule := next(rules, None)):
        failures += 1
        name, values = printing.name(rule, [each.name for each in found.variables]), corpus.values(rule.run)
        if any(torch.stack([values, other]).double().corrcoef()[0, 1].abs() > ALIKE for other in earlier):
            continue
        space = EventSpace.fitted(name, corpus.model, corpus.states, values, MAX_EVENTS)
        mechanism, description = Mechanism.fitted(corpus, values, space, rule.run), printing.description(rule)
        if passes(score := mechanism.test(corpus, values, generator)):
            unseen = texts.held_out.values(rule.run)
            found.variables.append(Variable.scored(mechanism, description, texts, unseen, seed, rule))
            earlier.append(values)
            failures = 0
        else:
            found.rejected.append((description, score))
    return found
