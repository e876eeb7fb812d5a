"""Whether a call relies on an intermediate value that a word cannot hold.

`(a + b) // 2` always fits in a word, and the sum may not. The function is called on integers that follow their own
arithmetic, and that notice when a value beyond 32 bits is divided, compared or returned before it has been masked.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

from tensor_computer.isa.semantics import INT_MAX, INT_MIN, MASK

MOST_OPERATIONS = 2000  # a longer call gets the benefit of the doubt
ARITHMETIC = ("add", "sub", "mul", "lshift", "pow")
BITWISE = ("and", "or", "xor", "rshift")
DIVISIONS = ("floordiv", "mod")
COMPARISONS = ("lt", "le", "gt", "ge")


class Verdict(BaseException):
    """Ends the watched call, through any `except Exception` in it."""


class Watched(int):
    """An integer that a word holds."""

    operations = 0


class Spilled(Watched):
    """One that came of a value that no word holds. Its low bits may still be right."""


def overflows(function: Callable[..., Any], arguments: Sequence[Any]) -> bool:
    """Whether 32-bit arithmetic would go astray on these arguments."""
    watched = [*map(_watched, arguments)]
    Watched.operations = 0
    try:
        left = [function(*watched), *watched]
    except Verdict as verdict:
        return bool(verdict.args[0])
    except Exception:  # noqa: BLE001 - a function may refuse a subclass of int
        return False
    return any(Spilled in map(type, value if isinstance(value, list | tuple) else [value]) for value in left)


def _watched(argument: Any) -> Any:
    if isinstance(argument, list | tuple):
        return type(argument)(map(Watched, argument))
    return Watched(argument) if type(argument) is int else argument


def _method(name: str, reflected: bool) -> Callable[..., Any]:
    operation = getattr(operator, f"__{name}__")

    def method(self: int, other: Any, modulus: int | None = None) -> Any:
        if modulus is not None:
            return pow(int(self), int(other), int(modulus))
        if not isinstance(other, int):
            return NotImplemented
        Watched.operations += 1
        if Watched.operations > MOST_OPERATIONS:
            raise Verdict(False)
        spilled = Spilled in (type(self), type(other))
        a, b = (int(other), int(self)) if reflected else (int(self), int(other))
        result = operation(a, b)
        masks = (name == "and" and 0 <= result <= MASK) or (name == "mod" and 0 < b <= MASK + 1 and not b & (b - 1))
        if spilled and not masks and name in (*DIVISIONS, *COMPARISONS):
            raise Verdict(True)
        if type(result) is not int:
            return result
        fits = INT_MIN <= result <= (INT_MAX if name in ARITHMETIC else MASK)
        return Watched(result) if masks or (fits and not spilled) else Spilled(result)

    return method


for _name in (*ARITHMETIC, *BITWISE, *DIVISIONS, *COMPARISONS):
    setattr(Watched, f"__{_name}__", _method(_name, reflected=False))
    if _name not in COMPARISONS:
        setattr(Watched, f"__r{_name}__", _method(_name, reflected=True))
setattr(Watched, "__neg__", lambda self: 0 - self)  # noqa: B010
setattr(Watched, "__abs__", lambda self: -self if self < 0 else self)  # noqa: B010
