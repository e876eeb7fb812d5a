"""gcc, as the judge and as a second way to build the compiler."""

import os
import subprocess
import sys

import pytest

from benchmarks.csmith import GCC
from cc.bootstrap import COMPILER_SOURCE


@pytest.fixture
def under_gcc(system_program, tmp_path):
    """Builds files with gcc -m32 and runs them in an empty folder. Gives the exit status and the output."""
    system_program("gcc")

    def run(*paths, stdin=b""):
        subprocess.run([*GCC, "-fwrapv", "-fno-builtin", *paths, "-o", tmp_path / "judge"], check=True)
        finished = subprocess.run([tmp_path / "judge"], input=stdin, capture_output=True, cwd=tmp_path, check=False)
        return finished.returncode, finished.stdout

    return run


@pytest.fixture(scope="session")
def built_by_gcc(system_program, tmp_path_factory):
    """The compiler as a host program, which stops at any undefined behaviour that gcc can detect."""
    path = tmp_path_factory.mktemp("gcc") / "cc"
    flags = ["-Wall", "-Wextra", "-Wno-parentheses", "-Werror", "-fsanitize=undefined", "-fno-sanitize-recover"]
    subprocess.run([system_program("gcc"), *flags, COMPILER_SOURCE, "-o", path], check=True)
    return path


@pytest.fixture
def command(repository, tmp_path):
    """Runs `python -m cc`, or another module, in a process whose folder is the test's."""

    def run(*arguments, stdin="", module="cc", python=()):
        line = [sys.executable, *python, "-m", module, *map(str, arguments)]
        environment = os.environ | {"PYTHONPATH": str(repository)}
        return subprocess.run(
            line, input=stdin, capture_output=True, text=True, cwd=tmp_path, env=environment, check=False
        )

    return run
