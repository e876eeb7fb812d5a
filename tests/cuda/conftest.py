"""Three ways to try a GPU's kernel: on a GPU, in Numba's simulator, and by compiling it."""

import hashlib
import sys
from pathlib import Path
from types import SimpleNamespace

import numba
import pytest
import torch

from train_harness import cuda as harness
from train_harness.kernel import fingerprint
from train_harness.storage import cache_folder

HOPPER = (9, 0)


def on_host(arguments):
    as_array = lambda value: value.detach().numpy() if isinstance(value, torch.Tensor) else value.numpy()  # noqa: E731
    return [harness.mapped(as_array, torch.Tensor | harness.Raw, argument) for argument in arguments]


def replace_launch(monkeypatch, launch):
    for module in [*sys.modules.values()]:
        if getattr(module, "__dict__", {}).get("launch") is harness.launch and module is not harness:
            monkeypatch.setattr(module, "launch", launch)


@pytest.fixture(params=["simulator", pytest.param("gpu", marks=pytest.mark.gpu)])
def device(request, monkeypatch):
    """A GPU, or the CPU with every launch going to the simulator, with at most the module's SIMULATED_THREADS."""
    if request.param == "gpu":
        return torch.device("cuda")
    from numba.cuda.simulator.kernel import FakeCUDAKernel

    def launch(kernel, blocks, threads, *arguments, shared=0):
        threads = min(threads, request.module.SIMULATED_THREADS)
        FakeCUDAKernel(kernel.py_func, device=False)[blocks, threads, 0, shared](*on_host(arguments))

    replace_launch(monkeypatch, launch)
    monkeypatch.setattr("tensor_computer.learn.mcmc.executors.cuda.keep_small", lambda: None)  # a word to the compiler
    return torch.device("cpu")


@pytest.fixture
def ptx(monkeypatch):
    """The PTX of each kernel launched, by name. Nothing runs. It is cached until the sources change."""
    monkeypatch.setattr("numba.cuda.dispatcher.get_current_device", lambda: SimpleNamespace(compute_capability=HOPPER))
    compiled = {}

    def launch(kernel, blocks, threads, *arguments, shared=0):
        function, signature = kernel.py_func, tuple(map(numba.typeof, on_host(arguments)))
        name = f"{function.__name__}-{hashlib.sha256(str(signature).encode()).hexdigest()[:16]}.ptx"
        path = cache_folder("kernels", fingerprint(Path(function.__code__.co_filename))) / name
        if not path.exists():
            path.write_text(numba.cuda.compile_ptx(function, signature, cc=HOPPER)[0])
        compiled[function.__name__] = path.read_text()

    replace_launch(monkeypatch, launch)
    return compiled
