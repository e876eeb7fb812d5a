"""Adam's step in one pass. On a sat-RNN, torch's fused step takes nearly half as long as the whole gradient."""

import math

from train_harness.kernel import kernel
from train_harness.optimizers import Adam
from umrnn.compiled.matrices import Array


class CompiledAdam(Adam):
    """The same steps and the same state, for one contiguous tensor on the CPU."""

    def step(self) -> None:
        """Move the parameters."""
        weights, gradient, means, squares, count = (column[0].detach().numpy() for column in self._with_gradients())
        count += 1
        rate, (first, second, eps, decay), steps = self.param_groups[0]["lr"], self.settings.values(), int(count)
        unbiased = math.sqrt(1 - second**steps)
        numbers = 1 - first, second, 1 - second, rate * unbiased / (1 - first**steps), eps * unbiased, 1 - rate * decay
        _step(weights, gradient, means, squares, tuple(map(weights.dtype.type, numbers)))


@kernel(fastmath={"contract"})
def _step(weights: Array, gradient: Array, means: Array, squares: Array, numbers: tuple[float, ...]) -> None:
    new_mean, old_square, new_square, rate, eps, kept = numbers
    for i in range(len(weights)):
        slope = gradient[i]
        mean, square = means[i] + new_mean * (slope - means[i]), old_square * squares[i] + new_square * slope * slope
        means[i], squares[i], weights[i] = mean, square, kept * weights[i] - rate * mean / (math.sqrt(square) + eps)
