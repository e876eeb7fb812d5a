"""Small networks of each cell learn tasks whose mechanism is known, and the explanations have to find it."""

import random
from functools import cache, partial

import pytest
import torch

from train_harness.optimizers import Adam
from umrnn.api import (
    Recipe,
    Run,
    Sequences,
    StackedRNN,
    Vocabulary,
    find_direction,
    find_neurons,
    fit,
    input_effects,
    patch,
)

SYMBOLS, LENGTH, DELAY = Vocabulary.of("abcdef(["), 8, 3
FILLERS, ROUND, SQUARE = range(6), 6, 7


def brackets(draw):
    """Name the one bracket. Each task gives inputs, the last step's target, the steps that decide it, and a twin."""
    inputs, at = draw.choices(FILLERS, k=LENGTH), draw.randrange(LENGTH - 2)
    inputs[at] = draw.choice([ROUND, SQUARE])
    return inputs, inputs[at] - ROUND, {at}, [ROUND + SQUARE - x if n == at else x for n, x in enumerate(inputs)]


def parity(draw):
    """Say whether the number of round brackets is odd."""
    inputs, places = draw.choices(FILLERS, k=LENGTH), draw.sample(range(LENGTH - 2), draw.randint(1, 3))
    twin = [ROUND if n in places[1:] else x for n, x in enumerate(inputs)]
    return [ROUND if n in places else x for n, x in enumerate(inputs)], len(places) % 2, set(places), twin


def delayed_copy(draw):
    """Repeat the bit that was read three steps before."""
    inputs, at = draw.choices(range(2), k=LENGTH), LENGTH - 1 - DELAY
    return inputs, inputs[at], {at}, [1 - x if n == at else x for n, x in enumerate(inputs)]


def cases(task, count, seed):
    draw = random.Random(seed)
    return [task(draw) for _ in range(count)]


def sequences(found):
    return Sequences.of([inputs for inputs, *_ in found], [target for _, target, *_ in found])


@cache
def trained(task, cell, seed=0):
    run, found = Run(seed=seed, quiet=True), cases(task, 256, seed)
    torch.manual_seed(seed)
    twins = [(twin, 1 - target) for _, target, _, twin in found]
    model = StackedRNN(cell, [12], SYMBOLS, Vocabulary.indices(2))
    fit(run, model, sequences(found + twins), Recipe(25, batch=64, clip=1, optimizer=partial(Adam, lr=0.04)))
    return model


TASKS = pytest.mark.parametrize("task", [brackets, parity, delayed_copy])


@TASKS
def test_the_top_input_is_the_planted_one(task, cell, seed=0):
    model, found = trained(task, cell, seed), cases(task, 100, 1000 + seed)
    assert model.scores(sequences(found))["accuracy"] > 0.95
    tops = LENGTH - 1 - input_effects(model, sequences(found), LENGTH)[LENGTH - 1 :: LENGTH].argmax(1)
    assert sum(top in planted for top, (_, _, planted, _) in zip(tops.tolist(), found, strict=True)) >= 95


@TASKS
def test_patching_what_the_search_finds_flips_the_answer(task, cell, seed=0):
    model, found, at = trained(task, cell, seed), cases(task, 100, 1000 + seed), LENGTH - 3
    label = [[target if step == at else None for step in range(LENGTH)] for _, target, *_ in found]
    ranked = find_neurons(model, sequences(found), label, model.hidden).column("neuron")

    def flips(features):
        tables = ((patch(model, inputs, twin, at, features), target) for inputs, target, _, twin in found[:20])
        return sum(table.column("first choice")[-1] == f"'{1 - target}'" for table, target in tables)

    half = model.hidden // 2
    assert flips(ranked[:half]) >= 17
    assert flips(ranked[half:]) <= 3
    assert flips([find_direction(model, sequences(found), label)]) >= 17
