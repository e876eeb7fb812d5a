"""A network and a program from pairs of generated images."""

from tensor_computer.discrete.machine import run
from tensor_computer.isa.files import load_program

QUICK = [
    "+experiment=mnist_larger",
    "data.validation=100",
    "job.layers=[conv8x3/2,norm,relu,linear32,norm,relu]",
    "job.together.steps=120",
    "recipe.steps=80",
    "job.goal=0.9",
]


def test_the_larger_class_is_learned_with_the_network(train, folder, tmp_path):
    status, result, printed = train(*QUICK, f"data.path={folder}")
    program = load_program(tmp_path / "run" / "program.asm")
    assert (status, result["solved"]) == (0, True), printed
    assert [run(program, a, b).result for a, b in [(3, 1), (0, 2), (1, 1)]] == [3, 2, 1]
    assert result["pseudocode"] in printed


def test_a_run_that_learns_nothing_is_not_solved(train, folder):
    status, result, _ = train(*QUICK, f"data.path={folder}", "optimizer.lr=0", "job.together.steps=2", "recipe.steps=2")
    assert (status, result["solved"]) == (1, False)
