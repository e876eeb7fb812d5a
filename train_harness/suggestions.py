"""The end of an error message about a name that does not exist."""

import difflib
from collections.abc import Iterable

MOST_LISTED = 30


def suggestion(name: str, known: Iterable[str]) -> str:
    """The known name closest to a misspelt one, or else the known names."""
    names = sorted(known)
    if close := difflib.get_close_matches(name, names, n=1):
        return f"Did you mean {close[0]}?"
    more = ", ..." if len(names) > MOST_LISTED else "."
    return f"Choose from {', '.join(names[:MOST_LISTED])}{more}" if names else "There is none to choose from."
