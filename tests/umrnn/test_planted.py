import pytest

from benchmarks.rnn_planted import LEARNED, TASKS, measure


@pytest.mark.parametrize("task", TASKS)
def test_explanations_find_a_planted_mechanism(task, cell):
    found = measure(task, cell, seed=0)
    assert found.accuracy >= LEARNED
    assert found.top_input >= 0.95
    assert found.best_half >= 0.75
    assert found.worst_half <= 0.25
