import copy
from functools import partial

import pytest
import torch
from torch import nn
from torch.nn import functional

from train_harness.errors import UserError
from train_harness.optimizers import SGD
from train_harness.run import Run
from train_harness.schedules import Cosine
from umrnn import chunk_gradient
from umrnn.compiled.adam import CompiledAdam
from umrnn.files import text
from umrnn.model import SatRNN
from umrnn.training import Recipe, fit
from umrnn.um import UniversalModel

TEXT = text.sample().data.tobytes()


def trained_by_torch(model, data, recipe):
    """The recipe, written out with `nn.RNN`, autograd and torch's own clipping."""
    rnn = nn.RNN(256, model.hidden).double()
    rnn.weight_ih_l0, rnn.weight_hh_l0, rnn.bias_ih_l0 = model.wx, model.wh, model.bh
    rnn.bias_hh_l0.requires_grad_(False).zero_()
    length, optimizer = (len(data) - 1) // recipe.batch, torch.optim.SGD(model.parameters(), 0.01)
    streams = torch.tensor([list(data[n * length :][: length + 1]) for n in range(recipe.batch)]).T
    for _ in range(recipe.epochs):
        state = None
        for start in range(0, length, recipe.truncation):
            tokens = streams[start : start + recipe.truncation + 1]
            states, last = rnn(functional.one_hot(tokens[:-1], 256).double(), state)
            logits, state = (states @ model.wy.T + model.by).flatten(0, 1), last.detach()
            optimizer.zero_grad()
            (functional.cross_entropy(logits, tokens[1:].flatten(), reduction="sum") / recipe.batch).backward()
            nn.utils.clip_grad_norm_(model.parameters(), recipe.clip)
            optimizer.step()


@pytest.mark.parametrize(("batch", "threads"), [(1, 1), (3, 1), (9, 2)])
@pytest.mark.parametrize(("clip", "tolerance"), [(1e9, 1e-10), (5.0, 1e-6)])  # torch adds 1e-6 to the norm
def test_training_takes_the_same_steps_as_autograd(engine, random_rnn, monkeypatch, batch, threads, clip, tolerance):
    monkeypatch.setattr(chunk_gradient, "MIN_THREAD_WORK", 1)
    monkeypatch.setattr(torch, "get_num_threads", lambda: threads)
    monkeypatch.setattr(torch, "set_num_threads", lambda _: None)
    recipe = Recipe(2, 10, batch, clip, None, partial(SGD, lr=0.01), Cosine(final=1))
    ours, theirs = random_rnn(19), random_rnn(19)
    fit(Run(quiet=True), ours, TEXT[:128], recipe)
    trained_by_torch(theirs, TEXT[:128], recipe)
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict(), rtol=0, atol=tolerance)


@pytest.mark.parametrize("form", [copy.copy, UniversalModel.from_rnn])
def test_both_forms_memorise_and_end_on_their_best_score(form):
    run = Run(quiet=True)
    model = form(SatRNN(64))
    outcome = fit(run, model, TEXT[:100], Recipe(epochs=300))
    assert model.bpc(TEXT[:100]) == pytest.approx(outcome.score, abs=1e-6)
    assert outcome.score < 0.5
    assert isinstance(model, SatRNN) or all(parameter.min() >= 0 for parameter in model.parameters())


def test_a_resumed_run_ends_where_an_unbroken_one_does(random_rnn, tmp_path):
    whole, broken, recipe = random_rnn(), random_rnn(), Recipe(epochs=3)
    fit(Run(quiet=True), whole, TEXT, recipe)
    run = Run(tmp_path, quiet=True)
    assert fit(run, random_rnn(), TEXT, recipe, lambda steps, _: setattr(run, "interrupted", steps == 30)).stopped
    fit(Run(tmp_path, resume=tmp_path, quiet=True), broken, TEXT, recipe)
    torch.testing.assert_close(broken.state_dict(), whole.state_dict(), rtol=0, atol=0)


@pytest.mark.gpu
def test_cuda_trains_as_the_cpu_does(random_rnn):
    on_cpu, on_cuda = random_rnn(), random_rnn().cuda()
    for model in (on_cpu, on_cuda):
        fit(Run(quiet=True), model, TEXT, Recipe(epochs=1, batch=4))
    torch.testing.assert_close(on_cuda.cpu().state_dict(), on_cpu.state_dict())


@pytest.mark.slow
def test_the_defaults_memorise_the_start_of_enwik9(enwik):
    assert fit(Run(seed=1, quiet=True), SatRNN(), enwik).score < 0.06


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_the_compiled_adam_takes_torchs_steps(dtype):
    gradients = torch.randn(20, 77, dtype=dtype, generator=torch.Generator().manual_seed(0))
    ours, theirs = (gradients[0].clone().requires_grad_() for _ in range(2))
    settings = {"lr": 0.1, "betas": (0.8, 0.95), "eps": 1e-3, "weight_decay": 0.2}
    optimizers = CompiledAdam([ours], **settings), torch.optim.AdamW([theirs], **settings)
    for gradient in gradients:
        ours.grad = theirs.grad = gradient
        for optimizer in optimizers:
            optimizer.step()
    torch.testing.assert_close(ours, theirs)


def test_a_string_is_read_as_utf_8_and_a_short_text_is_refused():
    assert SatRNN(4).tokens("hé").tolist() == [0x68, 0xC3, 0xA9]
    with pytest.raises(UserError, match="too short"):
        fit(Run(quiet=True), SatRNN(4), b"h", Recipe(1))
