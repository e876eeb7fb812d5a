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
    PAGE_NOT_PRESENT = 8
    READ_ONLY_PAGE = 9
    PRIVILEGED_PAGE = 10
    DMA_OUT_OF_RANGE = 11
    BAD_GPU_COMMAND = 12
    BAD_GPU_SHAPE = 13
    GPU_BUSY = 14
    BUFFER_FULL = 15

    @property
    def cause(self) -> str:
        """The cause in words."""
        return " ".join(word if word in ("DMA", "GPU") else word.lower() for word in self.name.split("_"))


class DeviceError(Exception):
    """A device refused an instruction. The machine that ran it knows the PC, and reports the fault."""

    def __init__(self, fault: Fault, detail: str = "") -> None:
        super().__init__(fault.cause + detail)
        self.fault, self.detail = fault, detail


class MachineFaultError(UserError):
    """A program faulted."""

    def __init__(self, fault: Fault, pc: int, detail: str = "") -> None:
        super().__init__(f"fault at PC {pc}: {fault.cause}{detail}")
        self.fault, self.pc = fault, pc


class StepLimitError(UserError):
    """A program had not halted when its steps ran out."""
