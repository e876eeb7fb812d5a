"""Cases from a function: its inputs grow while it stays quick, and rare outcomes are sought out."""

import time
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from random import Random
from statistics import median

from tensor_computer.isa.semantics import INT_MAX, INT_MIN
from tensor_computer.tasks.dataset import key_of
from tensor_computer.tasks.sampling.calls import Arguments, Call, Caller, Ending
from tensor_computer.tasks.sampling.inputs import Span, fresh, landmarks, midpoint, neighbour

HIGHS = (*(2**bits - 1 for bits in (3, 4, 5, 6, 8, 10, 12, 14, 16, 20, 24)), INT_MAX)
LOWS = (0, -3, *(-high for high in HIGHS[:-1]), INT_MIN)
LARGEST_OTHER = 2**20  # where nothing watches for overflow: a product of three still fits 64 bits
LONGEST = (5, 8, 12, 16, 24, 40, 64)

TRIAL_CALLS, MOST_HUNG = 8, 5
QUICK = 0.0005  # seconds for a call; a function that is always slower may take a few times its first calls'
SLOWDOWN, HANG_FACTOR = 4, 40
FEW_OUTCOMES = 32
BOUNDARIES = 24


class Sampler:
    """Makes each call once. It stops once the function has had `seconds` in all, or `real_seconds` have passed."""

    def __init__(self, caller: Caller, random: Random, seconds: float, real_seconds: float) -> None:
        self.caller, self.random, self.seconds = caller, random, seconds
        self._started, self._real_seconds = time.monotonic(), real_seconds
        self.calls: dict[Hashable, Call] = {}

    @property
    def exhausted(self) -> bool:
        """Whether the function's time is spent."""
        return self._share_spent >= 1

    @property
    def _share_spent(self) -> float:
        return max(self.caller.spent / self.seconds, (time.monotonic() - self._started) / self._real_seconds)

    @property
    def cases(self) -> list[Call]:
        """The calls within the domain. Where nearly all need more than 32 bits, that is how the function works."""
        counts, kept = Counter(call.ending for call in self.calls.values()), {Ending.RETURNED}
        if counts[Ending.OVERFLOWED] > 9 * counts[Ending.RETURNED]:
            kept.add(Ending.OVERFLOWED)
        if counts[Ending.WIDE] > 9 * sum(counts[ending] for ending in kept):
            kept |= {Ending.OVERFLOWED, Ending.WIDE}
        return [call for call in self.calls.values() if call.ending in kept]

    def ask(self, inputs: Iterable[Arguments]) -> Iterator[Call]:
        """The outcome of each input, until the time is spent."""
        for arguments in inputs:
            if (key := key_of(arguments)) not in self.calls:
                if self.exhausted:
                    return
                self.calls[key] = self.caller.call(arguments)
            yield self.calls[key]

    def grow(self, spans: list[Span], values: Sequence[int], lengths: Sequence[int]) -> list[Span]:
        """Widen the values and the lengths of the arguments at these positions, each until calls hang or slow down."""
        first = [call.seconds for call in self._trial(spans) if call.ending is not Ending.HUNG]
        quick = max(QUICK, SLOWDOWN * median(first or [0]))
        self.caller.limit = min(self.caller.timeout, HANG_FACTOR * quick)
        ladders = [(at, side, iter(steps)) for side, steps in (("high", HIGHS), ("low", LOWS)) for at in values]
        ladders += [(at, "lengths", iter(LONGEST)) for at in lengths]
        while ladders and self._share_spent < 0.5:
            at, side, steps = ladder = ladders.pop(0)
            if (step := next(steps, None)) is None or (abs(step) > LARGEST_OTHER and not self.caller.in_words):
                continue
            wider, added = _widened(spans[at], side, step)
            calls = self._trial([*spans[:at], added, *spans[at + 1 :]])
            times = [call.seconds for call in calls if call.ending is not Ending.HUNG]
            if len(calls) - len(times) < MOST_HUNG and times and median(times) <= quick:
                spans = [*spans[:at], wider, *spans[at + 1 :]]
                ladders.append(ladder)
            else:
                for call in calls:
                    self.calls.pop(key_of(call.arguments), None)
        return spans

    def explore(self, spans: Sequence[Span], count: int) -> None:
        """Make about `count` calls: fresh ones, then neighbours of cases, where each outcome has an equal chance."""
        list(self.ask(islice(landmarks(self.random, spans), count // 4)))
        for _ in range(2):
            list(self.ask(fresh(self.random, spans) for _ in range(count // 3)))
            for _ in range(4):
                if groups := _by_outcome(self.cases):
                    parents = (self.random.choice(self.random.choice(groups)) for _ in range(count // 24))
                    list(self.ask(neighbour(self.random, spans, parent.arguments) for parent in parents))

    def boundaries(self, cases: Sequence[Call]) -> list[Call]:
        """Pairs of adjacent cases with different outcomes, where a common outcome ends: they pin thresholds down."""
        groups, found = _by_outcome(cases), list[Call]()
        common = groups if len(groups) <= FEW_OUTCOMES else [g for g in groups if len(g) > len(cases) // FEW_OUTCOMES]
        for _ in range(BOUNDARIES if common and len(groups) > 1 else 0):
            group = self.random.choice(common)
            inside, outside = self.random.choice(group), self.random.choice(cases)
            if inside.outcome == outside.outcome:
                outside = self.random.choice(self.random.choice([other for other in groups if other is not group]))
            while (middle := midpoint(inside.arguments, outside.arguments)) not in (
                inside.arguments,
                outside.arguments,
            ):
                call = next(self.ask([middle]), None)
                if call is None or call.ending is not Ending.RETURNED:
                    break
                inside, outside = (call, outside) if call.outcome == inside.outcome else (inside, call)
            found += inside, outside
        return found

    def _trial(self, spans: Sequence[Span]) -> list[Call]:
        calls: list[Call] = []
        for call in self.ask(fresh(self.random, spans) for _ in range(TRIAL_CALLS)):
            calls.append(call)
            if sum(call.ending is Ending.HUNG for call in calls) == MOST_HUNG:
                break
        return calls


def _widened(span: Span, side: str, step: int) -> tuple[Span, Span]:
    """The span with one side moved out to `step`, and the far part of what that adds."""
    if side == "lengths":
        return replace(span, lengths=(0, step)), replace(span, lengths=(step, step))
    if side == "high":
        return replace(span, high=step), replace(span, low=step // 2, high=step)
    return replace(span, low=step), replace(span, low=step, high=step // 2)


def _by_outcome(cases: Iterable[Call]) -> list[list[Call]]:
    groups = defaultdict(list)
    for case in cases:
        groups[case.outcome].append(case)
    return list(groups.values())
