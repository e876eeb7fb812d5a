"""Population-based training."""

import numpy as np
import pytest
import torch

from tensor_computer.learn.api import learn
from tensor_computer.learn.gradient.descent import Gradients
from tensor_computer.learn.gradient.members import Members
from tensor_computer.learn.gradient.selectors import RowSelectors, choices_for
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


@pytest.mark.parametrize("replaced", [0, 1, 7, 20])
def test_the_chosen_share_of_the_worst_copies_the_same_share_of_the_best(replaced):
    random, evolution = np.random.default_rng(0), Evolution(members=40, exploit=replaced / 40)
    fitness = random.permutation(40).tolist()
    pairs = evolution.replacements(fitness, random)
    assert sorted(fitness[loser] for loser, _ in pairs) == [*range(replaced)]
    assert all(fitness[winner] >= 40 - replaced for _, winner in pairs)
    assert evolution.replacements([0.5] * 40, random) == []


@pytest.mark.parametrize("best", [0.02, 50])
def test_generations_tune_a_setting_that_starts_far_from_its_best_value(best):
    random, evolution, settings = np.random.default_rng(0), Evolution(), np.geomspace(0.5, 2, 16)
    for _ in range(100):
        for loser, winner in evolution.replacements(-np.abs(np.log(settings / best)), random):
            settings[loser] = settings[winner] * evolution.factor(random)
    assert np.median(settings) == pytest.approx(best, rel=0.3)


def test_a_row_takes_the_logits_of_a_better_one_and_mutates_its_settings():
    generator = torch.Generator().manual_seed(0)
    choices = choices_for(Vocabulary(classical.add.signature), temporaries=2, loops=False, start=None)
    selectors = RowSelectors(choices, 4, 3, 1.0, generator, None)
    members = Members(Evolution(members=4, mutation=1), selectors, generator)
    before = [logits.clone() for logits in selectors.logits]
    members.evolve([0.3, 0.9, 0.1, 0.5])
    assert all(torch.equal(now, then[[0, 2, 2, 3]]) for now, then in zip(selectors.logits, before, strict=True))
    assert {round(ratio, 4) for ratio in (members.factors[1] / members.factors[2]).tolist()} <= {0.5, 2}


def test_a_chain_takes_the_row_of_a_better_one_and_mutates_its_settings():
    random, evolution = np.random.default_rng(0), Evolution(members=4, mutation=1)
    problem = Problem(classical.bubble_sort, Limits(), [], "length", random)
    settings = Search(chains=4, enumeration=False, round_work=100_000, evolution=evolution)
    mcmc = MCMC(problem, settings, [NO_ROW], (), random)
    mcmc.advance(mcmc.round_work)
    population, scores = mcmc.population, iter([0.3, 0.9, 0.1, 0.5])
    best = population.leaders()[1]
    population.evolve(evolution, lambda row: next(scores))
    parent, child = population.chains[1:3]
    assert np.array_equal(child.row(CURRENT), best)
    assert round(child.state["temperature"] / parent.state["temperature"], 4) in (0.5, 2)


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
