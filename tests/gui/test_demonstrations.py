"""Recording what a person does on a plain page, and learning from it with no reward."""

import json
from pathlib import Path

import pytest

from tensor_computer.__main__ import main
from tensor_computer.agents.gui.compiler import perform
from tensor_computer.agents.gui.demonstrations import Demonstrated, load_demonstration, record
from tensor_computer.agents.gui.page import Move
from tensor_computer.agents.gui.tab import Tab
from tensor_computer.agents.gui.tasks import find_task
from train_harness.errors import UserError
from train_harness.launcher import launch

pytest.importorskip("miniwob")

FIXTURE = Path(__file__).with_name("demonstration-v1") / "ada.json"
PAGE = FIXTURE.with_name("booking.html")


def test_real_input_is_recorded_as_the_moves_that_made_it(system_program, tmp_path):
    system_program("chromium")
    stored = load_demonstration(FIXTURE)
    waiting = [*stored.moves]

    def person():
        if not waiting:
            raise KeyboardInterrupt
        perform(waiting.pop(0), tab)

    with Tab(patience=300) as tab:
        tab.start(find_task(str(PAGE)), stored.episode)
        (tmp_path / "again.json").write_text(record(tab, person).text())
        assert load_demonstration(tmp_path / "again.json") == stored._replace(task=str(PAGE))
        with pytest.raises(UserError, match="has no /gone to click"):
            Demonstrated(tab, stored._replace(moves=(Move("click", "/gone"),)))


def test_one_demonstration_automates_a_plain_page(system_program, tmp_path, capsys):
    system_program("chromium")
    assert (
        launch("train", ["job=gui", f"tasks=['{PAGE}']", f"demonstrations=['{FIXTURE}']", f"hydra.run.dir={tmp_path}"])
        == 0
    )
    fields = ["--field=room=Suite", "--field=guest=Zoë", "--field=arrives=2031-12-05"]
    assert main(["replay", str(tmp_path / "booking"), *fields]) == 0
    assert "Zoë / 2031-12-05 / Suite" in capsys.readouterr().out
    assert main(["replay", str(tmp_path / "booking"), "--field=room=Attic", *fields[1:]]) == 2
    assert "Step 3 of the program found nothing to act on" in capsys.readouterr().err
    assert main(["replay", str(tmp_path / "booking"), *fields[1:]]) == 2
    assert "takes --field guest=… --field arrives=… --field room=…" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "version 2 is newer"),
        ({"fields": {"guest": 3}}, "damaged"),
        ({"moves": [{"verb": "eval", "path": ""}]}, "damaged"),
        ({"moves": [{"verb": "nudge", "path": "", "argument": 10**9}]}, "damaged"),
        ({"moves": [{"verb": "click", "path": ""}] * 65}, "from 1 to 64"),
        ({"task": "a" * 2**20}, "limit"),
    ],
)
def test_a_bad_demonstration_is_refused(tmp_path, change, message):
    (tmp_path / "bad.json").write_text(json.dumps(json.loads(FIXTURE.read_text()) | change))
    with pytest.raises(UserError, match=message):
        load_demonstration(tmp_path / "bad.json")
