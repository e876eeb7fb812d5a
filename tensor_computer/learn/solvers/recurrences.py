"""Rules for a table of (n, a(n)) at consecutive n, in which each term follows from those before it."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tensor_computer.algebra import rational
from tensor_computer.algebra.binary import Span, stacked
from tensor_computer.algebra.terms import combination
from tensor_computer.language.tree import Fold, State, Tree, Variable, call, constant, free_variables
from tensor_computer.language.types import INT
from tensor_computer.learn.solvers import polynomials, words
from tensor_computer.learn.solvers.evidence import CONVINCING, surprise
from tensor_computer.learn.solvers.problem import Problem

STEP = Variable("k", INT)  # the index of the term that is being computed
FEWEST_TERMS, MOST_TERMS = 5, 400
MOST_UNKNOWNS, HIGHEST_ORDER, HIGHEST_DEGREE, SPARE_EQUATIONS = 32, 20, 4, 2
IRREGULAR = 3  # first terms that need not follow the rule
GENERATOR_ORDER, XORSHIFT_ORDER, REGISTER_BITS = 8, 5, 62


class Terms(NamedTuple):
    """The terms of a sequence in `n`, from index `first` on."""

    n: Variable
    first: int
    values: list[int]

    @classmethod
    def of(cls, problem: Problem) -> "Terms | None":
        """The rows from the least argument to the first gap, if there is one integer argument and they are enough."""
        if len(problem.integers) != 1:
            return None
        ((n, column),) = problem.integers.items()
        table, first = dict(zip(column, problem.results, strict=True)), min(column)
        values = [table[at] for at in itertools.takewhile(table.__contains__, range(first, first + MOST_TERMS))]
        return cls(n, first, values) if len(values) >= FEWEST_TERMS else None

    def step_problem(self, order: int, bits: int | None, stride: int = 1) -> Problem:
        """The smaller problem of a term from `lags(order)`, or from every `stride`-th of those."""
        windows = [self.values[at - order : at : stride] for at in range(order, len(self.values))]
        return Problem(lags(order)[::stride], windows, self.values[order:], bits)

    def loop(self, step: Tree, order: int, given: int) -> Tree:
        """The terms from the last of so many given ones on. Each is `step`, a tree over `lags(order)` and `STEP`."""
        variables, starts = lags(order), map(constant, self.values[given - order : given])
        states = tuple(map(State, variables, starts, (*variables[1:], step)))
        early = 0 if STEP in free_variables(step) else 1  # a loop that only counts can do without n + 1
        turns = call("range", self.first + given - early, combination([(1, self.n)], 1 - early))
        return Fold((STEP,), (turns,), states, variables[-1])

    def unrolled(self, step: Tree, order: int, given: int) -> Tree:
        """The whole sequence: the given terms, and then the loop."""
        loop = self.loop(step, order, given)
        if len(set(self.values[:given])) == 1:
            return loop
        entry = call("item", constant(self.values[:given]), combination([(1, self.n)], -self.first))
        return call("if", call("less", self.n, self.first + given), entry, loop)


def lags(order: int) -> tuple[Variable, ...]:
    """The variables for the terms before the one that is being computed, the oldest first."""
    return tuple(Variable(name, INT) for name in (["term"] if order == 1 else "abcdefghjlmpqrstuvwz"[:order]))


def linear_recurrences(problem: Problem) -> Iterator[Tree]:
    """The recurrence with fewest unknowns whose coefficients, and whose added term, are polynomials in the index."""
    if problem.bits or (terms := Terms.of(problem)) is None:
        return
    shapes = itertools.product(range(1, HIGHEST_ORDER + 1), range(HIGHEST_DEGREE + 1), (0, 1, 3))
    sized = sorted(((order + 1) * (degree + 1) + added, order, degree, added) for order, degree, added in shapes)
    for unknowns, order, degree, added in sized:
        spare = len(terms.values) - order - unknowns + 1
        if unknowns <= MOST_UNKNOWNS and spare >= SPARE_EQUATIONS:
            skipped = min(IRREGULAR, max(0, spare - 2 * SPARE_EQUATIONS))
            if (tree := _linear(terms, order, degree, added, skipped)) and problem.is_solved_by(tree):
                yield tree
                return


def generators(problem: Problem) -> Iterator[Tree]:
    """Sequences whose step is a polynomial, perhaps modulo an unknown number, or is linear over GF(2)."""
    if (terms := Terms.of(problem)) is None:
        return
    if set(terms.values) == {0, 1}:
        yield from _shift_register(terms)
        return
    for order in range(1, min(GENERATOR_ORDER, (len(terms.values) - 2) // 2) + 1):
        step = terms.step_problem(order, problem.bits)
        steps = [polynomials.modular_polynomials(step), polynomials.exact_polynomials(step)]
        if order <= XORSHIFT_ORDER:  # these read only their oldest word and their newest
            steps.append(words.linear_maps(terms.step_problem(order, problem.bits, stride=max(1, order - 1))))
        if found := next(filter(step.is_solved_by, itertools.chain(*steps)), None):
            yield terms.unrolled(found, order, order)
            return


def _linear(terms: Terms, order: int, degree: int, added: int, skipped: int) -> Tree | None:
    values = terms.values

    def equation(at: int) -> list[int]:
        n = terms.first + at
        products = (value * n**power for value in values[at - order : at + 1] for power in range(degree + 1))
        return [*(n**power for power in range(added)), *products]

    equations = [equation(at) for at in range(order + skipped, min(len(values), order + 3 * MOST_UNKNOWNS))]
    if len(basis := rational.null_space(equations)) != 1:
        return None
    (relation,) = basis
    spare = len({tuple(each) for each in equations if any(each[added:])}) - len(relation) + 1
    explained = surprise(values[-spare:]) if spare >= SPARE_EQUATIONS else 0.0
    *earlier, leading = (relation[at : at + degree + 1] for at in range(added, len(relation), degree + 1))
    if explained < CONVINCING / 2 or not any(leading) or not any(earlier[0]):
        return None

    def follows(at: int) -> bool:
        divisor = sum(each * (terms.first + at) ** power for power, each in enumerate(leading))
        return divisor != 0 and sum(a * b for a, b in zip(equation(at), relation, strict=True)) == 0

    given = 1 + max((at for at in range(order, len(values)) if not follows(at)), default=order - 1)
    parts = [_scaled([-each for each in factor], lag) for factor, lag in zip(earlier, lags(order), strict=True)]
    parts += [_scaled([-each for each in relation[:added]], None)] if added else []
    step = combination([part for part in reversed(parts[:order]) if part] + [part for part in parts[order:] if part])
    if leading != [1] + [0] * degree:
        step = call("divide", step, _in_step(leading))
    if degree == 0 and added == 0 and given == order > 1 and (longer := _extended_back(terms, relation)):
        return longer.loop(step, order, order)
    return terms.unrolled(step, order, given) if given <= order + IRREGULAR + degree else None


def _in_step(coefficients: Sequence[int]) -> Tree:
    return polynomials.polynomial(coefficients, [(STEP,) * power for power in range(len(coefficients))])


def _scaled(coefficients: Sequence[int], lag: Variable | None) -> tuple[int, Tree] | None:
    """A polynomial in the index, times an earlier term, as a term of a `combination`."""
    if not any(coefficients):
        return None
    if lag is not None and not any(coefficients[1:]):
        return coefficients[0], lag
    sign = 1 if next(each for each in reversed(coefficients) if each) > 0 else -1
    factor = _in_step([sign * each for each in coefficients])
    return sign, factor if lag is None else call("multiply", factor, lag)


def _extended_back(terms: Terms, relation: Sequence[int]) -> Terms | None:
    """The sequence with the terms before its first that a constant recurrence implies, if they are integers."""
    values = terms.values
    for _ in range(len(relation) - 2):
        earlier, rest = divmod(-sum(a * b for a, b in zip(relation[1:], values, strict=False)), relation[0])
        if rest:
            return None
        values = [earlier, *values]
    return Terms(terms.n, terms.first - len(relation) + 2, values)


def _shift_register(terms: Terms) -> Iterator[Tree]:
    """The shortest register whose lowest bit, step by step, gives a sequence of bits."""
    bits, register = terms.values, Variable("register", INT)
    for length in range(2, min(REGISTER_BITS, int(len(bits) - CONVINCING) // 2) + 1):
        count = len(bits) - length
        columns = [*(stacked(bits[at : at + count], 1) for at in range(length)), (1 << count) - 1]
        states = {tuple(bits[at : at + length]) for at in range(count)}
        taps = Span(columns).express(stacked(bits[length:], 1))
        if taps is not None and len(states) >= length + CONVINCING:
            inverts, taps = divmod(taps, 1 << length)
            ones = combination([(1, call("bit_count", call("bit_and", register, taps)))], inverts)
            step = call(
                "bit_or", call("shift_right", register, 1), call("shift_left", call("bit_and", ones, 1), length - 1)
            )
            state = State(register, constant(stacked(bits[:length][::-1], 1)), step)
            yield Fold((STEP,), (call("range", terms.first, terms.n),), (state,), call("bit_and", register, 1))
            return
