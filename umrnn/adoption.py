"""Users' own RNNs as sat-RNNs: one tanh layer and a linear read-out, with or without an embedding.

Each tensor's role is found from its shape and, where shapes leave a choice, from its name. What stays ambiguous is
refused. Shapes: H units, E embedding dimensions, V symbols.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import permutations
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from train_harness.errors import UserError
from umrnn.model import SatRNN
from umrnn.vocabulary import BYTES, read_vocabulary

Vocab = str | Path | Sequence[str | int] | None
Roles = dict[str, str]  # a role, and the name of the tensor that has it

MATRICES = ("input", "recurrent", "read-out", "embedding")
# The first role whose pattern is found, in a name's letters and digits, is the one that the name suggests.
HINTS = {
    "recurrent": r"weighthh|^w?(hh|aa)$|^wh$|^wr(ec)?$|h2h|recurrent",
    "input": r"weightih|^w?(xh|ih|hx|ax)$|^wx$|^win$|i2h|x2h",
    "embedding": r"emb|wte|lookup",
    "read-out": r"^w?(hy|ho|hq|yh|ya)$|^w[yo]$|h2[oy]|out|head|decod|logit|dense",
}
TORCH_ROLES = {"weight_ih": "input", "weight_hh": "recurrent"}  # names that leave no doubt
OUTPUT_BIAS = r"^b(ias)?(y|o|hy|ho)$|out|head|decod"
GATED = {3: "a GRU", 4: "an LSTM"}
MAX_NESTING = 16
PROBE_LENGTH = 8  # short, so that a chaotic model has no time to part from its twin


def adopt(stored: Any, vocab: Vocab = None, name: str = "The model") -> tuple[SatRNN, list[str]]:
    """The sat-RNN that a (nested) mapping of tensors or arrays describes, and notes on how it was read."""
    tensors = dict(_tensors(stored, ""))
    _refuse_other_architectures(tensors, name)
    check_finite(tensors, name)
    matrices = {key: tensor for key, tensor in tensors.items() if tensor.ndim == 2 and not _is_bias(key, tensor)}
    vectors = {key: tensor.flatten() for key, tensor in tensors.items() if key not in matrices}
    roles, by_rows = _matrix_roles(matrices, {_module(key) for key in vectors}, name)
    wide = torch.float64 if any(tensor.dtype == torch.float64 for tensor in tensors.values()) else torch.float32
    wx, wh, wy = ((matrices[roles[role]].T if by_rows else matrices[roles[role]]).to(wide) for role in MATRICES[:3])
    if "embedding" in roles:
        wx = wx @ matrices[roles["embedding"]].to(wide).T
    hidden_biases, output_biases = _bias_roles(vectors, roles, len(wh), len(wy), name)
    bh = sum((vectors[key].to(wide) for key in hidden_biases), wh.new_zeros(len(wh)))
    by = sum((vectors[key].to(wide) for key in output_biases), wh.new_zeros(len(wy)))
    if vocab is None and len(wy) != len(BYTES):
        raise UserError(
            f"{name}: has {len(wy)} inputs, not one for each of the 256 bytes. Say what they are with "
            "model.vocab=FILE, which lists the characters in the model's order."
        )
    vocabulary = BYTES if vocab is None else read_vocabulary(vocab, len(wy))
    found = ", ".join(f"{key} as the {role} matrix" for role, key in roles.items())
    biases = (" + ".join(keys) or "zero" for keys in (hidden_biases, output_biases))
    notes = [
        "tanh is assumed: a file cannot show its nonlinearity.",
        f"Read {found}, applied as {'x @ W' if by_rows else 'W @ x'}.",
        "The hidden bias is {}, and the output's is {}.".format(*biases),
    ]
    return SatRNN.of(wx, wh, bh, wy, by, vocabulary), notes


def from_module(module: nn.Module, vocab: Vocab = None, logits: Callable[[Tensor], Tensor] | None = None) -> SatRNN:
    """The sat-RNN that equals a live module, checked against the module's own logits.

    `logits` maps tokens (T,) to the module's logits (T, V). Without it the module is called on the tokens, as a batch
    of one in either order, as indices and one-hot, and one of those calls must agree.
    """
    name = type(module).__name__
    for layer in module.modules():
        if getattr(layer, "nonlinearity", "tanh") != "tanh":
            raise UserError(f"{name}: uses {layer.nonlinearity}. Only a tanh RNN has a doubled-E Universal Model.")
    model, _ = adopt(module.state_dict(), vocab, name)
    tokens = torch.randint(len(model.vocabulary), (PROBE_LENGTH,), generator=torch.Generator().manual_seed(0))
    modes, weight = {layer: layer.training for layer in module.modules()}, next(module.parameters())
    try:
        module.eval()
        with torch.no_grad():
            ours, tokens = model(tokens)[0].log_softmax(-1), tokens.to(weight.device)
            theirs = [logits(tokens)] if logits else list(_usual_calls(module, tokens, ours.shape[1], weight.dtype))
    finally:
        for layer, training in modes.items():
            layer.training = training
    gaps = [
        (t.reshape(ours.shape).to(ours).log_softmax(-1) - ours).abs().max() for t in theirs if t.numel() == ours.numel()
    ]
    if not gaps:
        raise UserError(f"{name}: gave no logits to check. Pass logits=, a function from tokens (T,) to logits (T, V).")
    if not min(gaps) <= torch.finfo(weight.dtype).eps ** 0.5:
        raise UserError(
            f"{name}: its log-probabilities differ by {min(gaps):.2g} from those of a tanh RNN with the same weights, "
            "starting from a zero state. It computes something else."
        )
    return model


def check_finite(tensors: Mapping[str, Tensor], name: str) -> None:
    """Refuse weights that are not all numbers."""
    for key, tensor in tensors.items():
        if not tensor.isfinite().all():
            raise UserError(f"{name}: {key} holds NaN or infinite weights. Use a checkpoint from before it diverged.")


def _usual_calls(module: nn.Module, tokens: Tensor, symbols: int, dtype: torch.dtype) -> Iterator[Tensor]:
    for inputs in (tokens, nn.functional.one_hot(tokens, symbols).to(dtype)):
        for shaped in (inputs[None], inputs[:, None], inputs):
            try:
                result = module(shaped)
            except (RuntimeError, ValueError, TypeError, IndexError, AssertionError):
                continue
            yield from (t for t in (result if isinstance(result, tuple) else [result]) if isinstance(t, Tensor))


def _tensors(stored: Any, path: str, depth: int = 0) -> Iterator[tuple[str, Tensor]]:
    """Every tensor of weights by its dotted name, without an optimiser's state, counters or single numbers."""
    if isinstance(stored, np.ndarray) and stored.dtype.kind == "f":
        stored = torch.tensor(stored.astype(stored.dtype.newbyteorder("=")))
    if isinstance(stored, Tensor) and stored.is_floating_point() and stored.ndim:
        yield path, stored.detach().cpu()
    elif depth < MAX_NESTING and isinstance(stored, Mapping | list | tuple):
        children = stored if isinstance(stored, Mapping) else dict(enumerate(stored))
        for key, child in () if "param_groups" in children else children.items():
            yield from _tensors(child, f"{path}.{key}" if path else str(key), depth + 1)


def _refuse_other_architectures(tensors: Mapping[str, Tensor], name: str) -> None:
    recurrent = [tensor.shape for key, tensor in tensors.items() if _hint(key) == "recurrent" and tensor.ndim == 2]
    kinds = [GATED.get(max(shape) // max(1, min(shape))) for shape in recurrent if min(shape) > 1]
    if any(key.endswith("_reverse") for key in tensors):
        kinds.append("a bidirectional RNN")
    if sum("weight_hh" in key for key in tensors) > 1:
        kinds.append("an RNN of two or more layers, or several RNNs")
    if kind := next(filter(None, kinds), None):
        raise UserError(f"{name}: is {kind}. Only a one-layer, one-way tanh RNN has a doubled-E Universal Model.")


def _letters(key: str) -> list[str]:
    """A name's parts between dots or slashes, from the last, in lower-case letters and digits."""
    return [re.sub(r"[^a-z0-9]", "", part) for part in reversed(re.split("[./]", key.lower()))]


def _hint(key: str) -> str | None:
    return next((role for part in _letters(key)[:2] for role, hint in HINTS.items() if re.search(hint, part)), None)


def _is_bias(key: str, tensor: Tensor) -> bool:
    """NumPy programs keep biases as columns. A matrix of one unit's weights is named as weights are."""
    return 1 in tensor.shape and not _letters(key)[0].startswith("w")


def _module(key: str) -> str:
    return key.rpartition(".")[0]


def _fits(shapes: Mapping[str, Sequence[int]], by_rows: bool) -> bool:
    (units, width), recurrent, (symbols, read) = (shapes[role][:: -1 if by_rows else 1] for role in MATRICES[:3])
    return tuple(recurrent) == (units, read) == (units, units) and shapes.get("embedding", (width, width)) == (
        symbols,
        width,
    )


def _suits_torch(roles: Roles, by_rows: bool) -> bool:
    """Whether a reading takes each of `nn.RNN`'s and `nn.RNNCell`'s own matrices for what it is."""
    known = [(role, own) for role, key in roles.items() for name, own in TORCH_ROLES.items() if name in key]
    return all(role == own and not by_rows for role, own in known)


def _suggests_rows(roles: Roles, matrices: Mapping[str, Tensor]) -> bool:
    """Whether x @ W rivals the usual W @ x, which fits the same shapes with the input and the read-out exchanged."""
    first, last, stored = roles["input"], roles["read-out"], list(matrices)
    named = _hint(first) == "input" or _hint(last) == "read-out"
    in_order = stored.index(first) < stored.index(last) and not first.endswith(".weight")
    return (named or in_order) and matrices[first].shape != matrices[last].shape


def _matrix_roles(matrices: Mapping[str, Tensor], biased: set[str], name: str) -> tuple[Roles, bool]:
    """Each matrix's role, and whether they multiply row vectors. `biased` names the modules that have a bias."""
    listed = ", ".join(f"{key} {tuple(tensor.shape)}" for key, tensor in list(matrices.items())[:8]) or "no matrices"
    orders = permutations(matrices) if len(matrices) in (3, 4) else iter(())
    readings = [
        (roles, by_rows)
        for roles in (dict(zip(MATRICES, order, strict=False)) for order in orders)
        for by_rows in (False, True)
        if _fits({role: matrices[key].shape for role, key in roles.items()}, by_rows) and _suits_torch(roles, by_rows)
    ]
    if not readings:
        raise UserError(
            f"{name}: is not a one-layer RNN with a linear read-out. That has matrices (H, V), (H, H) and (V, H), "
            f"or (H, E) and an embedding (V, E) for the first. This has {listed}."
        )

    if not all(by_rows for _, by_rows in readings):
        readings = [(roles, by_rows) for roles, by_rows in readings if not by_rows or _suggests_rows(roles, matrices)]

    def merit(reading: tuple[Roles, bool]) -> tuple[int, bool]:
        roles = reading[0]
        return sum(_hint(key) == role for role, key in roles.items()), _module(roles["read-out"]) in biased

    top = max(map(merit, readings))
    best, *rivals = (reading for reading in readings if merit(reading) == top)
    if any(not matrices[key].equal(matrices[best[0][role]]) for roles, _ in rivals for role, key in roles.items()):
        raise UserError(f"{name}: cannot tell which is which of {listed}. Name them Wx, Wh, Wy and embedding.")
    return best


def _bias_roles(
    vectors: Mapping[str, Tensor], roles: Roles, units: int, symbols: int, name: str
) -> tuple[list[str], list[str]]:
    """The names of the hidden layer's biases, and of the read-out's."""
    hidden: list[str] = []
    output: list[str] = []
    layers = {_module(roles["input"]), _module(roles["recurrent"])}
    for key, vector in vectors.items():
        is_output = len(vector) == symbols
        if units == symbols:
            own_module = _module(key) == _module(roles["read-out"]) and _module(key) not in layers
            is_output = own_module or bool(re.search(OUTPUT_BIAS, _letters(key)[0]))
        stranger = re.search(r"^(h0|hprev|init|hidden$|state|weight|gamma|scale)|norm", _letters(key)[0])
        if stranger or len(vector) != (symbols if is_output else units):
            raise UserError(
                f"{name}: {key} has no place in a one-layer RNN that starts from a zero state. Leave it out."
            )
        (output if is_output else hidden).append(key)
    unnamed = units == symbols and any(not _letters(key)[0].startswith(("bh", "bias")) for key in hidden)
    odd_pair = len({bool(re.search("^b|bias", _letters(key)[0])) for key in hidden}) > 1  # a bias, and perhaps a state
    if len(hidden) > 2 or len(output) > 1 or unnamed or odd_pair:
        raise UserError(f"{name}: cannot tell which of {', '.join(vectors)} are the biases. Name them bh and by.")
    return hidden, output
