"""Stable-Baselines3's PPO, DQN and SAC, trained for a given CPU time with published settings.

`ZOO` is from the `hyperparams` folder of rl-baselines3-zoo 2.9.2, as are PPO's settings for MiniGrid. Where the zoo has
none, it uses the library's defaults, and so does this. On MinAtar the network and DQN's settings are the MinAtar
paper's, from memory, and PPO has the zoo's settings for Atari. DQN on MiniGrid takes MinAtar's. Where the zoo decays a
rate over a number of steps, it decays over the time instead.
"""

import time
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
import torch
from stable_baselines3 import DQN, PPO, SAC
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecNormalize
from torch import Tensor, nn

from tensor_computer.agents.control.environments import FRESH_EPISODES, make

ENDLESS = 10**9  # steps: the clock ends training
LEARNERS = {"PPO": PPO, "DQN": DQN, "SAC": SAC}

# A pair is a value that decays to 0. `exploring` is the zoo's exploration_fraction times its n_timesteps.
_WIDE = {"policy_kwargs": {"net_arch": [256, 256]}}
ZOO: dict[tuple[str, str], dict[str, Any]] = {
    ("PPO", "CartPole-v1"): {
        "n_envs": 8, "n_steps": 32, "batch_size": 256, "gae_lambda": 0.8, "gamma": 0.98, "n_epochs": 20,
        "learning_rate": (1e-3, 0), "clip_range": (0.2, 0),
    },
    ("PPO", "MountainCar-v0"): {"normalize": True, "n_envs": 16, "n_steps": 16, "gae_lambda": 0.98, "n_epochs": 4},
    ("PPO", "Pendulum-v1"): {
        "n_envs": 4, "n_steps": 1024, "gamma": 0.9, "learning_rate": 1e-3, "use_sde": True, "sde_sample_freq": 4,
    },
    ("PPO", "LunarLander-v3"): {
        "n_envs": 16, "n_steps": 1024, "gae_lambda": 0.98, "gamma": 0.999, "n_epochs": 4, "ent_coef": 0.01,
    },
    ("PPO", "MountainCarContinuous-v0"): {
        "normalize": True, "batch_size": 256, "n_steps": 8, "gamma": 0.9999, "learning_rate": 7.77e-5,
        "ent_coef": 0.00429, "clip_range": 0.1, "gae_lambda": 0.9, "max_grad_norm": 5, "vf_coef": 0.19, "use_sde": True,
        "policy_kwargs": {"log_std_init": -3.29, "ortho_init": False},
    },
    ("PPO", "MiniGrid"): {"normalize": True, "n_envs": 8, "n_steps": 128, "learning_rate": 2.5e-4},
    ("DQN", "CartPole-v1"): _WIDE | {
        "learning_rate": 2.3e-3, "batch_size": 64, "buffer_size": 100_000, "learning_starts": 1000, "train_freq": 256,
        "target_update_interval": 10, "gradient_steps": 128, "exploring": 8000, "exploration_final_eps": 0.04,
    },
    ("DQN", "MountainCar-v0"): _WIDE | {
        "learning_rate": 4e-3, "batch_size": 128, "buffer_size": 10_000, "learning_starts": 1000, "gamma": 0.98,
        "target_update_interval": 600, "train_freq": 16, "gradient_steps": 8, "exploring": 24_000,
        "exploration_final_eps": 0.07,
    },
    ("DQN", "LunarLander-v3"): _WIDE | {
        "learning_rate": 6.3e-4, "batch_size": 128, "buffer_size": 50_000, "learning_starts": 0, "gradient_steps": -1,
        "target_update_interval": 250, "exploring": 12_000, "exploration_final_eps": 0.1,
    },
    ("SAC", "Pendulum-v1"): {"learning_rate": 1e-3},
    ("SAC", "MountainCarContinuous-v0"): {
        "buffer_size": 50_000, "batch_size": 512, "ent_coef": 0.1, "train_freq": 32, "gradient_steps": 32,
        "gamma": 0.9999, "tau": 0.01, "learning_starts": 0, "use_sde": True,
        "policy_kwargs": {"log_std_init": -3.67, "net_arch": [64, 64], "use_expln": True},
    },
}  # fmt: skip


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
    """The environment, with MiniGrid's observations flattened as the zoo has them, and a tuple's one-hot."""
    if isinstance((environment := make(name)).observation_space, gymnasium.spaces.Tuple):
        return gymnasium.wrappers.FlattenObservation(environment)
    if not name.startswith("MiniGrid"):
        return environment
    from minigrid.wrappers import FlatObsWrapper

    return FlatObsWrapper(environment)


def _settings(learner: str, name: str) -> dict[str, Any]:
    family = "MiniGrid" if name.startswith("MiniGrid") else "MinAtar" if name.startswith("MinAtar") else None
    if (learner, family or name) in ZOO or not family:
        return ZOO.get((learner, family or name), {})
    network = {"features_extractor_class": MinAtarFeatures, "net_arch": []} if family == "MinAtar" else {}
    if learner == "PPO":
        decaying = {"learning_rate": (2.5e-4, 0), "clip_range": (0.1, 0), "policy_kwargs": network}
        return {"n_envs": 8, "n_steps": 128, "batch_size": 256, "n_epochs": 4, "ent_coef": 0.01, **decaying}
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
        "buffer_size": 100_000,
        "exploration_final_eps": 0.1,
        "policy_kwargs": network | optimizer,
    }


def untrained(learner: str, name: str, seed: int = 0, left: Callable[[], float] = lambda: 1.0) -> Any:
    """A model of `learner`, one of LEARNERS. `left` gives the share of the time that remains."""
    settings: dict[str, Any] = {
        key: (lambda _, first=value[0]: first * left()) if isinstance(value, tuple) else value
        for key, value in _settings(learner, name).items()
    }
    environments = make_vec_env(lambda: environment_for(name), settings.pop("n_envs", 1), seed)
    environments = VecNormalize(environments) if settings.pop("normalize", False) else environments
    if learner == "DQN":
        settings["exploration_fraction"] = settings.pop("exploring", 100_000) / ENDLESS
    return LEARNERS[learner]("MlpPolicy", environments, seed=seed, device="cpu", **settings)


def train_and_score(learner: str, name: str, seed: int, seconds: float, episodes: int = 100) -> dict[str, Any]:
    """Train on one thread, and play fresh episodes. PPO is given the better of its greedy and its sampled play."""
    torch.set_num_threads(1)
    started = time.process_time()
    model = untrained(learner, name, seed, lambda: max(1e-3, 1 - (time.process_time() - started) / seconds))
    started = time.process_time()  # imports and setting up are not counted
    model.learn(ENDLESS, callback=lambda *_: time.process_time() - started < seconds)
    spent = time.process_time() - started
    returns = max((_play(model, name, episodes, greedy) for greedy in {True, learner != "PPO"}), key=np.mean)
    return {"seconds": spent, "steps": model.num_timesteps, "returns": returns}


def _play(model: Any, name: str, episodes: int, greedy: bool) -> list[float]:
    """The episodes go side by side, so that the network decides for all at once."""
    environments, returns = [environment_for(name) for _ in range(episodes)], [0.0] * episodes
    playing = {number: each.reset(seed=FRESH_EPISODES[number])[0] for number, each in enumerate(environments)}
    scaler = model.get_vec_normalize_env()
    while playing:
        observations = np.stack([*playing.values()])
        actions, _ = model.predict(scaler.normalize_obs(observations) if scaler else observations, deterministic=greedy)
        for number, action in zip([*playing], actions.tolist() if actions.ndim == 1 else actions, strict=True):
            playing[number], reward, ended, cut, _ = environments[number].step(action)
            returns[number] += float(reward)
            if ended or cut:
                del playing[number]
    return returns
