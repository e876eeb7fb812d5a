"""`python analyze.py analysis=protocol_b`."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from train_harness.checks import check_whole
from train_harness.errors import UserError
from umrnn.model import Network, Readable
from umrnn.prior import chains, hebbian, precision
from umrnn.prior.codebooks import CountingCodebook
from umrnn.prior.evidence import weigh
from umrnn.prior.reports import agreement, inventory, learning, rounding
from umrnn.prior.superset import Cut, Superset
from umrnn.study import Study, Trace, sat_rnn_and_text

MAX_SPAN_NUMBERS = 2**27  # positions times units, symbols and offsets: half a gigabyte for each copy


@dataclass(frozen=True)
class ProtocolB:
    """The analysis, with the settings that `conf/analysis/protocol_b.yaml` explains."""

    horizon: int = 50
    order: int = 12
    skip_order: int = 2
    support: int | None = None
    base: float = 2.0
    coding_order: int = 4
    span: int = 2**15
    precise_positions: int = 64
    precise_span: int = 1024

    @property
    def cut(self) -> Cut:
        """Where counting stops."""
        return Cut(self.horizon, self.order, self.skip_order, self.support)

    def check(self, model: Network, tokens: Readable, trace: Trace) -> None:
        """Refuse settings that are wrong, or that would explode on this model and text."""
        model, tokens = sat_rnn_and_text(model, tokens, "protocol_b")
        try:
            check_whole(self, span=1, precise_positions=0, precise_span=1)
            hebbian.check_base(self.base)
            self.cut.check(tokens)
            chains.check_size(model.hidden, self.horizon)
            span, width = min(self.span, len(tokens)), model.hidden + len(model.vocabulary) + 8 * self.horizon
            if span * width > MAX_SPAN_NUMBERS:
                raise UserError(f"span={self.span} would need gigabytes. Lower it to {MAX_SPAN_NUMBERS // width:,}.")
            CountingCodebook(self.coding_order).check(span + 1)
            if self.precise_positions:
                length = min(self.precise_span, len(tokens))
                precision.check_size(model, length, min(self.precise_positions, length), trace.depth)
        except UserError as error:
            raise UserError(f"analysis.protocol_b: {error}") from None

    def __call__(self, study: Study) -> None:
        """Add each part to the study, as soon as it is done."""
        found = study.summary["protocol_b"] = {}

        def timed(name: str, work: Callable[[], Any]) -> Any:
            if study.run.interrupted:
                raise KeyboardInterrupt
            started, result = time.perf_counter(), work()
            study.summary["seconds"][name] = time.perf_counter() - started
            return result

        superset = timed("counting", lambda: Superset(study.tokens, self.cut, study.sat_rnn.vocabulary))
        evidence = timed("evidence", lambda: list(weigh(superset)))
        parts = {
            "superset": lambda: inventory.patterns(study, superset, evidence),
            "log_counting": lambda: inventory.log_counting(study, superset, self.base),
            "compression": lambda: inventory.compression(study, self.coding_order, self.span + 1),
            "pattern_space": lambda: inventory.pattern_space(study, self.horizon),
            "a_against_b": lambda: agreement.report(study, superset, evidence, self.span),
            "learning_order": lambda: learning.report(study, superset, self.span),
        }
        if self.precise_positions:
            parts["precision"] = lambda: rounding.report(study, self.precise_positions, self.precise_span)
        for name, part in parts.items():
            found[name] = timed(name, part)
        scalars = {name: found["superset"][name] for name in ("counted", "prescribed")}
        scalars |= {f"{name}_bpc": found["compression"][name]["bpc"] for name in ("counting", "rnn")}
        study.run.board.table("protocol_b", scalars)
