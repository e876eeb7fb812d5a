import ctypes
import json
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import gymnasium
import hydra
import numpy as np
import pytest
from PIL import Image

from tensor_computer.agents.control.conditions import Conditions
from tensor_computer.agents.control.critic import Critic, Inputs, Outcomes
from tensor_computer.agents.control.encoding import Encoding
from tensor_computer.agents.control.episodes import play
from tensor_computer.agents.control.job import learn_policies, learn_policy
from tensor_computer.agents.control.player import Player, observe
from tensor_computer.agents.control.policy import Policy, load_policy
from tensor_computer.agents.control.ports import play_on_machine
from tensor_computer.agents.control.programs import Programs
from tensor_computer.agents.control.readings import ACTION, MEMORY, Readings, X
from tensor_computer.agents.control.rules import Rule, Situations
from tensor_computer.agents.control.task import GymTask
from tensor_computer.isa.assembler import assemble
from tensor_computer.isa.faults import MachineFaultError
from tensor_computer.isa.files import load_program
from tensor_computer.learn.racing.proposals import Proposer
from tensor_computer.learn.racing.search import Racing
from tensor_computer.statements.vocabulary import NO_ROW
from tests.agents.corridor import WIDTH, Corridor, expert
from train_harness.errors import UserError
from train_harness.launcher import CONF
from train_harness.run import Run

CORRIDOR = "tests.agents.corridor:Corridor-v0"
TASK = GymTask(CORRIDOR, exploring=500, episodes=40)
RACING = Racing(statements=24, chains=1, proposals=4, entrants=2, rungs=(1, 6), polish=0, rounds=8)
SAVED = Path(__file__).with_name("policy_v1")


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corridor")
    assert learn_policies(Run(folder, quiet=True), TASK, RACING)
    return folder


@pytest.fixture(scope="module")
def grids():
    """Programs for grids with a marker in channel 0, one that is often absent in channel 1, and clutter."""
    random = np.random.default_rng(0)
    words = np.zeros((60, 12, 3), np.int32)
    words[:, :, 2] = random.integers(3, size=(60, 12))
    words[np.arange(60), random.integers(12, size=60), 0] = 1
    words[np.arange(30), random.integers(12, size=30), 1] = 5
    words = words.reshape(60, -1)
    return Programs(Encoding((3, 4, 3), 1, 8), Readings((3, 4, 3), words), 12), words


def test_the_saved_policy_wins_as_a_callable_and_on_the_machine(learned):
    result, policy = json.loads((learned / "result.json").read_text()), load_policy(learned)
    assert (result["mean_return"], result["solved"], result["exceptions"]) == (1.0, True, [])
    environment, encoding = TASK.open(CORRIDOR)
    for seed in range(20):
        assert play(gymnasium.make(CORRIDOR), policy, seed)[0] == 1
        assert play_on_machine(load_program(learned / "program.asm"), environment, encoding, seed) == 1
    assert Image.open(learned / "episode.gif").n_frames > 1
    assert Image.open(learned / "curve.png").width > 100


def test_the_c_export_decides_as_the_callable_does(learned, tmp_path, system_program):
    library = tmp_path / "policy.so"
    subprocess.run([system_program("gcc"), "-shared", "-fPIC", learned / "policy.c", "-o", library], check=True)
    function, policy, action = ctypes.CDLL(library).tc_policy, load_policy(learned), ctypes.c_int32()
    for seed in range(20):
        grid, _ = Corridor().reset(seed=seed)
        policy.reset()
        words = np.append(grid, 0).astype(np.int32)
        assert function(words.ctypes, len(words), ctypes.byref(action)) == 0
        assert action.value - 1 == policy(grid)


def test_a_teacher_is_imitated_and_named():
    _, _, result = learn_policy(Run(quiet=True), replace(TASK, teacher=expert), CORRIDOR, replace(RACING, entrants=0))
    assert (result["mean_return"], result["found_by"], result["exceptions"]) == (1.0, "imitation", ["imitation"])
    with pytest.raises(UserError, match="gave 5, which is not one of the actions"):
        learn_policy(Run(quiet=True), replace(TASK, teacher=lambda _: 5), CORRIDOR, RACING)


def test_a_resumed_run_ends_as_an_unbroken_one(tmp_path, monkeypatch):
    task, racing = replace(TASK, goal=2, episodes=1), replace(RACING, rounds=3)
    whole, found, _ = learn_policy(Run(quiet=True), task, CORRIDOR, racing)
    run = Run(tmp_path, quiet=True)
    monkeypatch.setattr(run.progress, "show", lambda *_: setattr(run, "interrupted", True))
    assert len(learn_policy(run, task, CORRIDOR, racing)[1].curve) == 2
    resumed, again, _ = learn_policy(Run(resume=tmp_path, quiet=True), task, CORRIDOR, racing)
    assert again.curve == found.curve
    assert np.array_equal(resumed.critic.weights.first, whole.critic.weights.first)


def test_every_reading_is_the_same_on_the_machine_and_in_numpy(grids):
    programs, words = grids
    assert [tuple(marker) for marker in programs.readings.markers] == [(0, 1, True), (1, 5, False)]
    for form, expected in zip(programs.vocabulary.loads, programs.readings.read(words), strict=True):
        row = programs.vocabulary.row((form.name, X), ("ADD", ACTION, X, 1))
        assert Player(programs.function(row), programs.encoding).decide(words).tolist() == [*expected + 1], form.name


def test_a_rule_fires_exactly_where_its_condition_holds(grids):
    programs, words = grids
    conditions, names = Conditions(programs.readings, words), [form.name for form in programs.vocabulary.loads]
    for at, answers in [*enumerate(conditions.answers(words))][::7]:
        row = programs.vocabulary.row(*Rule(1, ((at, bool(at % 2)),)).statements(conditions, names))
        assert (Player(programs.function(row), programs.encoding).decide(words) == (answers == at % 2)).all()


def test_the_agent_and_the_function_agree_on_random_programs(grids):
    class Replay:
        def reset(self, seed):
            self.actions = []
            return words[0], {}

        def step(self, action):
            self.actions.append(action)
            return words[len(self.actions)], 0, len(self.actions) == 20, False, {}

    (programs, words), replay, random, row = grids, Replay(), np.random.default_rng(0), NO_ROW
    proposer = Proposer(programs.vocabulary, 12, [MEMORY])
    for _ in range(60):
        *_, row = proposer.neighbours(row, 2, random)
        play_on_machine(assemble(programs.assembly(row, looping=True)), replay, programs.encoding, 0)
        assert Player(programs.function(row), programs.encoding).decide(words[:20]).tolist() == replay.actions
        assert {*replay.actions} <= {*range(8)}


def test_memory_lasts_until_a_reset(grids):
    programs, words = grids
    row = programs.vocabulary.row(("ADD", MEMORY, MEMORY, 3), ("MOV", ACTION, MEMORY))
    policy, grid = Policy(programs.function(row), programs.encoding), words[0].reshape(3, 4, 3)
    assert [policy(grid) for _ in range(3)] == [3, 6, 7]
    policy.reset()
    assert policy(grid) == 3
    assert "kept from step to step" in programs.pseudocode(row)


def test_rules_find_a_conjunction_whose_parts_lose():
    answers = np.random.default_rng(0).random((20, 2000)) < 0.3
    good = answers[4] & answers[11]
    values = np.stack([np.zeros(2000), np.where(good, 1, -1)], axis=1).astype(np.float32)
    (rule,) = Situations(answers, np.ones(2000, int), values).rules(np.zeros(2000, int))
    assert (rule.action, {*rule.conditions}) == (1, {(4, True), (11, True)})


def test_the_critic_learns_the_best_values_from_random_play():
    random, places, steps = np.random.default_rng(0), [0], []
    for action in random.integers(2, size=3000).tolist():  # 1 goes on, 0 goes back to the start; place 3 wins
        place = (places[-1] + 1) * action
        steps.append((action, float(place == 3), place == 3))
        places.append(place % 3)
    critic = Critic(3, 2, 0.5, random)
    critic.learn(
        Inputs.of(np.eye(3, dtype=bool)[:, places[:-1]]), Outcomes(*map(np.array, zip(*steps, strict=True))), 30, random
    )
    values = critic.values(Inputs.of(np.eye(3, dtype=bool))) * critic.unit
    assert values == pytest.approx(np.array([[1 / 8, 1 / 4], [1 / 8, 1 / 2], [1 / 8, 1]]), abs=0.02)


def test_floats_are_rounded_and_saturate():
    words = np.zeros(6, np.int32)
    observe(np.float32([0.5, -1.00013, 1e9, -np.inf, np.nan, 1e-5]), 4096, words)
    assert words.tolist() == [2048, -4097, 2**31 - 1, -(2**31), 0, 0]


@pytest.mark.parametrize(
    ("name", "message"),
    [("Pendulum-v1", "actions are a Box space"), ("Blackjack-v1", "observations are a Tuple"), ("CartPol-v1", "exist")],
)
def test_what_cannot_be_learned_is_refused_by_name(name, message):
    with pytest.raises(UserError, match=message):
        learn_policies(Run(quiet=True), GymTask([CORRIDOR, name]), RACING)


def test_each_of_several_environments_gets_its_own_files(tmp_path):
    task = replace(TASK, id=["CliffWalking-v1", CORRIDOR], max_steps=6, goal=-1e9, episodes=2)
    assert learn_policies(Run(tmp_path, quiet=True), task, RACING)
    assert [*json.loads((tmp_path / "result.json").read_text())["environments"]] == task.names
    assert load_policy(tmp_path / "CliffWalking-v1")(36) in range(4)  # a Discrete observation is a bare number


def test_stacked_frames_are_filmed(tmp_path, monkeypatch):
    stacked = gymnasium.envs.registration.EnvSpec(
        "Stacked-v0", lambda: gymnasium.wrappers.FrameStackObservation(Corridor(), 2)
    )
    monkeypatch.setitem(gymnasium.registry, stacked.id, stacked)
    learn_policies(Run(tmp_path, quiet=True), replace(TASK, id=stacked.id, episodes=1), replace(RACING, rounds=0))
    width, height = Image.open(tmp_path / "episode.gif").size
    assert width / height == WIDTH / 2


def test_a_bad_option_or_reward_is_named():
    with pytest.raises(UserError, match=r"task\.options: KeyError"):
        GymTask("FrozenLake-v1", options={"map_name": "9x9"}).open("FrozenLake-v1")
    with pytest.raises(UserError, match="reward of nan"):
        play(gymnasium.wrappers.TransformReward(gymnasium.make("CartPole-v1"), lambda _: np.nan), lambda _: 0, 0)


def test_a_policy_of_version_1_still_balances_the_pole():
    assert play(gymnasium.make("CartPole-v1"), load_policy(SAVED), 0)[0] == 500


def test_misuse_of_a_saved_policy_is_named(tmp_path):
    with pytest.raises(UserError, match=r"shape \(4,\), not \(3,\)"):
        load_policy(SAVED)(np.zeros(3))
    shutil.copytree(SAVED, tmp_path, dirs_exist_ok=True)
    (tmp_path / "policy.asm").write_text("RAM_LOAD R0, R0, #400")
    with pytest.raises(UserError, match="declares one argument"):
        load_policy(tmp_path)
    (tmp_path / "policy.asm").write_text('.array "observation"\nRAM_LOAD R0, R0, #400')
    with pytest.raises(MachineFaultError):
        load_policy(tmp_path)(np.zeros(4, np.float32))
    description = tmp_path / "policy.json"
    description.write_text(description.read_text().replace('"version": 1', '"version": 2'))
    with pytest.raises(UserError, match="version 2 is newer"):
        load_policy(tmp_path)


@pytest.mark.parametrize("choice", ["+experiment=cartpole", "+experiment=gridworld", "+experiment=atari", "task=gym"])
def test_the_settings_make_the_job(choice):
    with hydra.initialize_config_dir(str(CONF), version_base="1.3"):
        config = hydra.compose("train", [choice, *["task.id=Acrobot-v1"] * (choice == "task=gym")])
    job = hydra.utils.instantiate(config.job, _partial_=True, _convert_="all")
    assert job.func is learn_policies
    for name in job.keywords["task"].names:
        environment, encoding = job.keywords["task"].open(name)
        assert environment.reset(seed=0)[0].shape == encoding.shape


def test_only_an_episode_that_cannot_leave_its_cycle_is_given_up():
    best = [0, 3, 3, 3, 0, 0, 0, 0, 3, 1, 0, 0, 0, 2, 1, 0].__getitem__  # by value iteration; it waits out the ice
    lake = gymnasium.make("FrozenLake-v1")
    raced, whole = ([play(lake, best, seed, repeats) for seed in range(300)] for repeats in (10, None))
    assert raced == whole
    assert np.mean([total for total, _ in raced]) == pytest.approx(0.74, abs=0.06)
    assert play(GymTask("MiniGrid-Empty-5x5-v0").open("MiniGrid-Empty-5x5-v0")[0], lambda _: 0, 0, 10) == (0, 40)
