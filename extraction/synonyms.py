"""Classes of symbols that a network treats alike, such as the letters, or the words of praise.

Shapes: A symbols, M sampled states, W steps after the symbol, S numbers in a state.
"""

import numpy as np

from extraction.cost import CLOSE
from extraction.subject import Integers, Subject, Trace

PROBES, LATER_STEPS, MOST_CLASSES = 128, 5, 32
MOST_WORK = 2 * 10**10  # A M W S²


def symbol_classes(subject: Subject, trace: Trace, random: np.random.Generator) -> Integers | None:
    """For each symbol (A,), the commonest that gives the same outputs from there on. None if few are alike."""
    size, within = len(subject.alphabet), trace.sample.within
    if size * PROBES * LATER_STEPS * max(subject.model.hidden, 64) ** 2 > MOST_WORK:
        return None
    seen = trace.sample.symbols[within]
    states = trace.states.flatten(0, 1)[random.choice(np.flatnonzero(within), PROBES)]
    symbols = random.choice(seen, (1 + LATER_STEPS, PROBES))
    outputs: dict[int, Integers] = {}  # after each symbol that leads a class
    leaders = np.zeros(size, np.int64)
    for symbol in np.argsort(-np.bincount(seen, minlength=size), kind="stable").tolist():
        symbols[0] = symbol
        given = subject.decided(subject.model.states(subject.encoded(symbols), states))
        gaps = {leader: (given != theirs).any(2).mean() for leader, theirs in outputs.items()}
        if min(gaps.values(), default=1) <= CLOSE:
            leaders[symbol] = min(gaps, key=gaps.__getitem__)
        elif len(outputs) < min(MOST_CLASSES, size // 2):
            leaders[symbol], outputs[symbol] = symbol, given
        else:
            return None
    return leaders if len(outputs) > 1 else None
