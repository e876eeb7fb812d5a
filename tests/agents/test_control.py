import ctypes
import json
import shutil
import subprocess
import tarfile
from dataclasses import replace
from pathlib import Path

import gymnasium
import hydra
import numpy as np
import pytest
from PIL import Image

from benchmarks import optima
from tensor_computer.agents.control.conditions import Conditions, values_of
from tensor_computer.agents.control.critic import Critic, Inputs, Outcomes
from tensor_computer.agents.control.editing import edits, folded, with_edits
from tensor_computer.agents.control.encoding import Actions, Encoding, Part
from tensor_computer.agents.control.environments import make, names_in
from tensor_computer.agents.control.episodes import Episodes, play
from tensor_computer.agents.control.job import judged, learn_policies, learn_policy
from tensor_computer.agents.control.model import Model
from tensor_computer.agents.control.player import Player
from tensor_computer.agents.control.policy import Policy, load_policy
from tensor_computer.agents.control.ports import play_on_machine
from tensor_computer.agents.control.programs import compiled
from tensor_computer.agents.control.readings import Readings
from tensor_computer.agents.control.rules import Rule, Situations
from tensor_computer.agents.control.saving import pseudocode
from tensor_computer.agents.control.search import PolicySearch
from tensor_computer.agents.control.sketches import KINDS, Sketch
from tensor_computer.agents.control.task import GymTask
from tensor_computer.isa.faults import MachineFaultError
from tensor_computer.isa.files import load_program
from tensor_computer.language.evaluation import runner
from tensor_computer.language.tree import Function, call, constant
from tensor_computer.learn.racing.race import Candidate
from tensor_computer.learn.racing.search import Racing
from tests.agents.corridor import WIDTH, Corridor, expert
from tests.agents.games import Climb
from train_harness.errors import UserError
from train_harness.launcher import CONF, launch
from train_harness.run import Run
from train_harness.status import Status

CORRIDOR = "tests.agents.corridor:Corridor-v0"
CHASE, LIGHTS, CLIMB = (f"tests.agents.games:{name}-v0" for name in ("Chase", "Lights", "Climb"))
TASK = GymTask(CORRIDOR, exploring=500, episodes=40, methods=["rules"])
RACING = Racing(statements=64, proposals=4, entrants=2, rungs=(1, 6), polish=0, rounds=8)
GRID = Encoding((Part((3, 4, 3)),), Actions((0,), (7,)))
SAVED = Path(__file__).with_name("policy_v1")


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corridor")
    assert learn_policies(Run(folder, quiet=True), TASK, RACING)
    return folder


@pytest.fixture(scope="module")
def grids():
    """Readings of grids with a marker in channel 0, one that is often absent in channel 1, and clutter."""
    random = np.random.default_rng(0)
    words = np.zeros((60, 12, 3), np.int32)
    words[:, :, 2] = random.integers(3, size=(60, 12))
    words[np.arange(60), random.integers(12, size=60), 0] = 1
    words[np.arange(30), random.integers(12, size=30), 1] = 5
    words = np.column_stack([words.reshape(60, -1), random.integers(8, size=60)]).astype(np.int32)
    return Readings(GRID, words, ()), words


def episodes_of(name, **settings):
    return Episodes(GymTask(name, **{"exploring": 500} | settings), name, np.random.default_rng(0))


def policy_of(search):
    return Policy(compiled(search.best.row, search.episodes.readings), search.episodes.encoding)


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
    search, result = learn_policy(Run(quiet=True), replace(TASK, teacher=expert), CORRIDOR, replace(RACING, entrants=0))
    assert (judged(search)["mean_return"], result["found_by"], result["exceptions"]) == (1, "imitation", ["imitation"])
    with pytest.raises(UserError, match="gave 5, which is not one of the actions"):
        learn_policy(Run(quiet=True), replace(TASK, teacher=lambda _: 5), CORRIDOR, RACING)


@pytest.mark.parametrize(("name", "method"), [(CORRIDOR, "rules"), (CHASE, "tuning"), ("FrozenLake-v1", "planning")])
def test_a_resumed_run_ends_as_an_unbroken_one(tmp_path, monkeypatch, name, method):
    task, racing = replace(TASK, goal=2, methods=[method], exploring=300), replace(RACING, rounds=2, rungs=(1, 2))
    whole, _ = learn_policy(Run(quiet=True), task, name, racing)
    run = Run(tmp_path, quiet=True)
    monkeypatch.setattr(run.progress, "show", lambda *_: setattr(run, "interrupted", True))
    assert len(learn_policy(run, task, name, racing)[0].curve) == 1
    resumed, _ = learn_policy(Run(resume=tmp_path, quiet=True), task, name, racing)
    assert (resumed.curve, resumed.best.row) == (whole.curve, whole.best.row)


@pytest.mark.parametrize(
    ("name", "found_by", "header"), [(CHASE, "tuning", "here, target"), (LIGHTS, "planning", "obs")]
)
def test_composite_observations_and_actions_are_learned_and_saved(tmp_path, name, found_by, header):
    assert learn_policies(Run(tmp_path, quiet=True), GymTask(name, exploring=500), replace(RACING, rounds=20, polish=1))
    result, policy, environment = json.loads((tmp_path / "result.json").read_text()), load_policy(tmp_path), make(name)
    assert (result["verdict"], result["found_by"]) == ("solved", found_by)
    assert f"def policy({header}):" in (tmp_path / "policy.txt").read_text()
    for seed in range(5):
        assert policy(environment.reset(seed=seed)[0]) in environment.action_space
        earned = play_on_machine(load_program(tmp_path / "program.asm"), environment, policy.encoding, seed)
        assert earned == play(environment, policy, seed)[0]


def test_novelty_leads_tuning_to_a_reward_that_chance_does_not_find():
    search, _ = learn_policy(Run(quiet=True), GymTask(CLIMB, exploring=500, methods=["tuning"]), CLIMB, RACING)
    assert not search.episodes.survey.outcomes.rewards.any()
    assert play(Climb(), policy_of(search), 0)[0] == 1


def test_a_plan_is_near_the_optimum_by_exact_evaluation():
    search, _ = learn_policy(Run(quiet=True), GymTask("FrozenLake-v1", exploring=4000), "FrozenLake-v1", RACING)
    assert optima.frozen_lake(None, "FrozenLake-v1") == pytest.approx(0.744, abs=0.001)  # Gymnasium says 0.74
    assert optima.frozen_lake(policy_of(search), "FrozenLake-v1") > 0.72


@pytest.mark.parametrize(("found_by", "is_replaced"), [("planning", False), ("tuning", True)])
def test_a_lucky_race_does_not_displace_a_plan(found_by, is_replaced):
    search = PolicySearch(Run(quiet=True), "", episodes_of("Blackjack-v1", exploring=4000), RACING)
    total = search.episodes.readings.variables[0]
    better, *worse = (call("if", call("less", total, limit), 1, 0) for limit in (16, 13, 14, 18, 19))
    replaced = []
    for _ in range(10):
        search.best, search.first_trial = Candidate(better, found_by), search.first_trial + RACING.rungs[-1]
        replaced.append(search._challenge(worse, "tuning", 1))
    assert any(replaced) == is_replaced


def test_the_model_expects_what_blackjack_s_rules_do():
    episodes, model = episodes_of("Blackjack-v1"), Model(2, 4)
    model.add(episodes.explore(lambda words: [int(words[0] < 20)], [0.0], 8000))
    expected = model.estimate().expected((model.words[:, 0] < 20).astype(int))
    assert expected == pytest.approx(optima.blackjack(lambda seen: int(seen[0] < 20)), abs=0.04)


@pytest.mark.parametrize(
    ("goal", "verdict", "count"), [(0.1, "solved", 100), (0.9, "unsolved", 100), (0.5, "undetermined", 1600)]
)
def test_a_goal_is_judged_with_the_standard_error(goal, verdict, count):
    coin = "tests.agents.games:Coin-v0"
    result = judged(PolicySearch(Run(quiet=True), coin, episodes_of(coin, goal=goal), RACING))
    assert (result["verdict"], result["solved"], len(result["returns"])) == (verdict, verdict == "solved", count)
    assert result["standard_error"] == pytest.approx(0.5 / count**0.5, rel=0.02)


def test_an_undetermined_goal_has_its_own_exit_status():
    task = replace(TASK, id="tests.agents.games:Coin-v0", goal=0.5, episodes=10)
    assert learn_policies(Run(quiet=True), task, replace(RACING, rounds=0)) is Status.INCONCLUSIVE


def test_every_reading_is_what_its_text_says(grids):
    readings, words = grids
    for row, values in zip(words, values_of([*readings.variables], readings, words), strict=True):
        grid = row[:-1].reshape(3, 4, 3)
        scope = {
            "obs": grid,
            "previous_action": row[-1],
            "find": lambda channel, value, grid=grid: [(-1, -1), *np.argwhere(grid[..., channel] == value)][-1],
            "cell": lambda row, column, channel, grid=grid: (
                0 <= row < 3 and 0 <= column < 4 and grid[row, column, channel]
            ),
        }
        exec("\n".join(marker.text for marker in readings.markers), scope)
        assert [eval(each.text, scope) for each in readings.all] == values.tolist()
    assert (len(readings.markers), readings.steady) == (2, [0])


def test_a_rule_fires_exactly_where_its_condition_holds(grids):
    readings, words = grids
    conditions = Conditions(readings, words)
    for at, answers in [*enumerate(conditions.answers(words))][::7]:
        tree = Rule(1, ((at, bool(at % 2)),)).over(constant(0), conditions, (8,))
        assert (Player(compiled(tree, readings), GRID.size, 1).decide(words)[:, 0] == (answers == at % 2)).all()


@pytest.mark.parametrize("name", [CHASE, LIGHTS, "MountainCar-v0"])
def test_the_machine_the_tree_and_the_printed_policy_agree(name):
    episodes, random = episodes_of(name), np.random.default_rng(0)
    readings, words = episodes.readings, episodes.survey.words[::10]
    for kind in KINDS:
        sketch = Sketch(kind, episodes, words, 256, 0)
        whole = sketch.tree(random.standard_normal(sketch.shape))
        possible = [*edits(whole, nudging=True)]
        for tree in (
            whole,
            folded(whole),
            with_edits(whole, [possible[at] for at in random.permutation(len(possible))[:5]]),
        ):
            run, scope = runner(Function("policy", readings.schema, (tree,))), {}
            expected = [run(row)[0] for row in values_of([*readings.variables], readings, words).tolist()]
            assert episodes.player(tree).decide(words).squeeze().tolist() == expected
            exec(pseudocode(tree, episodes), scope)
            arguments = {CHASE: lambda row: (row[:2], row[2:4]), LIGHTS: lambda row: ([row[0], row[1:3]],)}
            assert [
                scope["policy"](*arguments.get(name, lambda row: row[:2])(row)) for row in words.tolist()
            ] == expected
        assert (episodes.player(whole).decide(words) == episodes.player(folded(whole)).decide(words)).all()


def test_memory_lasts_until_a_reset(grids):
    readings, words = grids
    tree = call("min", call("add", readings.variables[-1], 3), 7)
    policy, grid = Policy(compiled(tree, readings), GRID), words[0, :-1].reshape(3, 4, 3)
    assert [policy(grid) for _ in range(3)] == [3, 6, 7]
    policy.reset()
    assert policy(grid) == 3


def test_names_come_from_the_environment():
    assert names_in(make("MountainCar-v0")) == (
        ["position", "velocity"],
        ["accelerate to the left", "don't accelerate", "accelerate to the right"],
    )
    assert episodes_of("Blackjack-v1").readings.arguments == [
        "player_current_sum",
        "dealer_showing_card_value",
        "usable_ace",
    ]
    assert names_in(make("FrozenLake-v1"))[1] == ["move left", "move down", "move right", "move up"]
    assert names_in(make("MiniGrid-Empty-5x5-v0"))[1][:3] == ["left", "right", "forward"]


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
    Encoding((Part((6,), 4096),), GRID.actions).write(np.float32([0.5, -1.00013, 1e9, -np.inf, np.nan, 1e-5]), words)
    assert words.tolist() == [2048, -4097, 2**31 - 1, -(2**31), 0, 0]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"id": [CORRIDOR, "CartPol-v1"]}, "exist"),
        ({"id": "tests.agents.games:Coin-v0", "options": {"seen": gymnasium.spaces.Text(3)}}, "observes a Text space"),
        ({"id": CHASE, "teacher": print}, "imitation needs discrete actions"),
        ({"id": CHASE, "fraction_bits": 0}, "Change task.fraction_bits"),
    ],
)
def test_what_cannot_be_learned_is_refused_by_name(settings, message):
    with pytest.raises(UserError, match=message):
        learn_policies(Run(quiet=True), GymTask(**settings), RACING)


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


def test_a_run_of_release_0_1_0_resumes_with_its_policy(tmp_path):
    with tarfile.open(SAVED.with_name("run_v1.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    for _ in range(2):  # the second time from a checkpoint of today's
        assert launch("train", [f"resume={tmp_path}", "budget.seconds=0"]) == 1  # its goal is 501, so it never ended
        result = json.loads((tmp_path / "result.json").read_text())
        assert (result["mean_return"], result["found_by"]) == (500, "search")
        assert "return angle" in (tmp_path / "policy.txt").read_text().partition("def next_memory")[2]


def test_a_policy_of_version_2_still_chases():
    assert play(make(CHASE), load_policy(SAVED.with_name("policy_v2")), 0)[0] > -3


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
    description.write_text(description.read_text().replace('"version": 1', '"version": 3'))
    with pytest.raises(UserError, match="version 3 is newer"):
        load_policy(tmp_path)


@pytest.mark.parametrize("choice", ["+experiment=cartpole", "+experiment=gridworld", "+experiment=atari", "task=gym"])
def test_the_settings_make_the_job(choice):
    with hydra.initialize_config_dir(str(CONF), version_base="1.3"):
        config = hydra.compose("train", [choice, *["task.id=Acrobot-v1"] * (choice == "task=gym")])
    job = hydra.utils.instantiate(config.job, _partial_=True, _convert_="all")
    assert job.func is learn_policies
    for name in job.keywords["task"].names:
        environment, encoding = job.keywords["task"].open(name)
        assert environment.reset(seed=0)[0].shape == encoding.parts[0].shape


def test_only_an_episode_that_cannot_leave_its_cycle_is_given_up():
    lake, room = episodes_of("FrozenLake-v1"), episodes_of("MiniGrid-Empty-5x5-v0")
    tree = constant(0)
    for state, action in enumerate([0, 3, 3, 3, 0, 0, 0, 0, 3, 1, 0, 0, 0, 2, 1, 0]):  # it waits out the ice
        tree = call("if", call("equal", lake.readings.variables[0], state), action, tree)
    player, policy = lake.player(tree), Policy(compiled(tree, lake.readings), lake.encoding)
    raced = [lake.play(player, seed) for seed in range(300)]
    assert raced == [play(lake.environment, policy, seed)[0] for seed in range(300)]
    assert np.mean(raced) == pytest.approx(0.74, abs=0.06)
    before = room.spent
    assert (room.play(room.player(constant(0)), 0), room.spent - before) == (0, 40)
