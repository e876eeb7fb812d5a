"""The one way to compile a kernel for a GPU, with numba-cuda, and to launch it on torch's tensors."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numba
import numpy as np
import torch
from numba import cuda
from numba.core import event
from numba.extending import intrinsic
from numpy.typing import NDArray
from torch import Tensor

from train_harness.kernel import check_cache, fingerprint
from train_harness.storage import cache_folder

WARP = 32  # threads

numba.config.CUDA_LOW_OCCUPANCY_WARNINGS = False  # one sequence is one block, by design
vars(np).setdefault("row_stack", np.vstack)  # numba-cuda 0.30 compiles nothing without it, and NumPy 2.5 dropped it


def cuda_kernel(**options: Any) -> Callable[[Callable[..., None]], Any]:
    """Compile a function for the GPU, and cache it as `kernel` does. `options` are those of `cuda.jit`."""

    def compiled(function: Callable[..., None]) -> Any:
        folder = cache_folder("kernels", fingerprint(Path(function.__code__.co_filename)))
        usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        dispatcher = cuda.jit(cache=True, lto=False, **options)(function)
        numba.config.CACHE_DIR = usual
        if numba.config.ENABLE_CUDASIM:
            return dispatcher
        check_cache(dispatcher)
        if not any(folder.glob(f"*/*.{function.__name__}-*.nbi")):
            # numba-cuda announces no compilation, so a run could neither explain the wait nor get the time back.
            dispatcher.compile = event.trigger_event("numba:compile")(dispatcher.compile)
        return dispatcher

    return compiled


@intrinsic(target="cuda")
def keep_small(_context: Any) -> Any:
    """A kernel that calls this is compiled for size, with no loop unrolled."""

    def generate(_context: Any, builder: Any, *_: Any) -> None:
        builder.function.attributes.add("optsize")

    return numba.none(), generate


@dataclass(frozen=True)
class Raw:
    """A tensor of bytes (..., itemsize) that a kernel reads as an array (...) of a NumPy type, such as a record."""

    data: Tensor
    dtype: np.dtype[Any]

    @classmethod
    def of(cls, array: NDArray[Any], device: torch.device) -> "Raw":
        """A copy of an array on a device."""
        return cls(torch.tensor(np.ascontiguousarray(array)[..., None].view(np.uint8), device=device), array.dtype)

    def numpy(self) -> NDArray[Any]:
        """The array, on the host."""
        return self.data.contiguous().cpu().numpy().view(self.dtype)[..., 0]


def mapped(change: Callable[[Any], Any], kind: Any, nest: Any) -> Any:
    """Nested named tuples, with each part of this kind changed."""
    if isinstance(nest, kind):
        return change(nest)
    return type(nest)(*(mapped(change, kind, part) for part in nest)) if isinstance(nest, tuple) else nest


def launch(kernel: Any, blocks: int, threads: int, *arguments: Any, shared: int = 0) -> None:
    """Queue a kernel behind torch's work on the device of the first argument, a tensor. `shared` is in bytes."""
    with torch.cuda.device(arguments[0].device):
        stream = cuda.external_stream(torch.cuda.current_stream().cuda_stream)
        kernel[blocks, threads, stream, shared](*(mapped(_view, Tensor | Raw, each) for each in arguments))


def _view(value: Tensor | Raw) -> Any:
    if isinstance(value, Tensor):
        return cuda.as_cuda_array(value.detach(), sync=False)
    layout = {"shape": tuple(value.data.shape[:-1]), "typestr": value.dtype, "strides": None}
    return cuda.from_cuda_array_interface(value.data.__cuda_array_interface__ | layout, value, sync=False)
