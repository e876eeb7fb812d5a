import itertools
import math
from collections import Counter

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from train_harness.errors import UserError
from umrnn.model import SatRNN
from umrnn.prior.arithmetic import Event, Primes, compose, contains
from umrnn.prior.chains import PatternSpace, check_size
from umrnn.vocabulary import Vocabulary

PRIMES = Primes("abc", 4)
EVENTS = st.lists(st.builds(Event, st.sampled_from("abc"), st.integers(0, 3)), max_size=6)


def test_each_event_at_each_offset_has_the_next_prime():
    found = [PRIMES.of(Event(name, offset)) for offset in range(4) for name in "abc"]
    assert found == [2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37]


@given(EVENTS, EVENTS)
def test_arithmetic_is_that_of_multisets(first, second):
    a, b = PRIMES.encode(first), PRIMES.encode(second)
    assert PRIMES.decode(compose(a, b)) == sorted(first + second, key=lambda event: (-event.offset, event.name))
    assert contains(a, b) == (Counter(second) <= Counter(first))


@pytest.mark.parametrize("number", [0, -6, 41, 2 * 41])
def test_a_number_that_is_no_pattern_is_refused(number):
    with pytest.raises(ValueError, match="not a product"):
        PRIMES.decode(number)


def sparse_rnn(random_rnn, seed):
    model = random_rnn(3, Vocabulary.of("ab"), seed=seed, gain=2.5)
    generator = torch.Generator().manual_seed(seed)
    for weights in (model.wx, model.wh, model.wy):
        weights.data *= torch.rand(weights.shape, generator=generator) < 0.7
    return model


def every_chain(model, horizon):
    wx, wh, wy = (weights.tolist() for weights in (model.wx, model.wh, model.wy))
    paths = (path for n in range(horizon) for path in itertools.product(range(3), repeat=n + 1))
    for neurons, first, last in itertools.product(paths, (None, 0, 1), (None, 0, 1)):
        weights = [wh[k][j] for j, k in itertools.pairwise(neurons)]
        weights += [] if first is None else [wx[neurons[0]][first]]
        weights += [] if last is None else [wy[last][neurons[-1]]]
        if all(weights) and ((first, last) != (None, None) or len(neurons) == 2):
            yield (first, neurons, last), math.log(2 * abs(math.prod(weights)))


@pytest.mark.parametrize(("seed", "horizon"), [(0, 1), (1, 2), (2, 4), (3, 5)])
def test_chains_are_counted_and_listed_as_brute_force_does(random_rnn, seed, horizon):
    model = sparse_rnn(random_rnn, seed)
    space, expected = PatternSpace(model, horizon), dict(every_chain(model, horizon))
    chains = list(space.strongest())
    assert sum(space.sizes().values()) == len(chains) == len(expected)
    assert space.sizes()["Px·Ph*·Py"] == sum(None not in key for key in expected)
    assert {chain[:3]: chain.log_strength for chain in chains} == pytest.approx(expected)
    assert (np.diff([chain.log_strength for chain in chains]) < 1e-12).all()
    assert len({space.number(chain) for chain in chains}) == len(chains)


def test_a_dense_model_has_the_closed_form_and_is_listed_lazily_despite_ties():
    model = SatRNN.of(torch.ones(8, 256), torch.ones(8, 8), torch.ones(8), torch.ones(256, 8), torch.ones(256))
    space = PatternSpace(model, 50)
    assert space.sizes()["Px·Ph*·Py"] == sum(256 * 8**neurons * 256 for neurons in range(1, 51))
    assert len(set(itertools.islice(space.strongest(), 100))) == 100


def test_a_chain_is_named_by_the_signs_that_its_weights_give():
    wx, wh = torch.tensor([[-2.0, 0], [0, 0]]), torch.tensor([[0, 0], [-3.0, 0]])
    model = SatRNN.of(wx, wh, torch.zeros(2), torch.tensor([[0, 0], [0, 5.0]]), torch.zeros(2), Vocabulary.of("ab"))
    space = PatternSpace(model)
    chain = next(space.strongest())
    events = [Event("The input is 'a'.", 1), Event("h1-", 1), Event("h2+", 0), Event("The output is 'b'.", 0)]
    assert space.events(chain) == events
    assert math.exp(chain.log_strength) == pytest.approx(60)
    assert contains(space.number(chain), space.primes.encode(events[1:3]))
    assert set(space.primes.decode(space.number(chain))) == set(events)


def test_the_published_significant_patterns(sat_model):
    sizes = PatternSpace(sat_model, floor=0.25).sizes()
    assert (sizes["Px"], sizes["Ph"], sizes["Py"]) == (522, 1006, 1471)


def test_a_count_that_would_take_minutes_is_refused():
    with pytest.raises(UserError, match="Lower it to 9"):
        check_size(4096, 50)
