"""The learner on a page without a browser: drawers of items, one of which is to be kept or dropped."""

import random
from pathlib import Path

import pytest

from tensor_computer.agents.gui.bridge import Player
from tensor_computer.agents.gui.compiler import compile_program
from tensor_computer.agents.gui.fitting import fitted
from tensor_computer.agents.gui.learner import GuiLearner
from tensor_computer.agents.gui.page import Button, Element, Move, Page, mouse_parts
from tensor_computer.agents.gui.playing import play
from tensor_computer.agents.gui.tab import held_out_episode, training_episode
from tensor_computer.agents.gui.tasks import Task
from tensor_computer.agents.gui.terms import View
from tensor_computer.agents.gui.trials import Trial
from train_harness.errors import UserError
from train_harness.run import Run

KEEP, EITHER, LOTTERY, WARY = (Task(Path(name)) for name in ("keep", "either", "lottery", "wary"))
VERBS = {KEEP: ["keep"], EITHER: ["keep", "drop"], LOTTERY: ["neither"], WARY: ["keep"]}


class Drawers:
    """Stands in for a Tab. The task WARY heeds no simulated move."""

    def __init__(self):
        self.actions, self.seconds, self.modes = 0, 0.0, set()

    def start(self, task, episode, sees):
        self.task, self.sees, self.random, self.history = task, sees, random.Random(episode.seed), []
        self.modes.add(episode.mode)
        items = [f"item{number}" for number in self.random.sample(range(100, 1000), 9)]
        self.drawers = [items[at::3] for at in range(3)]
        self.item, self.verb = self.random.choice(items), self.random.choice(VERBS[task])
        self.buttons, self.chosen = self.random.sample(["Keep", "Drop"], 2), ""
        self.show(None)

    def show(self, opened, reward=None):
        rows = [("button", text) for text in self.buttons]
        if not self.chosen:
            rows = [("tab", "")] * 3 + [("link", item) for item in ([] if opened is None else self.drawers[opened])]
        rows.append(("text", self.chosen))
        elements = [
            Element(kind, "", "", text, "", 0, x, *[0] * 5, path=f"{kind}{x}") for x, (kind, text) in enumerate(rows)
        ]
        self.page = Page("", (("item", self.item), ("verb", self.verb)), tuple(elements), reward=reward)

    def click(self, x):
        kind, _, _, text, *_ = self.page.elements[x]
        if kind == "button":
            self.show(None, 1 if (self.chosen, text.lower()) == (self.item, self.verb) else -1)
        elif kind != "text":
            self.chosen = text
            self.show(x)

    def act(self, action):
        self.history.append(action)
        self.actions += 1
        x, _, buttons = mouse_parts(action[0][1])
        if buttons == Button.LEFT:
            self.click(x)

    def simulate(self, episode, trace, looking):
        self.start(self.task, episode, self.sees)
        self.actions += 1
        for verb, path, _ in trace:
            if (
                verb == "click"
                and path in (places := View(self.page).positions)
                and not self.page.over
                and self.task != WARY
            ):
                self.click(places[path])
        return self.page

    def is_faithful(self):
        return True


def learn(task, hints=(), seed=0, actions=3000):
    tab = Drawers()
    learned = GuiLearner(30, actions).learn(Run(seed=seed, quiet=True), tab, task, "elements", hints)
    assert tab.modes == {"train"}
    return learned


def wins(task, steps):
    player, tab = Player(compile_program(steps)), Drawers()
    return sum(play(player.play, tab, task, held_out_episode(0, number), "elements").won for number in range(50))


@pytest.mark.parametrize(("task", "seed"), [(KEEP, 0), (EITHER, 1), (WARY, 2)])
def test_a_workflow_with_a_loop_is_learned_from_its_reward(task, seed):
    learned = learn(task, seed=seed)
    assert learned.validated
    assert [step.loops for step in learned.steps] == [True, False, False]
    assert wins(task, learned.steps) == 50
    assert learn(task, seed=seed) == learned


def test_an_earlier_program_shortens_the_search():
    alone, helped = learn(KEEP), learn(KEEP, learn(EITHER, seed=1).steps)
    assert helped.validated
    assert helped.work["search_actions"] < alone.work["search_actions"]


def test_a_task_with_no_reward_is_given_up():
    learned = learn(LOTTERY, actions=300)
    assert (learned.steps, learned.validated) == ((), False)


def test_a_trace_is_tried_once_and_a_solution_loses_its_needless_moves():
    tab = Drawers()
    tab.start(KEEP, episode := training_episode(0, 0), "elements")
    drawer = next(at for at, items in enumerate(tab.drawers) if tab.item in items)
    paths = f"tab{drawer}", f"link{3 + tab.drawers[drawer].index(tab.item)}", f"button{tab.buttons.index('Keep')}"
    trial, needed = Trial(tab, episode), tuple(Move("click", path) for path in paths)
    assert (trial.view(needed).page.won, trial.wins(needed), tab.actions) == (True, True, 1)
    trial.solve((Move("click", "tab0"), Move("hover", "tab1"), *needed))
    assert trial.solution == needed


def test_the_tree_search_finds_what_no_description_explains():
    views = [View(Page("", (("rank", str(rank)),))) for rank in (1, 2, 4, 5, 6, 8, 9, 13, 17, 22, 30)]
    found = fitted(views[:-1], [str(3 * int(view.page.fields[0][1]) + 1) for view in views[:-1]])
    assert views[-1].value(found) == "91"


def test_a_bad_setting_is_named():
    with pytest.raises(UserError, match=r"learn\.streak=0"):
        GuiLearner(streak=0)
