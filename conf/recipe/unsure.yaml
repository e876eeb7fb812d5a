# @package _global_
# The sat-RNN's recipe, ended while the model is still unsure. A certain one has no gradient, and so no active pattern.
defaults:
  - sat
  - _self_

recipe:
  score_every: 2
  enough: 0.1
