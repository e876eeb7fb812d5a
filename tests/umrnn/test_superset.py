import itertools
import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from train_harness.errors import UserError
from umrnn.prior import hebbian, words
from umrnn.prior.arithmetic import Event
from umrnn.prior.evidence import weigh
from umrnn.prior.superset import Cut, Superset
from umrnn.vocabulary import BYTES, Vocabulary

CUTS = st.builds(Cut, st.integers(1, 7), st.integers(1, 8), st.integers(1, 3), st.integers(1, 3))


def brute_force(text, cut):
    families = {c for k in range(cut.skip_order + 1) for c in itertools.combinations(range(cut.horizon), k)}
    families |= {tuple(range(k)) for k in range(min(cut.order, cut.horizon) + 1)}
    seen = [
        (offsets, tuple(text[t - d] for d in offsets), text[t + 1])
        for offsets in families
        for t in range(max(offsets, default=0), len(text) - 1)
    ]
    contexts = Counter(key[:2] for key in seen)
    return {key: (n, contexts[key[:2]]) for key, n in Counter(seen).items() if n >= cut.support}


def listed(superset):
    found = [
        ((family.offsets, tuple(symbols[:-1]), symbols[-1]), (n, context))
        for family in superset
        for symbols, n, context in zip(family.symbols.tolist(), family.counts, family.contexts, strict=True)
    ]
    assert len(found) == len(dict(found)) == len(superset)
    return dict(found)


def prescribed(text, cut):
    return [
        (item.family.offsets, bytes(symbols))
        for item in weigh(Superset(text, cut))
        for symbols in item.family.symbols[item.prescribed].tolist()
    ]


@settings(max_examples=60)
@given(st.lists(st.sampled_from([0, 1, 255]), min_size=2, max_size=60).map(bytes), CUTS)
def test_counts_are_those_of_brute_force(text, cut):
    assert listed(Superset(text, cut)) == brute_force(text, cut)


@pytest.mark.parametrize("symbols", [4, 300])
def test_counts_of_longer_texts_and_larger_vocabularies(symbols):
    tokens, cut = np.random.default_rng(0).zipf(1.5, 2000) % symbols, Cut(9, 9, 2, 3)
    vocabulary = Vocabulary.of(map(chr, range(symbols)))
    assert listed(Superset(tokens, cut, vocabulary)) == brute_force(tokens.tolist(), cut)


def test_strengths_lookup_and_names():
    superset = Superset(b"a-b a+b ab", Cut(3, 3, 1, 2))
    family = superset.families[1,]
    row, missing = family.find(np.array([list(b"ab"), list(b"ba")], np.uint16) + np.array([[0], [1]], np.uint16))
    assert missing == -1
    assert superset.omega(family)[row] == pytest.approx(math.log(2 / 9))
    assert superset.pmi(family)[row] == pytest.approx(math.log(1 / (3 / 9)))
    assert superset.events(family, row) == [Event("The input is 'a'.", 1), Event("The output is 'b'.", 0)]
    assert words.pattern(superset, family, row) == "'a', 1 other, then 'b'"
    assert words.describe(BYTES, (0, 1, 4), b"\nc\xffe") == r"'\xff', 2 others, 'c\n', then 'e'"


@pytest.mark.parametrize("seed", range(3))
def test_noise_prescribes_nothing(planted, seed):
    assert prescribed(planted("noise", 20_000, seed), Cut(12)) == []
    assert prescribed(np.random.default_rng(seed).zipf(1.3, 3000).astype(np.uint8), Cut(12)) == []


def test_a_planted_skip_is_recovered_and_nothing_else_of_its_order(planted):
    found = [pattern for pattern in prescribed(planted("skip", 20_000), Cut(12)) if len(pattern[0]) == 1]
    assert sorted(found) == [((3,), bytes([97 + n, 97 + (n + 1) % 12])) for n in range(12)]


def test_a_dependency_on_two_offsets_together_is_recovered(planted):
    found = prescribed(planted("sum", 150_000), Cut(9, 3))
    assert sorted(found) == [((2, 7), bytes([97 + a, 97 + b, 97 + (a + b) % 12])) for a in range(12) for b in range(12)]


def test_planted_classes_are_the_prescribed_neighbours(planted):
    found = {symbols for offsets, symbols in prescribed(planted("classes", 20_000), Cut(4)) if offsets == (0,)}
    assert found == {bytes([97 + a, 97 + b]) for a in range(12) for b in range(12) if b // 4 == (a // 4 + 1) % 3}


@pytest.mark.parametrize(
    ("length", "settings", "advice"),
    [
        (100, {"skip_order": 6}, "Lower skip_order or horizon"),
        (10**6, {"support": 2}, "raise support to 26"),
        (2 * 10**7, {}, "data.length to 15,5"),
        (2**26 + 1, {}, "Lower data.length"),
        (100, {"order": 2.5}, "order=2.5: must be a whole number"),
        (100, {"horizon": 5000}, "the limit is 1,000"),
        (1, {}, "too short"),
    ],
)
def test_what_would_explode_is_refused(length, settings, advice):
    text = np.resize(np.arange(256, dtype=np.uint8), length)
    with pytest.raises(UserError, match=advice):
        Superset(text, Cut(**settings))


@pytest.mark.parametrize("base", [2.0, 1.1])
def test_log_counts_have_the_mean_and_variance_of_theory(base):
    counter = hebbian.LogCounter(5000, base)
    counter.observe(np.tile(np.arange(-1, 5000), 100))
    assert counter.counts().mean() == pytest.approx(100, rel=0.03)
    assert counter.counts().var() == pytest.approx(counter.variance(np.array(100)), rel=0.15)


def test_the_hebbian_rule_nears_the_exact_counts(planted):
    superset = Superset(planted("classes", 5000), Cut(4, 2, 1))
    family = superset.families[0, 1]
    assert hebbian.learn(superset, family, base=1 + 1e-9).counts() == pytest.approx(family.counts, rel=1e-5)
