"""The manual's examples work as they are written."""

import os
import re
import subprocess
import sys

import pytest

COMMANDS = 'tc-train() { "$PYTHON" "$ROOT/train.py" "$@"; }; tc-vm() { "$PYTHON" -m tensor_computer "$@"; }\n'


def blocks(repository, page):
    return re.findall(r"^```(\w+)\n(.*?)^```", (repository / "docs" / page).read_text(), re.MULTILINE | re.DOTALL)


def output_of(language, code, repository, folder):
    command = [sys.executable, "-c", code] if language == "python" else ["bash", "-ec", COMMANDS + code]
    environment = os.environ | {"PYTHON": sys.executable, "ROOT": str(repository), "PYTHONPATH": str(repository)}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, f"{code}\n{done.stdout}\n{done.stderr}"
    return done.stdout


@pytest.mark.slow
def test_learning_your_own_task(repository, tmp_path):
    printed = ""
    for language, code in blocks(repository, "your-task.md"):
        if language in ("python", "sh"):
            printed += output_of(language, code, repository, tmp_path)
        elif language == "text":
            assert code in printed
    assert "0a 0b,15\n" in printed


@pytest.mark.slow
@pytest.mark.parametrize("page", ["training.md", "architecture.md"])
def test_python_examples(repository, tmp_path, page):
    (code,) = [code for language, code in blocks(repository, page) if language == "python"]
    output_of("python", code, repository, tmp_path)


def test_the_files_that_the_architecture_names_exist(repository):
    named = re.findall(r"`([\w.]+/[\w./]*)`", (repository / "docs" / "architecture.md").read_text())
    assert named
    assert [
        path for path in named if not any((repository / top / path).exists() for top in ("", "tensor_computer"))
    ] == []
