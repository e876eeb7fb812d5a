"""Small games with composite spaces, registered as `tests.agents.games:NAME-v0`."""

import gymnasium
import numpy as np
from gymnasium import spaces


class Chase(gymnasium.Env):
    """Move to the target. Each step costs the distance that is left."""

    observation_space = spaces.Dict({name: spaces.Box(-9, 9, (2,)) for name in ("here", "target")})
    action_space = spaces.Box(np.float32([-0.5, -0.75]), np.float32([0.5, 1]))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.here, self.target = self.np_random.uniform(-1, 1, (2, 2)).astype(np.float32)
        return {"here": self.here, "target": self.target}, {}

    def step(self, action):
        self.here = self.here + action
        return {"here": self.here, "target": self.target}, -np.hypot(*(self.here - self.target)), False, False, {}


class Lights(gymnasium.Env):
    """Name the lamp, counting from 1, and say whether the two switches differ."""

    observation_space = spaces.Tuple([spaces.Discrete(3), spaces.MultiBinary(2)])
    action_space = spaces.MultiDiscrete([3, 2], start=[1, 0])

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.seen = int(self.np_random.integers(3)), self.np_random.integers(2, size=2, dtype=np.int8)
        return self.seen, {}

    def step(self, action):
        lamp, (left, right) = self.seen
        return self.seen, float([*action] == [lamp + 1, left ^ right]), True, False, {}


class Climb(gymnasium.Env):
    """The only reward is for getting far along all of eight axes at once."""

    observation_space = spaces.Box(-9, 9, (1,))
    action_space = spaces.Box(-1, 1, (8,))

    def reset(self, *, seed=None, options=None):
        self.height, self.steps = np.zeros(1, np.float32), 0
        return self.height, {}

    def step(self, action):
        self.height, self.steps = self.height + max(0, action.mean()) / 10, self.steps + 1
        return self.height, float(self.height[0] > 0.98), self.height[0] > 0.98, self.steps == 10, {}


class Coin(gymnasium.Env):
    """Even seeds win, whatever is done."""

    action_space = spaces.MultiBinary(2)

    def __init__(self, seen=None):
        self.observation_space = seen or spaces.Discrete(1)

    def reset(self, *, seed=None, options=None):
        self.wins = seed % 2 == 0
        return 0, {}

    def step(self, action):
        return 0, float(self.wins), True, False, {}


gymnasium.register("Chase-v0", Chase, max_episode_steps=8, reward_threshold=-3.0)
gymnasium.register("Lights-v0", Lights, reward_threshold=1.0)
gymnasium.register("Climb-v0", Climb, reward_threshold=1.0)
gymnasium.register("Coin-v0", Coin)
