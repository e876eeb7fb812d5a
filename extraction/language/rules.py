"""The programs that update one variable of a language model: flags, toggles, depths and counters.

A variable is an integer from 0 to a limit, and starts at 0. After each symbol it takes one action, which is chosen by
the last two symbols, the last one, or its class.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import NamedTuple


class Action(Enum):
    """The value becomes `factor * value + term`, kept between 0 and the limit."""

    KEEP = 1, 0
    RESET = 0, 0
    RAISE = 1, 1
    LOWER = 1, -1
    TOGGLE = -1, 1


class SymbolClass(NamedTuple):
    """The symbols for which a method of `str` gives `answer`."""

    name: str
    method: Callable[[str], bool]
    answer: bool = True


CLASSES = (  # the narrowest first
    SymbolClass("capital", str.isupper),
    SymbolClass("digit", str.isdigit),
    SymbolClass("white space", str.isspace),
    SymbolClass("non-ASCII symbol", str.isascii, False),
    SymbolClass("small letter", str.islower),
    SymbolClass("non-letter", str.isalpha, False),
)
Trigger = tuple[str, ...] | SymbolClass
"""The last one or two symbols read, or the class of the last."""


def fires(trigger: Trigger, previous: str, symbol: str) -> bool:
    """Whether a trigger matches the last two symbols."""
    if isinstance(trigger, SymbolClass):
        return trigger.method(symbol) == trigger.answer
    return (previous, symbol)[-len(trigger) :] == trigger


def precedence(trigger: Trigger) -> int:
    """Of several triggers that fire, that with the least number decides."""
    return CLASSES.index(trigger) if isinstance(trigger, SymbolClass) else -len(trigger)


@dataclass(frozen=True)
class Rule:
    """An action for each trigger, and one for all other symbols."""

    actions: Mapping[Trigger, Action]
    otherwise: Action = Action.KEEP
    limit: int = 1
    _known: dict[tuple[str, str], tuple[int, int]] = field(default_factory=dict, init=False, repr=False, compare=False)

    @cached_property
    def branches(self) -> list[tuple[Trigger, Action]]:
        """The triggers in the order in which they are tried."""
        return sorted(self.actions.items(), key=lambda branch: (precedence(branch[0]), branch[1].name))

    @property
    def can_fall(self) -> bool:
        """Whether anything makes the value smaller."""
        return any(action not in (Action.KEEP, Action.RAISE) for action in self.actions.values())

    def triggers(self, action: Action) -> list[Trigger]:
        """Those that take this action."""
        return [trigger for trigger, taken in self.actions.items() if taken is action]

    def run(self, symbols: Iterable[str], value: int = 0, previous: str = "") -> list[int]:
        """The value after each symbol, from the `value` that it had after the symbol `previous`."""
        values, known = [], self._known
        for symbol in symbols:
            if (previous, symbol) not in known:
                fired = (action for trigger, action in self.branches if fires(trigger, previous, symbol))
                known[previous, symbol] = next(fired, self.otherwise).value
            factor, term = known[previous, symbol]
            value, previous = min(max(factor * value + term, 0), self.limit), symbol
            values.append(value)
        return values
