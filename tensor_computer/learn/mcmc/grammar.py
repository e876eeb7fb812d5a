"""The prior, compiled for one vocabulary into the tables that a chain draws its proposals from."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tensor_computer.isa.opcodes import ABSENT, IMMEDIATE
from tensor_computer.learn.mcmc.prior import PRIOR, Move, Odds, Prior
from tensor_computer.statements.forms import OPERAND_NAMES, Family, Form
from tensor_computer.statements.idle import idle_when
from tensor_computer.statements.lowering import templates_of
from tensor_computer.statements.vocabulary import EMPTY, SMALL_CONSTANTS, VARIABLE, Vocabulary

TABLE = 256  # every weighted choice is a uniform one from a table of this many entries
# Rows of `Grammar.kinds`, after one for each family.
ANY_EFFECT, ANY_LOOP, ANY_TERM, ANY_RUNNING, ANY_STEP, ANY_SELF_CALL, KIND_ROWS = range(len(Family), len(Family) + 7)
BLANK = 1 << 40  # in a target or an operand

ODDS = np.dtype([(name, "i1") for name in Odds._fields])
TRAITS = np.dtype(
    [
        ("equal", "?"),  # this and the next three are `statements.idle.Idle`
        ("constant", "?"),
        ("copy", "?"),
        ("small", "u1"),  # a bit for each of the second operands -1, 0 and 1
        ("constants", "u1"),  # how often, in percent, the last operand is a constant
        ("previous", "?"),  # whether it reaches the element before its index
        ("recursive", "?"),
    ]
)


class Grammar(NamedTuple):
    """The tables that moves draw from, and the limits that they keep to."""

    forms: NDArray[Any]
    kinds: NDArray[np.uint16]  # (KIND_ROWS, TABLE), with EMPTY throughout a row that has nothing to offer
    constants: NDArray[np.int32]  # (kinds, TABLE)
    moves: NDArray[np.int8]  # a Move for each percent
    odds: NDArray[Any]  # one ODDS record
    traits: NDArray[Any]  # a TRAITS record for each kind
    usual: NDArray[np.int64]  # (kinds, operands): what a call most often passes there, or BLANK
    holes: NDArray[np.int64]  # (holes, 2): if there are any, the only slots and fields that may change
    arguments: int  # this and the next three are sets of variables
    lengths: int
    writable: int
    returned: int
    copy: int  # the kind that copies a value
    statements: int  # the most that a program may hold, not counting `end`


def grammars_of(
    vocabulary: Vocabulary, statements: int, holes: Sequence[tuple[int, int]] = (), prior: Prior = PRIOR
) -> list[Grammar]:
    """A grammar for each of the prior's styles."""
    offered = [_constant_weights(prior, form, vocabulary) for form in vocabulary.forms]
    shared = Grammar(
        forms=templates_of(vocabulary).forms,
        kinds=np.zeros((KIND_ROWS, TABLE), np.uint16),
        constants=np.array([np.array([*choices])[_table([*choices.values()])] for choices in offered], np.int32),
        moves=_moves(prior),
        odds=np.array([tuple(prior.odds)], ODDS),
        traits=np.array([_traits(prior, form) for form in vocabulary.forms], TRAITS),
        usual=np.array([_usual(form) for form in vocabulary.forms], np.int64),
        holes=np.array(holes, np.int64).reshape(-1, 2),
        arguments=_as_set([variable for variable in vocabulary.readable if variable not in vocabulary.locals]),
        lengths=_as_set(vocabulary.lengths),
        writable=_as_set(vocabulary.writable),
        returned=0 if vocabulary.signature.result is None else _as_set([vocabulary.result]),
        copy=vocabulary.kinds["MOV"],
        statements=statements,
    )
    return [shared._replace(kinds=_kinds(prior, vocabulary, style)) for style in prior.styles]


def _moves(prior: Prior) -> NDArray[np.int8]:
    totals = np.cumsum([prior.moves.get(move, 0) for move in Move])
    return np.searchsorted(100 * totals, np.arange(100) * totals[-1], side="right").astype(np.int8)


def _kinds(prior: Prior, vocabulary: Vocabulary, style: Mapping[str, float]) -> NDArray[np.uint16]:
    forms = vocabulary.forms
    usual = np.array([_weight(prior, form, style, bool(vocabulary.bases)) for form in forms])
    computes = np.array([form.family == Family.COMPUTE for form in forms])
    writes = np.array([form.writes_target for form in forms])
    gives_value = writes & (computes | [form.family == Family.CALL for form in forms])

    def factors(table: Mapping[str, float], other: float = 1.0) -> NDArray[np.float64]:
        return np.array([table.get(form.generic_name, other) for form in forms], np.float64)

    roles = {
        **{int(family): [form.family == family for form in forms] for family in Family},
        ANY_EFFECT: np.where([form.stores for form in forms], factors(prior.as_effect), 0),
        ANY_LOOP: [form.family in (Family.FOR, Family.WHILE) for form in forms],
        ANY_TERM: np.where(gives_value, factors(prior.as_value), 0),
        ANY_RUNNING: np.where(gives_value, factors(prior.as_running_update), 0),
        ANY_STEP: np.where(computes, factors(prior.as_step, prior.other_step), writes * factors(prior.as_step, 0)),
        ANY_SELF_CALL: [form.recursive for form in forms],
    }
    return np.array([_table(usual * roles[row]) for row in range(KIND_ROWS)], np.uint16)


def _weight(prior: Prior, form: Form, style: Mapping[str, float], arrays: bool) -> float:
    """Among the statements that could stand in the same place."""
    name = form.generic_name
    if form.family == Family.COMPUTE:
        return style.get(name, prior.outside_style)
    if form.family == Family.IF and form.needs:
        return max(prior.least_test, prior.test_share * style.get(form.needs[0].name, prior.outside_style))
    weight = prior.statements.get(name, 1.0)
    if arrays:
        weight = weight * style["while"] if form.family == Family.WHILE else prior.over_arrays.get(name, weight)
    repeats_array = len({array for array, _ in form.passes}) < len(form.passes)
    return weight * prior.same_array_twice if repeats_array else weight


def _constant_weights(prior: Prior, form: Form, vocabulary: Vocabulary) -> dict[int, float]:
    """The usual constants and the vocabulary's, as a statement's last operand."""
    weights = dict(prior.constants)
    for rank, constant in enumerate(constant for constant in vocabulary.constants if constant not in SMALL_CONSTANTS):
        weights[constant] = weights.get(constant, 0) + prior.suggested_constant / (2 + rank)
    idle = idle_when(form).second_operands
    return {constant: weight for constant, weight in weights.items() if constant not in idle}


def _traits(prior: Prior, form: Form) -> tuple[int, ...]:
    idle = idle_when(form)
    small = sum(1 << constant + 1 for constant in idle.second_operands)
    share = prior.constant_shares.get(form.needs[0].name if form.needs else "", prior.other_constant_share)
    if idle.only_constants and form.operands == 1:
        share = 0
    previous = form.generic_name.endswith("_previous")
    return idle.equal_operands, idle.only_constants, idle.copies_target, small, share, previous, form.recursive


def _usual(form: Form) -> list[int]:
    operands = [{ABSENT: BLANK, IMMEDIATE: 0}.get(register, VARIABLE + register) for register in form.usual]
    return operands + [BLANK] * (len(OPERAND_NAMES) - len(operands))


def _as_set(variables: Sequence[int]) -> int:
    return sum(1 << variable - VARIABLE for variable in variables)


def _table(shares: ArrayLike) -> NDArray[np.int64]:
    """TABLE choices in proportion to the shares, with each that has any there at least once."""
    (offered,), totals = np.nonzero(np.asarray(shares)), np.cumsum(shares)
    if not len(offered):
        return np.full(TABLE, EMPTY)
    spread = (np.arange(max(0, TABLE - len(offered))) + 0.5) / max(1, TABLE - len(offered)) * totals[-1]
    return np.concatenate([offered, np.searchsorted(totals, spread)])[:TABLE]
