"""Gymnasium environments by name, with MiniGrid's and MinAtar's among them."""

import inspect
import re
from collections.abc import Mapping
from enum import EnumType
from importlib import import_module
from operator import itemgetter
from typing import Any

from tensor_computer.tasks.sampling.targets import describe_error
from train_harness.errors import UserError, needs_extra

with needs_extra("agents"):
    import gymnasium

LONGEST_EPISODE = 10_000  # steps, for an environment that sets no limit of its own
# Episodes are named by their seeds. Learning uses only seeds below these.
FRESH_EPISODES = range(1 << 31, 1 << 32)


class _Unstuck(gymnasium.Wrapper):
    """MinAtar repeats the last action at random, even the last episode's. Without that, a seed fixes an episode."""

    def reset(self, **settings: Any) -> Any:
        self.unwrapped.game.last_action = 0
        return self.env.reset(**settings)


def make(name: str, options: Mapping[str, Any] | None = None, max_steps: int | None = None) -> Any:
    """The environment as its authors made it, with a limit on an episode's steps."""
    with needs_extra("agents"):
        if name.startswith(("MiniGrid-", "BabyAI-")):
            import_module("minigrid")
        if name.startswith("MinAtar/") and "MinAtar/Breakout-v1" not in gymnasium.registry:
            import_module("minatar.gym").register_envs()
    try:
        environment = gymnasium.make(name, max_episode_steps=max_steps, disable_env_checker=True, **(options or {}))
    except (gymnasium.error.Error, ModuleNotFoundError, TypeError) as error:
        raise UserError(f"task.id={name}: {' '.join(str(error).split())}") from None
    except (LookupError, ValueError, AssertionError) as error:  # the environment's own objections to an option
        raise UserError(f"task.id={name} could not be made with task.options: {describe_error(error)}.") from None
    if environment.spec.max_episode_steps is None:
        environment = gymnasium.wrappers.TimeLimit(environment, LONGEST_EPISODE)
    return _Unstuck(environment) if name.startswith("MinAtar/") else environment


def for_programs(environment: Any) -> Any:
    """Of MiniGrid, only the view is seen."""
    seen = environment.observation_space
    if isinstance(seen, gymnasium.spaces.Dict) and {*seen} == {"image", "direction", "mission"}:
        return gymnasium.wrappers.TransformObservation(environment, itemgetter("image"), seen["image"])
    return environment


def names_in(environment: Any) -> tuple[list[str], list[str]]:
    """What it calls the observed numbers and the actions, as far as its docstring or its attributes tell."""
    inner = environment.unwrapped
    seen, done = (_listed(inspect.getdoc(inner) or "", title) for title in ("Observation", "Action"))
    if hasattr(inner, "get_action_meanings"):
        done = inner.get_action_meanings()
    elif isinstance(getattr(inner, "actions", None), EnumType):
        done = [action.name for action in inner.actions]
    short = [name.partition(" of ")[0] for name in seen]
    return short if len({*short}) == len(seen) else seen, [" ".join(str(name).lower().split()) for name in done]


def _listed(text: str, title: str) -> list[str]:
    """The names in a Markdown table or a section's numbered list, as Gymnasium's docstrings have them."""
    table = re.search(rf"(?m)^\|.*\b{title}\b.*\n.*\n((?:\|.*\n)+)", text + "\n")
    section = text.partition(f"## {title} Space")[2].partition("##")[0]
    rows = re.findall(r"(?m)^\|(?: *\d+ *\|)? *([^|\n]*?) *\|", table[1]) if table else []
    return [name.lower() for name in rows or re.findall(r"(?m)^ *[-*] \d+: (.*)", section)]
