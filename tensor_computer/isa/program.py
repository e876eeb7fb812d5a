"""A program: code, data, and what it asks of the machine."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from tensor_computer.isa.calling import Signature, is_array
from tensor_computer.isa.memory_map import DEFAULT_STACK, Layout, lay_out
from tensor_computer.isa.opcodes import ABSENT, IMMEDIATE, OPERANDS, REGISTERS, Instruction, Op
from tensor_computer.isa.semantics import INT_MAX, INT_MIN, WORD_BYTES
from train_harness.errors import UserError

MAX_INSTRUCTIONS = 2**16
MAX_WORKSPACE = 2**26


@dataclass(frozen=True)
class Program:
    """Execution starts at the first instruction. Every Program is valid, so engines need not check one."""

    code: tuple[Instruction, ...]
    data: bytes = b""
    labels: Mapping[str, int] = field(default_factory=dict)  # positions in the code
    symbols: Mapping[str, int] = field(default_factory=dict)  # addresses in the data
    stack: int = DEFAULT_STACK
    scratch: int = 0
    signature: Signature | None = None
    tensors: Mapping[str, Any] = field(default_factory=dict, compare=False)  # NumPy arrays
    workspace: int = 0  # the words of GPU memory that it needs beyond its tensors
    pseudocode: str = field(default="", compare=False)  # what it was lowered from, where the file carries that
    types: str = field(default="", compare=False)  # JSON, which language/stored.py reads: its schema, and its tree

    def __post_init__(self) -> None:
        if len(self.code) > MAX_INSTRUCTIONS:
            raise UserError(f"The program has {len(self.code):,} instructions; the machine holds {MAX_INSTRUCTIONS:,}.")
        if min(self.stack, self.scratch) < 0 or self.stack % WORD_BYTES:
            raise UserError("The stack and scratch sizes cannot be negative, and the stack's is a multiple of 4.")
        if not 0 <= self.workspace <= MAX_WORKSPACE:
            raise UserError(
                f"The program asks for {self.workspace:,} words of GPU memory; the limit is {MAX_WORKSPACE:,}."
            )
        for instruction in set(self.code):
            if not _is_valid(instruction):
                raise UserError(f"Instruction {self.code.index(instruction)} is not valid: {tuple(instruction)}.")
        self.layout()

    def layout(self, array_lengths: Sequence[int] = ()) -> Layout:
        """The memory that a run maps, given the lengths of its array arguments."""
        return lay_out(self.stack, self.scratch, len(self.data), array_lengths)

    def check_arguments(self, arguments: Sequence[Any]) -> None:
        """Refuse arguments that do not fit the signature, where the program declares one."""
        if self.signature and [*map(is_array, arguments)] != [wanted.is_array for wanted in self.signature.arguments]:
            raise UserError(f"The arguments do not fit the program, which takes {self.signature}.")


def _is_valid(instruction: Instruction) -> bool:
    op, d, a, b, imm = instruction
    sources = 0 <= a <= ABSENT and 0 <= b <= ABSENT and (op != Op.LOAD_IMM or a == IMMEDIATE)
    return op in OPERANDS and 0 <= d < REGISTERS and sources and INT_MIN <= imm <= INT_MAX
