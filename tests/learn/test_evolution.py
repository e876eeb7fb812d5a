"""Population-based training."""

import numpy as np
import pytest
import torch

from tensor_computer.learn.api import learn
from tensor_computer.learn.gradient.descent import Gradients
from tensor_computer.learn.gradient.members import Members
from tensor_computer.learn.gradient.selectors import RowSelectors, menu_for
from tensor_computer.learn.learner import Learner
from tensor_computer.learn.limits import Limits
from tensor_computer.learn.mcmc.method import MCMC
from tensor_computer.learn.mcmc.settings import Search
from tensor_computer.learn.mcmc.walk import CURRENT
from tensor_computer.learn.paper.evolution import Evolution
from tensor_computer.learn.problem import Problem
from tensor_computer.statements.vocabulary import NO_ROW, Vocabulary
from tensor_computer.tasks import classical
from train_harness.errors import UserError


def test_the_worst_fifth_copies_the_best_fifth():
    random = np.random.default_rng(0)
    fitness = random.permutation(16).tolist()
    losers, winners = zip(*Evolution().replacements(fitness, random), strict=True)
    assert sorted(fitness[each] for each in losers) == [0, 1, 2]
    assert all(fitness[each] >= 13 for each in winners)
    assert Evolution().replacements([0.5] * 16, random) == Evolution(exploit=0).replacements(fitness, random) == []


def test_a_row_takes_the_logits_of_a_better_one_and_mutates_its_settings():
    generator = torch.Generator().manual_seed(0)
    menu = menu_for(Vocabulary(classical.add.signature), temporaries=2, loops=False, start=None)
    selectors = RowSelectors(menu, 4, 3, 1.0, generator, None)
    members = Members(Evolution(members=4), selectors, generator)
    before = [logits.clone() for logits in selectors.logits]
    members.evolve([0.3, 0.9, 0.1, 0.5])
    assert all(torch.equal(now, then[[0, 2, 2, 3]]) for now, then in zip(selectors.logits, before, strict=True))
    assert {round(ratio, 4) for ratio in (members.factors[1] / members.factors[2]).tolist()} <= {0.8, 1.25}


def test_a_chain_takes_the_row_of_a_better_one_and_mutates_its_settings():
    random, evolution = np.random.default_rng(0), Evolution(members=4)
    problem = Problem(classical.bubble_sort, Limits(), [], "length", random)
    settings = Search(chains=4, enumeration=False, round_work=100_000, evolution=evolution)
    mcmc = MCMC(problem, settings, [NO_ROW], (), random)
    mcmc.advance(mcmc.round_work)
    population, scores = mcmc.population, iter([0.3, 0.9, 0.1, 0.5])
    best = population.leaders()[1]
    population.evolve(evolution, lambda row: next(scores))
    parent, child = population.chains[1:3]
    assert np.array_equal(child.row(CURRENT), best)
    assert round(child.state["temperature"] / parent.state["temperature"], 4) in (0.8, 1.25)


def test_one_setting_evolves_both_phases():
    learner = Learner(Gradients(steps=20, slots=3), population=Evolution())
    assert learner.gradients.restarts == learner.search.chains == 16
    learned = learn(classical.swap, learner=learner, seconds=None)
    assert learned.solved
    assert "learning_rate_factor" in learned.stages[0].phases[0]["curve"][0]


@pytest.mark.parametrize("wrong", [{"members": 1}, {"exploit": 0.7}, {"mutation": -1}, {"rounds": 0}])
def test_bad_settings_are_refused(wrong):
    with pytest.raises(UserError, match=next(iter(wrong))):
        Evolution(**wrong)
