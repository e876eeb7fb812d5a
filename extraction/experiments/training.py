"""Training tiny networks in a second or so each, on sequences of one length.

Shapes: T steps, N sequences, B of them in a batch, I inputs, O outputs, H units, U = I + H + 1 weights of a unit.
"""

import hashlib
from collections.abc import Iterator

import torch
from torch import Tensor
from torch.nn import functional

from train_harness.errors import UserError
from train_harness.optimizers import clip_gradients
from train_harness.storage import cache_folder
from umrnn.cells import RELU, Layer
from umrnn.files import models
from umrnn.model import Network
from umrnn.sequences import log_likelihood
from umrnn.soap import Soap
from umrnn.stacked import StackedRNN
from umrnn.vocabulary import Vocabulary

VERSION = 2  # of the recipes, in the key of a cached network
BATCH, CHECK_EVERY = 64, 50
LEARNING_RATE, WEIGHT_DECAY, MOST_UPDATES = 0.02, 0.1, 1200
ENOUGH_NATS = 0.005
VALIDATION = 10  # one in so many sequences is not trained on
REGRESSORS = ((4, 0.0), (4, 3.0), (10, 3.0), (8, 0.0), (12, 3.0), (12, 0.0))  # units, and their first bias
MOST_ITERATIONS, PATIENCE, ENOUGH_ERROR = 150, 30, 0.005


def trained(inputs: Tensor, targets: Tensor, cell: str, units: int, seed: int) -> Network:
    """A network for `inputs` (T, N) or (T, N, I), from the cache if it was trained before.

    Classes (T, N) get `units` of `cell`. Values (T, N, O) get the first of a few ReLU networks that learns them.
    """
    digest = hashlib.sha256(f"{VERSION} {cell} {units} {seed} {inputs.shape}".encode())
    digest.update(inputs.numpy().tobytes() + targets.numpy().tobytes())
    path = cache_folder("models") / f"{digest.hexdigest()[:32]}.pt"
    try:
        return models.load(path).model
    except UserError:
        pass
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        model = (
            _regressor(inputs, targets) if targets.is_floating_point() else _classifier(inputs, targets, cell, units)
        )
    models.save(model, path)
    return model


@torch.no_grad()
def accuracy(model: Network, inputs: Tensor, targets: Tensor) -> float:
    """The share of steps at which the top class, or every rounded value, is the target."""
    outputs, _ = model(inputs)
    right = (outputs.round() == targets).all(-1) if targets.is_floating_point() else outputs.argmax(-1) == targets
    return right.double().mean().item()


def validation_accuracy(model: Network, inputs: Tensor, targets: Tensor) -> float:
    """On the sequences that `trained` leaves out."""
    count = max(1, inputs.shape[1] // VALIDATION)
    return accuracy(model, inputs[:, :count], targets[:, :count])


def _batch(inputs: Tensor) -> Tensor:
    return torch.randint(inputs.shape[1] // VALIDATION, inputs.shape[1], (BATCH,))


def _classifier(inputs: Tensor, targets: Tensor, cell: str, units: int) -> Network:
    width = inputs.shape[2] if inputs.is_floating_point() else int(inputs.max()) + 1
    model = StackedRNN(cell, [units], Vocabulary.indices(width), Vocabulary.indices(max(2, int(targets.max()) + 1)))
    optimizer = Soap(model.parameters(), LEARNING_RATE, WEIGHT_DECAY)

    def loss(rows: Tensor | slice) -> Tensor:
        return -log_likelihood(model(inputs[:, rows])[0], targets[:, rows]).mean()

    for update in range(1, MOST_UPDATES + 1):
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - update / MOST_UPDATES)
        model.zero_grad()
        loss(_batch(inputs)).backward()
        clip_gradients(optimizer.parameters, 1.0)
        optimizer.step()
        if update % CHECK_EVERY == 0 and loss(slice(None)) < ENOUGH_NATS and accuracy(model, inputs, targets) == 1:
            break
    return model


def _regressor(inputs: Tensor, targets: Tensor) -> Network:
    """With a high first bias every unit starts out active, and so the network starts out linear."""
    tried = []
    for units, bias in REGRESSORS:
        model = _levenberg_marquardt(inputs, targets, units, bias)
        with torch.no_grad():
            errors = (model(inputs)[0] - targets).abs().nan_to_num(torch.inf)
        tried.append((errors.mean().item(), model))
        if errors.max() < 0.5:
            return model
    return min(tried, key=lambda pair: pair[0])[1]


def _levenberg_marquardt(inputs: Tensor, targets: Tensor, units: int, bias: float) -> Network:
    """Outputs in the hundreds must be right to a half, which takes a second-order method."""
    input_scale, output_scale = inputs.square().mean().sqrt(), targets.square().mean().sqrt().clamp(min=1)
    x, y, width = inputs / input_scale, targets / output_scale, inputs.shape[2]
    cell = torch.cat([0.5 * torch.randn(units, width), 0.5 * torch.randn(units, units) / units**0.5], 1)
    cell, head = functional.pad(cell, (0, 1), value=bias), torch.zeros(y.shape[2], units + 1)
    damping, best = 0.01, torch.inf
    for iteration in range(1, MOST_ITERATIONS + 1):
        rows = _batch(inputs)
        residuals = (y[:, rows] - _outputs(cell, head, x[:, rows])).flatten()
        error = residuals.square().mean().sqrt().item()
        if residuals.abs().max() * output_scale < ENOUGH_ERROR or (iteration % PATIENCE == 0 and error > 0.8 * best):
            break
        best = error if iteration % PATIENCE == 0 else best
        jacobian = _jacobian(cell, head, x[:, rows]).double()
        curvature, slope = jacobian.T @ jacobian / len(jacobian), jacobian.T @ residuals.double() / len(jacobian)
        for _ in range(12):
            step = torch.linalg.solve(curvature + damping * torch.eye(len(slope)), slope).float()
            moved = cell + step[: cell.numel()].view_as(cell), head + step[cell.numel() :].view_as(head)
            if (y[:, rows] - _outputs(*moved, x[:, rows])).square().mean().sqrt() < error:
                (cell, head), damping = moved, max(damping / 3, 1e-10)
                break
            damping *= 4
    layer = Layer(RELU, cell[:, :width] / input_scale, cell[:, width:-1], cell[:, -1], torch.zeros(units))
    sides = Vocabulary.indices(width), Vocabulary.indices(len(head))
    return StackedRNN.of([layer], head[:, :-1] * output_scale, head[:, -1] * output_scale, *sides)


def _steps(cell: Tensor, inputs: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
    """What the units read (B, U) at each step, and their state (B, H) after it."""
    state, ones = torch.zeros(inputs.shape[1], len(cell)), torch.ones(inputs.shape[1], 1)
    for given in inputs:
        read = torch.cat([given, state, ones], 1)
        state = (read @ cell.T).relu()
        yield read, state


def _outputs(cell: Tensor, head: Tensor, inputs: Tensor) -> Tensor:
    return functional.linear(torch.stack([state for _, state in _steps(cell, inputs)]), head[:, :-1], head[:, -1])


def _jacobian(cell: Tensor, head: Tensor, inputs: Tensor) -> Tensor:
    """The derivative of each output (T B O) with respect to each weight, by forward accumulation."""
    units, batch = len(cell), inputs.shape[1]
    slopes, rows = torch.zeros(batch, units, cell.numel()), []
    for read, state in _steps(cell, inputs):
        slopes = cell[:, -1 - units : -1] @ slopes
        slopes.view(batch, units, *cell.shape).diagonal(dim1=1, dim2=2).add_(read[..., None])
        slopes *= (state > 0)[..., None]
        of_head = torch.eye(len(head))[..., None] * functional.pad(state, (0, 1), value=1)[:, None, None]
        rows.append(torch.cat([head[:, :-1] @ slopes, of_head.flatten(2)], 2))
    return torch.stack(rows).flatten(0, 2)
