"""The public names for recurrent networks."""

from train_harness.errors import UserError
from train_harness.run import Run
from umrnn.adoption import from_module
from umrnn.effects import input_effects, occlusions
from umrnn.equivalence import agreement
from umrnn.explanation import Explanation
from umrnn.files.models import load, save
from umrnn.layered_um import LayeredUM
from umrnn.model import Network, SatRNN
from umrnn.protocol_a import sweep
from umrnn.questions.changes import compare
from umrnn.questions.interventions import patch, sample, steer
from umrnn.questions.probes import find_direction, find_neurons, top_contexts
from umrnn.sequences import Sequences
from umrnn.stacked import StackedRNN
from umrnn.tables import Table
from umrnn.traces import input_gradients
from umrnn.training import Recipe, fit
from umrnn.um import UniversalModel
from umrnn.vocabulary import Vocabulary

__all__ = [
    "Explanation", "LayeredUM", "Network", "Recipe", "Run", "SatRNN", "Sequences", "StackedRNN", "Table",
    "UniversalModel", "UserError", "Vocabulary", "agreement", "compare", "find_direction", "find_neurons", "fit",
    "from_module", "input_effects", "input_gradients", "load", "occlusions", "patch", "sample", "save", "steer",
    "sweep", "top_contexts",
]  # fmt: skip
