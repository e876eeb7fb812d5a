"""The one kind of error that commands report without a traceback."""


class UserError(Exception):
    """A mistake in what the user supplied. The message says where, what, and what to do."""
