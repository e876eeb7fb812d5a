"""The prover's formulas, with unknown arguments that an assumption pins to the case's."""

from tensor_computer.isa.faults import Fault
from tensor_computer.verify.ordering import Ordering
from tensor_computer.verify.solving import Prover, all_of, value_in
from tensor_computer.verify.symbolic import explore
from tests.conformance.generator import CORE_FAULTS
from tests.conformance.outcome import Engine, Outcome


def run(program, arguments):
    prover, (array, *words) = Prover(seconds=600, work=None), arguments
    unknown = [prover.unknown_word(f"word{number}") for number in range(len(array) + len(words))]
    pinned = all_of(word == value for word, value in zip(unknown, [*array, *words], strict=True))
    outcome = explore(program, [unknown[: len(array)], *unknown[len(array) :]], pinned, 8, Ordering(unknown, prover))
    model = prover.example(pinned)
    fault = Fault(value_in(model, outcome.ending))
    if fault:
        return Outcome(faults=1, fault=fault)
    return Outcome(0, value_in(model, outcome.result), [[value_in(model, x) for x in outcome.elements]], fault=fault)


ENGINES = {"z3": Engine(run, faults=tuple(fault for fault in CORE_FAULTS if fault != Fault.NO_DEVICE))}
