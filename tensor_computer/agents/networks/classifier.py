"""A saved program with weights, applied to images from Python.

classifier = Classifier(load_program("program.bin"))
classifier(images), classifier.one(images[0])
"""

from functools import cached_property
from math import prod
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from tensor_computer.agents.networks.lowering import ORIGIN_SYMBOL, SCORE_ORIGIN
from tensor_computer.agents.networks.mnist import Images
from tensor_computer.agents.networks.pictures import ImageFormat
from tensor_computer.discrete.interpreter import INSTRUCTION
from tensor_computer.gpu.lockstep import Lockstep, Outcomes
from tensor_computer.gpu.replay import Replay
from tensor_computer.isa.program import Program
from tensor_computer.isa.semantics import WORD_BYTES
from train_harness.errors import UserError


def program_bytes(program: Program) -> int:
    """The size of the code, as the interpreter holds it, and of the data, where the GPU's commands are."""
    return INSTRUCTION.itemsize * len(program.code) + len(program.data)


class Classifier:
    """Runs the program on the exact machine. Pixels are whole numbers, in the shape that the program was made for."""

    def __init__(self, program: Program, device: str | torch.device = "cpu") -> None:
        self.program, self.device, self.shape = program, device, ImageFormat.of(program).shape
        self._lockstep = Lockstep(program, device)

    def __call__(self, images: ArrayLike) -> NDArray[np.int64]:
        """The class of each image."""
        return self.run(images).results

    def scores(self, images: ArrayLike) -> NDArray[np.float32]:
        """The scores that the program read each class from, (images, classes); with glances, their sum."""
        return self.run(images).scratch.view(np.float32) - SCORE_ORIGIN * (ORIGIN_SYMBOL in self.program.symbols)

    def run(self, images: ArrayLike) -> Outcomes:
        """All that the runs left."""
        return self._lockstep.run(self._rows(np.asarray(images)))

    def one(self, image: ArrayLike) -> int:
        """The class of one image, with less overhead than a batch of one."""
        return self._replay(self._rows(np.asarray(image)[None])[0])

    def report(self, images: Images) -> dict[str, Any]:
        """How the program does on labelled images, and how large it is."""
        outcomes, program = self.run(images.pixels), self.program
        passed = int((outcomes.results == images.labels).sum())
        code = program_bytes(program)
        weights = WORD_BYTES * sum(tensor.size for tensor in program.tensors.values())
        return {
            "accuracy": passed / len(images.labels),
            "held_out": {"cases": len(images.labels), "passed": passed},
            "multiply_adds": outcomes.multiply_adds.mean(),
            "instructions": len(program.code),
            "bytes": {"program": code, "weights": weights, "total": code + weights},
        }

    @cached_property
    def _replay(self) -> Replay:
        return Replay(self.program, prod(self.shape), self.device)

    def _rows(self, images: NDArray[Any]) -> NDArray[Any]:
        if images.shape[1:] not in (self.shape, (prod(self.shape),), self.shape[self.shape[0] == 1 :]):
            raise UserError(f"The program takes images of shape {self.shape}, and these have {images.shape[1:]}.")
        if not np.can_cast(images.dtype, np.int32):
            if images.dtype.kind not in "iu" or ((words := images.astype(np.int32)) != images).any():
                raise UserError(
                    f"Pixels are 32-bit integers, such as 0 to 255, which the program scales; not {images.dtype}."
                )
            images = words
        return images.reshape(len(images), prod(self.shape))
