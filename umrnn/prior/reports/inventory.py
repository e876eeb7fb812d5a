"""What the data holds and prescribes, what the RNN could hold, and the two ways of checking the counts."""

import heapq
import itertools
import math
from collections.abc import Sequence
from typing import Any

import gmpy2
import numpy as np

from train_harness.errors import UserError
from umrnn.model import SIGNIFICANT
from umrnn.prior import coding, hebbian, words
from umrnn.prior.chains import PatternSpace
from umrnn.prior.codebooks import Codebook, CountingCodebook, RecurrentCodebook
from umrnn.prior.evidence import FALSE_ALARM, Evidence, weigh
from umrnn.prior.superset import Superset
from umrnn.study import Study
from umrnn.tables import Position, Table
from umrnn.um import UniversalModel

PAGE = "Data's patterns"
LISTED = 20
LISTED_CHAINS = 5
SHORT_CHAIN = 3  # steps: the strongest of all chains are usually one loop, taken as often as the horizon allows
HEBBIAN_FAMILIES = ((), (0,), (0, 1))


def patterns(study: Study, superset: Superset, evidence: Sequence[Evidence]) -> dict[str, Any]:
    """The superset by order, beside that of the same text shuffled, and its best-supported patterns."""
    cut, shuffled = superset.cut, np.random.default_rng(study.run.seed).permutation(study.tokens)
    orders = np.zeros((len(cut.families()), 3), int)
    for family in superset:
        orders[len(family.offsets), 0] += len(family.counts)
    for column, weighed in ((1, evidence), (2, weigh(Superset(shuffled, cut, superset.vocabulary)))):
        for item in weighed:
            orders[len(item.family.offsets), column] += item.prescribed.sum()
    counted, prescribed, by_chance = orders.sum(0).tolist()
    line = (
        f"The text has {counted:,} patterns that occur {superset.support:,} times or more: contiguous up to order "
        f"{cut.order}, and with skips up to order {cut.skip_order}, within {cut.horizon} offsets. It prescribes "
        f"{prescribed:,} of them, which predict better than any of their parts at a false-alarm risk of "
        f"{FALSE_ALARM:.0%} in all. Shuffled, it prescribes {by_chance:,}."
    )
    study.run.progress.say(f"\n{line}")
    header = ["order", "counted", "prescribed", "prescribed_when_shuffled"]
    by_order = [[order, *row] for order, row in enumerate(orders.tolist()) if row[0]]
    best = _best(superset, evidence)
    study.show(
        PAGE,
        line,
        Table("Patterns by order", [name.replace("_", " ") for name in header], by_order),
        Table(
            "The prescribed patterns with the most evidence (nats)",
            ["pattern", "count", "ω", "P(output)", "by its best part", "evidence", "seen at"],
            [[*list(row.values())[:-1], Position(row["position"])] for row in best],
        ),
    )
    return {
        "cut": vars(cut) | {"support": superset.support},
        "counted": counted,
        "prescribed": prescribed,
        "prescribed_when_shuffled": by_chance,
        "by_order": [dict(zip(header, row, strict=True)) for row in by_order],
        "strongest": best,
    }


def _best(superset: Superset, evidence: Sequence[Evidence]) -> list[dict[str, Any]]:
    candidates = ((item, row) for item in evidence for row in np.flatnonzero(item.prescribed).tolist())
    return [
        {
            "pattern": words.pattern(superset, item.family, row),
            "count": int(item.family.counts[row]),
            "omega": round(superset.omega(item.family).item(row), 2),
            "probability": round(item.family.probabilities.item(row), 3),
            "baseline": round(item.baselines.item(row), 3),
            "evidence": round(item.nats.item(row), 1),
            "position": int(item.family.witnesses[row]),
        }
        for item, row in heapq.nlargest(LISTED, candidates, key=lambda found: found[0].nats[found[1]])
    ]


def log_counting(study: Study, superset: Superset, base: float) -> dict[str, Any]:
    """The strengths that the Hebbian rule learns, against the exact counts."""
    learned, exact, variance = (np.zeros(0),) * 3
    for n, offsets in enumerate(HEBBIAN_FAMILIES):
        if family := superset.families.get(offsets):
            counter = hebbian.learn(superset, family, base, study.run.seed + n)
            learned, exact = np.append(learned, counter.counts()), np.append(exact, family.counts)
            variance = np.append(variance, counter.variance(family.counts))
    if not len(exact):
        return {"base": base, "patterns": 0}
    ratio = (learned / exact).mean()
    error, expected = (math.sqrt((squares / exact**2).mean()) for squares in ((learned - exact) ** 2, variance))
    study.show(
        PAGE,
        f"Log-stochastic counting in base {base:g} learns the {len(exact):,} contiguous patterns up to order 2 at "
        f"{ratio:.3f} times their exact counts on average. The relative error is {error:.3f}, and theory gives "
        f"{expected:.3f}.",
    )
    return {"base": base, "patterns": len(exact), "ratio": ratio, "error": error, "expected_error": expected}


def compression(study: Study, order: int, length: int) -> dict[str, Any]:
    """Compress the start of the text with each UM, and decompress it."""
    tokens, found = study.tokens[:length], {}
    codebooks: dict[str, Codebook] = {
        "counting": CountingCodebook(order, len(study.sat_rnn.vocabulary)),
        "rnn": RecurrentCodebook(UniversalModel.from_rnn(study.sat_rnn)),
    }
    for name, codebook in codebooks.items():
        data, bits = coding.compress(codebook, tokens)
        if not np.array_equal(coding.decompress(codebook, data), tokens):
            raise UserError(f"The text compressed with the {name} UM came back changed.")
        found[name] = {"ideal_bytes": bits / 8, "bytes": len(data), "bpc": 8 * len(data) / len(tokens)}
    names = f"counts up to order {order}, learned while coding", "the RNN's, which the decoder must have"
    table = Table(
        f"{len(tokens):,} symbols compressed and restored, in bytes, with a header of {coding.HEADER.size}",
        ["UM", "sum of -log2 p", "compressed", "bpc"],
        [[name, *(round(v, 2) for v in sizes.values())] for name, sizes in zip(names, found.values(), strict=True)],
    )
    study.run.progress.say(f"\n{table}")
    study.show(PAGE, table)
    return {"symbols": len(tokens), **found}


def pattern_space(study: Study, horizon: int) -> dict[str, Any]:
    """The size of P_iso, and its strongest chains. Counts are strings, since JSON readers would round them."""
    every = PatternSpace(study.sat_rnn, horizon)
    sizes = {"all": every.sizes(), "significant": PatternSpace(study.sat_rnn, horizon, SIGNIFICANT).sizes()}
    for forms in sizes.values():
        forms["total"] = sum(forms.values())
    chains: list[dict[str, Any]] = [
        {
            "horizon": space.horizon,
            "log_strength": round(chain.log_strength, 3),
            "events": [event.name for event in space.events(chain)],
            "number": str(space.number(chain)),
        }
        for space in ([PatternSpace(study.sat_rnn, SHORT_CHAIN)] if horizon > SHORT_CHAIN else []) + [every]
        for chain in itertools.islice(space.strongest(), LISTED_CHAINS)
    ]
    study.show(
        PAGE,
        Table(
            f"P_iso: the patterns that the RNN can hold within {horizon} steps",
            ["form", "of all weights", "of the significant"],
            [[form, *(_brief(forms[form]) for forms in sizes.values())] for form in sizes["all"]],
        ),
        Table(
            "Its strongest chains, with open gates",
            ["within steps", "log strength", "events"],
            [[chain["horizon"], chain["log_strength"], " → ".join(chain["events"])] for chain in chains],
        ),
    )
    exact = {scope: {form: gmpy2.digits(size) for form, size in forms.items()} for scope, forms in sizes.items()}
    return {**exact, "strongest": chains}


def _brief(number: int) -> str:
    digits = gmpy2.digits(number)
    return f"{number:,}" if len(digits) <= 12 else f"{digits[0]}.{digits[1:3]}e{len(digits) - 1}"
