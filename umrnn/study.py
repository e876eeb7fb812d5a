"""What an analysis is given, and the ways in which it reports: the summary, the terminal, plots and the viewer."""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, runtime_checkable

from numpy.typing import NDArray

from train_harness.errors import UserError
from train_harness.run import Run
from umrnn import protocol_a
from umrnn.files.text import Text
from umrnn.listing import Listing
from umrnn.model import Network, Readable, SatRNN
from umrnn.prediction import DEPTH, check_depth
from umrnn.readings import Data
from umrnn.sequences import Sequences
from umrnn.source import Source
from umrnn.tables import Table
from umrnn.training import Recipe
from umrnn.viewer.blocks import Code, Graph, Track

if TYPE_CHECKING:
    from matplotlib.figure import Figure

USUAL_HELD_OUT = 0.1
SCORED_SYMBOLS = 2**20


@dataclass(frozen=True)
class Trace:
    """Protocol A's settings."""

    thresholds: Sequence[float] = protocol_a.THRESHOLDS
    depth: int = DEPTH
    scoring: protocol_a.Scoring = "exact"
    positions: int | None = None  # trace only the first so many

    def __post_init__(self) -> None:
        protocol_a.ascending(self.thresholds)
        check_depth(self.depth)
        if self.positions is not None and self.positions < 1:
            raise UserError(f"protocol_a.positions={self.positions}: must be at least 1, or null for all.")


class Plot(NamedTuple):
    """A drawn figure."""

    caption: str
    png: bytes


Block = str | Table | Plot | Code | Track | Graph
"""A part of one of the viewer's pages. A string is a paragraph, shown as it is."""


@dataclass
class Study:
    """A model on a text, with Protocol A's result. What is added to `summary` is written to `summary.json`."""

    run: Run
    model: Network
    text: Data
    data: Sequences
    source: Source
    recipe: Recipe
    trace: Trace
    sparsity: protocol_a.Sparsity
    summary: dict[str, Any]
    pages: dict[str, list[Block]] = field(default_factory=dict)
    listing: Listing | None = None  # the UM as the SN files have it, if the model has one

    @property
    def sat_rnn(self) -> SatRNN:
        """The model, for an analysis whose `check` has called `sat_rnn_and_text`."""
        assert isinstance(self.model, SatRNN)
        return self.model

    @cached_property
    def tokens(self) -> NDArray[Any]:
        """The data's tokens, if it is one text."""
        assert isinstance(self.text, Text)
        return self.text.tokens(self.model.vocabulary)

    @property
    def traced(self) -> NDArray[Any]:
        """The start of the text that Protocol A covers: all of it, unless `trace.positions` is set."""
        return self.tokens[: len(self.sparsity.counts) + 1]

    def plot(self, name: str, figure: "Figure", caption: str) -> Plot:
        """Write a figure as `plots/<name>.png` and to TensorBoard. The result can go on a page."""
        png = io.BytesIO()
        figure.savefig(png, format="png")
        self.run.write(f"plots/{name}.png", png.getvalue())
        self.run.board.image(f"plots/{name}", png.getvalue(), 0)
        return Plot(caption, png.getvalue())

    def show(self, page: str, *blocks: Block) -> None:
        """Add to the viewer's page of this name."""
        self.pages.setdefault(page, []).extend(blocks)


Analysis = Callable[[Study], None]
"""What a file in `conf/analysis/` names."""


@runtime_checkable
class CheckedAnalysis(Protocol):
    """An analysis that looks at the model and the data first."""

    def check(self, model: Network, tokens: Readable, trace: Trace) -> int | None:
        """Refuse settings that cannot work for this model and text, before any time is spent.

        `tokens` is an array for a text, and otherwise `Sequences`.
        An analysis that holds out the end of the text returns that part's length, so that no training reads it.
        """

    def __call__(self, study: Study) -> None:
        """Add to the study."""


class UnsuitedError(UserError):
    """An analysis does not apply to this kind of model or data. Among several analyses, it is skipped."""


def sat_rnn_and_text(model: Network, tokens: Readable, analysis: str) -> tuple[SatRNN, NDArray[Any]]:
    """The model and its text, for an analysis that is defined only for those."""
    if not isinstance(model, SatRNN) or isinstance(tokens, Sequences):
        raise UnsuitedError(f"analysis={analysis} needs one tanh layer that predicts one continuous text.")
    return model, model.checked(tokens)


def check_shares(shares: object) -> None:
    """Refuse a list that does not say how much to keep at each point of a curve."""
    listed = shares if isinstance(shares, list | tuple) else []
    if not (listed and all(isinstance(share, int | float) and 0 < share <= 1 for share in listed)):
        raise UserError(f"shares={shares}: must list shares above 0 and up to 1, as in [0.5,0.25].")


def split_text(model: SatRNN, tokens: NDArray[Any], held_out: float | None) -> tuple[NDArray[Any], NDArray[Any]]:
    """The text to work from, and the text to score. By default, one that the model could have memorised is both."""
    memorable = len(tokens) <= sum(weights.numel() for weights in model.parameters())
    share = (0 if memorable else USUAL_HELD_OUT) if held_out is None else held_out
    split = len(tokens) - round(share * len(tokens)) if 0 <= share < 1 else 0
    parts = tokens[:split], (tokens[split:] if share else tokens)[:SCORED_SYMBOLS]
    if min(map(len, parts)) < 2:
        raise UserError(f"held_out={held_out}: must be a share that leaves each part two symbols.")
    return parts
