"""Text or a list as pieces end to end, as in FlashFill: a shortest path through the positions in the wanted values."""

import heapq
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from tensor_computer.algebra.terms import joined
from tensor_computer.language.tree import Constant, Tree, constant
from tensor_computer.learn.trees.bank import Bank
from tensor_computer.learn.trees.compiled import scans
from tensor_computer.learn.trees.compiled.heap import LENGTH, UNDEFINED
from tensor_computer.learn.trees.goal import Goal, Subtask

JOINING_BITS = 4.0
ITEM_BITS = 3.0  # an estimate of what each item that is still to be made will cost, in the mean over rows
MOST_MATCHES, MOST_FOLLOWED, MOST_VISITS = 4000, 12, 48
LONGEST_PART = 64  # of what all rows share, that is tried as a literal. The whole of it is tried at any length.
SCAN_WORK = 4  # for one entry


class Path(NamedTuple):
    """Pieces that make the first items of each wanted value, or the last."""

    priority: float
    done: tuple[int, ...]  # how many items, in each row
    bits: float
    pieces: tuple[Tree, ...]  # from the outside in


def concatenate(goal: Goal, bank: Bank, effort: int) -> Iterator[Subtask]:
    """Match pieces from each end. If they do not meet, what lies between them is a smaller task."""
    if not goal.type.is_sequence or goal.steps.count("middle") > 1 or goal.steps[-1:] == ("middle",):
        return
    front = _best_path(goal, goal.wanted, bank, 1, effort)
    after = [value[done:] for value, done in zip(goal.wanted, front.done, strict=True)]
    if not any(after):
        goal.offer(_concatenated(goal, front.pieces))
        if goal.convinced:
            return
    back, inner = _best_path(goal, goal.wanted, bank, -1, effort), _best_path(goal, after, bank, -1, effort)
    nothing, tried = Path(0.0, (0,) * len(after), 0.0, ()), []
    literal = _literal_path(goal, goal.wanted, 1)  # a piece that is right by chance in some rows can mislead the others
    rests = [value[literal.done[0] :] for value in goal.wanted]
    ends = (literal, _literal_path(goal, rests, -1), 0.5), (front, inner, 0.5), (nothing, back, 0.3)
    for start, end, share in (*ends, (front, nothing, 0.15)):
        if not (start.pieces or end.pieces) or (start.done, end.done) in tried:
            continue
        tried.append((start.done, end.done))
        wanted = [value[a : len(value) - b] for value, a, b in zip(goal.wanted, start.done, end.done, strict=True)]
        between: tuple[Tree, ...] = ()
        if any(wanted):
            middle = goal.smaller("middle", goal.type, wanted, start.bits + end.bits)
            made = 1 - sum(map(len, wanted)) / sum(map(len, goal.wanted))  # a small part may be right by chance
            yield Subtask(middle, share if start is literal else share * min(1.0, 0.2 + 2 * made))
            if middle.best is None:
                continue
            between = (middle.best,)
        goal.offer(_concatenated(goal, (*start.pieces, *between, *reversed(end.pieces))))


def _concatenated(goal: Goal, pieces: tuple[Tree, ...]) -> Tree:
    merged: list[Tree] = []
    for piece in pieces:
        if merged and isinstance(piece, Constant) and isinstance(last := merged[-1], Constant):
            merged[-1] = Constant(last.value + piece.value, goal.type)
        else:
            merged.append(piece)
    return joined("concatenate", merged or [constant(goal.wanted[0], goal.type)])


def _best_path(goal: Goal, wanted: list[Any], bank: Bank, step: int, effort: int) -> Path:
    """A* from the start, or from the end if `step` is -1. Gives a whole path, or else its most promising part."""
    lengths, count = tuple(map(len, wanted)), len(wanted)
    item_bits = max(ITEM_BITS, min(goal.information / max(1, sum(lengths)), 6.0) * min(count, 4))
    best = Path(item_bits * sum(lengths) / count, (0,) * count, 0.0, ())
    entries = bank.of_type(goal.type, effort // (8 * SCAN_WORK))
    places, words, found = bank.places(entries), bank.words(bank.sampled(wanted)), np.zeros(MOST_MATCHES, np.int64)
    queue, seen, pushed = [(best.priority, 0, best)], set[tuple[int, ...]](), 0
    while queue and len(seen) < MOST_VISITS and UNDEFINED not in words:
        if (path := heapq.heappop(queue)[2]).done in seen:
            continue
        seen.add(path.done)
        if path.done == lengths:
            return path
        best = min(best, path, key=lambda each: each.priority)
        done = np.array(bank.sampled(path.done), np.int64)
        matches = entries[
            found[: scans.continuations(bank.store.cells, bank.store.values, places, words, done, step, found)]
        ]
        goal.context.setting.work += SCAN_WORK * len(entries) + 20_000
        sizes = bank.field(bank.matrix(matches), LENGTH)
        distinct = np.unique(
            sizes @ bank.context.setting.random.integers(1, 1 << 40, sizes.shape[1]), return_index=True
        )[1]
        order = np.argsort(bank.cost(matches[distinct]) - item_bits * sizes[distinct].mean(axis=1), kind="stable")
        rests = [
            value[at:] if step > 0 else value[: len(value) - at] for value, at in zip(wanted, path.done, strict=True)
        ]
        for piece in [*map(bank.tree, matches[distinct[order[:MOST_FOLLOWED]]]), *_literals(goal, rests, step)]:
            if (further := _extended(goal, path, piece, rests, step)) is not None and further.bits < goal.limit:
                priority = further.bits + item_bits * (sum(lengths) - sum(further.done)) / count
                pushed += 1
                heapq.heappush(queue, (priority, pushed, further._replace(priority=priority)))
    return best


def _literal_path(goal: Goal, wanted: list[Any], step: int) -> Path:
    """The path of the longest literal that every row starts or ends with, or else of nothing."""
    nothing = Path(0.0, (0,) * len(wanted), 0.0, ())
    longest = [*_literals(goal, wanted, step)][-1:]
    return (longest and _extended(goal, nothing, longest[0], wanted, step)) or nothing


def _literals(goal: Goal, rests: list[Any], step: int) -> Iterator[Tree]:
    """What every row goes on with, and each part of that which ends where a word does."""
    turned = [rest[::step] for rest in rests]
    low, high = min(turned), max(turned)
    shared = next((at for at, (a, b) in enumerate(zip(low, high, strict=False)) if a != b), len(low))
    are_labels = 3 * len(goal.counts) <= len(rests)  # so "day" is no part of a weekday's name
    for size in [*range(1, min(shared, LONGEST_PART + 1)), shared] if shared else ():
        cuts_word = isinstance(low, str) and any(
            len(each) > size and each[size - 1 : size + 1].isalpha() for each in (low, high)
        )
        if not cuts_word or (size == shared and not are_labels):
            yield constant(low[:size][::step], goal.type)


def _extended(goal: Goal, path: Path, piece: Tree, rests: list[Any], step: int) -> Path | None:
    """The path with one more piece, if that fits every row and not just the sample."""
    values = goal.context.column(piece)
    goal.context.setting.work += 3000 + 40 * len(values)
    for value, rest in zip(values, rests, strict=True):
        if value is None or value != (rest[: len(value)] if step > 0 else rest[len(rest) - len(value) :]):
            return None
    done = tuple(before + len(value) for before, value in zip(path.done, values, strict=True))
    return Path(0.0, done, path.bits + JOINING_BITS + goal.context.bits_of(piece), (*path.pieces, piece))
