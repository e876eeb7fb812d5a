"""Words as Z3 terms, and a solver that keeps to a time limit and a work limit.

A word is an `int` while it is known and a 64-bit vector once it depends on the arguments. A condition is likewise a
`bool` or a Z3 formula. `isa.semantics` runs on any mixture of them.
"""

import time
from collections.abc import Iterable
from typing import Any, TypeAlias

import z3

from tensor_computer.isa import semantics
from tensor_computer.isa.semantics import Word
from tensor_computer.verify.linear import over_integers

Condition: TypeAlias = Any

WORD_BITS, CARRIED_BITS = 32, 64
MAX_SETTING = 2**32 - 1  # Z3's limits are unsigned 32-bit numbers
GLANCE_WORK, LINEAR_WORK = 300_000, 500_000


@semantics.wrap.register(z3.BitVecRef)
def _wrap(value: Word) -> Word:
    return z3.SignExt(CARRIED_BITS - WORD_BITS, z3.Extract(WORD_BITS - 1, 0, value))


@semantics.quotient.register(z3.BitVecRef)
def _quotient(a: Word, b: Word) -> Word:
    # 33 bits hold signed words, unsigned words and INT_MIN / -1, with a divider a quarter of the size.
    dividend, divisor = (z3.Extract(WORD_BITS, 0, a.sort().cast(value)) for value in (a, b))
    return z3.SignExt(CARRIED_BITS - WORD_BITS - 1, dividend / divisor)


class UndecidedError(Exception):
    """The proof cannot go on. The message says why."""


class Prover:
    """One Z3 context, and what is left of its limits. `work` counts Z3's own steps, which are the same on every run."""

    def __init__(self, seconds: float, work: int | None) -> None:
        self.context = z3.Context()
        self.seconds, self.work = seconds, work
        self._deadline = time.monotonic() + seconds
        self._spent = 0
        self.laws: Condition = True  # true of all inputs, and a help to the solver
        self.has_scaling = False  # some word was divided or multiplied by a constant, which is hard on bits

    def unknown_word(self, name: str) -> Word:
        """A word that may have any value."""
        return z3.SignExt(CARRIED_BITS - WORD_BITS, z3.BitVec(name, WORD_BITS, self.context))

    def term(self, word: Word) -> Word:
        """A word as a Z3 term, even if it is known."""
        return z3.BitVecVal(word, CARRIED_BITS, self.context) if isinstance(word, int) else word

    def choose(self, condition: Condition, a: Word, b: Word) -> Word:
        """`a` where the condition holds, else `b`."""
        if isinstance(condition, bool):
            return a if condition else b
        return a if same(a, b) else z3.If(condition, self.term(a), self.term(b))

    def check_time(self) -> None:
        """Give up once the time limit has passed."""
        if time.monotonic() > self._deadline:
            raise UndecidedError(f"the time limit of {self.seconds:g} s ran out")

    def example(self, condition: Condition) -> Any:
        """A model in which the condition holds, or None if there is none."""
        if self.has_scaling and not isinstance(condition, bool):
            linear = z3.SolverFor("QF_LIA", ctx=self.context)
            linear.add(over_integers(condition))
            if self._check(linear, LINEAR_WORK) == z3.unsat:
                return None
        solver = self._solver(condition)
        return solver.model() if self._decide(solver) else None

    def model(self, condition: Condition) -> Any:
        """As `example`, for a formula that may be about integers and not only about bits."""
        solver = z3.Solver(ctx=self.context)
        solver.add(condition)
        return solver.model() if self._decide(solver) else None

    def may_hold(self, condition: Condition) -> bool:
        """False only if a short search shows that the condition never holds."""
        return bool(self._check(self._solver(condition), GLANCE_WORK) != z3.unsat)

    def values(self, word: Word, condition: Condition, limit: int) -> list[int] | None:
        """Every value that a word takes where the condition holds, or None if there are more than `limit`."""
        solver = self._solver(condition)
        found: list[int] = []
        while self._decide(solver):
            if len(found) == limit:
                return None
            found.append(value_in(solver.model(), word))
            solver.add(word != found[-1])
        return sorted(found)

    def _solver(self, condition: Condition) -> Any:
        solver = z3.SolverFor("QF_BV", ctx=self.context)
        solver.add(all_of((self.laws, condition)))
        return solver

    def _decide(self, solver: Any) -> bool:
        answer = self._check(solver, MAX_SETTING)
        if answer == z3.unknown:
            raise UndecidedError(f"Z3 gave up ({solver.reason_unknown()})")
        return bool(answer == z3.sat)

    def _check(self, solver: Any, work: int) -> Any:
        milliseconds = min(1000 * (self._deadline - time.monotonic()) + 2, MAX_SETTING)
        allowed = work if self.work is None else min(work, self.work - self._spent)
        solver.set(timeout=max(1, int(milliseconds)), rlimit=max(1, allowed))
        answer = solver.check()
        self._spent = solver.statistics().get_key_value("rlimit count")  # the context's running total
        if answer == z3.unknown:
            if "keyboard" in solver.reason_unknown():
                raise KeyboardInterrupt
            if self.work is not None and self._spent >= self.work:
                raise UndecidedError(f"the work limit of {self.work:,} ran out")
            self.check_time()
        return answer


def value_in(model: Any, word: Word) -> int:
    """The value that a model gives a word."""
    return word if isinstance(word, int) else int(model.eval(word, model_completion=True).as_signed_long())


def same(a: Word, b: Word) -> bool:
    """Whether two words are written alike."""
    if isinstance(a, int) or isinstance(b, int):
        return isinstance(a, int) and isinstance(b, int) and a == b
    return a is b or bool(a.eq(b))


def simplified(value: Any) -> Any:
    """A word or a condition in its simplest form, which is a Python value if it turns out to be known."""
    if isinstance(value, int):
        return value
    value = z3.simplify(value, elim_sign_ext=False)
    if z3.is_bv_value(value):
        return value.as_signed_long()
    return z3.is_true(value) or (False if z3.is_false(value) else value)


def negation(condition: Condition) -> Condition:
    """The opposite condition."""
    return not condition if isinstance(condition, bool) else z3.Not(condition)


def all_of(conditions: Iterable[Condition]) -> Condition:
    """The conjunction."""
    return _joined(conditions, z3.And, neutral=True)


def any_of(conditions: Iterable[Condition]) -> Condition:
    """The disjunction."""
    return _joined(conditions, z3.Or, neutral=False)


def _joined(conditions: Iterable[Condition], join: Any, neutral: bool) -> Condition:
    parts = [condition for condition in conditions if condition is not neutral]
    if any(isinstance(part, bool) for part in parts):
        return not neutral
    return join(parts) if len(parts) > 1 else parts[0] if parts else neutral
