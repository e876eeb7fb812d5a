"""A register for each variable of a flattened routine."""

from collections import defaultdict
from typing import NamedTuple

from tensor_computer.statements.forms import Family
from tensor_computer.statements.parsing.flattening import TEMPORARY, Statement
from tensor_computer.statements.parsing.source import HOLE, Source
from tensor_computer.statements.vocabulary import Vocabulary


class Life(NamedTuple):
    """The slots between which a variable holds something. It starts at -1 if it relies on being 0 at first."""

    first: int
    last: int

    def overlaps(self, other: "Life") -> bool:
        """Whether two variables need different registers. One slot may read the one and write the other."""
        return self.first < other.last and other.first < self.last


def allocate(
    source: Source, vocabulary: Vocabulary, statements: list[Statement], fixed: dict[str, int], result: str | None
) -> dict[str, int]:
    """Each name's variable. The user's own share a register only if there are too few for one each."""
    lives = _lives(vocabulary, statements, fixed, result)
    whole = Life(-1, len(statements))
    for private in (True, False):
        variables, held = dict(fixed), defaultdict[int, list[Life]](list)
        for name in sorted(lives, key=lambda name: (name != result, lives[name])):
            life = whole if private and not name.startswith(TEMPORARY) else lives[name]
            offered = [vocabulary.result] if name == result else vocabulary.locals
            free = [variable for variable in offered if not any(map(life.overlaps, held[variable]))]
            if not free:
                break
            variables[name] = free[0]
            held[free[0]].append(life)
        else:
            return variables
    cause = (
        f"this needs more than the {len(vocabulary.locals)} registers that the arguments leave. Use fewer variables."
    )
    return source.fail(statements[max(0, lives[name].first)].node, cause)


def _lives(
    vocabulary: Vocabulary, statements: list[Statement], fixed: dict[str, int], result: str | None
) -> dict[str, Life]:
    mentions, writes = defaultdict[str, list[int]](list), defaultdict[str | None, list[int]](list)
    blocks = []  # each one's first slot, last slot, and whether it is a loop
    opened: list[tuple[int, Family]] = []
    for slot, statement in enumerate(statements):
        form = vocabulary.forms[statement.kind]
        if form.writes_target and statement.target not in statement.operands:
            writes[statement.target].append(slot)
        for name in (statement.target, *statement.operands):
            if isinstance(name, str) and name != HOLE and name not in fixed:
                mentions[name].append(slot)
        if form.family in (Family.END, Family.ELSE):
            start, family = opened.pop()
            blocks.append((start, slot, family in (Family.FOR, Family.WHILE)))
        if Family.ELSE <= form.family <= Family.WHILE:
            opened.append((slot, form.family))
    if result is not None:
        mentions[result].append(len(statements))
    lives = {}
    for name, (first, *later) in mentions.items():
        last = max([first, *later])
        assigned = (any(_always_before(write, slot, blocks) for write in writes[name]) for slot in mentions[name])
        if not name.startswith(TEMPORARY) and not all(assigned):
            first = -1
        loops = [stop for start, stop, is_loop in blocks if is_loop and first <= start <= last < stop]
        lives[name] = Life(first, max([last, first + 1, *loops]))
    return lives


def _always_before(write: int, slot: int, blocks: list[tuple[int, int, bool]]) -> bool:
    """Whether every way to a slot goes through this assignment."""
    return write <= slot and not any(start < write < stop < slot for start, stop, _ in blocks)
