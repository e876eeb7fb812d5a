"""The files that hold a learned policy, and the one that shows it at play."""

import os
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tensor_computer.agents import pictures
from tensor_computer.agents.control import policy
from tensor_computer.agents.control.environments import FRESH_EPISODES
from tensor_computer.agents.control.episodes import Episodes
from tensor_computer.agents.control.ports import play_on_machine
from tensor_computer.agents.control.programs import compiled
from tensor_computer.agents.control.readings import Readings
from tensor_computer.agents.control.search import PolicySearch
from tensor_computer.isa.disassembler import disassemble
from tensor_computer.isa.program import Program
from tensor_computer.language.printing.python import to_python
from tensor_computer.language.schema import Column
from tensor_computer.language.tree import Function, Tree
from tensor_computer.native.export import Export
from train_harness.run import Run

MOST_FRAMES, WIDEST_FRAME = 200, 320  # of the GIF

_cannot_draw = set[str]()  # packages of environments. Without a display, MuJoCo's second attempt aborts the process.


def pseudocode(tree: Tree, episodes: Episodes) -> str:
    """The policy as Python on words."""
    readings, encoding, names = episodes.readings, episodes.encoding, episodes.action_names
    tables, body = _printed(tree, readings)
    if names and encoding.actions.space == "Discrete":
        body = re.sub(r"(?m)return (\d+)$", lambda found: f"{found[0]}  # {names[int(found[1])]}", body)
    scales = {"observations": max(part.scale for part in encoding.parts), "actions": encoding.actions.scale}
    scaled = " and ".join(name for name, scale in scales.items() if scale > 1)
    notes = [f"# Real {scaled} are in units of 1/{max(scales.values())}."] if scaled else []
    if encoding.actions.space != "Box" and any(encoding.actions.low):
        notes.append("# Actions count from 0.")
    if names and encoding.actions.space != "Discrete":
        notes.append(f"# It returns: {'; '.join(names)}.")
    used = sorted({each.marker for each in readings.read_by(tree) if each.marker is not None})
    notes = [f"    {note}\n" for note in (*notes, *(readings.markers[number].text for number in used))]
    text = f"{tables}def policy({', '.join(readings.arguments)}):\n{''.join(notes)}{body}"
    if readings.update is not None and readings.remembers(tree):
        text += f"\n\ndef next_memory():  # it starts at 0\n{_printed(readings.update, readings)[1]}"
    return text


def _printed(tree: Tree, readings: Readings) -> list[str]:
    """Any tables, and a function's body. The printer takes only identifiers, so other readings go by a number there."""
    columns = (Column(each.text if each.text.isidentifier() else f"é{at}") for at, each in enumerate(readings.all))
    text = to_python(Function("policy", replace(readings.schema, arguments=tuple(columns)), (tree,))).short
    return re.split(r"(?m)^def .*\n", re.sub(r"\bé(\d+)\b", lambda at: readings.all[int(at[1])].text, text))


def save_policy(run: Run, folder: str, search: PolicySearch) -> None:
    """The function as assembly, pseudocode and C, and the learning curve. `folder` is empty or ends with a slash."""
    episodes, function = search.episodes, compiled(search.best.row, search.episodes.readings)
    run.write(folder + policy.FUNCTION, disassemble(function))
    run.write_json(folder + policy.DESCRIPTION, policy.describe(episodes.encoding, search.name))
    run.write(f"{folder}policy.txt", pseudocode(search.best.row, episodes))
    run.write(f"{folder}policy.c", Export(function, "policy").c_source())
    curves = {search.name: search.curve}
    run.write(f"{folder}curve.png", pictures.learning_curve(curves, "environment steps", "mean return"))


def film(agent: Program, name: str, episodes: Episodes) -> bytes:
    """A GIF of the start of the first fresh episode. Where the environment cannot draw, it shows the observations."""
    os.environ.setdefault("SDL_VIDEODRIVER", "dummy")  # pygame draws off screen, so it need not look for one
    family = type(episodes.environment.unwrapped).__module__.rpartition(".")[0]
    if "rgb_array" in episodes.environment.metadata.get("render_modes", ()) and family not in _cannot_draw:
        with suppress(Exception):  # drawing may need a display or a library that learning did not
            return _film(agent, name, episodes, draws=True)
        _cannot_draw.add(family)
    return _film(agent, name, episodes, draws=False)


def _film(agent: Program, name: str, episodes: Episodes, *, draws: bool) -> bytes:
    limit = min(MOST_FRAMES, episodes.task.max_steps or episodes.environment.spec.max_episode_steps)
    options = {"render_mode": "rgb_array"} if draws else {}
    environment, encoding = replace(episodes.task, max_steps=limit).open(name, **options)
    frames, words = [], np.zeros(encoding.size, np.int32)
    shape = encoding.parts[0].shape if len(encoding.parts) == 1 else -1

    def watch(observation: Any) -> None:
        encoding.write(observation, words)
        frame = environment.render() if draws else _flattened(words.reshape(shape))
        stride = -(-max(frame.shape[:2]) // WIDEST_FRAME)
        frames.append(np.array(frame[::stride, ::stride]))

    with environment:
        play_on_machine(agent, environment, encoding, FRESH_EPISODES[0], watch)
    shown = np.array(frames)
    if shown.dtype != np.uint8:
        shown = np.interp(shown, (shown.min(), shown.max()), (0, 255)).astype(np.uint8)
    return pictures.gif([*shown])


def _flattened(observation: Any) -> NDArray[np.float64]:
    """The mean over its channels and over any axes before its rows, such as a stack of frames."""
    cells = np.atleast_3d(observation).astype(float)
    return np.asarray(cells.mean(axis=(*range(cells.ndim - 3), -1)))
