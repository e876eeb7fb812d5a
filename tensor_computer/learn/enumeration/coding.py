"""A term as a row of statements, with each repeated part computed once."""

from dataclasses import dataclass
from itertools import count
from typing import NamedTuple, TypeAlias

from tensor_computer.isa.opcodes import DIVISIONS, Op
from tensor_computer.learn.enumeration.terms import (
    POSITION,
    REST,
    STATE,
    Apply,
    Choice,
    Element,
    Fold,
    Input,
    Symbol,
    Term,
    parts,
    size,
)
from tensor_computer.statements.vocabulary import Row, Vocabulary


@dataclass(frozen=True)
class Temporary:
    """A variable that has no register yet."""

    number: int


Operand: TypeAlias = int | Input | Temporary
Places: TypeAlias = dict[Term, Operand]  # where the terms that are already computed can be read


class Statement(NamedTuple):
    """A form's name, then its target if it has one, and its operands."""

    form: str
    fields: tuple[Operand, ...] = ()


def row_of(term: Term, vocabulary: Vocabulary) -> Row | None:
    """The statements, or None if they need a form or more registers than the vocabulary has."""
    coder = _Coder(vocabulary)
    result = coder.temporary()
    # A result that has to share an argument's register is written last.
    coder.assign(result, term, {} if vocabulary.locals else {term: coder.operand(term, {})})
    if any(statement.form not in vocabulary.kinds for statement in coder.statements):
        return None
    variables = _allocate(coder.lifetimes(result), result, vocabulary)
    if variables is None:
        return None
    statements: list[tuple[str | int, ...]]
    statements = [(form, *(f if isinstance(f, int) else variables[f] for f in fs)) for form, fs in coder.statements]
    while statements[-1] == ("end",):  # open blocks close with the row
        statements.pop()
    return vocabulary.row(*statements)


class _Coder:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.kinds = vocabulary.kinds
        self.statements: list[Statement] = []
        self.loops: list[range] = []
        self.numbers = count()

    def temporary(self) -> Temporary:
        return Temporary(next(self.numbers))

    def emit(self, form: str, *fields: Operand) -> None:
        self.statements.append(Statement(form, fields))

    def operand(self, term: Term, places: Places) -> Operand:
        if isinstance(term, int | Input):
            return term
        if term not in places:
            temporary = self.temporary()
            self.assign(temporary, term, places)
            places[term] = temporary
        return places[term]

    def assign(self, target: Temporary, term: Term, places: Places) -> None:
        if isinstance(term, int | Input | Symbol) or term in places:
            if self.operand(term, places) != target:
                self.emit("MOV", target, self.operand(term, places))
        elif isinstance(term, Apply):
            operands = [self.operand(term.a, places), self.operand(term.b, places)]
            self.emit(term.op.name, target, *operands[: 1 if term.op == Op.NOT else 2])
        elif isinstance(term, Element):
            self.emit(f"load{term.array}", target, self.operand(term.index, places))
        elif isinstance(term, Choice):
            self.choose(target, term, places)
        else:
            self.fold(target, term, places)

    def choose(self, target: Temporary, choice: Choice, places: Places) -> None:
        """Assign one side beforehand where that is harmless, which saves the `else`."""
        a, b = self.operand(choice.a, places), self.operand(choice.b, places)
        extreme = {(choice.a, choice.b): "min", (choice.b, choice.a): "max"}.get((choice.then, choice.otherwise))
        if extreme in self.kinds and "equal" not in choice.test:
            self.emit(str(extreme), target, a, b)
            return
        updating = target in places.values()
        ways = [(choice, a, b), (choice.negated(), *((a, b) if "equal" in choice.test else (b, a)))]
        early = [way for way in ways if (way[0].otherwise == STATE if updating else _harmless(way[0].otherwise))]
        choice, a, b = max(early or ways[:1], key=lambda way: size(way[0].otherwise))
        if early:
            self.assign(target, choice.otherwise, places)
        self.emit(f"if_{choice.test}", a, b)
        self.assign(target, choice.then, dict(places))
        if not early:
            self.emit("else")
            self.assign(target, choice.otherwise, dict(places))
        self.emit("end")

    def fold(self, target: Temporary, fold: Fold, places: Places) -> None:
        loop, position, rest = fold.loop, self.temporary(), self.temporary()
        counted = POSITION in parts(fold.step)
        if loop.shrink is None:
            head = Statement("for_up", (position, 0, self.operand(loop.over, places)))
        else:
            head = Statement("while_unequal", (rest, 0))
            self.assign(rest, loop.over, places)
            if counted:
                self.emit("MOV", position, 0)
        self.assign(target, fold.start, places)
        inner = {term: place for term, place in places.items() if not any(isinstance(p, Symbol) for p in parts(term))}
        inner |= {STATE: target, POSITION: position, REST: rest}
        top = len(self.statements)
        self.statements.append(head)
        self.assign(target, fold.step, inner)
        if loop.shrink is not None:
            self.assign(rest, loop.shrink, inner)
            if counted:
                self.emit("ADD", position, position, 1)
        self.loops.append(range(top, len(self.statements)))
        self.emit("end")

    def lifetimes(self, result: Temporary) -> dict[Input | Temporary, range]:
        """From each variable's first mention to its last. One that a loop starts with lasts as long as the loop."""
        spans: dict[Input | Temporary, range] = {}
        for at, statement in enumerate([*self.statements, Statement("return", (result,))]):
            for field in statement.fields:
                if not isinstance(field, int):
                    spans[field] = range(
                        spans[field].start if field in spans else -1 if isinstance(field, Input) else at, at
                    )
        for loop in self.loops:
            for variable, span in spans.items():
                if span.start <= loop.start <= span.stop:
                    spans[variable] = range(span.start, max(span.stop, loop.stop))
        return spans


def _harmless(term: Term) -> bool:
    """Whether it can be computed where it is not needed: it neither loops nor faults."""
    return not any(
        isinstance(part, Element | Fold) or (isinstance(part, Apply) and part.op in DIVISIONS and not _nonzero(part.b))
        for part in parts(term)
    )


def _nonzero(term: Term) -> bool:
    return isinstance(term, int) and term != 0


def _allocate(
    spans: dict[Input | Temporary, range], result: Temporary, vocabulary: Vocabulary
) -> dict[Input | Temporary, int] | None:
    """A variable for each, where those that share one do not overlap.

    The result's variable and the arguments' are used last, which lets tidying remove the copies to and from them.
    """
    chosen: dict[Input | Temporary, int] = {each: each.variable for each in spans if isinstance(each, Input)}
    for each in sorted(spans.keys() - chosen, key=lambda each: (each != result, spans[each].start)):
        span = spans[each]
        busy = {chosen[o] for o in chosen if spans[o].start < span.stop and span.start < spans[o].stop}
        offered = [vocabulary.result] if each == result else [*vocabulary.locals[1:], *reversed(vocabulary.writable)]
        free = [variable for variable in offered if variable not in busy]
        if not free:
            return None
        chosen[each] = free[0]
    return chosen
