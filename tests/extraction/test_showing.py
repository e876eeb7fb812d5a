from types import SimpleNamespace

import torch

from extraction import showing
from extraction.places import Clusters
from extraction.records import Automaton, CausalScore, Extraction, StateVariable
from train_harness.run import Run
from umrnn.model import SatRNN
from umrnn.sequences import Sequences
from umrnn.vocabulary import Vocabulary


def shown(folder, automaton):
    """The page for a network whose one neuron holds its last input."""
    zeros = torch.zeros(1, 1), torch.zeros(1), torch.zeros(2, 1), torch.zeros(2)
    model = SatRNN.of(torch.tensor([[-3.0, 3]]), *zeros, Vocabulary.indices(2))
    data, blocks = Sequences.of([[0, 1, 1], [1, 0]], [[0], [0]]), []
    place = Clusters.fitted(model.activations(data), data.inputs)
    last = StateVariable("last", "last = x", data.inputs, place, CausalScore(1.0, 0.1, 50))
    study = SimpleNamespace(model=model, data=data, run=Run(folder), show=lambda _, *added: blocks.extend(added))
    showing.show(study, Extraction("pass", [last], "solved", {}, automaton))
    return blocks


def test_a_program_is_shown_with_its_automaton_and_event_spaces(tmp_path):
    code, graph, track = shown(tmp_path, Automaton(["0", "1"], [[0, 1], [1, 1]], [["a", "b"], ["c", "d"]]))
    assert code.text == "pass"
    assert graph.edges == [(0, 0, "0/a"), (0, 1, "1/b"), (1, 1, "0/c  1/d")]
    assert track.program == track.network == [0, 1, 1, 1, 0]
    assert (track.code, track.opens) == ("last = x", [True, False, False, True, False])
    assert '"h1+" "last is 1."' in (tmp_path / "variables" / "patterns.sn").read_text()


def test_a_large_automaton_is_a_table(tmp_path):
    _, table, _ = shown(tmp_path, Automaton(["x"], [[(n + 1) % 30] for n in range(30)], [["y"]] * 30))
    assert table.column("next state") == [*range(1, 30), 0]
