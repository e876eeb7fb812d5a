"""A sketch on known cases, with unknown words in its holes: what the cases ask of those words, as Z3 formulas."""

from collections.abc import Sequence

from tensor_computer.isa.faults import Fault
from tensor_computer.isa.program import Program
from tensor_computer.tasks.task import Case
from tensor_computer.verify.ordering import Ordering
from tensor_computer.verify.solving import Condition, Prover, all_of, simplified
from tensor_computer.verify.symbolic import explore

FIRST_MARKER = 0x5EED_7A11  # the constants that stand for the unknowns in a lowered program count up from here
LOOP_BOUND = 64  # rounds of a loop whose test depends on an unknown


class Unknowns:
    """Write `markers` into a row, and its program can be run on `words` in their place."""

    def __init__(self, count: int, prover: Prover) -> None:
        self.prover, self.markers = prover, [FIRST_MARKER + at for at in range(count)]
        self.words = [prover.unknown_word(f"hole{at}") for at in range(count)]

    def are_in(self, program: Program) -> bool:
        """Whether lowering has left every marker as it was. It scales a constant index, for one."""
        return {*self.markers} <= {line.imm for line in program.code}

    def within(self, low: int, high: int) -> Condition:
        """That every unknown is in this range."""
        return all_of(bound for word in self.words for bound in (low <= word, word <= high))

    def passing(self, program: Program, case: Case) -> Condition:
        """That the program gets a case right."""
        unknowns = dict(zip(self.markers, self.words, strict=True))
        outcome = explore(program, case.arguments, True, LOOP_BOUND, Ordering([], self.prover), unknowns)
        wanted: Sequence[int] = [word for array in case.arrays for word in array]
        pairs = [(outcome.ending, Fault.NONE.value), *zip(outcome.elements, wanted, strict=True)]
        if case.result is not None:
            pairs.append((outcome.result, case.result))
        return all_of(simplified(found == expected) for found, expected in pairs)
