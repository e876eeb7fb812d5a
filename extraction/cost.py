"""The trade between a program's length and its errors. Errors are counted as a share of the best constant's."""

CLOSE = 0.02  # a program with no more errors than this imitates the network
SMALL_BITS, SMALL_ERROR = 100, 0.01  # below these, neither matters much


def cost(bits: float, error: float) -> tuple[bool, float]:
    """Lower is better. Twice the length must halve the errors, so that a network's rare slips are not imitated."""
    return error > CLOSE, (bits + SMALL_BITS) * (error + SMALL_ERROR)
