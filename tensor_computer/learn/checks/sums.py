"""Checks that are sums or XORs: plain, negated, masked, bit-reversed or weighted, and most check digits."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tensor_computer.algebra.binary import reflected
from tensor_computer.language.tree import Let, Tree, Variable, call, constant
from tensor_computer.language.types import INT
from tensor_computer.learn.checks.congruences import WIDEST, Congruence, congruences
from tensor_computer.learn.checks.rule import Message, Rule, Sample, constant_cost, reflection
from tensor_computer.learn.checks.totals import LENGTH, Total, place, plain_sum, ramp, summed, totals

MOST_WEIGHTS, LARGEST_ALPHABET = 40, 16
SPARE_ROWS = 3  # beyond a table's entries


def sums(sample: Sample) -> Iterator[Rule]:
    """Checks made from one total: scaled, offset and reduced, or XORed with a constant."""
    if sample.width <= WIDEST:
        for total in totals(sample.item, sample.unit, sample.width):
            yield from of_total(sample, total)


def mirrored_sums(sample: Sample) -> Iterator[Rule]:
    """The same, where the items, the check or both are sent from their lowest bit."""
    if sample.width > WIDEST or sample.digits:
        return
    turned = sample._replace(checks=[reflected(check, sample.width) for check in sample.checks])
    for total in totals(sample.item, sample.unit, sample.width, mirror=True) if sample.unit > 1 else ():
        yield from (_reflecting(rule, sample.width, 0.0) for rule in of_total(turned, total))
        yield from (replace(rule, cost=rule.cost + 2) for rule in of_total(sample, total))
    for total in totals(sample.item, sample.unit, sample.width):
        yield from (_reflecting(rule, sample.width, 2.0) for rule in of_total(turned, total))


def weighted_sums(sample: Sample) -> Iterator[Rule]:
    """Sums whose weights rise steadily or repeat, counted from either end."""
    if sample.width > WIDEST:
        return
    for from_end in (True, False):
        yield from of_totals(sample, [ramp(sample.item, from_end), plain_sum(sample.item), LENGTH])
        for period in (2, 3):
            yield from _periodic(sample, period, from_end)


def tabled_sums(sample: Sample) -> Iterator[Rule]:
    """Sums with a weight of its own for each place, or a term of its own for each value of an item."""
    if sample.width > WIDEST:
        return
    lengths = {len(message) for message in sample.messages}
    if 3 < max(lengths) <= min(MOST_WEIGHTS, len(sample.checks) - SPARE_ROWS):
        for from_end in (False, True) if len(lengths) > 1 else (False,):
            yield from _periodic(sample, max(lengths), from_end)
    alphabet = max(max(message, default=0) for message in sample.messages) + 1
    for period in (1, 2):
        if alphabet <= LARGEST_ALPHABET and period * alphabet <= len(sample.checks) - SPARE_ROWS:
            yield from _by_value(sample, alphabet, period)


def of_total(sample: Sample, total: Total) -> Iterator[Rule]:
    """The checks that are a simple function of one total."""
    yield from of_totals(sample, [total])
    if not sample.digits and (masked := _masked(sample, total)):
        yield masked


def of_totals(sample: Sample, parts: Sequence[Total]) -> Iterator[Rule]:
    """The checks that are linear in some totals."""
    for found in congruences(sample, lambda message: [each.value(message) for each in parts]):
        if any(factor for factor, total in zip(found.coefficients, parts, strict=True) if total is not LENGTH):
            yield _linear(found, parts)


def _linear(found: Congruence, parts: Sequence[Total]) -> Rule:
    terms = [(factor, total) for factor, total in zip(found.coefficients, parts, strict=True) if factor]
    words = " plus ".join({1: "", -1: "minus "}.get(by, f"{by} times ") + each.description for by, each in terms)
    rule = found.rule(
        lambda message: [each.value(message) for each in parts],
        words.replace("plus minus", "minus"),
        parts[0].cost,
        lambda source: found.tree([(factor, total.tree(source)) for factor, total in terms]),
    )
    if found[:2] == (0, [1]) and found.lowest == 0 and parts[0].bits and found.modulus >> parts[0].bits:
        return replace(rule, description=words, tree=parts[0].tree)  # there is nothing to reduce
    return rule


def _masked(sample: Sample, total: Total) -> Rule | None:
    """The total or its negative, XORed with a constant. In a byte or less, another may first be added to a sum."""
    pairs: list[tuple[int, int]] = []
    for message, check in sample.rows:
        pairs.append((value := total.value(message), check))
        if (value ^ check ^ pairs[0][0] ^ pairs[0][1]) & 1:
            return None
    size = 1 << sample.width
    for offset in range(size if sample.width <= 8 and not total.bits else 1):
        for sign in (1, -1):
            key = (sign * pairs[0][0] + offset) % size ^ pairs[0][1]
            if all((sign * value + offset) % size ^ key == check for value, check in pairs):
                inner = _linear(Congruence(offset, [sign], size, 0, 0.5 + constant_cost(offset, size)), [total])
                return _xoring(inner, key, size) if key else None
    return None


def _xoring(rule: Rule, key: int, size: int) -> Rule:
    return Rule(
        f"{rule.description}, XORed with {key:#x}",
        rule.cost + constant_cost(key, size),
        lambda message: rule.value(message) ^ key,
        lambda source: call("bit_xor", rule.tree(source), key),
        {**rule.parameters, "final_xor": key},
    )


def _reflecting(rule: Rule, width: int, cost: float) -> Rule:
    total = Variable("unreflected", INT)
    return Rule(
        f"{rule.description}, written from the lowest bit",
        rule.cost + cost,
        lambda message: reflected(rule.value(message), width),
        lambda source: Let(total, rule.tree(source), reflection(total, width)),
        rule.parameters,
    )


def _periodic(sample: Sample, period: int, from_end: bool) -> Iterator[Rule]:
    item = sample.item

    def features(message: Message) -> list[int]:
        ordered = message[::-1] if from_end else message
        return [sum(ordered[at::period]) for at in range(period)]

    def rule(found: Congruence) -> Rule:
        # Weights are customarily small and positive, and the sum is then often negated.
        sign = min((1, -1), key=lambda sign: sum(sign * each % found.modulus for each in found.coefficients))
        weights = [sign * each % found.modulus for each in found.coefficients]

        def tree(source: Tree) -> Tree:
            weight = call("item", constant(weights), call("modulo", place(source, from_end), period))
            return found.tree([(sign, summed(item, source, call("multiply", weight, item), indexed=True))])

        words = f"the sum of the {item.name}s with weights {', '.join(map(str, weights))}"
        return found.rule(features, f"{'minus ' if sign < 0 else ''}{words} from the {_end(from_end)}", 2.0, tree)

    for found in congruences(sample, features):
        if len(set(found.coefficients)) > 1 and 2 * found.coefficients.count(0) < period:
            yield rule(found)


def _by_value(sample: Sample, alphabet: int, period: int) -> Iterator[Rule]:
    item = sample.item

    def features(message: Message) -> list[int]:
        counts = Counter(at % period * alphabet + each % alphabet for at, each in enumerate(reversed(message)))
        return [counts[at] for at in range(period * alphabet)]

    def rule(found: Congruence) -> Rule:
        terms, entry = [each % found.modulus for each in found.coefficients], call("modulo", item, alphabet)

        def tree(source: Tree) -> Tree:
            row = call("multiply", call("modulo", place(source, from_end=True), period), alphabet)
            term = call("item", constant(terms), call("add", row, entry) if period > 1 else entry)
            return found.tree([(1, summed(item, source, term, indexed=period > 1))])

        tables = " and, in turn from the end, ".join(
            str(terms[at : at + alphabet]) for at in range(0, len(terms), alphabet)
        )
        return found.rule(features, f"the sum of a term for each {item.name}'s value, from {tables}", 2.0, tree)

    return map(rule, congruences(sample, features))


def _end(from_end: bool) -> str:
    return "end" if from_end else "start"
