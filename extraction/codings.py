"""Ways to write an automaton's state as integer variables. A good one turns its tables into short formulas.

A coding (Q, V) gives the value of each of V variables in each of Q states. Shapes also: A symbols.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np

from extraction.automata import Mealy, breadth_first
from extraction.subject import Integers, numbered

MOST_FACTORED, MOST_PARTITIONS, MOST_FACTORS = 128, 64, 4
OFF_THE_LINE = 2  # states, such as a dead one, that a counter may have besides its values


def codings(machine: Mealy, alphabet: Integers) -> Iterator[Integers]:
    """The likeliest first, and none twice."""
    found = [_window(machine.successors, alphabet), _by_output(machine)]
    found += [numbering[:, None] for numbering in _numberings(machine.successors)]
    found.insert(3, _factored(machine.successors))
    return iter({coding.tobytes(): coding for coding in found if coding is not None}.values())


def _by_output(machine: Mealy) -> Integers | None:
    """If the output says which state has been entered, it is the variable."""
    coding = np.zeros((len(machine), machine.outputs.shape[2]), np.int64)
    coding[machine.successors] = machine.outputs
    is_faithful = (coding[machine.successors] == machine.outputs).all() and numbered(coding).max() == len(coding) - 1
    return coding if is_faithful else None


def _window(successors: Integers, alphabet: Integers) -> Integers | None:
    """If the state is the last few inputs, they are the variables, the latest first."""
    (size, symbols), depth = successors.shape, 1
    while 1 < symbols**depth < size:
        depth += 1
    if symbols**depth != size or size == 1:
        return None
    windows, states = np.array(list(product(range(symbols), repeat=depth))), np.zeros(size, np.int64)
    for column in windows.T:
        states = successors[states, column]
    shifted = states[np.arange(size * symbols).reshape(size, symbols) % size]
    if len(set(states.tolist())) < size or (successors[states] != shifted).any():
        return None
    return alphabet[windows[np.argsort(states), ::-1]].reshape(size, -1)


def _numberings(successors: Integers) -> list[Integers]:
    """Breadth first, and in the order that one symbol counts through them. The one with fewer kinds of step leads."""
    size = len(successors)

    def kinds_of_step(numbering: Integers) -> int:
        steps = (numbering[successors] - numbering[:, None]) % size
        return sum(len(set(column)) for column in steps.T.tolist())

    plain = np.argsort(breadth_first(successors))
    orbits = [numbering for column in successors.T if (numbering := _along_orbit(column)) is not None]
    return sorted([plain, *sorted(orbits, key=kinds_of_step)[:1]], key=kinds_of_step)


def _along_orbit(successor: Integers) -> Integers | None:
    """Number the states along the longest path that one symbol takes. Any others come before it."""
    path = max((breadth_first(successor[:, None], start) for start in range(len(successor))), key=len)
    others = [state for state in range(len(successor)) if state not in path]
    if len(others) > OFF_THE_LINE:
        return None
    numbering = np.argsort([*others, *path])
    return np.asarray(numbering - numbering[0])


def _factored(successors: Integers) -> Integers | None:
    """The state as a product of automata that run side by side (Hartmanis and Stearns's parallel decomposition)."""
    size = len(successors)
    if size > MOST_FACTORED:
        return None
    partitions = sorted(_closed_partitions(successors), key=np.max)

    def completed(chosen: list[Integers], first: int, count: int) -> list[Integers] | None:
        """`chosen` tell `count` groups of states apart, and each further factor must multiply that by its size."""
        if count == size or len(chosen) == MOST_FACTORS:
            return chosen if count == size else None
        for at, labels in enumerate(partitions[first:], first):
            more = count * (labels.max() + 1)
            is_independent = size % more == 0 and numbered(np.column_stack([*chosen, labels])).max() + 1 == more
            if is_independent and (found := completed([*chosen, labels], at + 1, more)):
                return found
        return None

    if not (factors := completed([], 0, 1)):
        return None
    members = [np.unique(labels, return_index=True)[1] for labels in factors]
    pairs = zip(factors, members, strict=True)
    return np.column_stack([_numberings(labels[successors[firsts]])[0][labels] for labels, firsts in pairs])


def _closed_partitions(successors: Integers) -> list[Integers]:
    """Groupings of the states, but for the trivial ones, in which a group and a symbol fix the next group."""
    size = len(successors)
    found, queue = dict[bytes, Integers](), [np.arange(size)]
    for labels in queue:
        for state in np.unique(labels, return_index=True)[1][1:].tolist():
            closed = _closure(successors, np.where(labels == labels[state], 0, labels))
            if closed.max() and closed.tobytes() not in found and len(found) < MOST_PARTITIONS + size:
                found[closed.tobytes()] = closed
                queue.append(closed)
    return list(found.values())


def _closure(successors: Integers, labels: Integers) -> Integers:
    """Merge groups until the members of each lead to the same ones. Group 0 holds state 0."""
    while True:
        _, firsts, labels = np.unique(labels, return_index=True, return_inverse=True)
        own, leaders = labels[successors], labels[successors[firsts[labels]]]
        if (own == leaders).all():
            return labels
        merged = np.arange(len(firsts))
        np.minimum.at(merged, np.maximum(own, leaders), np.minimum(own, leaders))
        labels = merged[labels]
