from fractions import Fraction

import gmpy2
import numpy as np
import pytest
import torch

from train_harness.errors import UserError
from umrnn import protocol_a
from umrnn.explanation import Pattern
from umrnn.model import SatRNN
from umrnn.prior import precision
from umrnn.prior.traces import traces
from umrnn.prior.wide import WideMatrix, widened
from umrnn.vocabulary import Vocabulary

AB = Vocabulary.of("ab")


def test_a_wide_product_is_that_of_fractions():
    random = np.random.default_rng(0)
    weights = (random.normal(size=(5, 7)) * 10.0 ** random.integers(-40, 4, (5, 7))).astype(np.float32)
    weights[0], weights[-1, 0], vector = 0, 0, random.normal(size=7) * 1e-50
    with gmpy2.context(precision=256):
        found = WideMatrix(weights, 256) @ widened(vector)
        assert not (WideMatrix(weights, 256) @ widened(0 * vector)).any()
    for row, value in zip(weights.tolist(), found, strict=True):
        exact = sum(Fraction(w) * Fraction(v) for w, v in zip(row, vector, strict=True))
        assert abs(Fraction(*map(int, value.as_integer_ratio())) - exact) <= abs(exact) / 2**250


def test_the_exact_trace_is_the_float64_one_on_a_calm_model(random_rnn):
    model = random_rnn(dtype=torch.float32).double()
    tokens, positions = model.tokens(b"a short and calm text"), [0, 3, 19]
    exact = precision.exact_traces(model, tokens.tolist(), positions, 6, 128)
    (double,) = traces(model, tokens, torch.tensor(positions), 6)
    torch.testing.assert_close(exact, double, rtol=1e-9, atol=1e-14)


def test_the_exact_counts_are_protocol_a_s(random_rnn):
    model, text = random_rnn(dtype=torch.float32).double(), b"a short and calm text"
    found = precision.compare(model, text, range(len(text) - 1), depth=6)
    assert (found.bits, found.settled) == (128, True)
    assert found.active == protocol_a.sweep(model, text, depth=6).active().sum((0, 2)).tolist()


def test_float32_destroys_a_pattern_behind_a_saturated_gate():
    """tanh(10) rounds to 1, which closes a gate that is truly 8e-9 open."""
    wx, wy = torch.tensor([[10.0, 0]]), torch.tensor([[1.0], [0]])
    model = SatRNN.of(wx, torch.zeros(1, 1), torch.zeros(1), wy, torch.zeros(2), AB)
    tiny, usual = precision.compare(model, b"ab", [0], [1e-8, 0.1]).changes
    assert (len(tiny), len(usual)) == (1, 0)
    assert precision.pattern_of(model, tiny["pattern"][0], 1) == Pattern("x", 0, 0)
    assert tiny["exact"][0] == pytest.approx(10 / np.cosh(10) ** 2 / (1 + np.exp(-1)), rel=1e-6)
    assert tiny["float32"][0] == 0


def test_patterns_are_numbered_as_they_are_scored(random_rnn):
    model = random_rnn(3, AB)
    found = [precision.pattern_of(model, number, 1) for number in (1, 2, 6 + 1, 6 + 9 + 2)]
    assert found == [Pattern("x", 1, 0), Pattern("x", 0, 1), Pattern("h", 1, 0), Pattern("y", 2, 1)]


def test_chaos_needs_more_bits_and_float32_then_creates_patterns(random_rnn, monkeypatch):
    model, text = random_rnn(24, AB, torch.float32, gain=4), b"a" * 600
    found = precision.compare(model, text, [598], depth=5)
    assert found.settled
    assert found.bits > 128
    assert (found.changes[3]["float32"] > found.changes[3]["exact"]).any()
    monkeypatch.setattr(precision, "MAX_BITS", 256)
    assert not precision.compare(model, text, [598], depth=5).settled


def test_a_trace_that_would_take_too_long_is_refused():
    with pytest.raises(UserError, match="Lower precise_positions"):
        precision.check_size(SatRNN(), 10**6, 64, 50)
