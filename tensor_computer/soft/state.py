"""The state of a batch of soft machines."""

from typing import NamedTuple

from torch import Tensor

from tensor_computer.isa.memory_map import Layout
from tensor_computer.soft.bus import Storage
from tensor_computer.soft.loading import words_in


class State(NamedTuple):
    """A batch of machines."""

    layout: Layout
    registers: Tensor  # (..., registers, width)
    flags: Tensor  # (..., 4): Z, N, C, V
    pc: Tensor  # (..., instructions + 1); the last place is the halted state, which nothing leaves
    storage: Storage
    steps: Tensor  # (..., 1): the expected number of instructions executed
    faults: Tensor  # (..., 1): and of those that faulted

    @property
    def result(self) -> Tensor:
        """R0."""
        return self.registers[..., 0, :]

    @property
    def halted(self) -> Tensor:
        """The weight of having halted."""
        return self.pc[..., -1:]

    @property
    def counters(self) -> dict[str, Tensor]:
        """What the devices expect to have counted, under the exact machine's names."""
        return {name: count for name, count in self.storage.items() if "/" in name}

    @property
    def tensors(self) -> list[Tensor]:
        """Every tensor in the state and its storage."""
        return [part for part in (*self, *self.storage.values()) if isinstance(part, Tensor)]

    @property
    def regions(self) -> tuple[Tensor, ...]:
        """The words of each of the layout's regions, as (..., words, width)."""
        return self.storage["stack"], *self.storage["ram"].split([*map(words_in, self.layout.regions[1:])], -2)

    @property
    def arrays(self) -> tuple[Tensor, ...]:
        """The array arguments, each as long as the longest in the batch."""
        return self.regions[len(self.layout.regions) - len(self.layout.arrays) :]
