"""What an extraction finds. A position counts steps from the start of the data, as in `umrnn.sequences`."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from torch import Tensor

from extraction.places import Place
from tensor_computer.learn.answers import TreeAnswer

Verdict = Literal["solved", "approximate", "unsolved"]


class CausalScore(NamedTuple):
    """The share of `trials` in which the network, once a variable was set, behaved as the program did."""

    agreement: float
    control: float  # the same, after a push of equal length in a random direction
    trials: int


@dataclass(frozen=True, eq=False)
class StateVariable:
    """One of a program's variables, and where the network keeps it."""

    name: str  # as in the code
    update: str  # the Python that gives it its next value
    values: Tensor  # (P,) integers: its value after the input at each of the data's first P positions
    place: Place
    causal: CausalScore
    labels: dict[int, str] | None = None  # names for its values, if they are not plain numbers


class Automaton(NamedTuple):
    """A Mealy machine that starts in state 0. Both tables are indexed by the state and then the symbol."""

    symbols: list[str]
    successors: list[list[int]]
    outputs: list[list[str]]


class Counterexample(NamedTuple):
    """Inputs, as the data file gives them, at whose last step the network and the program part."""

    inputs: list[Any]
    network: Any
    program: Any


@dataclass(frozen=True, eq=False)
class Extraction:
    """A program that imitates a network, or the part of one that is a program."""

    python: str
    variables: list[StateVariable]
    verdict: Verdict
    agreement: dict[str, float]  # the share of outputs that are the network's, for each kind of input that was tried
    automaton: Automaton | None = None
    counterexample: Counterexample | None = None  # the shortest that was found
    reason: str = ""  # for the verdict, as a sentence
    answer: TreeAnswer | None = None  # of a whole program: its tree, its entry's name and its machine code
