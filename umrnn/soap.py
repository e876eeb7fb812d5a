"""SOAP: Adam, run in the eigenbasis of each matrix's gradient covariance.

An RNN's neurons are strongly correlated, so its loss is steep along a few mixtures of weights and flat along the rest.
Adam scales single weights and cannot see that; after the rotation it can.
"""

import math
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from train_harness.errors import UserError

MOMENTUM, MEMORY = 0.9, 0.99  # how much of the mean, and of the squares and covariances, a step keeps
EPSILON = 1e-8
NEGLIGIBLE = 1e-20  # a rare symbol's mean would otherwise decay into slow subnormal numbers
REFRESH_STEPS = 20
POWER_STEPS = 3
MAX_ROTATED = 1024  # an eigendecomposition's time is cubic in this


class Soap:
    """SOAP with decoupled weight decay. A matrix is rotated along its shorter axis, or both if it is square."""

    def __init__(self, parameters: Iterable[Tensor], lr: float = 1e-2, weight_decay: float = 0.0) -> None:
        if not (0 <= lr < math.inf and 0 <= weight_decay < math.inf):
            raise UserError(f"optimizer: lr={lr} and weight_decay={weight_decay} must be finite and not negative.")
        self.parameters, self.weight_decay, self.steps = list(parameters), weight_decay, 0
        self.param_groups: list[dict[str, Any]] = [{"params": self.parameters, "lr": lr}]
        self.moments = [_Moments(parameter) for parameter in self.parameters]

    @torch.no_grad()
    def step(self) -> None:
        """Move each parameter that has a gradient."""
        refresh, lr = self.steps % REFRESH_STEPS == 0, self.param_groups[0]["lr"]
        self.steps += 1
        unbiased = math.sqrt(1 - MEMORY**self.steps) / (1 - MOMENTUM**self.steps)
        for parameter, moments in zip(self.parameters, self.moments, strict=True):
            if parameter.grad is not None:
                direction = moments.direction(parameter.grad, refresh)
                parameter.mul_(1 - lr * self.weight_decay).sub_(direction, alpha=lr * unbiased)

    def state_dict(self) -> dict[str, Any]:
        """All that the next steps depend on."""
        return {"steps": self.steps, "moments": [moments.tensors() for moments in self.moments]}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Continue from a `state_dict`."""
        self.steps = state_dict["steps"]
        for moments, saved in zip(self.moments, state_dict["moments"], strict=True):
            torch._foreach_copy_(moments.tensors(), saved)


class _Moments:
    """One parameter's running averages. The mean and the squares are kept in the rotated basis."""

    def __init__(self, parameter: Tensor) -> None:
        shape = parameter.shape
        sizes = {axis: n for axis, n in enumerate(shape) if len(shape) == 2 and n == min(shape) <= MAX_ROTATED}
        self.mean, self.squares = parameter.new_zeros(shape), parameter.new_zeros(shape)
        self.covariances = {axis: parameter.new_zeros(n, n) for axis, n in sizes.items()}
        self.bases = {axis: parameter.new_ones(n).diag() for axis, n in sizes.items()}  # a column for each direction

    def tensors(self) -> list[Tensor]:
        return [self.mean, self.squares, *self.covariances.values(), *self.bases.values()]

    def direction(self, gradient: Tensor, refresh: bool) -> Tensor:
        for axis, covariance in self.covariances.items():
            rows = gradient.T if axis else gradient
            covariance.addmm_(rows, rows.T, beta=MEMORY)
            if refresh:
                self._turn(axis)
        for axis, basis in self.bases.items():
            gradient = _along(axis, basis.T, gradient)
        self.mean.lerp_(gradient, 1 - MOMENTUM)
        self.squares.lerp_(gradient.square().add_(EPSILON**2), 1 - MEMORY)
        direction = self.squares.rsqrt().mul_(self.mean)
        for axis, basis in self.bases.items():
            direction = _along(axis, basis, direction)
        return direction

    def _turn(self, axis: int) -> None:
        """Move to the covariance's present eigenvectors. A diverged run keeps its basis, and the loop reports it."""
        covariance = self.covariances[axis].double()
        if not covariance.is_cpu:  # `eigh` would wait for the device
            basis = power_steps(covariance, self.bases[axis].double()).to(self.mean)
        elif covariance.isfinite().all():
            basis = torch.linalg.eigh(covariance).eigenvectors.to(self.mean)
        else:
            return
        turn, self.bases[axis] = basis.T @ self.bases[axis], basis
        self.mean = functional.hardshrink(_along(axis, turn, self.mean), NEGLIGIBLE)
        self.squares = _along(axis, turn.square(), self.squares)


def power_steps(covariance: Tensor, basis: Tensor) -> Tensor:
    """An orthonormal basis nearer to the eigenvectors than this one, with the largest eigenvalue's first."""
    for _ in range(POWER_STEPS):
        moved = covariance @ basis
        basis = torch.linalg.qr(moved[:, (basis * moved).sum(0).argsort(descending=True, stable=True)]).Q
    return basis


def _along(axis: int, matrix: Tensor, values: Tensor) -> Tensor:
    return values @ matrix.T if axis else matrix @ values
