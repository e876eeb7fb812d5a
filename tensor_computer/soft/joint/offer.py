"""The statements that a slot chooses among: every way to fill every template, less those that do the same thing."""

from collections.abc import Collection, Sequence
from itertools import product
from math import prod

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from tensor_computer.isa.calling import Value
from tensor_computer.soft.joint.effects import EXIT, FAULT, Frame, lowered
from tensor_computer.soft.rows import LOOPS
from tensor_computer.statements.vocabulary import FIELDS, KIND, Row, Vocabulary

MOST_STATEMENTS = 1 << 14
PROBED_INPUTS = 24
SMALL, LARGE = 3, 1 << 12  # how far the words of a probe are from 0


def filled(
    vocabulary: Vocabulary, kinds: Collection[int], targets: Sequence[int], operands: Sequence[Sequence[int]]
) -> Row:
    """Every statement of these kinds, plainest first, but for the kinds that would make too many.

    `operands` has the choices for each place.
    """
    forms, statements = vocabulary.forms, list[tuple[int, ...]]()
    for kind in sorted(kinds, key=lambda kind: (forms[kind].operands, len(forms[kind].head))):
        form = forms[kind]
        stored = [each for each in operands[0] if each in vocabulary.readable]
        fields = [(targets if form.writes_target else stored) if form.has_target else targets[:1]]
        fields += operands[: form.operands]
        if len(statements) + prod(map(len, fields)) <= MOST_STATEMENTS:
            statements += product([kind], *fields, *[targets[:1]] * (FIELDS - 1 - len(fields)))
    return np.array(statements, np.int64).reshape(-1, FIELDS)


def distinct(
    vocabulary: Vocabulary, statements: Row, variables: Sequence[int], inputs: Sequence[Sequence[Value]]
) -> Row:
    """The first of each set of statements that agree on random states of these variables and inputs.

    One that always faults there, or always skips its block, is left out.
    """
    random, hashes = np.random.default_rng(0), np.zeros(len(statements), np.int64)
    codes, useful = [lowered(vocabulary, statements)], np.zeros(len(statements), bool)
    if any(vocabulary.forms[kind].family in LOOPS for kind in np.unique(statements[:, KIND])):
        codes.append(lowered(vocabulary, statements, again=True))
    for arguments in inputs[:PROBED_INPUTS]:
        frame = Frame.of(vocabulary, arguments, variables)
        states = _probes(frame.start, len(variables), arguments, random)
        for code in codes:
            effects = frame.effects(code, states)
            ways = effects[..., 0]
            effects[:, ~code.stores, 1 + len(variables) :] = states[:, None, len(variables) :]
            effects[ways == FAULT] = FAULT
            hashes += np.einsum("psw,pw->s", effects, random.integers(1 << 62, size=effects.shape[::2]))
            if code is codes[0]:
                useful |= ((ways != FAULT) & (ways != EXIT)).any(0)
    first = np.sort(np.unique(hashes, return_index=True)[1])
    return statements[first[useful[first]]]


def _probes(
    start: NDArray[np.int32], variables: int, arguments: Sequence[Value], random: Generator
) -> NDArray[np.int32]:
    """The starting state, and then its variables as indices, small words, large words and words of the input."""
    states = np.tile(start, (8, 1))
    states[1:4, :variables] = random.integers(SMALL, size=(3, variables), endpoint=True)
    states[4, :variables] = random.integers(-SMALL, SMALL, variables)
    states[5, :variables] = random.integers(-LARGE, LARGE, variables)
    states[6:, :variables] = random.choice(np.hstack([0, *arguments]), (2, variables))
    return states
