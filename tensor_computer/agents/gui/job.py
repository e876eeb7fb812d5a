"""The job that learns browser tasks one after another, and scores each program on episodes that it has never seen."""

import time
from collections.abc import Sequence
from dataclasses import astuple
from itertools import takewhile
from typing import Any

from tensor_computer.agents.gui.agent import Agent, scores_of
from tensor_computer.agents.gui.browser import find_chromium
from tensor_computer.agents.gui.compiler import compile_program
from tensor_computer.agents.gui.learner import GuiLearner
from tensor_computer.agents.gui.page import Sees
from tensor_computer.agents.gui.playing import Film, play
from tensor_computer.agents.gui.reading import Example, distinct_wordings, without_outliers
from tensor_computer.agents.gui.steps import Skill, Step, calls, program_source, routine_name
from tensor_computer.agents.gui.tab import Tab, held_out_episode, training_episode
from tensor_computer.agents.gui.tasks import Task, find_task
from tensor_computer.isa.disassembler import disassemble
from train_harness.errors import UserError
from train_harness.run import Run

EXAMPLE_EPISODES = 400  # whose requests and fields may prompt the model
READ_REQUEST = Step("read_request()", 0)


def learn_gui(
    run: Run,
    learner: GuiLearner,
    tasks: Sequence[str],
    from_pixels: Sequence[str] = (),
    curriculum: Sequence[str] = (),
    episodes: int = 100,
    target: float = 0.95,
    model: str | None = None,
) -> bool:
    """Learn the curriculum, the tasks, then those seen only as pixels. Say whether the last two reach the target.

    Each program may call those before it. With a `model`, held-out episodes give the request without its fields.
    """
    if not isinstance(episodes, int) or episodes < 1 or not isinstance(target, int | float) or not 0 <= target <= 1:
        raise UserError(f"episodes={episodes} target={target}: give a count of at least 1, and a rate from 0 to 1.")
    plan = _plan(curriculum, tasks, from_pixels)
    scored = [task.name for task, _ in plan[len(curriculum) :]]
    find_chromium()
    if model:
        scores_of(model)
    saved = run.restore("gui") or {"learned": {}, "skills": []}
    learned, skills = saved["learned"], [Skill(*skill) for skill in saved["skills"]]
    reports: dict[str, dict[str, Any]] = dict(learned)

    def checkpoint(name: str) -> None:
        learned[name] = reports[name]
        run.save("gui", {"learned": learned, "skills": [astuple(skill) for skill in skills]})

    with Tab() as tab:
        for task, sees in plan:
            reader = model if task.name in scored else None
            examples = _examples(run, tab, task) if reader and not run.stopping else ()
            if run.stopping:
                break
            if task.name not in learned:
                reports[task.name] = _learn(run, tab, task, sees, learner, skills, reads=bool(reader))
                if not run.stopping:
                    checkpoint(task.name)
            source = reports[task.name]["program"]
            agent = Agent(task, sees, compile_program(source), reader, examples)
            reports[task.name] |= _keep(run, tab, agent, source)
            if task.name in scored and "success" not in reports[task.name]:
                reports[task.name] |= _score(run, tab, agent, episodes)
                if task.name in learned and not run.interrupted:
                    checkpoint(task.name)
    success = {name: reports.get(name, {}).get("success", 0.0) for name in scored}
    missed = [name for name in scored if success[name] < target]
    result = {"solved": not missed, "success": success, "target": target, "model": model, "seconds": run.elapsed}
    result["exceptions"] = ["the model's prompt holds requests with their true fields"] if model else []
    run.write_result(result | {"browser_restarts": tab.restarts, "tasks": reports})
    run.progress.say(f"Below {target:.0%}: {', '.join(missed)}." if missed else f"Every task reached {target:.0%}.")
    if run.folder and reports:
        run.progress.say(f"Watch one with: tc-vm replay {run.folder / [*reports][-1]} --gif episode.gif")
    return not missed


def _plan(curriculum: Sequence[str], tasks: Sequence[str], from_pixels: Sequence[str]) -> list[tuple[Task, Sees]]:
    if any(isinstance(names, str) or not isinstance(names, Sequence) for names in (curriculum, tasks, from_pixels)):
        raise UserError("tasks, from_pixels and curriculum are lists, such as 'tasks=[click-button,login-user]'.")
    plan: list[tuple[Task, Sees]] = [(find_task(str(name)), "elements") for name in (*curriculum, *tasks)]
    plan += [(find_task(str(name)), "pixels") for name in from_pixels]
    names = [task.name for task, _ in plan]
    if len(plan) == len(curriculum):
        raise UserError("There is nothing to learn. Name some tasks, such as 'tasks=[click-button,login-user]'.")
    if twice := [name for name in names if names.count(name) > 1]:
        raise UserError(f"{twice[0]} is named twice among curriculum, tasks and from_pixels. Name it once.")
    return plan


def _learn(
    run: Run, tab: Tab, task: Task, sees: Sees, learner: GuiLearner, skills: list[Skill], reads: bool
) -> dict[str, Any]:
    """Learn one task, add its program to the skills, and report the work."""
    started, actions, waited = time.monotonic(), tab.actions, tab.seconds
    offered = skills if sees == "elements" else []
    steps, validated, work = learner.learn(run, tab, task, sees, offered)
    source = program_source(routine_name(task.name, skills), (READ_REQUEST, *steps) if reads else steps, skills)
    report = {"sees": sees, "program": source, "calls": [skill.name for skill in skills if calls(source, skill)]}
    if validated and (skill := Skill.of(task.name, steps, tab.page.fields, skills)):
        skills.append(skill)
    times = {"seconds": time.monotonic() - started, "browser_seconds": tab.seconds - waited}
    return report | {"validated": validated, "learning": times | {"browser_actions": tab.actions - actions} | work}


def _examples(run: Run, tab: Tab, task: Task) -> tuple[Example, ...]:
    examples = []
    for number in range(EXAMPLE_EPISODES):
        run.progress.show(f"{task.name}: wordings", number, EXAMPLE_EPISODES)
        tab.start(task, training_episode(run.seed, number))
        examples.append(Example(tab.page.request, tab.page.fields))
    if not (wordings := without_outliers(distinct_wordings(examples))):
        raise UserError(f"{task.name}: its requests hold no fields for a model to find. Set language_model=null.")
    return wordings


def _keep(run: Run, tab: Tab, agent: Agent, source: str) -> dict[str, Any]:
    """Show and save an agent, with a film of one episode."""
    run.progress.say(source)
    if run.folder:
        agent.save(run.path(agent.task.name))
        run.write(f"{agent.task.name}/program.txt", source)
        film = Film()
        play(agent.player().play, tab, agent.task, held_out_episode(run.seed, 0), agent.sees, film)
        run.write(f"{agent.task.name}/episode.gif", film.gif())
    return {"instructions": len(agent.program.code), "bytes": len(disassemble(agent.program).encode())}


def _score(run: Run, tab: Tab, agent: Agent, episodes: int) -> dict[str, Any]:
    """Play the held-out episodes. Those that Ctrl-C leaves unplayed count as lost."""
    player, name, outcomes = agent.player(), agent.task.name, []
    for number in takewhile(lambda _: not run.interrupted, range(episodes)):
        run.progress.show(f"{name}: held out", number, episodes)
        outcomes.append(play(player.play, tab, agent.task, held_out_episode(run.seed, number), agent.sees))
    won, actions = sum(outcome.won for outcome in outcomes), sum(outcome.actions for outcome in outcomes)
    run.progress.say(f"{name}: {won} of {len(outcomes)} held-out episodes won.\n")
    run.board.scalars({f"success/{name}": won / episodes}, tab.actions)
    held_out = {
        "episodes": len(outcomes),
        "won": won,
        "actions": actions,
        "agent_cpu_seconds": sum(outcome.agent_seconds for outcome in outcomes),
        "browser_seconds": sum(outcome.browser_seconds for outcome in outcomes),
        "lost": {number: outcome.request for number, outcome in enumerate(outcomes) if not outcome.won},
    }
    return {"success": won / episodes, "held_out": held_out}
