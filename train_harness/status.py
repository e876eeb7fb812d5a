"""How a command ends."""

import errno
import os
import sys
from collections.abc import Callable

from train_harness.errors import UserError

FAILED, USER_ERROR, INTERRUPTED, BROKEN_PIPE = 1, 2, 130, 141
UNWRITABLE = (errno.EACCES, errno.EDQUOT, errno.EFBIG, errno.ENOSPC, errno.ENOTDIR, errno.EROFS)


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
