import pytest

from tensor_computer.verify import equivalence


@pytest.fixture
def solver_only(monkeypatch):
    """No inputs are tried before or after the solver, so every refutation is its own."""
    for name in ("short_trials", "long_trials"):
        monkeypatch.setattr(equivalence, name, lambda *_: ())
