"""Prove that two programs give the same result, arrays and faults, or find an input on which they differ."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from itertools import product
from typing import Any, NamedTuple

from tensor_computer.isa.calling import FOUR_WORDS, Signature, Value
from tensor_computer.isa.comparisons import Comparison
from tensor_computer.isa.faults import Fault
from tensor_computer.isa.opcodes import STORES
from tensor_computer.isa.program import Program
from tensor_computer.language.passing import in_words
from tensor_computer.language.stored import function_of, schema_of
from tensor_computer.verify.identities import is_identity
from tensor_computer.verify.limits import DEFAULT_ARRAY_BOUND, DEFAULT_LOOP_BOUND, DEFAULT_SECONDS, MAX_ARRAY_BOUND
from tensor_computer.verify.ordering import Ordering
from tensor_computer.verify.preconditions import assumption
from tensor_computer.verify.replay import Behaviour, expects_an_array, observe
from tensor_computer.verify.solving import Condition, Prover, UndecidedError, all_of, any_of, negation, value_in
from tensor_computer.verify.symbolic import MAX_STEPS_WITHOUT_BRANCH, TOO_LONG, Arguments, Outcome, explore
from tensor_computer.verify.tree_words import outcome_of
from tensor_computer.verify.trials import long_trials, short_trials
from train_harness.errors import UserError

TRIAL_STEPS, LONG_TRIAL_STEPS, REPLAY_STEPS = 20_000, 2_000_000, 20_000_000
MOST_UNFINISHED = 12  # long trials that may run out of steps before the rest are given up
UNEQUAL = Comparison("!=", unsigned=False)


class Verdict(Enum):
    """The answers. BOUNDED says nothing about longer arrays or longer loops."""

    PROVED = "proved"
    BOUNDED = "proved up to the bound"
    REFUTED = "refuted"
    UNKNOWN = "unknown"


class Counterexample(NamedTuple):
    """Arguments, and what each program did with them on the exact machine."""

    arguments: list[Value]
    first: Behaviour
    second: Behaviour


class Proof(NamedTuple):
    """A verdict, a sentence on what it covers or why there is none, and the counterexample if it is REFUTED."""

    verdict: Verdict
    detail: str
    signature: Signature
    counterexample: Counterexample | None = None

    @property
    def holds(self) -> bool:
        """Whether the programs were proved equal, if only up to the bound."""
        return self.verdict in (Verdict.PROVED, Verdict.BOUNDED)


def verify(
    first: Program,
    second: Program,
    signature: Signature | None = None,
    *,
    preconditions: Sequence[str] = (),
    array_bound: int = DEFAULT_ARRAY_BOUND,
    loop_bound: int = DEFAULT_LOOP_BOUND,
    seconds: float = DEFAULT_SECONDS,
    work: int | None = None,
    ignore_first_faults: bool = False,
) -> Proof:
    """Compare two programs on every input that meets the preconditions.

    The signature defaults to the one that the programs declare, else to a word in each of R0 to R3. Arrays have up to
    `array_bound` elements, and a loop whose end depends on the input is followed for `loop_bound` rounds in all.
    Past those bounds the programs are only run side by side, which can refute and cannot prove.
    `work` limits Z3's steps: with it, and time to spare, the same call always gives the same answer. With
    `ignore_first_faults`, the first program is a reference whose faults mark the inputs that do not matter.
    """
    if not 0 <= array_bound <= MAX_ARRAY_BOUND or loop_bound < 0 or not seconds > 0:
        raise UserError(f"The array bound is 0 to {MAX_ARRAY_BOUND}, the loop bound 0 or more, and the time above 0.")
    if first.types or second.types:
        functions = [each for each in map(function_of, (first, second)) if each]
        if len(functions) == 2 and signature is None:
            from tensor_computer.verify.trees import TreeProof

            prover = Prover(seconds, work)
            return TreeProof((first, second), functions, preconditions, loop_bound, prover, ignore_first_faults).prove(
                array_bound
            )
        _refuse_what_is_not_words(first, second)
    signature = _common_signature(signature, (first, second))
    attempt = _Attempt(
        (first, second), signature, preconditions, loop_bound, Prover(seconds, work), ignore_first_faults
    )
    try:
        proof = attempt.prove(array_bound)
    except UndecidedError as error:
        reached = f"; arrays of up to {attempt.finished} elements showed no difference" if attempt.finished > 0 else ""
        proof = Proof(Verdict.UNKNOWN, f"{error}{reached}", signature)
    if proof.verdict in (Verdict.BOUNDED, Verdict.UNKNOWN) and (found := attempt.test_long_inputs()):
        return Proof(Verdict.REFUTED, "the programs differ", signature, found)
    return proof


def _refuse_what_is_not_words(*programs: Program) -> None:
    """Only another tree can be compared with a program that does not fit the machine's own convention."""
    for schema in filter(None, map(schema_of, programs)):
        if in_words(schema) is None:
            wide = f", wrapping at {schema.bits} bits," if schema.bits == 64 else ""
            raise UserError(
                f"The types {schema}{wide} do not fit four registers and one result of 32 bits, so that program can "
                "only be compared with another that was learned as an expression."
            )


def _common_signature(given: Signature | None, programs: Sequence[Program]) -> Signature:
    """What to compare. A proof must not be empty for want of an `.array` or a `.result`."""
    declared = [each for each in (given, *(program.signature for program in programs)) if each is not None]
    if not declared and all(expects_an_array(program, TRIAL_STEPS) for program in programs):
        raise UserError("Both programs expect an array and declare none. Give a signature, such as 'values[] -> sum'.")
    chosen, *others = declared or [FOUR_WORDS]
    for other in others:
        if [is_array for _, is_array in other.arguments] != [is_array for _, is_array in chosen.arguments]:
            raise UserError(f"The arguments differ: {chosen} and {other}.")
        if given is None and chosen.result is None:
            chosen = chosen._replace(result=other.result)
    may_store = given is not None or any(line.op in STORES for program in programs for line in program.code)
    if chosen.result is None and not (chosen.arrays and may_store):
        return chosen._replace(result=FOUR_WORDS.result)
    return chosen


@dataclass
class _Attempt:
    programs: tuple[Program, Program]
    signature: Signature
    preconditions: Sequence[str]
    loop_bound: int
    prover: Prover
    ignore_first_faults: bool
    finished: int = 0  # arrays of this length and shorter are done
    compared: bool = False  # on some input, both programs were followed to their end
    past_bound: bool = False

    def prove(self, array_bound: int) -> Proof:
        found = self.test(array_bound)
        for lengths in sorted(product(range(array_bound + 1), repeat=len(self.signature.arrays)), key=_longest):
            self.finished = _longest(lengths) - 1
            found = found or self.solve(lengths)
        if found:
            return Proof(Verdict.REFUTED, "the programs differ", self.signature, found)
        limits = [f"arrays of up to {array_bound} elements"] if self.signature.arrays else []
        if self.past_bound:
            limits.append(f"loops of up to {self.loop_bound} rounds over the whole run")
        within = " and ".join(limits)
        if not self.compared:
            reason = "no input that was allowed ends within the bounds"
            reason = reason if self.past_bound else "no input meets the preconditions"
            return Proof(Verdict.UNKNOWN, f"{reason} ({within})" if limits else reason, self.signature)
        scope = f"all inputs with {within}" if limits else "all inputs"
        if self.preconditions:
            scope += f" where {' and '.join(f'({text})' for text in self.preconditions)}"
        if self.ignore_first_faults:
            scope += " on which the first program does not fault"
        if self.signature.result is None:
            scope += ", comparing only the arrays"
        return Proof(Verdict.BOUNDED if limits else Verdict.PROVED, f"equal on {scope}", self.signature)

    def test(self, array_bound: int) -> Counterexample | None:
        for arguments in short_trials(self.signature, array_bound):
            self.prover.check_time()
            found = self.replay(arguments, TRIAL_STEPS)
            if found and self.assumed(arguments):
                return found
        return None

    def test_long_inputs(self) -> Counterexample | None:
        unfinished = 0
        for arguments in long_trials(self.signature, self.programs, self.preconditions):
            first, second = (observe(each, arguments, self.signature, LONG_TRIAL_STEPS) for each in self.programs)
            if (found := self.difference(arguments, first, second)) and self.assumed(arguments):
                return found
            if first is None or second is None:
                unfinished += 1
                if unfinished == MOST_UNFINISHED:
                    break
        return None

    def solve(self, lengths: Sequence[int]) -> Counterexample | None:
        """Settle every input whose arrays have these lengths."""
        prover, arguments = self.prover, self.unknown_arguments(lengths)
        prover.check_time()
        assumed = self.assumed(arguments)
        if assumed is False:
            return None

        def example(*conditions: Condition) -> list[Value] | None:
            wanted = all_of((assumed, *conditions))
            model = None if wanted is False else prover.example(wanted)
            return None if model is None else [_concrete(model, argument) for argument in arguments]

        order = Ordering([word for each in arguments for word in (each if isinstance(each, list) else [each])], prover)
        one, other = (self.outcome(program, arguments, assumed, order) for program in self.programs)
        if self.ignore_first_faults:
            assumed = all_of((assumed, one.ending <= Fault.NONE.value))
        both_end = all_of((one.ending >= 0, other.ending >= 0))
        differing = example(both_end, self.differ(one, other, order))
        if differing is not None:
            found = self.replay(differing, REPLAY_STEPS)
            if found is None:
                raise UndecidedError(f"the exact machine did not confirm a difference at {differing}")
            return found
        self.compared = self.compared or example(both_end) is not None
        too_long = example(any_of((one.ending == TOO_LONG, other.ending == TOO_LONG)))
        if too_long is not None:
            found = self.replay(too_long, REPLAY_STEPS)
            if found is None:
                raise UndecidedError(f"a run on {too_long} takes more than {MAX_STEPS_WITHOUT_BRANCH:,} steps")
            return found
        cut_short = negation(both_end)
        if all_of((assumed, cut_short)) is False or not prover.may_hold(all_of((assumed, cut_short))):
            return None
        self.past_bound = True
        lopsided = any_of(all_of((a.ending < 0, b.ending >= 0)) for a, b in ((one, other), (other, one)))
        beyond = example(lopsided) if prover.may_hold(all_of((assumed, lopsided))) else None
        return None if beyond is None else self.replay(beyond, REPLAY_STEPS)

    def outcome(self, program: Program, arguments: Arguments, assumed: Condition, order: Ordering) -> Outcome:
        function = function_of(program)
        found = function and outcome_of(function, arguments, self.prover, self.loop_bound)
        return found or explore(program, arguments, assumed, self.loop_bound, order)

    def differ(self, one: Outcome, other: Outcome, order: Ordering) -> Condition:
        pairs = [*zip(one.elements, other.elements, strict=True)]
        if self.signature.result is not None:
            pairs.append((one.result, other.result))
        if len(pairs) == 1 and is_identity(*pairs[0]):
            pairs = []
        values = all_of((one.ending == Fault.NONE.value, any_of(order.compare(UNEQUAL, *pair) for pair in pairs)))
        return any_of((one.ending != other.ending, values))

    def unknown_arguments(self, lengths: Sequence[int]) -> Arguments:
        remaining, word = iter(lengths), self.prover.unknown_word
        return [
            [word(f"{number}[{i}]") for i in range(next(remaining))] if is_array else word(f"{number}")
            for number, (_, is_array) in enumerate(self.signature.arguments)
        ]

    def assumed(self, arguments: Arguments) -> Condition:
        return assumption(self.preconditions, self.signature, arguments, self.prover)

    def replay(self, arguments: list[Value], steps: int) -> Counterexample | None:
        first, second = (observe(program, arguments, self.signature, steps) for program in self.programs)
        return self.difference(arguments, first, second)

    def difference(
        self, arguments: list[Value], first: Behaviour | None, second: Behaviour | None
    ) -> Counterexample | None:
        if first is None or second is None or first == second or (first.fault and self.ignore_first_faults):
            return None
        return Counterexample(arguments, first, second)


def _longest(lengths: Sequence[int]) -> int:
    return max(lengths, default=0)


def _concrete(model: Any, argument: Any) -> Value:
    return [value_in(model, word) for word in argument] if isinstance(argument, list) else value_in(model, argument)
