"""No command imports a heavy library that it does not use. `tests/commands` and `tests/cc` check their own too."""

import subprocess
import sys

import numpy as np
import pytest

from train_harness import checkpoints

HEAVY = {
    *("distributed", "gymnasium", "hydra", "jax", "llvmlite", "matplotlib", "numba", "numpy", "selenium"),
    *("tensorboard", "torch", "torch._dynamo", "transformers", "z3"),
}
JOB, KERNELS = {"hydra", "numpy", "tensorboard"}, {"llvmlite", "numba"}


def imported(repository, line, status=0, among=HEAVY):
    command = [sys.executable, "-X", "importtime", *line.split()]
    done = subprocess.run(command, cwd=repository, capture_output=True, text=True, check=False)
    assert done.returncode == status, done.stderr[-2000:]
    return among & {row.rpartition("|")[2].strip() for row in done.stderr.splitlines()}


@pytest.mark.parametrize(
    ("line", "needed"),
    [
        ("train.py --help", set()),
        ("analyze.py --help", set()),
        ("-m cc --help", set()),
        ("-m tensor_computer --help", set()),
        ("-m tensor_computer verify --help", set()),
        ("-m tensor_computer export --help", set()),
        ("-m tensor_computer disasm examples/sieve.asm", set()),
        ("-m tensor_computer export examples/sieve.asm -o {out}.c", set()),
        ("-m tensor_computer export examples/sieve.asm -o {out}.o", {"llvmlite"}),
        ("-m tensor_computer verify {remainder} {remainder}", KERNELS | {"numpy", "z3"}),  # it runs trials
        ("train.py +experiment=sat recipe.epochs=1 hydra.run.dir={out}", JOB | KERNELS | {"torch"}),
    ],
)
def test_a_command_imports_only_what_it_uses(repository, tmp_path, line, needed):
    line = line.format(out=tmp_path / "out", remainder="benchmarks/native_programs/remainder.asm")
    assert imported(repository, line) == needed


def test_loading_cached_kernels_does_not_import_their_compiler(repository):
    line = "-m tensor_computer run examples/sieve.asm --args [9]"
    imported(repository, line)
    assert imported(repository, line, among={"numba", "numba.np.arraymath", "scipy.linalg"}) == {"numba"}


def test_an_unsolved_search_writes_its_checkpoint_without_torch(repository, tmp_path):
    np.savetxt(tmp_path / "noise.csv", np.random.default_rng(0).integers(10**6, size=(50, 3)), "%d", ",")
    line = f"train.py task=examples task.path={tmp_path}/noise.csv learn=search_only budget.seconds=0"
    assert imported(repository, f"{line} hydra.run.dir={tmp_path}/run", status=1) == JOB | KERNELS
    assert checkpoints.load(tmp_path / "run" / "checkpoint.pt")
