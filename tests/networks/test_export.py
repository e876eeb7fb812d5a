"""Exported networks on the exact machine, against PyTorch."""

import numpy as np
import pytest
import torch
from torch import nn

from tensor_computer.agents.networks.classifier import Classifier
from tensor_computer.agents.networks.export import export
from tensor_computer.discrete.computer import Computer
from tensor_computer.gpu.device import Gpu
from tensor_computer.isa.files import decode, encode
from train_harness.errors import UserError

SHAPE, MEAN, STD = (2, 12, 12), (0.4, 0.6), 0.25
PIXELS = np.random.default_rng(0).integers(256, size=(20, *SHAPE))
SHARED = nn.Linear(5, 5)
NETWORKS = {
    "mlp": [nn.Flatten(), nn.Linear(288, 5), nn.BatchNorm1d(5), nn.Dropout(), SHARED, nn.ReLU(), SHARED],
    "cnn": [nn.Sequential(nn.Conv2d(2, 4, 3), nn.ReLU()), nn.MaxPool2d(3, 2), nn.Flatten(), nn.Linear(64, 3)],
    "strided": [nn.Conv2d(2, 4, (3, 2), 2, (1, 0), bias=False), nn.BatchNorm2d(4), nn.AvgPool2d(2), nn.Flatten()],
    "grouped": [
        nn.Conv2d(2, 6, 3, groups=2, dilation=2),
        nn.ReLU(),
        nn.BatchNorm2d(6),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
    ],
    "same": [nn.Conv2d(2, 3, 2, padding="same"), nn.AdaptiveMaxPool2d(2), nn.Flatten(), nn.BatchNorm1d(12)],
    "wide": [nn.Conv2d(2, 500, 1), nn.MaxPool2d(12), nn.Flatten(), nn.Identity()],  # beyond the GPU's usual memory
}


@pytest.mark.filterwarnings("ignore:Using padding='same'")
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
@pytest.mark.parametrize("name", NETWORKS)
@torch.no_grad()
def test_the_machine_gives_the_networks_scores(name, device):
    torch.manual_seed(0)
    network = nn.Sequential(*NETWORKS[name])
    for parameter in network.parameters():
        parameter.normal_(std=0.5)
    inputs = (torch.tensor(PIXELS) / 255 - torch.tensor(MEAN)[:, None, None]) / STD
    network.train()(inputs)  # gives the batch norms statistics
    classifier = Classifier(decode(encode(export(network, SHAPE, mean=MEAN, std=STD))), device)
    wanted = network.eval()(inputs).numpy()
    assert classifier.scores(PIXELS) == pytest.approx(wanted, abs=1e-3 * abs(wanted).max().item())
    assert classifier(PIXELS).tolist() == [*map(classifier.one, PIXELS)] == wanted.argmax(1).tolist()


@pytest.mark.parametrize("scores", [[-3, -1e-9, -2], [1e-30, 2e-30, -1], [5e20, 6e20, 6e20]])
def test_the_class_is_exact_for_scores_of_any_size(scores):
    layer = nn.Linear(1, 3)
    layer.bias.data = torch.tensor(scores)
    program = export(layer, (1,))
    assert Classifier(program).one([0]) == 1
    assert Computer(program, [[0, 0]], [Gpu()]).run().result == -1


class Doubling(nn.ReLU):
    def forward(self, x):
        return 2 * x


@pytest.mark.parametrize(
    ("layers", "message"),
    [
        ([nn.ReLU(), nn.Sequential(nn.GELU())], "Layer 1.0, GELU, cannot"),
        ([Doubling()], "Doubling"),
        ([nn.Conv2d(2, 2, 3, padding=1, padding_mode="reflect")], "reflect"),
        ([nn.Conv2d(2, 2, 3, stride=(1, 2))], r"stride is \(1, 2\)"),
        ([nn.Conv2d(3, 2, 3)], "Conv2d.*does not fit"),
        ([nn.MaxPool2d(3, padding=1)], "no padding"),
        ([nn.AvgPool2d(5, ceil_mode=True)], "no ceil_mode"),
        ([nn.AdaptiveAvgPool2d(5)], "does not divide"),
        ([nn.Linear(12, 3)], "put Flatten before"),
        ([nn.Flatten(2)], "all but the batch"),
        ([nn.ReLU()], "a score for each class"),
        ([nn.Flatten(), nn.Linear(288, 1)], "ends in one number"),
    ],
)
def test_what_the_machine_would_get_wrong_is_refused_by_name(layers, message):
    with pytest.raises(UserError, match=message):
        export(nn.Sequential(*layers), SHAPE)


def test_hooks_are_refused():
    network = nn.Sequential(nn.Flatten())
    network.register_forward_hook(lambda module, inputs, output: -output)
    with pytest.raises(UserError, match="has hooks"):
        export(network, SHAPE)


def test_images_must_be_whole_numbers_of_the_right_shape():
    classifier = Classifier(export(nn.Flatten(), SHAPE))
    with pytest.raises(UserError, match="not float64"):
        classifier(PIXELS / 255)
    with pytest.raises(UserError, match=r"these have \(12, 12, 2\)"):
        classifier(PIXELS.transpose(0, 2, 3, 1))
