"""The real browser: its input, its clock, its failures, and a whole run."""

import json
import os
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest
from PIL import Image

from tensor_computer.__main__ import main
from tensor_computer.agents.gui.agent import load_agent
from tensor_computer.agents.gui.browser import BrowserError, find_chromium
from tensor_computer.agents.gui.compiler import perform
from tensor_computer.agents.gui.job import learn_gui
from tensor_computer.agents.gui.learner import GuiLearner
from tensor_computer.agents.gui.page import Move, State
from tensor_computer.agents.gui.tab import Tab, training_episode
from tensor_computer.agents.gui.tasks import find_task
from train_harness.errors import UserError
from train_harness.launcher import launch
from train_harness.run import Run

pytest.importorskip("miniwob")

FIXTURE = Path(__file__).with_name("agent-v1")
PAGE = """<!DOCTYPE html><meta charset="utf-8"><body style="margin: 0; background: rgb(10, 200, 30)">
<input id="box"> <a href="elsewhere.html">Leave</a> <label><input type="checkbox">Tick</label><p hidden>Hidden</p>
<div style="height: 40px; overflow: auto"><div style="margin-top: 150px"><button id="far">Far</button></div></div>
<script>
function genProblem() {
  box.value = "";
  core.getUtterance = () => ({ utterance: "Type", fields: { text: "Zoë 中" } });
  far.onclick = event => core.endEpisode(event.isTrusted && box.value === "Zoë 中" ? 1 : -1);
}
</script>"""
FILL, FAR = Move("fill", "/input.:1", "Zoë 中"), Move("click", "/div.:1/div.:1/button.:1")


@pytest.fixture(scope="module")
def tab(system_program):
    system_program("chromium")
    with Tab(patience=300) as tab:
        yield tab


@pytest.fixture(scope="module")
def task(tmp_path_factory):
    path = tmp_path_factory.mktemp("a page") / "own.html"
    path.write_text(PAGE)
    return find_task(str(path))


def run(tab, *moves):
    for move in moves:
        perform(move, tab)


def members(group):
    """The live processes of a group."""
    listed = subprocess.run(["ps", "-eo", "pgid=,stat="], capture_output=True, text=True, check=True).stdout
    return [row for row in map(str.split, listed.splitlines()) if int(row[0]) == group and row[1][0] != "Z"]


def ends(group):
    return any(not members(group) or time.sleep(0.1) for _ in range(1200))


def test_a_program_sees_the_page_and_its_input_is_real(tab, task):
    tab.start(task, training_episode(0, 0), "both")
    run(tab, Move("click", "/a.:1"), Move("click", "/label.:1/input.:1"), FILL._replace(argument="old"), FILL)
    assert [*tab.page.pixels[3 * (160 * 200 + 150) :][:3]] == [10, 200, 30]
    assert [(e.kind, e.text, e.value, e.state) for e in tab.page.elements] == [
        ("textbox", "", "Zoë 中", State.FOCUSED),
        ("link", "Leave", "", 0),
        ("checkbox", "Tick", "", State.CHECKED),
        ("text", "Tick", "", 0),
        ("button", "Far", "", State.BELOW),
    ]
    run(tab, FAR)
    assert tab.page.won
    tab.start(task, training_episode(0, 0), "pixels")
    assert (tab.page.elements, len(tab.page.pixels)) == ((), 160 * 210 * 3)


@pytest.mark.parametrize(
    ("name", "verb", "argument"),
    [
        ("click-scroll-list", "ctrl_click", ""),
        ("choose-list", "click", ""),
        ("drag-items", "drag_down", 45),
        ("form-sequence", "nudge", -2),
        ("sign-agreement", "scroll", 50),
        ("use-autocomplete", "fill", "Ma"),
    ],
)
def test_a_simulated_move_does_what_a_real_one_does(tab, name, verb, argument):
    def seen(page):
        return [(e.text, e.value, e.state & (State.CHECKED | State.DISABLED)) for e in page.elements]

    tab.start(find_task(name), episode := training_episode(0, 0))
    kinds, before = {"ctrl_click": "option", "click": "option", "scroll": "textbox", "fill": "textbox"}, seen(tab.page)
    paths = [e.path for e in tab.page.elements if e.kind == kinds.get(verb, "text")]
    moves = tuple(Move(verb, path, argument) for path in (paths[1:3] if "click" in verb else paths[:1]))
    run(tab, *moves)
    assert before != seen(tab.page) == seen(tab.simulate(episode, moves))


def test_an_option_of_a_hidden_list_is_left_alone(tab):
    tab.start(find_task("form-sequence-3"), training_episode(0, 0))
    option = next(each for each in tab.page.elements if each.kind == "option")
    run(tab, Move("click", option.path))
    assert not tab.history


def test_the_time_limit_counts_actions(tab, task):
    tab.start(task, training_episode(0, 0))
    run(tab, *[Move("click", FILL.path)] * 25)
    assert (len(tab.history), tab.page.reward) == (19, -1)


def test_a_page_reaches_no_server(tab, task):
    tab.start(task, training_episode(0, 0))
    with socket.create_server(("127.0.0.1", 0)) as server:
        with pytest.raises(BrowserError, match="Failed to fetch"):
            tab.browser.evaluate(f"fetch('http://127.0.0.1:{server.getsockname()[1]}', {{mode: 'no-cors'}})")
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_page_reaches_no_server_through_webrtc(tab, task):
    tab.start(task, training_episode(0, 0))
    with socket.socket(type=socket.SOCK_DGRAM) as udp, socket.create_server(("127.0.0.1", 0)) as tcp:
        udp.bind(("127.0.0.1", 0))
        urls = [f"stun:127.0.0.1:{udp.getsockname()[1]}", f"turn:127.0.0.1:{tcp.getsockname()[1]}?transport=tcp"]
        tab.browser.evaluate(
            f"window.peer = new RTCPeerConnection({{iceServers: [{{urls: {urls}, username: 'a', credential: 'b'}}]}});"
            "peer.createDataChannel('c'); peer.setLocalDescription()"
        )
        assert select.select([udp, tcp], [], [], 1)[0] == []
        tab.browser.evaluate("peer.close()")


def test_a_page_that_would_leave_stays(tab, task):
    tab.start(task, training_episode(0, 0))
    restarts = [*tab.restarts]
    assert tab.browser.evaluate("navigation.navigate('elsewhere.html').committed.catch(e => e.name)") == "AbortError"
    run(tab, FILL, FAR)
    assert (tab.page.won, tab.restarts) == (True, restarts)


def test_a_fault_in_a_page_is_not_put_down_to_the_browser(tab, tmp_path, monkeypatch):
    monkeypatch.setattr("tensor_computer.agents.gui.tab.ATTEMPTS", 1)
    (tmp_path / "plain.html").write_text("<p>Hello")
    with pytest.raises(UserError, match=r"the page's script failed.*genProblem is not defined"):
        tab.start(find_task(str(tmp_path / "plain.html")), training_episode(0, 0))


def test_a_hung_browser_is_replaced_in_the_middle_of_an_episode(tab, task):
    tab.start(task, training_episode(0, 0))
    run(tab, FILL)
    hung, restarts = tab.browser.pid, [*tab.restarts]
    os.killpg(hung, signal.SIGSTOP)
    tab.browser._socket.settimeout(0.05)
    run(tab, FAR)
    assert (tab.page.won, tab.restarts) == (True, [*restarts, "it stopped answering"])
    assert ends(hung)


def test_a_crash_changes_nothing_that_is_learned(tab, monkeypatch):
    def learn():
        return GuiLearner(streak=2).learn(Run(quiet=True), tab, find_task("enter-text"), "elements")

    unbroken, crash_at, simulate, restarts = learn(), tab.actions + 2, tab.simulate, len(tab.restarts)

    def crashing(*given):
        if tab.actions == crash_at:
            os.kill(tab.browser.pid, signal.SIGKILL)
        return simulate(*given)

    monkeypatch.setattr(tab, "simulate", crashing)
    assert (learn(), unbroken.validated, len(tab.restarts)) == (unbroken, True, restarts + 1)


@pytest.mark.usefixtures("tab")
def test_the_browser_ends_when_its_run_is_killed(repository):
    script = (
        "import os; from tensor_computer.agents.gui.browser import Browser\n"
        "browser = Browser(300); browser.evaluate('1'); print(browser.pid, flush=True); os.kill(os.getpid(), 9)"
    )
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:  # short, for Chromium's socket
        command, environment = [sys.executable, "-c", script], os.environ | {"TMPDIR": folder}
        killed = subprocess.run(command, cwd=repository, env=environment, capture_output=True, check=False)
        assert ends(int(killed.stdout))


@pytest.mark.slow
@pytest.mark.usefixtures("tab")
def test_a_run_learns_a_task_whose_agent_replays_as_does_an_old_one(tmp_path, capsys):
    settings = ["+experiment=gui_simple", "tasks=[click-link]", "from_pixels=[]", "learn.streak=3", "episodes=5"]
    assert launch("train", [*settings, f"hydra.run.dir={tmp_path}"]) == 0
    result = json.loads((tmp_path / "result.json").read_text())
    assert result["success"] == {"click-link": 1.0}
    assert (tmp_path / "click-link" / "program.asm").stat().st_size == result["tasks"]["click-link"]["bytes"]
    assert launch("train", [f"resume={tmp_path}", "budget.seconds=0"]) == 0  # with no time to score it again
    assert json.loads((tmp_path / "result.json").read_text())["tasks"] == result["tasks"]
    assert main(["replay", str(tmp_path / "click-link"), "--seed", "7", "--gif", str(tmp_path / "a.gif")]) == 0
    assert Image.open(tmp_path / "a.gif").n_frames == 2
    for stored in FIXTURE, FIXTURE.with_name("agent-v2"):
        assert main(["replay", str(stored), "--episodes", "2"]) == 0
        assert "2 of 2 won" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("change", "message"),
    [({"version": 3}, "version 3 is newer"), ({"sees": 1}, "damaged"), ({"task": "clik-button"}, "mean click-button")],
)
def test_a_bad_agent_is_refused(tmp_path, change, message):
    shutil.copytree(FIXTURE, tmp_path, dirs_exist_ok=True)
    (tmp_path / "agent.json").write_text(json.dumps(json.loads((FIXTURE / "agent.json").read_text()) | change))
    with pytest.raises(UserError, match=message):
        load_agent(tmp_path)


@pytest.mark.parametrize("tasks", [3, None, "click-button"])
def test_tasks_are_a_list(tasks):
    with pytest.raises(UserError, match="are lists"):
        learn_gui(Run(quiet=True), GuiLearner(), tasks)


def test_a_missing_browser_says_what_to_install(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UserError, match="apt install chromium"):
        find_chromium()
