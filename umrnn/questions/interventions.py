"""Setting a network's state by hand: patching it from another input, and steering it while it reads or writes.

Shapes: T steps, N runs side by side, S units.
"""

from collections.abc import Iterable, Mapping, Sequence

import torch
from torch import Tensor

from train_harness.errors import UserError
from umrnn.model import Network, Tokens
from umrnn.prediction import Output, objective
from umrnn.questions.probes import Direction, Feature, direction_of
from umrnn.sequences import UNSCORED
from umrnn.tables import Table, largest

Steering = Mapping[Feature, float] | Iterable[tuple[Feature, float]]
"""Neurons or directions, and the value at which each is held."""


def _held(state: Tensor, direction: Direction, value: Tensor | float) -> Tensor:
    """The state, moved along a direction until that reads `value`."""
    return state + (value - direction(state))[..., None] * direction.shift.to(state)


@torch.no_grad()
def patch(
    model: Network,
    text: Tokens,
    other: Tokens,
    at: int,
    features: Sequence[Feature] | None = None,
    target: Output = None,
    versus: Output = None,
    count: int = 10,
) -> Table:
    """Read `text`, but take neurons or directions from the state that `other` gives after step `at`, and read on.

    The table is of the prediction after the last step, and by default of the output that `other` leads to. It has the
    `features` patched together or, without them, the whole state and then the `count` single neurons that do most.
    """
    inputs, donor = model.inputs(text), model.inputs(other)
    if not -min(len(inputs), len(donor)) <= at < min(len(inputs), len(donor)):
        raise UserError(f"at={at}: the texts have {len(inputs):,} and {len(donor):,} steps, counted from 0 or from -1.")
    states, donated = model.states(inputs), model.states(donor)
    ours, theirs = states[at], donated[at]
    names, starts = ["nothing", "the whole state"], [ours, theirs]
    if features is None:
        names += model.unit_names
        starts += list(torch.where(torch.eye(model.hidden, dtype=torch.bool, device=ours.device), theirs, ours))
    else:
        directions, patched = [direction_of(feature, model) for feature in features], ours
        for direction in directions:
            patched = _held(patched, direction, direction(theirs))
        names.append(" ".join(direction.name for direction in directions))
        starts.append(patched)
    last = torch.stack(starts)
    for step in inputs[at % len(inputs) + 1 :]:
        last = model.states(step.expand(1, len(last), *step.shape), last)[0]
    logits, single = model.read_out(last), len(model.outputs) == 1
    unknown = ours.new_full((1,), torch.nan) if single else torch.tensor(UNSCORED)
    measure = objective(model, unknown, model.read_out(donated[-1]), target, versus)
    scores = measure(logits)
    changes = scores - scores[0]
    order = [0, 1, *(2 + n for n in largest(changes[2:], count))]
    return Table(
        f"{measure.name} after the last step, with parts of the state at step {at} taken from the other text",
        ["patched", "value", "change", "first choice"],
        [[names[n], scores[n].item(), changes[n].item(), model.outputs.labels[logits[n].argmax()]] for n in order],
    )


def _directions(model: Network, steering: Steering | None) -> list[tuple[Direction, float]]:
    pairs = steering.items() if isinstance(steering, Mapping) else steering or []
    return [(direction_of(feature, model), value) for feature, value in pairs]


def _step(model: Network, inputs: Tensor, state: Tensor | None, held: list[tuple[Direction, float]]) -> Tensor:
    state = model.states(inputs[None], state)[0]
    for direction, value in held:
        state = _held(state, direction, value)
    return state


@torch.no_grad()
def steer(model: Network, text: Tokens, steering: Steering) -> Tensor:
    """The logits (T, O) after each symbol of `text`, with neurons or directions set after every step."""
    held, states = _directions(model, steering), [model.wy.new_zeros(model.hidden)]
    for inputs in model.inputs(text):
        states.append(_step(model, inputs, states[-1], held))
    return model.read_out(torch.stack(states[1:]))


@torch.no_grad()
def sample(
    model: Network,
    prompt: Tokens,
    length: int = 200,
    temperature: float = 1.0,
    steering: Steering | None = None,
    stop: str | None = None,
    seed: int = 0,
) -> str:
    """What the model writes after `prompt`, up to `length` symbols or to `stop`. `steer` explains steering."""
    if model.outputs != model.vocabulary:
        raise UserError("The model's outputs are not its inputs, so it cannot read what it writes.")
    if not 0 <= temperature < torch.inf:
        raise UserError(f"temperature={temperature}: must be a number from 0 up.")
    if (last := None if stop is None else model.vocabulary.find(stop)) is None and stop is not None:
        raise UserError(f"stop={stop!r}: the model has no such symbol.")
    held, generator, state, written = _directions(model, steering), torch.Generator().manual_seed(seed), None, []
    *earlier, token = model.tokens(prompt, 1)
    for read in earlier:
        state = _step(model, read, state, held)
    for _ in range(length):
        logits = model.read_out(state := _step(model, token, state, held)).cpu()
        gumbel = -torch.empty_like(logits).exponential_(generator=generator).log()
        token = (logits + temperature * gumbel).argmax().to(state.device)
        if int(token) == last:
            break
        written.append(int(token))
    return model.vocabulary.spell(written)
