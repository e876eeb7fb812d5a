import copy
import random
from collections import Counter

import pytest
import torch

from train_harness.errors import UserError
from train_harness.optimizers import Adam
from umrnn import ranking
from umrnn.effects import input_effects, occlusions
from umrnn.explanation import Explanation
from umrnn.parts import Neuron, Pattern, name, parse
from umrnn.sequences import Sequences

TEXT = "abacabdeacabbeadcab"
TOKENS = torch.tensor(["abcde".index(char) for char in TEXT])


@pytest.fixture
def net(torch_net, cell):
    return torch_net(cell, hidden=3, layers=2, gain=2.5).double().requires_grad_(False)


def log_p(net, inputs, target):
    return net(inputs)[-1].log_softmax(0)[target].item()


def test_an_effect_is_log_p_minus_its_mean_with_the_symbol_replaced(net):
    t, depth, counts, expected = 14, 6, Counter(TOKENS[:-1].tolist()), []
    for d in range(depth + 1):
        others = {token: count for token, count in counts.items() if token != TOKENS[t - d]}
        swapped = {token: TOKENS[: t + 1].index_fill(0, torch.tensor(t - d), token) for token in others}
        mean = sum(count * log_p(net, swapped[token], TOKENS[t + 1]) for token, count in others.items())
        expected.append(log_p(net, TOKENS[: t + 1], TOKENS[t + 1]) - mean / sum(others.values()))
    assert Explanation(net.ours(), TEXT, t, depth).inputs().tolist() == pytest.approx(expected, abs=1e-12)
    assert input_effects(net.ours(), TEXT, depth)[t].tolist() == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("real", [False, True])
def test_effects_everywhere_are_those_at_each_position(net, real):
    lines = torch.randn(19, 5).split([7, 3, 9]) if real else TOKENS.split([7, 3, 9])
    model, data = net.ours(), Sequences.of(lines)
    everywhere = input_effects(model, data, 4), occlusions(model, data, 4)
    for t in range(len(data)):
        why = Explanation(model, data, t, 4)
        for found, expected in zip(everywhere, (why.inputs(), why.occlusion()), strict=True):
            torch.testing.assert_close(found[t], torch.nn.functional.pad(expected, (0, 5 - len(expected))))


def test_a_remembered_bracket_helps_although_its_gradient_is_nothing(torch_net):
    draw = random.Random(0)
    text = "".join(draw.choice(["(xx)", "[xx]"]) for _ in range(50))
    net, tokens = torch_net("tanh", hidden=12), torch.tensor(["()[]x".index(char) for char in text])
    optimizer = Adam(net.parameters(), lr=0.03)
    for _ in range(100):
        net.zero_grad()
        torch.nn.functional.cross_entropy(net(tokens[:-1]), tokens[1:]).backward()
        optimizer.step()
    model = net.ours("()[]x")
    assert input_effects(model, text, 8)[2::4, 2].min() > 1
    assert Explanation(model, text, 42, 8).input_gradients()[2].abs() < 0.1


def test_patterns_are_ranked_by_removing_each_weight(net):
    model, t, changes = net.ours(), 9, {}
    whole, target, spans = log_p(net, TOKENS[: t + 1], TOKENS[t + 1]), int(TOKENS[t + 1]), model.spans
    for key, kind, first_source, first_sum in (
        ("rnn.weight_ih_l0", "x", 0, 0),
        ("rnn.weight_hh_l0", "h", 0, 0),
        ("rnn.weight_ih_l1", "h", 0, spans[1].sums.start),
        ("rnn.weight_hh_l1", "h", spans[1].h.start, spans[1].sums.start),
        ("head.weight", "y", spans[1].h.start, 0),
    ):
        cut = copy.deepcopy(net)
        weights = cut.get_parameter(key)
        for row, column in torch.ones_like(weights).nonzero().tolist():
            if kind != "y" or row == target:
                weight, weights[row, column] = weights[row, column].item(), 0
                cut.head.bias[target] = net.head.bias[target] - (
                    abs(weight) if kind == "y" and net.cell != "relu" else 0
                )
                changes[Pattern(kind, first_source + column, first_sum + row)] = (
                    log_p(cut, TOKENS[: t + 1], target) - whole
                )
                weights[row, column] = weight
    why, strongest = Explanation(model, TEXT, t), sorted(changes, key=lambda pattern: -abs(changes[pattern]))[:8]
    assert [abs(changes[each.pattern]) for each in why.patterns(8)] == pytest.approx(
        [abs(changes[p]) for p in strongest]
    )
    assert [why.ablate(name(p, model)).change for p in strongest] == pytest.approx([changes[p] for p in strongest])
    assert all(change <= 1e-12 for pattern, change in changes.items() if pattern.kind == "y") or net.cell == "relu"


def test_a_shortlist_holds_the_strongest_patterns(torch_net, cell, monkeypatch):
    model = torch_net(cell, hidden=24, gain=3).ours()
    every = Explanation(model, TEXT, 12).patterns(3)
    monkeypatch.setattr(ranking, "MAX_WORK", 0)
    assert Explanation(model, TEXT, 12).patterns(3) == every


def test_neurons_are_ranked_by_holding_each_at_zero(torch_net):
    net, t, changes = torch_net("lstm", hidden=3, gain=3).double(), 9, []
    for kept in [*(1 - torch.eye(6)), torch.ones(6)]:
        state = torch.zeros(6).double()
        for row in torch.eye(5).double()[TOKENS[: t + 1]]:
            state = torch.cat(net.rnn(row[None], state[None].chunk(2, 1))[1], 1)[0] * kept
        changes.append(net.head(state[:3]).log_softmax(0)[TOKENS[t + 1]].item())
    why, changes = Explanation(net.ours(), TEXT, t), torch.tensor(changes[:-1], dtype=torch.float64) - changes[-1]
    order = changes.abs().argsort(descending=True).tolist()
    assert [each.pattern for each in why.neurons()] == list(map(Neuron, order))
    assert why.table("neurons").column("removed") == [["h1", "h2", "h3", "c1", "c2", "c3"][unit] for unit in order]
    assert why.table("neurons").column("change") == pytest.approx(changes[order].tolist())


def test_a_chosen_target_and_a_logit_difference(net):
    inputs = torch.eye(5).double()[TOKENS[:8]].requires_grad_()
    logits = net(inputs)[-1]
    for options, value in (
        ({"target": "c"}, logits.log_softmax(0)[2]),
        ({"target": 2, "versus": "a"}, logits[2] - logits[0]),
    ):
        slopes = (torch.autograd.grad(value, inputs, retain_graph=True)[0] * inputs).sum(1).flip(0)
        torch.testing.assert_close(Explanation(net.ours(), TEXT, 7, **options).input_gradients(), slopes)
    with pytest.raises(UserError, match="no output 'z'"):
        Explanation(net.ours(), TEXT, 7, target="z")


@pytest.mark.parametrize("baseline", [None, "b"])
def test_occlusion_and_integrated_gradients_agree_with_captum(torch_net, cell, baseline):
    attr = pytest.importorskip("captum.attr")
    net = torch_net(cell, layers=2, embedding=4, gain=2).double()
    why, inputs = Explanation(net.ours(), TEXT, 11), torch.eye(5).double()[TOKENS[None, :12]]
    origin = torch.eye(5).double()[1].expand_as(inputs) if baseline else torch.zeros_like(inputs)
    settings = {"baselines": origin, "target": int(TOKENS[12])}

    def forward(batch):
        return net(batch.transpose(0, 1))[-1].log_softmax(-1)

    occluded = attr.Occlusion(forward).attribute(inputs, (1, 5), **settings)[0, :, 0].flip(0)
    torch.testing.assert_close(why.occlusion(baseline), occluded.double(), atol=1e-5, rtol=0)
    integrated = attr.IntegratedGradients(forward).attribute(inputs, **settings)[0].flip(0)
    torch.testing.assert_close(why.integrated_gradients(baseline, by_input=True), integrated, atol=1e-5, rtol=1e-5)


def test_names_in_a_stack_of_gated_layers(torch_net):
    model = torch_net("lstm", hidden=3, layers=2, outputs=2).ours()
    for text in ("L1.c2", "'a':L1.f3", "L1.h1:L1.o2", "L1.h3:L2.g1", "L2.h2:'1'"):
        assert name(parse(text, model), model) == text
    for text in ("h1", "a:L2.f1", "L2.h1:L1.i1", "L1.c1:L1.i1", "L1.h1:0"):
        with pytest.raises(UserError, match=r"from L1\.h1 to L2\.c3"):
            parse(text, model)


def test_results_are_labelled_tables(torch_net):
    why = Explanation(torch_net("gru").ours("<bcde"), TEXT.replace("a", "<"), 4)
    table = why.table("inputs", 5)
    assert table.column("effect") == why.inputs()[table.column("offset")].tolist()
    assert max(why.table("occlusion").column("attribution")) == why.occlusion().max()
    assert "'<'" in str(table)
    assert "&#x27;&lt;&#x27;" in why._repr_html_()
    pytest.importorskip("pandas")
    assert table.to_frame().to_dict("records") == table.records()
