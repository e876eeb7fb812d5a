"""MiniWoB++ in two halves: one to develop the page learner on, and one set aside to measure it."""

import random

SPLIT_SEED = 2027


def halves() -> tuple[list[str], list[str]]:
    """Return the development half and the half set aside, of all the tasks that the `miniwob` package registers."""
    import gymnasium
    import miniwob

    gymnasium.register_envs(miniwob)
    names = sorted(spec.name for spec in gymnasium.registry.values() if spec.namespace == "miniwob")
    random.Random(SPLIT_SEED).shuffle(names)
    return sorted(names[::2]), sorted(names[1::2])
