"""Arguments to try: fresh ones within ranges, and neighbours of ones that were interesting."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random
from string import ascii_letters, ascii_lowercase, digits, punctuation
from typing import Any

from tensor_computer.language.schema import Kind
from tensor_computer.tasks.sampling.calls import Arguments

SMALL_BITS = 8
SMALL_DECIMAL_BITS = 15  # 327.67, in hundredths
SHORT = 8
BASES = (2, 2, 2, 10, 3)
PRINTABLE = ascii_letters + digits + punctuation + " " * 8
SEPARATORS = (" ", " ", " ", " ", "  ", ", ", ",", "-", "_", ".", "@", "/", ":")


@dataclass(frozen=True)
class Span:
    """One argument's values, or its elements', from `low` to `high`. An array also has a range of lengths."""

    low: int
    high: int
    lengths: tuple[int, int] | None = None  # also of text
    kind: Kind = "integer"
    depth: int = 0
    labels: tuple[str, ...] = ()

    @property
    def is_number(self) -> bool:
        """Whether it is one value from `low` to `high`."""
        return not self.depth and self.kind not in ("text", "category")

    @property
    def holds_integers(self) -> bool:
        """Whether it is an array of integers."""
        return self.depth == 1 and self.kind == "integer"

    @property
    def item(self) -> "Span":
        """The span of an array's items, which are short if they have a length."""
        has_length = self.depth > 1 or self.kind == "text"
        return replace(self, depth=self.depth - 1, lengths=(0, SHORT // 2 + 1) if has_length else None)

    def clip(self, value: int) -> int:
        """The nearest value within the range."""
        return min(max(value, self.low), self.high)

    def word(self, random: Random, bits: int) -> int:
        """A value within 2**bits of the one nearest to zero; now and then an end, a power, or a neighbour of one."""
        if self.kind == "date":
            return random.randint(self.low, self.high)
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
        if self.kind == "decimal":
            return random.randint(min(most, 6), min(most, SMALL_DECIMAL_BITS) if random.random() < 0.5 else most)
        return random.randint(min(most, 2), min(most, SMALL_BITS) if random.random() < 0.5 else most)

    def draw(self, random: Random, bits: int) -> Any:
        """A number, a label, text, or an array that is sometimes sorted, mirrored or made of few values."""
        if self.lengths is None:
            return random.choice(self.labels) if self.labels else self.word(random, bits)
        shortest, longest = self.lengths
        if not self.depth:
            return _text(random, random.randint(shortest, longest), shortest)
        item = self.item
        length = random.randint(shortest, min(longest, shortest + SHORT) if random.random() < 0.85 else longest)
        values, way = [item.draw(random, bits) for _ in range(length)], random.random()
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
    arguments = [
        span.draw(random, span.bits(random) if shared is None or span.kind != "integer" else shared) for span in spans
    ]
    for at, span in enumerate(spans):
        source = random.randrange(len(spans))
        other, others = arguments[source], spans[source]
        if span.kind != others.kind:
            continue
        if span.is_number and others.is_number:
            if random.random() < 0.1:
                arguments[at] = span.clip(other)
            elif span.kind == "date" and source != at:
                arguments[at] = span.clip(other + random.randint(-SHORT, 1 << random.randint(2, 9)))
        elif span.is_number and others.holds_integers and other and random.random() < 0.9:
            arguments[at] = span.clip(random.choice(other) if random.random() < 0.6 else random.randrange(len(other)))
        elif span.lengths and source != at and span.depth == others.depth:
            same, bits = random.random() < 0.2, span.bits(random)
            if span.holds_integers and span.lengths[0] <= len(other) <= span.lengths[1]:
                arguments[at] = [span.clip(value) if same else span.word(random, bits) for value in other]
            elif not span.depth and random.random() < 0.6:
                part = other[random.randint(0, len(other)) :][: random.choice((1, 1, 2, 3, span.lengths[1]))]
                arguments[at] = part if len(part) >= span.lengths[0] else arguments[at]
    return tuple(arguments)


def landmarks(random: Random, spans: Sequence[Span]) -> Iterator[Arguments]:
    """Each word argument at every small value and around every power of two and of ten, with the others fresh."""
    powers = [base**power for base, count in ((2, 32), (10, 10)) for power in range(count)]
    values = sorted({*range(-SHORT, 4 * SHORT), *(power + step for power in powers for step in (-1, 0, 1))}, key=abs)
    for value in values:
        for at, span in enumerate(spans):
            if span.is_number and span.clip(value) == value:
                others = fresh(random, spans)
                yield (*others[:at], value, *others[at + 1 :])


def neighbour(random: Random, spans: Sequence[Span], arguments: Arguments) -> Arguments:
    """The arguments with one small change."""
    at = random.randrange(len(spans))
    span, value = spans[at], arguments[at]
    if span.is_number:
        value = _nudged(random, span, value)
    elif span.lengths is None:
        value = span.draw(random, 0)
    else:
        value, place, way = list(value), random.randint(0, len(value)), random.random()
        new = span.item.draw(random, span.bits(random)) if span.depth else random.choice(PRINTABLE)
        if way < 0.25 and len(value) < span.lengths[1]:
            value.insert(place, random.choice([*value, new]))
        elif way < 0.5 and len(value) > span.lengths[0]:
            del value[place - 1]
        elif value:
            value[place - 1] = _nudged(random, span, value[place - 1]) if span.holds_integers else new
        value = value if span.depth else "".join(value)
    return (*arguments[:at], value, *arguments[at + 1 :])


def midpoint(first: Arguments, second: Arguments) -> Arguments:
    """Words halfway between two cases', with the first's other arguments."""
    pairs = zip(first, second, strict=True)
    return tuple((a + b) // 2 if isinstance(a, int) and isinstance(b, int) else a for a, b in pairs)


def _text(random: Random, length: int, shortest: int) -> str:
    """Words and numbers with something between them; or any characters, a few letters, or a palindrome."""
    way = random.random()
    if way < 0.4:
        alphabet = random.choice((PRINTABLE, PRINTABLE, digits, ascii_letters, "ab", "abc ", "()[]{}", "01"))
        return "".join(random.choices(alphabet, k=length))
    text, separator = "", random.choice(SEPARATORS)
    while len(text) < length:
        word = "".join(random.choices(digits if random.random() < 0.15 else ascii_lowercase, k=random.randint(1, 7)))
        text += random.choice((word, word, word, word.title(), word.title(), word.upper()))
        text += separator if random.random() < 0.8 else random.choice(SEPARATORS)
    if way < 0.45:
        return text[: length - length // 2] + text[: length // 2][::-1]
    return text[:length] if way < 0.55 else text[: max(shortest, len(text[:length].rstrip("".join(SEPARATORS))))]


def _nudged(random: Random, span: Span, value: int) -> int:
    if span.kind == "date":
        return span.clip(value + (random.choice((-1, 1)) << random.randint(0, 8)))
    step, factor = random.choice((-1, 1)) << random.randint(0, value.bit_length()), random.choice(BASES)
    near = value + random.choice((-2, -1, -1, 1, 1, 2))
    return span.clip(random.choice((near, near, value + step, value * factor, value // factor, -value)))
