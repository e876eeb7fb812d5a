import io
import json
import shlex
import signal
import subprocess
import sys

import pytest
from PIL import Image

from tensor_computer.__main__ import main

EXAMPLES = {
    "bubble_sort": "values: [1, 2, 3]",
    "cache": "cache/misses: 16384",
    "console": "HELLO\nresult: 6",
    "disk": "result: 1",
    "dma": "target: [1, 2, 3]",
    "fibonacci": "result: 6765",
    "files": "result: 6",
    "gpu": "matrix: [7, 10, 15, 22]",
    "keyboard": "result: 2048",
    "mouse": "result: 40",
    "network": "network: [9, 1, 144]",
    "ntm": "result: 144",
    "paging": "result: 42",
    "screen": "result: 0",
    "sieve": "result: 78498",
    "timer": "result: 3000",
    "xorshift": "steps: 11006",
}


@pytest.fixture
def command(tmp_path, repository, monkeypatch, capfd):
    """Runs a command line in a folder of its own, and gives its status, its output and its errors."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(repository / "examples")

    def run(line, stdin=""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        try:
            status = main(shlex.split(line))
        except SystemExit as stopped:
            status = stopped.code
        return status, *capfd.readouterr()

    return run


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_runs_as_its_heading_says(command, repository, name):
    assert {path.stem for path in (repository / "examples").glob("*.asm")} == set(EXAMPLES)
    heading = (repository / "examples" / f"{name}.asm").read_text().splitlines()[1]
    status, output, errors = command(heading.partition("tensor_computer")[2], "hello\n")
    assert (status, errors) == (0, "")
    assert f"{EXAMPLES[name]}\n" in output


def test_files_disk_and_screen_are_left_behind(command, tmp_path):
    command("run examples/files.asm --files .")
    assert (tmp_path / "hello.txt").read_text() == "hello\n"
    assert [json.loads(command("run examples/disk.asm --disk d --json")[1])["result"] for _ in range(3)] == [1, 2, 3]
    command("run examples/screen.asm --screen s.png")
    with Image.open(tmp_path / "s.png") as picture:
        assert picture.getpixel((320, 120)) == (128, 64, 128)


def test_json_is_all_that_is_printed(command, tmp_path):
    (tmp_path / "arguments").write_text("[[4294967295, -5]]")
    output = command("run examples/bubble_sort.asm --args @arguments --json")[1]
    assert json.loads(output) == {"result": 0x60000, "arrays": [[-5, -1]], "steps": 20}
    assert json.loads(command("run examples/console.asm --json", "é!")[1])["output"] == "é!"


def test_asm_and_disasm_go_round(command, tmp_path):
    assert command("asm examples/fibonacci.asm -o a.bin") == command("disasm a.bin -o b.asm") == (0, "", "")
    assert command("asm b.asm")[0] == 0
    assert (tmp_path / "a.bin").read_bytes() == (tmp_path / "b.bin").read_bytes()
    assert command("disasm b.bin")[1] == (tmp_path / "b.asm").read_text()
    assert "result: 55\n" in command("run b.bin --args [10]")[1]


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("run missing.asm", 2, "missing.asm: cannot be read"),
        ("run mine.asm --args [1,", 2, "--args is not JSON"),
        ("run mine.asm --args 5", 2, "takes a JSON list"),
        ("run mine.asm --args [1.5]", 2, "1.5 is not an integer"),
        ("run examples/bubble_sort.asm --args [3,1,2]", 2, "takes (values[])"),
        ("run mine.asm --disk mine.asm", 2, "not a disk image"),
        ("run mine.asm --screen mine.asm", 2, "would be overwritten"),
        ("debug examples/screen.asm --stdin mine.asm --screen mine.asm", 2, "would be overwritten"),
        ("run mine.asm --mouse @events --screen events", 2, "would be overwritten"),
        ("run mine.asm --output result.txt", 2, "--output goes with --examples"),
        ("run mine.asm --examples rows.csv --disk image", 2, "--disk is for one run"),
        ("run mine.asm --screen missing/a.png", 2, "cannot be written"),
        ("run mine.asm --files mine.asm", 2, "not a folder"),
        ("run mine.asm --ways 3", 2, "ways that divide"),
        ("asm mine.asm -o ./mine.asm", 2, "would be overwritten"),
        ("run mine.asm", 1, "fault at PC 1: division by zero, in DIV R0, R0, R1"),
        ("run mine.asm --max-steps 1", 1, "not halted after 1 steps"),
        ("run examples/ntm.asm --args [1]", 1, "#0x20000030; that needs --attach ntm"),
        ("run examples/screen.asm", 1, "that needs --attach screen"),
    ],
)
def test_a_mistake_gets_one_line(command, tmp_path, line, status, message):
    (tmp_path / "mine.asm").write_text("NOP\nDIV R0, R0, R1")
    outcome = command(line)
    assert (*outcome[:2], outcome[2].count("\n")) == (status, "", 1)
    assert message in outcome[2]
    assert (tmp_path / "mine.asm").read_text() == "NOP\nDIV R0, R0, R1"


def test_a_misspelt_device_gets_a_suggestion(command):
    assert "Did you mean cache?" in command("run examples/timer.asm --attach dma,cahce")[2]


def test_the_debugger_takes_a_script(command):
    script = "b pair\nc\nx R0 3\nwatch R0+4\ndelete\nc\ntrace 2\nset R0+8 -9\nr\nlist\nunwatch\nc\nprofile 1\nhelp\n"
    status, output, errors = command("debug examples/bubble_sort.asm --args [[3,1,2]]", script)
    lines = [" ".join(line.split()) for line in output.splitlines()]
    assert (status, errors) == (0, "")
    assert lines[:9] == [
        "at 0: SHL R1, R1, #2",
        "breakpoint 6 <pair>: RAM_LOAD R3, R2",
        "at 6 <pair>: RAM_LOAD R3, R2",
        "0x00060000: 3 1 2",
        "watching 0x60004",
        "0x60004: 1 -> 3",
        "at 12 <ordered>: ADD R2, R2, #4",
        "11 10 <pair+4>: RAM_STORE R4, R2",
        "12 11 <pair+5>: RAM_STORE R3, R2, #4",
    ]
    expected = {"PC=12 Z=0 N=0 C=0 V=0 steps=12", "> 12 <ordered>: ADD R2, R2, #4", "cache/misses: 1", "tlb/hits: 11"}
    assert {*expected, "halted after 43 steps; R0 = 393216"} <= set(lines)


def test_the_debugger_refuses_bad_commands_and_goes_on(command):
    bad = ["brake 1", "b nowhere", "b 99", "s 0", "x 0", "x", "x SP+1", "set R1", "set R1 0x100000000", "watch 4"]
    status, output, errors = command("debug examples/fibonacci.asm --args [5]", "\n".join([*bad, "n", "q", "c"]))
    assert (status, errors.count("\n"), output.splitlines()[-1]) == (2, len(bad), "at 1: HALT")


HEAVY = {"numba", "numpy", "torch", "PIL", "tensor_computer.discrete.hierarchy"}


@pytest.mark.parametrize(
    ("line", "needed"),
    [
        ("run --help", set()),
        ("debug --help", set()),
        ("asm examples/gpu.asm -o /dev/null", {"numpy"}),
        ("run examples/timer.asm", {"numba", "numpy"}),
    ],
)
def test_a_command_imports_only_what_it_uses(repository, line, needed):
    arguments = [sys.executable, "-X", "importtime", "-m", "tensor_computer", *line.split()]
    report = subprocess.run(arguments, cwd=repository, capture_output=True, text=True, check=True).stderr
    assert HEAVY & {row.split()[-1] for row in report.splitlines()} == needed


@pytest.mark.parametrize("subcommand", ["run", "debug"])
def test_ctrl_c_stops_an_endless_program(repository, tmp_path, subcommand):
    (tmp_path / "spin.asm").write_text("MOV R0, #10\nIO_WRITE R0, #3\nspin: JMP spin")
    (tmp_path / "script").write_text("continue\n")
    arguments = [sys.executable, "-m", "tensor_computer", subcommand, tmp_path / "spin.asm"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with (
        (tmp_path / "script").open() as stdin,
        subprocess.Popen(arguments, cwd=repository, stdin=stdin, **pipes) as child,
    ):
        try:
            while child.stdout.readline().strip():
                pass
            child.send_signal(signal.SIGINT)
            assert (child.wait(), child.stderr.read()) == (130, b"")
        finally:
            child.kill()
