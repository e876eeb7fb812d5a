"""Which of a user's tensors is which: found from their shapes and, where shapes leave a choice, from their names.

Shapes: I inputs, E embedding dimensions, H units, R = H times the cell's gates, O outputs.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import permutations
from typing import NamedTuple

from torch import Tensor

from train_harness.errors import UserError

Tensors = Mapping[str, Tensor]

# The first role whose pattern is found, in a name's letters and digits, is the one that the name suggests.
HINTS = {
    "recurrent": r"weighthh|^w?(hh|aa)\d*$|^wh\d*$|^wr(ec)?$|h2h|recurrent",
    "input": r"weightih|^w?(xh|ih|hx|ax)\d*$|^wx\d*$|^win$|i2h|x2h",
    "embedding": r"emb|wte|lookup|^encoder$",
    "read-out": r"^w?(hy|ho|hq|yh|ya)$|^w[yo]$|h2[oy]|out|head|decod|logit|dense",
}
TORCH_ROLES = {"weight_ih": "input", "weight_hh": "recurrent"}  # names that leave no doubt
BIAS = r"^b|bias"
OUTPUT_BIAS = r"^b(ias)?(y|o|hy|ho|q)$|out|head|decod"
RECORDS = r"^(h|hs|hprev|states)$|loss|history|sample"  # of training, and no part of the model
CLASS_WEIGHTS = r"(^|\.)(criterion|loss\w*)\.\w*weight$"
FIRST_STATE = r"(^|[._/])([hc]_?0|hidden|state|init\w*)$"
UNSUPPORTED = {
    r"_reverse$|backward_": "is bidirectional, so a prediction reads what comes after it",
    r"weight_hr": "is an LSTM with projections",
    FIRST_STATE: "starts from a learned state ({key}), and not from zero",
    r"norm|gamma|running_mean|(^|[._/])(ln|bn)\d*[._/]": "normalises its activations ({key})",
}
GATES = (1, 3, 4)
MAX_TENSORS = 512
UNNAMED = re.compile(r"arr_\d+|(.*\.)?\d+")  # as `np.savez(file, *weights)` or a list leaves them


class Roles(NamedTuple):
    """The names of the tensors in each role."""

    embedding: str | None  # (I, E)
    layers: tuple[tuple[str, str], ...]  # the input matrix (R, I) and the recurrent one (R, H), bottom first
    read_out: str  # (O, H)
    by_rows: bool  # whether all but the embedding are transposed, for x @ W
    biases: tuple[tuple[str, ...], ...] = ()  # of each layer, and then of the read-out

    @property
    def matrices(self) -> dict[str, str]:
        """Each matrix's role, in the order of their use."""
        found = {self.embedding: "embedding"} if self.embedding else {}
        for first, second in self.layers:
            found |= {first: "input", second: "recurrent"}
        return found | {self.read_out: "embedding and read-out" if self.read_out == self.embedding else "read-out"}

    @property
    def is_torchs(self) -> bool:
        """Whether the layers are PyTorch's own."""
        return "weight_hh" in self.layers[0][1]

    def is_recurrent_bias(self, key: str) -> bool:
        """Whether a bias goes with a recurrent matrix. A GRU's reset gate scales that one, and not the other."""
        return key.replace("bias", "weight") in (second for _, second in self.layers) or "hh" in _letters(key)[0]


def without_extras(tensors: Tensors) -> dict[str, Tensor]:
    """Without a first state of zeros, a loss's weights, and an optimiser's sums or averages.

    Those last repeat the names and shapes of other tensors, but for one affix.
    """
    if len(tensors) > MAX_TENSORS:
        raise UserError(f"holds {len(tensors):,} tensors, and the limit is {MAX_TENSORS}")
    pairs = [
        (key, key.replace(base, "\0", 1))
        for key in tensors
        for base in tensors
        if key != base and base in key and tensors[key].shape == tensors[base].shape
    ]
    shared = Counter(affix for key, affix in pairs if tensors[key].ndim == 2)
    copies = {key for key, affix in pairs if shared[affix] >= 3 and re.search(r"[^\W\d_]", re.sub(r"_l\d", "", affix))}
    zeros = {key for key, tensor in tensors.items() if re.search(FIRST_STATE, key.lower()) and not tensor.any()}
    extras = copies | zeros | {key for key in tensors if key.startswith("optim") or re.search(CLASS_WEIGHTS, key)}
    return {key: tensor for key, tensor in tensors.items() if key not in extras}


def refuse_unsupported(tensors: Tensors) -> None:
    """Name what no stack of cells has."""
    for pattern, cause in UNSUPPORTED.items():
        if key := next((key for key in tensors if re.search(pattern, key.lower()) and "grad" not in key), None):
            raise UserError(cause.format(key=key))


def find(tensors: Tensors, dictionaries: Sequence[str]) -> list[tuple[Roles, int]]:
    """Every assignment that fits the shapes and suits the names best, and how many conventions each breaks.

    Of a checkpoint with `dictionaries`, those are tried first, unless a tensor beside them is named for a role. Then
    all the tensors are, and last each dictionary alone, of which the first is the usual one.
    """
    parts = [{key: tensor for key, tensor in tensors.items() if key.startswith(f"{name}.")} for name in dictionaries]
    nested = {key: tensor for part in parts for key, tensor in part.items()}
    if not any(_hint(key) or re.search(BIAS, _letters(key)[0]) for key in tensors if key not in nested):
        with suppress(UserError):
            return _assignments(nested)
    try:
        return _assignments(tensors)
    except UserError:
        found = list[tuple[Roles, int]]()
        for part in parts:
            with suppress(UserError):
                found += [(roles, oddity + bool(found)) for roles, oddity in _assignments(part)]
        if not found:
            raise
        return found


def _assignments(tensors: Tensors) -> list[tuple[Roles, int]]:
    kept = {key: tensor for key, tensor in tensors.items() if not re.search(RECORDS, _letters(key)[0])}
    matrices = {key: tensor for key, tensor in kept.items() if tensor.ndim == 2 and not _is_bias(key, kept)}
    widths = Counter(size for tensor in matrices.values() for size in set(tensor.shape))
    listed = ", ".join(f"{key} {tuple(tensor.shape)}" for key, tensor in list(matrices.items())[:8]) or "no matrices"
    vectors = {key: tensor for key, tensor in kept.items() if key not in matrices}
    matrices = {key: t for key, t in matrices.items() if _hint(key) or any(widths[size] > 1 for size in t.shape)}
    fitting = [roles for roles in _arrangements(list(matrices)) if _fits(roles, matrices) and _suits_torch(roles)]
    if not fitting:
        raise UserError(
            "is not a stack of recurrent layers under one linear read-out. That has an optional embedding (I, E), "
            f"two matrices (R, I) and (R, H) for each layer, where R is H, 3 H or 4 H, and (O, H). This has {listed}"
        )
    top = max(map(_merit, fitting))
    found, errors = list[Roles](), list[UserError]()
    for roles in (roles for roles in fitting if _merit(roles) == top):
        try:
            if not any(_same(roles, other, matrices) for other in found):
                found.append(roles._replace(biases=_biases(roles, vectors, kept)))
        except UserError as error:
            errors.append(error)
    if not found:
        raise errors[0]
    return [pair for roles in found for pair in _tied_or_not(roles, matrices)]


def _tied_or_not(roles: Roles, matrices: Tensors) -> list[tuple[Roles, int]]:
    """An embedding that also serves as the read-out may be stored only once."""
    oddity, width = _oddity(roles, matrices), matrices[roles.layers[0][0]].shape[1]
    if roles.embedding or not roles.is_torchs or width != matrices[roles.read_out].shape[1]:
        return [(roles, oddity)]
    tied = roles._replace(embedding=roles.read_out)
    usual, other = (tied, roles) if _hint(roles.read_out) == "embedding" else (roles, tied)
    return [(usual, oddity), (other, oddity + 1)]


def _letters(key: str) -> list[str]:
    """A name's parts between dots or slashes, from the last, in lower-case letters and digits."""
    return [re.sub(r"[^a-z0-9]", "", part) for part in reversed(re.split("[./]", key.lower()))]


def _hint(key: str) -> str | None:
    return next((role for part in _letters(key)[:2] for role, hint in HINTS.items() if re.search(hint, part)), None)


def _module(key: str) -> str:
    return re.sub("[^./]*$", "", key)


def _family(key: str) -> tuple[str, list[int]]:
    """What the tensors of one layer share."""
    return _module(key), [int(digits[:9]) for digits in re.findall(r"\d+", key.partition(":")[0])]


def _is_bias(key: str, tensors: Tensors) -> bool:
    """NumPy programs keep biases as columns, and Keras keeps a GRU's two as rows, just after its (H, 3 H) matrix."""
    shape, last = tensors[key].shape, _letters(key)[0]
    if not UNNAMED.fullmatch(key):
        return bool(re.search(BIAS, last)) or (1 in shape and not (_hint(key) or re.search("^w|kernel", last)))
    earlier = [tensor.shape for tensor in list(tensors.values())[: list(tensors).index(key)]]
    if len(earlier) < 2 or len(earlier[-1]) != 2:
        return False
    (rows, columns), after_two = earlier[-1], len(earlier[-2]) == 2
    return (shape == (2, columns) and columns == 3 * rows and after_two) or shape in ((rows, 1), (1, columns))


def _arrangements(keys: list[str]) -> Iterator[Roles]:
    """One layer's matrices in any order. A stack's are paired by their names, or else come in the order of use."""
    orders: list[Sequence[str]] = list(permutations(keys)) if len(keys) in (3, 4) else [keys] if len(keys) > 4 else []
    recurrent = [key for key in keys if _hint(key) == "recurrent"]
    partners = {
        key: [other for other in keys if other not in recurrent and _family(other) == _family(key)] for key in recurrent
    }
    if len(keys) > 4 and recurrent and all(len(found) == 1 for found in partners.values()):
        rest = [key for key in keys if key not in partners and [key] not in partners.values()]
        by_number = sorted(recurrent, key=lambda key: _family(key)[1])
        stacks = (
            permutations(by_number) if len({_module(key) for key in recurrent}) == len(recurrent) < 4 else [by_number]
        )
        cores = [[name for key in stack for name in (partners[key][0], key)] for stack in stacks]
        orders = [
            [*ends[1:], *core, ends[0]] for core in cores for ends in permutations(rest[:3]) if len(rest) in (1, 2)
        ]
    for order in orders:
        embedding, core = (None, order[:-1]) if len(order) % 2 else (order[0], order[1:-1])
        layers = tuple(zip(core[::2], core[1::2], strict=True))
        yield from (Roles(embedding, layers, order[-1], by_rows) for by_rows in (False, True))


def _shape(key: str, roles: Roles, tensors: Tensors) -> Sequence[int]:
    """(outputs, inputs)."""
    return tensors[key].shape[:: -1 if roles.by_rows else 1]


def _fits(roles: Roles, matrices: Tensors) -> bool:
    below = matrices[roles.embedding].shape[1] if roles.embedding else None
    for first, second in roles.layers:
        (given, width), (rows, units) = _shape(first, roles, matrices), _shape(second, roles, matrices)
        if given != rows or rows not in (units * gates for gates in GATES) or below not in (None, width):
            return False
        below = units
    return _shape(roles.read_out, roles, matrices)[1] == below


def _suits_torch(roles: Roles) -> bool:
    """Whether a reading takes each of PyTorch's own recurrent matrices for what it is."""
    known = [(role, own) for key, role in roles.matrices.items() for name, own in TORCH_ROLES.items() if name in key]
    return all(role == own and not roles.by_rows for role, own in known)


def _merit(roles: Roles) -> int:
    return sum(_hint(key) == role for key, role in roles.matrices.items())


def _same(roles: Roles, other: Roles, matrices: Tensors) -> bool:
    """As tied weights make two readings."""
    pairs = zip(roles.matrices, other.matrices, strict=True)
    return roles.by_rows == other.by_rows and all(matrices[a].equal(matrices[b]) for a, b in pairs)


def _oddity(roles: Roles, matrices: Tensors) -> int:
    """W @ x is usual, but x @ W fits the same shapes with the input and the read-out exchanged."""
    stored, used = list(matrices), list(roles.matrices)
    first, last = roles.layers[0][0], roles.read_out
    layers = [key for key, _ in roles.layers]
    shuffled = layers != sorted(layers, key=lambda key: (_family(key)[1], stored.index(key)))
    if all(UNNAMED.fullmatch(key) for key in stored):  # Keras lists its weights in the order of use
        return 2 * (used != stored) + (not roles.by_rows)
    named = _hint(first) == "input" or _hint(last) == "read-out"
    in_order = stored.index(first) < stored.index(last) and not first.endswith(".weight")
    likely = (named or in_order) and matrices[first].shape != matrices[last].shape
    return shuffled + (roles.by_rows and not likely)


def _biases(roles: Roles, vectors: Tensors, tensors: Tensors) -> tuple[tuple[str, ...], ...]:
    """The names of each layer's biases, and then of the read-out's. A vector that has no place is left out."""
    owners = [*roles.layers, (roles.read_out,)]
    rows, found = [_shape(keys[0], roles, tensors)[0] for keys in owners], [list[str]() for _ in owners]
    stored, modules = list(tensors), {_module(key) for key in roles.matrices} - {""}
    for key, vector in vectors.items():
        fitting = [n for n, size in enumerate(rows) if vector.numel() == size or vector.shape == (2, size)]
        last = _letters(key)[0]
        if not fitting and not re.search(BIAS, last) and not UNNAMED.fullmatch(key) and vector.ndim < 3:
            continue
        is_foreign = roles.is_torchs and not re.search(BIAS, last)
        clues = (
            [n for n in fitting if key.replace("bias", "weight") in owners[n]],
            [n for n in fitting if UNNAMED.fullmatch(key) and stored[stored.index(key) - 1] in owners[n]],
            [n for n in fitting if re.search(OUTPUT_BIAS, last) and n == len(roles.layers)],
            [n for n in fitting if _family(key) == _family(owners[n][0]) and (_module(key) or n < len(roles.layers))],
            [] if is_foreign or (_module(key) in modules and len(modules) > 1) else fitting,
        )
        places = next((places for places in clues if len(places) == 1), None)
        if places is None or re.search("^(weight|scale)", last):
            raise UserError(f"has {key} {tuple(vector.shape)}, which is not the bias of any one layer")
        found[places[0]].append(key)
    for keys, most in zip(found, [*[2] * len(roles.layers), 1], strict=True):
        if len(keys) > most or len({bool(re.search(BIAS, _letters(key)[0])) for key in keys}) > 1:
            raise UserError(f"does not show which of {', '.join(keys)} are the biases. Name them bh and by")
    return tuple(tuple(sorted(keys, key=roles.is_recurrent_bias)) for keys in found)
