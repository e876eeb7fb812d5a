# Few patterns with whole-number strengths, by pruning and retraining.
small_sn:
  _target_: umrnn.pruning_analysis.SmallSN
  shares: [0.2, 0.1, 0.05]  # of the weights, to keep as patterns
  updates: 4000  # of retraining, for each
  held_out: null  # the share at the end that is only scored; null is a tenth, or none of a text the model could memorise
