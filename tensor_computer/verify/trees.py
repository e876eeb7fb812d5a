"""Proofs about two programs that were compiled from trees, on integers of 64 bits and with any number of results.

Z3 is given the trees, on which it does far better than on their instructions. A counterexample has still run on the
exact machine.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import product
from random import Random
from typing import Any

import z3

from tensor_computer.isa.calling import Argument, Signature
from tensor_computer.isa.faults import Fault
from tensor_computer.isa.program import Program
from tensor_computer.language.machine import Outcome, run_rows
from tensor_computer.language.schema import Column
from tensor_computer.language.tree import Call, Function, Tree, parameters, walk
from tensor_computer.language.types import LARGEST, SMALLEST, Value
from tensor_computer.language.values import to_json
from tensor_computer.verify.assumptions import precondition
from tensor_computer.verify.equivalence import Counterexample, Proof, Verdict
from tensor_computer.verify.replay import Behaviour
from tensor_computer.verify.solving import Prover, UndecidedError
from tensor_computer.verify.terms import DAYS, EXACT_WIDTH, Slot, Term, Terms
from train_harness.errors import UserError

TRIALS, TRIAL_STEPS = 400, 1_000_000
PRECONDITION_WIDTH = 192  # bits that hold a product of three integers
FIRST_TRIAL_DAY = date(2024, 1, 1).toordinal()


class Undefined(Behaviour):
    """A typed program's fault, which always means that it has no result."""

    def __str__(self) -> str:
        return "has no result"


@dataclass
class TreeProof:
    """One attempt to compare two programs with their `functions`."""

    programs: Sequence[Program]
    functions: Sequence[Function]
    preconditions: Sequence[str]
    loop_bound: int
    prover: Prover
    ignore_first_faults: bool
    limits: dict[str, None] = field(default_factory=dict)  # what the proof leaves out, in order
    compared: bool = False

    def __post_init__(self) -> None:
        self.schema, other = (function.schema for function in self.functions)
        for column in self.schema.arguments:
            if column.kind == "text" or column.depth > 1:
                raise UserError(f"Proofs cannot take {column.name!r:.60}, which is of type {column.type_name}.")
        shapes = [
            (each.bits, [_shape(column) for column in each.arguments], [_shape(column) for column in each.results])
            for each in (self.schema, other)
        ]
        if shapes[0] != shapes[1]:
            wrapping = [
                f"{each}{f', wrapping at {each.bits} bits' if each.bits else ''}" for each in (self.schema, other)
            ]
            raise UserError(f"The types differ: {wrapping[0]} and {wrapping[1]}.")
        pairs = zip(self.schema.arguments, other.arguments, strict=True)
        self.choices = [list(dict.fromkeys(a.labels + b.labels)) or [""] for a, b in pairs]
        self.assumed = [precondition(text, self.schema) for text in self.preconditions]
        self.signature = Signature(tuple(Argument(each.name, each.depth > 0) for each in self.schema.arguments))

    def prove(self, array_bound: int) -> Proof:
        """Try seeded inputs, and then all of them."""
        lists = sum(column.depth for column in self.schema.arguments)
        try:
            found = self._first_difference(list(self._trials()))
            for lengths in sorted(product(range(array_bound + 1), repeat=lists), key=sum):
                found = found or self._solve(lengths)
        except UndecidedError as error:
            return Proof(Verdict.UNKNOWN, f"{error}; {TRIALS} seeded inputs showed no difference", self.signature)
        if found:
            return Proof(Verdict.REFUTED, "the programs differ", self.signature, found)
        if not self.compared:
            return Proof(Verdict.UNKNOWN, "no input meets the preconditions and ends within the bounds", self.signature)
        limits = [*([f"lists of up to {array_bound} items"] if lists else []), *self.limits]
        scope = f"all inputs with {' and '.join(limits)}" if limits else "all inputs"
        if self.preconditions:
            scope += f" where {' and '.join(f'({text})' for text in self.preconditions)}"
        if self.schema.bits is None:
            scope += " on which neither needs more than 64 bits"
        if self.ignore_first_faults:
            scope += ", if the first program has a result"
        return Proof(Verdict.BOUNDED if limits else Verdict.PROVED, f"equal on {scope}", self.signature)

    def _range(self, column: Column) -> tuple[int, int]:
        if self.schema.bits:
            return 0, (1 << self.schema.bits) - 1
        return (1, DAYS) if column.kind == "date" else (SMALLEST, LARGEST)

    def _trials(self) -> Iterator[list[Value]]:
        random = Random(0)

        def item(column: Column, labels: list[str], size: int) -> Any:
            if column.kind in ("boolean", "category"):
                return random.choice(labels if column.kind == "category" else [False, True])
            low, high = self._range(column)
            middle = FIRST_TRIAL_DAY if column.kind == "date" else 0
            return min(max(middle + random.getrandbits(size) * random.choice((1, 1, -1)), low), high)

        for trial in range(TRIALS):
            size, longest = 2 + 62 * trial**2 // TRIALS**2, 2 + trial // 8
            yield [
                [item(column, labels, size) for _ in range(random.randrange(longest))]
                if column.depth
                else item(column, labels, size)
                for column, labels in zip(self.schema.arguments, self.choices, strict=True)
            ]

    def _first_difference(self, rows: Sequence[list[Value]]) -> Counterexample | None:
        outcomes = [run_rows(program, rows, TRIAL_STEPS * TRIALS // max(len(rows), 20)) for program in self.programs]
        for row, first, second in zip(rows, *outcomes, strict=True):
            is_moot = first.is_exhausted or second.is_exhausted or (first.fault and self.ignore_first_faults)
            if first.results != second.results and not is_moot and self._is_assumed(row):
                arguments = [*map(to_json, row, self.schema.arguments)]
                return Counterexample(arguments, self._behaviour(first), self._behaviour(second))
        return None

    def _behaviour(self, outcome: Outcome) -> Behaviour:
        if outcome.results is None:
            return Undefined(fault=Fault.BAD_ADDRESS)
        values: Any = [*map(to_json, outcome.results, self.schema.results)]
        return Behaviour(values[0] if len(values) == 1 else values)

    def _is_assumed(self, row: Sequence[Value]) -> bool:
        terms = Terms(self.prover, [], PRECONDITION_WIDTH, self.loop_bound, wrap=False)
        return bool(z3.is_true(z3.simplify(self._holds(terms, [*map(terms.constant, row)]))))

    def _holds(self, terms: Terms, arguments: Sequence[Term]) -> Term:
        """Whether the preconditions hold. One that is undefined does not."""
        scope = {variable.name: value for variable, value in zip(parameters(self.schema), arguments, strict=True)}
        holding = [terms.of(tree, scope, terms.true) for tree in self.assumed]
        return z3.And(terms.true, *holding, *map(z3.Not, terms.undefined))

    def _solve(self, lengths: Sequence[int]) -> Counterexample | None:
        trees = [*self.assumed, *(tree for function in self.functions for tree in function.results)]
        bits, labels = self.schema.bits, list[str]()
        width = bits or (EXACT_WIDTH if any(map(_works_on_bits, trees)) else None)
        one, other = (Terms(self.prover, labels, width, self.loop_bound, wrap=bool(bits)) for _ in self.functions)
        arguments, allowed = self._unknowns(one, lengths)
        exact = Terms(self.prover, labels, width and PRECONDITION_WIDTH, self.loop_bound, wrap=False)
        allowed.append(self._holds(exact, [_widened(each, signed=not bits) for each in arguments]))
        scope = {variable.name: value for variable, value in zip(parameters(self.schema), arguments, strict=True)}
        first, second = (
            [terms.of(tree, scope, terms.true) for tree in function.results]
            for terms, function in zip((one, other), self.functions, strict=True)
        )
        fails, other_fails = (z3.Or(z3.Not(one.true), *each.undefined) for each in (one, other))
        is_long = z3.Or(z3.Not(one.true), *one.past_bound, *other.past_bound)
        allowed += [z3.Not(fails)] if self.ignore_first_faults else []
        within = z3.And(z3.Not(is_long), *allowed, *map(z3.Not, one.overflows + other.overflows))
        differ = z3.Or(fails != other_fails, z3.And(z3.Not(fails), z3.Not(z3.And(*map(one.equal, first, second)))))
        if (model := self.prover.model(z3.And(within, differ))) is not None:
            pairs = zip(arguments, self.schema.arguments, strict=True)
            row = [_value_in(model, term, column, one, labels) for term, column in pairs]
            if (found := self._first_difference([row])) is None:
                raise UndecidedError(f"the exact machine did not confirm a difference at {row}")
            return found
        self.compared = self.compared or self.prover.model(within) is not None
        if one.past_bound + other.past_bound and self.prover.model(z3.And(is_long, *allowed)) is not None:
            self.limits[f"loops of up to {self.loop_bound} rounds"] = None
        return None

    def _unknowns(self, terms: Terms, lengths: Sequence[int]) -> tuple[list[Term], list[Term]]:
        """The arguments, and the conditions that keep them within their types."""
        remaining, allowed = iter(lengths), list[Term]()

        def item(name: str, column: Column, labels: list[str]) -> Term:
            if column.kind == "boolean":
                return z3.Bool(name, self.prover.context)
            term, (low, high) = terms.unknown(name), self._range(column)
            if column.kind == "category":
                allowed.append(z3.Or([term == terms.constant(label) for label in labels]))
            elif self.schema.bits is None:
                allowed.append(z3.And(low <= term, term <= high))
            return term

        arguments = [
            [Slot(terms.true, item(f"{at}[{n}]", column, labels)) for n in range(next(remaining))]
            if column.depth
            else item(str(at), column, labels)
            for at, (column, labels) in enumerate(zip(self.schema.arguments, self.choices, strict=True))
        ]
        return arguments, allowed


def _shape(column: Column) -> tuple[Any, ...]:
    return column.type, column.places, column.kind == "date"


def _works_on_bits(tree: Tree) -> bool:
    return any(isinstance(node, Call) and node.operation.startswith(("bit_", "shift_")) for node in walk(tree))


def _widened(term: Term, *, signed: bool) -> Term:
    if isinstance(term, list):
        return [Slot(held, _widened(value, signed=signed)) for held, value in term]
    return (z3.SignExt if signed else z3.ZeroExt)(PRECONDITION_WIDTH - term.size(), term) if z3.is_bv(term) else term


def _value_in(model: Any, term: Term, column: Column, terms: Terms, labels: Sequence[str]) -> Value:
    if isinstance(term, list):
        return [_value_in(model, slot.value, column, terms, labels) for slot in term]
    value = model.eval(term, model_completion=True)
    if column.kind == "boolean":
        return bool(z3.is_true(value))
    return labels[terms.known(value) or 0] if column.kind == "category" else terms.known(value) or 0
