"""Fewer launches on a GPU, where many small ones take longer than their work: by a kernel, or by a CUDA graph."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

import torch

KERNELS_INSTALLED = find_spec("numba_cuda") is not None  # the `cuda` extra


def has_kernels(device: torch.device) -> bool:
    """Whether the project's own GPU kernels can run on a device. Only then are they imported."""
    return KERNELS_INSTALLED and device.type == "cuda"


class Replayed:
    """A function of no arguments that reads and writes the same tensors each time, and never waits for the device.

    On CUDA its second call is recorded, and from then on one launch replays it. Its result is then the same tensor.
    """

    def __init__(self, function: Callable[[], Any], device: torch.device) -> None:
        self.function, self.device = function, device
        self._stream: Any = None
        self._graph: Any = None

    def __call__(self) -> Any:
        """Do the work once more."""
        if self.device.type != "cuda":
            return self.function()
        with torch.cuda.device(self.device):
            if self._stream is None:  # this call loads kernels and makes workspaces, which cannot be recorded
                self._stream = torch.cuda.Stream()
                return self._aside(self.function)
            if self._graph is None:
                self._result = self._aside(self._record)
            self._graph.replay()
        return self._result

    def _aside(self, work: Callable[[], Any]) -> Any:
        """The default stream cannot be recorded."""
        self._stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self._stream):
            result = work()
        torch.cuda.current_stream().wait_stream(self._stream)
        return result

    def _record(self) -> Any:
        self._graph = torch.cuda.CUDAGraph()
        self._graph.capture_begin(capture_error_mode="thread_local")
        try:
            return self.function()
        finally:
            self._graph.capture_end()
