import pytest

from benchmarks.rnn_planted import LEARNED, LENGTH, TASKS, brackets, measure, sequences, share_planted, trained
from umrnn.api import occlusions


@pytest.mark.parametrize("task", TASKS)
def test_explanations_find_a_planted_mechanism(task, cell):
    networks = (trained(task, cell, seed) for seed in range(3))
    model, training, fresh = next(n for n in networks if n[0].scores(sequences(n[2]))["accuracy"] >= LEARNED)
    found = measure(model, training, fresh)
    assert found.best_half >= 0.75
    assert found.worst_half <= 0.25
    if (task, cell) == (brackets, "relu"):
        # Its state explodes on a second bracket, so effects miss the 95%: see docs/results/rnn.md. Chance is 1 in 8.
        assert found.top_input >= 0.35
        assert share_planted(occlusions(model, sequences(fresh), LENGTH, baseline="a"), fresh) >= 0.95
    else:
        assert found.top_input >= 0.95
