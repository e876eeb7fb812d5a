import numpy as np
import torch
from torch import nn

from tensor_computer.agents.networks.classifier import Classifier
from tensor_computer.agents.networks.export import plan_of
from tensor_computer.agents.networks.lowering import Lowered
from tensor_computer.agents.networks.mnist import Images
from tensor_computer.agents.networks.orchestration import Orchestrator, with_decoys
from train_harness.run import Run


def test_decoys_look_like_the_tensors_and_come_in_any_order():
    tensors = [np.arange(n, dtype=np.float32) + 1 for n in (1, 20, 30)]
    found = [with_decoys(tensors, 2, np.random.default_rng(seed)) for seed in range(2)]
    assert sorted(tensor.size for tensor in found[0].values()) == [1] * 3 + [20] * 3 + [30] * 3
    assert sum(np.array_equal(a, b) for a in tensors for b in found[0].values()) == 3
    assert [tensor.size for tensor in found[0].values()] != [tensor.size for tensor in found[1].values()]


@torch.no_grad()
def test_it_finds_the_order_of_square_layers_and_reads_the_smallest_score():
    torch.manual_seed(0)
    layers = [
        nn.Flatten(),
        nn.Linear(16, 16),
        nn.ReLU(),
        nn.Linear(16, 16),
        nn.Linear(16, 16),
        nn.ReLU(),
        nn.Linear(16, 5),
    ]
    network, pixels = (
        nn.Sequential(*layers),
        np.random.default_rng(0).integers(256, size=(1500, 1, 4, 4), dtype=np.uint8),
    )
    for layer in network[1:]:
        if isinstance(layer, nn.Linear):
            nn.init.orthogonal_(layer.weight, 1.5)
    inputs = (torch.tensor(pixels) / 255 - 0.5) / 0.3
    network[-1].bias -= network(inputs).mean(0)
    labels = network(inputs).argmin(1).numpy()
    tensors = with_decoys(plan_of(network, (1, 4, 4), mean=0.5, std=0.3).tensors.values(), 0, np.random.default_rng(0))
    plan = Orchestrator(Run(device="cpu", quiet=True), tensors, Images(pixels[:1000], labels[:1000], ""), 5).learn()
    assert (Classifier(Lowered(plan).program)(pixels[1000:]) == labels[1000:]).all()
