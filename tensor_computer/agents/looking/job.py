"""The job of `+experiment=when_to_look`: learn a gate on cached encodings, then run the program on unseen images."""

from typing import Any

import numpy as np
import safetensors.numpy
import torch
from numpy.typing import NDArray

from tensor_computer.agents.control.environments import FRESH_EPISODES
from tensor_computer.agents.control.job import learn_policy
from tensor_computer.agents.control.programs import compiled
from tensor_computer.agents.control.saving import pseudocode, save_policy
from tensor_computer.agents.looking import plot
from tensor_computer.agents.looking.clips import Clips, Footage
from tensor_computer.agents.looking.encoder import Encoder, Head
from tensor_computer.agents.looking.gate import LABELS, Gate, GateTask, Scenes
from tensor_computer.agents.looking.program import WEIGHTS, Watcher, watch
from tensor_computer.agents.looking.schedules import Watched, evenly, thresholds, watched
from tensor_computer.isa.disassembler import disassemble
from tensor_computer.learn.racing.search import Racing
from train_harness.errors import UserError
from train_harness.run import Run

NAME = "when_to_look"
DISCOUNT = 0.85  # a look's effect ends at the next cut


class _InterruptedError(Exception):
    """Leaves the job from wherever frames are being encoded."""


def learn_when_to_look(
    run: Run, footage: Footage, encoder: Encoder, racing: Racing, price: float = 0.1, streams: int = 100
) -> bool:
    """`price` is what a look costs, in wrong answers. The time budget is for the search alone."""
    if price <= 0 or streams < 1:
        raise UserError(f"price={price}, streams={streams}: both must be above 0.")
    encoder.to(run.device).known.update(run.restore("encodings") or {})
    try:
        result = _learn(run, footage, encoder, racing, price, streams)
    except _InterruptedError:
        return False
    finally:
        run.save("encodings", encoder.known)
    run.write_result({"solved": result["calls"] > 0, **result})
    run.progress.say(f"{_summary(result)}\nOutput: {run.folder}")
    return result["calls"] > 0


def _learn(run: Run, footage: Footage, encoder: Encoder, racing: Racing, price: float, count: int) -> dict[str, Any]:
    training, test = footage.clips()
    features = _encoded(run, encoder, training.frames[:, 0])
    head = Head.of(encoder) if training.labels is None else Head.fitted(features, training.labels)
    answers = head.classes(features)  # one frame stands for its whole clip
    scenes = Scenes.of(footage, training, answers.repeat(footage.views), answers)

    run.extend(run.elapsed)
    task = GateTask(NAME, labels=LABELS, discount=DISCOUNT, methods=["rules"], gate=Gate(scenes, price))
    search, effort = learn_policy(run, task, NAME, racing)
    gate = disassemble(compiled(search.best.row, search.episodes.readings))
    watcher = Watcher(gate, test.flat.shape[1:], head)
    save_policy(run, "", search)
    run.write("program.asm", watcher.assembly)
    run.write(WEIGHTS, safetensors.numpy.save(watcher.tensors))
    run.progress.say(f"\n{pseudocode(search.best.row, search.episodes)}")

    return {
        "task": NAME,
        **_tested(run, watcher, encoder, head, footage, test, scenes, price, count),
        "encoder": encoder.name,
        "images": {"training": len(training.stills), "test": len(test.stills), "labelled": test.labels is not None},
        **effort,
    }


def _tested(
    run: Run,
    watcher: Watcher,
    encoder: Encoder,
    head: Head,
    footage: Footage,
    clips: Clips,
    training: Scenes,
    price: float,
    count: int,
) -> dict[str, Any]:
    """The program goes first, so that its own INVOKE commands are what runs the encoder on the test's frames."""
    streams = np.array([footage.stream(len(clips.stills), seed) for seed in FRESH_EPISODES[:count]])
    before, outputs = encoder.passes, []
    for done, stream in enumerate(streams):
        _attend(run, encoder, "running the program", done, count)
        outputs.append(watch(watcher.program, encoder, clips.flat[stream], run.device))
    passes, (answers, looks) = encoder.passes - before, map(np.array, zip(*outputs, strict=True))
    truths = head.classes(_encoded(run, encoder, clips.stills)) if clips.labels is None else clips.labels
    scenes = Scenes.of(footage, clips, head.classes(_encoded(run, encoder, clips.flat)), truths)
    own, always = Watched(looks, answers == scenes.truths[streams]), watched(scenes, streams, np.ones_like(looks))
    run.write("looks.png", plot.timeline(scenes, streams[0], clips.flat[streams[0]], looks[0]))
    run.write("episode.gif", plot.film(clips.flat[streams[0]], looks[0]))
    return own.figures(price) | {
        "accuracy_always": always.right.mean(),
        "accuracy_error": np.std(own.right.mean(axis=1) - always.right.mean(axis=1)) / count**0.5,
        "frames": looks.size,
        "encoder_passes": passes,
        "every_kth": watched(scenes, streams, evenly(streams, int(looks.sum()))).figures(price),
        **thresholds(training, scenes, streams, price, looks.mean()),
    }


def _encoded(run: Run, encoder: Encoder, frames: NDArray[np.uint8]) -> NDArray[np.float32]:
    features = []
    for done, frame in enumerate(frames):
        _attend(run, encoder, "encoding", done, len(frames))
        features.append(encoder(torch.from_numpy(frame)).numpy())
    return np.array(features)


def _attend(run: Run, encoder: Encoder, title: str, done: int, total: int) -> None:
    """Show progress, and keep the encodings, which are what takes the time."""
    if run.interrupted:
        raise _InterruptedError
    run.progress.show(title, done, total)
    if run.checkpoint_due:
        run.save("encodings", encoder.known)


def _summary(result: dict[str, Any]) -> str:
    always = {"accuracy": result["accuracy_always"], "calls": result["frames"]}
    rows = {"The program": result, "Every frame": always, "Every k-th frame": result["every_kth"]}
    rows |= {"A threshold, as often": result["threshold_same_calls"], "A tuned threshold": result["threshold"]}
    return "\n".join(f"{name:<22} {row['accuracy']:7.2%} right, {row['calls']:>7,} calls" for name, row in rows.items())
