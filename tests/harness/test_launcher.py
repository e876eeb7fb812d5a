import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from train_harness.launcher import CONF, launch
from train_harness.run import Run

FILES = {
    "job/program.yaml": """\
# @package _global_
defaults:
  - /data: plain
job:
  _target_: tests.harness.toy_job.fit
  model: {_target_: torch.nn.Linear, in_features: 2, out_features: 1}
  data: ${data}
  optimizer: ${optimizer}
  schedule: ${lr_schedule}
  steps: 50
  succeed: true
optimizer: {lr: 0.1}
""",
    "data/plain.yaml": "{_target_: tests.harness.toy_job.data, path: null, order: forward}",
    "data/file.yaml": "_target_: tests.harness.toy_job.data\npath: ???\norder: forward",
    "experiment/longer.yaml": "# @package _global_\n# Twice the steps.\njob: {steps: 100}",
}


@pytest.fixture
def conf(tmp_path, monkeypatch):
    folder = tmp_path / "conf"
    for name in ("optimizer", "lr_schedule"):
        shutil.copytree(CONF / name, folder / name)
    for name in ("run.yaml", "train.yaml"):
        shutil.copy(CONF / name, folder)
    for name, text in FILES.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    monkeypatch.chdir(tmp_path)
    return folder


@pytest.fixture
def command(conf):
    return lambda *arguments: launch("train", list(arguments), conf)


def results(pattern="outputs/*/*"):
    return [json.loads(path.read_text()) for path in sorted(Path().glob(f"{pattern}/result.json"))]


def test_runs_get_their_own_folders_and_a_seed_fixes_the_result(command):
    assert [command(), command(), command("seed=1")] == [0, 0, 0]
    assert len(results()) == 3
    assert len({str(result) for result in results()}) == 2


def test_a_job_that_returns_false_exits_with_1(command):
    assert command("job.succeed=false") == 1


def test_a_sweep_runs_every_job_and_reports_a_failure(command):
    assert command("-m", "job.succeed=false,true", "optimizer=sgd") == 1
    assert len(results("outputs/*/*/*")) == 2


def test_a_sweep_keeps_an_earlier_sweeps_files(command):
    assert [command("-m", f"seed={seed}", "hydra.sweep.dir=all") for seed in (1, 2)] == [0, 2]
    assert "seed=1" in Path("all/multirun-1.yaml").read_text()


def test_an_inconclusive_job_exits_with_3_unless_another_fails(command):
    assert command("job.succeed=null") == 3
    assert [command("-m", f"job.succeed=null,{other}") for other in ("true", "false")] == [3, 1]


@pytest.mark.parametrize("flag", ["-m", "hydra.mode=MULTIRUN"])
def test_a_sweep_ends_with_one_table(command, capsys, flag):
    assert command(flag, "data.path=é.csv,refused", "job.steps=10,20", "seed=1", "hydra.sweep.dir=all") == 2
    printed = capsys.readouterr()
    assert [line.split() for line in printed.out.splitlines()[-6:]] == [
        ["run", "data.path", "job.steps", "outcome", "steps", "data"],
        ["0", "é.csv", "10", "succeeded", "10", "é.csv"],
        ["1", "é.csv", "20", "succeeded", "20", "é.csv"],
        ["2", "refused", "10", "error", "-", "-"],
        ["3", "refused", "20", "error", "-", "-"],
        ["Output:", "all"],
    ]
    assert printed.err == "refused: not data.\n"
    events = EventAccumulator("all/1").Reload()
    assert events.Scalars("result/steps")[0].value == 20
    assert b"job.steps" in events.PluginTagToContent("hparams")["_hparams_/session_start_info"]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("[温度,湿度]", ["温度", "湿度"]),
        ("[Unit price, Qty (kg),'a,b',3,${seed}]", ["Unit price", "Qty (kg)", "a,b", 3, 0]),
        ("{n:[0,9],m:é}", {"n": [0, 9], "m": "é"}),
        ("{温度:text, Qty (kg):[0,9],it's:é,'a b':1}", {"温度": "text", "Qty (kg)": [0, 9], "it's": "é", "a b": 1}),
        ("[~/a.txt]", ["/home/a.txt"]),
        ("Größe", "Größe"),
    ],
)
def test_any_name_arrives_as_typed(command, monkeypatch, typed, meant):
    monkeypatch.setenv("HOME", "/home")
    assert command("~job.data", f"+job.data={typed}") == 0
    assert results()[0]["data"] == meant


def test_a_folder_is_named_as_typed_but_for_a_tilde(command, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    assert [command("hydra.run.dir=~/${seed}"), command("resume=~/${seed}")] == [0, 0]
    assert command('hydra.run.dir="run-${seed}"') == 0
    assert sorted(os.listdir()) == ["conf", "home", "run-0"]
    assert os.listdir("home") == ["${seed}"]


def test_an_unclosed_interpolation_is_named(command, capsys):
    assert command("hydra.run.dir=a${b") == 2
    assert capsys.readouterr().err.startswith("hydra.run.dir: ")


def test_a_run_resumes_from_any_directory(command, monkeypatch, tmp_path):
    Path("rows.csv").touch()
    assert command("data.path=rows.csv", "hydra.run.dir=mine") == 0
    for directory, folder in (("conf", "../mine"), ("job", "../../mine")):
        monkeypatch.chdir(directory)
        assert command(f"resume={folder}") == 0
        assert results(folder)[0]["data"] == str(tmp_path / "rows.csv")


OPEN = "{_target_:builtins.open,file:ran,mode:w}"


@pytest.mark.parametrize(
    ("override", "data"),
    [
        (f"+hydra.callbacks.mine={OPEN}", None),
        (f"++hydra={{callbacks:{{mine:{OPEN}}}}}", None),
        ("+experiment=../../mine/extra", None),
        (f"+job.model.bias={OPEN}", None),
        (None, {"_target_": "builtins.open", "file": "ran", "mode": "w"}),
        (None, {"_target_": "train_harness.storage.write_atomically", "path": "ran", "contents": ""}),
        (f"+job.model.bias='${{oc.create:{OPEN}}}'", None),
        (None, "mine/code.py:function"),
        ("+cluster=127.0.0.1:1", None),
    ],
)
def test_a_resumed_folder_names_no_code(command, capsys, override, data):
    assert command("hydra.run.dir=mine") == 0
    Path("mine/extra.yaml").write_text(
        f"# @package _global_\nhydra: {{callbacks: {{mine: {OPEN.replace(':', ': ')}}}}}"
    )
    record = json.loads(Path("mine/settings.json").read_text())
    if override:
        record["overrides"].append(override)
    else:
        record["settings"]["job"]["data"] = data
    Path("mine/settings.json").write_text(json.dumps(record))
    assert command("resume=mine") == 2
    assert "may run code" in capsys.readouterr().err
    assert not Path("ran").exists()


def test_a_users_own_target_is_named_again(command, capsys):
    own = "optimizer._target_=torch.optim.AdamW"
    assert [command(own, "hydra.run.dir=mine"), command("resume=mine"), command("resume=mine", own)] == [0, 2, 0]
    assert own in capsys.readouterr().err


def test_the_launcher_keeps_a_folder_that_python_code_made(command):
    Run("mine").save("part", 1)
    assert command("hydra.run.dir=mine") == 2


@pytest.mark.parametrize("flags", ["--cfg job", "--cfg job --resolve -p job", "--info defaults", "--hydra-help"])
def test_hydras_flags_show_and_run_nothing(command, capsys, flags):
    assert command(*flags.split()) == 0
    assert capsys.readouterr().out
    assert not results()


@pytest.mark.parametrize("plus", ["+", ""])
def test_experiments(command, plus):
    assert command(f"{plus}experiment=longer") == 0
    assert results()[0]["steps"] == 100


@pytest.mark.parametrize(
    "name", ["données (1).csv", "epoch=3.ckpt", "a,b", "007", "[x]", "it's", "a\\b", "${seed}", "a\\${b}"]
)
def test_any_path_arrives_as_typed(command, name):
    Path(name).touch()
    assert command("data=file", f"data.path={name}", "hydra.run.dir=résultats (1)") == 0
    assert results("résultats (1)")[0]["data"] == name
    assert command("resume=résultats (1)") == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("+experiment=longr", "no experiment named longr. Did you mean longer?"),
        ("optimizer=lion", "Choose from adam, sgd"),
        ("sed=3", "no setting named sed. Did you mean seed?"),
        ("optimiser=sgd", "Did you mean optimizer?"),
        ("optimizer=sgd optimizer.momentun=0.9", "Did you mean optimizer.momentum?"),
        ("+optimizer.beta=0.9", "Did you mean betas?"),
        ("optimizer.lr=fast", "optimizer.lr=fast: must be a number."),
        ("optimizer.betas=[1,", "cannot be read as name=value"),
        ("optimizer._target_=nowhere.Adam", "cannot be imported"),
        ("data.order=froward", "Did you mean forward?"),
        ("job.steps=1.5", "must be a whole number"),
        ("data=file", "data.path is needed"),
        ("data.path=refused", "refused: not data."),
        ("seed=-1", "seed=-1"),
        ("seed=1,2", "multirun"),
        ("budget.seconds=soon", "budget.seconds=soon"),
        ("device=gpu", "choose auto, cpu, cuda"),
        ("device=cuda:99", "Use device=cpu."),
        ("resume=nowhere", "no run is there"),
        ("-m resume=a,b", "takes one folder"),
        ("longer", "name=value"),
        ("hydra.run.dir=conf/run.yaml", "cannot be written"),
    ],
)
def test_a_mistake_gets_one_line(command, capsys, arguments, message):
    assert command(*arguments.split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


def test_a_run_never_takes_another_runs_folder(command, capsys):
    assert command("hydra.run.dir=mine", "data.path=refused") == 2
    assert command("hydra.run.dir=mine") == 0
    first = results("mine")
    assert command("hydra.run.dir=mine", "seed=1") == 2
    assert command("resume=mine", "seed=1") == 2
    with FileLock("mine/.lock"):
        assert command("resume=mine") == 2
    assert results("mine") == first
    _, occupied, changed, busy = capsys.readouterr().err.splitlines()
    assert "holds another run" in occupied
    assert "another seed" in changed
    assert "another run is using" in busy


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_resuming_after_a_signal_reaches_the_same_result(command, monkeypatch, number):
    assert command("+experiment=longer", "hydra.run.dir=whole") == 0
    with monkeypatch.context() as patch:
        patch.setenv("SIGNAL_AT", "36")
        patch.setenv("SIGNAL", str(int(number)))
        with pytest.raises(SystemExit, match="1"):
            command("+experiment=longer", "hydra.run.dir=cut")
    assert results("cut")[0]["steps"] == 37
    assert command("resume=cut", "budget.seconds=100") == 0
    assert results("cut") == results("whole")


def test_help_lists_the_experiments(command, capsys):
    assert command("--help") == 0
    assert "  longer  Twice the steps.\n" in capsys.readouterr().out


def test_help_and_a_bare_run_import_nothing_heavy(repository):
    script = """
import sys
from train_harness.launcher import launch
launch("train", ["--help"])
assert "hydra" not in sys.modules
import train_harness.jobs
train_harness.jobs.Run().progress.show("working")
assert not {"torch", "tensorboard", "rich", "numba"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], cwd=repository, check=True, capture_output=True)


def test_a_resumed_run_keeps_its_settings_when_the_defaults_change(command, conf):
    assert command("hydra.run.dir=mine") == 0
    job = conf / "job" / "program.yaml"
    job.write_text(job.read_text().replace("steps: 50", "steps: 70") + "added: 1\n")
    record = Path("mine/settings.json")
    record.write_text(record.read_text().replace("${lr_schedule}", "${since_renamed}"))
    assert command("resume=mine", "budget.seconds=100") == 0
    assert results("mine")[0]["steps"] == 50


CUT_SHORT = """
import resource, sys
from pathlib import Path
from train_harness import launcher, run

run.CHECKPOINT_SECONDS = 0
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[1]),) * 2)
sys.exit(launcher.launch("train", sys.argv[2:], Path("conf").resolve()))
"""


@pytest.mark.slow
def test_a_kill_and_then_a_full_disk_lose_nothing(command, repository):
    def process(file_limit, *arguments, **variables):
        environment = os.environ | {"PYTHONPATH": str(repository), "PYTHONDONTWRITEBYTECODE": "1"} | variables
        line = [sys.executable, "-c", CUT_SHORT, str(file_limit), *arguments]
        return subprocess.run(line, env=environment, capture_output=True, text=True, check=False)

    assert command("hydra.run.dir=whole") == 0
    assert process(-1, "hydra.run.dir=cut", SIGNAL_AT="36", SIGNAL="9").returncode == -signal.SIGKILL
    saved = Path("cut/checkpoint.pt").read_bytes()
    full = process(len(saved) // 2, "resume=cut")
    assert (full.returncode, full.stderr) == (2, "cut/checkpoint.pt: cannot be written: File too large.\n")
    assert Path("cut/checkpoint.pt").read_bytes() == saved
    assert command("resume=cut") == 0
    assert results("cut") == results("whole")


def test_a_missing_extra_is_named_first(command, capsys):
    source = "from train_harness.errors import needs_extra\nwith needs_extra('agents'):\n    import absent_package\n"
    Path("needy.py").write_text(source)
    assert command("optimizer._target_=needy.Adam") == 2
    assert capsys.readouterr().err.startswith("This needs absent_package, from the agents extra.")
