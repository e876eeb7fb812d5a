"""`python analyze.py analysis=small_sn`: the curve of bpc against patterns, and each point's SN files."""

import time
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from train_harness.checks import check_whole
from umrnn import plots, pruning
from umrnn.files import models, sn
from umrnn.layered_um import LayeredUM
from umrnn.model import Network, Readable
from umrnn.side_run import SideRun
from umrnn.study import Study, Trace, check_shares, sat_rnn_and_text, split_text
from umrnn.tables import Table

PAGE, FOLDER = "Small SN", "small_sn"
SUPPORT_DECIMALS = 2


@dataclass(frozen=True)
class SmallSN:
    """The analysis, with the settings that `conf/analysis/small_sn.yaml` explains."""

    shares: tuple[float, ...] = (0.2, 0.1, 0.05)
    updates: int = pruning.UPDATES
    held_out: float | None = None

    def check(self, model: Network, tokens: Readable, trace: Trace) -> int:
        """Refuse settings that are wrong. Gives the number of symbols held out."""
        model, tokens = sat_rnn_and_text(model, tokens, FOLDER)
        check_whole(self, updates=1)
        check_shares(self.shares)
        return len(tokens) - len(split_text(model, tokens, self.held_out)[0])

    def __call__(self, study: Study) -> None:
        """Retrain a copy of the model for each share of its patterns."""
        started, model = time.perf_counter(), study.sat_rnn
        training, scored = split_text(model, study.tokens, self.held_out)
        exact = LayeredUM.from_rnn(model)
        rounded, weights = exact.rounded(0), model.wx.numel() + model.wh.numel() + model.wy.numel()
        found = study.summary[FOLDER] = {
            "held_out": len(training) < len(study.tokens),
            "exact": {"patterns": exact.pattern_count, "bpc": model.bpc(scored)},
            "rounded": {"patterns": rounded.pattern_count, "bpc": rounded.to_rnn().to(model.wy).bpc(scored)},
        }
        sizes = sorted({max(1, int(share * weights)) for share in self.shares}, reverse=True)
        curve = found["curve"] = [self._point(study, training, scored, size) for size in sizes]
        points = [("exact", found["exact"]), ("only rounded", found["rounded"])]
        points += [(point["folder"], point) for point in curve]
        where = f"the {len(scored):,} symbols held out" if found["held_out"] else "the training text"
        table = Table(
            f"Whole-number strengths after {self.updates:,} updates of retraining, scored on {where}",
            ["model", "patterns", "bpc"],
            [[name, point["patterns"], round(point["bpc"], 4)] for name, point in points],
        )
        figure, chart = plots.axes("patterns", "bpc")
        chart.plot([point["patterns"] for point in curve], [point["bpc"] for point in curve], "o-", label="retrained")
        chart.axhline(found["exact"]["bpc"], color="k", linestyle="--", label=f"all {exact.pattern_count:,}, exact")
        chart.legend(loc="best")
        study.show(PAGE, table, study.plot(FOLDER, figure, "bpc by the number of patterns"))
        study.run.progress.say(f"\n{table}")
        study.summary["seconds"][FOLDER] = time.perf_counter() - started

    def _point(self, study: Study, training: NDArray[Any], scored: NDArray[Any], size: int) -> dict[str, Any]:
        """The score is that of the files."""
        small = pruning.prune(SideRun(study.run), study.sat_rnn, training, size, self.updates)
        um, folder = LayeredUM.from_rnn(small).rounded(SUPPORT_DECIMALS), f"{FOLDER}/{size}"
        written = um.to_rnn().to(small.wy)
        if study.run.folder:
            models.save(written, path := study.run.path(f"{folder}/{models.MODEL_FILE}"))
            sn.write(um, path.parent)
        return {"patterns": um.pattern_count, "bpc": written.bpc(scored), "folder": folder}
