"""Small jobs that compile the kernels which a run needs later. On a first run, spare cores do them meanwhile."""

import numpy as np

from tensor_computer.discrete.machine import run
from tensor_computer.isa.assembler import assemble
from tensor_computer.language.machine import compile_tree, run_rows
from tensor_computer.language.schema import Column, Schema
from tensor_computer.language.tree import Function, parameters
from tensor_computer.learn.limits import Limits
from tensor_computer.learn.mcmc.method import MCMC
from tensor_computer.learn.mcmc.settings import Search
from tensor_computer.learn.problem import Problem
from tensor_computer.statements.vocabulary import NO_ROW
from tensor_computer.tasks.catalogue import named


def machine() -> None:
    """Build the C compiler, and run a tree on the exact machine."""
    schema = Schema((Column("x"),), (Column("y"),))
    run_rows(compile_tree(Function("identity", schema, parameters(schema))), [(0,)])


def interpreter() -> None:
    """Run a program by itself, as the final checks do."""
    run(assemble("HALT"))


def chains() -> None:
    """Take a step of MCMC search."""
    random = np.random.default_rng(0)
    MCMC(Problem(named("add"), Limits(), (), "length", random), Search(chains=1), [NO_ROW], (), random).advance(1)
