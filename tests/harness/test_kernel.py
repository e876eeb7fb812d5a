import ast
import errno
import os
import shutil
import subprocess
import sys
import tempfile
import time

import numba
import numpy as np
import pytest

from train_harness.compiling import timing_compilation
from train_harness.kernel import IMPORT, OPTIONS, PACKAGES, inlined, kernel, subroutine
from train_harness.run import Run
from train_harness.storage import read_cached, write_cached


@inlined
def first_of(arrays):
    return arrays[0][0]


@kernel
def divide_first(arrays, divisor):
    return first_of(arrays) / divisor


def test_kernels_call_helpers_and_divide_as_numpy_does():
    assert divide_first((np.ones(1), np.zeros(1)), 0) == np.inf


@subroutine
def spread(a, b):
    return max(a, b) - min(a, b) + first_of(((a,),))


def test_helpers_that_a_kernel_has_linked_still_serve_plain_numba(tmp_path, monkeypatch):
    def both(a, b):
        return spread(a, b) * first_of(((b,),))

    monkeypatch.setenv("TC_CACHE_DIR", str(tmp_path))
    assert kernel(both)(3, 8) == numba.njit(**OPTIONS)(both)(3, 8) == both(3, 8) == 64


def test_numba_still_honours_the_private_option_that_stops_reference_counting():
    def counts_references(options):
        either = numba.njit(**options)(lambda a, b, first: (a if first else b)[0])
        either(np.ones(1), np.ones(1), True)
        return "NRT_decref" in either.inspect_llvm(either.signatures[0])

    assert counts_references(OPTIONS | {"_nrt": True})
    assert not counts_references(OPTIONS)


def test_an_edit_to_a_file_imported_indirectly_is_not_hidden_by_the_cache(tmp_path, repository):
    package = shutil.copytree(repository / "train_harness", tmp_path / "train_harness")
    (package / "middle.py").write_text("from train_harness.inner import VALUE\n")
    (package / "outer.py").write_text(
        "from train_harness.kernel import kernel\nfrom train_harness.middle import VALUE\n"
        "@kernel\ndef value():\n    return VALUE\n"
        "print(value(), 'cached' if value.stats.cache_hits else 'compiled')\n"
    )

    def output_with(value):
        (package / "inner.py").write_text(f"VALUE = {value}\n")
        environment = os.environ | {"TC_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, "-c", "import train_harness.outer"]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).strip()

    assert [output_with(1), output_with(1), output_with(22)] == ["1 compiled", "1 cached", "22 compiled"]


def test_the_quick_scan_for_imports_misses_none_that_python_sees(repository):
    def imported(source):
        statements = (node for node in ast.parse(source).body if isinstance(node, ast.Import | ast.ImportFrom))
        return {*map(ast.dump, statements)}

    sources = [path.read_bytes() for package in PACKAGES for path in (repository / package).rglob("*.py")]
    with_kernels = [source for source in sources if b"train_harness.kernel" in source]
    assert with_kernels
    for source in with_kernels:
        assert imported(source) <= imported(b"\n".join(IMPORT.findall(source)))


RACER = """
import sys, time
from pathlib import Path
from train_harness.kernel import kernel

@kernel
def twice(x):
    return x + x

Path(f"here {sys.argv[1]}").touch()
while len([*Path().glob("here *")]) < 2:
    time.sleep(0.01)
print([twice(eval(each)) for each in sys.argv[1:]], sum(twice.stats.cache_misses.values()))
"""


def test_two_first_runs_at_once_compile_each_kernel_once(tmp_path, repository):
    (tmp_path / "racer.py").write_text(RACER)
    environment = os.environ | {"PYTHONPATH": str(repository), "TC_CACHE_DIR": str(tmp_path / "cache")}

    def start(*values):
        command = [sys.executable, "racer.py", *values]
        return subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE, text=True)

    outputs = [racer.communicate()[0].rsplit(maxsplit=1) for racer in [start("3", "0.25"), start("0.25", "3")]]
    assert [results for results, _ in outputs] == ["[6, 0.5]", "[0.5, 6]"]
    assert sum(int(compiled) for _, compiled in outputs) == 2
    assert start("3", "0.25").communicate()[0] == "[6, 0.5] 0\n"


def test_a_warm_up_runs_beside_a_compilation_and_ends_with_the_block(tmp_path, monkeypatch):
    (tmp_path / "endless.py").write_text(
        "import os, pathlib, time\n"
        "def warm_up():\n"
        f"    pathlib.Path({str(tmp_path)!r}, f'process {{os.getpid()}}').touch()\n"
        "    time.sleep(600)\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("TC_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr("train_harness.compiling.cores", lambda: 2)
    with timing_compilation(Run(quiet=True), ["endless:warm_up"]) as timer:
        kernel(first_of)((np.ones(1),))
        deadline = time.monotonic() + 60
        while not (started := [*tmp_path.glob("process *")]) and time.monotonic() < deadline:
            time.sleep(0.02)
    assert timer.seconds > 0
    with pytest.raises(ProcessLookupError):
        os.kill(int(started[0].name.split()[1]), 0)


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("damage", [lambda _: b"", lambda b: b[:-20] + bytes([b[-20] ^ 1]) + b[-19:]])
def test_a_damaged_cache_is_rebuilt(tmp_path, monkeypatch, suffix, damage):
    def hits():
        compiled = kernel(first_of)
        assert compiled((np.full(1, 7),)) == 7
        return sum(compiled.stats.cache_hits.values())

    monkeypatch.setenv("TC_CACHE_DIR", str(tmp_path))
    hits()
    (path,) = tmp_path.rglob(f"*.{suffix}")
    path.write_bytes(damage(path.read_bytes()))
    assert [hits(), hits()] == [0, 1]


def test_code_for_other_types_is_not_run_after_a_process_was_killed_while_saving(tmp_path, monkeypatch):
    monkeypatch.setenv("TC_CACHE_DIR", str(tmp_path))
    kernel(first_of)((np.full(1, 7),))
    (data,), (index,) = tmp_path.rglob("*.nbc"), tmp_path.rglob("*.nbi")
    for_integers = read_cached(data)
    index.unlink()  # so that the next types get the same file
    kernel(first_of)((np.full(1, 0.5),))
    write_cached(data, for_integers)  # as if only the index had been written
    assert kernel(first_of)((np.full(1, 0.5),)) == 0.5


def test_a_read_only_cache_is_read(tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setenv("TC_CACHE_DIR", str(tmp_path))
    kernel(first_of)((np.full(1, 7),))
    files = {*tmp_path.rglob("*")}
    monkeypatch.setattr(tempfile, "TemporaryFile", refuse)  # how Numba tries a folder. Root would ignore permissions.
    compiled = kernel(first_of)
    assert [compiled((np.full(1, value),)) for value in (7, 0.5)] == [7, 0.5]
    assert (sum(compiled.stats.cache_hits.values()), {*tmp_path.rglob("*")}) == (1, files)
