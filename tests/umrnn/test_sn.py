import shutil
from pathlib import Path

import pytest
import torch

from train_harness.errors import UserError
from umrnn.files import sn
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
        (sn.EVENTS, "# SN version 2", "version 2 is newer"),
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
