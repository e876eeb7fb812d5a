"""Adam, SGD and gradient clipping for small models, whose steps take microseconds.

The first `torch.optim` optimizer imports torch's compiler, which takes over a second, and each step then costs more
in bookkeeping than in arithmetic. These call the same kernels directly. The loop accepts `torch.optim`'s as well.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Protocol

import torch
from torch import Tensor

from train_harness.errors import UserError


class Optimizer(Protocol):
    """What the loop needs of an optimizer: a part of `torch.optim.Optimizer`."""

    param_groups: list[dict[str, Any]]

    def step(self) -> Any:
        """Move each parameter that has a gradient."""

    def state_dict(self) -> dict[str, Any]:
        """All that the next steps depend on."""

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Continue from a `state_dict`."""


OptimizerFactory = Callable[[list[Tensor]], Optimizer]


class _DirectOptimizer:
    """One group of parameters, each with its own state tensors."""

    def __init__(self, parameters: Iterable[Tensor], lr: float) -> None:
        if not 0 <= lr < math.inf:
            raise UserError(f"optimizer.lr={lr}: the learning rate must be finite and not negative.")
        self.parameters = list(parameters)
        self.param_groups: list[dict[str, Any]] = [{"params": self.parameters, "lr": lr}]
        self.state: dict[str, list[Tensor]] = {}

    def state_dict(self) -> dict[str, Any]:
        return dict(self.state)

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        for name, tensors in self.state.items():
            for tensor, saved in zip(tensors, state_dict[name], strict=True):
                tensor.copy_(saved)

    def _zeros(self) -> list[Tensor]:
        return [torch.zeros_like(parameter) for parameter in self.parameters]

    def _with_gradients(self) -> list[list[Tensor]]:
        """Parameters, their gradients and each kind of state, without the parameters that the loss did not reach."""
        gradients = [_gradient(parameter) for parameter in self.parameters]
        columns: list[list[Any]] = [self.parameters, gradients, *self.state.values()]
        reached = [index for index, gradient in enumerate(gradients) if gradient is not None]
        if len(reached) == len(gradients):
            return columns
        return [[column[index] for index in reached] for column in columns]


def _gradient(parameter: Tensor) -> Tensor | None:
    """The gradient in the parameter's own memory order, which the fused kernel takes for granted."""
    gradient = parameter.grad
    if gradient is None or gradient.stride() == parameter.stride():
        return gradient
    return torch.empty_like(parameter).copy_(gradient)


class Adam(_DirectOptimizer):
    """Adam, with decoupled weight decay: the same steps as `torch.optim.AdamW`."""

    def __init__(
        self,
        parameters: Iterable[Tensor],
        lr: float = 1e-3,
        betas: Sequence[float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0.0,
    ) -> None:
        super().__init__(parameters, lr)
        if len(betas) != 2 or not all(0 <= beta < 1 for beta in betas):
            raise UserError(f"optimizer.betas={list(betas)}: give two numbers, each at least 0 and below 1.")
        self.settings: dict[str, Any] = {"beta1": betas[0], "beta2": betas[1], "eps": eps, "weight_decay": weight_decay}
        counts = [torch.zeros((), dtype=torch.float32, device=parameter.device) for parameter in self.parameters]
        self.state = {"means": self._zeros(), "squares": self._zeros(), "counts": counts}
        if any(mean.stride() != p.stride() for mean, p in zip(self.state["means"], self.parameters, strict=True)):
            raise ValueError("A parameter is a view with gaps in memory: make it contiguous.")

    def step(self) -> None:
        """Move each parameter that has a gradient."""
        parameters, gradients, means, squares, counts = self._with_gradients()
        if parameters:
            lr = self.param_groups[0]["lr"]
            with torch.no_grad():
                torch._foreach_add_(counts, 1)
                torch._fused_adamw_(
                    parameters,
                    gradients,
                    means,
                    squares,
                    [],
                    counts,
                    lr=lr,
                    amsgrad=False,
                    maximize=False,
                    **self.settings,
                )


class SGD(_DirectOptimizer):
    """Gradient descent with optional momentum: the same steps as `torch.optim.SGD`."""

    def __init__(self, parameters: Iterable[Tensor], lr: float = 0.01, momentum: float = 0.0) -> None:
        super().__init__(parameters, lr)
        self.momentum = momentum
        self.state = {"velocities": self._zeros()}

    def step(self) -> None:
        """Move each parameter that has a gradient."""
        parameters, gradients, velocities = self._with_gradients()
        if parameters:
            with torch.no_grad():
                if self.momentum:
                    torch._foreach_mul_(velocities, self.momentum)
                    torch._foreach_add_(velocities, gradients)
                directions = velocities if self.momentum else gradients
                torch._foreach_add_(parameters, directions, alpha=-self.param_groups[0]["lr"])


def clip_gradients(parameters: Sequence[Tensor], limit: float) -> None:
    """Scale the gradients down together, until their joint norm is at most `limit`."""
    gradients = [gradient for parameter in parameters if (gradient := parameter.grad) is not None]
    if not gradients:
        return
    if gradients[0].is_cpu:  # reading a value is free here, and most steps then need no scaling
        norm = math.sqrt(sum(flat.dot(flat).item() for flat in map(torch.ravel, gradients)))
        if norm > limit:
            torch._foreach_mul_(gradients, limit / norm)
    else:
        joint = torch.linalg.vector_norm(torch.stack(torch._foreach_norm(gradients)))
        torch._foreach_mul_(gradients, (limit / joint).clamp(max=1))
