"""Event arithmetic: an event is a prime, and a pattern is the product of its events.

A product forgets order, so an event is a name at a time offset, and each offset has primes of its own.
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import gmpy2

from train_harness.errors import UserError

MAX_PRIMES = 2**22


class Event(NamedTuple):
    """What happens `offset` steps before the one that makes the prediction."""

    name: str
    offset: int = 0


class Primes:
    """A prime for each of `names` at each offset below `horizon`. The nearest offsets get the smallest."""

    def __init__(self, names: Sequence[str], horizon: int) -> None:
        self.names, self.horizon = list(names), horizon
        self._places = {name: place for place, name in enumerate(names)}
        if len(self._places) < len(names):
            raise ValueError("Each event needs a name of its own.")
        if len(names) * horizon > MAX_PRIMES:
            raise UserError(f"{len(names):,} events at {horizon:,} offsets need too many primes. Lower the horizon.")
        self._primes: list[list[int]] = []  # by offset, found as they are needed
        self._products: list[int] = []

    def of(self, event: Event) -> int:
        """An event's prime."""
        if event.name not in self._places or not 0 <= event.offset < self.horizon:
            raise ValueError(f"{event} is not among these events, or not within {self.horizon} offsets.")
        return self._at(event.offset)[self._places[event.name]]

    def encode(self, events: Iterable[Event]) -> int:
        """The number of the pattern that joins `events`."""
        return compose(*map(self.of, events))

    def decode(self, number: int) -> list[Event]:
        """The way back, by factoring: a pattern's events, earliest first, each as often as its prime divides."""
        events: list[Event] = []
        rest = number
        for offset in range(self.horizon):
            if rest <= 1:
                break
            primes = self._at(offset)
            present, found = gmpy2.gcd(rest, self._products[offset]), []  # which keeps the trial divisions small
            for name, prime in zip(self.names, primes, strict=True):
                if present % prime == 0:
                    rest, power = gmpy2.remove(rest, prime)
                    found += [Event(name, offset)] * power
            events[:0] = found
        if rest != 1:
            raise ValueError("The number is not a product of these events' primes.")
        return events

    def _at(self, offset: int) -> list[int]:
        while len(self._primes) <= offset:
            prime = self._primes[-1][-1] if self._primes else 1
            self._primes.append([prime := gmpy2.next_prime(prime) for _ in self.names])
            self._products.append(math.prod(self._primes[-1]))
        return self._primes[offset]


def compose(*patterns: int) -> int:
    """Patterns joined into one. An event that two of them share stays in it twice, as a prime's square."""
    return math.prod(patterns, start=gmpy2.mpz(1))


def contains(pattern: int, part: int) -> bool:
    """Whether `pattern` holds all the events of `part`."""
    return gmpy2.is_divisible(pattern, part)
