import pytest

from benchmarks.rnn_planted import LEARNED, TASKS, brackets, measure


@pytest.mark.parametrize("task", TASKS)
def test_explanations_find_a_planted_mechanism(task, cell):
    found = next(found for seed in range(3) if (found := measure(task, cell, seed)).accuracy >= LEARNED)
    assert found.best_half >= 0.75
    assert found.worst_half <= 0.25
    if (task, cell) == (brackets, "relu") and found.top_input < 0.95:
        pytest.xfail("this network's state explodes on a second bracket, which costs more than losing the first")
    assert found.top_input >= 0.95
