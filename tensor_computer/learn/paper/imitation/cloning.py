"""From traces to statements: at each site, the one that best predicts what was seen there.

Only what reaches a store, a branch, a call or the result is explained. So the reference's address arithmetic, saved
registers and dead code leave no mark, and its registers give way to as many variables as the values need.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import TypeAlias

import numpy as np

from tensor_computer.isa.calling import Signature
from tensor_computer.isa.memory_map import SEGMENT
from tensor_computer.isa.semantics import WORD_BYTES
from tensor_computer.learn.paper.imitation.fitting import Term, Words, fit_test, fit_value
from tensor_computer.learn.paper.imitation.structuring import Node, structured
from tensor_computer.learn.paper.imitation.traces import UNSET, CannotCloneError, Event, Site, Step
from tensor_computer.statements.forms import SCRATCH
from tensor_computer.statements.vocabulary import Vocabulary

# A register is read as a word; or, counting in elements, as a byte offset or as a pointer into the array of that name.
WORD, OFFSET = "", "offset"
Definition: TypeAlias = tuple[Site, str]  # what a site writes, under one reading


def clone(steps: Sequence[Step], name: str, vocabulary: Vocabulary, data: int) -> str:
    """Pseudocode that would take these steps. The reference's data, at the address `data`, becomes scratch memory."""
    cloner = _Cloner(steps, vocabulary, data)
    nodes = cloner.nodes()
    body = structured(nodes, steps[0].site, returns=vocabulary.signature.result is not None)
    header = f"def {name}({', '.join(parameter for parameter, *_ in _parameters(vocabulary.signature))}):"
    text = "\n    ".join([header, *body]) + "\n"
    return re.sub(r"\$(\d+)", lambda found: f"v{cloner.variable(int(found[1]))}", text)


def _parameters(signature: Signature) -> Iterator[tuple[str, int, bool]]:
    """Each argument's name, its first register, and whether it is an array."""
    register = 0
    for number, argument in enumerate(signature.arguments):
        yield f"p{number}", register, argument.is_array
        register += 1 + argument.is_array


class _Visits:
    """All that was seen at one site, with a program for each visit."""

    def __init__(self, steps: Sequence[Step], signature: Signature, data: int) -> None:
        self.first, self.following = steps[0], [step.following for step in steps]
        self.registers, self.writers, arguments, self.values, self.addresses = (
            np.array([getattr(step, part) for step in steps], np.int64)
            for part in ("registers", "writers", "arguments", "value", "address")
        )
        self.bases: dict[str, Words | int] = {}
        self.given: dict[str, Words] = {}  # what any statement may read
        for name, register, is_array in _parameters(signature):
            self.given[f"len({name})" if is_array else name] = arguments[:, register + is_array]
            self.bases |= {name: arguments[:, register]} if is_array else {}
        self.bases[SCRATCH] = data

    def read_as(self, reading: str, words: Words) -> Words:
        """Registers' contents under a reading."""
        return words if reading == WORD else (words - self.bases.get(reading, 0)) // WORD_BYTES

    def array_of(self, words: Words) -> str | None:
        """The array that these always point into or near, if any."""
        near = (name for name, base in self.bases.items() if (np.abs(words - base) < SEGMENT).all())
        return None if (words % WORD_BYTES).any() else next(near, None)


class _Cloner:
    def __init__(self, steps: Sequence[Step], vocabulary: Vocabulary, data: int) -> None:
        self.steps, self.vocabulary = steps, vocabulary
        self.callees = {form.callee.name: form.callee.signature for form in vocabulary.forms if form.callee}
        by_site = defaultdict[Site, list[Step]](list)
        for step in steps:
            by_site[step.site].append(step)
        self.visits = {site: _Visits(seen, vocabulary.signature, data) for site, seen in by_site.items()}
        self.needed: list[Definition] = []  # each is written $k, by its place here, until the variables are known
        self.merged: dict[int, int] = {}  # definitions that reach the same use are one variable
        self.terms = cache(self._terms)

    def variable(self, definition: int) -> int:
        while definition in self.merged:
            definition = self.merged[definition]
        return definition

    def nodes(self) -> dict[Site, Node]:
        nodes = {site: self._node(visits) for site, visits in self.visits.items()}
        assigned = defaultdict[Site, dict[str, str]](dict)
        for number, (site, reading) in enumerate(self.needed):  # which grows as it is read
            assigned[site][f"${number}"] = self._definition(self.visits[site], reading)
        for site, values in assigned.items():
            nodes[site] = nodes[site]._replace(statement=f"{', '.join(values)} = {', '.join(values.values())}")
        return nodes

    def _node(self, visits: _Visits) -> Node:
        """What a site does besides writing a register, and where it leads."""
        ways, event = tuple(dict.fromkeys(visits.following)), visits.first.event
        if len(ways) > 2:
            raise CannotCloneError("the reference jumps through a table or a pointer")
        if len(ways) == 2:
            taken = np.array([following == ways[0] for following in visits.following])
            return Node(ways, test=fit_test(taken, self.terms(visits), self.vocabulary))
        if event == Event.STORE and visits.array_of(visits.addresses):
            return Node(ways, f"{self._element(visits)} = {self._value(visits, visits.values, neighbours=False)}")
        if event == Event.CALL:
            return Node(ways, self._call(visits))
        if event == Event.FINISH and self.vocabulary.signature.result is not None:
            return Node(ways, f"return {self._value(visits, visits.registers[:, 0])}")
        return Node(ways)

    def _definition(self, visits: _Visits, reading: str) -> str:
        if visits.first.event == Event.INTERNAL:
            return self._value(visits, visits.read_as(reading, visits.values))
        word = self._call(visits) if visits.first.event == Event.CALL else self._element(visits)
        return word if reading == WORD else f"{word} >> 2"

    def _element(self, visits: _Visits) -> str:
        if (array := visits.array_of(visits.addresses)) is None:
            raise CannotCloneError("the reference keeps values in memory other than arrays of int, given or static")
        return f"{array}[{self._value(visits, visits.read_as(array, visits.addresses))}]"

    def _call(self, visits: _Visits) -> str:
        passed, value = [], partial(self._value, visits, neighbours=False)
        for _, register, is_array in _parameters(self.callees[visits.first.callee]):
            words = visits.registers[:, register]
            if not is_array:
                passed.append(value(words))
            elif (array := visits.array_of(words)) is None:
                raise CannotCloneError(f"the reference calls {visits.first.callee} on an array that a row cannot name")
            else:
                first = visits.read_as(array, words)
                bounds = f"[{value(first)}:{value(first + visits.registers[:, register + 1])}]"
                passed.append(array + bounds * (bounds != f"[0:len({array})]"))
        return f"{visits.first.callee}({', '.join(passed)})"

    def _value(self, visits: _Visits, wanted: Words, neighbours: bool = True) -> str:
        return fit_value(wanted, self.terms(visits), self.vocabulary, neighbours=neighbours)

    def _terms(self, visits: _Visits) -> list[Term]:
        """What a statement here could read: the arguments, then registers from the longest held, then offsets."""
        terms, offsets = [Term(values, partial(str, name)) for name, values in visits.given.items()], []
        for register in np.argsort(visits.writers.mean(0), kind="stable"):
            words, writers = visits.registers[:, register], visits.writers[:, register]
            if (writers == UNSET).any() or (words == words[0]).all():
                continue
            reading = visits.array_of(words) or WORD
            terms.append(Term(visits.read_as(reading, words), partial(self._use, writers, reading)))
            if reading == WORD and self.vocabulary.bases and not (words % WORD_BYTES).any():
                offsets.append(Term(visits.read_as(OFFSET, words), partial(self._use, writers, OFFSET)))
        return terms + offsets

    def _use(self, writers: Words, reading: str) -> str:
        """The variable for a register that these steps wrote. Each of their sites must now be explained."""
        definitions = dict.fromkeys((self.steps[number].site, reading) for number in np.unique(writers))
        self.needed += [definition for definition in definitions if definition not in self.needed]
        first, *others = sorted({self.variable(self.needed.index(definition)) for definition in definitions})
        self.merged |= dict.fromkeys(others, first)
        return f"${first}"
