"""A reduced model's files: one that loads, and SN files to read. Shapes: V symbols, S spaces of K events."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from train_harness import checkpoints
from train_harness.errors import UserError
from umrnn.files import sn
from umrnn.listing import NO_GATE
from umrnn.spaces.model import SpaceModel
from umrnn.vocabulary import Vocabulary

MODEL_FILE = "reduced.pt"
PART = "space_model"


def save(model: SpaceModel, path: str | Path) -> None:
    """Write a model with its vocabulary, in a versioned file."""
    symbols = [list(symbol) for symbol in model.vocabulary.symbols]
    part = {"spaces": model.spaces, "size": model.size, "symbols": symbols, "weights": model.state_dict()}
    checkpoints.save(path, {PART: part})


def load(path: str | Path) -> SpaceModel:
    """The model that `save` wrote."""
    if (part := checkpoints.load(path).get(PART)) is None:
        raise UserError(f"{path}: not a reduced model. An analysis writes those as {MODEL_FILE}.")
    model = SpaceModel(part["spaces"], part["size"], Vocabulary(tuple(map(bytes, part["symbols"]))))
    model.load_state_dict(part["weights"], assign=True)
    return model


@torch.no_grad()
def export(model: SpaceModel, names: Sequence[Sequence[str]], folder: str | Path, decimals: int = 3) -> None:
    """Write the model as SN files, in which event k of space s is `"s<s>.<k> <its name>"`.

    A space's probabilities sum to one, and its softmax ignores a shift. So the signed weights become strengths from
    zero up with no change to any prediction.
    """
    symbols, spaces, size = len(model.vocabulary), model.spaces, model.size
    wx, wh, bh, wy, by = (weights.double().numpy(force=True) for weights in model.parameters())
    by_space = np.arange(model.hidden).reshape(size, spaces).T.flatten()
    inputs = wx[by_space].reshape(spaces, size, symbols)
    inputs = (inputs - inputs.min(1, keepdims=True)).reshape(-1, symbols)
    leaving = 2 * np.vstack([wh[by_space], wy])[:, by_space].reshape(-1, spaces, size)  # a state is 2 (p - 1 / K)
    leaving -= leaving.min(2, keepdims=True)
    inputs, leaving = inputs.round(decimals), leaving.round(decimals)
    hidden, outputs = np.split(np.concatenate([bh[by_space], by]) - leaving.mean(2).sum(1), [model.hidden])
    hidden = hidden.reshape(spaces, size)
    resting = np.concatenate([np.zeros(symbols), (hidden - hidden.min(1, keepdims=True)).flat, outputs - outputs.min()])
    strengths = np.vstack([np.pad(inputs.T, ((0, 0), (0, symbols))), leaving.reshape(-1, model.hidden).T])
    sources, destinations = np.nonzero(strengths)
    patterns = (sources, np.full_like(sources, NO_GATE), symbols + destinations, strengths[sources, destinations])
    ends = sn.event_names(model.vocabulary, 0)
    inner = [f"s{s}.{k} {name}".rstrip() for s, own in enumerate(names, 1) for k, name in enumerate(own, 1)]
    comment = "Events sN.1, sN.2, ... form one space, and start equally likely. No pattern has a mirror."
    listed = sn.Listing(
        [*ends[:symbols], *inner, *ends[symbols:]], resting.round(decimals), *patterns, symbols, symbols
    )
    sn.save(sn.statements(listed, comment), folder)
