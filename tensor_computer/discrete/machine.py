"""Running a program exactly, from Python."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tensor_computer.discrete import interpreter
from tensor_computer.discrete.interpreter import STATUS, WINDOW, Core, Stop, entry_point, pack
from tensor_computer.isa import semantics
from tensor_computer.isa.calling import argument_words, as_word, is_array
from tensor_computer.isa.disassembler import format_instruction
from tensor_computer.isa.faults import Fault, MachineFaultError, StepLimitError
from tensor_computer.isa.memory_map import RAM_END, SEGMENT, Layout, Region
from tensor_computer.isa.opcodes import ABSENT, REGISTERS, SP
from tensor_computer.isa.program import Program
from tensor_computer.isa.semantics import CLEAR_EXACT, INT_MIN, MASK, WORD_BYTES
from train_harness.errors import UserError

STEPS_PER_CALL = 20_000_000  # Python sees Ctrl-C only between calls
PC, STEPS = ((STATUS.names or ()).index(name) for name in ("pc", "steps"))
AT_AN_ADDRESS = (
    Fault.BAD_ADDRESS,
    Fault.UNALIGNED_ADDRESS,
    Fault.BAD_JUMP,
    Fault.PAGE_NOT_PRESENT,
    Fault.READ_ONLY_PAGE,
    Fault.PRIVILEGED_PAGE,
)


class Result(NamedTuple):
    """What a run leaves: R0, the final contents of the array arguments, and the instructions executed."""

    result: int
    arrays: list[list[int]]
    steps: int


class Flags(NamedTuple):
    """The four flags, each 0 or 1."""

    z: int
    n: int
    c: int
    v: int


class Machine:
    """A program loaded with its arguments, ready to run or to step."""

    _window_sizes: Sequence[int] = ()

    def __init__(self, program: Program, arguments: Sequence[Any] = ()) -> None:
        self.program = program
        self._code = pack(program.code)
        self.reset(arguments)

    def reset(self, arguments: Sequence[Any] = ()) -> None:
        """Start afresh on these arguments: integers, and sequences of integers."""
        self.program.check_arguments(arguments)
        arrays = [argument for argument in arguments if is_array(argument)]
        self.layout = layout = self.program.layout([len(array) for array in arrays])
        self.core = load(self._code, self.program.data, layout, self._window_sizes)
        self.status = self.core.status[0]
        self._fields = self.core.status.view(np.int64).data  # the same record, ten times as quick to index
        for region, array in zip(layout.arrays, arrays, strict=True):
            self.words(region)[:] = _as_words(array)
        words = argument_words(arguments, layout)
        self.core.registers[: len(words)] = words
        self.skipped_faults = 0

    def run(self, max_steps: int | None = None) -> Result:
        """Run until the program halts. Raises MachineFaultError, or StepLimitError after `max_steps` more."""
        if not self.advance(max_steps):
            raise StepLimitError(f"The program had not halted after {self.steps:,} steps; it is at PC {self.pc}.")
        return Result(
            int(self.registers[0]), [self.words(region).tolist() for region in self.layout.arrays], self.steps
        )

    def advance(self, steps: int | None = 1, *, skip_faults: bool = False) -> bool:
        """Execute at most `steps` instructions, and say whether the program has halted.

        With `skip_faults`, as while learning, an instruction that faults only moves the PC on and is counted.
        """
        if steps is not None and steps < 0:
            raise UserError(f"A number of steps cannot be negative: {steps}.")
        last = None if steps is None else self.steps + steps
        while True:
            budget = STEPS_PER_CALL if last is None else min(STEPS_PER_CALL, last - self.steps)
            stop = self._execute(budget)
            if stop == Stop.HALT or self.steps == last:
                return stop == Stop.HALT
            if stop != Stop.BUDGET:
                if not skip_faults:
                    raise self._fault()
                self.skipped_faults += 1
                self._move_on()

    def words(self, region: Region) -> NDArray[np.int32]:
        """A view of a region of RAM."""
        return self.core.words[region.start // WORD_BYTES : region.end // WORD_BYTES]

    @property
    def registers(self) -> NDArray[np.int64]:
        """A view of R0 to R15."""
        return self.core.registers[:REGISTERS]

    @property
    def flags(self) -> Flags:
        """Z, N, C and V."""
        exact, carry = int(self.status["exact"]), int(self.status["carry"])
        return Flags(semantics.zero(exact), semantics.negative(exact), carry, semantics.overflow(exact))

    @property
    def pc(self) -> int:
        """The position of the next instruction; the length of the code once the program has halted."""
        return self._fields[PC]

    @property
    def steps(self) -> int:
        """The instructions executed so far."""
        return self._fields[STEPS]

    def _execute(self, budget: int) -> int:
        return entry_point(interpreter.run, self.core, budget)(self.core, budget)

    def _move_on(self) -> None:
        self._fields[PC] += 1
        self._fields[STEPS] += 1

    def _fault(self) -> MachineFaultError:
        fault = Fault(self.status["fault"])
        detail = f"{self._detail(fault)}, in {format_instruction(self.program.code[self.pc])}"
        return MachineFaultError(fault, self.pc, detail)

    def _detail(self, fault: Fault) -> str:
        return f" {int(self.status['address']) & MASK:#x}" if fault in AT_AN_ADDRESS else ""


def load(code: NDArray[Any], data: bytes, layout: Layout, window_sizes: Sequence[int] = ()) -> Core:
    """A processor at its first instruction, with its data in place, its arrays zero and its windows closed."""
    ends = np.zeros(RAM_END // SEGMENT, np.int64)
    for start, size in layout.regions:
        ends[start // SEGMENT : (start + size) // SEGMENT + 1] = start + size
    windows, total = np.zeros(len(window_sizes), WINDOW), (int(ends.max()) // WORD_BYTES + 1) * WORD_BYTES
    for index, size in enumerate(window_sizes):
        windows["place"][index], total = total, total + size + -size % WORD_BYTES
    memory = np.zeros(total, np.uint8)
    memory[layout.data.start : layout.data.end] = np.frombuffer(data, np.uint8)
    registers, status = np.zeros(ABSENT + 1, np.int64), np.zeros(1, STATUS)
    registers[SP] = status["stack_start"] = layout.stack.start
    status["exact"], status["stack_end"] = CLEAR_EXACT, layout.stack.end
    return Core(code, registers, status, ends, windows, memory, memory.view(np.uint16), memory.view(np.int32))


def run(program: Program, *arguments: Any, max_steps: int | None = None) -> Result:
    """Run a program once: `run(program, [3, 1, 2], 5)`."""
    return Machine(program, arguments).run(max_steps)


def _as_words(array: Any) -> Any:
    """A user's array, checked all at once where NumPy can, and value by value to name a bad one."""
    values = (
        array if isinstance(array, np.ndarray) else np.array(array, object if {*map(type, array)} - {int} else None)
    )
    if (
        values.ndim == 1
        and values.dtype.kind in "iu"
        and len(values)
        and INT_MIN <= values.min() <= values.max() <= MASK
    ):
        return values.astype(np.int32)
    return [as_word(value) for value in array]
