"""Peripherals that pass words through ring buffers, whose heads and tails are distributions over the slots."""

from collections.abc import Sequence

import torch
from torch import Tensor

from tensor_computer.isa.device_checks import check_ring, check_timer
from tensor_computer.isa.devices import EMPTY, RING_SLOTS, TIMER_PERIOD, Field, Port, peripheral_register
from tensor_computer.isa.memory_map import Region
from tensor_computer.isa.program import Program
from tensor_computer.soft.arithmetic import add
from tensor_computer.soft.bits import WORD_BITS, constant, read, to_bits, write
from tensor_computer.soft.bus import Storage
from tensor_computer.soft.devices.device import Device, Use, as_word, first_of
from tensor_computer.soft.gates import Product
from train_harness.errors import UserError


class Ring:
    """One slot always stays free, which tells a full ring from an empty one."""

    def __init__(self, name: str, slots: int) -> None:
        check_ring(slots)
        self.words, self.head, self.tail, self.slots = name, f"{name}.head", f"{name}.tail", slots

    def start(self) -> Storage:
        """Empty."""
        return {self.words: torch.zeros(self.slots, WORD_BITS)} | dict.fromkeys(
            (self.head, self.tail), first_of(self.slots)
        )

    def lengths(self, storage: Storage) -> Tensor:
        """The probability of holding each number of words."""
        slots = torch.arange(self.slots, device=storage[self.head].device)
        return read(storage[self.head], storage[self.tail][..., (slots[:, None] + slots) % self.slots])

    def put(self, use: Use, word: Tensor) -> Tensor:
        """Add a word, and give the weight of there having been room."""
        storage, following = use.storage, use.storage[self.tail].roll(1, -1)
        room = 1 - (storage[self.head] * following).sum(-1, keepdim=True)
        storage[self.words] = write(storage[self.words], use.weight * room * storage[self.tail], word)
        use.move(self.tail, torch.lerp(storage[self.tail], following, room))
        return room

    def take(self, use: Use) -> Tensor:
        """The next word, or EMPTY."""
        head, words = use.storage[self.head], use.storage[self.words]
        empty = head * use.storage[self.tail]
        use.move(self.head, (head - empty).roll(1, -1) + empty)
        return read(head - empty, words) + empty.sum(-1, keepdim=True) * constant(EMPTY, words)


class Peripheral(Device):
    """The keyboard, the mouse, the console or the network: a ring that the host feeds, and one that it reads."""

    def __init__(self, port: Port, slots: int = RING_SLOTS) -> None:
        super().__init__()
        self.port = port
        self.input, self.output = (Ring(f"{port.name.lower()}.{side}", slots) for side in ("input", "output"))
        self.writers[peripheral_register(port)] = self.output.put
        self.readers |= {
            peripheral_register(port): self.input.take,
            peripheral_register(port, Field.WAITING): lambda use: as_word(self.input.lengths(use.storage)),
            peripheral_register(port, Field.ROOM): lambda use: as_word(self.output.lengths(use.storage).flip(-1)),
        }

    def start(self, program: Program, mapped: Sequence[Region]) -> Storage:
        """Both rings empty."""
        return self.input.start() | self.output.start()

    def feed(self, storage: Storage, words: Tensor) -> None:
        """Give the program soft words (..., count, width) to read."""
        for word in words.unbind(-2):
            if (self.input.put(Use(storage, constant(1, word, 1), ()), word) < 0.5).any():
                raise UserError(f"The {self.port.name.lower()}'s ring is full: it holds {self.input.slots - 1} words.")

    def written(self, storage: Storage) -> tuple[Tensor, Tensor]:
        """The output ring's words (..., slots, width), and the probability of each count having been written."""
        return storage[self.output.words], self.output.lengths(storage)


class Timer(Device):
    """Counts instructions. Every `period` of them it puts the count in its ring, unless that is full."""

    def __init__(self, period: int = TIMER_PERIOD, slots: int = RING_SLOTS) -> None:
        super().__init__()
        check_timer(period)
        self.period, self.ticks, self.gates = period, Ring("timer.ticks", slots), Product()
        self.readers |= {
            peripheral_register(Port.TIMER): lambda use: use.storage["timer.clock"],
            peripheral_register(Port.TIMER, Field.WAITING): lambda use: as_word(self.ticks.lengths(use.storage)),
            peripheral_register(Port.TIMER, Field.TICK): self.ticks.take,
        }

    def start(self, program: Program, mapped: Sequence[Region]) -> Storage:
        """At 0."""
        return self.ticks.start() | {"timer.clock": to_bits(0), "timer.phase": first_of(self.period)}

    def retire(self, storage: Storage, running: Tensor, faults: Tensor) -> None:
        """Count an instruction, even one that faulted."""
        clock, phase, use = storage["timer.clock"], storage["timer.phase"], Use(storage, running, ())
        use.move("timer.clock", add(self.gates, clock, constant(1, clock)).word)
        use.move("timer.phase", phase.roll(1, -1))
        self.ticks.put(use._replace(weight=running * phase[..., -1:]), storage["timer.clock"])
