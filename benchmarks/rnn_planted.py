"""Whether explanations find a planted mechanism, in small networks of each cell.

python -m benchmarks.rnn_planted [SEEDS]

Each network has 16 units and learns its task from 512 sequences; one that stays under 99% right is counted apart. The
figures are of the last prediction in 100 fresh sequences. A sequence's twin differs in one input, and in its answer.
"""

import random
import sys
from collections.abc import Callable
from functools import partial
from itertools import islice, repeat
from typing import NamedTuple

import numpy as np
import torch

from benchmarks.timing import print_table
from train_harness.optimizers import Adam
from umrnn import api
from umrnn.cells import CELLS
from umrnn.questions.probes import Feature

QUICK = True
TITLE = "Planted mechanisms"
SYMBOLS, FILLERS, ROUND, SQUARE = api.Vocabulary.of("abcdef(["), range(6), 6, 7
NONE = 2
LENGTH, DELAY, PATCHED_STEP = 8, 3, 5
UNITS, TRAINED, TESTED, PATCHED, LEARNED = 16, 512, 100, 20, 0.99


class Case(NamedTuple):
    """A sequence, its target at each step, the steps that decide the last one, and its twin."""

    inputs: list[int]
    targets: list[int]
    planted: set[int]
    twin: list[int]


Task = Callable[[random.Random], Case]


def brackets(draw: random.Random) -> Case:
    """Name the bracket that is open, or say that none is."""
    inputs, at, kind = draw.choices(FILLERS, k=LENGTH), draw.randrange(PATCHED_STEP + 1), draw.randrange(2)
    if draw.random() < 0.25:
        return Case(inputs, [NONE] * LENGTH, set(), inputs)
    opened, twin = ([*inputs[:at], bracket, *inputs[at + 1 :]] for bracket in (ROUND + kind, SQUARE - kind))
    return Case(opened, [kind if step >= at else NONE for step in range(LENGTH)], {at}, twin)


def parity(draw: random.Random) -> Case:
    """Say whether the number of brackets so far is odd."""
    fillers, places = draw.choices(FILLERS, k=LENGTH), draw.sample(range(PATCHED_STEP + 1), draw.randint(1, 4))
    inputs, twin = ([ROUND if n in some else x for n, x in enumerate(fillers)] for some in (places, places[1:]))
    return Case(inputs, [inputs[: step + 1].count(ROUND) % 2 for step in range(LENGTH)], set(places), twin)


def delayed_copy(draw: random.Random) -> Case:
    """Repeat the bit that was read three steps before."""
    inputs, at = draw.choices(range(2), k=LENGTH), LENGTH - 1 - DELAY
    return Case(inputs, [-1] * DELAY + inputs[:-DELAY], {at}, [*inputs[:at], 1 - inputs[at], *inputs[at + 1 :]])


TASKS: tuple[Task, ...] = (brackets, parity, delayed_copy)


class Findings(NamedTuple):
    """Shares of the fresh sequences. The last three are of answers that a patch from the twin flips."""

    accuracy: float
    top_input: float
    best_half: float  # of the neurons, as the search ranks them
    worst_half: float
    direction: float


def sequences(cases: list[Case]) -> api.Sequences:
    """The cases' inputs and targets."""
    return api.Sequences.of([case.inputs for case in cases], [case.targets for case in cases])


def trained(task: Task, cell: str, seed: int) -> tuple[api.Network, list[Case], list[Case]]:
    """A network, the cases that it was trained on, and fresh ones."""
    draw = random.Random(seed)
    training = [task(draw) for _ in range(TRAINED)]
    fresh = list(islice((case for case in map(task, repeat(draw)) if case.planted), TESTED))
    torch.manual_seed(seed)
    model = api.StackedRNN(cell, [UNITS], SYMBOLS, api.Vocabulary.indices(NONE + 1))
    recipe = api.Recipe(35, batch=64, optimizer=partial(Adam, lr=0.03))
    api.fit(api.Run(seed=seed, quiet=True), model, sequences(training), recipe)
    return model, training, fresh


def share_planted(effects: torch.Tensor, cases: list[Case]) -> float:
    """How often the largest of `effects` (P, D + 1) on a case's last prediction is that of a planted input."""
    tops = LENGTH - 1 - effects[LENGTH - 1 :: LENGTH].argmax(1)
    return sum(top in case.planted for top, case in zip(tops.tolist(), cases, strict=True)) / len(cases)


def measure(model: api.Network, training: list[Case], fresh: list[Case]) -> Findings:
    """Explain a network that `trained` gave."""
    seen, data = sequences(training), sequences(fresh)
    label = [
        [case.targets[-1] if step == PATCHED_STEP and case.planted else None for step in range(LENGTH)]
        for case in training
    ]
    ranked = api.find_neurons(model, seen, label, model.hidden).column("neuron")

    def flips(features: list[Feature]) -> float:
        tables = [
            api.patch(model, np.array(c.inputs), np.array(c.twin), PATCHED_STEP, features) for c in fresh[:PATCHED]
        ]
        answers = [table.column("first choice")[-1] for table in tables]
        return (
            sum(answer == f"'{1 - case.targets[-1]}'" for answer, case in zip(answers, fresh, strict=False)) / PATCHED
        )

    found = share_planted(api.input_effects(model, data, LENGTH), fresh)
    half, direction = len(ranked) // 2, api.find_direction(model, seen, label)
    return Findings(
        model.scores(data)["accuracy"] or 0, found, *map(flips, (ranked[:half], ranked[half:], [direction]))
    )


def main() -> None:
    """Print the table."""
    seeds, rows = range(1, 1 + int(sys.argv[1] if sys.argv[1:] else 3)), []
    for task in TASKS:
        for cell in CELLS:
            findings = (measure(*trained(task, cell, seed)) for seed in seeds)
            learned = [found for found in findings if found.accuracy >= LEARNED]
            shares = np.mean(learned, 0)[1:] if learned else [np.nan] * 4
            rows.append([f"{task.__name__}, {cell}", f"{len(learned)} of {len(seeds)}", *(f"{s:.0%}" for s in shares)])
    header = ["", "Learned", "Top input is planted", "Flips: best half", "worst half", "direction"]
    print_table("Means over the networks that learned", header, rows)


if __name__ == "__main__":
    main()
