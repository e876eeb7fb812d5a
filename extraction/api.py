"""The public names of extraction."""

from extraction.programs import extract
from extraction.records import Automaton, CausalScore, Counterexample, Extraction, StateVariable

__all__ = ["Automaton", "CausalScore", "Counterexample", "Extraction", "StateVariable", "extract"]
