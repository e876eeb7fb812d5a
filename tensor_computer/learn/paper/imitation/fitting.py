"""The expression or the test that agrees with most of what was seen at one place. Ties go to the simplest."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tensor_computer.isa.array_words import semantics
from tensor_computer.isa.opcodes import Op
from tensor_computer.statements.forms import CONDITIONS, EXPRESSIONS
from tensor_computer.statements.vocabulary import Vocabulary

Words: TypeAlias = NDArray[np.int64]
Flags: TypeAlias = NDArray[np.bool_]

TESTS = {"equal": np.equal, "unequal": np.not_equal, "less": np.less, "at_most": np.less_equal}
SCREENED = 24  # visits on which every hypothesis is tried; the best few then meet them all
FINALISTS = 64
SMALL_NUMBERS = range(33)
# Each test, and the one that holds just when it does not, once the operands are exchanged
OPPOSITES = {"less": "at_most", "at_most": "less", "equal": "unequal", "unequal": "equal"}


class Term(NamedTuple):
    """Something that a statement could read, and its value at each visit. Asking for its `name` commits to it."""

    values: Words
    name: Callable[[], str]


class Test(NamedTuple):
    """A condition, as pseudocode, and its negation."""

    holds: str
    fails: str


def fit_value(wanted: Words, terms: Sequence[Term], vocabulary: Vocabulary, *, neighbours: bool = True) -> str:
    """A constant, a term, or one operation on two of those.

    With `neighbours`, an earlier term plus or minus 1 is preferred to a later one: that is free in an index, and saves
    a variable.
    """
    if (wanted == wanted[0]).all():
        return str(wanted[0])
    steps = {0: "", 1: " + 1", -1: " - 1"} if neighbours and {"ADD", "SUB"} <= {*vocabulary.kinds} else {0: ""}
    for term in terms:
        for step, text in steps.items():
            if (term.values + step == wanted).all():
                return term.name() + text
    operations = {EXPRESSIONS[op]: partial(_apply, op) for op in EXPRESSIONS if op.name in vocabulary.kinds}
    constants = chain(vocabulary.constants, SMALL_NUMBERS, _solved_for(wanted, terms))
    text, a, b = _likeliest(wanted, terms, constants, operations)
    return text.format(a=a.name(), b=b.name() if "{b}" in text else "")


def fit_test(taken: Flags, terms: Sequence[Term], vocabulary: Vocabulary) -> Test:
    """A comparison that tells the visits that went one way from the others."""
    sides = [term.values[side] for term in terms for side in (taken, ~taken)]
    sides.sort(key=lambda values: bool(np.ptp(values)))  # one value that always goes one way is the likeliest bound
    bounds = [int(bound) for values in sides for bound in (values.min(), values.max())]
    name, *operands = _likeliest(taken, terms, (*vocabulary.constants, *bounds), {t: TESTS[t] for t in OPPOSITES})
    a, b = (operand.name() for operand in operands)
    return Test(CONDITIONS[name][0].format(a=a, b=b), CONDITIONS[OPPOSITES[name]][0].format(a=b, b=a))


def _likeliest(
    wanted: Words | Flags, terms: Sequence[Term], constants: Iterable[int], functions: Mapping[str, Callable[..., Any]]
) -> tuple[str, Term, Term]:
    """The function and the operands that give the wanted value at the most visits."""
    count = len(wanted)
    pool = [*terms, *(Term(np.broadcast_to(c, count), partial(str, c)) for c in dict.fromkeys(constants))]
    ranks = range(len(pool))
    pairs = [(i, j) for i in ranks for j in ranks if min(i, j) < max(1, len(terms))]
    first, second = np.transpose(pairs)
    distinct = np.unique(wanted, return_index=True)[1][:SCREENED]  # so that a rare outcome is among them
    visits = np.union1d(distinct, np.linspace(0, count - 1, SCREENED).astype(int))
    few = np.array([term.values[visits] for term in pool])
    names = [*functions]
    agreements = [(functions[name](few[first], few[second]) == wanted[visits]).sum(-1) for name in names]
    order = np.lexsort((np.tile(np.maximum(first, second), len(names)), -np.concatenate(agreements)))[:FINALISTS]
    finalists = [(names[k], *(pool[at] for at in pairs[pair])) for k, pair in (divmod(at, len(pairs)) for at in order)]
    name, a, b = max(finalists, key=lambda each: (functions[each[0]](each[1].values, each[2].values) == wanted).sum())
    return name, a, b


def _apply(op: Op, a: Words, b: Words) -> Words:
    """Where the operation would fault, something that is no word."""
    faulting = (b == 0) & semantics.divides(op)
    return np.where(faulting, 1 << 40, semantics.execute(op, a, np.where(faulting, 1, b), 0, 0)[0])


def _solved_for(wanted: Words, terms: Sequence[Term]) -> Iterator[int]:
    """Constants that would make a term the wanted value where that is largest, or would be its mask or modulus."""
    at = np.abs(wanted).argmax()
    y = int(wanted[at])
    yield from (int(np.bitwise_or.reduce(wanted)), semantics.wrap(y + 1))
    for x in (int(term.values[at]) for term in terms):
        yield from map(semantics.wrap, (y - x, x - y, y + x, y ^ x, y // (x or 1), x // y))
