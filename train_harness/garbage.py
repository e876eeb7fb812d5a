"""Python's collector of cycles, set for a command's whole process."""

import atexit
import gc

OBJECTS_BETWEEN_COLLECTIONS = 50_000  # Python's own is 700


def collect_rarely() -> None:
    """Save the third of a short command that would go to searching torch's and Numba's modules for garbage."""
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
