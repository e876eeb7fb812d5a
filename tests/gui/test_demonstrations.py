"""Recording what a person does on a plain page, and learning from it with no reward."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from tensor_computer.__main__ import main
from tensor_computer.agents.gui.compiler import perform
from tensor_computer.agents.gui.demonstrations import (
    Demonstrated,
    Demonstration,
    generalised,
    load_demonstration,
    record,
)
from tensor_computer.agents.gui.page import Move
from tensor_computer.agents.gui.tab import Episode, Tab
from tensor_computer.agents.gui.tasks import find_task
from tensor_computer.agents.gui.terms import View
from tensor_computer.isa.devices import Port
from train_harness.errors import UserError
from train_harness.launcher import launch

pytest.importorskip("miniwob")

FIXTURE = Path(__file__).with_name("demonstration-v1") / "ada.json"
PAGE = FIXTURE.with_name("booking.html")
STOCK = Path(__file__).with_name("stock.html")


def recorded(tab, page, episode, moves):
    waiting = [*moves]

    def person():
        if not waiting:
            raise KeyboardInterrupt
        tab.act(((Port.MOUSE, 0),))
        if any(element.path == waiting[0].path for element in tab.page.elements):
            perform(waiting.pop(0), tab)

    tab.start(find_task(str(page)), episode)
    return record(tab, person).text()


def test_real_input_is_recorded_as_the_moves_that_made_it(system_program, tmp_path):
    system_program("chromium")
    stored = load_demonstration(FIXTURE)
    with Tab(patience=300) as tab:
        (tmp_path / "again.json").write_text(recorded(tab, PAGE, stored.episode, stored.moves))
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


def test_two_demonstrations_automate_a_long_page_that_is_slow_and_stores_and_asks(system_program, tmp_path, capsys):
    system_program("chromium")
    form = "/form.:1"
    with Tab(patience=300) as tab:
        for row, item, count, why, urgent in ((1, "Bolts", "30", "Low", "yes"), (5, "Part 1", "4", "Rusty", "no")):
            fields = ("item", item), ("count", count), ("why", why), ("urgent", urgent), ("spare", "x")
            moves = [
                Move("click", f"/table.:1/tbody.:1/tr.:{row}/td.:3/button.:2"),
                Move("fill", f"{form}/p.:1/label.:1/input.:1", count),
                Move("drag_across", f"{form}/p.:1/label.:2/input.:1", -40),
                Move("fill", f"{form}/p.:1/label.:2/input.:1", ""),
                Move("fill", f"{form}/div.:1", why),
                *([Move("click", f"{form}/p.:2/label.:1/input.:1")] if urgent == "yes" else []),
                Move("click", f"{form}/p.:2/input.:1"),
            ]
            (tmp_path / f"{urgent}.json").write_text(recorded(tab, STOCK, Episode(fields=fields), moves))
    shown = f"demonstrations=['{tmp_path}/yes.json','{tmp_path}/no.json']"
    assert launch("train", ["job=gui", shown, f"hydra.run.dir={tmp_path}/run"]) == 0
    assert "no step uses spare." in "".join(capsys.readouterr())
    fields = ["item=Nuts", "count=250", "why=Sold out", "urgent=yes", "spare=y"]
    assert main(["replay", str(tmp_path / "run" / "stock"), *(f"--field={field}" for field in fields)]) == 0
    assert "\n1,Nuts,250,,Sold out,true,true\n" in capsys.readouterr().out


def test_one_demonstration_finds_a_row_by_its_field_and_not_its_place(system_program):
    system_program("chromium")
    more = Move("click", "/table.:1/tbody.:1/tr.:1/td.:3/button.:2")
    with Tab(patience=300) as tab:
        tab.start(find_task(str(STOCK)), episode := Episode(fields=(("item", "Bolts"),)))
        (step,) = generalised([Demonstrated(tab, Demonstration("", episode, (more,)))], (), lambda: False)
        other = View(replace(tab.page, fields=(("item", "Nuts"),)))
    assert step.move(other).path == more.path.replace("tr.:1", "tr.:3")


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
