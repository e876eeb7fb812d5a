"""A frozen vision transformer that remembers what it has encoded, and the linear head that reads a class from it."""

import hashlib
from typing import NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor, nn

from train_harness.errors import UserError

RIDGE = 0.1  # as a share of the features' mean summed square
SCORE_UNIT = 1 << 16  # scores reach the processor as integers


class Encoder(nn.Module):
    """From a frame, (channels, height, width) in levels of 255, to the class token's features.

    `name` is a ViT image classifier on the Hugging Face hub, or its folder. Only a frame that is new to `known` is
    run through it, and `passes` counts those.
    """

    def __init__(self, name: str) -> None:
        super().__init__()
        from tensor_computer.agents.pretrained import load_config, load_model  # noqa: I001 - it names a missing extra
        import transformers

        try:
            if (config := load_config(name)).model_type != "vit":
                raise UserError(f"encoder={name}: is not a ViT, such as google/vit-base-patch16-224.")
            self.prepare = transformers.ViTImageProcessorPil.from_pretrained(name, trust_remote_code=False)
            self.model = load_model(transformers.ViTForImageClassification, name, config)
        except (OSError, ValueError):
            raise UserError(
                f"encoder={name}: could not be loaded. Fetch it with `hf download {name}`, or name its folder."
            ) from None
        self.eval().requires_grad_(False)
        self.name, self.width, self.passes = name, int(self.model.config.hidden_size), 0
        self.known: dict[bytes, Tensor] = {}

    def forward(self, frame: Tensor) -> Tensor:
        """(width,), on the frame's device."""
        pixels = frame.to("cpu", torch.uint8).expand(3, -1, -1).permute(1, 2, 0).contiguous().numpy()
        if (key := hashlib.sha256(pixels.data).digest()) not in self.known:
            inputs = self.prepare(Image.fromarray(pixels), return_tensors="pt").pixel_values.to(self.model.device)
            self.known[key] = self.model.vit(inputs).last_hidden_state[0, 0].to("cpu", copy=True)
            self.passes += 1
        return self.known[key].to(frame.device)


class Head(NamedTuple):
    """Scores are `features @ weights + bias`, in units of 1 / SCORE_UNIT."""

    weights: NDArray[np.float32]  # (width, classes)
    bias: NDArray[np.float32]

    @classmethod
    def of(cls, encoder: Encoder) -> Self:
        """The model's own classifier."""
        layer = encoder.model.classifier
        return cls(*(SCORE_UNIT * each.cpu().contiguous().numpy() for each in (layer.weight.T, layer.bias)))

    @classmethod
    def fitted(cls, features: NDArray[np.float32], labels: NDArray[np.int64]) -> Self:
        """By ridge regression to one-hot labels."""
        targets = np.eye(labels.max() + 1)[labels]
        centred = features.astype(float) - features.mean(axis=0)
        gram = centred @ centred.T
        weights = centred.T @ np.linalg.solve(gram + RIDGE * gram.diagonal().mean() * np.eye(len(gram)), targets)
        bias = targets.mean(axis=0) - features.mean(axis=0) @ weights
        return cls(*(np.array(SCORE_UNIT * each, np.float32) for each in (weights, bias)))

    def classes(self, features: NDArray[np.float32]) -> NDArray[np.int64]:
        """The best class for each row of features."""
        return np.rint(features @ self.weights + self.bias).argmax(axis=1)
