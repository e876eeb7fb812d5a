"""How a command ends."""

import errno
import os
import sys
from collections.abc import Callable
from enum import Enum

from train_harness.errors import UserError

FAILED, USER_ERROR, INTERRUPTED, BROKEN_PIPE = 1, 2, 130, 141
UNWRITABLE = (errno.EACCES, errno.EDQUOT, errno.EFBIG, errno.ENOSPC, errno.ENOTDIR, errno.EROFS)


class Status(Enum):
    """How a job or a command ended, with its exit status as the value. Like a job's bool, only success is true."""

    SUCCEEDED = 0
    FAILED = 1
    INCONCLUSIVE = 3  # there is an answer, but the evidence does not settle it

    def __bool__(self) -> bool:
        return self is Status.SUCCEEDED

    @classmethod
    def of(cls, returned: object) -> "Status":
        """The status of a job that returned this."""
        if isinstance(returned, cls):
            return returned
        return cls.SUCCEEDED if returned else cls.FAILED


def exit_status(work: Callable[[], int], failures: tuple[type[UserError], ...] = ()) -> int:
    """What `work` gives, or the status for what stopped it, which is reported without a traceback.

    `failures` are the errors that mean the work was done and failed, rather than that the user made a mistake.
    """
    try:
        status = work()
        sys.stdout.flush()
    except UserError as error:
        print(error, file=sys.stderr)
        return FAILED if isinstance(error, failures) else USER_ERROR
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python fails again as it exits
        return BROKEN_PIPE
    except OSError as error:  # libraries write files too, such as Numba its cache
        if error.errno not in UNWRITABLE:
            raise
        print(f"{error.filename or 'A file'}: cannot be written: {error.strerror}.", file=sys.stderr)
        return USER_ERROR
    return status
