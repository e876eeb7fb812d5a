"""Choosing among the readings that a model's file and its data allow, by how well each one predicts that data.

Each reading is scored on the first 4,096 positions. One wins if it beats guessing, and leads by three standard errors
and by 2% of the loss of guessing. Outside PyTorch's own layers, a GRU's gates may be stacked as r z n or z r n, and an
LSTM's as i f g o, i f o g, i o f g or i g f o.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, Protocol, TypeVar

import torch
from torch import Tensor

from train_harness.errors import UserError
from umrnn.model import Network, Readable
from umrnn.sequences import Sequences
from umrnn.vocabulary import Vocabulary

SCORED_POSITIONS = 4096
MARGIN = 0.02  # the least lead that counts, as a share of the loss of guessing
STANDARD_ERRORS = 3
CAP = 4  # on one prediction's loss, in the same unit, so that a few wild ones do not hide a lead in their variance
EXPLODED = 1000
Candidate = TypeVar("Candidate")


class Data(Protocol):
    """What a file in `conf/data/` gives: a text, lines, or sequences."""

    def vocabularies(self, vocabulary: Vocabulary | None) -> tuple[Vocabulary, Vocabulary]:
        """The inputs and outputs of a new model, whose inputs may already be named."""

    def readings(self, model: Network, is_trained: bool = True) -> list["Reading"]:
        """Every way in which it fits this model, the likeliest first."""


class Reading(NamedTuple):
    """A model and its data as one reading has them, and what the user should know about that."""

    model: Network
    notes: tuple[str, ...] = ()
    choices: tuple[str, ...] = ()  # what sets it apart, as settings where there are any
    oddity: int = 0  # how many conventions it breaks, which decides when the data does not
    data: Readable | None = None

    def then(self, other: "Reading") -> "Reading":
        """This reading of a file, with a reading of the data for its model."""
        notes, choices = self.notes + other.notes, self.choices + other.choices
        return Reading(other.model, notes, choices, self.oddity + other.oddity, other.data)


def gather(candidates: Iterable[Candidate], read: Callable[[Candidate], Iterable[Reading]]) -> list[Reading]:
    """The readings of all candidates that `read` does not refuse. If it refuses each, the first refusal stands."""
    readings, refusals = list[Reading](), list[UserError]()
    for candidate in candidates:
        try:
            readings += list(read(candidate))
        except UserError as error:
            refusals.append(error)
    if not readings:
        raise refusals[0]
    return readings


def choose(readings: Sequence[Reading], name: str) -> Reading:
    """The clear winner, or else the usual reading among those that the data does not rule out. A tie is refused."""
    scored = len(readings) > 1 and readings[0].data is not None
    losses = [relative_losses(each.model, each.data) for each in readings if scored and each.data is not None]
    standing = _unbeaten(losses) if scored else range(len(readings))
    usual = min(readings[n].oddity for n in standing)
    first, *rivals = (n for n in standing if readings[n].oddity == usual)
    winner = readings[first]
    if rivals:
        raise UserError(_question(winner, readings[rivals[0]], name, scored))
    if not scored:
        return winner
    runner_up = min((n for n in range(len(readings)) if n != first), key=lambda n: losses[n].mean())
    ours, theirs = _differences(winner, readings[runner_up]), _differences(readings[runner_up], winner)
    verb = "Assumed" if runner_up in standing else "Chose"
    note = (
        f"{verb} {ours}: its loss is {losses[first].mean():.2g} times that of guessing, "
        f"and with {theirs} it is {losses[runner_up].mean():.2g}."
    )
    return winner._replace(notes=(*winner.notes, note))


def relative_losses(model: Network, text: Readable) -> Tensor:
    """The first predictions' losses, over that of a uniform guess or, for real targets, of guessing their mean."""
    data = model.read(text if isinstance(text, Sequences | str | bytes) else text[: SCORED_POSITIONS + 1])
    data = data.head(SCORED_POSITIONS + int(data.scored.int().argmax()))
    nats = model.surprisal(data)[data.scored].double().nan_to_num(math.inf, math.inf) * math.log(2)
    if not data.has_real_targets:
        return nats / math.log(max(2, len(model.outputs)))
    targets = data.targets[data.scored]
    spread = 0.5 * (targets - targets.nanmean(0)).square().nansum(1).mean()
    return nats / spread.clamp(min=torch.finfo(targets.dtype).eps)


def _unbeaten(losses: list[Tensor]) -> list[int]:
    """A reading that does no better than guessing rules out no other: the model may just not know this data."""
    sane = [n for n, each in enumerate(losses) if each.mean() < EXPLODED] or list(range(len(losses)))
    best = min((losses[n] for n in sane), key=torch.mean)
    return [n for n in sane if not (best.mean() < 1 - MARGIN and _leads(best.clamp(max=CAP), losses[n].clamp(max=CAP)))]


def _leads(ours: Tensor, theirs: Tensor) -> bool:
    if min(len(ours), len(theirs)) < 2:
        return False
    if len(ours) == len(theirs):
        variance = (theirs - ours).var() / len(ours)
    else:
        variance = ours.var() / len(ours) + theirs.var() / len(theirs)
    return bool(theirs.mean() - ours.mean() > max(MARGIN, STANDARD_ERRORS * float(variance.sqrt())))


def _differences(reading: Reading, other: Reading) -> str:
    return " and ".join(choice for choice in reading.choices if choice not in other.choices) or "the other order"


def _question(one: Reading, other: Reading, name: str, scored: bool) -> str:
    first, second = _differences(one, other), _differences(other, one)
    evidence = ", and neither predicts this data clearly better" if scored else ""
    if "=" in first:
        return f"{name}: the file does not say whether it needs {first} or {second}{evidence}. Add the right one."
    return (
        f"{name}: cannot tell which is which. It may have {first}, or {second}{evidence}. "
        "Name the matrices Wx, Wh, Wy and embedding."
    )
