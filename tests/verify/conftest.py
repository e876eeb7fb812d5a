import pytest

from tensor_computer.verify import replay


@pytest.fixture
def solver_only(monkeypatch):
    """No inputs are tried before the solver, so every refutation is its own."""
    monkeypatch.setattr(replay, "TRIALS", 0)
