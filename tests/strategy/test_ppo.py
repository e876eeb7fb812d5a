"""PPO: its parts against their definitions, and what it learns."""

import numpy as np
import pytest
import torch

from tensor_computer.learn.learner import Learner
from tensor_computer.learn.mcmc.settings import Search
from tensor_computer.learn.paper.rewards.shaping import Shaping
from tensor_computer.learn.paper.rl.episodes import advantages
from tensor_computer.learn.paper.rl.networks import WORD_FEATURES, MachineEncoder, Observation
from tensor_computer.learn.paper.rl.ppo import PPO, clipped_loss
from tensor_computer.tasks import classical
from tests.learn.breaking import Watched, killed_runs, summary
from train_harness.errors import UserError
from train_harness.run import Run


class Brief(Run):
    """Gives one policy its time."""

    @property
    def stopping(self):
        return self.steps > 120


def alone(**settings):
    return Learner(None, None, rl=PPO(**settings))


def test_advantages_are_discounted_sums_of_surprises():
    rewards, values = np.random.default_rng(0).normal(size=(2, 5, 3))
    surprises = rewards + 0.9 * np.append(values[1:], np.zeros((1, 3)), 0) - values
    expected = [sum((0.9 * 0.7) ** k * surprises[t + k] for k in range(5 - t)) for t in range(5)]
    assert advantages(rewards, values, 0.9, 0.7) == pytest.approx(np.array(expected))


def test_clipping_stops_only_changes_that_already_gain():
    likelihoods = torch.tensor([1.5, 1.5, 0.5, 0.5, 1.1]).log().requires_grad_()
    clipped_loss(likelihoods, torch.zeros(5), torch.tensor([1.0, -1, 1, -1, 1]), 0.2).backward()
    assert (5 * likelihoods.grad).tolist() == pytest.approx([0, 1.5, -0.5, 0, -1.1])


def test_the_critic_attends_to_the_cells_that_a_case_has():
    torch.manual_seed(0)
    encoder, memory = MachineEncoder(2, 8, 3, 16), torch.randn(1, 4, 3, WORD_FEATURES)
    seen = Observation(torch.randn(1, 4, 2, WORD_FEATURES), memory, torch.ones(1, 4, 3), torch.tensor([1]), None, None)
    padded = torch.nn.functional.pad(memory, (0, 0, 0, 2))
    assert torch.allclose(encoder(seen._replace(memory=padded)), encoder(seen), atol=1e-6)
    assert not torch.allclose(encoder(seen._replace(memory=memory.flip(2))), encoder(seen))


@pytest.mark.parametrize("task", [classical.add, classical.maximum, classical.absolute], ids=lambda task: task.name)
def test_ppo_alone_learns(task):
    result = alone().learn(Run(quiet=True), task).as_json()
    assert (result["solved"], result["found_by"], result["exceptions"]) == (True, "rl", [])


def test_the_policy_calls_the_library():
    library = "def exchange(v, i, j):\n    v[i], v[j] = v[j], v[i]\n"
    learned = Learner(None, None, library=[library], rl=PPO(slots=2)).learn(Run(quiet=True), classical.swap)
    assert learned.solved
    assert "    exchange(values" in learned.routine.pseudocode


def test_ppo_fine_tunes_a_row_that_it_has_cloned():
    start = "def f(v):\n    for i in range(1, len(v)):\n        x = v[i]\n        r = r + x\n    return r\n"
    learned = Learner(None, None, start=start, rl=PPO()).learn(Brief(quiet=True), classical.sum_array)
    assert (learned.solved, learned.stages[0].found_by) == (True, "rl")


def test_a_reward_that_presumes_a_task_is_named():
    learned = alone(rewards=Shaping("relative_error")).learn(Run(quiet=True), classical.add)
    assert learned.exceptions == ["reward: relative_error"]


def test_ppo_resumes_from_any_checkpoint(tmp_path):
    learner = Learner(None, Search(chains=2, round_work=20_000), rl=PPO(batches=4, episodes=64, cases=2, width=16))
    whole = learner.learn(Watched(tmp_path), classical.maximum)
    for run in killed_runs(tmp_path, 5):
        assert summary(learner.learn(run, classical.maximum)) == summary(whole)


@pytest.mark.parametrize("setting", [{"episodes": 0}, {"discount": 1.5}, {"entropy_weight": float("nan")}])
def test_a_bad_setting_is_named(setting):
    with pytest.raises(UserError, match=next(iter(setting))):
        PPO(**setting)
