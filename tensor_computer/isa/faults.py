"""Why a run can stop short."""

from enum import IntEnum

from train_harness.errors import UserError


class Fault(IntEnum):
    """A cause. The instruction that faults changes nothing."""

    NONE = 0
    DIVISION_BY_ZERO = 1
    BAD_ADDRESS = 2
    UNALIGNED_ADDRESS = 3
    STACK_OVERFLOW = 4
    STACK_UNDERFLOW = 5
    BAD_JUMP = 6
    NO_DEVICE = 7

    @property
    def cause(self) -> str:
        """The cause in words."""
        return self.name.lower().replace("_", " ")


class MachineFaultError(UserError):
    """A program faulted."""

    def __init__(self, fault: Fault, pc: int, detail: str = "") -> None:
        super().__init__(f"fault at PC {pc}: {fault.cause}{detail}")
        self.fault, self.pc = fault, pc


class StepLimitError(UserError):
    """A program had not halted when its steps ran out."""
