import os
import shutil
import subprocess
import sys

import numba
import numpy as np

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
