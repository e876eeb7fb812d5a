"""The job that `task=gym` runs: learn a policy for each environment, save it, and score it on fresh episodes."""

import re
import time
from typing import Any

import numpy as np

from tensor_computer.agents.control import policy
from tensor_computer.agents.control.environments import FRESH_EPISODES
from tensor_computer.agents.control.episodes import play
from tensor_computer.agents.control.evaluator import Episodes
from tensor_computer.agents.control.saving import film, save_policy
from tensor_computer.agents.control.task import GymTask
from tensor_computer.learn.racing.search import Found, Racing
from train_harness.run import Run


def learn_policies(run: Run, task: GymTask, racing: Racing) -> bool:
    """The environments share the time equally. The last one's files go in the run's folder, the others' below it."""
    for name in task.names:
        task.open(name)  # a mistake in any is reported before learning starts
    results: dict[str, dict[str, Any]] = {}
    for number, name in enumerate(task.names):
        later = len(task.names) - 1 - number
        with run.within(run.remaining / (later + 1)):
            evaluator, found, results[name] = learn_policy(run, task, name, racing)
        folder = re.sub(r"[^\w-]+", "_", name) + "/" if later else ""
        if run.folder is not None:
            earlier = {} if later or not number else {"environments": results}
            run.write_result(results[name] | earlier, folder)  # before the environment is asked to draw
            save_policy(run, folder, name, evaluator, found)
            run.write(f"{folder}program.asm", evaluator.programs.assembly(found.row, looping=True))
            run.write(f"{folder}episode.gif", film(evaluator.programs.agent(found.row), name, evaluator))
        run.progress.say(f"\n{evaluator.programs.pseudocode(found.row)}\n\n{_summary(results[name])}")
        if run.interrupted:
            break
    run.progress.say(f"Output: {run.folder}")
    return len(results) == len(task.names) and all(result["solved"] is not False for result in results.values())


def learn_policy(run: Run, task: GymTask, name: str, racing: Racing) -> tuple[Episodes, Found, dict[str, Any]]:
    """One environment's evaluator, best row and result. The exported function is what plays the fresh episodes."""
    started, cpu_started = run.elapsed, time.process_time()
    evaluator = Episodes(task, name, racing.statements, run.seed)
    found = racing.search(run, evaluator, name=name)
    seconds, cpu_seconds = run.elapsed - started, time.process_time() - cpu_started
    function, returns = evaluator.programs.function(found.row), []
    decide = policy.Policy(function, evaluator.encoding._replace(first_action=0))
    for seed in FRESH_EPISODES[: task.episodes]:
        decide.reset()
        returns.append(play(evaluator.environment, decide, seed)[0])
    mean = float(np.mean(returns))
    result = {
        "task": name,
        "solved": None if evaluator.ceiling is None else bool(mean >= evaluator.ceiling),
        "goal": evaluator.ceiling,
        "mean_return": mean,
        "positive_returns": float(np.mean(np.array(returns) > 0)),
        "found_by": found.found_by,
        "exceptions": ["imitation"] if task.teacher else [],
        "seconds": seconds,
        "cpu_seconds": cpu_seconds,
        "environment_steps": evaluator.spent,
        "candidates": found.candidates,
        "instructions": len(evaluator.programs.agent(found.row).code),
        "returns": returns,
    }
    return evaluator, found, result


def _summary(result: dict[str, Any]) -> str:
    goal = {None: "", True: ", which meets the goal of {goal:g}", False: ", short of the goal of {goal:g}"}
    return (
        "{task}: mean return {mean_return:.4g} on {count} fresh episodes" + goal[result["solved"]] + ".\n"
        "{instructions} instructions, found by {found_by} in {seconds:.1f} s and {environment_steps:,} steps."
    ).format(count=len(result["returns"]), **result)
