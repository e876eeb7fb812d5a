import json
import math
import random
import runpy

import numpy as np
import pytest
import torch

from extraction.language import printing, texts, variables
from extraction.language.corpus import Corpus
from extraction.language.proposal import read_labels, score_space
from extraction.language.rules import CLASSES, Action, Rule
from extraction.language.search import Search
from extraction.language.variables import find_variables
from train_harness.errors import UserError
from train_harness.launcher import launch
from umrnn.files import models, sn
from umrnn.files.sn_reader import statements
from umrnn.model import SatRNN
from umrnn.sequences import Sequences
from umrnn.spaces import named
from umrnn.stacked import StackedRNN
from umrnn.vocabulary import BYTES, Vocabulary

SYMBOLS = 'ab()"x'
VOCABULARY = Vocabulary.of(SYMBOLS)
PARENTHESES = Rule({("(",): Action.RAISE, (")",): Action.RESET})


@pytest.fixture(autouse=True)
def short_texts(monkeypatch):
    for name, value in {"MAX_POSITIONS": 2**13, "STRETCH": 256, "LEAST_FITTED": 2**13, "LEAST_HELD_OUT": 2**12}.items():
        monkeypatch.setattr(texts, name, value)


def latches():
    """h1 holds "in parentheses", which favours a over b. h2 holds "after a quote, until x", and nothing reads it."""
    wx = torch.tensor([[0.0, 0, 6, -6, 0, 0], [0, 0, 0, 0, 6, -6]])
    wy = torch.tensor([[1.0, 0], [-1, 0], [0, 0], [0, 0], [0, 0], [0, 0]])
    by = torch.tensor([0, 0, -1.5, -1.5, -1.5, -1.5])
    return SatRNN.of(wx, 3 * torch.eye(2), torch.full((2,), -0.1), wy, by, VOCABULARY)


def widened(model, units=16):
    """The same network among idle neurons, so that a random direction seldom meets its own."""
    wide = SatRNN(units, model.vocabulary, scale=0)
    wide.wx.data[2:] = torch.randn(units - 2, len(SYMBOLS), generator=torch.Generator().manual_seed(0))
    wide.wx.data[:2], wide.wh.data[:2, :2], wide.bh.data[:2] = model.wx, model.wh, model.bh
    wide.wy.data[:, :2], wide.by.data = model.wy, model.by.data
    return wide


@pytest.fixture(scope="module")
def model():
    return widened(latches())


def random_text(length, symbols=SYMBOLS, weights=(8, 8, 1, 1, 1, 1)):
    return "".join(random.Random(0).choices(symbols, weights, k=length))


def random_rules(triggers, count):
    draw = random.Random(0)
    for _ in range(count):
        limit = draw.choice([1, 1, 3, 12])
        actions = [action for action in Action if limit == 1 or action is not Action.TOGGLE]
        chosen = {trigger: draw.choice(actions) for trigger in draw.sample(triggers, draw.randint(1, 4))}
        yield Rule(chosen, draw.choice([Action.KEEP, Action.RAISE]), limit)


def test_the_planted_variable_is_found_and_the_unused_one_is_not(model):
    (found,) = find_variables(model, "abab")
    assert found.rule == PARENTHESES
    assert (found.name, found.description) == ("after_left_parenthesis", "1 from '(' until ')'")
    assert found.passes
    assert min(found.accuracy, found.causal.agreement) > 0.99
    assert found.causal.control < 0.1
    assert found.bpc_lost > 0.1


def test_a_counter_is_found():
    """One neuron of an LSTM adds 0.15 at each symbol, is cleared by x, and makes x likelier."""
    model = StackedRNN("lstm", [8], VOCABULARY)
    for weights in model.parameters():
        weights.data.zero_()
    layer = model.layers[0]
    layer.bx.data[[0, 8, 16, 24]] = torch.tensor([9, 9, 0.15, 9])
    layer.wx.data[[0, 8], 5], model.wy.data[5, 0], model.by.data[5] = -18, 8, -7
    first = find_variables(model, "abab")[0]
    assert (first.rule.actions, first.rule.otherwise) == ({("x",): Action.RESET}, Action.RAISE)
    assert first.passes


@pytest.mark.parametrize("cell", ["tanh", "lstm"])
def test_an_untrained_network_has_no_variables(cell):
    torch.manual_seed(0)
    assert find_variables(StackedRNN(cell, [16], VOCABULARY), "abab") == []


@pytest.mark.slow
def test_a_published_lstm_has_variables(shared_data, monkeypatch):
    monkeypatch.setattr(texts, "MAX_POSITIONS", 2**15)
    monkeypatch.setattr(variables, "CANDIDATES", 1)
    suites = shared_data.parent / "suites"
    darwin = models.load(suites / "lstm_darwin.npz", vocab=str(suites / "lstm_darwin.vocab.json")).model
    (found,) = find_variables(darwin, "The species vary.")
    assert (found.name, found.passes) == ("after_capital", True)


def test_the_kernel_runs_rules_as_python_does(model):
    corpus = Corpus(texts.on_cpu(model), Sequences.of(list(model.tokens(random_text(3000)).split(100))))
    search = Search(corpus)
    rules = list(random_rules(list(search.fired), 70))
    values = corpus.within(torch.stack([corpus.values(rule.run) for rule in rules], 1).float())
    cosines = torch.cosine_similarity(search._loadings(rules, search.features), values.T @ search.features)
    assert cosines[(values.T @ search.features).norm(dim=1) > 1].min() > 0.999


def test_the_printed_python_is_the_rule(tmp_path):
    symbols = ["'", '"', "\\", "\n", "A", "7", " ", "z", "\udcc3", "\udca9"]
    triggers = [*CLASSES, *((s,) for s in symbols), *((s, t) for s in symbols[:4] for t in symbols[2:])]
    rules = {}
    for rule in random_rules(triggers, 60):
        rules[printing.name(rule, rules)] = rule
    (tmp_path / "program.py").write_text(printing.module(rules, BYTES))
    text = random_text(600, [*symbols[:-2], "é"], None)
    rows = runpy.run_path(tmp_path / "program.py")["variables"](text)
    read = text.encode().decode("ascii", "surrogateescape")
    assert len(rules) == 60
    assert {name: [row[name] for row in rows] for name in rules} == {
        name: rule.run(read) for name, rule in rules.items()
    }


def test_held_out_text_is_apart_from_the_fitted_text(model):
    data = model.read("a" * 2**13 + "b" * (2**12 + 1))
    fitted, held_out, _ = texts.divided(model, data, 0)
    assert (set(fitted.symbols), set(held_out.symbols)) == ({"a"}, {"b"})


def test_a_proposed_space_passes_only_if_the_network_uses_it(model):
    text = random_text(12_000)
    used, unused = (score_space(model, text, expression) for expression in (r"\([^)]*", r'"[^x]*'))
    assert min(used.accuracy, unused.accuracy) > 0.99
    assert (used.passes, unused.passes) == (True, False)
    assert abs(unused.bpc_lost) < 0.01
    labels = ["in" if value else "out" for value in PARENTHESES.run(text)]
    labelled = score_space(model, text, labels)
    assert (labelled.space.events, labelled.causal.agreement) == (["in", "out"], used.causal.agreement)
    assert score_space(model, text, r"(?P<open>\()([^)]*)").space.events == ["outside", "open", "group 2"]


@pytest.mark.parametrize(
    ("proposal", "message"),
    [("(", "not a regular"), ("z", "same event"), ([0, 1], "2 labels for"), (np.arange(5000) / 7, "different labels")],
)
def test_a_proposal_that_cannot_be_scored_is_refused(model, proposal, message):
    with pytest.raises(UserError, match=message):
        score_space(model, random_text(5000), proposal)


def test_a_file_of_labels(tmp_path):
    (path := tmp_path / "labels.txt").write_bytes(b"\xef\xbb\xbfin \r\nout\r\n\r\n")
    assert read_labels(path) == ["in", "out"]
    path.write_text("in\n\nout\n")
    with pytest.raises(UserError, match="line 2"):
        read_labels(path)


def test_labels_as_numpy_saves_them_are_numbers(model, tmp_path):
    text = random_text(2000)
    np.savetxt(path := tmp_path / "labels.txt", 10 * np.array(PARENTHESES.run(text)))
    assert score_space(model, text, read_labels(path)).space.events == ["0", "10"]


def test_a_heading_does_not_shift_the_labels(model):
    text = random_text(2000)
    with pytest.raises(UserError, match=r"'symbol'.* heading"):
        score_space(model, text, ["symbol", *text[:-1]])


def test_a_spaces_sn_files_give_its_probabilities(tmp_path):
    torch.manual_seed(0)
    model = StackedRNN("lstm", [3], VOCABULARY)
    states = model.activations(text := random_text(500))
    values = torch.tensor([SYMBOLS.index(symbol) % 3 for symbol in text[:-1]])
    space = named.EventSpace.fitted('say "kind"', model, states, values, 9)
    sn.save(named.statements(model, [space]), tmp_path)
    supports = {name: number for _, (name,), number in statements(tmp_path / sn.EVENTS, sn.EVENTS)}
    signed = dict(zip(model.unit_names, [*states[9, :3], *states[9, 3:].tanh()], strict=True))
    for _, (_, source, destination), strength in statements(tmp_path / sn.PATTERNS, sn.PATTERNS):
        supports[destination] += strength * (1 + float(f"{source[-1]}1") * signed[source[:-1]].item()) / 2
    found = torch.tensor(list(supports.values())[-3:], dtype=torch.float64).log_softmax(0)
    torch.testing.assert_close(found, space.probabilities(states[9]).log(), atol=1e-2, rtol=0)


@pytest.fixture
def analyse(model, tmp_path):
    def run(*settings):
        models.save(model, tmp_path / "model.pt")
        (tmp_path / "text").write_text(random_text(5000))
        given = f"model.checkpoint={tmp_path / 'model.pt'}", "data=file", f"data.path={tmp_path / 'text'}"
        assert (
            launch("analyze", [*given, "protocol_a.positions=8", *settings, f"hydra.run.dir={tmp_path / 'run'}"]) == 0
        )
        return tmp_path / "run", json.loads((tmp_path / "run" / "summary.json").read_text())

    return run


def test_the_command_finds_variables(analyse):
    folder, summary = analyse("analysis=program")
    program = summary["program"]
    assert (program["verdict"], [each["passes"] for each in program["variables"]]) == ("approximate", [True])
    rows = runpy.run_path(folder / "program.py")[program["function"]]("a(b)")
    assert [row["after_left_parenthesis"] for row in rows] == [0, 1, 1, 0]
    assert '"after_left_parenthesis is 1."' in (folder / "variables" / sn.EVENTS).read_text()


def test_the_command_scores_a_space(analyse):
    folder, summary = analyse("analysis=space", r"analysis.space.regex='\([^)]*'", "analysis.space.name=bracket")
    assert summary["space"]["passes"]
    assert math.isfinite(summary["space"]["bpc_lost"])
    assert '"bracket is inside."' in (folder / "space" / sn.EVENTS).read_text()
