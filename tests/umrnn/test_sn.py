import shutil
from pathlib import Path

import pytest
import torch

from train_harness.errors import UserError
from umrnn.files import models, sn
from umrnn.layered_um import LayeredUM
from umrnn.um import UniversalModel
from umrnn.vocabulary import BYTES, Vocabulary

FIXTURE = Path(__file__).with_name("sn_v1")


def statements(path):
    return [line for line in path.read_text("utf-8").splitlines() if not line.startswith("#")]


@pytest.mark.parametrize("vocabulary", [BYTES, Vocabulary.of(["é", '"', "'", "\n", "\u2028", "<unk>", "#", " "])])
def test_every_symbol_and_strength_round_trips(random_rnn, tmp_path, vocabulary):
    um = UniversalModel.from_rnn(random_rnn(3, vocabulary))
    sn.write(um, tmp_path)
    again = sn.read(tmp_path)
    assert again.vocabulary == vocabulary
    torch.testing.assert_close(again.state_dict(), um.state_dict(), rtol=0, atol=0)


@pytest.mark.parametrize(("recurrent", "count"), [(True, 2999), (False, 522 + 1471)])
def test_the_published_model_has_768_events_and_its_patterns(sat_model, tmp_path, recurrent, count):
    sn.write(sn.Format(0, recurrent).applied(sat_model), tmp_path, recurrent)
    events, patterns = statements(tmp_path / sn.EVENTS), statements(tmp_path / sn.PATTERNS)
    assert (len(events), len(patterns)) == (768, count)
    assert events[ord("a")] == "\"The input is 'a'.\" 0."
    assert [events[n].split('"')[1] for n in (0x22, 0x5C, 256, 511, 522)] == [
        "The input is 0x22.",
        "The input is 0x5C.",
        "h1+",
        "h128-",
        "The output is 0x0A.",
    ]
    weight = sat_model.wx[52, ord(" ")].item()
    assert f'"The input is \' \'." "h53{"+-"[weight < 0]}" {int(2 * abs(weight) + 0.5)}.' in patterns


def test_version_1_is_read():
    rnn = sn.read(FIXTURE).to_rnn()
    assert rnn.vocabulary.symbols == (b"a", b"\n")
    weights = [parameter.tolist() for parameter in rnn.parameters()]
    assert weights == [[[1, -1.5]], [[-0.5]], [0.5], [[-2], [0]], [0, 0]]


def test_line_ends_marks_and_spacing_change_nothing(tmp_path):
    for name in (sn.EVENTS, sn.PATTERNS):
        text = (FIXTURE / name).read_text().replace("\n", " \r\n\r\n").replace('" "', '"\t"')
        (tmp_path / name).write_bytes(text.encode("utf-8-sig"))
    torch.testing.assert_close(sn.read(tmp_path).state_dict(), sn.read(FIXTURE).state_dict())


@pytest.mark.parametrize(
    ("name", "line", "message"),
    [
        (sn.EVENTS, "# SN version 3", "version 3 is newer"),
        (sn.EVENTS, '"h1+" 0.', "declared twice"),
        (sn.EVENTS, '"h2+" 0.', '"h2-" is missing'),
        (sn.PATTERNS, '"h1+" "h9-" 1.', 'line 7: "h9-" is not declared'),
        (sn.PATTERNS, '"h1+" "h1+" -1.', "line 7: expected"),
        (sn.PATTERNS, '"h1-" "h1+" 5.', "mirror, already has strength 1"),
        (sn.PATTERNS, '"h1+" "The input is 0x0A." 1.', "leads from an input to a neuron"),
    ],
)
def test_a_bad_statement_is_named(tmp_path, name, line, message):
    shutil.copytree(FIXTURE, tmp_path, dirs_exist_ok=True)
    (tmp_path / name).write_text((FIXTURE / name).read_text() + line)
    with pytest.raises(UserError, match=message):
        sn.read(tmp_path)


@pytest.mark.parametrize("length", [20, 1024])
def test_by_default_the_files_are_the_model(sat_model, enwik, tmp_path, length):
    sn.write(sn.Format().applied(sat_model, enwik[:length]), tmp_path)
    assert models.load(tmp_path).model.bpc(enwik) == pytest.approx(0.0792, abs=0.01)


def test_the_file_that_is_named_is_the_one_that_is_read(tmp_path):
    shutil.copytree(FIXTURE, tmp_path, dirs_exist_ok=True)
    with pytest.raises(UserError, match=r"edited\.sn: cannot be read"):
        models.load(tmp_path / "edited.sn")
    (tmp_path / "edited.sn").write_text('"h1+" "h1+" 6.\n')
    assert models.load(tmp_path / "edited.sn").model.wh.item() == 3
    (tmp_path / "edited.sn").write_text((FIXTURE / sn.EVENTS).read_text().replace('"h1+" 1.', '"h1+" 8.'))
    assert models.load(tmp_path / "edited.sn").model.bh.item() == 4


@pytest.mark.parametrize("cell", ["tanh", "gru", "lstm"])
def test_a_stack_round_trips(torch_net, tmp_path, cell):
    theirs, tokens = torch_net(cell, layers=2, outputs=3, gain=2).double(), torch.tensor([0, 4, 2, 2, 1, 3])
    sn.write(LayeredUM.from_rnn(theirs.ours()), tmp_path)
    torch.testing.assert_close(models.load(tmp_path).model(tokens)[0].log_softmax(1), theirs(tokens).log_softmax(1))


def test_version_2_is_read_and_its_wiring_cannot_be_edited(tmp_path):
    shutil.copytree(FIXTURE.with_name("sn_v2"), tmp_path, dirs_exist_ok=True)
    gru, lstm = sn.read(tmp_path).to_rnn().layers
    assert all((weights == 0.25).all() for weights in (gru.wx, gru.wh, lstm.wx, lstm.wh))
    patterns = (tmp_path / sn.PATTERNS).read_text("utf-8")
    (tmp_path / sn.PATTERNS).write_text(patterns.replace('"L2.c1+" 1.', '"L2.c1+" 3.'), "utf-8")
    with pytest.raises(UserError, match="own wiring"):
        sn.read(tmp_path)
