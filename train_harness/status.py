"""How a command ends."""

import errno
import io
import os
import sys
from collections.abc import Callable
from enum import Enum
from typing import TextIO

from train_harness.errors import UserError

FAILED, USER_ERROR, INTERRUPTED, BROKEN_PIPE = 1, 2, 130, 141
UNWRITABLE = (errno.EACCES, errno.EBADF, errno.EDQUOT, errno.EFBIG, errno.ENOSPC, errno.ENOTDIR, errno.EROFS)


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
        return BROKEN_PIPE
    except OSError as error:  # libraries write files too, such as Numba its cache
        if error.errno not in UNWRITABLE:
            raise
        print(f"{error.filename or 'A file'}: cannot be written: {error.strerror}.", file=sys.stderr)
        return USER_ERROR
    finally:
        write_or_discard(sys.stdout, "")  # or Python fails again as it exits
    return status


def write_or_discard(stream: TextIO, text: str) -> None:
    """Write and flush. If the stream takes no more, this and all that follows goes to the null device."""
    try:
        stream.write(text)
        stream.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def print_file(text: str) -> None:
    """Print what may be saved as a file, which is UTF-8 whatever the terminal's encoding."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.flush()
        sys.stdout.buffer.write(text.encode())
    else:  # a notebook's, which takes any text
        sys.stdout.write(text)
