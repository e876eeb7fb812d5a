# Fewer, larger event spaces in place of one for each neuron, and classes of symbols.
event_spaces:
  _target_: umrnn.spaces.analysis.EventSpaces
  shares: [0.75, 0.5, 0.25]  # of the hidden events, to keep
  size: 8  # the events in a space
  updates: null  # of retraining, for each model and control; null is six epochs, from 400 to 1,700 updates
  held_out: null  # the share at the end that is only scored; null is a tenth, or none of a text the model could memorise
  tolerance: 0.02  # the bpc that the classes of inputs, and those of outputs, may each cost
