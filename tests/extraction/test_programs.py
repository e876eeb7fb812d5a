"""Networks with planted weights, or trained in a moment, give the programs that they compute."""

import gzip
import json
import runpy
from itertools import accumulate, product

import numpy as np
import pytest
import torch
from torch import nn

from extraction.api import extract
from extraction.automata import Mealy, find_automaton
from extraction.codings import codings
from extraction.experiments.training import trained
from extraction.programs import divided
from extraction.subject import Subject, numbered
from tensor_computer import api as tc
from tensor_computer.language.machine import run_rows
from train_harness.errors import UserError
from train_harness.launcher import launch
from umrnn.cells import RELU, Layer
from umrnn.sequences import Sequences
from umrnn.stacked import StackedRNN
from umrnn.vocabulary import Vocabulary


@pytest.fixture(autouse=True)
def own_models(monkeypatch, tmp_path):
    monkeypatch.setattr("extraction.experiments.training.cache_folder", lambda name: tmp_path)


def relu_network(wx, wh, bias, wy, by, inputs=None, outputs=None):
    wx, wh, bias, wy, by = (torch.tensor(np.array(each), dtype=torch.float) for each in (wx, wh, bias, wy, by))
    sides = inputs or Vocabulary.indices(wx.shape[1]), outputs or Vocabulary.indices(len(wy))
    return StackedRNN.of([Layer(RELU, wx, wh, bias, torch.zeros_like(bias))], wy, by, *sides)


def planted(successors, outputs, **sides):
    """A unit for each transition, which is on just after it is taken. No unit on stands for state 0."""
    cells = list(product(range(len(successors)), range(len(successors[0]))))
    entered = np.array([successors[state][symbol] for state, symbol in cells])
    wx = [[symbol == each for each in range(len(successors[0]))] for _, symbol in cells]
    wh = [(entered == state) if state else -1 * (entered != 0) for state, _ in cells]
    wy = [[20 * (outputs[state][symbol] == each) for state, symbol in cells] for each in range(np.max(outputs) + 1)]
    return relu_network(wx, wh, [-1 * (state != 0) for state, _ in cells], wy, [0] * len(wy), *sides.values())


def symbols(count, length=12, rows=200):
    inputs = torch.randint(count, (rows, length), generator=torch.Generator().manual_seed(0))
    return Sequences.of(inputs, torch.zeros_like(inputs))  # targets that say nothing


def values(low, high):
    inputs = torch.randint(low, high, (200, 10), generator=torch.Generator().manual_seed(0)).float()
    return Sequences.of(inputs, torch.zeros_like(inputs))


def entry_of(found):
    exec(found.python, scope := {})
    return scope[found.answer.python.name]


def assert_solved_and_causal(found):
    assert found.verdict == "solved"
    assert found.variables
    assert all(each.causal.agreement >= 0.95 and each.causal.control < 0.5 for each in found.variables)


def test_a_carry_comes_out_as_divmod():
    pairs = list(product(range(5), repeat=2))
    totals = np.array([[a + b + carry for a, b in pairs] for carry in (0, 1)])
    data = symbols(25)
    found = extract(planted(totals // 5, totals % 5), data, numbers=torch.tensor(pairs)[data.inputs])
    assert_solved_and_causal(found)
    assert "carry, digit = divmod(" in found.python
    assert entry_of(found)([[4, 3], [4, 0], [1, 1]]) == [2, 0, 3]
    assert found.counterexample is None
    assert (
        found.variables[0].values[:12].tolist()
        == list(accumulate(data.inputs[:12].tolist(), lambda carry, symbol: totals[carry, symbol] // 5, initial=0))[1:]
    )


def test_a_random_automaton_comes_out_minimal():
    random = np.random.default_rng(1)
    successors = np.column_stack([(np.arange(20) + 1) % 20, random.integers(20, size=20)])
    truth = Mealy(successors, random.integers(3, size=(20, 2, 1))).reachable()
    subject = Subject(planted(truth.successors, truth.outputs[..., 0]), symbols(2, 20))
    found = find_automaton(subject, divided(subject, random)[0], random).machine
    assert (found.successors == truth.successors).all()
    assert (found.outputs == truth.outputs).all()


def test_a_product_of_automata_is_factored():
    states = list(product(range(2), range(3)))
    successors = [[states.index(each) for each in ((1 - a, b), (a, (b + 1) % 3), (a, 0))] for a, b in states]
    machine = Mealy(np.array(successors), np.zeros((6, 3, 1), np.int64))
    assert [list(each) for each in states] in [each.tolist() for each in codings(machine, np.arange(3)[:, None])]


def test_a_rare_bug_is_shown_by_its_shortest_input():
    """The network is parity, but for ten 1s in a row."""
    states = list(product(range(2), range(10)))
    successors = [[states.index((p, 0)), states.index((1 - p, (run + 1) % 10))] for p, run in states]
    found = extract(planted(successors, [[p, (1 - p) ^ (run == 9)] for p, run in states]), symbols(2))
    assert found.verdict == "solved"
    assert len(found.automaton.successors) == 2
    assert found.counterexample == ([1] * 10, 1, 0)


def test_a_counter_behind_a_test_has_no_bound():
    """The units count ( and ), and the output is whether more have opened."""
    sides = Vocabulary.of("()"), Vocabulary.of(["no", "yes"])
    found = extract(relu_network(np.eye(2), np.eye(2), [0, 0], [[0, 0], [20, -20]], [10, 0], *sides), symbols(2, 24))
    assert_solved_and_causal(found)
    assert len(found.variables) == 1
    assert entry_of(found)("(" * 50 + ")" * 50)[-2:] == ["yes", "no"]


def test_a_position_and_its_velocity_are_two_sums():
    found = extract(relu_network([[1], [1]], [[1, 0], [1, 1]], [0, 0], [[0, 1]], [0]), values(0, 50))
    assert_solved_and_causal(found)
    inputs = [3, 1000, -7, 0, 12]
    assert entry_of(found)(inputs) == list(accumulate(accumulate(inputs)))
    assert [each.update for each in found.variables if "+ x" in each.update or "x +" in each.update]


def test_a_running_maximum():
    """The first unit is what the input adds to the maximum, and the second the maximum before it."""
    found = extract(relu_network([[1], [0]], [[-1, -1], [1, 1]], [0, 0], [[1, 1]], [0]), values(0, 100))
    assert_solved_and_causal(found)
    assert entry_of(found)([5, 3, 700, 9]) == [5, 5, 700, 700]


@pytest.mark.parametrize("cell", ["tanh", "gru", "lstm"])
def test_a_trained_network_gives_the_minimal_automaton(cell):
    inputs = torch.randint(2, (12, 300), generator=torch.Generator().manual_seed(0))
    subject = Subject(trained(inputs, (inputs.cumsum(0) % 3 == 0).long(), cell, 12, 0), symbols(2))
    random = np.random.default_rng(0)
    machine = find_automaton(subject, divided(subject, random)[0], random).machine
    assert machine.successors.tolist() == [[0, 1], [1, 2], [2, 0]]


def test_an_unsure_network_is_not_solved_even_by_a_program_that_equals_it():
    model = planted([[0, 1], [1, 0]], [[0, 1], [1, 0]])
    model.wy.data /= 100
    found = extract(model, symbols(2))
    assert (found.verdict, found.agreement["fresh"]) == ("unsolved", 1)


def test_a_constant_network_is_not_solved():
    assert extract(relu_network([[1]], [[0]], [0], [[0]], [3]), values(0, 9)).verdict == "unsolved"


def test_too_wide_an_input_is_refused():
    with pytest.raises(UserError, match="at most 8 numbers"):
        extract(relu_network([[1] * 9], [[0]], [0], [[1]], [0]), Sequences.of([torch.ones(3, 9)], [torch.ones(3)]))


@pytest.mark.parametrize("scale", [3, 10**4, 10**15])
def test_rows_are_numbered_in_sorted_order(scale):
    rows = np.random.default_rng(0).integers(-2, 2, (200, 4)) * scale
    assert (numbered(rows) == np.unique(rows, axis=0, return_inverse=True)[1].ravel()).all()


def test_the_command_writes_a_program_that_the_machine_runs(tmp_path):
    model, net = planted([[0, 1], [1, 0]], [[0, 1], [1, 0]]), nn.ModuleList([nn.RNN(2, 4), nn.Linear(4, 2)])
    for weights, planted_weights in zip(net.parameters(), [*model.layers[0][1:], model.wy, model.by], strict=True):
        weights.data = planted_weights.data
    torch.save(net.state_dict(), tmp_path / "net.pt")
    rows = [row[: 3 + at % 9] for at, row in enumerate(symbols(2).inputs.view(-1, 12).tolist())]
    (tmp_path / "data.jsonl").write_text("\n".join(json.dumps({"inputs": x, "targets": sum(x) % 2}) for x in rows))
    settings = f"model.checkpoint={tmp_path}/net.pt data=sequences data.path={tmp_path}/data.jsonl analysis=program"
    assert launch("analyze", [*settings.split(), "model.nonlinearity=relu", f"hydra.run.dir={tmp_path}/run"]) == 0
    summary = json.loads((tmp_path / "run/summary.json").read_text())["program"]
    assert (summary["solved"], summary["agreement"], summary["states"]) == (True, 1, 2)
    assert runpy.run_path(str(tmp_path / "run/program.py"))[summary["function"]]([1, 0, 1, 1]) == [1, 1, 0, 1]
    assert run_rows(tc.load_program(tmp_path / "run/program.asm"), [([1, 0, 1, 1],)])[0].results == ([1, 1, 0, 1],)


def test_the_experiment_trains_extracts_and_tests(tmp_path):
    def rows(count, length):
        inputs = np.random.default_rng(count).integers(100, size=(count, length))
        return [{"args": [x], "result": [0, *x[:-1]]} for x in inputs.tolist()]

    task = {"name": "Delay", "train": rows(200, 8), "test": rows(20, 8), "long": rows(2, 80)}
    (tmp_path / "suite.gz").write_bytes(gzip.compress(json.dumps(task).encode()))
    assert launch("train", ["+experiment=mips", f"job.path={tmp_path}/suite.gz", f"hydra.run.dir={tmp_path}/run"]) == 0
    assert json.loads((tmp_path / "run/result.json").read_text())["right"] == 1
    assert "x_1_back = x" in (tmp_path / "run/Delay/program.py").read_text()
