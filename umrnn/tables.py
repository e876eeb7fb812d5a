"""Results as labelled tables: for the terminal, the viewer, a notebook and pandas."""

import html
from collections.abc import Sequence
from typing import Any, NamedTuple

from torch import Tensor


class Events(NamedTuple):
    """A table's cell that links to events, numbered from 0 as in `sn.event_names`."""

    numbers: Sequence[int]


class Position(NamedTuple):
    """A table's cell that links to the prediction made at position `t`."""

    t: int

    def __str__(self) -> str:
        return f"{self.t:,}"


class Table(NamedTuple):
    """Rows of text, numbers and links. It prints as text, shows as HTML in a notebook, and has `to_frame`."""

    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str | float | Events | Position]]

    def __str__(self) -> str:
        """The table for a terminal: text flush left, and numbers flush right."""
        cells = [self.header, *([_written(cell) for cell in row] for row in self.rows)]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        pads = [str.ljust if self.rows and isinstance(self.rows[0][n], str) else str.rjust for n in range(len(widths))]
        lines = (
            "  ".join(pad(cell, width) for pad, cell, width in zip(pads, row, widths, strict=True)) for row in cells
        )
        return "\n  ".join([self.caption, *map(str.rstrip, lines)])

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        header = "".join(f"<th>{html.escape(name)}</th>" for name in self.header)
        rows = (
            "".join(f'<td style="white-space: pre">{html.escape(_written(cell))}</td>' for cell in row)
            for row in self.rows
        )
        body = "".join(f"<tr>{row}</tr>" for row in (header, *rows))
        return f"<table><caption>{html.escape(self.caption)}</caption>{body}</table>"

    def column(self, name: str) -> list[Any]:
        """The cells under a heading."""
        return [record[name] for record in self.records()]

    def records(self) -> list[dict[str, Any]]:
        """Each row by its headings, with positions as plain numbers."""
        plain = ([cell.t if isinstance(cell, Position) else cell for cell in row] for row in self.rows)
        return [dict(zip(self.header, row, strict=True)) for row in plain]

    def to_frame(self) -> Any:
        """The table as a pandas DataFrame."""
        import pandas as pd

        return pd.DataFrame(self.records(), columns=list(self.header))


def largest(values: Tensor, count: int) -> list[int]:
    """The places of the `count` values that are largest in size, in that order."""
    return values.abs().flatten().argsort(descending=True, stable=True)[:count].tolist()


def _written(cell: object) -> str:
    """Whole numbers and those already rounded are written as they are, and others to four digits."""
    if not isinstance(cell, int | float):
        return str(cell)
    return f"{cell:,.10g}" if float(f"{cell:.8g}") == cell or abs(cell) >= 1000 else f"{cell:.4g}"
