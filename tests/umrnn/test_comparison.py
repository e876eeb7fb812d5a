import itertools
import math
from functools import partial

import numpy as np
import pytest
import torch

from train_harness.optimizers import SGD
from train_harness.run import Run
from umrnn.history import History
from umrnn.model import SatRNN
from umrnn.prior import comparison, order
from umrnn.prior.evidence import weigh
from umrnn.prior.superset import Cut, Superset
from umrnn.soap import Soap
from umrnn.training import Recipe, fit
from umrnn.vocabulary import Vocabulary

LETTERS = Vocabulary.of("abcdefghijkl")


def trained(tokens, epochs, hidden, optimizer):
    run, history = Run(quiet=True), History()
    model = SatRNN(hidden, LETTERS, scale=4)
    outcome = fit(run, model, tokens, Recipe(epochs, batch=16, optimizer=optimizer), history)
    weights = history.ending_with(outcome.steps, model)
    return model, {step: SatRNN.of(**kept, vocabulary=LETTERS) for step, kept in weights.items()}


def links_of(model, tokens):
    superset = Superset(tokens, Cut(10, 2, 1), LETTERS)
    prescribed = {item.family.offsets: item.prescribed for item in weigh(superset)}
    return comparison.links(model, tokens[:8000], superset, prescribed)


@pytest.fixture(scope="module")
def skip(planted):
    tokens = planted("skip", 60_000) - ord("a")
    return tokens, *trained(tokens, 6, 48, partial(Soap, lr=0.01, weight_decay=0.3))


def test_effects_are_those_of_autograd(random_rnn):
    model, tokens, shares = random_rnn(5, LETTERS), np.array([3, 1, 4, 1, 5, 9, 2]), np.arange(12) / 66
    found = comparison.effects(model, tokens, shares, 4)
    for t in range(6):
        inputs, state = torch.eye(12, dtype=torch.float64)[tokens].requires_grad_(), torch.zeros(5).double()
        for row in inputs[: t + 1]:
            state = torch.tanh(model.wx @ row + model.wh @ state + model.bh)
        (slopes,) = torch.autograd.grad(model.read_out(state).log_softmax(0)[tokens[t + 1]], inputs)
        expected = (slopes * (inputs - torch.tensor(shares))).sum(1).tolist()
        assert found[t] == pytest.approx([expected[t - d] if d <= t else 0 for d in range(4)])


def test_a_trained_rnn_uses_the_planted_skip_and_an_untrained_one_misses_it(skip):
    tokens, model, history = skip
    found = comparison.overlap(links_of(model, tokens), 0.3)
    assert (found.both, found.missed) == (12, 0)
    assert found.shuffled_both < 3
    found = comparison.overlap(links_of(history[1], tokens), 0.3)
    assert (found.both, found.missed) == (0, 12)


def test_what_the_rnn_brings_from_other_text_is_absent_from_noise(skip, planted):
    links = links_of(skip[1], planted("noise", 20_000) - ord("a"))
    found = comparison.overlap(links, 0.3)
    assert (found.both, found.missed) == (0, 0)
    assert found.absent >= np.count_nonzero(links.offsets[links.effects > 0.3] == 3) == 12


def test_the_control_shuffles_within_an_offset():
    offsets, same = np.repeat([0, 1], 1000), np.ones(2000, int)
    chosen = np.arange(2000) < 100
    found = comparison.overlap(comparison.Links(offsets, same, same, same, chosen * 1.0, same, chosen), 0.5)
    assert found.both == 100
    assert found.shuffled_both == pytest.approx(100 * 100 / 1000, abs=2)


def test_the_planted_skip_is_learned_late_and_for_good(skip):
    tokens, _, history = skip
    superset = Superset(tokens, Cut(10, 1, 1), LETTERS)
    followed = order.follow(history, tokens[:8000], superset)
    assert [offsets for offsets, _ in followed.patterns] == [(3,)] * 12
    assert ((followed.steps > 10) & (followed.steps <= max(history))).all()
    forgetful = history | {max(history) + 1: history[1]}
    assert np.isinf(order.follow(forgetful, tokens[:8000], superset).steps).all()


def test_frequent_patterns_are_learned_first():
    random = np.random.default_rng(0)
    shares = 0.7 ** np.arange(12)
    tokens = random.choice(12, 6000, p=shares / shares.sum()).repeat(5)
    _, history = trained(tokens, 4, 16, partial(SGD, lr=0.01))
    followed = order.follow(history, tokens[:6000], Superset(tokens, Cut(1), LETTERS))
    literal, frequency = (order.foresight(followed.rankings[name], followed.steps) for name in ("literal", "frequency"))
    assert frequency.order > 0.7
    assert literal.order == pytest.approx(-frequency.order)


def test_foresight_is_spearman_s_correlation_and_the_area_under_the_curve():
    random = np.random.default_rng(0)
    ranking, steps = random.integers(5, size=40) * 1.0, random.choice([1, 2, 4, math.inf], 40)
    learned = np.isfinite(steps)
    ranks = [[(v < x).sum() + (v == x).sum() / 2 for x in v] for v in (ranking[learned], -steps[learned])]
    wins = [(a > b) + (a == b) / 2 for a, b in itertools.product(ranking[learned], ranking[~learned])]
    assert order.foresight(ranking, steps) == pytest.approx((np.corrcoef(ranks)[0, 1], np.mean(wins)))
    assert np.isnan(order.foresight(np.zeros(0), np.zeros(0))).all()
