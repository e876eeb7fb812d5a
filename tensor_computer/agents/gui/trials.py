"""One episode as the learner sees it: where each trace of moves leads. A seed fixes that, so none is tried twice."""

from collections.abc import Sequence

from tensor_computer.agents.gui.compiler import perform
from tensor_computer.agents.gui.page import MAX_ACTIONS, Move, Page, Trace
from tensor_computer.agents.gui.program import MOST_TURNS, Step
from tensor_computer.agents.gui.tab import Episode, Tab
from tensor_computer.agents.gui.terms import View


class Trial:
    """An episode of the tab's task. Moves are simulated inside the page, unless `real`. A `solution` wins it."""

    in_order = False  # whether the solution's moves must keep their order

    def __init__(self, tab: Tab, episode: Episode, real: bool = False) -> None:
        self.tab, self.episode, self.real = tab, episode, real
        self.solution: Trace = ()
        self.views: dict[Trace, View] = {}
        self._wins: dict[Trace, bool] = {}
        self._last: tuple[Page | None, Trace] = None, ()  # of real input

    def view(self, trace: Trace) -> View:
        """The page after a trace."""
        if trace not in self.views:
            self.views[trace] = View(self._page(trace, looking=True))
            self._wins[trace] = self.views[trace].page.won
        return self.views[trace]

    def wins(self, trace: Trace) -> bool:
        """Whether a trace reaches the full reward."""
        if trace not in self._wins:
            self._wins[trace] = self._page(trace, looking=False).won
        return self._wins[trace]

    def follow(self, steps: Sequence[Step], trace: Trace = ()) -> Trace:
        """A trace, and then the moves that some steps make. The machine does the same with `driver.c`."""
        for step in steps:
            for turn in range(MOST_TURNS if step.loops else 1):
                view = self.view(trace)
                if view.page.over or len(trace) == MAX_ACTIONS or not (move := step.move(view, turn)):
                    break
                trace += (move,)
        return trace

    def solve(self, trace: Trace) -> None:
        """Take a winning trace as the solution, without the moves that it can spare, and forget the search for it."""
        for size in (3, 2, 1, 1):
            for at in reversed(range(len(trace) - size + 1)):
                if len(fewer := trace[:at] + trace[at + size :]) == len(trace) - size > 0 and self.wins(fewer):
                    trace = fewer
        for at, move in enumerate(trace):  # so that episodes agree on their verbs
            if move.verb not in ("click", "click_picture", "ctrl_click"):
                trace = (
                    plain if self.wins(plain := (*trace[:at], Move("click", move.path), *trace[at + 1 :])) else trace
                )
        self.solution = trace
        self.views = {known: view for known, view in self.views.items() if known == trace[: len(known)]}

    def _page(self, trace: Trace, looking: bool) -> Page:
        tab, (page, done) = self.tab, self._last
        if not self.real:
            return tab.simulate(self.episode, trace, looking)
        if page is not tab.page or trace[: len(done)] != done:
            tab.start(tab.task, self.episode, tab.sees)
            done = ()
        for move in trace[len(done) :]:
            if not tab.page.over:
                self._perform(move)
        self._last = tab.page, trace
        return tab.page

    def _perform(self, move: Move) -> None:
        perform(move, self.tab)
