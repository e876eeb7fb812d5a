"""A small game, registered as `tests.agents.corridor:Corridor-v0`."""

import gymnasium
import numpy as np

WIDTH = 7


class Corridor(gymnasium.Env):
    """Walk left (-1) or right (1) to the prize. Channel 0 shows the player, and channel 1 the prize."""

    observation_space = gymnasium.spaces.Box(0, 1, (2, WIDTH, 2), bool)
    action_space = gymnasium.spaces.Discrete(3, start=-1)

    def reset(self, *, seed=None, options=None):
        self.player, self.prize = np.random.default_rng(seed).permutation(WIDTH)[:2].tolist()
        return self._grid(), {}

    def step(self, action):
        assert action in (-1, 0, 1)
        self.player = min(max(self.player + action, 0), WIDTH - 1)
        return self._grid(), float(self.player == self.prize), self.player == self.prize, False, {}

    def _grid(self):
        grid = np.zeros(self.observation_space.shape, bool)
        grid[1, self.player, 0] = grid[0, self.prize, 1] = True
        return grid


def expert(grid):
    return np.sign(grid[0, :, 1].argmax() - grid[1, :, 0].argmax())


gymnasium.register("Corridor-v0", Corridor, max_episode_steps=WIDTH - 1, reward_threshold=1.0)
