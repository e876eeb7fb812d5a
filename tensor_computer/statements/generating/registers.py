"""Register allocation for generated statements, by their values' live ranges."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from tensor_computer.statements.generating.loops import NoStatementsError
from tensor_computer.statements.vocabulary import Row, Vocabulary


@dataclass(frozen=True)
class Temporary:
    """A variable that has no register yet."""

    number: int


Operand: TypeAlias = int | Temporary  # an int is a constant or a variable, as in a row


class Statement(NamedTuple):
    """A form's name, then its target if it has one, and its operands."""

    form: str
    fields: tuple[Operand, ...] = ()


class Site(NamedTuple):
    """Where generated statements go: the arguments' registers, the result's variable, and those free to overwrite."""

    arguments: Sequence[int]
    result: int
    spare: Sequence[int]

    @classmethod
    def whole(cls, vocabulary: Vocabulary) -> "Site":
        """A whole routine. The result's and the arguments' variables come last, so tidying can remove their copies."""
        return cls(vocabulary.arguments, vocabulary.result, [*vocabulary.locals[1:], *reversed(vocabulary.writable)])


def allocated(
    statements: Sequence[Statement], loops: Sequence[range], result: Temporary, vocabulary: Vocabulary, site: Site
) -> Row:
    """The row in which temporaries that are never live together share a variable."""
    spans = _live_ranges([*statements, Statement("return", (result,))], loops)
    chosen: dict[Operand, int] = {each: each for each in spans if isinstance(each, int)}
    holders: list[Operand] = [each for each in chosen if each in vocabulary.readable]
    for each in sorted((each for each in spans if each not in chosen), key=lambda it: (it != result, spans[it].start)):
        span = spans[each]
        busy = {chosen[other] for other in holders if spans[other].start < span.stop and span.start < spans[other].stop}
        offered = [site.result] if each == result else site.spare
        if not (free := [variable for variable in offered if variable not in busy]):
            raise NoStatementsError
        chosen[each] = free[0]
        holders.append(each)
    slots: list[list[str | int]] = [[form, *(chosen[field] for field in fields)] for form, fields in statements]
    return vocabulary.row(*slots)


def _live_ranges(statements: Sequence[Statement], loops: Sequence[range]) -> dict[Operand, range]:
    """From each value's first mention to its last. One that a loop starts with lasts as long as the loop."""
    spans: dict[Operand, range] = {}
    for at, statement in enumerate(statements):
        for field in statement.fields:
            first = at if isinstance(field, Temporary) else -1
            spans[field] = range(spans[field].start if field in spans else first, at)
    for loop in loops:
        for value, span in spans.items():
            if span.start <= loop.start <= span.stop:
                spans[value] = range(span.start, max(span.stop, loop.stop))
    return spans
