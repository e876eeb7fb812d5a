import pkgutil

import pytest

from tensor_computer.discrete import batch
from tensor_computer.learn.mcmc import walk
from tensor_computer.learn.typed import WARM_UPS


@pytest.mark.parametrize(("name", "module", "kernel"), [(WARM_UPS[0], batch, "_run"), (WARM_UPS[1], walk, "walk")])
def test_a_warm_up_reaches_its_kernel(monkeypatch, name, module, kernel):
    """Its process is silent, so nothing else would show that it had broken."""

    def reached(*_):
        raise StopIteration

    monkeypatch.setattr(module, kernel, reached)
    with pytest.raises(StopIteration):
        pkgutil.resolve_name(name)()
