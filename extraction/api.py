"""The public names of extraction."""

from extraction.language.proposal import score_space
from extraction.language.variables import find_variables
from extraction.programs import extract
from extraction.records import Automaton, CausalScore, Counterexample, Extraction, StateVariable

__all__ = [
    "Automaton",
    "CausalScore",
    "Counterexample",
    "Extraction",
    "StateVariable",
    "extract",
    "find_variables",
    "score_space",
]
