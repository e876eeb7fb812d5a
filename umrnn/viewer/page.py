"""Writes the page: its template, style and scripts, and the study as JSON.

The page holds the weights and traces a prediction when it is chosen, so its size does not grow with the depth.
"""

import base64
import json
import math
from numbers import Real
from pathlib import Path
from string import Template
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike

from umrnn.files import sn
from umrnn.study import Block, Events, Plot, Position, Study, Table
from umrnn.um import UniversalModel

FILE = "sn-view.html"
FOLDER = Path(__file__).parent
SCRIPTS = ("data.js", "trace.js", "elements.js", "text.js", "diagram.js", "predictions.js", "events.js", "main.js")
STRIDE = 16  # between stored states: too few steps for a chaotic model to magnify the browser's own rounding
MAX_POSITIONS = 2**17
MAX_STATE_NUMBERS = 2**21
MAX_PATTERNS = 2**18


def render(study: Study, um: UniversalModel) -> str:
    """The page for a study, with `um` as the SN files have it."""
    data = json.dumps({**_model(study), **_text(study), **_events(um), "pages": _pages(study)}, allow_nan=False)
    template, style, *scripts = ((FOLDER / name).read_text("utf-8") for name in ("page.html", "style.css", *SCRIPTS))
    return Template(template).substitute(style=style, script="\n".join(scripts), data=data.replace("<", "\\u003c"))


def _packed(values: ArrayLike | torch.Tensor, dtype: str = "<f4") -> str:
    numbers = values.numpy(force=True) if isinstance(values, torch.Tensor) else values
    return base64.b64encode(np.asarray(numbers, dtype).tobytes()).decode()


def _model(study: Study) -> dict[str, Any]:
    model = study.model
    return {
        "hidden": model.hidden,
        "symbols": [list(symbol) for symbol in model.vocabulary.symbols],
        "labels": model.vocabulary.labels,
        "weights": {name: _packed(weights) for name, weights in model.named_parameters()},
        "summary": {key: study.summary[key] for key in ("model", "data", "bpc", "um_bpc", "notes")},
    }


def _text(study: Study) -> dict[str, Any]:
    """As much of the traced text as a browser handles with ease, and the state before every `STRIDE`th symbol."""
    model = study.model
    positions = min(len(study.traced) - 1, MAX_POSITIONS, STRIDE * MAX_STATE_NUMBERS // model.hidden)
    tokens = model.tokens(study.tokens[: positions + 1])
    anchors = [states[STRIDE - 1 :: STRIDE].clone() for _, states in model.blocks(tokens)]
    return {
        "tokens": _packed(tokens, "<i4"),
        "length": len(study.tokens),
        "surprisal": _packed(model.surprisal(tokens)),
        "stride": STRIDE,
        "anchors": _packed(torch.cat([model.wh.new_zeros(1, model.hidden), *anchors])),
        "depth": study.trace.depth,
        "scoring": study.trace.scoring,
        "thresholds": study.sparsity.thresholds,
        "active": _packed(study.sparsity.active(study.trace.scoring)[:positions].sum(-1), "<i4"),
    }


def _events(um: UniversalModel) -> dict[str, Any]:
    sources, destinations, strengths = sn.patterns(um)
    kept = np.argsort(-strengths, kind="stable")[:MAX_PATTERNS]
    return {
        "names": sn.event_names(um.vocabulary, um.hidden),
        "supports": _packed(sn.supports(um)),
        "patternCount": len(strengths),
        "sources": _packed(sources[kept], "<i4"),
        "destinations": _packed(destinations[kept], "<i4"),
        "strengths": _packed(strengths[kept], "<f8"),
    }


def _pages(study: Study) -> list[dict[str, Any]]:
    return [{"title": title, "blocks": list(map(_block, blocks))} for title, blocks in study.pages.items()]


def _block(block: Block) -> dict[str, Any]:
    match block:
        case Plot(caption, png):
            return {"caption": caption, "png": base64.b64encode(png).decode()}
        case Table(caption, header, rows):
            return {"caption": caption, "header": list(header), "rows": [list(map(_cell, row)) for row in rows]}
    return {"text": block}


def _cell(cell: object) -> object:
    match cell:
        case Events(numbers):
            return {"events": [int(number) for number in numbers]}
        case Position(t):
            return {"t": int(t)}
    return float(cell) if isinstance(cell, Real) and math.isfinite(cell) else str(cell)
