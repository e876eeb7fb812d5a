"""Searches whose chains are compared between crews."""

import numpy as np

from tensor_computer.learn.limits import Limits
from tensor_computer.learn.problem import Problem
from tensor_computer.learn.refinement import Refinement
from tensor_computer.learn.search.walk import BEST, CURRENT, FIT
from tensor_computer.statements.vocabulary import NO_ROW


def refinement_of(task, settings, crew, limits=None):
    problem = Problem(task, limits or Limits(), (), "length", np.random.default_rng(0))
    return Refinement(problem, settings, [NO_ROW], (), np.random.default_rng(0), crew)


def states(refinement):
    """Every chain's generator, costs, counters and rows."""
    return [
        (walker.state.item(), *(walker.row(which).tolist() for which in (CURRENT, BEST, FIT)))
        for walker in refinement.population.walkers
    ]
