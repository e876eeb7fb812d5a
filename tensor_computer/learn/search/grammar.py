"""What a chain draws its proposals from. The weights are the same for every task."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tensor_computer.isa.opcodes import Op
from tensor_computer.statements.forms import Family, Form
from tensor_computer.statements.lowering import templates_of
from tensor_computer.statements.vocabulary import VARIABLE, Vocabulary

TABLE = 256  # every weighted choice is a uniform one from a table of this many entries
# Rows of `Grammar.kinds`, after one for each family.
ANY_PLAIN, ANY_OPENER, ANY_VALUE, KIND_ROWS = range(len(Family), len(Family) + 4)

FAMILY_WEIGHTS = {
    Family.COMPUTE: 6.0,
    Family.LOAD: 2.0,
    Family.STORE: 3.0,
    Family.CALL: 4.0,
    Family.RETURN: 0.3,
    Family.IF: 3.0,
    Family.FOR: 2.0,
    Family.WHILE: 1.0,
}
GROUPS = {
    ANY_PLAIN: (Family.COMPUTE, Family.LOAD, Family.STORE, Family.CALL, Family.RETURN),
    ANY_OPENER: (Family.IF, Family.FOR, Family.WHILE),
    ANY_VALUE: (Family.COMPUTE, Family.LOAD),
}

# Programs tend to keep to one kind of operation, so each chain favours one. Any other operation has weight RARE.
RARE = 0.1
STYLES: tuple[Mapping[Op, float], ...] = (
    {Op.ADD: 5, Op.SUB: 3, Op.MOV: 3, Op.MUL: 1},
    {Op.ADD: 4, Op.SUB: 2, Op.MOV: 2, Op.MUL: 2, Op.DIV: 2, Op.REM: 2},
    {Op.ADD: 3, Op.SUB: 2, Op.MOV: 1, Op.AND: 2, Op.OR: 1, Op.XOR: 2, Op.SHL: 1, Op.SHR: 1, Op.SRA: 1, Op.NOT: 0.5},
    dict.fromkeys(Op, 1) | dict.fromkeys((Op.DIVU, Op.REMU, Op.MULH, Op.MULHU, Op.SLTU), 0.3) | {Op.ADD: 3},
)


class Grammar(NamedTuple):
    """The tables that moves draw from, and the limits that they keep to."""

    forms: NDArray[Any]
    kinds: NDArray[np.int64]  # (KIND_ROWS, TABLE), with -1 throughout a row that has nothing to offer
    constants: NDArray[np.int64]  # (TABLE,)
    holes: NDArray[np.int64]  # (holes, 2): if there are any, the only slots and fields that may change
    arguments: int  # this and the next three are sets of variables
    lengths: int
    writable: int
    returned: int
    statements: int  # the most that a row may hold, not counting `end`


def grammar_of(
    vocabulary: Vocabulary, style: Mapping[Op, float], statements: int, holes: Sequence[tuple[int, int]] = ()
) -> Grammar:
    """The grammar for one chain."""
    families = np.array([form.family for form in vocabulary.forms])
    weights = np.array([_weight(form, style) for form in vocabulary.forms])
    weights /= np.bincount(families, weights)[families]
    weights *= [FAMILY_WEIGHTS.get(Family(family), 1.0) for family in families]
    groups = [GROUPS.get(row, (row,)) for row in range(KIND_ROWS)]
    kinds = np.array([_table(weights * np.isin(families, group)) for group in groups])
    constants = np.array(vocabulary.constants or (0,))
    constants = constants[_table(1 / (2 + np.arange(len(constants))))]
    arguments = [variable for variable in vocabulary.readable if variable not in vocabulary.locals]
    returned = [vocabulary.result] * (vocabulary.signature.result is not None)
    sets = (
        sum(1 << v - VARIABLE for v in group)
        for group in (arguments, vocabulary.lengths, vocabulary.writable, returned)
    )
    places = np.array(holes, np.int64).reshape(-1, 2)
    return Grammar(templates_of(vocabulary).forms, kinds, constants, places, *sets, statements)  # type: ignore[call-arg]


def _weight(form: Form, style: Mapping[Op, float]) -> float:
    if form.family == Family.COMPUTE and len(form.needs) == 1:
        return style.get(form.needs[0], RARE)
    if form.family in (Family.LOAD, Family.STORE, Family.CALL):
        return 1 / len(form.head) ** 3  # a plain element or a whole array is the usual thing
    if form.needs == (Op.AND,):
        return max(0.2, style.get(Op.AND, RARE) / 3)
    return 0.4 if form.needs == (Op.SUB,) else 1.0


def _table(weights: NDArray[Any]) -> NDArray[np.int64]:
    """TABLE choices in proportion to the weights, with each of any weight there at least once."""
    (offered,) = np.nonzero(weights)
    if not len(offered):
        return np.full(TABLE, -1, np.int64)
    spread = (np.arange(max(0, TABLE - len(offered))) + 0.5) / max(1, TABLE - len(offered)) * weights.sum()
    return np.concatenate([offered, np.searchsorted(np.cumsum(weights), spread)])[:TABLE]
