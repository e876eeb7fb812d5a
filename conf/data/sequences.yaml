# JSON Lines of {"inputs": [...], "targets": [...]}, each read from a fresh state.
_target_: umrnn.files.sequences.load
path: ???
offset: 0  # sequences to skip
length: null  # and to read; null is all
inputs: auto  # indices of the model's inputs; fields, each one-hot in its own share of them; or values
targets: auto  # classes; 0 or 1 for one logit; or values
