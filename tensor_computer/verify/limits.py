"""How far a proof goes unless it is told otherwise. The command's help shows these without loading Z3."""

DEFAULT_SECONDS = 60.0
DEFAULT_ARRAY_BOUND = 5
DEFAULT_LOOP_BOUND = 33  # a loop over the bits of a word fits
MAX_ARRAY_BOUND = 256
