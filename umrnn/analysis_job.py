"""The job behind `python analyze.py model=sat`."""

import math
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from train_harness.errors import UserError
from train_harness.run import Run
from train_harness.storage import replacing
from umrnn import plots, position_report, protocol_a, um_report
from umrnn.files import sn
from umrnn.model import BLOCK, Network, Readable
from umrnn.readings import Data
from umrnn.sequences import Sequences
from umrnn.source import Source
from umrnn.study import Analysis, CheckedAnalysis, Study, Trace, UnsuitedError
from umrnn.tables import Table
from umrnn.training import Recipe, gpu_pays
from umrnn.viewer import page
from umrnn.vocabulary import BYTES

SUMMARY_VERSION = 1
PAGE = "Sparsity"


def analyze(
    run: Run,
    model: Source,
    data: Data,
    recipe: Recipe,
    trace: Trace,
    explain: position_report.Request,
    sn_format: sn.Format,
    analyses: Mapping[str, Analysis],
) -> bool:
    """Score the model and its UM, run Protocol A and then `analyses`, and write the SN files, summary and viewer."""
    rnn, tokens, notes = model.initial(run.device_for(gpu_pays=False), data)
    positions = len(tokens) if isinstance(tokens, Sequences) else len(tokens) - 1
    traced = min(positions, trace.positions or positions)
    protocol_a.check_length(traced + 1, len(protocol_a.ascending(trace.thresholds)))
    steps = rnn.read(tokens)
    explain.parts(rnn, steps)  # refused now rather than after training
    suited, held_out, skipped = _checked(analyses, rnn, tokens, trace)
    origin = str(model.checkpoint)
    if model.checkpoint is None:
        training = tokens if isinstance(tokens, Sequences) else tokens[: len(tokens) - held_out]
        rnn.to(run.device_for(gpu_pays(run, rnn, len(training), recipe)))
        (rnn, shortfalls), origin = model.trained(run, rnn, training, recipe)
        notes += shortfalls
        if held_out:
            notes.append(f"Training left out the last {held_out:,} symbols, which an analysis holds out.")
    rnn.to(run.device_for(protocol_a.gpu_pays(rnn, traced)))
    steps = rnn.read(steps)
    summary: dict[str, Any] = {"version": SUMMARY_VERSION, "model": origin, "data": str(data), **rnn.scores(steps)}
    notes = summary["notes"] = [*_worse_than_guessing(summary, steps, rnn), *skipped, *notes]
    run.progress.say("\n".join([*notes, f"Model: {rnn.description}, {origin}", f"Data:  {data}", ""]))

    head = steps.head(traced)
    first = head.head(int(head.scored.int().argmax()) + 1)
    protocol_a.sweep(rnn, first, trace.thresholds, trace.depth)  # loads the kernels, which is not timed
    started = time.perf_counter()
    sparsity = protocol_a.sweep(rnn, head, trace.thresholds, trace.depth)
    summary["seconds"] = {"attribution": time.perf_counter() - started}

    study = Study(run, rnn, data, steps, model, recipe, trace, sparsity, summary)
    um_report.report(study, sn_format, PAGE)
    _report_sparsity(study)
    position_report.report(study, explain)
    try:
        for analysis in suited:
            analysis(study)
    finally:  # what is done is kept, even if a later analysis is interrupted
        for title, blocks in study.pages.items():
            run.board.text(title, "\n\n".join(str(block) for block in blocks if isinstance(block, str | Table)), 0)
        run.write(page.FILE, page.render(study))
        summary["seconds"]["total"] = run.elapsed
        run.write_json("summary.json", summary)
    if run.folder:
        run.progress.say(f"\nOpen {run.path(page.FILE)}. The counts, plots, summary and any SN files are beside it.")
    return True


def _checked(
    analyses: Mapping[str, Analysis], model: Network, tokens: Readable, trace: Trace
) -> tuple[list[Analysis], int, list[str]]:
    """The analyses that apply, the most symbols that one holds out, and a note on each of the others."""
    suited, held_out, skipped = [], 0, []
    for analysis in analyses.values():
        try:
            if isinstance(analysis, CheckedAnalysis):
                held_out = max(held_out, analysis.check(model, tokens, trace) or 0)
            suited.append(analysis)
        except UnsuitedError as error:
            if len(analyses) == 1:
                raise
            skipped.append(f"Skipped: {error}")
    return suited, held_out, skipped


def _worse_than_guessing(scores: Mapping[str, Any], data: Sequences, model: Network) -> list[str]:
    if data.has_real_targets:
        ours, guess = scores["mse"], (data.targets - data.targets.nanmean(0)).square().nanmean().item()
        finding = f"a mean squared error of {ours:.3g} is worse than guessing the mean ({guess:.3g})"
    else:
        ours, guess = scores["bpc"], math.log2(len(model.outputs))
        finding = f"{ours:.2f} bpc is worse than a uniform guess ({guess:.2f})"
    if not math.isfinite(ours):
        raise UserError(
            "The model's state overflows on this data. If it was trained on short sequences, use data=lines."
        )
    warning = f"Warning: {finding}. Either the model does not know this data, or it is misread."
    if model.vocabulary.is_text and model.vocabulary != BYTES:
        warning += " Check the order of model.vocab."
    if data.is_text:
        warning += " A model that was trained on one sequence a line needs data=lines."
    return [] if ours <= guess else [warning]


def _report_sparsity(study: Study) -> None:
    """Protocol A's table, its counts at each position, and its plots."""
    sparsity, scoring, run = study.sparsity, study.trace.scoring, study.run
    for key, significant in (("active", False), ("active_significant", True)):
        study.summary[key] = {name: sparsity.table(name, significant) for name in protocol_a.SCORINGS}
    if run.folder:
        _write_counts(run.path("sparsity.csv"), sparsity.active(scoring), sparsity.thresholds)
    rows = [
        [every["tau"], round(every["mean"], 1), every["median"], every["max"], round(significant["mean"], 1)]
        for every, significant in zip(sparsity.table(scoring), sparsity.table(scoring, True), strict=True)
    ]
    part = f", the first {len(sparsity.counts):,} positions" if len(sparsity.counts) < len(study.data) else ""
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
