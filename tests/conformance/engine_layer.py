"""The layer's decision diagram, with one value for each argument."""

from tensor_computer.isa.calling import argument_words
from tensor_computer.isa.semantics import WORD_BYTES
from tensor_computer.soft.layer.unrolling import unroll
from tests.conformance.generator import MAX_STEPS
from tests.conformance.outcome import Engine, Outcome


def run_unrolled(program, arguments):
    array, a, b = arguments
    layout = program.layout([len(array)])
    cells = range(layout.arrays[0].start, layout.arrays[0].end, WORD_BYTES)
    choices = {at: [value] for at, value in zip([*cells, 2, 3], [*array, a, b], strict=True)}
    start = dict(enumerate(argument_words((array, 0, 0), layout)))
    runs = unroll(program, layout, start, choices, [0, *cells], MAX_STEPS)
    if not len(runs.cases):
        return Outcome(faults=1)
    result, *left = runs.outputs[:, 0].tolist()
    return Outcome(faults=0, result=result, arrays=[left])


ENGINES = {"layer": Engine(run_unrolled)}
