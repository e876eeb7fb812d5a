"""The learner on simulated pages: a drawer of items, one of which is to be kept or dropped."""

import random
from pathlib import Path

import pytest

from tensor_computer.agents.gui.bridge import Player
from tensor_computer.agents.gui.compiler import compile_program
from tensor_computer.agents.gui.learner import GuiLearner
from tensor_computer.agents.gui.page import Button, Element, Page, mouse_parts
from tensor_computer.agents.gui.playing import play
from tensor_computer.agents.gui.recordings import START, Recording, Rehearsal
from tensor_computer.agents.gui.steps import Skill, Step, program_source
from tensor_computer.agents.gui.tab import held_out_episode, training_episode
from tensor_computer.agents.gui.tasks import Task
from train_harness.errors import UserError
from train_harness.run import Run

KEEP, DROP, EITHER, LOTTERY = (Task(Path(name)) for name in ("keep", "drop", "either", "lottery"))
VERBS = {KEEP: ["keep"], DROP: ["drop"], EITHER: ["keep", "drop"], LOTTERY: ["neither"]}


class Drawers:
    """Stands in for a Tab."""

    def __init__(self):
        self.actions, self.seconds, self.modes = 0, 0.0, set()

    def start(self, task, episode, sees):
        self.random, self.history = random.Random(episode.seed), []
        self.modes.add(episode.mode)
        items = [f"item{number}" for number in self.random.sample(range(1000), 9)]
        self.drawers = [items[at::3] for at in range(3)]
        self.item, self.verb = self.random.choice(items), self.random.choice(VERBS[task])
        self.buttons, self.chosen = self.random.sample(["Keep", "Drop"], 2), ""
        self.show(None)

    def show(self, opened, reward=None):
        rows = [("button", text) for text in self.buttons]
        if not self.chosen:
            rows = [("tab", "")] * 3 + [("link", item) for item in ([] if opened is None else self.drawers[opened])]
        rows.append(("text", self.chosen))
        elements = tuple(Element(kind, "", "", text, "", 0, x, 0, 0, 0, 0, 0) for x, (kind, text) in enumerate(rows))
        self.page = Page("", (("item", self.item), ("verb", self.verb)), elements, reward=reward)

    def act(self, action):
        self.history.append(action)
        self.actions += 1
        x, _, buttons = mouse_parts(action[0][1])
        kind, _, _, text, *_ = self.page.elements[x]
        if buttons == Button.LEFT and kind == "button":
            self.show(None, 1 if (self.chosen, text.lower()) == (self.item, self.verb) else -1)
        elif buttons == Button.LEFT and kind != "text":
            self.chosen = text
            self.show(x)


def learn(task, skills=(), seed=0):
    tab = Drawers()
    learned = GuiLearner(streak=30).learn(Run(seed=seed, quiet=True), tab, task, "elements", skills)
    assert tab.modes == {"train"}
    return learned, Skill.of(task.name, learned.steps, tab.page.fields, skills)


def wins(task, steps, skills=()):
    player, tab = Player(compile_program(program_source("main", steps, skills))), Drawers()
    return sum(play(player.play, tab, task, held_out_episode(0, number), "elements").won for number in range(50))


@pytest.mark.parametrize("seed", range(2))
def test_a_workflow_with_a_loop_is_learned_from_its_reward(seed):
    learned, _ = learn(KEEP, seed=seed)
    assert learned.validated
    assert wins(KEEP, learned.steps) == 50
    assert learn(KEEP, seed=seed)[0] == learned


def test_earlier_programs_make_a_harder_task_learnable():
    skills = [learn(KEEP)[1]]
    skills.append(learn(DROP, skills)[1])
    learned, _ = learn(EITHER, skills)
    assert wins(EITHER, learned.steps, skills) == 50
    assert not learn(EITHER)[0].validated


def test_a_task_with_no_reward_is_given_up():
    learned, _ = learn(LOTTERY)
    assert (learned.steps, learned.validated) == ((), False)


def test_a_recorded_action_is_not_tried_again():
    tab, rehearsal = Drawers(), Rehearsal(())
    recording = Recording(tab, KEEP, training_episode(0, 0), "elements")
    step, synonym = Step('click(nth("tab", 1))', 0), Step('click(nth("", 1))', 0)
    assert rehearsal.recall(step, recording, START) is None
    arrival = rehearsal.follow(step, recording, START)
    assert rehearsal.recall(synonym, recording, START) == arrival
    assert (tab.actions, recording.pages[arrival.number]) == (1, tab.page)


def test_a_bad_setting_is_named():
    with pytest.raises(UserError, match=r"learn\.streak=0"):
        GuiLearner(streak=0)
