import itertools
import math

import numpy as np
import pytest
import torch

from train_harness.errors import UserError
from umrnn import model as model_module
from umrnn import protocol_a
from umrnn.explanation import Explanation, Neuron, Pattern, name, parse
from umrnn.model import SIGNIFICANT
from umrnn.stacked import StackedRNN
from umrnn.traces import input_gradients

TEXT = b"abracadabra, a cad and a bard: abracadabra"
THRESHOLDS = (1e-3, 0.02, 0.1, 0.5)


class Reference:
    """One prediction's gradients from autograd, and every pattern's score at every offset."""

    def __init__(self, model, text, t, depth):
        h, states, sums = torch.zeros(model.hidden).double(), [], []
        for token in text[: t + 1]:
            sums.insert(0, model.wx[:, token] + model.wh @ h + model.bh)
            states.insert(0, h := sums[0].tanh())
        log_p, reach = (model.wy @ h + model.by).log_softmax(0)[text[t + 1]], min(depth, t) + 1
        gradients = torch.autograd.grad(log_p, states[:reach] + sums[:reach])
        self.g, self.gated = torch.stack(gradients).view(2, reach, -1)
        wx, wh, wy = (weights.detach() for weights in (model.wx, model.wh, model.wy))
        self.read = list(text[: t + 1][::-1][:reach])
        exact, notes, between = (torch.zeros(depth + 1, *w.shape).double() for w in (wx, wx, wh))
        for d, token in enumerate(self.read):
            exact[d, :, token] = wx[:, token] * self.gated[d]
            if d:
                notes[d, :, token] = wx[:, token] * self.g[d]
                between[d] = wh * self.gated[d - 1, :, None]
        self.inputs, self.weights = exact.sum((1, 2))[:reach], (wx, wh, wy[text[t + 1]])
        self.scores = {s: (x.abs(), between.abs(), self.g[:1].abs()) for s, x in (("exact", exact), ("notes", notes))}


@pytest.mark.parametrize(("hidden", "depth"), [(1, 3), (7, 0), (7, 50), (70, 9)])
def test_the_sweep_matches_autograd(engine, random_rnn, monkeypatch, hidden, depth):
    monkeypatch.setattr(model_module, "BLOCK", 35)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 2)
    model = random_rnn(hidden)
    sparsity = protocol_a.sweep(model, TEXT, THRESHOLDS, depth)
    by_offset, norms = np.zeros((depth + 1, len(THRESHOLDS), 2)), [[] for _ in sparsity.by_offset]
    for t in range(len(TEXT) - 1):
        reference = Reference(model, TEXT, t, depth)
        for d, g in enumerate(reference.g):
            norms[d].append(g.norm().item())
        for scoring, kind in itertools.product(protocol_a.SCORINGS, range(3)):
            peaks, offsets = reference.scores[scoring][kind].max(0)
            for (q, tau), significant in itertools.product(enumerate(THRESHOLDS), (False, True)):
                active = (peaks > tau) & (reference.weights[kind].abs() >= SIGNIFICANT * significant)
                assert sparsity.active(scoring, significant)[t, q, kind] == active.sum()
                if scoring == "exact":
                    by_offset[:, q, int(significant)] += np.bincount(offsets[active], minlength=depth + 1)
    np.testing.assert_allclose(sparsity.by_offset * (len(TEXT) - 1), by_offset[: len(norms)])
    means = [[np.mean(n) for n in norms], [np.exp(np.log(n).mean()) for n in norms]]
    np.testing.assert_allclose(sparsity.gradient_norms, means, rtol=1e-9)
    sizes = model.states(model.tokens(TEXT[:-1])).detach().abs()
    np.testing.assert_allclose(sparsity.saturation, np.histogram(sizes, 100, (0, 1))[0] / sizes.numel())


def test_the_kernel_and_torch_agree_on_a_wide_model(random_rnn, monkeypatch):
    model = random_rnn(300)
    compiled = protocol_a.sweep(model, TEXT, THRESHOLDS, 4)
    monkeypatch.setattr(protocol_a, "is_compiled", lambda *_: False)
    assert (compiled.counts == protocol_a.sweep(model, TEXT, THRESHOLDS, 4).counts).all()


@pytest.mark.parametrize("text", [bytes(70), bytes(range(70)), b"abb" * 23], ids=["one", "all different", "periodic"])
def test_the_kernel_and_torch_agree_however_symbols_repeat(random_rnn, monkeypatch, text):
    model, thresholds = random_rnn(70), np.logspace(-6, 1, protocol_a.MAX_THRESHOLDS)
    compiled = protocol_a.sweep(model, text, thresholds, 20)
    monkeypatch.setattr(protocol_a, "is_compiled", lambda *_: False)
    expected = protocol_a.sweep(model, text, thresholds, 20)
    np.testing.assert_array_equal(compiled.counts, expected.counts)
    np.testing.assert_array_equal(compiled.by_offset, expected.by_offset)


def test_the_published_table(sat_model, enwik):
    sparsity = protocol_a.sweep(sat_model, enwik)
    for scoring, statistic, figures, rounding in (
        ("notes", "mean", [9807, 4357, 1166, 157, 8], 0.5),
        ("notes", "median", [10283, 1664, 15, 0, 0], 0.5),
        ("notes", "max", [19850, 19352, 17710, 11012, 2127], 0.5),
        ("exact", "mean", [9448, 4146, 1090, 143, 6.7], 0.05),
    ):
        assert [row[statistic] for row in sparsity.table(scoring)] == pytest.approx(figures, rel=0.005, abs=rounding)
    assert sparsity.saturation[-1] == pytest.approx(0.129, abs=5e-4)


@pytest.mark.gpu
def test_cuda_counts_match_the_cpu(random_rnn):
    on_cpu, on_cuda = (protocol_a.sweep(random_rnn().to(device), TEXT) for device in ("cpu", "cuda"))
    assert (on_cpu.counts == on_cuda.counts).all()


def test_overflowing_gradients_are_refused(engine, random_rnn):
    model = random_rnn(dtype=torch.float32, gain=50)
    model.wx.data.zero_()
    model.bh.data.zero_()
    with pytest.raises(UserError, match="overflow"):
        protocol_a.sweep(model, TEXT * 2)


@pytest.mark.parametrize("scoring", protocol_a.SCORINGS)
@pytest.mark.parametrize("t", [0, 3, 30])
def test_one_position_matches_autograd(random_rnn, t, scoring):
    model = random_rnn()
    ours, reference = Explanation(model, TEXT, t, 12, scoring), Reference(model, TEXT, t, 12)
    scores = reference.scores[scoring]
    torch.testing.assert_close(ours.input_gradients(), reference.inputs, rtol=0, atol=1e-12)
    everywhere = input_gradients(model, TEXT, 12)[t]
    torch.testing.assert_close(everywhere[: t + 1], reference.inputs, rtol=0, atol=1e-12)
    assert not everywhere[t + 1 :].any()
    for (kind, source, destination), attribution, offset in ours.patterns(200):
        by_offset = scores["xhy".index(kind)].movedim(0, -1)[source if kind == "y" else (destination, source)]
        assert attribution == pytest.approx(by_offset.max()) == by_offset[offset]


@pytest.mark.parametrize(("hidden", "depth"), [(1, 3), (7, 0), (7, 50), (70, 9)])
def test_the_path_for_any_cell_counts_as_the_tanh_kernel_does(random_rnn, monkeypatch, hidden, depth):
    monkeypatch.setattr(model_module, "BLOCK", 35)
    model = random_rnn(hidden)
    stacked = StackedRNN.of(model.layers, model.wy, model.by, model.vocabulary, model.outputs)
    ours, expected = (protocol_a.sweep(each, TEXT, THRESHOLDS, depth) for each in (stacked, model))
    for field in ("counts", "by_offset", "gradient_norms", "saturation"):
        np.testing.assert_allclose(getattr(ours, field), getattr(expected, field), rtol=1e-9)


def test_chains_are_the_strongest_of_all_paths(random_rnn):
    model, t, depth = random_rnn(3, gain=3).requires_grad_(False), 20, 5
    reference, flows = Reference(random_rnn(3, gain=3), TEXT, t, depth), {}
    gates = reference.gated / reference.g
    for d, token in enumerate(reference.read):
        paths = {
            path: model.wx[path[0], token].item()
            * math.prod(model.wh[k, j].item() for j, k in itertools.pairwise(path))
            * math.prod(gates[d - n, j].item() for n, j in enumerate(path))
            * reference.g[0, path[-1]].item()
            for path in itertools.product(range(3), repeat=d + 1)
        }
        assert sum(paths.values()) == pytest.approx(reference.inputs[d])
        flows |= paths
    chains, strongest = Explanation(model, TEXT, t, depth).chains(25), sorted(flows, key=lambda p: -abs(flows[p]))[:25]
    assert [(c.offset, c.neurons) for c in chains] == [(len(path) - 1, path) for path in strongest]
    assert [c.flow for c in chains] == pytest.approx([flows[path] for path in strongest])


@pytest.mark.parametrize(
    "part", [Neuron(2), Pattern("x", ord("a"), 1), Pattern("h", 3, 5), Pattern("y", 4, TEXT[9]), Pattern("y", 4, 0)]
)
def test_an_ablation_is_the_real_change_and_its_estimate_the_slope(random_rnn, part):
    model, t = random_rnn(), 8

    def log_p(share):
        wx, wh, bh, wy, by = (weights.detach().clone() for weights in model.parameters())
        h, kept = torch.zeros(7).double(), torch.ones(7).double()
        if isinstance(part, Neuron):
            kept[part.unit] = share
        else:
            if part.kind == "y":  # the pattern gave 2 |w| p(h±), which is w h + |w|
                by[part.destination] -= (1 - share) * wy[part.destination, part.source].abs()
            {"x": wx, "h": wh, "y": wy}[part.kind][part.destination, part.source] *= share
        for token in TEXT[: t + 1]:
            h = kept * torch.tanh(wx[:, token] + wh @ h + bh)
        return (wy @ h + by).log_softmax(0)[TEXT[t + 1]].item()

    ablation = Explanation(model, TEXT, t).ablate(name(part, model))
    assert ablation.change == pytest.approx(log_p(0) - log_p(1), abs=1e-12)
    assert ablation.estimate == pytest.approx((log_p(1 - 1e-5) - log_p(1 + 1e-5)) / 2e-5, abs=1e-8)


def test_names_of_patterns(random_rnn):
    model = random_rnn()
    for symbol in b"h:'\n\xff":
        for pattern in (Pattern("x", symbol, 6), Pattern("y", 0, symbol)):
            assert parse(name(pattern, model), model) == pattern
    assert parse("a:h1", model) == parse("0x61:h1", model) == Pattern("x", 97, 0)
    for text in ("h0", "h8", "a:b", "h1:ab"):
        with pytest.raises(UserError, match="h1 to h7"):
            parse(text, model)
