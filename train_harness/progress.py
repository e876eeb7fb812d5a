"""What a run shows while it works: a live line on a terminal, and an occasional plain line elsewhere."""

import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING

from train_harness.status import write_or_discard

if TYPE_CHECKING:
    import rich.progress

PLAIN_LINE_SECONDS = 5.0


class Progress:
    """A run's display. All text is shown as it is, never read as markup."""

    def __init__(self, quiet: bool = False) -> None:
        self.quiet = quiet
        self._live: rich.progress.Progress | None = None
        self._last_line = time.monotonic()
        self._hushed = False

    def say(self, text: str = "") -> None:
        """Print text that stays, on standard output."""
        if self._live:
            self._live.console.out(text, highlight=False)
        elif not self.quiet:
            write_or_discard(sys.stdout, f"{text}\n")  # a reader that has left must not cost the run its work

    def show(
        self, title: str, done: int = 0, total: int | None = None, figures: Mapping[str, float | str] | None = None
    ) -> None:
        """Replace the status: what is being done, how far it is, and some named figures. Call it freely."""
        if self._hushed:
            return
        if self._live:
            (task,) = self._live.tasks
            task.total = total  # `update` cannot go back to an unknown total
            self._live.update(task.id, description=title, completed=done, figures=_listed(figures), visible=True)
        elif not self.quiet and time.monotonic() - self._last_line >= PLAIN_LINE_SECONDS:
            self._last_line = time.monotonic()
            count = f" {done:,}/{total:,}" if total else ""
            write_or_discard(sys.stderr, f"{title}{count}  {_listed(figures)}".rstrip() + "\n")

    @contextmanager
    def hushed(self) -> Iterator[None]:
        """Keep the status as it is, whatever the work inside would show."""
        self._hushed = True
        try:
            yield
        finally:
            self._hushed = False

    def start(self) -> None:
        """Go live, if standard output is a terminal."""
        if self.quiet or not sys.stdout.isatty():
            return
        from rich import progress, table

        self._live = progress.Progress(
            progress.TextColumn("{task.description}", style="bold", markup=False),
            progress.BarColumn(bar_width=16),
            progress.TimeElapsedColumn(),
            progress.TextColumn("{task.fields[figures]}", markup=False, table_column=table.Column(overflow="fold")),
            refresh_per_second=4,
            transient=True,
            redirect_stderr=sys.stderr.isatty(),
        )
        self._live.add_task("", total=None, figures="", visible=False)
        self._live.start()
        self._live.console.show_cursor()  # a second Ctrl-C leaves no chance to bring it back

    def stop(self) -> None:
        """Take the live line away."""
        if self._live:
            self._live.stop()
            self._live = None


def _listed(figures: Mapping[str, float | str] | None) -> str:
    return "  ".join(f"{name.rpartition('/')[2]} {_brief(value)}" for name, value in (figures or {}).items())


def _brief(value: float | str) -> str:
    if isinstance(value, str):
        return value
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
