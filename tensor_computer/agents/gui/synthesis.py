"""One program for several solved episodes: a beam search that appends a step at a time.

A step that makes a move which an episode's solution lacks is tried in the page, and stands if the rest still wins.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from tensor_computer.agents.gui.candidates import MANY, MOVE_BITS, Progress, guard, next_steps
from tensor_computer.agents.gui.program import Step
from tensor_computer.agents.gui.terms import both
from tensor_computer.agents.gui.trials import Trial

EXTRA_BITS = 1.5  # for each move that a single step makes needlessly. In a loop, it undoes the worth of a right one.
LAST_MOVE = 0.75  # what it counts for, since it can wait
BEAM, MOST_STEPS, MOST_TRIED = 2, 16, 7


class Draft(NamedTuple):
    """The start of a program."""

    steps: tuple[Step, ...]
    bits: float
    episodes: tuple[Progress, ...]

    @property
    def score(self) -> float:
        """Its length, with that of the moves that it leaves unexplained."""
        return self.bits + MOVE_BITS * sum(len(e.left) - 1 + LAST_MOVE + e.lost for e in self.episodes if e.left)


def synthesize(trials: Sequence[Trial], hints: Sequence[Step], spent: Callable[[], bool]) -> tuple[Step, ...]:
    """The steps that best explain the trials' solutions. `hints` are steps of earlier programs."""
    beam = [best := Draft((), 0, tuple(Progress(trial, (), trial.solution) for trial in trials))]
    while beam and len(beam[0].steps) < MOST_STEPS and not spent():
        longer = sorted((each for draft in beam for each in _extensions(draft, hints)), key=lambda each: -each.score)
        beam = sorted({draft.episodes: draft for draft in longer}.values(), key=lambda draft: draft.score)[:BEAM]
        best = min([best, *beam], key=lambda draft: draft.score)
        beam = [each for each in beam if each.bits < best.score and each.score < beam[0].score + 2 * MOVE_BITS]
    return _pruned(best.steps, trials, spent)


def _pruned(steps: tuple[Step, ...], trials: Sequence[Trial], spent: Callable[[], bool]) -> tuple[Step, ...]:
    """Without the steps that every episode can be won without."""
    for at in reversed(range(len(steps))):
        fewer = steps[:at] + steps[at + 1 :]
        if fewer and not spent() and all(trial.wins(trial.follow(fewer)) for trial in trials):
            steps = fewer
    return steps


def _extensions(draft: Draft, hints: Sequence[Step]) -> Iterator[Draft]:
    """A draft with each of the likeliest next steps, until none that is left could do better."""
    active, hopes = [each for each in draft.episodes if each.left and not each.lost], dict[Step, float]()
    for step in dict.fromkeys([*next_steps(active), *hints]):
        hopes |= _hopes(step, active, fewest=2 if len(draft.episodes) >= MANY else 1)
    best, singles, loops = draft.score, set[object](), set[object]()
    for step in sorted(hopes, key=lambda step: -hopes[step]):
        if draft.score - hopes[step] > min(draft.score, best + MOVE_BITS / 4):
            return
        moves = tuple(step.move(each.view, turn) for each in active for turn in range(2 if step.loops else 1))
        behaviour = step.target if _is_search(step) else (moves, step.loops and step.test)
        if behaviour not in (tried := loops if step.loops else singles) and len(tried) < MOST_TRIED:
            tried.add(behaviour)
            if (longer := _appended(draft, step)) and longer.score < draft.score:
                best = min(best, longer.score)
                yield longer


def _hopes(step: Step, active: Sequence[Progress], fewest: int) -> dict[Step, float]:
    """The bits that a step may save, as it is and with a test that keeps it from where it makes an unknown move."""
    gains, doubtful = {}, []
    for each in active:
        move = step.move(each.view)
        if move in each.open_moves or (move and _is_search(step)):
            goes_on = _is_search(step) or (step.loops and step.move(each.view, 1) in (None, *each.left))
            alike = sum(other.verb == step.verb for other in each.left[:-1]) if goes_on else 1
            gains[each] = MOVE_BITS * max(LAST_MOVE, min(alike, len(each.left) - 1 + LAST_MOVE))
        elif move:
            doubtful.append(each)
    if len(gains) < fewest:
        return {}
    hopes = {step: sum(gains.values()) * (1.2 if doubtful else 1) - EXTRA_BITS * len(doubtful) - step.bits}
    if doubtful and (test := guard([*gains], doubtful)):
        guarded, kept = step._replace(test=both(test, step.test)), [gains[e] for e in gains if e.view.value(test)]
        if len(kept) >= fewest:
            hopes[guarded] = sum(kept) - guarded.bits
    return hopes


def _is_search(step: Step) -> bool:
    return step.loops and step.test is not None and "elements" in step.test.reads


def _appended(draft: Draft, step: Step) -> Draft | None:
    """A draft with one more step, or None if that loses many episodes or is a loop that never repeats."""
    episodes, extras, losses, turns = [], 0, 0, 0
    for before in draft.episodes:
        episodes.append(after := _advanced(before, step) if before.left and not before.lost else before)
        made, explained = len(after.done) - len(before.done), len(before.left) - len(after.left)
        extras, losses, turns = extras + max(0, made - explained), losses + after.lost - before.lost, max(turns, made)
        if losses > len(draft.episodes) // MANY:
            return None
    if step.loops and turns < 2 and not _is_search(step):
        return None
    extra_bits = 0 if _is_search(step) else MOVE_BITS if step.loops else EXTRA_BITS
    return Draft((*draft.steps, step), draft.bits + step.bits + extra_bits * extras, tuple(episodes))


def _advanced(before: Progress, step: Step) -> Progress:
    trial, done, left, _ = before
    made = (longer := trial.follow([step], done))[len(done) :]
    if made == left[: len(made)] and made != left:
        return Progress(trial, longer, left[len(made) :])
    if trial.view(longer).page.over:
        return Progress(trial, longer, ()) if trial.wins(longer) else before._replace(lost=True)
    rest, extras = [*left], 0
    for move in made:
        if move in rest[:-1]:
            rest.remove(move)
        else:
            extras += 1
    for spared in sorted({min(extras, len(rest) - 1), min(extras, len(rest) - 1, 1), 0}, reverse=True):
        if trial.wins(longer + tuple(rest[spared:])):  # an extra move may do the work of one that was planned
            return Progress(trial, longer, tuple(rest[spared:]))
    return before._replace(lost=True)
