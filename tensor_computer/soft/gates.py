"""Soft logic gates. Any gates that are right at 0 and 1 give a machine that is exact at one-hot parameters."""

import torch
from torch import Tensor, nn


class Gates(nn.Module):
    """AND, and the other gates built from it. To try your own, subclass this and define at least `conjoin`."""

    def conjoin(self, a: Tensor, b: Tensor) -> Tensor:
        """AND."""
        raise NotImplementedError

    def disjoin(self, a: Tensor, b: Tensor) -> Tensor:
        """OR."""
        return 1 - self.conjoin(1 - a, 1 - b)

    def either(self, a: Tensor, b: Tensor) -> Tensor:
        """OR, of inputs that are never both true."""
        return self.disjoin(a, b)

    def differ(self, a: Tensor, b: Tensor) -> Tensor:
        """XOR."""
        return self.either(self.conjoin(a, 1 - b), self.conjoin(1 - a, b))


class Product(Gates):
    """Bits as independent probabilities. An adder of these gives each bit's exact probability."""

    def conjoin(self, a: Tensor, b: Tensor) -> Tensor:
        """ab."""
        return a * b

    def disjoin(self, a: Tensor, b: Tensor) -> Tensor:
        """The sum a + b − ab."""
        return a + b * (1 - a)

    def either(self, a: Tensor, b: Tensor) -> Tensor:
        """The sum a + b."""
        return a + b

    def differ(self, a: Tensor, b: Tensor) -> Tensor:
        """The sum a + b − 2ab."""
        return torch.lerp(a, 1 - a, b)


class Minimum(Gates):
    """Gödel's logic: AND is the smaller input."""

    def conjoin(self, a: Tensor, b: Tensor) -> Tensor:
        """min(a, b)."""
        return torch.minimum(a, b)


class Lukasiewicz(Gates):
    """Łukasiewicz's logic: OR is the sum, capped at 1."""

    def conjoin(self, a: Tensor, b: Tensor) -> Tensor:
        """max(0, a + b − 1)."""
        return (a + b - 1).clamp(min=0)
