"""A stack, a queue and a linked list.

The first two replay a script: any word but 0 is pushed, and a 0 pops and is replaced by what it popped. In the stages
before them, a stack is an array that begins with its size, and a queue one that begins with its pushes and pops so far.
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from tensor_computer.isa.calling import Value
from tensor_computer.statements.vocabulary import SCRATCH_WORDS
from tensor_computer.tasks.domains import Array, Word
from tensor_computer.tasks.specified import task

# ruff: noqa: D103 - each function is its own specification

POP, NO_NODE = 0, -1


@dataclass(frozen=True)
class Script(Array):
    """Pushes and pops, with no pop while nothing is held."""

    def draw(self, random: Generator, small: bool, earlier: list[Value]) -> Value:
        """One script."""
        script, held, popping = [], 0, random.uniform(0.3, 0.7)
        for word in self.element.several(random, small, self.length(random, small)).tolist():
            script.append(POP if held and random.random() < popping else word or 1)
            held += 1 if script[-1] else -1
        return script


@dataclass(frozen=True)
class Store(Array):
    """A stack with one counter, or a queue with two, that has room for a push and holds at least `held` words."""

    min_length: int = 4
    small_length: int = 8
    counters: int = 1
    held: int = 0

    def draw(self, random: Generator, small: bool, earlier: list[Value]) -> Value:
        """The counters, and any words after them."""
        words = self.element.several(random, small, self.length(random, small) - self.counters).tolist()
        pushes = int(random.integers(self.held, len(words)))
        return [*[pushes, int(random.integers(pushes - self.held + 1))][: self.counters], *words]


@dataclass(frozen=True)
class Links(Array):
    """For each element of the first argument, the index of the next. The list from node 0 may leave some out."""

    def draw(self, random: Generator, small: bool, earlier: list[Value]) -> Value:
        """One array of indices."""
        count = np.size(earlier[0])
        order, links = np.append(0, 1 + random.permutation(count - 1)), np.full(count, NO_NODE)
        links[order[:-1]] = order[1:]
        links[order[random.integers(count) if random.random() < 0.7 else -1]] = NO_NODE
        return list(links.tolist())


def _half_pops(items: list[int], word: int) -> Sequence[Value]:
    """An operation that the store can take. A queue's second counter is never above its first."""
    return items, POP if items[-1] % 2 and items[0] > 0 and items[0] != items[1] else word or 1


@task(args=(Store(), Word()), steps=lambda n: 20)
def push(items: list[int], word: int) -> None:
    items[0] += 1
    items[items[0]] = word


@task(args=(Store(held=1),), steps=lambda n: 20)
def pop(items: list[int]) -> int:
    items[0] -= 1
    return items[items[0] + 1]


@task(args=(Store(), Word()), prepare=_half_pops, steps=lambda n: 48)
def stack_step(items: list[int], word: int) -> int:
    return pop.specification(items) or 0 if word == POP else push.specification(items, word) or word


@task(args=(Script(small_length=10),), steps=lambda n: 64 * n + 32, scratch=SCRATCH_WORDS)
def stack(script: list[int]) -> None:
    _replay(script, newest_first=True)


@task(args=(Store(counters=2), Word()), steps=lambda n: 20)
def enqueue(items: list[int], word: int) -> None:
    items[0] += 1
    items[items[0] + 1] = word


@task(args=(Store(counters=2, held=1),), steps=lambda n: 20)
def dequeue(items: list[int]) -> int:
    items[1] += 1
    return items[items[1] + 1]


@task(args=(Store(counters=2), Word()), prepare=_half_pops, steps=lambda n: 48)
def queue_step(items: list[int], word: int) -> int:
    return dequeue.specification(items) or 0 if word == POP else enqueue.specification(items, word) or word


@task(args=(Script(small_length=10),), steps=lambda n: 64 * n + 32, scratch=SCRATCH_WORDS)
def queue(script: list[int]) -> None:
    _replay(script, newest_first=False)


def _replay(script: list[int], newest_first: bool) -> None:
    held = deque[int]()
    for i, word in enumerate(script):
        if word == POP:
            script[i] = held.pop() if newest_first else held.popleft()
        else:
            held.append(word)


@task(args=(Array(min_length=1), Links()), steps=lambda n: 12 * n + 32)
def linked_list(values: list[int], links: list[int]) -> int:
    total, node = 0, 0
    while node != NO_NODE:
        total, node = total + values[node], links[node]
    return total
