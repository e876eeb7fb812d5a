import pytest
import torch

from umrnn.equivalence import PARTED, agreement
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
