"""An analysis's account of the model's Universal Model, and its SN files."""

from dataclasses import replace

from umrnn.equivalence import agreement
from umrnn.files import sn
from umrnn.layered_um import LayeredUM, why_none
from umrnn.model import SatRNN
from umrnn.spaces import files as reduced
from umrnn.spaces.model import SpaceModel
from umrnn.study import Study
from umrnn.um import UniversalModel

TESTED_POSITIONS = 2**15  # on which the decimals of the SN files are chosen


def report(study: Study, sn_format: sn.Format, page: str) -> None:
    """Score the exact UM and the one in the SN files beside the RNN, and write those files."""
    rnn, data, summary = study.model, study.data, study.summary
    counts = rnn.pattern_counts()
    summary |= {"um_bpc": None, "sn_bpc": None, "um_step_error": None, "um_parts_at": None, "patterns": counts}
    score = f"mean squared error {summary['mse']:.4g}" if data.has_real_targets else f"{summary['bpc']:.4f} bpc"
    accuracy = "" if data.has_real_targets else f", of which {summary['accuracy']:.1%} rank the target first"
    lines = [f"RNN:      {score} over {int(data.scored.sum()):,} predictions{accuracy}"]
    real_inputs = data.inputs.is_floating_point() and bool(((data.inputs < 0) | (data.inputs > 1)).any())
    if isinstance(rnn, SpaceModel):
        summary["um_bpc"] = summary["bpc"]
        lines.append("UM:       a reduced model is one itself")
        if study.run.folder:
            reduced.export(rnn, [[""] * rnn.size] * rnn.spaces, study.run.folder)
    elif reason := why_none(rnn, real_inputs, data.has_real_targets):
        lines.append(f"UM:       none, and so no SN files: {reason}")
    else:
        lines += _compared(study, sn_format)
    lines.append(
        f"Patterns: {sum(counts.values()):,} significant = {counts['x']:,} input + {counts['h']:,} recurrent + "
        f"{counts['y']:,} output + {counts['bias']:,} biases"
    )
    if (parts_at := summary["um_parts_at"]) is not None:
        lines.append(
            f"The two free runs part at position {parts_at:,}: the RNN is chaotic here, and magnifies rounding."
        )
    figures = {name: summary.get(name) for name in ("bpc", "mse", "um_bpc", "sn_bpc")}
    study.run.board.table("analysis", {name: value for name, value in figures.items() if value is not None})
    study.run.progress.say("\n".join(lines))
    study.show(page, ". ".join(" ".join(line.split()).rstrip(".") for line in lines) + ".")


def _compared(study: Study, sn_format: sn.Format) -> list[str]:
    rnn, data, summary = study.model, study.data, study.summary
    exact = LayeredUM.from_rnn(rnn)
    um = UniversalModel.from_rnn(rnn) if isinstance(rnn, SatRNN) and not data.inputs.is_floating_point() else exact
    step_error, parts_at = agreement(rnn, um, data.head(len(study.sparsity.counts)))
    summary |= {"um_step_error": step_error, "um_parts_at": parts_at}
    summary["um_bpc"] = (um.to_rnn() if isinstance(um, LayeredUM) else um).bpc(data)
    settled = replace(sn_format, decimals=sn_format.places(rnn, data.head(TESTED_POSITIONS)))
    written = settled.applied(rnn)
    summary["sn_bpc"], summary["sn_decimals"] = written.to_rnn().to(rnn.wy).bpc(data), settled.decimals
    study.listing = sn.listing(written)
    for name, text in sn.texts(written, sn_format.recurrent).items() if study.run.folder else ():
        study.run.write(name, text)
    return [
        f"UM:       {summary['um_bpc']:.4f} bpc; from the same state, every step agrees to {step_error:.0e}",
        f"SN files: {summary['sn_bpc']:.4f} bpc{_what_is_lost(exact, written, settled)}",
    ]


def _what_is_lost(exact: LayeredUM, written: LayeredUM, sn_format: sn.Format) -> str:
    """Why the SN files score as they do, and how to have them exact."""
    losses = {}
    if isinstance(sn_format.decimals, int):
        losses["sn.decimals=null"] = f"strengths are rounded to steps of {10.0**-sn_format.decimals:g}"
    if not sn_format.recurrent:
        losses["sn.recurrent=true"] = "recurrence is left out"
    if not losses:
        return ", with every pattern written exactly"
    return (
        f", as {' and '.join(losses.values())}, which keeps {written.pattern_count:,} of {exact.pattern_count:,} "
        f"patterns; {' '.join(losses)} writes the exact UM"
    )
