"""Searches whose chains are compared between executors."""

import numpy as np

from tensor_computer.learn.limits import Limits
from tensor_computer.learn.mcmc.method import MCMC
from tensor_computer.learn.mcmc.walk import BEST, CURRENT, FIT
from tensor_computer.learn.problem import Problem
from tensor_computer.statements.vocabulary import NO_ROW


def mcmc_of(task, settings, executor, limits=None):
    problem = Problem(task, limits or Limits(), (), "length", np.random.default_rng(0))
    return MCMC(problem, settings, [NO_ROW], (), np.random.default_rng(0), executor)


def states(mcmc):
    """Every chain's generator, costs, counters and rows."""
    return [
        (chain.state.item(), *(chain.row(which).tolist() for which in (CURRENT, BEST, FIT)))
        for chain in mcmc.population.chains
    ]
