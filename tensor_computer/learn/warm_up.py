"""Small jobs that compile the kernels which a run needs later. On a first run, spare cores do them meanwhile."""

from tensor_computer.language.machine import compile_tree, run_rows
from tensor_computer.language.schema import Column, Schema
from tensor_computer.language.tree import Function, parameters
from tensor_computer.learn.learner import Learner
from tensor_computer.learn.mcmc.settings import Search
from tensor_computer.tasks.catalogue import named
from train_harness.run import Run


def machine() -> None:
    """Build the C compiler, and run a tree on the exact machine."""
    schema = Schema((Column("x"),), (Column("y"),))
    run_rows(compile_tree(Function("identity", schema, parameters(schema))), [(0,)])


def chains() -> None:
    """Lower statements, judge them, and search for them by MCMC."""
    stage = Learner(gradients=None, search=Search(enumeration=False)).stage(Run(quiet=True), named("add"))
    while not stage.finished:
        stage.advance(1)
