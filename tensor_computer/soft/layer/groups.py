"""Exact machine states side by side, a NumPy array for each word in which they differ."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Words: TypeAlias = NDArray[np.int64]
Word: TypeAlias = int | Words  # one for all states, or one for each

# A location is a register's number, the address of a word in memory, or one of these.
EXACT, CARRY = -1, -2  # the flags, as `semantics` holds them
CASE = -3  # which of the starting states this one came from
LARGEST_KEY = 1 << 62


@dataclass
class Group:
    """States that are at the same instruction, and have made the same choices, though not in the same way."""

    pc: int
    edges: Words  # the edge of the diagram by which each state was reached
    words: dict[int, Word]  # by location. Memory that is left out is as the program was loaded.
    undecided: frozenset[int]  # the locations whose values are still to be chosen

    def __len__(self) -> int:
        return len(self.edges)

    def part(self, which: Words) -> "Group":
        """Some of the states."""
        words = {at: word[which] if isinstance(word, np.ndarray) else word for at, word in self.words.items()}
        return Group(self.pc, self.edges[which], words, self.undecided)

    def split(self, word: Words) -> Iterator["Group"]:
        """A group for each value of a word."""
        if word.max() - (least := word.min()) == 1:  # a branch, which needs no sorting
            return map(self.part, (np.flatnonzero(word == least), np.flatnonzero(word != least)))
        order = word.argsort()
        return map(self.part, np.split(order, np.flatnonzero(np.diff(word[order])) + 1))

    def distinct(self) -> tuple["Group", Words]:
        """One of each state, and for every state its position among those."""
        keys, bound = np.zeros(len(self), np.int64), 1
        for word in self.words.values():
            if isinstance(word, np.ndarray):
                least = int(word.min())
                span = int(word.max()) - least + 1
                if bound * span > LARGEST_KEY:
                    keys, bound = np.unique(keys, return_inverse=True)[1], len(self)
                keys, bound = keys * span + (word - least), bound * span
        _, firsts, positions = np.unique(keys, return_index=True, return_inverse=True)
        return self.part(firsts), positions


def joined(groups: Sequence[Group], loaded: Callable[[int], int]) -> Group:
    """Groups that agree in `pc` and `undecided`, as one. `loaded` gives the word that a location starts with."""
    first = groups[0]
    if len(groups) == 1:
        return first
    words: dict[int, Word] = {}
    for at in {at for group in groups for at in group.words}:
        parts = [group.words[at] if at in group.words else loaded(at) for group in groups]
        if all(isinstance(part, int) for part in parts) and len({*parts}) == 1:
            words[at] = parts[0]
        else:
            words[at] = np.concatenate([for_each(part, group) for part, group in zip(parts, groups, strict=True)])
    return Group(first.pc, np.concatenate([group.edges for group in groups]), words, first.undecided)


def for_each(word: Word, group: Group) -> Words:
    """A word as an array, with an entry for every state."""
    return word if isinstance(word, np.ndarray) else np.full(len(group), word, np.int64)
