"""Exact against float32."""

import csv
import io
from typing import Any

import numpy as np

from umrnn.explanation import name
from umrnn.prior import precision
from umrnn.study import Study
from umrnn.tables import Position, Table

PAGE = "Exact against float32"
FILE = "float32.csv"
HEADER = ("tau", "t", "change", "pattern", "exact", "float32")
MAX_WRITTEN, LISTED = 10_000, 4  # at each threshold, the largest differences first


def report(study: Study, positions: int, span: int) -> dict[str, Any]:
    """The patterns that float32 creates and destroys, at `positions` evenly spaced ones among the first `span`."""
    model, trace, last = study.sat_rnn, study.trace, min(span, len(study.tokens) - 1) - 1
    chosen = np.unique(np.linspace(last, 0, min(positions, last + 1)).astype(int)).tolist()
    found = precision.compare(model, study.tokens[: last + 2], chosen, trace.thresholds, trace.depth, trace.scoring)
    totals, listed, text = [], [], io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(HEADER)
    for tau, active, changes in zip(found.thresholds, found.active, found.changes, strict=True):
        created = int((changes["float32"] > changes["exact"]).sum())
        totals.append({"tau": tau, "active": active, "created": created, "destroyed": len(changes) - created})
        largest = changes[np.argsort(-np.abs(changes["float32"] - changes["exact"]))[:MAX_WRITTEN]]
        for n, (t, number, exact, rough) in enumerate(largest.tolist()):
            pattern = name(precision.pattern_of(model, number, int(study.tokens[t + 1])), model)
            change = "created" if rough > exact else "destroyed"
            writer.writerow([tau, t, change, pattern, exact, rough])
            if n < LISTED:
                listed.append((tau, Position(t), change, pattern, f"{exact:.8g}", f"{rough:.8g}"))
    study.run.write(FILE, text.getvalue())
    trust = (
        "twice as many change nothing" if found.settled else "the last doubling still changed it: lower precise_span"
    )
    table = Table(
        f"Active patterns at {len(chosen):,} of the first {last + 1:,} positions, with {found.bits} bits ({trust})",
        ["τ", "exactly", "created by float32", "destroyed by float32"],
        [list(row.values()) for row in totals],
    )
    study.run.progress.say(f"\n{table}")
    caption = f"The largest changes. {FILE} has up to {MAX_WRITTEN:,} for each threshold"
    study.show(PAGE, table, Table(caption, ["τ", *HEADER[1:]], listed))
    return {"positions": chosen, "bits": found.bits, "settled": found.settled, "thresholds": totals}
