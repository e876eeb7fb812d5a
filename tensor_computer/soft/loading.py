"""Placing a batch of arguments in soft registers and soft memory."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from tensor_computer.isa.calling import argument_words, as_word, is_array
from tensor_computer.isa.memory_map import Layout, Region
from tensor_computer.isa.opcodes import REGISTERS, SP
from tensor_computer.isa.program import Program
from tensor_computer.isa.semantics import WORD_BYTES
from tensor_computer.soft.bits import WORD_BITS, to_bits
from tensor_computer.soft.bus import Bus, Storage
from train_harness.errors import UserError

MAPPED_BYTES = 4096  # of the stack and of scratch, unless the caller chooses
GAP = 4 * WORD_BYTES  # unmapped bytes before each region of a narrow machine

SoftWords: TypeAlias = dict[tuple[int, int], Tensor]  # by run and place


class Loaded(NamedTuple):
    """A batch of inputs, ready to run."""

    layout: Layout
    registers: Tensor  # (inputs, registers, width)
    storage: Storage


def words_in(region: Region) -> int:
    """How many words hold a region."""
    return -(-region.size // WORD_BYTES)


def layout_for(program: Program, array_lengths: Sequence[int], width: int, mapped: int) -> Layout:
    """The program's own layout, with at most `mapped` bytes each of stack and scratch.

    A narrow word cannot hold those addresses, so there the regions lie close together from address 16, and the stack
    comes last and takes what room is left.
    """
    stack, scratch, data, arrays = program.layout(array_lengths)
    stack, scratch = (Region(start, min(size, mapped // WORD_BYTES * WORD_BYTES)) for start, size in (stack, scratch))
    if width == WORD_BITS:
        return Layout(stack, scratch, data, arrays)
    if data.size:
        raise UserError(f"A program with data needs {WORD_BITS}-bit words, and these have {width} bits.")
    placed, end, last = [], 0, (1 << width) - WORD_BYTES
    for region in (scratch, *arrays):
        placed.append(Region(end + GAP, region.size))
        end += (GAP + WORD_BYTES * words_in(region)) * bool(region.size)
    if end > last:
        raise UserError(f"Scratch and arrays take {end:,} bytes of addresses, and {width}-bit words reach {last:,}.")
    stack = Region(end + GAP, max(0, min(stack.size, last - end - GAP)))
    return Layout(stack, placed[0], Region(0, 0), tuple(placed[1:]))


def load(bus: Bus, program: Program, inputs: Sequence[Sequence[Any]], width: int, mapped: int) -> Loaded:
    """Each input is one run's arguments. Arrays may differ in length: each run maps only its own elements.

    A word is an integer, or a tensor of `width` soft bits, through which gradients pass.
    """
    if not all(map(is_array, inputs)):
        raise UserError("Each input is a list of one run's arguments, as in [[3], [4]].")
    if len({tuple(map(_is_array, arguments)) for arguments in inputs}) != 1:
        raise UserError("Give one or more inputs, all with arrays and integers in the same places.")
    program.check_arguments([[] if _is_array(argument) else 0 for argument in inputs[0]])
    arrays = [[argument for argument in arguments if _is_array(argument)] for arguments in inputs]
    lengths = np.array([[len(array) for array in each] for each in arrays], np.int64)  # (inputs, arrays)
    layout = layout_for(program, lengths.max(0).tolist(), width, mapped)
    regions = layout.regions[1:]
    starts = np.cumsum([0, *map(words_in, regions)])
    registers, cells = np.zeros((len(inputs), REGISTERS), np.int64), np.zeros((len(inputs), starts[-1]), np.int64)
    registers[:, SP] = layout.stack.start
    cells[:, starts[1] : starts[2]] = np.frombuffer(program.data + bytes(-len(program.data) % WORD_BYTES), "<i4")
    soft_registers, soft_cells = SoftWords(), SoftWords()
    for run, arguments in enumerate(inputs):
        words = argument_words([0 if _is_soft(argument) else argument for argument in arguments], layout)
        registers[run, : len(words)] = words
        places = accumulate((1 + _is_array(argument) for argument in arguments), initial=0)
        soft_registers |= {(run, at): word for at, word in zip(places, arguments, strict=False) if _is_soft(word)}
        for start, array in zip(starts[2:], arrays[run], strict=False):
            for at, word in enumerate(array, start):
                if _is_soft(word):
                    soft_cells[run, at] = word
                else:
                    cells[run, at] = as_word(word)
    sizes = np.hstack([np.tile([layout.scratch.size, layout.data.size], (len(inputs), 1)), WORD_BYTES * lengths])
    storage = bus.ram.holding(regions, _as_bits(cells, soft_cells, width), torch.from_numpy(sizes))
    storage |= bus.stack.holding([layout.stack], torch.zeros(words_in(layout.stack), width))
    return Loaded(layout, _as_bits(registers, soft_registers, width), storage | bus.start(program, layout, width))


def _is_soft(word: Any) -> bool:
    return isinstance(word, Tensor) and word.is_floating_point() and word.dim() == 1


def _is_array(argument: Any) -> bool:
    return is_array(argument) and not _is_soft(argument)


def _as_bits(words: NDArray[np.int64], soft: SoftWords, width: int) -> Tensor:
    """Integers (runs, places) as bits, with soft words in some of those places."""
    bits = to_bits(words, width)
    if not soft:
        return bits
    if sizes := {len(word) for word in soft.values()} - {width}:
        raise UserError(f"A tensor of floats is a word's soft bits, so it needs {width} of them, and not {min(sizes)}.")
    given = torch.stack([*soft.values()])
    return bits.to(given).index_put(torch.tensor([*soft], device=given.device).unbind(1), given)
