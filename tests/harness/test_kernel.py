import os
import shutil
import subprocess
import sys

import numba
import numpy as np
import pytest

from train_harness.kernel import OPTIONS, inlined, kernel


@inlined
def first_of(arrays):
    return arrays[0][0]


@kernel
def divide_first(arrays, divisor):
    return first_of(arrays) / divisor


def test_kernels_call_helpers_and_divide_as_numpy_does():
    assert divide_first((np.ones(1), np.zeros(1)), 0) == np.inf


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


RACER = """
import sys, time
from pathlib import Path
from numba.core.caching import IndexDataCacheFile
from train_harness.kernel import kernel

@kernel
def twice(x):
    return x + x

def once_the_other_is_here_too(file, overloads, save=IndexDataCacheFile._save_index):
    Path(f"here {sys.argv[1]}").touch()
    for _ in range(100):
        time.sleep(0.02 * (len([*Path().glob("here *")]) < 2))
    save(file, overloads)

IndexDataCacheFile._save_index = once_the_other_is_here_too
print([twice(eval(each)) for each in sys.argv[1:]], sum(twice.stats.cache_hits.values()))
"""


def test_two_first_runs_at_once_both_end_up_in_the_cache(tmp_path, repository):
    (tmp_path / "racer.py").write_text(RACER)
    environment = os.environ | {"PYTHONPATH": str(repository), "TC_CACHE_DIR": str(tmp_path / "cache")}

    def start(*values):
        command = [sys.executable, "racer.py", *values]
        return subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE, text=True)

    assert [racer.communicate()[0] for racer in [start("3"), start("0.25")]] == ["[6] 0\n", "[0.5] 0\n"]
    assert start("3", "0.25").communicate()[0] == "[6, 0.5] 2\n"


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
