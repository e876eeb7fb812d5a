"""A program's decision diagram as tensors, and the pass of probabilities through it."""

from collections.abc import Mapping, Sequence
from itertools import product
from math import prod
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from tensor_computer.isa.calling import argument_words
from tensor_computer.isa.memory_map import Layout
from tensor_computer.isa.program import Program
from tensor_computer.isa.semantics import WORD_BYTES
from tensor_computer.soft.bits import total
from tensor_computer.soft.layer.encodings import Encoding, summed
from tensor_computer.soft.layer.groups import Word
from tensor_computer.soft.layer.unrolling import unroll
from train_harness.errors import UserError

MAX_TABULATED = 2048  # inputs, up to which a sketch runs on each once, for the whole batch


class Parameter(NamedTuple):
    """An argument of the program."""

    encoding: Encoding
    length: int | None  # of an array
    returned: bool


class Diagram:
    """For arguments of fixed lengths, on one device. The k-th hole is the k-th word of data, with this many options."""

    def __init__(
        self,
        program: Program,
        parameters: Sequence[Parameter],
        result: Encoding | None,
        options: Sequence[int],
        max_turns: int,
        device: torch.device,
    ) -> None:
        layout = program.layout([each.length for each in parameters if each.length is not None])
        start, places = _placed(parameters, layout)
        words = [(at, parameter) for parameter, each in zip(parameters, places, strict=True) for at in each]
        inputs = {at: parameter.encoding.values for at, parameter in words}
        holes = {layout.data.start + WORD_BYTES * k: range(count) for k, count in enumerate(options)}
        outputs = [] if result is None else [(0, result)]
        outputs += [(at, parameter.encoding) for at, parameter in words if parameter.returned]
        self._inputs, self._holes, self._cases = [*inputs], [*holes], prod(map(len, inputs.values()))
        self._tabulated = bool(holes) and self._cases <= MAX_TABULATED
        if self._tabulated:
            start |= zip(inputs, np.array([*product(*inputs.values())], np.int64).T, strict=True)
        else:
            self._cases = 1

        choices = holes if self._tabulated else {**inputs, **holes}
        runs = unroll(program, layout, start, choices, [at for at, _ in outputs], max_turns)
        if runs.unfinished and not holes:
            raise UserError(
                f"On some arguments the program had not halted after {max_turns:,} turns of its loops. "
                "Leave out those values, or raise max_turns."
            )
        if not len(runs.cases):
            raise UserError("The program gives no result on any arguments: it faults, or does not halt.")
        self._levels = [(torch.as_tensor(level.targets, device=device), level) for level in runs.levels]
        self._origins = torch.as_tensor(runs.cases, device=device)
        self._outputs = [
            (encoding, encoding.coded(each.tolist()).to(device))
            for (_, encoding), each in zip(outputs, runs.outputs, strict=True)
        ]

    def __call__(self, words: Sequence[Tensor], holes: Sequence[Tensor], ones: Tensor) -> list[Tensor]:
        """Each output word as (candidates, batch, size), from the input words and the holes.

        Those are (batch, values) and (candidates, options), and `ones` is (candidates, batch).
        """
        chances = {at: hole[:, None] for at, hole in zip(self._holes, holes, strict=True)}
        cases = ones[0, :, None]
        if self._tabulated:  # the table is the same for the whole batch, which then weights its cases
            for word in words:
                cases = (cases[:, :, None] * word[:, None]).flatten(1)
            halted = self._propagate(chances, ones.new_ones(len(ones), 1, self._cases))
        else:
            halted = self._propagate(chances | dict(zip(self._inputs, words, strict=True)), ones[..., None])
        tables = (encoding.total(codes, self._origins, self._cases, halted) for encoding, codes in self._outputs)
        return [torch.einsum("bc,kbcv->kbv", cases, table) for table in tables]

    def _propagate(self, chances: Mapping[int, Tensor], start: Tensor) -> Tensor:
        """The probability of reaching each halted node, given that of each value (..., values) of each location."""
        edges, ends = [start], []
        for targets, (_, waiting, halted) in self._levels:
            sizes = [*(size for _, size in waiting), halted, 1]
            arriving = zip(edges, targets.split([each.shape[-1] for each in edges]), strict=True)
            nodes = total(summed(weights, reached, sum(sizes)) for weights, reached in arriving)
            *blocks, end, _lost = nodes.split(sizes, -1)
            leaving = zip((chances[at] for at, _ in waiting), blocks, strict=True)
            edges = [(chance[..., None] * block[..., None, :]).flatten(-2) for chance, block in leaving]
            ends.append(end)
        return torch.cat(ends, -1)


def _placed(parameters: Sequence[Parameter], layout: Layout) -> tuple[dict[int, Word], list[Sequence[int]]]:
    """What the registers start with, and the locations of each argument's words."""
    registers = argument_words([0 if each.length is None else range(each.length) for each in parameters], layout)
    places, regions, register = list[Sequence[int]](), iter(layout.arrays), 0
    for parameter in parameters:
        if parameter.length is None:
            places.append([register])
            register += 1
        else:
            region = next(regions)
            places.append(range(region.start, region.end, WORD_BYTES))
            register += 2
    return dict(enumerate(registers)), places
