"""Names for discovered spaces and classes, made from their members."""

import string
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from umrnn.spaces.model import SpaceModel
from umrnn.spaces.sample import Sample
from umrnn.vocabulary import Vocabulary

KINDS = {  # the narrowest first
    "white space": string.whitespace,
    "vowels": "aeiou",
    "brackets": "()[]{}<>",
    "digits": string.digits,
    "consonants": "bcdfghjklmnpqrstvwxyz",
    "capitals": string.ascii_uppercase,
    "small letters": string.ascii_lowercase,
    "punctuation": string.punctuation,
    "letters": string.ascii_letters,
}
PURITY = 0.85  # the share of a set's weight that must be of one kind, for it to be named so
LISTED = 3
MINOR = 0.2  # of the heaviest symbol's weight: lighter ones do not name an event
TELLING = 0.02  # the share of an event's probability that a side must explain to be named


def of_symbols(vocabulary: Vocabulary, weights: NDArray[Any]) -> str:
    """`vowels 'e' 'a' 'o' and 2 more`, for the symbols whose `weights` (V,) are above zero."""
    members = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights > 0)]
    listed = " ".join(vocabulary.labels[symbol] for symbol in members[:LISTED])
    listed += f" and {len(members) - LISTED} more" * (len(members) > LISTED)
    symbols, shares = [vocabulary.symbols[symbol] for symbol in members], weights[members] / weights[members].sum()
    kinds = {name: [len(s) == 1 and s in kind.encode() for s in symbols] for name, kind in KINDS.items()}
    kinds["non-ASCII"] = [not symbol.isascii() for symbol in symbols]
    fitting = [name for name, inside in kinds.items() if len(members) > 1 and shares[inside].sum() >= PURITY]
    return " ".join([*fitting[:1], listed])


@torch.no_grad()
def of_events(model: SpaceModel, sample: Sample) -> tuple[list[list[str]], list[str]]:
    """What each event (S, K) follows and precedes more often than by chance, and a name for each space.

    A space is named after the two of its events that tell most about those symbols, where other events do not.
    """
    events = model.probabilities(sample.states(model)).flatten(1)  # (N, S K)
    totals, symbols = events.sum(0), len(model.vocabulary)
    phrases: list[list[str]] = [[] for _ in totals]
    telling = np.zeros(len(totals))
    for word, tokens in (("after", sample.inputs), ("before", sample.outputs)):
        joint = events.new_zeros(symbols, len(totals)).index_add_(0, tokens, events)
        excess = (joint - tokens.bincount(minlength=symbols)[:, None] * totals / len(tokens)).clamp(min=0)
        telling += (excess**3 / excess.square().sum(1, keepdim=True).clamp(min=1e-12)).sum(0).numpy(force=True)
        for event, weights in enumerate(excess.T.numpy(force=True)):
            if weights.sum() > TELLING * totals[event]:
                major = weights * (weights >= MINOR * weights.max())
                phrases[event].append(f"{word} {of_symbols(model.vocabulary, major)}")
    names = np.array([", ".join(parts) or "anywhere" for parts in phrases]).reshape(model.spaces, -1).tolist()
    ranked = np.argsort(-telling.reshape(model.spaces, -1), kind="stable")
    return names, [" | ".join(own[k] for k in order[:2]) for own, order in zip(names, ranked, strict=True)]
