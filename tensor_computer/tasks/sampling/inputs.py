"""Arguments to try: fresh ones within ranges, and neighbours of ones that were interesting."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random

from tensor_computer.isa.calling import Value
from tensor_computer.tasks.sampling.calls import Arguments

SMALL_BITS = 8
SHORT = 8
BASES = (2, 2, 2, 10, 3)


@dataclass(frozen=True)
class Span:
    """One argument's values, or its elements', from `low` to `high`. An array also has a range of lengths."""

    low: int
    high: int
    lengths: tuple[int, int] | None = None

    def __str__(self) -> str:
        values = f"from {self.low:,} to {self.high:,}"
        return f"{self.lengths[0]} to {self.lengths[1]} elements {values}" if self.lengths else values

    def clip(self, value: int) -> int:
        """The nearest value within the range."""
        return min(max(value, self.low), self.high)

    def word(self, random: Random, bits: int) -> int:
        """A value within 2**bits of the one nearest to zero; now and then an end, a power, or a neighbour of one."""
        centre, way = self.clip(0), random.random()
        if way < 0.02:
            return random.choice((self.low, self.high))
        value = random.randint(max(self.low, centre - (1 << bits)), min(self.high, centre + (1 << bits)))
        if way < 0.15:
            base, power = random.choice(BASES), 1
            while power * base <= abs(value):
                power *= base
            return self.clip((power + random.choice((-1, 0, 0, 1))) * (-1 if value < 0 else 1))
        return value

    def bits(self, random: Random) -> int:
        """A magnitude. Half are small, and the others spread over the whole range."""
        most = (self.high - self.low).bit_length()
        return random.randint(min(most, 2), min(most, SMALL_BITS) if random.random() < 0.5 else most)

    def draw(self, random: Random, bits: int) -> Value:
        """A word, or an array that is sometimes sorted, mirrored or made of few values."""
        if self.lengths is None:
            return self.word(random, bits)
        shortest, longest = self.lengths
        length = random.randint(shortest, min(longest, shortest + SHORT) if random.random() < 0.85 else longest)
        values, way = [self.word(random, bits) for _ in range(length)], random.random()
        if way < 0.15:
            values.sort(reverse=way < 0.05)
        elif way < 0.2:
            values[length - length // 2 :] = reversed(values[: length // 2])
        elif way < 0.25 and values:
            values = random.choices(values[: random.randint(1, 3)], k=length)
        return values


def fresh(random: Random, spans: Sequence[Span]) -> Arguments:
    """Arguments that often share a magnitude, and sometimes a value, an element or an index."""
    shared = random.choice(spans).bits(random) if random.random() < 0.6 else None
    arguments = [span.draw(random, span.bits(random) if shared is None else shared) for span in spans]
    for at, span in enumerate(spans):
        other = random.choice(arguments)
        if isinstance(other, int) and not span.lengths and random.random() < 0.1:
            arguments[at] = span.clip(other)
        elif isinstance(other, list) and other and not span.lengths and random.random() < 0.9:
            arguments[at] = span.clip(random.choice(other) if random.random() < 0.6 else random.randrange(len(other)))
        elif isinstance(other, list) and other is not arguments[at] and span.lengths:
            same, bits = random.random() < 0.2, span.bits(random)
            if span.lengths[0] <= len(other) <= span.lengths[1]:
                arguments[at] = [span.clip(value) if same else span.word(random, bits) for value in other]
    return tuple(arguments)


def landmarks(random: Random, spans: Sequence[Span]) -> Iterator[Arguments]:
    """Each word argument at every small value and around every power of two and of ten, with the others fresh."""
    powers = [base**power for base, count in ((2, 32), (10, 10)) for power in range(count)]
    values = sorted({*range(-SHORT, 4 * SHORT), *(power + step for power in powers for step in (-1, 0, 1))}, key=abs)
    for value in values:
        for at, span in enumerate(spans):
            if not span.lengths and span.clip(value) == value:
                others = fresh(random, spans)
                yield (*others[:at], value, *others[at + 1 :])


def neighbour(random: Random, spans: Sequence[Span], arguments: Arguments) -> Arguments:
    """The arguments with one small change."""
    at = random.randrange(len(spans))
    span, value = spans[at], arguments[at]
    if isinstance(value, int):
        value = _nudged(random, span, value)
    elif span.lengths:
        value, place, way = list(value), random.randint(0, len(value)), random.random()
        if way < 0.25 and len(value) < span.lengths[1]:
            value.insert(place, random.choice([*value, span.word(random, span.bits(random))]))
        elif way < 0.5 and len(value) > span.lengths[0]:
            del value[place - 1]
        elif value:
            value[place - 1] = _nudged(random, span, value[place - 1])
    return (*arguments[:at], value, *arguments[at + 1 :])


def midpoint(first: Arguments, second: Arguments) -> Arguments:
    """Words halfway between two cases', with the first's arrays."""
    pairs = zip(first, second, strict=True)
    return tuple((a + b) // 2 if isinstance(a, int) and isinstance(b, int) else a for a, b in pairs)


def _nudged(random: Random, span: Span, value: int) -> int:
    step, factor = random.choice((-1, 1)) << random.randint(0, value.bit_length()), random.choice(BASES)
    near = value + random.choice((-2, -1, -1, 1, 1, 2))
    return span.clip(random.choice((near, near, value + step, value * factor, value // factor, -value)))
