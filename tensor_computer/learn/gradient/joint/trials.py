"""An outline fitted to a task: its variables, the statements on offer, and the cases that it can train on."""

from collections.abc import Sequence, Sized
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

from tensor_computer.isa.opcodes import SHIFTS, Op
from tensor_computer.isa.semantics import divides, execute
from tensor_computer.learn.gradient.cases import ENOUGH, integers_of
from tensor_computer.learn.gradient.joint.settings import LONGEST, Joint, Outline
from tensor_computer.learn.gradient.selectors import MOST_CONSTANTS, soft_enough
from tensor_computer.soft.joint.graph import KEY_BITS, MOST_VALUES, bits_for
from tensor_computer.soft.joint.machine import Example
from tensor_computer.soft.joint.offer import distinct, filled
from tensor_computer.soft.joint.outline import Blocks
from tensor_computer.statements.forms import OPERAND_NAMES, Family
from tensor_computer.statements.vocabulary import NO_ROW, Row, Vocabulary
from tensor_computer.tasks.task import Case, length_of

SIMPLE = (Family.EMPTY, Family.IF, Family.COMPUTE, Family.LOAD, Family.STORE, Family.CALL)
ARITHMETIC = (Op.ADD, Op.SUB, Op.MUL, Op.DIV)
BITWISE = frozenset((Op.AND, Op.OR, Op.XOR, Op.NOT, *SHIFTS, Op.MULH, Op.MULHU, Op.DIVU, Op.REMU, Op.SLTU))


def trials_for(settings: Joint, vocabulary: Vocabulary, cases: Sequence[Case], *, bitwise: bool) -> list["Trial"]:
    """The outlines that a task allows, in order. Unless `bitwise`, they leave out the operations on bits."""
    trials = (Trial(outline, vocabulary, cases, bitwise) for outline in settings.outlines)
    return [trial for trial in trials if trial.possible]


@dataclass
class Trial:
    """Arguments are assigned only in a `while` loop, which needs that to end, or where there is no other variable."""

    outline: Outline
    vocabulary: Vocabulary
    known: Sequence[Case]
    bitwise: bool

    def __post_init__(self) -> None:
        outline, vocabulary = self.outline, self.vocabulary
        self.blocks = Blocks(outline.before, outline.body, outline.after)
        self.arguments = [each for each in vocabulary.readable if each not in vocabulary.locals]
        self.counters = vocabulary.locals[1:][-1:] if outline.loop == "for" else ()
        wanted = max(1, outline.temporaries + (vocabulary.signature.result is not None))
        self.targets = [each for each in vocabulary.locals[:wanted] if each not in self.counters]
        if outline.loop == "while" or not self.targets:
            self.targets += (each for each in self.arguments if each in vocabulary.writable)
        self.variables = [*self.targets, *self.counters]
        self.constants = vocabulary.constants[:MOST_CONSTANTS]
        self.operands = [*dict.fromkeys((*self.arguments, *self.variables, *self.constants))]

    @property
    def possible(self) -> bool:
        """Whether the task has such a loop, and a case that fits. A counted loop is for a task with arrays."""
        if self.outline.loop == "for" and not (self.counters and self.vocabulary.bases):
            return False
        allowed = not self.outline.loop or any(
            form.family.name.lower() == self.outline.loop for form in self.vocabulary.forms
        )
        return allowed and any(map(self._usable, self.known))

    @cached_property
    def statements(self) -> Row:
        """What a slot chooses among. A `return` is only for skipping what follows a loop."""
        families = (*SIMPLE, Family.RETURN) if self.outline.after else SIMPLE
        return self._offer(families, self.targets, [self.operands] * len(OPERAND_NAMES))

    @cached_property
    def headers(self) -> Row:
        """What the loop chooses among. A counted one runs between a constant and an argument."""
        if self.outline.loop == "for":
            return self._offer([Family.FOR], self.counters, [self.constants, self.arguments])
        return self._offer([Family.WHILE], self.targets, [self.operands] * 2) if self.outline.loop else NO_ROW

    @cached_property
    def longest(self) -> int:
        """The outline's length, or more if too few cases are that short."""
        return min(LONGEST, max(self.outline.length, *sorted(map(length_of, self.known))[:ENOUGH]))

    @cached_property
    def cases(self) -> list[Case]:
        """Those that fit, each once."""
        return [*filter(self._usable, {repr(case.arguments): case for case in self._compact or self.known}.values())]

    @cached_property
    def longer(self) -> list[Case]:
        """Those that would fit but for their length, shortest first."""
        cases = [case for case in self.known if self.longest < length_of(case) <= LONGEST]
        return sorted((case for case in cases if self._fits(case, self._values(case))), key=length_of)

    def example(self, case: Case) -> Example:
        """A case for the machine.

        Its words keep to its own values and to small ones. If it has to compute a new value, they may also be what one
        step of arithmetic makes of two of its own, where there is room for those.
        """
        if self._compact:
            return Example(self.vocabulary, self.variables, case, self._interval(case), self.longest)
        own, values = {*integers_of(case)}, self._values(case)
        given = {
            word for argument in case.arguments for word in (argument if isinstance(argument, list) else [argument])
        }
        if case.result is not None and case.result not in given | self._small(case):
            operations = [op for op in ARITHMETIC if op in self.vocabulary.operations]
            pairs = [*permutations(own, 2)]
            more = values | {execute(op, a, b, 0, 0)[0] for op in operations for a, b in pairs if b or not divides(op)}
            values = more if self._fits(case, more) else values
        turns = length_of(case) if self.vocabulary.bases else self.longest
        return Example(self.vocabulary, self.variables, case, values, turns)

    @cached_property
    def _compact(self) -> list[Case]:
        """For a loop without arrays, the cases whose words may take every value in their range, if there are enough.

        Such a loop passes through values that are in neither its inputs nor its result.
        """
        if not self.outline.loop or self.vocabulary.bases:
            return []
        cases = [case for case in self.known if self._fits(case, self._interval(case))]
        return cases if len(cases) >= ENOUGH else []

    def _offer(self, families: Sequence[Family], targets: Sequence[int], operands: Sequence[Sequence[int]]) -> Row:
        kinds = [
            kind
            for kind, form in enumerate(self.vocabulary.forms)
            if form.family in families and soft_enough(form) and (self.bitwise or BITWISE.isdisjoint(form.needs))
        ]
        statements = filled(self.vocabulary, kinds, targets, operands)
        inputs = [case.arguments for case in self.known if length_of(case) <= LONGEST]
        return distinct(self.vocabulary, statements, self.variables, inputs)

    def _small(self, case: Case) -> set[int]:
        return {0, *self.constants, *range(-1, length_of(case) + 1)}

    def _values(self, case: Case) -> set[int]:
        return {*integers_of(case), *self._small(case)}

    def _interval(self, case: Case) -> range:
        values = self._values(case)
        return range(min(values), max(values) + 1)

    def _usable(self, case: Case) -> bool:
        return length_of(case) <= self.longest and self._fits(case, self._values(case))

    def _fits(self, case: Case, values: Sized) -> bool:
        words = len(self.variables) + (case.size if self.vocabulary.writes_arrays else 0)
        return len(values) <= MOST_VALUES and words * bits_for(len(values)) <= KEY_BITS
