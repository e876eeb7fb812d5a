"""The job that `task=gym` runs: learn a policy for each environment, save it, and judge it on fresh episodes."""

import re
import time
import zlib
from typing import Any

import numpy as np

from tensor_computer.agents.control.environments import FRESH_EPISODES
from tensor_computer.agents.control.episodes import Episodes, mean_and_error, play
from tensor_computer.agents.control.policy import Policy
from tensor_computer.agents.control.programs import compiled
from tensor_computer.agents.control.saving import film, pseudocode, save_policy
from tensor_computer.agents.control.search import PolicySearch
from tensor_computer.agents.control.task import GymTask
from tensor_computer.isa.disassembler import disassemble
from tensor_computer.isa.semantics import INT_MAX, INT_MIN
from tensor_computer.learn.method import drive
from tensor_computer.learn.racing.search import Racing
from train_harness.run import Run
from train_harness.status import Status

IMPROVING = 0.85  # of the time; the rest is kept for shortening
ERRORS = 2.0  # standard errors between the mean and the goal that decide a verdict
LOOKS, MOST_FRESH_STEPS = (1, 4, 16), 200_000  # while it is undecided, the fresh episodes grow by these multiples
VERDICTS = {"solved": "which meets", "undetermined": "too near to tell from", "unsolved": "short of"}


def learn_policies(run: Run, task: GymTask, racing: Racing) -> Status:
    """The environments share the time equally. The last one's files go in the run's folder, the others' below it."""
    for name in task.names:
        task.open(name)[0].close()  # a mistake in any is reported before learning starts
    results: dict[str, dict[str, Any]] = {}
    for number, name in enumerate(task.names):
        later = len(task.names) - 1 - number
        with run.within(run.remaining / (later + 1)):
            search, effort = learn_policy(run, task, name, racing)
        results[name] = {"task": name, **judged(search), **effort}
        folder, episodes = re.sub(r"[^\w-]+", "_", name) + "/" if later else "", search.episodes
        if run.folder is not None:
            earlier = {} if later or not number else {"environments": results}
            run.write_result(results[name] | earlier, folder)  # before the environment is asked to draw
            save_policy(run, folder, search)
            agent = compiled(search.best.row, episodes.readings, looping=True)
            run.write(f"{folder}program.asm", disassemble(agent))
            run.write(f"{folder}episode.gif", film(agent, name, episodes))
        episodes.environment.close()
        run.progress.say(f"\n{pseudocode(search.best.row, episodes)}\n{_summary(results[name])}")
        if run.interrupted:
            break
    run.progress.say(f"Output: {run.folder}")
    verdicts = {result["verdict"] for result in results.values()}
    if len(results) < len(task.names) or "unsolved" in verdicts:
        return Status.FAILED
    return Status.INCONCLUSIVE if "undetermined" in verdicts else Status.SUCCEEDED


def learn_policy(run: Run, task: GymTask, name: str, racing: Racing) -> tuple[PolicySearch, dict[str, Any]]:
    """One environment's finished search, and its part of the result."""
    started, cpu_started = run.elapsed, time.process_time()
    episodes = Episodes(task, name, np.random.default_rng([run.seed, zlib.crc32(name.encode())]))
    if np.isin(episodes.survey.words, (INT_MIN, INT_MAX)).any():
        run.progress.say(f"{name}: some observations do not fit a word. Scale them, or lower task.fraction_bits.")
    search = PolicySearch(run, name, episodes, racing)
    with run.within(IMPROVING * run.remaining):
        drive(run, search, name)
    search.shorten()
    while not (search.finished or run.stopping):  # a resumed run does this again
        search.advance(0)
    return search, {
        "found_by": search.best.found_by,
        "exceptions": ["imitation"] if task.teacher else [],
        "seconds": run.elapsed - started,
        "cpu_seconds": time.process_time() - cpu_started,
        "environment_steps": episodes.spent,
        "candidates": search.raced,
        "instructions": len(compiled(search.best.row, episodes.readings).code),
        "lines": len(pseudocode(search.best.row, episodes).strip().splitlines()),
    }


def judged(search: PolicySearch) -> dict[str, Any]:
    """The returns of the exported function on episodes that chose nothing, and what they say of the goal."""
    episodes, goal, returns, steps = search.episodes, search.goal, list[float](), 0
    policy = Policy(compiled(search.best.row, episodes.readings), episodes.encoding)
    for look in LOOKS:
        for seed in FRESH_EPISODES[len(returns) : look * episodes.task.episodes]:
            policy.reset()
            total, length = play(episodes.environment, policy, seed)
            returns, steps = [*returns, total], steps + length
        (mean, error), verdict = mean_and_error(returns), None
        if goal is not None:
            verdict = _verdict(mean, ERRORS * error, goal)
        if verdict != "undetermined" or steps > MOST_FRESH_STEPS or search.run.interrupted:
            break
    figures = {"mean_return": mean, "standard_error": error, "positive_returns": np.mean(np.array(returns) > 0)}
    solved = None if goal is None else verdict == "solved"
    return {"solved": solved, "verdict": verdict, "goal": goal, **figures, "returns": returns}


def _verdict(mean: float, margin: float, goal: float) -> str:
    if mean - margin >= goal:
        return "solved"
    return "unsolved" if mean + margin < goal else "undetermined"


def _summary(result: dict[str, Any]) -> str:
    goal = f", {VERDICTS[result['verdict']]} the goal of {result['goal']:g}" if result["verdict"] else ""
    return (
        "{task}: mean return {mean_return:.4g} ± {standard_error:.2g} on {count} fresh episodes" + goal + ".\n"
        "{instructions} instructions, found by {found_by} in {seconds:.1f} s and {environment_steps:,} steps."
    ).format(count=len(result["returns"]), **result)
