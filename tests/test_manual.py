"""The manual's examples work as they are written."""

import importlib
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from train_harness.launcher import CONF, launch

ROOT = Path(__file__).resolve().parents[1]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]
COMMANDS = """
python() { "$PYTHON" "$@"; }
tc-train() { python "$ROOT/train.py" "$@"; }
tc-analyze() { python "$ROOT/analyze.py" "$@"; }
tc-vm() { python -m tensor_computer "$@"; }
tc-cc() { python -m cc "$@"; }
"""
LAUNCH = re.compile(r"(?:python |tc-)(train|analyze)(?:\.py)? ([^`#\n]*=[^`#\n]*)")


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def execute(language, code, folder):
    command = [sys.executable, "-c", code] if language == "python" else ["bash", "-ec", COMMANDS + code]
    environment = os.environ | {"PYTHON": sys.executable, "ROOT": str(ROOT), "PYTHONPATH": str(ROOT)}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)


@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    [*sorted(DOCS.glob("tutorials/*.md")), DOCS / "guides/tables.md", DOCS / "guides/layer.md"],
    ids=lambda page: page.stem,
)
def test_a_page_can_be_followed_from_top_to_bottom(page, tmp_path, request):
    if 'load("mnist")' in page.read_text():
        (tmp_path / "mnist").symlink_to(request.getfixturevalue("shared_data") / "mnist")
    printed = ""
    for language, code in blocks(page):
        if language in ("python", "sh"):
            done = execute(language, code, tmp_path)
            assert done.returncode == 0, f"{code}\n{done.stdout}\n{done.stderr}"
            printed += done.stdout
        elif language == "text":
            assert code.strip() in printed
    assert printed


@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    ["guides/extending.md", "guides/c.md", "guides/networks.md", "reference/python.md", "explanation/soft-machine.md"],
)
def test_python_examples(page, tmp_path):
    code = "\n".join(code for language, code in blocks(DOCS / page) if language == "python")
    done = execute("python", code, tmp_path)
    assert code
    assert done.returncode == 0, done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("page", ["reference/commands.md", "guides/export.md", "guides/proofs.md"])
def test_transcripts(page, tmp_path):
    for folder in ("benchmarks", "examples"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    transcript = "".join(code for _, code in blocks(DOCS / page) if code.startswith("$ ")).replace("|\n", "|")
    exchanges = re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", transcript, re.MULTILINE)
    assert exchanges
    for command, expected in exchanges:
        done = execute("sh", command, tmp_path)
        shown = (re.sub(r"-?\d+", "N", each) if "refuted" in expected else each for each in (done.stdout, expected))
        assert not expected or len(set(shown)) == 1, f"{command}\n{done.stdout}\n{done.stderr}"  # any counterexample


@pytest.mark.slow
@pytest.mark.parametrize("example", [code for _, code in blocks(PAGES[0]) if "=examples/" in code], ids=len)
def test_the_readme_shows_real_output(example, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    command, shown = example.removeprefix("$ ").split("\n", 1)
    assert shown.strip() in execute("sh", command, tmp_path).stdout


def launches():
    found = {("train", f"+experiment={path.stem}") for path in CONF.glob("experiment/*.yaml")}
    for page in PAGES:
        for _, code in blocks(page):
            found |= {(name, rest.strip()) for name, rest in LAUNCH.findall(code.replace("\\\n", ""))}
    return sorted((name, rest) for name, rest in found if not re.search(r"resume=| -m |^-m |--cfg| \[", rest))


@pytest.mark.parametrize(("command", "arguments"), launches())
def test_every_experiment_and_documented_setting_exists(command, arguments, capsys):
    assert launch(command, [*shlex.split(arguments), "--cfg", "job"]) == 0
    assert "_target_" in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: f"{page.parent.name}/{page.stem}")
def test_links_and_modules_exist(page):
    text = page.read_text()
    for target, anchor in re.findall(r"[^\x22]\]\((?!http)([\w./-]*)(?:#([\w-]+))?\)", text):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
    for module in re.findall(r"python -m (benchmarks[\w.]*\w)", text):
        assert importlib.util.find_spec(module), module


@pytest.mark.parametrize("package", ["tensor_computer", "umrnn"])
def test_every_public_name_is_documented(package):
    api, page = importlib.import_module(f"{package}.api"), (DOCS / "reference/python.md").read_text()
    assert [name for name in api.__all__ if not re.search(rf"`{name}\b", page) or not getattr(api, name).__doc__] == []


def test_the_files_that_the_architecture_names_exist():
    named = re.findall(r"`([\w.]+/[\w./]*)`", (DOCS / "explanation/architecture.md").read_text())
    assert named
    assert [path for path in named if not any((ROOT / top / path).exists() for top in ("", "tensor_computer"))] == []
