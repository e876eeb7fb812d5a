"""The text that variables are fitted on, and the held-out text that they are scored on."""

from typing import NamedTuple

import torch

from extraction.language.corpus import Corpus
from train_harness.errors import UserError
from umrnn.model import Network
from umrnn.sequences import Sequences
from umrnn.stacked import frozen
from umrnn.study import USUAL_HELD_OUT

STRETCH = 1024  # symbols that are read from one fresh state
MAX_POSITIONS = 2**17  # to fit on; half as many are held out
MAX_NUMBERS = 2**27  # positions times the numbers in a state, and again times the symbols
MAX_WIDTH = 2**12  # of a state, and of the vocabulary
LEAST_FITTED, LEAST_HELD_OUT = 2**16, 2**14


class Texts(NamedTuple):
    """Two corpora with no position in common, and where they come from."""

    fitted: Corpus
    held_out: Corpus
    origin: str


def predicts_own_inputs(model: Network, data: Sequences) -> bool:
    """Whether this is a language model on its text: every target is the next symbol, but perhaps a sequence's last."""
    if data.inputs.is_floating_point() or data.has_real_targets or model.outputs != model.vocabulary:
        return False
    return bool(data.scored.all() and ((data.targets[:-1] == data.inputs[1:]) | (data.ages[1:] == 0)).all())


def most_positions(model: Network) -> int:
    """How many positions are fitted on. A model that is too wide is refused."""
    if (width := max(model.hidden, len(model.vocabulary), len(model.outputs))) > MAX_WIDTH:
        raise UserError(f"Variables are found in models of up to {MAX_WIDTH:,} symbols and numbers in a state.")
    return min(MAX_POSITIONS, MAX_NUMBERS // width)


def on_cpu(model: Network) -> Network:
    """A copy in float32, whose weights take no gradients."""
    return frozen(model, torch.float32).cpu()


def divided(model: Network, data: Sequences, seed: int) -> Texts:
    """A long text is cut in two. With a short one the model writes its own, and a middling one is then held out."""
    model, most = on_cpu(model), most_positions(model)
    data, generator = data.to(model.wy), torch.Generator().manual_seed(seed)
    if len(data) >= LEAST_FITTED + LEAST_HELD_OUT:
        cut = len(data) - max(LEAST_HELD_OUT, round(USUAL_HELD_OUT * len(data)))
        fitted, held_out = _spread(data.head(cut), most), _spread(data.span(cut, len(data)), most // 2)
        origin = "Fitted on {:,} symbols of the data, and scored on {:,} held out from its end."
    elif len(data) >= LEAST_HELD_OUT:
        fitted, held_out = _written(model, data, most, generator), _spread(data, most // 2)
        origin = "The data is short. Fitted on {:,} symbols that the model wrote, and scored on {:,} of the data."
    else:
        fitted, held_out = _written(model, data, most, generator), _written(model, data, most // 2, generator)
        origin = "The data is short. Fitted on {:,} symbols that the model wrote, and scored on {:,} more of them."
    return Texts(Corpus(model, fitted), Corpus(model, held_out), origin.format(len(fitted), len(held_out)))


def _spread(data: Sequences, positions: int) -> Sequences:
    """Evenly spaced stretches of the data, which do not overlap and hold at most so many positions."""
    count = max(1, min(positions, len(data)) // STRETCH)
    starts = [n * len(data) // count for n in range(count)]
    parts = [data.span(start, start + STRETCH) for start in starts]
    lengths = torch.cat([torch.zeros(1, dtype=torch.long), *(part.bounds.diff() for part in parts)])
    return Sequences(torch.cat([p.inputs for p in parts]), torch.cat([p.targets for p in parts]), lengths.cumsum(0))


@torch.no_grad()
def _written(model: Network, data: Sequences, positions: int, generator: torch.Generator) -> Sequences:
    """Samples from the model. If the data is of separate sequences, they begin as those do and are as long."""
    if data.count == 1:
        lengths = torch.full((max(1, positions // STRETCH),), STRETCH)
        starts = torch.randint(len(data), lengths.shape, generator=generator)
    else:
        numbers = torch.randint(data.count, (-(-positions * data.count // len(data)),), generator=generator)
        lengths, starts = data.bounds.diff()[numbers].clamp(max=STRETCH), data.bounds[numbers]
    tokens, state = [data.inputs[starts]], None
    for _ in range(int(lengths.max())):
        state = model.states(tokens[-1][None], state)[0]
        if not state.isfinite().all():
            raise UserError("The model's state overflows as it writes text of its own. Give it a longer text.")
        cumulative = model.read_out(state).softmax(1).cumsum(1)
        draws = torch.rand(len(state), 1, generator=generator) * cumulative[:, -1:]
        tokens.append(torch.searchsorted(cumulative, draws)[:, 0])
    return Sequences.of([row[: length + 1] for row, length in zip(torch.stack(tokens, 1), lengths, strict=True)])
