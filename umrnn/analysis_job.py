"""The job behind `python analyze.py model=sat`."""

import math
import time
from collections.abc import Mapping
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from train_harness.run import Run
from train_harness.storage import replacing
from umrnn import plots, position_report, protocol_a
from umrnn.equivalence import agreement
from umrnn.files import sn
from umrnn.files.text import Text
from umrnn.model import BLOCK
from umrnn.source import Source
from umrnn.study import Analysis, Plot, Study, Trace
from umrnn.tables import Table
from umrnn.training import Recipe, gpu_pays
from umrnn.um import UniversalModel
from umrnn.viewer import page

SUMMARY_VERSION = 1
PAGE = "Sparsity"


def analyze(
    run: Run,
    model: Source,
    data: Text,
    recipe: Recipe,
    trace: Trace,
    explain: position_report.Request,
    sn_format: sn.Format,
    analyses: Mapping[str, Analysis],
) -> bool:
    """Score the model and its UM, run Protocol A and then `analyses`, and write the SN files, summary and viewer."""
    rnn, notes = model.initial(run.device_for(gpu_pays=False))
    tokens = rnn.checked(data.tokens(rnn.vocabulary))
    traced = tokens[: trace.positions and trace.positions + 1]
    protocol_a.check_length(len(traced), len(protocol_a.ascending(trace.thresholds)))
    explain.parts(rnn, rnn.read(tokens))  # refused now rather than after training
    held_out = max((analysis.check(rnn, tokens, trace) or 0 for analysis in analyses.values()), default=0)
    origin = str(model.checkpoint)
    if model.checkpoint is None:
        rnn.to(run.device_for(gpu_pays(run, rnn, len(tokens) - held_out, recipe)))
        (rnn, notes), origin = model.trained(run, rnn, tokens[: len(tokens) - held_out], recipe)
        notes += [f"Training left out the last {held_out:,} symbols, which an analysis holds out."] * bool(held_out)
    rnn.to(run.device_for(protocol_a.gpu_pays(rnn, len(traced))))
    summary: dict[str, Any] = {"version": SUMMARY_VERSION, "model": origin, "data": str(data), "bpc": rnn.bpc(tokens)}
    notes = summary["notes"] = [*_worse_than_uniform(summary["bpc"], len(rnn.vocabulary)), *notes]
    run.progress.say("\n".join([*notes, f"Model: {rnn.hidden} units, {origin}", f"Text:  {data}", ""]))

    protocol_a.sweep(rnn, tokens[:2], trace.thresholds, trace.depth)  # loads the kernels, which is not timed
    started = time.perf_counter()
    sparsity = protocol_a.sweep(rnn, traced, trace.thresholds, trace.depth)
    summary["seconds"] = {"attribution": time.perf_counter() - started}

    study = Study(run, rnn, data, tokens, model, recipe, trace, sparsity, summary)
    written = sn_format.applied(rnn)
    if run.folder:
        sn.write(written, run.folder, sn_format.recurrent)
    _report_um(study, written, sn_format)
    _report_sparsity(study)
    position_report.report(study, explain)
    try:
        for analysis in analyses.values():
            analysis(study)
    finally:  # what is done is kept, even if a later analysis is interrupted
        for title, blocks in study.pages.items():
            run.board.text(title, "\n\n".join(str(block) for block in blocks if not isinstance(block, Plot)), 0)
        run.write(page.FILE, page.render(study, written))
        summary["seconds"]["total"] = run.elapsed
        run.write_json("summary.json", summary)
    if run.folder:
        run.progress.say(f"\nOpen {run.folder / page.FILE}. The SN files, counts, plots and summary are beside it.")
    return True


def _worse_than_uniform(bpc: float, symbols: int) -> list[str]:
    warning = (
        f"Warning: {bpc:.2f} bpc is worse than a uniform guess ({math.log2(symbols):.2f}). Either the model has only "
        "memorised other text, or it is misread: check model.layout, the order of model.vocab, and that it uses tanh."
    )
    return [] if bpc <= math.log2(symbols) else [warning]


def _report_um(study: Study, written: UniversalModel, sn_format: sn.Format) -> None:
    """The exact UM, and the one in the SN files, beside the RNN."""
    rnn, run, tokens = study.model, study.run, study.tokens
    um = UniversalModel.from_rnn(rnn)
    step_error, parts_at = agreement(rnn, um, study.traced)
    scores = {"bpc": study.summary["bpc"], "um_bpc": um.bpc(tokens), "sn_bpc": deepcopy(written).to(rnn.wh).bpc(tokens)}
    counts = rnn.pattern_counts()
    study.summary |= {**scores, "um_step_error": step_error, "um_parts_at": parts_at, "patterns": counts}
    run.board.scalars({f"analysis/{name}": value for name, value in scores.items()}, 0)
    lines = [
        f"RNN:      {scores['bpc']:.4f} bpc over {len(tokens) - 1:,} predictions",
        f"UM:       {scores['um_bpc']:.4f} bpc; from the same state, every step agrees to {step_error:.0e}",
        f"SN files: {scores['sn_bpc']:.4f} bpc{_what_is_lost(um, written, sn_format)}",
        (
            f"Patterns: {sum(counts.values()):,} significant = {counts['x']:,} input + {counts['h']:,} recurrent + "
            f"{counts['y']:,} output + {counts['bias']:,} biases"
        ),
    ]
    if parts_at is not None:
        lines.append(
            f"The two free runs part at position {parts_at:,}: the RNN is chaotic here, and magnifies rounding."
        )
    run.progress.say("\n".join(lines))
    study.show(PAGE, ". ".join(" ".join(line.split()).rstrip(".") for line in lines) + ".")


def _what_is_lost(exact: UniversalModel, written: UniversalModel, sn_format: sn.Format) -> str:
    """Why the SN files score as they do, and how to have them exact."""
    losses = {}
    if sn_format.decimals is not None:
        losses["sn.decimals=null"] = f"strengths are rounded to steps of {10.0**-sn_format.decimals:g}"
    if not sn_format.recurrent:
        losses["sn.recurrent=true"] = "recurrence is left out"
    if not losses:
        return ", with every pattern written exactly"
    kept, every = (sum(int(p.count_nonzero()) for p in (um.input, um.recurrent, um.output)) for um in (written, exact))
    return (
        f", as {' and '.join(losses.values())}, which keeps {kept:,} of {every:,} patterns; "
        f"{' '.join(losses)} writes the exact UM"
    )


def _report_sparsity(study: Study) -> None:
    """Protocol A's table, its counts at each position, and its plots."""
    sparsity, scoring, run = study.sparsity, study.trace.scoring, study.run
    for key, significant in (("active", False), ("active_significant", True)):
        study.summary[key] = {name: sparsity.table(name, significant) for name in protocol_a.SCORINGS}
    if run.folder:
        _write_counts(run.folder / "sparsity.csv", sparsity.active(scoring), sparsity.thresholds)
    rows = [
        [every["tau"], round(every["mean"], 1), every["median"], every["max"], round(significant["mean"], 1)]
        for every, significant in zip(sparsity.table(scoring), sparsity.table(scoring, True), strict=True)
    ]
    part = f", the first {len(sparsity.counts):,} positions" if len(study.traced) < len(study.tokens) else ""
    caption = f"Active patterns per prediction ({scoring} scoring, {study.trace.depth} offsets{part})"
    table = Table(caption, ["threshold", "mean", "median", "max", "mean of the significant"], rows)
    run.progress.say(f"\n{table}")
    figures = {
        "active_by_threshold": (plots.by_threshold(sparsity, scoring), "Active patterns by threshold"),
        "active_by_position": (plots.by_position(sparsity, scoring), "Active patterns by position"),
        "active_by_offset": (plots.by_offset(sparsity), "Active patterns by offset (exact scoring)"),
        "gradient_by_offset": (plots.gradient_norms(sparsity), "Gradient norm by offset"),
        "saturation": (plots.saturation(sparsity), f"Saturation: {sparsity.saturation[-1]:.1%} of |h| exceed 0.99"),
    }
    study.show(PAGE, table, *(study.plot(name, *drawn) for name, drawn in figures.items()))


def _write_counts(path: Path, active: NDArray[np.int32], thresholds: tuple[float, ...]) -> None:
    with replacing(path) as file:
        file.write(b"t,tau,n_x,n_h,n_y,n\n")
        for start in range(0, len(active), BLOCK):
            lines = (
                f"{t},{tau},{x},{h},{y},{x + h + y}\n"
                for t, counts in enumerate(active[start : start + BLOCK].tolist(), start)
                for tau, (x, h, y) in zip(thresholds, counts, strict=True)
            )
            file.write("".join(lines).encode())
