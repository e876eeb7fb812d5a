"""The order of learning."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from umrnn import plots
from umrnn.history import MAX_UNITS
from umrnn.model import SatRNN
from umrnn.prior import order, words
from umrnn.prior.superset import Superset
from umrnn.side_run import SideRun
from umrnn.study import Study
from umrnn.tables import Position, Table

PAGE = "Learning order"
LISTED = 8
STAND_IN_EPOCHS = 500
STAND_IN_WORK = 4e11  # weights times symbols
RANKINGS = {"literal": "|ω|, largest first", "frequency": "frequency", "pmi": "pointwise mutual information"}


def report(study: Study, superset: Superset, span: int) -> dict[str, Any]:
    """How well each ranking foretells what the model learned first, and what it never did."""
    model = study.sat_rnn
    history = model.history or _stand_in(study).history
    models = {step: SatRNN.of(**w, vocabulary=model.vocabulary).to(model.wh) for step, w in history.items()}
    followed = order.follow(models, study.tokens[: span + 1], superset)
    steps, never = followed.steps, np.isinf(followed.steps)
    scores = {name: order.foresight(ranking, steps) for name, ranking in followed.rankings.items()}
    whose = "the model's own training" if model.history else "a new model's training, since this one kept no history"
    line = (
        f"Followed through {len(models)} checkpoints of {whose}: {len(steps):,} patterns that at least double their "
        f"output's frequency. {(~never).sum():,} are learned within {max(models):,} updates."
    )
    table = Table(
        "How well each ranking foretells learning",
        ["ranking", "rank correlation with learning early", "AUC, learned against never"],
        [[RANKINGS[name], *("-" if math.isnan(v) else round(v, 3) for v in score)] for name, score in scores.items()],
    )
    study.run.progress.say(f"\n{line}\n{table}")
    ordered = np.lexsort((-followed.rankings["frequency"], steps))
    rows: list[list[Any]] = []
    for n in (*ordered[~never[ordered]][:LISTED], *ordered[never[ordered]][:LISTED]):
        family, row = superset.families[followed.patterns[n][0]], followed.patterns[n][1]
        when = "never" if never[n] else f"{steps[n]:,.0f}"
        rows.append([words.pattern(superset, family, row), int(family.counts[row]), when, int(family.witnesses[row])])
    study.show(
        PAGE,
        line,
        "A pattern is learned once the model gives its output, on average after its context, half of the lift that "
        "the data shows, and keeps doing so. Since ω = log(n / N), ranking by |ω| is ranking by frequency, reversed.",
        table,
        Table(
            "Learned first, and the most frequent that never are",
            ["pattern", "count", "by update", "seen at"],
            [[*row[:-1], Position(row[-1])] for row in rows],
        ),
        study.plot(
            "learning_order", _figure(followed, sorted(models)), "Patterns learned, in each ranking's top tenth"
        ),
    )
    return {
        "own_history": bool(model.history),
        "checkpoints": sorted(models),
        "patterns": len(steps),
        "never": int(never.sum()),
        "rankings": {name: score._asdict() for name, score in scores.items()},
        "examples": [dict(zip(("pattern", "count", "learned", "position"), row, strict=True)) for row in rows],
    }


def _stand_in(study: Study) -> SatRNN:
    """A new model of the same size, or the largest that keeps a history, trained on the text by the recipe."""
    run, source = SideRun(study.run), replace(study.source, checkpoint=None)
    model = SatRNN(min(study.sat_rnn.hidden, MAX_UNITS), study.sat_rnn.vocabulary, scale=source.scale).to(
        study.sat_rnn.wh
    )
    work = len(study.tokens) * sum(weights.numel() for weights in model.parameters())
    recipe = replace(
        study.recipe, epochs=study.recipe.epochs or min(STAND_IN_EPOCHS, STAND_IN_WORK / work), enough=None
    )
    trained, _ = source.train(run, model, study.tokens, recipe)
    assert isinstance(trained, SatRNN)
    return trained


def _figure(followed: order.Followed, checkpoints: list[int]) -> Figure:
    figure, chart = plots.axes("updates", "learned (%)", "log")
    tenth = math.ceil(len(followed.steps) / 10)
    groups = {RANKINGS[name]: np.argsort(-ranks, kind="stable")[:tenth] for name, ranks in followed.rankings.items()}
    for label, rows in (groups | {"all patterns": np.arange(len(followed.steps))}).items():
        learned = (followed.steps[rows, None] <= checkpoints).sum(0)
        chart.plot(checkpoints, 100 * learned / max(1, len(rows)), ".-", label=label)
    chart.legend(loc="upper left", fontsize="small")
    return figure
