"""How likely each statement is before any learning. The figures are logits, and the same for every task."""

from collections import Counter

import torch
from torch import Generator, Tensor
from torch.nn.functional import one_hot

from tensor_computer.learn.gradient.joint.trials import Trial
from tensor_computer.statements.forms import Family
from tensor_computer.statements.vocabulary import FIRST_OPERAND, KIND, VARIABLE

# A load pays only once something reads it, so it has to be there already. Doing nothing pays at once.
FAMILIES = {Family.LOAD: 2.0, Family.EMPTY: -3.0, Family.RETURN: -1.0}
FAMILY_SPREAD = 1.0  # each slot of each program has leanings of its own
INDEX = 3.0  # an element whose index is a counter or an argument
NEIGHBOUR = -1.5  # the element before or after that
CONSTANT, LENGTH = -1.0, -2.0  # as operands, with which it is easy to fit only short cases
STARTS = {0: 4.0, 1: 2.0}  # of a counted loop that stops short of its bound, as one over an array does
HEADER_SPREAD = 2.0


def slot_prior(trial: Trial, programs: int, generator: Generator) -> Tensor:
    """(programs, slots, statements): a family is chosen, then a statement in it, with every kind equally likely."""
    vocabulary, statements = trial.vocabulary, trial.statements.tolist()
    sizes, indices = Counter(each[KIND] for each in statements), {*trial.arguments, *trial.counters}
    forms, leanings = [vocabulary.forms[each[KIND]] for each in statements], []
    for form, statement in zip(forms, statements, strict=True):
        operands = {*statement[FIRST_OPERAND:][: form.operands]}
        lengths = operands & {*vocabulary.lengths}
        leaning = CONSTANT * sum(operand < VARIABLE for operand in operands) + LENGTH * len(lengths)
        if form.family in (Family.LOAD, Family.STORE):
            leaning += INDEX if operands <= indices - lengths else 0.0
            leaning += NEIGHBOUR if form.name.endswith(("_next", "_previous")) else 0.0
        leanings.append(leaning)
    families = torch.tensor([form.family for form in forms])
    within = torch.tensor(leanings).exp() / torch.tensor([sizes[each[KIND]] for each in statements])
    within /= (within @ one_hot(families).float())[families]
    shape, device = (programs, sum(trial.blocks), len(Family)), generator.device
    chosen = FAMILY_SPREAD * torch.randn(shape, generator=generator, device=device).cpu()
    return within.log() + (chosen + torch.tensor([FAMILIES.get(family, 0.0) for family in Family]))[..., families]


def header_prior(trial: Trial, programs: int, generator: Generator) -> Tensor:
    """(programs, headers). Each program leans its own way: a blend of headers would serve as a random number."""
    forms = trial.vocabulary.forms
    leanings = [
        STARTS.get(header[FIRST_OPERAND], 0.0) if forms[header[KIND]].name in ("for_up", "for_down") else 0.0
        for header in trial.headers.tolist()
    ]
    noise = torch.randn(programs, len(leanings), generator=generator, device=generator.device)
    return torch.tensor(leanings) + HEADER_SPREAD * noise.cpu()
