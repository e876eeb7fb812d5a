"""Learning one task from its reward: play fresh episodes, solve those that are lost, and explain all the solutions."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import NamedTuple

from tensor_computer.agents.gui.bridge import Player
from tensor_computer.agents.gui.compiler import compile_program
from tensor_computer.agents.gui.exploration import Explorer
from tensor_computer.agents.gui.page import Sees
from tensor_computer.agents.gui.playing import play
from tensor_computer.agents.gui.program import Step, printed
from tensor_computer.agents.gui.synthesis import synthesize
from tensor_computer.agents.gui.tab import Tab, training_episode
from tensor_computer.agents.gui.tasks import Task
from tensor_computer.agents.gui.trials import Trial
from train_harness.errors import UserError
from train_harness.run import Run

LOSSES, CONFIRMATIONS = 3, 30  # episodes: in a round, at first; and won with real input, before a program is trusted
QUICK_TRIES, LONG_TRIES = 40, 150  # for each lost episode; and for one of them, if none is solved by then
REAL_COST = 10  # of a real action, in simulated ones


class Learned(NamedTuple):
    """The best program found, and the work that it took."""

    steps: tuple[Step, ...]
    validated: bool
    work: dict[str, int]


@dataclass(frozen=True)
class GuiLearner:
    """Learns until a program has won `streak` fresh episodes without being changed.

    It gives up once its search has taken `actions` in the browser, or `patience` rounds have brought no better program.
    """

    streak: int = 200
    actions: int = 20_000
    patience: int = 30

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not isinstance(value, int) or value < 1:
                raise UserError(f"learn.{name}={value}: give a whole number, at least 1.")

    def learn(self, run: Run, tab: Tab, task: Task, sees: Sees, hints: Sequence[Step] = ()) -> Learned:
        """A program for the task, which may use the hints. If the page heeds only real input, so does the search."""
        tab.start(task, training_episode(run.seed, 0), sees)
        if not tab.is_faithful():
            return self._search(run, tab, hints, self.actions // REAL_COST, real=True)
        learned = self._search(run, tab, hints, self.actions, real=False)
        if run.stopping or (learned.steps and not learned.validated):
            return learned
        if (wins := _real_wins(run, tab, learned.steps)) >= CONFIRMATIONS - 1:
            return learned
        again = self._search(run, tab, (*learned.steps, *hints), self.actions // REAL_COST, real=True)
        work = {name: amount + learned.work[name] for name, amount in again.work.items()}
        is_better = again.validated or not learned.steps or _real_wins(run, tab, again.steps) > wins
        return Learned(again.steps if is_better else learned.steps, again.validated, work)

    def _search(self, run: Run, tab: Tab, hints: Sequence[Step], actions: int, real: bool) -> Learned:
        fresh = (Trial(tab, training_episode(run.seed, number), real) for number in count())
        explorer, solved, name = Explorer(), list[Trial](), tab.task.name
        steps = best = tuple[Step, ...]()
        best_rate, setbacks, unsolved, searched, validated = 0.0, 0, 0, 0, False
        while True:
            run.progress.show(name, searched, actions, {"solved episodes": len(solved), "won": round(best_rate, 2)})
            lost, played = self._test(run, steps, fresh, LOSSES + len(solved) // 4 + 2 * unsolved)
            if validated := bool(steps) and played - len(lost) >= self.streak and not lost:
                best = steps
                break
            if (rate := (played - len(lost)) / (played + 1)) >= best_rate:
                best, best_rate, setbacks = steps, rate, setbacks if rate == best_rate else 0
            if (setbacks := setbacks + bool(steps)) > self.patience or searched >= actions or run.stopping:
                break
            first, known, left = tab.actions, len(solved), actions - searched
            for at, trial in enumerate([*lost, *lost[-1:]]):
                tries = QUICK_TRIES if at < len(lost) else LONG_TRIES * (1 + unsolved) if len(solved) == known else 0
                if tries and explorer.explore(trial, steps, hints, partial(_limit, run, tab, min(tries, left))):
                    solved.insert(0, trial)
            unsolved = unsolved + 1 if len(solved) == known else unsolved // 2
            if len(solved) > known:
                steps = synthesize(solved, (*steps, *hints), lambda: run.stopping) or steps
                run.board.text(f"{name}/program", printed(name, steps), tab.actions)
            searched += tab.actions - first
        return Learned(best, validated, {"search_actions": searched, "recorded_episodes": len(solved)})

    def _test(self, run: Run, steps: Sequence[Step], fresh: Iterator[Trial], losses: int) -> tuple[list[Trial], int]:
        """Play up to `streak` episodes. Return those that were lost, and how many were played."""
        lost, played = list[Trial](), 0
        while played < self.streak and len(lost) < losses and not run.stopping:
            trial, played = next(fresh), played + 1
            if not trial.view(trial.follow(steps)).page.won:
                lost.append(trial)
        return lost, played


def _real_wins(run: Run, tab: Tab, steps: Sequence[Step]) -> int:
    """Scripted events reach an element that another covers, so a simulated win may not be a real one."""
    if not steps:
        return 0
    player, episodes = Player(compile_program(steps)), (training_episode(run.seed, n) for n in range(CONFIRMATIONS))
    return sum(play(player.play, tab, tab.task, episode, tab.sees).won for episode in episodes)


def _limit(run: Run, tab: Tab, actions: int) -> Callable[[], bool]:
    last = tab.actions + actions
    return lambda: tab.actions >= last or run.stopping
