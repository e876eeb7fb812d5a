"""Programs as a policy writes them: its choices at each level, and which of them make sense where."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tensor_computer.learn.gradient.selectors import choices_for
from tensor_computer.statements.forms import Family
from tensor_computer.statements.idle import idle_when
from tensor_computer.statements.vocabulary import EMPTY, FIELDS, FIRST_OPERAND, KIND, TARGET, Row, Vocabulary

# A decision is the high-level action, then the slot's fields. The actions after these two call each routine on offer.
ACTION, FIRST_FIELD = 0, 1
TERMINATE, EMIT = 0, 1
FORBIDDEN, IDLE = -1e9, -8.0  # added to a logit. An idle choice is only unlikely, since a program to clone may make it.
ENDING = -1.5  # for terminating: an untrained policy should write several statements


class ActionSpace:
    """The values that each field may take, and what each kind of statement does with them."""

    def __init__(self, vocabulary: Vocabulary, temporaries: int, start: Row | None) -> None:
        choices, forms = choices_for(vocabulary, temporaries=temporaries, loops=True, start=start), vocabulary.forms
        self.vocabulary, self.variables = vocabulary, np.array(choices.variables)
        operands = np.array(choices.variables + choices.constants)
        self.values = [np.arange(len(forms)), self.variables, *[operands] * max(form.operands for form in forms)]
        callees = [*dict.fromkeys(form.callee.name for form in forms if form.callee)]
        self.actions = np.array([EMIT + 1 + callees.index(form.callee.name) if form.callee else EMIT for form in forms])
        self.actions[EMPTY] = TERMINATE
        self.sizes = [EMIT + 1 + len(callees), *map(len, self.values)]
        self.families, self.operands, self.has_target, self.writes = (
            np.array([getattr(form, name) for form in forms])
            for name in ("family", "operands", "has_target", "writes_target")
        )
        idle = [idle_when(form) for form in forms]
        self.idle_if_equal = np.array([each.equal_operands for each in idle])
        self.idle_if_constant = np.array([each.only_constants for each in idle])
        self.prior = -np.log(np.bincount(self.families)[self.families])  # so that families start equally likely
        self.writable = np.isin(self.variables, vocabulary.writable)
        self.local = np.isin(self.variables, vocabulary.locals)

    def decisions(self, row: Row) -> NDArray[np.int64]:
        """Those that would write a program and then terminate: (statements + 1, levels)."""
        row = row[row[:, KIND] != EMPTY]
        fields = [(row[:, field, None] == values).argmax(-1) for field, values in enumerate(self.values)]
        fields[TARGET] *= self.has_target[row[:, KIND]]
        for position in range(len(fields) - FIRST_OPERAND):
            fields[FIRST_OPERAND + position] *= position < self.operands[row[:, KIND]]
        return np.pad(np.stack([self.actions[row[:, KIND]], *fields], -1), ((0, 1), (0, 0)))


class Drafts:
    """Unfinished programs, all at the same slot. A field that a statement lacks has only its first choice."""

    def __init__(self, space: ActionSpace, count: int, slots: int) -> None:
        self.space, self.slot = space, 0
        self.rows = np.full((count, slots, FIELDS), space.vocabulary.writable[0], np.int64)
        self.rows[..., KIND] = EMPTY
        self.held = np.tile(~space.local, (count, 1))  # the variables that have been given a value
        self.blocks, self.depths = np.zeros((count, slots + 1), np.int64), np.zeros(count, np.int64)

    def bias(self, which: NDArray[np.int64], made: list[NDArray[np.int64]]) -> NDArray[np.float32]:
        """What to add to the logits of the next level, for these programs, given the decisions made at this slot."""
        space, field = self.space, len(made) - FIRST_FIELD
        if not made:
            return np.tile(ENDING * (np.arange(space.sizes[ACTION]) == TERMINATE), (len(which), 1)).astype(np.float32)
        if field == KIND:
            used, prior, idle = np.ones(len(which), bool), space.prior, self._idle_kinds(which)
            allowed = space.actions == made[ACTION][:, None]
        elif field == TARGET:
            kinds, held = made[FIRST_FIELD + KIND], self.held[which]
            writes, used, prior = space.writes[kinds, None], space.has_target[kinds], 0
            temporary = ~held & (space.variables != space.vocabulary.result)
            allowed, idle = space.writable | ~writes, np.where(writes, temporary & (temporary.cumsum(-1) > 1), ~held)
        else:
            used, prior = field - FIRST_OPERAND < space.operands[made[FIRST_FIELD + KIND]], 0
            allowed, idle = True, self._idle_operands(which, made)
        first = np.arange(space.sizes[len(made)]) == 0
        return np.where(np.where(used[:, None], allowed, first), prior + IDLE * idle, FORBIDDEN).astype(np.float32)

    def write(self, which: NDArray[np.int64], decisions: NDArray[np.int64]) -> NDArray[np.bool_]:
        """Fill the slot in these programs, and say which of them go on."""
        space, fields = self.space, decisions[:, FIRST_FIELD:].T
        for field, (values, chosen) in enumerate(zip(space.values, fields, strict=True)):
            self.rows[which, self.slot, field] = values[chosen]
        families, depths = space.families[fields[KIND]], self.depths[which]
        self.held[which, fields[TARGET]] |= space.writes[fields[KIND]]
        opens = (families >= Family.IF) & (families <= Family.WHILE)
        self.depths[which] = depths = np.maximum(0, depths + opens - (families == Family.END))
        begun = opens | (families == Family.ELSE)
        self.blocks[which[begun], depths[begun]] = families[begun]
        self.slot += 1
        return np.asarray((decisions[:, ACTION] != TERMINATE) & ((families != Family.RETURN) | (depths > 0)))

    def _idle_kinds(self, which: NDArray[np.int64]) -> Any:
        families, depths = self.space.families, self.depths[which, None]
        last = families[self.rows[which, self.slot - 1, KIND, None]]
        empty = (last >= Family.ELSE) & (last <= Family.WHILE)
        closing = (families == Family.END) | (families == Family.ELSE)
        return (
            (closing & (empty | (depths == 0)))
            | ((families == Family.ELSE) & (self.blocks[which[:, None], depths] != Family.IF))
            | (~closing & (last == Family.RETURN))
            | ((families <= Family.WHILE) & (self.slot == self.rows.shape[1] - 1))
        )

    def _idle_operands(self, which: NDArray[np.int64], made: list[NDArray[np.int64]]) -> Any:
        """A variable that holds nothing yet; or a second operand that makes the statement idle."""
        space, count = self.space, len(self.space.variables)
        numbers = np.arange(space.sizes[len(made)])
        unset = np.pad(~self.held[which], ((0, 0), (0, len(numbers) - count)))
        if len(made) != FIRST_FIELD + FIRST_OPERAND + 1:
            return unset
        first, kinds = made[-1][:, None], made[FIRST_FIELD + KIND][:, None]
        constants = (first >= count) & (numbers >= count) & space.idle_if_constant[kinds]
        return unset | constants | ((numbers == first) & space.idle_if_equal[kinds])
