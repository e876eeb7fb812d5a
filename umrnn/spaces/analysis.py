"""`python analyze.py analysis=event_spaces`."""

import hashlib
import time
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from train_harness.checks import check_whole
from train_harness.errors import UserError
from umrnn import plots
from umrnn.model import Network, Readable, SatRNN
from umrnn.side_run import SideRun
from umrnn.spaces import classes, discovery, files, names
from umrnn.spaces.discovery import METHODS, Shape
from umrnn.spaces.model import SpaceModel
from umrnn.spaces.neurons import Grouping
from umrnn.spaces.sample import Sample
from umrnn.study import Study, Trace, check_shares, sat_rnn_and_text, split_text
from umrnn.tables import Events, Table

PAGE, FOLDER = "Event spaces", "event_spaces"
KEYS = dict(zip(METHODS, ("bpc", "random_bpc", "pruned_bpc"), strict=True))
LABELS = "discovered", "random groups", "magnitude pruning"
SIDES: tuple[classes.Side, ...] = ("input", "output")
MAX_UNITS, MAX_VOCABULARY = 1024, 2048
MAX_LINKS = 16  # to the members of one class


@dataclass(frozen=True)
class EventSpaces:
    """The analysis, with the settings that `conf/analysis/event_spaces.yaml` explains."""

    shares: tuple[float, ...] = (0.75, 0.5, 0.25)
    size: int = 8
    updates: int | None = None
    held_out: float | None = None
    tolerance: float = 0.02

    def check(self, model: Network, tokens: Readable, trace: Trace) -> int:
        """Refuse settings that are wrong, and a model that is too large. Gives the number of symbols held out."""
        model, tokens = sat_rnn_and_text(model, tokens, "event_spaces")
        try:
            check_whole(self, size=2, **({} if self.updates is None else {"updates": 0}))
            check_shares(self.shares)
            if not self.tolerance >= 0:
                raise UserError(f"tolerance={self.tolerance}: must not be negative.")
            training, _ = split_text(model, tokens, self.held_out)
            if model.hidden > MAX_UNITS or len(model.vocabulary) > MAX_VOCABULARY:
                raise UserError(f"Discovery takes models of up to {MAX_UNITS:,} units and {MAX_VOCABULARY:,} symbols.")
        except UserError as error:
            raise UserError(f"analysis.event_spaces: {error}") from None
        return len(tokens) - len(training)

    def __call__(self, study: Study) -> None:
        """Find classes of symbols and spaces of neurons, and score the models built on them."""
        started, model = time.perf_counter(), study.sat_rnn
        training, scored = split_text(model, study.tokens, self.held_out)
        updates = discovery.usual_updates(len(training)) if self.updates is None else self.updates
        work = _Work(study, training, scored, updates, Sample(training, len(model.vocabulary), model.wh.device))
        held_out, bpc = len(training) < len(study.tokens), model.bpc(scored)
        where = f"the {len(scored):,} held out after them" if held_out else "that same text, with nothing held out"
        work.tell(
            f"Discovery works from {len(training):,} symbols, and is scored on {where}. There the RNN, with "
            f"{2 * model.hidden} hidden events, has {bpc:.4f} bpc."
        )
        found = study.summary["discovery"] = {"held_out": held_out, "bpc": bpc, "updates": updates}
        shapes = sorted({Shape.within(2 * model.hidden * share, self.size) for share in self.shares}, reverse=True)
        points = [work.point(shape) for shape in shapes]
        curve = study.summary["event_spaces"] = [point for point, _ in points]
        work.tell(
            Table(
                f"bpc with fewer hidden events, after {updates:,} updates of retraining for each",
                ["hidden events", "spaces", *LABELS],
                [[p["hidden_events"], p["spaces"], *(round(p[key], 4) for key in KEYS.values())] for p in curve],
            )
        )
        study.show(
            PAGE, study.plot(FOLDER, _figure(curve, 2 * model.hidden, bpc), "bpc by the number of hidden events")
        )
        found["symbols"] = work.symbols(self.tolerance)
        found["spaces"] = {point["hidden_events"]: work.spaces(*kept) for point, kept in points}
        study.summary["seconds"]["event_spaces"] = time.perf_counter() - started


@dataclass(frozen=True)
class _Work:
    """A study's text, divided, and the steps of discovery on it."""

    study: Study
    training: NDArray[Any]
    scored: NDArray[Any]
    updates: int
    sample: Sample

    def tell(self, block: str | Table) -> None:
        self.study.run.progress.say(f"\n{block}")
        self.study.show(PAGE, block)

    def point(self, shape: Shape) -> tuple[dict[str, Any], tuple[SpaceModel, Grouping]]:
        """A point of the curve, and its discovered model. Each retraining is kept, so a resumed run skips it."""
        run, point = self.study.run, {"hidden_events": shape.events, "spaces": shape.spaces}
        scores, before = {}, {}
        for method, key in KEYS.items():
            model, grouping = discovery.propose(SideRun(run), self.study.sat_rnn, self.sample, shape, method)
            before[key], part = model.bpc(self.scored), self._name(model)
            if (weights := run.restore(part)) is not None:
                model.load_state_dict(weights)
            else:
                discovery.retrain(SideRun(run), model, self.training, self.updates)
                run.save(part, model.state_dict())
            scores[key] = model.bpc(self.scored)
            if method == "discovered" and isinstance(model, SpaceModel) and grouping is not None:
                discovered = model, grouping
        run.board.scalars({f"{FOLDER}/{key}": bpc for key, bpc in scores.items()}, shape.events)
        return point | scores | {"before_retraining": before}, discovered

    def _name(self, proposed: SpaceModel | SatRNN) -> str:
        """A name for all that a retraining depends on, so that no other is ever resumed in its place."""
        digest = hashlib.sha256(np.ascontiguousarray(self.training).data)
        for weights in proposed.parameters():
            digest.update(weights.numpy(force=True).tobytes())
        return f"{FOLDER}/{self.updates}/{digest.hexdigest()}"

    def spaces(self, model: SpaceModel, grouping: Grouping) -> list[dict[str, Any]]:
        """Name a reduced model's spaces, and write its files."""
        events, titles = names.of_events(model, self.sample)
        if self.study.run.folder:
            path = self.study.run.path(f"{FOLDER}/{model.hidden}/{files.MODEL_FILE}")
            files.save(model, path)
            files.export(model, events, path.parent)
        members, first = [np.flatnonzero(grouping == space) for space in range(model.spaces)], len(model.vocabulary)
        rows = [(f"s{s + 1}", titles[s], Events((first + 2 * own).tolist())) for s, own in enumerate(members)]
        caption = f"The spaces of {model.hidden} hidden events. {FOLDER}/{model.hidden}/ has the model and its SN files"
        self.study.show(PAGE, Table(caption, ["space", "its most distinctive events", "made from"], rows))
        return [
            {"name": title, "neurons": [f"h{j + 1}" for j in own], "events": named}
            for title, own, named in zip(titles, members, events, strict=True)
        ]

    def symbols(self, tolerance: float) -> dict[str, Any]:
        """The classes of inputs and of outputs, and the bpc of the UM on each, and on both."""
        model, sample, random = self.study.sat_rnn, self.sample, np.random.default_rng(self.study.run.seed)
        found: dict[str, Any] = {}
        both, rows, tables = model, [], []
        for side, first in zip(SIDES, (0, len(model.vocabulary) + 2 * model.hidden), strict=True):
            labels = classes.discover(model, sample, side, tolerance)
            bpc, by_lot = (
                classes.tied(model, sample, side, chosen).bpc(self.scored)
                for chosen in (labels, classes.at_random(labels, random))
            )
            both, count = classes.tied(both, sample, side, labels), int(labels.max()) + 1
            weights = sorted((sample.counts * (labels == c) for c in range(count)), key=np.sum, reverse=True)
            # One class of all the symbols tells none apart, and a class of one groups nothing.
            groups = [(names.of_symbols(model.vocabulary, w), np.flatnonzero(w)) for w in weights if count > 1]
            groups = [(name, own) for name, own in groups if len(own) > 1]
            listed = [{"name": name, "members": [model.vocabulary.labels[s] for s in own]} for name, own in groups]
            found[side] = {"classes": count, "bpc": bpc, "random_bpc": by_lot, "groups": listed}
            rows.append((f"{side}s", count, round(bpc, 4), round(by_lot, 4)))
            links = [(name, len(own), Events((first + own[:MAX_LINKS]).tolist())) for name, own in groups]
            if links:
                tables.append(Table(f"Classes of {side}s", ["class", "symbols", "members"], links))
        found["both_bpc"] = both.bpc(self.scored)
        caption = (
            f"The {np.count_nonzero(sample.counts)} symbols in classes that cost at most {tolerance:g} bpc in "
            f"training, not retrained. Both together give {found['both_bpc']:.4f} bpc"
        )
        self.tell(Table(caption, ["side", "classes", "bpc", "random classes"], rows))
        self.study.show(PAGE, *tables)
        return found


def _figure(curve: list[dict[str, Any]], events: int, bpc: float) -> Figure:
    figure, chart = plots.axes("hidden events", "bpc")
    for key, label, style in zip(KEYS.values(), LABELS, ("o-", "s--", "^:"), strict=True):
        chart.plot([point["hidden_events"] for point in curve], [point[key] for point in curve], style, label=label)
    chart.plot([events], [bpc], "k*", markersize=11, label="the RNN")
    chart.legend(loc="best")
    return figure
