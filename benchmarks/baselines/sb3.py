"""Stable-Baselines3's PPO and DQN, trained for a given CPU time with published settings.

CartPole's settings, and PPO's for MiniGrid, are those of rl-baselines3-zoo 2.9.2. On MinAtar the network and DQN's
settings are the MinAtar paper's, and PPO has the zoo's settings for Atari. DQN on MiniGrid has no published settings,
and takes MinAtar's. Where the zoo decays a setting over a number of steps, it decays over the time instead.
"""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecNormalize
from torch import Tensor, nn

from tensor_computer.agents.control.environments import FRESH_EPISODES, make

ENDLESS = 10**9  # steps: the clock ends training
PPO_ENVIRONMENTS = 8


class MinAtarFeatures(BaseFeaturesExtractor):
    """Sixteen 3 × 3 filters, then 128 units."""

    def __init__(self, space: Any) -> None:
        super().__init__(space, 128)
        height, width, channels = space.shape
        hidden = nn.Linear(16 * (height - 2) * (width - 2), 128)
        self.layers = nn.Sequential(nn.Conv2d(channels, 16, 3), nn.ReLU(), nn.Flatten(), hidden, nn.ReLU())

    def forward(self, grids: Tensor) -> Tensor:
        """(batch, height, width, channels) to (batch, 128)."""
        return self.layers(grids.permute(0, 3, 1, 2))


def environment_for(name: str) -> Any:
    """The environment, with MiniGrid's observations flattened as the zoo has them."""
    if not name.startswith("MiniGrid"):
        return make(name)
    from minigrid.wrappers import FlatObsWrapper

    return FlatObsWrapper(make(name))


def _ppo_settings(name: str, left: Callable[[], float]) -> dict[str, Any]:
    if name.startswith("CartPole"):
        decaying = {"learning_rate": lambda _: 1e-3 * left(), "clip_range": lambda _: 0.2 * left()}
        return {"n_steps": 32, "batch_size": 256, "gae_lambda": 0.8, "gamma": 0.98, "n_epochs": 20, **decaying}
    if name.startswith("MiniGrid"):
        return {"n_steps": 128, "batch_size": 64, "n_epochs": 10, "learning_rate": 2.5e-4}
    decaying = {"learning_rate": lambda _: 2.5e-4 * left(), "clip_range": lambda _: 0.1 * left()}
    network = {"features_extractor_class": MinAtarFeatures, "net_arch": []}
    return {"n_steps": 128, "batch_size": 256, "n_epochs": 4, "ent_coef": 0.01, "policy_kwargs": network, **decaying}


def _dqn_settings(name: str) -> dict[str, Any]:
    if name.startswith("CartPole"):
        return {
            "learning_rate": 2.3e-3,
            "batch_size": 64,
            "learning_starts": 1000,
            "target_update_interval": 10,
            "train_freq": 256,
            "gradient_steps": 128,
            "exploration_fraction": 8000 / ENDLESS,
            "exploration_final_eps": 0.04,
            "policy_kwargs": {"net_arch": [256, 256]},
        }
    network = {"features_extractor_class": MinAtarFeatures, "net_arch": []} if name.startswith("MinAtar") else {}
    optimizer = {
        "optimizer_class": torch.optim.RMSprop,
        "optimizer_kwargs": {"alpha": 0.95, "centered": True, "eps": 0.01},
    }
    return {
        "learning_rate": 2.5e-4,
        "batch_size": 32,
        "learning_starts": 5000,
        "target_update_interval": 1000,
        "train_freq": 1,
        "exploration_fraction": 100_000 / ENDLESS,
        "exploration_final_eps": 0.1,
        "policy_kwargs": network | optimizer,
    }


def untrained(learner: str, name: str, seed: int = 0, left: Callable[[], float] = lambda: 1.0) -> Any:
    """A model of `learner`, PPO or DQN. `left` gives the share of the time that remains."""
    environments = make_vec_env(lambda: environment_for(name), PPO_ENVIRONMENTS if learner == "PPO" else 1, seed)
    if learner == "DQN":
        return DQN("MlpPolicy", environments, buffer_size=100_000, seed=seed, device="cpu", **_dqn_settings(name))
    environments = VecNormalize(environments) if name.startswith("MiniGrid") else environments
    return PPO("MlpPolicy", environments, seed=seed, device="cpu", **_ppo_settings(name, left))


def train_and_score(learner: str, name: str, seed: int, seconds: float, episodes: int = 100) -> dict[str, Any]:
    """Train on one thread, and play fresh episodes. PPO is given the better of its greedy and its sampled play."""
    torch.set_num_threads(1)
    started = time.process_time()
    model = untrained(learner, name, seed, lambda: max(1e-3, 1 - (time.process_time() - started) / seconds))
    started = time.process_time()  # imports and setting up are not counted
    model.learn(ENDLESS, callback=lambda *_: time.process_time() - started < seconds)
    spent = time.process_time() - started
    returns = max((_play(model, name, episodes, greedy) for greedy in {True, learner == "DQN"}), key=np.mean)
    return {"seconds": spent, "steps": model.num_timesteps, "returns": returns}


def _play(model: Any, name: str, episodes: int, greedy: bool) -> list[float]:
    """The episodes go side by side, so that the network decides for all at once."""
    environments, returns = [environment_for(name) for _ in range(episodes)], [0.0] * episodes
    playing = {number: each.reset(seed=FRESH_EPISODES[number])[0] for number, each in enumerate(environments)}
    scaler = model.get_vec_normalize_env()
    while playing:
        observations = np.stack([*playing.values()])
        actions, _ = model.predict(scaler.normalize_obs(observations) if scaler else observations, deterministic=greedy)
        for number, action in zip([*playing], actions.tolist(), strict=True):
            playing[number], reward, ended, cut, _ = environments[number].step(action)
            returns[number] += float(reward)
            if ended or cut:
                del playing[number]
    return returns
