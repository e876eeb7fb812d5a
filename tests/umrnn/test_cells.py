import numpy as np
import pytest
import torch

from train_harness.errors import UserError
from umrnn import cells, protocol_a
from umrnn import model as model_module
from umrnn.explanation import Explanation
from umrnn.sequences import Sequences
from umrnn.stacked import StackedRNN
from umrnn.traces import input_gradients


def random_tokens(*shape, seed=0):
    return torch.randint(5, shape, generator=torch.Generator().manual_seed(seed))


@pytest.fixture(params=["compiled", "torch"])
def path(request, monkeypatch):
    if request.param == "torch":
        monkeypatch.setattr(cells, "COMPILED_TYPES", ())


@pytest.mark.parametrize(
    "shape", [{}, {"layers": 3, "embedding": 4, "outputs": 2}, {"hidden": 70, "layers": 2}], ids=str
)
def test_logits_match_pytorch(torch_net, cell, path, shape):
    theirs = torch_net(cell, **shape, gain=1.5)
    for inputs in (random_tokens(40), random_tokens(9, 7), torch.randn(9, 5), torch.randn(9, 3, 5)):
        torch.testing.assert_close(theirs.ours()(inputs)[0], theirs(inputs), atol=1e-5, rtol=0)


def test_gradients_match_autograd(torch_net, cell, path):
    theirs = torch_net(cell, layers=2, outputs=3, gain=2).double()
    ours, inputs = theirs.ours(), torch.randn(8, 5, 5, dtype=torch.float64, requires_grad=True)
    our_weights = [inputs, *(w for layer in ours.layers for w in layer[1:]), ours.wy, ours.by]
    found = torch.autograd.grad(ours(inputs)[0].sin().sum(), our_weights)
    expected = torch.autograd.grad(theirs(inputs).sin().sum(), [inputs, *theirs.parameters()])
    torch.testing.assert_close(found, expected, atol=1e-10, rtol=0)


def test_the_whole_state_is_carried_and_differentiated(cell):
    model, tokens = StackedRNN(cell, [3, 2]).double(), random_tokens(6, 2)
    torch.testing.assert_close(model.states(tokens[3:], model.states(tokens[:3])[-1]), model.states(tokens)[3:])
    first = torch.rand(2, model.hidden, dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(lambda state: model.states(tokens, state), first, fast_mode=True)


def test_each_sequence_starts_afresh(torch_net, cell, monkeypatch):
    monkeypatch.setattr(model_module, "BLOCK", 16)
    theirs = torch_net(cell, layers=2, gain=2)
    lines = [random_tokens(length, seed=length) for length in (2, 5, 3, 40, 4, 9, 2)]
    nats = [torch.nn.functional.cross_entropy(theirs(line[:-1]), line[1:], reduction="none") for line in lines]
    torch.testing.assert_close(theirs.ours().surprisal(Sequences.of(lines)), torch.cat(nats) / np.log(2))


@pytest.mark.parametrize("real", [False, True])
def test_the_sweep_counts_each_predictions_attributions(torch_net, cell, real):
    model, taus, depth = torch_net(cell, layers=2, hidden=3, outputs=2, gain=2).double().ours(), (1e-3, 0.03, 0.3), 3
    inputs = [torch.randn(n, 5) if real else random_tokens(n, seed=n) for n in (6, 2)]
    data = Sequences.of(inputs, [torch.randn(6, 2), torch.randn(1, 2)] if real else [[0, 1, -1, 1, 1, 0], 1])
    sparsity, slopes = protocol_a.sweep(model, data, taus, depth), input_gradients(model, data, depth)
    assert sparsity.scored.sum() == 6 + real
    assert not sparsity.counts[~sparsity.scored].any()
    for t in np.flatnonzero(sparsity.scored).tolist():
        for scoring in protocol_a.SCORINGS:
            why = Explanation(model, data, t, depth, scoring)
            scores = [m.attributions.amax(0) if m is why._matrices[-1] else m.attributions for m in why._matrices]
            kinds = scores[0].flatten(), torch.cat([each.flatten() for each in scores[1:-1]]), scores[-1]
            assert sparsity.active(scoring)[t].tolist() == [[(kind > tau).sum() for kind in kinds] for tau in taus]
        torch.testing.assert_close(slopes[t, : len(why.tokens)], why.input_gradients())


@pytest.mark.parametrize(
    ("inputs", "targets", "message"),
    [
        ([[0, 9]], [[0, 1]], "inputs run from 0 to 4, and the data has 9"),
        ([[0, 1]], [[0, 5]], "outputs run from 0 to 4"),
        ([[[0.5, 1.0]]], [0], "has 5 inputs, and the data 2"),
        ([[0, 1, 2]], [[0, 1]], "3 steps has 2 targets"),
        ([[0]], None, "something to predict"),
    ],
)
def test_data_that_does_not_suit_the_model_is_refused(torch_net, inputs, targets, message):
    with pytest.raises(UserError, match=message):
        torch_net("gru").ours().bpc(Sequences.of(inputs, targets))
