# The neurons that track a regular expression, and the contexts that excite one.
neurons:
  _target_: umrnn.questions.analyses.Neurons
  regex: null  # marks the symbols in each match, or in its first group
  neuron: null  # whose contexts are shown; null is the one that tracks the expression best
  count: 10
