"""How a command that runs a program ends."""

from functools import partial

from tensor_computer.isa.faults import MachineFaultError, StepLimitError
from train_harness import status

exit_status = partial(status.exit_status, failures=(MachineFaultError, StepLimitError))
