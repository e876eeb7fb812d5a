"""A text large enough to train on in batches."""

from umrnn.files import enwik9, text

ENWIK9_BYTES = 10**6


def load(path: str | None = None, offset: int = 0, length: int | None = None) -> text.Text:
    """The file at `path` or, without one, the first megabyte of enwik9."""
    if path is None:
        return enwik9.load(None, offset, ENWIK9_BYTES if length is None else length)
    return text.file(path, offset, length)
