"""Protocol A against Protocol B."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from umrnn import plots
from umrnn.prior import comparison, words
from umrnn.prior.comparison import Links
from umrnn.prior.evidence import Evidence
from umrnn.prior.superset import Superset
from umrnn.study import Study
from umrnn.tables import Position, Table

PAGE = "A against B"
LISTED = 8
THRESHOLDS = np.logspace(-4, 1.25, 43)


def report(study: Study, superset: Superset, evidence: Sequence[Evidence], span: int) -> dict[str, Any]:
    """The overlap at each threshold, examples at the middle one, and the two protocols' counts side by side."""
    traced, taus = study.tokens[: span + 1], study.sparsity.thresholds
    single = {item.family.offsets: item for item in evidence if len(item.family.offsets) == 1}
    links = comparison.links(study.sat_rnn, traced, superset, {key: item.prescribed for key, item in single.items()})
    overlaps = [comparison.overlap(links, tau, study.run.seed) for tau in taus]
    footing = (
        f"A link is a symbol at an offset, and the output that follows: {len(links.rows):,} occur in the first "
        f"{len(traced) - 1:,} positions. The data prescribes {links.prescribed.sum():,}. The RNN uses a link if all "
        "its chains together raise log P of the output by more than τ nats on average, over an average symbol in "
        "that place. The control shuffles the RNN's effects among links of the same offset and of as common symbols."
    )
    table = Table(
        "Links that the data prescribes and the RNN uses",
        ["τ", "both", "when shuffled", "±", "missed by the RNN", "absent from the data", "of them too rare"],
        [
            [o.tau, o.both, round(o.shuffled_both, 1), round(o.shuffled_deviation, 1), o.missed, o.absent, o.rare]
            for o in overlaps
        ],
    )
    study.run.progress.say(f"\n{table}")
    nats = np.zeros(len(links.rows))
    for n in np.flatnonzero(links.prescribed):
        nats[n] = single[links.offsets[n],].nats[links.rows[n]]
    tau = taus[len(taus) // 2]
    used, total = links.effects > tau, links.effects * links.occurrences
    sides = {"both": used * nats, "missed": ~used * nats, "absent": (used & ~links.prescribed) * total}
    examples = {side: _examples(superset, links, weights) for side, weights in sides.items()}
    rows = [
        [side, *list(example.values())[:-1], Position(example["position"])]
        for side, listed in examples.items()
        for example in listed
    ]
    counts = _counts(superset, evidence, THRESHOLDS)
    study.show(
        PAGE,
        footing,
        table,
        Table(f"Examples at τ = {tau:g}", ["side", "link", "occurrences", "RNN's effect", "seen at"], rows),
        study.plot("a_against_b", _figure(study, counts), "Patterns above τ in a prediction, by each protocol"),
        study.plot("omega", _inventory(counts), "The data's distinct patterns above τ"),
    )
    return {
        "positions": len(traced) - 1,
        "links": len(links.rows),
        "overlap": [overlap._asdict() for overlap in overlaps],
        "examples": {"tau": tau, **examples},
        "above": {"tau": THRESHOLDS, **{name: {"patterns": n, "per_position": m} for name, (n, m) in counts.items()}},
    }


def _examples(superset: Superset, links: Links, weights: NDArray[np.float64]) -> list[dict[str, Any]]:
    def example(n: int) -> dict[str, Any]:
        offsets = (int(links.offsets[n]),)
        symbols = superset.read(offsets, links.witnesses[[n]])[0].tolist()
        return {
            "link": words.describe(superset.vocabulary, offsets, symbols),
            "occurrences": int(links.occurrences[n]),
            "effect": float(f"{links.effects[n]:.3g}"),
            "position": int(links.witnesses[n]),
        }

    return [example(n) for n in np.argsort(-weights)[:LISTED] if weights[n] > 0]


def _counts(superset: Superset, evidence: Sequence[Evidence], taus: NDArray[Any]) -> dict[str, NDArray[Any]]:
    """By each measure, the patterns above each threshold: how many there are, and how many match at a position."""
    totals = {name: np.zeros((2, len(taus) + 1)) for name in ("omega", "pmi", "prescribed")}
    for item in evidence:
        family, pmi = item.family, superset.pmi(item.family)
        for total, sizes in zip(totals.values(), (superset.omega(family), pmi, pmi * item.prescribed), strict=True):
            passed = np.searchsorted(taus, np.abs(sizes))
            total += [np.bincount(passed, w, len(taus) + 1) for w in (None, family.counts / superset.positions)]
    return {name: total[:, :0:-1].cumsum(1)[:, ::-1] for name, total in totals.items()}


_LABELS = {"omega": "B: |ω| > τ", "pmi": "B: |PMI| > τ", "prescribed": "B: prescribed, and PMI > τ"}


def _figure(study: Study, counts: dict[str, NDArray[Any]]) -> Figure:
    figure, chart = plots.axes("threshold τ (nats)", "patterns in a prediction, mean", "log", "symlog")
    for name, (_, matching) in counts.items():
        chart.plot(THRESHOLDS, matching, label=_LABELS[name])
    for label, significant in (("A: active", False), ("A: active and significant", True)):
        means = [row["mean"] for row in study.sparsity.table(study.trace.scoring, significant)]
        chart.plot(study.sparsity.thresholds, means, "o--", label=label)
    chart.set_ylim(bottom=0)
    chart.legend(loc="lower left", fontsize="small")
    return figure


def _inventory(counts: dict[str, NDArray[Any]]) -> Figure:
    figure, chart = plots.axes("threshold τ (nats)", "distinct patterns", "log", "symlog")
    for name, (distinct, _) in counts.items():
        chart.plot(THRESHOLDS, distinct, label=_LABELS[name])
    chart.set_ylim(bottom=0)
    chart.legend(loc="lower left", fontsize="small")
    return figure
