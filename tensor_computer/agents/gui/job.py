"""The job that learns browser tasks one after another, and scores each program on episodes that it has never seen."""

import time
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any

from tensor_computer.agents.gui.agent import Agent, load_agent, scores_of
from tensor_computer.agents.gui.browser import find_chromium
from tensor_computer.agents.gui.compiler import compile_program
from tensor_computer.agents.gui.demonstrations import (
    Demonstrated,
    Demonstration,
    generalised,
    load_demonstration,
    needed_steps,
    unused_fields,
)
from tensor_computer.agents.gui.learner import GuiLearner
from tensor_computer.agents.gui.page import Sees
from tensor_computer.agents.gui.playing import Film, play
from tensor_computer.agents.gui.program import Step, printed
from tensor_computer.agents.gui.reading import Example, distinct_wordings, without_outliers
from tensor_computer.agents.gui.tab import Tab, held_out_episode, training_episode
from tensor_computer.agents.gui.tasks import Task, find_task
from tensor_computer.isa.disassembler import disassemble
from train_harness.errors import UserError
from train_harness.run import Run

EXAMPLE_EPISODES = 400  # whose requests and fields may prompt the model


def learn_gui(
    run: Run,
    learner: GuiLearner,
    tasks: Sequence[str],
    from_pixels: Sequence[str] = (),
    curriculum: Sequence[str] = (),
    episodes: int = 100,
    target: float = 0.95,
    model: str | None = None,
    demonstrations: Sequence[str] = (),
) -> bool:
    """Learn the curriculum, the tasks, then those seen only as pixels. Say whether the last two reach the target.

    Each program may take steps from those before it. With a `model`, held-out episodes give the request without its
    fields. A task that has `demonstrations` is learned from those alone, and need not be named.
    """
    if not isinstance(episodes, int) or episodes < 1 or not isinstance(target, int | float) or not 0 <= target <= 1:
        raise UserError(f"episodes={episodes} target={target}: give a count of at least 1, and a rate from 0 to 1.")
    lists = curriculum, tasks, from_pixels, demonstrations
    if any(isinstance(each, str) or not isinstance(each, Sequence) for each in lists):
        raise UserError("tasks, from_pixels, curriculum and demonstrations are lists, such as 'tasks=[login-user]'.")
    shown = [load_demonstration(str(path)) for path in demonstrations]
    plan = _plan(curriculum, tasks, from_pixels, shown)
    scored = [task.name for task, _ in plan[len(curriculum) :]]
    find_chromium()
    if model:
        scores_of(model)
    saved = run.restore("gui") or {}
    learned: dict[str, dict[str, Any]] = saved.get("learned", {})
    library = {name: tuple(map(Step.from_json, steps)) for name, steps in saved.get("library", {}).items()}
    reports = dict(learned)
    with Tab() as tab:
        for task, sees in takewhile(lambda _: not run.stopping, plan):
            name, own = task.name, [each for each in shown if Path(each.task).stem == task.name]
            if name in learned and run.path(f"{name}/agent.json").exists():
                agent = load_agent(run.path(name))
            else:
                reader = model if name in scored else None
                agent, reports[name] = _learn(run, tab, task, sees, learner, library, own, reader)
            is_whole = name in learned or not run.stopping
            if name in scored and "success" not in reports[name]:
                reports[name] |= _score(run, tab, agent, episodes)
            if is_whole and not run.interrupted:
                learned[name] = reports[name]
                stored = {known: [step.to_json() for step in steps] for known, steps in library.items()}
                run.save("gui", {"learned": learned, "library": stored})
    success = {name: reports.get(name, {}).get("success", 0.0) for name in scored}
    missed = [name for name in scored if success[name] < target]
    result = {"solved": not missed, "success": success, "target": target, "model": model, "seconds": run.elapsed}
    result["exceptions"] = ["the model's prompt holds requests with their true fields"] if model else []
    run.write_result(result | {"browser_restarts": tab.restarts, "tasks": reports})
    run.progress.say(f"Below {target:.0%}: {', '.join(missed)}." if missed else f"Every task reached {target:.0%}.")
    if run.folder and reports:
        fields = "".join(f" --field {key}=…" for each in shown[-1:] for key, _ in each.episode.fields or ())
        run.progress.say(f"Watch one with: tc-vm replay {run.folder / [*reports][-1]}{fields} --gif episode.gif")
    return not missed


def _plan(
    curriculum: Sequence[str], tasks: Sequence[str], from_pixels: Sequence[str], shown: Sequence[Demonstration]
) -> list[tuple[Task, Sees]]:
    if len({(each.task, frozenset(dict(each.episode.fields or ()))) for each in shown}) > len({e.task for e in shown}):
        raise UserError("The demonstrations of one page must have the same fields. Record one of them again.")
    named = {Path(str(name)).stem for name in (*curriculum, *tasks)}
    unnamed = {each.task: None for each in shown if Path(each.task).stem not in named}
    plan: list[tuple[Task, Sees]] = [(find_task(str(name)), "elements") for name in (*curriculum, *tasks, *unnamed)]
    plan += [(find_task(str(name)), "pixels") for name in from_pixels]
    names = [task.name for task, _ in plan]
    if len(plan) == len(curriculum):
        raise UserError("There is nothing to learn. Name some tasks, such as 'tasks=[click-button,login-user]'.")
    if twice := [name for name in names if names.count(name) > 1]:
        raise UserError(f"{twice[0]} is named twice among curriculum, tasks and from_pixels. Name it once.")
    return plan


def _learn(
    run: Run,
    tab: Tab,
    task: Task,
    sees: Sees,
    learner: GuiLearner,
    library: dict[str, tuple[Step, ...]],
    shown: Sequence[Demonstration],
    model: str | None,
) -> tuple[Agent, dict[str, Any]]:
    """Learn one task, add its steps to the library, and save and report it."""
    examples = _examples(run, tab, task) if model else ()
    started, actions, waited = time.monotonic(), tab.actions, tab.seconds
    hints = [step for steps in library.values() for step in steps] if sees == "elements" else []
    episode = next((each.episode for each in shown if each.episode.fields is not None), held_out_episode(run.seed, 0))
    if shown:
        tab.start(task, shown[0].episode)
        trials = [Demonstrated(tab, each) for each in shown]
        steps, validated, work = generalised(trials, hints, lambda: run.stopping), False, {"demonstrations": len(shown)}
    else:
        steps, validated, work = learner.learn(run, tab, task, sees, hints)
    times = {"seconds": time.monotonic() - started, "browser_seconds": tab.seconds - waited}
    keys = None if episode.fields is None else tuple(dict(episode.fields))
    program = compile_program(steps, bool(model), () if keys is None else needed_steps(steps, trials))
    agent = Agent(task, sees, program, model, examples, keys)
    source = printed(task.name, steps, bool(model))
    calls = [name for name, known in library.items() if {*known} & {*steps}]
    report: dict[str, Any] = {"sees": sees, "program": source, "calls": calls}
    report |= {"validated": validated, "learning": times | {"browser_actions": tab.actions - actions} | work}
    report |= {"instructions": len(agent.program.code), "bytes": len(disassemble(agent.program).encode())}
    library[task.name] = steps if validated else ()
    run.progress.say(source)
    if keys is not None:  # no reward can judge it
        matched = sum(trial.is_matched_by(agent.player().play) for trial in trials)
        run.progress.say(f"{task.name}: {matched} of {len(trials)} demonstrations reproduced. Nothing was held out.\n")
        if unused := unused_fields(steps, trials):
            run.progress.say(f"Warning: no step uses {', '.join(unused)}. Record again with another value for it.\n")
        report["success"] = matched / len(trials)
    if run.folder:
        agent.save(run.path(task.name))
        run.write(f"{task.name}/program.txt", source)
        play(agent.player().play, tab, task, episode, sees, film := Film())
        run.write(f"{task.name}/episode.gif", film.gif())
    return agent, report


def _examples(run: Run, tab: Tab, task: Task) -> tuple[Example, ...]:
    examples = []
    for number in range(EXAMPLE_EPISODES):
        run.progress.show(f"{task.name}: wordings", number, EXAMPLE_EPISODES)
        tab.start(task, training_episode(run.seed, number))
        examples.append(Example(tab.page.request, tab.page.fields))
    if not (wordings := without_outliers(distinct_wordings(examples))):
        raise UserError(f"{task.name}: its requests hold no fields for a model to find. Set language_model=null.")
    return wordings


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
