"""Learning one task from its reward: play fresh episodes, and learn from each that the program loses."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

from tensor_computer.agents.gui.bridge import Player
from tensor_computer.agents.gui.compiler import compile_program
from tensor_computer.agents.gui.exploration import explore
from tensor_computer.agents.gui.page import Sees
from tensor_computer.agents.gui.playing import play
from tensor_computer.agents.gui.recordings import Recording, Rehearsal
from tensor_computer.agents.gui.steps import Skill, Step, program_source
from tensor_computer.agents.gui.synthesis import synthesize
from tensor_computer.agents.gui.tab import Tab, training_episode
from tensor_computer.agents.gui.tasks import Task
from train_harness.errors import UserError
from train_harness.run import Run

SHARE = 3  # once there is a program, one lost episode may take this fraction of the actions: 1 / SHARE


class Learned(NamedTuple):
    """The last program found, and the work that it took."""

    steps: tuple[Step, ...]
    validated: bool
    work: dict[str, int]


@dataclass(frozen=True)
class GuiLearner:
    """Learns until a program has won `streak` fresh episodes without being changed.

    It gives up once its search has taken `actions` in the browser, or `patience` lost episodes have taught it nothing.
    """

    streak: int = 200
    actions: int = 6000
    patience: int = 3

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not isinstance(value, int) or value < 1:
                raise UserError(f"learn.{name}={value}: give a whole number, at least 1.")

    def learn(self, run: Run, tab: Tab, task: Task, sees: Sees, skills: Sequence[Skill] = ()) -> Learned:
        """A program for the task, which may call the skills."""
        rehearsal, recordings = Rehearsal(skills), list[Recording]()
        steps: tuple[Step, ...] = ()
        player = _player(steps, skills)
        streak = setbacks = searched = 0
        for number in count():
            if streak == self.streak or setbacks == self.patience or searched >= self.actions or run.stopping:
                break
            run.progress.show(task.name, streak, self.streak, {"recorded": len(recordings), "actions": searched})
            episode = training_episode(run.seed, number)
            if play(player.play, tab, task, episode, sees).won:
                streak += 1
                continue
            first, left = tab.actions, self.actions - searched
            spent = _limit(run, tab, min(left, self.actions // SHARE) if steps else left)
            recording = Recording(tab, task, episode, sees)
            found = explore(recording, rehearsal, steps, spent)
            if found and (better := synthesize([recording, *recordings], rehearsal, steps, spent)):
                recordings.insert(0, recording)
                steps, player, streak = better, _player(better, skills), 0
                run.board.text(f"{task.name}/program", program_source("main", steps, skills), tab.actions)
            else:
                setbacks += 1
            searched += tab.actions - first
            run.board.scalars({f"{task.name}/episodes_played": number + 1}, searched)
        work = {"search_actions": searched, "recorded_episodes": len(recordings), "rehearsed_steps": rehearsal.runs}
        return Learned(steps, streak == self.streak, work)


def _player(steps: Sequence[Step], skills: Sequence[Skill]) -> Player:
    return Player(compile_program(program_source("_main", steps, skills)))


def _limit(run: Run, tab: Tab, actions: int) -> Callable[[], bool]:
    last = tab.actions + actions
    return lambda: tab.actions >= last or run.stopping
