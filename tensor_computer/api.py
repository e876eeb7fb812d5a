"""The tensor computer's public names. Each is imported on first use, so learning a table never loads torch."""

from typing import TYPE_CHECKING

from train_harness.lazy import on_first_use

if TYPE_CHECKING:
    from tensor_computer.discrete.computer import Computer
    from tensor_computer.discrete.machine import run
    from tensor_computer.isa.assembler import assemble
    from tensor_computer.isa.disassembler import disassemble
    from tensor_computer.isa.faults import MachineFaultError
    from tensor_computer.isa.files import load_program, save_program
    from tensor_computer.isa.program import Program
    from tensor_computer.learn.api import learn
    from tensor_computer.learn.learner import Learner
    from tensor_computer.learn.limits import Limits
    from tensor_computer.learn.result import Learned
    from tensor_computer.native.export import Export
    from tensor_computer.native.function import NativeFunction
    from tensor_computer.soft.bits import from_bits, to_bits
    from tensor_computer.soft.code import Selectors, encode
    from tensor_computer.soft.layer.encodings import ArrayOf, Bits
    from tensor_computer.soft.layer.module import ProgramLayer
    from tensor_computer.soft.machine import SoftMachine
    from tensor_computer.tasks.examples import ExamplesTask
    from tensor_computer.tasks.function import FunctionTask
    from tensor_computer.verify.equivalence import verify
    from train_harness.errors import UserError
else:
    __getattr__, __dir__ = on_first_use(__name__)

__all__ = [
    "ArrayOf", "Bits", "Computer", "ExamplesTask", "Export", "FunctionTask", "Learned", "Learner", "Limits",
    "MachineFaultError", "NativeFunction", "Program", "ProgramLayer", "Selectors", "SoftMachine", "UserError",
    "assemble", "disassemble", "encode", "from_bits", "learn", "load_program", "run", "save_program", "to_bits",
    "verify",
]  # fmt: skip
