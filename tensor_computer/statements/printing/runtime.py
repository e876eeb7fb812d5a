"""What the machine does and Python does not. A printed routine carries the source of those that it calls."""


def wrap(n: int) -> int:
    """The low 32 bits of n, as a signed integer."""
    return (n + 2**31) % 2**32 - 2**31


def trunc_div(a: int, b: int) -> int:
    """a / b, rounded toward zero as in C."""
    return a // b if (a < 0) == (b < 0) else -(-a // b)


def trunc_rem(a: int, b: int) -> int:
    """The remainder with the sign of a, as in C."""
    return a % abs(b) if a >= 0 else -(-a % abs(b))


class View:
    """Part of a list. Changing it changes the list, and an index may reach past its ends."""

    def __init__(self, items: "list[int] | View", start: int, end: int) -> None:
        self.items, self.start, self.length = items, start, end - start

    def __getitem__(self, at: int) -> int:
        return self.items[self.start + at]

    def __setitem__(self, at: int, value: int) -> None:
        self.items[self.start + at] = value


def length(items: "list[int] | View") -> int:
    """The length of a list or of a view, which is negative if the view ends before it starts."""
    return items.length if isinstance(items, View) else len(items)
