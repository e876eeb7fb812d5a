import pytest
import torch

from train_harness.errors import UserError
from umrnn.equivalence import PARTED, agreement
from umrnn.layered_um import LayeredUM
from umrnn.sequences import Sequences
from umrnn.um import UniversalModel

TEXT = bytes(range(256)) * 2


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float64, 1e-10), (torch.float32, 1e-5)])
def test_the_published_model_and_its_um_score_alike(sat_model, enwik, dtype, tolerance):
    rnn = sat_model.to(dtype)
    assert rnn.bpc(enwik) == pytest.approx(0.07920, abs=5e-6)
    assert UniversalModel.from_rnn(rnn).bpc(enwik) == pytest.approx(rnn.bpc(enwik), abs=tolerance)
    assert rnn.pattern_counts() == {"x": 522, "h": 1006, "y": 1471, "bias": 49}


def test_steps_agree_on_unseen_text_where_free_runs_part(sat_model, shared_data):
    rnn, text = sat_model.double(), (shared_data / "enwik_head.bin").read_bytes()[:6000]
    um = UniversalModel.from_rnn(rnn)
    step_error, parts_at = agreement(rnn, um, text)
    gaps = (rnn.states(rnn.tokens(text)) - um.states(um.tokens(text))).abs().amax(1)
    assert step_error < 1e-12
    assert parts_at > 1024
    assert gaps[:parts_at].max() <= PARTED < gaps[parts_at]


def test_a_wrong_um_does_not_agree(random_rnn):
    step_error, parts_at = agreement(random_rnn(), UniversalModel.from_rnn(random_rnn(seed=1)), TEXT)
    assert step_error > 0.1
    assert parts_at == 0


def test_the_um_has_non_negative_strengths_and_never_calls_tanh(engine, random_rnn, monkeypatch):
    rnn = random_rnn()
    expected = rnn.surprisal(TEXT)
    for name in ("tanh", "tanh_"):
        monkeypatch.delattr(torch, name)
    um = UniversalModel.from_rnn(rnn)
    assert all(parameter.min() >= 0 for parameter in um.parameters())
    torch.testing.assert_close(um.surprisal(TEXT), expected, rtol=0, atol=1e-10)


def test_the_way_back(random_rnn):
    rnn = random_rnn()
    expected = rnn.state_dict() | {"by": rnn.by - rnn.by.mean()}
    torch.testing.assert_close(UniversalModel.from_rnn(rnn).to_rnn().state_dict(), expected, rtol=0, atol=1e-12)


def test_gradients_match_autograd_through_the_definition(engine, random_rnn):
    um = UniversalModel.from_rnn(random_rnn())
    tokens, state, total = um.tokens(TEXT[:20]), torch.zeros(um.hidden).double(), 0
    for token in tokens:
        state = um.step(token, state)
        total = total + um.read_out(state).square().sum()
    gradients = (torch.autograd.grad(loss, um.parameters()) for loss in (um(tokens)[0].square().sum(), total))
    torch.testing.assert_close(*gradients, rtol=1e-12, atol=1e-10)


def test_cancelling_changes_no_prediction(random_rnn):
    um = UniversalModel.from_rnn(random_rnn())
    torch.manual_seed(0)
    for parameter in um.parameters():
        parameter.data += 0.1 * torch.randn_like(parameter)
    before = um.surprisal(TEXT)
    um.cancel()
    assert all(parameter.min() >= 0 for parameter in um.parameters())
    torch.testing.assert_close(um.surprisal(TEXT), before, rtol=0, atol=1e-10)


@pytest.mark.parametrize("cell", ["tanh", "gru", "lstm"])
def test_each_step_of_a_gated_stack_is_its_ums(torch_net, cell, monkeypatch):
    rnn = torch_net(cell, layers=2, outputs=3, gain=4).double().ours()
    um, data = LayeredUM.from_rnn(rnn), Sequences.of([[0, 4, 4, 1, 3, 2] * 9, [2, 2, 1]], [0, 1])
    assert all(numbers.min() >= 0 for numbers in (*(s.resting for s in um.spaces), *(n.strengths for n in um.links)))
    for name in ("tanh", "sigmoid"):
        monkeypatch.delattr(torch, name)
        monkeypatch.setattr(torch.Tensor, name, None)
    assert agreement(rnn, um, data) == (pytest.approx(0, abs=1e-12), None)
    assert agreement(rnn, um.rounded(0), data).step_error > 0.01


def test_a_relu_has_no_um(torch_net):
    with pytest.raises(UserError, match="no probability"):
        LayeredUM.from_rnn(torch_net("relu").ours())
