import copy
from functools import partial

import torch

from train_harness.optimizers import Adam
from umrnn.soap import Soap


def descend(make, steps, weights=None, state=None):
    """Least squares whose steep and flat directions are mixtures of all the weights."""
    generator = torch.Generator().manual_seed(0)
    turn = torch.linalg.qr(torch.randn(12, 12, generator=generator)).Q * torch.logspace(0, -2, 12)
    target = torch.randn(12, 20, generator=generator)
    weights = (torch.zeros(12, 20) if weights is None else weights.detach().clone()).requires_grad_()
    optimizer = make([weights])
    if state:
        optimizer.load_state_dict(state)
    for _ in range(steps):
        weights.grad = None
        (turn.T @ (weights - target)).square().sum().backward()
        optimizer.step()
    return (weights - target).square().mean().item(), weights, copy.deepcopy(optimizer.state_dict())


def test_it_gets_further_than_adam_along_correlated_weights():
    assert descend(partial(Soap, lr=0.03), 300)[0] < descend(partial(Adam, lr=0.03), 300)[0] / 3


def test_on_a_vector_it_is_adamw():
    pair = [torch.ones(5, dtype=torch.float64, requires_grad=True) for _ in range(2)]
    optimizers = Soap(pair[:1], 0.01, 0.1), torch.optim.AdamW(pair[1:], 0.01, (0.9, 0.99), weight_decay=0.1)
    for gradient in torch.randn(30, 5, dtype=torch.float64, generator=torch.Generator().manual_seed(0)):
        for weights, optimizer in zip(pair, optimizers, strict=True):
            weights.grad = gradient
            optimizer.step()
    torch.testing.assert_close(*pair)


def test_resuming_changes_nothing():
    _, halfway, state = descend(Soap, 25)
    assert torch.equal(descend(Soap, 25, halfway, state)[1], descend(Soap, 50)[1])
