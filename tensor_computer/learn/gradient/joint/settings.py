"""The sizes of a descent on the joint machine. conf/gradients/default.yaml describes each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields

from train_harness.checks import check_whole
from train_harness.errors import UserError

LOOPS = ("for", "while")
MOST_SLOTS, LONGEST, WIDEST_BEAM = 32, 16, 4096


@dataclass(frozen=True)
class Outline:
    """The sizes of a soft program. Every statement, and the loop's header, is learned."""

    loop: str | None = None
    before: int = 0
    body: int = 0
    after: int = 0
    temporaries: int = 1
    length: int = 4  # of the longest array; in a task without arrays, the most turns of the loop

    def __post_init__(self) -> None:
        check_whole(self, before=0, body=0, after=0, temporaries=0, length=1)
        if not (self.body if self.loop in LOOPS else self.loop is None and self.before and not self.body + self.after):
            raise UserError(f"{self}: give a loop, for or while, and its body; or else only slots before.")
        if self.before + self.body + self.after > MOST_SLOTS or self.length > LONGEST:
            raise UserError(f"{self}: allow at most {MOST_SLOTS} slots, and a length of at most {LONGEST}.")


OUTLINES = (
    Outline(before=5, temporaries=2, length=4),
    Outline("for", body=3, temporaries=1, length=6),
    Outline("for", before=1, body=3, after=1, temporaries=1, length=4),
    Outline("for", body=5, temporaries=2, length=3),
    Outline("for", before=1, body=4, temporaries=1, length=4),
    Outline("while", body=3, temporaries=0, length=4),
)


@dataclass(frozen=True)
class Joint:
    """An outline may be given as a mapping of its fields."""

    restarts: int = 64
    survivors: int = 16
    steps: int = 40
    cases: int = 64
    batch: int = 12
    beam: int = 64
    outlines: Sequence[Outline] = OUTLINES

    def __post_init__(self) -> None:
        check_whole(self, restarts=1, survivors=1, steps=1, cases=1, batch=1, beam=1)
        if self.beam > WIDEST_BEAM:
            raise UserError(f"beam={self.beam}: keep at most {WIDEST_BEAM} states.")
        if not isinstance(self.outlines, Sequence) or not self.outlines:
            raise UserError(f"outlines={self.outlines}: give a list, such as [{{loop:for,body:3}}].")
        object.__setattr__(self, "outlines", tuple(map(_outline, self.outlines)))


def _outline(given: object) -> Outline:
    if isinstance(given, Outline):
        return given
    names = [field.name for field in fields(Outline)]
    if not isinstance(given, Mapping) or {*given} - {*names}:
        raise UserError(f"outlines: {given} is not an outline, which has some of {', '.join(names)}.")
    return Outline(**given)
