"""Memory with a Neural Turing Machine's head, which is a distribution over the rows."""

from collections.abc import Sequence

import torch
from torch import Tensor

from tensor_computer.isa.device_checks import check_ntm
from tensor_computer.isa.devices import NTM_ROWS, NTM_START, Register
from tensor_computer.isa.memory_map import Region
from tensor_computer.isa.program import Program
from tensor_computer.isa.semantics import WORD_BYTES
from tensor_computer.soft.bits import read, straight_through, to_bits, write
from tensor_computer.soft.bus import Memory, Storage
from tensor_computer.soft.devices.device import Device, Use, as_position, as_word, blank, first_of

ROWS, HEAD, MASK = "ntm", "ntm.head", "ntm.mask"


class Ntm(Device):
    """A lookup weighs the rows by softmax(−differing bits / temperature).

    At a temperature of 0 it takes the best row, as the exact device does, with the gradient of a temperature of 1.
    """

    def __init__(self, rows: int = NTM_ROWS, temperature: float = 0.0) -> None:
        super().__init__(Memory(ROWS))
        check_ntm(rows)
        self.rows, self.temperature, self.row_bits = rows, temperature, (rows - 1).bit_length()
        self.map_variable(Register.NTM_MASK, MASK)
        self.readers |= {
            Register.NTM_HEAD: lambda use: as_word(use.storage[HEAD]),
            Register.NTM_DATA: lambda use: read(use.storage[HEAD], use.storage[ROWS]),
        }
        self.writers |= {
            Register.NTM_KEY: self._look_up,
            Register.NTM_HEAD: lambda use, word: use.move(HEAD, as_position(word[..., : self.row_bits], rows)),
            Register.NTM_SHIFT: self._shift,
            Register.NTM_DATA: self._replace,
            Register.NTM_ERASE: lambda use, word: self._force(use, word, 0),
            Register.NTM_ADD: lambda use, word: self._force(use, word, 1),
        }

    def regions(self, program: Program) -> Sequence[Region]:
        """The rows."""
        return [Region(NTM_START, WORD_BYTES * self.rows)]

    def start(self, program: Program, mapped: Sequence[Region]) -> Storage:
        """Rows of zeros, with the head on the first."""
        return blank(self.memories[0], *self.regions(program)) | {HEAD: first_of(self.rows), MASK: to_bits(-1)}

    def _look_up(self, use: Use, key: Tensor) -> None:
        rows = use.storage[ROWS]
        distances = (torch.lerp(rows, 1 - rows, key[..., None, :]) * use.storage[MASK][..., None, :]).sum(-1)
        weights = (-distances / (self.temperature or 1)).softmax(-1)
        use.move(HEAD, weights if self.temperature else straight_through(weights))

    def _shift(self, use: Use, word: Tensor) -> None:
        head = use.storage[HEAD]
        for bit in range(self.row_bits):
            head = torch.lerp(head, head.roll(1 << bit, -1), word[..., bit, None])
        use.move(HEAD, head)

    def _replace(self, use: Use, word: Tensor) -> None:
        use.storage[ROWS] = write(use.storage[ROWS], use.weight * use.storage[HEAD], word)

    def _force(self, use: Use, word: Tensor, bit: int) -> None:
        rows, head = use.storage[ROWS], use.weight * use.storage[HEAD]
        use.storage[ROWS] = rows + head[..., None] * word[..., None, :] * (bit - rows)
