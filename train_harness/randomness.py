"""The global random generators of Python, NumPy and torch, handled as one."""
# ruff: noqa: NPY002

import json
import random
import sys
from typing import Any

import numpy as np


def seed_everything(seed: int) -> None:
    """Seed each generator; torch's only if it is in use, because importing it takes a second."""
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)


def random_state() -> dict[str, Any]:
    """The state of every generator that is in use."""
    state: dict[str, Any] = {"python": random.getstate(), "numpy": np.random.get_state()}
    if torch := sys.modules.get("torch"):
        state["torch"] = torch.get_rng_state()
        state["cuda"] = torch.cuda.get_rng_state_all() if torch.cuda.is_initialized() else []
    return state


def set_random_state(state: dict[str, Any]) -> None:
    """Continue from a `random_state`."""
    random.setstate(state["python"])
    np.random.set_state(state["numpy"])
    if "torch" in state:
        import torch

        torch.set_rng_state(state["torch"])
        torch.cuda.set_rng_state_all(state["cuda"][: torch.cuda.device_count()])


def restore_generators(state: dict[str, Any]) -> None:
    """Undo a seeding, also of the generators that were not yet in use when `state` was taken."""
    set_random_state(state)
    if torch := sys.modules.get("torch"):
        if "torch" not in state:
            torch.seed()
        elif not state["cuda"]:
            torch.cuda.manual_seed_all(torch.initial_seed())


def generator_state(generator: np.random.Generator) -> str:
    """A NumPy generator's state, for a checkpoint. It is text, since its integers are too wide for one."""
    return json.dumps(generator.bit_generator.state)


def set_generator_state(generator: np.random.Generator, state: str) -> None:
    """Continue from a `generator_state`."""
    generator.bit_generator.state = json.loads(state)
