"""Fewer launches on a GPU, where many small ones take longer than their work: by a kernel, or by a CUDA graph."""

import gc
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from typing import Any

import torch
from torch import Tensor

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
        if self.device.type != "cuda" or torch.cuda.is_current_stream_capturing():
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
        gc.disable()  # collecting an older graph would spoil the recording
        self._graph.capture_begin(capture_error_mode="thread_local")
        try:
            return self.function()
        finally:
            gc.enable()
            self._graph.capture_end()


class ReplayedLoss:
    """A scalar function of tensors whose shapes never change. On CUDA, one launch gives it and its gradient."""

    def __init__(self, function: Callable[..., Tensor], device: torch.device) -> None:
        self.function, self._inputs, self._replayed = function, list[Tensor](), Replayed(self._with_slopes, device)

    def __call__(self, *tensors: Tensor) -> Tensor:
        """The loss, which autograd can differentiate once."""
        if tensors[0].is_cpu:
            return self.function(*tensors)
        self._inputs = self._inputs or [each.detach().clone().requires_grad_(each.requires_grad) for each in tensors]
        with torch.no_grad():
            for own, given in zip(self._inputs, tensors, strict=True):
                own.copy_(given)
        return _KnownSlopes.apply(*self._replayed(), *(each for each in tensors if each.requires_grad))

    def _with_slopes(self) -> tuple[Tensor, Sequence[Tensor]]:
        loss, varying = self.function(*self._inputs), [each for each in self._inputs if each.requires_grad]
        return loss.detach(), torch.autograd.grad(loss, varying, materialize_grads=True)


class _KnownSlopes(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, loss: Tensor, slopes: Sequence[Tensor], *_: Tensor) -> Tensor:
        context.slopes = slopes
        return loss.clone()

    @staticmethod
    def backward(context: Any, of_loss: Tensor) -> tuple[Tensor | None, ...]:
        return None, None, *(of_loss * slope for slope in context.slopes)
