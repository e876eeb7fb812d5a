"""One decision by a learned policy, beside Stable-Baselines3's `predict` and its network's bare forward pass.

python -m benchmarks.decisions
"""

import contextlib
import json
import shutil
import tempfile
import time
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from benchmarks.native_code import library
from benchmarks.timing import best_seconds, print_table
from tensor_computer.agents.control.policy import DESCRIPTION, FUNCTION, Policy, load_policy
from tensor_computer.isa.files import load_program
from tensor_computer.native.export import Export

QUICK = True
TITLE = "Decisions"
POLICIES = Path(__file__).with_name("policies")  # as `benchmarks.agents` learned them
OBSERVATIONS, ROUNDS = 100, 100

# The pointer is volatile, so that the compiler makes every call.
DRIVER = """
int drive(int32_t *words, int count, int length, int rounds) {
    int32_t (*volatile decide)(int32_t *, int32_t, int32_t *) = tc_policy;
    int32_t action, total = 0;
    for (int call = 0; call < count * rounds; call++) {
        if (decide(words + call % count * length, length, &action)) return -1;
        total += action;
    }
    return total / rounds;
}
"""


def microseconds(decide: Callable[[Any], object], inputs: Sequence[Any]) -> float:
    """CPU time for one decision."""
    return 1e6 * best_seconds(lambda: [*map(decide, inputs)], 3, time.thread_time) / len(inputs)


def from_c(folder: Path, policy: Policy, observations: Sequence[Any]) -> float:
    """Microseconds for the C export under gcc -O2, on observations that are already words."""
    words = np.zeros((len(observations), policy.encoding.size + 1), np.int32)
    for observation, row in zip(observations, words, strict=True):
        policy.encoding.write(observation, row)
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        (source := Path("policy.c")).write_text(Export(load_program(folder / FUNCTION), "policy").c_source() + DRIVER)
        drive = library(["gcc", "-O2"], source, "policy.so").drive
    assert drive(words.ctypes, *words.shape, 1) == sum(map(policy, observations))
    return microseconds(lambda _: drive(words.ctypes, *words.shape, ROUNDS), [None]) / ROUNDS / len(words)


def compare(folder: Path) -> list[Any]:
    """A row of the table, on the observations of the policy's own play. The baseline is the quicker of PPO and DQN."""
    from benchmarks.baselines.sb3 import environment_for, untrained
    from tensor_computer.agents.control.task import GymTask

    name, policy = json.loads((folder / DESCRIPTION).read_bytes())["environment"], load_policy(folder)
    environments, seen = (GymTask(name).open(name)[0], environment_for(name)), list[list[Any]]()
    while len(seen) < OBSERVATIONS:
        seen.append([environment.reset(seed=len(seen))[0] for environment in environments])
        while len(seen) < OBSERVATIONS:
            outcomes = [environment.step(policy(seen[-1][0])) for environment in environments]
            if any(outcomes[0][2:4]):
                break
            seen.append([outcome[0] for outcome in outcomes])
    ours, theirs = ([*each] for each in zip(*seen, strict=True))
    ppo, dqn = untrained("PPO", name), untrained("DQN", name)
    predict = min(microseconds(lambda each: model.predict(each, deterministic=True), theirs) for model in (ppo, dqn))  # noqa: B023
    actor = nn.Sequential(ppo.policy.features_extractor, ppo.policy.mlp_extractor.policy_net, ppo.policy.action_net)
    networks = actor, nn.Sequential(dqn.q_net.features_extractor, dqn.q_net.q_net)
    with torch.inference_mode():
        forward = min(microseconds(network, torch.tensor(np.array(theirs)).float().split(1)) for network in networks)
    python, c = microseconds(policy, ours * ROUNDS), from_c(folder, policy, ours)
    return [name, predict, forward, python, c, predict / python, forward / python, predict / c, forward / c]


def main() -> None:
    """Print the table."""
    if not (all(map(find_spec, ("stable_baselines3", "minatar", "minigrid"))) and shutil.which("gcc")):
        print("Skipped: needs gcc, and the agents and bench extras.")
        return
    torch.set_num_threads(1)
    header = ["Environment", "predict", "forward", "Python", "C"]
    header += [f"{theirs} / {ours}" for ours in ("Python", "C") for theirs in ("predict", "forward")]
    rows = [compare(folder) for folder in sorted(POLICIES.iterdir())]
    print_table(
        "Microseconds of CPU time on one thread, for the quicker of PPO and DQN and for the program", header, rows
    )


if __name__ == "__main__":
    main()
