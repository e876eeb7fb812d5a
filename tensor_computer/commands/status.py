"""How a command ends."""

import os
import sys
from collections.abc import Callable

from tensor_computer.isa.faults import MachineFaultError, StepLimitError
from train_harness.errors import UserError

PROGRAM_FAILED, USER_ERROR, INTERRUPTED, BROKEN_PIPE = 1, 2, 130, 141


def exit_status(work: Callable[[], int]) -> int:
    """What `work` gives, or the status for what stopped it, which is reported without a traceback."""
    try:
        status = work()
        sys.stdout.flush()
    except UserError as error:
        print(error, file=sys.stderr)
        return PROGRAM_FAILED if isinstance(error, MachineFaultError | StepLimitError) else USER_ERROR
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python fails again as it exits
        return BROKEN_PIPE
    return status
