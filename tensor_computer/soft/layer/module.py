"""A program as an `nn.Module`, from distributions over its arguments to the distribution of what it returns.

add = ProgramLayer("def add(a, b):\\n    return a + b", [range(10), range(10)], range(19))
add(first.softmax(-1), second.softmax(-1))  # (batch, 10) twice, to (batch, 19)
"""

from collections.abc import Sequence
from math import prod
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from tensor_computer.isa.program import Program
from tensor_computer.soft.layer import reading
from tensor_computer.soft.layer.diagram import Diagram, Parameter
from tensor_computer.soft.layer.encodings import ArrayOf, Bits, Encoding, Kind, encoding_of
from tensor_computer.soft.layer.holes import Hole, dispatching, holes_of
from tensor_computer.soft.layer.simplifying import simplified
from tensor_computer.statements.vocabulary import PAPER_OPERATIONS, SMALL_CONSTANTS
from train_harness.errors import UserError

OPERATIONS = tuple(op.name for op in PAPER_OPERATIONS)
MAX_COMPARED = 1 << 16  # inputs, up to which an extracted program is simplified
FIXED_TURNS, SKETCH_TURNS = 10_000, 100
ROUNDING = 0.01  # by which a probability may lie outside 0 to 1


class ProgramLayer(nn.Module):
    """Gives the exact distribution of a program's result, when its arguments and holes are drawn independently.

    `program` is a `Program`, a file, or pseudocode, in which each `?` is a hole with learnable logits. An argument or
    the `result` is a list of the values that its last dimension ranges over, or `Bits`; an array is `ArrayOf` either.
    A run that faults, or whose result is not among the values, adds to no output, so outputs may sum to less than 1.

    Holes choose among `operations`, variables and `constants`, by the softmax of their logits over `temperature`.
    There are `candidates` sets of logits, and the output is their mixture.
    A run is cut off after `max_turns` turns of loops without reading a new argument or hole.
    """

    mixture: Tensor

    def __init__(
        self,
        program: Program | str | Path,
        arguments: Sequence[Kind],
        result: Sequence[int] | Encoding | None = None,
        *,
        candidates: int = 1,
        operations: Sequence[str] = OPERATIONS,
        constants: Sequence[int] = SMALL_CONSTANTS,
        temperature: float = 1.0,
        max_turns: int | None = None,
    ) -> None:
        super().__init__()
        if not (isinstance(candidates, int) and candidates >= 1):
            raise UserError(f"candidates={candidates!r}: give a whole number, from 1.")
        if not temperature > 0:
            raise UserError(f"temperature={temperature!r}: give a positive number.")
        self.arguments, self.result = tuple(arguments), None if result is None else encoding_of(result)
        self._encodings = [*map(encoding_of, arguments)]
        self._arrays = [isinstance(kind, ArrayOf) for kind in arguments]
        self._returned = [at for at, kind in enumerate(arguments) if isinstance(kind, ArrayOf) and kind.returned]
        if not self.arguments or (result is None and not self._returned):
            raise UserError("A layer needs an argument, and either a result or an ArrayOf(..., returned=True).")

        source = reading.read(program, self._arrays, result is not None, constants)
        self._pseudocode: reading.Pseudocode | None = None
        self._holes: list[Hole] = []
        if isinstance(source, reading.Pseudocode):
            self._pseudocode = source
            self._holes = holes_of(source.vocabulary, source.sketch, reading.operations_named(operations))
            if self._holes:
                source = dispatching(source.vocabulary, source.sketch, self._holes)
            else:
                source = source.program(source.sketch.row)
        self._program = source
        source.check_arguments([[] if is_array else 0 for is_array in self._arrays])
        if result is not None and source.signature and source.signature.result is None:
            raise UserError(f"The program {source.signature} has no result. Mark an array as returned instead.")
        self.max_turns = max_turns or (SKETCH_TURNS if self._holes else FIXED_TURNS)
        self.temperature = temperature
        self.logits = nn.ParameterList(temperature * torch.randn(candidates, len(hole.options)) for hole in self._holes)
        if self._holes and candidates > 1:
            self.mixture = nn.Parameter(torch.zeros(candidates))
        else:
            self.register_buffer("mixture", torch.zeros(1), persistent=False)
        self._diagrams: dict[tuple[tuple[int, ...], torch.device], Diagram] = {}

    @classmethod
    def learnable(
        cls,
        arguments: Sequence[Kind],
        result: Sequence[int] | Encoding,
        *,
        statements: int = 1,
        branch: bool = False,
        **options: Any,
    ) -> Self:
        """Open statements, in a loop over any arrays. With `branch`, the last is an open `if` and its `else`."""
        arrays = [isinstance(kind, ArrayOf) for kind in arguments]
        return cls(reading.blank(arrays, statements, branch), arguments, result, **options)

    @property
    def shares(self) -> Tensor:
        """Each candidate's weight in the mixture."""
        return (self.mixture / self.temperature).softmax(0)

    def forward(self, *arguments: Tensor) -> Any:
        """The result, as (..., size). With returned arrays (..., length, size), a tuple if there are several outputs.

        An argument is (..., size), an array (..., length, size), and either may be integers without the last dimension.
        """
        mixed = [torch.tensordot(self.shares.to(output), output, 1) for output in self._outputs(arguments)]
        return mixed[0] if len(mixed) == 1 else tuple(mixed)

    def each(self, *arguments: Tensor) -> Any:
        """What `forward` mixes: its outputs with a first dimension for the candidates."""
        outputs = self._outputs(arguments)
        return outputs[0] if len(outputs) == 1 else tuple(outputs)

    def extract(self, simplify: bool = True) -> Program:
        """The likeliest candidate, with each hole at its likeliest choice. The program has its `pseudocode`.

        Where the arguments are few enough to try all, what makes no difference on any of them is left out.
        """
        if self._pseudocode is None or not self._holes:
            return self._program
        row, best = self._pseudocode.sketch.row.copy(), int(self.mixture.argmax())
        for (slot, field, options), logits in zip(self._holes, self.logits, strict=True):
            row[slot, field] = options[int(logits[best].argmax())]
        values = [encoding.values for encoding in self._encodings]
        if simplify and not any(self._arrays) and prod(map(len, values)) <= MAX_COMPARED:
            row = simplified(self._pseudocode, row, values)
        return self._pseudocode.program(row)

    def hardened(self) -> "ProgramLayer":
        """A layer with no parameters that runs the extracted program."""
        turns = max(self.max_turns, FIXED_TURNS)
        return ProgramLayer(self.extract(), self.arguments, self.result, max_turns=turns).to(self.mixture)

    def extra_repr(self) -> str:
        """The program's signature, and how much of it is open."""
        return f"{self._program.signature or f'{len(self.arguments)} arguments'}, holes={len(self._holes)}"

    def _outputs(self, arguments: Sequence[Tensor]) -> list[Tensor]:
        distributions = self._distributions(arguments)  # each (..., words, values)
        try:
            batch = np.broadcast_shapes(*(each.shape[:-2] for each in distributions))
        except ValueError:
            shapes = " and ".join(str(tuple(each.shape[:-2])) for each in distributions)
            raise UserError(f"The arguments have batches of shapes {shapes}, which do not broadcast.") from None
        lengths, like = tuple(each.shape[-2] for each in distributions), distributions[0]
        words = [
            word.reshape(prod(batch), word.shape[-1])
            for each in distributions
            for word in each.expand(*batch, -1, -1).unbind(-2)
        ]
        holes = [(logits / self.temperature).softmax(-1).to(like) for logits in self.logits]
        one = 1 + like[..., :0].sum()  # so that `backward` works on a program that reads no argument
        ones = one.expand(len(self.mixture), prod(batch))
        found = self._diagram(lengths, like.device)(words, holes, ones)
        left = (each.reshape(len(ones), *batch, each.shape[-1]) for each in found)
        outputs = [] if self.result is None else [next(left)]
        return outputs + [torch.stack([next(left) for _ in range(lengths[at])], -2) for at in self._returned]

    def _distributions(self, arguments: Sequence[Tensor]) -> list[Tensor]:
        if len(arguments) != len(self.arguments) or not all(isinstance(each, Tensor) for each in arguments):
            raise UserError(f"The layer takes {len(self.arguments)} tensors, one for each argument of its program.")
        dtype = next(each.dtype for each in (*arguments, self.mixture) if each.is_floating_point())
        distributions = []
        for number, tensor in enumerate(arguments):
            try:
                distribution = _distribution(tensor, self._encodings[number], self._arrays[number]).to(dtype)
            except UserError as error:
                raise UserError(f"Argument {number + 1}: {error}") from None
            if number in self._returned and not distribution.shape[-2]:
                raise UserError(f"Argument {number + 1}: an array that is returned needs an element.")
            distributions.append(distribution)
        return distributions

    def _diagram(self, lengths: tuple[int, ...], device: torch.device) -> Diagram:
        if (lengths, device) not in self._diagrams:
            parameters = [
                Parameter(self._encodings[at], length if self._arrays[at] else None, at in self._returned)
                for at, length in enumerate(lengths)
            ]
            options = [len(hole.options) for hole in self._holes]
            with torch.inference_mode(False):
                diagram = Diagram(self._program, parameters, self.result, options, self.max_turns, device)
            self._diagrams[lengths, device] = diagram
        return self._diagrams[lengths, device]


def _distribution(tensor: Tensor, encoding: Encoding, is_array: bool) -> Tensor:
    """An argument as (..., words, values)."""
    if not tensor.is_floating_point():
        distribution = tensor[..., None] == torch.tensor(encoding.values, device=tensor.device)
        if not distribution.any(-1).all():
            raise UserError(f"{tensor[~distribution.any(-1)][0]} is not among its values.")
    elif tensor.shape[-1:] != (encoding.size,):
        each = "bit" if isinstance(encoding, Bits) else "value"
        raise UserError(f"its shape {tuple(tensor.shape)} must end in {encoding.size}, a probability for each {each}.")
    elif tensor.is_cpu and ((tensor < -ROUNDING) | (tensor > 1 + ROUNDING)).any():  # a GPU would have to be waited for
        raise UserError("probabilities lie from 0 to 1. Pass logits through softmax, or sigmoid for bits.")
    else:
        distribution = encoding.distribution(tensor)
    if is_array and distribution.dim() < 2:
        raise UserError(f"its shape {tuple(tensor.shape)} has no dimension for the array's elements.")
    return distribution if is_array else distribution[..., None, :]
