"""The files that hold a learned policy, and the one that shows it at play."""

import os
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tensor_computer.agents import pictures
from tensor_computer.agents.control import policy
from tensor_computer.agents.control.environments import FRESH_EPISODES
from tensor_computer.agents.control.evaluator import Episodes
from tensor_computer.agents.control.ports import play_on_machine
from tensor_computer.isa.program import Program
from tensor_computer.learn.racing.search import Found
from tensor_computer.native.export import Export
from train_harness.run import Run

MOST_FRAMES, WIDEST_FRAME = 200, 320  # of the GIF


def save_policy(run: Run, folder: str, name: str, evaluator: Episodes, found: Found) -> None:
    """The function as assembly, pseudocode and C, and the learning curve. `folder` is empty or ends with a slash."""
    programs, row = evaluator.programs, found.row
    run.write(folder + policy.FUNCTION, programs.assembly(row, looping=False))
    run.write_json(folder + policy.DESCRIPTION, policy.describe(evaluator.encoding, name))
    run.write(f"{folder}policy.txt", programs.pseudocode(row) + "\n")
    run.write(f"{folder}policy.c", Export(programs.function(row), "policy").c_source())
    run.write(f"{folder}curve.png", pictures.learning_curve({name: found.curve}, "environment steps", "mean return"))


def film(agent: Program, name: str, evaluator: Episodes) -> bytes:
    """A GIF of the start of the first fresh episode. Where the environment draws nothing, it shows the observations."""
    os.environ.setdefault("SDL_VIDEODRIVER", "dummy")  # pygame draws off screen, so it need not look for one
    draws = "rgb_array" in evaluator.environment.metadata.get("render_modes", ())
    limit = min(MOST_FRAMES, evaluator.task.max_steps or evaluator.environment.spec.max_episode_steps)
    environment, encoding = replace(evaluator.task, max_steps=limit).open(
        name, **{"render_mode": "rgb_array"} if draws else {}
    )
    frames = []

    def watch(observation: Any) -> None:
        frame = environment.render() if draws else _flattened(observation)
        stride = -(-max(frame.shape[:2]) // WIDEST_FRAME)
        frames.append(np.array(frame[::stride, ::stride]))

    with environment:
        play_on_machine(agent, environment, encoding, FRESH_EPISODES[0], watch)
    shown = np.nan_to_num(frames)
    if shown.dtype != np.uint8:
        shown = np.interp(shown, (shown.min(), shown.max()), (0, 255)).astype(np.uint8)
    return pictures.gif([*shown])


def _flattened(observation: Any) -> NDArray[np.float64]:
    """The mean over its channels and over any axes before its rows, such as a stack of frames."""
    cells = np.atleast_3d(observation).astype(float)
    return np.asarray(cells.mean(axis=(*range(cells.ndim - 3), -1)))
