"""New inputs for a network: like its data, longer, or repetitive."""

import numpy as np

from extraction.subject import FEWEST_SEQUENCES, POSITIONS, Integers, Sample, Subject

SEEN_PER_PAIR = 8  # with fewer positions for each pair of symbols, a pair that is missing says nothing
LONGER, LONGEST, LONGEST_PERIOD = 10, 2000, 4


def fresh(subject: Subject, random: np.random.Generator, positions: int = POSITIONS) -> Sample:
    """Sequences of the data's lengths."""
    lengths = subject.data.lengths
    return _drawn(subject, random, random.choice(lengths, max(FEWEST_SEQUENCES, positions // int(lengths.max()))))


def longer(subject: Subject, random: np.random.Generator) -> Sample:
    """Sequences of ten times the data's greatest length."""
    length = min(LONGEST, LONGER * len(subject.data.symbols))
    return _drawn(subject, random, np.full(max(FEWEST_SEQUENCES, POSITIONS // length), length))


def repetitive(subject: Subject, random: np.random.Generator) -> Sample:
    """Short patterns over and over, which drive counters to their extremes."""
    symbols, lengths = fresh(subject, random)
    periods = random.integers(1, LONGEST_PERIOD + 1, len(lengths))
    return Sample(np.take_along_axis(symbols, np.arange(len(symbols))[:, None] % periods, 0), lengths)


def joined(first: Sample, second: Sample) -> Sample:
    """The sequences of both."""
    steps = max(len(first.symbols), len(second.symbols))
    padded = [np.pad(each.symbols, ((0, steps - len(each.symbols)), (0, 0))) for each in (first, second)]
    return Sample(np.concatenate(padded, 1), np.concatenate([first.lengths, second.lengths]))


def _drawn(subject: Subject, random: np.random.Generator, lengths: Integers) -> Sample:
    """A Markov chain, so that a symbol never follows one that it does not follow in the data."""
    data, size = subject.data, len(subject.alphabet)
    seen = data.symbols[data.within]
    symbols = random.choice(seen, (lengths.max(), len(lengths)))
    if SEEN_PER_PAIR * size**2 > len(seen):
        return Sample(symbols, lengths)
    pairs = (size * data.symbols[:-1] + data.symbols[1:])[data.within[1:]]
    counts = np.bincount(pairs, minlength=size**2).reshape(size, size)
    counts[counts.sum(1) == 0] = np.bincount(data.symbols[0], minlength=size)  # after an end comes a start
    bounds = counts.cumsum(1) / counts.sum(1, keepdims=True)
    symbols[0] = random.choice(data.symbols[0], len(lengths))
    for step, draws in enumerate(random.random((len(symbols) - 1, len(lengths), 1))):
        symbols[step + 1] = (draws >= bounds[symbols[step]]).sum(1)
    return Sample(symbols, lengths)
