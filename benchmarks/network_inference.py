"""Exported networks on the exact machine, beside eager PyTorch: from bytes to classes, in batches and one at a time.

python -m benchmarks.network_inference
"""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from benchmarks.timing import best_seconds, print_table
from tensor_computer.agents.networks.classifier import Classifier
from tensor_computer.agents.networks.export import export
from tensor_computer.agents.networks.layers import sequential

QUICK = True
TITLE = "Networks on the machine"
SHAPE, CLASSES, MEAN, STD = (1, 28, 28), 10, 0.1307, 0.3081
IMAGES, BATCHES, SINGLES = 2048, (128, 1024), 100
NETWORKS = {
    "MLP": "linear256 relu linear128 relu",
    "CNN": "conv8x5 relu max2 conv16x3 relu max2 linear64 relu",
    "The paper's CNN": "conv32x3 relu max2 conv64x3 relu max2 linear128",
}


@torch.inference_mode()
def eager(network: nn.Module, pixels: NDArray[np.uint8], batch: int) -> NDArray[np.int64]:
    """The classes, as PyTorch alone finds them."""
    batches = torch.from_numpy(pixels).split(batch)
    return torch.cat([network(each.float().div_(255 * STD).sub_(MEAN / STD)).argmax(1) for each in batches]).numpy()


def microseconds(work: Callable[[], object], images: int) -> float:
    """CPU time for each image."""
    return 1e6 * best_seconds(work, 3, time.process_time) / images


def prepared(words: str) -> tuple[Any, Classifier, NDArray[np.uint8]]:
    """A network, its export, and images."""
    pixels = np.random.default_rng(0).integers(256, size=(IMAGES, *SHAPE), dtype=np.uint8)
    network = sequential(words.split(), SHAPE, CLASSES).eval()
    return network, Classifier(export(network, SHAPE, mean=MEAN, std=STD)), pixels


def one_image(words: str) -> tuple[float, float]:
    """Microseconds on the machine, and in PyTorch."""
    network, classifier, pixels = prepared(words)
    alone = microseconds(lambda: [*map(classifier.one, pixels[:SINGLES])], SINGLES)
    return alone, microseconds(partial(eager, network, pixels[:SINGLES], 1), SINGLES)


def measure(words: str) -> list[float]:
    """A row of the table. PyTorch gets the better of its batch sizes."""
    network, classifier, pixels = prepared(words)
    assert (classifier(pixels) == eager(network, pixels, BATCHES[0])).mean() >= 0.999

    def batched() -> float:
        return min(microseconds(partial(eager, network, pixels, batch), IMAGES) for batch in BATCHES)

    machine, plain = microseconds(partial(classifier, pixels), IMAGES), batched()
    network.to(memory_format=torch.channels_last)
    return [machine, plain, batched(), *one_image(words)]


def main() -> None:
    """Print the table."""
    torch.manual_seed(0)
    torch.set_num_threads(1)
    header = ["", "Machine", "PyTorch", "PyTorch, channels last", "Machine, one image", "PyTorch, one image"]
    print_table(
        "Microseconds of CPU time an image, on one thread",
        header,
        ([name, *measure(words)] for name, words in NETWORKS.items()),
    )


if __name__ == "__main__":
    main()
