"""The parameters: logits for every field of every slot, in many programs that learn independently."""

from collections import Counter

import numpy as np
import torch
from torch import Generator, Tensor, nn

from tensor_computer.soft.bits import straight_through
from tensor_computer.soft.rows import LOOPS, Choices
from tensor_computer.statements.forms import Family, Form
from tensor_computer.statements.vocabulary import EMPTY, FIELDS, FIRST_OPERAND, KIND, TARGET, VARIABLE, Row, Vocabulary

MOST_CONSTANTS = 8
START_MARGIN = 6.0  # how far a starting program's choices are ahead, in logits


def soft_enough(form: Form) -> bool:
    """Whether gradients take a statement on. A soft program has no scratch or deep stack, and passes whole arrays."""
    return not form.needs_room and (not form.callee or form.name == f"call_{form.callee.name}")


def choices_for(vocabulary: Vocabulary, *, temporaries: int, loops: bool, start: Row | None) -> Choices:
    """The arguments, the first few locals and constants, and whatever else the starting program uses."""
    kinds = {
        kind for kind, form in enumerate(vocabulary.forms) if (loops or form.family not in LOOPS) and soft_enough(form)
    }
    values = {*vocabulary.readable} - {*vocabulary.locals[temporaries:]} | {*vocabulary.constants[:MOST_CONSTANTS]}
    for slot in [] if start is None else start.tolist():
        form = vocabulary.forms[slot[KIND]]
        kinds.add(slot[KIND])
        values.update(slot[TARGET if form.has_target else FIRST_OPERAND : FIRST_OPERAND + form.operands])
    variables, constants = (sorted(value for value in values if (value >= VARIABLE) == side) for side in (True, False))
    return Choices(vocabulary, tuple(sorted(kinds)), tuple(variables), tuple(constants))


class RowSelectors(nn.Module):
    """Logits drawn with a standard deviation of `spread`, and lower for the statements of a large family."""

    def __init__(
        self, choices: Choices, rows: int, slots: int, spread: float, generator: Generator, start: Row | None
    ) -> None:
        super().__init__()
        self.choices, device = choices, generator.device
        families = Counter[Family](form.family for form in choices.forms)
        shapes = [(rows, slots, len(values)) for values in choices.fields]
        logits = [spread * torch.randn(shape, generator=generator, device=device) for shape in shapes]
        logits[KIND] -= 0.5 * torch.tensor([families[form.family] for form in choices.forms], device=device).log()
        self.anchors = [torch.zeros(shape, device=device) for shape in shapes]
        if start is not None:
            given = torch.full((slots, FIELDS), EMPTY, device=device)
            given[: len(start)] = torch.as_tensor(start)
            for field, values in enumerate(choices.fields):
                self.anchors[field] += START_MARGIN * (given[:, field, None] == torch.tensor(values, device=device))
        self.logits = nn.ParameterList(map(torch.add, logits, self.anchors))

    @torch.no_grad()
    def decay(self, share: float | Tensor) -> None:
        """Move the logits back toward the starting program, and otherwise toward 0."""
        for logits, anchor in zip(self.logits, self.anchors, strict=True):
            logits.lerp_(anchor, share)

    @torch.no_grad()
    def one_hot(self) -> list[Tensor]:
        """Each field at its likeliest choice."""
        return [*map(straight_through, self.logits)]

    def hardened(self) -> Row:
        """Each program's likeliest choices, as (programs, slots, FIELDS)."""
        rows = np.full((*self.logits[KIND].shape[:-1], FIELDS), self.choices.targets[0], np.int64)
        for field, (values, weights) in enumerate(zip(self.choices.fields, self.one_hot(), strict=True)):
            rows[..., field] = np.array(values)[weights.argmax(-1).cpu().numpy()]
        return rows
