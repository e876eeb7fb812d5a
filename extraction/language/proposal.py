"""An event space of the user's own, from a regular expression or from labels: `python analyze.py analysis=space`.

Shapes: P positions.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from extraction import showing
from extraction.language.analysis import track
from extraction.language.causal import LEAST_TRIALS, Mechanism
from extraction.language.corpus import Corpus
from extraction.language.texts import LEAST_HELD_OUT, Texts, divided, most_positions, on_cpu, predicts_own_inputs
from extraction.language.variables import MAX_EVENTS, Variable, table
from train_harness.errors import UserError
from train_harness.storage import read_text
from umrnn.model import Network, Readable
from umrnn.questions.probes import HELD_OUT, groups
from umrnn.sequences import Sequences
from umrnn.spaces.named import EventSpace
from umrnn.study import Study, Trace, UnsuitedError

PAGE = "Your space"
MAX_FILE_BYTES = 2**24
MAX_CATEGORIES = 64
Proposal = str | re.Pattern[str] | Sequence[Hashable] | Tensor | np.ndarray
"""A regular expression; or for each position an integer, a truth value or a string."""


class Labelled(NamedTuple):
    """Texts, a variable's values along each, and names for the values unless they are amounts."""

    texts: Texts
    fitted: Tensor
    held_out: Tensor
    names: dict[int, str] | None


def score_space(model: Network, text: Readable, proposal: Proposal, name: str = "space", seed: int = 0) -> Variable:
    """Fit an event space on the first three quarters of a text, and score it on the rest.

    A regular expression has an event for each of its groups, or else for its matches, and one for all other symbols.
    """
    return _scored(_labelled(model, model.read(text), proposal, seed), proposal, name, seed)


def _scored(labelled: Labelled, proposal: Proposal, name: str, seed: int) -> Variable:
    texts, values, held_out, names = labelled
    corpus = texts.fitted
    space = EventSpace.fitted(name, corpus.model, corpus.states, values, len(names) if names else MAX_EVENTS, names)
    mechanism = Mechanism.fitted(corpus, values, space, Transitions(corpus, values))
    description = f"/{_pattern(proposal)}/" if isinstance(proposal, str | re.Pattern) else "the labels given"
    return Variable.scored(mechanism, description, texts, held_out, seed)


def _pattern(expression: str | re.Pattern[str]) -> str:
    return expression if isinstance(expression, str) else expression.pattern


def _labelled(model: Network, data: Sequences, proposal: Proposal, seed: int) -> Labelled:
    if data.inputs.is_floating_point() or data.has_real_targets:
        raise UnsuitedError("A space of your own needs a model whose inputs are symbols and whose outputs are classes.")
    model, positions = on_cpu(model), len(data)
    data = data.head(round(most_positions(model) / (1 - HELD_OUT))).to(model.wy)
    cut = len(data) - math.ceil(HELD_OUT * len(data))
    if not cut:
        raise UserError("The data is too short to hold out a part of it.")
    origin = f"Fitted on the first {cut:,} symbols, and scored on the next {len(data) - cut:,}."
    texts = Texts(Corpus(model, data.head(cut)), Corpus(model, data.span(cut, len(data))), origin)
    if not isinstance(proposal, str | re.Pattern):
        values, names = _numbered(proposal, positions)
        labelled = Labelled(texts, values[:cut], values[cut : len(data)], names)
    elif len(data) < LEAST_HELD_OUT and predicts_own_inputs(model, data):
        texts = divided(model, data, seed)
        fitted, held_out = (groups(model, corpus.data, proposal) for corpus in (texts.fitted, texts.held_out))
        labelled = Labelled(texts, fitted, held_out, _group_names(proposal))
    else:
        values = groups(model, data, proposal)
        labelled = Labelled(texts, values[:cut], values[cut:], _group_names(proposal))
    for part, values in (("fitted", labelled.fitted), ("held-out", labelled.held_out)):
        if len(values.unique()) < 2:
            raise UserError(
                f"The same event holds all through the {part} text, so nothing can track it. {texts.origin}"
            )
    return labelled


def _group_names(expression: str | re.Pattern[str]) -> dict[int, str]:
    pattern = re.compile(expression)
    if pattern.groups >= MAX_CATEGORIES:
        raise UserError(f"The expression has {pattern.groups:,} groups, and a space at most {MAX_CATEGORIES} events.")
    usual = {n: f"group {n}" for n in range(1, pattern.groups + 1)} if pattern.groups > 1 else {1: "inside"}
    return {0: "outside"} | usual | {number: name for name, number in pattern.groupindex.items()}


def _numbered(labels: Any, positions: int) -> tuple[Tensor, dict[int, str] | None]:
    """Integers as they are, and other labels in their order. A text's may include its last symbol, never read."""
    listed = labels.tolist() if isinstance(labels, Tensor | np.ndarray) else list(labels)
    if listed and isinstance(listed[0], list):  # one for each sequence
        listed = [label for row in listed for label in row]
    if len(listed) not in (positions, positions + 1):
        raise UserError(f"There are {len(listed):,} labels for {positions:,} positions. Give one for each input.")
    if len(listed) > positions and listed.count(listed[0]) == 1 and _whole_number(str(listed[0])) is None:
        raise UserError(
            f"There is one label more than the {positions:,} positions, and the first, {listed[0]!r:.40}, never comes "
            "again. Remove it if it is a heading, or else remove the last label."
        )
    texts = [str(label) for label in listed[:positions]]
    amounts = {text: _whole_number(text) for text in set(texts)}
    if None not in amounts.values():
        return torch.tensor([amounts[text] for text in texts]), None
    if len(distinct := sorted(amounts)) > MAX_CATEGORIES:
        raise UserError(
            f"There are {len(distinct):,} different labels, and a space has at most {MAX_CATEGORIES} events. "
            "Give fewer, or only whole numbers, which are put in ranges."
        )
    numbers = {text: number for number, text in enumerate(distinct)}
    return torch.tensor([numbers[text] for text in texts]), dict(enumerate(distinct))


def _whole_number(text: str) -> int | None:
    """The value of 12, of 12.0, or of 1.2e+01 as `numpy.savetxt` writes it."""
    if not re.fullmatch(r"[-+]?[0-9]{1,18}(\.[0-9]*)?([eE][-+][0-9]{2})?", text):
        return None
    number = Decimal(text)
    return int(number) if number == int(number) and abs(number) < 10**18 else None


def read_labels(path: str | Path) -> list[str]:
    """The labels in a file, one a line."""
    labels = [line.strip() for line in read_text(path, MAX_FILE_BYTES).rstrip().splitlines()]
    if "" in labels:
        raise UserError(f"{path}, line {labels.index('') + 1}: is empty. Give a label for each input, one a line.")
    return labels


class Transitions:
    """An update that is learned from labels: the commonest next value, for a value and the last two symbols.

    Where those were never seen together it goes by the last symbol, and then by the value alone.
    """

    def __init__(self, corpus: Corpus, values: Tensor) -> None:
        counts: defaultdict[tuple[Any, ...], Counter[int]] = defaultdict(Counter)
        labels, symbols = values.tolist(), corpus.symbols
        for t in corpus.data.ages.nonzero()[:, 0].tolist():
            for key in _keys(labels[t - 1], symbols[t - 1], symbols[t]):
                counts[key][labels[t]] += 1
        self.successors = {key: counter.most_common(1)[0][0] for key, counter in counts.items()}

    def __call__(self, symbols: list[str], value: int, previous: str) -> list[int]:
        """The value after each symbol."""
        values = []
        for symbol in symbols:
            known = (self.successors[key] for key in _keys(value, previous, symbol) if key in self.successors)
            value, previous = next(known, value), symbol
            values.append(value)
        return values


def _keys(value: int, previous: str, symbol: str) -> list[tuple[Any, ...]]:
    return [(value, previous, symbol), (value, symbol), (value,)]


@dataclass(frozen=True)
class Space:
    """The analysis, with the settings that `conf/analysis/space.yaml` explains."""

    regex: str | None = None
    labels: str | None = None
    name: str = "space"

    def check(self, model: Network, tokens: Readable, trace: Trace) -> None:
        """Refuse a proposal that cannot be read, before any training."""
        data, proposal = model.read(tokens), self._proposal()
        if isinstance(proposal, str):
            groups(model, data.head(1), proposal)
        else:
            _labelled(model, data, proposal, 0)

    def _proposal(self) -> str | list[str]:
        if (self.regex is None) == (self.labels is None):
            raise UserError(
                "analysis=space needs one of analysis.space.regex=EXPRESSION and analysis.space.labels=FILE."
            )
        return str(self.regex) if self.labels is None else read_labels(self.labels)

    def __call__(self, study: Study) -> None:
        """Score the space, show it along the text, and write it as SN files."""
        proposal, seed = self._proposal(), study.run.seed
        labelled = _labelled(study.model, study.data, proposal, seed)
        variable, note = _scored(labelled, proposal, str(self.name), seed), labelled.texts.origin
        if variable.causal.trials < LEAST_TRIALS:
            note += f" The causal test needs {LEAST_TRIALS} trials: the text is short, or the space hardly matters."
        study.run.progress.say(f"\n{note}\n\n{table([variable])}")
        is_ordered = labelled.names is None or len(variable.space.events) == 2
        study.show(PAGE, note, table([variable]), track(labelled.texts, variable, is_ordered))
        showing.write_spaces(study, [variable.space], "space")
        study.summary["space"] = variable.record()
