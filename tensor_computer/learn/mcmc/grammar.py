"""The tables that a chain draws its proposals from."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tensor_computer.isa.opcodes import ABSENT, IMMEDIATE
from tensor_computer.learn.mcmc import weights
from tensor_computer.statements.forms import OPERAND_NAMES, Family, Form
from tensor_computer.statements.lowering import templates_of
from tensor_computer.statements.vocabulary import EMPTY, VARIABLE, Vocabulary

TABLE = 256  # every weighted choice is a uniform one from a table of this many entries
# Rows of `Grammar.kinds`, after one for each family.
ANY_EFFECT, ANY_LOOP, ANY_TERM, ANY_RUNNING, ANY_STEP, ANY_SELF_CALL, KIND_ROWS = range(len(Family), len(Family) + 7)
BLANK = 1 << 40  # in a target or an operand

# A statement is idle if it has any of the first four: equal operands, only constants, a copy of its own target, or a
# second operand of -1, 0 or 1 (a bit for each). Then come `weights.constant_share` and `weights.neighbour`.
QUIRKS = np.dtype(
    [
        ("equal", "?"),
        ("constant", "?"),
        ("copy", "?"),
        ("small", "u1"),
        ("constants", "u1"),
        ("neighbour", "i1"),
        ("recursive", "?"),
    ]
)


class Grammar(NamedTuple):
    """The tables that moves draw from, and the limits that they keep to."""

    forms: NDArray[Any]
    kinds: NDArray[np.uint16]  # (KIND_ROWS, TABLE), with EMPTY throughout a row that has nothing to offer
    constants: NDArray[np.int32]  # (kinds, TABLE)
    quirks: NDArray[Any]  # a QUIRKS record for each kind
    usual: NDArray[np.int64]  # (kinds, operands): what a call most often passes there, or BLANK
    holes: NDArray[np.int64]  # (holes, 2): if there are any, the only slots and fields that may change
    arguments: int  # this and the next three are sets of variables
    lengths: int
    writable: int
    returned: int
    copy: int  # the kind that copies a value
    statements: int  # the most that a row may hold, not counting `end`


def grammars_of(vocabulary: Vocabulary, statements: int, holes: Sequence[tuple[int, int]] = ()) -> list[Grammar]:
    """A grammar for each style."""
    offered = [weights.constant_weights(form, vocabulary) for form in vocabulary.forms]
    constants = np.array([np.array([*choices])[_table([*choices.values()])] for choices in offered], np.int32)
    quirks = np.array([_quirks(form) for form in vocabulary.forms], QUIRKS)
    arguments = [variable for variable in vocabulary.readable if variable not in vocabulary.locals]
    returned = [vocabulary.result] * (vocabulary.signature.result is not None)
    shared = Grammar(
        templates_of(vocabulary).forms,
        np.zeros((KIND_ROWS, TABLE), np.uint16),
        constants,
        quirks,
        np.array([_usual(form) for form in vocabulary.forms], np.int64),
        np.array(holes, np.int64).reshape(-1, 2),
        _as_set(arguments),
        _as_set(vocabulary.lengths),
        _as_set(vocabulary.writable),
        _as_set(returned),
        vocabulary.kinds["MOV"],
        statements,
    )
    return [shared._replace(kinds=_kinds(vocabulary, style)) for style in weights.STYLES]


def _kinds(vocabulary: Vocabulary, style: Mapping[str, float]) -> NDArray[np.uint16]:
    forms = vocabulary.forms
    usual = np.array([weights.form_weight(form, style, bool(vocabulary.bases)) for form in forms])
    gives_value = np.array([form.writes_target and form.family in (Family.COMPUTE, Family.CALL) for form in forms])
    roles = {
        **{int(family): [form.family == family for form in forms] for family in Family},
        ANY_EFFECT: [form.stores * (0.2 if form.recursive else 1) for form in forms],
        ANY_LOOP: [form.family in (Family.FOR, Family.WHILE) for form in forms],
        ANY_TERM: gives_value * [weights.term_weight(form) for form in forms],
        ANY_RUNNING: gives_value * [weights.RUNNING.get(form.name, weights.term_weight(form) ** 2) for form in forms],
        ANY_STEP: [weights.step_weight(form) for form in forms],
        ANY_SELF_CALL: [form.recursive for form in forms],
    }
    return np.array([_table(usual * roles[row]) for row in range(KIND_ROWS)], np.uint16)


def _quirks(form: Form) -> tuple[int, ...]:
    computes, copies = form.family in (Family.COMPUTE, Family.IF, Family.WHILE), form.name == "MOV"
    binary = form.family == Family.FOR or (computes and form.operands == 2)
    equal = binary and form.name not in ("ADD", "MUL", "MULH", "MULHU")
    small = sum(1 << constant + 1 for constant in weights.pointless(form))
    return (
        equal,
        computes and not copies,
        copies,
        small,
        weights.constant_share(form),
        weights.neighbour(form),
        form.recursive,
    )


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
