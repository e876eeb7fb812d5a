"""Users' own networks: a stack of recurrent layers under a linear read-out, with or without an embedding.

An embedding is folded into the first layer, which changes no logit. Shapes: I inputs, H units, R sums, O outputs.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor, nn

from train_harness.errors import UserError
from umrnn import roles as roles_of
from umrnn.cells import CELLS, GRU, LSTM, Cell, Layer
from umrnn.model import Network
from umrnn.readings import Reading, gather
from umrnn.roles import Roles, Tensors
from umrnn.stacked import network
from umrnn.vocabulary import BYTES, Vocabulary, read_vocabulary

Vocab = str | Path | Sequence[str | int] | None
Nonlinearity = Literal["auto", "tanh", "relu"]
GATED = {len(cell.gates): cell for cell in (GRU, LSTM)}
GATE_ORDERS = {GRU.name: ("rzn", "zrn"), LSTM.name: ("ifgo", "ifog", "iofg", "igfo")}  # PyTorch's come first
MAX_NESTING = 16
PROBE_LENGTH = 8  # short, so that a chaotic model has no time to part from its twin


def adopt(
    stored: Any, vocab: Vocab = None, name: str = "The model", labels: Vocab = None, nonlinearity: Nonlinearity = "auto"
) -> list[Reading]:
    """Every network that a (nested) mapping of tensors or arrays may describe, with notes on how each was read."""
    everything = dict(_tensors(stored, ""))
    entries = stored.items() if isinstance(stored, Mapping) else ()
    dictionaries = [str(key) for key, entry in entries if isinstance(entry, Mapping)]
    try:
        kept = roles_of.without_extras(everything)
        roles_of.refuse_unsupported(kept)
        oddities = dict(roles_of.find(kept, dictionaries))
    except UserError as error:
        raise UserError(f"{name}: {error}.") from None

    def read(roles: Roles) -> Iterator[Reading]:
        for each in _readings(roles, everything, name, vocab or _listed_symbols(stored), labels, nonlinearity):
            yield each._replace(oddity=each.oddity + oddities[roles])

    return gather(sorted(oddities, key=oddities.__getitem__), read)


def _readings(
    roles: Roles, tensors: Tensors, name: str, vocab: Vocab, labels: Vocab, nonlinearity: Nonlinearity
) -> Iterator[Reading]:
    used = {key: tensors[key] for key in (*roles.matrices, *(key for keys in roles.biases for key in keys))}
    check_finite(used, name)
    wide = torch.float64 if any(tensor.dtype == torch.float64 for tensor in used.values()) else torch.float32
    used = {key: tensor.to(wide) for key, tensor in used.items()}
    wy = used[roles.read_out].T if roles.by_rows else used[roles.read_out]
    by = sum((used[key].flatten() for key in roles.biases[-1]), wy.new_zeros(len(wy)))
    found = [f"{key} as the {role} matrix" for key, role in roles.matrices.items()]
    *hidden, last = (" + ".join(keys) or "zero" for keys in roles.biases)
    side = "x @ W" if roles.by_rows else "W @ x"
    notes = [
        f"Read {', '.join(found)}, applied as {side}.",
        f"The hidden bias is {', then '.join(hidden)}, and the output's is {last}.",
    ]
    if others := [key for key in tensors if key not in used]:
        notes.append(f"Left out as no part of the model: {', '.join(others[:12])}{', ...' if others[12:] else ''}.")
    gated = [GATED.get(max(used[key].shape) // min(used[key].shape)) for _, key in roles.layers]
    if all(gated) and nonlinearity != "auto":
        raise UserError(f"model.nonlinearity={nonlinearity}: {name} has only gated cells, which fix their own.")
    plain = ("tanh", "relu") if nonlinearity == "auto" else (nonlinearity,)
    kinds = list(dict.fromkeys(gated))
    for chosen in product(*(plain if kind is None else _gate_orders(kind, roles) for kind in kinds)):
        layers = []
        for n, kind in enumerate(gated):
            choice = chosen[kinds.index(kind)]
            cell = kind or CELLS[choice]
            layers.append(_layer(roles, n, used, cell, choice if kind else cell.gates, name))
        if roles.embedding:
            layers[0] = layers[0]._replace(wx=layers[0].wx @ used[roles.embedding].T)
        vocabulary = _vocabulary(vocab, layers[0].wx.shape[1], "inputs")
        outputs = (
            vocabulary if labels is None and len(wy) == len(vocabulary) else _vocabulary(labels, len(wy), "outputs")
        )
        choices, oddity, ordered = [*found, side], 0, list[str]()
        for kind, choice in zip(kinds, chosen, strict=True):
            if kind is None:
                choices.append(f"model.nonlinearity={choice}")
            elif not roles.is_torchs:
                choices.append(f"gates in the order {', '.join(choice)}")
                ordered.append(f"Read the {kind.name.upper()}'s {choices[-1]}.")
                oddity += choice != _gate_orders(kind, roles)[0]
        yield Reading(network(layers, wy, by, vocabulary, outputs), (*notes, *ordered), tuple(choices), oddity)


def _gate_orders(cell: Cell, roles: Roles) -> tuple[str, ...]:
    """The orders in which a file may stack a cell's gates, the usual one first. For x @ W that is Keras's."""
    if roles.is_torchs:
        return (cell.gates,)
    orders = GATE_ORDERS[cell.name]
    return orders[::-1] if cell is GRU and roles.by_rows else orders


def _layer(roles: Roles, n: int, tensors: Tensors, cell: Cell, order: str, name: str) -> Layer:
    wx, wh = (tensors[key].T if roles.by_rows else tensors[key] for key in roles.layers[n])
    biases, zero = [row for key in roles.biases[n] for row in tensors[key].reshape(-1, len(wh))], wh.new_zeros(len(wh))
    if cell is GRU and len(biases) == 1 and roles.by_rows:
        raise UserError(
            f"{name}: is a GRU that resets before its matrix (Keras's reset_after=False), which is not supported."
        )
    if len(biases) == 1 and roles.is_recurrent_bias(roles.biases[n][0]):
        biases.insert(0, zero)
    stored = (each.chunk(len(order)) for each in [wx, wh, *biases, zero, zero][:4])
    return Layer(cell, *(torch.cat([gates[order.index(gate)] for gate in cell.gates]) for gates in stored))


def _vocabulary(source: Vocab, size: int, side: str) -> Vocabulary:
    if source is not None:
        return read_vocabulary(source, size, side)
    return BYTES if size == len(BYTES) else Vocabulary.indices(size)


def _listed_symbols(stored: Any) -> list[str] | None:
    """The vocabulary that NumPy programs save beside their weights."""
    for key in ("chars", "vocab", "itos") if isinstance(stored, Mapping) else ():
        if isinstance(symbols := stored.get(key), np.ndarray) and symbols.dtype.kind == "U" and symbols.ndim == 1:
            return list(map(str, symbols))
    return None


def from_module(
    module: nn.Module, vocab: Vocab = None, logits: Callable[[Tensor], Tensor] | None = None, labels: Vocab = None
) -> Network:
    """The network that equals a live module, checked against the module's own outputs.

    `logits` maps tokens (T,) to the module's logits (T, O). Without it the module is called on tokens and on values, as
    a batch of one in either order, and with or without a state of None. One of those calls must agree, at every step
    or at the last.
    """
    name, weight = type(module).__name__, next(module.parameters())
    modes, gaps = {layer: layer.training for layer in module.modules()}, list[tuple[float, Network]]()
    try:
        module.eval()
        for reading in adopt(module.state_dict(), vocab, name, labels):
            gaps += [(gap, reading.model) for gap in _gaps(reading.model, module, logits, weight)]
    finally:
        for layer, training in modes.items():
            layer.training = training
    if not gaps:
        raise UserError(f"{name}: gave no logits to check. Pass logits=, a function from tokens (T,) to logits (T, O).")
    gap, model = min(gaps, key=lambda pair: pair[0])
    if not gap <= torch.finfo(weight.dtype).eps ** 0.5:
        raise UserError(
            f"{name}: its outputs differ by {gap:.2g} from those of {model.description} with the same weights, "
            "starting from a zero state. It computes something else."
        )
    return model


@torch.no_grad()
def _gaps(model: Network, module: nn.Module, logits: Callable[[Tensor], Tensor] | None, weight: Tensor) -> list[float]:
    """How far from `model`'s outputs each result of calling the module is, as logits or as probabilities."""
    generator, width, gaps = torch.Generator().manual_seed(0), len(model.vocabulary), []
    tokens = torch.randint(width, (PROBE_LENGTH,), generator=generator)
    for inputs in (tokens, torch.randn(PROBE_LENGTH, width, generator=generator).to(model.wy))[: 1 if logits else 2]:
        ours = model(inputs)[0]
        given = inputs.to(weight) if inputs.is_floating_point() else inputs.to(weight.device)
        for theirs in [logits(given)] if logits else _usual_calls(module, given):
            if theirs.numel() in (ours.numel(), ours.shape[1]):
                theirs = theirs.reshape(-1, ours.shape[1]).to(ours)
                last, single = ours[-len(theirs) :], ours.shape[1] == 1
                forms = (last, last.sigmoid()) if single else (last, last.log_softmax(1), last.softmax(1))
                gaps += [(theirs - form).abs().max().nan_to_num(torch.inf).item() for form in forms]
    return gaps


def check_finite(tensors: Mapping[str, Tensor], name: str) -> None:
    """Refuse weights that are not all numbers."""
    for key, tensor in tensors.items():
        if not tensor.isfinite().all():
            raise UserError(f"{name}: {key} holds NaN or infinite weights. Use a checkpoint from before it diverged.")


def _usual_calls(module: nn.Module, inputs: Tensor) -> Iterator[Tensor]:
    for shaped, state in product((inputs[None], inputs[:, None], inputs), ((), (None,))):
        try:
            result = module(shaped, *state)
        except (RuntimeError, ValueError, TypeError, IndexError, AssertionError, AttributeError):
            continue
        yield from (t for t in (result if isinstance(result, tuple) else [result]) if isinstance(t, Tensor))


def _tensors(stored: Any, path: str, depth: int = 0) -> Iterator[tuple[str, Tensor]]:
    """Every tensor of weights by its dotted name, without an optimiser's state, counters or single numbers."""
    if isinstance(stored, np.ndarray) and stored.dtype.kind == "f":
        stored = torch.tensor(stored.astype(stored.dtype.newbyteorder("=")))
    if isinstance(stored, Tensor) and stored.is_floating_point() and stored.ndim and stored.numel():
        yield path, stored.detach().cpu()
    elif depth < MAX_NESTING and isinstance(stored, Mapping | list | tuple):
        children = stored if isinstance(stored, Mapping) else dict(enumerate(stored))
        for key, child in () if "param_groups" in children else children.items():
            yield from _tensors(child, f"{path}.{key}" if path else str(key), depth + 1)
