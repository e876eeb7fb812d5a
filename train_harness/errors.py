"""The one kind of error that commands report without a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager


class UserError(Exception):
    """A mistake in what the user supplied. The message says where, what, and what to do."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Goes around the imports of an optional dependency, to say how to install it if it is missing."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise UserError(
            f"This needs {error.name}, from the {extra} extra. In the project's folder, run: pip install '.[{extra}]'"
        ) from None
