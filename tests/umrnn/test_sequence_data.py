import json
import math
import random

import numpy as np
import pytest
import torch
from torch.nn import functional

from train_harness.errors import UserError
from train_harness.optimizers import Adam
from umrnn import analysis_job
from umrnn.files import lines, sequences, text
from umrnn.source import Source

CPU = torch.device("cpu")


@pytest.fixture(autouse=True)
def no_plots(monkeypatch):
    monkeypatch.setattr(analysis_job, "_report_sparsity", lambda study: None)


def saved(net, path, loss, steps=60):
    """Trains a module, and gives its last loss."""
    optimizer = Adam(net.parameters(), lr=0.05)
    for _ in range(steps):
        net.zero_grad()
        loss().backward()
        optimizer.step()
    torch.save(net.state_dict(), path)
    return loss().item()


def write(path, inputs, targets=None):
    records = [{"inputs": row} | ({} if targets is None else {"targets": targets[n]}) for n, row in enumerate(inputs)]
    path.write_text("".join(f"{json.dumps(record)}\n" for record in records))
    return path


def bits(*shape):
    return torch.randint(2, shape, generator=torch.Generator().manual_seed(0))


def entropy(logits, targets):
    return functional.cross_entropy(logits.flatten(0, -2), targets.flatten()) / math.log(2)


@pytest.mark.parametrize("cell", ["tanh", "relu"])
def test_the_nonlinearity_is_the_one_that_predicts_the_text(torch_net, tmp_path, cell):
    draw = random.Random(0)
    (tmp_path / "text").write_text(words := "".join(draw.choice(["(xx)", "[xx]"]) for _ in range(20)))
    net, tokens = torch_net(cell, hidden=12), torch.tensor(["()[]x".index(char) for char in words])
    bpc = saved(net, tmp_path / "m.pt", lambda: entropy(net(tokens[:-1]), tokens[1:]))
    model, data, notes = Source(tmp_path / "m.pt", vocab=list("()[]x")).initial(CPU, text.file(tmp_path / "text"))
    assert model.bpc(data) == pytest.approx(bpc, abs=1e-5)
    assert notes[-1].startswith(f"Chose model.nonlinearity={cell}")


@pytest.mark.parametrize("order", ["ifgo", "ifog", "iofg", "igfo"])
def test_an_lstms_gates_are_in_the_order_that_predicts_the_text(torch_net, tmp_path, order):
    draw = random.Random(0)
    (tmp_path / "text").write_text(words := "".join(draw.choice(["(xx)", "[xx]"]) for _ in range(20)))
    net, tokens = torch_net("lstm", hidden=12), torch.tensor(["()[]x".index(char) for char in words])
    bpc = saved(net, tmp_path / "m.pt", lambda: entropy(net(tokens[:-1]), tokens[1:]))
    net.requires_grad_(False)
    wx, wh, bx, bh = (torch.cat([w.chunk(4)["ifgo".index(gate)] for gate in order]) for w in net.rnn.all_weights[0])
    np.savez(tmp_path / "m.npz", Wx=wx.T, Wh=wh.T, b=bx + bh, W_vocab=net.head.weight.T, b_vocab=net.head.bias)
    model, data, _ = Source(tmp_path / "m.npz", vocab=list("()[]x")).initial(CPU, text.file(tmp_path / "text"))
    assert model.bpc(data) == pytest.approx(bpc, abs=1e-5)


def test_a_negative_class_is_not_dropped_in_silence(torch_net, tmp_path):
    path = write(tmp_path / "s.jsonl", [[0, 1, 1]], [[-1, None, 1]])
    (reading,) = sequences.load(path).readings(torch_net("gru").ours())
    assert reading.data.scored.tolist() == [False, False, True]
    assert "negative targets (1)" in reading.notes[0]


@pytest.mark.parametrize(
    ("targets", "labels"), [(["110", "00"], ["'0'", "'1'"]), (["yes", "maybe"], ["'maybe'", "'yes'"])]
)
def test_a_string_of_targets_is_one_a_step_or_one_label(tmp_path, targets, labels):
    assert sequences.load(write(tmp_path / "s.jsonl", ["(a)", "ab"], targets)).vocabularies(None)[1].labels == labels


def count_steps(study):
    study.summary["steps"] = len(study.data)


def test_a_plain_function_is_an_analysis(command, torch_net, tmp_path):
    torch.save(torch_net("gru").state_dict(), tmp_path / "m.pt")
    data = "data=sequences", f"data.path={write(tmp_path / 's.jsonl', [[0, 1, 4], [2, 3]])}"
    mine = f"+analysis.mine={{_target_:{__name__}.count_steps,_partial_:true}}"
    status, _, folder = command("analyze", f"model.checkpoint={tmp_path / 'm.pt'}", *data, mine)
    assert (status, json.loads((folder / "summary.json").read_text())["steps"]) == (0, 3)


def test_without_a_clear_winner_the_user_is_asked(torch_net, tmp_path):
    torch.save(torch_net("relu", 256, outputs=256).state_dict(), tmp_path / "m.pt")
    with pytest.raises(UserError, match=r"model\.nonlinearity=tanh or model\.nonlinearity=relu"):
        Source(tmp_path / "m.pt").initial(CPU, text.sample())
    assert Source(tmp_path / "m.pt", nonlinearity="relu").initial(CPU, text.sample())[0].description == "6 relu units"


@pytest.mark.parametrize(("start", "end"), [(".", "."), ("<s>", "</s>"), (None, "</s>")])
def test_lines_get_the_start_and_end_that_the_model_was_trained_with(torch_net, tmp_path, start, end):
    symbols, words = ["<pad>", "a", "b", "</s>", "c", ".", "<s>"], ["abc", "bcb", "cca", "aab"]
    (tmp_path / "words").write_text(" \r\n\r\n".join(words), "utf-8-sig")
    net = torch_net("gru", 7, 12, 7)
    tokens = torch.tensor([[symbols.index(symbol) for symbol in (start, *word, end) if symbol] for word in words]).T
    bpc = saved(net, tmp_path / "m.pt", lambda: entropy(net(tokens[:-1]), tokens[1:]))
    model, data, _ = Source(tmp_path / "m.pt", vocab=symbols).initial(CPU, lines.load(tmp_path / "words"))
    assert model.bpc(data) == pytest.approx(bpc, abs=1e-5)


@pytest.mark.parametrize("form", ["indices", "fields", "values"])
def test_several_inputs_at_a_step_are_read_as_the_model_reads_them(torch_net, tmp_path, form):
    pairs = bits(6, 20, 2)
    inputs = pairs.float() if form == "values" else functional.one_hot(pairs).flatten(2).float()
    net, targets = torch_net("gru", inputs.shape[2], 6, 3), pairs.sum(2)
    bpc = saved(net, tmp_path / "m.pt", lambda: entropy(net(inputs), targets), 30)
    written = pairs + torch.tensor([0, 2]) if form == "indices" else pairs
    path = write(tmp_path / "s.jsonl", written.transpose(0, 1).tolist(), targets.T.tolist())
    model, data, _ = Source(tmp_path / "m.pt").initial(CPU, sequences.load(path))
    assert model.bpc(data) == pytest.approx(bpc, abs=1e-5)


@pytest.mark.parametrize("loss", [functional.binary_cross_entropy_with_logits, functional.mse_loss])
def test_one_output_is_a_logit_or_a_value_as_it_was_trained(torch_net, tmp_path, loss):
    net, inputs = torch_net("lstm", 2, 6, 1), bits(5, 40)
    found = saved(net, tmp_path / "m.pt", lambda: loss(net(inputs)[-1, :, 0], inputs[-2].float()))
    path = write(tmp_path / "s.jsonl", inputs.T.tolist(), [[None] * 4 + [label] for label in inputs[-2].tolist()])
    model, data, _ = Source(tmp_path / "m.pt").initial(CPU, sequences.load(path))
    scores = model.scores(data)
    assert (scores["mse"] if loss is functional.mse_loss else scores["bpc"] * math.log(2)) == pytest.approx(
        found, abs=1e-5
    )


@pytest.mark.parametrize(
    ("cell", "convert", "score"),
    [
        ("gru", int, "held_out_bpc"),
        ("lstm", "ab".__getitem__, "held_out_bpc"),
        ("relu", lambda bit: bit - 0.5, "held_out_mse"),
    ],
)
def test_sequences_train_and_are_analysed(command, tmp_path, cell, convert, score):
    rows = [[convert(bit) for bit in row[: 3 + n % 4]] for n, row in enumerate(bits(64, 6).tolist())]
    data = "data=sequences", f"data.path={write(tmp_path / 's.jsonl', rows, [[None, *row[:-1]] for row in rows])}"
    shape = f"model.cell={cell}", "model.hidden=8", "model.layers=2", "recipe.epochs=40", "optimizer.lr=0.03"
    status, _, trained = command("train", "+experiment=sat", *data, *shape, "job.held_out=0.25")
    assert status == 0
    assert json.loads((trained / "result.json").read_text())[score] < 0.05
    status, printed, folder = command(
        "analyze", f"model.checkpoint={trained}", *data, "explain.position=2", "analysis=all"
    )
    summary = json.loads((folder / "summary.json").read_text())
    assert (status, summary["explanation"]["inputs"][0]["offset"]) == (0, 1)
    assert "Skipped: analysis=protocol_b" in printed
    assert (folder / "patterns.sn").exists() == (cell != "relu")
    assert summary["um_bpc"] == (None if cell == "relu" else pytest.approx(summary["bpc"], abs=1e-5))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"inputs": [0, 1], "targets": [1, 0]', "line 2: not valid JSON"),
        ('{"inputs": [0, 1]}', 'line 2: has no "targets"'),
        ('{"inputs": [0, 1], "label": 1}', 'Name it "targets"'),
        ('{"inputs": [], "targets": []}', "one input at least"),
        ('{"inputs": [0, 1, 1], "targets": [1, 0]}', "3 inputs and 2 targets"),
        ('{"inputs": [0, null], "targets": [1, 0]}', "line 2: each input should be a number, not null"),
        ('{"inputs": [0, NaN], "targets": [1, 0]}', "not NaN"),
        ('{"inputs": [0, 7], "targets": [1, 0]}', "line 2: 7 is not an index of the model's 5 inputs"),
        ('{"inputs": [0, 1], "targets": [1, 0.5]}', "real numbers do not fit the model's 5 outputs"),
    ],
)
def test_a_bad_line_is_named(torch_net, tmp_path, line, message):
    (tmp_path / "s.jsonl").write_text('{"inputs": [1], "targets": [2]}\n' + line)
    with pytest.raises(UserError, match=message):
        sequences.load(tmp_path / "s.jsonl").readings(torch_net("gru").ours())


def test_a_model_without_a_vocabulary_cannot_read_text(torch_net, tmp_path):
    torch.save(torch_net("gru").state_dict(), tmp_path / "m.pt")
    with pytest.raises(UserError, match=r"model\.vocab"):
        Source(tmp_path / "m.pt").initial(CPU, text.sample())
