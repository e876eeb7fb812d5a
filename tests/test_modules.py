"""The public modules behave as torch users expect."""

import copy
import io
import subprocess
import sys

import pytest
import torch
from torch import nn

from tensor_computer import api as tc
from umrnn.api import SatRNN, UniversalModel

PROGRAM = tc.assemble("ADD R0, R0, R1\nXOR R0, R0, 5")


class Reader(nn.Module):
    def __init__(self, inner):
        super().__init__()
        self.inner, self.head = inner, nn.Linear(256, 2)

    def forward(self):
        logits, _ = self.inner(self.inner.tokens(b"a short text"))
        return self.head(logits)


class Calculator(nn.Module):
    def __init__(self):
        super().__init__()
        self.machine, self.selectors = tc.SoftMachine(8), tc.Selectors(tc.encode(PROGRAM.code, 8), margin=3)
        self.head = nn.Linear(8, 2)

    def forward(self):
        return self.head(self.machine(self.selectors(1.0), self.machine.start(PROGRAM, [(2, 3), (7, -1)]), 2).result)


MODELS = {
    "rnn": lambda: Reader(SatRNN(8)),
    "um": lambda: Reader(UniversalModel.from_rnn(SatRNN(8))),
    "machine": Calculator,
}


@pytest.fixture(params=MODELS)
def make(request):
    torch.manual_seed(0)
    return MODELS[request.param]


def fitted(model):
    optimizer = torch.optim.Adam(model.parameters(), lr=1e-4)
    for _ in range(3):
        optimizer.zero_grad()
        model().square().mean().backward()
        optimizer.step()
    return model


def test_an_outer_optimizer_moves_every_parameter_of_a_copy_and_none_of_the_original(make):
    model = make()
    before = model().detach()
    trained = fitted(copy.deepcopy(model))
    assert trained().square().mean() < before.square().mean()
    assert not any(torch.equal(*pair) for pair in zip(model.parameters(), trained.parameters(), strict=True))
    assert torch.equal(model(), before)


def test_a_state_dict_and_a_pickle_hold_everything(make):
    trained, fresh, file = fitted(make()), make(), io.BytesIO()
    fresh.load_state_dict(trained.state_dict())
    torch.save(trained, file)
    file.seek(0)
    assert torch.equal(fresh(), trained())
    assert torch.equal(torch.load(file, weights_only=False)(), trained())


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_a_used_module_changes_its_type_and_device(make, device):
    model = fitted(make())
    single = model()
    double = model.double().to(device)()
    assert (double.dtype, double.device.type) == (torch.float64, device)
    torch.testing.assert_close(double.float().cpu(), single, atol=1e-4, rtol=1e-4)
    assert fitted(model.float())().dtype == torch.float32


def test_a_public_name_loads_only_what_it_needs():
    script = (
        "import sys; from tensor_computer import api; api.learn, api.ExamplesTask, api.run;"
        "print(sorted({'torch', 'z3'} & {*sys.modules}), 'SoftMachine' in dir(api), hasattr(api, 'missing'))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[] True False\n"
