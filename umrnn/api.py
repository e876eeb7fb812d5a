"""The sat-RNN's public names."""

from train_harness.errors import UserError
from train_harness.run import Run
from umrnn.adoption import from_module
from umrnn.equivalence import agreement
from umrnn.explanation import Explanation
from umrnn.files.models import load, save
from umrnn.model import SatRNN
from umrnn.protocol_a import sweep
from umrnn.training import Recipe, fit
from umrnn.um import UniversalModel
from umrnn.vocabulary import Vocabulary

__all__ = [
    "Explanation", "Recipe", "Run", "SatRNN", "UniversalModel", "UserError", "Vocabulary", "agreement", "fit",
    "from_module", "load", "save", "sweep",
]  # fmt: skip
