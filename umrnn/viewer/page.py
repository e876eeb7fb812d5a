"""Writes the page: its template, style and scripts, and the study as JSON.

The page holds the weights and traces a prediction when it is chosen, so its size does not grow with the depth.
"""

import base64
import json
import math
from collections.abc import Sequence
from numbers import Real
from pathlib import Path
from string import Template
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from umrnn.ablation import gives_supports
from umrnn.effects import replacements
from umrnn.files import sn
from umrnn.layered_um import LayeredUM
from umrnn.model import Network
from umrnn.study import Block, Plot, Study
from umrnn.tables import Events, Position, Table
from umrnn.viewer.blocks import Code, Graph, Track
from umrnn.vocabulary import Vocabulary

FILE = "sn-view.html"
FOLDER = Path(__file__).parent
SCRIPTS = (
    *("data", "kernel", "network", "parts", "gradient", "trace"),  # the model
    *("elements", "selection", "events"),  # what the views share
    *("surprises", "text", "find", "details", "diagram", "predictions", "fans"),
    *("tracks", "graph", "reports", "main"),
)
STRIDE = 16  # between stored states: too few steps for a chaotic model to magnify the browser's own rounding
MAX_POSITIONS = 2**17
MAX_NUMBERS = 2**21  # in the stored states, and again in real-valued inputs and targets
MAX_PATTERNS = 2**18
MAX_WEIGHTS = 2**25
SHOWN_VALUES = 3  # of a real-valued input or target


def render(study: Study) -> str:
    """The page for a study."""
    parts = {"summary": _summary(study), "events": _events(study), "pages": _pages(study)}
    data = json.dumps(parts | _network(study) | _text(study), allow_nan=False, separators=(",", ":"))
    files = ("page.html", "style.css", *(f"{name}.js" for name in SCRIPTS))
    template, style, *scripts = ((FOLDER / name).read_text("utf-8") for name in files)
    return Template(template).substitute(style=style, script="\n".join(scripts), data=data.replace("<", "\\u003c"))


def _packed(values: ArrayLike | Tensor, dtype: str = "<f4") -> str:
    numbers = values.numpy(force=True) if isinstance(values, Tensor) else values
    return base64.b64encode(np.asarray(numbers, dtype).tobytes()).decode()


def _fits(model: Network) -> bool:
    return sum(weights.numel() for weights in model.parameters()) <= MAX_WEIGHTS


def _summary(study: Study) -> dict[str, Any]:
    summary, notes = study.summary, list(study.summary["notes"])
    if not _fits(study.model):
        notes.append(f"Warning: a page holds at most {MAX_WEIGHTS:,} weights, so this one explains no predictions.")
    scores = ("RNN", "bpc", "bpc"), ("RNN", "mse", "MSE"), ("UM", "um_bpc", "bpc")
    return {
        "model": summary["model"],
        "cells": study.model.description,
        "text": summary["data"],
        "scores": [(whose, f"{summary[key]:.4f}", unit) for whose, key, unit in scores if summary.get(key) is not None],
        "notes": notes,
    }


def _network(study: Study) -> dict[str, Any]:
    model = study.model
    layers, wy = (model.layers, model.wy) if _fits(model) else ([], model.wy[:0])
    return {
        "layers": [
            {"cell": cell.name, "parts": len(cell.parts), "events": cell.events, "bx": _packed(bx), "bh": _packed(bh)}
            for cell, _, _, bx, bh in layers
        ],
        "matrices": [*(_packed(matrix) for layer in layers for matrix in (layer.wx, layer.wh)), _packed(wy)],
        "by": _packed(model.by),
        "outputsHaveSupport": gives_supports(model, study.data.has_real_targets),
        "inputNames": model.vocabulary.labels,
        "unitNames": model.unit_names,
        "sumNames": model.sum_names,
        "outputNames": model.outputs.labels,
    }


def _text(study: Study) -> dict[str, Any]:
    """As much of the traced data as a browser handles with ease, and the state before every `STRIDE`th step."""
    model, whole = study.model, study.model.read(study.data)
    width = whole.inputs[0].numel() + whole.targets[0].numel()
    limits = MAX_POSITIONS, STRIDE * MAX_NUMBERS // model.hidden, MAX_NUMBERS // width
    data = whole.head(min(len(study.sparsity.counts), *limits))
    anchors = [states[(-1 - start) % STRIDE :: STRIDE].clone() for start, states in model.blocks(data)]
    others, weights = replacements(model, whole)
    tokens, inputs = numbered(torch.cat([data.inputs, others]), model.vocabulary)
    targets, outcomes = numbered(data.targets, model.outputs)
    return {
        "inputs": inputs,
        "outcomes": outcomes,
        "isSpaced": data.inputs.is_floating_point() or bool(model.vocabulary.separator),
        "positions": len(whole),
        "starts": data.bounds[:-1].tolist(),
        "tokens": _packed(tokens[: len(data)], "<i4"),
        "targets": _packed(targets.where(data.scored, -1), "<i4"),
        "surprisal": _packed(model.surprisal(data)),
        "replacements": _packed(tokens[len(data) :], "<i4"),
        "replacementWeights": _packed(weights),
        "stride": STRIDE,
        "anchors": _packed(torch.cat([model.wy.new_zeros(1, model.hidden), *anchors])),
        "depth": study.trace.depth,
        "thresholds": study.sparsity.thresholds,
        "active": _packed(study.sparsity.active(study.trace.scoring)[: len(data)].sum(-1), "<i4"),
    }


def numbered(steps: Tensor, vocabulary: Vocabulary) -> tuple[Tensor, dict[str, Any]]:
    """A number for each step's input or target, and what the numbers stand for. A symbol has a character a byte."""
    if not steps.is_floating_point():
        symbols = [symbol.decode("latin-1") for symbol in vocabulary.symbols]
        return steps, {"labels": vocabulary.labels, "symbols": symbols, "vectors": None}
    # Rows are compared by their bits, since NaN, which marks a value as unscored, differs from itself.
    bits, numbers = steps.float().view(torch.int32).unique(dim=0, return_inverse=True)
    vectors = bits.view(torch.float32)
    labels = list(map(_spelled, vectors.tolist()))
    symbols = [label.encode().decode("latin-1") for label in labels]
    return numbers, {"labels": labels, "symbols": symbols, "vectors": _packed(vectors)}


def _spelled(values: Sequence[float]) -> str:
    """A few values in full; of many, those that are not zero, by index."""
    if len(values) <= SHOWN_VALUES:
        return ",".join(f"{value:.3g}" for value in values)
    entries = [f"{index}:{value:.3g}" for index, value in enumerate(values) if value] or ["0"]
    return ",".join(entries[:SHOWN_VALUES]) + ("…" if len(entries) > SHOWN_VALUES else "")


def _events(study: Study) -> dict[str, Any] | None:
    """The SN files' events, and their patterns strongest first. The files may round, so exact strengths order them."""
    if (listing := study.listing) is None:
        return None
    exact = sn.listing(LayeredUM.from_rnn(study.model))
    every, written = (each.sources * len(each.names) + each.destinations for each in (exact, listing))  # ascending
    kept = np.argsort(-exact.strengths[np.searchsorted(every, written)], kind="stable")[:MAX_PATTERNS]
    return {
        "names": listing.names,
        "supports": _packed(listing.supports, "<f8"),
        "patterns": len(listing.strengths),
        "sources": _packed(listing.sources[kept], "<i4"),
        "gates": _packed(listing.gates[kept], "<i4"),
        "destinations": _packed(listing.destinations[kept], "<i4"),
        "strengths": _packed(listing.strengths[kept], "<f8"),
    }


def _pages(study: Study) -> list[dict[str, Any]]:
    return [{"title": title, "blocks": list(map(_block, blocks))} for title, blocks in study.pages.items()]


def _block(block: Block) -> dict[str, Any]:
    match block:
        case Plot(caption, png):
            return {"kind": "plot", "caption": caption, "png": base64.b64encode(png).decode()}
        case Table(caption, header, rows):
            cells = [list(map(_cell, row)) for row in rows]
            return {"kind": "table", "caption": caption, "header": list(header), "rows": cells}
        case Code() | Track() | Graph():
            return {"kind": type(block).__name__.lower(), **block._asdict()}
    return {"kind": "paragraph", "text": block}


def _cell(cell: object) -> object:
    match cell:
        case Events(numbers):
            return {"events": [int(number) for number in numbers]}
        case Position(t):
            return {"t": int(t)}
    return float(cell) if isinstance(cell, Real) and math.isfinite(cell) else str(cell)
