"""Cleaning up a routine that cannot become a tree: the plainest constants that the rows allow."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

from tensor_computer.isa.semantics import wrap
from tensor_computer.language.cost import integer_bits
from tensor_computer.language.schema import Row
from tensor_computer.learn.answers import RoutineAnswer
from tensor_computer.learn.cleanup.arithmetic import SMALL
from tensor_computer.learn.cleanup.checking import sample_of
from tensor_computer.learn.cleanup.edits import nearby_numbers
from tensor_computer.statements.routine import Routine
from tensor_computer.statements.vocabulary import FIRST_OPERAND, KIND, VARIABLE

FIRST_ROWS = 8  # on which most edits fail
MODULI = (1 << 16, 1 << 31, 1 << 32)


def with_plain_constants(answer: RoutineAnswer, rows: Sequence[Row]) -> Routine:
    """The routine with each constant as round as it can be, and with no large multiple subtracted that can be added."""
    sample = sample_of(rows)

    def fits(routine: Routine) -> bool:
        other = replace(answer, routine=routine)
        parts = (sample[:FIRST_ROWS], sample, rows)
        return all(other.outputs([row.arguments for row in part]) == [row.results for row in part] for part in parts)

    routine = answer.routine
    for slot, field in _constants(routine):
        value = int(routine.row[slot, field])
        plainer = [each for each in (0, 1, *nearby_numbers(value)) if integer_bits(each) < integer_bits(value)]
        words = sorted((each for each in plainer if wrap(each) == each), key=integer_bits)
        routine = next(filter(fits, (_changed(routine, {(slot, field): word}) for word in words)), routine)
    return next(filter(fits, _added(routine)), routine)


def _constants(routine: Routine) -> list[tuple[int, int]]:
    forms = [routine.vocabulary.forms[kind] for kind in routine.row[:, KIND]]
    fields = [(slot, FIRST_OPERAND + at) for slot, form in enumerate(forms) for at in range(form.operands)]
    return [place for place in fields if routine.row[place] < VARIABLE]


def _added(routine: Routine) -> Iterator[Routine]:
    """The routine with `+ c` for some `- d`, where c and d are large, and add up to a power of two."""
    kinds = routine.vocabulary.kinds
    if not {"ADD", "SUB"} <= kinds.keys():
        return
    subtractions = [slot for slot, kind in enumerate(routine.row[:, KIND]) if kind == kinds["SUB"]]
    large = [place for place in _constants(routine) if abs(routine.row[place]) > SMALL]
    for modulus, slot, place in product(MODULI, subtractions, large):
        opposite = wrap(-int(routine.row[place]) % modulus)
        if opposite > SMALL and opposite.bit_length() <= int(routine.row[place]).bit_length() + 4:
            yield _changed(routine, {(slot, KIND): kinds["ADD"], place: opposite})


def _changed(routine: Routine, fields: dict[tuple[int, int], int]) -> Routine:
    row = routine.row.copy()
    for place, value in fields.items():
        row[place] = value
    return replace(routine, row=row)
