"""The opcode sweep and beam search."""

from tensor_computer.learn.learner import Learner
from tensor_computer.learn.paper.beam import Beam
from tensor_computer.tasks import classical
from train_harness.run import Run

SWEEP = Beam(width=1, changes="opcodes", patience=1)
LOOP = "def f(v):\n    for i in range({}, len(v)):\n        x = v[i]\n        r = r {} x\n    return r\n"


def refine(refiner, start):
    return Learner(None, None, start=start, refiner=refiner).learn(Run(quiet=True), classical.sum_array)


def test_the_sweep_mends_an_opcode():
    (stage,) = refine(SWEEP, LOOP.format(0, "&")).stages
    assert (stage.solved, stage.found_by, stage.phases[0]["phase"]) == (True, "search", "opcode sweep")


def test_the_beam_mends_what_the_sweep_cannot():
    start = LOOP.format(2, "^")
    assert not refine(SWEEP, start).solved
    assert refine(Beam(), start).solved
