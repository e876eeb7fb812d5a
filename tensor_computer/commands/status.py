"""How a command that runs a program ends."""

from functools import partial

from tensor_computer.isa.faults import MachineFaultError, StepLimitError
from train_harness import status
from train_harness.errors import UserError


class NoResultError(UserError):
    """A typed program faulted or ran out of steps."""


exit_status = partial(status.exit_status, failures=(MachineFaultError, NoResultError, StepLimitError))
