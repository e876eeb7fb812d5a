"""All of MiniWoB++, in two halves: one that the page learner was developed on, and one that was set aside.

python -m benchmarks.gui_tasks development|aside|TASK... --out DIR [--seconds 180] [--demonstrations]

Each task is learned alone, and its program is then run on the machine with real input. A task whose result is in DIR
is not run again. Seconds are CPU time, the browser's included, which is read from Linux's /proc.
"""

import argparse
import json
import random
import time
from contextlib import suppress
from pathlib import Path

from tensor_computer.agents.gui.bridge import Player
from tensor_computer.agents.gui.compiler import compile_program
from tensor_computer.agents.gui.demonstrations import Demonstrated, Demonstration, generalised
from tensor_computer.agents.gui.learner import GuiLearner
from tensor_computer.agents.gui.page import Action, Move, Page, Trace
from tensor_computer.agents.gui.playing import play
from tensor_computer.agents.gui.program import Step, printed
from tensor_computer.agents.gui.tab import Episode, Tab, held_out_episode, training_episode
from tensor_computer.agents.gui.tasks import find_task
from tensor_computer.agents.gui.trials import Trial
from train_harness.errors import UserError
from train_harness.run import Run

SPLIT_SEED = 2027
EPISODES, MOST_LOST, DEMONSTRATIONS = 100, 5, 2
TICKS_PER_SECOND, METER_SECONDS = 100, 0.5
# The earlier learner was designed on these or tried on them, so they are not fresh in either half.
SEEN = """click-button click-link click-option click-checkboxes enter-text choose-list click-tab click-tab-2 click-menu
navigate-tree click-dialog login-user multi-orderings email-inbox-forward email-inbox-reply email-inbox
email-inbox-delete email-inbox-important email-inbox-forward-nl-turk click-button-sequence
click-collapsible click-collapsible-2 click-dialog-2 enter-password use-autocomplete click-test-2 click-scroll-list
click-widget click-color focus-text-2 search-engine social-media login-user-popup copy-paste read-table"""


def halves() -> dict[str, list[str]]:
    """The two halves of all the tasks that the `miniwob` package registers."""
    import gymnasium
    import miniwob

    gymnasium.register_envs(miniwob)
    names = sorted(spec.name for spec in gymnasium.registry.values() if spec.namespace == "miniwob")
    random.Random(SPLIT_SEED).shuffle(names)
    return {"development": sorted(names[::2]), "aside": sorted(names[1::2])}


class MeteredTab(Tab):
    """A tab that knows the CPU time spent so far, and whether the search has ever reached a reward."""

    has_won = False

    def simulate(self, episode: Episode, trace: Trace, looking: bool = True) -> Page:
        """As a tab does."""
        self.has_won |= super().simulate(episode, trace, looking).won
        return self.page

    def act(self, action: Action) -> None:
        """As a tab does."""
        super().act(action)
        self.has_won |= self.page.won

    def cpu_seconds(self) -> float:
        """Of this process, and of the present browser's."""
        ticks = 0
        for path in Path("/proc").glob("[0-9]*/stat") if self.browser else ():
            with suppress(OSError):
                figures = path.read_text().rpartition(")")[2].split()
                ticks += sum(map(int, figures[11:15])) if self.browser and int(figures[2]) == self.browser.pid else 0
        return time.process_time() + ticks / TICKS_PER_SECOND


class MeteredRun(Run):
    """A run that stops after some CPU seconds, or after fewer if no episode has been won by then."""

    def __init__(self, tab: MeteredTab, seconds: float, barren_seconds: float) -> None:
        super().__init__(quiet=True)
        self._tab, self._limits, self._begun = tab, (barren_seconds, seconds), tab.cpu_seconds()
        self._read_at, self._is_spent, tab.has_won = time.monotonic(), False, False

    @property
    def stopping(self) -> bool:
        """Whether the time is spent."""
        if not self._is_spent and time.monotonic() > self._read_at + METER_SECONDS:
            self._is_spent = self._tab.cpu_seconds() - self._begun > self._limits[self._tab.has_won]
            self._read_at = time.monotonic()
        return self._is_spent


def score(tab: Tab, steps: tuple[Step, ...]) -> dict[str, object]:
    """Play the held-out episodes, until too many are lost."""
    player, played, lost = Player(compile_program(steps)), 0, 0
    while played < EPISODES and lost <= MOST_LOST:
        lost += not play(player.play, tab, tab.task, held_out_episode(0, played), "elements").won
        played += 1
    return {"passed": lost <= MOST_LOST, "won": played - lost, "played": played}


def from_reward(tab: MeteredTab, name: str, options: argparse.Namespace) -> dict[str, object]:
    """Learn a task. Keep two episodes that the program wins, without needless moves, to serve as demonstrations."""
    run = MeteredRun(tab, options.seconds, options.barren_seconds or options.seconds)
    begun = tab.cpu_seconds()
    steps, validated, work = GuiLearner(options.streak).learn(run, tab, tab.task, "elements")
    result = {"cpu_seconds": tab.cpu_seconds() - begun, "validated": validated, "program": printed(name, steps), **work}
    result |= score(tab, steps) | {"all_cpu_seconds": tab.cpu_seconds() - begun}
    shown = []
    for number in range(DEMONSTRATIONS if result["passed"] else 0):
        trial = Trial(tab, training_episode(1, number), real=not tab.is_faithful())
        if trial.wins(trace := trial.follow(steps)):
            trial.solve(trace)
            shown.append([trial.episode, trial.solution])
    return result | {"demonstrations": shown}


def from_demonstrations(tab: Tab, name: str, rewarded: dict) -> dict[str, object]:
    """Learn a task from the demonstrations in its result from reward. The same program is not scored twice."""
    shown = (
        Demonstration(name, Episode(*at), tuple(map(Move._make, moves))) for at, moves in rewarded["demonstrations"]
    )
    steps = generalised([Demonstrated(tab, each) for each in shown], (), lambda: False)
    program = printed(name, steps)
    return rewarded if program == rewarded["program"] else {"program": program} | score(tab, steps)


def main() -> None:
    """Print a line for each task, and the totals."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="+", help="development, aside, or names")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--seconds", type=float, default=180, help="of CPU time for learning a task")
    parser.add_argument("--barren-seconds", type=float, help="a lower limit for a task with no episode won yet")
    parser.add_argument("--streak", type=int, default=GuiLearner.streak)
    parser.add_argument("--demonstrations", action="store_true", help="learn again each task that DIR holds as passed")
    options, split, passed = parser.parse_args(), halves(), {}
    options.out.mkdir(parents=True, exist_ok=True)
    with MeteredTab() as tab:
        for name in (name for given in options.tasks for name in split.get(given, [given])):
            path = reward_path = options.out / f"{name}.json"
            if options.demonstrations:
                path = options.out / f"{name}.demonstrated.json"
                if not (reward_path.exists() and (rewarded := json.loads(reward_path.read_text()))["passed"]):
                    continue
            if not path.exists():
                try:
                    tab.start(find_task(name), training_episode(0, 0))
                    result = (
                        from_demonstrations(tab, name, rewarded)
                        if options.demonstrations
                        else from_reward(tab, name, options)
                    )
                except UserError as error:
                    result = {"passed": False, "error": str(error)}
                path.write_text(json.dumps(result, indent=1))
            result = json.loads(path.read_text())
            passed[name] = result["passed"]
            figures = (
                result.get("error") or f"{result['won']} of {result['played']}, {result.get('cpu_seconds', 0):.1f} s"
            )
            print(
                f"{'pass' if passed[name] else 'FAIL'}  {name}{'*' if name in SEEN.split() else ''}: {figures}",
                flush=True,
            )
    fresh = [value for name, value in passed.items() if name not in SEEN.split()]
    print(f"{sum(passed.values())} of {len(passed)} pass, and {sum(fresh)} of the {len(fresh)} without a *.")


if __name__ == "__main__":
    main()
