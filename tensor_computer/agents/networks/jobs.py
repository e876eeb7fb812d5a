"""The jobs that `python train.py` runs to make a program with weights.

In `result.json`, `parameters` counts every number in the program's tensors, and any learned threshold. A program's
bytes are eight for an instruction, and its data. A network is solved when its program agrees with it on 99.9% of the
test images, and a hybrid when it reaches `job.goal`. A run that is cut short saves what it has, with `finished` false.
"""

import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from tensor_computer.agents.networks.classifier import Classifier
from tensor_computer.agents.networks.export import plan_of
from tensor_computer.agents.networks.fitting import Fitting, Recipe
from tensor_computer.agents.networks.hybrid import Hybrid
from tensor_computer.agents.networks.layers import sequential
from tensor_computer.agents.networks.lowering import Lowered
from tensor_computer.agents.networks.mnist import Dataset
from tensor_computer.agents.networks.orchestration import Orchestrator, with_decoys
from tensor_computer.agents.networks.steps import Plan
from train_harness.errors import UserError
from train_harness.run import Run

AGREEMENT = 0.999  # with the network, at which its program counts as found


def export_network(run: Run, data: Dataset, layers: Sequence[str], recipe: Recipe, goal: float) -> bool:
    """Train a plain network and export it. It is solved if its test accuracy reaches the goal."""
    fitting = _fitting(run, data, layers, recipe)
    finished = fitting.fit(run, "network")
    result = _saved(run, data, _exported(fitting), "program")
    return _conclude(
        run, data, result | {"solved": result["accuracy"] >= goal, "finished": finished, "found_by": "gradient"}
    )


def learn_hybrid(run: Run, data: Dataset, hybrid: Hybrid, recipe: Recipe, goal: float) -> bool:
    """Learn a template's code and weights. It is solved if its test accuracy reaches the goal."""
    plan, finished = hybrid.learn(run, data, recipe)
    result = _saved(run, data, plan, "program")
    once = Classifier(Lowered(replace(plan, glances=())).program, run.device).report(data.test)
    result |= {"one_glance": {key: once[key] for key in ("accuracy", "multiply_adds")}, "exceptions": ["template"]}
    return _conclude(
        run, data, result | {"solved": result["accuracy"] >= goal, "finished": finished, "found_by": "gradient"}
    )


def orchestrate(
    run: Run, data: Dataset, networks: Mapping[str, Sequence[str]], use: Sequence[str], recipe: Recipe, decoys: int
) -> bool:
    """Train each network, and learn the program that drives its tensors. The last one's is the run's program."""
    if not use or isinstance(use, str) or not all(name in networks and re.fullmatch(r"\w+", name) for name in use):
        raise UserError(
            f"job.use={use}: list some of {', '.join(networks)}, as [mlp,cnn], or add +networks.NAME=[...]."
        )
    if not (isinstance(decoys, int) and decoys >= 0):
        raise UserError(f"job.decoys={decoys}: give a whole number, from 0.")
    fittings, results = {name: _fitting(run, data, networks[name], recipe) for name in use}, {}
    for number, (name, fitting) in enumerate(fittings.items()):
        finished, exported = fitting.fit(run, name), _exported(fitting)
        tensors = with_decoys(exported.tensors.values(), decoys, np.random.default_rng([run.seed, number]))
        started, cpu_started = run.elapsed, time.process_time()
        learner = Orchestrator(run, tensors, data.train, data.classes)
        plan = replace(learner.learn(), digits=exported.digits)
        effort = {"search_seconds": run.elapsed - started, "search_cpu_seconds": time.process_time() - cpu_started}
        result = _saved(run, data, plan, name) | effort | {"candidates": learner.candidates, "tensors": len(tensors)}
        wanted = fitting.scores(data.test).argmax(1).numpy()
        agreement = (Classifier(Lowered(plan).program, run.device)(data.test.pixels) == wanted).mean()
        result |= {"agreement": agreement, "network_accuracy": (wanted == data.test.labels).mean()}
        results[name] = result | {
            "solved": bool(finished and agreement >= AGREEMENT),
            "finished": finished and not run.stopping,
        }
        run.progress.say(
            f"It agrees with the PyTorch network on {agreement:.2%}. The search chose {len(plan.tensors)} of "
            f"{len(tensors)} tensors in {effort['search_seconds']:.1f} s, from {learner.candidates:,} candidates."
        )
        if run.stopping:
            break
    Lowered(plan).write(run)
    solved = len(results) == len(fittings) and all(each["solved"] for each in results.values())
    return _conclude(run, data, results[name] | {"solved": solved, "found_by": "search", "networks": results})


def _fitting(run: Run, data: Dataset, layers: Sequence[str], recipe: Recipe) -> Fitting:
    network: Any = sequential(layers, data.shape, data.classes)
    return Fitting(network.to(memory_format=torch.channels_last), data, recipe, run.device)


def _exported(fitting: Fitting) -> Plan:
    data, recipe = fitting.data, fitting.recipe
    return replace(plan_of(fitting.module, data.shape, recipe.mean, recipe.std), digits=data.is_mnist)


def _saved(run: Run, data: Dataset, plan: Plan, name: str) -> dict[str, Any]:
    """Write a program, and score it on the exact machine."""
    lowered = Lowered(plan)
    lowered.write(run, name)
    classifier = Classifier(lowered.program, run.device)
    result = classifier.report(data.test)
    result |= {"parameters": plan.parameters, "pseudocode": lowered.pseudocode}
    run.progress.say(
        f"\n{lowered.pseudocode}\n\n{result['accuracy']:.2%} of {len(data.test.labels):,} test images, with "
        f"{plan.parameters:,} parameters, {result['bytes']['program']:,} bytes of program and "
        f"{result['multiply_adds']:,.0f} multiply-adds an image."
    )
    return result | {"validation_accuracy": classifier.report(data.validation)["accuracy"]}


def _conclude(run: Run, data: Dataset, result: dict[str, Any]) -> bool:
    about = {"task": data.test.source, "device": str(run.device), "candidates": 1}
    run.write_result(about | result | {"seconds": run.elapsed, "cpu_seconds": time.process_time()})
    if not result["finished"]:
        run.progress.say(f"The run was cut short. To go on: resume={run.folder}")
    run.progress.say(f"{'Solved' if result['solved'] else 'Not solved'}, on {data.test.source}. Output: {run.folder}")
    return bool(result["solved"])
